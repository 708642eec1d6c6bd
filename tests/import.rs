//! Importing from other trackers, and exporting.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fs, io};

use galpi::Workspace;
use galpi::import::{Format, Tracker};
use galpi::workspace::{Options, upkeep};
use serde_json::{Value, json};

use crate::support::{Sandbox, each};

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn issue(id: &str, status: &str, edges: &[(&str, &str)]) -> Value {
    let edges = Vec::from_iter(edges.iter().map(|(kind, on)| json!({"type": kind, "depends_on_id": on})));
    json!({"id": id, "title": format!("Issue {id}"), "status": status, "created_at": "2026-01-05T10:00:00.5Z", "dependencies": edges})
}

fn with_beads(rows: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".beads/issues.jsonl", lines(rows));
    sandbox
}

/// Imports, and checks that the rows are accounted for and the workspace is sound.
#[track_caller]
fn import(sandbox: &Sandbox, arguments: &str, rows: u64) -> Value {
    let report = sandbox.json(&format!("import {arguments}"));
    let skipped = report["skipped"].as_array().unwrap().len() as u64;
    assert_eq!(
        report["tasks"].as_u64().unwrap() + report["notes"].as_u64().unwrap() + skipped,
        rows,
        "{report}"
    );
    assert_eq!(report["rows"], rows);
    assert_eq!(crate::support::problems(&sandbox.open()), []);
    report
}

#[track_caller]
fn assert_has(shown: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&shown[key], value, "{key} of {shown}");
    }
}

fn id(sandbox: &Sandbox, old: &str) -> Value {
    sandbox.show(old)["id"].clone()
}

#[test]
fn a_beads_issue_arrives_whole() {
    let sandbox = with_beads(&[
        json!({
            "id": "bd-1", "title": "Bake: rye", "description": "A dark loaf.", "design": "Sourdough.",
            "acceptance_criteria": "- Rises\n- Keeps a week", "status": "in_progress", "priority": 0.0,
            "issue_type": "bug", "labels": ["bread"], "assignee": "lee", "estimated_minutes": 90,
            "created_at": "2026-01-05T10:00:00.123456789Z", "created_by": "agent:bot", "due_at": "2030-01-01T00:00:00Z",
            "external_ref": "gh-9", "from": "mail",
            "dependencies": [{"depends_on_id": "bd-2", "type": "blocks"}, {"depends_on_id": "bd-3", "type": "parent_child"},
                {"depends_on_id": "bd-2", "type": "discovered-from"}],
            "comments": [{"author": "park", "text": "Too dense.\n\nMore water.", "created_at": "2026-01-06T08:00:00Z"}],
        }),
        issue("bd-2", "closed", &[]),
        issue("bd-3", "open", &[]),
        issue("bd-4", "tombstone", &[]),
        json!({"_type": "memory", "key": "oven", "value": "It runs hot."}),
    ]);
    let report = import(&sandbox, "beads .", 5);
    assert_has(&report, json!({"tasks": 3, "notes": 1, "done": 1, "problems": []}));
    assert_eq!(each(&report["skipped"], "code"), ["DELETED"]);
    let shown = sandbox.show("bd-1");
    assert_has(
        &shown,
        json!({
            "title": "Bake: rye", "status": "active", "importance": 5, "tags": ["bread", "bug"], "assignee": "lee",
            "estimateMinutes": 90, "createdBy": "human:bot", "created": "2026-01-05T10:00:00Z",
            "deadline": "2030-01-01T00:00:00Z", "dependsOn": [id(&sandbox, "bd-2")], "parent": id(&sandbox, "bd-3"),
            "properties": {"imported": {"from": "beads", "nth": "1", "external_ref": "gh-9", "from_": "mail"}},
        }),
    );
    assert_eq!(each(&shown["criteria"], "text"), ["Rises", "Keeps a week"]);
    assert_has(
        &shown["log"][0],
        json!({"author": "human:park", "time": "2026-01-06T08:00:00Z", "text": "Too dense.\n\nMore water."}),
    );
    assert!(each(&sandbox.json("links bd-1")["outgoing"], "relation").contains(&"link"));
    assert_has(&sandbox.show("bd-2"), json!({"status": "done", "evidence": "unverified"}));
    assert_has(&sandbox.show("oven"), json!({"kind": "note", "noteKind": "memory"}));
    assert_eq!(
        each(&sandbox.json("history")["checkpoints"], "message"),
        ["Imported from beads, unverified: 1 closed task"]
    );
    assert_eq!(sandbox.json("resume")["attention"], json!([]));
    assert_eq!(sandbox.json("diff bd-2")["changed"], false);
    sandbox.json("verify");
}

#[test]
fn backlog_files_are_read_even_where_yaml_refuses_them() {
    let sandbox = Sandbox::new();
    let write = |path: &str, text: &str| sandbox.write(&format!("backlog/{path}"), text);
    write("config.yml", "project_name: Bakery\ntask_prefix: back\n");
    write("tasks/readme.md", "# Tasks\n");
    write(
        "tasks/back-2 - Menu.md",
        "---\nid: BACK-2\ntitle: Menu: print it\nstatus: To do\nassignee: [@kim, @lee]\npriority: high\n\
         dependencies:\n  - task-01\n  - JIRA-1\nparent_task_id: '3'\n---\n<!-- AC:BEGIN -->\n- [x] #1 One page\n<!-- AC:END -->\n\n\
         ## Comments\n\n<!-- COMMENTS:BEGIN -->\nauthor: @lee\ncreated: 2026-07-09 22:13\n---\nLooks good.\n---\n<!-- COMMENTS:END -->\n",
    );
    write("tasks/back-3 - Open-the-shop.md", "No front matter.\n");
    write("completed/back-1 - Prices.md", "---\r\nid: BACK-1\r\ntitle: Prices\r\nstatus: Shipped\r\n---\r\n");
    write("archive/tasks/back-1 - Old.md", "---\nid: BACK-1\ntitle: Old\nstatus: To Do\n---\n");
    write(
        "decisions/decision-1 - Won.md",
        "---\nid: decision-1\ntitle: Whole won\nstatus: accepted\n---\nNo jeon.\n",
    );
    let report = import(&sandbox, "backlog .", 6);
    assert_has(&report, json!({"tasks": 4, "notes": 1}));
    assert_eq!(each(&report["problems"], "code"), ["UNKNOWN_REFERENCE", "DUPLICATE_ID", "DUPLICATE_ID"]);
    let shown = sandbox.show("back-2");
    assert_has(
        &shown,
        json!({"title": "Menu: print it", "assignee": "kim", "importance": 4, "dependsOn": [id(&sandbox, "Prices")],
            "parent": id(&sandbox, "Open the shop"), "criteria": [{"number": 1, "text": "One page", "done": true}]}),
    );
    assert_has(&shown["log"][0], json!({"author": "human:lee", "text": "Looks good."}));
    assert_eq!(["Prices", "Old"].map(|title| sandbox.show(title)["status"].clone()), ["done", "dropped"]);
    assert_eq!(sandbox.show("decision-1")["noteKind"], "decision");
    assert_eq!(import(&sandbox, "backlog backlog", 6)["tasks"], 0);
}

#[test]
fn task_master_ids_count_within_their_tag_and_their_task() {
    let sandbox = Sandbox::new();
    let subtasks = json!([{"id": 1, "title": "Mix"}, {"id": 2, "title": "Knead", "dependencies": [1]},
        {"id": 3, "title": "Shape", "dependencies": ["2.2"], "status": "review"}]);
    let file = json!({
        "master": {"tasks": [{"id": 1, "title": "Flour", "status": "pending"},
            {"id": "2", "title": "Dough", "priority": "low", "dependencies": [1], "subtasks": subtasks}]},
        "cakes": {"tasks": [{"id": 1, "title": "Sugar", "status": "deferred"}, {"id": 7, "title": "Ice", "dependencies": ["1"]}]},
    });
    sandbox.write(".taskmaster/tasks/tasks.json", format!("{file:#}"));
    assert_has(&import(&sandbox, "taskmaster .", 7), json!({"tasks": 7, "problems": []}));
    for (task, on) in
        [("2", "Flour"), ("2.1", "Flour"), ("2.2", "Mix"), ("master:2.3", "Knead"), ("7", "Sugar")]
    {
        assert_eq!(sandbox.show(task)["dependsOn"], json!([id(&sandbox, on)]), "{task}");
    }
    assert_has(
        &sandbox.show("2.3"),
        json!({"parent": id(&sandbox, "Dough"), "status": "active", "importance": 2}),
    );
    assert_eq!(sandbox.show("1")["title"], "Flour");
    assert_eq!(sandbox.show("cakes:1")["override"]["direction"], "defer");

    sandbox.write("other.json", json!({"tasks": [{"id": 1, "title": "Another project's"}]}).to_string());
    assert_eq!(import(&sandbox, "taskmaster other.json", 1)["tasks"], 1);
}

#[test]
fn taskwarrior_exports_are_arrays_or_lines() {
    let [first, second] = ["aaaaaaaa-0000-4000-8000-000000000000", "bbbbbbbb-0000-4000-8000-000000000000"];
    let rows = [
        json!({"uuid": first, "id": 0, "description": "Flour", "status": "completed", "entry": "1600000000"}),
        json!({"uuid": second, "id": 4, "description": "Dough", "status": "pending", "start": "20260101T090000Z",
            "due": "20300101T090000Z", "priority": "H", "project": "shop.bread", "depends": first, "size": 3,
            "annotations": [{"entry": "20260102T090000Z", "description": "Sticky"}]}),
        json!({"uuid": "c", "description": "Sweep", "status": "recurring"}),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("export.json", json!(rows).to_string());
    assert_eq!(import(&sandbox, "taskwarrior export.json", 3)["tasks"], 2);
    let shown = sandbox.show("4");
    assert_has(
        &shown,
        json!({"status": "active", "deadline": "2030-01-01T09:00:00Z", "importance": 4, "tags": ["shop/bread"],
            "dependsOn": [id(&sandbox, "aaaaaaaa")]}),
    );
    assert_has(&shown["log"][0], json!({"author": "human:kim", "text": "Sticky"}));
    assert_eq!(sandbox.show(first)["created"], "2020-09-13T12:26:40Z");

    sandbox.write("export.json", lines(&rows) + "{\"uuid\": \"cut off");
    let report = import(&sandbox, "taskwarrior .", 4);
    assert_eq!((&report["tasks"], &report["skipped"][0]["source"]), (&json!(0), &json!("line 4")));
}

#[test]
fn a_wait_puts_a_task_off_only_if_it_lies_ahead() {
    let waiting = |id: &str, until: &str| json!({"id": id, "title": id, "defer_until": until});
    let sandbox =
        with_beads(&[waiting("past", "2027-02-01T00:00:00Z"), waiting("ahead", "2027-04-01T00:00:00Z")]);
    import(&sandbox, "beads .", 2);
    assert_eq!(sandbox.show("past")["notBefore"], Value::Null);
    assert_eq!(sandbox.show("ahead")["notBefore"], "2027-04-01T00:00:00Z");
}

#[test]
fn references_that_would_stop_the_planner_are_kept_as_text() {
    let sandbox = with_beads(&[
        issue("child", "open", &[("blocks", "epic"), ("parent-child", "epic"), ("parent-child", "a")]),
        issue("epic", "open", &[]),
        issue("a", "open", &[("blocks", "b"), ("blocks", "gone")]),
        issue("b", "open", &[("blocks", "a"), ("blocks", "off"), ("blocks", "twin")]),
        issue("off", "cancelled", &[]),
        issue("twin", "open", &[]),
        issue("twin", "open", &[]),
    ]);
    let report = import(&sandbox, "beads .", 7);
    let expected = "CYCLE SECOND_PARENT UNKNOWN_REFERENCE CYCLE DROPPED_DEPENDENCY AMBIGUOUS_REFERENCE DUPLICATE_ID DUPLICATE_ID";
    assert_eq!(each(&report["problems"], "code").join(" "), expected);
    assert_has(&sandbox.show("child"), json!({"parent": id(&sandbox, "epic"), "dependsOn": []}));
    assert!(sandbox.show("a")["body"].as_str().unwrap().contains("depends on gone"));
    assert_eq!(report["tasks"], 7);
    sandbox.json("plan");
}

#[test]
fn any_tangle_is_undone_and_every_reference_is_an_edge_or_a_problem() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rows = Vec::from_iter((0..25).map(|number| {
            let [a, b, parent] = [0..12, 12..25, 0..25].map(|range| format!("n{}", random.u8(range)));
            let status = if random.u8(..6) == 0 { "closed" } else { "open" };
            issue(&format!("n{number}"), status, &[("blocks", &a), ("blocks", &b), ("parent-child", &parent)])
        }));
        let sandbox = with_beads(&rows);
        let cut = import(&sandbox, "beads .", 25)["problems"].as_array().unwrap().len();
        // A child has its parent's dependencies too, which the source doesn't write.
        let kept = |row: &Value| {
            let shown = sandbox.show(row["id"].as_str().unwrap());
            let is_kept = |edge: &&Value| {
                let on = json!(id(&sandbox, edge["depends_on_id"].as_str().unwrap()));
                if edge["type"] == "blocks" {
                    shown["dependsOn"].as_array().unwrap().contains(&on)
                } else {
                    shown["parent"] == on
                }
            };
            row["dependencies"].as_array().unwrap().iter().filter(is_kept).count()
        };
        assert_eq!(cut + rows.iter().map(kept).sum::<usize>(), 75);
    }
}

#[test]
fn no_text_breaks_a_record() {
    let texts = [
        "---\nstatus: todo\n---",
        "Before\n\n## Log\n\n- not an entry",
        "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs",
        "```rust\nfn open() {\n## Log",
        "<!-- never closed",
        "nul \0 and\rreturn \u{1b}[2J",
        "See [the plan](../plan.md).",
    ];
    let row = |(text, number): (&&str, usize)| {
        json!({"id": format!("bd-{number}"), "title": text, "description": text, "status": "closed", "other": text,
            "acceptance_criteria": "Works", "comments": [{"author": text, "text": text}]})
    };
    let mut rows = Vec::from_iter(texts.iter().zip(0..).map(row));
    rows.push(json!({"id": "deep", "title": "Deep", "other": "[".repeat(200)}));
    // One checkpoint's front matter couldn't hold all of these titles.
    rows.extend(
        (0..3).map(
            |number| json!({"id": format!("open-{number}"), "title": "[".repeat(60), "status": "closed"}),
        ),
    );
    let sandbox = with_beads(&rows);
    assert_eq!(import(&sandbox, "beads .", 11)["tasks"], 11);
    for (number, text) in texts.iter().enumerate() {
        let shown = sandbox.show(&format!("bd-{number}"));
        assert_has(&shown, json!({"evidence": "unverified", "logTotal": 1, "criteriaTotal": 1}));
        assert_eq!(shown["properties"]["imported"]["other"], *text);
        let body = shown["body"].as_str().unwrap();
        assert!(text.split([' ', '\n', '\r', '\0', '.']).all(|word| body.contains(word)), "{body}");
    }
    assert!(sandbox.show("deep")["body"].as_str().unwrap().contains(&"[".repeat(200)));
}

#[test]
fn importing_again_adds_only_new_rows_and_keeps_local_edits() {
    let mut rows = vec![issue("bd-1", "open", &[]), issue("bd-2", "closed", &[]), issue("bd-3", "open", &[])];
    let (sandbox, clone) = (with_beads(&rows), with_beads(&rows));
    let untouched = sandbox.files();
    assert_eq!(import(&sandbox, "beads . --dry-run", 3)["tasks"], 3);
    assert_eq!(sandbox.files(), untouched);
    import(&sandbox, "beads .", 3);
    import(&clone, "beads .beads/issues.jsonl", 3);
    assert_eq!(id(&sandbox, "bd-1"), id(&clone, "bd-1"));

    sandbox.text(&format!("set bd-1 title=Mine depends_on+={}", id(&sandbox, "bd-3").as_str().unwrap()));
    sandbox.text("move bd-1 tasks/later/mine.md");
    sandbox.text("task reopen bd-2");
    let edited = sandbox.files();
    assert_eq!(each(&import(&sandbox, "beads .", 3)["skipped"], "code"), ["ALREADY_IMPORTED"; 3]);
    assert_eq!(sandbox.files(), edited);

    rows[0]["title"] = json!("Renamed there");
    // Only the dependency that was added here makes this a cycle.
    rows.push(issue("bd-4", "open", &[("parent-child", "bd-3"), ("blocks", "bd-1")]));
    rows.push(json!({"id": "bd-2", "title": "Another project's", "created_at": "2020-01-01T00:00:00Z"}));
    sandbox.write(".beads/issues.jsonl", lines(&rows));
    let report = import(&sandbox, "beads .", 5);
    assert_eq!(report["tasks"], 2);
    assert_eq!(each(&report["problems"], "code"), ["CYCLE", "DUPLICATE_ID"]);
    assert_eq!(sandbox.show("bd-1")["title"], "Mine");
}

#[test]
fn a_crash_at_any_step_and_a_second_run_give_the_same_files() {
    let rows = [
        issue("bd-1", "open", &[("blocks", "bd-3")]),
        issue("bd-2", "closed", &[]),
        issue("bd-3", "open", &[("blocks", "bd-1")]),
        json!({"_type": "memory", "key": "oven", "value": "It runs hot."}),
    ];
    let files = |sandbox: &Sandbox| -> BTreeMap<_, _> {
        let relative = |(path, bytes): (std::path::PathBuf, _)| {
            (path.strip_prefix(&sandbox.root).unwrap().to_owned(), bytes)
        };
        sandbox.files().into_iter().map(relative).collect()
    };
    let whole = with_beads(&rows);
    import(&whole, "beads .", 4);
    for crash_at in 0.. {
        let sandbox = with_beads(&rows);
        let load = |file: &Path| Ok(fs::read(file).unwrap());
        let tracker = Tracker::read(Format::Beads, &sandbox.root, Path::new("."), load).unwrap();
        let steps = AtomicUsize::new(0);
        let crash = move |_, _: &_| {
            if steps.fetch_add(1, SeqCst) < crash_at { Ok(()) } else { Err(io::Error::other("crash")) }
        };
        let crashing =
            Workspace::open(Options { step_hook: Some(Arc::new(crash)), ..sandbox.options() }).unwrap();
        let has_finished = upkeep::import(&crashing, &tracker, false).is_ok();
        upkeep::import(&sandbox.open(), &tracker, false).unwrap();
        assert_eq!(files(&sandbox), files(&whole), "step {crash_at}");
        if has_finished {
            assert!(crash_at > 15, "{crash_at}");
            break;
        }
    }
}

#[test]
fn the_wrong_file_or_caller_changes_nothing() {
    let sandbox = with_beads(&[issue("bd-1", "open", &[])]);
    sandbox.write("empty.json", "");
    sandbox.write("list.txt", "milk\neggs\n");
    sandbox.write("tasks/mine.md", "# Mine\n");
    let before = sandbox.files();
    for line in
        ["taskwarrior .beads/issues.jsonl", "taskmaster .", "backlog .beads/issues.jsonl", "backlog ."]
    {
        let error = sandbox.error(&format!("import {line}"), 1, "WRONG_FORMAT");
        assert!(error["hint"].as_str().unwrap().contains("galpi import beads"), "{error}");
    }
    sandbox.error("import taskwarrior empty.json", 1, "WRONG_FORMAT");
    sandbox.error("import beads list.txt", 1, "WRONG_FORMAT");
    sandbox.error("import beads missing.jsonl", 1, "IO_ERROR");
    sandbox.error("--agent bot import beads .", 3, "PEOPLE_ONLY");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn export_gives_every_record_and_is_quiet_when_nobody_reads() {
    let sandbox = Sandbox::new();
    sandbox.text("task add Bake --id T-1 --body Rye");
    sandbox.text("done T-1");
    sandbox.text("send --to lee Hello");
    let broken = format!("---\ntitle: [\n---\n{}", "Still here\n".repeat(20_000));
    sandbox.write("notes/broken.md", &broken);
    let records: Value = sandbox.text("export").lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(each(&records, "kind"), ["task", "note", "checkpoint", "message"]);
    assert_has(
        &records[0],
        json!({"id": "T-1", "status": "done", "evidence": "unverified", "body": "\nRye\n"}),
    );
    assert_eq!(records[0]["frontMatter"]["title"], "Bake");
    assert_eq!(records[1]["body"], broken);
    assert_eq!(each(&records[1]["problems"], "code"), ["INVALID_FRONT_MATTER"]);

    let mut child = sandbox.command("export").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
