//! What the worktrees of one repository share, wherever the repository itself is kept.

use serde_json::json;

use crate::git::{commit, repository};
use crate::mcp::Client;
use crate::support::{Sandbox, each};

fn with_a_task() -> Sandbox {
    let sandbox = repository();
    sandbox.write("galpi.toml", "[checks]\nok = 'true'\n");
    sandbox.json("task add Work --id T --tier 1 --check ok");
    commit(&sandbox);
    sandbox
}

fn require_shared(sandbox: &Sandbox, one: &str, other: &str) {
    sandbox.json(&format!("-C {one} send --to bot Hello"));
    sandbox.json(&format!("-C {other} send --to bot Again"));
    for folder in [one, other] {
        assert_eq!(sandbox.json(&format!("-C {folder} --agent bot inbox"))["total"], 2);
    }

    sandbox.json(&format!("-C {one} --agent ann task start T"));
    assert_eq!(sandbox.json(&format!("-C {other} task list --ready"))["total"], 0);
    let listed = &sandbox.json(&format!("-C {other} task list"))["tasks"][0];
    assert_eq!((&listed["ready"], &listed["heldElsewhere"]["by"]), (&json!(false), &json!("agent:ann")));
    assert!(sandbox.text(&format!("-C {other} show T")).contains("it is held by agent:ann in the worktree"));
    for line in ["task start T", "done T", "set T status=blocked"] {
        sandbox.error(&format!("-C {other} --agent bot {line}"), 3, "HELD");
    }

    let hint = sandbox.error(&format!("-C {other} task release T"), 3, "HELD")["hint"].clone();
    sandbox.json(hint.as_str().unwrap().split_once("galpi ").unwrap().1);
    assert_eq!(sandbox.json(&format!("-C {other} task list --ready"))["total"], 1);

    let mut client = Client::start(sandbox, &format!("-C {other} mcp"));
    let done = json!({"action": "done", "ids": ["T"], "take": true});
    sandbox.json(&format!("-C {one} trust"));
    sandbox.json(&format!("-C {other} trust --revoke"));
    assert_eq!(client.call("checkpoint", done.clone())["error"]["code"], "TRUST_REQUIRED");
    sandbox.json(&format!("-C {one} trust"));
    assert_eq!(client.call("checkpoint", done)["tasks"][0]["evidence"], "verified");
}

#[test]
fn those_of_an_ordinary_repository_share_mail_claims_and_trust() {
    let sandbox = with_a_task();
    sandbox.git("worktree add -q ../other");
    require_shared(&sandbox, ".", "../other");
}

#[test]
fn so_do_those_of_a_bare_repository() {
    let sandbox = with_a_task();
    sandbox.git("clone -q --bare . ../bare.git");
    for name in ["one", "other"] {
        sandbox.git(&format!("-C ../bare.git worktree add -q ../{name}"));
    }
    require_shared(&sandbox, "../one", "../other");
}

#[test]
fn and_those_of_a_submodule() {
    let sandbox = with_a_task();
    sandbox.git("init -q ../outer");
    sandbox.git("-C ../outer -c protocol.file.allow=always submodule add -q ../project inner");
    sandbox.git("-C ../outer/inner worktree add -q ../../other");
    require_shared(&sandbox, "../outer/inner", "../other");
}

#[test]
fn gits_reason_is_shown_when_it_refuses_the_repository() {
    let mut sandbox = with_a_task();
    // Git's own switch for trying `safe.directory` without a second user.
    sandbox.set_variable("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    assert!(sandbox.text("done T").contains("dubious ownership"));
    let problems = &sandbox.json_with_status("doctor", 3)["problems"];
    assert_eq!(each(problems, "code"), ["GIT_REFUSED"]);
}

/// A server in the main checkout, whose agent has started the task and broken it in a worktree.
fn entered_worktree(is_started: bool) -> (Sandbox, Client, String) {
    let sandbox = repository();
    sandbox.write("galpi.toml", "[checks]\ntest = 'grep -q good app.txt'\n");
    sandbox.write("app.txt", "good\n");
    sandbox.write(".gitignore", ".claude\n");
    sandbox.json("task add Work --id T --tier 1 --check test");
    sandbox.json("trust");
    commit(&sandbox);
    let mut client = Client::start(&sandbox, "mcp");
    client.call(
        if is_started { "task" } else { "list" },
        if is_started { json!({"action": "start", "id": "T"}) } else { json!({}) },
    );
    sandbox.git("worktree add -q .claude/worktrees/x");
    sandbox.write(".claude/worktrees/x/app.txt", "bad\n");
    let folder = sandbox.path(".claude/worktrees/x").display().to_string();
    (sandbox, client, folder)
}

#[test]
fn checks_run_in_the_folder_that_the_agent_gives_and_it_is_asked_if_that_is_in_doubt() {
    for is_started in [false, true] {
        let (sandbox, mut client, folder) = entered_worktree(is_started);
        let mut done =
            |cwd: &str| client.call("checkpoint", json!({"action": "done", "ids": ["T"], "cwd": cwd}));
        assert_eq!(done("")["error"]["code"], "WHICH_WORKTREE");
        assert_eq!(done(sandbox.outside("home").to_str().unwrap())["error"]["code"], "NOT_A_WORKTREE");
        assert_eq!(done(&folder)["error"]["code"], "CHECK_FAILED");
        sandbox.write(".claude/worktrees/x/app.txt", "good, better\n");
        assert_eq!(done("")["tasks"][0]["evidence"], "verified");
        assert_eq!(client.call("list", json!({}))["tasks"], json!([]));
        // The main checkout doesn't have that work yet.
        assert_eq!(sandbox.show("T")["evidence"], if is_started { "stale" } else { "none" });
    }
}

#[test]
fn a_hook_tells_the_server_where_the_agent_works() {
    let done = json!({"action": "done", "ids": ["T"]});
    for event in ["before-tool", "session-start"] {
        let (sandbox, mut client, folder) = entered_worktree(true);
        let input = json!({"cwd": folder, "tool_name": "mcp__galpi__checkpoint", "tool_input": done});
        sandbox.feed(&format!("hook {event} --client claude"), input.to_string());
        if event == "before-tool" {
            // Another subagent's hook comes between.
            sandbox.feed(
                "hook before-tool",
                json!({"cwd": sandbox.root, "tool_name": "mcp__galpi__list"}).to_string(),
            );
        }
        assert_eq!(client.call("checkpoint", done.clone())["error"]["code"], "CHECK_FAILED", "{event}");
    }
}
