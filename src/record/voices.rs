//! Who says what in a task's log.

use serde::{Deserialize, Serialize};

use super::ActorName;
use super::digest::digest;
use super::task_body::LogEntry;

pub const HANDOFF: &str = "handoff";
pub const BLOCKED: &str = "blocked";
pub const UNBLOCKED: &str = "unblocked";
/// The entry for unblocking a task without a word.
pub const NO_ANSWER: &str = "No longer blocked.";
const VERDICTS: [&str; 3] = ["approved", "revised", "rejected"];

impl LogEntry {
    pub fn is_kind(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    /// An agent's entries are signed, so one without a signature was typed by a person.
    pub fn is_persons(&self) -> bool {
        !self.author.as_ref().is_some_and(ActorName::is_agent)
    }

    pub fn is_verdict(&self) -> bool {
        VERDICTS.iter().any(|verdict| self.is_kind(verdict))
    }

    /// Whether it is a person's verdict, answer or remark, and not galpi's record of an event.
    pub fn is_decision(&self) -> bool {
        let is_answer = self.is_kind(UNBLOCKED) && self.text != NO_ANSWER;
        self.is_persons()
            && (self.kind.is_none() || self.is_verdict() || is_answer || self.is_kind("dropped"))
    }

    /// Whether an agent at work on the task should hear of it.
    pub fn is_news(&self) -> bool {
        self.is_decision() || (self.is_persons() && self.is_kind(UNBLOCKED))
    }

    /// Stays the same when a merge renumbers the log.
    pub fn key(&self) -> String {
        digest(format!("{:?} {}", self.time, super::text::one_line(&self.text)))
    }
}

/// What a person was asked, if the entry at `at` needs that to be understood.
pub fn question_before(log: &[LogEntry], at: usize) -> Option<&str> {
    let mut unanswered = log[..at].iter().rev().take_while(|earlier| !earlier.is_news());
    let entry = Some(&log[at]).filter(|entry| entry.is_news())?;
    if !entry.is_verdict() {
        return unanswered.find(|earlier| earlier.is_kind(BLOCKED)).map(|blocked| blocked.text.as_str());
    }
    // "Yes, but…" speaks of what was recommended. A chosen option is in the entry already.
    let proposal = unanswered
        .find(|earlier| earlier.is_kind("proposed"))
        .filter(|_| !entry.text.starts_with("option "))?;
    proposal.text.lines().find(|line| line.ends_with("(recommended)")).or(proposal.text.lines().next())
}

/// What the index knows of a log, so that only the logs that matter are read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Voices {
    pub has_decision: bool,
    pub has_verdict: bool,
    /// The one that holds the task, or else last wrote on it.
    pub agent: Option<ActorName>,
    /// That entry's key.
    pub latest_news: Option<String>,
}

impl Voices {
    pub fn of(log: &[LogEntry], assignee: Option<&ActorName>) -> Self {
        let last_agent =
            log.iter().rev().find(|entry| !entry.is_persons()).and_then(|entry| entry.author.as_ref());
        let agent = assignee.filter(|name| name.is_agent()).or(last_agent);
        let news = log.iter().rev().find(|entry| entry.is_news());
        Self {
            has_decision: log.iter().any(LogEntry::is_decision),
            has_verdict: log.iter().any(LogEntry::is_verdict),
            agent: agent.cloned(),
            latest_news: news.map(LogEntry::key),
        }
    }
}
