//! Where things stand, for whoever comes next, in a fixed number of bytes.

mod attention;
mod budget;
mod checkout;
mod doubts;
mod notes;
mod overview;
mod prose;
mod sessions;
mod work;

use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use serde::Serialize;

pub use crate::briefing::Medium;
pub use budget::DEFAULT_BUDGET;
pub use overview::{Counts, Few, Overview};

use crate::Result;
use crate::briefing::{self, Briefing, Subject};
use crate::hint::{Hint, Wording};
use crate::history::changes::Tree;
use crate::history::{Judge, Level};
use crate::index::{Entry, Index};
use crate::lifecycle::Claims;
use crate::record::task_body::{Criterion, LogEntry};
use crate::record::{Actor, ActorName, Status, Task, TaskId};
use crate::store::Layout;
use crate::trail::{Session, Stopped};

/// What the sections are gathered from.
pub struct Sources<'a> {
    pub layout: &'a Arc<Layout>,
    pub memory: &'a briefing::Sources<'a>,
    /// The latest in this checkout, and the id of the caller's own.
    pub sessions: &'a [Session],
    pub session: Option<&'a str>,
    pub index: &'a Index,
    pub caller: &'a Actor,
    pub now: &'a ZonedDateTime,
    pub mailbox: &'a crate::inbox::Mailbox,
    pub claims: &'a Claims,
    /// Whether the caller may start a task.
    pub may_start: &'a dyn Fn(&Entry<Task>) -> bool,
    pub wording: Wording,
    pub has_shell: bool,
    /// What needs attention beyond this workspace's own records.
    pub elsewhere: Vec<Attention>,
}

impl Sources<'_> {
    fn say(&self, hint: Hint) -> String {
        (self.wording)(&hint)
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resume {
    pub active: Vec<ActiveTask>,
    /// Sessions that left work without a handoff.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<Stopped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<checkout::Checkout>,
    /// For the first task in hand. Its notes are among `notes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub briefing: Option<Briefing>,
    pub last_checkpoint: Option<LastCheckpoint>,
    pub notes: Vec<Reminder>,
    pub attention: Vec<Attention>,
    pub next: Option<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// How many items of each list didn't fit.
    pub omitted: Omitted,
    #[serde(skip)]
    now: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Omitted {
    pub active: usize,
    pub notes: usize,
    pub attention: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveTask {
    pub id: String,
    pub title: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<ActorName>,
    pub mine: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Timestamp>,
    pub goal: String,
    /// Where its approval stands, if it has a proposal or the caller needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    pub open_criteria: Vec<Criterion>,
    pub open_criteria_total: usize,
    pub criteria_total: usize,
    pub handoff: Option<LogEntry>,
    /// The latest entries other than the handoff, oldest first.
    pub log: Vec<LogEntry>,
    pub log_total: usize,
    /// Whether there was room for no more than its id and title.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abridged: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LastCheckpoint {
    pub id: String,
    pub message: String,
    pub author: ActorName,
    pub time: Timestamp,
    pub tasks: Vec<CheckpointedTask>,
    pub tasks_total: usize,
    pub tasks_added_since: usize,
    pub notes_added_since: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckpointedTask {
    pub id: TaskId,
    pub title: String,
    pub outcome: Status,
    pub evidence: Level,
    pub summary: String,
}

/// A note that matters now.
#[derive(Debug, Clone, Serialize)]
pub struct Reminder {
    pub id: String,
    pub title: String,
    pub path: String,
    pub reason: String,
    pub excerpt: String,
    pub stale: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Attention {
    pub code: String,
    /// The record concerned, unless the item counts several.
    pub id: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Continue,
    Close,
    Propose,
    Decide,
    Start,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub action: Action,
    pub id: String,
    pub title: String,
    pub reason: String,
    pub command: String,
    /// The task to take after this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<Box<Step>>,
}

impl Resume {
    /// Fits `budget` bytes when it is written in `medium`.
    pub fn gather(sources: &Sources<'_>, budget: usize, medium: Medium) -> Result<Self> {
        let room = budget::Room::new(budget)?;
        // In a large checkout this takes longer than all the rest.
        let status = Tree::ask_git(sources.layout);
        sources.index.catch_up_on(&crate::record::Kind::ALL)?;
        let (overview, ready_order) = Overview::load(sources.index, sources.layout, sources.now)?;
        let upcoming = ready_order.first(sources.index, sources.may_start)?;
        let upcoming = upcoming.as_ref();
        let judge = Judge::new(sources.layout, sources.index).naming_files();
        let in_hand = work::in_hand(sources, &overview, room)?;
        let last =
            overview.last_checkpoint.as_ref().map(|path| sources.index.at(path)).transpose()?.flatten();
        let doubts = doubts::Doubts::new(sources, &judge, &in_hand, status);
        // With nothing in hand, what matters is what the next task needs.
        let next_task = upcoming.map(|next| &next.task).filter(|_| !in_hand.iter().any(|task| task.mine));
        let tasks = in_hand.iter().map(|task| &task.entry).take(3).chain(next_task);
        let subjects: Vec<Subject> =
            tasks.map(|task| Subject::of(sources.index, task)).collect::<Result<_>>()?;
        let (notes, notes_omitted) = notes::that_matter(sources, &doubts, &subjects, room)?;
        let first = subjects.into_iter().next().filter(|_| !in_hand.is_empty());
        let briefing = first.map(|subject| work::brief(sources, subject, room, medium)).transpose()?;
        let attention = attention::gather(sources, &doubts, (&overview, &ready_order), &notes, room)?;
        let mut active: Vec<ActiveTask> =
            in_hand.iter().map(|task| work::describe(sources, task, room)).collect::<Result<_>>()?;
        let checkout = checkout::describe(
            sources,
            &doubts,
            in_hand.first(),
            last.as_ref().map(|last| last.modified),
            room,
        )?;
        // Without git, there is no telling that nothing has changed.
        let has_changes = checkout.is_some() || doubts.tree().is_none();
        let sessions = sessions::unfinished(sources, &in_hand, last.as_ref(), has_changes);
        let mut next = work::next_step(sources, upcoming, &in_hand, &active)?;
        if let Some(step) = work::take_over(sources, &in_hand, &sessions) {
            next = Some(Step { then: next.filter(|next| next.id != step.id).map(Box::new), ..step });
        }
        if let Some(step) =
            next.as_mut().filter(|step| matches!(step.action, Action::Continue | Action::Close))
        {
            work::start_from_what_was_left(step, sessions.first(), checkout.as_ref());
        }
        // Beyond the first few, a title is all that a reader takes in.
        active.iter_mut().skip(room.scale(3)).for_each(|task| _ = task.abridge());
        let mut resume = Self {
            last_checkpoint: last
                .map(|last| work::last_checkpoint(sources, &doubts, &overview, &last))
                .transpose()?,
            next,
            omitted: Omitted {
                active: (overview.counts.active + overview.counts.staged).saturating_sub(active.len()),
                notes: notes_omitted,
                attention: 0,
            },
            counts: Some(Counts { ready: ready_order.ready(sources.claims).len(), ..overview.counts }),
            now: sources.now.timestamp(),
            active,
            sessions,
            checkout,
            briefing: briefing.filter(|briefing| !briefing.is_empty()),
            notes,
            attention,
        };
        resume.fit(budget, medium);
        Ok(resume)
    }
}
