//! Reading history: the checkpoints, a task against its snapshot, and whether the chain holds.

use jiff::Timestamp;
use serde::Serialize;

use super::{Findings, Page, Workspace};
use crate::history::{Chain, Evidence, Judge, Level};
use crate::index::Entry;
use crate::record::checkpoint::{Attachments, GitState, id_of_hash};
use crate::record::text::{Text, with_lf};
use crate::record::{Document, Kind, Problem, Ref, Status};
use crate::resume::{Few, Outlook};
use crate::search::links::checkpoints_of;
use crate::{Error, Result};

const MAX_TASKS_LISTED: usize = 50;
const MAX_DIFF_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedTask {
    pub id: String,
    pub title: String,
    pub outcome: Status,
    pub evidence: Level,
    #[serde(flatten)]
    pub detail: Evidence,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedCheck {
    pub name: String,
    pub command: String,
    pub exit_code: i32,
    pub duration_ms: u64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckpointSummary {
    pub id: String,
    pub path: String,
    pub hash: String,
    /// Whether the file is as it was written. If not, nothing else here can be relied on.
    pub intact: bool,
    pub message: String,
    pub author: String,
    pub time: Timestamp,
    /// The full hashes, as in the file.
    pub parents: Vec<String>,
    pub parent_ids: Vec<String>,
    pub git: Option<GitState>,
    pub tasks: Vec<RecordedTask>,
    pub tasks_total: usize,
    pub checks: Vec<RecordedCheck>,
    pub attestations: Vec<String>,
    /// The checkpoints whose loss this one accepts.
    pub losses: Vec<String>,
}

impl CheckpointSummary {
    /// With `only`, the other tasks are left out.
    pub(super) fn of(judge: &Judge<'_>, entry: &Entry, only: Option<&str>) -> Result<Self> {
        let (file, content) = (entry.checkpoint(), &entry.checkpoint().content);
        let listed =
            content.tasks.iter().filter(|task| only.is_none_or(|id| id == task.id)).take(MAX_TASKS_LISTED);
        let tasks = listed.map(|task| {
            let damaged = Evidence {
                level: Level::Unconfirmed,
                summary: "unconfirmed: the checkpoint's file was changed".to_owned(),
                ..Evidence::default()
            };
            let detail = if file.intact { judge.of_entry(content, task)? } else { damaged };
            Ok(RecordedTask {
                id: task.id.clone(),
                title: task.title.clone(),
                outcome: task.outcome,
                evidence: detail.level,
                detail,
            })
        });
        Ok(Self {
            id: entry.id().to_owned(),
            path: entry.path.clone(),
            hash: file.hash.clone(),
            intact: file.intact,
            message: content.message.clone(),
            author: content.author.clone(),
            time: content.time,
            parents: content.parents.clone(),
            parent_ids: content.parents.iter().map(|hash| id_of_hash(hash)).collect(),
            git: content.git.clone(),
            tasks: tasks.collect::<Result<_>>()?,
            tasks_total: content.tasks.len(),
            checks: content
                .checks
                .iter()
                .map(|run| RecordedCheck {
                    name: run.name.clone(),
                    command: run.command.clone(),
                    exit_code: run.exit_code,
                    duration_ms: run.duration_ms,
                })
                .collect(),
            attestations: content.attestations.clone(),
            losses: content.losses.iter().map(|loss| loss.id.clone()).collect(),
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct History {
    pub checkpoints: Vec<CheckpointSummary>,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    #[serde(flatten)]
    pub record: Ref,
    /// The checkpoint that holds the snapshot.
    pub checkpoint: String,
    pub changed: bool,
    pub goal_changed: bool,
    /// In unified form, without what staging and closing write.
    pub diff: String,
    /// How many bytes of it are left out.
    pub omitted_bytes: usize,
    /// The covered files that differ from the checkpoint's.
    pub files: Vec<String>,
}

impl Workspace {
    /// The checkpoints, newest first: all of them, or those that hold a task.
    pub fn history(&self, task: Option<&str>, page: Page) -> Result<History> {
        self.read();
        let task = task.map(|name| self.find(&[Kind::Task], name)).transpose()?;
        let mut keys = self.checkpoint_order()?;
        if let Some(task) = &task {
            let holders: std::collections::HashSet<i64> =
                checkpoints_of(&self.index, task)?.iter().map(|entry| entry.key).collect();
            keys.retain(|key| holders.contains(key));
        }
        let judge = Judge::new(&self.layout, &self.index);
        let summarise = |entry| CheckpointSummary::of(&judge, entry, task.as_ref().map(|task| task.id()));
        let total = keys.len();
        let shown = self.index.by_keys(&page.of(keys).collect::<Vec<_>>())?;
        Ok(History { total, checkpoints: shown.iter().map(summarise).collect::<Result<_>>()? })
    }

    /// Their keys in the index, newest first.
    pub(super) fn checkpoint_order(&self) -> Result<Vec<i64>> {
        self.index.memo(
            "history",
            &[Kind::Checkpoint],
            |_| true,
            || {
                Ok(Chain::new(self.index.all(Kind::Checkpoint)?)
                    .checkpoints
                    .iter()
                    .map(|entry| entry.key)
                    .collect())
            },
        )
    }

    /// What is wrong with the chain, as far as the index knows. `verify` rereads the files.
    pub fn history_defects(&self) -> Result<Few<Problem>> {
        Ok(Outlook::load(self.read(), &self.layout, &self.now())?.0.broken_history)
    }

    /// The snapshots and the checks' output in a checkpoint.
    pub fn checkpoint_attachments(&self, name: &str) -> Result<Attachments> {
        self.attachments_of(&self.find(&[Kind::Checkpoint], name)?)
    }

    fn attachments_of(&self, checkpoint: &Entry) -> Result<Attachments> {
        Ok(checkpoint
            .checkpoint()
            .content
            .attachments(&Text::decode(&self.layout.read(&checkpoint.path)?).content))
    }

    /// How a task differs from its last snapshot.
    pub fn diff(&self, name: &str) -> Result<Diff> {
        self.read();
        let task = self.find(&[Kind::Task], name)?;
        let holders = checkpoints_of(&self.index, &task)?;
        let chain = Chain::new(if holders.len() > 1 { self.index.all(Kind::Checkpoint)? } else { holders });
        let found = chain.intact().find_map(|entry| {
            Some((entry, entry.checkpoint().content.tasks.iter().position(|held| held.id == task.id())?))
        });
        let (checkpoint, position) = found.ok_or_else(|| {
            Error::failed("NO_SNAPSHOT", format!("no checkpoint holds {} yet", task.id()))
                .hint(format!("See it as it is now with `galpi show {}`.", task.shell_id()))
        })?;
        let content = &checkpoint.checkpoint().content;
        let snapshots = self.attachments_of(checkpoint)?.snapshots;
        let entry = &content.tasks[position];
        let old = comparable(snapshots.get(position).map_or("", String::as_str), Some(entry.outcome));
        let new = comparable(
            &Text::decode(&self.layout.read(&task.path)?).content,
            task.is_unsettled.then_some(entry.outcome),
        );
        let mut lines = similar::TextDiff::configure();
        let diff = lines
            .timeout(std::time::Duration::from_secs(2))
            .diff_lines(&old, &new)
            .unified_diff()
            .header(checkpoint.id(), &task.path)
            .to_string();
        Ok(Diff {
            record: task.to_ref(),
            checkpoint: checkpoint.id().to_owned(),
            changed: old != new,
            goal_changed: entry.goal != task.task().goal,
            omitted_bytes: diff.len().saturating_sub(MAX_DIFF_BYTES),
            diff: crate::record::text::clip(&diff, MAX_DIFF_BYTES).into_owned(),
            files: Judge::new(&self.layout, &self.index)
                .of_entry(content, entry)?
                .stale
                .map(|stale| stale.files)
                .unwrap_or_default(),
        })
    }

    /// Rereads every checkpoint, whatever the index says of it. Each of `expected` must be there,
    /// and so must every one that the git commit `against` has.
    pub fn verify(&self, expected: &[String], against: Option<&str>) -> Result<Findings> {
        if let Some(bad) = expected.iter().find(|id| !is_hash(id)) {
            return Err(Error::invalid(format!("`{bad}` isn't a checkpoint's id"))
                .hint("Give the whole id, like C-3f9a2b7c1d4e, or the full hash."));
        }
        let (chain, tasks) = (self.reread_chain()?, self.index.all(Kind::Task)?);
        let mut problems = self.explain(chain.defects(tasks.iter().map(|task| &task.record)));
        problems.extend(
            against.map(|reference| self.lost_since(reference, &chain)).transpose()?.into_iter().flatten(),
        );
        problems.extend(
            expected
                .iter()
                .filter_map(|id| chain.expect(id))
                .map(|problem| problem.at(self.layout.home(Kind::Checkpoint))),
        );
        problems.extend(self.index.folder_problems(&[Kind::Checkpoint])?);
        Ok(Findings::new(problems, chain.checkpoints.len(), chain.heads()))
    }

    pub(super) fn reread_chain(&self) -> Result<Chain> {
        use rayon::prelude::*;
        let layout = &self.layout;
        let reread = |entry: Entry| match layout.read(&entry.path) {
            Ok(bytes) => Entry {
                record: crate::record::Record::read(Kind::Checkpoint, &entry.path, &bytes).0,
                ..entry
            },
            Err(_) => entry,
        };
        Ok(Chain::new(self.read().all(Kind::Checkpoint)?.into_par_iter().map(reread).collect()))
    }
}

fn is_hash(typed: &str) -> bool {
    let hash = typed.strip_prefix(['C', 'c']).and_then(|rest| rest.strip_prefix('-')).unwrap_or(typed);
    hash.len() >= 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A task's text without the keys that staging and closing write, and with `outcome` as its status.
fn comparable(text: &str, outcome: Option<Status>) -> String {
    let text = format!("{}\n", with_lf(text).trim_end());
    let Ok(mut document) = Document::from_bytes(text.as_bytes()) else { return text };
    let edited = ["stage_token", "staged_by", "staged_from", "checkpoint"]
        .iter()
        .try_for_each(|key| document.remove(key));
    match edited.and_then(|()| outcome.map_or(Ok(()), |status| document.set("status", status.as_str()))) {
        Ok(()) => document.content().to_owned(),
        Err(_) => text,
    }
}
