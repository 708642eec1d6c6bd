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
use crate::store::{self, SETTINGS_FILE, Settings, git, platform};
use crate::workspace::Reader;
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
        trust.checks = checks.iter().map(|(name, command)| (name.clone(), digest(command))).collect();
        trust.check_settings = Some(digest_of_settings(workspace));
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

/// An agent's checks must be those that were last committed, trusted or run by a checkpoint.
pub fn require_accepted(reader: &Reader<'_>, planned: &[PlannedCheck]) -> Result<()> {
    let workspace = reader.workspace;
    if !workspace.is_agent() || is_given_in_environment(workspace) {
        return Ok(());
    }
    let refusal = |what: String| {
        Error::refused("CHECK_CHANGED", format!("{what}, and no person has accepted that")).hint(
            "Put galpi.toml back, or ask a person to read the change and run `galpi trust`. Nothing was run.",
        )
    };
    let trusts: Vec<_> = in_every_worktree(workspace).collect();
    let committed = git::text_at(&reader.layout.root, "HEAD", SETTINGS_FILE)
        .and_then(|text| Settings::parse(text.as_bytes()).ok());
    let committed = committed.map(|settings| settings.checks).unwrap_or_default();
    for check in planned.iter().filter(|check| check.is_configured) {
        let mut known: Vec<String> =
            trusts.iter().filter_map(|trust| trust.checks.get(&check.name).cloned()).collect();
        known.extend(committed.get(&check.name).map(|then| digest(&then.run)));
        if !known.contains(&digest(&check.command)) {
            known.extend(reader.judge().passes()?.last_commands.get(&check.name).cloned());
        }
        if !known.is_empty() && !known.contains(&digest(&check.command)) {
            return Err(refusal(format!("the command of check `{}` has changed", check.name)));
        }
    }
    let is_left_out = |name: &&String| {
        committed[*name].always && planned.iter().all(|check| check.name != **name || !check.is_for_all)
    };
    match committed.keys().find(is_left_out) {
        Some(name)
            if trusts.iter().all(|trust| trust.check_settings != Some(digest_of_settings(workspace))) =>
        {
            Err(refusal(format!("check `{name}` no longer always runs")))
        }
        _ => Ok(()),
    }
}

fn digest_of_settings(workspace: &Workspace) -> String {
    let checks = workspace.layout().settings.checks.iter();
    digest(crate::record::text::json(&Vec::from_iter(
        checks.map(|(name, check)| (name, &check.run, check.always)),
    )))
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
    is_given_in_environment(workspace)
        || in_every_worktree(workspace).any(|trust| trust.commands.contains(&digest(command)))
}

fn is_given_in_environment(workspace: &Workspace) -> bool {
    let given = workspace.options.environment.get("GALPI_TRUST");
    given.is_some_and(|given| {
        given.split(',').any(|one| one.trim() == digest_of_all(&check_commands(workspace)))
    })
}
