//! Making a checkpoint: the one gate through which a task becomes done.
//!
//! Under the lock the tasks are chosen and judged. The checks run without it. Under the lock again
//! everything is compared, and the file is created, which is the commit point.

use super::close::missing_message;
use super::stage::require_permitted;
use super::{Checkpointed, Proof, seal};
use crate::hint::{call, hint};
use crate::history::Chain;
use crate::history::gate::{self, PlannedCheck};
use crate::history::masking::Masker;
use crate::history::runner::{self, CheckResult};
use crate::index::Entry;
use crate::lifecycle::Event;
use crate::policy::Action;
use crate::record::checkpoint::{FileSet, GitState};
use crate::record::task_body::TaskBody;
use crate::record::text::{clip, count, some_of};
use crate::record::{Document, Note, Record, Relation, Task};
use crate::store::git;
use crate::workspace::access::Draft;
use crate::workspace::tasks::made_ready;
use crate::workspace::upkeep::require_trusted;
use crate::workspace::{Reader, Session};
use crate::{Error, Result, Workspace};

pub struct Request<'a> {
    /// What the lifecycle is asked for each task, before any check runs.
    pub event: Event,
    pub proof: &'a Proof,
    pub keep_open: bool,
}

/// A task as it was when the checks began.
pub struct Candidate {
    pub task: Entry<Task>,
    pub document: Document,
    pub files: Vec<FileSet>,
    bytes: Vec<u8>,
}

pub struct Attempt<'a> {
    pub request: &'a Request<'a>,
    pub candidates: Vec<Candidate>,
    pub planned: Vec<PlannedCheck>,
    pub results: Vec<CheckResult>,
    pub masker: Masker,
    pub git: Option<GitState>,
}

impl Candidate {
    fn new(task: &Entry<Task>, bytes: Vec<u8>, draft: Draft<Task>) -> Self {
        Self { task: task.with_record(draft.after()), document: draft.document, files: Vec::new(), bytes }
    }
}

impl Request<'_> {
    pub fn is_recheck(&self) -> bool {
        self.event == Event::Recheck
    }

    pub fn attempt(
        &self,
        workspace: &Workspace,
        choose: impl FnOnce(&Reader<'_>) -> Result<Vec<Entry<Task>>>,
    ) -> Result<Checkpointed> {
        self.require_words()?;
        let mut session = workspace.write()?;
        let tasks = choose(&session.reader)?;
        if tasks.is_empty() {
            let remarks = vec!["No evidence is stale.".to_owned()];
            return Ok(Checkpointed { remarks, dry_run: self.proof.dry_run, ..Checkpointed::default() });
        }
        let mut attempt = self.prepare(&session, &tasks)?;
        if self.proof.dry_run {
            return Ok(Checkpointed {
                dry_run: true,
                ..attempt.report(workspace, &attempt.content(workspace, Vec::new()))
            });
        }
        if !attempt.planned.is_empty() {
            drop(session);
            let run = |check| {
                runner::run(check, &workspace.layout().root, &attempt.masker, &*workspace.options.progress)
            };
            attempt.results = attempt.planned.iter().map(run).collect::<Result<_>>()?;
            session = workspace.write()?;
            if let Err(refusal) =
                attempt.require_passed().and_then(|()| attempt.require_unchanged(&session.reader))
            {
                attempt.log_failure(&session, &refusal);
                return Err(refusal.detail("checks", &attempt.results));
            }
        }
        attempt.commit(&session)
    }

    fn require_words(&self) -> Result<()> {
        let is_blank = |text: &String| text.trim().is_empty();
        if self.proof.message.as_ref().is_some_and(is_blank) {
            return Err(missing_message());
        }
        if self.proof.attest.iter().any(is_blank) {
            return Err(
                Error::invalid("an attestation can't be empty").hint("Say what was observed, and by whom.")
            );
        }
        Ok(())
    }

    /// Judges the tasks before anything is written, then gives each its token.
    fn prepare(&self, session: &Session<'_>, tasks: &[Entry<Task>]) -> Result<Attempt<'_>> {
        let reader = &session.reader;
        let mark = |draft: &mut Draft<Task>| self.proof.declared.write_with(reader, draft, &self.event);
        let mut candidates = Vec::new();
        for task in tasks {
            let (bytes, mut draft) = reader.load(task)?;
            mark(&mut draft)?;
            candidates.push(Candidate::new(task, bytes, draft));
        }
        self.judge(reader, &candidates)?;
        let mut planned = self.plan_checks(reader, &candidates)?;
        if !self.proof.dry_run {
            for candidate in &mut candidates {
                let task = session.update(&candidate.task, mark)?;
                let (bytes, draft) = reader.load(&task)?;
                *candidate = Candidate::new(&task, bytes, draft);
            }
            // An editor may have saved a task since it was judged.
            self.judge(reader, &candidates)?;
            planned = self.plan_checks(reader, &candidates)?;
        }
        let coverage = reader.judge().coverage;
        coverage.prepare(candidates.iter().flat_map(|candidate| &candidate.task.files))?;
        for candidate in &mut candidates {
            candidate.files = coverage.file_sets(&candidate.task.files, None)?;
        }
        let masker = Masker::new(&reader.workspace.options.environment);
        let results = planned.iter().map(|check| CheckResult::planned(check, &masker)).collect();
        Ok(Attempt { request: self, candidates, planned, results, masker, git: git::state(reader.layout) })
    }

    fn judge(&self, reader: &Reader<'_>, candidates: &[Candidate]) -> Result<()> {
        let together = candidates.iter().map(|candidate| candidate.task.path.as_str()).collect();
        for Candidate { task, document, .. } in candidates {
            gate::require_readable(task)?;
            require_permitted(reader, task, self.action(reader, task)?)?;
            if !self.keep_open {
                gate::require_finished(&reader.index, task, document, &together)?;
            }
        }
        Ok(())
    }

    fn action(&self, reader: &Reader<'_>, task: &Record<Task>) -> Result<Action> {
        if self.keep_open {
            return Ok(Action::RecordProgress);
        }
        if self.is_recheck() && reader.judge().confirmation(task)?.is_ok() {
            return Ok(Action::Renew);
        }
        let has_checks = !gate::plan_checks(&reader.layout.settings, &[task], &self.proof.run)?.is_empty();
        Ok(Action::Close { has_evidence: has_checks || !self.proof.attest.is_empty() })
    }

    fn plan_checks(&self, reader: &Reader<'_>, candidates: &[Candidate]) -> Result<Vec<PlannedCheck>> {
        let tasks: Vec<&Record<Task>> = candidates.iter().map(|candidate| &candidate.task.record).collect();
        let planned = gate::plan_checks(&reader.layout.settings, &tasks, &self.proof.run)?;
        if self.proof.dry_run {
            return Ok(planned);
        }
        require_trusted(reader.workspace, &planned)?;
        // A recheck that checks nothing would only wipe the stale mark.
        let needs_check = self.is_recheck() && self.proof.attest.is_empty();
        if let Some(task) =
            tasks.iter().find(|task| needs_check && !planned.iter().any(|check| check.is_for(task)))
        {
            let message = format!("{} has no configured check to run again", task.id());
            return Err(Error::refused("NO_EVIDENCE", message).hint(hint!(
                "Give one with `{}`, or a statement with `{}`. A command that history recorded is never run.",
                call!("recheck {} --run COMMAND", task.id()),
                call!("recheck {} --attest TEXT", task.id())
            )));
        }
        Ok(planned)
    }
}

impl Attempt<'_> {
    fn require_passed(&self) -> Result<()> {
        let failed: Vec<&CheckResult> = self.results.iter().filter(|result| !result.passed()).collect();
        let Some(first) = failed.first() else { return Ok(()) };
        let hint = match &self.candidates[..] {
            [first, ..] if self.request.is_recheck() => hint!(
                "What was done stays done, with its old evidence. Record the regression as a new task: {}",
                call!("task add {}", format!("Repair: {}", clip(&first.task.title, 60)))
            ),
            _ => hint!("The tasks are still staged. Fix the cause and run the same command again."),
        };
        let message: Vec<String> = failed.iter().map(|result| result.describe_failure()).collect();
        let code = if first.timed_out { "CHECK_TIMED_OUT" } else { "CHECK_FAILED" };
        Err(Error::refused(code, message.join("; ")).hint(hint))
    }

    fn require_unchanged(&self, reader: &Reader<'_>) -> Result<()> {
        let coverage = reader.judge().coverage;
        coverage.prepare(self.candidates.iter().flat_map(|candidate| &candidate.task.files))?;
        for Candidate { task, bytes, files, .. } in &self.candidates {
            let is_same_text = reader.layout.read(&task.path).is_ok_and(|now| now == *bytes);
            let changed = if is_same_text { coverage.changes(files, None)? } else { vec![task.path.clone()] };
            if !changed.is_empty() {
                let message =
                    format!("{} changed while the checks for {} ran", some_of(&changed, 5), task.id());
                let hint = "Run it again. If a check writes those files, add them to .gitignore or take them out \
                            of the task's files.";
                return Err(Error::refused("CHANGED_DURING_CHECKS", message).hint(hint));
            }
        }
        self.request.judge(reader, &self.candidates)
    }

    /// So that retrying until green shows. The refusal matters more than a failure to log it.
    fn log_failure(&self, session: &Session<'_>, refusal: &Error) {
        let mut text = format!("No checkpoint: {}.", refusal.message);
        let failed = self.results.iter().find(|result| !result.passed());
        if let Some(line) =
            failed.and_then(|result| result.output.lines().rfind(|line| !line.trim().is_empty()))
        {
            text += &format!(" Last output: {}", clip(line.trim(), 200));
        }
        for Candidate { task, .. } in &self.candidates {
            let _ = session.update(task, |draft| {
                if self.request.is_recheck() {
                    draft.remove(&["stage_token"])?;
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
        if !self.request.is_recheck() && !self.request.keep_open {
            let mut closed = Vec::new();
            for candidate in &self.candidates {
                closed.extend(reader.index.at::<Task>(&candidate.task.path)?);
            }
            report.now_ready = made_ready(reader, &Vec::from_iter(closed.iter().map(|task| &task.record)))?;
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
