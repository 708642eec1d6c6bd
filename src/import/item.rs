//! One row of any tracker, in galpi's terms but with its references still in the source's.

use jiff::tz::TimeZone;

use super::row::Row;
use crate::record::boxes::check_boxes;
use crate::record::markdown::ready_for_block;
use crate::record::repeat::Repeat;
use crate::record::text::with_lf;
use crate::record::yaml::Node;
use crate::record::{Kind, Status, When};

#[derive(Debug, Default)]
pub struct Item {
    /// What messages call the row: its old id, or else its place.
    pub name: String,
    /// Its old id, in the one spelling that references are reduced to.
    pub key: String,
    /// Tells the row from another source's with the same key, and outlasts edits in the source.
    /// Without it the title serves.
    pub fingerprint: Option<String>,
    pub aliases: Vec<String>,
    /// Makes it a note of this kind.
    pub note_kind: Option<&'static str>,
    pub title: String,
    pub body: String,
    pub status: Status,
    /// Why it is put off, if it is.
    pub deferral: Option<String>,
    pub not_before: Option<When>,
    pub repeat: Option<Repeat>,
    /// Why it is blocked, where there is more to say than that it was.
    pub blocked_reason: Option<String>,
    pub importance: Option<u8>,
    pub estimate_minutes: Option<u32>,
    pub deadline: Option<When>,
    pub created: Option<When>,
    pub author: Option<String>,
    pub assignee: Option<String>,
    pub tags: Vec<String>,
    pub references: Vec<Reference>,
    pub comments: Vec<Comment>,
    /// The fields that have no counterpart.
    pub rest: Vec<(String, Node)>,
    /// Each with its code.
    pub problems: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    Parent,
    Dependency,
    /// One that holds nothing back, under the source's word for it.
    Other(String),
}

#[derive(Debug, Clone)]
pub struct Reference {
    pub kind: ReferenceKind,
    pub written: String,
    pub key: String,
    /// The item that is meant, where the source's structure tells.
    pub item: Option<usize>,
    /// The source doesn't write it, but goes by it: a child waits for what its parent waits for.
    pub is_implied: bool,
}

#[derive(Debug, Default)]
pub struct Comment {
    pub time: Option<When>,
    pub author: Option<String>,
    pub kind: Option<&'static str>,
    pub text: String,
}

impl Item {
    /// `place` names a row that has no id.
    pub fn new(id: Option<String>, place: &str) -> Self {
        Self {
            name: id.clone().unwrap_or_else(|| place.to_owned()),
            key: id.clone().unwrap_or_default(),
            aliases: Vec::from_iter(id),
            ..Self::default()
        }
    }

    pub fn kind(&self) -> Kind {
        if self.note_kind.is_some() { Kind::Note } else { Kind::Task }
    }

    pub fn refer(&mut self, kind: ReferenceKind, written: &str, key: impl Into<String>) {
        self.references.push(Reference {
            kind,
            written: written.to_owned(),
            key: key.into(),
            item: None,
            is_implied: false,
        });
    }

    /// Adds text to the body, so that nothing which the text before leaves open swallows it.
    pub fn add_section(&mut self, heading: Option<&str>, text: Option<String>) {
        let Some(text) = text else { return };
        let heading = heading.map(|heading| format!("## {heading}\n\n")).unwrap_or_default();
        self.body = ready_for_block(&self.body) + &heading + with_lf(&text).trim_matches('\n');
    }

    /// Each item of a list becomes a criterion, or each line if the text is no list.
    pub fn add_criteria(&mut self, text: Option<String>) {
        fn listed(line: &str) -> Option<&str> {
            let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
            let marks: &[char] = if numbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
            numbered.strip_prefix(marks)?.strip_prefix(' ')
        }
        let boxed = |text: String| {
            // Text that came through a shell has its line ends spelt out.
            let text = if text.contains('\n') { text } else { text.replace("\\n- ", "\n- ") };
            if !check_boxes(&text).is_empty() {
                return text;
            }
            let is_list = text.lines().any(|line| listed(line).is_some());
            let line = |line: &str| match listed(line).or((!is_list).then_some(line.trim())) {
                Some(criterion) if !criterion.is_empty() => format!("- [ ] {criterion}\n"),
                _ => format!("{line}\n"),
            };
            text.lines().map(line).collect()
        };
        self.add_section(Some("Acceptance criteria"), text.map(boxed));
    }

    /// A status that galpi has no word for stays among the other fields too.
    pub fn read_status(&mut self, row: &mut Row) {
        let Some(word) = row.peek("status").map(str::to_owned) else { return };
        match (word.to_lowercase().replace(['-', '_'], " ").as_str(), Status::parse(&word)) {
            ("review" | "in review" | "hooked" | "staged", _) => self.status = Status::Active,
            ("deferred" | "draft" | "pinned", _) => self.defer(&word),
            ("deleted", _) => self.status = Status::Dropped,
            (_, Ok(status)) => {
                self.status = status;
                row.take("status");
            }
            _ => self
                .problems
                .push(("UNKNOWN_STATUS", format!("the status `{word}` is unknown, so the task is todo"))),
        }
    }

    /// Of several such times, the latest holds.
    pub fn put_off_until(&mut self, time: Option<When>) {
        self.not_before =
            self.not_before.into_iter().chain(time).max_by_key(|time| time.start(&TimeZone::UTC));
    }

    pub fn defer(&mut self, why: &str) {
        self.deferral.get_or_insert_with(|| format!("{why} when it was imported"));
    }

    pub fn read_priority(&mut self, row: &mut Row) {
        self.importance = row.parsed("priority", |word| match word.to_lowercase().as_str() {
            "critical" | "urgent" | "highest" | "0" | "p0" => Some(5),
            "high" | "h" | "1" | "p1" => Some(4),
            "medium" | "m" | "2" | "p2" => Some(3),
            "low" | "l" | "3" | "p3" => Some(2),
            "lowest" | "4" | "p4" => Some(1),
            _ => None,
        });
    }

    /// Keeps whatever the reader hasn't taken from the row.
    pub fn with_rest(mut self, row: Row) -> Self {
        self.problems.extend(row.unreadable.into_iter().map(|reason| ("INVALID_VALUE", reason)));
        self.rest = row.fields;
        self
    }
}
