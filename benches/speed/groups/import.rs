//! Importing a beads export into an empty workspace, and how that grows with the number of tasks.

use serde_json::json;

use crate::Result;
use crate::bench::Bench;
use crate::files::{self, Files};
use crate::report::Target::AtMost;
use crate::report::{Report, Row};
use crate::space::Space;
use crate::task_set::{CREATED, Task, TaskSet};

const TASKS: usize = 10_000;
const SMALL: &str = "1,000";
const LARGE: &str = "10,000";

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (small, large) = (importer(bench, TASKS / 10)?, importer(bench, TASKS)?);
    let times = bench.race().galpi(SMALL, small).galpi(LARGE, large).run()?;
    let row = Row::new("`import beads`").times(&times).compare(&times, LARGE, SMALL, AtMost(13.0));
    let remark = "Into an empty workspace. Each task's file is synced, and 30% of the tasks are closed, so \
                  they go into checkpoints too. Linear is taken as at most 13 times the time.";
    report.table("Importing ten times the tasks", remark, vec![row]);
    Ok(())
}

fn importer(bench: &Bench, count: usize) -> Result<impl Fn(usize) -> Result<f64>> {
    let name = format!("import-{count}");
    let export = bench.work.join(format!("{name}.jsonl"));
    files::write(&export, &TaskSet::new(count).0.iter().map(issue).collect::<String>())?;
    Ok(move |_| {
        let space = Space::new(bench, &name, &Files::new())?;
        files::flush();
        space
            .galpi
            .with(["import", "beads"])
            .with([&export])
            .printing(&format!("Imported {count} tasks"))
            .time()
    })
}

fn issue(task: &Task) -> String {
    let dependency = |on: &usize| json!({"depends_on_id": format!("bd-{on}"), "type": "blocks"});
    let issue = json!({
        "id": format!("bd-{}", task.number),
        "title": task.title,
        "description": task.body,
        "status": if task.is_done { "closed" } else { "open" },
        "priority": task.importance.map(|importance| 5 - importance),
        "created_at": format!("{CREATED}T00:00:00Z"),
        "dependencies": Vec::from_iter(task.depends_on.iter().map(dependency)),
    });
    format!("{issue}\n")
}
