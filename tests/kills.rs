//! Real SIGKILLs at random moments, of commands, the watcher and the servers.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use crate::console::Console;
use crate::faults::{repairs, workspace_to_repair};
use crate::mcp::Client;
use crate::support::{Sandbox, eventually, problems, scaled};
use crate::workload::{Mark, Workload};

const SIGKILL: i32 = 9;

struct Trial {
    workload: Workload,
    random: Rng,
    words: usize,
    /// For each kind of victim, the time within which its kill comes. It grows with each kill and
    /// shrinks with each miss, so that kills cover the whole of a run on any machine.
    spans: BTreeMap<String, Duration>,
    acknowledged: Vec<Mark>,
    unanswered: Vec<Mark>,
}

impl Trial {
    fn word(&mut self) -> String {
        self.words += 1;
        format!("w{}x", self.words)
    }

    fn spawn(&self, line: &str) -> Child {
        self.workload.sandbox.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn pause(&mut self, kind: &str) {
        sleep(
            self.spans.entry(kind.to_owned()).or_insert(Duration::from_millis(40)).mul_f64(self.random.f64()),
        );
    }

    fn adapt(&mut self, kind: &str, was_in_time: bool) {
        let span = self.spans.get_mut(kind).unwrap();
        *span = span.mul_f64(if was_in_time { 1.06 } else { 0.85 });
    }

    /// Whether the kill came in time. If not, the command must have succeeded.
    fn kill_command(&mut self) -> bool {
        let word = self.word();
        let (line, mark) = match self.random.usize(..20) {
            0 => ("sync --rebuild".to_owned(), None),
            1 | 2 => ("search work".to_owned(), None),
            _ => Some(self.workload.command(&mut self.random, &word))
                .map(|(line, mark)| (line, Some(mark)))
                .unwrap(),
        };
        let kind: String = line.chars().take(6).collect();
        let mut child = self.spawn(&line);
        self.pause(&kind);
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let was_killed = output.status.signal() == Some(SIGKILL);
        assert!(was_killed || output.status.success(), "{line}: {output:?}");
        self.adapt(&kind, was_killed);
        if output.stdout.is_empty() && was_killed { &mut self.unanswered } else { &mut self.acknowledged }
            .extend(mark);
        was_killed
    }

    /// While it starts, or takes in a write.
    fn kill_watcher(&mut self) {
        let (mut watcher, word) = (self.spawn("watch"), self.word());
        let (line, mark) = self.workload.command(&mut self.random, &word);
        let writer = self.spawn(&line);
        sleep(Duration::from_millis(self.random.u64(..200)));
        watcher.kill().unwrap();
        let [watcher, writer] = [watcher, writer].map(|child| child.wait_with_output().unwrap());
        assert!(
            watcher.status.signal() == Some(SIGKILL) && writer.status.success(),
            "{watcher:?} {writer:?}"
        );
        self.acknowledged.push(mark);
    }

    /// With several calls under way.
    fn kill_server(&mut self) {
        let mut client = Client::start(&self.workload.sandbox, "mcp");
        let mut calls = BTreeMap::new();
        for _ in 0..3 {
            let word = self.word();
            let (name, arguments, mark) = self.workload.tool_call(&mut self.random, &word);
            calls.insert(client.send("tools/call", json!({"name": name, "arguments": arguments})), mark);
        }
        self.pause("mcp");
        for reply in client.kill() {
            assert_eq!(reply["result"]["isError"], false, "{reply}");
            self.acknowledged.push(calls.remove(&reply["id"].as_u64().unwrap()).unwrap());
        }
        self.adapt("mcp", !calls.is_empty());
        self.unanswered.extend(calls.into_values());
    }

    /// While it sends a message.
    fn kill_console(&mut self) {
        let (console, word) = (Console::start(&self.workload.sandbox, "serve"), self.word());
        let connection = console.start_post("/do/send", &format!("to=lee&text={word}"));
        self.pause("serve");
        drop(console);
        let reply = std::io::read_to_string(connection).unwrap_or_default();
        assert!(reply.is_empty() || reply.starts_with("HTTP/1.1 303"), "{reply}");
        self.adapt("serve", reply.is_empty());
        if reply.is_empty() { &mut self.unanswered } else { &mut self.acknowledged }
            .push(Mark::new("messages", word));
    }

    fn require_no_trace(&self) {
        let sandbox = &self.workload.sandbox;
        eventually("the lock is free", || File::open(&sandbox.root).unwrap().try_lock().is_ok());
        for line in sandbox.git("status --porcelain --untracked-files=all").lines() {
            assert!(
                line.ends_with(".md") && !line.contains(" .") && !line.contains("/."),
                "left over: {line}"
            );
        }
    }
}

#[test]
fn a_kill_loses_no_acknowledged_write_and_leaves_nothing_behind() {
    let total = scaled(40, 2000);
    let workload = Workload::new(total);
    ["init", "add .", "commit -m Start"].iter().for_each(|line| drop(workload.sandbox.git(line)));
    workload.sandbox.text("sync");
    let mut trial = Trial {
        workload,
        random: Rng::with_seed(11),
        words: 0,
        spans: BTreeMap::new(),
        acknowledged: Vec::new(),
        unanswered: Vec::new(),
    };
    for number in 0..total {
        match number % 10 {
            0 => trial.kill_watcher(),
            5 => trial.kill_server(),
            8 => trial.kill_console(),
            _ => while !trial.kill_command() {},
        }
        trial.require_no_trace();
    }
    trial.workload.audit(&trial.acknowledged, &trial.unanswered);
    println!(
        "{total} kills: {} writes acknowledged, {} not",
        trial.acknowledged.len(),
        trial.unanswered.len()
    );
}

#[test]
fn a_killed_repair_or_trust_can_be_run_again() {
    let mut random = Rng::with_seed(5);
    let mut kill = |sandbox: &Sandbox, line: &str| {
        std::fs::write(sandbox.outside("secret"), "sesame-1234").unwrap();
        let mut command = sandbox.command(line);
        command
            .stdin(File::open(sandbox.outside("secret")).unwrap())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        sleep(Duration::from_micros(random.u64(..60_000)));
        child.kill().unwrap();
        child.wait().unwrap();
    };
    for _ in 0..scaled(3, 100) {
        for (line, prepare, holds) in repairs() {
            let sandbox = workspace_to_repair();
            let run = prepare(&sandbox);
            let lost = sandbox.show("T-1")["checkpoint"].as_str().unwrap_or_default().to_owned();
            kill(&sandbox, &line.replace("mend", &format!("mend {lost} -m Lost")));
            if !holds(&sandbox) {
                run(&sandbox.open()).unwrap();
            }
            assert!(holds(&sandbox) && problems(&sandbox.open()).is_empty(), "{line}");
        }
        let sandbox = Sandbox::with_settings("[checks]\ntest = 'true'\n");
        sandbox.json("trust");
        kill(&sandbox, "trust");
        assert_eq!(sandbox.json("trust --dry-run")["trusted"], true);
    }
}
