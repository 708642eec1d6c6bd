//! What a change to a task made ready, and what now stands in its way.

use crate::Result;
use crate::hint::{call, hint};
use crate::history::Level;
use crate::history::gate::unknown_check;
use crate::plan::readiness::{Wait, put_off_until, waiters, waits};
use crate::policy::ApprovalStatus;
use crate::record::text::some_of;
use crate::record::{Record, Ref, Status, Task};
use crate::store::git;
use crate::workspace::Reader;
use crate::workspace::records::Changed;

const MAX_READY_NAMED: usize = 20;

pub fn report_change(
    reader: &Reader<'_>,
    before: &Record<Task>,
    task: &Record<Task>,
    summary: &str,
) -> Result<Changed> {
    let mut changed = Changed::of_task(task, summary);
    let (old, new) = (&before.detail, &task.detail);
    let became = |status: Status| new.status == status && old.status != status;
    if old.status != new.status {
        changed.now_ready = made_ready(reader, &[task])?;
    }
    let may_be_freed =
        old.status != new.status || old.depends_on != new.depends_on || old.not_before != new.not_before;
    if may_be_freed && is_ready(reader, task)? && !is_ready(reader, before)? {
        changed.now_ready.push(task.to_ref());
    }
    if became(Status::Active) {
        let now = reader.workspace.now();
        if let Some(time) = put_off_until(old, &now).and(new.not_before) {
            changed.remarks.push(format!("It wasn't meant to start before {}.", time.brief(now.time_zone())));
        }
        changed.remarks.extend(on_starting(reader, task)?);
    }
    if became(Status::Dropped) {
        changed.remarks.extend(stranded_by(reader, task)?);
        if new.repeat.is_some() {
            changed.remarks.push(
                "It won't come back. To skip only this round, reopen it and move its dates.".to_owned(),
            );
        }
    }
    if new.status == Status::Done
        && new.checkpoint.is_some()
        && old.goal.digest != new.goal.digest
        && let Err(why) = reader.judge().confirmation(task)?
    {
        let confirm = hint!("It is unconfirmed now: {}. Confirm it: {}", why, call!("done {}", task.id()));
        changed.remarks.push(reader.workspace.say(confirm));
    }
    if (old.tier, old.leverage, &old.goal.digest, &before.files)
        != (new.tier, new.leverage, &new.goal.digest, &task.files)
    {
        changed.remarks.extend(approval_needed(reader, task)?);
    }
    let has_gained = old.checks != new.checks || before.files != task.files;
    if new.status == Status::Done && has_gained && reader.judge().of_task(task)?.level == Level::Stale {
        changed.remarks.push(
            reader
                .workspace
                .say(hint!("Its evidence is stale now. Renew it: {}", call!("recheck {}", task.id()))),
        );
    }
    if old.checks != new.checks {
        changed.remarks.extend(missing_checks(reader, task));
    }
    Ok(changed)
}

fn is_ready(reader: &Reader<'_>, task: &Record<Task>) -> Result<bool> {
    Ok(task.detail.status == Status::Todo && reader.readiness(task, &waits(&reader.index, task)?)?.ready)
}

/// The tasks that waited for any of `closed` and are ready now.
pub fn made_ready(reader: &Reader<'_>, closed: &[&Record<Task>]) -> Result<Vec<Ref>> {
    let mut ready: Vec<Ref> = Vec::new();
    let mut seen = foldhash::HashSet::default();
    for task in closed.iter().filter(|task| !task.detail.status.is_open()) {
        for waiter in waiters(&reader.index, task)? {
            if ready.len() < MAX_READY_NAMED && seen.insert(waiter.key) && is_ready(reader, &waiter)? {
                ready.push(waiter.to_ref());
            }
        }
    }
    Ok(ready)
}

fn on_starting(reader: &Reader<'_>, task: &Record<Task>) -> Result<Vec<String>> {
    let (workspace, mut remarks) = (reader.workspace, Vec::new());
    let open: Vec<String> =
        waits(&reader.index, task)?.iter().filter(|wait| wait.holds()).map(Wait::describe).collect();
    if !open.is_empty() {
        remarks.push(format!("It can't be closed yet: {}.", some_of(&open, 3)));
    }
    if task.detail.start_commit.is_none() {
        remarks.extend(git::refusal(&reader.layout.root).map(|refusal| refusal.to_remark()));
    }
    if workspace.is_agent()
        && task.detail.tier.is_none()
        && !ApprovalStatus::of(reader.layout, task)?.tier.is_gated()
    {
        remarks.push(workspace.say(hint!(
            "This counts as routine work. If it changes structure, raise the tier and propose first: {}",
            call!("set {} tier=3", task.id())
        )));
    }
    Ok(remarks)
}

/// Names the open tasks that a dropped one now holds back for good.
fn stranded_by(reader: &Reader<'_>, dropped: &Record<Task>) -> Result<Option<String>> {
    let mut stranded = Vec::new();
    for waiter in waiters(&reader.index, dropped)?.iter().filter(|waiter| waiter.detail.status.is_open()) {
        if waits(&reader.index, waiter)?.iter().any(|wait| wait.holds() && wait.id == dropped.id()) {
            stranded.push(waiter.id().to_owned());
        }
    }
    if stranded.is_empty() {
        return Ok(None);
    }
    let removal = call!("set ID {}", format!("depends_on-={}", dropped.id()));
    let remark =
        hint!("Held back until this dependency is removed: {}. Use: {}", some_of(&stranded, 5), removal);
    Ok(Some(reader.workspace.say(remark)))
}

/// Tells an agent that it may not work on a task yet, and anyone that an approval is void.
pub fn approval_needed(reader: &Reader<'_>, task: &Record<Task>) -> Result<Option<String>> {
    let is_agent = reader.workspace.is_agent();
    if !task.detail.status.is_open() || (!is_agent && task.detail.autonomy().approval.is_none()) {
        return Ok(None);
    }
    let approval = ApprovalStatus::of(reader.layout, task)?;
    if approval.is_cleared() {
        return Ok(None);
    }
    let advice = if is_agent { reader.workspace.say(approval.advice(task)) } else { String::new() };
    Ok(Some(format!("It is tier {} and {}. {advice}", approval.tier.level, approval.describe(task))))
}

/// Points out the checks that a task names and the settings don't have yet.
pub fn missing_checks(reader: &Reader<'_>, task: &Record<Task>) -> Vec<String> {
    let settings = &reader.layout.settings;
    let missing = task.detail.checks.iter().filter(|name| !settings.checks.contains_key(*name));
    missing
        .map(|name| unknown_check(settings, name))
        .map(|error| format!("It can't be closed while {}. {}", error.message, error.hint))
        .collect()
}
