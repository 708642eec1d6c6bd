//! Past a limit, the refusal names it, nothing is changed, and the rest of the workspace still works.

use std::fs::File;

use serde_json::json;

use crate::mcp::Client;
use crate::support::{Sandbox, each};

fn with_a_task() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/sound.md", "---\nid: T-1\n---\nwalrus\n");
    sandbox
}

fn front(yaml: &str) -> String {
    format!("---\n{yaml}\n---\n")
}

#[test]
fn a_file_past_a_limit_is_named_and_the_others_still_work() {
    let nested = |opening: &str| front(&format!("title: {}", opening.repeat(50_000)));
    let aliased =
        front(&format!("message: &a {}\nattestations: [{}]", "x".repeat(100_000), "*a,".repeat(200)));
    let doubled: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let cases = [
        ("tasks/size.md", String::new(), "32 MiB"),
        ("tasks/front.md", front(&format!("title: {}", "x".repeat(1 << 20))), "1 MiB"),
        ("tasks/brackets.md", nested("["), "128 deep"),
        ("tasks/quotes.md", nested(r#"["\"]","#), "brackets are nested"),
        ("tasks/apostrophes.md", nested("{'''}': "), "brackets are nested"),
        ("tasks/comments.md", nested("[ #]\n "), "brackets are nested"),
        ("tasks/tags.md", nested("[!<,]> a,"), "brackets are nested"),
        ("tasks/dashes.md", front(&format!("title:\n{}a", "- ".repeat(200))), "128 deep"),
        ("tasks/aliases.md", aliased.clone(), "16 MiB"),
        ("tasks/doubled.md", front(&format!("a0: &a0 x\n{doubled}")), "aliases"),
        ("checkpoints/aliases.md", aliased, "16 MiB"),
        ("checkpoints/quotes.md", nested(r#"["]","#), "brackets are nested"),
    ];
    let sandbox = with_a_task();
    cases.iter().for_each(|(path, text, _)| sandbox.write(path, text));
    File::create(sandbox.path("tasks/size.md")).unwrap().set_len((32 << 20) + 1).unwrap();

    let problems = sandbox.json_with_status("doctor", 3)["problems"].clone();
    for (path, _, limit) in &cases {
        let mut found = each(&problems, "path").into_iter().zip(each(&problems, "message"));
        assert!(found.any(|(at, message)| at == *path && message.contains(limit)), "{path}: {problems}");
    }
    assert!(!sandbox.run("task log tasks/aliases.md more").status.success());
    assert_eq!(each(&sandbox.json("search walrus")["hits"], "id"), ["T-1"]);
    sandbox.text("task log T-1 more");
    sandbox.text("resume");
    assert_eq!(sandbox.read("tasks/aliases.md"), cases[8].1);
}

#[test]
fn front_matter_below_the_limits_is_read() {
    let lists: String = (0..300).map(|key| format!("k{key}: [\"a]\", 'b.', \"c?\"] # [d]!\n")).collect();
    let deep = format!("deep: {}{}", "[".repeat(100), "]".repeat(100));
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", front(&format!("{lists}{deep}\nfirst: &a shared\ntitle: *a")));
    assert_eq!(sandbox.show("shared")["problems"], json!([]));
}

#[test]
fn input_past_a_limit_is_refused_and_changes_nothing() {
    let sandbox = with_a_task();
    let untouched = sandbox.files();
    let large = sandbox.outside("large");
    File::create(&large).unwrap().set_len((128 << 20) + 1).unwrap();
    let query = format!("search {}", "x".repeat((16 << 10) + 1));
    for (line, limit) in [
        ("task log T-1 -", "128 MiB"),
        ("plan --input ../large", "128 MiB"),
        ("import beads ../large", "128 MiB"),
        (&query, "16 KiB"),
    ] {
        let output = sandbox.command(line).stdin(File::open(&large).unwrap()).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(limit),
            "{output:?}"
        );
    }
    assert_eq!(sandbox.files(), untouched);
}

#[test]
fn an_mcp_request_past_the_limit_is_refused_and_the_next_is_served() {
    let sandbox = with_a_task();
    let untouched = sandbox.files();
    let mut client = Client::start(&sandbox, "mcp");
    let arguments = json!({"action": "add", "title": "Long", "body": "x".repeat(8 << 20)});
    let reply = client.request("tools/call", json!({"name": "note", "arguments": arguments}));
    assert_eq!(reply["error"]["code"], -32600);
    assert_eq!(client.call("search", json!({"query": "walrus"}))["total"], 1);
    assert_eq!(sandbox.files(), untouched);
}

#[test]
fn a_long_diff_says_how_much_it_leaves_out() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", "---\nid: T-a\n---\n");
    sandbox.json("done T-a");
    sandbox
        .write("tasks/a.md", sandbox.read("tasks/a.md") + &"A line that was added later.\n".repeat(10_000));
    assert!(sandbox.json("diff T-a")["omittedBytes"].as_u64().unwrap() > 30_000);
    assert!(sandbox.text("diff T-a").contains("more bytes"));
}
