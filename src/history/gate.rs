//! What must hold before a checkpoint takes a task, and which checks it must run.

use std::time::Duration;

use crate::hint::{call, hint};
use crate::index::Index;
use crate::plan::readiness::waits;
use crate::record::task_body::TaskBody;
use crate::record::text::{clip, count, one_line, some_of};
use crate::record::{Document, Record, Task};
use crate::store::Settings;
use crate::store::patterns::Pattern;
use crate::store::settings::DEFAULT_CHECK_TIMEOUT;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlannedCheck {
    pub name: String,
    pub command: String,
    pub timeout: Duration,
    /// Whether it is from the settings, and not from `--run`.
    pub is_configured: bool,
    /// Whether it is evidence for every task, and not only for those that name it.
    pub is_for_all: bool,
}

impl PlannedCheck {
    pub fn is_for(&self, task: &Record<Task>) -> bool {
        self.is_for_all || task.detail.checks.contains(&self.name)
    }
}

/// Refuses a task with a value that can't be read: it might be the list of its checks.
pub fn require_readable(task: &Record<Task>) -> Result<()> {
    if let Some(problem) = task.problems.first() {
        return Err(problem.clone().into());
    }
    task.files.iter().try_for_each(|pattern| Pattern::new(pattern).map(drop))
}

/// Refuses to close a task whose work, by its own account, isn't finished. `together` are the
/// paths of the tasks that the same checkpoint closes.
pub fn require_finished(
    index: &Index,
    task: &Record<Task>,
    document: &Document,
    together: &foldhash::HashSet<&str>,
) -> Result<()> {
    let body = TaskBody::new(document.body());
    if let Some(entry) = body.open_box_in_log() {
        return Err(Error::refused(
            "OPEN_CRITERIA",
            format!("{} has an unticked box in its log: {}", task.id(), clip(&one_line(&entry.text), 120)),
        )
        .hint(format!("In {}, tick it, or move it above `## Log` to make it a criterion.", task.path))
        .detail("id", task.id()));
    }
    let criteria = body.criteria();
    let open: Vec<_> = criteria.iter().filter(|criterion| !criterion.done).collect();
    if let Some(first) = open.first() {
        let listed: Vec<String> =
            open.iter().map(|criterion| format!("{}. {}", criterion.number, criterion.text)).collect();
        return Err(Error::refused(
            "OPEN_CRITERIA",
            format!("{} has {} unticked: {}", task.id(), count(open.len(), "criterion"), some_of(&listed, 5)),
        )
        .hint(hint!(
            "Tick what is met with `{}`, or record progress with `{}`.",
            call!("task tick {} {}", task.id(), first.number),
            call!("done {} --keep-open", task.id())
        ))
        .detail("id", task.id()));
    }
    let is_closed_too = |path: &str| together.contains(path);
    match waits(index, task)?
        .into_iter()
        .find(|wait| wait.holds() && !wait.task.as_ref().is_some_and(|other| is_closed_too(&other.path)))
    {
        None => Ok(()),
        Some(wait) => {
            let (code, hint) = match wait.status {
                None => {
                    ("UNKNOWN_DEPENDENCY", "Correct that dependency. A person can also remove it.".to_owned())
                }
                Some(_) if wait.task.as_ref().is_some_and(|other| other.detail.repeat.is_some()) => (
                    "OPEN_DEPENDENCY",
                    format!(
                        "{} is a chore, and comes back when it is closed. Drop it to end it, or remove the relation.",
                        wait.id
                    ),
                ),
                Some(_) => (
                    "OPEN_DEPENDENCY",
                    format!(
                        "Close {} first or in the same checkpoint. A person can also remove the relation.",
                        wait.id
                    ),
                ),
            };
            Err(Error::refused(code, format!("{} can't be closed: {}", task.id(), wait.describe()))
                .hint(hint)
                .detail("id", task.id()))
        }
    }
}

pub fn unknown_check(settings: &Settings, name: &str) -> Error {
    let known: Vec<&String> = settings.checks.keys().collect();
    let choices = if known.is_empty() {
        String::new()
    } else {
        format!(" The checks there now: {}.", some_of(&known, 12))
    };
    Error::refused("UNKNOWN_CHECK", format!("there is no check `{name}` in galpi.toml"))
        .hint(format!("Add it under [checks], as in `{name} = \"cargo test\"`.{choices}"))
}

/// Each check once: those that the tasks name, those that always run, then the `extra` commands.
pub fn plan_checks(
    settings: &Settings,
    tasks: &[&Record<Task>],
    extra: &[String],
) -> Result<Vec<PlannedCheck>> {
    let always = settings.checks.iter().filter(|(_, check)| check.always).map(|(name, _)| name);
    let mut planned: Vec<PlannedCheck> = Vec::new();
    for name in tasks.iter().flat_map(|task| &task.detail.checks).chain(always) {
        let check = settings.checks.get(name).ok_or_else(|| unknown_check(settings, name))?;
        if planned.iter().all(|other| other.name != *name) {
            planned.push(PlannedCheck {
                name: name.clone(),
                command: check.run.clone(),
                timeout: check.timeout,
                is_configured: true,
                is_for_all: check.always,
            });
        }
    }
    for command in extra {
        if command.trim().is_empty() {
            return Err(Error::invalid("--run needs a command")
                .hint("An empty command would pass without checking anything."));
        }
        if let Some(same) = planned.iter_mut().find(|other| other.command == *command) {
            same.is_for_all = true;
            continue;
        }
        // The name must not pass for that of a configured check.
        let name = format!("run: {command}");
        planned.push(PlannedCheck {
            name,
            command: command.clone(),
            timeout: DEFAULT_CHECK_TIMEOUT,
            is_configured: false,
            is_for_all: true,
        });
    }
    Ok(planned)
}
