//! One thing that is worth knowing, in its own words and with its source.

use serde::Serialize;

use super::Medium;
use super::excerpt::excerpt;
use crate::record::digest::digest;
use crate::record::task_body::LogEntry;
use crate::record::text::{clip, json, printable};
use crate::record::voices::question_before;
use crate::record::{Head, markdown};
use crate::search::Topic;

const MAX_TITLE_BYTES: usize = 100;

/// In the order in which they are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Goal,
    Decision,
    Learned,
    Note,
}

#[derive(Debug, Clone, Serialize)]
pub struct Item {
    pub part: Part,
    /// The record that it is from.
    pub id: String,
    pub title: String,
    /// Who said it, or why it is here.
    pub source: String,
    pub text: String,
    /// Whether it is one of the person's own notes, and no part of the project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
    /// Tells it from every other, for saying it only once.
    #[serde(skip)]
    pub key: String,
    /// Its number in the task's log.
    #[serde(skip)]
    pub number: usize,
}

impl Item {
    pub fn new(part: Part, record: &Head, source: impl Into<String>, text: &str) -> Self {
        Self {
            part,
            id: record.id().to_owned(),
            title: clip(&record.title, MAX_TITLE_BYTES).into_owned(),
            source: clip(&source.into(), 160).into_owned(),
            text: markdown::without_title(text, &record.title).to_owned(),
            personal: false,
            key: Self::key_of(record),
            number: 0,
        }
    }

    pub fn key_of(record: &Head) -> String {
        Self::key_of_id(record.id())
    }

    pub fn key_of_id(id: &str) -> String {
        digest(id)
    }

    pub fn key_of_entry(task: &Head, entry_key: &str) -> String {
        digest(format!("{} {entry_key}", task.id()))
    }

    /// The entry at `at` in a task's log. An answer comes with its question.
    pub fn of_entry(part: Part, task: &Head, log: &[LogEntry], at: usize) -> Self {
        let entry = &log[at];
        let who = entry.author.as_ref().map_or("an unsigned entry", |author| author.bare());
        let by = entry.kind.as_ref().map_or(who.to_owned(), |kind| format!("{kind} by {who}"));
        let source = question_before(log, at)
            .map_or(by.clone(), |question| format!("{by}, on \"{}\"", markdown::gist(question, 120)));
        let key = Self::key_of_entry(task, &entry.key());
        Self { key, number: entry.number, ..Self::new(part, task, source, &entry.text) }
    }

    /// With the sentences that matter most to `topic`, on one line of at most `bytes`.
    pub fn cut(&self, bytes: usize, topic: &Topic) -> Self {
        Self { text: excerpt(&self.text, bytes, topic), ..self.clone() }
    }

    pub fn to_line(&self) -> String {
        let colon = if self.text.is_empty() { "" } else { ": " };
        let source = if self.source.is_empty() { String::new() } else { format!(" ({})", self.source) };
        printable(&format!("{} {}{source}{colon}{}", self.id, self.title, self.text).replace('\n', " "))
            .into_owned()
    }

    /// In a list.
    pub fn size(&self, medium: Medium) -> usize {
        if medium == Medium::Json { json(self).len() + 1 } else { self.to_line().len() + "\n    ".len() }
    }
}
