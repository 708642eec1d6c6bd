//! What an agent may not do to a task by any command: make it easier to close.

use std::sync::Arc;

use super::{ApprovalState, ApprovalStatus, Tier};
use crate::hint::{Call, call, hint};
use crate::record::approval::criterion_mark;
use crate::record::hidden_gates::HIDDEN_GATE;
use crate::record::task_body::Criterion;
use crate::record::{Problem, Record, Status, Task};
use crate::store::Layout;
use crate::{Error, Result};

const SCALES: &str = "The leverage is how many other problems vanish with this one:
  1 surface, 2 local, 3 one or two side benefits, 4 several at once, 5 a whole class.
The tier is who decides:
  1 docs, comments and typos; 2 work inside an existing pattern: you may act.
  3 a change of structure; 4 architecture or direction: a person approves first.
With no tier, or with leverage 4 or 5, a task is at least tier 3.";

/// Teaches both scales. `routine` is the call to make instead, for routine work.
pub fn missing_leverage(routine: Call) -> Error {
    Error::refused("LEVERAGE_REQUIRED", "an agent's task needs a leverage")
        .detail("command", routine.to_string())
        .hint(hint!("{}\nFor routine work, run: {}", SCALES, routine))
}

/// `removed` are the criteria that the edit takes away or rewords.
pub fn require_allowed_edit(
    layout: &Arc<Layout>,
    before: &Record<Task>,
    after: &Record<Task>,
    removed: &[Criterion],
) -> Result<()> {
    let (old, new) = (&before.detail, &after.detail);
    let lost = |old: &[String], new: &[String], key: &str| {
        old.iter().find(|item| !new.contains(item)).map(|item| format!("remove `{item}` from the {key} of"))
    };
    let is_persons =
        |criterion: &&Criterion| !old.autonomy().agent_criteria.contains(&criterion_mark(&criterion.text));
    let revives = !old.status.is_open()
        && new.status.is_open()
        && ApprovalStatus::of(layout, before)?.state == ApprovalState::Rejected;
    let forbidden = [
        (Tier::declared(layout, after).level < Tier::declared(layout, before).level)
            .then(|| "lower the tier of".to_owned()),
        (new.leverage < old.leverage).then(|| "lower the leverage of".to_owned()),
        lost(&old.checks, &new.checks, "checks"),
        lost(&before.files, &after.files, "files"),
        lost(&old.depends_on, &new.depends_on, "dependencies"),
        (old.parent.is_some() && old.parent != new.parent).then(|| "change the parent of".to_owned()),
        removed
            .iter()
            .find(is_persons)
            .map(|criterion| format!("remove, cancel or reword criterion {} of", criterion.number)),
        (new.status == Status::Dropped && old.status != Status::Dropped && !before.is_by_agent())
            .then(|| "drop a person's task such as".to_owned()),
        (old.manual_override != new.manual_override).then(|| "change the override of".to_owned()),
        revives.then(|| "reopen a rejected task such as".to_owned()),
        // An unreadable value may be any of these.
        (after.problems.len() < before.problems.len() && before.problems.iter().any(is_about_guarded_key))
            .then(|| "replace an unreadable value in".to_owned()),
    ];
    let Some(what) = forbidden.into_iter().flatten().next() else { return Ok(()) };
    Err(Error::refused("PEOPLE_ONLY", format!("only a person can {what} {}", before.id()))
        .hint(hint!("Nothing was changed. Say why it is needed: {}", call!("task log {} TEXT", before.id()))))
}

fn is_about_guarded_key(problem: &Problem) -> bool {
    let guarded = ["tier", "leverage", "checks", "files", "depends_on", "parent", "override"];
    problem.code == HIDDEN_GATE || problem.key.as_deref().is_some_and(|key| guarded.contains(&key))
}
