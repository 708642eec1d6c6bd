//! `verified` is never wrong, and git tells what each task did.

use serde_json::json;

use crate::git::{commit, repository};
use crate::support::{Sandbox, each};

/// A repository whose check passes while `app.txt` is good.
pub fn project() -> Sandbox {
    let sandbox = repository();
    sandbox.write("galpi.toml", "[checks]\ntest = 'grep -q good app.txt'\nlint = 'true'\n");
    sandbox.write("app.txt", "good\n");
    commit(&sandbox);
    sandbox
}

/// Adds, starts and closes a task that writes these files.
pub fn work(sandbox: &Sandbox, id: &str, files: &[(&str, &str)]) {
    sandbox.json(&format!("task add 'Work on {id}' --id {id} --tier 1 --check test"));
    sandbox.json(&format!("task start {id}"));
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.json(&format!("done {id}"));
}

pub fn level(sandbox: &Sandbox, id: &str) -> String {
    sandbox.show(id)["evidence"].as_str().unwrap().to_owned()
}

fn file_of(sandbox: &Sandbox, id: &str) -> String {
    sandbox.show(id)["path"].as_str().unwrap().to_owned()
}

#[test]
fn a_failed_recheck_is_failing_until_a_later_pass_whatever_the_task_file_says() {
    let sandbox = project();
    work(&sandbox, "A", &[]);
    assert!(sandbox.text("show A").contains("git saw it change no files"));
    let before = sandbox.read(&file_of(&sandbox, "A"));
    sandbox.write("app.txt", "bad\n");
    sandbox.error("recheck A", 3, "CHECK_FAILED");
    assert_eq!(level(&sandbox, "A"), "failing");
    assert_eq!(each(&sandbox.json("resume")["attention"], "code"), ["FAILING_EVIDENCE"]);
    sandbox.write(&file_of(&sandbox, "A"), before);
    sandbox.write("app.txt", "good\n");
    assert_eq!(level(&sandbox, "A"), "failing");
    work(&sandbox, "B", &[]);
    assert_eq!(level(&sandbox, "A"), "verified");
    assert_eq!(sandbox.json("history A")["checkpoints"][0]["tasks"][0]["evidence"], "failing");
    assert_eq!(sandbox.json("resume")["attention"], json!([]));
}

#[test]
fn a_done_task_that_gains_a_gate_is_not_verified() {
    let sandbox = project();
    sandbox.json("task add A --id A --check test --criterion Works");
    sandbox.json("task tick A 1");
    sandbox.json("task log A Done");
    sandbox.json("done A");
    let path = file_of(&sandbox, "A");
    let closed = sandbox.read(&path);
    for (edited, expected) in [
        (closed.replace("[test]", "[test, lint]"), "stale"),
        (closed.replace("checks:", "files: app.txt\nchecks:"), "stale"),
        (closed.replace("[x]", "[ ]"), "unconfirmed"),
        (closed.clone() + "- [ ] One more\n", "unconfirmed"),
        (closed.clone(), "verified"),
    ] {
        sandbox.write(&path, &edited);
        assert_eq!(level(&sandbox, "A"), expected, "{edited}");
    }
    assert!(sandbox.text("set A checks+=lint").contains("galpi recheck A"));
    sandbox.json("recheck A");
    assert_eq!(level(&sandbox, "A"), "verified");
}

#[test]
fn an_old_copy_over_a_closed_task_is_flagged_and_restored_but_a_reopening_is_not() {
    let sandbox = project();
    sandbox.json("task add A --id A --check test --criterion Works");
    sandbox.json("task start A");
    let path = file_of(&sandbox, "A");
    let buffer = sandbox.read(&path);
    for line in ["task log A --handoff Important", "task tick A 1", "done A --provenance Asked"] {
        sandbox.json(line);
    }
    sandbox.write(&path, buffer + "\n## Log\n\n- Typed in the old copy\n");
    assert_eq!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code"), ["REOPENED"]);
    assert_eq!(each(&sandbox.json("resume")["attention"], "code"), ["REOPENED"]);
    sandbox.json("task restore A");
    let shown = sandbox.show("A");
    assert_eq!(each(&shown["log"], "text"), ["Typed in the old copy", "Important"]);
    assert_eq!((&shown["evidence"], &shown["provenance"]), (&json!("verified"), &json!("Asked")));

    let closed = sandbox.read(&path);
    sandbox.json("task reopen A");
    sandbox.json("doctor");
    sandbox.write(&path, closed.replace("status: done", "status: todo"));
    sandbox.json("task start A");
    sandbox.json("doctor");
    sandbox.error("task restore A", 3, "WRONG_STATUS");
}

#[test]
fn an_agent_closes_only_with_the_checks_that_a_person_has_seen() {
    let sandbox = project();
    sandbox.write("galpi.toml", sandbox.read("galpi.toml") + "all = { run = 'true', always = true }\n");
    commit(&sandbox);
    let committed = sandbox.read("galpi.toml");
    sandbox.json("task add A --id A --tier 1 --check test");
    for weakened in [
        committed.replace("grep -q good app.txt", "true"),
        committed.replace("always = true", "always = false"),
    ] {
        sandbox.write("galpi.toml", weakened);
        for line in ["done A", "done A --keep-open", "set A status=done"] {
            sandbox.error(&format!("--agent bot {line}"), 3, "CHECK_CHANGED");
        }
    }
    sandbox.json("trust");
    sandbox.json("--agent bot done A");

    let plain = Sandbox::with_settings("[checks]\ntest = 'test -d tasks'\n");
    plain.json("task add A --id A --tier 1 --check test");
    plain.json("--agent bot done A");
    plain.write("galpi.toml", "[checks]\ntest = 'true'\n");
    plain.error("--agent bot recheck A", 3, "CHECK_CHANGED");
    plain.json("recheck A");
    plain.json("--agent bot recheck A");
}

#[test]
fn an_agent_renews_what_a_command_showed_only_with_that_command() {
    let sandbox = project();
    sandbox.json("task add A --id A --tier 1 --file app.txt");
    sandbox.json("done A --run 'grep -q good app.txt'");
    sandbox.write("app.txt", "still good\n");
    sandbox.error("--agent bot recheck A --attest Fine", 3, "CHECK_CHANGED");
    let hint = sandbox.error("--agent bot recheck A --run true", 3, "CHECK_CHANGED")["hint"].clone();
    sandbox.json(&format!("--agent bot {}", hint.as_str().unwrap().split_once("galpi ").unwrap().1));
    sandbox.json("edit A --body Reworded");
    sandbox.error("--agent bot done A --run true", 3, "CHECK_CHANGED");
}

#[test]
fn progress_can_be_recorded_with_a_failing_check() {
    let sandbox = project();
    sandbox.json("task add A --id A --check test");
    sandbox.write("app.txt", "bad\n");
    let recorded = &sandbox.json("done A --keep-open")["tasks"][0];
    assert_eq!((&recorded["status"], &recorded["evidence"]), (&json!("active"), &json!("failing")));
    assert!(sandbox.text("resume").contains("Progress on A, failing"));
}

#[test]
fn two_clones_close_one_task_and_merge_cleanly_either_way() {
    let sandbox = project();
    sandbox.json("task add A --id A --check test");
    sandbox.json("setup git");
    commit(&sandbox);
    sandbox.git("clone -q . ../other");
    for (folder, who) in [(".", "ann"), ("../other", "bob")] {
        sandbox.json(&format!("-C {folder} setup git"));
        sandbox.json(&format!("-C {folder} --agent {who} task start A"));
        sandbox.json(&format!("-C {folder} --agent {who} done A --provenance {who} --actual {}m", who.len()));
        sandbox.git(&format!("-C {folder} add -A"));
        sandbox.git(&format!("-C {folder} commit -qm Close"));
    }
    let sandbox = sandbox.with_galpi_on_path();
    sandbox.git("-C ../other fetch -q");
    sandbox.git("pull -q --no-rebase --no-edit ../other main");
    sandbox.git("-C ../other merge -q --no-edit origin/main");
    assert_eq!(level(&sandbox, "A"), "verified");
    assert_eq!(sandbox.json("-C ../other show A")["checkpoint"], sandbox.show("A")["checkpoint"]);
}

#[test]
fn what_a_task_changed_is_its_coverage_and_what_it_found_or_pulled_is_not() {
    let sandbox = project();
    sandbox.git("config user.email test@example.invalid");
    sandbox.write("gone.txt", "old\n");
    commit(&sandbox);
    sandbox.git("clone -q . ../theirs");
    std::fs::write(sandbox.outside("theirs/theirs.txt"), "").unwrap();
    sandbox.git("-C ../theirs add -A");
    sandbox.git("-C ../theirs commit -qm Theirs --author 'Lee <lee@example.invalid>'");
    sandbox.git("remote add theirs ../theirs");
    sandbox.write("found.txt", "was here\n");
    sandbox.json("task add A --id A --check test");
    sandbox.json("task start A");
    sandbox.git("pull -q --ff-only theirs main");
    sandbox.write("src/committed.rs", "1\n");
    commit(&sandbox);
    sandbox.write("src/새/new.rs", "1\n");
    sandbox.git("rm -q gone.txt");
    sandbox.json("note add Aside");
    sandbox.json("done A");
    assert_eq!(
        sandbox.show("A")["evidenceDetail"]["changed"],
        json!(["gone.txt", "src/committed.rs", "src/새/new.rs"])
    );
    sandbox.write("found.txt", "edited\n");
    assert_eq!(level(&sandbox, "A"), "verified");
    assert_eq!(sandbox.json("context src/committed.rs")["checkpoints"][0]["tasks"][0]["id"], "A");
    sandbox.git("checkout -q HEAD gone.txt");
    assert_eq!(sandbox.show("A")["evidenceDetail"]["stale"]["files"], json!(["gone.txt"]));
}

#[test]
fn a_checkpoint_of_a_thousand_changed_files_stays_small() {
    let sandbox = project();
    let paths: Vec<String> = (0..1000).map(|number| format!("gen/{}/{number}.txt", number % 3)).collect();
    work(&sandbox, "A", &Vec::from_iter(paths.iter().map(|path| (path.as_str(), "1"))));
    assert!(sandbox.read(&file_of(&sandbox, sandbox.show("A")["checkpoint"].as_str().unwrap())).len() < 2000);
    sandbox.write(&paths[7], "2");
    assert_eq!(level(&sandbox, "A"), "stale");
}

#[test]
fn a_new_file_that_a_check_writes_is_no_work_and_a_tracked_one_stops_it() {
    let sandbox = project();
    sandbox.json("task add A --id A");
    sandbox.json("task start A");
    sandbox.write("run.log", "1\n");
    sandbox.write("app.txt", "good, too\n");
    sandbox.error("done A --run 'echo 2 >> app.txt'", 3, "CHANGED_DURING_CHECKS");
    assert!(sandbox.text("done A --run 'echo 2 >> run.log'").contains("run.log"));
    assert_eq!(sandbox.show("A")["evidenceDetail"]["changed"], json!(["app.txt"]));
}

#[test]
fn commits_are_found_by_name_and_by_checkpoint_and_a_line_by_its_commit() {
    let sandbox = project();
    sandbox.json("task add Retry --id T-1 --check test");
    sandbox.json("approve T-1 --decision 'Three tries, no more'");
    sandbox.json("task start T-1");
    sandbox.write("net.rs", "const TRIES = 3;\n");
    sandbox.git("add net.rs");
    sandbox.git("commit -qm 'Try again (T-1)'");
    sandbox.git("commit -q --allow-empty -m 'Prepare T-12'");
    sandbox.json("done T-1");
    commit(&sandbox);
    assert_eq!(each(&sandbox.show("T-1")["commits"], "subject"), ["Try again (T-1)", "records"]);
    work(&sandbox, "T-2", &[("net.rs", "const TRIES = 3;\nconst WAIT = 5;\n")]);
    let author = |line: u8| sandbox.json(&format!("context net.rs:{line}"))["why"]["tasks"][0].clone();
    assert_eq!(author(2)["id"], "T-2");
    commit(&sandbox);
    assert_eq!(
        each(&sandbox.json("history T-2")["checkpoints"][0]["tasks"][0]["commits"], "subject"),
        ["records"]
    );
    assert_eq!(author(2)["id"], "T-2");
    let first = author(1);
    assert_eq!(
        json!([first["id"], first["decisions"][0]["text"], first["evidence"]]),
        json!(["T-1", "Three tries, no more", "verified"])
    );
    sandbox.error("context net.rs:3", 2, "INVALID_VALUE");
}

#[test]
fn verify_offers_git_only_if_git_has_the_checkpoint_as_it_was_written() {
    let sandbox = project();
    work(&sandbox, "A", &[]);
    let path = file_of(&sandbox, sandbox.show("A")["checkpoint"].as_str().unwrap());
    let written = sandbox.read(&path);
    let hint = || sandbox.json_with_status("verify", 3)["problems"][0]["hint"].as_str().unwrap().to_owned();
    for text in [written.replace("Work", "Play"), written.clone(), written.replace("Work", "Rest")] {
        sandbox.write(&path, &text);
        commit(&sandbox);
        if text.contains("Play") {
            assert!(!hint().contains("git checkout") && hint().contains("galpi mend"));
        }
    }
    sandbox.git(hint().lines().next().unwrap().trim_start_matches("Restore it: git "));
    sandbox.json("verify");
}
