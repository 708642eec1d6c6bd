//! Who holds a task, and what that keeps others from doing.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::{Event, Situation, refusals};
use crate::Result;
use crate::record::{Actor, ActorName, Head, Status, Task};

/// A task that another git worktree has taken, or has closed in a checkpoint that isn't merged yet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Claim {
    pub by: Option<ActorName>,
    pub worktree: PathBuf,
    pub closed: bool,
}

/// The claims on this worktree's tasks.
#[derive(Debug, Default)]
pub struct Claims {
    by_path: foldhash::HashMap<String, Claim>,
    keys: foldhash::HashSet<i64>,
}

impl Claims {
    /// `key` and `task` are this worktree's copy. One that is in hand here was taken on purpose.
    pub fn add(&mut self, key: i64, task: &crate::record::Record<Task>, claim: Claim) {
        if matches!(task.detail.status, Status::Todo | Status::Blocked) {
            self.by_path.entry(task.path.clone()).or_insert(claim);
            self.keys.insert(key);
        }
    }

    pub fn on(&self, task: &Head) -> Option<&Claim> {
        self.by_path.get(&task.path)
    }

    /// By the task's key in the index.
    pub fn has(&self, key: i64) -> bool {
        self.keys.contains(&key)
    }
}

impl fmt::Display for Claim {
    /// To follow the task's name.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.closed { "was closed" } else { "is held" };
        let by = self.by.as_deref().unwrap_or("someone");
        write!(formatter, "{verb} by {by} in the worktree {}", self.worktree.display())
    }
}

/// Who staged it, else whom it is assigned to.
pub fn holder(task: &Task) -> Option<&ActorName> {
    task.staged_by.as_ref().filter(|_| task.status == Status::Staged).or(task.assignee.as_ref())
}

pub fn is_held_by(task: &Task, actor: &Actor) -> bool {
    holder(task).is_some_and(|holder| actor.is(holder))
}

/// Nobody starts what another holds, and an agent leaves it alone altogether, unless they take it.
/// What is staged can't be taken: its checkpoint may be running.
pub(super) fn require_free(situation: &Situation<'_>, event: &Event) -> Result<()> {
    let Situation { task, caller, claim, .. } = *situation;
    if !task.detail.status.is_open() {
        return Ok(());
    }
    if caller.is_agent() && task.detail.status == Status::Staged {
        return if is_held_by(&task.detail, caller) {
            Ok(())
        } else {
            Err(refusals::staged_by_another(task))
        };
    }
    // The claim is the file in the other worktree, which nothing written here can lift.
    if let (Some(claim), Event::Release | Event::Assign { to: None }) = (claim, event) {
        return Err(refusals::released_elsewhere(task, claim));
    }
    let must_be_free = match event {
        Event::Start { take } => !take && task.detail.status != Status::Staged,
        Event::Stage { take, .. } => !take && caller.is_agent(),
        Event::Release | Event::Block { .. } | Event::Drop { .. } | Event::Assign { .. } => caller.is_agent(),
        // These take nothing from the holder, or are refused for the status.
        Event::Unblock { .. }
        | Event::Repair
        | Event::Reopen
        | Event::Unstage
        | Event::Checkpoint
        | Event::Recheck => false,
    };
    if !must_be_free {
        return Ok(());
    }
    if let Some(claim) = claim {
        return Err(refusals::claimed(task, claim));
    }
    match holder(&task.detail) {
        Some(holder) if !caller.is(holder) => Err(refusals::held(task, holder)),
        _ => Ok(()),
    }
}
