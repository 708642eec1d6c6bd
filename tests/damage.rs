//! Damage to the index changes no answer, and damage to a record is named with its remedy.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, each, scaled};

#[derive(Debug, Clone, Copy)]
enum Harm {
    Delete,
    Empty,
    Halve,
    Scramble,
    /// A few bytes change and the length stays.
    Speckle,
}

impl Harm {
    const ALL: [Self; 5] = [Self::Delete, Self::Empty, Self::Halve, Self::Scramble, Self::Speckle];

    fn apply(self, file: &Path, random: &mut Rng) {
        let mut bytes = fs::read(file).unwrap();
        match self {
            Self::Delete => return fs::remove_file(file).unwrap(),
            Self::Empty => bytes.clear(),
            Self::Halve => bytes.truncate(bytes.len() / 2),
            Self::Scramble => random.fill(&mut bytes),
            Self::Speckle => {
                for _ in 0..bytes.len().min(8) {
                    let at = random.usize(..bytes.len());
                    bytes[at] ^= random.u8(1..);
                }
            }
        }
        fs::write(file, bytes).unwrap();
    }
}

const QUESTIONS: [&str; 4] = ["search price walrus --limit 0", "task list --all", "resume", "links T-order"];

/// Scores are left out, since they depend on what the text index has yet to merge.
fn answer(sandbox: &Sandbox, question: usize) -> Value {
    let answer = sandbox.json(QUESTIONS[question]);
    answer.get("hits").map_or_else(|| answer.clone(), |hits| json!(BTreeSet::from_iter(each(hits, "path"))))
}

fn example() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.text("init --example");
    sandbox
}

/// In an order that the random parts of their names don't change.
fn index_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.path(".galpi")).into_iter();
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
    files.sort_by_key(|path| (path.extension().map(ToOwned::to_owned), path.clone()));
    files
}

#[test]
fn damage_to_any_file_of_the_index_changes_no_answer() {
    let (sandbox, mut random) = (example(), Rng::with_seed(11));
    // The index is built, and then learns of one more note, which is what damage could make it forget.
    let build = || {
        let _ = fs::remove_file(sandbox.path("notes/late.md"));
        fs::remove_dir_all(sandbox.path(".galpi")).unwrap();
        let workspace = sandbox.open();
        galpi::workspace::upkeep::Sync::default().run(&workspace.read()).unwrap();
        sandbox.write("notes/late.md", "A walrus, for [[T-order]].");
        galpi::workspace::upkeep::Sync::default().run(&workspace.read()).unwrap();
        index_files(&sandbox)
    };
    let files = build().len();
    let expected = [0, 1, 2, 3].map(|question| answer(&sandbox, question));
    assert!(files > 12 && expected[0].as_array().unwrap().len() > 1);
    let mut count = 0;
    for number in 0..files {
        // The quick run takes every other file of the text index.
        let all = index_files(&sandbox);
        if scaled(
            number % 2 == 1 && all.get(number).is_some_and(|file| file.parent().unwrap().ends_with("text")),
            false,
        ) {
            continue;
        }
        for turn in 0..scaled(1, Harm::ALL.len()) {
            let (file, harm) = (&build()[number], Harm::ALL[(number + turn) % Harm::ALL.len()]);
            harm.apply(file, &mut random);
            // Whichever comes first meets the damage.
            let mut order = [0, 1, 2, 3];
            random.shuffle(&mut order);
            for question in order {
                assert_eq!(answer(&sandbox, question), expected[question], "{harm:?} {}", file.display());
            }
            count += 1;
        }
    }
    println!("{count} damaged indexes, of {files} files");
}

#[test]
fn another_workspaces_index_changes_no_answer() {
    let (ours, theirs) = (example(), example());
    theirs.text("note add 'A walrus'");
    theirs.text("task drop T-order");
    theirs.text("sync");
    let expected = [0, 1, 2, 3].map(|question| answer(&ours, question));
    // The whole folder; its files over ours; and only its text index.
    for copy in [
        "rm -r .galpi && cp -a \"$0\"/.galpi .",
        "cp -a \"$0\"/.galpi/index-*/. .galpi/index-*/",
        "rm -r .galpi/index-*/text && cp -a \"$0\"/.galpi/index-*/text .galpi/index-*/",
    ] {
        assert!(ours.program("sh").args(["-c", copy]).arg(&theirs.root).status().unwrap().success());
        assert_eq!([0, 1, 2, 3].map(|question| answer(&ours, question)), expected, "{copy}");
    }
}

#[test]
fn doctor_names_each_kind_of_damage_with_its_place_and_a_remedy() {
    let sandbox = Sandbox::with_settings("[notes]\ninclude = ['gone']\n");
    let cases: [(&str, &[u8], &str); 18] = [
        ("tasks/unclosed.md", b"---\nid: T-a\nstatus: todo\n", "INVALID_FRONT_MATTER"),
        ("tasks/yaml.md", b"---\ntags: [a\n---\n", "INVALID_FRONT_MATTER"),
        ("tasks/twice.md", b"---\ntitle: A\ntitle: B\n---\n", "DUPLICATE_KEY"),
        (
            "tasks/merged.md",
            b"---\n<<<<<<< a\ntitle: A\n=======\ntitle: B\n>>>>>>> b\n---\n",
            "MERGE_CONFLICT",
        ),
        ("tasks/zeros.md", &[0; 64], "INVALID_ENCODING"),
        ("notes/bytes.md", b"caf\xe9 \xff\n", "INVALID_ENCODING"),
        ("tasks/status.md", b"---\nstatus: almost\n---\n", "UNKNOWN_STATUS"),
        ("tasks/value.md", b"---\nimportance: lots\n---\n", "INVALID_VALUE"),
        ("tasks/needs.md", b"---\ndepends_on: [T-gone]\n---\n", "UNKNOWN_DEPENDENCY"),
        ("tasks/orphan.md", b"---\nparent: T-gone\n---\n", "UNKNOWN_PARENT"),
        ("tasks/loop.md", b"---\nid: T-loop\ndepends_on: [T-loop]\n---\n", "CYCLE"),
        ("tasks/check.md", b"---\nchecks: [gone]\n---\n", "UNKNOWN_CHECK"),
        ("tasks/copy.md", b"---\nid: T-1\n---\n", "DUPLICATE_ID"),
        ("tasks/closed.md", b"---\nstatus: done\ncheckpoint: C-0123456789ab\n---\n", "CHECKPOINT_MISSING"),
        ("notes/link.md", b"[It](gone.md)\n", "BROKEN_LINK"),
        ("notes/origin.md", b"---\norigin: T-gone\n---\n", "BROKEN_LINK"),
        ("messages/torn.md", b"---\nid: M-1\nto: [kim\n---\n", "INVALID_FRONT_MATTER"),
        ("checkpoints/stray.md", b"Not a checkpoint\n", "CHECKPOINT_UNREADABLE"),
    ];
    sandbox.write("tasks/a-original.md", "---\nid: T-1\n---\n");
    cases.iter().for_each(|(path, bytes, _)| sandbox.write(path, bytes));
    let report = sandbox.json_with_status("doctor", 3);
    let others = [("galpi.toml", "MISSING_FOLDER")];
    for (path, code) in cases.map(|(path, _, code)| (path, code)).into_iter().chain(others) {
        let mut problems = report["problems"].as_array().unwrap().iter();
        let problem = problems.find(|problem| problem["path"] == path && problem["code"] == code);
        let problem = problem.unwrap_or_else(|| panic!("no {code} for {path}: {report:#}"));
        assert!(
            problem["line"].as_u64() > Some(0) && problem["hint"].as_str().unwrap().len() > 10,
            "{problem}"
        );
    }
    assert_eq!(sandbox.json("task add Unharmed")["status"], "todo");
}

#[test]
fn the_remedy_that_verify_gives_for_lost_history_works() {
    for harm in Harm::ALL {
        let sandbox = Sandbox::new();
        let [first, _] = ["T-1", "T-2"].map(|id| {
            sandbox.write(&format!("tasks/{id}.md"), format!("---\nid: {id}\n---\n"));
            sandbox.json(&format!("done {id}"))
        });
        harm.apply(&sandbox.path(first["path"].as_str().unwrap()), &mut Rng::with_seed(11));
        let problems = &sandbox.json_with_status("verify", 3)["problems"];
        assert_eq!(problems, &sandbox.json_with_status("doctor", 3)["problems"], "{harm:?}");
        let [hint] = each(problems, "hint")[..] else { panic!("{harm:?}: {problems}") };
        sandbox.text(hint.rsplit_once("galpi ").unwrap().1);
        assert_eq!(sandbox.json("verify")["total"], 0, "{harm:?}");
    }
}
