//! Links in every form give a backlink, and follow a move in the form in which they were written.

use serde_json::json;

use crate::support::{Sandbox, each, problems};

#[test]
fn each_form_gives_a_backlink_and_is_rewritten_as_it_was_written() {
    for (before, after) in [
        ("---\nsee: \"[[Oven|it]]\" # hot\n---\n", "---\nsee: \"[[Kim's stove|it]]\" # hot\n---\n"),
        ("---\nsee: '[[Oven#Gas]]'\n---\n", "---\nsee: '[[Kim''s stove#Gas]]'\n---\n"),
        ("---\nparent: [[/kit/Oven]]\n---\n", "---\nparent: [[/hot/Kim's stove]]\n---\n"),
        ("---\nsee:\n  - [[Oven]]\n---\n", "---\nsee:\n  - [[Kim's stove]]\n---\n"),
        ("---\nsee: \"[it](kit/Oven.md)\"\n---\n", "---\nsee: \"[it](hot/Kim's%20stove.md)\"\n---\n"),
        ("---\nsupersedes: \"[[Oven]]\"\n---\n", "---\nsupersedes: \"[[Kim's stove]]\"\n---\n"),
        ("+++\nsee = [\"[[Oven]]\"]\n+++\n", "+++\nsee = [\"[[Kim's stove]]\"]\n+++\n"),
        ("[it](kit/Oven#gas)", "[it](hot/Kim's%20stove#gas)"),
        ("[it](<./kit/Oven.md>)", "[it](<./hot/Kim's stove.md>)"),
        ("[it](/notes/kit/Oven)", "[it](/notes/hot/Kim's%20stove)"),
        ("[it][1]\n\n[1]: kit/Oven 'Hot'", "[it][1]\n\n[1]: hot/Kim's%20stove 'Hot'"),
        ("[spare]: kit/Oven.md", "[spare]: hot/Kim's%20stove.md"),
        ("[[Oven]]\n\n[Oven]: kit/Oven", "[[Kim's stove]]\n\n[Kim's stove]: hot/Kim's%20stove"),
        ("![[Oven#^a1]] [[kit/Oven.md#Gas#Care]]", "![[Kim's stove#^a1]] [[hot/Kim's stove.md#Gas#Care]]"),
        ("Hot.[^1]\n\n[^1]: [[Oven]]", "Hot.[^1]\n\n[^1]: [[Kim's stove]]"),
        ("<a href=\"kit/Oven.md\">it</a>", "<a href=\"hot/Kim's%20stove.md\">it</a>"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("notes/kit/Oven.md", "Hot.\n");
        sandbox.write("notes/bread.md", before);
        assert_eq!(sandbox.json("links Oven")["incoming"][0]["path"], "notes/bread.md", "{before}");
        assert_eq!(sandbox.json("move Oven \"notes/hot/Kim's stove\"")["left"], json!([]));
        assert_eq!(sandbox.read("notes/bread.md"), after);
        assert_eq!(sandbox.json("links \"Kim's stove\"")["incoming"][0]["path"], "notes/bread.md", "{after}");
        assert_eq!(problems(&sandbox.open()), []);
    }
}

#[test]
fn a_path_to_another_file_or_a_site_is_no_link_between_records() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/law/LICENCE.md", "");
    sandbox.write("notes/LICENCE", "");
    sandbox.write("notes/a.md", "[a](LICENCE) [b](/docs/LICENCE) [c](gone) [d](main.rs)\n");
    assert_eq!(sandbox.json("links a")["outgoing"], json!([]));
    assert_eq!(problems(&sandbox.open()), []);
}

#[test]
fn a_name_may_hold_a_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/C.md", "## Setup\n");
    sandbox.write("notes/C# tips.md", "## Setup\nInstall it.\n");
    sandbox.write("notes/bug.md", "# Mend #12\n");
    sandbox.write("notes/a.md", "[[C# tips#Setup]] [[C#Setup]] [[Mend #12]]\n");
    let outgoing = &sandbox.json("links a")["outgoing"];
    assert_eq!(each(outgoing, "path"), ["notes/C# tips.md", "notes/C.md", "notes/bug.md"]);
    assert_eq!(each(outgoing, "heading"), ["Setup", "Setup", ""]);
    for name in ["'C# tips'", "C", "bug"] {
        assert_eq!(each(&sandbox.json(&format!("links {name}"))["incoming"], "path"), ["notes/a.md"]);
    }
    assert_eq!(sandbox.show("C# tips#Setup")["body"], "## Setup\nInstall it.\n");
    sandbox.json("move 'C# tips' sharp");
    assert_eq!(sandbox.read("notes/a.md"), "[[sharp#Setup]] [[C#Setup]] [[Mend #12]]\n");
}

#[test]
fn show_gives_a_block_or_a_nested_heading() {
    let sandbox = Sandbox::new();
    let body = "Warm it\nfirst. ^a1\n\n- One ^b-2\n- Two\n\n> Quoted\n\n^c3\n\n## Gas\n### Care\nWipe.\n## Wood\n### Care\nSweep.\n";
    sandbox.write("notes/oven.md", body);
    for (part, text) in [
        ("^a1", "Warm it\nfirst. ^a1"),
        ("^b-2", "- One ^b-2"),
        ("^c3", "> Quoted"),
        ("Wood#Care", "### Care\nSweep."),
    ] {
        assert_eq!(sandbox.show(&format!("oven#{part}"))["body"].as_str().unwrap().trim(), text);
    }
    for part in ["^a", "Gas#Wood"] {
        sandbox.error(&format!("show 'oven#{part}'"), 1, "NOT_FOUND");
    }
}

#[test]
fn move_reports_the_links_that_it_had_to_leave() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a/oven.md", "");
    sandbox.write("notes/b/oven.md", "");
    sandbox.write("notes/broken.md", "---\ntitle: a: b\n---\n[[a/oven]]\n");
    sandbox.write("notes/good.md", "[[a/oven]]\n");
    sandbox.write("notes/tied.md", "\n[[oven]]\n");
    let moved = sandbox.json("move a/oven stove");
    assert_eq!(moved["rewritten"], json!(["notes/good.md"]));
    assert_eq!(each(&moved["left"], "path"), ["notes/broken.md", "notes/tied.md"]);
    assert_eq!([&moved["left"][0]["line"], &moved["left"][1]["line"]], [4, 2]);
    assert!(sandbox.read("notes/broken.md").ends_with("[[a/oven]]\n"));
}

#[test]
fn a_task_notes_dependency_follows_a_move() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/Flour.md", "");
    let text = |name: &str| {
        format!("---\nid: T\nblockedBy:\n  - uid: \"[[{name}]]\"\n    reltype: FINISHTOSTART\n---\n")
    };
    sandbox.write("tasks/bake.md", text("Flour"));
    sandbox.json("move Flour Rye");
    assert_eq!(sandbox.read("tasks/bake.md"), text("Rye"));
}

#[test]
fn a_dependency_without_quotes_may_name_a_task_with_a_comma() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/Flour.md", "");
    sandbox.write("tasks/bake.md", "---\ndepends_on: [[Flour]]\n---\n");
    sandbox.json("move Flour 'Flour, salt'");
    sandbox.json("task add Heat --id heat");
    sandbox.json("set bake depends_on+=heat");
    assert_eq!(sandbox.show("bake")["dependsOn"], json!(["tasks/Flour, salt.md", "heat"]));
}
