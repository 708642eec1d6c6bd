//! The derived state: SQLite for records and tantivy for their text. All of it can be thrown away.
//!
//! Every query first brings the kinds of record that it needs up to date, and an index that fails
//! is replaced and the query tried again. Callers see neither.

pub mod analyzer;
mod database;
mod digests;
mod entry;
mod fault;
#[cfg(test)]
mod format;
mod generation;
pub mod letters;
mod meaning;
mod memo;
mod names;
mod partial_names;
mod query;
pub mod references;
mod refresh;
mod rows;
mod snapshot;
mod supposed;
mod text_reader;
mod text_writer;
mod timeline;

use std::cell::{Cell, Ref, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use entry::{Entry, OnlyKind};
pub use generation::open_lock;
pub use meaning::{Effort, Near, Nearness};
pub use names::{Mark, Role};
pub use query::{Outcome, duplicate_id};
pub use text_reader::{Field, TextReader};
pub use text_writer::SearchableText;
pub use timeline::Dated;

use crate::record::Kind;
use crate::store::{Layout, socket};
use crate::{Error, Progress, Result};
use database::Database;
use fault::{Attempt, Fault};
use refresh::Depth;

/// A type whose values the index keeps. A test ties the shape of each to the index's format number.
pub trait Stored: Serialize + DeserializeOwned {}

/// The open databases. Questions are put to an [`Index`], which [`Self::look`] gives.
pub struct Indexes {
    layout: Arc<Layout>,
    progress: Arc<dyn Progress>,
    database: RefCell<Database>,
    /// How often the database has been exchanged for another.
    switches: Cell<usize>,
}

impl Indexes {
    pub fn open(layout: Arc<Layout>, progress: Arc<dyn Progress>) -> Result<Rc<Self>> {
        let database = RefCell::new(Database::open(&layout, None).map_err(unusable)?);
        Ok(Rc::new(Self { layout, progress, database, switches: Cell::new(0) }))
    }

    /// The index as of now: its answers include every edit saved before this call.
    pub fn look(self: &Rc<Self>) -> Index {
        Index { shared: Rc::clone(self), seen: Cell::default(), large_checkpoints: RefCell::default() }
    }
}

/// One look at the records. Each kind is compared with the files once, when it is first asked about.
pub struct Index {
    shared: Rc<Indexes>,
    seen: Cell<Seen>,
    large_checkpoints: RefCell<query::LargeCheckpoints>,
}

/// What a look has brought up to date, in one database.
#[derive(Clone, Copy, Default)]
struct Seen {
    switches: usize,
    is_current: PerKind<bool>,
    changed: usize,
}

/// One value for each of [`Kind::ALL`], in that order.
type PerKind<T> = [T; Kind::ALL.len()];

impl Index {
    fn database(&self) -> Ref<'_, Database> {
        self.shared.database.borrow()
    }

    pub fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    fn seen(&self) -> Seen {
        let switches = self.shared.switches.get();
        if self.seen.get().switches == switches {
            self.seen.get()
        } else {
            Seen { switches, ..Seen::default() }
        }
    }

    /// Throws the index away. The next query builds it from the files.
    pub fn discard(&self) -> Result<()> {
        let epoch = self.database().epoch.clone();
        self.switch_to(Database::open(self.layout(), Some(&epoch)))
    }

    /// Brings the records of `kinds` up to date now, which a query would do when it needs them.
    pub fn catch_up_on(&self, kinds: &[Kind]) -> Result<()> {
        self.run(kinds, |_| Ok(()))
    }

    /// Brings everything up to date, the text included.
    pub fn sync(&self) -> Result<()> {
        self.with_text(&Kind::ALL, |_| Ok(()))
    }

    /// How many records this look has found added, changed or removed.
    pub fn changed(&self) -> usize {
        self.seen().changed
    }

    /// The disposable folder, unless the index is in memory.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.database().folder.as_deref().and_then(Path::parent).map(Path::to_owned)
    }

    /// The file that each write to the index changes, unless it is in memory.
    pub fn log_file(&self) -> Option<PathBuf> {
        self.database().folder.as_deref().map(database::log_file)
    }

    /// The folder in which the watcher of this index listens.
    pub fn watcher_folder(&self) -> Option<PathBuf> {
        self.database().folder.as_ref().map(|folder| folder.join("watcher"))
    }

    /// Takes in files that this process has just written, moved or deleted.
    pub fn absorb(&self, paths: &[String]) -> Result<()> {
        self.examine(paths, Depth::Changed).map(drop)
    }

    /// Takes in `paths` and all below them, calling `before_listing` with each folder. Returns how
    /// many records had changed.
    pub fn follow(&self, paths: &BTreeSet<String>, before_listing: &dyn Fn(&str)) -> Result<usize> {
        self.examine(paths, Depth::Whole(before_listing))
    }

    fn examine<'p>(&self, paths: impl IntoIterator<Item = &'p String>, depth: Depth<'_>) -> Result<usize> {
        let places: Vec<(Kind, String)> =
            paths.into_iter().filter_map(|path| Some((self.layout().kind_at(path)?, path.clone()))).collect();
        if places.is_empty() {
            return Ok(0);
        }
        self.run(&[], |database| {
            refresh::examine(database, self.layout(), &*self.shared.progress, &places, depth)
        })
    }

    /// The links that have changed. A change to what they lead to causes no event where they are.
    pub fn changed_links(&self) -> Result<Vec<String>> {
        self.run(&[], |database| refresh::changed_links(database, self.layout()))
    }

    /// Runs `work` on the text of the records of `kinds`.
    pub fn with_text<T>(
        &self,
        kinds: &[Kind],
        work: impl Fn(&TextReader) -> std::io::Result<T>,
    ) -> Result<T> {
        self.run(kinds, |database| {
            let text = text_writer::catch_up(database, self.layout(), &*self.shared.progress, kinds)?;
            Ok(work(&text)?)
        })
    }

    fn run<T>(&self, kinds: &[Kind], work: impl Fn(&Database) -> Attempt<T>) -> Result<T> {
        let mut has_rebuilt = false;
        loop {
            let attempt = self.catch_up(kinds).and_then(|()| work(&self.database()));
            match attempt {
                Ok(value) => return Ok(value),
                Err(fault) if self.database().folder.is_none() => return Err(unusable(fault)),
                Err(fault @ Fault::Busy) if !MAY_WAIT.get() => return Err(unusable(fault)),
                Err(Fault::Damaged(_)) if !has_rebuilt => {
                    has_rebuilt = true;
                    self.discard()?;
                }
                // A full disk, say. Memory is slower, but the answer is right.
                Err(_) => self.switch_to(Database::in_memory())?,
            }
        }
    }

    fn catch_up(&self, kinds: &[Kind]) -> Attempt<()> {
        let mut seen = self.seen();
        let stale: Vec<Kind> =
            kinds.iter().copied().filter(|kind| !seen.is_current[*kind as usize]).collect();
        if stale.is_empty() {
            return Ok(());
        }
        let is_first_need = !seen.is_current.contains(&true);
        if is_first_need && self.watcher_folder().is_some_and(|folder| socket::is_current(&folder)) {
            seen.is_current.fill(true);
        } else {
            seen.changed += refresh::scan(&self.database(), self.layout(), &*self.shared.progress, &stale)?;
            for kind in stale {
                seen.is_current[kind as usize] = true;
            }
        }
        self.seen.set(seen);
        Ok(())
    }

    fn switch_to(&self, database: Attempt<Database>) -> Result<()> {
        self.shared.database.replace(database.map_err(unusable)?);
        self.shared.switches.update(|switches| switches + 1);
        Ok(())
    }
}

thread_local!(static MAY_WAIT: Cell<bool> = const { Cell::new(true) });

/// Within `work`, an index that someone else is writing gives an error at once.
pub fn without_waiting<T>(work: impl FnOnce() -> T) -> T {
    let before = MAY_WAIT.replace(false);
    let result = work();
    MAY_WAIT.set(before);
    result
}

fn unusable(fault: Fault) -> Error {
    let cause = match fault {
        Fault::Busy => "it is locked".to_owned(),
        Fault::Unavailable(cause) | Fault::Damaged(cause) => cause,
    };
    Error::failed("INDEX_FAILED", format!("the index can't be used: {cause}"))
        .hint("Run `galpi sync --rebuild`. No record is affected.")
}
