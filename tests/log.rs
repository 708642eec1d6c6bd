//! `log`: the timeline and the stand-up.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::support::{Sandbox, each};

fn on_day(sandbox: &mut Sandbox, day: u8, lines: &[&str]) {
    for (line, minute) in lines.iter().zip(0..) {
        sandbox.set_variable("GALPI_NOW", &format!("2027-03-{day:02}T09:{minute:02}:00+09:00"));
        sandbox.text(line);
    }
}

/// From Monday the 1st to Wednesday.
fn week() -> Sandbox {
    let mut sandbox = Sandbox::new();
    on_day(
        &mut sandbox,
        1,
        &[
            "task add Menu --id T-menu",
            "task add Logo --id T-logo --parent T-menu",
            "task add Oven --id T-oven",
        ],
    );
    on_day(
        &mut sandbox,
        2,
        &[
            "--agent baker task start T-logo",
            "--agent baker task log T-logo 'It is too wide'",
            "note add 'Use A4' --id N-a4 --kind decision --origin T-logo",
            "done T-logo -m 'The logo fits'",
            "task block T-oven 'No gas'",
        ],
    );
    on_day(
        &mut sandbox,
        3,
        &["task start T-menu", "send --to baker Thanks --task T-menu", "note add Aside --id N-aside"],
    );
    sandbox
}

/// Each as `DAY EVENT TITLE`, the earliest first.
fn events(timeline: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for day in timeline["days"].as_array().unwrap() {
        let pairs = each(&day["events"], "event").into_iter().zip(each(&day["events"], "title"));
        lines.extend(
            pairs.map(|(event, title)| format!("{} {event} {title}", &day["date"].as_str().unwrap()[8..])),
        );
    }
    lines.reverse();
    lines
}

#[test]
fn every_kind_of_event_is_listed_by_day_and_outlasts_the_index() {
    let sandbox = week();
    let timeline = sandbox.json("log --since -7d");
    let expected = [
        "01 added Menu",
        "01 added Logo",
        "01 added Oven",
        "02 started Logo",
        "02 logged Logo",
        "02 decision Use A4",
        "02 closed Logo",
        "02 checkpoint The logo fits",
        "02 blocked Oven",
        "03 started Menu",
        "03 message Thanks",
        "03 note Aside",
    ];
    assert_eq!(events(&timeline), expected);
    assert_eq!(timeline["days"][1]["events"][4]["text"], "It is too wide");
    std::fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    assert_eq!(sandbox.json("log --since -7d"), timeline);
    let page = sandbox.json("log --since -7d --limit 2 --offset 2");
    assert_eq!(
        (events(&page), &page["total"]),
        (expected[8..10].iter().map(|line| line.to_string()).collect(), &json!(12))
    );
}

#[test]
fn it_is_narrowed_by_date_by_name_and_by_task() {
    let sandbox = week();
    let listed = |arguments: &str| events(&sandbox.json(&format!("log {arguments}")));
    assert_eq!(listed("--until monday").len(), 3);
    assert_eq!(listed("--since tuesday --until '2027-03-02 09:01'"), ["02 started Logo", "02 logged Logo"]);
    assert_eq!(listed("--since monday --by baker"), ["02 started Logo", "02 logged Logo"]);
    assert_eq!(listed("--since monday --by human:baker"), [""; 0]);
    let family = listed("T-menu");
    assert_eq!(family.len(), 9, "{family:?}");
    assert!(!family.iter().any(|line| line.contains("Oven") || line.contains("Aside")));
    assert!(!listed("T-logo").iter().any(|line| line.contains("Menu") || line.contains("Thanks")));
    sandbox.error("log --since 7d", 2, "INVALID_VALUE");
    sandbox.error("log --since today --until monday", 2, "INVALID_VALUE");
    sandbox.error("log T-none", 1, "NOT_FOUND");
}

#[test]
fn alone_it_is_a_stand_up_on_the_command_line_and_over_mcp() {
    let sandbox = week();
    let lists = |log: &Value| {
        ["done", "inProgress", "blocked"].map(|list| each(&log["standup"][list], "id").join(" "))
    };
    let log = sandbox.json("log");
    assert_eq!(
        (lists(&log), &log["since"]),
        (["T-logo", "T-menu", "T-oven"].map(String::from), &json!("2027-03-02"))
    );
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(client.call("list", json!({"what": "log"})), log);
    assert_eq!(client.call("list", json!({"what": "log", "since": "-7d", "by": "baker"}))["total"], 2);
    assert_eq!(lists(&sandbox.json("log --by baker")), [""; 3]);
    sandbox.text("task reopen T-logo");
    assert_eq!(sandbox.json("log")["standup"]["doneTotal"], 0);
}

#[test]
fn changes_without_words_are_dated_and_leave_the_log_alone() {
    let mut sandbox = Sandbox::new();
    let verbs = [
        "task start T",
        "task start T",
        "task release T",
        "set T status=blocked",
        "task drop T",
        "task reopen T",
    ];
    sandbox.write("tasks/a.md", "---\nid: T\n---\n");
    on_day(&mut sandbox, 1, &verbs);
    let expected =
        ["started", "released", "blocked", "dropped", "reopened"].map(|event| format!("01 {event} a"));
    assert_eq!(events(&sandbox.json("log T")), expected);
    assert_eq!(sandbox.show("T")["logTotal"], 0);
}

#[test]
fn a_recheck_or_an_import_closes_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.write("issues.jsonl", r#"{"id": "bd-1", "title": "Old", "status": "closed"}"#);
    on_day(&mut sandbox, 1, &["task add A --id T-a", "done T-a --run true"]);
    on_day(&mut sandbox, 2, &["recheck T-a --run true -m Again", "import beads issues.jsonl"]);
    let today = events(&sandbox.json("log --since today"));
    assert!(today.len() == 2 && today.iter().all(|line| line.starts_with("02 checkpoint")), "{today:?}");
}

#[test]
fn a_day_is_the_callers_and_an_edit_by_hand_counts_if_it_is_dated() {
    let mut sandbox = Sandbox::new();
    let log = "## Log\n\n- 2027-02-27T16:00:00Z human:lee: Late\n- 2027-02-26 Typed\n- Undated\n";
    sandbox.write("tasks/a.md", log);
    assert_eq!(events(&sandbox.json("log --since -7d")), ["26 logged a", "28 logged a"]);
    sandbox.set_variable("TZ", "HST10");
    assert_eq!(
        events(&sandbox.json("log --since 2027-02-26 --until 2027-02-27")),
        ["26 logged a", "27 logged a"]
    );
    sandbox.write("tasks/a.md", log.replace("- 2027-02-26 Typed\n", ""));
    assert_eq!(sandbox.json("log --since -7d")["total"], 1);
}
