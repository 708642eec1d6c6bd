//! What counts as a link, and where it leads.

use crate::support::{Sandbox, each};

#[test]
fn wikilinks_and_relative_links_are_links_and_code_is_not() {
    let sandbox = Sandbox::new();
    for name in ["Alias", "Section", "Embed", "sub/two words", "Target"] {
        sandbox.write(&format!("notes/{name}.md"), "text");
    }
    let links =
        "[[alias|shown]] [[Section#Part]] ![[Embed]] [x](sub/two%20words.md) [y](https://a.invalid/b.md)";
    sandbox.write("notes/a.md", format!("{links}\n\n`[[Target]]`\n\n```\n[[Target]]\n```\n"));
    assert_eq!(
        each(&sandbox.json("links notes/a.md")["outgoing"], "path"),
        ["notes/Alias.md", "notes/Section.md", "notes/Embed.md", "notes/sub/two words.md"]
    );
    assert_eq!(each(&sandbox.json("links Embed")["incoming"], "path"), ["notes/a.md"]);
    assert_eq!(sandbox.json("links Target")["total"], 0);
}

#[test]
fn the_nearest_file_is_meant_and_a_tie_is_reported() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b", "c/deep"] {
        sandbox.write(&format!("notes/{folder}/README.md"), "text");
    }
    sandbox.write("notes/a/near.md", "[[README]]");
    sandbox.write("notes/tied.md", "[[README]]");
    assert_eq!(each(&sandbox.json("links near")["outgoing"], "path"), ["notes/a/README.md"]);
    let tied = &sandbox.json("links tied")["outgoing"][0];
    assert!(tied["path"].is_null() && tied["candidates"].as_array().unwrap().len() == 2, "{tied}");
    assert_eq!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code"), ["AMBIGUOUS_LINK"]);
}
