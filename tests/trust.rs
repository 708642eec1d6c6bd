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

#[test]
fn settings_that_lie_outside_are_not_read() {
    let sandbox = Sandbox::empty();
    sandbox.write("../private.toml", "cache = 'walrus'");
    symlink("../private.toml", sandbox.path("galpi.toml")).unwrap();
    assert!(!sandbox.error("resume", 3, "UNTRUSTED_PATH").to_string().contains("walrus"));
}

#[test]
fn no_symlink_that_a_clone_brings_leads_a_command_outside() {
    let files = ".galpi/.gitignore .galpi/lock .galpi/watch.lock .galpi/current tasks/.galpi-draft \
        checkpoints/.galpi-draft checkpoints/a.md messages/a.md data/a.txt .gitattributes .gitignore .prettierignore";
    let folders = ".galpi .galpi/index-old checkpoints messages messages/.runs notes data";
    let groups =
        [(files, "private/a.md")].into_iter().chain(folders.split(' ').map(|folder| (folder, "private")));
    for (links, target) in groups {
        let sandbox = Sandbox::with_settings("agents.bot.run = ['true']");
        sandbox.write("../private/a.md", "walrus");
        sandbox.write("tasks/a.md", "---\nid: T-1\nfiles: [data]\n---\n");
        for link in links.split_whitespace().map(|link| sandbox.path(link)) {
            std::fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(sandbox.outside(target), link).unwrap();
        }
        sandbox.text("task log T-1 first");
        for line in ["init", "note add N", "send --to bot Hello", "dispatch --once", "done T-1", "export"] {
            let output = sandbox.run(line);
            assert!(!String::from_utf8_lossy(&output.stdout).contains("walrus"), "{links}: {line}");
        }
        assert_eq!(std::fs::read_dir(sandbox.outside("private")).unwrap().count(), 1, "{links}");
        assert_eq!(sandbox.read("../private/a.md"), "walrus", "{links}");
        sandbox.write("../private/a.md", "changed");
        assert_ne!(sandbox.show("T-1")["evidence"], "stale", "{links}");
    }
}

#[test]
fn a_pipe_in_place_of_the_index_holds_no_command_up() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "walrus");
    std::fs::create_dir(sandbox.path(".galpi")).unwrap();
    assert!(sandbox.program("mkfifo").arg("../pipe").status().unwrap().success());
    symlink("../../pipe", sandbox.path(".galpi/current")).unwrap();
    assert_eq!(sandbox.json("search walrus")["total"], 1);
}

#[test]
fn an_absolute_folder_in_the_settings_needs_trust_as_a_relative_one_does() {
    for (key, folder) in [("[notes]\ninclude", "private"), ("store", "private/notes")] {
        let sandbox = Sandbox::new();
        std::fs::create_dir_all(sandbox.outside(folder)).unwrap();
        std::fs::write(sandbox.outside(folder).join("diary.md"), "xylophone").unwrap();
        sandbox.write("galpi.toml", format!("{key} = '{}'", sandbox.outside("private").display()));
        assert_eq!(sandbox.json("search xylophone")["total"], 0);
        assert!(!sandbox.text("--agent bot resume").contains("xylophone"));
        sandbox.error("show diary", 1, "NOT_FOUND");
        assert_eq!(sandbox.json_with_status("doctor", 3)["problems"][0]["code"], "UNTRUSTED_PATH");
        sandbox.json("trust");
        assert_eq!(sandbox.json("search xylophone")["total"], 1);
    }
}

#[test]
fn the_agent_of_any_client_is_kept_from_what_only_people_do() {
    for variable in ["AI_AGENT", "COPILOT_CLI", "OPENCODE", "AMP_CURRENT_THREAD_ID"] {
        let mut sandbox = Sandbox::new();
        sandbox.json("task add Work --id T");
        sandbox.set_variable(variable, "1");
        sandbox.error("approve T --decision Go", 3, "PEOPLE_ONLY");
        sandbox.error("trust", 3, "PEOPLE_ONLY");
    }
}
