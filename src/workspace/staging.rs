//! Marking tasks as candidates for the next checkpoint.

use serde::Serialize;

use super::Workspace;
use super::session::{Draft, Session};
use super::tasks::{held, wrong_status};
use crate::history::{Judge, gate};
use crate::index::Entry;
use crate::policy::{Action, permit};
use crate::record::name::{random, shell_word};
use crate::record::text::some_of;
use crate::record::{Kind, Record, Ref, Status};
use crate::store::git;
use crate::store::patterns::Pattern;
use crate::{Error, Result};

const TOKEN_LENGTH: usize = 16;
const MAX_LISTED: usize = 200;

/// What is declared about the work as it is staged.
#[derive(Debug, Clone, Default)]
pub struct StageRequest {
    /// More patterns for the files that the work concerns.
    pub files: Vec<String>,
    /// How long it took, as typed.
    pub actual: Option<String>,
    /// The rule, note or request that was followed.
    pub provenance: Option<String>,
    /// The leverage as it turned out, and why it differs.
    pub impact: Option<String>,
    pub because: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StagedTask {
    #[serde(flatten)]
    pub record: Ref,
    pub staged_by: Option<String>,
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

pub(super) fn new_token() -> String {
    random(TOKEN_LENGTH)
}

impl Workspace {
    pub fn status(&self) -> Result<Staging> {
        self.read();
        let uncommitted = self.uncommitted_records();
        Ok(Staging {
            uncommitted_total: uncommitted.len(),
            uncommitted: uncommitted.into_iter().take(MAX_LISTED).collect(),
            ..self.staging(&[])?
        })
    }

    pub fn stage(&self, names: &[String], request: &StageRequest) -> Result<Staging> {
        let session = self.write()?;
        let tasks = self.find_tasks(names)?;
        // Each is tried first, so that one refusal leaves them all as they were.
        tasks.iter().try_for_each(|task| session.stage(&mut self.load(task)?.1, request, false))?;
        let staged: Vec<Entry> = tasks
            .iter()
            .map(|task| session.update(task, |draft| session.stage(draft, request, false)))
            .collect::<Result<_>>()?;
        drop(session);
        let mut staging = self.staging(&staged)?;
        for (listed, task) in staging.staged.iter_mut().zip(&staged) {
            listed.suggested_files = self.undeclared_changes(task);
            let flags: Vec<String> = listed
                .suggested_files
                .iter()
                .take(6)
                .map(|path| format!("--file {}", shell_word(path)))
                .collect();
            staging.remarks.extend((!flags.is_empty()).then(|| {
                format!("Changed since {} was started, and not among its files: {}. Evidence goes stale only for declared files: galpi stage {} {}", task.id(), some_of(&listed.suggested_files, 6), task.shell_id(), flags.join(" "))
            }));
        }
        Ok(staging)
    }

    pub fn unstage(&self, names: &[String]) -> Result<Staging> {
        let session = self.write()?;
        let tasks = self.find_tasks(names)?;
        tasks.iter().try_for_each(|task| session.require_staged(task))?;
        let unstage = |draft: &mut Draft| {
            session
                .require_staged(&draft.before)
                .and_then(|()| draft.set_status(draft.before.task().staged_from.unwrap_or_default()))
        };
        let unstaged: Vec<Entry> =
            tasks.iter().map(|task| session.update(task, unstage)).collect::<Result<_>>()?;
        self.staging(&unstaged)
    }

    pub(super) fn find_tasks(&self, names: &[String]) -> Result<Vec<Entry>> {
        let mut tasks: Vec<Entry> =
            names.iter().map(|name| self.find(&[Kind::Task], name)).collect::<Result<_>>()?;
        let mut seen = foldhash::HashSet::default();
        tasks.retain(|task| seen.insert(task.key));
        Ok(tasks)
    }

    /// Lists the staged tasks, those among `changed` first.
    fn staging(&self, changed: &[Entry]) -> Result<Staging> {
        let mut tasks = self.index.tasks_with_status(Status::Staged)?;
        tasks.sort_by_cached_key(|task| {
            (changed.iter().position(|one| one.path == task.path).unwrap_or(usize::MAX), task.path.clone())
        });
        let together = tasks.iter().map(|task| task.path.as_str()).collect();
        let describe = |task: &Entry| {
            let passes = || {
                gate::require_readable(task)?;
                gate::plan_checks(&self.layout.settings, &[task], &[])?;
                gate::require_finished(&self.index, task, &self.load(task)?.1.document, &together)?;
                // Evidence can still be given with the checkpoint.
                permit(&self.layout, self.agent(), task, Action::Close { has_evidence: true })
            };
            StagedTask {
                record: task.to_ref(),
                staged_by: task.task().staged_by.clone(),
                checks: task.task().checks.clone(),
                files: task.files.clone(),
                obstacle: passes().err(),
                suggested_files: Vec::new(),
            }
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

    fn undeclared_changes(&self, task: &Record) -> Vec<String> {
        let declared: Vec<Pattern> = task.files.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
        let changed =
            task.task().start_commit.as_ref().and_then(|commit| git::changed_since(&self.layout, commit));
        let is_work = |path: &String| {
            !crate::record::name::is_within(path, self.layout.home(Kind::Note))
                && !declared.iter().any(|pattern| pattern.matches(path))
        };
        changed.into_iter().flatten().filter(is_work).take(MAX_LISTED).collect()
    }
}

impl Session<'_> {
    /// Whether the caller may checkpoint or unstage a staged task: an agent only its own.
    pub fn may_take(&self, task: &Record) -> bool {
        !self.is_agent() || task.task().holder().is_some_and(|holder| self.caller().is(holder))
    }

    pub fn require_staged(&self, task: &Record) -> Result<()> {
        match task.task().status {
            Status::Broken => Err(wrong_status(task, "taken")),
            Status::Staged if self.may_take(task) => Ok(()),
            Status::Staged => Err(Error::refused(
                "NOT_YOURS",
                format!(
                    "{} was staged by {}",
                    task.id(),
                    task.task().staged_by.as_deref().unwrap_or("a person")
                ),
            )
            .hint("An agent acts only on what it staged itself.")),
            status => Err(Error::refused("NOT_STAGED", format!("{} is {status}, not staged", task.id()))
                .hint(format!(
                    "Stage it with `galpi stage {0}`, or do both steps with `galpi done {0}`.",
                    task.shell_id()
                ))),
        }
    }

    /// The edit that stages a task, with a token of its own each time.
    pub fn stage(&self, draft: &mut Draft, request: &StageRequest, keeps_open: bool) -> Result<()> {
        let before = draft.before.clone();
        gate::require_readable(&before)?;
        self.declare(draft, request)?;
        permit(&self.layout, self.agent(), &draft.after(), Action::Stage { keeps_open })?;
        let is_another_agents = self.is_agent()
            && before
                .task()
                .assignee
                .as_ref()
                .is_some_and(|holder| holder.starts_with("agent:") && !self.caller().is(holder));
        match before.task().status {
            Status::Todo => {}
            Status::Staged => self.require_staged(&before)?,
            Status::Active if is_another_agents => return Err(held(&before, "To take it over")),
            Status::Active => draft.set("staged_from", Status::Active.as_str())?,
            Status::Done => match Judge::new(&self.layout, &self.index).confirmation(&before)? {
                Ok(checkpoint) => {
                    let hint = format!(
                        "Renew its evidence with `galpi recheck {0}`, or reopen it with `galpi task reopen {0}`.",
                        before.shell_id()
                    );
                    return Err(Error::refused(
                        "WRONG_STATUS",
                        format!("{} is done already, in {}", before.id(), checkpoint.id()),
                    )
                    .hint(hint));
                }
                Err(_) => draft.set("staged_from", Status::Done.as_str())?,
            },
            _ => return Err(wrong_status(&before, "staged")),
        }
        draft.set_status(Status::Staged)?;
        self.note_worktree(draft)?;
        draft.set("staged_by", self.caller().to_string())?;
        draft.set("stage_token", new_token())
    }

    /// Writes what the caller says of the work.
    pub fn declare(&self, draft: &mut Draft, request: &StageRequest) -> Result<()> {
        draft.extend("files", &self.patterns(&request.files)?)?;
        let values = [
            ("actual_minutes", &request.actual),
            ("provenance", &request.provenance),
            ("impact", &request.impact),
            ("impact_reason", &request.because),
        ];
        for (key, typed) in values.into_iter().filter(|(_, typed)| typed.is_some()) {
            draft.set(key, self.optional(key, typed.as_ref())?)?;
        }
        Ok(())
    }
}
