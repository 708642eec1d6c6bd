//! Starting a workspace, and finding it again.

use serde_json::json;

use crate::support::{Sandbox, each};

#[test]
fn init_never_overwrites() {
    let sandbox = Sandbox::with_settings("# mine\n");
    sandbox.write("tasks/a.md", "mine");
    sandbox.text("init");
    let files = sandbox.files();
    assert_eq!([sandbox.read("galpi.toml"), sandbox.read("tasks/a.md")], ["# mine\n", "mine"]);
    assert_eq!(sandbox.json("init --example")["created"], json!([]));
    sandbox.error("init --store memory", 3, "ALREADY_INITIALIZED");
    sandbox.error("init --store ../memory", 2, "INVALID_VALUE");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_store_keeps_records_apart_from_folders_that_mean_something_else() {
    let sandbox = Sandbox::empty();
    sandbox.write("tasks/README.md", "Build scripts");
    assert!(sandbox.text("init").contains("--store memory"));
    std::fs::remove_file(sandbox.path("galpi.toml")).unwrap();
    sandbox.text("init --store memory");
    sandbox.text("task add A --id T-1");
    assert_eq!(each(&sandbox.json("task list")["tasks"], "path"), ["memory/tasks/T-1-a.md"]);
    assert!(sandbox.json("done T-1")["path"].as_str().unwrap().starts_with("memory/checkpoints/"));
}

#[test]
fn a_vault_is_read_as_notes_named_by_title_with_the_cache_outside() {
    let sandbox = Sandbox::empty();
    sandbox.write(".obsidian/app.json", "{}");
    sandbox.write("Daily/Monday.md", "text");
    sandbox.text("init");
    sandbox.text("task add A");
    assert_eq!(each(&sandbox.json("note list")["notes"], "path"), ["Daily/Monday.md"]);
    for (title, name) in [("배포: a/b?", "배포 a b"), ("배포: A/B", "배포 A B 2"), ("CON", "_CON")] {
        assert_eq!(sandbox.json(&format!("note add '{title}'"))["path"], format!("notes/{name}.md"));
    }
    assert!(!sandbox.path(".galpi").exists());
}

#[test]
fn records_that_git_would_ignore_are_let_through_and_nothing_else_is() {
    for (rules, store) in
        [("checkpoints/", "."), ("checkpoints/*\r\n*.pt\r\ntasks", "."), ("memory/", "memory")]
    {
        let sandbox = Sandbox::empty();
        sandbox.git("init -q");
        sandbox.write(".gitignore", rules);
        sandbox.write(&format!("{store}/checkpoints/run-1/weights.pt"), "");
        sandbox.write(&format!("{store}/checkpoints/last.pt"), "");
        assert!(sandbox.text(&format!("init --store {store}")).contains("Git ignored"));
        let once = sandbox.read(".gitignore");
        sandbox.text("init");
        assert_eq!(sandbox.read(".gitignore"), once);
        sandbox.json("task add A --id A");
        sandbox.json("done A");
        crate::git::commit(&sandbox);
        assert!(!sandbox.git("ls-files").contains(".pt"), "{rules}");
        sandbox.git("clone -q . ../clone");
        assert_eq!(sandbox.json("-C ../clone show A")["evidence"], "unverified", "{rules}");

        sandbox.write(".gitignore", rules);
        assert!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code").contains(&"IGNORED_BY_GIT"));
        assert!(sandbox.text("status").contains("git ignores"));
    }
}

#[test]
fn the_workspace_is_found_by_flag_then_variable_then_upwards() {
    let mut sandbox = Sandbox::empty();
    sandbox.error("task list", 1, "NO_WORKSPACE");
    for folder in ["flag", "variable", "."] {
        sandbox.text(&format!("init {folder}"));
        sandbox.text(&format!("-C {folder} task add 'In {folder}'"));
    }
    assert_eq!(each(&sandbox.json("-C notes task list")["tasks"], "title"), ["In ."]);
    sandbox.set_variable("GALPI_DIR", "variable");
    assert_eq!(each(&sandbox.json("task list")["tasks"], "title"), ["In variable"]);
    assert_eq!(each(&sandbox.json("-C flag task list")["tasks"], "title"), ["In flag"]);
}

#[test]
fn a_section_added_again_to_the_settings_is_named() {
    let sandbox = Sandbox::empty();
    sandbox.json("init");
    sandbox.write("galpi.toml", sandbox.read("galpi.toml") + "[checks]\nunit = 'true'\n");
    let error = sandbox.error("resume", 1, "INVALID_SETTINGS");
    assert!(error["message"].as_str().unwrap().ends_with("`checks` is there twice"), "{error}");
}
