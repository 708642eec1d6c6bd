//! Teams on git: merging, worktrees, and history after git has had its way with it.

use std::collections::BTreeSet;

use fastrand::Rng;
use galpi::workspace::Page;
use galpi::workspace::checkpoints::{Done, HistoryRequest};
use galpi::workspace::messages::{NewMessage, conversations};
use galpi::workspace::notes::{NewNote, NoteQuery};
use galpi::workspace::records::{Extent, Set, Show};
use galpi::workspace::tasks::{Log, NewTask, PlanRequest, Start, TaskQuery};
use serde_json::{Value, json};

use crate::support::{Sandbox, each, problems, typed};

pub fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    commit(&sandbox);
    sandbox
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.git("add -A");
    sandbox.git("commit -q --allow-empty -m records");
}

/// Closes a new task and commits. Gives the checkpoint's id.
fn close_one(sandbox: &Sandbox, id: &str) -> String {
    sandbox.json(&format!("task add {id} --id {id}"));
    let made = sandbox.json(&format!("done {id}"));
    commit(sandbox);
    made["id"].as_str().unwrap().to_owned()
}

#[test]
fn two_lines_of_history_merge_rebase_and_squash_with_plain_git() {
    for joining in [
        &["merge -q --no-edit side"][..],
        &["rebase -q side"],
        &["merge -q --squash side", "commit -qm squashed"],
    ] {
        let sandbox = repository();
        close_one(&sandbox, "base");
        for branch in ["-b side", "main"] {
            sandbox.git(&format!("checkout -q {branch}"));
            sandbox.json("note add Same");
            sandbox.json("send --to bob Same");
            close_one(&sandbox, branch.trim_start_matches("-b "));
        }
        joining.iter().for_each(|line| drop(sandbox.git(line)));
        assert_eq!(sandbox.json("verify")["heads"].as_array().unwrap().len(), 2);
        close_one(&sandbox, "join");
        let history = sandbox.json("history");
        assert_eq!(
            (&history["total"], history["checkpoints"][0]["parents"].as_array().unwrap().len()),
            (&json!(4), 2)
        );

        sandbox.git("clone -q -c core.autocrlf=true . ../crlf");
        assert!(
            std::fs::read_to_string(sandbox.outside("crlf/tasks/join-join.md")).unwrap().contains("\r\n")
        );
        assert_eq!(
            (&sandbox.json("-C ../crlf verify")["total"], &sandbox.json("-C ../crlf show join")["evidence"]),
            (&json!(0), &json!("unverified"))
        );
    }
}

#[test]
fn a_parent_left_behind_by_a_cherry_pick_is_explained_and_mended_by_a_new_checkpoint() {
    let sandbox = repository();
    sandbox.git("checkout -q -b side");
    let left = close_one(&sandbox, "left");
    close_one(&sandbox, "picked");
    sandbox.git("checkout -q main");
    sandbox.git("cherry-pick side");
    let problem = &sandbox.json_with_status("verify", 3)["problems"][0];
    assert!(
        problem["message"].as_str().unwrap().contains("cherry-pick")
            && problem["hint"].as_str().unwrap().contains(&format!("galpi mend {left}")),
        "{problem}"
    );
    sandbox.error(&format!("--agent bot mend {left} -m Gone"), 3, "PEOPLE_ONLY");
    sandbox.error("mend C-000000000000 -m Gone", 3, "NOT_LOST");
    sandbox.json(&format!("mend {left} -m 'Only the fix was wanted'"));
    assert_eq!(
        (&sandbox.json("verify")["total"], &sandbox.json("history")["checkpoints"][0]["losses"]),
        (&json!(0), &json!([left]))
    );
    assert_eq!(sandbox.json("resume")["attention"], json!([]));
}

#[test]
fn a_changed_checkpoint_can_be_restored_or_mended_but_not_hidden_from_ci() {
    let sandbox = repository();
    let id = close_one(&sandbox, "T");
    let path = sandbox.show(&id)["path"].as_str().unwrap().to_owned();
    let change = || sandbox.write(&path, sandbox.read(&path) + "More.\n");
    change();
    let hint = sandbox.json_with_status("verify", 3)["problems"][0]["hint"].as_str().unwrap().to_owned();
    sandbox.git(hint.lines().next().unwrap().trim_start_matches("Restore it: git "));
    sandbox.json("verify --against HEAD");

    change();
    sandbox.json(&format!("mend {id} -m Changed"));
    assert_eq!(
        (&sandbox.json("verify")["total"], &sandbox.show("T")["evidence"]),
        (&json!(0), &json!("unconfirmed"))
    );
    assert_eq!(
        each(&sandbox.json_with_status("verify --against HEAD", 3)["problems"], "code"),
        ["CHECKPOINT_CHANGED"]
    );
    commit(&sandbox);
    sandbox.json("verify --against HEAD");
    change();
    sandbox.json_with_status("verify", 3);
    sandbox.git("rm -qrf checkpoints tasks");
    assert_eq!(
        each(&sandbox.json_with_status("verify --against HEAD", 3)["problems"], "code"),
        ["CHECKPOINT_MISSING"; 2]
    );
    sandbox.error("verify --against=--output=x", 1, "UNKNOWN_REF");
}

#[test]
fn status_names_uncommitted_records_and_nothing_changes_gits_state() {
    let sandbox = repository();
    sandbox.write("src/a.rs", "");
    let gits_files = || {
        sandbox
            .files()
            .into_iter()
            .filter(|(path, _)| path.starts_with(sandbox.path(".git")))
            .collect::<Vec<_>>()
    };
    let before = gits_files();
    for line in [
        "task add 배포 --id T",
        "task start T",
        "stage T",
        "checkpoint -m Done",
        "resume",
        "verify --against HEAD",
    ] {
        sandbox.json(line);
    }
    let status = sandbox.json("status");
    assert_eq!(
        (&status["uncommittedTotal"], &status["uncommitted"][1]),
        (&json!(2), &json!("tasks/T-배포.md"))
    );
    assert_eq!(gits_files(), before);
}

/// The file after each side's version is merged by git with the driver, and whether that was clean.
fn merged(base: &str, ours: &str, theirs: &str) -> (String, bool) {
    let sandbox = repository();
    sandbox.json("setup git");
    for (branch, text) in [("main", base), ("-b side", theirs), ("main", ours)] {
        sandbox.git(&format!("checkout -q {branch}"));
        sandbox.write("tasks/t.md", text);
        commit(&sandbox);
    }
    let merge = sandbox
        .program("git")
        .args(["-c", "user.name=T", "-c", "user.email=t@example.invalid", "merge", "side"])
        .output()
        .unwrap();
    (sandbox.read("tasks/t.md"), merge.status.success())
}

#[test]
fn the_driver_merges_keys_lists_and_logs() {
    let entry = |hour: u8, text: &str| format!("- 2027-03-01T{hour:02}:00:00+09:00 human:kim: {text}\n");
    let base = "---\nstatus: todo\ntags: [a, b]\nimportance: 1\nold: x\n---\n\nOne\n\nTwo\n\nThree\n";
    let ours = format!(
        "---\nstatus: active\ntags: [a, b, c]\nimportance: 1\nours: 1.10\n---\n\nOne!\n\nTwo\n\nThree\n\n## Log\n\n{}{}",
        entry(9, "first\n  more"),
        entry(11, "third")
    );
    let theirs = format!(
        "---\nstatus: todo\ntags: [b, d] # why\n# urgent\nimportance: 5\nold: x\ntheirs: no\n---\n\nOne\n\nTwo\n\nThree!\n\n## Log\n\n{}",
        entry(10, "second")
    );
    let expected = format!(
        "---\nstatus: active\ntags: [b, c, d] # why\n# urgent\nimportance: 5\nours: 1.10\ntheirs: no\n---\n\nOne!\n\nTwo\n\nThree!\n\n## Log\n\n{}{}{}",
        entry(9, "first\n  more"),
        entry(10, "second"),
        entry(11, "third")
    );
    assert_eq!(merged(base, &ours, &theirs), (expected.clone(), true));
    let [base, ours, theirs, expected] =
        [base, &ours, &theirs, &expected].map(|text| text.replace('\n', "\r\n"));
    assert_eq!(merged(&base, &ours, &theirs), (expected, true));
}

#[test]
fn a_real_disagreement_stays_a_conflict() {
    let file = |front: &str, body: &str| format!("---\n{front}\n---\n{body}\n");
    for (ours, theirs) in [
        (file("status: done", "Text"), file("status: dropped", "Text")),
        (file("x: 1", "Text"), file("status: active", "Text")),
        (file("status: todo", "Ours"), file("status: todo", "Theirs")),
        (file("status: a: b", "Text"), file("status: done", "Text")),
    ] {
        let (text, is_clean) = merged(&file("status: todo", "Text"), &ours, &theirs);
        assert!(!is_clean && text.contains("<<<<<<< ours"), "{text}");
        assert!(ours.lines().chain(theirs.lines()).all(|line| text.contains(line)), "{text}");
    }
}

#[test]
fn setting_git_up_is_repeatable_and_can_be_undone() {
    let sandbox = repository();
    sandbox.write(".gitattributes", "*.png binary\n");
    let before = sandbox.files();
    assert_eq!(sandbox.json("setup git --dry-run")["changed"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.files(), before);
    sandbox.json("setup git");
    assert_eq!(sandbox.json("setup git")["changed"], json!([]));
    sandbox.json("setup git --remove");
    assert_eq!(sandbox.files(), before);
    Sandbox::new().error("setup git", 1, "NO_REPOSITORY");
}

fn with_worktrees(tasks: usize) -> Sandbox {
    let sandbox = repository();
    (0..tasks).for_each(|number| sandbox.write(&format!("tasks/{number}.md"), "---\ntier: 1\n---\n"));
    commit(&sandbox);
    ["one", "two"].iter().for_each(|name| drop(sandbox.git(&format!("worktree add -q ../{name}"))));
    sandbox
}

#[test]
fn agents_in_different_worktrees_never_take_the_same_task() {
    let sandbox = with_worktrees(5);
    let places = ["../one", "../two", "."].into_iter().cycle().take(6);
    let paths = sandbox.race(places.map(|place| format!("-C {place} --agent bot next --start")), "path");
    assert_eq!((paths.len(), paths.iter().collect::<BTreeSet<_>>().len()), (5, 5));
}

#[test]
fn a_claim_lasts_until_it_is_released_or_its_worktree_is_removed() {
    let sandbox = with_worktrees(1);
    sandbox.json("-C ../one --agent a task start tasks/0.md");
    assert_eq!(sandbox.show("tasks/0.md")["status"], "todo");
    sandbox.error("-C ../two --agent b task start tasks/0.md", 3, "HELD");
    sandbox.json("-C ../one --agent a task release tasks/0.md");
    sandbox.json("-C ../two --agent b done tasks/0.md");
    assert_eq!((&sandbox.json("next")["id"], &sandbox.json("resume")["next"]), (&Value::Null, &Value::Null));
    std::fs::remove_dir_all(sandbox.outside("two")).unwrap();
    sandbox.json("task start tasks/0.md");
}

#[test]
fn mail_and_approvals_reach_across_worktrees() {
    let mut sandbox = with_worktrees(0);
    sandbox.set_variable("CLAUDECODE", "1");
    let sent = sandbox.json("-C ../one send --to claude@two Hello");
    assert!(sandbox.path(sent["path"].as_str().unwrap()).exists());
    assert_eq!(sandbox.json("-C ../two inbox")["messages"][0]["from"], "agent:claude@one");
    assert_eq!(sandbox.json(&format!("-C ../two show {}", sent["id"]))["to"], "claude@two");
    sandbox.json(&format!("-C ../two ack {}", sent["id"]));
    sandbox.json("-C ../one task add Split --id T --leverage 4");
    sandbox.json("-C ../one propose T --option A --option B --recommend 1");
    sandbox.set_variable("CLAUDECODE", "");
    assert_eq!(each(&sandbox.json("resume")["attention"], "code"), ["APPROVAL_ELSEWHERE"]);
    let command = sandbox.json("approvals")["elsewhere"][0]["command"].as_str().unwrap().to_owned();
    assert_eq!(each(&sandbox.json(command.trim_start_matches("galpi "))["approvals"], "id"), ["T"]);
}

/// Everything that a clone answers, in an order that doesn't depend on the clone.
fn answers(clone: &Sandbox) -> BTreeSet<String> {
    let (workspace, all) = (clone.open(), Page::default());
    assert_eq!(problems(&workspace), []);
    let (reader, mut facts) = (workspace.read(), BTreeSet::new());
    for task in typed::<TaskQuery>("--all").run(&reader, all).unwrap().tasks {
        let log = Show::new(&task.record.id).run(&reader, Extent::WHOLE).unwrap().task.unwrap().log;
        facts.extend(log.into_iter().map(|entry| entry.text).chain(task.tags));
        facts.extend([format!("{} {} {:?}", task.record.id, task.status, task.evidence), task.record.id]);
    }
    facts
        .extend(NoteQuery::default().run(&reader, all).unwrap().notes.into_iter().map(|note| note.record.id));
    let threads = json!(conversations(&reader, Default::default(), all).unwrap().threads);
    facts.extend(
        threads
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|thread| each(&thread["messages"], "id"))
            .map(str::to_owned),
    );
    let history = HistoryRequest::default().run(&reader, all).unwrap().checkpoints;
    let history: Vec<String> = history.iter().map(|checkpoint| checkpoint.id.to_string()).collect();
    facts.insert(history.join(" "));
    facts.extend(history);
    facts.insert(json!(PlanRequest::default().planning(&reader).unwrap().plan(None).unwrap()).to_string());
    facts
}

#[test]
fn ten_clones_and_a_thousand_operations_lose_nothing_and_agree() {
    let origin = repository();
    origin.json("setup git");
    commit(&origin);
    origin.git("clone -q --bare . ../shared.git");
    let clones: Vec<Sandbox> = (0..10).map(|_| Sandbox::empty()).collect();
    for clone in &clones {
        clone.git(&format!("clone -q {} .", origin.outside("shared.git").display()));
        clone.json("setup git");
    }
    let exchange = |clone: &Sandbox, how: &str, pushes: bool| {
        commit(clone);
        clone.git(&format!("pull -q --no-edit {how}"));
        pushes.then(|| clone.git("push -q"));
    };
    let mut random = Rng::with_seed(7);
    let mut acknowledged = BTreeSet::new();
    let mut known: Vec<String> = Vec::new();
    let mut own: Vec<Vec<String>> = vec![Vec::new(); clones.len()];
    for step in 0..1000 {
        let at = random.usize(..clones.len());
        let (workspace, text) = (clones[at].open(), format!("step-{step}"));
        // The early tasks are the ones that every clone has, and so writes to at once.
        let shared = random.choice(known.iter().take(12)).cloned().unwrap_or_default();
        acknowledged.extend(match random.u8(..12) {
            0 | 1 => {
                let id = typed::<NewTask>(&text).run(&workspace).unwrap().record.id;
                known.push(id.clone());
                own[at].push(id.clone());
                Some(id)
            }
            2..6 => typed::<Log>(&format!("'{shared}' {text}"))
                .run(&workspace)
                .map(|_| text)
                .map_err(|error| assert_eq!(error.code, "NOT_FOUND"))
                .ok(),
            6 => typed::<Set>(&format!("'{shared}' tags+={text}"))
                .run(&workspace)
                .map(|_| text)
                .map_err(|error| assert_eq!(error.code, "NOT_FOUND"))
                .ok(),
            7 => Some(typed::<NewNote>(&text).run(&workspace).unwrap().changed.record.id),
            8 => Some(
                typed::<NewMessage>(&format!("--to bob {text}")).run(&workspace).unwrap().changed.record.id,
            ),
            9 => own[at].last().map(|id| typed::<Start>(id).run(&workspace).unwrap().changed.record.id),
            _ => own[at].pop().map(|id| typed::<Done>(&id).run(&workspace).unwrap().id.unwrap().to_string()),
        });
        if random.u8(..12) == 0 {
            exchange(&clones[at], if random.bool() { "--rebase" } else { "--no-rebase" }, random.u8(..4) > 0);
        }
    }
    clones.iter().chain(&clones).for_each(|clone| exchange(clone, "--no-rebase", true));
    let first = answers(&clones[0]);
    assert!(
        acknowledged.len() > 600 && acknowledged.is_subset(&first),
        "{:?}",
        acknowledged.difference(&first)
    );
    assert!(clones.iter().all(|clone| answers(clone) == first));
}
