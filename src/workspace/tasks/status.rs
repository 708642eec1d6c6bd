//! Moving a task through its statuses. The rules are the lifecycle's; this gathers what they go by.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report_change;
use crate::briefing::Briefing;
use crate::hint::call;
use crate::index::Entry;
use crate::lifecycle::{self, Edit, Event, Situation};
use crate::plan::{cycle_through, describe_cycle};
use crate::policy::{ApprovalStatus, closing_call};
use crate::record::text::one_line;
use crate::record::{Record, Status, Task};
use crate::workspace::access::Draft;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
use crate::workspace::{Reader, Session, Target};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Start {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// Take it even if someone else holds it
    #[arg(long)]
    #[serde(default)]
    pub take: bool,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Block {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// What it waits for
    #[arg(value_name = "REASON")]
    pub text: String,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct DropTask {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// Why, for the log
    #[arg(value_name = "REASON")]
    pub text: Option<String>,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Unblock {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// What it waited to hear; its agent is told
    #[arg(value_name = "ANSWER")]
    pub text: Option<String>,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Started {
    #[serde(flatten)]
    pub changed: Changed,
    #[serde(flatten)]
    pub outset: Outset,
}

/// What whoever has just started a task should know.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Outset {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub briefing: Option<Briefing>,
    /// For an agent: the call that closes it, with all that will be asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub close: Option<String>,
}

impl Outset {
    pub(super) fn of(reader: &Reader<'_>, path: &str) -> Result<Self> {
        let (workspace, Some(task)) = (reader.workspace, reader.index.at::<Task>(path)?) else {
            return Ok(Self::default());
        };
        let close = |approval| {
            closing_call(&reader.layout.settings, &task, &approval, !workspace.options.needs_trust)
        };
        let close =
            workspace.agent().map(|_| ApprovalStatus::of(reader.layout, &task)).transpose()?.and_then(close);
        let criteria =
            if close.is_some() { reader.load(&task)?.1.task_body().criteria() } else { Vec::new() };
        let open = || criteria.iter().filter(|criterion| !criterion.done);
        let close =
            close.map(|call| open().fold(call, |call, one| call.with(call!("--tick {}", one.number))));
        Ok(Self {
            briefing: reader.brief_at_start(&task)?,
            close: close.map(|call| workspace.say(call.into())),
        })
    }
}

impl Start {
    pub fn run(&self, workspace: &Workspace) -> Result<Started> {
        let session = workspace.write()?;
        let tasks = session.reader.named_tasks(&self.id, &self.ids)?;
        let changed = change(&session, &tasks, &Event::Start { take: self.take })?;
        let reader = session.into_reader();
        Ok(Started { outset: Outset::of(&reader, &changed.record.path)?, changed })
    }
}

impl Unblock {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        if let Some(answer) = &self.text {
            require_text(answer, "the answer")?;
        }
        change_named(workspace, &self.id, &self.ids, &Event::Unblock { answer: self.text.clone() })
    }
}

impl Block {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        require_text(&self.text, "the reason")?;
        change_named(workspace, &self.id, &self.ids, &Event::Block { reason: Some(one_line(&self.text)) })
    }
}

impl DropTask {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        if let Some(reason) = &self.text {
            require_text(reason, "the reason")?;
        }
        change_named(workspace, &self.id, &self.ids, &Event::Drop { reason: self.text.clone() })
    }
}

impl Target {
    pub fn release(&self, workspace: &Workspace) -> Result<Changed> {
        change_named(workspace, &self.id, &self.ids, &Event::Release)
    }

    pub fn reopen(&self, workspace: &Workspace) -> Result<Changed> {
        change_named(workspace, &self.id, &self.ids, &Event::Reopen)
    }
}

fn change_named(workspace: &Workspace, id: &str, ids: &[String], event: &Event) -> Result<Changed> {
    let session = workspace.write()?;
    change(&session, &session.reader.named_tasks(id, ids)?, event)
}

pub(super) fn change(session: &Session<'_>, tasks: &[Entry<Task>], event: &Event) -> Result<Changed> {
    let changed = session.update_all(tasks, |draft| apply_event(&session.reader, draft, event))?;
    let report = |(before, after): (&Entry<Task>, &Entry<Task>)| {
        report_change(&session.reader, before, after, event.verb())
    };
    Changed::of_each(tasks.iter().zip(&changed).map(report))
}

/// Puts `event` to the lifecycle, for the task as it reads by now, and makes the edits.
pub fn apply_event(reader: &Reader<'_>, draft: &mut Draft<Task>, event: &Event) -> Result<()> {
    let edits = decide(reader, &draft.after(), event)?;
    draft.apply(reader.workspace, edits)
}

/// Whether the caller could do it now.
pub fn allows(reader: &Reader<'_>, task: &Record<Task>, event: &Event) -> bool {
    decide(reader, task, event).is_ok()
}

fn decide(reader: &Reader<'_>, task: &Record<Task>, event: &Event) -> Result<Vec<Edit>> {
    let workspace = reader.workspace;
    let (closings, status) = (reader.judge().closings, task.detail.status);
    let confirmation = if status == Status::Done { closings.confirmation(task)?.ok() } else { None };
    let was_closed = !status.is_open() || task.detail.checkpoint.is_some();
    let last = if was_closed { closings.of(task)?.into_iter().next() } else { None };
    let situation = Situation {
        task,
        caller: workspace.caller(),
        worktree: workspace.worktrees.name(),
        claim: reader.claims_for(&task.detail).and_then(|claims| claims.on(task)),
        approval: workspace.agent().map(|_| ApprovalStatus::of(reader.layout, task)).transpose()?,
        policy: &reader.layout.settings.policy,
        confirmed_by: confirmation.map(|closing| closing.id()),
        last_checkpoint: last.map(|closing| closing.id()),
    };
    lifecycle::apply(&situation, event)
}

/// Refuses `task`, as it is about to be written, if it would wait for itself.
pub fn refuse_cycle(reader: &Reader<'_>, task: &Record<Task>) -> Result<()> {
    cycle_through(&reader.index, task)?.map_or(Ok(()), |path| Err(cycle_refusal(path)))
}

pub(super) fn cycle_refusal(path: Vec<String>) -> Error {
    Error::refused("CYCLE", format!("that would make a cycle, in which {}", describe_cycle(&path)))
        .hint("A task waits for its dependencies, and a parent for its children. Nothing was changed.")
        .detail("path", path)
}
