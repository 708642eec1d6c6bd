//! `log` in a large project, and twenty projects at once.

use jiff::{SignedDuration, Timestamp};

use crate::bench::Bench;
use crate::files::{self, Files};
use crate::report::Target::AtMost;
use crate::report::{Report, Row};
use crate::space::Effect::Reads;
use crate::space::{Space, Twins, WATCHED};
use crate::task_set::{CREATED, Prose, TaskSet};
use crate::{Result, records};

const PROJECTS: usize = 20;
const GALPI: &str = "galpi";

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    timeline(bench, report)?;
    projects(bench, report)
}

/// With one in `share` of the tasks added, and logged on, two days ago.
fn with_recent_work(mut files: Files, share: usize) -> Files {
    let lately = (Timestamp::now() - SignedDuration::from_hours(48)).strftime("%F").to_string();
    for (_, text) in files.iter_mut().filter(|(path, _)| path.starts_with("tasks/")).step_by(share) {
        *text = text.replace(&format!("created: {CREATED}"), &format!("created: {lately}"));
        *text += &format!("\n## Log\n\n- {lately}T12:00:00+00:00 human:bench: Looked into it.\n");
    }
    files
}

fn timeline(bench: &Bench, report: &mut Report) -> Result<()> {
    let project = records::project(&TaskSet::new(10_000), 2_000)?;
    let mut rows = Vec::new();
    for (share, events) in [(20, "1,000"), (1, "20,000")] {
        let twins = Twins::new(bench, "timeline", &with_recent_work(project.clone(), share))?;
        let log = |space: &Space, _| {
            space.galpi.with(["log", "--since", "-7d"]).printing_times("logged", 50).time()
        };
        let times = twins.race(Reads, log).run()?;
        let row = Row::new(format!("`log --since -7d`, {events} events in the week")).times(&times);
        rows.push(row.judge("Target", times.of(WATCHED).map(|seconds| seconds * 1e3), " ms", AtMost(20.0)));
    }
    report.table("Timeline", "10,000 tasks and 2,000 checkpoints. It prints the latest 50 events.", rows);
    Ok(())
}

fn projects(bench: &Bench, report: &mut Report) -> Result<()> {
    // A home of their own, so that the other groups' workspaces aren't among the projects.
    let home = bench.work.join("projects-home");
    files::remove(&home)?;
    std::fs::create_dir_all(&home)?;
    let (mut files, mut prose) =
        (with_recent_work(records::project(&TaskSet::new(700), 100)?, 20), Prose::new());
    files.extend(
        (0..200)
            .map(|at| (format!("notes/{at}.md"), format!("# {}\n\n{}\n", prose.words(5), prose.words(200)))),
    );
    for number in 0..PROJECTS {
        let space = Space::new(bench, &format!("project-{number}"), &files)?;
        space.galpi.at(&space.root, &home).with(["sync"]).run()?;
    }
    files::flush();
    let galpi = bench.call(&bench.galpi, &home).at(&home, &home);
    let mut rows = Vec::new();
    for (work, call) in [
        ("`projects`", galpi.with(["--json", "projects"]).printing_times("\"inProgress\"", PROJECTS)),
        (
            "`search --everywhere`",
            galpi.with(["search", "--everywhere", "invoice", "timeout"]).printing("project-"),
        ),
        (
            "`log --everywhere --since -7d`",
            galpi.with(["log", "--everywhere", "--since", "-7d"]).printing("logged"),
        ),
    ] {
        let times = bench.race().galpi(GALPI, |_| call.time()).run()?;
        let milliseconds = times.of(GALPI).map(|seconds| seconds * 1e3);
        rows.push(Row::new(work).times(&times).judge("Target", milliseconds, " ms", AtMost(150.0)));
    }
    let remark =
        "Twenty indexed workspaces of 700 tasks, 200 notes and 100 checkpoints each, with no watcher.";
    report.table("Projects", remark, rows);
    Ok(())
}
