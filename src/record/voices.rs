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

/// What the index knows of a log, so that only the logs that matter are read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Voices {
    pub has_decision: bool,
    pub has_verdict: bool,
    /// The agent that holds the task or last wrote on it, and the key of the latest news for it.
    pub answered: Option<(ActorName, String)>,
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
            answered: agent.cloned().zip(news.map(LogEntry::key)),
        }
    }
}
