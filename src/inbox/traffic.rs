//! What was run and why, and how reference was read. It counts, and claims no savings.

use std::collections::BTreeMap;

use serde::Serialize;

use super::runs::{Cause, Outcome, Run};
use crate::index::Entry;
use crate::record::message::{Message, Purpose};

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Traffic {
    pub runs: usize,
    pub runs_by_cause: BTreeMap<Cause, usize>,
    pub runs_failed: usize,
    pub run_seconds: u64,
    pub work_sent: usize,
    pub reference_sent: usize,
    /// Reference that has been handled. None of it started a run.
    pub reference_read: usize,
    /// Of that, what was read in a run that had another cause.
    pub reference_read_in_runs: usize,
}

impl Traffic {
    pub fn of(runs: &[Run], messages: &[Entry<Message>]) -> Self {
        let mut runs_by_cause = BTreeMap::new();
        runs.iter().for_each(|run| *runs_by_cause.entry(run.cause).or_default() += 1);
        let carried: foldhash::HashSet<&str> = runs
            .iter()
            .filter(|run| run.result == Outcome::Succeeded)
            .flat_map(|run| &run.reference)
            .map(|id| id.as_str())
            .collect();
        let reference = || messages.iter().filter(|entry| entry.detail.purpose == Purpose::Reference);
        let read = || reference().filter(|entry| entry.detail.is_handled);
        Self {
            runs: runs.len(),
            runs_by_cause,
            runs_failed: runs.iter().filter(|run| run.has_failed()).count(),
            run_seconds: runs.iter().map(|run| run.duration_ms).fold(0, u64::saturating_add) / 1000,
            work_sent: messages.len() - reference().count(),
            reference_sent: reference().count(),
            reference_read: read().count(),
            reference_read_in_runs: read().filter(|entry| carried.contains(entry.id())).count(),
        }
    }
}
