//! Every deadline is met in the plan, or is named with its cause.

use serde_json::{Value, json};

use crate::support::{Sandbox, each};

fn project(tasks: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set_variable("GALPI_NOW", "2027-03-01T09:00:00+09:00");
    for (title, keys) in tasks {
        sandbox.write(
            &format!("tasks/{title}.md"),
            format!("---\nid: T-{}\n{}\n---\n", title.to_lowercase(), keys.replace("; ", "\n")),
        );
    }
    sandbox
}

fn attention(sandbox: &Sandbox, code: &str) -> Vec<Value> {
    let items = sandbox.json("resume")["attention"].as_array().unwrap().clone();
    items.into_iter().filter(|item| item["code"] == code).map(|item| item["message"].clone()).collect()
}

#[test]
fn an_overrun_is_told_in_days_with_the_work_that_causes_it() {
    let sandbox = project(&[
        ("Migrate", "estimate: 280h"),
        ("Tidy", "estimate: 1h"),
        ("Launch", "estimate: 2h; deadline: 2027-03-02; depends_on: [T-migrate, T-tidy]"),
    ]);
    let words = "T-launch (Launch) is due 2027-03-02, and would end 11 days late: it takes 2h, after 281h of work on T-migrate (Migrate) and T-tidy (Tidy)";
    let violation = &sandbox.json("plan")["violations"][0];
    assert_eq!(json!([violation["message"], violation["causedBy"]]), json!([words, ["T-migrate", "T-tidy"]]));
    assert_eq!(attention(&sandbox, "DEADLINE_AT_RISK"), [format!("{words}.")]);
    assert!(attention(&sandbox, "DUE_SOON").is_empty());

    sandbox.json("task drop T-migrate");
    let plan = sandbox.json("plan");
    assert_eq!(each(&plan["violations"], "code"), ["DEADLINE_AT_RISK"]);
    assert!(
        each(&plan["violations"], "message")[0].ends_with("it waits for a dropped task: T-migrate (Migrate)")
    );
}

#[test]
fn blocked_work_is_flagged_with_the_block_unless_its_deadline_is_far() {
    let sandbox = project(&[
        ("Key", "status: blocked; blocked_reason: No Key Yet; estimate: 40h; deadline: 2027-02-20"),
        ("Launch", "deadline: 2027-03-01; depends_on: T-key"),
        ("Near", "deadline: 2027-03-06; depends_on: T-key"),
        ("Far", "deadline: 2027-06-01; depends_on: T-key"),
    ]);
    let plan = sandbox.json("plan");
    assert_eq!(each(&plan["violations"], "taskId"), ["T-key", "T-launch", "T-near"]);
    assert_eq!(each(&plan["violations"], "code"), ["DEADLINE_MISSED", "DEADLINE_MISSED", "DEADLINE_AT_RISK"]);
    assert!(
        each(&plan["violations"], "message")
            .iter()
            .all(|message| message.contains("is blocked (No Key Yet)"))
    );
    assert!(sandbox.text("plan").contains("due 2027-06-01"));
    assert!(attention(&sandbox, "OVERDUE")[0].as_str().unwrap().ends_with("and is blocked: No Key Yet."));
    assert_eq!(attention(&sandbox, "DEADLINE_AT_RISK").len(), 2);
    assert_eq!(each(&sandbox.json("task list --overdue")["tasks"], "id"), ["T-key"]);
}

#[test]
fn the_plan_is_for_as_many_people_as_there_are() {
    let work = |name: &str| format!("assignee: {name}; estimate: 20h; deadline: 2027-03-02");
    let sandbox = project(&[("One", &work("kim")), ("Two", &work("lee"))]);
    let plan = sandbox.json("plan");
    assert_eq!(
        json!([each(&plan["orderedTasks"], "worker"), plan["violations"]]),
        json!([["kim", "lee"], []])
    );
    assert!(attention(&sandbox, "DEADLINE_AT_RISK").is_empty());
    assert_eq!(each(&sandbox.json("plan --workers 1")["violations"], "code"), ["DEADLINE_MISSED"]);
}

#[test]
fn anyones_task_goes_to_whoever_has_the_time() {
    let (kims, free) = (
        "assignee: kim; estimate: 20h; deadline: 2027-03-02T10:00",
        "estimate: 19h; deadline: 2027-03-02T06:00",
    );
    for parks in ["assignee: park; estimate: 1h", "assignee: park; estimate: 1h; deadline: 2027-03-01T10:00"]
    {
        let plan = project(&[("Kim", kims), ("Park", parks), ("Free", free)]).json("plan");
        assert_eq!(plan["violations"], json!([]), "{parks}");
    }
}

#[test]
fn the_passing_of_time_alone_puts_a_deadline_at_risk() {
    let mut sandbox = project(&[("Write", "estimate: 100h; deadline: 2027-03-10")]);
    assert!(attention(&sandbox, "DEADLINE_AT_RISK").is_empty());
    sandbox.set_variable("GALPI_NOW", "2027-03-07T09:00:00+09:00");
    assert_eq!(attention(&sandbox, "DEADLINE_AT_RISK").len(), 1);
}
