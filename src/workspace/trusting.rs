//! What a person allows a workspace: to reach outside its folder, and to run checks for a caller
//! who could not run them itself.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::Workspace;
use crate::history::gate::PlannedCheck;
use crate::policy::require_person;
use crate::record::Kind;
use crate::record::digest::{Hasher, digest};
use crate::store::platform;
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

impl Workspace {
    fn check_commands(&self) -> (BTreeMap<String, String>, String) {
        let checks: BTreeMap<String, String> = self
            .layout
            .settings
            .checks
            .iter()
            .map(|(name, check)| (name.clone(), check.run.clone()))
            .collect();
        let digest = Hasher::default().update(crate::record::text::json(&checks).as_bytes()).full_hash();
        (checks, digest)
    }

    /// A linked worktree shares the trust of the main one, for the very same commands.
    fn is_trusted(&self, command: &str) -> Result<bool> {
        let (wanted, all) = (digest(command), self.check_commands().1);
        let by_environment = self
            .options
            .environment
            .get("GALPI_TRUST")
            .is_some_and(|digests| digests.split(',').any(|one| one.trim() == all));
        Ok(by_environment
            || [self, self.post_office()?]
                .iter()
                .any(|workspace| workspace.layout.trust.commands.contains(&wanted)))
    }

    pub(super) fn require_trusted(&self, checks: &[PlannedCheck]) -> Result<()> {
        for check in checks.iter().filter(|_| self.options.needs_trust) {
            if !check.is_configured || !self.is_trusted(&check.command)? {
                return Err(Error::refused(
                    "TRUST_REQUIRED",
                    format!("no person has accepted the command of check `{}` as it now reads", check.name),
                )
                .hint("Ask a person to run `galpi trust` in this workspace. Nothing was run."));
            }
        }
        Ok(())
    }

    /// What a person would be trusting. With `accept`, it is trusted from now on; with `false`,
    /// all trust is withdrawn.
    pub fn trust(&self, accept: Option<bool>) -> Result<Trusted> {
        let untrusted = self
            .read()
            .folder_problems(&Kind::ALL)?
            .into_iter()
            .filter(|problem| problem.code == "UNTRUSTED_PATH");
        let asked: Vec<PathBuf> = untrusted
            .filter_map(|problem| platform::resolve(&self.layout.absolute(&problem.path)).ok())
            .collect();
        let (checks, all) = self.check_commands();
        let is_trusted = checks.values().try_fold(asked.is_empty(), |so_far, command| {
            self.is_trusted(command).map(|trusted| so_far && trusted)
        })?;
        let mut trust = self.layout.trust.clone();
        trust.commands = checks.values().map(digest).collect();
        trust.paths.extend(asked);
        trust.paths.sort();
        trust.paths.dedup();
        let report = Trusted {
            checks,
            digest: all,
            paths: trust.paths.clone(),
            trusted: accept.unwrap_or(is_trusted),
        };
        match accept {
            Some(true) => require_person(self.agent(), "trust a workspace", "galpi trust")
                .and_then(|()| trust.save())?,
            Some(false) => trust.withdrawn().save()?,
            None => {}
        }
        Ok(report)
    }
}
