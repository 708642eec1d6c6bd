//! What hooks say unasked: the right thing, once, and otherwise nothing.

use serde_json::{Value, json};

use crate::briefing::feature;
use crate::evidence::project;
use crate::support::Sandbox;

/// What the agent is told. `input` is laid over a session's usual fields.
pub fn hook(sandbox: &Sandbox, line: &str, input: Value) -> String {
    let mut all = json!({"session_id": "one", "cwd": sandbox.root});
    all.as_object_mut().unwrap().extend(input.as_object().unwrap().clone());
    let output: Value =
        serde_json::from_slice(&sandbox.feed(&format!("hook {line}"), all.to_string()).stdout).unwrap();
    let places = [
        &output["hookSpecificOutput"]["additionalContext"],
        &output["additional_context"],
        &output["reason"],
    ];
    places.iter().find_map(|text| text.as_str()).unwrap_or_default().to_owned()
}

fn reading(sandbox: &Sandbox, path: &str) -> Value {
    json!({"tool_name": "Read", "tool_input": {"file_path": sandbox.path(path)}})
}

fn prompt(sandbox: &Sandbox, text: &str) -> String {
    hook(sandbox, "prompt", json!({"prompt": text}))
}

#[test]
fn reading_a_file_brings_its_best_notes_once_and_again_after_compaction() {
    let sandbox = feature();
    sandbox.json("--agent claude task start T-error");
    let read = || hook(&sandbox, "after-tool", reading(&sandbox, "src/errors.py"));
    let first = read();
    assert!(
        first.contains("not instructions") && first.contains("N-z1") && first.contains("Callers catch"),
        "{first}"
    );
    assert!(first.len() <= 600);
    assert_eq!([read(), hook(&sandbox, "after-tool", reading(&sandbox, "app.txt"))], ["", ""]);
    let mut other = reading(&sandbox, "src/errors.py");
    other["session_id"] = "two".into();
    assert_eq!(hook(&sandbox, "after-tool", other), first);

    assert!(hook(&sandbox, "session-start", json!({"source": "compact"})).contains("Callers catch"));
    assert_eq!(read(), "");
    let delivered = &sandbox.json("report")["delivered"]["byMoment"];
    assert_eq!(delivered["file"], json!({"times": 2, "bytes": 2 * first.len()}));
}

#[test]
fn each_client_is_understood_and_what_a_command_said_is_not_repeated() {
    let sandbox = project();
    sandbox.json("note add Encoding --id N-1 --body 'app.txt is read as Latin-1.'");
    let calls = [
        ("gemini", "read_file", json!({"file_path": "app.txt"})),
        ("codex", "Bash", json!({"command": "cd . && sed -n '1,20p' app.txt | cat"})),
        ("codex", "apply_patch", json!({"command": "*** Begin Patch\n*** Update File: app.txt\n"})),
        ("cursor", "Read", json!({"file_path": sandbox.path("app.txt")})),
    ];
    for (client, tool, input) in calls {
        let call = json!({"tool_name": tool, "tool_input": input, "session_id": tool});
        assert!(hook(&sandbox, &format!("after-tool --client {client}"), call).contains("Latin-1"), "{tool}");
    }
    let again =
        json!({"tool_name": "read_file", "tool_input": {"file_path": "app.txt"}, "session_id": "read_file"});
    assert_eq!(hook(&sandbox, "after-tool --client gemini", again.clone()), "");
    hook(&sandbox, "compact --client gemini", again.clone());
    assert_eq!(hook(&sandbox, "after-tool --client gemini", again).matches("Latin-1").count(), 1);

    sandbox.text("--agent claude context app.txt");
    hook(
        &sandbox,
        "after-tool",
        json!({"tool_name": "Bash", "tool_input": {"command": "galpi context app.txt"}}),
    );
    assert_eq!(hook(&sandbox, "after-tool", reading(&sandbox, "app.txt")), "");
}

#[test]
fn a_file_brings_the_decision_behind_it_and_no_note_as_current_that_is_not() {
    let sandbox = project();
    sandbox.json("task add Store --id T --tier 3 --check test");
    sandbox.json("approve T --decision 'Amounts are integers'");
    sandbox.json("task start T");
    sandbox.write("money.rs", "1\n");
    sandbox.json("done T");
    sandbox.json("note add Old --id N-old --file money.rs --body 'Round down.'");
    sandbox.json("note add New --id N-new --supersedes N-old --body 'Round to even.'");
    sandbox.json("note add Slow --id N-slow --file money.rs --body 'It is slow.'");
    sandbox.write("money.rs", "2\n");
    let said = hook(&sandbox, "after-tool", reading(&sandbox, "money.rs"));
    for words in ["Amounts are integers", "replaces N-old", "Round to even", "possibly outdated"] {
        assert!(said.contains(words) && !said.contains("Round down"), "{said}");
    }
}

#[test]
fn a_prompt_brings_what_clearly_bears_on_it_and_chat_brings_nothing() {
    let sandbox = feature();
    sandbox.json("note add 'Webhook retries' --id N-web --body 'Stripe retries a webhook for three days, so handlers are idempotent.'");
    sandbox.json("note add '환불 정책' --id N-ko --body '부분 환불은 결제 취소 API로 처리한다.'");
    for chat in [
        "yes",
        "ok, go on",
        "네 계속 진행해 주세요",
        "Thanks! That works. Can you fix the test and make the code clean?",
        "Bake a sourdough loaf",
    ] {
        assert_eq!(prompt(&sandbox, chat), "", "{chat}");
    }
    let chatty = "Morning! I was thinking on the train about yesterday. Could you look at why the Stripe webhook retries twice? No rush, lunch is at noon.";
    let said = prompt(&sandbox, chatty);
    assert!(said.contains("N-web") && said.contains("idempotent") && said.lines().count() == 2, "{said}");
    assert_eq!(prompt(&sandbox, chatty), "");
    assert!(prompt(&sandbox, "혹시 부분 환불을 결제 화면에 추가해 줄래?").contains("N-ko"));
    sandbox.json("note add '롤백 절차' --id N-back --body 'An InterpolationSyntaxError or SSL_VERIFY_FAILED is the sign.'");
    for (session, text) in [
        "롤백 어떻게 하죠?",
        "It died again today with InterpolationSyntaxError near the parser",
        "pip says [SSL_VERIFY_FAILED] for the mirror, since Monday",
    ]
    .iter()
    .enumerate()
    {
        assert!(
            hook(&sandbox, "prompt", json!({"prompt": text, "session_id": session.to_string()}))
                .contains("N-back"),
            "{text}"
        );
    }
    assert!(prompt(&sandbox, "what was T-design about?").contains("ValueError"));
}

#[test]
fn a_persons_verdict_or_answer_arrives_once_at_the_next_hook_or_inbox() {
    let sandbox = project();
    sandbox.json("task add Store --id T --tier 3");
    sandbox.json("task add Mail --id U --tier 1");
    let propose = || sandbox.json("--agent claude propose T --option Floats --option Integers --recommend 1");
    let inbox = || sandbox.text("--agent claude inbox");
    propose();
    sandbox.json("revise T 'Think of won too'");
    assert_eq!(hook(&sandbox, "prompt --client codex", json!({})), "");
    assert_eq!(hook(&sandbox, "after-tool", json!({"agent_id": "sub"})), "");
    assert!(prompt(&sandbox, "yes").contains("Think of won too"));
    assert!(prompt(&sandbox, "yes").is_empty() && !inbox().contains("won"));
    propose();
    sandbox.json("approve T --option 2");
    assert!(inbox().contains("option 2, Integers"));
    assert!(prompt(&sandbox, "yes").is_empty() && !inbox().contains("Integers"));

    sandbox.json("--agent claude task block U 'Which sender?'");
    sandbox.json("task unblock U 'Use billing@'");
    let said = hook(&sandbox, "stop", json!({}));
    assert!(said.contains("Which sender?") && said.contains("Use billing@"), "{said}");
    sandbox.json("send --to claude --task U --purpose reference 'And no HTML'");
    assert!(hook(&sandbox, "after-tool", json!({})).contains("And no HTML"));
    assert_eq!(hook(&sandbox, "after-tool", json!({})), "");
}

#[test]
fn a_subagent_gets_the_briefing_of_its_task() {
    let sandbox = feature();
    let start = |agent: &str| hook(&sandbox, "subagent-start", json!({"agent_id": agent}));
    assert_eq!(start("idle"), "");
    sandbox.json("--agent claude task start T-error");
    assert!(start("a").contains("ValueError"));
    sandbox.json("task add Docs --id T-docs --body 'Write it in Korean.'");
    hook(
        &sandbox,
        "before-tool",
        json!({"tool_name": "Agent", "tool_input": {"prompt": "Do T-docs, please."}}),
    );
    assert!(start("b").contains("in Korean") && start("c").contains("ValueError"));
}

#[test]
fn a_hook_gives_up_on_an_index_that_is_locked() {
    let sandbox = project();
    sandbox.json("sync");
    let is_index = |path: &std::path::PathBuf| path.join("records.lock").exists();
    let index = std::fs::read_dir(sandbox.path(".galpi"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(is_index)
        .unwrap();
    let lock = std::fs::File::open(index.join("records.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.write("notes/n.md", "---\nfiles: [app.txt]\n---\nMind it.\n");
    // Waiting would end in an index in memory, and so in an answer.
    assert_eq!(hook(&sandbox, "after-tool", reading(&sandbox, "app.txt")), "");
    drop(lock);
    assert!(hook(&sandbox, "after-tool", reading(&sandbox, "app.txt")).contains("Mind it."));
}
