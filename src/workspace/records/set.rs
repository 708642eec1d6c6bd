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
use crate::workspace::access::Draft;
use crate::workspace::checkpoints::{Done, Stage};
use crate::workspace::notes::{Remember, remember_files};
use crate::workspace::tasks::{apply_event, refuse_cycle, report_change};
use crate::workspace::{Reader, Session};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Set {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// KEY=VALUE sets, KEY+=VALUE adds to a list, KEY-=VALUE takes from one
    #[arg(required = true, value_name = "ASSIGNMENT")]
    pub set: Vec<String>,
}

impl Set {
    /// Applies all the assignments or none.
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        let session = workspace.write()?;
        let reader = &session.reader;
        let entry = reader.find_any(&Kind::ALL, &self.id, Precision::Loose)?;
        let assignments: Vec<Assignment> =
            self.set.iter().map(|typed| Assignment::parse(entry.kind, typed)).collect::<Result<_>>()?;
        if assignments.iter().any(Assignment::replaces_text) {
            reader.find_any(&Kind::ALL, &self.id, Precision::Exact)?;
        }
        let keys: Vec<&str> = assignments.iter().map(|assignment| assignment.key.as_str()).collect();
        let summary = format!("set {} of", keys.join(", "));
        let mut changed = if let Some(task) = entry.clone().only::<Task>() {
            set_on_task(session, &task, &assignments, &summary)?
        } else if let Some(note) = entry.clone().only::<Note>() {
            Changed::new(&*session.update(&note, |draft| set_on_note(reader, draft, &assignments))?, summary)
        } else {
            let apply_all =
                |draft: &mut Draft| assignments.iter().try_for_each(|one| one.apply(reader, draft));
            Changed::new(&*session.update(&entry, apply_all)?, summary)
        };
        changed.remarks.extend(assignments.iter().filter_map(|one| one.remark(entry.kind)));
        Ok(changed)
    }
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

fn set_on_task(
    session: Session<'_>,
    task: &Entry<Task>,
    assignments: &[Assignment],
    summary: &str,
) -> Result<Changed> {
    let last = |key: &str| assignments.iter().rfind(|one| one.sets(key)).map(|one| one.value.as_str());
    let status = last("status").map(Status::parse).transpose();
    let status = status.map_err(|message| Error::invalid(message).hint("Nothing was changed."))?;
    if let Some(status @ (Status::Done | Status::Staged)) = status {
        if !assignments.iter().all(|one| one.sets("status")) {
            let message =
                format!("status={status} goes through the checkpoint's gate, so it must be set on its own");
            return Err(Error::invalid(message).hint("Set the other keys first."));
        }
        let workspace = session.reader.workspace;
        drop(session);
        return stage_or_close(workspace, &task.path, status);
    }
    let reader = &session.reader;
    let plain = || assignments.iter().filter(|one| !one.sets("status") && !one.sets("assignee"));
    let changed = session.update(task, |draft| {
        // These come first, so that a task is started under the tier that this call gives it.
        plain().try_for_each(|one| one.apply(reader, draft))?;
        if let Some(status) = status {
            move_to(reader, draft, status, last("blocked_reason").filter(|reason| !reason.is_empty()))?;
            // A change of status takes keys away, and those that were given with it are meant to stay.
            plain()
                .filter(|one| one.operator == Operator::Set)
                .try_for_each(|one| one.apply(reader, draft))?;
        }
        if let Some(name) = last("assignee") {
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
    })?;
    report_change(reader, task, &changed, summary)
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

fn stage_or_close(workspace: &Workspace, path: &str, status: Status) -> Result<Changed> {
    let ids = vec![path.to_owned()];
    let read_again =
        |summary: &str| Ok::<_, Error>(Changed::of_task(&*workspace.read().find(path)?, summary));
    if status == Status::Staged {
        let remarks = Stage { ids, ..Stage::default() }.run(workspace)?.remarks;
        return Ok(Changed { remarks, ..read_again("staged")? });
    }
    let made = Done { ids, ..Done::default() }.run(workspace)?;
    let id = made.id.unwrap_or_default();
    let evidence = made.tasks.iter().map(|task| format!("Checkpoint {id}: {}.", task.summary));
    Ok(Changed {
        remarks: evidence.chain(made.remarks).collect(),
        now_ready: made.now_ready,
        ..read_again("closed")?
    })
}
