//! What git shows of the work: the branch, the commits since the task began, and what is uncommitted.

use jiff::Timestamp;
use serde::Serialize;

use super::Sources;
use super::budget::Room;
use super::doubts::Doubts;
use super::work::InHand;
use crate::Result;
use crate::history::commits::Commit;
use crate::history::recorded::{changed_at, last_recorded};
use crate::record::text::{clip, count};
use crate::store::git;

/// A new file that is larger isn't read to count its lines.
const MAX_COUNTED_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    /// `None` with a detached head.
    pub branch: Option<String>,
    /// The task in hand. `None` if there are changes and no task.
    pub task: Option<String>,
    /// Since it was started, the latest first.
    pub commits: Vec<Commit>,
    pub commits_total: usize,
    /// The latest first.
    pub uncommitted: Vec<Uncommitted>,
    pub uncommitted_total: usize,
    /// Whether some of those are newer than the task's last log entry or checkpoint.
    pub newer_than_log: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Uncommitted {
    pub path: String,
    pub new: bool,
    /// Lines. `None` for a folder, or a file that is no text.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

/// `None` outside git, and with no task and no change but those that the last checkpoint saw.
pub fn describe(
    sources: &Sources<'_>,
    doubts: &Doubts<'_>,
    in_hand: Option<&InHand>,
    last_checkpoint: Option<Timestamp>,
    room: Room,
) -> Result<Option<Checkout>> {
    let (layout, Some(tree)) = (sources.layout, doubts.tree()) else { return Ok(None) };
    let mut changed: Vec<(Option<Timestamp>, &String)> =
        tree.uncommitted().map(|path| (changed_at(layout, path), path)).collect();
    changed.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let (task, latest) = (in_hand.map(|task| &task.entry), changed.first().and_then(|(time, _)| *time));
    if task.is_none() {
        changed.retain(|(time, _)| *time > last_checkpoint);
        if changed.is_empty() {
            return Ok(None);
        }
    }
    let commits = task.map(|task| tree.commits_of(&doubts.judge.coverage, task)).unwrap_or_default();
    let shown = &changed[..changed.len().min(room.scale(8))];
    let tracked: Vec<&str> =
        shown.iter().map(|(_, path)| path.as_str()).filter(|path| !tree.is_untracked(path)).collect();
    let counted =
        if tree.commit().is_some() { git::changed_lines(layout, &tracked) } else { Default::default() };
    let uncommitted = |(_, path): &(_, &String)| {
        let new = tree.is_untracked(path) || tree.commit().is_none();
        let (added, removed) =
            if new { lines_in(sources, path).map(|lines| (lines, 0)) } else { counted.get(*path).copied() }
                .unzip();
        Uncommitted { path: clip(path, 200).into_owned(), new, added, removed }
    };
    let recorded =
        task.map(|task| last_recorded(layout, sources.index, task, sources.now.time_zone())).transpose()?;
    Ok(Some(Checkout {
        branch: tree.branch().cloned(),
        task: task.map(|task| task.id().to_owned()),
        commits: commits.iter().take(room.scale(4)).map(Commit::from).collect(),
        commits_total: commits.len(),
        uncommitted: shown.iter().map(uncommitted).collect(),
        uncommitted_total: changed.len(),
        newer_than_log: recorded.is_some_and(|(records, time)| records > 0 && latest > time),
    }))
}

fn lines_in(sources: &Sources<'_>, path: &str) -> Option<usize> {
    let file = sources.layout.absolute(path);
    file.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_COUNTED_BYTES)?;
    let bytes = std::fs::read(file).ok().filter(|bytes| !bytes.contains(&0))?;
    Some(bytes.split_inclusive(|byte| *byte == b'\n').count())
}

impl Checkout {
    pub(super) fn lines(&self) -> Vec<String> {
        let branch =
            self.branch.as_ref().map_or("On a detached head".to_owned(), |branch| format!("On {branch}"));
        let mut lines = vec![match (&self.task, self.commits_total) {
            (None, _) => format!("{branch}, with changes and no task in hand."),
            (Some(_), 0) if self.uncommitted_total == 0 => format!("{branch}; nothing has changed."),
            (Some(_), 0) => format!("{branch}."),
            (Some(task), commits) => {
                format!("{branch}, with {} since {task} began:", count(commits, "commit"))
            }
        }];
        lines.extend(
            self.commits
                .iter()
                .map(|commit| format!("  {}  {}", &commit.id[..10], clip(&commit.subject, 100))),
        );
        let newer = if self.newer_than_log { ", and newer than the last log entry" } else { "" };
        if self.uncommitted_total > 0 {
            lines.push(format!("{} uncommitted{newer}:", count(self.uncommitted_total, "file")));
        }
        for file in &self.uncommitted {
            let size = file.added.zip(file.removed).map(|(added, removed)| {
                if file.new { format!(" +{added}") } else { format!(" +{added} -{removed}") }
            });
            lines.push(format!(
                "  {}{}{}",
                file.path,
                size.unwrap_or_default(),
                if file.new { " (new)" } else { "" }
            ));
        }
        lines
    }

    /// `false` means that only counts are left.
    pub(super) fn shrink(&mut self) -> bool {
        (self.commits.len() > 1 && self.commits.pop().is_some())
            || (self.uncommitted.len() > 3 && self.uncommitted.pop().is_some())
            || self.commits.pop().is_some()
            || self.uncommitted.pop().is_some()
    }
}
