//! The MCP server, spoken to line by line. `outside/mcp_sdk.py` does so through the official SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, each, eventually};

pub struct Client {
    pub server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    fn spawn(sandbox: &Sandbox, line: &str) -> Self {
        let mut server = sandbox.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, last_id: 0 }
    }

    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut client = Self::spawn(sandbox, line);
        client.initialize();
        client
    }

    fn initialize(&mut self) -> Value {
        let reply = self.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "claude-code", "version": "1"}}));
        self.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        reply
    }

    fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        std::iter::repeat_with(|| self.read()).find(|reply| reply["id"] == id).unwrap()
    }

    /// Kills the server, and gives the replies that it had sent whole and that are still unread.
    #[cfg(target_os = "linux")]
    pub fn kill(mut self) -> Vec<Value> {
        assert!(self.server.try_wait().unwrap().is_none(), "the server had ended");
        self.server.kill().unwrap();
        (&mut self.replies).lines().filter_map(|line| serde_json::from_str(&line.ok()?).ok()).collect()
    }

    /// The result or the error of a tool.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let result = &self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"];
        assert_eq!(result["isError"], result["structuredContent"].get("error").is_some(), "{result}");
        result["structuredContent"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

fn routine(id: &str) -> Value {
    json!({"action": "add", "id": id, "title": "Work", "tier": 1, "leverage": 1, "checks": ["test"]})
}

#[test]
fn the_tools_are_few_and_small_and_none_approves_or_takes_a_command() {
    let mut client = Client::start(&Sandbox::empty(), "mcp");
    let reply = client.request("tools/list", json!({}));
    assert!(reply.to_string().len() <= 8000, "{}", reply.to_string().len());
    let tools = reply["result"]["tools"].as_array().unwrap();
    let read_only: Vec<&Value> = tools
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] == true)
        .map(|tool| &tool["name"])
        .collect();
    assert_eq!(
        (tools.len(), json!(read_only)),
        (12, json!(["resume", "search", "show", "context", "list", "plan"]))
    );
    assert!(tools.iter().all(|tool| tool["inputSchema"]["properties"].get("run").is_none()
        && !tool["inputSchema"].to_string().contains("\"approve\"")));
    assert!(tools.iter().all(|tool| tool["annotations"]["openWorldHint"] == false));
    assert_eq!(client.request("tools/call", json!({"name": "approve"}))["error"]["code"], -32602);
}

#[test]
fn it_speaks_both_generations_and_exits_when_its_input_closes() {
    let sandbox = Sandbox::new();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    for falls_back in [false, true] {
        let mut client = Client::spawn(&sandbox, "mcp");
        let discovered = client.request("server/discover", json!({"_meta": meta}));
        assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
        if falls_back {
            assert_eq!(client.initialize()["result"]["protocolVersion"], "2025-06-18");
            assert_eq!(client.call("resume", json!({}))["active"], json!([]));
        } else {
            assert_eq!(
                client.request("tools/call", json!({"name": "resume", "_meta": meta}))["result"]["resultType"],
                "complete"
            );
        }
        drop(client.server.stdin.take());
        assert!(client.server.wait().unwrap().success());
    }
}

#[test]
fn an_agents_day_goes_through_the_same_rules_as_the_command_line() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(
        client.call("task", json!({"action": "add", "title": "x"}))["error"]["code"],
        "LEVERAGE_REQUIRED"
    );
    assert!(
        client.call("task", json!({"action": "add", "titel": "x"}))["error"]["message"]
            .as_str()
            .unwrap()
            .contains("titel")
    );
    client.call("task", json!({"action": "add", "id": "T", "title": "Split", "leverage": 4, "criteria": ["Works"], "files": ["src"]}));
    assert_eq!(
        client.call("task", json!({"action": "set", "id": "T", "set": ["status=done"]}))["error"]["code"],
        "APPROVAL_REQUIRED"
    );
    client.call("propose", json!({"id": "T", "options": ["A", "B"], "recommend": 1}));
    sandbox.json("approve T");
    assert_eq!(client.call("task", json!({"action": "start"}))["id"], "T");
    assert_eq!(sandbox.show("T")["assignee"], "agent:claude");
    client.call("task", json!({"action": "log", "id": "T", "text": "Tables lock."}));
    let note =
        client.call("note", json!({"action": "promote", "origin": "T", "number": 3, "files": ["src"]}));
    assert_eq!(client.call("context", json!({"path": "src/a.rs"}))["notes"][0]["id"], note["id"]);
    assert_eq!(client.call("plan", json!({"validate": ["T", "T"]}))["valid"], false);
    let closing =
        json!({"action": "done", "ids": ["T"], "provenance": "Approved", "impact": 4, "attest": "Seen"});
    assert_eq!(client.call("checkpoint", closing.clone())["error"]["code"], "OPEN_CRITERIA");
    client.call("task", json!({"action": "tick", "id": "T", "numbers": [1]}));
    assert_eq!(client.call("checkpoint", closing)["tasks"][0]["evidence"], "attested");
    let sent = client.call("send", json!({"to": "claude", "text": "Done", "purpose": "reference"}));
    assert_eq!(
        (
            client.call("inbox", json!({}))["total"].clone(),
            client.call("inbox", json!({"ack": [sent["id"]]}))["total"].clone()
        ),
        (json!(1), json!(0))
    );
}

#[test]
fn a_check_runs_only_as_a_person_accepted_it() {
    let mut sandbox = Sandbox::with_settings("[checks]\ntest = 'touch ran'\n");
    let mut client = Client::start(&sandbox, "mcp");
    let done = |id: &str| json!({"action": "done", "ids": [id], "impact": 1});
    ["A", "B"].iter().for_each(|id| drop(client.call("task", routine(id))));
    assert_eq!(client.call("checkpoint", done("A"))["error"]["code"], "TRUST_REQUIRED");
    assert_eq!(client.call("task", json!({"action": "set", "id": "A", "set": ["impact=1"]}))["id"], "A");
    assert_eq!(
        client.call("task", json!({"action": "set", "id": "A", "set": ["status=done"]}))["error"]["code"],
        "TRUST_REQUIRED"
    );
    sandbox.error("--agent claude trust", 3, "PEOPLE_ONLY");
    assert!(!sandbox.path("ran").exists() && sandbox.text("trust").contains("touch ran"));
    assert_eq!(client.call("checkpoint", done("A"))["checks"][0]["exitCode"], 0);
    sandbox.write("galpi.toml", "[checks]\ntest = 'touch other'\n");
    assert_eq!(client.call("checkpoint", done("B"))["error"]["code"], "TRUST_REQUIRED");
    let digest = sandbox.json("trust --dry-run")["digest"].as_str().unwrap().to_owned();
    sandbox.set_variable("GALPI_TRUST", &digest);
    assert_eq!(Client::start(&sandbox, "mcp").call("checkpoint", done("B"))["checks"][0]["exitCode"], 0);
}

#[test]
fn a_long_check_reports_progress_blocks_nothing_and_can_be_cancelled() {
    let sandbox = Sandbox::with_settings("[checks]\ntest = 'sleep 600'\n");
    sandbox.json("trust");
    let mut client = Client::start(&sandbox, "mcp");
    client.send("tools/call", json!({"name": "task", "arguments": routine("T")}));
    let id = client.send("tools/call", json!({"name": "checkpoint", "arguments": {"action": "done", "ids": ["T"], "impact": 1}, "_meta": {"progressToken": "p"}}));
    let progress = std::iter::repeat_with(|| client.read())
        .find(|message| message["method"] == "notifications/progress")
        .unwrap();
    assert_eq!(progress["params"]["message"], "Running test");
    assert_eq!(client.call("show", json!({"id": "T"}))["status"], "staged");
    let children = |client: &Client| {
        let threads = std::fs::read_dir(format!("/proc/{}/task", client.server.id())).into_iter().flatten();
        threads
            .filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("children")).ok())
            .collect::<String>()
    };
    eventually("the check's start", || !cfg!(target_os = "linux") || !children(&client).is_empty());
    client.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    eventually("the check's end", || children(&client).is_empty());
    assert_eq!(
        (&sandbox.show("T")["status"], &sandbox.json("history")["total"]),
        (&json!("staged"), &json!(0))
    );
}

#[test]
fn the_command_line_and_the_server_see_each_other_even_when_the_index_is_deleted() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "mcp");
    sandbox.json("note add Apple");
    assert_eq!(client.call("search", json!({"query": "apple"}))["total"], 1);
    eventually("the index's removal", || std::fs::remove_dir_all(sandbox.path(".galpi")).is_ok());
    client.call("note", json!({"action": "add", "title": "Pear"}));
    sandbox.write("notes/plum.md", "");
    for notes in [sandbox.json("note list"), client.call("list", json!({"what": "notes"}))] {
        assert_eq!(each(&notes["notes"], "title").len(), 3);
    }
}

#[test]
fn no_argument_reaches_outside_the_workspace_and_results_are_bounded() {
    let sandbox = Sandbox::new();
    let secret = sandbox.outside("secret.md");
    std::fs::write(&secret, "hidden").unwrap();
    sandbox.write("README.md", "hidden");
    sandbox.write("notes/long.md", "A line of text.\n".repeat(50_000));
    let mut client = Client::start(&sandbox, "mcp");
    for path in ["../secret.md", secret.to_str().unwrap(), "notes/../../secret.md", "README.md"] {
        assert_eq!(client.call("show", json!({"id": path}))["error"]["code"], "NOT_FOUND");
        assert_eq!(
            client.call("note", json!({"action": "append", "id": path, "body": "x"}))["error"]["code"],
            "NOT_FOUND"
        );
    }
    assert_eq!(
        client.call("note", json!({"action": "add", "title": "x", "files": [secret]}))["error"]["code"],
        "INVALID_VALUE"
    );
    assert_eq!(
        client.call("note", json!({"action": "add", "title": "x", "id": "../x"}))["error"]["code"],
        "INVALID_VALUE"
    );
    assert!(client.call("show", json!({"id": "long"}))["omittedLines"].as_u64().unwrap() > 40_000);
}

#[test]
fn blank_arguments_and_a_clients_own_count_as_left_out() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "mcp");
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    client.call("task", json!({"action": "add", "id": "A", "title": "Apple", "tier": 3, "leverage": 1}));
    client.call("task", json!({"action": "add", "id": "B", "title": "Pear", "tier": 1, "leverage": 1}));
    for (name, meant, field, expected) in [
        ("resume", json!({}), "/next/id", json!("B")),
        ("search", json!({"query": "apple"}), "/total", json!(1)),
        ("show", json!({"id": "A"}), "/title", json!("Apple")),
        ("context", json!({"path": "src"}), "/total", json!(0)),
        ("list", json!({}), "/total", json!(2)),
        ("plan", json!({}), "/valid", json!(true)),
        ("task", json!({"action": "start"}), "/id", json!("B")),
        ("note", json!({"action": "add", "title": "Plum"}), "/title", json!("Plum")),
        ("checkpoint", json!({"action": "stage", "ids": ["B"], "impact": 1}), "/total", json!(1)),
        ("propose", json!({"id": "A", "options": ["x", "y"], "recommend": 1}), "/id", json!("A")),
        ("send", json!({"to": "kim", "text": "Hello"}), "/purpose", json!("work")),
        ("inbox", json!({}), "/total", json!(0)),
    ] {
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        for uses_null in [false, true].into_iter().take(if name == "task" { 1 } else { 2 }) {
            let mut arguments = json!({"wait_for_previous": true});
            for (key, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
                let blanks = json!({"string": "", "array": [], "integer": 0, "boolean": false});
                let blank = if uses_null {
                    &Value::Null
                } else {
                    blanks.get(schema["type"].as_str().unwrap()).unwrap()
                };
                arguments[key] = meant.get(key).unwrap_or(blank).clone();
            }
            let reply = client.call(name, arguments);
            assert_eq!(reply.pointer(field), Some(&expected), "{name}: {reply}");
        }
    }
}

#[test]
fn an_argument_that_does_not_apply_is_refused_and_nothing_is_done() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "mcp");
    client.call("task", routine("T"));
    let files = sandbox.files();
    for (name, arguments, unused) in [
        ("task", json!({"action": "edit", "id": "T", "title": "New", "body": "New"}), "`title`"),
        ("task", json!({"action": "set", "id": "T", "set": ["tier=2"], "deadline": "friday"}), "`deadline`"),
        ("task", json!({"action": "start", "take": true}), "`take`"),
        ("checkpoint", json!({"action": "stage", "ids": ["nothing"], "dryRun": true}), "`dryRun`"),
        ("checkpoint", json!({"action": "done", "ids": ["T"], "run": ["touch ran"]}), "`run`"),
        ("checkpoint", json!({"action": "recheck", "keepOpen": true}), "`keepOpen`"),
        ("list", json!({"what": "notes", "ready": true}), "`ready`"),
        ("inbox", json!({"of": "kim"}), "`of`"),
    ] {
        let error = &client.call(name, arguments)["error"];
        assert!(error["code"] == "USAGE" && error["message"].as_str().unwrap().contains(unused), "{error}");
    }
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_note_takes_what_the_command_line_gives_it() {
    let sandbox = Sandbox::new();
    let note = json!({"action": "add", "title": "Won", "kind": "rule", "pinned": true, "aliases": ["원"]});
    Client::start(&sandbox, "mcp").call("note", note);
    let shown = sandbox.show("원");
    assert_eq!((&shown["noteKind"], &shown["pinned"]), (&json!("rule"), &json!(true)));
}

#[test]
fn a_hint_is_a_tool_call_that_works() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Held --id T --assignee lee");
    let mut client = Client::start(&sandbox, "mcp");
    for (refused, code) in [
        (json!({"action": "start", "id": "T"}), "HELD"),
        (json!({"action": "add", "title": "It's \"new\"", "tags": ["a", "b"]}), "LEVERAGE_REQUIRED"),
    ] {
        let error = &client.call("task", refused)["error"];
        assert_eq!(error["code"], code);
        let (_, call) = error["hint"].as_str().unwrap().rsplit_once("task {").unwrap();
        let reply = client.call("task", serde_json::from_str(&format!("{{{call}")).unwrap());
        assert!(reply["id"].is_string(), "{reply}");
    }
}
