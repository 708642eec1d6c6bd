//! A task's effective tier, and where its approval stands.

use std::sync::Arc;

use serde::Serialize;

use crate::Result;
use crate::record::Record;
use crate::record::approval::Verdict;
use crate::record::digest::digest;
use crate::record::text::clip;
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
    pub(super) fn declared(layout: &Layout, task: &Record) -> Self {
        let (level, reason) = match task.task().tier {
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
    pub fn effective(layout: &Arc<Layout>, task: &Record) -> Result<Self> {
        let mut tier = Self::declared(layout, task);
        let leverage = task.task().leverage.unwrap_or(0);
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
pub enum State {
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
pub struct Standing {
    pub tier: Tier,
    pub state: State,
    /// The digest of what a verdict given now would be about.
    pub binding: String,
}

impl Standing {
    pub fn of(layout: &Arc<Layout>, task: &Record) -> Result<Self> {
        let (tier, mandate) = (Tier::effective(layout, task)?, task.task().mandate());
        let proposed = mandate.proposal.as_ref().map(|proposal| proposal.lines());
        let binding = digest(crate::record::text::json(&(proposed, &task.task().goal, tier.level)));
        let state = match mandate
            .approval
            .as_ref()
            .map(|approval| (approval.verdict, approval.binds.as_ref() == Some(&binding)))
        {
            Some((Verdict::Rejected, _)) => State::Rejected,
            Some((Verdict::Revised, _)) => State::Revised,
            Some((Verdict::Approved, true)) => State::Approved,
            Some((Verdict::Approved, false)) if tier.is_gated() => State::Voided,
            None if mandate.proposal.is_some() => State::Waiting,
            None if tier.is_gated() => State::NeedsProposal,
            _ => State::NotNeeded,
        };
        Ok(Self { tier, state, binding })
    }

    /// Whether an agent may work on the task. Asking about routine work doesn't make it wait.
    pub fn is_cleared(&self) -> bool {
        self.state == State::Approved || (!self.tier.is_gated() && self.state != State::Rejected)
    }

    pub fn awaits_person(&self) -> bool {
        matches!(self.state, State::Waiting | State::Voided)
    }

    /// Where it stands, to follow the task's name.
    pub fn describe(&self, task: &Record) -> String {
        let mandate = task.task().mandate();
        let approval = mandate.approval.as_ref();
        let by = approval
            .and_then(|approval| approval.by.as_deref())
            .map_or("a person", crate::record::actor::bare_name);
        let words = approval.map(|approval| approval.describe(mandate.proposal.as_ref())).unwrap_or_default();
        let words = if words.is_empty() { words } else { format!(": {}", clip(&words, 400)) };
        match self.state {
            State::NotNeeded => "needs no approval".to_owned(),
            State::NeedsProposal => "needs a proposal and a person's approval".to_owned(),
            State::Waiting => "waits for a person's decision".to_owned(),
            State::Voided => {
                "waits for a person again: its proposal, goal or tier has changed since it was approved"
                    .to_owned()
            }
            State::Revised => format!("was sent back by {by}{words}"),
            State::Rejected => format!("was rejected by {by}{words}"),
            State::Approved => format!("was approved by {by}{words}"),
        }
    }

    /// What an agent can do about it.
    pub fn advice(&self, task: &Record) -> String {
        let id = task.shell_id();
        match self.state {
            State::Waiting | State::Voided => {
                format!("A person decides with `galpi approve {id}`. Meanwhile take other work: galpi next")
            }
            State::Rejected => "Only a person can reopen it. Take other work: galpi next".to_owned(),
            _ if self.tier.level == 4 => {
                format!("Put the question in one sentence: {}", self.proposal_command(task))
            }
            _ => format!("Offer two or three ways: {}", self.proposal_command(task)),
        }
    }

    pub fn proposal_command(&self, task: &Record) -> String {
        format!(
            "galpi propose {} {}",
            task.shell_id(),
            if self.tier.level == 4 { "--summary TEXT" } else { "--option A --option B --recommend 1" }
        )
    }
}
