//! What someone who works on a task needs to know, in the words in which it was said.

mod excerpt;
mod fit;
mod gather;
mod item;
mod lineage;
pub mod notes;
pub mod personal;
pub mod unasked;

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

pub use excerpt::excerpt;
pub use gather::{Subject, wording};
pub use item::{Item, Part};

use crate::Result;
use crate::history::coverage::Coverage;
use crate::index::Index;
use crate::record::text::{clip, count, printable, some_of};
use crate::search::Topic;

pub const DEFAULT_BUDGET: usize = 3000;
/// Kept back for the headings, and for saying what was left out.
const FRAME_BYTES: usize = 330;
pub const MAX_NOTES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Text,
    Json,
}

pub struct Sources<'a> {
    pub index: &'a Index,
    /// Where the messages are, which may be another worktree.
    pub mail: &'a Index,
    /// Opens the person's own notes, if they have any.
    pub personal: &'a dyn Fn() -> Option<Index>,
    pub coverage: &'a Coverage<'a>,
    pub now: Timestamp,
}

#[derive(Clone, Serialize)]
pub struct Briefing {
    /// The task that it is for.
    pub id: String,
    pub items: Vec<Item>,
    /// What didn't fit, and where it is.
    #[serde(rename = "leftOut", skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
    #[serde(skip)]
    all: Arc<Candidates>,
    #[serde(skip)]
    budget: usize,
}

struct Candidates {
    items: Vec<Item>,
    /// How many further notes have some claim.
    more_notes: usize,
    topic: Topic,
    medium: Medium,
}

impl std::fmt::Debug for Briefing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.to_text())
    }
}

impl Briefing {
    /// `is_wanted` leaves out what the reader has before them anyway.
    pub fn gather(
        sources: &Sources<'_>,
        subject: Subject,
        medium: Medium,
        most_notes: usize,
        is_wanted: impl Fn(&Item) -> bool,
    ) -> Result<Self> {
        let mut items = subject.items(sources)?;
        let ranked = if most_notes == 0 { Vec::new() } else { subject.notes(sources)? };
        let (notes, more_notes) = notes::first_current(sources.index, ranked, most_notes, |_| true)?;
        let mut notes: Vec<Item> = notes.iter().map(|note| note.to_item(sources)).collect::<Result<_>>()?;
        if most_notes > 0 {
            personal::mingle(
                &mut notes,
                personal::for_work(sources, &subject.topic).into_iter().map(|note| note.item),
            );
        }
        items.extend(notes);
        let id = subject.task().id().to_owned();
        let is_bare = |item: &Item| item.id == id && item.text.trim().is_empty();
        items.retain(|item| is_wanted(item) && !is_bare(item));
        let all = Arc::new(Candidates { items, more_notes, topic: subject.topic, medium });
        let mut briefing = Self { id, items: Vec::new(), left_out: None, all, budget: 0 };
        briefing.fit(DEFAULT_BUDGET);
        Ok(briefing)
    }

    /// Makes it at most `budget` bytes.
    pub fn fit(&mut self, budget: usize) {
        self.budget = budget;
        let all = &self.all.items;
        let taken = fit::fit(
            all,
            budget.saturating_sub(FRAME_BYTES + self.id.len()),
            &self.all.topic,
            self.all.medium,
        );
        let left: Vec<&Item> =
            all.iter().zip(&taken).filter(|(_, taken)| taken.is_none()).map(|(item, _)| item).collect();
        let is_cut =
            |item: &&Item| matches!(item.part, Part::Goal | Part::Decision) && item.text.contains('…');
        let cut = Vec::from_iter(taken.iter().flatten().filter(is_cut).map(|item| item.id.as_str()));
        self.left_out = describe_left_out(&cut, &left, self.all.more_notes);
        self.items = taken.into_iter().flatten().collect();
        // A task's entries stand together and in their order, since a later one may overrule an earlier.
        let first_of =
            |item: &Item| all.iter().position(|other| other.id == item.id && other.part == item.part);
        self.items.sort_by_cached_key(|item| (item.part, first_of(item), item.number));
    }

    /// Gives up a little. `false` means that no item is left.
    pub fn shrink(&mut self) -> bool {
        let size = FRAME_BYTES
            + self.id.len()
            + self.items.iter().map(|item| item.size(self.all.medium)).sum::<usize>();
        self.fit(self.budget.min(size) * 7 / 8);
        !self.items.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.left_out.is_none()
    }

    /// Only headings start at the margin, so no text from a record can pass for one.
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for items in self.items.chunk_by(|one, next| one.part == next.part) {
            lines.push(heading(items[0].part).to_owned());
            lines.extend(items.iter().map(|item| format!("  {}", item.to_line())));
        }
        lines.extend(self.left_out.iter().map(|what| format!("Left out: {}", printable(what))));
        lines.join("\n")
    }
}

fn heading(part: Part) -> &'static str {
    match part {
        Part::Goal => "Goals and constraints",
        Part::Decision => "What people decided",
        Part::Learned => "Learned so far",
        Part::Note => "Notes",
    }
}

fn describe_left_out(cut: &[&str], left: &[&Item], more_notes: usize) -> Option<String> {
    let nouns = [
        (Part::Goal, "goal"),
        (Part::Decision, "decision"),
        (Part::Learned, "log entry"),
        (Part::Note, "note"),
    ];
    let describe = |(part, noun): (Part, &str)| {
        let mut ids: Vec<&str> =
            left.iter().filter(|item| item.part == part).map(|item| item.id.as_str()).collect();
        let number = ids.len() + if part == Part::Note { more_notes } else { 0 };
        let mut seen = foldhash::HashSet::default();
        ids.retain(|id| seen.insert(*id));
        let whose = if ids.is_empty() { String::new() } else { format!(" ({})", some_of(&ids, 2)) };
        (number > 0).then(|| format!("{}{whose}", count(number, noun)))
    };
    let partly = (!cut.is_empty()).then(|| format!("parts of {}", some_of(cut, 2)));
    let parts: Vec<String> = partly.into_iter().chain(nouns.into_iter().filter_map(describe)).collect();
    (!parts.is_empty()).then(|| clip(&parts.join(", "), 200).into_owned())
}
