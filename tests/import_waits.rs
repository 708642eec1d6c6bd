//! Work that had to wait in another tracker has to wait here.

use serde_json::{Value, json};

use crate::support::{Sandbox, each, problems};

fn import(format: &str, rows: &[Value]) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("rows.json", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    let report = sandbox.json(&format!("import {format} rows.json"));
    assert_eq!(problems(&sandbox.open()), []);
    (sandbox, report)
}

fn issue(id: &str, edges: &[(&str, &str)]) -> Value {
    let edges: Vec<Value> =
        edges.iter().map(|(kind, on)| json!({"type": kind, "depends_on_id": on})).collect();
    json!({"id": id, "title": id, "dependencies": edges})
}

fn closed(id: &str, reason: &str) -> Value {
    json!({"id": id, "title": id, "status": "closed", "close_reason": reason})
}

fn ready(sandbox: &Sandbox) -> Vec<String> {
    each(&sandbox.json("task list --ready")["tasks"], "title").into_iter().map(str::to_owned).collect()
}

#[test]
fn all_below_a_blocked_epic_waits_for_what_blocks_it() {
    let rows = [
        issue("permit", &[]),
        issue("epic", &[("blocks", "permit"), ("blocks", "story")]),
        issue("story", &[("parent-child", "epic")]),
        issue("step", &[("parent-child", "story")]),
    ];
    let (sandbox, report) = import("beads", &rows);
    assert_eq!((ready(&sandbox), &report["problems"]), (vec!["permit".to_owned()], &json!([])));
    sandbox.json("done permit");
    assert_eq!(ready(&sandbox), ["step"]);
}

#[test]
fn an_inherited_wait_gives_way_to_a_written_one() {
    let rows = [
        issue("epic", &[("blocks", "review")]),
        issue("review", &[("blocks", "part")]),
        issue("part", &[("parent-child", "epic")]),
    ];
    let (sandbox, report) = import("beads", &rows);
    assert_eq!((ready(&sandbox), &report["problems"]), (vec!["part".to_owned()], &json!([])));
}

#[test]
fn a_fallback_is_ready_only_after_a_failure_and_an_unknown_edge_is_reported() {
    let rows = [
        closed("good", "Shipped"),
        closed("bad", "Failed in review"),
        issue("open", &[("haunts", "good"), ("related", "bad")]),
        issue("after-good", &[("conditional-blocks", "good")]),
        issue("after-bad", &[("conditional-blocks", "bad")]),
        issue("after-open", &[("conditional-blocks", "open")]),
        issue("its-part", &[("parent-child", "after-good")]),
    ];
    let (sandbox, report) = import("beads", &rows);
    assert_eq!(each(&report["problems"], "source"), ["open", "after-good", "after-open"]);
    assert_eq!(each(&report["problems"], "code")[..2], ["UNKNOWN_RELATION", "CONDITIONAL_DEPENDENCY"]);
    sandbox.json("done open");
    assert_eq!(ready(&sandbox), ["after-bad"]);
}

#[test]
fn waits_for_means_the_others_children() {
    let rows = [
        closed("fan", "Spawned"),
        issue("gate", &[("waits-for", "fan")]),
        issue("part", &[("parent-child", "fan")]),
    ];
    assert_eq!(ready(&import("beads", &rows).0), ["part"]);
}

#[test]
fn a_task_that_is_scheduled_or_hidden_waits_until_then() {
    let rows = [
        json!({"uuid": "a", "description": "scheduled", "scheduled": "20270305T000000Z", "wait": "20270302T000000Z"}),
        json!({"uuid": "b", "description": "hidden", "status": "waiting", "wait": "20270303T000000Z"}),
        json!({"uuid": "c", "description": "past", "status": "waiting", "wait": "20270103T000000Z"}),
    ];
    let (mut sandbox, _) = import("taskwarrior", &rows);
    assert_eq!(ready(&sandbox), ["past"]);
    sandbox.set_variable("GALPI_NOW", "2027-03-04T09:00:00+09:00");
    assert_eq!(ready(&sandbox), ["hidden", "past"]);
}

#[test]
fn equal_tasks_are_planned_in_the_sources_order() {
    let titles: Vec<String> = (1..=12).map(|number| format!("step-{number}")).collect();
    let rows: Vec<Value> = titles.iter().map(|title| issue(title, &[])).collect();
    assert_eq!(each(&import("beads", &rows).0.json("plan")["orderedTasks"], "title"), titles);

    let sandbox = Sandbox::new();
    for (number, title) in (1..).zip(&titles) {
        let text = format!("---\nid: task-{number}\ntitle: {title}\nstatus: To Do\n---\n");
        sandbox.write(&format!("backlog/tasks/task-{number} - Step.md"), text);
    }
    sandbox.json("import backlog backlog");
    assert_eq!(ready(&sandbox), titles);
}
