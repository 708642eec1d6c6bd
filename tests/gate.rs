//! Staging, and what a checkpoint takes, refuses and records.

use serde_json::json;

use crate::support::{Sandbox, each};

#[test]
fn each_refusal_leaves_the_task_staged_and_no_checkpoint() {
    let settings = "[checks]\nfail = 'echo broke; exit 7'\nhang = { run = 'sleep 60', timeout = '50ms' }\n\
                    edit = 'echo more >> tasks/a.md'\nwrite = 'echo more >> src/a'\nadd = 'touch src/b'";
    let sandbox = Sandbox::with_settings(settings);
    sandbox.write("src/a", "code");
    for (front, body, other, code, is_logged) in [
        ("checks: fail", "", "", "CHECK_FAILED", true),
        ("checks: hang", "", "", "CHECK_TIMED_OUT", true),
        ("checks: edit", "", "", "CHANGED_DURING_CHECKS", true),
        ("checks: write", "", "", "CHANGED_DURING_CHECKS", true),
        ("checks: add", "", "", "CHANGED_DURING_CHECKS", true),
        ("checks: touch ran", "", "", "UNKNOWN_CHECK", false),
        ("", "- [x] a\n  - [ ] b\n", "", "OPEN_CRITERIA", false),
        ("", "## Log\n\n- entry\n- [ ] typed at the end\n", "", "OPEN_CRITERIA", false),
        ("depends_on: T-2", "", "", "OPEN_DEPENDENCY", false),
        ("depends_on: T-9", "", "", "UNKNOWN_DEPENDENCY", false),
        ("", "", "parent: T-1", "OPEN_DEPENDENCY", false),
    ] {
        sandbox
            .write("tasks/a.md", format!("---\nid: T-1\nstatus: staged\nfiles: src\n{front}\n---\n{body}"));
        sandbox.write("tasks/b.md", format!("---\nid: T-2\n{other}\n---\n"));
        sandbox.error("checkpoint -m x", 3, code);
        let shown = sandbox.show("T-1");
        assert_eq!(shown["status"], "staged", "{front}");
        assert_eq!(each(&shown["log"], "kind").contains(&"failed"), is_logged, "{front}");
    }
    assert!(!sandbox.path("checkpoints").exists() && !sandbox.path("ran").exists());
}

#[test]
fn every_way_to_close_goes_through_the_gate() {
    let sandbox = Sandbox::with_settings("checks.test = 'test -f fixed'");
    sandbox.text("task add A --id T-1 --check test");
    for command in ["done T-1", "set T-1 status=done", "set T-1 Status=완료", "checkpoint -m x"] {
        sandbox.error(command, 3, "CHECK_FAILED");
    }
    sandbox.error("set T-1 checks= status=done", 2, "INVALID_VALUE");
    sandbox.write("fixed", "");
    sandbox.text("set T-1 status=done");
    let shown = sandbox.show("T-1");
    assert_eq!([&shown["status"], &shown["evidence"]], ["done", "verified"]);
    assert_eq!(each(&shown["log"], "kind"), ["failed"; 4]);
}

#[test]
fn tasks_close_together_and_each_check_runs_once() {
    let settings = "[checks]\ntest = 'echo test >> ran'\nlint = { run = 'echo lint >> ran', always = true }";
    let sandbox = Sandbox::with_settings(settings);
    sandbox.git("init");
    sandbox.git("commit --allow-empty -m start");
    sandbox.text("task add A --id T-1 --check test --body 'The whole text'");
    sandbox.text("task add B --id T-2 --check test --depends-on T-1");
    sandbox.error("checkpoint -m x", 3, "NOTHING_STAGED");
    sandbox.text("stage T-1 T-2");
    sandbox.error("checkpoint T-2 -m x", 3, "OPEN_DEPENDENCY");
    let files = sandbox.files();
    assert_eq!(each(&sandbox.json("checkpoint --dry-run")["checks"], "name"), ["test", "lint"]);
    assert_eq!(sandbox.files(), files);

    let made = sandbox.json("-C tasks checkpoint -m Both --run 'echo extra | tee -a ran'");
    assert_eq!(sandbox.read("ran"), "test\nlint\nextra\n");
    assert_eq!(each(&made["tasks"], "evidence"), ["verified"; 2]);
    let text = sandbox.read(made["path"].as_str().unwrap());
    assert!(text.contains("The whole text") && text.contains("```text\nextra\n```"), "{text}");
    let recorded = &sandbox.json("history T-2")["checkpoints"][0];
    assert_eq!(recorded["git"], json!({"commit": sandbox.git("rev-parse HEAD").trim(), "dirty": true}));
    assert_eq!(sandbox.json("status")["total"], 0);
}

#[test]
fn evidence_says_what_there_was() {
    let sandbox = Sandbox::new();
    for (id, flags, evidence) in [
        ("T-1", "", "unverified"),
        ("T-2", "--attest 'Saw it'", "attested"),
        ("T-3", "--run true", "verified"),
    ] {
        sandbox.text(&format!("task add Title --id {id}"));
        assert_eq!(sandbox.show(id)["evidence"], "none");
        let made = sandbox.json(&format!("done {id} {flags}"));
        assert_eq!([&made["message"], &sandbox.show(id)["evidence"]], ["Title", evidence]);
        assert_eq!(made["checks"] == json!([]), evidence != "verified");
    }
    assert!(sandbox.text("history T-2").contains("attested, not checked"));
}

#[test]
fn done_by_hand_or_with_a_changed_goal_is_unconfirmed_until_confirmed() {
    let sandbox = Sandbox::with_settings("checks.test = 'true'");
    sandbox.write("tasks/a.md", "---\nid: T-1\nstatus: done\nchecks: test\n---\nGoal\n");
    sandbox.write("tasks/list.md", "---\nstatus: done\n---\n");
    assert_eq!(sandbox.show("tasks/list.md")["evidence"], "unconfirmed");
    assert_eq!(each(&sandbox.json("resume")["attention"], "id"), ["T-1"]);
    sandbox.text("done T-1");
    sandbox.text("task log T-1 afterthought");
    assert_eq!(sandbox.show("T-1")["evidence"], "verified");
    assert!(sandbox.text("edit T-1 --replace Goal More").contains("unconfirmed"));
    assert_eq!(sandbox.show("T-1")["evidence"], "unconfirmed");
    assert!(sandbox.text("diff T-1").contains("-Goal\n+More\n"));
    sandbox.text("done T-1");
    assert_eq!(sandbox.show("T-1")["evidence"], "verified");
}

#[test]
fn an_earlier_checkpoint_never_closes_a_task_staged_again() {
    let sandbox = Sandbox::new();
    sandbox.text("task add A --id T-1 --criterion Works");
    for (commands, status) in [
        (&["stage T-1", "checkpoint -m Half --keep-open"][..], "active"),
        (&["task tick T-1 1", "stage T-1"], "staged"),
        (&["checkpoint -m All"], "done"),
        (&["task reopen T-1", "stage T-1"], "staged"),
    ] {
        commands.iter().for_each(|command| drop(sandbox.text(command)));
        assert_eq!(sandbox.show("T-1")["status"], status, "{commands:?}");
    }
    assert_eq!(each(&sandbox.json("history T-1")["checkpoints"], "message"), ["All", "Half"]);
}

#[test]
fn an_agent_takes_only_what_it_staged() {
    let sandbox = Sandbox::new();
    sandbox.write("galpi.toml", "[policy]\ndefault_tier = 1\n");
    for (id, caller) in [("T-1", "--agent one"), ("T-2", "--agent two"), ("T-3", "")] {
        sandbox.text(&format!("task add A --id {id}"));
        sandbox.text(&format!("{caller} stage {id}"));
    }
    for command in ["checkpoint T-2 -m x", "done T-3", "unstage T-2", "set T-2 status=todo", "task drop T-3"]
    {
        sandbox.error(&format!("--agent one {command}"), 3, "NOT_YOURS");
    }
    sandbox.error("--agent kim checkpoint -m x", 3, "NOTHING_STAGED");
    assert_eq!(each(&sandbox.json("--agent one checkpoint -m x")["tasks"], "id"), ["T-1"]);
    assert_eq!(each(&sandbox.json("checkpoint -m x")["tasks"], "id"), ["T-2", "T-3"]);
}

#[test]
fn digests_skip_what_git_ignores_and_hold_in_a_crlf_clone() {
    let sandbox = Sandbox::new();
    sandbox.git("init");
    sandbox.write(".gitignore", "build/\n");
    sandbox.write("src/a.txt", "one\ntwo\n");
    sandbox.text("task add A --id T-1 --file .");
    let made = sandbox.json("done T-1 --run 'mkdir build && touch build/out'");
    let record = sandbox.read(made["path"].as_str().unwrap());
    assert!(record.contains("count: 3") && record.contains("src/a.txt"), "{record}");
    sandbox.git("add .");
    sandbox.git("commit -m done");
    sandbox.git("clone -c core.autocrlf=true . ../clone");
    assert!(sandbox.read(&format!("../clone/{}", made["path"].as_str().unwrap())).contains("\r\n"));
    assert_eq!(sandbox.json("-C ../clone show T-1")["evidence"], "verified");
    assert_eq!(sandbox.json("-C ../clone verify")["heads"], json!([made["id"]]));
}

#[test]
fn a_pattern_over_thousands_of_files_keeps_the_checkpoint_small() {
    let sandbox = Sandbox::new();
    (0..2000).for_each(|number| sandbox.write(&format!("src/{number}.rs"), ""));
    sandbox.text("task add A --id T-1 --file 'src/**/*.rs'");
    let record = sandbox.read(sandbox.json("done T-1")["path"].as_str().unwrap());
    assert!(record.contains("count: 2000") && record.len() < 1500, "{record}");
}
