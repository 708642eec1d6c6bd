//! Every writing operation, stopped or failed at each of its steps, and the order of those steps.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use galpi::clients::{Client, set_up};
use galpi::import::{Format, Tracker};

use galpi::store::Step;
use galpi::workspace::checkpoints::{Checkpoint, Done, Mend, Recheck, Stage, Unstage, Verify, redact};
use galpi::workspace::messages::{Ack, NewMessage};
use galpi::workspace::notes::{Append, NewNote};
use galpi::workspace::records::{EditText, Move, Set, Show};
use galpi::workspace::tasks::{
    Approve, Decline, Log, NewCriterion, NewTask, NextRequest, Propose, Start, Ticks,
};
use galpi::workspace::{Options, Target, upkeep};
use galpi::{Result, Workspace};

use crate::support::{Sandbox, problems, scaled, typed};

type Run = fn(&Workspace) -> Result<()>;
type Trace = Vec<(Step, PathBuf)>;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    /// Nothing more is run, not even the cleaning up after an error.
    Stop,
    /// This step fails, and the later ones work.
    Hiccup,
    /// This step and all later ones fail.
    DiskFull,
}

#[derive(Clone, Copy)]
struct Operation {
    name: &'static str,
    prepare: fn(&Sandbox),
    run: Run,
    /// Gives the state that the operation passes through, if it has one.
    halfway: Option<Run>,
}

fn operation(name: &'static str, run: Run) -> Operation {
    Operation { name, prepare: |_| {}, run, halfway: None }
}

fn stage(workspace: &Workspace) -> Result<()> {
    typed::<Stage>("T-1 T-2").run(workspace).map(drop)
}

fn done(workspace: &Workspace) -> Result<()> {
    typed::<Done>("T-1 T-2 -m Finished --run true").run(workspace).map(drop)
}

fn relocate(workspace: &Workspace) -> Result<()> {
    typed::<Move>("N-1 notes/deep/new.md").run(workspace).map(drop)
}

fn propose(workspace: &Workspace) -> Result<()> {
    typed::<Propose>("T-3 --option This --option That --recommend 1").run(workspace).map(drop)
}

fn log(workspace: &Workspace) -> Result<()> {
    typed::<Log>("T-3 'Found it'").run(workspace).map(drop)
}

fn import(workspace: &Workspace) -> Result<()> {
    let rows = r#"{"id": "bd-1", "title": "Open", "status": "open"}
{"id": "bd-2", "title": "Closed", "status": "closed"}"#;
    let tracker =
        Tracker::read(Format::Beads, &workspace.layout().root, Path::new("-"), |_| Ok(rows.into()))?;
    upkeep::import(workspace, &tracker, false).map(drop)
}

/// Stops `run` just before it would change the first task after its point of no return.
fn abandon(sandbox: &Sandbox, run: Run, passed: &'static str) {
    let has_passed = Mutex::new(false);
    let hook = Arc::new(move |step, path: &Path| {
        let mut has_passed = has_passed.lock().unwrap();
        *has_passed |= step == Step::SyncFolder && path.ends_with(passed);
        if *has_passed && step == Step::WriteDraft { Err(io::Error::other("stopped")) } else { Ok(()) }
    });
    let _ = run(&Workspace::open(Options { step_hook: Some(hook), ..sandbox.options() }).unwrap());
    assert_eq!(sandbox.read("tasks/1.md").contains("status: staged"), passed == "checkpoints");
    assert!(
        sandbox.read("tasks/1.md").contains("old.md")
            && sandbox.path("notes/deep").exists() == (passed == "deep")
    );
}

fn single_writes() -> Vec<Operation> {
    let proposed = |sandbox: &Sandbox| propose(&sandbox.open()).unwrap();
    vec![
        operation("task add", |w| typed::<NewTask>("New --id T-9").run(w).map(drop)),
        operation("task start", |w| typed::<Start>("T-1").run(w).map(drop)),
        operation("task log", log),
        operation("task criterion", |w| typed::<NewCriterion>("T-1 'It works'").run(w).map(drop)),
        operation("task tick", |w| typed::<Ticks>("T-3 1").tick(w).map(drop)),
        operation("set", |w| typed::<Set>("T-1 importance=5 tags+=a").run(w).map(drop)),
        operation("edit", |w| typed::<EditText>("N-1 --body 'Another text'").run(w).map(drop)),
        operation("note add", |w| typed::<NewNote>("New --id N-9").run(w).map(drop)),
        operation("note append", |w| typed::<Append>("N-1 More").run(w).map(drop)),
        operation("next --start", |w| typed::<NextRequest>("--start").run(w).map(drop)),
        operation("propose", propose),
        Operation { prepare: proposed, ..operation("approve", |w| typed::<Approve>("T-3").run(w).map(drop)) },
        Operation {
            prepare: proposed,
            ..operation("reject", |w| typed::<Decline>("T-3 No").reject(w).map(drop))
        },
        Operation {
            prepare: |sandbox| stage(&sandbox.open()).unwrap(),
            ..operation("unstage", |w| typed::<Unstage>("T-1").run(w).map(drop))
        },
        operation("send", |w| typed::<NewMessage>("--to lee Hello").run(w).map(drop)),
    ]
}

fn compound_writes() -> Vec<Operation> {
    let staged = |sandbox: &Sandbox| stage(&sandbox.open()).unwrap();
    vec![
        operation("ack", |w| typed::<Ack>("M-1 M-2").run(w).map(drop)),
        operation("move", relocate),
        operation("import", import),
        operation("stage", stage),
        Operation {
            prepare: staged,
            ..operation("checkpoint", |w| typed::<Checkpoint>("-m Finished --run true").run(w).map(drop))
        },
        Operation { halfway: Some(stage), ..operation("done", done) },
        Operation {
            prepare: |sandbox| done(&sandbox.open()).unwrap(),
            ..operation("recheck", |w| typed::<Recheck>("T-1 T-2 -m Finished --run true").run(w).map(drop))
        },
    ]
}

/// A command, what makes it necessary and gives it as a function, and what must hold after it.
type Repair = (&'static str, fn(&Sandbox) -> Run, fn(&Sandbox) -> bool);

pub fn repairs() -> [Repair; 5] {
    fn lost_id(workspace: &Workspace) -> String {
        let shown = Show::new("T-1").run(&workspace.read(), Default::default()).unwrap();
        shown.task.unwrap().checkpoint.unwrap().to_string()
    }
    [
        (
            "task restore T-1",
            |sandbox| {
                let old = sandbox.read("tasks/1.md");
                done(&sandbox.open()).unwrap();
                sandbox.write("tasks/1.md", old);
                |w| Target::new("T-1").restore(w).map(drop)
            },
            |sandbox| sandbox.show("T-1")["evidence"] == "verified",
        ),
        (
            "recheck T-1 --run false",
            |sandbox| {
                done(&sandbox.open()).unwrap();
                |w| match typed::<Recheck>("T-1 --run false").run(w) {
                    Err(error) if error.code == "CHECK_FAILED" => Ok(()),
                    other => other.map(drop),
                }
            },
            |sandbox| sandbox.show("T-1")["evidence"] == "failing",
        ),
        (
            "redact -",
            |sandbox| {
                sandbox.write("tasks/2.md", "---\nid: T-2\n---\nOpen with sesame-1234.\n");
                done(&sandbox.open()).unwrap();
                |w| redact(w, "sesame-1234").map(drop)
            },
            |sandbox| {
                let is_gone =
                    sandbox.files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("sesame"));
                is_gone && sandbox.show("T-2")["evidence"] == "verified"
            },
        ),
        (
            "mend",
            |sandbox| {
                done(&sandbox.open()).unwrap();
                std::fs::remove_dir_all(sandbox.path("checkpoints")).unwrap();
                |w| typed::<Mend>(&format!("{} -m Lost", lost_id(w))).run(w).map(drop)
            },
            |sandbox| problems(&sandbox.open()).is_empty(),
        ),
        (
            "setup claude",
            |_| |w| set_up(w, Client::Claude, typed("")).map(drop),
            |sandbox| sandbox.json("setup claude --dry-run")["changes"] == serde_json::json!([]),
        ),
    ]
}

pub fn workspace_to_repair() -> Sandbox {
    prepared(&operation("", log)).with_galpi_on_path()
}

#[test]
fn a_repair_can_be_run_again_after_a_fault_at_any_step() {
    for (seed, (name, prepare, holds)) in repairs().into_iter().enumerate() {
        let sandbox = workspace_to_repair();
        let run = prepare(&sandbox);
        let (options, trace) = faulty(&sandbox, usize::MAX, Fault::Stop);
        run(&Workspace::open(options).unwrap()).unwrap();
        let trace = trace.lock().unwrap().clone();
        require_safe_order(name, &trace);
        for (at, fault) in cases(trace.len(), seed) {
            let (sandbox, case) = (workspace_to_repair(), format!("{name}, {fault:?} at step {at}"));
            let run = prepare(&sandbox);
            let was_reported = succeeds(&case, || run(&Workspace::open(faulty(&sandbox, at, fault).0)?));
            assert!(
                name == "mend" || typed::<Verify>("").run(&sandbox.open().read()).unwrap().total == 0,
                "{case}"
            );
            if !was_reported && !holds(&sandbox) {
                run(&sandbox.open()).unwrap_or_else(|error| panic!("{case}, run again: {error}"));
            }
            assert!(holds(&sandbox), "{case}");
            assert_eq!(problems(&sandbox.open()), [], "{case}");
        }
    }
}

fn recoveries() -> Vec<Operation> {
    vec![
        Operation {
            prepare: |sandbox| abandon(sandbox, done, "checkpoints"),
            ..operation("after done", log)
        },
        Operation { prepare: |sandbox| abandon(sandbox, relocate, "deep"), ..operation("after move", log) },
    ]
}

fn prepared(operation: &Operation) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, front, body) in [
        ("tasks/1.md", "id: T-1\nimportance: 4", "See [the note](../notes/old.md)."),
        ("tasks/2.md", "id: T-2", "Goal"),
        ("tasks/3.md", "id: T-3\ntier: 3", "- [ ] Decided"),
        ("notes/old.md", "id: N-1", "See [the task](../tasks/2.md)."),
        ("notes/aside.md", "id: N-aside", "Aside"),
        ("messages/1.md", "id: M-1\nfrom: human:lee\nto: kim", "One"),
        ("messages/2.md", "id: M-2\nfrom: human:lee\nto: kim", "Two"),
    ] {
        sandbox.write(path, format!("---\n{front}\n---\n{body}\n"));
    }
    (operation.prepare)(&sandbox);
    sandbox
}

/// Each record's text by its id, without what is random. The checkpoints are only counted, since
/// `doctor` checks their hashes.
fn records(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let (checkpoints, others): (Vec<_>, Vec<_>) =
        sandbox.files().into_iter().partition(|(path, _)| path.starts_with(sandbox.path("checkpoints")));
    let mut records = BTreeMap::from([("checkpoints".to_owned(), checkpoints.len().to_string())]);
    for (path, bytes) in others {
        let text = String::from_utf8(bytes).unwrap();
        let steady = text.split_inclusive('\n').filter_map(|line| match line.split_once(": ") {
            Some(("stage_token", _)) => None,
            Some(("checkpoint", _)) => Some("checkpoint: some\n"),
            Some(("id", id)) if id.starts_with("M-") && id.len() > 4 => Some("id: new message\n"),
            _ => Some(line),
        });
        let text: String = steady.collect();
        let id = text.lines().find(|line| line.starts_with("id: ")).map(str::to_owned);
        let name = id.unwrap_or_else(|| path.strip_prefix(&sandbox.root).unwrap().display().to_string());
        assert!(records.insert(name, text).is_none(), "{} is there twice", path.display());
    }
    records.remove("id: N-aside").unwrap();
    records
}

/// Options under which the step with the number `at` meets a fault, and the steps as they come.
fn faulty(sandbox: &Sandbox, at: usize, fault: Fault) -> (Options, Arc<Mutex<Trace>>) {
    let trace = Arc::new(Mutex::new(Trace::new()));
    let steps = Arc::clone(&trace);
    let hook = Arc::new(move |step, path: &Path| {
        steps.lock().unwrap().push((step, path.to_owned()));
        let number = steps.lock().unwrap().len() - 1;
        match fault {
            Fault::Stop if number == at => resume_unwind(Box::new(Fault::Stop)),
            Fault::Hiccup if number == at => Err(ErrorKind::StorageFull.into()),
            Fault::DiskFull if number >= at => Err(ErrorKind::StorageFull.into()),
            _ => Ok(()),
        }
    });
    (Options { step_hook: Some(hook), ..sandbox.options() }, trace)
}

/// Whether `run` reported success. An error must name its cause and the remedy.
fn succeeds(case: &str, run: impl FnOnce() -> Result<()>) -> bool {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => {
            assert!(
                error.code == "IO_ERROR" && error.hint.to_string().contains("disk space"),
                "{case}: {error:?}"
            )
        }
        Err(payload) => assert!(payload.is::<Fault>(), "{case} panicked"),
    }
    false
}

/// Every step with one fault, in turn; in the long run, with each.
fn cases(steps: usize, seed: usize) -> impl Iterator<Item = (usize, Fault)> {
    const FAULTS: [Fault; 3] = [Fault::Stop, Fault::Hiccup, Fault::DiskFull];
    (0..steps).flat_map(move |at| (0..scaled(1, 3)).map(move |turn| (at, FAULTS[(seed + at + turn) % 3])))
}

/// A power cut may undo whatever isn't synced. So content is synced before it gets its name, every
/// folder is synced by the end, and a checkpoint and its tasks never wait for a sync together.
fn require_safe_order(name: &str, trace: &Trace) {
    let mut unsynced = BTreeSet::new();
    for (at, (step, path)) in trace.iter().enumerate() {
        let folder = path.parent().unwrap();
        match step {
            Step::SyncFolder => drop(unsynced.remove(path.as_path())),
            Step::CreateFolder => drop(unsynced.insert(folder)),
            Step::Publish if name == "move" && unsynced.is_empty() && trace[at - 1].0 == Step::SyncFolder => {
                unsynced.extend([folder, folder.parent().unwrap()]);
            }
            Step::Publish => {
                let earlier = [trace[at - 2].0, trace[at - 1].0];
                assert_eq!(earlier, [Step::WriteDraft, Step::SyncDraft], "{name}: {trace:?}");
                unsynced.insert(folder);
                let waits = |home: &&str| unsynced.iter().any(|folder| folder.ends_with(home));
                assert!(!["tasks", "checkpoints"].iter().all(waits), "{name}: {trace:?}");
            }
            Step::WriteDraft | Step::SyncDraft => {}
        }
    }
    assert!(unsynced.is_empty() && !trace.is_empty(), "{name}: {trace:?}");
}

fn survive_every_fault(operations: &[Operation]) {
    let mut count = 0;
    for (seed, operation @ Operation { name, run, halfway, .. }) in operations.iter().enumerate() {
        let sandbox = prepared(operation);
        let old = records(&sandbox);
        let (options, trace) = faulty(&sandbox, usize::MAX, Fault::Stop);
        run(&Workspace::open(options).unwrap()).unwrap();
        let (new, trace) = (records(&sandbox), trace.lock().unwrap().clone());
        assert_ne!(old, new, "{name}");
        require_safe_order(name, &trace);
        let between = halfway.map(|halfway| {
            let sandbox = prepared(operation);
            halfway(&sandbox.open()).unwrap();
            records(&sandbox)
        });

        for (at, fault) in cases(trace.len(), seed) {
            let case = format!("{name}, {fault:?} at step {at} ({:?})", trace[at].0);
            let sandbox = prepared(operation);
            let was_reported = succeeds(&case, || run(&Workspace::open(faulty(&sandbox, at, fault).0)?));
            let found = records(&sandbox);
            for id in old.keys().chain(found.keys()) {
                let is_whole =
                    [&old, &new].into_iter().chain(&between).any(|whole| whole.get(id) == found.get(id));
                assert!(is_whole, "{case}: {id} is {:?}", found.get(id));
            }

            let next = sandbox.open();
            typed::<Append>("N-aside 'The next command'").run(&next).unwrap();
            assert_eq!(problems(&next), [], "{case}");
            if !was_reported && records(&sandbox) != new {
                run(&next).unwrap_or_else(|error| panic!("{case}, run again: {error}"));
            }
            assert_eq!(records(&sandbox), new, "{case}");
            count += 1;
        }
    }
    println!("{count} faults in {} operations", operations.len());
}

#[test]
fn a_write_to_one_record_survives_a_fault_at_any_step() {
    survive_every_fault(&single_writes());
}

#[test]
fn a_write_to_several_records_survives_a_fault_at_any_step() {
    survive_every_fault(&compound_writes());
}

#[test]
fn many_new_files_are_all_synced_before_one_has_its_name_and_a_failure_leaves_no_draft() {
    let rows: String =
        (0..100).map(|id| format!("{{\"id\":\"bd-{id}\",\"title\":\"Task {id}\"}}\n")).collect();
    for fail_at in [usize::MAX, 50, 250] {
        let sandbox = Sandbox::with_settings("");
        sandbox.write("issues.jsonl", &rows);
        let tracker =
            Tracker::read(Format::Beads, &sandbox.path(""), Path::new("-"), |_| Ok(rows.clone().into()))
                .unwrap();
        let (options, trace) = faulty(&sandbox, fail_at, Fault::Hiccup);
        let imported = upkeep::import(&Workspace::open(options).unwrap(), &tracker, false);
        assert_eq!(imported.is_ok(), fail_at == usize::MAX);
        let steps = Vec::from_iter(trace.lock().unwrap().iter().map(|(step, _)| *step));
        if let Some(first) = steps.iter().position(|step| *step == Step::Publish) {
            assert_eq!(steps[..first].iter().filter(|step| **step == Step::SyncDraft).count(), 100);
        }
        let is_draft = |entry: io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().to_string_lossy().contains("draft")
        };
        assert!(!std::fs::read_dir(sandbox.path(".galpi")).unwrap().any(is_draft));
        sandbox.text("import beads issues.jsonl");
        assert_eq!(sandbox.json("task list")["total"], 100);
    }
}

#[test]
fn recovery_survives_a_fault_at_any_step() {
    survive_every_fault(&recoveries());
}

#[test]
fn init_can_be_run_again_after_a_fault_at_any_step() {
    let init = |options: &Options| upkeep::Init::default().run(options).map(drop);
    let sandbox = Sandbox::empty();
    let (options, trace) = faulty(&sandbox, usize::MAX, Fault::Stop);
    init(&options).unwrap();
    let files = |sandbox: &Sandbox| -> Vec<(PathBuf, Vec<u8>)> {
        let relative =
            |(path, bytes): (PathBuf, _)| (path.strip_prefix(&sandbox.root).unwrap().into(), bytes);
        sandbox.files().into_iter().map(relative).collect()
    };
    let (whole, trace) = (files(&sandbox), trace.lock().unwrap().clone());
    require_safe_order("init", &trace);
    for (at, fault) in cases(trace.len(), 0) {
        let (sandbox, case) = (Sandbox::empty(), format!("{fault:?} at step {at}"));
        assert!(!succeeds(&case, || init(&faulty(&sandbox, at, fault).0)), "{case}");
        init(&sandbox.options()).unwrap();
        assert!(files(&sandbox) == whole, "{case}: {:?}", sandbox.files().keys());
    }
    println!("{} faults in init", cases(trace.len(), 0).count());
}
