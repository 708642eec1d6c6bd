//! Refusing a change that was decided on a state of a task that has passed.

use serde::Deserialize;

use super::Reader;
use crate::record::{Status, Task};
use crate::{Error, Result};

/// What the caller saw of the part of a task that its change is about.
#[derive(Debug, Clone, Deserialize)]
pub struct Seen {
    pub id: String,
    pub part: Part,
    /// Empty if it had no value.
    #[serde(default)]
    pub was: String,
    /// Of a criterion.
    #[serde(default)]
    pub numbers: Vec<usize>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    /// The status, followed by a block's reason.
    Status,
    Deadline,
    Importance,
    /// Its text.
    Criterion,
}

impl Seen {
    pub(super) fn require_current(&self, reader: &Reader<'_>) -> Result<()> {
        let entry = reader.find::<Task>(&self.id)?;
        let task = &entry.detail;
        let (what, now) = match self.part {
            Part::Status => {
                let reason = task.blocked_reason.as_deref().filter(|_| task.status == Status::Blocked);
                ("status", format!("{} {}", task.status, reason.unwrap_or_default()))
            }
            Part::Deadline => ("deadline", task.deadline.map(|when| when.to_string()).unwrap_or_default()),
            Part::Importance => ("importance", task.importance().to_string()),
            Part::Criterion => {
                let mut criteria = reader.load(&entry)?.1.task_body().criteria().into_iter();
                let criterion = criteria.find(|criterion| self.numbers.contains(&criterion.number));
                ("criterion", criterion.map(|criterion| criterion.text).unwrap_or_default())
            }
        };
        if now.split_whitespace().eq(self.was.split_whitespace()) {
            return Ok(());
        }
        let now = if now.is_empty() { "gone" } else { &format!("now “{}”", now.trim()) };
        let message = format!("the {what} of {} has changed since it was shown, and is {now}", entry.id());
        Err(Error::refused("CHANGED_MEANWHILE", message)
            .hint("Nothing was changed. If you still mean it, do it again."))
    }
}
