//! What has changed in a task since it was approved.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::index::{Entry, Stored};
use crate::record::task_body::TaskBody;
use crate::record::{Record, Task};
use crate::workspace::Reader;

/// All that an approval is bound to, as text. The task's file has only its digest.
#[derive(Serialize, Deserialize)]
struct Terms(String);

impl Stored for Terms {}

impl Terms {
    fn of(task: &Record<Task>, body: &TaskBody<'_>, tier: u8) -> Self {
        let proposal = task.detail.autonomy().proposal.clone().unwrap_or_default().lines().join("\n");
        Self(format!("{}\n{}\n{proposal}\nTier {tier}\n", task.title, body.description().trim()))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct ChangedLine {
    pub added: bool,
    pub text: String,
}

fn key(binding: &str) -> String {
    format!("approved {binding}")
}

pub fn remember(reader: &Reader<'_>, binding: &str, task: &Record<Task>, body: &TaskBody<'_>, tier: u8) {
    reader.index.keep(&key(binding), &Terms::of(task, body, tier));
}

/// Empty if it was approved in another clone, or the index has been rebuilt since.
pub fn changes(reader: &Reader<'_>, task: &Entry<Task>, tier: u8) -> Result<Vec<ChangedLine>> {
    let binding = task.detail.autonomy().approval.as_ref().and_then(|approval| approval.binds.as_deref());
    let Some(Terms(then)) = reader.index.kept(&key(binding.unwrap_or_default()))? else {
        return Ok(Vec::new());
    };
    let Terms(now) = Terms::of(task, &reader.load(task)?.1.task_body(), tier);
    let difference = similar::TextDiff::from_lines(&then, &now);
    let lines = difference
        .iter_all_changes()
        .filter(|line| line.tag() != similar::ChangeTag::Equal && !line.value().trim().is_empty());
    Ok(lines
        .map(|line| ChangedLine {
            added: line.tag() == similar::ChangeTag::Insert,
            text: line.value().trim_end().to_owned(),
        })
        .collect())
}
