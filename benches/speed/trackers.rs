//! The peers that track tasks: loading a task set into each, and its closest command for each job.

use serde_json::{Value, json};

use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::files::{self, Files};
use crate::space::Effect;
use crate::task_set::{CREATED, TITLE_MARK, Task, TaskSet};

pub const NEW_TITLE: &str = "Answer the supplier";
pub const LOG_ENTRY: &str = "The supplier answered";

#[derive(Clone, Copy)]
pub enum Job<'a> {
    /// `limit` is 0 for all of them; `listed` is how many must be printed.
    Ready {
        limit: usize,
        listed: usize,
    },
    Show(&'a Task),
    Log(&'a Task),
    Stage(&'a Task),
    Add,
}

impl Job<'_> {
    /// Makes `call` fail unless it prints what was asked for.
    pub fn checked(self, call: Call) -> Call {
        match self {
            Self::Ready { listed, .. } => call.printing_times(TITLE_MARK, listed),
            Self::Show(task) => call.printing(&task.title),
            _ => call,
        }
    }

    pub fn effect(self) -> Effect {
        if matches!(self, Self::Ready { .. } | Self::Show(_)) { Effect::Reads } else { Effect::Writes }
    }

    pub fn in_galpi(self, galpi: &Call) -> Call {
        self.checked(match self {
            Self::Ready { limit, .. } => {
                galpi.with(["task", "list", "--ready", "--limit", &limit.to_string()])
            }
            Self::Show(task) => galpi.with(["show", &task.id]),
            Self::Log(task) => galpi.with(["task", "log", &task.id, LOG_ENTRY]),
            Self::Stage(task) => galpi.with(["stage", &task.id]),
            Self::Add => galpi.with(["task", "add", NEW_TITLE]),
        })
    }
}

pub struct Tracker {
    pub name: &'static str,
    program: &'static str,
    /// The files that hold the set, in its own format.
    input: fn(&TaskSet) -> Files,
    /// The commands to run before and after those files are written.
    before: &'static [&'static str],
    after: &'static [&'static str],
    command: fn(&Call, &TaskSet, Job<'_>) -> Call,
}

pub const BEADS: Tracker = Tracker {
    name: "beads_rust",
    program: "br",
    input: beads_input,
    before: &["init --prefix bd"],
    after: &["sync --import-only", "ready"],
    command: beads_command,
};

pub const TASKWARRIOR: Tracker = Tracker {
    name: "Taskwarrior",
    program: "task",
    input: taskwarrior_input,
    before: &[],
    // The first report moves the done tasks to their own file.
    after: &["import tasks.json", "ready"],
    command: taskwarrior_command,
};

pub const BACKLOG: Tracker = Tracker {
    name: "Backlog.md",
    program: "backlog",
    input: backlog_input,
    before: &["init bench --defaults --no-git --integration-mode none"],
    after: &[],
    command: backlog_command,
};

impl Tracker {
    /// The tracker in a fresh copy of its kept folder, or `None` if it is missing.
    pub fn load(&self, bench: &Bench, set: &TaskSet) -> Result<Option<Call>> {
        let Some(tool) = bench.tool(self.program, &bench.work) else { return Ok(None) };
        let name = format!("{}-{}", self.program, set.0.len());
        let (kept, copy) = (bench.work.join("kept").join(&name), bench.work.join("copies").join(&name));
        let input = (self.input)(set);
        files::keep(&kept, &tool.version()?, &input, || {
            let run = |line: &&str| tool.at(&kept, &kept.join("home")).with(line.split(' ')).run();
            self.before.iter().try_for_each(run)?;
            input.iter().try_for_each(|(path, text)| files::write(&kept.join(path), text))?;
            self.after.iter().try_for_each(run)
        })?;
        files::copy(&kept, &copy)?;
        Ok(Some(tool.at(&copy, &copy.join("home"))))
    }

    pub fn call(&self, loaded: &Call, set: &TaskSet, job: Job<'_>) -> Call {
        job.checked((self.command)(loaded, set, job))
    }
}

/// One object a line, without its null fields.
fn json_lines(objects: impl Iterator<Item = Value>) -> String {
    let line = |mut object: Value| {
        object.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
        format!("{object}\n")
    };
    objects.map(line).collect()
}

/// Importance on a scale of three names, from low to high.
fn priority(task: &Task, names: [&'static str; 3]) -> Option<&'static str> {
    task.importance.map(|level| names[[0, 0, 1, 2, 2][usize::from(level) - 1]])
}

fn beads_id(number: usize) -> String {
    format!("bd-t{number}")
}

fn beads_input(set: &TaskSet) -> Files {
    let created = format!("{CREATED}T00:00:00Z");
    let issue = |task: &Task| {
        let id = beads_id(task.number);
        let dependency = |on: &usize| json!({"issue_id": id, "depends_on_id": beads_id(*on), "type": "blocks", "created_at": created});
        json!({
            "id": id,
            "title": task.title,
            "description": task.body,
            "status": if task.is_done { "closed" } else { "open" },
            "priority": 5 - task.importance.unwrap_or(3),
            "issue_type": "task",
            "estimated_minutes": task.estimate_minutes,
            "due_at": task.deadline.map(|day| format!("{day}T00:00:00Z")),
            "created_at": created,
            "updated_at": created,
            "closed_at": task.is_done.then_some(&created),
            "dependencies": Vec::from_iter(task.depends_on.iter().map(dependency)),
        })
    };
    Files::from([(".beads/issues.jsonl".to_owned(), json_lines(set.0.iter().map(issue)))])
}

fn beads_command(br: &Call, _: &TaskSet, job: Job<'_>) -> Call {
    match job {
        Job::Ready { limit, .. } => br.with(["ready", "--limit", &limit.to_string()]),
        Job::Show(task) => br.with(["show", &beads_id(task.number)]),
        Job::Log(task) => br.with(["comments", "add", &beads_id(task.number), LOG_ENTRY]),
        Job::Stage(task) => br.with(["update", &beads_id(task.number), "--status", "in_progress"]),
        Job::Add => br.with(["create", NEW_TITLE]),
    }
}

fn taskwarrior_input(set: &TaskSet) -> Files {
    let uuid = |number: &usize| format!("{number:08x}-0000-4000-8000-000000000000");
    let midnight = |day: jiff::civil::Date| day.strftime("%Y%m%dT000000Z").to_string();
    let entry = |task: &Task| {
        json!({
            "uuid": uuid(&task.number),
            "description": task.title,
            "annotations": [{"entry": midnight(CREATED), "description": task.body}],
            "status": if task.is_done { "completed" } else { "pending" },
            "entry": midnight(CREATED),
            "end": task.is_done.then(|| midnight(CREATED)),
            "due": task.deadline.map(midnight),
            "priority": priority(task, ["L", "M", "H"]),
            "estimate": task.estimate_minutes,
            "depends": (!task.depends_on.is_empty()).then(|| Vec::from_iter(task.depends_on.iter().map(uuid))),
        })
    };
    Files::from([
        ("tasks.json".to_owned(), json_lines(set.0.iter().map(entry))),
        ("home/.taskrc".to_owned(), "data.location=~/.task\nuda.estimate.type=numeric\n".to_owned()),
    ])
}

fn taskwarrior_command(taskwarrior: &Call, set: &TaskSet, job: Job<'_>) -> Call {
    // It numbers only the open tasks.
    let id = |task: &Task| set.0[..task.number].iter().filter(|task| !task.is_done).count().to_string();
    match job {
        Job::Ready { limit, .. } => taskwarrior.with(["ready", &format!("limit:{limit}")]),
        Job::Show(task) => taskwarrior.with([&id(task), "info"]),
        Job::Log(task) => taskwarrior.with([&id(task), "annotate", LOG_ENTRY]),
        Job::Stage(task) => taskwarrior.with([&id(task), "start"]),
        Job::Add => taskwarrior.with(["add", NEW_TITLE]),
    }
}

/// It has no field for an estimate.
fn backlog_input(set: &TaskSet) -> Files {
    let file = |task: &Task| {
        let Task { number, title, body, .. } = task;
        let status = if task.is_done { "Done" } else { "To Do" };
        let dependencies = Vec::from_iter(task.depends_on.iter().map(|on| format!("TASK-{on}"))).join(", ");
        let due = task.deadline.map(|day| format!("due_date: '{day}'\n")).unwrap_or_default();
        let priority = priority(task, ["low", "medium", "high"]).map(|name| format!("priority: {name}\n"));
        let text = format!(
            "---\nid: TASK-{number}\ntitle: {title}\nstatus: {status}\nassignee: []\n\
             created_date: '{CREATED} 00:00'\n{due}labels: []\ndependencies: [{dependencies}]\n{}\
             ordinal: {number}000\n---\n\n## Description\n\n\
             <!-- SECTION:DESCRIPTION:BEGIN -->\n{body}\n<!-- SECTION:DESCRIPTION:END -->\n",
            priority.unwrap_or_default()
        );
        (format!("backlog/tasks/task-{number} - {}.md", title.replace(' ', "-")), text)
    };
    set.0.iter().map(file).collect()
}

fn backlog_command(backlog: &Call, _: &TaskSet, job: Job<'_>) -> Call {
    let edit = |task: &Task| backlog.with(["task", "edit", &task.number.to_string()]);
    let ready = backlog.with(["task", "list", "--ready", "--plain"]);
    match job {
        Job::Ready { limit: 0, .. } => ready,
        Job::Ready { limit, .. } => ready.with(["--limit", &limit.to_string()]),
        Job::Show(task) => backlog.with(["task", "view", &task.number.to_string(), "--plain"]),
        Job::Log(task) => edit(task).with(["--comment", LOG_ENTRY]),
        Job::Stage(task) => edit(task).with(["--status", "In Progress"]),
        Job::Add => backlog.with(["task", "create", NEW_TITLE]),
    }
}
