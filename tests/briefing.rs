//! What was decided and learned reaches whoever works on a task, in its own words.

use serde_json::json;

use crate::evidence::project;
use crate::mcp::Client;
use crate::support::{Sandbox, each};

const DECISION: &str = "CursorError must be a ValueError subclass";
const CONSTRAINT: &str = "No new dependencies";
const IN_KOREAN: &str = "오류 메시지는 영어로만 작성한다";
const LIMIT: &str = "A page is limited to 80 rows";
const TRAP: &str = "base64 padding is stripped by the proxy";
const NOTES: [&str; 3] = ["Callers catch it by type", "Never echo a cursor", "One class for each module"];

/// A feature whose last task is two dependencies away from a decision, among 200 notes on the same file.
pub fn feature() -> Sandbox {
    let sandbox = project();
    sandbox.write("src/errors.py", "class Error(Exception): pass\n");
    let story = "We have talked about this for a long while, as the minutes show. ".repeat(60);
    sandbox.json(&format!(
        "task add 'Cursor paging' --id T-paging --body 'Lists get pages. {story}\n\n## Constraints\n\n- {CONSTRAINT}\n- Python 3.9\n- {IN_KOREAN}\n\n## Rollout\n\n{story}{LIMIT}.'"
    ));
    let child = "--parent T-paging --check test";
    sandbox.json(&format!("task add 'Design the API' --id T-design --tier 3 {child}"));
    sandbox
        .json(&format!("task add 'Encode positions' --id T-encode --tier 1 --depends-on T-design {child}"));
    sandbox.json(&format!(
        "task add 'Raise an error for a malformed cursor' --id T-error --tier 2 --depends-on T-encode {child} \
         --file src/errors.py --criterion 'A tampered cursor raises'"
    ));
    sandbox.json(
        "--agent claude propose T-design --option 'Opaque tokens' --option 'Plain offsets' --recommend 1",
    );
    sandbox.json(&format!("approve T-design --option 1 --decision '{DECISION}'"));
    sandbox.json("--agent claude done T-design");
    sandbox.json(&format!("--agent claude task log T-encode 'Trap: {TRAP}'"));
    sandbox.json("--agent claude done T-encode");
    let about = "--file src/errors.py";
    sandbox.json(&format!("note add 'Malformed cursor errors' --id N-z1 {about} --body '{}, so raise one error for a malformed cursor.'", NOTES[0]));
    sandbox.json(&format!(
        "note add 'Privacy' --id N-z2 --applies-to T-paging --body '{} in a message.'",
        NOTES[1]
    ));
    sandbox.json(&format!("note add 'Layout' --id N-z3 --kind rule {about} --body '{}.'", NOTES[2]));
    let subjects = ["logging", "retry", "locale", "timeout", "metrics", "docstring", "import", "typing"];
    for number in 0..200 {
        let subject = subjects[number % subjects.len()];
        let front = format!(
            "id: N-a{number}\ntitle: On {subject} {number}\ncreated: 2027-03-02\nfiles: [src/errors.py]"
        );
        sandbox.write(
            &format!("notes/a{number}.md"),
            format!("---\n{front}\n---\nThe {subject} error text was tidied.\n"),
        );
    }
    sandbox
}

fn assert_complete(text: &str, place: &str) {
    for words in [DECISION, CONSTRAINT, IN_KOREAN, LIMIT, TRAP].iter().chain(&NOTES) {
        assert!(text.contains(words), "{place} lacks `{words}`:\n{text}");
    }
}

#[test]
fn a_late_task_is_told_the_decision_the_constraints_the_trap_and_the_notes_that_matter() {
    let sandbox = feature();
    let started = sandbox.text("--agent claude task start T-error");
    assert_complete(&started, "start");
    assert!(
        started.contains("T-design Design the API (approved by")
            && started.contains("A tampered cursor raises"),
        "{started}"
    );
    assert!(
        started.contains("Left out: parts of T-paging, ")
            && started.ends_with("galpi done T-error --provenance TEXT --tick 1\n"),
        "{started}"
    );
    for command in ["show T-error", "resume", "resume --json"] {
        assert_complete(&sandbox.text(&format!("--agent claude {command}")), command);
    }
    sandbox.json("--agent claude task release T-error");
    let next = sandbox.json("--agent claude next --start");
    assert_complete(&next["briefing"].to_string(), "next");
    assert!(next["briefing"].to_string().len() <= 3000);
    let mut client = Client::start(&sandbox, "mcp --agent claude");
    assert_complete(&client.call("task", json!({"action": "start", "id": "T-error"})).to_string(), "MCP");

    let context = sandbox.json("context src/errors.py");
    assert_eq!(each(&context["notes"], "id")[..2], ["N-z1", "N-z3"]);
    assert!(context["notes"][0]["gist"].as_str().unwrap().starts_with(NOTES[0]));
}

#[test]
fn a_decision_is_found_however_far_back_and_too_many_are_counted() {
    let sandbox = Sandbox::new();
    for number in 0..300 {
        let log = if number % 3 == 0 {
            format!("## Log\n- 2027-01-01 human:kim: Remark {number} on the weather.\n")
        } else {
            String::new()
        };
        sandbox.write(
            &format!("tasks/{number}.md"),
            format!("---\nid: T-{number}\ndepends_on: [T-{}]\n---\n{log}", number + 1),
        );
    }
    sandbox.write("tasks/300.md", "---\nid: T-300\ndepends_on: [T-0]\n---\n## Log\n- 2027-01-01 human:kim (approved): 금액은 정수로 저장한다\n");
    let briefing = &sandbox.show("T-0")["briefing"];
    assert!(
        briefing.to_string().contains("금액은 정수로") && briefing.to_string().len() <= 3000,
        "{briefing}"
    );
    assert!(briefing["leftOut"].as_str().unwrap().contains("decisions (T-"), "{briefing}");
}

#[test]
fn small_talk_is_left_out_and_a_yes_comes_with_what_it_was_said_to() {
    let sandbox = feature();
    sandbox.json("task log T-paging 'Thanks, looks good!'");
    sandbox.json("task add Manual --id T-manual --parent T-paging --tier 3");
    sandbox.json(
        "--agent claude propose T-manual --option 'Call it PageError' --option 'Leave it' --recommend 1",
    );
    sandbox.json("approve T-manual --decision 'Yes, in the code too'");
    let started = sandbox.text("--agent claude task start T-error");
    assert!(
        started.contains("Call it PageError (recommended)\"): Yes, in the code too")
            && !started.contains("Thanks"),
        "{started}"
    );
    sandbox.json("task log T-paging 'Change of plan: pages have 40 rows'");
    let inbox = sandbox.text("--agent claude inbox");
    assert!(inbox.contains("40 rows") && !inbox.contains("Thanks"), "{inbox}");
}

#[test]
fn a_task_with_nothing_around_it_has_no_briefing() {
    let sandbox = Sandbox::new();
    sandbox.json("note add Sourdough --body 'Feed it daily.'");
    sandbox.json("task add 'Renew the visa' --id T");
    assert_eq!(sandbox.text("task start T"), "Started T  Renew the visa\n");
}

#[test]
fn the_dispatcher_briefs_an_agent_on_the_task_of_a_message() {
    let sandbox = feature();
    let settings = "[messages]\ngather = '0s'\n[agents.bot]\nrun = ['sh', '-c', 'cat > ../input.txt']\n";
    sandbox.write("galpi.toml", sandbox.read("galpi.toml") + settings);
    sandbox.json("trust");
    sandbox.json("send --to bot --task T-error 'Please take this.'");
    sandbox.text("dispatch --once");
    assert_complete(&std::fs::read_to_string(sandbox.outside("input.txt")).unwrap(), "the dispatcher");
}

#[test]
fn a_search_for_what_was_decided_shows_the_decision_and_not_the_options() {
    let sandbox = feature();
    for query in ["what did we decide about opaque tokens", "plain offsets", "API 어떻게 하기로 결정했지"]
    {
        let hit = &sandbox.json(&format!("search '{query}'"))["hits"][0];
        assert!(
            hit["id"] == "T-design" && hit["snippet"].as_str().unwrap().ends_with(DECISION),
            "{query}: {hit}"
        );
    }
}

#[test]
fn one_refusal_says_all_that_is_missing_as_one_command_that_works() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Work --id T --tier 2 --leverage 2 --criterion One --criterion Two");
    let refusal = sandbox.error("--agent bot done T -m 'All of it'", 3, "IMPACT_REQUIRED");
    let command = refusal["hint"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(
        command,
        "galpi done T --message 'All of it' --tick 1 --tick 2 --provenance TEXT --run COMMAND --impact N"
    );
    let filled = |impact: &str| {
        command.replace("galpi", "--agent bot").replace("COMMAND", "true").replace(" N", impact)
    };
    let surprised = sandbox.error(&filled(" 4"), 3, "IMPACT_REQUIRED");
    assert!(
        surprised["hint"].as_str().unwrap().contains("--impact 4 --tick 1 --tick 2 --because TEXT`"),
        "{surprised}"
    );
    assert_eq!(sandbox.json(&filled(" 3"))["tasks"][0]["evidence"], "verified");
}

#[test]
fn the_instructions_close_a_task_at_the_first_try() {
    let sandbox = project();
    assert!(sandbox.text("setup codex").contains("galpi trust"));
    let instructions = sandbox.read("AGENTS.md");
    let command = |start: &str| {
        let typed = instructions.split('`').find(|span| span.starts_with(&format!("galpi {start}"))).unwrap();
        typed.replace("galpi", "--agent bot").replace("NAME", "test").replace(" N", " 2").replace("ID", "T")
    };
    sandbox.json(&(command("task add") + " --id T --criterion One --criterion Two"));
    sandbox.json(&command("task start"));
    assert_eq!(sandbox.json(&command("done"))["tasks"][0]["evidence"], "verified");
}
