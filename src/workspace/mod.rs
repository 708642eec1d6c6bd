//! The operations, each written once. Front ends only translate to and from these.
//!
//! An operation is a struct of its arguments, which clap, MCP and the console's forms all fill in.
//! Its `run` takes a [`Reader`] if it only reads, and the [`Workspace`] if it writes. Those structs
//! have plain comments, since clap would show a doc comment as the command's summary.

mod access;
pub mod activity;
mod arguments;
pub mod checkpoints;
pub mod messages;
pub mod notes;
pub mod projects;
pub mod records;
pub mod summary;
pub mod tasks;
pub mod upkeep;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};

pub use access::{Options, Reader, Seen, client_name};
pub(crate) use access::{Records, Session, Worktrees};
pub use arguments::{Number, Page, Target};

use crate::Result;
use crate::hint::Hint;
use crate::record::Actor;
use crate::secrets::Masker;
use crate::store::Layout;

/// An open workspace, and who is calling. The settings are those of when it was opened.
pub struct Workspace {
    records: Records,
    worktrees: Worktrees,
    options: Options,
    agent: Option<Actor>,
    person: OnceCell<Actor>,
    /// The worktree in which the caller works, if its records are another's.
    work: Option<Records>,
    personal: OnceCell<Result<Option<Box<Self>>>>,
    masker: OnceCell<Masker>,
    /// What has been masked in the caller's text, and not reported yet.
    masked: RefCell<BTreeSet<String>>,
    seen: Cell<Option<Seen>>,
}

impl Workspace {
    pub fn open(options: Options) -> Result<Self> {
        options.fixed_time()?;
        let records = Records::open(&options.folder, &options)?;
        let worktrees = Worktrees::around(&records.layout.root);
        let agent = access::calling_agent(&options, worktrees.name());
        let (person, personal, masker, masked, seen) = Default::default();
        Ok(Self { records, worktrees, options, agent, person, work: None, personal, masker, masked, seen })
    }

    /// Makes the next write refuse, once it has the lock, unless this is still so.
    pub fn rely_on(&self, seen: Seen) {
        self.seen.set(Some(seen));
    }

    /// The records as they are now: it sees every edit that was saved before this call.
    pub fn read(&self) -> Reader<'_> {
        Reader::new(self, &self.records)
    }

    /// Waits for the right to write.
    pub(crate) fn write(&self) -> Result<Session<'_>> {
        Session::begin(self, &self.records)
    }

    /// The same, where the messages are kept.
    pub(crate) fn write_mail(&self) -> Result<Session<'_>> {
        Session::begin(self, self.mail_home()?.unwrap_or(&self.records))
    }

    /// The worktree that keeps the messages, if it is another.
    fn mail_home(&self) -> Result<Option<&Records>> {
        self.worktrees.mail_home(&self.options)
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.records.layout
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub fn caller(&self) -> &Actor {
        self.agent().unwrap_or_else(|| self.person.get_or_init(|| access::calling_person(&self.read())))
    }

    /// The caller, if it is an agent. Unlike [`Self::caller`], this never has to ask git for a name.
    pub fn agent(&self) -> Option<&Actor> {
        self.agent.as_ref()
    }

    pub fn is_agent(&self) -> bool {
        self.agent.is_some()
    }

    pub fn now(&self) -> ZonedDateTime {
        self.options.now().expect("GALPI_NOW was checked when the workspace was opened")
    }

    /// Now, as a checkpoint records it.
    fn whole_second(&self) -> Timestamp {
        let now = self.now().timestamp();
        Timestamp::from_second(now.as_second()).unwrap_or(now)
    }

    /// A hint in the words of the caller's front end.
    fn say(&self, hint: Hint) -> String {
        (self.options.wording)(&hint)
    }
}
