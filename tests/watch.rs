//! The watcher: it spares commands their scan, and nothing that happens to it makes an answer wrong.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, symlink};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::{Sandbox, each, eventually};

pub struct Watcher(Child);

impl Watcher {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut child =
            sandbox.command("watch --json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut ready = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut ready).unwrap();
        assert!(ready.contains("\"records\""), "{ready}");
        Self(child)
    }

    fn signal(&self, sandbox: &Sandbox, name: &str) {
        assert!(
            sandbox
                .program("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// How often its threads have woken up.
    fn wakeups(&self) -> u64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
        let statuses: String = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok())
            .collect();
        statuses
            .lines()
            .filter_map(|line| line.strip_prefix("voluntary_ctxt_switches:")?.trim().parse::<u64>().ok())
            .sum()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn socket_folder(sandbox: &Sandbox) -> Option<std::path::PathBuf> {
    fs::read_dir(sandbox.path(".galpi"))
        .ok()?
        .flatten()
        .map(|entry| entry.path().join("watcher"))
        .find(|folder| folder.join("socket").exists())
}

fn answers(sandbox: &Sandbox) -> bool {
    socket_folder(sandbox).is_some_and(|folder| galpi::store::socket::is_current(&folder))
}

fn found(sandbox: &Sandbox, word: &str) -> Vec<String> {
    each(&sandbox.json(&format!("search '\"{word}\"' --limit 0"))["hits"], "path")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_watcher_indexes_edits_so_that_commands_find_nothing_to_do() {
    let sandbox = Sandbox::new();
    let _watcher = Watcher::start(&sandbox);
    sandbox.write("notes/new/deep/a.md", "zebra");
    eventually("an answer", || answers(&sandbox));
    let synced = sandbox.json("sync");
    assert_eq!((&synced["records"], &synced["changed"]), (&1.into(), &0.into()));
    assert_eq!(found(&sandbox, "zebra"), ["notes/new/deep/a.md"]);
    sandbox.error("watch", 3, "WATCHER_RUNNING");
}

#[test]
fn only_its_own_user_can_reach_the_socket_even_under_a_long_path() {
    let mut sandbox = Sandbox::empty();
    sandbox.root = sandbox.path(&["a-folder-with-a-long-name"; 12].join("/"));
    sandbox.write("galpi.toml", "");
    let _watcher = Watcher::start(&sandbox);
    eventually("an answer", || answers(&sandbox));
    let folder = socket_folder(&sandbox).unwrap();
    assert_eq!(fs::metadata(folder.join("socket")).unwrap().mode() & 0o077, 0);
    assert_eq!(fs::metadata(folder.parent().unwrap()).unwrap().mode() & 0o077, 0);
}

#[test]
fn a_stopped_or_killed_watcher_changes_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "first");
    let watcher = Watcher::start(&sandbox);
    watcher.signal(&sandbox, "STOP");
    sandbox.write("notes/a.md", "second");
    assert_eq!(found(&sandbox, "second"), ["notes/a.md"]);
    sandbox.json("task add 'While stopped'");
    watcher.signal(&sandbox, "CONT");
    assert_eq!(sandbox.json("task list")["total"], 1);
    drop(watcher);
    sandbox.write("notes/a.md", "third");
    assert_eq!(found(&sandbox, "third"), ["notes/a.md"]);
    let _successor = Watcher::start(&sandbox);
    eventually("an answer", || answers(&sandbox));
}

#[test]
fn an_overflowed_queue_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "");
    let watcher = Watcher::start(&sandbox);
    watcher.signal(&sandbox, "STOP");
    let capacity: usize =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let files = ["notes/x.tmp", "notes/y.tmp"].map(|path| fs::File::create(sandbox.path(path)).unwrap());
    for file in files.iter().cycle().take(capacity + 100) {
        std::io::Write::write_all(&mut &*file, b".").unwrap();
    }
    sandbox.write("notes/late/b.md", "unreported");
    watcher.signal(&sandbox, "CONT");
    eventually("an answer", || answers(&sandbox));
    assert_eq!(found(&sandbox, "unreported"), ["notes/late/b.md"]);
    sandbox.write("notes/late/b.md", "watched");
    assert_eq!(found(&sandbox, "watched"), ["notes/late/b.md"]);
}

#[test]
fn it_follows_the_settings_and_survives_losing_its_index() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "manual");
    let _watcher = Watcher::start(&sandbox);
    sandbox.write("galpi.toml", "[notes]\ninclude = [\"docs\"]\n");
    assert_eq!(found(&sandbox, "manual"), ["docs/a.md"]);
    eventually("an answer under the new settings", || answers(&sandbox));
    sandbox.write("galpi.toml", "[notes");
    sandbox.error("sync", 1, "INVALID_SETTINGS");
    eventually("silence", || !answers(&sandbox));
    sandbox.write("galpi.toml", "");
    assert!(found(&sandbox, "manual").is_empty());
    eventually("an answer after the settings were mended", || answers(&sandbox));
    eventually("the index's removal", || fs::remove_dir_all(sandbox.path(".galpi")).is_ok());
    sandbox.write("notes/b.md", "fresh");
    assert_eq!(found(&sandbox, "fresh"), ["notes/b.md"]);
    eventually("an answer from the new index", || answers(&sandbox));
}

#[test]
fn an_edit_behind_a_link_is_seen() {
    let sandbox = Sandbox::new();
    for path in ["kept/soft.md", "kept/hard.md", "kept/folder/c.md", "notes/plain.md"] {
        sandbox.write(path, "before");
    }
    symlink("../kept/soft.md", sandbox.path("notes/soft.md")).unwrap();
    symlink("../kept/folder", sandbox.path("notes/folder")).unwrap();
    symlink("../kept/later.md", sandbox.path("notes/later.md")).unwrap();
    fs::hard_link(sandbox.path("kept/hard.md"), sandbox.path("notes/hard.md")).unwrap();
    let _watcher = Watcher::start(&sandbox);
    for path in ["kept/soft.md", "kept/hard.md", "kept/folder/c.md", "kept/later.md"] {
        sandbox.write(path, "afterwards");
    }
    let mut paths = found(&sandbox, "afterwards");
    paths.sort();
    assert_eq!(paths, ["notes/folder/c.md", "notes/hard.md", "notes/later.md", "notes/soft.md"]);
}

#[test]
fn a_write_without_an_event_is_seen_once_the_file_is_closed() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "apple");
    let _watcher = Watcher::start(&sandbox);
    let open = fs::File::options().write(true).open(sandbox.path("notes/a.md")).unwrap();
    // Like a write through `mmap`, this causes no event in the file's folder.
    fs::hard_link(sandbox.path("notes/a.md"), sandbox.outside("link")).unwrap();
    fs::write(sandbox.outside("link"), "mango").unwrap();
    drop(open);
    // A process that another test is just starting may hold the file open a moment longer.
    eventually("the edit", || answers(&sandbox) && found(&sandbox, "mango") == ["notes/a.md"]);
}

#[test]
fn it_follows_a_branch_switch_and_writes_no_record() {
    let sandbox = Sandbox::new();
    sandbox.git("init -q");
    for (branch, word, numbers) in [("one", "apple", 0..600), ("two", "pear", 300..900)] {
        sandbox.git(&format!("checkout -q --orphan {branch}"));
        let _ = fs::remove_dir_all(sandbox.path("notes"));
        numbers.for_each(|number| sandbox.write(&format!("notes/{}/{number}.md", number / 20), word));
        sandbox.git("add -A");
        sandbox.git("commit -qm files");
    }
    let _watcher = Watcher::start(&sandbox);
    for (branch, present, absent) in [("one", "apple", "pear"), ("two", "pear", "apple")] {
        sandbox.git(&format!("checkout -q {branch}"));
        assert_eq!(sandbox.json(&format!("search {present}"))["total"], 600);
        assert_eq!(sandbox.json(&format!("search {absent}"))["total"], 0);
    }
    assert_eq!(sandbox.git("status --porcelain"), "");
}

#[test]
fn an_idle_watcher_sleeps_through_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "text");
    let watcher = Watcher::start(&sandbox);
    eventually("half a second without waking", || {
        let before = watcher.wakeups();
        sandbox.read("notes/a.md");
        std::thread::sleep(Duration::from_millis(500));
        watcher.wakeups() == before
    });
}
