//! Commands see what editors and other commands did, and the index can always be thrown away.

use std::collections::BTreeSet;
use std::fs;

use galpi::workspace::records::Search;
use galpi::workspace::tasks::Log;

use crate::support::{Sandbox, each, typed};

#[test]
fn saves_moves_and_deletions_are_seen_and_an_id_keeps_its_links() {
    let sandbox = Sandbox::new();
    let found = |word: &str| each(&sandbox.json(&format!("search {word}"))["hits"], "path").join(" ");
    let rename = |from: &str, to: &str| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    sandbox.write("notes/old/a.md", "---\nid: N-1\n---\nwalrus");
    sandbox.write("notes/pointer.md", "[[N-1]]");
    assert_eq!(found("walrus"), "notes/old/a.md");

    sandbox.write("notes/old/a.tmp", "---\nid: N-1\n---\nbadger");
    rename("notes/old/a.tmp", "notes/old/a.md");
    assert_eq!([found("walrus"), found("badger")], ["", "notes/old/a.md"]);
    for (from, to, path) in
        [("notes/old/a.md", "notes/old/b.md", "notes/old/b.md"), ("notes/old", "notes/new", "notes/new/b.md")]
    {
        rename(from, to);
        assert_eq!(each(&sandbox.json("links notes/pointer.md")["outgoing"], "path"), [path]);
        assert_eq!(found("badger"), path);
    }
    fs::remove_dir_all(sandbox.path("notes/new")).unwrap();
    assert_eq!(found("badger"), "");
}

#[test]
fn an_edit_of_the_same_size_and_time_is_seen() {
    let sandbox = Sandbox::new();
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000);
    for word in ["walrus", "badger", "ferret"] {
        sandbox.write("notes/a.md", word);
        fs::File::options()
            .write(true)
            .open(sandbox.path("notes/a.md"))
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
        // The second look is late enough for the index to trust the file's times.
        for _ in 0..2 {
            assert_eq!(sandbox.json(&format!("search {word}"))["total"], 1);
        }
    }
}

#[test]
fn commands_at_once_all_succeed_and_lose_nothing() {
    let sandbox = &Sandbox::new();
    let at_once = |lines: Vec<String>| -> Vec<serde_json::Value> {
        std::thread::scope(|scope| {
            let running: Vec<_> = lines.iter().map(|line| scope.spawn(|| sandbox.json(line))).collect();
            running.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    };
    let added = at_once(vec!["task add Same".to_owned(); 20]).into();
    let ids = BTreeSet::from_iter(each(&added, "id"));
    assert_eq!(ids.len(), 20);
    assert_eq!(BTreeSet::from_iter(each(&sandbox.json("task list")["tasks"], "id")), ids);

    let id = ids.first().unwrap();
    let lines = |n| [format!("task log {id} {n}"), format!("set {id} tags+=t{n}"), "search same".to_owned()];
    at_once((0..5).flat_map(lines).collect());
    let shown = sandbox.show(id);
    assert_eq!(BTreeSet::from_iter(each(&shown["log"], "text")), ["0", "1", "2", "3", "4"].into());
    assert_eq!(shown["tags"].as_array().unwrap().len(), 5);
}

#[test]
fn reading_writes_no_record_and_losing_the_index_loses_nothing() {
    let sandbox = Sandbox::empty();
    sandbox.text("init --example");
    sandbox.text("stage T-order");
    sandbox.write("tasks/by-hand.md", "# By hand\r\n");
    let state = || {
        let lists = ["task list --all", "note list", "status", "history", "resume", "doctor"];
        (lists.map(|line| sandbox.json(line)), each(&sandbox.json("search price")["hits"], "id").join(" "))
    };
    let files = sandbox.files();
    let before = state();
    fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    assert_eq!(state(), before);
    for entry in walkdir::WalkDir::new(sandbox.path(".galpi")).into_iter().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::write(entry.path(), "damaged").unwrap();
        }
    }
    assert_eq!(state(), before);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn an_open_workspace_sees_other_writers_and_outlives_its_index() {
    let sandbox = Sandbox::new();
    let workspace = sandbox.open();
    let hits = || Search::new("walrus").run(&workspace.read(), Default::default()).unwrap().total;
    assert_eq!(hits(), 0);
    sandbox.text("task add walrus --id T-1");
    assert_eq!(hits(), 1);
    fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    sandbox.text("note add walrus");
    typed::<Log>("T-1 badger").run(&workspace).unwrap();
    assert_eq!(hits(), 2);
    assert_eq!(sandbox.json("search badger")["total"], 1);
}

#[test]
fn the_index_stays_out_of_git_and_can_be_moved() {
    let mut sandbox = Sandbox::new();
    sandbox.git("init");
    sandbox.text("sync");
    assert_eq!(sandbox.git("status --porcelain"), "?? galpi.toml\n");
    fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
    let cache = sandbox.outside("cache");
    sandbox.set_variable("GALPI_CACHE", cache.to_str().unwrap());
    sandbox.text("task add A");
    assert!(cache.exists() && !sandbox.path(".galpi").exists());
}

/// Whether a workspace at `path`, under the home folder, keeps its index beside it.
fn keeps_its_index(mark: &str, path: &str, settings: &str) -> bool {
    let mut sandbox = Sandbox::empty();
    sandbox.set_variable("OneDrive", sandbox.outside("home").join("Work").to_str().unwrap());
    sandbox.write(&format!("../home/{mark}"), "");
    sandbox.write(&format!("../home/{path}/galpi.toml"), settings);
    sandbox.text(&format!("-C '../home/{path}' task add Work"));
    let is_beside = sandbox.outside(&format!("home/{path}/.galpi")).exists();
    assert_ne!(is_beside, sandbox.outside("home/.cache/galpi").exists());
    is_beside
}

#[test]
fn the_index_stays_out_of_a_folder_that_a_service_copies() {
    for (mark, path) in [
        ("Box/.dropbox", "Box/a/b"),
        ("Box/.dropbox.cache/old", "Box"),
        ("Sync/.stfolder/mark", "Sync/a"),
        ("Sync/.sync/ID", "Sync/a"),
        ("other", "Library/Mobile Documents/com~apple~CloudDocs/a"),
        ("other", "Library/CloudStorage/GoogleDrive-kim/a"),
        ("Library/Mobile Documents/com~apple~CloudDocs/Documents", "Documents/a"),
        ("other", "Work/a"),
    ] {
        assert!(!keeps_its_index(mark, path, ""), "{mark}, {path}");
        assert!(keeps_its_index(mark, path, "cache = 'workspace'"), "{mark}, {path}");
    }
    assert!(keeps_its_index(".dropbox/info.json", "Documents/a", ""));
}

#[test]
fn another_machines_index_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.text("task add First");
    let pointer = sandbox.read(".galpi/current");
    let (before, machine) = pointer.split_once('@').unwrap();
    sandbox.write(".galpi/current", format!("{before}@{}{}", "0".repeat(8), &machine[8..]));
    let theirs = || {
        let paths =
            walkdir::WalkDir::new(sandbox.path(".galpi")).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (fs::read(&path).ok(), path)).collect::<std::collections::BTreeSet<_>>()
    };
    let as_they_left_it = theirs();
    sandbox.text("task add Second");
    assert_eq!(sandbox.json("task list")["total"], 2);
    assert!(theirs() == as_they_left_it);
}
