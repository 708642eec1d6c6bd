//! Reading a workspace: one look at its records, and finding those that the caller names.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::{Draft, Options};
use crate::history::Judge;
use crate::history::coverage::Coverage;
use crate::inbox::Mail;
use crate::index::{Entry, Index, Indexes, OnlyKind, Role};
use crate::lifecycle::{self, Claims};
use crate::plan::readiness::{Readiness, Wait};
use crate::record::digest::digest;
use crate::record::name::{fold, join_path, markdown_stem};
use crate::record::{Document, Editable, Kind, OneKind, Record, Status, Task};
use crate::search::lookup::{self, Precision};
use crate::store::patterns::{self, Pattern};
use crate::store::{Layout, SETTINGS_FILE, platform};
use crate::workspace::arguments::all_named;
use crate::{Error, Result, Workspace};

/// The record folders of one checkout, with their index.
pub struct Records {
    pub layout: Arc<Layout>,
    pub indexes: Rc<Indexes>,
}

impl Records {
    pub fn open(folder: &Path, options: &Options) -> Result<Self> {
        Self::of(Layout::discover(folder, &options.environment)?, options)
    }

    pub fn of(layout: Layout, options: &Options) -> Result<Self> {
        let layout = Arc::new(layout);
        Ok(Self { indexes: Indexes::open(Arc::clone(&layout), Arc::clone(&options.progress))?, layout })
    }
}

/// It sees every edit that was saved before it was made, and is the only way to the index.
pub struct Reader<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) layout: &'a Arc<Layout>,
    pub(crate) index: Index,
    /// Whether it is a session's.
    is_for_write: bool,
    claims: OnceCell<Claims>,
    mail_index: OnceCell<Index>,
    work_index: OnceCell<Index>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(workspace: &'a Workspace, records: &'a Records) -> Self {
        let (claims, mail_index, work_index) = Default::default();
        Self {
            workspace,
            layout: &records.layout,
            index: records.indexes.look(),
            is_for_write: false,
            claims,
            mail_index,
            work_index,
        }
    }

    pub(super) fn for_write(workspace: &'a Workspace, records: &'a Records) -> Self {
        Self { is_for_write: true, ..Self::new(workspace, records) }
    }

    /// One whose index can be told of texts that aren't saved.
    pub(crate) fn detached(&self) -> Result<Self> {
        let (claims, mail_index, work_index) = Default::default();
        Ok(Self { index: self.index.detached()?, claims, mail_index, work_index, ..*self })
    }

    /// The record of one of `kinds` that `typed` names.
    pub(crate) fn find_any(&self, kinds: &[Kind], typed: &str, precision: Precision) -> Result<Entry> {
        let from_here = markdown_stem(typed).and_then(|_| self.path_from_here(typed));
        let found = lookup::find(&self.index, kinds, typed, from_here.as_slice(), precision)?;
        if self.is_for_write {
            lookup::refuse_namesakes(&self.index, kinds, typed, from_here.as_slice(), &found)?;
        }
        Ok(found)
    }

    pub(crate) fn find<D: OneKind>(&self, typed: &str) -> Result<Entry<D>> {
        let found = self.find_any(&[D::KIND], typed, Precision::Loose)?;
        found.only().ok_or_else(|| Error::failed("WRONG_KIND", format!("`{typed}` isn't a {}", D::KIND)))
    }

    /// Each task once, in the order in which they were named.
    pub(crate) fn find_tasks(&self, names: &[String]) -> Result<Vec<Entry<Task>>> {
        let mut tasks: Vec<Entry<Task>> = names.iter().map(|name| self.find(name)).collect::<Result<_>>()?;
        let mut seen = foldhash::HashSet::default();
        tasks.retain(|task| seen.insert(task.key));
        Ok(tasks)
    }

    /// Each once, in the order in which they were named. Among several names, the start of a title
    /// is none, since it may be a stray word of a text that wasn't quoted.
    pub(crate) fn find_each(&self, kinds: &[Kind], names: &[String]) -> Result<Vec<Entry>> {
        let precision = if names.len() > 1 { Precision::Exact } else { Precision::Loose };
        let mut found = Error::all_or_none(names.iter().map(|name| self.find_any(kinds, name, precision)))?;
        let mut seen = foldhash::HashSet::default();
        found.retain(|entry| seen.insert(entry.key));
        Ok(found)
    }

    /// The tasks that an operation's `id` and `ids` name.
    pub(crate) fn named_tasks(&self, id: &str, ids: &[String]) -> Result<Vec<Entry<Task>>> {
        Ok(self.find_each(&[Kind::Task], &all_named(id, ids))?.only())
    }

    /// Whether it is a task's id or whole title, as far as the index knows without a look at the files.
    pub(crate) fn has_task_called(&self, text: &str) -> bool {
        [Role::Id, Role::Title]
            .into_iter()
            .any(|role| self.index.had_name(Kind::Task, role, &fold(text)).unwrap_or(false))
    }

    /// Whether a word is the id, the start of an id or the path of a record of `kind`, or is written like an id.
    pub(crate) fn is_id(&self, kind: Kind, word: &str) -> bool {
        let name = fold(word);
        let is_its_own = |found: Entry| {
            let id = fold(found.id());
            let after_letter = id.split_once('-').map_or("", |(_, rest)| rest);
            let is_random_start =
                name.contains(|c: char| c.is_ascii_digit()) && after_letter.starts_with(&name);
            id == name || is_random_start || markdown_stem(word).is_some()
        };
        !word.contains(char::is_whitespace)
            && (name.starts_with(&fold(&format!("{}-", kind.letter())))
                || self.find_any(&[kind], word, Precision::Exact).is_ok_and(is_its_own))
    }

    /// A record's bytes, and its text as a draft. A task has what a checkpoint has made of it.
    pub(crate) fn load<D: Editable>(&self, entry: &Entry<D>) -> Result<(Vec<u8>, Draft<D>)> {
        let bytes = self.layout.read(&entry.path)?;
        let document = Document::from_bytes(entry.kind, &bytes).map_err(|problem| problem.at(&entry.path))?;
        let mut draft = Draft::new(entry.kind, &entry.path, document);
        let token = draft.list("stage_token").pop().filter(|_| entry.kind == Kind::Task);
        if let Some(token) = token
            && let Some(outcome) = self.index.outcome_of(&draft.before, &token)?
        {
            draft.apply(self.workspace, lifecycle::settle(&outcome))?;
            draft.before = draft.after();
        }
        Ok((bytes, draft))
    }

    pub(crate) fn judge(&self) -> Judge<'_> {
        Judge::new(self.layout, &self.index)
    }

    /// The project's files where the caller works.
    pub(crate) fn work(&self) -> Coverage<'_> {
        match &self.workspace.work {
            Some(work) => Coverage::new(&work.layout, self.work_index.get_or_init(|| work.indexes.look())),
            None => Coverage::new(self.layout, &self.index),
        }
    }

    /// What the other worktrees have taken. Their records are read when this is first asked.
    pub(crate) fn claims(&self) -> &Claims {
        self.claims.get_or_init(|| self.workspace.worktrees.claims(&self.index, &self.workspace.options))
    }

    /// The claims, if one could bear on `task`. Most tasks need no look at the other worktrees.
    pub(crate) fn claims_for(&self, task: &Task) -> Option<&Claims> {
        matches!(task.status, Status::Todo | Status::Blocked).then(|| self.claims())
    }

    pub(crate) fn readiness(&self, task: &Record<Task>, waits: &[Wait]) -> Result<Readiness> {
        Readiness::of(
            &self.index,
            self.claims_for(&task.detail).unwrap_or(&Claims::default()),
            task,
            waits,
            &self.workspace.now(),
        )
    }

    /// The messages and the runs, in whichever worktree keeps them.
    pub(crate) fn mail(&self) -> Result<Mail<'_>> {
        let zone = self.workspace.options.environment.zone();
        Ok(match self.workspace.mail_home()? {
            Some(home) => Mail {
                layout: &home.layout,
                index: self.mail_index.get_or_init(|| home.indexes.look()),
                zone,
                acknowledged: crate::workspace::messages::outbox::acknowledged(self.layout),
            },
            None => Mail { layout: self.layout, index: &self.index, zone, acknowledged: Vec::new() },
        })
    }

    /// A value that changes whenever a record or a setting does.
    pub fn revision(&self) -> Result<String> {
        let (records, messages) =
            (self.index.revision(&Kind::ALL)?, self.mail()?.index.revision(&[Kind::Message])?);
        Ok(digest(format!("{records} {messages} {}", digest(self.layout.read(SETTINGS_FILE)?))))
    }

    /// A path typed in the current folder, as the workspace knows it.
    fn path_from_here(&self, typed: &str) -> Option<String> {
        let whole = platform::resolve(&self.workspace.options.folder).ok()?.join(typed);
        Some(join_path("", &self.layout.relative(&platform::resolve(&whole).unwrap_or(whole))?))
    }

    /// A path or pattern for project files. It is from the workspace's folder, unless it starts
    /// with `./` or `../`, is absolute, or exists only from the current folder.
    pub(crate) fn project_path(&self, typed: &str) -> String {
        let is_explicit = typed.starts_with("./")
            || typed.starts_with("../")
            || typed == "."
            || Path::new(typed).is_absolute();
        let is_only_here =
            || !self.layout.absolute(typed).exists() && self.workspace.options.folder.join(typed).exists();
        let from_here = if is_explicit || is_only_here() { self.path_from_here(typed) } else { None };
        let path = patterns::tidy(from_here.as_deref().unwrap_or(typed));
        if path.is_empty() { ".".to_owned() } else { path }
    }

    /// A pattern as it is stored. One that leads outside the workspace is refused.
    pub(crate) fn pattern(&self, typed: &str) -> Result<String> {
        let path = self.project_path(typed);
        Pattern::new(&path).map(|_| path)
    }
}
