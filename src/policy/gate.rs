//! The one gate that an agent passes to start, stage or close a task.

use super::{ApprovalState, ApprovalStatus};
use crate::hint::{Call, call, hint};
use crate::record::{Actor, Record, Status, Task};
use crate::store::Settings;
use crate::store::policy_settings::{Checkpointers, PolicySettings};
use crate::{Error, Result};

/// How far from the leverage an impact needs a reason. Asking at every miss would teach agents to
/// repeat the leverage.
const SURPRISE: u8 = 2;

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
    let (missing, retry) = match action {
        Action::Stage { keeps_open: false } => (Vec::from_iter(lack_of_impact(task)), call!("stage {}", id)),
        Action::Close { has_evidence } => (lacks(task, approval, has_evidence), call!("done {}", id)),
        _ => return Ok(()),
    };
    let Some(first) = missing.first() else { return Ok(()) };
    let needs: Vec<String> = missing.iter().map(Lack::describe).collect();
    Err(Error::refused(first.code(), format!("{id} {}", needs.join("; and it ")))
        .hint(missing.iter().fold(retry, |call, lack| call.with(lack.option(true)))))
}

/// What an agent has yet to say, to close a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lack {
    Provenance { tier: u8 },
    Evidence { tier: u8 },
    Impact { leverage: u8 },
    Reason { leverage: u8, impact: u8 },
}

impl Lack {
    fn code(&self) -> &'static str {
        match self {
            Self::Provenance { .. } => "PROVENANCE_REQUIRED",
            Self::Evidence { .. } => "EVIDENCE_REQUIRED",
            Self::Impact { .. } | Self::Reason { .. } => "IMPACT_REQUIRED",
        }
    }

    /// It follows the task's id.
    pub fn describe(&self) -> String {
        match self {
            Self::Provenance { tier } => {
                format!("is tier {tier}, so it needs the rule, note or request that was followed")
            }
            Self::Evidence { tier } => format!(
                "is tier {tier} and names no check, so it needs a command to run, or an attestation of what was seen"
            ),
            Self::Impact { leverage } => format!(
                "was expected to have leverage {leverage}, so it needs its impact from 1 to 5, with `because` if that is {SURPRISE} or more away"
            ),
            Self::Reason { leverage, impact } => {
                format!("was expected to have leverage {leverage} and had {impact}, so it needs the reason")
            }
        }
    }

    pub fn option(&self, has_shell: bool) -> Call {
        match self {
            Self::Provenance { .. } => call!("--provenance TEXT"),
            Self::Evidence { .. } if has_shell => call!("--run COMMAND"),
            Self::Evidence { .. } => call!("--attest TEXT"),
            Self::Impact { .. } => call!("--impact N"),
            Self::Reason { .. } => call!("--because TEXT"),
        }
    }
}

/// From tier 2, closing says what the work followed and what shows that it is done.
pub fn lacks(task: &Record<Task>, approval: &ApprovalStatus, has_evidence: bool) -> Vec<Lack> {
    let (tier, mut missing) = (approval.tier.level, Vec::new());
    let has_provenance =
        task.detail.autonomy().provenance.is_some() || approval.state == ApprovalState::Approved;
    if tier > 1 && !has_provenance {
        missing.push(Lack::Provenance { tier });
    }
    if tier > 1 && !has_evidence {
        missing.push(Lack::Evidence { tier });
    }
    missing.extend(lack_of_impact(task));
    missing
}

fn lack_of_impact(record: &Record<Task>) -> Option<Lack> {
    let (task, leverage) = (&record.detail, record.detail.leverage?);
    let Some(impact) = task.impact else { return Some(Lack::Impact { leverage }) };
    (impact.abs_diff(leverage) >= SURPRISE && task.autonomy().impact_reason.is_none())
        .then_some(Lack::Reason { leverage, impact })
}

/// The call with which an agent finishes a task, with all that the gate will ask for. `None` if its
/// part is over.
pub fn closing_call(
    settings: &Settings,
    record: &Record<Task>,
    approval: &ApprovalStatus,
    has_shell: bool,
) -> Option<Call> {
    let task = &record.detail;
    let may_close = settings.policy.checkpoint == Checkpointers::Anyone;
    if !may_close && task.status == Status::Staged {
        return None;
    }
    let call = if may_close { call!("done {}", record.id()) } else { call!("stage {}", record.id()) };
    let has_checks = !task.checks.is_empty() || settings.checks.values().any(|check| check.always);
    let missing = lacks(record, approval, has_checks || !may_close);
    Some(missing.iter().fold(call, |call, lack| call.with(lack.option(has_shell))))
}
