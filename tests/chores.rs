//! Tasks that come back.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use galpi::Workspace;
use galpi::workspace::Options;
use galpi::workspace::checkpoints::Done;
use serde_json::{Value, json};

use crate::support::{Sandbox, each, problems, typed};

/// Closes the task with that title at `now`, and gives its next round.
fn close(sandbox: &mut Sandbox, title: &str, now: &str) -> Value {
    sandbox.set_variable("GALPI_NOW", now);
    sandbox.show(sandbox.json(&format!("done {title}"))["nextRounds"][0]["id"].as_str().unwrap())
}

fn dates(task: &Value) -> [&str; 2] {
    ["notBefore", "deadline"].map(|key| task[key].as_str().unwrap_or_default())
}

#[test]
fn the_next_round_is_the_same_work_on_later_dates() {
    let mut sandbox = Sandbox::new();
    let front =
        "id: T-a\ntitle: Oven\nrepeat: weekly\ndue: 2027-03-05\nnot_before: 2027-03-03\nroom: back # mine";
    sandbox
        .write("tasks/home/oven.md", format!("---\n{front}\n---\nLet it cool.\n\n- [ ] Racks\n- [-] Door\n"));
    for line in ["task start T-a", "task log T-a Dirty", "task tick T-a 1", "set T-a actual_minutes=20"] {
        sandbox.text(line);
    }
    let next = close(&mut sandbox, "Oven", "2027-03-04T09:00:00+09:00");
    let (id, path) = (next["id"].as_str().unwrap(), next["path"].as_str().unwrap());
    let front = front.replace("T-a", id).replace("03-05", "03-12").replace("03-03", "03-10");
    let expected = format!(
        "---\n{front}\nstatus: todo\nprevious_round: T-a\n---\nLet it cool.\n\n- [ ] Racks\n- [-] Door\n"
    );
    assert_eq!((sandbox.read(path), path.starts_with("tasks/home/")), (expected, true));
    assert_eq!(problems(&sandbox.open()), []);

    // Three rounds are missed, and its title still means the open one.
    sandbox.text("task tick Oven 1");
    assert_eq!(dates(&close(&mut sandbox, "Ove", "2027-04-03T09:00:00+09:00")), ["2027-04-07", "2027-04-09"]);
    assert_eq!(sandbox.json("task list")["total"], 1);
}

#[test]
fn a_round_is_never_ready_at_once_and_keeps_its_day_and_its_hour() {
    let mut sandbox = Sandbox::new();
    sandbox.set_variable("TZ", "EST5EDT,M3.2.0,M11.1.0");
    sandbox.text("task add Plants --repeat mon,thu --assignee kim");
    sandbox.text("task add Rent --repeat monthly --deadline 2027-03-31");
    sandbox.text("task add Bins --repeat 2w --deadline '2027-03-02 18:00'");
    let monday = "2027-03-01T12:00:00-05:00";
    let plants = close(&mut sandbox, "Plants", monday);
    assert_eq!(
        (dates(&plants), &plants["assignee"], &plants["ready"]),
        (["2027-03-04", ""], &json!("kim"), &json!(false))
    );
    assert_eq!(dates(&close(&mut sandbox, "Rent", monday)), ["2027-04-01", "2027-04-30"]);
    assert_eq!(dates(&close(&mut sandbox, "Rent", monday))[1], "2027-05-31");
    assert_eq!(dates(&close(&mut sandbox, "Bins", monday)), ["2027-03-03", "2027-03-16T22:00:00Z"]);
    sandbox.error("task add Wrong --repeat sometimes", 2, "INVALID_VALUE");
}

#[test]
fn only_closing_it_brings_it_back_and_only_once() {
    let sandbox = Sandbox::new();
    let open = || sandbox.json("task list")["total"].clone();
    sandbox.text("task add A --id T-a --repeat daily");
    sandbox.text("done T-a --keep-open");
    assert_eq!(sandbox.json("task list --all")["total"], 1);
    sandbox.text("done T-a --run true");
    sandbox.text("task reopen T-a");
    let next = sandbox.json("done T-a --run true")["nextRounds"][0].clone();
    assert_eq!(open(), 1);
    std::fs::remove_file(sandbox.path(next["path"].as_str().unwrap())).unwrap();
    sandbox.text("recheck T-a --run true");
    sandbox.text("task add B --id T-b --repeat daily");
    assert!(sandbox.text("task drop T-b").contains("won't come back"));
    assert_eq!(open(), 0);

    sandbox.write("tasks/c.md", "---\nid: T-c\nstatus: done\nrepeat: [mon, thu]\n---\n");
    assert!(each(&sandbox.json("resume")["attention"], "code").contains(&"UNCONFIRMED"));
    sandbox.text("done T-c");
    assert_eq!(open(), 1);
}

#[test]
fn a_crash_at_any_step_makes_the_next_round_exactly_once() {
    for stop in 0.. {
        let sandbox = Sandbox::new();
        sandbox.write("tasks/a.md", "---\nid: T-a\nrepeat: weekly\ndeadline: 2027-03-02\n---\n");
        let steps = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&steps);
        let hook = Arc::new(move |_, _: &std::path::Path| {
            if counted.fetch_add(1, SeqCst) >= stop { Err(std::io::Error::other("stopped")) } else { Ok(()) }
        });
        let _ = typed::<Done>("T-a")
            .run(&Workspace::open(Options { step_hook: Some(hook), ..sandbox.options() }).unwrap());
        std::fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
        sandbox.text(if sandbox.show("T-a")["status"] == "done" { "note add Other" } else { "done T-a" });
        assert_eq!(
            each(&sandbox.json("task list --all")["tasks"], "deadline"),
            ["2027-03-09", "2027-03-02"],
            "step {stop}"
        );
        if steps.load(SeqCst) <= stop {
            assert!(stop > 10);
            break;
        }
    }
}

#[test]
fn two_clones_make_the_same_round_and_merge() {
    for (their_day, deadline) in [("02", "2027-03-12"), ("15", "2027-03-19")] {
        let mut sandbox = Sandbox::new().with_galpi_on_path();
        sandbox.git("init");
        sandbox.text("setup git");
        sandbox.text("task add Oven --id T-a --repeat weekly --deadline friday");
        sandbox.git("add -A");
        sandbox.git("commit -m Start");
        let mut rounds = Vec::new();
        for (who, day) in [("kim", "01"), ("lee", their_day)] {
            sandbox.git(&format!("switch -c {who} main"));
            sandbox.set_variable("GALPI_USER", who);
            sandbox.text("task start T-a");
            let next = close(&mut sandbox, "T-a", &format!("2027-03-{day}T10:00:00+09:00"));
            rounds.push(sandbox.read(next["path"].as_str().unwrap()));
            sandbox.git("add -A");
            sandbox.git("commit -m Closed");
        }
        assert_eq!(rounds[0] == rounds[1], their_day == "02");
        sandbox.git("merge kim -m Merged");
        assert_eq!(each(&sandbox.json("task list")["tasks"], "deadline"), [deadline]);
        assert_eq!(problems(&sandbox.open()), []);
    }
}

#[test]
fn a_recurring_task_of_taskwarrior_is_one_chore() {
    let template = |uuid: &str, recur: &str| json!({"uuid": uuid, "description": uuid, "status": "recurring", "recur": recur, "due": "20270201T090000Z"});
    let round = |uuid: &str, parent: &str, status: &str, day: &str| json!({"uuid": uuid, "description": parent, "status": status, "recur": "weekly", "parent": parent, "due": format!("2027{day}T090000Z")});
    let mut rows = vec![
        template("sweep", "weekly"),
        round("s0", "sweep", "completed", "0201"),
        round("s1", "sweep", "pending", "0208"),
        round("s2", "sweep", "pending", "0215"),
        json!({"uuid": "mop", "description": "mop", "status": "pending", "depends": ["s2"]}),
        template("tax", "P3M"),
        round("t0", "tax", "completed", "0201"),
        template("pills", "8h"),
        json!({"uuid": "ended", "description": "ended", "status": "deleted", "recur": "weekly"}),
        round("e0", "ended", "pending", "0208"),
    ];
    rows[3]["annotations"] = json!([{"entry": "20270216T090000Z", "description": "New broom"}]);
    let mut sandbox = Sandbox::new();
    sandbox.write("export.json", json!(rows).to_string());
    let report = sandbox.json("import taskwarrior export.json");
    assert_eq!(
        (&report["tasks"], each(&report["skipped"], "code")),
        (&json!(7), vec!["PART_OF_CHORE", "PART_OF_CHORE", "NOT_A_TASK"])
    );
    let sweep = sandbox.show("s2");
    assert_eq!(
        [&sweep["repeat"], &sweep["deadline"], &sweep["log"][0]["text"]],
        ["weekly", "2027-02-08T09:00:00Z", "New broom"]
    );
    assert_eq!(sandbox.show("mop")["dependsOn"], json!([sweep["id"]]));
    assert_eq!(
        [&sandbox.show("tax")["repeat"], &sandbox.show("tax")["deadline"]],
        ["3mo", "2027-05-01T09:00:00Z"]
    );
    assert_eq!(sandbox.show("e0")["repeat"], json!(null));
    assert_eq!(dates(&close(&mut sandbox, "sweep", crate::support::NOW))[1], "2027-03-08T09:00:00Z");

    rows[2] = round("s3", "sweep", "pending", "0222");
    sandbox.write("export.json", json!(rows).to_string());
    assert_eq!(sandbox.json("import taskwarrior export.json")["tasks"], 0);
}

#[test]
fn each_round_opens_the_day_after_the_last_deadline_and_the_log_has_them_all() {
    let mut sandbox = Sandbox::new();
    sandbox.json("task add Standup --repeat weekdays --deadline 2027-03-05");
    assert_eq!(
        dates(&close(&mut sandbox, "Standup", "2027-03-05T10:00:00+09:00")),
        ["2027-03-06", "2027-03-08"]
    );
    assert_eq!(
        dates(&close(&mut sandbox, "Standup", "2027-03-08T10:00:00+09:00")),
        ["2027-03-09", "2027-03-09"]
    );
    assert_eq!(
        sandbox.json("log Standup --since 'last week'").to_string().matches("\"event\":\"closed\"").count(),
        2
    );

    sandbox.json("task add Rent --repeat monthly --deadline 2027-03-31");
    for (day, from) in [("03-31", "04-01"), ("04-30", "05-01"), ("05-31", "06-01"), ("06-30", "07-01")] {
        assert_eq!(
            dates(&close(&mut sandbox, "Rent", &format!("2027-{day}T10:00:00+09:00")))[0],
            format!("2027-{from}")
        );
    }
}
