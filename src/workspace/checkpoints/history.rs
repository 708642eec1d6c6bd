//! The checkpoints, as lists and pages show them.

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::history::commits::Commit;
use crate::history::{Chain, Evidence, Judge, Level};
use crate::index::{Entry, OnlyKind};
use crate::record::checkpoint::{Attachments, Digests, GitState};
use crate::record::text::Text;
use crate::record::{ActorName, CheckpointFile, CheckpointId, Problem, Status, Task, TaskId};
use crate::resume::{Few, Overview};
use crate::search::links::checkpoints_of;
use crate::workspace::{Page, Reader};

const MAX_TASKS_LISTED: usize = 50;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedTask {
    pub id: TaskId,
    pub title: String,
    pub outcome: Status,
    pub evidence: Level,
    #[serde(flatten)]
    pub detail: Evidence,
    /// Those that name it, and the one that brought this checkpoint.
    pub commits: Vec<Commit>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RecordedGit {
    pub commit: Option<String>,
    pub dirty: bool,
    #[serde(skip_serializing_if = "Digests::is_empty")]
    pub uncommitted: Digests,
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
    pub id: CheckpointId,
    pub path: String,
    pub hash: String,
    /// Whether the file is as it was written. If not, nothing else here can be relied on.
    pub intact: bool,
    pub message: String,
    pub author: ActorName,
    pub time: Timestamp,
    /// The full hashes, as in the file.
    pub parents: Vec<String>,
    pub parent_ids: Vec<CheckpointId>,
    pub git: Option<RecordedGit>,
    pub tasks: Vec<RecordedTask>,
    pub tasks_total: usize,
    pub checks: Vec<RecordedCheck>,
    pub attestations: Vec<String>,
    /// The checkpoints whose loss this one accepts.
    pub losses: Vec<CheckpointId>,
    /// Those out of which it took a secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redactions: Vec<CheckpointId>,
}

impl CheckpointSummary {
    /// Of the checkpoints with these keys, whose files are looked at together.
    pub fn page(
        reader: &Reader<'_>,
        judge: &Judge<'_>,
        keys: impl Iterator<Item = i64>,
        only: Option<&TaskId>,
    ) -> Result<Vec<Self>> {
        let shown: Vec<Entry<CheckpointFile>> = reader.index.by_keys(&Vec::from_iter(keys))?.only();
        let tasks = shown.iter().flat_map(|entry| entry.detail.content.tasks.iter().take(MAX_TASKS_LISTED));
        judge.coverage.prepare(tasks.flat_map(|task| task.digests()).map(|(pattern, _)| pattern))?;
        shown.iter().map(|entry| Self::of(judge, entry, only)).collect()
    }
    /// With `only`, the other tasks are left out.
    pub(in crate::workspace) fn of(
        judge: &Judge<'_>,
        entry: &Entry<CheckpointFile>,
        only: Option<&TaskId>,
    ) -> Result<Self> {
        let (file, content) = (&entry.detail, &entry.detail.content);
        let listed =
            content.tasks.iter().filter(|task| only.is_none_or(|id| *id == task.id)).take(MAX_TASKS_LISTED);
        let tasks = listed.map(|task| {
            let detail = if file.intact {
                judge.of_entry(entry, task)?
            } else {
                Evidence::unconfirmed("the checkpoint's file was changed")
            };
            Ok(RecordedTask {
                id: task.id.clone(),
                title: task.title.clone(),
                outcome: task.outcome,
                evidence: detail.level,
                detail,
                commits: judge.commits()?.of_task(&task.id, Some(&entry.checkpoint_id())),
            })
        });
        Ok(Self {
            id: entry.checkpoint_id(),
            path: entry.path.clone(),
            hash: file.hash.clone(),
            intact: file.intact,
            message: content.message.clone(),
            author: content.author.clone(),
            time: content.time,
            parents: content.parents.clone(),
            parent_ids: content.parents.iter().map(|hash| CheckpointId::of_hash(hash)).collect(),
            git: content.git.clone().map(|GitState { commit, dirty, uncommitted }| RecordedGit {
                commit,
                dirty,
                uncommitted,
            }),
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
            redactions: content.redactions.iter().map(|one| CheckpointId::of_hash(&one.was)).collect(),
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct History {
    pub checkpoints: Vec<CheckpointSummary>,
    pub total: usize,
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct HistoryRequest {
    /// Only the checkpoints that hold this task
    #[arg(value_name = "TASK")]
    pub id: Option<String>,
}

impl HistoryRequest {
    /// The newest first.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<History> {
        let task = self.id.as_ref().map(|name| reader.find::<Task>(name)).transpose()?;
        let mut keys = Chain::order(&reader.index)?;
        if let Some(task) = &task {
            let holders: foldhash::HashSet<i64> =
                checkpoints_of(&reader.index, task)?.iter().map(|entry| entry.key).collect();
            keys.retain(|key| holders.contains(key));
        }
        let (only, total) = (task.map(|task| task.task_id()), keys.len());
        // One task's few checkpoints are worth asking git about.
        let judge = if only.is_some() { reader.judge().naming_files() } else { reader.judge() };
        Ok(History {
            total,
            checkpoints: CheckpointSummary::page(reader, &judge, page.of(keys), only.as_ref())?,
        })
    }
}

/// What is wrong with the chain, as far as the index knows. `verify` rereads the files.
pub fn history_defects(reader: &Reader<'_>) -> Result<Few<Problem>> {
    Ok(Overview::load(&reader.index, reader.layout, &reader.workspace.now())?.0.broken_history)
}

/// The snapshots and the checks' output in a checkpoint.
pub fn checkpoint_attachments(reader: &Reader<'_>, name: &str) -> Result<Attachments> {
    let checkpoint = reader.find::<CheckpointFile>(name)?;
    Ok(checkpoint.detail.content.attachments(&Text::decode(&reader.layout.read(&checkpoint.path)?).content))
}
