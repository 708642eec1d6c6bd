//! Changing several records at once, and adding a whole plan.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use galpi::workspace::Options;
use galpi::workspace::tasks::{NewPlan, Start};
use galpi::{Result, Workspace};
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::support::{Sandbox, each, problems, typed};

fn three_tasks() -> Sandbox {
    let sandbox = Sandbox::new();
    for (id, title) in [("a", "Fix the till"), ("b", "Bake"), ("c", "Clean")] {
        sandbox
            .write(&format!("tasks/{id}.md"), format!("---\nid: T-{id}\ntitle: {title}\n---\n- [ ] Works\n"));
    }
    sandbox
}

fn add_plan(sandbox: &Sandbox, plan: &str) -> Value {
    serde_json::from_slice(&sandbox.feed("--json task add --from -", plan).stdout).unwrap()
}

#[test]
fn every_verb_takes_several_ids() {
    let sandbox = three_tasks();
    for (line, status) in [
        ("task start T-a T-b", "active"),
        ("task log T-a T-b --handoff 'Half way'", "active"),
        ("task criterion T-a T-b 'Is tidy'", "active"),
        ("task tick T-a T-b 1,2", "active"),
        ("task untick T-a T-b 2", "active"),
        ("task release T-a T-b", "todo"),
        ("task block T-a T-b 'After T-c'", "blocked"),
        ("task unblock T-a T-b", "todo"),
        ("task drop T-a Bake obsolete", "dropped"),
        ("task reopen T-a T-b T-a", "todo"),
        ("set T-a T-b tags+=x status=active", "active"),
        ("task tick T-a T-b 2", "active"),
        ("set T-a T-b status=done", "done"),
    ] {
        let changed = sandbox.json(line);
        assert_eq!(
            (each(&changed["records"], "id"), each(&changed["records"], "status")),
            (vec!["T-a", "T-b"], vec![status; 2]),
            "{line}"
        );
    }
    assert_eq!(
        each(&sandbox.show("T-b")["log"], "text"),
        ["Half way", "After T-c", "No longer blocked.", "obsolete"]
    );
    assert_eq!(sandbox.json("task start T-c")["records"], json!(null));
}

#[test]
fn one_refusal_changes_none_and_all_are_told() {
    let sandbox = three_tasks();
    sandbox.text("--agent lee task start T-b T-c");
    let before = sandbox.files();
    let message = sandbox.error("task start T-a T-b T-c", 3, "HELD")["message"].to_string();
    assert!(message.contains("T-b") && message.contains("T-c"), "{message}");
    sandbox.error("set T-a T-b depends_on+=T-b", 3, "CYCLE");
    sandbox.error("task drop T-a T-typo", 1, "NOT_FOUND");
    sandbox.error("task log T-b Fix it", 1, "NOT_FOUND");
    sandbox.error("task tick T-a T-b", 2, "USAGE");
    sandbox.error("--agent lee task drop T-b T-c", 3, "PEOPLE_ONLY");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_batch_that_fails_or_is_cut_short_ends_whole_or_undone() {
    type Run = fn(&Workspace) -> Result<()>;
    let start: Run = |w| typed::<Start>("T-a T-b T-c").run(w).map(drop);
    let plan: Run = |w| NewPlan::parse("[X, Y, {title: Z, depends_on: [X, Y]}]")?.run(w).map(drop);
    for ((run, list, before), lasts) in
        [(start, "--status active", 0), (plan, "", 3)].into_iter().flat_map(|one| [(one, false), (one, true)])
    {
        for stop in 0.. {
            let (sandbox, steps) = (three_tasks(), AtomicUsize::new(0));
            let hook = Arc::new(move |_, _: &std::path::Path| match steps.fetch_add(1, SeqCst) {
                step if step == stop || (lasts && step > stop) => Err(std::io::Error::other("stopped")),
                _ => Ok(()),
            });
            let result =
                run(&Workspace::open(Options { step_hook: Some(hook), ..sandbox.options() }).unwrap());
            // After one failure it cleans up by itself. After a crash the next writer does.
            if lasts {
                sandbox.text("note add Other");
            }
            let changed = sandbox.json(&format!("task list {list}"))["total"].as_u64().unwrap() - before;
            assert!(
                changed == 3 * u64::from(result.is_ok()) || (lasts && changed == 3),
                "{list} at {stop}: {changed}"
            );
            if result.is_ok() {
                assert!(stop > 10);
                break;
            }
        }
    }
}

#[test]
fn a_plans_tasks_name_each_other_and_keep_their_order() {
    let sandbox = three_tasks();
    let plan = "tasks:
  - title: Print, fold
    depends-on: [design, T-a]
    parent: Menu
    criterion: 'Fits: one page'
  - {title: Design, key: design, estimate: 2h, importance: 4, repeat: [mon, thu]}
  - {title: Hang, depends_on: ['Print, fold']}
  - Menu
  - 1984
";
    let added = add_plan(&sandbox, plan);
    let ids = each(&added["tasks"], "id");
    assert!(ids.is_sorted() && added["tasks"][1]["key"] == "design", "{added}");
    let print = sandbox.show(ids[0]);
    assert_eq!((&print["dependsOn"], &print["parent"]), (&json!(["T-a", ids[1]]), &json!(ids[3])));
    assert_eq!(print["criteria"][0]["text"], "Fits: one page");
    assert_eq!(
        (&sandbox.show("Design")["estimateMinutes"], &sandbox.show("Design")["repeat"]),
        (&json!(120), &json!("mon,thu"))
    );
    assert_eq!(sandbox.show("Hang")["dependsOn"], json!([ids[0]]));
    assert_eq!(add_plan(&sandbox, "```json\n[\"Pasted\"]\n```\n")["tasks"][0]["title"], "Pasted");
    assert_eq!(problems(&sandbox.open()), []);
}

#[test]
fn a_plan_with_a_fault_adds_nothing() {
    let sandbox = three_tasks();
    sandbox.text("set T-a depends_on+=T-b");
    let before = sandbox.files();
    for (plan, code, words) in [
        ("[{title: X, dependsOn: Y}, {title: Y, dependsOn: X}]", "CYCLE", "X → Y"),
        ("[{title: X, dependsOn: T-a, parent: T-b}]", "CYCLE", "X"),
        ("[X, {title: Y, dependsOn: Z}]", "UNKNOWN_DEPENDENCY", "task 2 (Y)"),
        ("[X, X, {title: Y, dependsOn: X}]", "AMBIGUOUS", "task 3"),
        ("[{title: X, id: T-x}, {title: Y, key: t-x}]", "DUPLICATE_ID", "t-x"),
        ("[X, {title: Y, id: T-a}]", "DUPLICATE_ID", "task 2"),
        ("[X, {title: Y, chekcs: test}]", "INVALID_VALUE", "chekcs"),
        ("[X, {body: Y}]", "INVALID_VALUE", "title"),
        ("- X\n- title: Fix issue #12\n", "INVALID_VALUE", "line 2"),
        ("- X\n- [Y\n", "INVALID_VALUE", "line"),
        ("Just words", "INVALID_VALUE", "list"),
        ("[]", "INVALID_VALUE", "0 tasks"),
    ] {
        let error = &add_plan(&sandbox, plan)["error"];
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(words),
            "{plan}: {error}"
        );
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn one_tool_call_adds_a_plan_or_changes_several() {
    let sandbox = three_tasks();
    let mut client = Client::start(&sandbox, "mcp");
    let mut tasks =
        json!([{"title": "X", "tier": 1, "leverage": 1}, {"title": "Y", "tier": 1, "dependsOn": ["X"]}]);
    assert_eq!(
        client.call("task", json!({"action": "add", "tasks": tasks}))["error"]["code"],
        "LEVERAGE_REQUIRED"
    );
    tasks[1]["leverage"] = 2.into();
    let added = client.call("task", json!({"action": "add", "tasks": tasks}));
    assert_eq!(sandbox.show("Y")["dependsOn"], json!([added["tasks"][0]["id"]]));
    for arguments in [
        json!({"action": "start", "ids": ["T-a", "T-b"]}),
        json!({"action": "log", "id": ["T-a", "T-b"], "text": "Both"}),
        json!({"action": "set", "id": "T-a", "ids": ["T-b"], "set": ["tags+=x"]}),
    ] {
        assert_eq!(each(&client.call("task", arguments)["records"], "id"), ["T-a", "T-b"]);
    }
    assert_eq!(
        client.call("task", json!({"action": "edit", "ids": ["T-a", "T-b"], "body": "x"}))["error"]["code"],
        "USAGE"
    );
}

#[test]
fn a_task_is_never_silently_taken_for_the_text() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .feed("task add --from -", "- [ ] Whole\n  - One: a part\n  - Two\n- Other\n")
            .status
            .success()
    );
    assert_eq!(sandbox.show("Whole")["waitsTotal"], 2);
    let before = sandbox.files();
    sandbox.error("task block Whole Two Other", 2, "USAGE");
    sandbox.error("task drop Whole Two 58e0cj23", 2, "USAGE");
    assert_eq!(sandbox.files(), before);
    assert!(sandbox.text("task block Two Other").contains("`Other` was taken as the text"));
}
