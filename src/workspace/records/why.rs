//! Why a line of the project is as it is: the task that wrote it, its decisions and its evidence.

use serde::Serialize;

use crate::Result;
use crate::history::commits::{Commit, Commits, names_in};
use crate::history::{Chain, Level};
use crate::index::{Entry, OnlyKind, Role};
use crate::record::checkpoint::TaskEntry;
use crate::record::name::is_within;
use crate::record::task_body::LogEntry;
use crate::record::{CheckpointFile, Kind, Ref, Status, Task};
use crate::store::git;
use crate::workspace::Reader;

const MAX_TASKS: usize = 3;
const MAX_ENTRIES: usize = 8;

#[derive(Debug, Clone, Serialize)]
pub struct Why {
    pub line: usize,
    /// `None` if the line isn't committed.
    pub commit: Option<Commit>,
    pub tasks: Vec<Author>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Author {
    #[serde(flatten)]
    pub record: Ref,
    pub status: Status,
    pub goal: String,
    /// What people decided, and what was learned on the way: the latest of its log.
    pub decisions: Vec<LogEntry>,
    pub provenance: Option<String>,
    pub evidence: Level,
    pub summary: String,
}

pub fn why(reader: &Reader<'_>, path: &str, line: usize, chain: &Chain) -> Result<Why> {
    let commit = git::blame(&reader.layout.root, path, line);
    let mut changing: Vec<(&Entry<CheckpointFile>, &TaskEntry)> = Vec::new();
    for checkpoint in chain.intact() {
        let has_changed =
            |entry: &&TaskEntry| entry.changed.keys().any(|own| own == "." || is_within(path, own));
        changing.extend(
            checkpoint.detail.content.tasks.iter().filter(has_changed).map(|entry| (&**checkpoint, entry)),
        );
    }
    let mut tasks = match &commit {
        Some(commit) => tasks_of_commit(reader, commit, &changing)?,
        None => reader.index.tasks_with_status(Status::Active)?,
    };
    if commit.is_none() && tasks.is_empty() {
        // Closed, and not committed yet.
        let commits = Commits::load(reader.layout, &reader.index)?;
        changing.retain(|(checkpoint, _)| commits.bringing(&checkpoint.checkpoint_id()).is_none());
        tasks = tasks_in(reader, &changing)?;
    }
    let tasks = tasks.iter().take(MAX_TASKS).map(|task| author(reader, task)).collect::<Result<_>>()?;
    Ok(Why { line, commit: commit.as_ref().map(Commit::from), tasks })
}

/// By the surest sign that there is.
fn tasks_of_commit(
    reader: &Reader<'_>,
    commit: &git::Commit,
    changing: &[(&Entry<CheckpointFile>, &TaskEntry)],
) -> Result<Vec<Entry<Task>>> {
    let mut named: Vec<Entry<Task>> = Vec::new();
    for name in names_in(&commit.message) {
        named.extend(reader.index.with_name(&[Kind::Task], Role::Id, &name)?.only());
    }
    named.dedup_by_key(|task| task.key);
    if !named.is_empty() {
        return Ok(named);
    }
    let commits = Commits::load(reader.layout, &reader.index)?;
    let is_its_commit = |(checkpoint, entry): &(&Entry<CheckpointFile>, &TaskEntry)| {
        let bringing = commits.bringing(&checkpoint.checkpoint_id()).map(|one| &one.id);
        entry.commits.iter().chain(bringing).any(|id| commit.id.starts_with(id))
    };
    // A recheck repeats the files of the work that it renews.
    let mut seen = foldhash::HashSet::default();
    let mut own: Vec<_> = changing
        .iter()
        .rev()
        .filter(|(_, entry)| seen.insert((&entry.id, entry.outcome, &entry.commits)))
        .copied()
        .collect();
    if own.iter().any(is_its_commit) {
        own.retain(is_its_commit);
    } else {
        // Its work was committed apart from its checkpoint, right on top of what the checks ran on.
        let parent = git::output(&reader.layout.root, &["rev-parse", &format!("{}^", commit.id)]);
        own.retain(|(checkpoint, entry)| {
            let base = checkpoint.detail.content.git.as_ref().and_then(|git| git.commit.as_deref());
            entry.commits.is_empty() && base.is_some() && base == parent.as_deref().map(str::trim)
        });
    }
    own.reverse();
    tasks_in(reader, &own)
}

fn tasks_in(
    reader: &Reader<'_>,
    entries: &[(&Entry<CheckpointFile>, &TaskEntry)],
) -> Result<Vec<Entry<Task>>> {
    let mut seen = foldhash::HashSet::default();
    let ids = entries.iter().map(|(_, entry)| &entry.id).filter(|id| seen.insert(*id)).take(MAX_TASKS);
    ids.filter_map(|id| reader.index.referenced(id).transpose()).collect()
}

fn author(reader: &Reader<'_>, task: &Entry<Task>) -> Result<Author> {
    let (draft, evidence) = (reader.load(task)?.1, reader.judge().naming_files().of_task(task)?);
    let mut decisions = draft.task_body().log();
    decisions.retain(|entry| !matches!(entry.kind.as_deref(), Some("failed" | "proposed" | "took")));
    // A person's words are the last to be left out.
    decisions
        .sort_by_key(|entry| (!entry.author.as_ref().is_some_and(|author| author.is_agent()), entry.number));
    decisions.drain(..decisions.len().saturating_sub(MAX_ENTRIES));
    decisions.sort_by_key(|entry| entry.number);
    for entry in &mut decisions {
        entry.text = crate::record::markdown::gist(&entry.text, 400);
    }
    Ok(Author {
        record: task.to_ref(),
        status: task.detail.status,
        goal: crate::record::markdown::gist(&draft.task_body().prose(), 400),
        decisions,
        provenance: task.detail.autonomy().provenance.clone(),
        evidence: evidence.level,
        summary: evidence.summary,
    })
}
