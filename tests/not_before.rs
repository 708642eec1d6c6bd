//! A task that is put off isn't ready until its time, and the plan starts it no earlier.

use crate::support::{Sandbox, each};

fn with_later_task(settings: &str, time: &str) -> Sandbox {
    let sandbox = Sandbox::with_settings(settings);
    sandbox.json(&format!("task add Later --id later --importance 5 --not-before '{time}'"));
    sandbox.json("task add After --id after --depends-on later");
    sandbox.json("task add Now --id now");
    sandbox
}

#[test]
fn it_becomes_ready_as_time_passes() {
    let mut sandbox = with_later_task("", "tomorrow");
    for (time, ready) in [("01T23:59", &["now"][..]), ("02T00:00", &["later", "now"])] {
        sandbox.set_variable("GALPI_NOW", &format!("2027-03-{time}:00+09:00"));
        assert_eq!(each(&sandbox.json("task list --ready")["tasks"], "id"), ready);
        assert_eq!(sandbox.json("next")["id"], ready[0]);
        assert_eq!(sandbox.json("resume")["counts"]["ready"], ready.len());
        assert_eq!(sandbox.show("later")["ready"], ready.len() == 2);
        let listed = sandbox.json("task list")["tasks"].as_array().unwrap().clone();
        assert_eq!(listed.iter().filter(|task| task["ready"] == true).count(), ready.len());
    }
}

#[test]
fn the_plan_fills_the_time_until_then_and_says_when_it_can_start() {
    let sandbox = with_later_task("", "today 15:00");
    for workers in [1, 3] {
        let plan = sandbox.json(&format!("plan --workers {workers}"));
        assert_eq!(each(&plan["orderedTasks"], "id"), ["now", "later", "after"]);
        let starts: Vec<&str> =
            each(&plan["orderedTasks"], "startAt").iter().map(|time| &time[11..16]).collect();
        assert_eq!(starts, ["09:00", "15:00", "16:00"]);
    }
    assert!(sandbox.text("plan").contains("put off until 2027-03-01 15:00"));
    let proposed = sandbox.feed("--json plan --validate -", r#"["later", "now", "after"]"#);
    let proposed: serde_json::Value = serde_json::from_slice(&proposed.stdout).unwrap();
    assert_eq!(proposed["orderedTasks"][1]["startAt"], "2027-03-01T16:00:00+09:00");
    assert!(sandbox.json("task start later")["remarks"][0].as_str().unwrap().contains("15:00"));
}

#[test]
fn a_far_start_falls_in_working_time() {
    let sandbox = with_later_task("[calendar]\nhours = '09:00-18:00'\n", "2027-09-04");
    assert_eq!(sandbox.json("plan")["orderedTasks"][1]["startAt"], "2027-09-06T09:00:00+09:00");
}
