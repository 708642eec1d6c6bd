//! Naming a record: by id, prefix, path or title.

use crate::support::{Sandbox, each};

fn two_tasks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", "---\nid: T-7k3f9a2m\ntitle: Café menu\n---\n");
    sandbox.write("tasks/b.md", "---\nid: T-7kzz\ntitle: Same\n---\n");
    sandbox
}

#[test]
fn every_kind_of_name_finds_the_record() {
    let sandbox = two_tasks();
    for name in ["t-7K3F9A2M", "T-7k3", "7k3f", "tasks/a.md", "./TASKS/A.md", "CAFE\u{301} menu"] {
        assert_eq!(sandbox.show(name)["id"], "T-7k3f9a2m", "{name}");
    }
    assert_eq!(sandbox.json("-C tasks show a.md")["path"], "tasks/a.md");
}

#[test]
fn an_unclear_name_lists_the_candidates_and_changes_nothing() {
    let sandbox = two_tasks();
    sandbox.write("tasks/c.md", "# Same\n");
    let files = sandbox.files();
    for (name, paths) in [("T-7k", ["tasks/a.md", "tasks/b.md"]), ("same", ["tasks/b.md", "tasks/c.md"])] {
        let error = sandbox.error(&format!("stage T-7k3f {name}"), 1, "AMBIGUOUS");
        let mut candidates = each(&error["candidates"], "path");
        candidates.sort_unstable();
        assert_eq!(candidates, paths);
    }
    for name in ["T-9", "''", "%", "galpi.toml"] {
        sandbox.error(&format!("task start {name}"), 1, "NOT_FOUND");
    }
    sandbox.error("note append T-7kzz text", 1, "WRONG_KIND");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn two_files_with_one_id_are_both_reported_and_neither_is_chosen() {
    let sandbox = two_tasks();
    sandbox.text("stage T-7kzz");
    sandbox.write("tasks/b (conflicted copy).md", sandbox.read("tasks/b.md"));
    let files = sandbox.files();
    let problems = &sandbox.json_with_status("doctor", 3)["problems"];
    assert_eq!(each(problems, "path"), ["tasks/b (conflicted copy).md", "tasks/b.md"]);
    for command in ["show T-7kzz", "task log tasks/b.md x", "done T-7kzz", "checkpoint -m x"] {
        sandbox.error(command, 3, "DUPLICATE_ID");
    }
    assert_eq!(sandbox.files(), files);
}

#[test]
fn the_start_of_one_title_names_a_record_unless_text_would_be_replaced() {
    let sandbox = Sandbox::new();
    sandbox.json("task add '로그인 고치기' --id T-login --body Goal");
    sandbox.json("task add Next --id T-next --depends-on 로그인");
    assert_eq!(sandbox.show("T-next")["dependsOn"][0], "T-login");
    for line in ["edit 로그인 --body Other", "set 로그인 title=Other"] {
        assert!(sandbox.error(line, 1, "NOT_FOUND")["hint"].as_str().unwrap().contains("T-login"));
    }
    sandbox.json("task add '로그인 화면'");
    sandbox.error("task start 로그인", 1, "AMBIGUOUS");
}
