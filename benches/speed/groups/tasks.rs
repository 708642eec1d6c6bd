//! The everyday task commands beside beads_rust, Taskwarrior and Backlog.md.

use crate::bench::Bench;
use crate::race::Times;
use crate::report::Target::AtLeast;
use crate::report::{Report, Row};
use crate::space::Effect::Writes;
use crate::space::{ALONE, Space, Twins, WATCHED};
use crate::task_set::{TITLE_MARK, TaskSet};
use crate::trackers::{BACKLOG, BEADS, Job, TASKWARRIOR, Tracker};
use crate::{Result, records};

const TRACKERS: [Tracker; 3] = [BEADS, TASKWARRIOR, BACKLOG];
/// galpi's default.
const PAGE: usize = 50;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    measure(bench, report, 1_000, |row, times, _| {
        // Without all of them, the fastest is unknown.
        let fastest = TRACKERS.iter().try_fold(f64::MAX, |best, peer| Some(best.min(times.of(peer.name)?)));
        row.ratio("fastest ÷ no watcher", fastest, times.of(ALONE), AtLeast(4.0)).ratio(
            "fastest ÷ watcher",
            fastest,
            times.of(WATCHED),
            AtLeast(6.0),
        )
    })?;
    measure(bench, report, 10_000, |row, times, job| {
        row.compare(times, BEADS.name, ALONE, AtLeast(if let Job::Ready { .. } = job { 40.0 } else { 10.0 }))
            .compare(times, TASKWARRIOR.name, ALONE, AtLeast(100.0))
            .compare(times, BACKLOG.name, ALONE, AtLeast(100.0))
            .compare(times, BEADS.name, WATCHED, AtLeast(50.0))
    })
}

fn measure(
    bench: &Bench,
    report: &mut Report,
    count: usize,
    judge: fn(Row, &Times, Job<'_>) -> Row,
) -> Result<()> {
    let set = &TaskSet::new(count);
    let loaded = TRACKERS.iter().map(|tracker| tracker.load(bench, set)).collect::<Result<Vec<_>>>()?;
    let twins = Twins::new(bench, &format!("tasks-{count}"), &records::tasks(set))?;
    let ready = set.ready();
    // Reading comes first, while every tool still holds the same set.
    let jobs: [(&str, &dyn Fn(usize) -> _); 6] = [
        ("`task list --ready`, first page", &|_| Job::Ready { limit: PAGE, listed: PAGE }),
        ("`task list --ready --limit 0`", &|_| Job::Ready { limit: 0, listed: ready.len() }),
        ("`show`", &|_| Job::Show(set.numbered(count / 2))),
        ("`task log`", &|run| Job::Log(ready[run])),
        ("`stage`", &|run| Job::Stage(ready[run])),
        ("`task add`", &|_| Job::Add),
    ];
    let mut rows = Vec::new();
    for (work, job) in jobs {
        let mut race = twins.race(job(0).effect(), |space, run| time_galpi(space, job(run)));
        for (tracker, loaded) in TRACKERS.iter().zip(&loaded) {
            let call = loaded.as_ref().map(|loaded| move |run| tracker.call(loaded, set, job(run)));
            race = race.varying_peer(tracker.name, call);
        }
        let times = race.run()?;
        rows.push(judge(Row::new(work).times(&times), &times, job(0)));
    }
    // A new task changes the order, so the one that was kept is of no use.
    let after_add = |space: &Space, _| {
        time_galpi(space, Job::Add)?;
        space.galpi.with(["task", "list", "--ready"]).printing(TITLE_MARK).time()
    };
    let times = twins.race(Writes, after_add).run()?;
    rows.push(Row::new("`task list --ready` right after `task add`").times(&times));
    let remark = format!(
        "{} are ready, and a page is {PAGE} in every tool. For `task log` a peer adds a comment or an \
         annotation, and for `stage` it marks the task as started.",
        ready.len()
    );
    report.table(&format!("{count} tasks"), &remark, rows);
    Ok(())
}

pub fn time_galpi(space: &Space, job: Job<'_>) -> Result<f64> {
    let seconds = job.in_galpi(&space.galpi).time()?;
    // `stage` lists all that is staged, so each run would have more to do than the last.
    if let Job::Stage(task) = job {
        space.galpi.with(["unstage", &task.id]).run()?;
    }
    Ok(seconds)
}
