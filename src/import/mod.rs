//! Moving in from other trackers. A reader for each format gives neutral items; what happens to
//! them after that is the same for all.

mod backlog;
mod beads;
mod beads_waits;
mod compose;
mod cycles;
mod item;
mod references;
mod row;
mod source;
mod taskmaster;
mod taskwarrior;
mod taskwarrior_chores;

use std::fmt;

use serde::Serialize;

pub use compose::{Conversion, Converted, convert};
use item::Item;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Beads,
    Backlog,
    Taskmaster,
    Taskwarrior,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Beads, Self::Backlog, Self::Taskmaster, Self::Taskwarrior];

    /// As it is typed. Ids are derived from it, so it never changes.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Beads => "beads",
            Self::Backlog => "backlog",
            Self::Taskmaster => "taskmaster",
            Self::Taskwarrior => "taskwarrior",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Beads => "beads",
            Self::Backlog => "Backlog.md",
            Self::Taskmaster => "Task Master",
            Self::Taskwarrior => "Taskwarrior",
        })
    }
}

/// Why a row was skipped, or what couldn't be carried over as it was.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub code: &'static str,
    /// The row's old id, or else its place in the source.
    pub source: String,
    /// The record that the row has here, if it has one.
    pub id: Option<String>,
    pub reason: String,
}

/// The code of a row that an earlier import brought.
pub const ALREADY_IMPORTED: &str = "ALREADY_IMPORTED";

/// Another tracker's content. Each of its rows is one item or one skipped row.
pub struct Tracker {
    pub format: Format,
    items: Vec<Item>,
    skipped: Vec<Finding>,
}

impl Tracker {
    pub fn rows(&self) -> usize {
        self.items.len() + self.skipped.len()
    }

    fn skip(&mut self, code: &'static str, source: impl Into<String>, reason: impl Into<String>) {
        self.skipped.push(Finding { code, source: source.into(), id: None, reason: reason.into() });
    }
}
