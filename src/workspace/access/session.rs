//! The write path. Every change to a record is made through a session, under the workspace's lock.

use super::{Draft, Reader, Records};
use crate::index::{Entry, Role};
use crate::policy::require_allowed_edit;
use crate::record::name::{fold, id_from_path};
use crate::record::task_body::Criterion;
use crate::record::text::some_of;
use crate::record::{Editable, Head, Kind, Record};
use crate::store::Writer;
use crate::store::batch::{self, FileChange};
use crate::workspace::tasks::add_next_round;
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
    /// Takes the lock, and finishes what an interrupted batch, checkpoint or move left undone.
    pub fn begin(workspace: &'a Workspace, records: &'a Records) -> Result<Self> {
        let worktrees_lock = workspace.worktrees.lock()?;
        // The index may be in memory, as on a full disk, while its folder still serves the writer.
        let existing = || records.layout.cache_folders.iter().find(|folder| folder.is_dir()).cloned();
        let scratch = records.indexes.look().cache_folder().or_else(existing);
        let writer = Writer::lock(&records.layout, scratch, workspace.options.step_hook.clone())?;
        let session =
            Self { reader: Reader::for_write(workspace, records), writer, _worktrees_lock: worktrees_lock };
        session.reader.index.absorb(&batch::finish_interrupted(&session.writer, &records.layout))?;
        session.settle()?;
        crate::workspace::records::finish_interrupted_move(&session);
        if let Some(seen) = workspace.seen.take() {
            seen.require_current(&session.reader)?;
        }
        Ok(session)
    }

    /// Writes into each task the outcome that a checkpoint has recorded for it. Readers apply that
    /// outcome already, so a task that can't be written now loses nothing.
    pub fn settle(&self) -> Result<()> {
        for task in self.reader.index.unsettled_tasks()? {
            // While the task stays unsettled, each writer tries its next round again.
            let _ = add_next_round(self, &task).and_then(|()| self.rewrite(&task, |_| Ok(())));
        }
        Ok(())
    }

    /// Edits a record. Whatever the command, secrets are masked and an agent is held to the policy here.
    pub fn update<D: Editable>(
        &self,
        entry: &Entry<D>,
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Entry<D>> {
        self.rewrite(entry, |draft| self.guarded(draft, &mut change))
    }

    /// The same for all of `entries`, or for none.
    pub fn update_all<D: Editable>(
        &self,
        entries: &[Entry<D>],
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Vec<Entry<D>>> {
        self.rewrite_all(entries, |draft| self.guarded(draft, &mut change))
    }

    /// Refuses what [`Self::update_all`] would, and writes nothing.
    pub fn try_all<D: Editable>(
        &self,
        entries: &[Entry<D>],
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<()> {
        self.prepare_all(entries, &mut |draft| self.guarded(draft, &mut change)).map(drop)
    }

    fn guarded<D: Editable>(
        &self,
        draft: &mut Draft<D>,
        change: &mut impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<()> {
        let (workspace, earlier) = (self.reader.workspace, draft.document.content().to_owned());
        let agents_task = if workspace.is_agent() { draft.as_task() } else { None };
        let old_criteria = if agents_task.is_some() { draft.task_body().criteria() } else { Vec::new() };
        change(draft)?;
        workspace
            .mask_new(&mut draft.document, &earlier)
            .map_err(|problem| problem.at(&draft.before.path))?;
        let Some(before) = agents_task else { return Ok(()) };
        let after = Record::from_document(Kind::Task, &before.path, &draft.document);
        let new_criteria = draft.task_body().criteria();
        let removed = without(&in_force(&old_criteria), &in_force(&new_criteria));
        require_allowed_edit(self.reader.layout, &before, &after, &removed)?;
        draft.mark_as_agents(&without(&new_criteria, &old_criteria))
    }

    /// Applies `change` to the file as it is now, and again if an editor saves it meanwhile. This
    /// is for galpi's own bookkeeping, which the policy isn't about.
    pub fn rewrite<D: Editable>(
        &self,
        entry: &Entry<D>,
        change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Entry<D>> {
        Ok(self.rewrite_all(std::slice::from_ref(entry), change)?.remove(0))
    }

    /// The same for all of `entries`, or for none.
    pub fn rewrite_all<D: Editable>(
        &self,
        entries: &[Entry<D>],
        mut change: impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Vec<Entry<D>>> {
        for _ in 0..MAX_TRIES {
            let (records, files): (Vec<_>, Vec<_>) =
                self.prepare_all(entries, &mut change)?.into_iter().unzip();
            let is_changed: Vec<bool> = files.iter().map(Option::is_some).collect();
            if !self.write_all(&Vec::from_iter(files.into_iter().flatten()))? {
                continue;
            }
            let result = |((entry, record), is_changed): ((&Entry<D>, Record<D>), bool)| {
                if is_changed { self.entry_for(record) } else { Ok(entry.with_record(record)) }
            };
            return entries.iter().zip(records).zip(is_changed).map(result).collect();
        }
        let paths: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        Err(Error::failed(
            "FILE_BUSY",
            format!("{} keeps being saved by another program", some_of(&paths, 3)),
        )
        .hint("Nothing was changed. Run the command again."))
    }

    fn prepare_all<D: Editable>(
        &self,
        entries: &[Entry<D>],
        change: &mut impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<Vec<(Record<D>, Option<FileChange>)>> {
        Error::all_or_none(entries.iter().map(|entry| self.prepare(entry, change)))
    }

    /// The record as it would be, and the change to its file if there is one.
    fn prepare<D: Editable>(
        &self,
        entry: &Entry<D>,
        change: &mut impl FnMut(&mut Draft<D>) -> Result<()>,
    ) -> Result<(Record<D>, Option<FileChange>)> {
        if entry.kind == Kind::Checkpoint {
            return Err(immutable(entry));
        }
        let (old, mut draft) = self.reader.load(entry)?;
        change(&mut draft)?;
        if draft.document.to_bytes() == old {
            return Ok((draft.before, None));
        }
        if entry.kind == Kind::Task && draft.before.own_id.is_none() {
            draft.set("id", self.id_for_path(&entry.path)?)?;
        }
        let file = FileChange { path: entry.path.clone(), old: Some(old), new: draft.document.to_bytes() };
        Ok((draft.after(), Some(file)))
    }

    /// Writes all of `files` and tells the index, or none if one of them isn't as expected.
    pub fn write_all(&self, files: &[FileChange]) -> Result<bool> {
        let is_written = batch::write_all(&self.writer, self.reader.layout, files)?;
        if is_written {
            self.reader.index.absorb(&Vec::from_iter(files.iter().map(|file| file.path.clone())))?;
        }
        Ok(is_written)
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
        self.reader.index.absorb(std::slice::from_ref(&record.path))?;
        self.entry_for(record)
    }

    fn entry_for<D>(&self, record: Record<D>) -> Result<Entry<D>> {
        let key = self.reader.index.at_path(&record.path)?.map_or(0, |entry| entry.key);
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
