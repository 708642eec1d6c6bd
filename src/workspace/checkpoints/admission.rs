//! What must hold of the tasks and their checks before any check runs.

use super::Proof;
use super::attempt::Candidate;
use super::close::missing_message;
use super::stage::require_permitted;
use crate::hint::{call, hint};
use crate::history::Judge;
use crate::history::gate::{self, PlannedCheck};
use crate::history::runner::CheckResult;
use crate::lifecycle::Event;
use crate::policy::Action;
use crate::record::{Record, Task};
use crate::workspace::Reader;
use crate::workspace::upkeep::{require_accepted, require_trusted};
use crate::{Error, Result};

pub struct Request<'a> {
    /// What the lifecycle is asked for each task.
    pub event: Event,
    pub proof: &'a Proof,
    pub keep_open: bool,
}

impl Request<'_> {
    pub fn is_recheck(&self) -> bool {
        self.event == Event::Recheck
    }

    pub fn require_words(&self) -> Result<()> {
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

    /// Judges the tasks, and gives the checks that they need.
    pub fn admit(&self, reader: &Reader<'_>, candidates: &[Candidate]) -> Result<Vec<PlannedCheck>> {
        let together = candidates.iter().map(|candidate| candidate.task.path.as_str()).collect();
        let judge = reader.judge();
        for Candidate { task, document, .. } in candidates {
            gate::require_readable(task)?;
            if reader.workspace.is_agent() {
                require_permitted(reader, task, self.action(reader, &judge, task)?)?;
            }
            if !self.keep_open {
                gate::require_finished(&reader.index, task, document, &together)?;
            }
        }
        let tasks: Vec<&Record<Task>> = candidates.iter().map(|candidate| &candidate.task.record).collect();
        gate::plan_checks(&reader.layout.settings, &tasks, &self.proof.run)
    }

    fn action(&self, reader: &Reader<'_>, judge: &Judge<'_>, task: &Record<Task>) -> Result<Action> {
        if self.keep_open {
            return Ok(Action::RecordProgress);
        }
        if self.is_recheck() && judge.confirmation(task)?.is_ok() {
            return Ok(Action::Renew);
        }
        let has_checks = !gate::plan_checks(&reader.layout.settings, &[task], &self.proof.run)?.is_empty();
        Ok(Action::Close { has_evidence: has_checks || !self.proof.attest.is_empty() })
    }

    pub fn require_allowed_checks(
        &self,
        reader: &Reader<'_>,
        candidates: &[Candidate],
        planned: &[PlannedCheck],
    ) -> Result<()> {
        require_trusted(reader.workspace, planned)?;
        // Recording progress closes nothing, but its run would make the command the accepted one.
        require_accepted(reader, planned)?;
        for candidate in candidates {
            if reader.workspace.is_agent() && !self.keep_open {
                require_same_commands(reader, candidate, planned)?;
            }
            // A recheck that checks nothing would only wipe the stale mark.
            let (task, has_statement) = (&candidate.task, !self.proof.attest.is_empty());
            if self.is_recheck() && !has_statement && !planned.iter().any(|check| check.is_for(task)) {
                let message = format!("{} has no configured check to run again", task.id());
                return Err(Error::refused("NO_EVIDENCE", message).hint(hint!(
                    "Give one with `{}`, or a statement with `{}`. A command that history recorded is never run.",
                    call!("recheck {} --run COMMAND", task.id()),
                    call!("recheck {} --attest TEXT", task.id())
                )));
            }
        }
        Ok(())
    }
}

/// What a command from `--run` showed, an agent renews only with that command.
fn require_same_commands(reader: &Reader<'_>, candidate: &Candidate, planned: &[PlannedCheck]) -> Result<()> {
    let Some(previous) = &candidate.previous else { return Ok(()) };
    let (masker, id) = (reader.workspace.masker(), candidate.task.id());
    let is_planned = |command: &String| {
        planned.iter().any(|check| {
            check.is_for(&candidate.task) && CheckResult::planned(check, masker).command == *command
        })
    };
    let typed = previous.content().runs_for(previous.entry()).filter(|run| run.configured.is_none());
    let commands: Vec<&String> = typed.map(|run| &run.command).collect();
    let Some(missing) = commands.iter().find(|command| !is_planned(command)) else { return Ok(()) };
    let again =
        commands.iter().fold(call!("recheck {}", id), |call, command| call.with(call!("--run {}", command)));
    Err(Error::refused(
        "CHECK_CHANGED",
        format!("the evidence for {id} rests on `{missing}`, and only a person can put another in its place"),
    )
    .hint(hint!("Read that command, and if it is safe run it again: {}", again)))
}
