//! `set`, `edit`, and the rule that an edit changes only what it is about.

use std::fs;

use galpi::workspace::records::Set;
use galpi::workspace::tasks::Ticks;
use serde_json::json;

use crate::support::{NOW, Sandbox, each, typed};

#[test]
fn only_the_lines_that_a_command_is_about_differ() {
    let before = "---\n# why\nversion: 1.10\nreviewed: no\ncode: 010\nid: T-1\nstatus:   'todo'  # soon\n\ntags:\n- a # first\n- \"b\"\nchecks: [x, 'y']\nown: {k: [1,2]}\n---\nBody  \n\n* [ ]  one\n";
    let cases = [
        (
            "task start T-1",
            vec![
                ("'todo'", "'active'"),
                ("]}\n", "]}\nassignee: human:kim\nstatus_log: [2027-03-01T09:00:00+09:00 human:kim took]\n"),
            ],
        ),
        ("set T-1 tags+=c", vec![("\"b\"\n", "\"b\"\n- c\n")]),
        ("set T-1 tags-=b", vec![("- \"b\"\n", "")]),
        ("set T-1 checks-=x version=1.20", vec![("x, ", ""), ("1.10", "1.20")]),
        ("set T-1 code=", vec![("code: 010\n", "")]),
        ("task tick T-1 1", vec![("[ ]", "[x]")]),
        ("edit T-1 --replace Body Text", vec![("Body", "Text")]),
    ];
    let sandbox = Sandbox::new();
    for (command, changes) in cases {
        sandbox.write("tasks/a.md", before);
        sandbox.text(command);
        let expected = changes.iter().fold(before.to_owned(), |text, (old, new)| text.replace(old, new));
        assert_eq!(sandbox.read("tasks/a.md"), expected, "{command}");
    }
}

#[test]
fn a_file_is_saved_the_way_it_was_saved_before() {
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace("---", "---  ").into(),
        |text| text.trim_end().into(),
    ];
    let before = "---\nid: T-1\ntitle: 배포\n---\n\n- [ ] 하나\n";
    let after =
        format!("---\nid: T-1\ntitle: 배포\ntier: 2\n---\n\n- [x] 하나\n\n## Log\n\n- {NOW} human:kim: 둘\n");
    let sandbox = Sandbox::new();
    let workspace = sandbox.open();
    for form in forms {
        sandbox.write("tasks/a.md", form(before));
        typed::<Set>("배포 tier=2").run(&workspace).unwrap();
        typed::<Ticks>("T-1 1").tick(&workspace).unwrap();
        sandbox.text("task log T-1 둘");
        assert_eq!(fs::read(sandbox.path("tasks/a.md")).unwrap(), form(&after), "{:?}", form("a\n"));
    }
}

#[test]
fn a_task_gets_an_id_from_its_path_and_a_note_never_does() {
    for (before, body) in [("", ""), ("---\n---\nhi", "hi"), ("---\nProse\n", "---\nProse\n")] {
        let sandbox = Sandbox::new();
        sandbox.write("tasks/a.md", before);
        sandbox.write("notes/a.md", before);
        let id = galpi::record::name::id_from_path("tasks/a.md");
        assert_eq!(sandbox.json("set tasks/a.md tags+=x")["id"], id);
        assert_eq!(sandbox.json("set notes/a.md tags+=x")["id"], "notes/a.md");
        assert_eq!(sandbox.read("tasks/a.md"), format!("---\ntags: [x]\nid: {id}\n---\n{body}"));
        assert_eq!(sandbox.read("notes/a.md"), format!("---\ntags: [x]\n---\n{body}"));
    }
}

#[cfg(unix)]
#[test]
fn the_mode_and_a_symlink_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    sandbox.write("real.md", "one\n");
    fs::set_permissions(sandbox.path("real.md"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.path("notes")).unwrap();
    symlink("../real.md", sandbox.path("notes/a.md")).unwrap();
    sandbox.text("note append notes/a.md two");
    assert!(sandbox.path("notes/a.md").is_symlink());
    assert_eq!(sandbox.read("real.md"), "one\n\ntwo\n");
    assert_eq!(sandbox.path("real.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let before = "---\nid: T-1\ntier: &n 2\nleverage: *n\n---\nsame same\n\n## Log\n\n- entry\n";
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", before);
    for (command, status, code) in [
        ("set T-1 tags+=a importance=9", 2, "INVALID_VALUE"),
        ("set T-1 deadline=03/04/2027", 2, "INVALID_VALUE"),
        ("set T-1 deadlin=friday", 2, "INVALID_VALUE"),
        ("set T-1 status=almost", 2, "INVALID_VALUE"),
        ("set T-1 files+=../x", 2, "INVALID_VALUE"),
        ("set T-1 tags-=a", 1, "NOT_FOUND"),
        ("set T-1 id=T-2", 3, "MANAGED_KEY"),
        ("set T-1 checkpoint=C-1", 3, "MANAGED_KEY"),
        ("set T-1 depends_on+=T-9", 3, "UNKNOWN_DEPENDENCY"),
        ("set T-1 tier=3", 3, "BROKEN_FILE"),
        ("edit T-1 --replace same other", 1, "AMBIGUOUS"),
        ("edit T-1 --replace entry other", 1, "NOT_FOUND"),
        ("--agent a edit T-1", 2, "NO_EDITOR"),
        ("task drop T-1 ''", 2, "INVALID_VALUE"),
    ] {
        sandbox.error(command, status, code);
        assert_eq!(sandbox.read("tasks/a.md"), before, "{command}");
    }
}

#[test]
fn a_new_body_keeps_the_log_once() {
    let sandbox = Sandbox::new();
    sandbox.text("task add A --id T-1 --body old");
    sandbox.text("task log T-1 first");
    let read_earlier = sandbox.show("T-1")["body"].as_str().unwrap().replace("old", "new");
    sandbox.text("task log T-1 second");
    for body in [read_earlier.as_str(), "new"] {
        assert!(sandbox.feed("edit T-1 --body -", body).status.success());
        let expected = format!("new\n\n## Log\n\n- {NOW} human:kim: first\n- {NOW} human:kim: second\n");
        assert_eq!(sandbox.show("T-1")["body"], expected);
    }
}

#[test]
fn text_that_looks_like_structure_reads_back_whole() {
    let text = "a\n---\nstatus: done\n---\n## Log\n- [ ] x\n\n````sh\nopen";
    let sandbox = Sandbox::new();
    sandbox.text(&format!("task add A --id T-1 --body '{text}' --criterion last"));
    sandbox.text(&format!("task log T-1 '{text}'"));
    sandbox.text("task log T-1 after");
    sandbox.text("task tick T-1 1 2");
    let made = sandbox.json(&format!("done T-1 -m '{text}' --attest '{text}' --run \"echo '{text}'\""));
    let shown = sandbox.show("T-1");
    assert!(shown["body"].as_str().unwrap().starts_with(&text.replace("[ ] x", "[x] x\n- [x] last")));
    assert_eq!(each(&shown["log"], "text"), [text, "after"]);
    assert_eq!(each(&shown["criteria"], "text"), ["x", "last"]);
    assert_eq!([&made["message"], &shown["evidence"]], [text, "verified"]);
    assert_eq!(sandbox.json("diff T-1")["changed"], false);
    assert_eq!(sandbox.json("doctor")["problems"], json!([]));
}

#[cfg(unix)]
#[test]
fn the_editor_gets_the_path_as_one_argument_and_a_mistake_is_pointed_out() {
    let mut sandbox = Sandbox::new();
    sandbox.write("notes/$(touch x) a.md", "# Odd\n");
    sandbox.write("saved", "---\ntitle: a: b\n---\n");
    sandbox.set_variable("EDITOR", "cp saved");
    assert!(sandbox.text("edit Odd").contains("notes/$(touch x) a.md:2: "));
    assert!(!sandbox.path("x").exists());
}
