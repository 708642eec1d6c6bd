//! How a check's process is run, and what is kept of its output.

#![cfg(unix)]

use std::io::Read;
use std::process::Stdio;

use crate::support::{Sandbox, each};

fn with_check(check: &str) -> Sandbox {
    let sandbox = Sandbox::with_settings(&format!("checks.test = {check}"));
    sandbox.write("tasks/a.md", "---\nid: T-1\nchecks: test\n---\n");
    sandbox
}

#[test]
fn what_a_check_starts_ends_with_it() {
    // The straggler holds a FIFO open, so reading it to the end shows whether it lived to write.
    let straggler = "exec 3> fifo; (sleep 20; echo survived >&3) & echo started >&3;";
    for (rest, timeout, interrupt, status) in
        [("true", "1m", false, 0), ("wait", "500ms", false, 3), ("wait", "1m", true, 1)]
    {
        let sandbox = with_check(&format!("{{ run = '{straggler} {rest}', timeout = '{timeout}' }}"));
        assert!(sandbox.program("mkfifo").arg("fifo").status().unwrap().success());
        let galpi = sandbox.command("--json done T-1").stdout(Stdio::piped()).spawn().unwrap();
        let mut fifo = std::fs::File::open(sandbox.path("fifo")).unwrap();
        fifo.read_exact(&mut [0; "started\n".len()]).unwrap();
        if interrupt {
            let id = rustix::process::Pid::from_child(&galpi);
            rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
        }
        assert_eq!(std::io::read_to_string(fifo).unwrap(), "");
        assert_eq!(galpi.wait_with_output().unwrap().status.code(), Some(status));
        assert_eq!(sandbox.show("T-1")["status"], if status == 0 { "done" } else { "staged" });
    }
}

#[test]
fn a_check_has_no_input_and_holds_no_lock() {
    let run = format!(r#"test -z "$(cat)" && "{}" task add Inside"#, env!("CARGO_BIN_EXE_galpi"));
    let sandbox = with_check(&format!("{{ run = '{run}', timeout = '30s' }}"));
    assert!(sandbox.feed("done T-1", "typed").status.success());
    assert_eq!(each(&sandbox.json("task list")["tasks"], "title"), ["Inside"]);
}

#[test]
fn secrets_reach_no_file_and_no_output() {
    let mut sandbox = with_check(r#"'echo "$API_TOKEN $DATABASE_URL $PLAIN"; test -f fixed'"#);
    sandbox.set_variable("API_TOKEN", "hunter2-token");
    sandbox.set_variable("DATABASE_URL", "postgres://app:hunter2-word@db/app");
    sandbox.set_variable("PLAIN", "harmless");
    let refusal = sandbox.error("done T-1", 3, "CHECK_FAILED");
    sandbox.write("fixed", "");
    let made = sandbox.json("done T-1 --run 'echo hunter2-token' -m hunter2-token --attest hunter2-token");
    assert_eq!(made["checks"][0]["output"], "*** postgres://app:***@db/app harmless");
    let written = sandbox.read("tasks/a.md") + &sandbox.read(made["path"].as_str().unwrap());
    assert!(!format!("{refusal}{made}{written}").contains("hunter2"));
}

#[test]
fn a_check_keeps_its_name_when_a_password_is_the_same_word() {
    let mut sandbox = Sandbox::with_settings("checks.postgres = 'true'");
    sandbox.set_variable("POSTGRES_PASSWORD", "postgres");
    sandbox.text("task add A --id T-1 --check postgres");
    sandbox.text("done T-1");
    assert_eq!(sandbox.show("T-1")["evidence"], "verified");
}

#[test]
fn only_the_tail_of_the_output_is_kept_as_plain_text() {
    let sandbox = with_check(r#"'seq 100000; printf "\033[31mred\033[0m\r\n\377\000end" >&2'"#);
    let made = sandbox.json("done T-1");
    let output = made["checks"][0]["output"].as_str().unwrap();
    assert!(output.starts_with("[earlier output left out]") && output.len() < 5000, "{output}");
    assert!(output.ends_with("100000\nred\n\u{fffd}end"), "{output}");
    assert_eq!(sandbox.json("verify")["total"], 0);
}
