//! Command × status × holder × caller, through the verbs, `set`, the command line and MCP.

use galpi::workspace::checkpoints::{Done, Stage, Unstage};
use galpi::workspace::records::Set;
use galpi::workspace::tasks::{Block, DropTask, Start};
use galpi::workspace::{Options, Target};
use galpi::{Result, Workspace};
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::support::{Sandbox, each, typed};

const STATUSES: [&str; 6] = ["todo", "active", "blocked", "staged", "done", "dropped"];
const HOLDERS: [&str; 4] = ["", "agent:bot", "agent:other", "human:kim"];

struct Verb {
    line: &'static str,
    run: fn(&Workspace) -> Result<()>,
    /// The tool, and its arguments besides the task.
    tool: (&'static str, &'static str),
    /// What comes of each status: the new one, or the first letter of a refusal.
    free: &'static str,
    /// The same for an agent, when someone else holds the task.
    held: &'static str,
}

const VERBS: [Verb; 12] = [
    Verb {
        line: "task start T",
        run: |w| typed::<Start>("T").run(w).map(drop),
        tool: ("task", r#"{"action": "start"}"#),
        free: "active active W W W W",
        held: "H H H Y W W",
    },
    Verb {
        line: "task start T --take",
        run: |w| typed::<Start>("T --take").run(w).map(drop),
        tool: ("task", r#"{"action": "start", "take": true}"#),
        free: "active active W W W W",
        held: "active active W Y W W",
    },
    Verb {
        line: "task release T",
        run: |w| Target::new("T").release(w).map(drop),
        tool: ("task", r#"{"action": "release"}"#),
        free: "todo todo W W W W",
        held: "H H H Y W W",
    },
    Verb {
        line: "task block T Rain",
        run: |w| typed::<Block>("T Rain").run(w).map(drop),
        tool: ("task", r#"{"action": "block", "text": "Rain"}"#),
        free: "blocked blocked blocked blocked W W",
        held: "H H H Y W W",
    },
    Verb {
        line: "task unblock T",
        run: |w| typed::<galpi::workspace::tasks::Unblock>("T").run(w).map(drop),
        tool: ("task", r#"{"action": "unblock"}"#),
        free: "W W todo W W W",
        held: "W W todo Y W W",
    },
    Verb {
        line: "task drop T",
        run: |w| typed::<DropTask>("T").run(w).map(drop),
        tool: ("task", r#"{"action": "drop"}"#),
        free: "dropped dropped dropped dropped W dropped",
        held: "H H H Y W dropped",
    },
    Verb {
        line: "task reopen T",
        run: |w| Target::new("T").reopen(w).map(drop),
        tool: ("task", r#"{"action": "reopen"}"#),
        free: "W W W W todo todo",
        held: "W W W Y todo todo",
    },
    Verb {
        line: "stage T",
        run: |w| typed::<Stage>("T").run(w).map(drop),
        tool: ("checkpoint", r#"{"action": "stage"}"#),
        free: "staged staged W staged staged W",
        held: "H H H Y staged W",
    },
    Verb {
        line: "unstage T",
        run: |w| typed::<Unstage>("T").run(w).map(drop),
        tool: ("checkpoint", r#"{"action": "unstage"}"#),
        free: "N N N todo N N",
        held: "N N N Y N N",
    },
    Verb {
        line: "done T",
        run: |w| typed::<Done>("T").run(w).map(drop),
        tool: ("checkpoint", r#"{"action": "done"}"#),
        free: "done done W done done W",
        held: "H H H Y done W",
    },
    Verb {
        line: "done T --take",
        run: |w| typed::<Done>("T --take").run(w).map(drop),
        tool: ("checkpoint", r#"{"action": "done", "take": true}"#),
        free: "done done W done done W",
        held: "done done W Y done W",
    },
    Verb {
        line: "set T assignee=agent:bot",
        run: |w| typed::<Set>("T assignee=agent:bot").run(w).map(drop),
        tool: ("task", r#"{"action": "set", "set": ["assignee=agent:bot"]}"#),
        free: "todo active blocked staged done dropped",
        held: "H H H Y done dropped",
    },
];

/// The refusal's letter or the new status, and the file without what is random.
fn outcome(
    sandbox: &Sandbox,
    status: &str,
    holder: &str,
    act: impl FnOnce() -> Option<String>,
) -> (String, String) {
    let _ = std::fs::remove_dir_all(sandbox.path("checkpoints"));
    let staged_by = if status == "staged" { holder } else { "" };
    let front = format!("id: T\nstatus: {status}\ntier: 1\nassignee: {holder}\nstaged_by: {staged_by}");
    let before = format!("---\n{front}\ncreated_by: agent:bot\nprovenance: Asked\nimpact: 2\n---\n");
    sandbox.write("tasks/t.md", &before);
    let (refusal, after) = (act(), sandbox.read("tasks/t.md"));
    assert!(refusal.is_none() || after == before, "{refusal:?} changed the file");
    let result = match refusal.as_deref() {
        None => after.lines().find_map(|line| line.strip_prefix("status: ")).unwrap(),
        Some("HELD") => "H",
        Some("NOT_YOURS") => "Y",
        Some("WRONG_STATUS") => "W",
        Some("NOT_STAGED") => "N",
        Some(other) => other,
    };
    let is_steady = |line: &&str| !line.starts_with("stage_token") && !line.starts_with("checkpoint");
    (result.to_owned(), after.split_inclusive('\n').filter(is_steady).collect())
}

fn code(result: Result<()>) -> Option<String> {
    result.err().map(|error| error.code.to_owned())
}

fn cases() -> impl Iterator<Item = (&'static Verb, usize, &'static str)> {
    VERBS
        .iter()
        .flat_map(|verb| (0..STATUSES.len()).flat_map(move |at| HOLDERS.map(|holder| (verb, at, holder))))
}

fn expected(verb: &Verb, at: usize, holder: &str, caller: &str) -> &'static str {
    let is_agent = caller.starts_with("agent:");
    // What was staged by hand was staged by a person.
    let is_anothers = holder != caller && (!holder.is_empty() || (is_agent && STATUSES[at] == "staged"));
    let row = match verb.line {
        _ if !is_anothers => verb.free,
        _ if is_agent => verb.held,
        "task start T" => "H H H W W W",
        _ => verb.free,
    };
    row.split(' ').nth(at).unwrap()
}

#[test]
fn each_verb_gives_what_the_table_says_and_set_gives_the_same() {
    let sandbox = Sandbox::new();
    let agent = Workspace::open(Options { agent: Some("bot".into()), ..sandbox.options() }).unwrap();
    for workspace in [sandbox.open(), agent] {
        for (verb, at, holder) in cases() {
            let (status, caller) = (STATUSES[at], workspace.caller().to_string());
            let case = format!("{} by {caller}, {status}, held by `{holder}`", verb.line);
            let by_verb = outcome(&sandbox, status, holder, || code((verb.run)(&workspace)));
            assert_eq!(by_verb.0, expected(verb, at, holder, &caller), "{case}");

            let wanted = verb.free.split(' ').nth(at).unwrap();
            if STATUSES.contains(&wanted) && wanted != status && !verb.line.contains("--take") {
                let reason = if wanted == "blocked" { "blocked_reason=Rain" } else { "" };
                let set = typed::<Set>(&format!("T status={wanted} {reason}"));
                assert_eq!(
                    outcome(&sandbox, status, holder, || code(set.run(&workspace).map(drop))),
                    by_verb,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn a_tool_call_does_what_the_command_does() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "--agent bot mcp");
    let code = |reply: Value| reply["error"]["code"].as_str().map(str::to_owned);
    for (verb, at, holder) in cases().filter(|(.., holder)| *holder != "human:kim") {
        let case = format!("{}, {}, held by `{holder}`", verb.line, STATUSES[at]);
        let by_command = outcome(&sandbox, STATUSES[at], holder, || {
            code(
                serde_json::from_slice(&sandbox.run(&format!("--json --agent bot {}", verb.line)).stdout)
                    .unwrap(),
            )
        });
        assert_eq!(by_command.0, expected(verb, at, holder, "agent:bot"), "{case}");
        let (tool, mut arguments) = (verb.tool.0, serde_json::from_str::<Value>(verb.tool.1).unwrap());
        match tool {
            "task" => arguments["id"] = json!("T"),
            _ => arguments["ids"] = json!(["T"]),
        }
        assert_eq!(
            outcome(&sandbox, STATUSES[at], holder, || code(client.call(tool, arguments))),
            by_command,
            "{case}"
        );
    }
}

#[test]
fn making_a_done_task_active_forgets_what_was_said_as_it_closed() {
    let sandbox = Sandbox::new();
    sandbox.json("task add A --id T");
    sandbox.json("done T --provenance Asked --impact 2");
    sandbox.json("set T status=active");
    let shown = sandbox.show("T");
    assert_eq!(json!([shown["status"], shown["provenance"], shown["impact"]]), json!(["active", null, null]));
}

#[test]
fn a_copied_task_is_ready_nowhere() {
    let sandbox = Sandbox::new();
    sandbox.json("task add First --id A");
    for copy in ["b", "b copy"] {
        sandbox.write(&format!("tasks/{copy}.md"), "---\nid: B\ndepends_on: A\nfiles: src\n---\n");
    }
    assert_eq!(sandbox.json("done A")["nowReady"], json!([]));
    assert_eq!(sandbox.json("task list --ready")["total"], 0);
    for line in ["context src", "task list"] {
        assert!(
            sandbox.json(line)["tasks"].as_array().unwrap().iter().all(|task| task["ready"] == false),
            "{line}"
        );
    }
}

#[test]
fn ready_tasks_with_deadlines_are_listed_earliest_first() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Later --id B --deadline +30d --importance 5");
    sandbox.json("set B override='boost: Asked for'");
    sandbox.json("task add Sooner --id A --deadline +20d --importance 1");
    assert_eq!(each(&sandbox.json("task list --ready")["tasks"], "id"), ["B", "A"]);
    assert_eq!(each(&sandbox.json("task list --ready --due")["tasks"], "id"), ["A", "B"]);
}

#[test]
fn a_task_with_a_messages_keys_and_conflict_markers_is_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tasks/t.md",
        "---\nid: T\nto: lee\npurpose: work\n---\n<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n",
    );
    assert_eq!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code"), ["MERGE_CONFLICT"]);
    sandbox.error("done T", 3, "MERGE_CONFLICT");
}
