//! The one gate that an agent passes to start, stage or close a task.

use std::sync::Arc;

use super::Standing;
use crate::index::{Entry, Index};
use crate::plan::{Agenda, Candidate};
use crate::record::{Actor, Record};
use crate::store::Layout;
use crate::store::policy_settings::Checkpointers;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Start,
    /// With `keeps_open`, for a checkpoint of progress, when the task's worth can't be told yet.
    Stage {
        keeps_open: bool,
    },
    RecordProgress,
    /// `has_evidence` says whether a check or an attestation goes with it.
    Close {
        has_evidence: bool,
    },
    /// A new checkpoint for a task that one has closed already.
    Renew,
}

/// `what` completes "only a person can …".
pub fn require_person(agent: Option<&Actor>, what: &str, command: &str) -> Result<()> {
    match agent {
        None => Ok(()),
        Some(agent) => {
            Err(Error::refused("PEOPLE_ONLY", format!("only a person can {what}, and the caller is {agent}"))
                .hint(format!("Ask a person to run `{command}`.")))
        }
    }
}

/// The best ready task that the caller may start. An agent passes over those that need a person.
pub fn next_task(
    layout: &Arc<Layout>,
    index: &Index,
    agenda: &Agenda,
    caller: &Actor,
    is_free: &dyn Fn(&Entry) -> bool,
) -> Result<Option<Candidate>> {
    agenda.next_for(index, caller, |task| {
        permit(layout, Some(caller).filter(|caller| caller.is_agent), task, Action::Start).is_ok()
            && is_free(task)
    })
}

/// `task` is as it would be afterwards, with whatever the same command declares.
pub fn permit(layout: &Arc<Layout>, agent: Option<&Actor>, task: &Record, action: Action) -> Result<()> {
    if agent.is_none() {
        return Ok(());
    }
    // What can't be read might be its tier.
    crate::history::gate::require_readable(task)?;
    let (standing, id) = (Standing::of(layout, task)?, task.shell_id());
    if action != Action::Renew && !standing.is_cleared() {
        let message = format!(
            "{} is tier {} because {}, and it {}",
            task.id(),
            standing.tier.level,
            standing.tier.reason,
            standing.describe(task)
        );
        return Err(Error::refused("APPROVAL_REQUIRED", message)
            .hint(standing.advice(task))
            .detail("id", task.id())
            .detail("effectiveTier", standing.tier.level)
            .detail("state", standing.state));
    }
    let makes_checkpoint = matches!(action, Action::RecordProgress | Action::Close { .. } | Action::Renew);
    if makes_checkpoint && layout.settings.policy.checkpoint == Checkpointers::People {
        let hint = format!("Stage it with `galpi stage {id}`, and a person runs `galpi checkpoint`.");
        require_person(agent, "make a checkpoint in this workspace", "").map_err(|error| error.hint(hint))?;
    }
    let mandate = task.task().mandate();
    match action {
        Action::Stage { keeps_open: false } => require_impact(task),
        Action::Close { .. } if standing.tier.level > 1 && mandate.provenance.is_none() => Err(Error::refused("PROVENANCE_REQUIRED", format!("{} is tier {}, so closing it needs the rule, note or request that was followed", task.id(), standing.tier.level))
            .hint(format!("Add --provenance TEXT to `galpi stage {id}` or `galpi done {id}`."))),
        Action::Close { has_evidence: false } if standing.tier.level > 1 => Err(Error::refused("EVIDENCE_REQUIRED", format!("{} is tier {} and names no check, so closing it needs other evidence", task.id(), standing.tier.level))
            .hint(format!("Add --run COMMAND, or --attest TEXT for what was seen; or name a check: galpi set {id} checks+=NAME"))),
        Action::Close { .. } => require_impact(task),
        _ => Ok(()),
    }
}

fn require_impact(record: &Record) -> Result<()> {
    let task = record.task();
    let Some(leverage) = task.leverage else { return Ok(()) };
    let message = match task.impact {
        None => {
            format!("{} was expected to have leverage {leverage}; say what it turned out to be", record.id())
        }
        Some(impact) if impact != leverage && task.mandate().impact_reason.is_none() => {
            format!("{} was expected to have leverage {leverage} and had {impact}; say why", record.id())
        }
        Some(_) => return Ok(()),
    };
    Err(Error::refused("IMPACT_REQUIRED", message)
        .hint(format!("Add --impact N (1 to 5), and --because TEXT if that isn't {leverage}.")))
}

/// The command with which an agent finishes a task, with all that the gate will ask for. `None` if
/// its part is over.
pub fn closing_command(layout: &Layout, record: &Record, standing: &Standing) -> Option<String> {
    let (task, settings) = (record.task(), &layout.settings);
    let may_close = settings.policy.checkpoint == Checkpointers::Anyone;
    let has_checks = !task.checks.is_empty() || settings.checks.values().any(|check| check.always);
    let flags = [
        (standing.tier.level > 1 && task.mandate().provenance.is_none(), " --provenance TEXT"),
        (task.leverage.is_some() && task.impact.is_none(), " --impact N"),
        (may_close && standing.tier.level > 1 && !has_checks, " --run COMMAND"),
    ];
    let flags: String = flags.iter().filter(|(is_needed, _)| *is_needed).map(|(_, flag)| *flag).collect();
    (may_close || task.status != crate::record::Status::Staged)
        .then(|| format!("galpi {} {}{flags}", if may_close { "done" } else { "stage" }, record.shell_id()))
}
