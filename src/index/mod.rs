//! The derived state: SQLite for records and tantivy for their text. All of it can be thrown away.
//!
//! Every query first brings the kinds of record that it needs up to date, and an index that fails
//! is replaced and the query tried again. Callers see neither.

pub mod analyzer;
mod database;
mod digests;
mod generation;
mod memo;
mod query;
mod refresh;
mod rows;
mod snapshot;
mod text_reader;
mod text_writer;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use generation::open_lock;
pub use query::{Entry, Mark, Role};
pub use text_reader::{Field, TextReader};
pub use text_writer::SearchableText;

use crate::record::Kind;
use crate::store::{Layout, socket};
use crate::{Error, Progress, Result};
use database::Database;
use refresh::Depth;

/// Why a use of the index failed, which decides what is tried next.
#[derive(Debug)]
pub(crate) enum Fault {
    /// Another process has held its lock for too long; it may be stopped.
    Busy,
    Broken(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Broken(error.to_string())
    }
}

pub(crate) type Attempt<T> = std::result::Result<T, Fault>;

pub struct Index {
    layout: Arc<Layout>,
    progress: Arc<dyn Progress>,
    database: RefCell<Database>,
    /// The kinds that have been brought up to date, in the order of [`Kind::ALL`].
    fresh: Cell<[bool; 4]>,
    changed: Cell<usize>,
}

impl Index {
    pub fn open(layout: Arc<Layout>, progress: Arc<dyn Progress>) -> Result<Self> {
        let database = RefCell::new(Database::open(&layout, None).map_err(unusable)?);
        Ok(Self { layout, progress, database, fresh: Cell::default(), changed: Cell::new(0) })
    }

    /// Makes the next query look at the files again.
    pub fn expire(&self) {
        self.fresh.take();
    }

    /// Throws the index away. The next query builds it from the files.
    pub fn discard(&self) -> Result<()> {
        let epoch = self.database.borrow().epoch.clone();
        self.switch_to(Database::open(&self.layout, Some(&epoch)))
    }

    /// Brings the records of `kinds` up to date now, which a query would do when it needs them.
    pub fn catch_up_on(&self, kinds: &[Kind]) -> Result<()> {
        self.run(kinds, |_| Ok(()))
    }

    /// Brings everything up to date, the text included.
    pub fn sync(&self) -> Result<()> {
        self.with_text(&Kind::ALL, |_| Ok(()))
    }

    /// How many records this process has found added, changed or removed.
    pub fn changed(&self) -> usize {
        self.changed.get()
    }

    /// The disposable folder, unless the index is in memory.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.database.borrow().folder.as_deref().and_then(Path::parent).map(Path::to_owned)
    }

    /// The folder in which the watcher of this index listens.
    pub fn watcher_folder(&self) -> Option<PathBuf> {
        self.database.borrow().folder.as_ref().map(|folder| folder.join("watcher"))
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
            paths.into_iter().filter_map(|path| Some((self.layout.kind_at(path)?, path.clone()))).collect();
        if places.is_empty() {
            return Ok(0);
        }
        self.run(&[], |database| refresh::examine(database, &self.layout, &*self.progress, &places, depth))
    }

    /// The links that have changed. A change to what they lead to causes no event where they are.
    pub fn changed_links(&self) -> Result<Vec<String>> {
        self.run(&[], |database| refresh::changed_links(database, &self.layout))
    }

    /// Runs `work` on the text of the records of `kinds`.
    pub fn with_text<T>(
        &self,
        kinds: &[Kind],
        work: impl Fn(&TextReader) -> std::io::Result<T>,
    ) -> Result<T> {
        self.run(kinds, |database| {
            let text = text_writer::catch_up(database, &self.layout, &*self.progress, kinds)?;
            Ok(work(&text)?)
        })
    }

    fn run<T>(&self, kinds: &[Kind], work: impl Fn(&Database) -> Attempt<T>) -> Result<T> {
        let mut has_rebuilt = false;
        loop {
            let attempt = self.catch_up(kinds).and_then(|()| work(&self.database.borrow()));
            match attempt {
                Ok(value) => return Ok(value),
                Err(fault) if self.database.borrow().folder.is_none() => return Err(unusable(fault)),
                Err(Fault::Broken(_)) if !has_rebuilt => {
                    has_rebuilt = true;
                    self.discard()?;
                }
                // A full disk, say. Memory is slower, but the answer is right.
                Err(_) => self.switch_to(Database::in_memory())?,
            }
        }
    }

    fn catch_up(&self, kinds: &[Kind]) -> Attempt<()> {
        let mut fresh = self.fresh.get();
        let is_first_need = fresh == [false; 4] && !kinds.is_empty();
        if is_first_need && self.watcher_folder().is_some_and(|folder| socket::is_current(&folder)) {
            self.fresh.set([true; 4]);
            return Ok(());
        }
        let stale: Vec<Kind> = kinds
            .iter()
            .copied()
            .filter(|kind| !std::mem::replace(&mut fresh[*kind as usize], true))
            .collect();
        if !stale.is_empty() {
            let changed = refresh::scan(&self.database.borrow(), &self.layout, &*self.progress, &stale)?;
            self.changed.set(self.changed.get() + changed);
            self.fresh.set(fresh);
        }
        Ok(())
    }

    fn switch_to(&self, database: Attempt<Database>) -> Result<()> {
        self.database.replace(database.map_err(unusable)?);
        self.changed.set(0);
        self.expire();
        Ok(())
    }
}

fn unusable(fault: Fault) -> Error {
    let cause = match fault {
        Fault::Busy => "it is locked".to_owned(),
        Fault::Broken(cause) => cause,
    };
    Error::failed("INDEX_FAILED", format!("the index can't be used: {cause}"))
        .hint("Run `galpi sync --rebuild`. No record is affected.")
}
