//! Putting notes and closed tasks away.

use serde_json::json;

use crate::mcp::Client;
use crate::support::{Sandbox, each, problems};

#[test]
fn what_is_archived_leaves_sight_and_still_holds() {
    let sandbox = Sandbox::new();
    sandbox.text("task add 'Order sourdough flour' --id T-old");
    sandbox.text("task log T-old 'Use the northern mill'");
    sandbox.text("done T-old --run true");
    sandbox.text("note add 'Sourdough flour' --id N-old --pin --file menu.txt --body 'Sourdough flour is stone ground.'");
    sandbox
        .text("task add 'Bake with sourdough flour' --id T-new --depends-on T-old --body 'See [[N-old]].'");
    let told = || {
        [sandbox.json("show T-new")["briefing"].to_string(), sandbox.json("resume")["notes"].to_string()]
            .concat()
    };
    assert!(told().contains("stone ground") && told().contains("northern mill"));

    assert_eq!(sandbox.json("archive T-old N-old")["total"], 2);
    assert!(!told().contains("N-old") && !told().contains("northern mill"), "{}", told());
    assert_eq!(each(&sandbox.json("task list --all")["tasks"], "id"), ["T-new"]);
    assert_eq!(each(&sandbox.json("task list --archived")["tasks"], "id"), ["T-old"]);
    assert_eq!(
        (&sandbox.json("note list")["total"], &sandbox.json("note list --archived")["total"]),
        (&json!(0), &json!(1))
    );
    assert_eq!(sandbox.json("context menu.txt")["notes"], json!([]));
    let hits = &sandbox.json("search 'Sourdough flour'")["hits"];
    assert_eq!(each(hits, "id")[2..], ["N-old", "T-old"]);
    assert_eq!([&hits[1]["archived"], &hits[2]["archived"]], [&json!(null), &json!(true)]);
    assert_eq!(sandbox.show("T-old")["evidence"], "verified");
    assert_eq!(sandbox.show("T-new")["ready"], true);
    assert!(each(&sandbox.json("links T-new")["outgoing"], "id").contains(&"N-old"));
    assert_eq!(problems(&sandbox.open()), []);

    sandbox.text("archive --undo N-old");
    assert!(
        told().contains("stone ground")
            && !sandbox.read("notes/N-old-sourdough-flour.md").contains("archived")
    );
    sandbox.text("task reopen T-old");
    assert_eq!(sandbox.show("T-old")["archived"], false);
}

#[test]
fn a_prompt_recalls_nothing_that_is_archived() {
    let sandbox = Sandbox::new();
    sandbox.text(
        "note add 'Stripe webhook retries' --id N-a --body 'Stripe webhook retries need an idempotency key.'",
    );
    let prompt = "why do the stripe webhook retries need an idempotency key";
    assert!(crate::personal::recalled(&sandbox, "one", prompt).contains("N-a"));
    sandbox.text("archive N-a");
    assert!(!crate::personal::recalled(&sandbox, "two", prompt).contains("N-a"));
}

#[test]
fn an_open_task_is_refused_and_then_nothing_is_archived() {
    let sandbox = Sandbox::new();
    sandbox.text("task add Open --id T-open");
    sandbox.text("note add Note --id N-a");
    let before = sandbox.files();
    for line in ["archive N-a T-open", "archive N-a T-open --dry-run", "set T-open archived=true"] {
        sandbox.error(line, 3, "WRONG_STATUS");
    }
    sandbox.error("archive N-a N-none", 1, "NOT_FOUND");
    sandbox.error("archive --before today", 2, "USAGE");
    assert_eq!(sandbox.files(), before);
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(client.call("note", json!({"action": "archive", "ids": ["N-a"]}))["total"], 1);
    assert_eq!(sandbox.json("archive N-a")["remarks"], json!(["N-a is archived already."]));
}

#[test]
fn a_folder_or_a_key_archives_whatever_is_there() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/Archive/2026/a.md", "A");
    sandbox.write("notes/b.md", "---\narchived: true\n---\n");
    sandbox.write("notes/archive.md", "---\narchived: false\n---\n");
    sandbox.write("tasks/archive/old.md", "---\nid: T-old\ndeadline: 2020-01-01\n---\n");
    sandbox.write("tasks/new.md", "---\nid: T-new\ndepends_on: [T-old]\n---\n");
    assert_eq!(each(&sandbox.json("note list")["notes"], "id"), ["notes/archive.md"]);
    assert_eq!(sandbox.json("task list")["tasks"][0]["waitingOn"], json!(["T-old"]));
    assert_eq!(
        (&sandbox.json("next")["id"], &sandbox.json("resume")["attention"]),
        (&json!(null), &json!([]))
    );
    sandbox.error("archive --undo notes/Archive/2026/a.md", 3, "ARCHIVE_FOLDER");
}

#[test]
fn closed_tasks_go_in_bulk_by_when_they_were_closed() {
    let mut sandbox = Sandbox::new();
    for name in ["early", "dropped", "late", "open"] {
        sandbox.text(&format!("task add {name} --id T-{name}"));
    }
    sandbox.text("done T-early --run true");
    sandbox.text("task drop T-dropped");
    sandbox.set_variable("GALPI_NOW", "2027-03-10T00:00:00+09:00");
    sandbox.text("done T-late");
    sandbox.text("recheck T-early --run true");
    let before = sandbox.files();
    let planned = sandbox.json("archive --done --before 2027-03-10 --dry-run");
    assert_eq!(
        (each(&planned["records"], "id"), sandbox.files()),
        (vec!["T-dropped", "T-early"], before.clone())
    );
    assert_eq!(sandbox.json("archive --done --before -1d")["records"], planned["records"]);
    assert_eq!(each(&sandbox.json("task list --all")["tasks"], "id"), ["T-open", "T-late"]);
    assert_eq!(sandbox.json("archive --done --undo")["total"], 2);
    assert_eq!(sandbox.files(), before);
}
