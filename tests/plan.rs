//! The planner, its validator, and the commands that follow its order.

use std::collections::BTreeSet;

use fastrand::Rng;
use galpi::workspace::tasks::{PlanRequest, Planning};
use serde_json::{Value, json};

use crate::support::{NOW, Sandbox, each};

fn plan_of(tasks: Value, options: &str) -> Value {
    let sandbox = Sandbox::empty();
    sandbox.write("in.json", json!({"now": NOW, "tasks": tasks}).to_string());
    sandbox.json(&format!("plan --input in.json {options}"))
}

fn order(plan: &Value) -> Vec<&str> {
    each(&plan["orderedTasks"], "id")
}

/// A morning in which scoring by importance puts the release before its review.
fn morning() -> Value {
    let due = |time: &str| format!("2027-03-01T{time}:00+09:00");
    json!([
        {"id": "study", "deadline": "2027-03-04", "importance": 2, "estimatedMinutes": 100},
        {"id": "ship", "deadline": due("15:30"), "importance": 5, "estimatedMinutes": 50, "dependencies": ["check"]},
        {"id": "check", "deadline": due("14:30"), "importance": 4, "estimatedMinutes": 40, "dependencies": ["write"]},
        {"id": "write", "deadline": due("17:00"), "estimatedMinutes": 80},
        {"id": "bill", "deadline": due("18:00"), "estimatedMinutes": 10, "manualOverride": {"direction": "boost", "reason": "Promised"}},
        {"id": "reply", "status": "blocked", "importance": 5},
    ])
}

#[test]
fn constraints_come_before_scores_and_the_plan_explains_itself() {
    let plan = plan_of(morning(), "");
    assert_eq!(order(&plan), ["bill", "write", "check", "ship", "study"]);
    let [bill, write] = [0, 1].map(|at| &plan["orderedTasks"][at]);
    assert_eq!(
        (&bill["reasonCodes"], &bill["overrideReason"]),
        (&json!(["MANUAL_OVERRIDE"]), &json!("Promised"))
    );
    assert_eq!(
        (&write["reasonCodes"], &write["startAt"], &write["endAt"]),
        (
            &json!(["INHERITED_DEADLINE"]),
            &json!("2027-03-01T09:10:00+09:00"),
            &json!("2027-03-01T10:30:00+09:00")
        )
    );
    assert_eq!(
        (each(&plan["excludedTasks"], "id"), &plan["violations"], &plan["requiresHumanReview"]),
        (vec!["reply"], &json!([]), &json!(false))
    );
}

#[test]
fn each_rule_of_the_comparison() {
    let day = 24 * 60;
    for (why, a, b, first) in [
        (
            "a near deadline",
            json!({"deadline": "2027-03-09T09:00:00+09:00"}),
            json!({"importance": 5, "estimatedMinutes": 10 * day}),
            "a",
        ),
        (
            "a far deadline",
            json!({"deadline": "2027-06-01"}),
            json!({"importance": 5, "estimatedMinutes": 10 * day}),
            "b",
        ),
        (
            "the earlier deadline",
            json!({"deadline": "2027-03-01T10:10:00+09:00"}),
            json!({"deadline": "2027-03-01T09:20:00+09:00", "estimatedMinutes": 5}),
            "b",
        ),
        ("importance", json!({"leverage": 5}), json!({"importance": 4}), "b"),
        ("leverage", json!({"estimatedMinutes": 1}), json!({"leverage": 3}), "b"),
        ("the shorter", json!({}), json!({"estimatedMinutes": 59}), "b"),
        ("the id", json!({}), json!({}), "a"),
        (
            "a deferral",
            json!({"importance": 5, "manualOverride": {"direction": "defer", "reason": "Later"}}),
            json!({}),
            "b",
        ),
    ] {
        let named = |mut task: Value, id: &str| {
            task["id"] = id.into();
            task
        };
        assert_eq!(order(&plan_of(json!([named(b, "b"), named(a, "a")]), ""))[0], first, "{why}");
    }
}

#[test]
fn a_prerequisite_inherits_from_planned_tasks_only() {
    let first_with = |waiter: Value| {
        plan_of(json!([{"id": "a", "importance": 4}, {"id": "z", "importance": 1}, waiter]), "")["orderedTasks"][0].clone()
    };
    assert_eq!(
        first_with(json!({"id": "w", "dependencies": ["z"], "importance": 5}))["reasonCodes"][0],
        "INHERITED_IMPORTANCE"
    );
    assert_eq!(
        first_with(
            json!({"id": "w", "dependencies": ["z"], "manualOverride": {"direction": "boost", "reason": "Now"}})
        )["reasonCodes"][0],
        "INHERITED_BOOST"
    );
    assert_eq!(
        first_with(json!({"id": "w", "dependencies": ["z"], "importance": 5, "status": "blocked"}))["id"],
        "a"
    );
}

#[test]
fn nothing_is_left_out_silently() {
    let plan = plan_of(
        json!([
            {"id": "a", "status": "blocked"}, {"id": "b", "dependencies": ["a"]}, {"id": "c", "dependencies": ["b", "d"]},
            {"id": "d", "status": "dropped", "parent": "p"}, {"id": "p"}, {"id": "x", "status": "done"}, {"id": "y", "dependencies": ["x"]},
        ]),
        "",
    );
    let excluded: Vec<Value> = plan["excludedTasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| json!([task["id"], task["reasonCodes"], task["causedBy"]]))
        .collect();
    assert_eq!(
        excluded,
        [
            json!(["a", ["BLOCKED"], []]),
            json!(["b", ["DEPENDS_ON_BLOCKED"], ["a"]]),
            json!(["c", ["DEPENDS_ON_BLOCKED", "DEPENDS_ON_DROPPED"], ["a", "d"]])
        ]
    );
    assert_eq!(order(&plan), ["p", "y"]);
    assert!(plan["orderedTasks"][0]["reasonCodes"].as_array().unwrap().contains(&json!("ESTIMATE_ASSUMED")));
}

#[test]
fn an_overrun_needs_a_person_but_is_no_failure() {
    let plan =
        plan_of(json!([{"id": "a", "estimatedMinutes": 90, "deadline": "2027-03-01T10:00:00+09:00"}]), "");
    assert_eq!(
        (&plan["violations"][0]["code"], &plan["violations"][0]["minutes"], &plan["requiresHumanReview"]),
        (&json!("DEADLINE_MISSED"), &json!(30), &json!(true))
    );
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let sandbox = Sandbox::empty();
    for (tasks, status, code, says) in [
        (r#"{"id": "c", "parent": "p", "dependencies": ["p"]}, {"id": "p"}"#, 3, "CYCLE", "c → p → c"),
        (r#"{"id": "a", "dependencies": ["ghost"]}"#, 3, "UNKNOWN_DEPENDENCY", "ghost"),
        (
            "{\"id\": \"a\"},\n{\"id\": \"b\", \"importance\": 9}",
            2,
            "INVALID_INPUT",
            "tasks[1].importance: `9` isn't a whole number from 1 to 5 at line 2",
        ),
        (
            r#"{"id": "a", "deadline": "03/04/2027"}"#,
            2,
            "INVALID_INPUT",
            "tasks[0].deadline: `03/04/2027` is ambiguous",
        ),
        (r#"{"id": "a", "estimatedMinutes": -5}"#, 2, "INVALID_INPUT", "tasks[0].estimatedMinutes"),
        (r#"{"id": "a", "manualOverride": {"direction": "boost"}}"#, 2, "INVALID_INPUT", "reason"),
        (r#"{"id": "a"}, {"id": "a"}"#, 2, "INVALID_INPUT", "tasks[1].id"),
        (r#"{"id": "a", "dependancies": []}"#, 2, "INVALID_INPUT", "did you mean `dependencies`"),
        (r#"{"id": "a", "due_date": "2027-03-02"}"#, 2, "INVALID_INPUT", "did you mean `deadline`"),
        (r#"{"id": "a", "blockedBy": ["b"]}"#, 2, "INVALID_INPUT", "did you mean `dependencies`"),
        (r#"{"id": "a",}"#, 2, "INVALID_INPUT", "line 1 column"),
    ] {
        sandbox.write("in.json", format!("{{\"tasks\": [{tasks}]}}"));
        let error = sandbox.error("plan --input in.json", status, code);
        assert!(error["message"].as_str().unwrap().contains(says), "{error}");
    }
    let through_child = json!([{"id": "p", "dependencies": ["x"]}, {"id": "x", "dependencies": ["c"]}, {"id": "c", "parent": "p"}]);
    assert_eq!(order(&plan_of(through_child, "")), ["c", "x", "p"]);
}

#[test]
fn an_impossible_order_is_refused_mechanically() {
    let sandbox = Sandbox::empty();
    sandbox.write("in.json", json!({"now": NOW, "tasks": morning()}).to_string());
    for (proposed, codes) in [
        (
            r#"{"orderedTasks": [{"id": "bill"}, {"id": "ship"}, {"id": "check"}, {"id": "write"}, {"id": "study"}]}"#,
            &["DEPENDENCY_ORDER", "DEPENDENCY_ORDER"][..],
        ),
        (
            r#"["bill", "write", "check", "ship", "ghost", "bill", "reply"]"#,
            &["UNKNOWN_TASK", "DUPLICATE_TASK", "BLOCKED_INCLUDED", "MISSING_TASK"],
        ),
    ] {
        sandbox.write("order.json", proposed);
        assert_eq!(
            each(
                &sandbox.json_with_status("plan --input in.json --validate order.json", 3)["violations"],
                "code"
            ),
            codes
        );
    }
    sandbox.write(
        "order.json",
        "Here it is:\n```json\n[\"study\", \"write\", \"check\", \"ship\", \"bill\"]\n```\n",
    );
    assert_eq!(order(&sandbox.json("plan --input in.json --validate order.json"))[0], "study");
    let prompt = sandbox.text("plan --input in.json --prompt");
    assert!(
        prompt.contains(r#""dependencies":["check"]"#)
            && prompt.contains("orderedTasks")
            && prompt.contains(r#"["reply"]"#)
    );
}

struct Instance {
    minutes: Vec<i64>,
    deadlines: Vec<Option<i64>>,
    dependencies: Vec<Vec<usize>>,
    tasks: Vec<Value>,
}

fn instance(random: &mut Rng, now: jiff::Timestamp) -> Instance {
    let count = random.usize(1..=6);
    // Minutes, days or weeks, so that the rule about a week to spare comes into play.
    let unit = [10, 600, 5000][random.usize(..3)];
    let minutes: Vec<i64> = (0..count).map(|_| random.i64(0..6) * unit).collect();
    let deadlines: Vec<Option<i64>> =
        (0..count).map(|_| (random.u8(..4) > 0).then(|| random.i64(-2..40) * unit)).collect();
    let dependencies: Vec<Vec<usize>> =
        (0..count).map(|task| (0..task).filter(|_| random.u8(..4) == 0).collect()).collect();
    let describe = |task: usize| {
        let deadline =
            deadlines[task].map(|minutes| (now + jiff::SignedDuration::from_mins(minutes)).to_string());
        json!({"id": task.to_string(), "estimatedMinutes": minutes[task], "deadline": deadline, "importance": random.u8(1..=5), "dependencies": dependencies[task]})
    };
    Instance { tasks: (0..count).map(describe).collect(), minutes, deadlines, dependencies }
}

/// The least worst lateness of any order. `end_of` turns minutes of work into minutes on the clock.
fn least_lateness(instance: &Instance, done: &mut Vec<usize>, end_of: &dyn Fn(i64) -> i64) -> i64 {
    let mut least = None;
    for task in 0..instance.minutes.len() {
        if !done.contains(&task) && instance.dependencies[task].iter().all(|other| done.contains(other)) {
            done.push(task);
            let end = end_of(done.iter().map(|task| instance.minutes[*task]).sum());
            let worst = instance.deadlines[task]
                .map_or(0, |deadline| end - deadline)
                .max(least_lateness(instance, done, end_of));
            least = Some(least.unwrap_or(i64::MAX).min(worst));
            done.pop();
        }
    }
    least.unwrap_or(0)
}

fn worst_lateness(plan: &galpi::plan::Plan) -> i64 {
    plan.violations.iter().filter_map(|violation| violation.minutes).max().unwrap_or(0) as i64
}

#[test]
fn the_worst_lateness_is_the_least_possible_however_the_tasks_are_listed() {
    let options = Sandbox::empty().options();
    let (mut late, mut jumped) = (0, 0);
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let mut instance = instance(&mut random, NOW.parse().unwrap());
        let planning = |tasks: &[Value]| {
            Planning::from_input(
                &options,
                "input",
                json!({"now": NOW, "tasks": tasks}).to_string().as_bytes(),
            )
            .unwrap()
        };
        let plan = planning(&instance.tasks).plan(Some(1)).unwrap();
        assert_eq!(
            worst_lateness(&plan),
            least_lateness(&instance, &mut Vec::new(), &|work| work),
            "seed {seed}"
        );
        late += usize::from(plan.requires_human_review);
        jumped += usize::from(
            plan.ordered_tasks
                .iter()
                .any(|task| task.reason_codes.contains(&galpi::plan::Reason::DeadlinesHaveSlack)),
        );

        random.shuffle(&mut instance.tasks);
        let shuffled = planning(&instance.tasks);
        assert_eq!(json!(shuffled.plan(Some(1)).unwrap()), json!(plan), "seed {seed}");
        for workers in [1, 3] {
            let ids: Vec<String> =
                shuffled.plan(Some(workers)).unwrap().ordered_tasks.into_iter().map(|task| task.id).collect();
            assert!(shuffled.validate(&ids, Some(workers)).unwrap().1, "seed {seed}");
        }
    }
    assert!(late > 100 && jumped > 50, "{late} late, {jumped} with importance first");
}

#[test]
fn the_guarantee_holds_on_the_clock_when_time_has_gaps() {
    let sandbox = Sandbox::with_settings("[calendar]\nhours = '09:00-17:00'\n");
    // It is Monday at nine. Five days of 480 minutes make a week.
    let end_of = |work: i64| {
        if work == 0 {
            0
        } else {
            (work - 1) / 2400 * 10080 + (work - 1) % 2400 / 480 * 1440 + (work - 1) % 480 + 1
        }
    };
    for seed in 0..250 {
        let instance = instance(&mut Rng::with_seed(seed), NOW.parse().unwrap());
        for number in 0..6 {
            let text = instance.tasks.get(number).map_or("status: done".to_owned(), |task| {
                format!(
                    "id: {number}\nestimate_minutes: {}\ndeadline: {}\nimportance: {}\ndepends_on: {}",
                    task["estimatedMinutes"], task["deadline"], task["importance"], task["dependencies"]
                )
            });
            sandbox.write(&format!("tasks/{number}.md"), format!("---\n{text}\n---\n"));
        }
        let plan = PlanRequest::default().planning(&sandbox.open().read()).unwrap().plan(Some(1)).unwrap();
        assert_eq!(worst_lateness(&plan), least_lateness(&instance, &mut Vec::new(), &end_of), "seed {seed}");
    }
}

#[test]
fn workers_share_the_work_and_an_assignee_does_one_thing_at_a_time() {
    let plan = plan_of(
        json!([{"id": "a", "assignee": "kim"}, {"id": "b", "assignee": "human:Kim"}, {"id": "c"}, {"id": "d", "dependencies": ["a", "b"]}, {"id": "e"}]),
        "--workers 2",
    );
    let starts: Vec<&str> = each(&plan["orderedTasks"], "startAt").iter().map(|time| &time[11..16]).collect();
    assert_eq!(
        (order(&plan), starts),
        (vec!["a", "c", "b", "e", "d"], vec!["09:00", "09:00", "10:00", "10:00", "11:00"])
    );
    assert_eq!(each(&plan["orderedTasks"], "worker")[..4], ["Kim", "2", "Kim", "2"]);
}

#[test]
fn real_days_have_breaks_meetings_days_off_and_a_change_of_clocks() {
    let calendar = "[calendar]\ntime_zone = 'America/New_York'\nhours = '9:00-17:00'\nbreaks = '12:00-13:00'\nmeetings = ['tue 09:00-10:00']\ndays_off = [2027-03-15]\n";
    let mut sandbox = Sandbox::with_settings(calendar);
    sandbox.set_variable("GALPI_NOW", "2027-03-12T11:00:00-05:00");
    for line in ["a --id a --estimate 1h", "b --id b --estimate 5h --depends-on a"] {
        sandbox.json(&format!("task add {line}"));
    }
    let tasks = &sandbox.json("plan")["orderedTasks"];
    assert_eq!(each(tasks, "startAt"), ["2027-03-12T11:00:00-05:00", "2027-03-12T13:00:00-05:00"]);
    assert_eq!(each(tasks, "endAt"), ["2027-03-12T12:00:00-05:00", "2027-03-16T11:00:00-04:00"]);
    sandbox.write("galpi.toml", "[calendar]\nhours = 'nine to five'\n");
    assert_eq!(sandbox.error("plan", 1, "INVALID_SETTINGS")["line"], 2);
}

#[test]
fn a_span_that_could_be_on_either_clock_is_refused() {
    let read = str::parse::<galpi::store::calendar_settings::Slot>;
    for typed in ["9:00-5:00", "mon 12:30-1:30", "1:00-2:00pm", "09:00-5:00"] {
        assert!(read(typed).unwrap_err().contains("24-hour clock"), "{typed}");
    }
    for typed in ["8:00-22:00", "22:00-6:00", "8:00am-10:00pm", "09:00-05:00", "0:00-24:00", "11:00-1:00pm"] {
        assert!(read(typed).is_ok(), "{typed}");
    }
}

#[test]
fn a_calendar_that_runs_out_is_not_taken_for_continuous_time() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", "---\nestimate_minutes: 600\n---\n");
    for calendar in ["days_off = 'mon-sun'", "hours = '2027-03-01 09:00-18:00'"] {
        sandbox.write("galpi.toml", format!("[calendar]\n{calendar}\n"));
        sandbox.error("plan", 3, "NO_WORKING_TIME");
        assert_eq!(sandbox.json("next")["id"], "tasks/a.md");
    }
    sandbox.write("galpi.toml", "[calendar]\nhours = '2027-03-01 09:00-19:00'\n");
    assert_eq!(each(&sandbox.json("plan")["orderedTasks"], "endAt"), ["2027-03-01T19:00:00+09:00"]);
}

#[test]
fn a_blank_assignee_is_nobody_and_a_foreign_field_may_stand_beside_ours() {
    let tasks = json!([{"id": "a", "assignee": " ", "deadline": "2027-03-02", "due": "soon"}]);
    assert_eq!(each(&plan_of(tasks, "--workers 2")["orderedTasks"], "worker"), ["1"]);
}

#[test]
fn actual_times_calibrate_the_estimates() {
    let sandbox = Sandbox::new();
    sandbox.json("task add later --estimate 1h");
    sandbox.error("plan --calibrated", 3, "NO_ACTUALS");
    for (id, actual) in [("a", "90m"), ("b", "2h"), ("c", "20h")] {
        sandbox.json(&format!("task add {id} --id {id} --estimate 1h"));
        sandbox.json(&format!("done {id} --actual {actual}"));
    }
    let estimates = &sandbox.json("report")["estimates"];
    assert_eq!(
        (&estimates["tasks"], &estimates["ratio"], &estimates["errorPercent"]),
        (&json!(3), &json!(2.0), &json!(100.0))
    );
    assert_eq!(sandbox.json("plan --calibrated")["orderedTasks"][0]["endAt"], "2027-03-01T11:00:00+09:00");
}

#[test]
fn next_follows_the_plan_as_time_passes_and_skips_what_others_hold() {
    let mut sandbox = Sandbox::new();
    assert_eq!(sandbox.json("next")["id"], Value::Null);
    for line in [
        "held --id held --importance 5 --assignee lee",
        "big --id big --importance 4",
        "due --id due --deadline 2027-03-20",
    ] {
        sandbox.json(&format!("task add {line}"));
    }
    assert_eq!(
        (&sandbox.json("next")["id"], &sandbox.json("resume")["next"]["id"]),
        (&json!("big"), &json!("big"))
    );
    assert_eq!(each(&sandbox.json("task list --ready")["tasks"], "id"), ["held", "big", "due"]);
    sandbox.error("task start held", 3, "HELD");
    sandbox.set_variable("GALPI_NOW", "2027-03-18T09:00:00+09:00");
    assert_eq!(sandbox.json("next")["reasonCodes"], json!(["EARLIEST_DEADLINE"]));
}

#[test]
fn agents_that_race_get_different_tasks() {
    let sandbox = Sandbox::new();
    (0..6).for_each(|number| sandbox.write(&format!("tasks/{number}.md"), ""));
    let ids = sandbox.race((0..8).map(|number| format!("--agent a{number} next --start")), "id");
    assert_eq!((ids.len(), ids.iter().collect::<BTreeSet<_>>().len()), (6, 6));
}

#[test]
fn a_cycle_made_in_an_editor_stops_the_plan_and_nothing_else() {
    let sandbox = Sandbox::new();
    for (id, on) in [("a", "b"), ("b", "a"), ("c", "ghost"), ("free", "")] {
        sandbox.write(&format!("tasks/{id}.md"), format!("---\nid: {id}\ndepends_on: {on}\n---\n"));
    }
    assert_eq!(sandbox.error("plan", 3, "CYCLE")["path"], json!(["a", "b", "a"]));
    let (next, ready, resume) =
        (sandbox.json("next"), sandbox.json("task list --ready"), sandbox.json("resume"));
    assert_eq!(
        (&next["id"], each(&ready["tasks"], "id"), &resume["next"]["id"]),
        (&json!("free"), vec!["free"], &json!("free"))
    );
    for problems in [&next["problems"], &ready["problems"], &resume["attention"]] {
        assert_eq!(each(problems, "code"), ["CYCLE", "UNKNOWN_DEPENDENCY"]);
    }
}

#[test]
fn titles_stay_text_in_a_graph() {
    let sandbox = Sandbox::new();
    sandbox.json(r#"task add 'a"] --> x; <b>\' --id end"#);
    sandbox.json("task add 배포 --id T-2 --depends-on end");
    assert_eq!(
        sandbox.text("graph"),
        "flowchart LR\n  n0[\"배포<br>T-2 · todo\"]\n  n1[\"a#34;#93; --#62; x#59; #60;b#62;#92;<br>end · todo\"]\n  n1 --> n0\n"
    );
    assert!(
        sandbox.text("graph end --format dot").contains(r#"n0 [label="a\"] --> x; <b>\\\nend · todo"];"#)
    );
}

#[test]
fn the_schemas_name_the_fields_that_are_read_and_written() {
    let sandbox = Sandbox::empty();
    let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    let (plan, output) = (plan_of(morning(), ""), sandbox.json("schema plan-output"));
    assert!(names(&plan).is_subset(&names(&output["properties"])));
    assert!(names(&plan["orderedTasks"][0]).is_subset(&names(&output["$defs"]["OrderedTask"]["properties"])));
    assert!(
        names(&morning()[4])
            .is_subset(&names(&sandbox.json("schema plan-input")["$defs"]["InputTask"]["properties"]))
    );
    for name in galpi::plan::SCHEMA_NAMES {
        assert_eq!(
            sandbox.json(&format!("schema {name}"))["$schema"],
            "https://json-schema.org/draft/2020-12/schema"
        );
    }
}
