//! Making a checkpoint: the one gate through which a task becomes done.
//!
//! Under the lock the tasks are chosen and judged. The checks run without it. Under the lock again
//! everything is compared, and the file is created, which is the commit point.

use super::admission::Request;
use super::observed::Observed;
use super::{Checkpointed, seal};
use crate::hint::{call, hint};
use crate::history::gate::PlannedCheck;
use crate::history::runner::{self, CheckResult};
use crate::history::{Chain, Closing, Level};
use crate::index::Entry;
use crate::record::task_body::TaskBody;
use crate::record::text::{clip, count};
use crate::record::{Document, Note, Relation, Task};
use crate::secrets::{Depth, Masker};
use crate::workspace::access::Draft;
use crate::workspace::notes::confirm_notes_of;
use crate::workspace::tasks::{announce, made_ready, next_round};
use crate::workspace::{Options, Reader, Session};
use crate::{Error, Result, Workspace};

/// A task as it was when the checks began.
pub struct Candidate {
    pub task: Entry<Task>,
    pub document: Document,
    /// How it was last closed, if it is done already.
    pub previous: Option<Closing>,
    bytes: Vec<u8>,
}

pub struct Attempt<'a> {
    pub request: &'a Request<'a>,
    pub candidates: Vec<Candidate>,
    pub planned: Vec<PlannedCheck>,
    pub results: Vec<CheckResult>,
    pub masker: Masker,
    pub observed: Observed,
}

impl Request<'_> {
    pub fn attempt(
        &self,
        workspace: &Workspace,
        choose: impl FnOnce(&Reader<'_>) -> Result<Vec<Entry<Task>>>,
    ) -> Result<Checkpointed> {
        self.require_words()?;
        let session = workspace.write()?;
        let tasks = choose(&session.reader)?;
        if tasks.is_empty() {
            let remarks = vec!["No evidence is stale.".to_owned()];
            return Ok(Checkpointed { remarks, dry_run: self.proof.dry_run, ..Checkpointed::default() });
        }
        self.proof.declared.require_one_task_for_ticks(tasks.len())?;
        let mut attempt = self
            .prepare(&session, &tasks)
            .map_err(|refusal| self.with_all_missing(&session.reader, &tasks, refusal))?;
        if self.proof.dry_run {
            return Ok(Checkpointed {
                dry_run: true,
                ..attempt.report(workspace, &attempt.content(workspace, Vec::new()))
            });
        } else if attempt.planned.is_empty() {
            return attempt.commit(&session);
        }
        drop(session);
        let run = |check| {
            runner::run(check, &workspace.work_layout().root, &attempt.masker, &*workspace.options.progress)
        };
        attempt.results = attempt.planned.iter().map(run).collect::<Result<_>>()?;
        attempt.conclude(&workspace.write()?).map_err(|refusal| refusal.detail("checks", &attempt.results))
    }

    /// Judges the tasks before anything is written, then gives each its token.
    fn prepare(&self, session: &Session<'_>, tasks: &[Entry<Task>]) -> Result<Attempt<'_>> {
        let (reader, judge) = (&session.reader, session.reader.judge());
        let mark = |draft: &mut Draft<Task>| self.proof.declared.write_with(reader, draft, &self.event);
        let mut candidates = Vec::new();
        for task in tasks {
            let (bytes, mut draft) = reader.load(task)?;
            mark(&mut draft)?;
            let previous = if task.detail.checkpoint.is_some() {
                judge.closings.of(task)?.into_iter().next()
            } else {
                None
            };
            candidates.push(Candidate {
                task: task.with_record(draft.after()),
                document: draft.document,
                previous,
                bytes,
            });
        }
        let mut planned = self.admit(reader, &candidates)?;
        if !self.proof.dry_run {
            self.require_allowed_checks(reader, &candidates, &planned)?;
            // Before anything is staged here, since the answer may be another worktree.
            if !planned.is_empty() && !self.is_recheck() {
                reader.workspace.require_known_folder(|| {
                    Ok(Observed::before_checks(reader, &candidates, &[])?.shows_no_work())
                })?;
            }
            for candidate in &mut candidates {
                let task = session.update(&candidate.task, mark)?;
                let (bytes, draft) = reader.load(&task)?;
                (candidate.task, candidate.document, candidate.bytes) =
                    (task.with_record(draft.after()), draft.document, bytes);
            }
            // An editor may have saved a task since it was judged.
            let again = self.admit(reader, &candidates)?;
            if again != planned {
                planned = again;
                self.require_allowed_checks(reader, &candidates, &planned)?;
            }
        }
        let observed = Observed::before_checks(reader, &candidates, &planned)?;

        let masker =
            reader.workspace.new_masker(if planned.is_empty() { Depth::Near } else { Depth::Everywhere });
        let results = planned.iter().map(|check| CheckResult::planned(check, &masker)).collect();
        Ok(Attempt { request: self, candidates, planned, results, masker, observed })
    }
}

impl Attempt<'_> {
    /// Once the checks have run. A failure is recorded where that closes nothing new.
    fn conclude(&mut self, session: &Session<'_>) -> Result<Checkpointed> {
        let unchanged = self.require_unchanged(&session.reader);
        let Err(failure) = self.require_passed(session.reader.workspace.options()) else {
            unchanged.inspect_err(|refusal| self.log_refusal(session, refusal))?;
            return self.commit(session);
        };
        if self.request.keep_open && unchanged.is_ok() {
            return self.commit(session);
        }
        // The old evidence must not stand, even if something else has changed meanwhile.
        if self.request.is_recheck() && self.observed.is_concluded {
            let recorded = self.commit(session)?;
            self.log(session, &failure.message);
            return Err(failure.detail("checkpoint", recorded.id));
        }
        self.log_refusal(session, &failure);
        Err(failure)
    }

    fn require_passed(&self, options: &Options) -> Result<()> {
        let failed: Vec<&CheckResult> = self.results.iter().filter(|result| !result.passed()).collect();
        let Some(first) = failed.first() else { return Ok(()) };
        let hint = match &self.candidates[..] {
            [first, ..] if self.request.is_recheck() => hint!(
                "It stays done, and its evidence is failing until the check passes. Record the regression as a new task: {}",
                call!("task add {}", format!("Repair: {}", clip(&first.task.title, 60)))
            ),
            _ if options.needs_trust && options.client.as_deref() == Some("codex") => hint!(
                "The tasks are still staged. Codex hides most environment variables from this server: if the check \
                 needs one, close the task from your shell, or add it to `env_vars` in .codex/config.toml. Otherwise \
                 fix the cause and try again."
            ),
            _ => hint!("The tasks are still staged. Fix the cause and try again."),
        };
        let message: Vec<String> = failed.iter().map(|result| result.describe_failure()).collect();
        let code = if first.timed_out { "CHECK_TIMED_OUT" } else { "CHECK_FAILED" };
        Err(Error::refused(code, message.join("; ")).hint(hint))
    }

    fn require_unchanged(&mut self, reader: &Reader<'_>) -> Result<()> {
        let changed = self.observed.after_checks(reader, &self.planned)?;
        for (Candidate { task, bytes, .. }, mut changed) in self.candidates.iter().zip(changed) {
            if !reader.layout.read(&task.path).is_ok_and(|now| now == *bytes) {
                changed = vec![task.path.clone()];
            }
            if !changed.is_empty() {
                let files = crate::record::text::some_of(&changed, 5);
                let hint = "Run it again. If a check writes those files, add them to .gitignore or take them out \
                            of the task's files.";
                let message = format!("{files} changed while the checks for {} ran", task.id());
                return Err(Error::refused("CHANGED_DURING_CHECKS", message).hint(hint));
            }
        }
        self.request.admit(reader, &self.candidates).map(drop)
    }

    fn log_refusal(&self, session: &Session<'_>, refusal: &Error) {
        self.log(session, &format!("No checkpoint: {}", refusal.message));
    }

    /// So that retrying until green shows. The refusal matters more than a failure to log it.
    fn log(&self, session: &Session<'_>, what: &str) {
        let mut text = format!("{what}.");
        let failed = self.results.iter().find(|result| !result.passed());
        if let Some(line) =
            failed.and_then(|result| result.output.lines().rfind(|line| !line.trim().is_empty()))
        {
            text += &format!(" Last output: {}", crate::record::markdown::code_span(&clip(line.trim(), 200)));
        }
        for Candidate { task, .. } in &self.candidates {
            let has_passed = self
                .planned
                .iter()
                .zip(&self.results)
                .all(|(check, result)| !check.is_for(task) || result.passed());
            let _ = session.update(task, |draft| {
                if self.request.is_recheck() {
                    draft.remove(&["stage_token"])?;
                }
                if self.request.is_recheck() && failed.is_some() && has_passed {
                    return Ok(());
                }
                draft.log(session.reader.workspace, Some("failed"), &text)
            });
        }
    }

    fn commit(&self, session: &Session<'_>) -> Result<Checkpointed> {
        let (reader, workspace) = (&session.reader, session.reader.workspace);
        let content = self.content(workspace, Chain::heads_of(&reader.index)?);
        let record = seal(session, &content, &self.attachments())?;
        let (id, path) = (Some(record.checkpoint_id()), Some(record.path.clone()));
        let mut report = Checkpointed { id, path, ..self.report(workspace, &content) };
        session.settle()?;
        if self.request.keep_open && report.tasks.iter().any(|task| task.evidence == Level::Failing) {
            report.remarks.push("The progress is recorded as failing.".to_owned());
        }
        if !self.request.is_recheck() && !self.request.keep_open {
            let mut closed = Vec::new();
            for candidate in &self.candidates {
                closed.extend(reader.index.at::<Task>(&candidate.task.path)?);
                if candidate.previous.is_none() {
                    // The task is closed by now. At worst its notes are taken for outdated.
                    let _ = confirm_notes_of(session, &candidate.task);
                }
            }
            report.now_ready = made_ready(reader, &Vec::from_iter(closed.iter().map(|task| &task.record)))?;
            for chore in closed.iter().filter(|task| task.detail.repeat.is_some()) {
                if let Some(next) = next_round(reader, chore)?.filter(|next| next.detail.status.is_open()) {
                    report.remarks.push(announce(reader, &next));
                    report.next_rounds.push(next.to_ref());
                }
            }
            report.remarks.extend(self.promotion_advice(reader)?);
        }
        Ok(report)
    }

    /// Points at `note promote` when closed tasks have log entries and produced no note.
    fn promotion_advice(&self, reader: &Reader<'_>) -> Result<Option<String>> {
        for Candidate { task, document, .. } in &self.candidates {
            let log = TaskBody::new(document.body()).log();
            let written =
                log.iter().rfind(|entry| entry.kind.as_deref().is_none_or(|kind| kind == "handoff"));
            if let Some(last) = written
                && reader.index.pointing_at::<Note>(Relation::Origin, task)?.is_empty()
            {
                return Ok(Some(reader.workspace.say(hint!(
                    "{} has {} and produced no note. Keep what will be needed again: {}",
                    task.id(),
                    count(log.len(), "log entry"),
                    call!("note promote {} {}", task.id(), last.number)
                ))));
            }
        }
        Ok(None)
    }
}
