//! On what content each check last passed, which is how a later checkpoint renews earlier evidence.
//!
//! A checkpoint records its own tasks' files, and under `renews` each earlier pattern that has changed
//! since the same check last passed. So it saw every other pattern as its ancestors had left it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Chain;
use crate::Result;
use crate::index::{Index, Mark, Stored};
use crate::record::checkpoint::{CheckRun, Digests};
use crate::record::{Checkpoint, CheckpointId, Kind};

/// How many unmerged lines of history are followed for one check.
const MAX_LINES: usize = 4;
/// In `renews`, for a pattern that changed while the checks ran.
pub const UNKNOWN: &str = "unknown";

/// The latest pass of a check in one line of history.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pass {
    pub checkpoint: CheckpointId,
    time: Timestamp,
    /// For a check from the settings, the digest of its command.
    pub configured: Option<String>,
    pub files: Digests,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Passes {
    by_check: BTreeMap<String, Vec<Pass>>,
    generations: BTreeMap<CheckpointId, usize>,
    /// The digest of the command that each configured check last ran, whether or not it passed.
    pub last_commands: BTreeMap<String, String>,
}

impl Stored for Passes {}

impl Passes {
    pub fn load(index: &Index) -> Result<Self> {
        index.memo(
            "passes",
            &[Kind::Checkpoint],
            |_| true,
            || Ok(Self::of(&Chain::new(index.checkpoints()?))),
        )
    }

    fn of(chain: &Chain) -> Self {
        let lines = Lines::new(chain);
        let mut passes = Self::default();
        for (check, mut passing) in lines.passing() {
            let latest = passes.by_check.entry(check.to_owned()).or_default();
            while let Some(&(newest, run)) = passing.last().filter(|_| latest.len() < MAX_LINES) {
                let ancestors = lines.ancestors(newest, lines.generations[passing[0].0]);
                let line: Vec<_> = passing.extract_if(.., |(at, _)| ancestors.contains(at)).collect();
                let (entry, content) = (&chain.checkpoints[newest], lines.content(newest));
                // Format 1 didn't say what else had changed.
                if content.format > 1 {
                    let (checkpoint, configured) = (entry.checkpoint_id(), run.configured.clone());
                    latest.push(Pass {
                        checkpoint,
                        time: content.time,
                        configured,
                        files: lines.files(&line),
                    });
                }
            }
        }
        for (at, entry) in chain.checkpoints.iter().enumerate().rev().filter(|(_, entry)| entry.detail.intact)
        {
            passes.generations.insert(entry.checkpoint_id(), lines.generations[at]);
            let runs = entry.detail.content.checks.iter();
            passes
                .last_commands
                .extend(runs.filter_map(|run| Some((run.name.clone(), run.configured.clone()?))));
        }
        passes
    }

    /// The passes of `check` that came after the checkpoint `id`.
    pub fn after(&self, check: &str, id: &CheckpointId, time: Timestamp) -> impl Iterator<Item = &Pass> {
        let since = self.generations.get(id);
        let is_later =
            move |pass: &&Pass| pass.time >= time && self.generations.get(&pass.checkpoint) > since;
        self.by_check.get(check).into_iter().flatten().filter(is_later)
    }
}

/// Every pattern that one of `checks` has passed on, with the digest at the latest pass of each.
pub fn passed_on(index: &Index, checks: &[&str]) -> Result<BTreeSet<(String, String)>> {
    if checks.is_empty() || !index.has_marked(Kind::Checkpoint, Mark::HasFiles)? {
        return Ok(BTreeSet::new());
    }
    let chain = Chain::new(index.checkpoints()?);
    let lines = Lines::new(&chain);
    let passing = lines.passing();
    Ok(checks
        .iter()
        .filter_map(|check| passing.get(check))
        .flat_map(|passing| lines.files(passing))
        .collect())
}

/// A chain's checkpoints by their places in it.
struct Lines<'a> {
    chain: &'a Chain,
    parents: Vec<Vec<usize>>,
    /// The length of the longest way back. Unlike a place, it is the same in every clone.
    generations: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(chain: &'a Chain) -> Self {
        let places: foldhash::HashMap<&String, usize> =
            chain.checkpoints.iter().map(|entry| &entry.detail.hash).zip(0..).collect();
        let (mut parents, mut generations) =
            (vec![Vec::new(); chain.checkpoints.len()], vec![0; chain.checkpoints.len()]);
        for (at, entry) in chain.checkpoints.iter().enumerate().rev().filter(|(_, entry)| entry.detail.intact)
        {
            parents[at] =
                entry.detail.content.parents.iter().filter_map(|hash| places.get(hash).copied()).collect();
            generations[at] = parents[at].iter().map(|parent| generations[*parent] + 1).max().unwrap_or(0);
        }
        Self { chain, parents, generations }
    }

    fn content(&self, at: usize) -> &'a Checkpoint {
        &self.chain.checkpoints[at].detail.content
    }

    /// For each check, the checkpoints in which it passed, the oldest first.
    fn passing(&self) -> BTreeMap<&'a str, Vec<(usize, &'a CheckRun)>> {
        let checkpoints = &self.chain.checkpoints;
        let mut places: Vec<usize> =
            (0..checkpoints.len()).filter(|at| checkpoints[*at].detail.intact).collect();
        places.sort_by_key(|at| (self.generations[*at], &checkpoints[*at].path));
        let mut passing: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for at in places {
            for run in self.content(at).checks.iter().filter(|run| run.exit_code == 0) {
                passing.entry(&run.name).or_default().push((at, run));
            }
        }
        passing
    }

    /// `start` and what it follows, back to the generation `first`.
    fn ancestors(&self, start: usize, first: usize) -> foldhash::HashSet<usize> {
        let (mut found, mut pending) = (foldhash::HashSet::default(), vec![start]);
        while let Some(at) = pending.pop() {
            if self.generations[at] >= first && found.insert(at) {
                pending.extend(&self.parents[at]);
            }
        }
        found
    }

    fn files(&self, oldest_first: &[(usize, &CheckRun)]) -> Digests {
        let mut files = BTreeMap::new();
        for content in oldest_first.iter().map(|(at, _)| self.content(*at)) {
            files.extend(content.renews.iter().chain(content.tasks.iter().flat_map(|task| task.digests())));
        }
        files.into_iter().map(|(pattern, digest)| (pattern.clone(), digest.clone())).collect()
    }
}
