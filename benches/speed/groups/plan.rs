//! The planner beside Taskwarrior's ready list, and how it grows with the number of tasks.

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::call::Call;
use crate::report::Target::{self, AtLeast, AtMost};
use crate::report::{Report, Row};
use crate::space::Effect::Reads;
use crate::space::{ALONE, Twins, WATCHED};
use crate::task_set::{Task, TaskSet};
use crate::trackers::{Job, TASKWARRIOR};
use crate::{Result, files, records};

const TASKS: usize = 10_000;
const SMALL: &str = "10,000";
const LARGE: &str = "100,000";
/// Each planned task has this in the JSON once.
const PLANNED_MARK: &str = "\"startAt\"";

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    beside_taskwarrior(bench, report)?;
    let rows =
        vec![growth(bench, "random graph", TaskSet::new)?, growth(bench, "one chain", TaskSet::chain)?];
    let remark = "`plan --json --input`, which prints every open task. Near-linear is taken as at most 13 \
                  times the time: n log n gives 12.5.";
    report.table("Planning ten times the tasks", remark, rows);
    Ok(())
}

fn open_count(set: &TaskSet) -> usize {
    set.0.iter().filter(|task| !task.is_done).count()
}

fn beside_taskwarrior(bench: &Bench, report: &mut Report) -> Result<()> {
    let set = TaskSet::new(TASKS);
    let ready = Job::Ready { limit: 0, listed: set.ready().len() };
    let peer = TASKWARRIOR.load(bench, &set)?.map(|loaded| TASKWARRIOR.call(&loaded, &set, ready));
    let twins = Twins::new(bench, &format!("tasks-{TASKS}"), &records::tasks(&set))?;
    let measure = |work: &str, target: Target, call: &dyn Fn(&Call) -> Call| -> Result<Row> {
        let race = twins.race(Reads, |space, _| call(&space.galpi).time());
        let times = race.peer(TASKWARRIOR.name, peer.clone()).run()?;
        let row = Row::new(work).times(&times).compare(&times, TASKWARRIOR.name, ALONE, target);
        Ok(row.compare(&times, TASKWARRIOR.name, WATCHED, target))
    };
    let rows = vec![
        measure("`plan`", AtLeast(50.0), &|galpi| galpi.with(["plan"]).printing("40."))?,
        measure("`plan --json`", Target::None, &|galpi| {
            galpi.with(["plan", "--json"]).printing_times(PLANNED_MARK, open_count(&set))
        })?,
        measure("`next`", Target::None, &|galpi| galpi.with(["next"]).printing("Why:"))?,
    ];
    let remark = "Taskwarrior runs `task ready`. `plan` orders every open task and prints the first 40; with \
                  `--json` it prints all. `next` reads the order that is kept in the index.";
    report.table(&format!("Planning {TASKS} tasks"), remark, rows);
    Ok(())
}

fn growth(bench: &Bench, shape: &str, make: fn(usize) -> TaskSet) -> Result<Row> {
    let prepare = |count: usize| -> Result<Call> {
        let (set, file) = (make(count), bench.work.join(format!("plan-{count}.json")));
        files::write(&file, &input(&set).to_string())?;
        let call = bench.call(&bench.galpi, &bench.work).with(["plan", "--json", "--input"]).with([file]);
        Ok(call.printing_times(PLANNED_MARK, open_count(&set)))
    };
    let (small, large) = (prepare(TASKS)?, prepare(10 * TASKS)?);
    let times = bench.race().galpi(SMALL, |_| small.time()).galpi(LARGE, |_| large.time()).run()?;
    Ok(Row::new(shape).times(&times).compare(&times, LARGE, SMALL, AtMost(13.0)))
}

fn input(set: &TaskSet) -> Value {
    let task = |task: &Task| {
        json!({
            "id": task.id,
            "title": task.title,
            "status": if task.is_done { "done" } else { "todo" },
            "deadline": task.deadline.map(|day| day.to_string()),
            "importance": task.importance,
            "estimatedMinutes": task.estimate_minutes,
            "dependencies": Vec::from_iter(task.depends_on.iter().map(|number| &set.numbered(*number).id)),
        })
    };
    json!({"tasks": Vec::from_iter(set.0.iter().map(task))})
}
