//! `resume` and `checkpoint` in a large project, beside the stats that they can't do without.

use super::search::ENGLISH;
use crate::bench::Bench;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::report::{Report, Row};
use crate::space::Effect::{Reads, Writes};
use crate::space::{ALONE, Space, Twins, WATCHED};
use crate::task_set::TaskSet;
use crate::trackers::Job;
use crate::{Result, floor, records};

const STATS: &str = "stat floor";
const WRITES: &str = "durable writes";
const BOTH: &str = "stats and writes";
/// A checkpoint's file, and the task that it closes.
const CHECKPOINT_WRITES: usize = 2;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let set = TaskSet::new(10_000);
    let mut files = records::project(&set, 2_000)?;
    let without_notes = Vec::from_iter(files.keys().cloned());
    files.extend(bench.corpus("mdn-en")?);
    let twins = Twins::new(bench, "project", &files)?;
    let Space { root, galpi, .. } = &twins.alone;
    galpi.with(["verify"]).run()?;
    galpi.with(["--json", "show", &set.numbered(2).id]).printing("\"verified\"").run()?;

    let ready = set.ready();
    let active = ready[ready.len() - 1];
    let stats = floor::call(bench, "resume", root, files.keys(), 0)?;
    let mut rows = Vec::new();
    for (work, effect) in [("`resume`", Reads), ("`resume` right after `task log`", Writes)] {
        let step = |space: &Space, _| {
            if effect == Writes {
                Job::Log(active).in_galpi(&space.galpi).run()?;
            }
            space.galpi.with(["resume"]).printing(&active.id).time()
        };
        let times = twins
            .race(effect, step)
            .peer(STATS, Some(stats.clone()))
            .peer("rg", bench.ripgrep(root, ENGLISH[0].word))
            .run()?;
        let row = Row::new(work).times(&times).compare(&times, ALONE, STATS, AtMost(2.0));
        rows.push(row.compare(&times, "rg", WATCHED, AtLeast(8.0)));
    }
    // The checkpoints below take the first ready tasks, and the last are active.
    let started = &ready[ready.len() / 2].id;
    let after_start = |space: &Space, _| {
        space.galpi.with(["task", "start", started]).run()?;
        let seconds = space.galpi.with(["resume"]).printing(started).time()?;
        space.galpi.with(["task", "release", started]).run()?;
        Ok(seconds)
    };
    let times = twins.race(Writes, after_start).peer(STATS, Some(stats)).run()?;
    let row = Row::new("`resume` right after `task start`").times(&times);
    rows.push(row.compare(&times, ALONE, STATS, Target::None));
    let remark = "10,000 tasks, mdn-en and 2,000 checkpoints. The stat floor is a process that only stats \
                  every record and folder from a prepared list, on all cores. `rg -il` searches mdn-en.";
    report.table("Resume", remark, rows);

    let checkpoint = |space: &Space, run: usize| {
        Job::Stage(ready[run]).in_galpi(&space.galpi).run()?;
        space.galpi.with(["checkpoint", "-m", "Finished"]).printing(&ready[run].id).time()
    };
    let times = twins
        .race(Writes, checkpoint)
        .peer(STATS, Some(floor::call(bench, "checkpoint", root, &without_notes, 0)?))
        .peer(WRITES, Some(floor::call(bench, "writes", root, [], CHECKPOINT_WRITES)?))
        .peer(BOTH, Some(floor::call(bench, "both", root, &without_notes, CHECKPOINT_WRITES)?))
        .run()?;
    let row = Row::new("`checkpoint`")
        .times(&times)
        .compare(&times, ALONE, STATS, AtMost(2.0))
        .compare(&times, ALONE, BOTH, Target::None)
        .compare(&times, WATCHED, WRITES, Target::None);
    let remark = "One staged task without checks, in the same project. The stat floor leaves out the notes. \
                  The durable writes are a process that writes two files, syncing each and its folder.";
    report.table("Checkpoint", remark, vec![row]);
    Ok(())
}
