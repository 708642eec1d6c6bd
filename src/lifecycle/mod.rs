//! A task's life: who may move it from one status to another, and what that writes.
//!
//! This is pure. A [`Situation`] and an [`Event`] go in, and [`Edit`]s or a refusal come out. Every
//! command that changes a status or a holder asks here.

mod holding;
mod refusals;
#[cfg(test)]
mod tests;

pub use holding::{Claim, Claims, holder, is_held_by};
pub use refusals::wrong_status;

use crate::Result;
use crate::index::Outcome;
use crate::policy::{Action, ApprovalStatus, permit};
use crate::record::approval::Verdict;
use crate::record::status_log::Verb;
use crate::record::voices;
use crate::record::{Actor, ActorName, CheckpointId, Record, Status, Task};
use crate::store::policy_settings::PolicySettings;
use Status::{Active, Blocked, Broken, Done, Dropped, Staged, Todo};

/// All that the rules go by.
pub struct Situation<'a> {
    pub task: &'a Record<Task>,
    pub caller: &'a Actor,
    /// The linked git worktree in which the caller works.
    pub worktree: Option<&'a str>,
    /// What another worktree has done with the task.
    pub claim: Option<&'a Claim>,
    /// Only for an agent: people are never gated.
    pub approval: Option<ApprovalStatus>,
    pub policy: &'a PolicySettings,
    /// For a done task, the checkpoint that confirms it as it now reads.
    pub confirmed_by: Option<CheckpointId>,
    /// For a task that is or was closed, the latest checkpoint that holds it.
    pub last_checkpoint: Option<CheckpointId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// `take` allows it for a task that someone else holds.
    Start {
        take: bool,
    },
    Release,
    Block {
        reason: Option<String>,
    },
    Unblock {
        answer: Option<String>,
    },
    Drop {
        reason: Option<String>,
    },
    Reopen,
    /// Replaces a status that can't be read with `todo`.
    Repair,
    Assign {
        to: Option<ActorName>,
    },
    /// With `keeps_open`, for a checkpoint of progress.
    Stage {
        take: bool,
        keeps_open: bool,
    },
    Unstage,
    /// A checkpoint is about to take the staged task.
    Checkpoint,
    /// A checkpoint is about to renew the done task's evidence.
    Recheck,
}

/// One change to the task's file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Set(&'static str, String),
    Remove(&'static [&'static str]),
    /// An entry of this kind, signed by the caller.
    Log(&'static str, String),
    /// A line in `status_log`, for a change that the log doesn't tell.
    Date(Verb),
    /// Sets `start_commit` and `start_changes` to what is checked out and what differs from it.
    RecordStart,
    /// Sets `stage_token` to a new one.
    IssueToken,
}

const FORGET_CHECKPOINT: Edit = Edit::Remove(&["checkpoint"]);

/// Work that is taken up again is no longer archived.
const BRING_BACK: Edit = Edit::Remove(&["archived"]);

impl Event {
    /// In the past tense.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Start { .. } => "started",
            Self::Release => "released",
            Self::Block { .. } => "blocked",
            Self::Unblock { .. } => "unblocked",
            Self::Drop { .. } => "dropped",
            Self::Reopen => "reopened",
            Self::Repair => "repaired",
            Self::Assign { .. } => "assigned",
            Self::Stage { .. } => "staged",
            Self::Unstage => "unstaged",
            Self::Checkpoint => "checkpointed",
            Self::Recheck => "rechecked",
        }
    }

    fn starts_from(&self) -> &'static [Status] {
        match self {
            Self::Start { .. } | Self::Release => &[Todo, Active],
            Self::Block { .. } => &[Todo, Active, Staged, Blocked],
            Self::Unblock { .. } => &[Blocked],
            Self::Drop { .. } => &[Todo, Active, Staged, Blocked, Dropped],
            Self::Reopen => &[Done, Dropped],
            Self::Repair => &[Broken],
            Self::Assign { .. } => &Status::ALL,
            Self::Stage { .. } => &[Todo, Active, Staged, Done],
            Self::Unstage | Self::Checkpoint => &[Staged],
            Self::Recheck => &[Done],
        }
    }

    /// What an agent must be cleared for.
    fn action(&self) -> Option<Action> {
        match self {
            Self::Start { .. } => Some(Action::Start),
            Self::Stage { keeps_open, .. } => Some(Action::Stage { keeps_open: *keeps_open }),
            _ => None,
        }
    }

    /// `set status=…` is the verbs that lead there. This gives the next of them, and whether it is
    /// the last. Staging and closing have no such way round: they are `stage` and `done`.
    pub fn towards(wanted: Status, from: Status, reason: Option<String>) -> Option<(Self, bool)> {
        Some(match (from, wanted) {
            (_, Staged | Done | Broken) | (Todo, Todo) => return None,
            (Broken, _) => (Self::Repair, false),
            (Done, _) | (Dropped, Todo | Active | Blocked) => (Self::Reopen, false),
            (_, Blocked) => (Self::Block { reason }, true),
            (_, Dropped) => (Self::Drop { reason: None }, true),
            (Staged, _) => (Self::Unstage, false),
            (Blocked, _) => (Self::Unblock { answer: None }, false),
            (_, Active) => (Self::Start { take: false }, true),
            (_, Todo) => (Self::Release, true),
        })
    }
}

/// The edits that `event` makes, or why it is refused.
pub fn apply(situation: &Situation<'_>, event: &Event) -> Result<Vec<Edit>> {
    let task = situation.task;
    holding::require_free(situation, event)?;
    // Before the status, so that a rejected task is explained as that and not as dropped.
    if let (Some(approval), Some(action)) = (&situation.approval, event.action()) {
        permit(situation.policy, approval, task, action)?;
    }
    if !event.starts_from().contains(&task.detail.status) {
        return Err(refusals::cannot_start_from(task, event));
    }
    if let (Event::Stage { .. }, Some(checkpoint)) = (event, &situation.confirmed_by) {
        return Err(refusals::done_already(task, checkpoint));
    }
    let mut edits = edits(situation, event);
    // This is what tells a reopened task from an old copy that was saved over a closed one.
    if let Some(checkpoint) =
        situation.last_checkpoint.as_ref().filter(|_| edits.contains(&FORGET_CHECKPOINT))
    {
        edits.push(Edit::Set("reopened_after", checkpoint.into()));
    }
    Ok(edits)
}

/// The edits that write into a task what a checkpoint has made of it.
pub fn settle(outcome: &Outcome) -> Vec<Edit> {
    let mut edits = vec![Edit::Set("status", outcome.status.to_string())];
    edits.extend(leaving_for(outcome.status));
    if let Some(checkpoint) = &outcome.closed_by {
        edits.extend([
            Edit::Set("checkpoint", checkpoint.into()),
            Edit::Remove(&["start_changes", "reopened_after"]),
        ]);
    }
    edits
}

fn edits(situation: &Situation<'_>, event: &Event) -> Vec<Edit> {
    let task = &situation.task.detail;
    let mut edits = Vec::new();
    match event {
        Event::Start { .. } => {
            edits.extend(new_status(task, Active));
            if task.assignee.is_none() {
                edits.push(Edit::Set("assignee", situation.caller.to_string()));
            }
            edits.extend(take_over(situation));
            if !task.assignee.as_ref().is_some_and(|assignee| situation.caller.is(assignee)) {
                edits.push(Edit::Date(Verb::Took));
            } else if task.status != Active {
                edits.push(Edit::Date(Verb::Started));
            }
            edits.push(BRING_BACK);
            edits.push(mark_worktree(situation));
            if task.start_commit.is_none() && task.start_changes.is_none() {
                edits.push(Edit::RecordStart);
            }
        }
        Event::Release => {
            edits.extend(new_status(task, Todo));
            edits.push(Edit::Remove(&["assignee", "worktree"]));
            if task.status == Active {
                edits.push(Edit::Date(Verb::Released));
            }
        }
        Event::Block { reason } => {
            edits.extend(new_status(task, Blocked));
            edits.extend(reason.clone().map(|reason| Edit::Set("blocked_reason", reason)));
            // The key goes when the task is unblocked, and the answer needs its question.
            edits.extend(told_or_dated(reason, voices::BLOCKED, Verb::Blocked, task.status != Blocked));
        }
        Event::Unblock { answer } => {
            edits.extend(new_status(task, Todo));
            edits.push(Edit::Log(
                voices::UNBLOCKED,
                answer.as_deref().unwrap_or(voices::NO_ANSWER).to_owned(),
            ));
        }
        Event::Repair => edits.extend(new_status(task, Todo)),
        Event::Drop { reason } => {
            edits.extend(new_status(task, Dropped));
            edits.extend(told_or_dated(reason, "dropped", Verb::Dropped, task.status != Dropped));
        }
        Event::Reopen => {
            edits.extend(new_status(task, Todo));
            edits.extend([Edit::Date(Verb::Reopened), BRING_BACK]);
            if task.autonomy().approval.as_ref().is_some_and(|approval| approval.verdict == Verdict::Rejected)
            {
                edits.push(Edit::Remove(&["approval"]));
            }
            edits.push(Edit::Remove(&["assignee", "worktree", "start_commit", "start_changes"]));
            // What was said of the work as it was closed isn't true of the work to come.
            edits.push(Edit::Remove(&["provenance", "impact", "impact_reason"]));
        }
        Event::Assign { to: Some(to) } => edits.push(Edit::Set("assignee", to.into())),
        Event::Assign { to: None } => edits.push(Edit::Remove(&["assignee"])),
        Event::Stage { take, .. } => {
            if matches!(task.status, Active | Done) {
                edits.push(Edit::Set("staged_from", task.status.to_string()));
            }
            edits.extend(new_status(task, Staged));
            if *take {
                edits.extend(take_over(situation));
            }
            edits.push(mark_worktree(situation));
            edits.extend([Edit::Set("staged_by", situation.caller.to_string()), Edit::IssueToken]);
        }
        Event::Unstage => {
            let before = task.staged_from.filter(|status| *status != Staged);
            edits.extend(new_status(task, before.unwrap_or(Todo)));
        }
        // One that was staged by hand has no token yet, and a copy without an id may have another's.
        Event::Checkpoint if task.stage_token.is_some() && situation.task.own_id.is_some() => {}
        Event::Checkpoint | Event::Recheck => edits.push(Edit::IssueToken),
    }
    edits
}

/// A reason's log entry gives the time too.
fn told_or_dated(reason: &Option<String>, kind: &'static str, verb: Verb, is_change: bool) -> Option<Edit> {
    match reason {
        Some(reason) => Some(Edit::Log(kind, reason.clone())),
        None if is_change => Some(Edit::Date(verb)),
        None => None,
    }
}

/// A status that stays keeps its spelling.
fn new_status(task: &Task, status: Status) -> Vec<Edit> {
    let mut edits = Vec::new();
    if task.status != status {
        edits.push(Edit::Set("status", status.to_string()));
    }
    edits.extend(leaving_for(status));
    edits
}

/// Takes away what belongs to the other statuses.
fn leaving_for(status: Status) -> Vec<Edit> {
    let mut edits = Vec::new();
    if status != Staged {
        edits.push(Edit::Remove(&["stage_token", "staged_by", "staged_from"]));
    }
    if status != Blocked {
        edits.push(Edit::Remove(&["blocked_reason"]));
    }
    if !matches!(status, Done | Staged) {
        edits.push(FORGET_CHECKPOINT);
    }
    edits
}

fn take_over(situation: &Situation<'_>) -> Vec<Edit> {
    match &situation.task.detail.assignee {
        Some(other) if !situation.caller.is(other) => vec![
            Edit::Set("assignee", situation.caller.to_string()),
            Edit::Log("took", format!("Taken over from {other}.")),
        ],
        _ => Vec::new(),
    }
}

/// This is how the other worktrees tell a claim from a copy.
fn mark_worktree(situation: &Situation<'_>) -> Edit {
    match situation.worktree {
        Some(name) => Edit::Set("worktree", name.to_owned()),
        None => Edit::Remove(&["worktree"]),
    }
}
