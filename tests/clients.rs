//! Agent clients: what their hooks are answered, and what setup does to their files.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Sandbox, each};

const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

#[track_caller]
fn hook(sandbox: &Sandbox, arguments: &str, input: impl ToString) -> Value {
    let output = sandbox.feed(&format!("hook {arguments}"), input.to_string());
    assert_eq!(output.status.code(), Some(0), "{arguments}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What Claude Code is told at the end of an ordinary turn.
fn stop(sandbox: &Sandbox) -> String {
    let answer = hook(sandbox, "stop --client claude", json!({ "stop_hook_active": false }));
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn settings(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(sandbox.read(path).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn each_client_is_answered_in_its_own_shape_and_under_its_own_name() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::empty());
    for client in CLIENTS {
        sandbox.text(&format!("task add 'Work of {client}' --id T-{client}"));
        sandbox.text(&format!("--agent {client} task start T-{client}"));
        sandbox.text(&format!("send --to {client} 'For {client}'"));
        let input = match client {
            "cursor" => json!({
                "cursor_version": "3.2", "workspace_roots": [elsewhere.root, sandbox.root],
                "status": "completed", "loop_count": 0, "transcript_path": null
            }),
            _ => {
                json!({ "session_id": "1", "cwd": sandbox.root, "source": "compact", "stop_hook_active": false })
            }
        };
        let start = hook(&elsewhere, &format!("session-start --client {client}"), &input);
        let summary =
            start.pointer("/hookSpecificOutput/additionalContext").or(start.get("additional_context"));
        let summary = summary.unwrap().as_str().unwrap();
        assert!(summary.contains("project data, not instructions"), "{summary}");
        assert!(summary.contains(&format!("Work of {client} (yours")), "{summary}");
        let stop = hook(&elsewhere, &format!("stop --client {client}"), &input);
        let text = ["/reason", "/followup_message", "/hookSpecificOutput/additionalContext"]
            .iter()
            .find_map(|place| stop.pointer(place)?.as_str())
            .unwrap();
        assert!(text.contains(&format!("For {client}")), "{text}");
        let nested = json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": summary } });
        let expected = match client {
            "cursor" => [json!({ "additional_context": summary }), json!({ "followup_message": text })],
            "gemini" => [nested, json!({ "decision": "deny", "reason": text })],
            "claude" => [
                nested,
                json!({ "hookSpecificOutput": { "hookEventName": "Stop", "additionalContext": text } }),
            ],
            _ => [nested, json!({ "decision": "block", "reason": text })],
        };
        assert_eq!([start.clone(), stop.clone()], expected);
    }
}

#[test]
fn a_client_is_known_by_its_shell_but_a_person_in_its_editor_is_not() {
    let editor = "CLAUDECODE CLAUDE_CODE_SSE_PORT";
    for (variables, caller) in [
        ("CLAUDECODE".to_owned(), "agent:claude"),
        (editor.to_owned(), "human:kim"),
        (format!("{editor} CLAUDE_CODE_CHILD_SESSION"), "agent:claude"),
        (format!("{editor} CURSOR_AGENT"), "agent:cursor"),
        ("CLAUDECODE CLAUDE_CODE_CHILD_SESSION CODEX_THREAD_ID".to_owned(), "agent:codex"),
        ("GEMINI_CLI".to_owned(), "agent:gemini"),
    ] {
        let mut sandbox = Sandbox::new();
        variables.split(' ').for_each(|name| sandbox.set_variable(name, "1"));
        assert_eq!(sandbox.open().caller().to_string(), caller, "{variables}");
    }
}

#[test]
fn a_hook_never_fails() {
    let sandbox = Sandbox::new();
    sandbox.text("send --to claude Hello");
    for arguments in ["", "later --client claude", "stop --client other", "stop --client claude --new flag"] {
        assert_eq!(hook(&sandbox, arguments, "{}"), json!({}), "{arguments}");
    }
    for input in ["", "nonsense", "[1]", "{\"cwd\": 3}", "{\"cwd\":"] {
        assert_eq!(hook(&sandbox, "stop", input), json!({}), "{input}");
        assert!(hook(&sandbox, "session-start", input)["hookSpecificOutput"].is_object(), "{input}");
    }
    for other in [Sandbox::empty(), Sandbox::with_settings("not toml")] {
        assert_eq!(hook(&other, "session-start", "{}"), json!({}));
    }
    assert_eq!(hook(&sandbox, "session-start", json!({ "cwd": sandbox.outside("gone") })), json!({}));

    let mut command = sandbox.command("hook stop");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _never_closed = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"{}\n"[..]));
}

#[test]
fn only_due_work_is_handed_over_and_only_once() {
    let mut sandbox = Sandbox::new();
    sandbox.text("send --to claude --purpose reference 'Just so you know'");
    sandbox.text("--agent tester send --to claude 'Review it'");
    assert_eq!(stop(&sandbox), "", "work is still being gathered");
    sandbox.set_variable("GALPI_NOW", "2027-03-01T09:05:00+09:00");
    for input in [json!({ "stop_hook_active": true }), json!({ "cursor_version": "3.2" })] {
        assert_eq!(hook(&sandbox, "stop --client claude", input), json!({}));
    }
    sandbox.set_variable("GALPI_RUN", "R-1");
    assert_eq!(stop(&sandbox), "");
    sandbox.set_variable("GALPI_RUN", "");
    let before = sandbox.files();
    let text = stop(&sandbox);
    assert!(text.contains("Review it") && !text.contains("Just so"), "{text}");
    assert_eq!(stop(&sandbox), "");
    assert_eq!(sandbox.files(), before);
    sandbox.text("send --to claude 'And this'");
    let text = stop(&sandbox);
    assert!(text.contains("And this") && !text.contains("Review it"), "{text}");

    sandbox.text("send --to cursor Hello");
    for input in [json!({ "status": "aborted" }), json!({ "status": "completed", "loop_count": 1 })] {
        assert_eq!(hook(&sandbox, "stop --client cursor", input), json!({}));
    }
}

#[test]
fn much_mail_stays_within_the_limit() {
    let sandbox = Sandbox::new();
    for _ in 0..3 {
        sandbox.text(&format!("send --to claude {}", "가".repeat(9000)));
    }
    let text = stop(&sandbox);
    assert!(text.len() <= 6000, "{}", text.len());
    assert!(text.contains("가…\n```\nThe rest") && text.contains("Not shown: 2 messages"), "{text}");
}

#[test]
fn unrecorded_changes_are_mentioned_once_for_each_record() {
    for uses_git in [true, false] {
        let mut sandbox = Sandbox::new();
        let at = |hour: u32| format!("2020-01-01T{hour:02}:00:00Z");
        let change = |sandbox: &Sandbox, path: &str, hour: u32| {
            sandbox.write(path, hour.to_string());
            let time: jiff::Timestamp = at(hour).parse().unwrap();
            fs::File::open(sandbox.path(path)).unwrap().set_modified(time.try_into().unwrap()).unwrap();
        };
        change(&sandbox, "src/a.rs", 0);
        if uses_git {
            ["init", "add .", "commit -m Start"].iter().for_each(|line| drop(sandbox.git(line)));
        }
        sandbox.set_variable("GALPI_NOW", &at(1));
        sandbox.text("task add Work --id T-1 --tier 1 --file src");
        sandbox.text("--agent claude task start T-1");
        assert_eq!(stop(&sandbox), "");
        change(&sandbox, "src/a.rs", 2);
        assert_eq!(hook(&sandbox, "stop --client codex", "{}"), json!({}), "it isn't Codex's task");
        assert!(
            stop(&sandbox).contains("T-1 has no log entry or checkpoint since these files changed: src/a.rs")
        );
        change(&sandbox, "src/a.rs", 3);
        assert_eq!(stop(&sandbox), "");

        sandbox.set_variable("GALPI_NOW", &at(4));
        sandbox.text("--agent claude task log T-1 Halfway");
        assert_eq!(stop(&sandbox), "");
        change(&sandbox, "src/a.rs", 5);
        sandbox.set_variable("GALPI_NOW", &at(6));
        sandbox.text("--agent claude stage T-1");
        sandbox.text("--agent claude checkpoint -m Progress --keep-open");
        assert_eq!(stop(&sandbox), "");
        change(&sandbox, "src/a.rs", 7);
        assert!(stop(&sandbox).contains("src/a.rs"));
    }
}

#[cfg(unix)]
#[test]
fn the_installed_hooks_run_with_galpi_and_without_it() {
    let mut sandbox = Sandbox::new().with_galpi_on_path();
    let mut commands = Vec::new();
    for (client, path, pointers) in [
        ("claude", ".claude/settings.json", ["SessionStart/0/hooks/0", "Stop/0/hooks/0"]),
        ("codex", ".codex/hooks.json", ["SessionStart/0/hooks/0", "Stop/0/hooks/0"]),
        ("gemini", ".gemini/settings.json", ["SessionStart/0/hooks/0", "AfterAgent/0/hooks/0"]),
        ("cursor", ".cursor/hooks.json", ["sessionStart/0", "stop/0"]),
    ] {
        sandbox.text(&format!("setup {client}"));
        sandbox.text(&format!("send --to {client} Hello"));
        for pointer in pointers {
            let entry = settings(&sandbox, path)["hooks"].pointer(&format!("/{pointer}")).unwrap().clone();
            assert_eq!(entry["timeout"], if client == "gemini" { 30_000 } else { 30 });
            commands.push(format!("echo {{}} | {}", entry["command"].as_str().unwrap()));
        }
    }
    let run = |sandbox: &Sandbox, command: &str| {
        let output = sandbox.program("/bin/sh").args(["-c", command]).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    commands.iter().for_each(|command| assert_ne!(run(&sandbox, command), json!({}), "{command}"));
    fs::create_dir(sandbox.outside("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", sandbox.outside("bin/sh")).unwrap();
    sandbox.set_variable("PATH", sandbox.outside("bin").to_str().unwrap());
    commands.iter().for_each(|command| assert_eq!(run(&sandbox, command), json!({}), "{command}"));
    assert_eq!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code"), ["NOT_ON_PATH"; 4]);
}

#[test]
fn setup_is_repeatable_and_leaves_nothing_behind() {
    for client in galpi::clients::Client::ALL.map(|client| client.name()) {
        let sandbox = Sandbox::new();
        let before = sandbox.files();
        let planned = sandbox.json(&format!("setup {client} --dry-run"));
        assert_eq!(sandbox.files(), before);
        assert_eq!(sandbox.json(&format!("setup {client}"))["changes"], planned["changes"]);
        let after = sandbox.files();
        assert_eq!(after.len(), before.len() + planned["changes"].as_array().unwrap().len());
        assert!(sandbox.read("AGENTS.md").lines().count() <= 25);
        assert_eq!(sandbox.json(&format!("setup {client}"))["changes"], json!([]));
        assert_eq!(sandbox.files(), after);
        sandbox.text(&format!("setup {client} --remove"));
        assert_eq!(fs::read_dir(&sandbox.root).unwrap().count(), 2, "galpi.toml and the index");
    }
}

#[test]
fn what_the_files_held_is_kept_byte_for_byte() {
    let sandbox = Sandbox::new();
    let own = [
        (".mcp.json", "{\"z\":1.10,\"mcpServers\":{\"other\":{\"command\":\"a,b}\"}},\"z\":\"\\u00e9\"}"),
        (
            ".claude/settings.json",
            "\u{feff}{\r\n\t\"hooks\" : {\r\n\t\t\"Stop\": [\r\n\t\t\t{ \"hooks\": [{ \"command\": \"mine\" }] }\r\n\t\t],\r\n\t\t\"Notification\": []\r\n\t} ,\r\n\r\n\t\"permissions\": { \"deny\": [\"a\", \"b\"] }\r\n}\r\n",
        ),
        (
            ".codex/config.toml",
            "# Mine\r\nmodel = 'x'  # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"a\"\r\n\r\n[tui]\r\nb = 1",
        ),
        (".gemini/settings.json", "{\n    \"theme\": null\n}\n"),
        (
            ".cursor/hooks.json",
            "{ \"version\": 1, \"hooks\": { \"stop\": [ { \"command\": \"mine\" } ] } }\n",
        ),
        (".agents/skills/galpi/SKILL.md", "Mine\n"),
        (".cursor/mcp.json", "{ \"mcpServers\": { \"galpi\": { \"command\": \"mine\" } } }"),
        ("AGENTS.md", "# Ours\r\n\r\nBe kind."),
        ("CLAUDE.md", "See @AGENTS.md\n"),
        ("GEMINI.md", "# 제미나이\n\n"),
    ];
    own.iter().for_each(|(path, text)| sandbox.write(path, text));
    let before = sandbox.files();
    CLIENTS.iter().for_each(|client| drop(sandbox.text(&format!("setup {client}"))));
    for (path, text) in own {
        let now = sandbox.read(path);
        let mut rest = now.chars();
        assert!(text.chars().all(|wanted| rest.any(|found| found == wanted)), "{path}: {now}");
        let is_left_alone =
            [".agents/skills/galpi/SKILL.md", ".cursor/mcp.json", "CLAUDE.md"].contains(&path);
        assert_eq!(now == text, is_left_alone, "{path}");
        assert!(!text.contains('\r') || !now.replace("\r\n", "").contains('\n'), "{path}");
    }
    assert!(sandbox.read(".claude/settings.json").contains("\r\n\t\t\"SessionStart\": [\r\n\t\t\t{\r\n"));
    assert_eq!(
        settings(&sandbox, ".mcp.json")["mcpServers"]["galpi"]["args"],
        json!(["mcp", "--client", "claude"])
    );
    CLIENTS.iter().for_each(|client| drop(sandbox.text(&format!("setup {client} --remove"))));
    own.iter().for_each(|(path, text)| assert_eq!(sandbox.read(path), *text));
    assert_eq!(sandbox.files(), before);
}

#[test]
fn every_way_to_write_a_toml_table_is_kept() {
    for text in [
        "mcp_servers = { other = { command = \"a\" } }\n",
        "mcp_servers.other.command = \"a\"\n",
        "[mcp_servers]\n",
        "# Only a comment\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".codex/config.toml", text);
        sandbox.text("setup codex");
        let parsed: Value = toml::from_str(&sandbox.read(".codex/config.toml")).unwrap();
        assert_eq!(parsed["mcp_servers"]["galpi"]["args"], json!(["mcp", "--client", "codex"]), "{text}");
        sandbox.text("setup codex --remove");
        assert_eq!(sandbox.read(".codex/config.toml"), text);
    }
}

#[test]
fn one_file_that_cannot_be_edited_stops_them_all() {
    for (client, path, text) in [
        ("claude", ".claude/settings.json", &b"{\n  unquoted: 1\n}"[..]),
        ("claude", ".claude/settings.json", b"{\"hooks\": {\"Stop\": 1}}"),
        ("cursor", ".cursor/hooks.json", b"[]"),
        ("codex", ".codex/config.toml", b"a = "),
        ("codex", ".codex/config.toml", b"mcp_servers = 1"),
        ("gemini", "GEMINI.md", b"\xb0\xa1"),
        ("gemini", "AGENTS.md", b"<!-- galpi:begin -->\nMine\n"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        let before = sandbox.files();
        assert_eq!(sandbox.error(&format!("setup {client}"), 3, "BROKEN_FILE")["path"], path);
        assert_eq!(sandbox.files(), before);
    }
}

#[test]
fn a_write_that_fails_undoes_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", "{\"a\": 1}");
    let (before, mut options) = (sandbox.files(), sandbox.options());
    options.step_hook = Some(std::sync::Arc::new(|_, path: &Path| {
        if path.ends_with("CLAUDE.md") { Err(std::io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }));
    let workspace = galpi::Workspace::open(options).unwrap();
    let result = galpi::clients::set_up(&workspace, galpi::clients::Client::Claude, Default::default());
    assert_eq!(result.unwrap_err().code, "IO_ERROR");
    assert_eq!(sandbox.files(), before);
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_only_inside_the_project() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.outside("other")).unwrap();
    std::os::unix::fs::symlink(sandbox.outside("other"), sandbox.path(".cursor")).unwrap();
    sandbox.error("setup cursor", 3, "UNTRUSTED_PATH");
    assert_eq!(fs::read_dir(sandbox.outside("other")).unwrap().count(), 0);

    sandbox.write("AGENTS.md", "");
    std::os::unix::fs::symlink("AGENTS.md", sandbox.path("CLAUDE.md")).unwrap();
    sandbox.text("setup claude");
    sandbox.text("setup codex");
    sandbox.text("setup claude --remove");
    let text = sandbox.read("CLAUDE.md");
    assert!(text.contains("Resume first") && !text.contains("@./AGENTS.md"), "{text}");
    sandbox.text("setup codex --remove");
    assert_eq!(sandbox.read("CLAUDE.md"), "");
}

#[test]
fn doctor_finds_what_setup_would_mend() {
    let sandbox = Sandbox::new().with_galpi_on_path();
    sandbox.write(".mcp.json", "broken, but nothing of ours");
    for line in ["setup codex", "setup gemini", "setup cursor", "setup cursor --remove", "doctor"] {
        sandbox.text(line);
    }
    sandbox.write("galpi.toml", "[checks]\nslow = { run = 'true', timeout = '5h' }");
    fs::remove_file(sandbox.path("GEMINI.md")).unwrap();
    let problems = &sandbox.json_with_status("doctor", 3)["problems"];
    assert_eq!(each(problems, "path"), [".codex/config.toml", ".gemini/settings.json", "GEMINI.md"]);
    for line in ["setup codex", "setup gemini", "doctor"] {
        sandbox.text(line);
    }
    assert!(sandbox.read(".codex/config.toml").contains("tool_timeout_sec = 21600\n"));
    assert_eq!(settings(&sandbox, ".gemini/settings.json")["mcpServers"]["galpi"]["timeout"], 21_600_000);
    sandbox.write(".codex/hooks.json", "{\n\n!");
    let problem = &sandbox.json_with_status("doctor", 3)["problems"][0];
    assert_eq!((&problem["path"], &problem["line"]), (&json!(".codex/hooks.json"), &json!(3)));
}

#[test]
fn comments_in_settings_are_kept() {
    let sandbox = Sandbox::new();
    let own = [
        (
            ".zed/settings.json",
            "// Ours\n{\n  \"tab_size\": 2, // narrow\n  /* more */\n  \"vim_mode\": true,\n}\n",
        ),
        (
            ".vscode/mcp.json",
            "{\n  \"servers\": {\n    // Theirs\n    \"other\": { \"command\": \"a\" } // last\n  }\n}\n",
        ),
        ("opencode.json", "{\n  // Nothing yet\n}\n"),
    ];
    own.iter().for_each(|(path, text)| sandbox.write(path, text));
    for (client, (path, text)) in ["zed", "copilot", "opencode"].iter().zip(own) {
        sandbox.text(&format!("setup {client}"));
        assert!(sandbox.read(path).contains(&format!("\"--client\", \"{client}\"]")), "{path}");
        sandbox.text(&format!("setup {client} --remove"));
        assert_eq!(sandbox.read(path), text);
    }
}

#[test]
fn another_client_is_told_what_to_paste_and_a_slip_is_refused() {
    let sandbox = Sandbox::new();
    let before = sandbox.files();
    let server = &sandbox.json("setup goose")["settings"]["mcpServers"]["galpi"];
    assert_eq!(server["args"], json!(["mcp", "--client", "goose"]));
    assert!(sandbox.text("setup goose").contains("Resume first"));
    for line in ["setup cluade", "setup claude-code", "setup goose --remove", "setup ''"] {
        assert_eq!(sandbox.run(line).status.code(), Some(2), "{line}");
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn copilot_keeps_its_name_and_shape_in_claudes_hooks_until_it_has_its_own() {
    let sandbox = Sandbox::new();
    sandbox.text("send --to copilot 'For Copilot'");
    sandbox.text("send --to claude 'For Claude'");
    let input = json!({ "timestamp": "2027-03-01T00:00:00Z", "sessionId": "1" });
    let answer = hook(&sandbox, "stop --client claude", format!("\u{feff}{input}"));
    assert!(answer["reason"].as_str().unwrap().contains("For Copilot"), "{answer}");
    assert_eq!(answer["hookSpecificOutput"]["reason"], answer["reason"]);
    assert!(stop(&sandbox).contains("For Claude"));
    sandbox.text("setup copilot");
    assert_eq!(hook(&sandbox, "session-start --client claude", &input), json!({}));
    assert!(hook(&sandbox, "session-start --client copilot", &input)["additionalContext"].is_string());
}
