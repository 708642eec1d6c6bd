//! Adding tasks, moving them through their statuses, and what they wait for.

use serde_json::json;

use crate::support::{Sandbox, each};

#[test]
fn any_title_reads_back_from_a_safe_file_name() {
    let sandbox = Sandbox::new();
    for title in [r#"Fix PR #762: "quoted" [x]"#, &"갈".repeat(300), "../x", "CON", "no", "1.10", "?!"] {
        let added = sandbox.json(&format!("task add '{title}'"));
        let (id, path) = (added["id"].as_str().unwrap(), added["path"].as_str().unwrap());
        let name = path.strip_prefix(&format!("tasks/{id}")).unwrap().strip_suffix(".md").unwrap();
        assert!(name.len() < 60 && name.chars().all(|c| c.is_alphanumeric() || c == '-'), "{path}");
        assert_eq!(sandbox.show(id)["title"], title);
    }
}

#[test]
fn flags_are_stored_and_bad_ones_add_nothing() {
    let sandbox = Sandbox::with_settings("checks.test = 'true'");
    sandbox.text("task add First --id T-1");
    let flags =
        "--depends-on first --tag '#a,b' --deadline 내일 --importance 5 --estimate 1h30m --check test";
    sandbox
        .text(&format!("task add '배포 준비' --id T-2 {flags} --file ./src/ --body Why --criterion Works"));
    assert_eq!(
        sandbox.read("tasks/T-2-배포-준비.md"),
        "---\nid: T-2\ntitle: 배포 준비\nstatus: todo\ndeadline: 2027-03-02\nimportance: 5\nestimate_minutes: 90\n\
         depends_on: [T-1]\ntags: [a, b]\nchecks: [test]\nfiles: [src]\ncreated: 2027-03-01T09:00:00+09:00\n\
         created_by: human:kim\n---\n\nWhy\n\n- [ ] Works\n"
    );
    for (arguments, status, code) in [
        ("' '", 2, "INVALID_VALUE"),
        ("A --id ../x", 2, "INVALID_VALUE"),
        ("A --estimate soon", 2, "INVALID_VALUE"),
        ("A --tier 5", 2, "INVALID_VALUE"),
        ("A --colour red", 2, "USAGE"),
        ("A --id t-1", 3, "DUPLICATE_ID"),
        ("A --parent T-9", 3, "UNKNOWN_PARENT"),
    ] {
        sandbox.error(&format!("task add {arguments}"), status, code);
    }
    assert_eq!(sandbox.json("task list")["total"], 2);
}

#[test]
fn statuses_follow_the_commands() {
    let sandbox = Sandbox::new();
    sandbox.text("task add A --id T-1");
    for (command, status, refused) in [
        ("task start T-1", "active", "task reopen T-1"),
        ("stage T-1", "staged", "task start T-1"),
        ("unstage T-1", "active", "task unblock T-1"),
        ("task release T-1", "todo", "task unblock T-1"),
        ("task block T-1 keys", "blocked", "done T-1"),
        ("task unblock T-1", "todo", "task reopen T-1"),
        ("task drop T-1 needless", "dropped", "stage T-1"),
        ("task reopen T-1", "todo", "task reopen T-1"),
        ("done T-1", "done", "done T-1"),
    ] {
        sandbox.text(command);
        sandbox.error(refused, 3, "WRONG_STATUS");
        assert_eq!(sandbox.show("T-1")["status"], status, "{command}");
    }
    assert_eq!([&sandbox.json("task list")["total"], &sandbox.json("task list --all")["total"]], [0, 1]);
}

#[test]
fn a_held_task_is_taken_only_on_purpose() {
    let mut sandbox = Sandbox::new();
    sandbox.text("task add A --id T-1");
    sandbox.text("--agent one task start T-1");
    sandbox.set_variable("CLAUDECODE", "1");
    for command in ["task start T-1", "task release T-1", "set T-1 status=active", "done T-1"] {
        sandbox.error(command, 3, "HELD");
    }
    sandbox.text("task start T-1 --take");
    let shown = sandbox.show("T-1");
    assert_eq!([&shown["assignee"], &shown["log"][0]["author"]], ["agent:claude"; 2]);
}

#[test]
fn a_parent_may_depend_on_what_depends_on_its_child() {
    let sandbox = Sandbox::new();
    for line in ["task add P --id P", "task add C --id C --parent P", "task add X --id X --depends-on C"] {
        sandbox.text(line);
    }
    sandbox.text("set P depends_on+=X");
    assert_eq!(sandbox.error("set C depends_on+=P", 3, "CYCLE")["path"], json!(["C", "P", "C"]));
    sandbox.error("task add D --parent P --depends-on P", 3, "CYCLE");
    assert_eq!(each(&sandbox.json("task list --ready")["tasks"], "id"), ["C"]);
    for (closed, next) in [("C", "X"), ("X", "P")] {
        assert_eq!(each(&sandbox.json(&format!("done {closed}"))["nowReady"], "id"), [next]);
    }
}

#[test]
fn a_cycle_typed_in_an_editor_is_reported_with_its_path() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/p.md", "---\nid: T-parent\n---\n");
    sandbox.write("tasks/c.md", "---\nid: T-child\nparent: T-parent\ndepends_on: T-parent\n---\n");
    let problem = sandbox.json_with_status("doctor", 3)["problems"][0].clone();
    let message = problem["message"].as_str().unwrap();
    assert!(problem["code"] == "CYCLE" && message.contains("T-parent") && message.contains("T-child"));
    assert_eq!(sandbox.json("task list --ready")["total"], 0);
}

#[test]
fn a_dropped_child_frees_its_parent_and_a_dropped_dependency_holds_on() {
    let sandbox = Sandbox::new();
    for line in ["task add P --id P", "task add C --id C --parent P", "task add X --id X --depends-on C"] {
        sandbox.text(line);
    }
    assert_eq!(each(&sandbox.json("task drop C")["nowReady"], "id"), ["P"]);
    sandbox.error("done X", 3, "OPEN_DEPENDENCY");
    assert_eq!(each(&sandbox.json("set X depends_on-=C")["nowReady"], "id"), ["X"]);
}

#[test]
fn a_heading_with_only_criteria_under_it_is_no_part_of_the_description() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tasks/a.md",
        "---\nid: T-a\ntitle: A\n---\nWhy.\n\n## Criteria\n\n- [ ] One\n\n## Plan\n\n### Steps\n\nHow.\n",
    );
    let shown = sandbox.text("show T-a");
    assert!(shown.contains("Why.\n\n## Plan\n\n### Steps\n\nHow.") && shown.contains("One"), "{shown}");
}
