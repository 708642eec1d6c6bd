//! The chain of checkpoints, and each way in which it can be damaged.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, each};

/// The id and the path of a new checkpoint that closes a new task.
fn close(sandbox: &Sandbox, task: &str) -> [String; 2] {
    sandbox.write(&format!("tasks/{task}.md"), format!("---\nid: {task}\n---\n"));
    let made = sandbox.json(&format!("done {task}"));
    ["id", "path"].map(|field| made[field].as_str().unwrap().to_owned())
}

#[test]
fn a_checkpoint_is_named_by_its_hash_and_joins_all_heads() {
    let sandbox = Sandbox::new();
    let hash = |path: &str| sandbox.show(path)["recorded"]["hash"].as_str().unwrap().to_owned();
    let [id, ours] = close(&sandbox, "T-1");
    assert_eq!(id, format!("C-{}", &hash(&ours)[..12]));
    assert_eq!(ours, format!("checkpoints/20270301T000000Z-{}.md", &id[2..]));

    let branch = Sandbox::new();
    let [_, theirs] = close(&branch, "T-2");
    sandbox.write(&theirs, branch.read(&theirs));
    let [join, _] = close(&sandbox, "T-3");
    let mut parents = [hash(&ours), hash(&theirs)];
    parents.sort();
    assert_eq!(sandbox.json("history")["checkpoints"][0]["parents"], json!(parents));
    assert_eq!(sandbox.json(&format!("verify --expect {id}"))["heads"], json!([join]));
    for command in [format!("set {id} title=x"), format!("edit {id} --body x"), format!("edit {id}")] {
        sandbox.error(&command, 3, "IMMUTABLE");
    }
}

#[test]
fn each_damaged_checkpoint_is_named() {
    let sandbox = Sandbox::new();
    for [id, path] in ["T-1", "T-2"].map(|task| close(&sandbox, task)) {
        let text = sandbox.read(&path);
        for (place, content, code) in [
            (path.as_str(), text.replace("human:kim", "human:lee"), "CHECKPOINT_CHANGED"),
            (&path, text.clone() + "More.\n", "CHECKPOINT_CHANGED"),
            (&path, text.replace("status: staged", "status:staged"), "CHECKPOINT_CHANGED"),
            (&path, text.replace("format: 2", "format: 2 # Approved"), "CHECKPOINT_CHANGED"),
            (&path, text.replace("## Done", "## Undone"), "CHECKPOINT_CHANGED"),
            (&path, String::new(), "CHECKPOINT_CHANGED"),
            ("checkpoints/mine.md", text.clone(), "CHECKPOINT_RENAMED"),
            (&path.replace("2027", "2026"), text.clone(), "CHECKPOINT_RENAMED"),
            ("elsewhere.md", text.clone(), "CHECKPOINT_MISSING"),
        ] {
            fs::remove_file(sandbox.path(&path)).unwrap();
            sandbox.write(place, content);
            let problems = &sandbox.json_with_status("verify", 3)["problems"];
            assert_eq!(each(problems, "code"), [code], "{problems}");
            assert!(each(problems, "message")[0].contains(&id), "{problems}");
            fs::remove_file(sandbox.path(place)).unwrap();
            sandbox.write(&path, &text);
        }
    }
    assert_eq!(sandbox.json("verify")["checked"], 2);
}

#[test]
fn a_changed_checkpoint_is_no_evidence() {
    let sandbox = Sandbox::new();
    let [_, path] = close(&sandbox, "T-1");
    sandbox.write(&path, sandbox.read(&path).replace("outcome: done", "outcome: done\n    checks: [test]"));
    assert_eq!(sandbox.show("T-1")["evidence"], "unconfirmed");
    assert!(each(&sandbox.json("resume")["attention"], "code").contains(&"BROKEN_HISTORY"));
}

#[test]
fn a_head_removed_without_trace_is_caught_by_expect() {
    let sandbox = Sandbox::new();
    let [id, path] = close(&sandbox, "T-1");
    for path in [&path, "tasks/T-1.md"] {
        fs::remove_file(sandbox.path(path)).unwrap();
    }
    assert_eq!(sandbox.json("verify")["total"], 0);
    let pinned = sandbox.json_with_status(&format!("verify --expect {id}"), 3);
    assert_eq!(each(&pinned["problems"], "code"), ["CHECKPOINT_MISSING"]);
    sandbox.error("verify --expect C-", 2, "INVALID_VALUE");
}
