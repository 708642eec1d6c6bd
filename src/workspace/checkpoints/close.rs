//! `checkpoint`, `done` and `recheck`: three ways of choosing the tasks for one kind of attempt.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::admission::Request;
use super::{Checkpointed, Declared};
use crate::hint::{call, hint};
use crate::history::Level;
use crate::index::Entry;
use crate::lifecycle::Event;
use crate::record::{Status, Task};
use crate::workspace::Reader;
use crate::workspace::arguments::one_or_many;
use crate::workspace::tasks::allows;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Proof {
    /// What was finished; for `done` and `recheck`, the titles unless given
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Run this command as one more check; repeat for more
    // No tool takes a command line: its caller may have no shell, and must not gain one.
    #[arg(long, value_name = "COMMAND")]
    #[serde(skip)]
    pub run: Vec<String>,
    /// Record a statement, which is always shown as one and never as a check
    #[arg(long, value_name = "TEXT")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub attest: Vec<String>,
    /// Say what would be taken and run, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub declared: Declared,
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Checkpoint {
    /// Only these staged tasks
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub proof: Proof,
    /// Record progress: the tasks return to active, and criteria may be open
    #[arg(long)]
    pub keep_open: bool,
}

impl Checkpoint {
    pub fn run(&self, workspace: &Workspace) -> Result<Checkpointed> {
        if self.proof.message.is_none() && !self.proof.dry_run {
            return Err(missing_message());
        }
        let request = Request { event: Event::Checkpoint, proof: &self.proof, keep_open: self.keep_open };
        request.attempt(workspace, |reader| {
            if self.ids.is_empty() { staged_for_caller(reader) } else { reader.find_tasks(&self.ids) }
        })
    }
}

pub(super) fn missing_message() -> Error {
    Error::invalid("a checkpoint needs a message")
        .hint(hint!("Say what was finished: {}", call!("checkpoint --message TEXT")))
}

fn staged_for_caller(reader: &Reader<'_>) -> Result<Vec<Entry<Task>>> {
    let mut tasks = reader.index.tasks_with_status(Status::Staged)?;
    tasks.retain(|task| allows(reader, task, &Event::Checkpoint));
    if tasks.is_empty() {
        let whose = reader.workspace.agent().map(|agent| format!(" by {agent}")).unwrap_or_default();
        return Err(Error::refused("NOTHING_STAGED", format!("no task is staged{whose}")).hint(hint!(
            "Stage one with `{}`, or do both steps with `{}`.",
            call!("stage ID"),
            call!("done ID")
        )));
    }
    as_if_named(reader, &tasks)
}

/// In order of path, and refused as a named task is if its id is another's too.
fn as_if_named(reader: &Reader<'_>, tasks: &[Entry<Task>]) -> Result<Vec<Entry<Task>>> {
    let mut paths: Vec<String> = tasks.iter().map(|task| task.path.clone()).collect();
    paths.sort_unstable();
    reader.find_tasks(&paths)
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Done {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub proof: Proof,
    /// Record progress: the tasks return to active, and criteria may be open
    #[arg(long)]
    #[serde(default)]
    pub keep_open: bool,
    /// Take them even if someone else holds them
    #[arg(long)]
    #[serde(default)]
    pub take: bool,
}

impl Done {
    pub fn run(&self, workspace: &Workspace) -> Result<Checkpointed> {
        let event = Event::Stage { take: self.take, keeps_open: self.keep_open };
        Request { event, proof: &self.proof, keep_open: self.keep_open }
            .attempt(workspace, |reader| reader.find_tasks(&self.ids))
    }
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recheck {
    /// The done tasks
    #[arg(value_name = "ID", required_unless_present = "stale", conflicts_with = "stale")]
    pub ids: Vec<String>,
    /// Every done task whose evidence is stale or failing
    // That is what no ids mean. On the command line it has to be said.
    #[arg(long)]
    #[serde(skip)]
    pub stale: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub proof: Proof,
}

impl Recheck {
    pub fn run(&self, workspace: &Workspace) -> Result<Checkpointed> {
        let request = Request { event: Event::Recheck, proof: &self.proof, keep_open: false };
        request.attempt(workspace, |reader| {
            if self.ids.is_empty() { with_stale_evidence(reader) } else { reader.find_tasks(&self.ids) }
        })
    }
}

fn with_stale_evidence(reader: &Reader<'_>) -> Result<Vec<Entry<Task>>> {
    let (judge, done) = (reader.judge(), reader.index.tasks_with_status(Status::Done)?);
    judge.prepare(&done)?;
    let mut stale = Vec::new();
    for task in done {
        let evidence = judge.of_task(&task)?;
        let is_undone = evidence.stale.is_some_and(|stale| stale.undone);
        if matches!(evidence.level, Level::Stale | Level::Failing) && !is_undone {
            stale.push(task);
        }
    }
    as_if_named(reader, &stale)
}
