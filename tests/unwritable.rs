//! A workspace that can't be written: reading works, and writing says why it doesn't.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use crate::support::Sandbox;

const NOBODY: u32 = 65534;
const READS: [&str; 5] = ["task list --all", "show T-order", "search price", "history", "doctor"];
const WRITES: [&str; 5] =
    ["task add New", "task log T-order More", "note add New", "move T-order moved", "send --to lee Hello"];

/// Runs every read and write with `galpi`, which is the binary under some restraint.
fn reads_work_and_writes_fail(
    sandbox: &Sandbox,
    answers: &[Value],
    cause: &str,
    galpi: impl Fn() -> Command,
) {
    let files = sandbox.files();
    let run = |line: &str, status: i32| -> Value {
        let output = galpi().arg("--json").args(line.split(' ')).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    for (line, answer) in READS.iter().zip(answers) {
        assert_eq!(&run(line, 0), answer, "{line}");
    }
    for line in WRITES {
        let error = &run(line, 1)["error"];
        assert!(error["code"] == "IO_ERROR" && error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert!(sandbox.files() == files);
}

fn example() -> (Sandbox, [Value; 5]) {
    let sandbox = Sandbox::empty();
    sandbox.text("init --example");
    sandbox
        .write("notes/pointer.md", format!("[It](../{})", sandbox.show("T-order")["path"].as_str().unwrap()));
    sandbox.text("sync --rebuild");
    let answers = READS.map(|line| sandbox.json(line));
    (sandbox, answers)
}

#[test]
fn a_read_only_workspace_is_read_and_never_half_written() {
    let (sandbox, answers) = example();
    let shell = |line: &str| assert!(sandbox.program("sh").args(["-c", line]).status().unwrap().success());
    // Root may write anywhere, so it acts as another user, who needs a binary within reach.
    let is_root = fs::metadata(&sandbox.root).unwrap().uid() == 0;
    fs::copy(env!("CARGO_BIN_EXE_galpi"), sandbox.outside("galpi")).unwrap();
    if is_root {
        shell(&format!("chown -R {NOBODY} .."));
    }
    let galpi = || {
        // Through a shell, by when no other test's child has the new binary open for writing.
        let mut command = sandbox.program("sh");
        command.args(["-c", "exec ../galpi \"$@\"", "sh"]);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    };
    // With its old index, and then with no place for one.
    for restraint in ["chmod -R a-w .", "rm -r .galpi && chmod -R a-w . ../home"] {
        shell(restraint);
        reads_work_and_writes_fail(&sandbox, &answers, "Permission denied", galpi);
        shell("chmod -R u+w ..");
    }
}

/// A file size limit of zero fails every write, the index's too, as a full disk does.
#[test]
fn a_disk_that_takes_no_byte_loses_nothing() {
    let (sandbox, answers) = example();
    let galpi = || {
        let mut command = sandbox.program("sh");
        command.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_galpi")]);
        command
    };
    reads_work_and_writes_fail(&sandbox, &answers, "too large", galpi);
    fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    reads_work_and_writes_fail(&sandbox, &answers, "too large", galpi);
    WRITES.iter().for_each(|line| drop(sandbox.text(line)));
}

#[test]
fn an_error_that_is_not_damage_leaves_the_index_in_place() {
    let (sandbox, answers) = example();
    let current = sandbox.read(".galpi/current");
    sandbox.write("notes/new.md", "To be indexed.");
    let restraints = (6..12).map(|files| format!("ulimit -n {files}")).chain(["ulimit -f 0".to_owned()]);
    for restraint in restraints {
        let script = format!("trap '' XFSZ; {restraint}; exec \"$0\" --json search price");
        sandbox.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_galpi")]).output().unwrap();
        assert_eq!(sandbox.read(".galpi/current"), current, "{restraint}");
    }
    assert_eq!(sandbox.json("search price")["total"], answers[2]["total"]);
}

#[test]
fn an_agent_that_may_write_only_its_worktree_sends_and_acknowledges() {
    let sandbox = crate::git::repository();
    sandbox.text("init");
    crate::git::commit(&sandbox);
    sandbox.git("worktree add ../side");
    let asked = sandbox.json("send --to bot 'Please look'")["id"].as_str().unwrap().to_owned();
    let others = sandbox.json("send --to ann 'Not for the bot'")["id"].as_str().unwrap().to_owned();
    let shell = |line: &str| assert!(sandbox.program("sh").args(["-c", line]).status().unwrap().success());
    let is_root = fs::metadata(&sandbox.root).unwrap().uid() == 0;
    fs::copy(env!("CARGO_BIN_EXE_galpi"), sandbox.outside("galpi")).unwrap();
    if is_root {
        shell(&format!("chown -R {NOBODY} .."));
    }
    shell("chmod -R a-w . ../home");
    let confined = |line: &str| -> Value {
        let mut command = sandbox.program("sh");
        command.args(["-c", &format!("exec ../galpi -C ../side --json --agent bot {line}")]);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
    };
    let sent = confined(&format!("send --to kim Looked --reply-to {asked}"));
    assert_eq!(sent["summary"], "put in the outbox", "{sent}");
    assert_eq!(confined(&format!("ack {others}"))["error"]["code"], "NOT_YOURS");
    assert_eq!(confined(&format!("ack {asked}"))["remaining"], 0);
    assert_eq!(confined("inbox")["total"], 0);
    shell("chmod -R u+w ..");
    assert_eq!(sandbox.git("-c safe.directory=* -C ../side status --porcelain"), "");

    // The second time stands for a process that was killed before it had emptied the outbox.
    shell("cp -R ../side/messages/.outbox ../kept");
    for _ in 0..2 {
        let inbox = sandbox.json("inbox");
        let message = &inbox["messages"][0];
        assert_eq!((&inbox["total"], &message["id"]), (&1.into(), &sent["id"]));
        assert_eq!((&message["from"], &message["replyTo"]), (&"agent:bot".into(), &asked.as_str().into()));
        assert_eq!(sandbox.json("inbox --for bot")["total"], 0);
        assert_eq!(fs::read_dir(sandbox.outside("side/messages/.outbox")).unwrap().count(), 1);
        shell("cp ../kept/*.json ../side/messages/.outbox");
    }
}
