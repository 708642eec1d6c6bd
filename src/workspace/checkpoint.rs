//! Making a checkpoint: the one gate through which a task becomes done.
//!
//! Under the lock the tasks are chosen and judged. The checks run without it. Under the lock again
//! everything is compared, and the file is created, which is the commit point.

use serde::Serialize;

use super::session::{Draft, Session};
use super::staging::new_token;
use super::{StageRequest, Workspace};
use crate::history::coverage::Coverage;
use crate::history::gate::{self, PlannedCheck};
use crate::history::masking::Masker;
use crate::history::runner::{self, CheckResult};
use crate::history::{Chain, Judge, Level};
use crate::index::Entry;
use crate::plan::readiness::pointing_at;
use crate::policy::{Action, permit};
use crate::record::checkpoint::{Attachments, CheckRun, FORMAT, FileSet, GitState, TaskEntry};
use crate::record::digest::{Hasher, digest};
use crate::record::text::{count, some_of, with_lf};
use crate::record::{Checkpoint, Kind, Record, Ref, Relation, Status};
use crate::store::git;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Selection {
    /// The staged tasks that the caller may take; with names, only those.
    Staged(Vec<String>),
    /// These tasks, which are staged first.
    Finish(Vec<String>),
    /// These done tasks, whose evidence is renewed.
    Recheck(Vec<String>),
    /// Every done task whose evidence is stale.
    Stale,
}

impl Default for Selection {
    fn default() -> Self {
        Self::Staged(Vec::new())
    }
}

#[derive(Debug, Clone, Default)]
pub struct CheckpointRequest {
    pub selection: Selection,
    /// Needed for staged tasks. Otherwise the titles serve.
    pub message: Option<String>,
    /// Commands to run as further checks.
    pub run: Vec<String>,
    pub attest: Vec<String>,
    pub keep_open: bool,
    pub dry_run: bool,
    pub stage: StageRequest,
}

impl CheckpointRequest {
    fn is_recheck(&self) -> bool {
        matches!(self.selection, Selection::Recheck(_) | Selection::Stale)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct TakenTask {
    #[serde(flatten)]
    pub record: Ref,
    pub status: Status,
    pub evidence: Level,
    pub summary: String,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpointed {
    /// `None` for a dry run, or when there was nothing to recheck.
    pub id: Option<String>,
    pub path: Option<String>,
    pub dry_run: bool,
    pub message: String,
    pub tasks: Vec<TakenTask>,
    pub checks: Vec<CheckResult>,
    pub now_ready: Vec<Ref>,
    pub remarks: Vec<String>,
}

/// A task as it was when the checks began.
struct Candidate {
    entry: Entry,
    bytes: Vec<u8>,
    draft: Draft,
    files: Vec<FileSet>,
}

struct Attempt<'a> {
    request: &'a CheckpointRequest,
    candidates: Vec<Candidate>,
    planned: Vec<PlannedCheck>,
    results: Vec<CheckResult>,
    masker: Masker,
    git: Option<GitState>,
}

impl Workspace {
    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<Checkpointed> {
        let is_blank = |text: &String| text.trim().is_empty();
        if request
            .message
            .as_ref()
            .map_or(matches!(request.selection, Selection::Staged(_)) && !request.dry_run, is_blank)
        {
            return Err(Error::invalid("a checkpoint needs a message")
                .hint("Say what was finished: galpi checkpoint -m 'Rate limits on login'"));
        } else if request.attest.iter().any(is_blank) {
            return Err(
                Error::invalid("an attestation can't be empty").hint("Say what was observed, and by whom.")
            );
        }
        let mut session = self.write()?;
        let mut attempt = session.prepare(request)?;
        if attempt.candidates.is_empty() {
            return Ok(Checkpointed {
                remarks: vec!["No evidence is stale.".to_owned()],
                dry_run: request.dry_run,
                ..Checkpointed::default()
            });
        } else if request.dry_run {
            return Ok(Checkpointed { dry_run: true, ..attempt.report(&attempt.content(self, Vec::new())) });
        }
        if !attempt.planned.is_empty() {
            drop(session);
            let run = |check| runner::run(check, &self.layout.root, &attempt.masker, &*self.options.progress);
            attempt.results = attempt.planned.iter().map(run).collect::<Result<_>>()?;
            session = self.write()?;
            if let Err(refusal) = attempt.require_passed().and_then(|()| session.require_unchanged(&attempt))
            {
                session.log_failure(&attempt, &refusal);
                return Err(refusal.detail("checks", &attempt.results));
            }
        }
        session.commit(&attempt)
    }
}

impl Session<'_> {
    fn select(&self, selection: &Selection) -> Result<Vec<Entry>> {
        let judge = Judge::new(&self.layout, &self.index);
        match selection {
            Selection::Finish(names) | Selection::Recheck(names) if names.is_empty() => {
                Err(Error::invalid("no task was named").hint("Give the ids of the tasks."))
            }
            Selection::Finish(names) => self.find_tasks(names),
            Selection::Staged(names) if names.is_empty() => {
                let mut paths: Vec<String> = self
                    .index
                    .tasks_with_status(Status::Staged)?
                    .iter()
                    .filter(|task| self.may_take(task))
                    .map(|task| task.path.clone())
                    .collect();
                if paths.is_empty() {
                    let whose =
                        if self.is_agent() { format!(" by {}", self.caller()) } else { String::new() };
                    return Err(Error::refused("NOTHING_STAGED", format!("no task is staged{whose}"))
                        .hint("Stage one with `galpi stage ID`, or do both steps with `galpi done ID`."));
                }
                paths.sort_unstable();
                self.find_tasks(&paths)
            }
            Selection::Staged(names) => self
                .find_tasks(names)?
                .into_iter()
                .map(|task| self.require_staged(&task).map(|()| task))
                .collect(),
            Selection::Recheck(names) => {
                self.find_tasks(names)?.into_iter().map(|task| require_done(&task).map(|()| task)).collect()
            }
            Selection::Stale => {
                let done = self.index.tasks_with_status(Status::Done)?;
                judge.coverage.prepare(done.iter().flat_map(|task| &task.files))?;
                let judged: Vec<(Level, Entry)> = done
                    .into_iter()
                    .map(|task| Ok((judge.of_task(&task)?.level, task)))
                    .collect::<Result<_>>()?;
                let mut paths: Vec<String> = judged
                    .into_iter()
                    .filter(|(level, _)| *level == Level::Stale)
                    .map(|(_, task)| task.record.path)
                    .collect();
                paths.sort_unstable();
                self.find_tasks(&paths)
            }
        }
    }

    /// Judges the tasks before anything is written, then gives each its token.
    fn prepare<'r>(&self, request: &'r CheckpointRequest) -> Result<Attempt<'r>> {
        let mark = |draft: &mut Draft| match request.selection {
            Selection::Finish(_) => self.stage(draft, &request.stage, request.keep_open),
            _ if !request.is_recheck()
                && draft.before.task().stage_token.is_some()
                && draft.before.own_id.is_some() =>
            {
                self.declare(draft, &request.stage)
            }
            _ => self.declare(draft, &request.stage).and_then(|()| draft.set("stage_token", new_token())),
        };
        let load = |entry: Entry| -> Result<Candidate> {
            let (bytes, draft) = self.load(&entry)?;
            Ok(Candidate {
                entry: Entry { record: draft.before.clone(), ..entry },
                bytes,
                draft,
                files: Vec::new(),
            })
        };
        let mut candidates: Vec<Candidate> =
            self.select(&request.selection)?.into_iter().map(load).collect::<Result<_>>()?;
        for candidate in &mut candidates {
            mark(&mut candidate.draft)?;
            candidate.entry.record = candidate.draft.after();
        }
        self.judge(request, &candidates)?;
        let mut planned = plan(self, request, &candidates)?;
        if !request.dry_run {
            candidates = candidates
                .into_iter()
                .map(|candidate| load(self.update(&candidate.entry, mark)?))
                .collect::<Result<_>>()?;
            // An editor may have saved a task since it was judged.
            self.judge(request, &candidates)?;
            planned = plan(self, request, &candidates)?;
        }
        let coverage = Coverage::new(&self.layout, &self.index);
        coverage.prepare(candidates.iter().flat_map(|candidate| &candidate.entry.files))?;
        for candidate in &mut candidates {
            candidate.files = coverage.file_sets(&candidate.entry.files, None)?;
        }
        let masker = Masker::new(&self.options.environment);
        let results = planned.iter().map(|check| CheckResult::planned(check, &masker)).collect();
        Ok(Attempt { request, candidates, planned, results, masker, git: git::state(&self.layout) })
    }

    fn judge(&self, request: &CheckpointRequest, candidates: &[Candidate]) -> Result<()> {
        let together = candidates.iter().map(|candidate| candidate.entry.path.as_str()).collect();
        for Candidate { entry, draft, .. } in candidates {
            gate::require_readable(entry)?;
            let action = if request.keep_open {
                Action::RecordProgress
            } else if request.is_recheck()
                && Judge::new(&self.layout, &self.index).confirmation(entry)?.is_ok()
            {
                Action::Renew
            } else {
                let has_checks =
                    !gate::plan_checks(&self.layout.settings, &[entry], &request.run)?.is_empty();
                Action::Close { has_evidence: has_checks || !request.attest.is_empty() }
            };
            permit(&self.layout, self.agent(), entry, action)?;
            if !request.keep_open {
                gate::require_finished(&self.index, entry, &draft.document, &together)?;
            }
        }
        Ok(())
    }

    fn require_unchanged(&self, attempt: &Attempt<'_>) -> Result<()> {
        let coverage = Coverage::new(&self.layout, &self.index);
        coverage.prepare(attempt.candidates.iter().flat_map(|candidate| &candidate.entry.files))?;
        for Candidate { entry, bytes, files, .. } in &attempt.candidates {
            let changed = if self.layout.read(&entry.path).is_ok_and(|now| now == *bytes) {
                coverage.changes(files, None)?
            } else {
                vec![entry.path.clone()]
            };
            if !changed.is_empty() {
                return Err(Error::refused("CHANGED_DURING_CHECKS", format!("{} changed while the checks for {} ran", some_of(&changed, 5), entry.id()))
                    .hint("Run it again. If a check writes those files, add them to .gitignore or take them out of the task's files."));
            }
        }
        self.judge(attempt.request, &attempt.candidates)
    }

    /// So that retrying until green shows. The refusal matters more than a failure to log it.
    fn log_failure(&self, attempt: &Attempt<'_>, refusal: &Error) {
        let last_words = attempt
            .results
            .iter()
            .find(|result| !result.passed())
            .and_then(|result| result.output.lines().rfind(|line| !line.trim().is_empty()));
        let text = format!(
            "No checkpoint: {}.{}",
            refusal.message,
            last_words
                .map(|line| format!(" Last output: {}", crate::record::text::clip(line.trim(), 200)))
                .unwrap_or_default()
        );
        for Candidate { entry, .. } in &attempt.candidates {
            let _ = self.update(entry, |draft| {
                if attempt.request.is_recheck() {
                    draft.remove(&["stage_token"])?;
                }
                self.log(draft, Some("failed"), &text)
            });
        }
    }

    fn commit(&self, attempt: &Attempt<'_>) -> Result<Checkpointed> {
        let content = attempt.content(self, Chain::heads_of(&self.index)?);
        let attachments = Attachments {
            snapshots: attempt
                .candidates
                .iter()
                .map(|candidate| candidate.draft.document.content().to_owned())
                .collect(),
            outputs: attempt.results.iter().map(|result| result.output.clone()).collect(),
        };
        let record = self.seal(&content, &attachments)?;
        let mut report = Checkpointed {
            id: record.own_id.clone(),
            path: Some(record.path.clone()),
            ..attempt.report(&content)
        };
        self.settle()?;
        let now: Vec<Entry> = attempt
            .candidates
            .iter()
            .filter_map(|candidate| self.index.at_path(&candidate.entry.path).transpose())
            .collect::<Result<_>>()?;
        if !attempt.request.is_recheck() {
            report.now_ready = self.made_ready(&now.iter().map(|task| &task.record).collect::<Vec<_>>())?;
            report.remarks.extend(self.promotion_advice(attempt)?);
        }
        Ok(report)
    }

    /// Creates a checkpoint's file, once it is known to read back as what it should say.
    pub fn seal(&self, content: &Checkpoint, attachments: &Attachments) -> Result<Record> {
        let text = content.render(attachments);
        let name = content.file_name(&Hasher::default().update(text.as_bytes()).full_hash());
        let (record, _) = Record::read(
            Kind::Checkpoint,
            &format!("{}/{name}", self.layout.home(Kind::Checkpoint)),
            text.as_bytes(),
        );
        if !record.checkpoint().intact || record.checkpoint().content != *content {
            return Err(Error::failed("UNSAFE_EDIT", "the checkpoint would not read back as it was written")
                .hint("Simplify its message. The tasks are still staged."));
        }
        // The name holds the hash, so a file that has it already is this one.
        self.writer.create(&record.path, text.as_bytes())?;
        Ok(self.written(record)?.record)
    }

    /// Points at `note promote` when closed tasks have log entries and produced no note.
    fn promotion_advice(&self, attempt: &Attempt<'_>) -> Result<Option<String>> {
        for Candidate { entry, draft, .. } in attempt.candidates.iter().filter(|_| !attempt.request.keep_open)
        {
            let log = draft.task_body().log();
            let Some(last) =
                log.iter().rfind(|entry| entry.kind.as_deref().is_none_or(|kind| kind == "handoff"))
            else {
                continue;
            };
            if pointing_at(&self.index, Kind::Note, Relation::Origin, entry)?.is_empty() {
                return Ok(Some(format!(
                    "{} has {} and produced no note. Keep what will be needed again: galpi note promote {} {}",
                    entry.id(),
                    count(log.len(), "log entry"),
                    entry.shell_id(),
                    last.number
                )));
            }
        }
        Ok(None)
    }
}

fn require_done(task: &Record) -> Result<()> {
    match task.task().status {
        Status::Done => Ok(()),
        status => Err(Error::refused(
            "WRONG_STATUS",
            format!("{} is {status}, and only a done task can be rechecked", task.id()),
        )
        .hint(format!("Close it with `galpi done {}`.", task.shell_id()))),
    }
}

fn plan(
    workspace: &Workspace,
    request: &CheckpointRequest,
    candidates: &[Candidate],
) -> Result<Vec<PlannedCheck>> {
    let tasks: Vec<&Record> = candidates.iter().map(|candidate| &candidate.entry.record).collect();
    let planned = gate::plan_checks(&workspace.layout.settings, &tasks, &request.run)?;
    if !request.dry_run {
        workspace.require_trusted(&planned)?;
    }
    // A recheck that checks nothing would only wipe the stale mark.
    let is_bare = |task: &&&Record| {
        request.is_recheck()
            && !request.dry_run
            && request.attest.is_empty()
            && !planned.iter().any(|check| check.is_for(task))
    };
    match tasks.iter().find(is_bare) {
        None => Ok(planned),
        Some(task) => Err(Error::refused("NO_EVIDENCE", format!("{} has no configured check to run again", task.id()))
            .hint("Give one with --run COMMAND, or a statement with --attest TEXT. A command that history recorded is never run.")),
    }
}

impl Attempt<'_> {
    fn require_passed(&self) -> Result<()> {
        let failed: Vec<&CheckResult> = self.results.iter().filter(|result| !result.passed()).collect();
        let Some(first) = failed.first() else { return Ok(()) };
        let hint = match &self.candidates[..] {
            [first, ..] if self.request.is_recheck() => {
                let title = crate::record::name::shell_word(&format!(
                    "Repair: {}",
                    crate::record::text::clip(&first.entry.title, 60)
                ));
                format!(
                    "What was done stays done, with its old evidence. Record the regression as a new task: galpi task add {title}"
                )
            }
            _ => "The tasks are still staged. Fix the cause and run the same command again.".to_owned(),
        };
        let message: Vec<String> = failed.iter().map(|result| result.describe_failure()).collect();
        Err(Error::refused(
            if first.timed_out { "CHECK_TIMED_OUT" } else { "CHECK_FAILED" },
            message.join("; "),
        )
        .hint(hint))
    }

    fn content(&self, workspace: &Workspace, parents: Vec<String>) -> Checkpoint {
        let runs = || self.planned.iter().zip(&self.results);
        let titles: Vec<&str> =
            self.candidates.iter().map(|candidate| candidate.entry.title.as_str()).collect();
        let by_titles =
            || format!("{}{}", if self.request.is_recheck() { "Recheck: " } else { "" }, some_of(&titles, 3));
        let clean = |text: &String| self.masker.mask(with_lf(text).trim());
        let task = |Candidate { entry, files, .. }: &Candidate| TaskEntry {
            id: entry.id().to_owned(),
            title: entry.title.clone(),
            path: entry.path.clone(),
            token: entry.task().stage_token.clone().unwrap_or_default(),
            outcome: if self.request.keep_open { Status::Active } else { Status::Done },
            goal: entry.task().goal.clone(),
            checks: runs()
                .filter(|(check, _)| check.is_for(entry))
                .map(|(_, result)| result.name.clone())
                .collect(),
            files: files.clone(),
        };
        let run = |(check, result): (&PlannedCheck, &CheckResult)| CheckRun {
            name: result.name.clone(),
            command: result.command.clone(),
            exit_code: result.exit_code.unwrap_or_default(),
            duration_ms: result.duration_ms,
            configured: check.is_configured.then(|| digest(&check.command)),
        };
        Checkpoint {
            format: FORMAT,
            message: self.request.message.as_ref().map_or_else(by_titles, clean),
            author: workspace.caller().to_string(),
            time: workspace.whole_second(),
            parents,
            git: self.git.clone(),
            tasks: self.candidates.iter().map(task).collect(),
            checks: runs().map(run).collect(),
            attestations: self.request.attest.iter().map(clean).collect(),
            losses: Vec::new(),
        }
    }

    fn report(&self, content: &Checkpoint) -> Checkpointed {
        let taken = |task: &TaskEntry| TakenTask {
            record: Ref { id: task.id.clone(), title: task.title.clone(), path: task.path.clone() },
            status: task.outcome,
            evidence: Level::recorded(content, task),
            summary: Level::describe_recorded(content, task),
        };
        let empty = content.tasks.iter().flat_map(|task| {
            task.files.iter().filter(|set| set.count == 0).map(|set| {
                format!(
                    "`{}`, in the files of {}, covers no file that git would track.",
                    set.pattern, task.id
                )
            })
        });
        Checkpointed {
            message: content.message.clone(),
            tasks: content.tasks.iter().map(taken).collect(),
            checks: self.results.clone(),
            remarks: empty.take(5).collect(),
            ..Checkpointed::default()
        }
    }
}
