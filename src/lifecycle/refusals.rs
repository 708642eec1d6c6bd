//! The words in which the lifecycle refuses, each with the way forward.

use super::{Claim, Event};
use crate::Error;
use crate::hint::{call, hint};
use crate::record::{ActorName, CheckpointId, Record, Status, Task};

pub(super) fn held(task: &Record<Task>, holder: &ActorName) -> Error {
    Error::refused("HELD", format!("{} is held by {holder}", task.id()))
        .hint(hint!("To take it over: {}", call!("task start {} --take", task.id())))
}

pub(super) fn claimed(task: &Record<Task>, claim: &Claim) -> Error {
    Error::refused("HELD", format!("{} {claim}", task.id()))
        .hint(hint!("To work on it here all the same: {}", call!("task start {} --take", task.id())))
}

pub(super) fn released_elsewhere(task: &Record<Task>, claim: &Claim) -> Error {
    let (folder, id) = (claim.worktree.display(), task.id());
    let call = if claim.closed {
        call!("-C {} task reopen {}", folder, id)
    } else {
        call!("-C {} task release {}", folder, id)
    };
    Error::refused("HELD", format!("{id} {claim}")).hint(hint!("Do it there: {}", call))
}

pub(super) fn staged_by_another(task: &Record<Task>) -> Error {
    let by = task.detail.staged_by.as_deref().unwrap_or("a person");
    Error::refused("NOT_YOURS", format!("{} was staged by {by}", task.id()))
        .hint("An agent acts only on what it staged itself.")
}

pub(super) fn done_already(task: &Record<Task>, checkpoint: &CheckpointId) -> Error {
    let id = task.id();
    Error::refused("WRONG_STATUS", format!("{id} is done already, in {checkpoint}")).hint(hint!(
        "Renew its evidence with `{}`, or reopen it with `{}`.",
        call!("recheck {}", id),
        call!("task reopen {}", id)
    ))
}

pub(super) fn cannot_start_from(task: &Record<Task>, event: &Event) -> Error {
    let (id, status) = (task.id(), task.detail.status);
    let refusal = wrong_status(task, event.verb());
    let (show, done) = (hint!("See where it stands: {}", call!("show {}", id)), call!("done {}", id));
    let can_be_staged = matches!(status, Status::Todo | Status::Active | Status::Staged);
    match event {
        _ if status == Status::Broken => refusal,
        Event::Unstage | Event::Checkpoint => {
            let stage = hint!("Stage it with `{}`, or do both steps with `{}`.", call!("stage {}", id), done);
            Error::refused("NOT_STAGED", format!("{id} is {status}, not staged")).hint(if can_be_staged {
                stage
            } else {
                show
            })
        }
        Event::Recheck => {
            let message = format!("{id} is {status}, and only a done task can be rechecked");
            Error::refused("WRONG_STATUS", message).hint(if can_be_staged {
                hint!("Close it with `{}`.", done)
            } else {
                show
            })
        }
        // No other status would give these anything to undo.
        Event::Unblock { .. } | Event::Reopen => refusal.hint(show),
        Event::Release if !status.is_open() => refusal.hint(show),
        _ => refusal,
    }
}

/// Refuses what makes no sense in the task's status, and says how to get out of that status.
pub fn wrong_status(task: &Record<Task>, verb: &str) -> Error {
    let (id, status) = (task.id(), task.detail.status);
    let hint = match status {
        Status::Broken => {
            return match task.problems.first() {
                Some(problem) => problem.clone().into(),
                None => Error::refused("BROKEN_FILE", format!("{} is broken", task.path)),
            };
        }
        Status::Blocked => hint!("Unblock it first: {}", call!("task unblock {}", id)),
        Status::Staged => hint!("Unstage it first: {}", call!("unstage {}", id)),
        Status::Done | Status::Dropped => hint!("Reopen it first: {}", call!("task reopen {}", id)),
        Status::Todo | Status::Active => hint!("See where it stands: {}", call!("show {}", id)),
    };
    Error::refused("WRONG_STATUS", format!("{id} is {status}, so it can't be {verb}"))
        .hint(hint)
        .detail("status", status)
}
