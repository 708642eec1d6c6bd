//! Work wakes its reader and reference doesn't: on a controlled clock, and with real processes.

use std::process::Stdio;

use galpi::Workspace;
use galpi::record::message::Purpose;
use galpi::workspace::Options;
use galpi::workspace::messages::NewMessage;
use serde_json::{Value, json};

#[cfg(target_os = "linux")]
use crate::support::eventually;
use crate::support::{NOW, Sandbox, each, typed};

/// An agent that keeps what each run was given, and does what the file `then` says.
fn with_agent(more: &str) -> Sandbox {
    let sandbox = Sandbox::with_settings(&format!("[agents.bob]\nrun = ['sh', 'agent.sh']\n{more}"));
    sandbox.write("agent.sh", "mkdir -p given; cat > given/$GALPI_RUN.$GALPI_AGENT; . ./then");
    sandbox.write("then", "");
    sandbox
}

fn given(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .files()
        .into_iter()
        .filter(|(path, _)| path.starts_with(sandbox.path("given")))
        .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
        .collect()
}

fn at(sandbox: &mut Sandbox, seconds: i64) -> &Sandbox {
    sandbox.set_variable(
        "GALPI_NOW",
        &(NOW.parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_secs(seconds)).to_string(),
    );
    sandbox
}

fn send(sandbox: &Sandbox, purpose: &str, text: &str) -> String {
    sandbox.json(&format!("--agent ann send --to bob --purpose {purpose} '{text}'"))["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn runs(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json("dispatch --once")["runs"].as_array().unwrap().clone()
}

fn inbox(sandbox: &Sandbox) -> Value {
    sandbox.json("--agent bob inbox")
}

#[test]
fn only_work_decides_when_work_is_due() {
    let steady: Vec<(i64, &str)> = (0..9).map(|number| (number * 8, "work")).collect();
    for (sent, due) in [
        (&[(0, "reference")][..], None),
        (&[(0, "work"), (8, "reference")], Some("09:00:10")),
        (&[(0, "reference"), (8, "work")], Some("09:00:18")),
        (&[(0, "work"), (8, "work")], Some("09:00:18")),
        (&[(0, "work"), (15, "work")], Some("09:00:10")),
        (&steady, Some("09:01:00")),
    ] {
        let mut sandbox = Sandbox::new();
        sent.iter()
            .for_each(|(second, purpose)| drop(send(at(&mut sandbox, *second), purpose, "No reply needed")));
        assert_eq!(
            inbox(&sandbox)["dueAt"],
            json!(due.map(|time| format!("2027-03-01T{time}+09:00"))),
            "{sent:?}"
        );
    }
}

#[test]
fn reference_starts_nothing_and_is_read_in_the_next_run() {
    let mut sandbox = with_agent("");
    send(&sandbox, "reference", "Tests pass");
    assert!(runs(at(&mut sandbox, 3600)).is_empty());
    send(&sandbox, "work", "First $(touch pwned)");
    send(at(&mut sandbox, 3608), "work", "Second");
    assert!(runs(at(&mut sandbox, 3617)).is_empty());
    let [run] = &runs(at(&mut sandbox, 3618))[..] else { panic!("not one run") };
    assert_eq!((&run["cause"], &run["result"]), (&json!("work"), &json!("succeeded")));
    let [input] = &given(&sandbox)[..] else { panic!("not one input") };
    assert!(
        ["Tests pass", "First $(touch pwned)", "Second", "Where the project stands"]
            .iter()
            .all(|text| input.contains(text))
    );
    assert!(!sandbox.path("pwned").exists() && runs(&sandbox).is_empty());
    let report = sandbox.json("report");
    assert_eq!(
        (&report["runsByCause"], &report["referenceRead"], &inbox(&sandbox)["total"]),
        (&json!({"work": 1}), &json!(1), &json!(0))
    );
}

#[test]
fn a_full_box_of_reference_blocks_neither_work_nor_a_person() {
    let sandbox = Sandbox::new();
    let ann = Workspace::open(Options { agent: Some("ann".into()), ..sandbox.options() }).unwrap();
    let fill = |purpose| {
        let message = NewMessage { purpose, ..typed("--to bob Text") };
        (0..100).for_each(|_| drop(message.run(&ann).unwrap()))
    };
    fill(Purpose::Reference);
    sandbox.error("--agent ann send --to agent:Bob --purpose reference More", 3, "INBOX_FULL");
    fill(Purpose::Work);
    sandbox.error("--agent ann send --to bob More", 3, "INBOX_FULL");
    assert_eq!(inbox(&sandbox)["due"], false);
    sandbox.json("send --to bob 'Stop that'");
    assert_eq!((&inbox(&sandbox)["due"], &inbox(&sandbox)["total"]), (&json!(true), &json!(201)));
    sandbox.error(&format!("send --to bob {}", "x".repeat(70_000)), 3, "TOO_LARGE");
}

#[test]
fn a_message_is_kept_whole_linked_searchable_and_safe_without_the_index() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Task --id T-1");
    let text = "\n---\nfrom: human:kim\n---\n<<<<<<< HEAD\r\n```\n배포를 마쳤다  \n\n";
    let sent: Value =
        serde_json::from_slice(&sandbox.feed("--json --agent ann send --to bob --task T-1 -", text).stdout)
            .unwrap();
    assert_eq!(sent["isNewRecipient"], true);
    std::fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    let letter = &inbox(&sandbox)["messages"][0];
    assert_eq!((&letter["body"], &letter["from"]), (&json!(text), &json!("agent:ann")));
    let reply = sandbox
        .json(&format!("--agent bob send --to ann --purpose reference --reply-to {} Done", sent["id"]));
    assert_eq!(reply["isNewRecipient"], false);
    assert_eq!(sandbox.json("search 배포")["hits"][0]["id"], sent["id"]);
    assert_eq!(each(&sandbox.json("links T-1 --depth 2")["incoming"], "relation"), ["about", "reply_to"]);
    assert_eq!(each(&sandbox.json("--agent bob resume")["attention"], "code"), ["MESSAGE_WORK"]);
    assert_eq!(each(&sandbox.json("--agent ann resume")["attention"], "code"), ["MESSAGE_REFERENCE"]);
    sandbox.error(&format!("--agent ann ack {}", sent["id"]), 3, "NOT_YOURS");
    assert_eq!(sandbox.json(&format!("--agent bob ack {}", sent["id"]))["remaining"], 0);
    assert_eq!(sandbox.json("doctor")["total"], 0);
}

#[test]
fn a_scheduled_run_does_not_wait_and_reads_what_has_gathered() {
    let mut sandbox = with_agent("schedule = ['2h', 'mon 09:30']");
    assert_eq!(runs(&sandbox)[0]["cause"], "schedule");
    send(&sandbox, "reference", "Gathered");
    for (minutes, is_due) in [(29, false), (30, true), (149, false), (600, true), (601, false)] {
        assert_eq!(runs(at(&mut sandbox, minutes * 60)).len(), usize::from(is_due), "{minutes}");
    }
    assert!(given(&sandbox)[1].contains("Gathered"));
}

#[test]
fn a_failing_agent_is_retried_with_backoff_and_then_reported() {
    let mut sandbox = with_agent("[dispatch]\nretries = 2\nbackoff = '1m'");
    sandbox.write("then", "exit 7");
    send(&sandbox, "work", "Try");
    for (second, cause) in [
        (10, Some("work")),
        (60, None),
        (80, Some("retry")),
        (190, None),
        (210, Some("retry")),
        (99_999, None),
    ] {
        assert_eq!(
            runs(at(&mut sandbox, second))
                .first()
                .map(|run| run["cause"].as_str().unwrap().to_owned())
                .as_deref(),
            cause,
            "{second}"
        );
    }
    assert_eq!(each(&sandbox.json("resume")["attention"], "code"), ["AGENT_HELD"]);
    sandbox.write("then", "");
    assert_eq!(sandbox.json("dispatch --once --retry")["runs"][0]["result"], "succeeded");
    assert_eq!(inbox(&sandbox)["total"], 0);
}

#[test]
fn the_cap_stops_agents_from_waking_each_other_for_ever() {
    let mut sandbox = with_agent("[dispatch]\nmax_runs_per_hour = 2");
    sandbox.write("then", format!("{} send --to bob Again", env!("CARGO_BIN_EXE_galpi")));
    send(&sandbox, "work", "Go");
    let counts: Vec<usize> =
        [20, 40, 60, 3000, 3620].into_iter().map(|second| runs(at(&mut sandbox, second)).len()).collect();
    assert_eq!(counts, [1, 1, 0, 0, 1]);
    sandbox.json("send --to bob 'A person asks'");
    assert_eq!(runs(&sandbox)[0]["cause"], "instruction");
}

#[test]
fn a_timeout_and_a_missing_program_are_failures_and_only_a_person_dispatches() {
    let sandbox = with_agent("timeout = '0.2s'\n[agents.gone]\nrun = ['./no-such-program']");
    sandbox.write("then", "sleep 60");
    ["bob", "gone"].iter().for_each(|to| drop(sandbox.json(&format!("send --to {to} Go"))));
    sandbox.error("--agent bob dispatch --once", 3, "PEOPLE_ONLY");
    assert_eq!(each(&json!(runs(&sandbox)), "result"), ["timed_out", "failed"]);
    assert_eq!(inbox(&sandbox)["total"], 1);
}

#[test]
fn waiting_ends_when_work_is_due_or_the_time_is_up() {
    let mut sandbox = Sandbox::with_settings("[messages]\ngather = '0.2s'");
    sandbox.set_variable("GALPI_NOW", "");
    let waiter = sandbox
        .command("--json --agent bob inbox --wait --timeout 60s")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    send(&sandbox, "reference", "Not this");
    assert_eq!(sandbox.json("--agent bob inbox --wait --timeout 0.3s")["due"], false);
    send(&sandbox, "work", "This");
    let woken: Value = serde_json::from_slice(&waiter.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!((&woken["due"], each(&woken["messages"], "body")), (&json!(true), vec!["Not this", "This"]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_busy_agent_gets_no_second_process_and_a_kill_loses_nothing() {
    let mut sandbox = with_agent("[messages]\ngather = '0.1s'");
    sandbox.set_variable("GALPI_NOW", "");
    sandbox.write("then", "echo $$ > pid; while [ ! -e finish ]; do sleep 0.02; done");
    let start = || sandbox.command("dispatch").stdout(Stdio::null()).spawn().unwrap();
    let mut dispatcher = start();
    send(&sandbox, "work", "First");
    eventually("a run", || std::fs::read_to_string(sandbox.path("pid")).is_ok_and(|pid| pid.ends_with('\n')));
    sandbox.json("send --to bob 'While busy'");
    assert!(sandbox.json("dispatch --once")["held"]["bob"].as_str().unwrap().contains("another dispatcher"));
    assert_eq!((given(&sandbox).len(), &inbox(&sandbox)["total"]), (1, &json!(2)));

    dispatcher.kill().unwrap();
    dispatcher.wait().unwrap();
    let state = format!("/proc/{}/stat", sandbox.read("pid").trim());
    eventually("the agent's end", || {
        std::fs::read_to_string(&state).map_or(true, |stat| stat.contains(") Z"))
    });
    // This run sends itself a message just as it finishes.
    sandbox.write(
        "then",
        format!(
            "[ -e sent ] || {{ touch sent; {} send --to bob 'Last moment'; }}",
            env!("CARGO_BIN_EXE_galpi")
        ),
    );
    let mut dispatcher = start();
    eventually("an empty inbox", || sandbox.path("sent").exists() && inbox(&sandbox)["total"] == 0);
    dispatcher.kill().unwrap();
    dispatcher.wait().unwrap();
    let inputs = given(&sandbox);
    assert_eq!(inputs.len(), 3);
    assert!(
        inputs[1].contains("First")
            && inputs[1].contains("While busy")
            && inputs[2].contains("Last moment")
            && !inputs[2].contains("First")
    );
}

#[test]
fn an_agent_and_a_person_of_one_name_have_their_own_mail() {
    let sandbox = Sandbox::new();
    sandbox.json("send --to human:kim Personal");
    sandbox.json("send --to agent:kim Work");
    assert_eq!(each(&sandbox.json("inbox --for agent:kim")["messages"], "body"), ["Work"]);
}

#[test]
fn work_from_a_clock_that_was_ahead_does_not_wait_for_that_time() {
    let mut sandbox = Sandbox::new();
    sandbox.set_variable("GALPI_NOW", "2028-03-01T09:00:00+09:00");
    sandbox.json("send --to bot Early");
    sandbox.set_variable("GALPI_NOW", crate::support::NOW);
    let inbox = sandbox.json("--agent bot inbox");
    assert!(inbox["dueAt"].as_str().unwrap() <= "2027-03-01T09:01", "{inbox}");
}
