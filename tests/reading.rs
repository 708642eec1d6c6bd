//! Reading files as people and their tools really save them.

use serde_json::json;

use crate::support::{Sandbox, each};

#[test]
fn a_broken_task_is_reported_listed_searchable_and_never_rewritten() {
    let cases: [(&str, &[u8], &str, usize, &str); 8] = [
        ("colon", b"title: a: b", "INVALID_FRONT_MATTER", 3, "quotes"),
        ("at", b"assignee: @kim", "INVALID_FRONT_MATTER", 3, "quotes"),
        ("quotes", br#"title: "a "b" c""#, "INVALID_FRONT_MATTER", 3, "quotes"),
        ("twice", b"status: todo\nstatus: done", "DUPLICATE_KEY", 4, "status"),
        ("respelt", b"depends_on: a\nDepends On: b", "DUPLICATE_KEY", 4, "twice"),
        ("space", "title:\u{a0}a\ntags: b".as_bytes(), "INVALID_FRONT_MATTER", 3, "no-break"),
        ("legacy", b"title: \xc7\xd1\xb1\xdb", "INVALID_ENCODING", 3, "CP949"),
        ("conflict", b"<<<<<<< HEAD\ntier: 1\n=======\ntier: 2\n>>>>>>> b", "MERGE_CONFLICT", 3, "conflict"),
    ];
    let file = |id: &str, front| [format!("---\nid: {id}\n").as_bytes(), front, b"\n---\nwalrus\n"].concat();
    let sandbox = Sandbox::new();
    sandbox.write("tasks/sound.md", "walrus\n");
    cases.iter().for_each(|(id, front, ..)| sandbox.write(&format!("tasks/{id}.md"), file(id, front)));

    let doctor = sandbox.json_with_status("doctor", 3);
    for (id, front, code, line, cause) in cases {
        let path = format!("tasks/{id}.md");
        let problem = doctor["problems"].as_array().unwrap().iter().find(|one| one["path"] == path).unwrap();
        assert_eq!((&problem["code"], &problem["line"]), (&json!(code), &json!(line)), "{problem}");
        assert!(problem.to_string().contains(cause) && problem["hint"] != "", "{problem}");
        for command in [format!("task log {id} x"), format!("stage {id}")] {
            sandbox.error(&command, 3, if code == "MERGE_CONFLICT" { code } else { "BROKEN_FILE" });
        }
        assert_eq!(std::fs::read(sandbox.path(&path)).unwrap(), file(id, front));
    }
    assert_eq!(sandbox.json("task list --status broken")["total"], cases.len());
    assert_eq!(sandbox.json("task list")["total"], cases.len() + 1);
    assert_eq!(sandbox.json("search walrus")["total"], cases.len() + 1);
    assert!(each(&sandbox.json("resume")["attention"], "code").contains(&"BROKEN_FILE"));
}

#[test]
fn values_are_read_as_typed_and_spellings_as_the_clean_one() {
    let cases = [
        ("title: 2027", "title", json!("2027")),
        ("id: 012", "id", json!("012")),
        ("tags: [no, 1.10]", "tags", json!(["no", "1.10"])),
        ("Status: In Progress", "status", json!("active")),
        ("status: 진행 중", "status", json!("active")),
        ("status: ａｃｔｉｖｅ", "status", json!("active")),
        ("status: 완료", "status", json!("done")),
        ("tags: a, b", "tags", json!(["a", "b"])),
        ("depends_on: T-1", "dependsOn", json!(["T-1"])),
        ("dependsOn: '[[T-1]]'", "dependsOn", json!(["T-1"])),
        ("depends_on: tasks/first.md", "dependsOn", json!(["T-1"])),
        ("deadline: 2027/03/01", "deadline", json!("2027-03-01")),
        ("deadline: 2027. 3. 1.", "deadline", json!("2027-03-01")),
        ("deadline: 1 March 2027", "deadline", json!("2027-03-01")),
        ("deadline: 2027년 3월 1일", "deadline", json!("2027-03-01")),
        ("estimate_minutes: 1.5h", "estimateMinutes", json!(90)),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("tasks/first.md", "---\nid: T-1\n---\n");
    for (front, field, expected) in cases {
        sandbox.write("tasks/a.md", format!("---\n{front}\n---\n"));
        let shown = sandbox.show("tasks/a.md");
        assert_eq!((&shown[field], &shown["problems"]), (&expected, &json!([])), "{front}");
    }
}

#[test]
fn an_unclear_value_is_reported_and_never_guessed() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/a.md", "---\ndeadline: 03/04/2027\n---\n");
    sandbox.write("tasks/b.md", "---\ntitle: B\nstatus: almost\n---\n");
    let (a, b) = (sandbox.show("tasks/a.md"), sandbox.show("B"));
    assert!(a["deadline"].is_null() && each(&a["problems"], "message")[0].contains("ambiguous"));
    assert_eq!((&b["status"], each(&b["problems"], "code")), (&json!("broken"), vec!["UNKNOWN_STATUS"]));
    sandbox.error("task start B", 3, "BROKEN_FILE");
    assert_eq!(sandbox.json("set B status=todo")["status"], "todo");
}

#[test]
fn any_markdown_file_is_a_note_titled_by_its_heading_or_its_name() {
    let cases = [
        ("notes/rule.md", "---\n\nSome prose, with a comma.\n\n---\nMore.\n", "rule"),
        ("notes/open rule.md", "---\nJust prose\n", "open rule"),
        ("notes/NOTE.MD", "hi", "NOTE"),
        ("notes/deep/a.markdown", "# The *title*\n", "The title"),
        ("notes/code.md", "```\n# Code\n```\n# A section\n", "code"),
        ("notes/empty.md", "", "empty"),
        ("notes/my_file.md", "one", "my_file"),
        ("notes/my-file.md", "two", "my-file"),
    ];
    let sandbox = Sandbox::new();
    for (path, text, title) in cases {
        sandbox.write(path, text);
        let shown = sandbox.show(path);
        assert_eq!([&shown["id"], &shown["title"], &shown["body"]], [path, title, text]);
    }
    assert_eq!(sandbox.json("doctor")["checked"], cases.len());
}

#[test]
fn a_decomposed_file_name_is_found_by_its_composed_form() {
    let path = "notes/\u{1112}\u{1161}\u{11a8}\u{110c}\u{1165}\u{11b7}.md";
    let sandbox = Sandbox::new();
    sandbox.write(path, "credits");
    sandbox.write("notes/a.md", "[[학점]]");
    assert_eq!(sandbox.show("notes/학점.md")["path"], path);
    assert_eq!(each(&sandbox.json("links notes/a.md")["outgoing"], "path"), [path]);
    assert!(each(&sandbox.json("search 학점")["hits"], "path").contains(&path));
    assert_eq!(sandbox.json("note list")["total"], 2);
}

#[cfg(unix)]
#[test]
fn what_is_no_record_is_passed_over() {
    let sandbox = Sandbox::new();
    for name in ["a.md", ".a.md.swp", "a.md~", "#a.md#", ".obsidian/b.md", "a.txt"] {
        sandbox.write(&format!("notes/{name}"), "walrus");
    }
    std::os::unix::fs::symlink(".", sandbox.path("notes/loop")).unwrap();
    std::os::unix::fs::symlink("self.md", sandbox.path("notes/self.md")).unwrap();
    assert!(sandbox.program("mkfifo").arg("notes/x.md").status().unwrap().success());
    assert_eq!(each(&sandbox.json("note list")["notes"], "path"), ["notes/a.md"]);
    assert_eq!(sandbox.json("search walrus")["total"], 1);
}

#[test]
fn a_hand_written_log_and_wrapped_criteria_are_understood() {
    let sandbox = Sandbox::new();
    let entry = "- 2027-03-01 human:lee (handoff): Stopped: here".replace(' ', "\u{a0}");
    let criteria = "- [ ] Returns\n  `429` after\n  10 tries\n- [X] Two\n\n```\n- [ ] example\n```";
    sandbox.write("tasks/a.md", format!("Intro\n\n{criteria}\n\n## Log\n\n* plain\n  more\n{entry}\n"));
    let shown = sandbox.show("tasks/a.md");
    assert_eq!(each(&shown["criteria"], "text"), ["Returns `429` after 10 tries", "Two"]);
    assert_eq!(each(&shown["log"], "text"), ["plain\nmore", "Stopped:\u{a0}here"]);
    assert_eq!([&shown["log"][1]["author"], &shown["log"][1]["kind"]], ["human:lee", "handoff"]);
    assert_eq!(sandbox.text("show tasks/a.md").matches("10 tries").count(), 1);
}

#[test]
fn a_mistake_in_the_settings_names_its_line() {
    for (settings, line, cause) in [
        ("\n[check]\ntest = 'true'", 2, "check"),
        ("[checks]\ntest = ''", 2, "empty"),
        ("[checks]\ntest = { run = 'true', timeout = 10 }", 2, "unit"),
        ("store =\u{a0}'memory'", 1, "no-break"),
    ] {
        let error = Sandbox::with_settings(settings).error("task list", 1, "INVALID_SETTINGS");
        assert!(error["line"] == line && error.to_string().contains(cause), "{error}");
    }
    let sandbox = Sandbox::with_settings("\u{feff}store = 'memory'\r\n");
    assert_eq!(sandbox.json("task add A --id T-1")["path"], "memory/tasks/T-1-a.md");
}

#[test]
fn unsaved_text_is_checked_and_each_problem_has_its_bytes() {
    let sandbox = Sandbox::new();
    let text =
        "---\ntitle: 한글\nimportance: 9\ndepends_on: [T-none]\nchecks: lint\n---\nSee [그것](gone.md).\n";
    let problems = galpi::doctor::check_text(&sandbox.open().read(), "tasks/new.md", text).unwrap();
    let mut marked: Vec<(u64, &str)> = problems
        .iter()
        .map(|problem| (problem.line as u64, text[problem.span.clone().unwrap()].trim_end()))
        .collect();
    marked.sort();
    assert_eq!(marked, [(3, "9"), (4, "T-none"), (5, "lint"), (7, "[그것](gone.md)")]);
    assert!(!sandbox.path("tasks").exists());
}
