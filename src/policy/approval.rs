//! A task's effective tier, and where its approval stands.

use std::sync::Arc;

use serde::Serialize;

use crate::Result;
use crate::hint::{Call, Hint, call, hint};
use crate::record::approval::Verdict;
use crate::record::digest::digest;
use crate::record::text::clip;
use crate::record::{ActorName, Record, Task};
use crate::store::Layout;
use crate::store::patterns::{Pattern, covered_files};

/// From this tier on, a person decides.
const FIRST_GATED: u8 = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tier {
    pub level: u8,
    pub reason: String,
}

impl Tier {
    /// The tier that a task declares, or has for want of one.
    pub(super) fn declared(layout: &Layout, task: &Record<Task>) -> Self {
        let (level, reason) = match task.detail.tier {
            Some(tier) => (tier, "it is declared"),
            None if task.is_by_agent() => {
                (FIRST_GATED, "an agent's task that declares no tier counts as uncertain")
            }
            None => {
                (layout.settings.policy.default_tier.0, "a person's task that declares no tier is a request")
            }
        };
        Self { level, reason: reason.to_owned() }
    }

    /// The highest of the declared tier, the floor from leverage, and the rules for its files.
    pub fn effective(layout: &Arc<Layout>, task: &Record<Task>) -> Result<Self> {
        let mut tier = Self::declared(layout, task);
        let leverage = task.detail.leverage.unwrap_or(0);
        let floor = [0, 0, 0, 2, 3, 3][usize::from(leverage)];
        if floor > tier.level {
            tier = Self { level: floor, reason: format!("its leverage is {leverage}") };
        }
        let own: Vec<Pattern> = task.files.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
        let mut covered: Option<Vec<String>> = None;
        for (rule, level) in &layout.settings.policy.paths {
            if *level <= tier.level {
                continue;
            }
            // The patterns say so for files that don't exist yet; two globs meet only in real files.
            let mut found =
                own.iter().find(|pattern| pattern.overlaps(rule)).map(|pattern| pattern.as_str().to_owned());
            if found.is_none() && covered.is_none() {
                let wide: Vec<Pattern> = own
                    .iter()
                    .filter(|pattern| !layout.absolute(pattern.as_str()).is_file())
                    .cloned()
                    .collect();
                covered = Some(covered_files(layout, &wide)?);
            }
            found = found.or_else(|| covered.iter().flatten().find(|path| rule.matches(path)).cloned());
            if let Some(path) = found {
                tier = Self {
                    level: *level,
                    reason: format!("{path} falls under `{}` in [policy.paths]", rule.as_str()),
                };
            }
        }
        Ok(tier)
    }

    pub fn is_gated(&self) -> bool {
        self.level >= FIRST_GATED
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    NotNeeded,
    NeedsProposal,
    Waiting,
    /// It was approved, but the proposal, the goal or the tier has changed since.
    Voided,
    Revised,
    Rejected,
    Approved,
}

#[derive(Debug, Clone)]
pub struct ApprovalStatus {
    pub tier: Tier,
    pub state: ApprovalState,
    /// The digest of what a verdict given now would be about.
    pub binding: String,
}

impl ApprovalStatus {
    pub fn of(layout: &Arc<Layout>, task: &Record<Task>) -> Result<Self> {
        let (tier, autonomy) = (Tier::effective(layout, task)?, task.detail.autonomy());
        let proposed = autonomy.proposal.as_ref().map(|proposal| proposal.lines());
        let bind = |goal: &String| digest(crate::record::text::json(&(&proposed, goal, tier.level)));
        let binding = bind(&task.detail.goal.digest);
        let holds = |binds: &String| task.detail.goal.digests().any(|goal| bind(goal) == *binds);
        let state = match autonomy
            .approval
            .as_ref()
            .map(|approval| (approval.verdict, approval.binds.as_ref().is_some_and(holds)))
        {
            Some((Verdict::Rejected, _)) => ApprovalState::Rejected,
            Some((Verdict::Revised, _)) => ApprovalState::Revised,
            Some((Verdict::Approved, true)) => ApprovalState::Approved,
            Some((Verdict::Approved, false)) if tier.is_gated() => ApprovalState::Voided,
            None if autonomy.proposal.is_some() => ApprovalState::Waiting,
            None if tier.is_gated() => ApprovalState::NeedsProposal,
            _ => ApprovalState::NotNeeded,
        };
        Ok(Self { tier, state, binding })
    }

    /// Whether an agent may work on the task. Asking about routine work doesn't make it wait.
    pub fn is_cleared(&self) -> bool {
        self.state == ApprovalState::Approved
            || (!self.tier.is_gated() && self.state != ApprovalState::Rejected)
    }

    pub fn awaits_person(&self) -> bool {
        matches!(self.state, ApprovalState::Waiting | ApprovalState::Voided)
    }

    /// Where it stands, to follow the task's name.
    pub fn describe(&self, task: &Record<Task>) -> String {
        let autonomy = task.detail.autonomy();
        let approval = autonomy.approval.as_ref();
        let by = approval.and_then(|approval| approval.by.as_ref()).map_or("a person", ActorName::bare);
        let words =
            approval.map(|approval| approval.describe(autonomy.proposal.as_ref())).unwrap_or_default();
        let words = if words.is_empty() { words } else { format!(": {}", clip(&words, 400)) };
        match self.state {
            ApprovalState::NotNeeded => "needs no approval".to_owned(),
            ApprovalState::NeedsProposal => "needs a proposal and a person's approval".to_owned(),
            ApprovalState::Waiting => "waits for a person's decision".to_owned(),
            ApprovalState::Voided => {
                "waits for a person again: its proposal, goal or tier has changed since it was approved"
                    .to_owned()
            }
            ApprovalState::Revised => format!("was sent back by {by}{words}"),
            ApprovalState::Rejected => format!("was rejected by {by}{words}"),
            ApprovalState::Approved => format!("was approved by {by}{words}"),
        }
    }

    /// What an agent can do about it.
    pub fn advice(&self, task: &Record<Task>) -> Hint {
        match self.state {
            ApprovalState::Waiting | ApprovalState::Voided => hint!(
                "A person decides with `{}`. Meanwhile take other work: {}",
                call!("approve {}", task.id()),
                call!("next")
            ),
            ApprovalState::Rejected => {
                hint!("Only a person can reopen it. Take other work: {}", call!("next"))
            }
            _ if self.tier.level == 4 => {
                hint!("Put the question in one sentence: {}", self.proposal_call(task))
            }
            _ => hint!("Offer two or three ways: {}", self.proposal_call(task)),
        }
    }

    pub fn proposal_call(&self, task: &Record<Task>) -> Call {
        if self.tier.level == 4 {
            call!("propose {} --summary TEXT", task.id())
        } else {
            call!("propose {} --option A --option B --recommend 1", task.id())
        }
    }
}
