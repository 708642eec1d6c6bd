//! Marking tasks as candidates for the next checkpoint.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hint::{call, hint};
use crate::history::changes::Tree;
use crate::history::gate;
use crate::index::Entry;
use crate::lifecycle::Event;
use crate::policy::{Action, ApprovalStatus, permit};
use crate::record::text::some_of;
use crate::record::{ActorName, Kind, Record, Ref, Status, Task};
use crate::store::git;
use crate::store::patterns::Pattern;
use crate::workspace::access::Draft;
use crate::workspace::records::values;
use crate::workspace::tasks::{apply_event, mark_criteria};
use crate::workspace::upkeep::ignored_folders;
use crate::workspace::{Number, Reader};
use crate::{Error, Result, Workspace};

const MAX_LISTED: usize = 200;
const MAX_SUGGESTED: usize = 6;

// What the caller says of the work as it is staged or closed.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Declared {
    /// Add a file, folder or glob to the tasks' files; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    pub files: Vec<String>,
    /// Tick these criteria first, by their numbers
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub tick: Vec<usize>,
    /// How long the work took, such as 2h
    #[arg(long, value_name = "DURATION")]
    pub actual: Option<String>,
    /// The rule, note or request that was followed; an agent needs it from tier 2, unless it was approved
    #[arg(long, value_name = "TEXT")]
    pub provenance: Option<String>,
    /// The leverage as it turned out, from 1 to 5; an agent gives it for a task with a leverage
    #[arg(long, value_name = "N")]
    pub impact: Option<Number>,
    /// Why the impact is two or more from the leverage
    #[arg(long, value_name = "TEXT")]
    pub because: Option<String>,
}

impl Declared {
    /// Writes what was said, and then puts `event` to the lifecycle, which goes by it.
    pub(super) fn write_with(
        &self,
        reader: &Reader<'_>,
        draft: &mut Draft<Task>,
        event: &Event,
    ) -> Result<()> {
        self.write(reader, draft)?;
        apply_event(reader, draft, event)
    }

    pub(super) fn require_one_task_for_ticks(&self, tasks: usize) -> Result<()> {
        if self.tick.is_empty() || tasks < 2 {
            return Ok(());
        }
        Err(Error::usage("USAGE", "criteria can be ticked for one task at a time")
            .hint("Name that task alone."))
    }

    pub(super) fn write(&self, reader: &Reader<'_>, draft: &mut Draft<Task>) -> Result<()> {
        gate::require_readable(&draft.before)?;
        mark_criteria(draft, &self.tick, true)?;
        let files: Vec<String> =
            self.files.iter().map(|typed| reader.pattern(typed)).collect::<Result<_>>()?;
        draft.extend("files", &files)?;
        for (key, typed) in [
            ("actual_minutes", self.actual.as_deref()),
            ("provenance", self.provenance.as_deref()),
            ("impact", self.impact.as_ref().map(Number::as_str)),
            ("impact_reason", self.because.as_deref()),
        ] {
            if typed.is_some() {
                draft.set(key, values::optional(reader, key, typed)?)?;
            }
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Stage {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    /// Take them even if someone else holds them
    #[arg(long)]
    #[serde(default)]
    pub take: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub declared: Declared,
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Unstage {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StagedTask {
    #[serde(flatten)]
    pub record: Ref,
    pub staged_by: Option<ActorName>,
    pub checks: Vec<String>,
    pub files: Vec<String>,
    /// Why a checkpoint would refuse it now, checks aside.
    pub obstacle: Option<Error>,
    /// Files that have changed since it was started, and that it doesn't declare.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggested_files: Vec<String>,
}

/// Everything that is staged, after whatever the operation changed.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Staging {
    pub staged: Vec<StagedTask>,
    pub total: usize,
    /// The tasks that this operation staged or unstaged.
    pub changed: Vec<Ref>,
    /// For `status`: the first records that git hasn't committed.
    pub uncommitted: Vec<String>,
    pub uncommitted_total: usize,
    pub remarks: Vec<String>,
}

impl Stage {
    pub fn run(&self, workspace: &Workspace) -> Result<Staging> {
        self.declared.require_one_task_for_ticks(self.ids.len())?;
        let event = Event::Stage { take: self.take, keeps_open: false };
        let staged = change_all(workspace, &self.ids, |reader, draft| {
            self.declared.write_with(reader, draft, &event)
        })?;
        let mut staging = staging(&staged.reader, &staged.tasks)?;
        for (listed, task) in staging.staged.iter_mut().zip(&staged.tasks) {
            listed.suggested_files = undeclared_changes(&staged.reader, task)?;
            staging.remarks.extend(suggest_files(workspace, task, &listed.suggested_files));
        }
        Ok(staging)
    }
}

impl Unstage {
    pub fn run(&self, workspace: &Workspace) -> Result<Staging> {
        let unstaged =
            change_all(workspace, &self.ids, |reader, draft| apply_event(reader, draft, &Event::Unstage))?;
        staging(&unstaged.reader, &unstaged.tasks)
    }
}

/// The tasks that were changed, and the look that has seen it. The lock is no longer held.
struct Written<'a> {
    tasks: Vec<Entry<Task>>,
    reader: Reader<'a>,
}

fn change_all<'a>(
    workspace: &'a Workspace,
    names: &[String],
    change: impl Fn(&Reader<'_>, &mut Draft<Task>) -> Result<()>,
) -> Result<Written<'a>> {
    let session = workspace.write()?;
    let reader = &session.reader;
    let tasks = reader.find_tasks(names)?;
    // Each is tried first, so that one refusal leaves them all as they were.
    if tasks.len() > 1 {
        tasks.iter().try_for_each(|task| change(reader, &mut reader.load(task)?.1))?;
    }
    let tasks = tasks
        .iter()
        .map(|task| session.update(task, |draft| change(reader, draft)))
        .collect::<Result<_>>()?;
    Ok(Written { tasks, reader: session.reader })
}

pub fn status(reader: &Reader<'_>) -> Result<Staging> {
    let (layout, mut staging) = (reader.layout, staging(reader, &[])?);
    let folders: Vec<&str> =
        Kind::ALL.iter().flat_map(|kind| layout.folders(*kind)).map(String::as_str).collect();
    match git::uncommitted(&layout.root, &folders) {
        Some(mut paths) => {
            paths.retain(|path| layout.kind_of_record(path).is_some());
            staging.uncommitted_total = paths.len();
            staging.uncommitted = paths.into_iter().take(MAX_LISTED).collect();
        }
        None => staging.remarks.extend(git::refusal(&layout.root).map(|refusal| refusal.to_remark())),
    }
    staging.remarks.extend(
        ignored_folders(layout).iter().map(|problem| format!("Note: {}. {}", problem.message, problem.hint)),
    );
    Ok(staging)
}

/// Lists the staged tasks, those among `changed` first.
fn staging(reader: &Reader<'_>, changed: &[Entry<Task>]) -> Result<Staging> {
    let mut tasks = reader.index.tasks_with_status(Status::Staged)?;
    let places: foldhash::HashMap<&String, usize> = changed.iter().map(|task| &task.path).zip(0..).collect();
    tasks.sort_by_cached_key(|task| {
        (places.get(&task.path).copied().unwrap_or(usize::MAX), task.path.clone())
    });
    let together = tasks.iter().map(|task| task.path.as_str()).collect();
    let describe = |task: &Entry<Task>| StagedTask {
        record: task.to_ref(),
        staged_by: task.detail.staged_by.clone(),
        checks: task.detail.checks.clone(),
        files: task.files.clone(),
        obstacle: require_closable(reader, task, &together)
            .err()
            .map(|error| error.worded(reader.workspace.options.wording)),
        suggested_files: Vec::new(),
    };
    Ok(Staging {
        staged: tasks.iter().take(MAX_LISTED.max(changed.len())).map(describe).collect(),
        total: tasks.len(),
        changed: changed.iter().map(|task| task.to_ref()).collect(),
        uncommitted: Vec::new(),
        uncommitted_total: 0,
        remarks: Vec::new(),
    })
}

fn require_closable(
    reader: &Reader<'_>,
    task: &Entry<Task>,
    together: &foldhash::HashSet<&str>,
) -> Result<()> {
    gate::require_readable(task)?;
    gate::plan_checks(&reader.layout.settings, &[task], &[])?;
    gate::require_finished(&reader.index, task, &reader.load(task)?.1.document, together)?;
    // Evidence can still be given with the checkpoint.
    require_permitted(reader, task, Action::Close { has_evidence: true })
}

/// Holds an agent's checkpoint to the policy.
pub(super) fn require_permitted(reader: &Reader<'_>, task: &Record<Task>, action: Action) -> Result<()> {
    if !reader.workspace.is_agent() {
        return Ok(());
    }
    permit(&reader.layout.settings.policy, &ApprovalStatus::of(reader.layout, task)?, task, action)
}

fn undeclared_changes(reader: &Reader<'_>, task: &Record<Task>) -> Result<Vec<String>> {
    let declared: Vec<Pattern> = task.files.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
    if task.detail.start_commit.is_none() {
        return Ok(Vec::new());
    }
    let work = reader.work();
    let Some(tree) = Tree::read(&work)? else { return Ok(Vec::new()) };
    let changed =
        tree.changes_of(&work, task, &Default::default(), &reader.edited_for_others(task))?.files.into_keys();
    Ok(changed.filter(|path| !declared.iter().any(|pattern| pattern.matches(path))).collect())
}

fn suggest_files(workspace: &Workspace, task: &Record<Task>, files: &[String]) -> Option<String> {
    // With none declared, what it changed is covered anyway.
    if files.is_empty() || task.files.is_empty() {
        return None;
    }
    let named = files.iter().take(MAX_SUGGESTED);
    Some(workspace.say(hint!(
        "Changed since {} was started, and not among its files: {}. Evidence goes stale only for declared files: {}",
        task.id(),
        some_of(files, MAX_SUGGESTED),
        named.fold(call!("stage {}", task.id()), |call, path| call.with(call!("--file {}", path)))
    )))
}
