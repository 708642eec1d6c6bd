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
fn formatters_are_kept_away_from_checkpoints() {
    let sandbox = Sandbox::empty();
    sandbox.write(".prettierignore", "dist\r\nbuild");
    sandbox.write(".markdownlint.json", "{}");
    for _ in 0..2 {
        sandbox.text("init --store memory");
        assert_eq!(sandbox.read(".prettierignore"), "dist\r\nbuild\r\nmemory/checkpoints/\r\n");
        assert_eq!(sandbox.read(".markdownlintignore"), "memory/checkpoints/\n");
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
