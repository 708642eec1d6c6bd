//! The one gate that an agent passes to start, stage or close a task.

use super::ApprovalStatus;
use crate::hint::{Call, call, hint};
use crate::record::{Actor, Record, Status, Task};
use crate::store::Settings;
use crate::store::policy_settings::{Checkpointers, PolicySettings};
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
pub fn require_person(agent: Option<&Actor>, what: &str, call: Call) -> Result<()> {
    let Some(agent) = agent else { return Ok(()) };
    Err(Error::refused("PEOPLE_ONLY", format!("only a person can {what}, and the caller is {agent}"))
        .hint(format!("Ask a person to run `{call}`.")))
}

/// Holds an agent to the policy. `task` is as it would be afterwards, with whatever the same
/// command declares.
pub fn permit(
    policy: &PolicySettings,
    approval: &ApprovalStatus,
    task: &Record<Task>,
    action: Action,
) -> Result<()> {
    // What can't be read might be its tier.
    crate::history::gate::require_readable(task)?;
    let (id, tier) = (task.id(), &approval.tier);
    if action != Action::Renew && !approval.is_cleared() {
        let message = format!(
            "{id} is tier {} because {}, and it {}",
            tier.level,
            tier.reason,
            approval.describe(task)
        );
        return Err(Error::refused("APPROVAL_REQUIRED", message)
            .hint(approval.advice(task))
            .detail("id", id)
            .detail("effectiveTier", tier.level)
            .detail("state", approval.state));
    }
    let makes_checkpoint = matches!(action, Action::RecordProgress | Action::Close { .. } | Action::Renew);
    if makes_checkpoint && policy.checkpoint == Checkpointers::People {
        return Err(Error::refused("PEOPLE_ONLY", "only a person can make a checkpoint in this workspace")
            .hint(hint!(
                "Stage it with `{}`, and a person runs `galpi checkpoint`.",
                call!("stage {}", id)
            )));
    }
    match action {
        Action::Stage { keeps_open: false } => require_impact(task, call!("stage {}", id)),
        Action::Close { has_evidence } => {
            require_grounds(task, tier.level, has_evidence)?;
            require_impact(task, call!("done {}", id))
        }
        _ => Ok(()),
    }
}

/// From tier 2, closing says what the work followed and what shows that it is done.
fn require_grounds(task: &Record<Task>, tier: u8, has_evidence: bool) -> Result<()> {
    let id = task.id();
    if tier == 1 {
        return Ok(());
    }
    if task.detail.autonomy().provenance.is_none() {
        let message =
            format!("{id} is tier {tier}, so closing it needs the rule, note or request that was followed");
        let (done, stage) = (call!("done {} --provenance TEXT", id), call!("stage {} --provenance TEXT", id));
        return Err(Error::refused("PROVENANCE_REQUIRED", message).hint(hint!(
            "Give it with `{}` or `{}`.",
            done,
            stage
        )));
    }
    if !has_evidence {
        let message = format!("{id} is tier {tier} and names no check, so closing it needs other evidence");
        return Err(Error::refused("EVIDENCE_REQUIRED", message).hint(hint!(
            "Run a command with `{}`, say what was seen with `{}`, or name a check: {}",
            call!("done {} --run COMMAND", id),
            call!("done {} --attest TEXT", id),
            call!("set {} checks+=NAME", id)
        )));
    }
    Ok(())
}

fn require_impact(record: &Record<Task>, retry: Call) -> Result<()> {
    let task = &record.detail;
    let Some(leverage) = task.leverage else { return Ok(()) };
    let message = match task.impact {
        None => {
            format!("{} was expected to have leverage {leverage}; say what it turned out to be", record.id())
        }
        Some(impact) if impact != leverage && task.autonomy().impact_reason.is_none() => {
            format!("{} was expected to have leverage {leverage} and had {impact}; say why", record.id())
        }
        Some(_) => return Ok(()),
    };
    Err(Error::refused("IMPACT_REQUIRED", message).hint(hint!(
        "Give the impact from 1 to 5, and the reason if that isn't {}: {}",
        leverage.to_string(),
        retry.with(call!("--impact N --because TEXT"))
    )))
}

/// The call with which an agent finishes a task, with all that the gate will ask for. `None` if its
/// part is over.
pub fn closing_call(
    settings: &Settings,
    record: &Record<Task>,
    approval: &ApprovalStatus,
    has_shell: bool,
) -> Option<Call> {
    let (task, needs_grounds) = (&record.detail, approval.tier.level > 1);
    let may_close = settings.policy.checkpoint == Checkpointers::Anyone;
    if !may_close && task.status == Status::Staged {
        return None;
    }
    let mut call = if may_close { call!("done {}", record.id()) } else { call!("stage {}", record.id()) };
    if needs_grounds && task.autonomy().provenance.is_none() {
        call = call.with(call!("--provenance TEXT"));
    }
    if task.leverage.is_some() && task.impact.is_none() {
        call = call.with(call!("--impact N"));
    }
    let has_checks = !task.checks.is_empty() || settings.checks.values().any(|check| check.always);
    if may_close && needs_grounds && !has_checks {
        call = call.with(if has_shell { call!("--run COMMAND") } else { call!("--attest TEXT") });
    }
    Some(call)
}
