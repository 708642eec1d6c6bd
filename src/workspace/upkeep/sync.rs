//! Bringing both indexes up to date, or building them anew.

use clap::Args;
use serde::Serialize;

use crate::Result;
use crate::index::Index;
use crate::model::Priority;
use crate::record::Kind;
use crate::workspace::Reader;

#[derive(Debug, Clone, Default, Args)]
pub struct Sync {
    /// Throw the index away and build it from the files
    #[arg(long)]
    pub rebuild: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Synced {
    pub records: usize,
    /// How many were added, changed or removed since the index last looked.
    pub changed: usize,
    pub tasks: usize,
    pub notes: usize,
    pub checkpoints: usize,
    pub messages: usize,
    /// How many problems `doctor` would list in single files.
    pub broken: usize,
    /// With a model, how many passages were new to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedded: Option<usize>,
}

impl Sync {
    pub fn run(&self, reader: &Reader<'_>) -> Result<Synced> {
        let index = &reader.index;
        if self.rebuild {
            index.discard()?;
        }
        let synced = Synced::by_words(index)?;
        let progress = &*reader.workspace.options().progress;
        Ok(Synced { embedded: index.embed_backlog(Priority::Normal, progress)?, ..synced })
    }
}

impl Synced {
    /// Brings all up to date but the vectors.
    pub(super) fn by_words(index: &Index) -> Result<Self> {
        index.sync()?;
        let [tasks, notes, checkpoints, messages] = Kind::ALL.map(|kind| index.count(kind));
        let (tasks, notes, checkpoints, messages) = (tasks?, notes?, checkpoints?, messages?);
        Ok(Self {
            records: tasks + notes + checkpoints + messages,
            changed: index.changed(),
            tasks,
            notes,
            checkpoints,
            messages,
            broken: index.problems(&Kind::ALL)?.len(),
            embedded: None,
        })
    }
}
