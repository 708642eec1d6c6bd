//! A session that is cut off can be continued, from git and from the trail, which stays private.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::evidence::project;
use crate::git::commit;
use crate::support::{Sandbox, each};
use crate::unasked::hook;

const REQUEST: &str = "Add cursor paging to the orders list";
const ERROR: &str = "AssertionError: 2 != 3";
const WORDS: &str = "The encoder is written; decode is next.";

fn in_hand() -> Sandbox {
    let sandbox = project();
    sandbox.json("task add Paging --id T --tier 1 --criterion 'Cursors are opaque'");
    commit(&sandbox);
    sandbox.json("--agent claude task start T");
    sandbox
}

fn edit(sandbox: &Sandbox, client: &str, path: &str) -> (&'static str, Value) {
    sandbox.write(path, "one\ntwo\n");
    let (tool, input) = match client {
        "codex" => {
            ("apply_patch", json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n+CONTENT\n")}))
        }
        "gemini" => ("write_file", json!({"file_path": path, "content": "CONTENT"})),
        _ => ("Write", json!({"file_path": sandbox.path(path), "content": "CONTENT"})),
    };
    ("after-tool", json!({"tool_name": tool, "tool_input": input}))
}

fn shell(client: &str, command: &str, exit: i32, output: &str) -> (&'static str, Value) {
    let told = if exit == 0 { String::new() } else { format!("\nExit Code: {exit}") };
    let (event, mut input) = match (client, exit) {
        ("claude", 0) => ("after-tool", json!({"tool_response": {"stdout": output, "stderr": ""}})),
        ("claude", _) => ("tool-failed", json!({"error": format!("Exit code {exit}\n{output}")})),
        ("codex", _) => ("after-tool", json!({"tool_response": output})),
        ("gemini", _) => (
            "after-tool",
            json!({"tool_response": {"llmContent": format!("Output: {output}{told}\nProcess Group PGID: 7")}}),
        ),
        _ => ("after-tool", json!({"tool_output": json!({"exitCode": exit, "output": output}).to_string()})),
    };
    (input["tool_name"], input["tool_input"]) = ("Bash".into(), json!({"command": command}));
    (event, input)
}

fn send(sandbox: &Sandbox, client: &str, session: &str, (event, mut input): (&str, Value)) -> String {
    input["session_id"] = session.into();
    hook(sandbox, &format!("{event} --client {client}"), input)
}

fn asking(text: &str) -> (&'static str, Value) {
    ("prompt", json!({"prompt": text}))
}

fn saying(client: &str) -> (&'static str, Value) {
    match client {
        "cursor" => ("response", json!({"text": WORDS})),
        "gemini" => ("stop", json!({"prompt_response": WORDS, "stop_hook_active": true})),
        _ => ("stop", json!({"last_assistant_message": WORDS, "stop_hook_active": true})),
    }
}

fn failing(client: &str) -> (&'static str, Value) {
    shell(client, "pytest -q", 1, &format!("E   {ERROR}\n3 failed, 9 passed"))
}

fn trail_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let folder = sandbox.json("trail")["folder"].as_str().unwrap().to_owned();
    let all = walkdir::WalkDir::new(folder).into_iter().flatten().map(|entry| entry.into_path());
    all.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).collect()
}

fn kept(sandbox: &Sandbox) -> String {
    trail_files(sandbox).iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn git_alone_tells_the_branch_the_commits_and_what_is_newer_than_the_log() {
    let sandbox = in_hand();
    sandbox.write("first.py", "1\n");
    commit(&sandbox);
    sandbox.json("set T files=first.py");
    sandbox.json("task log T 'It works'");
    std::thread::sleep(std::time::Duration::from_millis(20));
    sandbox.write("app.txt", "one\ntwo\n");
    sandbox.write("src/new.py", "1\n2\n3\n");
    let summary = sandbox.text("--agent claude resume");
    for words in [
        "On main, with 1 commit since T began",
        "newer than the last log entry",
        "app.txt +2 -1",
        "src/new.py +3 (new)",
        "first read the changes",
    ] {
        assert!(summary.contains(words), "{words}: {summary}");
    }

    assert!(hook(&sandbox, "stop", json!({})).contains("app.txt"));
    sandbox.json("--agent claude task release T");
    assert!(sandbox.text("resume").contains("with changes and no task"));
    commit(&sandbox);
    assert_eq!(sandbox.json("resume")["checkout"], Value::Null);
}

#[test]
fn each_clients_session_cut_off_at_any_event_leaves_what_was_known_by_then() {
    for client in ["claude", "codex", "gemini", "cursor"] {
        let sandbox = in_hand();
        send(&sandbox, client, "s", ("session-start", json!({})));
        let steps: [(&dyn Fn() -> (&'static str, Value), Value); 8] = [
            (
                &|| asking(REQUEST),
                json!({"request": REQUEST, "edited": [], "failure": null, "lastWords": null}),
            ),
            (&|| edit(&sandbox, client, "a.py"), json!({"edited": ["a.py"]})),
            (&|| saying(client), json!({"lastWords": WORDS})),
            (&|| asking("Yes, go on."), json!({})),
            (&|| failing(client), json!({"failure": "pytest -q"})),
            (&|| shell(client, "grep -r cursor .", 1, ""), json!({})),
            (&|| edit(&sandbox, client, "b.py"), json!({"edited": ["b.py", "a.py"]})),
            (&|| shell(client, "python -m pytest 2>&1 | tail -3", 0, "12 passed"), json!({"failure": null})),
        ];
        let mut known = serde_json::Map::new();
        for (step, learned) in steps {
            send(&sandbox, client, "s", step());
            // The next write is torn.
            let file = &trail_files(&sandbox)[0];
            fs::write(file, fs::read_to_string(file).unwrap() + "\n{\"time\":\"20").unwrap();
            known.extend(learned.as_object().unwrap().clone());
            let mut session = sandbox.json("--agent other resume")["sessions"][0].clone();
            if session["failure"].is_object() {
                assert!(
                    session["failure"]["error"]
                        .as_str()
                        .unwrap()
                        .ends_with(&format!("{ERROR}\n3 failed, 9 passed")),
                    "{session}"
                );
                session["failure"] = session["failure"]["command"].clone();
            }
            assert!(
                known.iter().all(|(field, value)| session[field] == *value),
                "{client}: {known:?} {session}"
            );
        }
        assert!(!kept(&sandbox).contains("CONTENT"));
    }
}

#[test]
fn another_client_continues_and_a_handoff_ends_it() {
    let sandbox = in_hand();
    for step in
        [asking(REQUEST), edit(&sandbox, "claude", "a.py"), failing("claude"), ("session-end", json!({}))]
    {
        send(&sandbox, "claude", "s", step);
    }
    let summary = send(&sandbox, "codex", "t", ("session-start", json!({})));
    assert!(
        [REQUEST, ERROR, "claude ended", "a.py"].iter().all(|words| summary.contains(words)),
        "{summary}"
    );
    assert!(sandbox.text("--agent claude resume").contains("first make `pytest -q` pass"));
    for budget in [200, 500, 900, 1500] {
        assert!(
            ["", "--json"]
                .iter()
                .all(|form| sandbox.text(&format!("resume {form} --budget {budget}")).len() <= budget)
        );
    }
    send(&sandbox, "codex", "t", asking("continue"));
    send(&sandbox, "codex", "t", edit(&sandbox, "codex", "b.py"));
    let summary = send(&sandbox, "codex", "t", ("session-start", json!({"source": "compact"})));
    assert!(
        [REQUEST, ERROR, "before it was compacted"].iter().all(|words| summary.contains(words))
            && !summary.contains("claude ended"),
        "{summary}"
    );
    sandbox.json("task log T --handoff 'Decode is next'");
    assert_eq!(sandbox.json("resume")["sessions"], Value::Null);
}

#[test]
fn parallel_sessions_and_worktrees_do_not_mix() {
    let sandbox = in_hand();
    send(&sandbox, "claude", "one", asking(REQUEST));
    send(&sandbox, "claude", "two", asking("Translate the manual into Korean"));
    send(&sandbox, "claude", "one", edit(&sandbox, "claude", "a.py"));
    send(&sandbox, "claude", "two", edit(&sandbox, "claude", "manual.txt"));
    let sessions = sandbox.json("resume")["sessions"].clone();
    assert_eq!([&sessions[0]["edited"], &sessions[1]["edited"]], [&json!(["manual.txt"]), &json!(["a.py"])]);
    sandbox.json("--agent claude task log T --handoff 'The manual is half done'");
    send(&sandbox, "claude", "two", shell("claude", "galpi task log T --handoff x", 0, "Logged"));
    assert_eq!(each(&sandbox.json("resume")["sessions"], "request"), [REQUEST]);
    sandbox.git("worktree add -q ../other");
    assert_eq!(sandbox.json("-C ../other resume")["sessions"], Value::Null);
}

#[cfg(target_os = "linux")]
#[test]
fn a_session_is_running_for_as_long_as_its_client_lives() {
    let sandbox = in_hand().with_galpi_on_path();
    std::os::unix::fs::symlink("/bin/sh", sandbox.outside("claude")).unwrap();
    let script = format!("echo '{}' | galpi hook prompt; read line", json!({"prompt": REQUEST}));
    let mut program = sandbox.program(sandbox.outside("claude"));
    let piped = std::process::Stdio::piped;
    let mut client = program.args(["-c", &script]).stdin(piped()).stdout(piped()).spawn().unwrap();
    let state = || sandbox.json("resume")["sessions"][0]["state"].clone();
    crate::support::eventually("it is seen to run", || state() == "running");
    client.kill().unwrap();
    client.wait().unwrap();
    assert_eq!(state(), "cutOff");
}

#[test]
fn sessions_are_found_only_by_asking_for_them() {
    let sandbox = in_hand();
    for step in [asking(REQUEST), saying("claude"), asking("배포 절차를 알려줘")] {
        send(&sandbox, "claude", "s", step);
    }
    let hit = &sandbox.json("search --kind session decoding")["hits"][0];
    assert_eq!([&hit["title"], &hit["snippet"]], [REQUEST, WORDS]);
    assert_eq!(sandbox.json("search kind:session 절차")["total"], 1);
    assert_eq!(sandbox.json("search encoder")["total"], 0);
    assert_eq!(send(&sandbox, "claude", "t", asking(WORDS)), "");
}

#[test]
fn two_tasks_in_hand_each_get_the_files_that_were_edited_for_them() {
    let sandbox = in_hand();
    sandbox.json("task add Manual --id U --tier 1");
    sandbox.json("--agent claude task start U");
    for (session, task, files) in [("one", "T", ["a.py", "both.py"]), ("two", "U", ["manual.txt", "both.py"])]
    {
        send(&sandbox, "claude", session, shell("claude", &format!("galpi task start {task} --json"), 0, ""));
        files.iter().for_each(|file| drop(send(&sandbox, "claude", session, edit(&sandbox, "claude", file))));
    }
    sandbox.write("by-hand.txt", "1\n");
    for (task, changed) in
        [("T --tick 1", ["a.py", "both.py", "by-hand.txt"]), ("U", ["both.py", "by-hand.txt", "manual.txt"])]
    {
        sandbox.json(&format!("--agent claude done {task} --run true"));
        assert_eq!(sandbox.show(&task[..1])["evidenceDetail"]["changed"], json!(changed));
    }
}

#[test]
fn the_trail_is_private_masked_bounded_and_can_be_redacted_stopped_and_erased() {
    let sandbox = in_hand();
    assert!(sandbox.text("setup claude").contains("galpi trail off"));
    sandbox.write(".gitignore", ".env\n");
    sandbox.write("a/b/c/d/.env", "API_TOKEN=deep-secret-1\n");
    sandbox.write("a/b/c/d/tracked", "");
    commit(&sandbox);
    let huge = format!("{}\ntoken deep-secret-1 refused", "noise line\n".repeat(300_000));
    send(&sandbox, "claude", "s", shell("claude", "curl https://app:hunter22@db.invalid", 1, &huge));
    send(&sandbox, "claude", "s", asking(&format!("The door code is 4711-0815. {huge}")));
    let text = kept(&sandbox);
    assert!(
        text.contains("token *** refused")
            && !text.contains("deep-secret")
            && !text.contains("hunter22")
            && text.len() < 5000,
        "{text}"
    );
    let file = trail_files(&sandbox).remove(0);
    assert!(!file.starts_with(&sandbox.root));
    #[cfg(unix)]
    for path in [&file, file.parent().unwrap()] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }
    sandbox.feed("redact -", "4711-0815");
    assert!(kept(&sandbox).contains("The door code is ***"));

    let step = text.lines().find(|line| line.contains("curl")).unwrap();
    fs::write(&file, kept(&sandbox) + &format!("\n{step}").repeat(600)).unwrap();
    send(&sandbox, "claude", "s", saying("claude"));
    assert!(kept(&sandbox).len() <= 128 << 10 && kept(&sandbox).contains("The door code"));

    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(31 * 24 * 3600);
    fs::File::options().write(true).open(&file).unwrap().set_modified(long_ago).unwrap();
    send(&sandbox, "claude", "t", ("session-start", json!({})));
    assert!(!file.exists());
    sandbox.error("--agent claude trail off", 3, "PEOPLE_ONLY");
    sandbox.json("trail off");
    assert_eq!(sandbox.json("trail erase")["sessions"], 0);
    send(&sandbox, "claude", "t", asking(REQUEST));
    assert_eq!(kept(&sandbox), "");
}
