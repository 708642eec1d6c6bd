//! Shapes of workspace that have no target, timed so that a cliff shows.

use std::cell::Cell;

use super::tasks::time_galpi;
use crate::bench::Bench;
use crate::files::{self, Files};
use crate::report::{Report, Row};
use crate::space::Effect::{self, Reads, Writes};
use crate::space::{Space, Twins, WATCHED};
use crate::task_set::{Prose, TaskSet};
use crate::trackers::Job;
use crate::{Result, floor, records};

const SWITCHED_FILES: usize = 5_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let notes = bench.corpus("mdn-en")?;
    let mut rows = small_workspace(bench)?;
    rows.extend(large_note(bench, &notes)?);
    rows.extend(long_log(bench)?);
    rows.extend(long_chain(bench)?);
    rows.extend(branch_switch(bench, &notes)?);
    report.table("Unusual workspaces", "These have no targets.", rows);
    Ok(())
}

fn row(
    twins: &Twins<'_>,
    work: &str,
    effect: Effect,
    step: impl Fn(&Space, usize) -> Result<f64>,
) -> Result<Row> {
    Ok(Row::new(work).times(&twins.race(effect, &step).run()?))
}

/// A row for a command that is the same each time.
fn command(twins: &Twins<'_>, shape: &str, arguments: &[&str]) -> Result<Row> {
    row(twins, &format!("{shape}: `{}`", arguments.join(" ")), Reads, |space, _| {
        space.galpi.with(arguments).time()
    })
}

fn job(twins: &Twins<'_>, work: &str, job: Job<'_>) -> Result<Row> {
    row(twins, work, job.effect(), |space, _| time_galpi(space, job))
}

fn small_workspace(bench: &Bench) -> Result<Vec<Row>> {
    let (set, mut prose) = (TaskSet::new(10), Prose::new());
    let mut files = records::tasks(&set);
    files.extend((0..10).map(|at| (format!("notes/{at}.md"), prose.words(300))));
    let twins = Twins::new(bench, "small", &files)?;
    let nothing = floor::call(bench, "nothing", &twins.alone.root, [], 0)?;
    let start = twins.race(Reads, |space, _| space.galpi.with(["--version"]).time());
    Ok(vec![
        Row::new("`--version`").times(&start.peer("empty process", Some(nothing)).run()?),
        command(&twins, "20 files", &["search", "invoice"])?,
        command(&twins, "20 files", &["resume"])?,
        command(&twins, "20 files", &["task", "list", "--ready"])?,
        job(&twins, "20 files: `show`", Job::Show(set.numbered(1)))?,
        job(&twins, "20 files: `task log`", Job::Log(set.numbered(1)))?,
    ])
}

fn large_note(bench: &Bench, notes: &Files) -> Result<Vec<Row>> {
    const PATH: &str = "notes/large.md";
    let mut text = String::from("# Everything\n\n");
    text.extend(notes.values().map(String::as_str));
    text.truncate(text.floor_char_boundary(5_000_000));
    let twins = Twins::new(bench, "large-note", &Files::from([(PATH.to_owned(), text.clone())]))?;
    let search = |space: &Space| space.galpi.with(["search", "element"]).printing(PATH).time();
    Ok(vec![
        row(&twins, "5 MB note: `search`", Reads, |space, _| search(space))?,
        row(&twins, "5 MB note: `show`", Reads, |space, _| space.galpi.with(["show", PATH]).time())?,
        row(&twins, "5 MB note: `search` right after an edit", Writes, |space, run| {
            files::write(&space.root.join(PATH), &format!("{text}\nEdit {run}.\n"))?;
            search(space)
        })?,
        row(&twins, "5 MB note: `note append`", Writes, |space, _| {
            space.galpi.with(["note", "append", PATH, "One more line."]).time()
        })?,
    ])
}

fn long_log(bench: &Bench) -> Result<Vec<Row>> {
    let set = TaskSet::new(1);
    let task = set.numbered(1);
    let twins = Twins::new(bench, "long-log", &Files::from([records::active_task(&set, task, 5_000)]))?;
    Ok(vec![
        job(&twins, "5,000 log entries: `show`", Job::Show(task))?,
        command(&twins, "5,000 log entries", &["resume"])?,
        job(&twins, "5,000 log entries: `task log`", Job::Log(task))?,
    ])
}

fn long_chain(bench: &Bench) -> Result<Vec<Row>> {
    let set = TaskSet::chain(10_000);
    let (first, last) = (set.numbered(1), set.numbered(10_000));
    let twins = Twins::new(bench, "long-chain", &records::tasks(&set))?;
    Ok(vec![
        job(&twins, "chain of 10,000: `task list --ready`", Job::Ready { limit: 0, listed: 1 })?,
        job(&twins, "chain of 10,000: `show` the last", Job::Show(last))?,
        row(&twins, "chain of 10,000: `resume` right after `task log`", Writes, |space, _| {
            Job::Log(first).in_galpi(&space.galpi).run()?;
            space.galpi.with(["resume"]).time()
        })?,
        row(&twins, "chain of 10,000: `task add --depends-on` the last", Writes, |space, _| {
            Job::Add.in_galpi(&space.galpi).with(["--depends-on", &last.id]).time()
        })?,
    ])
}

fn branch_switch(bench: &Bench, notes: &Files) -> Result<Vec<Row>> {
    const WORK: &str = "mdn-en, a switch of 5,000 files: `search`";
    let Some(git) = bench.tool("git", &bench.work) else {
        return Ok(vec![Row::new(format!("{WORK} (git is missing)"))]);
    };
    let git_in = |space: &Space, line: &str| git.with(["-C"]).with([&space.root]).with(line.split(' ')).run();
    let twins = Twins::made_by(bench, "branches", |name| {
        let space = Space::at(bench, bench.work.join("galpi").join(name));
        let commit =
            || git_in(&space, "add galpi.toml notes").and_then(|()| git_in(&space, "commit -qm notes"));
        files::keep(&space.root, &git.version()?, notes, || {
            files::mirror(&space.root, notes)?;
            files::write(&space.root.join("galpi.toml"), "")?;
            git_in(&space, "init -b main")?;
            // Otherwise a commit starts packing in the background.
            git_in(&space, "config maintenance.auto false")?;
            commit()?;
            git_in(&space, "switch -c edited")?;
            for (path, text) in notes.iter().take(SWITCHED_FILES) {
                files::write(&space.root.join(path), &format!("{text}\nQuokkaberry.\n"))?;
            }
            commit()
        })?;
        git_in(&space, "switch --force main")?;
        space.forget_index()?;
        Ok(space)
    })?;

    let on_edited = [Cell::new(false), Cell::new(false)];
    let switch_and_search = |space: &Space, waits: bool| {
        let on_edited = &on_edited[usize::from(space.watcher.is_some())];
        on_edited.set(!on_edited.get());
        let (branch, total) = if on_edited.get() { ("edited", SWITCHED_FILES) } else { ("main", 0) };
        git_in(space, &format!("switch {branch}"))?;
        if waits {
            space.await_idle()?;
        }
        space.galpi.with(["--json", "search", "quokkaberry"]).printing(&format!("\"total\":{total},")).time()
    };
    let at_once =
        row(&twins, &format!("{WORK} right after"), Writes, |space, _| switch_and_search(space, false))?;
    let idle = twins.watched.enter(bench.race(), WATCHED, Reads, |space, _| switch_and_search(space, true));
    Ok(vec![at_once, Row::new(format!("{WORK} once idle")).times(&idle.run()?)])
}
