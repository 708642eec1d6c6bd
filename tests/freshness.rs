//! After any history of edits and commands, the index says what a fresh rebuild says.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use galpi::Workspace;
use galpi::workspace::Page;
use galpi::workspace::checkpoints::{Done, HistoryRequest, Stage};
use galpi::workspace::notes::{NewNote, NoteQuery};
use galpi::workspace::records::Search;
use galpi::workspace::tasks::{Log, NewTask, Start, TaskQuery};

use crate::support::{Sandbox, problems, typed};
use crate::watch::Watcher;

const WORDS: [&str; 6] = ["apple", "pear", "plum", "배포", "合約", "lemon"];

fn some_folder(random: &mut Rng) -> String {
    let top = ["tasks", "notes", "notes", "docs/manual", "elsewhere"][random.usize(..5)];
    (0..random.usize(..3))
        .fold(top.to_owned(), |folder, _| format!("{folder}/{}", ["a", "b"][random.usize(..2)]))
}

fn some_path(random: &mut Rng) -> String {
    format!("{}/{}.md", some_folder(random), random.u8(..4))
}

fn some_text(random: &mut Rng) -> String {
    let status = ["todo", "done", "active", "no: pe"][random.usize(..4)];
    let (id, other) = (random.u8(..12), random.u8(..12));
    format!(
        "---\nid: X-{id}\nstatus: {status}\ndepends_on: X-{other}\n---\n{} [[{}]]\n",
        WORDS[random.usize(..6)],
        random.u8(..4)
    )
}

fn existing_file(sandbox: &Sandbox, random: &mut Rng) -> Option<PathBuf> {
    let tops = ["tasks", "notes", "docs", "elsewhere"]
        .map(|top| walkdir::WalkDir::new(sandbox.path(top)).sort_by_file_name());
    let files: Vec<PathBuf> = tops
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .collect();
    random.choice(files)
}

/// Many of these fail, as they would for a user. The index must be right all the same.
fn act(sandbox: &Sandbox, random: &mut Rng) {
    let file = existing_file(sandbox, random).unwrap_or_else(|| sandbox.path("notes/none.md"));
    let name = file.strip_prefix(&sandbox.root).unwrap().to_str().unwrap().to_owned();
    let (path, folder, word) =
        (sandbox.path(&some_path(random)), sandbox.path(&some_folder(random)), WORDS[random.usize(..6)]);
    let _ = fs::create_dir_all(path.parent().unwrap());
    match random.u8(..16) {
        0..3 => drop(fs::write(&path, some_text(random))),
        3 => drop(
            fs::write(sandbox.path("saving.tmp"), some_text(random))
                .and_then(|()| fs::rename(sandbox.path("saving.tmp"), &file)),
        ),
        4 => {
            // The same size, and the old mtime put back.
            let (Ok(text), Ok(before)) = (fs::read_to_string(&file), fs::metadata(&file)) else { return };
            fs::write(
                &file,
                if text.contains("pear") {
                    text.replace("pear", "plum")
                } else {
                    text.replace("plum", "pear")
                },
            )
            .unwrap();
            fs::File::options()
                .write(true)
                .open(&file)
                .unwrap()
                .set_modified(before.modified().unwrap())
                .unwrap();
        }
        5 => drop(fs::rename(&file, &path)),
        6 => drop(fs::remove_file(&file)),
        7 | 8 => drop(fs::rename(sandbox.path(&some_folder(random)), &folder)),
        9 => drop(fs::remove_dir_all(&folder)),
        10 => drop(std::os::unix::fs::symlink(
            sandbox.path(&format!("elsewhere/{}", ["0.md", "a"][random.usize(..2)])),
            &path,
        )),
        11 => drop(typed::<NewTask>(word).run(&sandbox.open())),
        12 => drop(typed::<NewNote>(word).run(&sandbox.open())),
        13 => {
            drop(
                Log { id: name.clone(), text: word.to_owned(), handoff: false, ids: Vec::new() }
                    .run(&sandbox.open()),
            );
            drop(Start { id: name, take: true, ids: Vec::new() }.run(&sandbox.open()));
        }
        14 => drop(Stage { ids: vec![name], ..Stage::default() }.run(&sandbox.open())),
        _ => drop(Done { ids: vec![name], ..Done::default() }.run(&sandbox.open())),
    }
}

fn observe(workspace: &Workspace) -> Vec<String> {
    let (reader, all) = (workspace.read(), Page::default());
    let mut facts: Vec<String> = Vec::new();
    for task in typed::<TaskQuery>("--all").run(&reader, all).unwrap().tasks {
        facts.push(format!("{:?} {} {} {:?}", task.record, task.status, task.readiness.ready, task.evidence));
    }
    facts
        .extend(NoteQuery::default().run(&reader, all).unwrap().notes.iter().map(|note| format!("{note:?}")));
    let history = HistoryRequest::default().run(&reader, all).unwrap();
    facts.extend(history.checkpoints.into_iter().map(|checkpoint| checkpoint.hash));
    facts.extend(problems(workspace).iter().map(|problem| format!("{problem:?}")));
    for word in WORDS {
        let hits = Search::new(word).run(&reader, all).unwrap().hits;
        facts.extend(hits.iter().map(|hit| format!("{word} {}:{}", hit.path, hit.line)));
    }
    facts.sort();
    facts
}

fn agrees_with_a_rebuild(seeds: std::ops::Range<u64>, is_watched: bool) {
    let mut facts_compared = 0;
    for seed in seeds {
        let sandbox = Sandbox::with_settings("[notes]\ninclude = [\"docs/manual\"]\n");
        let _watcher = is_watched.then(|| Watcher::start(&sandbox));
        let mut random = Rng::with_seed(seed);
        for round in 0..8 {
            for _ in 0..random.usize(1..16) {
                act(&sandbox, &mut random);
                if random.u8(..4) == 0 {
                    // Lets timestamps become old enough to be trusted, and indexes some kinds only.
                    std::thread::sleep(std::time::Duration::from_millis(22));
                    TaskQuery::default().run(&sandbox.open().read(), Page::default()).unwrap();
                }
            }
            let kept = observe(&sandbox.open());
            let mut options = sandbox.options();
            options
                .environment
                .set("GALPI_CACHE", sandbox.outside(&format!("cache-{round}")).to_str().unwrap());
            assert_eq!(kept, observe(&Workspace::open(options).unwrap()), "seed {seed}, round {round}");
            facts_compared += kept.len();
        }
    }
    assert!(facts_compared > 100);
}

/// `GALPI_TEST_SEEDS=200` makes the run longer.
fn seeds() -> u64 {
    std::env::var("GALPI_TEST_SEEDS").map_or(2, |seeds| seeds.parse().unwrap())
}

#[test]
fn scanning_agrees_with_a_rebuild() {
    agrees_with_a_rebuild(0..seeds(), false);
}

#[test]
fn watching_agrees_with_a_rebuild() {
    agrees_with_a_rebuild(1000..1000 + seeds(), true);
}
