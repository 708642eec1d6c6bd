//! The write path. Every change to a record is made through a session, under the workspace's lock.

use std::ops::Deref;

use serde::Serialize;

use super::Workspace;
use crate::index::{Entry, Role};
use crate::plan::readiness::{is_ready_now, waiters};
use crate::record::approval::criterion_mark;
use crate::record::name::{check_id, file_name, fold, id_from_path, random_id};
use crate::record::task_body::{Criterion, LogEntry, TaskBody};
use crate::record::time::rfc3339;
use crate::record::yaml::Node;
use crate::record::{Document, Kind, Problem, Record, Ref, Status};
use crate::store::Writer;
use crate::store::patterns::Pattern;
use crate::{Error, Result};

/// How often an edit is made again after an editor saved the file under it.
const MAX_TRIES: usize = 50;
const MAX_READY_NAMED: usize = 20;

/// What an operation did to one record.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    #[serde(flatten)]
    pub record: Ref,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// What was done, in a few words.
    pub summary: String,
    pub now_ready: Vec<Ref>,
    /// What the caller should know, though it stopped nothing.
    pub remarks: Vec<String>,
}

impl Changed {
    pub(super) fn new(record: &Record, summary: impl Into<String>) -> Self {
        let status = record.as_task().map(|task| task.status);
        Self {
            record: record.to_ref(),
            kind: record.kind(),
            status,
            summary: summary.into(),
            now_ready: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

/// A file being edited, and the record that it held before.
pub(super) struct Draft {
    pub document: Document,
    pub before: Record,
}

impl Draft {
    fn located<T>(&self, result: Result<T, Problem>) -> Result<T> {
        result.map_err(|problem| problem.at(&self.before.path).into())
    }

    pub fn set(&mut self, key: &str, value: impl Into<Node>) -> Result<()> {
        let result = self.document.set(key, value);
        self.located(result)
    }

    pub fn remove(&mut self, keys: &[&str]) -> Result<()> {
        let result = keys.iter().try_for_each(|key| self.document.remove(key));
        self.located(result)
    }

    pub fn set_body(&mut self, body: &str) -> Result<()> {
        let result = self.document.set_body(body);
        self.located(result)
    }

    pub fn task_body(&self) -> TaskBody<'_> {
        TaskBody::new(self.document.body())
    }

    /// Adds to a list what isn't in it yet.
    pub fn extend(&mut self, key: &str, items: &[String]) -> Result<()> {
        let mut list = self.list(key);
        let length = list.len();
        for item in items {
            list.extend((!list.contains(item)).then(|| item.clone()));
        }
        if list.len() == length { Ok(()) } else { self.set(key, Node::list(list)) }
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.document
            .front()
            .get(key)
            .map(crate::record::fields::list_items)
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect()
    }

    /// Writes a status, and takes away what belonged to the one before.
    pub fn set_status(&mut self, status: Status) -> Result<()> {
        if self.before.task().status != status {
            self.set("status", status.as_str())?;
        }
        if status != Status::Staged {
            self.remove(&["stage_token", "staged_by", "staged_from"])?;
        }
        if status != Status::Blocked {
            self.remove(&["blocked_reason"])?;
        }
        if !matches!(status, Status::Done | Status::Staged) {
            self.remove(&["checkpoint"])?;
        }
        Ok(())
    }

    /// Notes that an agent wrote these criteria, so that an agent may take them away again.
    pub fn mark_as_agents(&mut self, criteria: &[Criterion]) -> Result<()> {
        self.extend(
            "agent_criteria",
            &criteria.iter().map(|criterion| criterion_mark(&criterion.text)).collect::<Vec<_>>(),
        )
    }

    pub fn after(&self) -> Record {
        Record::from_document(self.before.kind(), &self.before.path, &self.document)
    }
}

pub(super) fn immutable(checkpoint: &Record) -> Error {
    Error::refused("IMMUTABLE", format!("{} is a checkpoint, and history is never edited", checkpoint.id()))
        .hint("Record new facts as a new task and a new checkpoint.")
}

/// A record that doesn't exist yet.
pub(super) struct Blank {
    pub kind: Kind,
    pub id: String,
    pub title: String,
}

pub(super) struct Session<'a> {
    workspace: &'a Workspace,
    pub writer: Writer<'a>,
    /// Shared by all worktrees, so that two of them can't take one task at the same moment.
    _repository_lock: Option<std::fs::File>,
}

impl Deref for Session<'_> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace
    }
}

impl Workspace {
    /// Takes the lock, and finishes what an interrupted checkpoint or move left undone.
    pub(super) fn write(&self) -> Result<Session<'_>> {
        let shared = self.repository().map(|repository| repository.lock_worktrees()).transpose();
        let shared = shared.map_err(|cause| Error::io("lock the repository's worktrees", &cause))?.flatten();
        // The index may be in memory, as on a full disk, while its folder still serves the writer.
        let existing = || self.layout.cache_folders.iter().find(|folder| folder.is_dir()).cloned();
        let scratch = self.index.cache_folder().or_else(existing);
        let writer = Writer::lock(&self.layout, scratch, self.options.step_hook.clone())?;
        self.index.expire();
        let session = Session { workspace: self, writer, _repository_lock: shared };
        session.settle()?;
        session.finish_move();
        Ok(session)
    }

    pub(super) fn load(&self, entry: &Entry) -> Result<(Vec<u8>, Draft)> {
        let bytes = self.layout.read(&entry.path)?;
        let document = Document::from_bytes(&bytes).map_err(|problem| problem.at(&entry.path))?;
        let before = Record::from_document(entry.kind(), &entry.path, &document);
        Ok((bytes, Draft { document, before }))
    }

    /// Patterns as they are stored, refusing one that leads outside the workspace.
    pub(super) fn patterns(&self, typed: &[String]) -> Result<Vec<String>> {
        typed
            .iter()
            .map(|typed| self.project_path(typed))
            .map(|path| Pattern::new(&path).map(|_| path))
            .collect()
    }
}

impl Session<'_> {
    /// Writes into each task the outcome that a checkpoint has recorded for it. Readers apply that
    /// outcome already, so a task that can't be written now loses nothing.
    pub fn settle(&self) -> Result<()> {
        for task in self.index.unsettled_tasks()? {
            let _ = self.rewrite(&task, |_| Ok(()));
        }
        Ok(())
    }

    /// Edits a record. Whatever the command, an agent's edit of a task is held to the policy here.
    pub fn update(&self, entry: &Entry, mut change: impl FnMut(&mut Draft) -> Result<()>) -> Result<Entry> {
        if !self.is_agent() || entry.kind() != Kind::Task {
            return self.rewrite(entry, change);
        }
        self.rewrite(entry, |draft| {
            let old = draft.task_body().criteria();
            change(draft)?;
            let new = draft.task_body().criteria();
            let without = |these: &[Criterion], those: &[Criterion]| {
                let texts: foldhash::HashSet<&String> =
                    those.iter().map(|criterion| &criterion.text).collect();
                these.iter().filter(|criterion| !texts.contains(&criterion.text)).cloned().collect::<Vec<_>>()
            };
            crate::policy::require_allowed_edit(
                &self.layout,
                &draft.before,
                &draft.after(),
                &without(&old, &new),
            )?;
            draft.mark_as_agents(&without(&new, &old))
        })
    }

    /// Applies `change` to the file as it is now, and again if an editor saves it meanwhile.
    pub fn rewrite(&self, entry: &Entry, mut change: impl FnMut(&mut Draft) -> Result<()>) -> Result<Entry> {
        if entry.kind() == Kind::Checkpoint {
            return Err(immutable(entry));
        }
        for _ in 0..MAX_TRIES {
            let (old, mut draft) = self.load(entry)?;
            self.apply_outcome(entry, &mut draft)?;
            change(&mut draft)?;
            if draft.document.to_bytes() == old {
                return Ok(Entry { record: draft.before, ..entry.clone() });
            }
            if entry.kind() == Kind::Task && draft.before.own_id.is_none() {
                draft.set("id", self.id_for_path(&entry.path)?)?;
            }
            if self.writer.replace(&entry.path, &old, &draft.document.to_bytes())? {
                return self.written(draft.after());
            }
        }
        Err(Error::failed("FILE_BUSY", format!("{} keeps being saved by another program", entry.path))
            .hint("Nothing was changed. Run the command again."))
    }

    fn apply_outcome(&self, entry: &Entry, draft: &mut Draft) -> Result<()> {
        let mut settled = Entry { record: draft.before.clone(), is_unsettled: false, ..*entry };
        self.index.apply_outcome(&mut settled)?;
        if settled.is_unsettled {
            draft.set_status(settled.task().status)?;
            settled.task().checkpoint.as_deref().map_or(Ok(()), |id| draft.set("checkpoint", id))?;
            draft.before = settled.record;
        }
        Ok(())
    }

    /// Two tasks can have had one path in turn, so the id may be taken.
    fn id_for_path(&self, path: &str) -> Result<String> {
        let mut id = id_from_path(path);
        while !self.index.with_name(&[Kind::Task], Role::Id, &fold(&id))?.is_empty() {
            id = id_from_path(&format!("{path} {id}"));
        }
        Ok(id)
    }

    /// Tells the index of a file that is now on disk.
    pub fn written(&self, record: Record) -> Result<Entry> {
        self.index.absorb(std::slice::from_ref(&record.path))?;
        let indexed = self.index.at_path(&record.path)?.filter(|entry| entry.kind() == record.kind());
        // What is reported is what was written, even if an editor has changed or removed it since.
        Ok(Entry {
            key: indexed.map_or(0, |entry| entry.key),
            modified: jiff::Timestamp::now(),
            is_unsettled: false,
            record,
        })
    }

    /// Checks the title, and the id if the caller chose one.
    pub fn blank(&self, kind: Kind, id: Option<&str>, title: &str) -> Result<Blank> {
        let title = crate::record::text::one_line(title);
        if title.is_empty() {
            return Err(Error::invalid(format!("a {kind} needs a title"))
                .hint(format!("For example: galpi {kind} add 'Fix the login redirect'")));
        }
        let Some(id) = id.map(|id| crate::record::name::composed(id).into_owned()) else {
            return Ok(Blank { kind, id: random_id(kind), title });
        };
        check_id(&id)?;
        match self.index.with_name(&Kind::ALL, Role::Id, &fold(&id))?.first() {
            Some(holder) => Err(Error::refused(
                "DUPLICATE_ID",
                format!("{} already has the id {}", holder.path, holder.id()),
            )
            .hint("Choose another id, or leave it out to get a random one.")),
            None => Ok(Blank { kind, id, title }),
        }
    }

    pub fn compose(&self, blank: &Blank, entries: Vec<(&str, Node)>, body: &str) -> Result<Document> {
        let names = [("id", Node::from(&blank.id)), ("title", Node::from(&blank.title))];
        let provenance = [
            ("created", Node::from(rfc3339(&self.now()))),
            ("created_by", Node::from(self.caller().to_string())),
        ];
        let entries: Vec<(&str, Node)> = names.into_iter().chain(entries).chain(provenance).collect();
        Document::compose(&entries, body.trim_matches('\n')).map_err(|problem| {
            Error::invalid(format!("the {} can't be stored: {}", blank.kind, problem.message))
                .hint("Nothing was written. Put such text in a code block.")
        })
    }

    /// Writes a new record, under another name if its own is taken.
    pub fn create(&self, blank: &Blank, document: &Document) -> Result<Entry> {
        let by_title = blank.kind == Kind::Note && self.layout.settings.notes.name_by_title;
        let name = if by_title {
            crate::record::name::file_name_from_title(&blank.title)
        } else {
            file_name(&blank.id, &blank.title)
        };
        let (stem, bytes) = (name.trim_end_matches(".md"), document.to_bytes());
        for number in 1.. {
            let path = format!(
                "{}/{stem}{}.md",
                self.layout.home(blank.kind),
                if number > 1 { format!(" {number}") } else { String::new() }
            );
            if self.layout.kind_at(&path) != Some(blank.kind) {
                return Err(Error::refused(
                    "EXCLUDED_PATH",
                    format!("{path} would not be read as a {}", blank.kind),
                )
                .hint("Check `notes.exclude` in galpi.toml."));
            }
            // Other file systems ignore case, so a name that differs only in case is taken too.
            let is_taken =
                by_title && !self.index.with_name(&[Kind::Note], Role::Path, &fold(&path))?.is_empty();
            if !is_taken && self.writer.create(&path, &bytes)? {
                return self.written(Record::from_document(blank.kind, &path, document));
            }
        }
        unreachable!("some number is free")
    }

    /// Adds a signed entry to a task's log.
    pub fn log(&self, draft: &mut Draft, kind: Option<&str>, text: &str) -> Result<()> {
        let entry = LogEntry {
            number: 0,
            time: Some(rfc3339(&self.now())),
            author: Some(self.caller().to_string()),
            kind: kind.map(str::to_owned),
            text: text.to_owned(),
        };
        draft.set_body(&draft.task_body().with_entry(&entry))
    }

    /// The tasks that waited for any of `closed` and are ready now.
    pub fn made_ready(&self, closed: &[&Record]) -> Result<Vec<Ref>> {
        let mut ready: Vec<Ref> = Vec::new();
        let mut seen = foldhash::HashSet::default();
        for task in closed.iter().filter(|task| !task.task().status.is_open()) {
            for waiter in waiters(&self.index, task)? {
                if ready.len() < MAX_READY_NAMED
                    && seen.insert(waiter.key)
                    && is_ready_now(&self.index, &waiter)?
                {
                    ready.push(waiter.to_ref());
                }
            }
        }
        Ok(ready)
    }
}
