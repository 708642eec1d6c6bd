//! `set`: changing a record's front matter. A status or an assignee goes through the lifecycle.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Changed;
use super::assignment::{Assignment, Operator};
use crate::index::Entry;
use crate::lifecycle::Event;
use crate::record::text::one_line;
use crate::record::{ActorName, Kind, Note, Status, Task};
use crate::search::lookup::Precision;
use crate::workspace::Reader;
use crate::workspace::access::Draft;
use crate::workspace::arguments::all_named;
use crate::workspace::checkpoints::{Done, Stage};
use crate::workspace::notes::{Remember, remember_files};
use crate::workspace::tasks::{apply_event, refuse_cycle, report_change};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Set {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// KEY=VALUE sets, KEY+=VALUE adds to a list, KEY-=VALUE takes from one
    #[arg(required = true, value_name = "ASSIGNMENT")]
    pub set: Vec<String>,
    /// Further records, after `id`
    #[arg(skip)]
    #[serde(default)]
    pub ids: Vec<String>,
}

impl Set {
    /// Applies all the assignments to all the records, or none to any.
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        let session = workspace.write()?;
        let (reader, names) = (&session.reader, all_named(&self.id, &self.ids));
        let entries = reader.find_each(&Kind::ALL, &names)?;
        for entry in &entries {
            if self.assignments(entry.kind)?.iter().any(Assignment::replaces_text) && names.len() == 1 {
                reader.find_any(&Kind::ALL, &self.id, Precision::Exact)?;
            }
        }
        if entries.iter().any(|entry| entry.kind == Kind::Task)
            && let Some(status) = gated_status(&self.assignments(Kind::Task)?)?
        {
            drop(session);
            return stage_or_close(workspace, &entries, status);
        }
        let updated = session.update_all(&entries, |draft| {
            let assignments = self.assignments(draft.before.kind)?;
            match draft.before.kind {
                Kind::Task => draft.edit_as(|task| set_on_task(reader, task, &assignments)),
                Kind::Note => draft.edit_as(|note| set_on_note(reader, note, &assignments)),
                _ => assignments.iter().try_for_each(|one| one.apply(reader, draft)),
            }
        })?;
        Changed::of_each(
            entries.into_iter().zip(updated).map(|(before, after)| self.report(reader, before, after)),
        )
    }

    fn assignments(&self, kind: Kind) -> Result<Vec<Assignment>> {
        self.set.iter().map(|typed| Assignment::parse(kind, typed)).collect()
    }

    fn report(&self, reader: &Reader<'_>, before: Entry, after: Entry) -> Result<Changed> {
        let assignments = self.assignments(after.kind)?;
        let keys: Vec<&str> = assignments.iter().map(|assignment| assignment.key.as_str()).collect();
        let summary = format!("set {} of", keys.join(", "));
        let mut changed = match before.only::<Task>().zip(after.clone().only::<Task>()) {
            Some((before, after)) => report_change(reader, &before, &after, &summary)?,
            None => Changed::new(&after, summary),
        };
        changed.remarks.extend(assignments.iter().filter_map(|one| one.remark(after.kind)));
        Ok(changed)
    }
}

fn last_value<'a>(assignments: &'a [Assignment], key: &str) -> Option<&'a str> {
    assignments.iter().rfind(|one| one.sets(key)).map(|one| one.value.as_str())
}

fn new_status(assignments: &[Assignment]) -> Result<Option<Status>> {
    let status = last_value(assignments, "status").map(Status::parse).transpose();
    status.map_err(|message| Error::invalid(message).hint("Nothing was changed."))
}

/// The status that they ask for, if the way to it is the checkpoint's gate.
fn gated_status(assignments: &[Assignment]) -> Result<Option<Status>> {
    let Some(status @ (Status::Done | Status::Staged)) = new_status(assignments)? else { return Ok(None) };
    if !assignments.iter().all(|one| one.sets("status")) {
        let message =
            format!("status={status} goes through the checkpoint's gate, so it must be set on its own");
        return Err(Error::invalid(message).hint("Set the other keys first."));
    }
    Ok(Some(status))
}

fn set_on_note(reader: &Reader<'_>, draft: &mut Draft<Note>, assignments: &[Assignment]) -> Result<()> {
    for assignment in assignments {
        assignment.apply(reader, draft)?;
    }
    if draft.after().files == draft.before.files {
        Ok(())
    } else {
        remember_files(&reader.work(), draft, Remember::New)
    }
}

fn set_on_task(reader: &Reader<'_>, draft: &mut Draft<Task>, assignments: &[Assignment]) -> Result<()> {
    let plain = || assignments.iter().filter(|one| !one.sets("status") && !one.sets("assignee"));
    // These come first, so that a task is started under the tier that this call gives it.
    plain().try_for_each(|one| one.apply(reader, draft))?;
    if let Some(status) = new_status(assignments)? {
        let reason = last_value(assignments, "blocked_reason").filter(|reason| !reason.is_empty());
        move_to(reader, draft, status, reason)?;
        // A change of status takes keys away, and those that were given with it are meant to stay.
        plain().filter(|one| one.operator == Operator::Set).try_for_each(|one| one.apply(reader, draft))?;
    }
    if let Some(name) = last_value(assignments, "assignee") {
        let to = (!name.is_empty()).then(|| ActorName::new(one_line(name)));
        apply_event(reader, draft, &Event::Assign { to })?;
    }
    let (old, after) = (&draft.before.detail, draft.after());
    if after.archived && !draft.before.archived {
        super::archive::refuse_open(&after)?;
    }
    let waits_anew = old.parent != after.detail.parent
        || after.detail.depends_on.iter().any(|one| !old.depends_on.contains(one));
    if waits_anew { refuse_cycle(reader, &after) } else { Ok(()) }
}

fn move_to(reader: &Reader<'_>, draft: &mut Draft<Task>, status: Status, reason: Option<&str>) -> Result<()> {
    while let Some((event, is_last)) =
        Event::towards(status, draft.after().detail.status, reason.map(one_line))
    {
        apply_event(reader, draft, &event)?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// What is said of them all goes with the last.
fn stage_or_close(workspace: &Workspace, tasks: &[Entry], status: Status) -> Result<Changed> {
    let ids: Vec<String> = tasks.iter().map(|task| task.path.clone()).collect();
    let (summary, remarks, now_ready) = if status == Status::Staged {
        ("staged", Stage { ids, ..Stage::default() }.run(workspace)?.remarks, Vec::new())
    } else {
        let made = Done { ids, ..Done::default() }.run(workspace)?;
        let id = made.id.unwrap_or_default();
        let mut evidence =
            Vec::from_iter(made.tasks.iter().map(|task| format!("Checkpoint {id}: {}.", task.summary)));
        evidence.dedup();
        ("closed", [evidence, made.remarks].concat(), made.now_ready)
    };
    let (reader, mut all) = (workspace.read(), Vec::new());
    for task in tasks {
        all.push(Changed::of_task(&*reader.find(&task.path)?, summary));
    }
    if let Some(last) = all.last_mut() {
        (last.remarks, last.now_ready) = (remarks, now_ready);
    }
    Changed::of_each(all.into_iter().map(Ok))
}
