//! A task against its last snapshot.

use std::time::Duration;

use serde::Serialize;

use super::history::attachments_of;
use crate::hint::{call, hint};
use crate::history::Chain;
use crate::record::text::{Text, clip, with_lf};
use crate::record::{CheckpointId, Document, Kind, Ref, Status, Task};
use crate::search::links::checkpoints_of;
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
        let holders = checkpoints_of(&reader.index, &task)?;
        let chain = Chain::new(if holders.len() > 1 { reader.index.checkpoints()? } else { holders });
        let id = task.task_id();
        let found = chain.intact().find_map(|entry| {
            Some((entry, entry.detail.content.tasks.iter().position(|held| held.id == id)?))
        });
        let Some((checkpoint, position)) = found else {
            return Err(Error::failed("NO_SNAPSHOT", format!("no checkpoint holds {id} yet"))
                .hint(hint!("See it as it is now with `{}`.", call!("show {}", id))));
        };
        let (content, snapshots) =
            (&checkpoint.detail.content, attachments_of(reader, checkpoint)?.snapshots);
        let entry = &content.tasks[position];
        let old = comparable(snapshots.get(position).map_or("", String::as_str), Some(entry.outcome));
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
            goal_changed: !task.detail.goal.is(&entry.goal),
            omitted_bytes: diff.len().saturating_sub(MAX_DIFF_BYTES),
            diff: clip(&diff, MAX_DIFF_BYTES).into_owned(),
            files: reader
                .judge()
                .of_entry(content, entry)?
                .stale
                .map(|stale| stale.files)
                .unwrap_or_default(),
        })
    }
}

/// A task's text without the keys that staging and closing write, and with `outcome` as its status.
fn comparable(text: &str, outcome: Option<Status>) -> String {
    let text = format!("{}\n", with_lf(text).trim_end());
    let Ok(mut document) = Document::from_bytes(Kind::Task, text.as_bytes()) else { return text };
    let edited = ["stage_token", "staged_by", "staged_from", "checkpoint", "reworded", "start_changes"]
        .iter()
        .try_for_each(|key| document.remove(key));
    match edited.and_then(|()| outcome.map_or(Ok(()), |status| document.set("status", status.as_str()))) {
        Ok(()) => document.content().to_owned(),
        Err(_) => text,
    }
}
