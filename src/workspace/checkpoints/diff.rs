//! A task against its last snapshot.

use std::time::Duration;

use serde::Serialize;

use crate::hint::{call, hint};

use crate::record::text::{Text, clip, with_lf};
use crate::record::{CheckpointId, Document, Kind, Ref, Status, Task};

use crate::workspace::{Reader, Target};
use crate::{Error, Result};

const MAX_DIFF_BYTES: usize = 256 << 10;
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    #[serde(flatten)]
    pub record: Ref,
    /// The checkpoint that holds the snapshot.
    pub checkpoint: CheckpointId,
    pub changed: bool,
    pub goal_changed: bool,
    /// In unified form, without what staging and closing write.
    pub diff: String,
    /// How many bytes of it are left out.
    pub omitted_bytes: usize,
    /// The covered files that differ from the checkpoint's.
    pub files: Vec<String>,
}

impl Target {
    pub fn diff(&self, reader: &Reader<'_>) -> Result<Diff> {
        let task = reader.find::<Task>(&self.id)?;
        let (judge, id) = (reader.judge(), task.task_id());
        let Some(closing) = judge.closings.of(&task)?.into_iter().next() else {
            return Err(Error::failed("NO_SNAPSHOT", format!("no checkpoint holds {id} yet"))
                .hint(hint!("See it as it is now with `{}`.", call!("show {}", id))));
        };
        let (checkpoint, entry) = (&closing.checkpoint, closing.entry());
        let old = comparable(&closing.snapshot(reader.layout)?, Some(entry.outcome));
        let new = comparable(
            &Text::decode(&reader.layout.read(&task.path)?).content,
            task.is_unsettled.then_some(entry.outcome),
        );
        let lines = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
        let diff = lines.unified_diff().header(checkpoint.id(), &task.path).to_string();
        Ok(Diff {
            record: task.to_ref(),
            checkpoint: checkpoint.checkpoint_id(),
            changed: old != new,
            goal_changed: !closing.has_goal_of(reader.layout, &task),
            omitted_bytes: diff.len().saturating_sub(MAX_DIFF_BYTES),
            diff: clip(&diff, MAX_DIFF_BYTES).into_owned(),
            files: judge.of_entry(checkpoint, entry)?.stale.map(|stale| stale.files).unwrap_or_default(),
        })
    }
}

/// A task's text without the keys that staging and closing write, and with `outcome` as its status.
fn comparable(text: &str, outcome: Option<Status>) -> String {
    let text = format!("{}\n", with_lf(text).trim_end());
    let Ok(mut document) = Document::from_bytes(Kind::Task, text.as_bytes()) else { return text };
    let edited = [
        "stage_token",
        "staged_by",
        "staged_from",
        "checkpoint",
        "reworded",
        "start_changes",
        "reopened_after",
    ]
    .iter()
    .try_for_each(|key| document.remove(key));
    match edited.and_then(|()| outcome.map_or(Ok(()), |status| document.set("status", status.as_str()))) {
        Ok(()) => document.content().to_owned(),
        Err(_) => text,
    }
}
