//! How autonomy has been used, as far as the records show.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{ApprovalState, ApprovalStatus};
use crate::Result;
use crate::history::Judge;
use crate::index::Entry;
use crate::record::{ActorName, Ref, Status, Task};
use crate::store::Layout;

const MAX_LISTED: usize = 50;

/// The tasks at one level of a scale, dropped ones aside.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    /// `None` for tasks that give no leverage.
    pub level: Option<u8>,
    pub tasks: usize,
    pub done: usize,
    /// Of all tasks, from 0 to 1.
    pub share: f64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Proposals {
    pub approved: usize,
    pub revised: usize,
    pub rejected: usize,
    pub waiting: usize,
}

/// One author's expected leverage against the impact that was reported.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LeverageByAuthor {
    pub author: String,
    pub tasks: usize,
    pub mean_leverage: f64,
    pub mean_impact: f64,
    pub misses: Vec<Miss>,
    pub misses_total: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Miss {
    pub id: String,
    pub leverage: u8,
    pub impact: u8,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutonomyReport {
    pub by_tier: Vec<Share>,
    pub by_leverage: Vec<Share>,
    /// The done tasks that an agent closed, or held when they were closed.
    pub done_by_agents: usize,
    /// Of those, the ones for which nothing was proposed.
    pub done_without_asking: usize,
    pub share_without_asking: Option<f64>,
    pub proposals: Proposals,
    pub leverage_by_author: Vec<LeverageByAuthor>,
    /// Tasks of tier 3 or 4 that were marked done by hand, with no approval.
    pub done_without_approval: Vec<Ref>,
    pub done_without_approval_total: usize,
}

fn ratio(part: usize, whole: usize) -> f64 {
    (part as f64 / whole.max(1) as f64 * 1000.0).round() / 1000.0
}

fn shares(counts: BTreeMap<Option<u8>, (usize, usize)>) -> Vec<Share> {
    let all = counts.values().map(|(tasks, _)| tasks).sum();
    counts
        .into_iter()
        .map(|(level, (tasks, done))| Share { level, tasks, done, share: ratio(tasks, all) })
        .collect()
}

impl AutonomyReport {
    pub fn of(layout: &Arc<Layout>, judge: &Judge<'_>, tasks: &[Entry<Task>]) -> Result<Self> {
        let mut report = Self::default();
        let (mut by_tier, mut by_leverage) = (BTreeMap::new(), BTreeMap::new());
        let mut by_author: BTreeMap<&str, Vec<Miss>> = BTreeMap::new();
        for entry in tasks {
            let (task, approval) = (&entry.detail, ApprovalStatus::of(layout, entry)?);
            let [approved, revised, rejected] = task.autonomy().verdicts;
            report.proposals.approved += approved;
            report.proposals.revised += revised;
            report.proposals.rejected += rejected;
            report.proposals.waiting += usize::from(task.status.is_open() && approval.awaits_person());
            if task.status == Status::Dropped {
                continue;
            }
            for (counts, level) in
                [(&mut by_tier, Some(approval.tier.level)), (&mut by_leverage, task.leverage)]
            {
                let (tasks, done) = counts.entry(level).or_insert((0, 0));
                (*tasks, *done) = (*tasks + 1, *done + usize::from(task.status == Status::Done));
            }
            if let Some((leverage, impact)) = task.leverage.zip(task.impact) {
                let outcome = Miss {
                    id: entry.id().to_owned(),
                    leverage,
                    impact,
                    reason: task.autonomy().impact_reason.clone(),
                };
                by_author.entry(entry.created_by.as_deref().unwrap_or("unsigned")).or_default().push(outcome);
            }
            if task.status == Status::Done {
                let closer = judge.confirmation(entry)?.ok().map(|closing| closing.content().author.clone());
                let is_agents = closer.iter().chain(&task.assignee).any(ActorName::is_agent);
                report.done_by_agents += usize::from(is_agents);
                report.done_without_asking += usize::from(
                    is_agents && task.autonomy().proposal.is_none() && task.autonomy().approval.is_none(),
                );
                if closer.is_none() && approval.tier.is_gated() && approval.state != ApprovalState::Approved {
                    report.done_without_approval.push(entry.to_ref());
                }
            }
        }
        report.share_without_asking =
            (report.done_by_agents > 0).then(|| ratio(report.done_without_asking, report.done_by_agents));
        report.done_without_approval.sort_by(|a, b| a.id.cmp(&b.id));
        report.done_without_approval_total = report.done_without_approval.len();
        report.done_without_approval.truncate(MAX_LISTED);
        let leverage_by_author =
            by_author.into_iter().map(|(author, outcomes)| LeverageByAuthor::of(author, outcomes)).collect();
        Ok(Self { by_tier: shares(by_tier), by_leverage: shares(by_leverage), leverage_by_author, ..report })
    }
}

impl LeverageByAuthor {
    fn of(author: &str, mut outcomes: Vec<Miss>) -> Self {
        let tasks = outcomes.len();
        let mean = |value: fn(&Miss) -> u8| {
            ratio(outcomes.iter().map(|outcome| usize::from(value(outcome))).sum(), tasks)
        };
        let (mean_leverage, mean_impact) = (mean(|outcome| outcome.leverage), mean(|outcome| outcome.impact));
        outcomes.retain(|outcome| outcome.leverage != outcome.impact);
        outcomes.sort_by(|a, b| {
            (b.leverage.abs_diff(b.impact), &a.id).cmp(&(a.leverage.abs_diff(a.impact), &b.id))
        });
        Self {
            author: author.to_owned(),
            tasks,
            mean_leverage,
            mean_impact,
            misses_total: outcomes.len(),
            misses: outcomes.into_iter().take(MAX_LISTED).collect(),
        }
    }
}
