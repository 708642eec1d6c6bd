//! Whether a note can still be relied on. This is shown wherever the note is.

use serde::Serialize;

use crate::Result;
use crate::history::coverage::Coverage;
use crate::index::{Entry, Index};

use crate::record::text::some_of;
use crate::record::{Kind, Note, Ref, Relation};

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    /// Whether the files that it is about have changed since it was written or confirmed.
    pub stale: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale_files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded_by: Vec<Ref>,
}

impl Freshness {
    pub fn of(index: &Index, coverage: &Coverage<'_>, entry: &Entry) -> Result<Self> {
        Self::with_successors(coverage, entry, &successors(index, entry)?)
    }

    pub(super) fn with_successors(
        coverage: &Coverage<'_>,
        entry: &Entry,
        successors: &[Entry<Note>],
    ) -> Result<Self> {
        let stale_files = coverage.outdated(entry)?;
        Ok(Self {
            stale: !stale_files.is_empty(),
            stale_files,
            superseded_by: successors.iter().map(|note| note.to_ref()).collect(),
        })
    }

    /// A few words for each reason to doubt the note.
    pub fn warnings(&self) -> Vec<String> {
        let superseded = self.superseded_by.iter().map(|note| format!("superseded by {note}"));
        superseded
            .chain(
                self.stale.then(|| format!("possibly outdated: {} changed", some_of(&self.stale_files, 3))),
            )
            .collect()
    }
}

pub(super) fn successors(index: &Index, entry: &Entry) -> Result<Vec<Entry<Note>>> {
    if entry.kind != Kind::Note {
        return Ok(Vec::new());
    }
    Ok(index
        .pointing_at(Relation::Supersedes, entry)?
        .into_iter()
        .filter(|other| other.key != entry.key)
        .collect())
}

/// A note as lists show it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NoteSummary {
    #[serde(flatten)]
    pub record: Ref,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note_kind: Option<String>,
    pub pinned: bool,
    pub broken: bool,
    /// What it says, where the list is meant to be read in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gist: Option<String>,
    #[serde(flatten)]
    pub freshness: Freshness,
}

impl NoteSummary {
    pub fn of(index: &Index, coverage: &Coverage<'_>, entry: &Entry) -> Result<Self> {
        Ok(Self {
            record: entry.to_ref(),
            tags: entry.tags.clone(),
            note_kind: entry.as_note().and_then(|note| note.kind.clone()),
            pinned: entry.as_note().is_some_and(|note| note.pinned),
            gist: None,
            broken: !entry.problems.is_empty(),
            freshness: Freshness::of(index, coverage, entry)?,
        })
    }
}
