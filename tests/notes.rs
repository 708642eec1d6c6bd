//! Adding notes, adding to them, and which folders hold them.

use crate::support::{Sandbox, each};

#[test]
fn a_note_keeps_its_text_and_its_two_relations_to_tasks() {
    let sandbox = Sandbox::new();
    sandbox.text("task add Found --id T-1");
    sandbox.text("task add Uses --id T-2");
    let add = "note add Why --id N-1 --origin Found --applies-to Uses --tag db --body -";
    assert!(sandbox.feed(add, "\u{feff}one\r\n```\r\nopen").status.success());
    sandbox.text("note append N-1 '- two'");
    assert_eq!(sandbox.show("N-1")["body"], "one\n```\nopen\n```\n\n- two\n");
    let links = &sandbox.json("links N-1")["outgoing"];
    assert_eq!([each(links, "id"), each(links, "relation")], [["T-1", "T-2"], ["origin", "applies_to"]]);
    assert_eq!(sandbox.feed("note append N-1 -", b"\xc7\xd1").status.code(), Some(2));
    assert_eq!(
        [&sandbox.json("note list --tag db")["total"], &sandbox.json("note list --tag x")["total"]],
        [1, 0]
    );
}

#[test]
fn a_log_entry_becomes_a_note() {
    let sandbox = Sandbox::new();
    sandbox.text("task add A --id T-1");
    sandbox.text("task log T-1 'The proxy drops queries. Use a header.'");
    sandbox.error("note promote T-1 2", 2, "NO_SUCH_ENTRY");
    sandbox.text("note promote T-1 1");
    let note = sandbox.show("The proxy drops queries");
    assert_eq!([&note["origin"], &note["body"]], ["T-1", "The proxy drops queries. Use a header.\n"]);
}

#[test]
fn included_folders_are_read_where_they_are() {
    let sandbox = Sandbox::with_settings("[notes]\ninclude = ['docs']\nexclude = ['docs/templates']");
    for path in ["docs/a.md", "docs/templates/b.md", "src/c.md"] {
        sandbox.write(path, "text");
    }
    assert_eq!(each(&sandbox.json("note list")["notes"], "path"), ["docs/a.md"]);
    sandbox.write("galpi.toml", "notes.include = ['src']");
    assert_eq!(each(&sandbox.json("search text")["hits"], "path"), ["src/c.md"]);
}
