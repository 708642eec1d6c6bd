//! A workspace reaches outside its folder only after a person has allowed it.

#![cfg(unix)]

use std::os::unix::fs::symlink;

use crate::support::{Sandbox, each};

#[test]
fn settings_and_symlinks_lead_outside_only_while_trusted() {
    let sandbox = Sandbox::with_settings("notes.include = ['../included']");
    for path in ["../included/a.md", "../linked/b.md", "../c.md", "notes/own.md"] {
        sandbox.write(path, "walrus");
    }
    symlink("../../linked", sandbox.path("notes/folder")).unwrap();
    symlink("../../c.md", sandbox.path("notes/file.md")).unwrap();
    let found = || sandbox.json("search walrus")["total"].clone();

    assert_eq!(each(&sandbox.json_with_status("doctor", 3)["problems"], "code"), ["UNTRUSTED_PATH"; 3]);
    assert!(!sandbox.run("show notes/file.md").status.success());
    sandbox.error("--agent one trust", 3, "PEOPLE_ONLY");
    assert_eq!(sandbox.json("trust --dry-run")["paths"].as_array().unwrap().len(), 3);
    assert_eq!(found(), 1);
    let files = sandbox.files();
    sandbox.text("trust");
    assert_eq!((found(), sandbox.files()), (4.into(), files));
    sandbox.text("trust --revoke");
    assert_eq!(found(), 1);
}

#[test]
fn nothing_is_written_outside_without_trust() {
    let linked = Sandbox::new();
    std::fs::create_dir(linked.outside("elsewhere")).unwrap();
    symlink("../elsewhere", linked.path("tasks")).unwrap();
    for sandbox in [linked, Sandbox::with_settings("store = '../elsewhere'")] {
        sandbox.error("task add A", 3, "UNTRUSTED_PATH");
        assert_eq!(std::fs::read_dir(sandbox.outside("elsewhere")).into_iter().flatten().count(), 0);
    }
}
