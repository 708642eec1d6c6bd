//! Lists of notes.

use std::cmp::Reverse;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::history::coverage::Coverage;
use crate::index::{Entry, Index, Mark, Role};
use crate::record::Kind;
use crate::record::name::fold;
use crate::search::NoteSummary;
use crate::workspace::arguments::one_or_many;
use crate::workspace::{Options, Page, Reader};
use crate::{Result, Workspace};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NoteQuery {
    /// Only notes with this tag; repeat to require more
    #[arg(long, value_name = "TAG")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub tag: Vec<String>,
    /// Only notes of this kind, such as decision
    #[arg(long)]
    pub kind: Option<String>,
    /// Only pinned notes
    #[arg(long)]
    pub pinned: bool,
    /// Only notes whose files have changed since they were written or confirmed
    #[arg(long)]
    pub stale: bool,
    /// Only archived notes, which no other list has
    #[arg(long)]
    pub archived: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct NoteList {
    pub notes: Vec<NoteSummary>,
    pub total: usize,
}

impl NoteQuery {
    /// The most recently edited first.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<NoteList> {
        let (index, coverage) = (&reader.index, reader.judge().coverage);
        let is_filtered =
            !self.tag.is_empty() || self.kind.is_some() || self.pinned || self.stale || self.archived;
        let notes = if is_filtered {
            self.matching(index, &coverage)?
        } else {
            index.recent(Kind::Note, page.range().end)?
        };
        let total = if is_filtered {
            notes.len()
        } else {
            index.count(Kind::Note)?.saturating_sub(index.archived_keys(&[Kind::Note])?.len())
        };
        let shown: Vec<Entry> = page.of(notes).collect();
        coverage.prepare(shown.iter().flat_map(|note| &note.files))?;
        let notes =
            shown.iter().map(|note| NoteSummary::of(index, &coverage, note)).collect::<Result<_>>()?;
        Ok(NoteList { notes, total })
    }

    /// The same list of the person's own notes, which needs no project.
    pub fn among_personal(&self, options: &Options, page: Page) -> Result<NoteList> {
        let Some(personal) = Workspace::open_personal(options)? else { return Ok(NoteList::default()) };
        let mut list = self.run(&personal.read(), page)?;
        for note in &mut list.notes {
            personal.layout().place(&mut note.record);
        }
        Ok(list)
    }

    fn matching(&self, index: &Index, coverage: &Coverage<'_>) -> Result<Vec<Entry>> {
        let mut notes = if self.pinned {
            index.marked(Kind::Note, Mark::Pinned)?
        } else if self.stale {
            index.marked(Kind::Note, Mark::HasFiles)?
        } else if let Some(tag) = self.tag.first() {
            index.with_name_prefix(&[Kind::Note], Role::Tag, &fold(tag.trim_start_matches('#')), -1)?
        } else {
            index.all(Kind::Note)?
        };
        let kind_of = |note: &Entry| note.as_note().and_then(|note| note.kind.as_deref()).map(fold);
        notes.retain(|note| {
            note.archived == self.archived
                && self.tag.iter().all(|tag| note.has_tag(tag))
                && self.kind.as_deref().is_none_or(|kind| kind_of(note) == Some(fold(kind)))
        });
        if self.stale {
            coverage.prepare(notes.iter().flat_map(|note| &note.files))?;
            for note in std::mem::take(&mut notes) {
                if !coverage.outdated(&note)?.is_empty() {
                    notes.push(note);
                }
            }
        }
        notes.sort_by_key(|note| Reverse((note.modified, note.key)));
        Ok(notes)
    }
}
