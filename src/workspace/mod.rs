//! The operations, each written once. Front ends only translate to and from these.

mod agent;
mod approvals;
mod assignment;
mod attachments;
mod caller;
mod checkpoint;
mod context;
mod dispatching;
mod edit;
mod example;
mod health;
mod history;
mod init;
mod listing;
mod messages;
mod notes;
mod planning;
mod project_files;
mod relocate;
mod report;
mod session;
mod show;
mod staging;
mod tasks;
mod teamwork;
mod transfer;
mod trusting;
mod turn;
mod watching;
mod worktrees;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};

pub use agent::client_name;
pub use approvals::{Approvals, Decision, Pending};
pub use checkpoint::{CheckpointRequest, Checkpointed, Selection, TakenTask};
pub use context::{Context, Links};
pub use dispatching::{DispatchEvent, DispatchRequest, Dispatched};
pub use edit::Edit;
pub use health::{Findings, Synced};
pub use history::{CheckpointSummary, Diff, History};
pub use init::{InitRequest, Initialized};
pub use listing::{NoteList, NoteQuery, TaskList, TaskQuery, TaskSummary};
pub use messages::{Acknowledged, Inbox, Letters, NewMessage, Sent};
pub use notes::{AddedNote, NewNote};
pub use planning::{Next, Planning};
pub use project_files::{FileChange, ProjectFiles};
pub use relocate::Moved;
pub use report::Report;
pub use session::Changed;
pub use show::{Part, Shown, ShownNote, ShownTask};
pub use staging::{StageRequest, Staging};
pub use tasks::{NewTask, Transition};
pub use teamwork::GitSetup;
pub use transfer::{Exported, Imported};
pub use trusting::Trusted;
pub use watching::{HostedWatcher, WatchReport};
pub use worktrees::Elsewhere;

use crate::index::{Entry, Index};
use crate::record::name::join_path;
use crate::record::{Actor, Kind};
use crate::resume::{Attention, Medium, Resume, Sources};
use crate::search::{self, Filter, Results, lookup};
use crate::store::{Environment, Layout, StepHook, platform};
use crate::{Error, Progress, Quiet, Result};

/// Who is calling, and from where.
#[derive(Clone)]
pub struct Options {
    /// Where to start looking for the workspace, and what typed paths are relative to.
    pub folder: PathBuf,
    pub environment: Environment,
    /// Makes the caller this agent, whatever the environment says.
    pub agent: Option<String>,
    /// Makes the caller an agent in any case, called after this client unless it has a name.
    pub client: Option<String>,
    /// Whether the caller may have no shell of its own, so that checks need a person's trust.
    pub needs_trust: bool,
    pub progress: Arc<dyn Progress>,
    pub step_hook: Option<StepHook>,
}

impl Options {
    pub fn new(folder: impl Into<PathBuf>, environment: Environment) -> Self {
        Self {
            folder: folder.into(),
            environment,
            agent: None,
            client: None,
            needs_trust: false,
            progress: Arc::new(Quiet),
            step_hook: None,
        }
    }

    /// The time that `GALPI_NOW` fixes, if it does.
    fn fixed_time(&self) -> Result<Option<Timestamp>> {
        let invalid = |typed: &str| {
            Error::invalid(format!("GALPI_NOW is `{typed}`, which isn't an RFC 3339 time"))
                .hint("Write it like 2027-03-01T09:00:00+09:00.")
        };
        self.environment.get("GALPI_NOW").map(|typed| typed.parse().map_err(|_| invalid(typed))).transpose()
    }

    /// The time that is recorded and planned from, in the local zone.
    pub fn now(&self) -> Result<ZonedDateTime> {
        Ok(self.fixed_time()?.unwrap_or_else(Timestamp::now).to_zoned_datetime(self.environment.zone()))
    }
}

/// Which part of a list is wanted. A limit of zero means all of it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    pub fn first(limit: usize) -> Self {
        Self { offset: 0, limit }
    }

    fn range(self) -> Range<usize> {
        self.offset..if self.limit == 0 { usize::MAX } else { self.offset.saturating_add(self.limit) }
    }

    pub fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().take(self.range().end).skip(self.offset)
    }
}

/// An open workspace. Each operation sees every edit saved before it began; the settings are those
/// of when it was opened.
pub struct Workspace {
    layout: Arc<Layout>,
    index: Index,
    options: Options,
    agent: Option<Actor>,
    person: OnceCell<Actor>,
    repository: OnceCell<Option<crate::store::git::Repository>>,
    post_office: OnceCell<Option<Box<Workspace>>>,
}

impl Workspace {
    pub fn open(options: Options) -> Result<Self> {
        options.fixed_time()?;
        let layout = Arc::new(Layout::discover(&options.folder, &options.environment)?);
        let index = Index::open(Arc::clone(&layout), Arc::clone(&options.progress))?;
        Ok(Self {
            agent: caller::agent(&options, &layout.root),
            layout,
            index,
            options,
            person: OnceCell::new(),
            repository: OnceCell::new(),
            post_office: OnceCell::new(),
        })
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub fn now(&self) -> ZonedDateTime {
        self.options.now().expect("GALPI_NOW was checked when the workspace was opened")
    }

    /// Now, as a checkpoint records it.
    fn whole_second(&self) -> Timestamp {
        let now = self.now().timestamp();
        Timestamp::from_second(now.as_second()).unwrap_or(now)
    }

    /// The index, at the start of an operation that only reads.
    fn read(&self) -> &Index {
        self.index.expire();
        &self.index
    }

    /// The record of one of `kinds` that `typed` names.
    fn find(&self, kinds: &[Kind], typed: &str) -> Result<Entry> {
        let looks_like_path = crate::record::name::markdown_stem(typed).is_some();
        let readings: Vec<String> =
            looks_like_path.then(|| self.path_from_here(typed)).flatten().into_iter().collect();
        lookup::find(&self.index, kinds, typed, &readings)
    }

    /// A path typed in the current folder, as the workspace knows it.
    fn path_from_here(&self, typed: &str) -> Option<String> {
        let whole = platform::resolve(&self.options.folder).ok()?.join(typed);
        Some(join_path("", &self.layout.relative(&platform::resolve(&whole).unwrap_or(whole))?))
    }

    /// A path or pattern for project files. It is from the workspace's folder, unless it starts
    /// with `./` or `../`, is absolute, or exists only from the current folder.
    fn project_path(&self, typed: &str) -> String {
        let is_explicit = typed.starts_with("./")
            || typed.starts_with("../")
            || typed == "."
            || std::path::Path::new(typed).is_absolute();
        let is_only_here =
            || !self.layout.absolute(typed).exists() && self.options.folder.join(typed).exists();
        let path = (is_explicit || is_only_here()).then(|| self.path_from_here(typed)).flatten();
        Some(crate::store::patterns::tidy(path.as_deref().unwrap_or(typed)))
            .filter(|path| !path.is_empty())
            .unwrap_or_else(|| ".".to_owned())
    }

    /// A value that changes whenever a record or a setting does.
    pub fn revision(&self) -> Result<String> {
        let office = self.post_office()?;
        let messages = if std::ptr::eq(office, self) {
            String::new()
        } else {
            office.read().revision(&[Kind::Message])?
        };
        let settings = self.layout.read(crate::store::SETTINGS_FILE)?;
        Ok(crate::record::digest::digest(format!(
            "{} {messages} {}",
            self.read().revision(&Kind::ALL)?,
            String::from_utf8_lossy(&settings)
        )))
    }

    pub fn search(&self, query: &str, filter: &Filter, page: Page) -> Result<Results> {
        search::search(&self.layout, self.read(), &self.now(), query, filter, page.range())
    }

    pub fn resume(&self, budget: usize, medium: Medium) -> Result<Resume> {
        let (mailbox, office) = (self.mailbox(None)?, self.post_office()?);
        // Reading the mailbox has begun the operation there.
        let index = if std::ptr::eq(office, self) { &self.index } else { self.read() };
        let mut elsewhere = Vec::new();
        for (name, agent) in office.layout.settings.agents.iter().filter(|_| !self.is_agent()) {
            let hold = office.prospect(name, agent, false)?.hold;
            elsewhere.extend(hold.map(|hold| {
                Attention::about(
                    "AGENT_HELD",
                    name,
                    format!("The agent {name} {}", hold.describe(&office.layout.settings)),
                )
            }));
        }
        let siblings = self.siblings();
        for Elsewhere { tasks, command, .. } in self.approvals_elsewhere(&siblings)? {
            let message = format!(
                "In another worktree, {} for a person: {command}",
                if tasks.len() == 1 {
                    format!("{} waits", tasks[0])
                } else {
                    format!("{} proposals wait", tasks.len())
                }
            );
            elsewhere.push(Attention::about("APPROVAL_ELSEWHERE", &tasks[0].id, message));
        }
        let is_free = |task: &Entry| matches!(self.claim_on(&siblings, task), Ok(None));
        Resume::gather(
            &Sources {
                layout: &self.layout,
                index,
                caller: self.caller(),
                now: &self.now(),
                mailbox: &mailbox,
                is_free: &is_free,
                elsewhere,
            },
            budget,
            medium,
        )
    }
}
