//! A record's text while it is being edited.

use crate::history::changes::Tree;
use crate::lifecycle::Edit;
use crate::record::approval::criterion_mark;
use crate::record::name::random;
use crate::record::status_log::{self, StatusChange, Verb};
use crate::record::task_body::{Criterion, LogEntry, TaskBody};
use crate::record::time::rfc3339;
use crate::record::yaml::Node;
use crate::record::{Detail, Document, Editable, Kind, Problem, Record, Task, key_edits};
use crate::{Result, Workspace};

const TOKEN_LENGTH: usize = 16;

pub struct Draft<D = Detail> {
    pub document: Document,
    /// The record that the text held before the edit.
    pub before: Record<D>,
}

impl<D: Editable> Draft<D> {
    pub fn new(kind: Kind, path: &str, document: Document) -> Self {
        Self { before: Record::from_document(kind, path, &document), document }
    }

    pub fn after(&self) -> Record<D> {
        Record::from_document(self.before.kind, &self.before.path, &self.document)
    }

    /// The text as it is now, read as a task, for code that edits records of any kind.
    pub fn as_task(&self) -> Option<Record<Task>> {
        (self.before.kind == Kind::Task)
            .then(|| Record::from_document(Kind::Task, &self.before.path, &self.document))
    }

    /// Lets `change` edit it as the kind of record that it is.
    pub fn edit_as<E: Editable>(&mut self, change: impl FnOnce(&mut Draft<E>) -> Result<()>) -> Result<()> {
        let mut typed = Draft::new(self.before.kind, &self.before.path, self.document.clone());
        change(&mut typed)?;
        self.document = typed.document;
        Ok(())
    }

    fn located(&self, result: Result<(), Problem>) -> Result<()> {
        result.map_err(|problem| problem.at(&self.before.path).into())
    }

    pub fn set(&mut self, key: &str, value: impl Into<Node>) -> Result<()> {
        let result = key_edits::set(&mut self.document, self.before.kind, key, value.into());
        self.located(result)
    }

    pub fn remove(&mut self, keys: &[&str]) -> Result<()> {
        let result =
            keys.iter().try_for_each(|key| key_edits::remove(&mut self.document, self.before.kind, key));
        self.located(result)
    }

    pub fn set_body(&mut self, body: &str) -> Result<()> {
        let result = self.document.set_body(body);
        self.located(result)
    }

    pub fn task_body(&self) -> TaskBody<'_> {
        TaskBody::new(self.document.body())
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        key_edits::list(&self.document, self.before.kind, key)
    }

    /// Adds to a list what isn't in it yet.
    pub fn extend(&mut self, key: &str, items: &[String]) -> Result<()> {
        let mut list = self.list(key);
        let length = list.len();
        for item in items {
            if !list.contains(item) {
                list.push(item.clone());
            }
        }
        if list.len() == length { Ok(()) } else { self.set(key, Node::list(list)) }
    }

    /// Notes that an agent wrote these criteria, so that an agent may take them away again.
    pub fn mark_as_agents(&mut self, criteria: &[Criterion]) -> Result<()> {
        let marks: Vec<String> = criteria.iter().map(|criterion| criterion_mark(&criterion.text)).collect();
        self.extend("agent_criteria", &marks)
    }

    /// Adds an entry to a task's log, signed by the caller.
    pub fn log(&mut self, workspace: &Workspace, kind: Option<&str>, text: &str) -> Result<()> {
        let entry = LogEntry {
            number: 0,
            time: Some(rfc3339(&workspace.now())),
            author: Some(workspace.caller().name().clone()),
            kind: kind.map(str::to_owned),
            text: text.to_owned(),
        };
        self.set_body(&self.task_body().with_entry(&entry))
    }

    fn date(&mut self, workspace: &Workspace, verb: Verb) -> Result<()> {
        let mut lines = self.list(status_log::KEY);
        lines.push(StatusChange::line(&rfc3339(&workspace.now()), workspace.caller().name(), verb));
        lines.drain(..lines.len().saturating_sub(status_log::MAX_CHANGES));
        self.set(status_log::KEY, Node::list(lines))
    }

    /// Makes the edits that the lifecycle has decided on.
    pub fn apply(&mut self, workspace: &Workspace, edits: Vec<Edit>) -> Result<()> {
        for edit in edits {
            match edit {
                Edit::Set(key, value) => self.set(key, value)?,
                Edit::Remove(keys) => self.remove(keys)?,
                Edit::Log(kind, text) => self.log(workspace, Some(kind), &text)?,
                Edit::Date(verb) => self.date(workspace, verb)?,
                Edit::IssueToken => self.set("stage_token", random(TOKEN_LENGTH))?,
                Edit::RecordStart => {
                    let Some(tree) = Tree::read(&workspace.read().work())? else { continue };
                    for (key, value) in
                        [("start_commit", tree.commit().cloned()), ("start_changes", tree.marks())]
                    {
                        value.map_or(Ok(()), |value| self.set(key, value))?;
                    }
                }
            }
        }
        Ok(())
    }
}
