//! Every way in, on a project with two years behind it and on one ten times its size.

use std::cell::RefCell;

use serde_json::json;

use super::console::Browser;
use super::editor::Editor;
use super::servers::Server;
use crate::bench::Bench;
use crate::call::Call;
use crate::report::Target::{self, AtMost};
use crate::report::{Report, Row, megabytes};
use crate::space::Effect::{self, Reads, Writes};
use crate::space::Space;
use crate::two_years::{project, source_file, task_id};
use crate::{Result, files};

const SMALL: &str = "1×";
const LARGE: &str = "10×";
const STATUS: &str = "git status";

/// What a command is held to.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    /// 25 ms with the watcher, and twice `git status` without.
    Quick,
    /// A second.
    Whole,
    Free,
}

/// `DONE`, `OPEN` and `FILE` stand for those of the project, and `NEW` for an id that differs in each run.
const COMMANDS: [(&str, Bound); 29] = [
    ("resume", Bound::Quick),
    ("hook session-start", Bound::Quick),
    ("context FILE", Bound::Quick),
    ("show DONE", Bound::Quick),
    ("show OPEN", Bound::Quick),
    ("history", Bound::Quick),
    ("history DONE", Bound::Quick),
    ("log", Bound::Quick),
    ("log --since -30d", Bound::Quick),
    ("task list", Bound::Quick),
    ("task list --ready", Bound::Quick),
    ("task list --status done", Bound::Quick),
    ("note list", Bound::Quick),
    ("note list --stale", Bound::Quick),
    ("export", Bound::Whole),
    ("task list --status done --limit 0", Bound::Whole),
    ("recheck --stale --dry-run", Bound::Whole),
    ("search invoice", Bound::Free),
    ("next", Bound::Free),
    ("plan", Bound::Free),
    ("graph DONE", Bound::Free),
    ("links DONE", Bound::Free),
    ("diff DONE", Bound::Free),
    ("status", Bound::Free),
    ("report", Bound::Free),
    ("verify", Bound::Free),
    ("doctor", Bound::Free),
    ("archive --done --before -365d --dry-run", Bound::Free),
    ("hook stop", Bound::Free),
];
const WRITES: [&str; 6] = [
    "task add New --id NEW --check test --file FILE",
    "task start NEW",
    "task log NEW Progress",
    "set NEW importance=4",
    "done NEW",
    "note add NEW --file FILE",
];
const PAGES: [&str; 11] = [
    "/",
    "/tasks",
    "/tasks?status=done",
    "/plan",
    "/notes",
    "/search?q=invoice",
    "/activity",
    "/history",
    "/report",
    "/show?id=DONE",
    "/graph?id=DONE",
];

fn filled(text: &str, new: &str) -> String {
    let names = [
        ("DONE", task_id(3, 250)),
        ("OPEN", task_id(3, 505)),
        ("FILE", source_file(3, 7, 7)),
        ("NEW", format!("T-{new}")),
    ];
    names.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
}

fn call(space: &Space, line: &str, new: &str) -> Call {
    space.galpi.with(filled(line, new).split(' '))
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut spaces = [project(bench, 1)?, project(bench, 10)?];
    spaces.iter().try_for_each(|space| space.galpi.with(["sync"]).run())?;
    files::flush();
    let remark = "1× is 5,000 tasks closed by 3,000 checkpoints, with 20,000 source files and 300 commits.";
    report.table("Two years, no watcher", remark, commands(bench, &spaces, false)?);
    spaces.iter_mut().try_for_each(Space::watch)?;
    report.table("Two years, with the watcher", "The same projects.", commands(bench, &spaces, true)?);
    report.table("Two years, through the servers", "The same, with the watcher.", servers(bench, &spaces)?);
    Ok(())
}

fn commands(bench: &Bench, spaces: &[Space; 2], is_watched: bool) -> Result<Vec<Row>> {
    let reads = COMMANDS.iter().map(|(line, bound)| (*line, *bound, Reads));
    let all = reads.chain(WRITES.iter().map(|line| (*line, Bound::Free, Writes)));
    all.map(|(line, bound, effect)| command(bench, spaces, (line, bound, effect), is_watched)).collect()
}

fn command(
    bench: &Bench,
    [small, large]: &[Space; 2],
    (line, bound, effect): (&str, Bound, Effect),
    is_watched: bool,
) -> Result<Row> {
    // A write needs the task that the one before it left, so each has the same number of runs.
    let step = |space: &Space, run: usize| call(space, line, &format!("{is_watched}{run}")).time();
    let race = if effect == Writes { crate::race::Race::new(3) } else { bench.race() };
    let status = bench.tool("git", &small.root).map(|git| git.with(["status", "--porcelain"]));
    let mut race = large.enter(small.enter(race, SMALL, effect, step), LARGE, effect, step);
    if bound == Bound::Quick && !is_watched {
        race = race.peer(STATUS, status);
    }
    let times = race.run()?;
    let milliseconds = times.of(SMALL).map(|seconds| seconds * 1e3);
    let row = Row::new(format!("`{line}`")).times(&times).compare(&times, LARGE, SMALL, AtMost(11.0));
    let row = match bound {
        Bound::Quick if is_watched => row.judge("bound", milliseconds, " ms", AtMost(25.0)),
        Bound::Quick => row.ratio("bound", times.of(SMALL), times.of(STATUS), AtMost(2.0)),
        Bound::Whole => row.judge("bound", milliseconds, " ms", AtMost(1000.0)),
        Bound::Free => row,
    };
    if effect == Writes || is_watched {
        return Ok(row);
    }
    let memory = |space| bench.time_and_memory(&call(space, line, "")).map(|(_, bytes)| bytes);
    let (small, large) = (memory(small)?, memory(large)?);
    Ok(row.cell("memory, 1×", megabytes(small)).ratio("memory, 10× ÷ 1×", large, small, AtMost(11.0)))
}

fn servers(bench: &Bench, spaces: &[Space; 2]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut measure = |work: String, target: Target, step: &dyn Fn(usize) -> Result<f64>| -> Result<()> {
        let times = bench.race().galpi(SMALL, |_| step(0)).galpi(LARGE, |_| step(1)).run()?;
        let row = Row::new(work).times(&times).compare(&times, LARGE, SMALL, AtMost(11.0));
        rows.push(row.judge("1×, in ms", times.of(SMALL).map(|seconds| seconds * 1e3), "", target));
        Ok(())
    };
    let agents =
        spaces.iter().map(|space| Server::mcp(&space.galpi).map(RefCell::new)).collect::<Result<Vec<_>>>()?;
    for (tool, arguments) in [
        ("resume", json!({})),
        ("search", json!({"query": "invoice"})),
        ("show", json!({"id": filled("DONE", "")})),
        ("context", json!({"path": filled("FILE", "")})),
        ("list", json!({"what": "tasks", "status": "done"})),
        ("plan", json!({})),
        ("task", json!({"action": "log", "id": filled("OPEN", ""), "text": "Progress"})),
        ("send", json!({"to": "bench", "text": "Done"})),
        ("inbox", json!({})),
    ] {
        measure(format!("MCP `{tool}`"), Target::None, &|at| {
            agents[at].borrow_mut().call(tool, arguments.clone(), "\"result\"")
        })?;
    }
    let browsers = spaces.iter().map(|space| Browser::start(&space.galpi)).collect::<Result<Vec<_>>>()?;
    for page in PAGES {
        measure(format!("Console `{page}`"), AtMost(30.0), &|at| browsers[at].time(&filled(page, "")))?;
    }
    let text = filled("---\ndepends_on: [DONE, invoice]\n---\n", "");
    let open = |path: &str, text: &str| -> Result<Vec<RefCell<Editor>>> {
        spaces
            .iter()
            .map(|space| Editor::start(&space.galpi.with(["lsp"]), &space.root, path, text).map(RefCell::new))
            .collect()
    };
    let (in_a_task, in_a_source) = (open("tasks/draft.md", &text)?, open(&filled("FILE", ""), "")?);
    for (editors, method, place, expected) in [
        (&in_a_task, "completion", (1, 30), "T-m"),
        (&in_a_task, "hover", (1, 15), "done"),
        (&in_a_task, "definition", (1, 15), "tasks/"),
        (&in_a_task, "references", (1, 15), "draft.md"),
        (&in_a_task, "inlayHint", (3, 0), "done"),
        (&in_a_task, "codeAction", (1, 27), "quickfix"),
        (&in_a_task, "rename", (1, 15), "renamed.md"),
        (&in_a_source, "codeLens", (0, 0), "["),
    ] {
        measure(format!("Editor `{method}`"), Target::None, &|at| {
            editors[at].borrow_mut().time(&format!("textDocument/{method}"), place, expected)
        })?;
    }
    Ok(rows)
}
