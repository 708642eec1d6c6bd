//! What a person allows a workspace: to reach outside its folder, and to run checks for a caller
//! who could not run them itself.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::Workspace;
use crate::hint::call;
use crate::history::gate::PlannedCheck;
use crate::policy::require_person;
use crate::record::Kind;
use crate::record::digest::{Hasher, digest};
use crate::store::{self, platform};
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize)]
pub struct Trusted {
    /// Each check's command.
    pub checks: BTreeMap<String, String>,
    /// Of all those commands. `GALPI_TRUST` takes it.
    pub digest: String,
    /// Places outside the workspace that its settings and symlinks lead to.
    pub paths: Vec<PathBuf>,
    pub trusted: bool,
}

#[derive(Debug, Clone, Copy, Default, Args)]
pub struct Trust {
    /// Only show what would be trusted
    #[arg(long, conflicts_with = "revoke")]
    pub dry_run: bool,
    /// Withdraw all trust from this workspace
    #[arg(long)]
    pub revoke: bool,
}

impl Trust {
    pub fn run(self, workspace: &Workspace) -> Result<Trusted> {
        let (layout, checks) = (workspace.layout(), check_commands(workspace));
        let mut outside = workspace.read().index.folder_problems(&Kind::ALL)?;
        outside.retain(|problem| problem.code == "UNTRUSTED_PATH");
        let asked: Vec<PathBuf> = outside
            .iter()
            .filter_map(|problem| platform::resolve(&layout.absolute(&problem.path)).ok())
            .collect();
        let mut trusted = asked.is_empty() && checks.values().all(|command| is_trusted(workspace, command));
        let mut trust = layout.trust.clone();
        trust.commands = checks.values().map(digest).collect();
        trust.paths.extend(asked);
        trust.paths.sort();
        trust.paths.dedup();
        if self.revoke {
            in_every_worktree(workspace).try_for_each(|trust| trust.withdrawn().save())?;
            trusted = false;
        } else if !self.dry_run {
            require_person(workspace.agent(), "trust a workspace", call!("trust"))?;
            trust.save()?;
            trusted = true;
        }
        Ok(Trusted { digest: digest_of_all(&checks), checks, paths: trust.paths, trusted })
    }
}

pub fn require_trusted(workspace: &Workspace, checks: &[PlannedCheck]) -> Result<()> {
    if !workspace.options.needs_trust {
        return Ok(());
    }
    let Some(check) =
        checks.iter().find(|check| !check.is_configured || !is_trusted(workspace, &check.command))
    else {
        return Ok(());
    };
    let message = format!("no person has accepted the command of check `{}` as it now reads", check.name);
    Err(Error::refused("TRUST_REQUIRED", message)
        .hint("Ask a person to run `galpi trust` in this workspace. Nothing was run."))
}

fn check_commands(workspace: &Workspace) -> BTreeMap<String, String> {
    workspace.layout().settings.checks.iter().map(|(name, check)| (name.clone(), check.run.clone())).collect()
}

fn digest_of_all(checks: &BTreeMap<String, String>) -> String {
    Hasher::default().update(crate::record::text::json(checks).as_bytes()).full_hash()
}

/// What a person has allowed in each of the repository's worktrees, this one first.
fn in_every_worktree(workspace: &Workspace) -> impl Iterator<Item = store::trust::Trust> {
    let others = workspace.worktrees.other_roots().into_iter();
    let load = |root: PathBuf| store::trust::Trust::load(&root, &workspace.options.environment);
    std::iter::once(workspace.layout().trust.clone()).chain(others.map(load))
}

/// Worktrees share their trust, for the very same commands.
fn is_trusted(workspace: &Workspace, command: &str) -> bool {
    let all = digest_of_all(&check_commands(workspace));
    let given = workspace.options.environment.get("GALPI_TRUST").unwrap_or_default();
    given.split(',').any(|one| one.trim() == all)
        || in_every_worktree(workspace).any(|trust| trust.commands.contains(&digest(command)))
}
