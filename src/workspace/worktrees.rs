//! The other git worktrees of this workspace: what they hold, and what waits in them.
//!
//! A claim is nothing but the task's file in the worktree where it was started, so it can't
//! outlive that worktree or disagree with it.

use std::path::PathBuf;

use serde::Serialize;

use super::{Options, Page, Workspace};
use crate::Result;
use crate::index::Role;
use crate::record::name::{fold, shell_word};
use crate::record::{Kind, Record, Ref, Status};
use crate::store::SETTINGS_FILE;
use crate::store::git::Repository;

pub(super) struct Sibling {
    /// Git's name for the worktree. The main one has none.
    name: Option<String>,
    workspace: Workspace,
}

/// Proposals that wait in another worktree.
#[derive(Debug, Clone, Serialize)]
pub struct Elsewhere {
    pub folder: PathBuf,
    pub tasks: Vec<Ref>,
    pub command: String,
}

impl Workspace {
    pub(super) fn repository(&self) -> Option<&Repository> {
        self.repository.get_or_init(|| Repository::find(&self.layout.root)).as_ref()
    }

    /// A worktree whose settings can't be read is passed over: it mustn't stop work in the others.
    pub(super) fn siblings(&self) -> Vec<Sibling> {
        let others = self
            .repository()
            .map(|repository| repository.other_worktrees(&self.layout.root))
            .unwrap_or_default();
        let open = |(name, folder): (Option<String>, PathBuf)| {
            Some(Sibling {
                name,
                workspace: Workspace::open(Options { folder, ..self.options.clone() }).ok()?,
            })
        };
        others
            .into_iter()
            .filter(|(_, folder)| folder.join(SETTINGS_FILE).is_file())
            .filter_map(open)
            .collect()
    }

    /// Who has taken `task` in another worktree, and where. That includes having closed it there,
    /// until the checkpoint has been merged here.
    pub(super) fn claim_on(&self, siblings: &[Sibling], task: &Record) -> Result<Option<String>> {
        for Sibling { name, workspace } in siblings {
            let by_id = task
                .own_id
                .as_ref()
                .map(|id| workspace.index.with_name(&[Kind::Task], Role::Id, &fold(id)))
                .transpose()?
                .and_then(|mut found| found.pop());
            let Some(copy) =
                by_id.map_or_else(|| workspace.index.at_path(&task.path), |copy| Ok(Some(copy)))?
            else {
                continue;
            };
            // What a worktree merely inherited through git was claimed in another.
            let Some(theirs) = copy.as_task().filter(|theirs| theirs.worktree == *name) else { continue };
            let verb = match (theirs.status, &theirs.checkpoint) {
                (Status::Active | Status::Staged, _) => "is held",
                (Status::Done, Some(id))
                    if !self.index.has_name(Kind::Checkpoint, Role::Id, &fold(id))? =>
                {
                    "was closed"
                }
                _ => continue,
            };
            return Ok(Some(format!(
                "{verb} by {} in the worktree {}",
                theirs.holder().map_or("someone", String::as_str),
                workspace.layout.root.display()
            )));
        }
        Ok(None)
    }

    /// Proposals that this worktree doesn't have itself.
    pub(super) fn approvals_elsewhere(&self, siblings: &[Sibling]) -> Result<Vec<Elsewhere>> {
        let mut found = Vec::new();
        for Sibling { workspace, .. } in siblings {
            let mut tasks = Vec::new();
            for pending in workspace.pending_approvals(Page::default())?.approvals {
                let here = self.index.referenced(Kind::Task, &pending.record.id)?;
                tasks.extend(
                    here.iter()
                        .all(|task| task.task().mandate().proposal.as_ref() != Some(&pending.proposal))
                        .then_some(pending.record),
                );
            }
            let folder = workspace.layout.root.clone();
            found.extend((!tasks.is_empty()).then(|| Elsewhere {
                command: format!("galpi -C {} approvals", shell_word(&folder.to_string_lossy())),
                folder,
                tasks,
            }));
        }
        Ok(found)
    }
}
