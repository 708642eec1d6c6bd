//! The write path. Every change to a record is made through a session, under the workspace's lock.

use super::{Draft, Reader, Records};
use crate::index::{Entry, Role};
use crate::policy::require_allowed_edit;
use crate::record::name::{fold, id_from_path};
use crate::record::task_body::Criterion;
use crate::record::{Editable, Head, Kind, Record};
use crate::store::Writer;
use crate::{Error, Result, Workspace};

/// How often an edit is made again after an editor saved the file under it.
const MAX_TRIES: usize = 50;

pub struct Session<'a> {
    /// Made once the lock was held, so it has seen every other writer's work.
    pub reader: Reader<'a>,
    pub writer: Writer<'a>,
    /// Shared by all worktrees, so that two of them can't take one task at the same moment.
    _worktrees_lock: Option<std::fs::File>,
}

pub fn immutable(checkpoint: &Head) -> Error {
    Error::refused("IMMUTABLE", format!("{} is a checkpoint, and history is never edited", checkpoint.id()))
        .hint("Record new facts as a new task and a new checkpoint.")
}

impl<'a> Session<'a> {
    /// Takes the lock, and finishes what an interrupted checkpoint or move left undone.
    pub fn begin(workspace: &'a Workspace, records: &'a Records) -> Result<Self> {
        let worktrees_lock = workspace.worktrees.lock()?;
        // The index may be in memory, as on a full disk, while its folder still serves the writer.
        let existing = || records.layout.cache_folders.iter().find(|folder| folder.is_dir()).cloned();
        let scratch = records.indexes.look().cache_folder().or_else(existing);
        let writer = Writer::lock(&records.layout, scratch, workspace.options.step_hook.clone())?;
        let session =
            Self { reader: Reader::for_write(workspace, records), writer, _worktrees_lock: worktrees_lock };
        session.settle()?;
        crate::workspace::records::finish_interrupted_move(&session);
        Ok(session)
    }

    /// Writes into each task the outcome that a checkpoint has recorded for it. Readers apply that
    /// outcome already, so a task that can't be written now loses nothing.
    pub fn settle(&self) -> Result<()> {
        for task in self.reader.index.unsettled_tasks()? {
            let _ = self.rewrite(&task, |_| Ok(()));
        }
        Ok(())
    }

    /// Edits a record. Whatever the command, secrets are masked and an agent is held to the policy here.
    pub fn update<D: Editable>(
        &self,
        entry: &Entry<D>,
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Entry<D>> {
        let mut change = |draft: &mut Draft<D>| {
            let earlier = draft.document.content().to_owned();
            change(draft)?;
            self.reader
                .workspace
                .mask_new(&mut draft.document, &earlier)
                .map_err(|problem| problem.at(&entry.path).into())
        };
        if !self.reader.workspace.is_agent() {
            return self.rewrite(entry, change);
        }
        self.rewrite(entry, |draft| {
            let Some(before) = draft.as_task() else { return change(draft) };
            let old_criteria = draft.task_body().criteria();
            change(draft)?;
            let after = Record::from_document(Kind::Task, &before.path, &draft.document);
            let new_criteria = draft.task_body().criteria();
            require_allowed_edit(
                self.reader.layout,
                &before,
                &after,
                &without(&in_force(&old_criteria), &in_force(&new_criteria)),
            )?;
            draft.mark_as_agents(&without(&new_criteria, &old_criteria))
        })
    }

    /// Applies `change` to the file as it is now, and again if an editor saves it meanwhile. This
    /// is for galpi's own bookkeeping, which the policy isn't about.
    pub fn rewrite<D: Editable>(
        &self,
        entry: &Entry<D>,
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Entry<D>> {
        if entry.kind == Kind::Checkpoint {
            return Err(immutable(entry));
        }
        for _ in 0..MAX_TRIES {
            let (old, mut draft) = self.reader.load(entry)?;
            change(&mut draft)?;
            if draft.document.to_bytes() == old {
                return Ok(entry.with_record(draft.before));
            }
            if entry.kind == Kind::Task && draft.before.own_id.is_none() {
                draft.set("id", self.id_for_path(&entry.path)?)?;
            }
            if self.writer.replace(&entry.path, &old, &draft.document.to_bytes())? {
                return self.written(draft.after());
            }
        }
        Err(Error::failed("FILE_BUSY", format!("{} keeps being saved by another program", entry.path))
            .hint("Nothing was changed. Run the command again."))
    }

    /// Two tasks can have had one path in turn, so the id may be taken.
    fn id_for_path(&self, path: &str) -> Result<String> {
        let mut id = id_from_path(path);
        while self.reader.index.has_name(Kind::Task, Role::Id, &fold(&id))? {
            id = id_from_path(&format!("{path} {id}"));
        }
        Ok(id)
    }

    /// Tells the index of a file that is now on disk.
    pub fn written<D>(&self, record: Record<D>) -> Result<Entry<D>> {
        let index = &self.reader.index;
        index.absorb(std::slice::from_ref(&record.path))?;
        let key = index.at_path(&record.path)?.map_or(0, |entry| entry.key);
        // What is reported is what was written, even if an editor has changed or removed it since.
        Ok(Entry { key, modified: jiff::Timestamp::now(), is_unsettled: false, record })
    }
}

/// To cancel a criterion is to take it away.
fn in_force(criteria: &[Criterion]) -> Vec<Criterion> {
    criteria.iter().filter(|criterion| !criterion.cancelled).cloned().collect()
}

fn without(these: &[Criterion], those: &[Criterion]) -> Vec<Criterion> {
    let texts: foldhash::HashSet<&String> = those.iter().map(|criterion| &criterion.text).collect();
    these.iter().filter(|criterion| !texts.contains(&criterion.text)).cloned().collect()
}

impl<'a> Session<'a> {
    /// Gives up the lock, and keeps the look that has seen the writes.
    pub(crate) fn into_reader(self) -> Reader<'a> {
        self.reader
    }
}
