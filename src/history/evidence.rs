//! The levels of evidence, and what is said of each.

use std::fmt;

use serde::Serialize;

use crate::record::checkpoint::TaskEntry;
use crate::record::text::{clip, one_line, some_of};
use crate::record::{Checkpoint, CheckpointId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The task isn't done.
    #[default]
    None,
    Failing,
    Unconfirmed,
    Unverified,
    Stale,
    Attested,
    Verified,
}

impl Level {
    /// What a checkpoint had for one of its tasks when it was made.
    pub fn recorded(checkpoint: &Checkpoint, entry: &TaskEntry) -> Self {
        match (entry.checks.is_empty(), checkpoint.attestations.is_empty()) {
            _ if checkpoint.runs_for(entry).any(|run| run.exit_code != 0) => Self::Failing,
            (false, _) => Self::Verified,
            (true, false) => Self::Attested,
            (true, true) => Self::Unverified,
        }
    }

    pub fn describe_recorded(checkpoint: &Checkpoint, entry: &TaskEntry) -> String {
        let said = match Self::recorded(checkpoint, entry) {
            Self::Failing => {
                let failed = checkpoint.runs_for(entry).filter(|run| run.exit_code != 0);
                return format!("failing: {} didn't pass", check_names(failed.map(|run| &run.name)));
            }
            Self::Verified => format!("verified by {}", check_names(&entry.checks)),
            Self::Attested => format!(
                "attested, not checked: “{}”",
                clip(&one_line(&checkpoint.attestations.join("; ")), 160)
            ),
            _ => return "unverified: no check was run".to_owned(),
        };
        if entry.changed_total == Some(0) { said + "; git saw it change no files" } else { said }
    }
}

pub(super) fn check_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    some_of(&Vec::from_iter(names.into_iter().map(|name| format!("`{}`", clip(name, 80)))), 4)
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What differs from the checkpoint's record.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Staleness {
    pub files: Vec<String>,
    pub files_total: usize,
    /// The checks whose command has changed or gone.
    pub checks: Vec<String>,
    /// The checks and the patterns that the task has been given since.
    pub gained: Vec<String>,
    /// Whether all that the task changed is as it was before the task.
    pub undone: bool,
}

impl fmt::Display for Staleness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.undone {
            return write!(
                formatter,
                "its changes to {} aren't here",
                crate::record::text::some_of(&self.files, 4)
            );
        }
        let mut changed: Vec<String> =
            self.checks.iter().map(|name| format!("the command of check `{name}`")).collect();
        changed.extend(self.files.iter().take(4).cloned());
        let mut parts = Vec::new();
        if !self.gained.is_empty() {
            parts.push(format!("it has gained {}", check_names(&self.gained)));
        }
        match self.files_total.saturating_sub(4) {
            _ if changed.is_empty() => {}
            0 => parts.push(format!("{} changed", changed.join(", "))),
            more => parts.push(format!("{} and {more} more changed", changed.join(", "))),
        }
        formatter.write_str(&parts.join(", and "))
    }
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    #[serde(skip)]
    pub level: Level,
    /// One line for people.
    pub summary: String,
    pub checks: Vec<String>,
    pub attestations: Vec<String>,
    pub stale: Option<Staleness>,
    /// The files that the task changed, or their folders if they are many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// A later checkpoint that passed its checks on its files as they are now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renewed_by: Option<CheckpointId>,
}

impl Evidence {
    pub fn unconfirmed(why: &str) -> Self {
        Self { level: Level::Unconfirmed, summary: format!("unconfirmed: {why}"), ..Self::default() }
    }
}
