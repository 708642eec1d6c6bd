//! A crash, an editor's save or a deleted index between any two steps of a write.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{fs, io};

use galpi::Workspace;
use galpi::store::Step;
use galpi::workspace::Options;
use galpi::workspace::checkpoints::{Done, HistoryRequest};
use galpi::workspace::notes::Append;

use crate::support::{Sandbox, each, problems, typed};

/// A workspace that calls `act` before each step with the step's number, and the count of steps.
fn stepping(
    sandbox: &Sandbox,
    act: impl Fn(usize, Step) -> io::Result<()> + Send + Sync + 'static,
) -> (Workspace, Arc<AtomicUsize>) {
    let steps = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&steps);
    let hook = Arc::new(move |step, _: &_| act(counter.fetch_add(1, SeqCst), step));
    (Workspace::open(Options { step_hook: Some(hook), ..sandbox.options() }).unwrap(), steps)
}

#[test]
fn a_crash_at_any_step_closes_all_of_the_tasks_or_none() {
    let ids = ["T-1", "T-2"];
    let request = typed::<Done>("T-1 T-2 --run true");
    let mut outcomes = Vec::new();
    for crash_at in 0.. {
        let sandbox = Sandbox::new();
        ids.iter()
            .for_each(|id| sandbox.write(&format!("tasks/{id}.md"), format!("---\nid: {id}\n---\nGoal\n")));
        // Nothing is written after a crash, so every later step fails too.
        let crash = move |number, _| if number < crash_at { Ok(()) } else { Err(io::Error::other("crash")) };
        let (workspace, steps) = stepping(&sandbox, crash);
        let was_reported = request.run(&workspace).is_ok();

        let after = sandbox.open();
        let is_committed =
            HistoryRequest::default().run(&after.read(), Default::default()).unwrap().total == 1;
        assert!(is_committed || !was_reported, "step {crash_at}");
        for shown in ids.map(|id| sandbox.show(id)) {
            assert_eq!(shown["status"] == "done", is_committed, "step {crash_at}");
            assert_eq!(shown["body"], "Goal\n");
        }
        assert_eq!(request.run(&after).is_ok(), !is_committed, "step {crash_at}");
        for id in ids {
            let text = sandbox.read(&format!("tasks/{id}.md"));
            assert!(text.contains("status: done") && !text.contains("stage"), "step {crash_at}: {text}");
            assert_eq!(sandbox.show(id)["evidence"], "verified");
        }
        assert_eq!(problems(&after), []);
        outcomes.push(is_committed);
        if steps.load(SeqCst) <= crash_at {
            break;
        }
    }
    assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[outcomes.len() - 2], "{outcomes:?}");
}

#[test]
fn readers_apply_an_outcome_that_the_task_lacks_and_the_next_writer_writes_it() {
    for (flags, status) in [("", "done"), ("--keep-open", "active")] {
        let sandbox = Sandbox::new();
        sandbox.text("task add A --id T-1");
        sandbox.text("stage T-1");
        let staged = sandbox.read("tasks/T-1-a.md");
        sandbox.text(&format!("checkpoint -m x {flags}"));
        let settled = sandbox.read("tasks/T-1-a.md");
        sandbox.write("tasks/T-1-a.md", &staged);
        fs::remove_dir_all(sandbox.path(".galpi")).unwrap();

        assert_eq!(each(&sandbox.json(&format!("task list --status {status}"))["tasks"], "id"), ["T-1"]);
        assert_eq!(sandbox.json("status")["total"], 0);
        assert_eq!(sandbox.json("resume")["counts"][status], 1);
        assert_eq!(sandbox.json("diff T-1")["changed"], false);
        assert_eq!(sandbox.read("tasks/T-1-a.md"), staged);
        sandbox.text("note add Unrelated");
        assert_eq!(sandbox.read("tasks/T-1-a.md"), settled);
    }
}

const STEPS: [Step; 4] = [Step::WriteDraft, Step::SyncDraft, Step::Publish, Step::SyncFolder];

/// Appends to a note, with `interfere` called once, just before `step`. Gives the note's text.
fn append_despite(
    sandbox: &Sandbox,
    step: Step,
    interfere: impl Fn() -> io::Result<()> + Send + Sync + 'static,
) -> String {
    let has_acted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_acted);
    let act = move |_, now| if now == step && !flag.swap(true, SeqCst) { interfere() } else { Ok(()) };
    typed::<Append>("notes/a.md ours").run(&stepping(sandbox, act).0).unwrap();
    assert!(has_acted.load(SeqCst));
    sandbox.read("notes/a.md")
}

#[test]
fn a_save_from_an_editor_is_kept_at_every_step() {
    for step in STEPS {
        let sandbox = Sandbox::new();
        sandbox.write("notes/a.md", "old\n");
        let opened = fs::File::options().append(true).open(sandbox.path("notes/a.md")).unwrap();
        let in_place = move || io::Write::write_all(&mut &opened, b"theirs\n");
        assert_eq!(append_despite(&sandbox, step, in_place), "old\ntheirs\n\nours\n", "{step:?}");

        sandbox.write("saved", "theirs\n");
        let (saved, note) = (sandbox.path("saved"), sandbox.path("notes/a.md"));
        // By the last step ours is in place, and this is simply the later save.
        let expected = if step == Step::SyncFolder { "theirs\n" } else { "theirs\n\nours\n" };
        assert_eq!(append_despite(&sandbox, step, move || fs::rename(&saved, &note)), expected, "{step:?}");
    }
}

#[test]
fn deleting_the_index_during_a_write_neither_loses_nor_repeats_it() {
    for step in STEPS {
        let sandbox = Sandbox::new();
        sandbox.write("notes/a.md", "old\n");
        let index = sandbox.path(".galpi");
        assert_eq!(
            append_despite(&sandbox, step, move || fs::remove_dir_all(&index)),
            "old\n\nours\n",
            "{step:?}"
        );
    }
}
