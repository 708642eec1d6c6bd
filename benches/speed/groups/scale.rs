//! How time and peak memory grow with ten times the records.

use super::search::{ENGLISH, Query};
use crate::bench::Bench;
use crate::call::Call;
use crate::files::{self, Files};
use crate::report::Target::{self, AtMost};
use crate::report::{Report, Row, duration, megabytes};
use crate::space::Effect::{self, Reads, Writes};
use crate::space::Space;
use crate::task_set::TaskSet;
use crate::trackers::Job;
use crate::{Result, records};

const TASKS: usize = 5_000;
const NOTES: usize = 5_000;
const CHECKPOINTS: usize = 1_000;
const SMALL: &str = "1×";
const LARGE: &str = "10×";
const TIME_RATIO: &str = "time ratio";

struct Command<'a> {
    work: String,
    effect: Effect,
    call: Box<dyn Fn(&Space) -> Call + 'a>,
}

fn command<'a>(work: &str, effect: Effect, call: impl Fn(&Space) -> Call + 'a) -> Command<'a> {
    Command { work: work.to_owned(), effect, call: Box::new(call) }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    // An even sample could miss every note that holds the rare word.
    let (mut sample, others): (Vec<_>, Vec<_>) =
        bench.corpus("mdn-en")?.into_iter().partition(|(_, text)| text.contains(ENGLISH[0].word));
    let wanted = NOTES.saturating_sub(sample.len());
    sample.extend((0..wanted).filter_map(|at| others.get(at * others.len() / wanted).cloned()));
    let lay_out = |factor: usize| {
        let mut files: Files = records::project(&TaskSet::new(TASKS * factor), CHECKPOINTS * factor)?;
        for copy in 0..factor {
            files.extend(
                sample.iter().map(|(path, text)| (path.replacen('/', &format!("/{copy}/"), 1), text.clone())),
            );
        }
        Space::new(bench, &format!("scale-{factor}"), &files)
    };
    let mut spaces = [lay_out(1)?, lay_out(10)?];
    files::flush();

    // The larger set begins with the smaller one.
    let set = TaskSet::new(TASKS);
    let ready = command("`task list --ready`", Reads, |space| space.galpi.with(["task", "list", "--ready"]));
    let search = |query: &'static Query| {
        command(&format!("`search`, {}", query.kind), Reads, |space| query.in_galpi(space))
    };
    let mut commands = Vec::from_iter(ENGLISH.iter().map(search));
    commands.extend([
        command("`show`", Reads, |space| Job::Show(set.numbered(TASKS / 2)).in_galpi(&space.galpi)),
        command("`resume`", Reads, |space| space.galpi.with(["resume"])),
        command("`task add`", Writes, |space| Job::Add.in_galpi(&space.galpi)),
    ]);
    let measure_all = |spaces: &[Space; 2], target: Target| -> Result<Vec<Row>> {
        commands.iter().map(|command| measure(bench, spaces, command, target)).collect()
    };

    let mut rows = vec![first_index(bench, &spaces)?];
    files::flush();
    rows.push(measure(bench, &spaces, &ready, AtMost(11.0))?);
    rows.extend(measure_all(&spaces, AtMost(11.0))?);
    let remark = format!(
        "{SMALL} is {TASKS} tasks, {NOTES} notes from all over mdn-en and {CHECKPOINTS} checkpoints. \
         Memory is the peak of one run."
    );
    report.table("Ten times the records, no watcher", &remark, rows);

    spaces.iter_mut().try_for_each(Space::watch)?;
    let mut rows = vec![measure(bench, &spaces, &ready, Target::None)?];
    rows.extend(measure_all(&spaces, AtMost(2.0))?);
    let peak = |space: &Space| space.watcher.as_ref().map(|watcher| watcher.peak_memory()).transpose();
    rows.push(with_memory(
        Row::new("the watcher itself"),
        peak(&spaces[0])?,
        peak(&spaces[1])?,
        Target::None,
    ));
    report.table("Ten times the records, with the watcher", "The same workspaces.", rows);
    Ok(())
}

fn first_index(bench: &Bench, [small, large]: &[Space; 2]) -> Result<Row> {
    let index = |space: &Space| bench.time_and_memory(&space.galpi.with(["sync"]));
    let ((small, small_memory), (large, large_memory)) = (index(small)?, index(large)?);
    let row = Row::new("first index, one run")
        .cell(SMALL, duration(Some(small)))
        .cell(LARGE, duration(Some(large)))
        .ratio(TIME_RATIO, Some(large), Some(small), AtMost(11.0));
    Ok(with_memory(row, small_memory, large_memory, AtMost(11.0)))
}

fn measure(
    bench: &Bench,
    [small, large]: &[Space; 2],
    Command { work, effect, call }: &Command<'_>,
    target: Target,
) -> Result<Row> {
    let step = |space: &Space, _| call(space).time();
    let times = large.enter(small.enter(bench.race(), SMALL, *effect, step), LARGE, *effect, step).run()?;
    let row = Row::new(work).times(&times).ratio(TIME_RATIO, times.of(LARGE), times.of(SMALL), target);
    let memory = |space| bench.time_and_memory(&call(space)).map(|(_, bytes)| bytes);
    Ok(with_memory(row, memory(small)?, memory(large)?, target))
}

fn with_memory(row: Row, small: Option<f64>, large: Option<f64>, target: Target) -> Row {
    let row = row.cell("memory, 1×", megabytes(small)).cell("memory, 10×", megabytes(large));
    row.ratio("memory ratio", large, small, target)
}
