//! The proposals that wait for a person, here and in the other worktrees.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::approved::{self, ChangedLine};
use crate::Result;
use crate::hint::call;
use crate::index::{Entry, Index, Mark, OnlyKind};
use crate::policy::{ApprovalState, ApprovalStatus};
use crate::record::approval::{Approval, Proposal};
use crate::record::{Kind, Ref, Task};
use crate::store::Layout;
use crate::workspace::{Page, Reader};

/// A proposal that waits for a person.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    #[serde(flatten)]
    pub record: Ref,
    pub effective_tier: u8,
    pub tier_reason: String,
    pub state: ApprovalState,
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The digest of the proposal, the goal and the tier as they are now.
    pub binding: String,
    /// The verdict so far. For a proposal that waits, it is an approval that no longer holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangedLine>,
}

impl Pending {
    fn new(task: &Entry<Task>, status: ApprovalStatus) -> Self {
        Self {
            record: task.to_ref(),
            effective_tier: status.tier.level,
            tier_reason: status.tier.reason,
            state: status.state,
            proposal: task.detail.autonomy().proposal.clone().unwrap_or_default(),
            binding: status.binding,
            approval: task.detail.autonomy().approval.clone(),
            changes: Vec::new(),
        }
    }
}

/// One task's proposal, waiting or not, with what has changed since it was approved.
pub fn proposal_of(reader: &Reader<'_>, name: &str) -> Result<Pending> {
    let task = reader.find::<Task>(name)?;
    let mut pending = Pending::new(&task, ApprovalStatus::of(reader.layout, &task)?);
    if pending.state == ApprovalState::Voided {
        pending.changes = approved::changes(reader, &task, pending.effective_tier)?;
    }
    Ok(pending)
}

/// Proposals that wait in another worktree.
#[derive(Debug, Clone, Serialize)]
pub struct Elsewhere {
    pub folder: PathBuf,
    pub tasks: Vec<Ref>,
    pub command: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Approvals {
    pub approvals: Vec<Pending>,
    pub total: usize,
    pub elsewhere: Vec<Elsewhere>,
}

/// The oldest first.
pub fn approvals(reader: &Reader<'_>, page: Page) -> Result<Approvals> {
    let pending = pending_in(reader.layout, &reader.index)?;
    Ok(Approvals {
        total: pending.len(),
        approvals: page.of(pending).collect(),
        elsewhere: approvals_elsewhere(reader)?,
    })
}

fn pending_in(layout: &Arc<Layout>, index: &Index) -> Result<Vec<Pending>> {
    let mut pending = Vec::new();
    for task in index.marked(Kind::Task, Mark::OpenWithProposal)?.only::<Task>() {
        let approval = ApprovalStatus::of(layout, &task)?;
        if approval.awaits_person() && task.detail.status.is_open() && !task.archived {
            pending.push(Pending::new(&task, approval));
        }
    }
    pending.sort_by_cached_key(|one| {
        one.proposal.time.as_ref().and_then(|time| time.parse::<jiff::Timestamp>().ok())
    });
    Ok(pending)
}

/// Proposals that this worktree doesn't have itself.
pub fn approvals_elsewhere(reader: &Reader<'_>) -> Result<Vec<Elsewhere>> {
    let mut found = Vec::new();
    for (_, there) in reader.workspace.worktrees.others(&reader.workspace.options) {
        let mut tasks = Vec::new();
        for pending in pending_in(&there.layout, &there.indexes.look())? {
            let ours = reader.index.referenced::<Task>(&pending.record.id)?;
            if ours.is_none_or(|task| task.detail.autonomy().proposal != Some(pending.proposal)) {
                tasks.push(pending.record);
            }
        }
        if !tasks.is_empty() {
            let folder = there.layout.root.clone();
            found.push(Elsewhere {
                command: call!("-C {} approvals", folder.display()).to_string(),
                folder,
                tasks,
            });
        }
    }
    Ok(found)
}
