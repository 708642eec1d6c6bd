//! Bringing back a closed task that an old copy was saved over.

use crate::hint::{call, hint};
use crate::index::Outcome;
use crate::lifecycle;
use crate::record::merge::with_lost_entries;
use crate::record::task_body::TaskBody;
use crate::record::{Document, Kind, Record, Status, Task, keys};
use crate::workspace::access::Draft;
use crate::workspace::records::Changed;
use crate::workspace::tasks::report_change;
use crate::workspace::{Reader, Target};
use crate::{Error, Result, Workspace};

impl Target {
    /// Adds what the last snapshot has and the file lacks. Nothing that the file has is taken away.
    pub fn restore(&self, workspace: &Workspace) -> Result<Changed> {
        let session = workspace.write()?;
        let reader = &session.reader;
        let tasks = reader.named_tasks(&self.id, &self.ids)?;
        let restored = session.rewrite_all(&tasks, |draft| restore(reader, draft))?;
        Changed::of_each(tasks.iter().zip(&restored).map(|(before, task)| report(reader, before, task)))
    }
}

fn restore(reader: &Reader<'_>, draft: &mut Draft<Task>) -> Result<()> {
    let Some(closing) = reader.judge().closings.undone(&draft.before)? else {
        let id = draft.before.id();
        return Err(Error::refused("WRONG_STATUS", format!("{id} wasn't reopened by an old copy"))
            .hint(hint!("`{}` compares it with its last checkpoint.", call!("diff {}", id))));
    };
    let snapshot = Document::from_bytes(Kind::Task, closing.snapshot(reader.layout)?.as_bytes())
        .map_err(|problem| problem.at(&closing.checkpoint.path))?;
    add_lost_keys(draft, &snapshot)?;
    add_lost_ticks(draft, &snapshot)?;
    draft.set_body(&with_lost_entries(draft.document.body(), snapshot.body()))?;
    let outcome = Outcome { status: Status::Done, closed_by: Some(closing.id()) };
    draft.apply(reader.workspace, lifecycle::settle(&outcome))
}

fn report(reader: &Reader<'_>, before: &Record<Task>, task: &Record<Task>) -> Result<Changed> {
    let mut changed = report_change(reader, before, task, "restored")?;
    if let Err(why) = reader.judge().confirmation(task)? {
        let advice = hint!("It is unconfirmed: {}. See `{}`.", why, call!("diff {}", task.id()));
        changed.remarks.push(reader.workspace.say(advice));
    }
    Ok(changed)
}

fn add_lost_keys(draft: &mut Draft<Task>, snapshot: &Document) -> Result<()> {
    for (key, value) in &snapshot.front().entries {
        let key = keys::find(key).map_or(key.as_str(), |known| known.name);
        if draft.document.front().get(key).is_none() {
            draft.set(key, value.clone())?;
        }
    }
    Ok(())
}

fn add_lost_ticks(draft: &mut Draft<Task>, snapshot: &Document) -> Result<()> {
    let met: foldhash::HashSet<String> =
        TaskBody::new(snapshot.body()).criteria().into_iter().map(|one| one.text).collect();
    for criterion in draft.task_body().criteria().iter().filter(|one| !one.done && met.contains(&one.text)) {
        if let Some(ticked) = draft.task_body().with_tick(criterion.number, true) {
            draft.set_body(&ticked)?;
        }
    }
    Ok(())
}
