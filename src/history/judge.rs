//! Whether a task's evidence still holds, given its files and the settings as they are now.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Chain;
use super::closings::{Closing, Closings};
use super::commits::Commits;
use super::coverage::Coverage;
use super::evidence::{Evidence, Level, Staleness, check_names};
use super::passes::{Pass, Passes};
use crate::Result;
use crate::index::{Entry, Index};
use crate::record::checkpoint::TaskEntry;
use crate::record::digest::digest;
use crate::record::{Checkpoint, CheckpointFile, CheckpointId, Record, Status, Task};
use crate::store::Layout;

const MAX_NAMED_FILES: usize = 100;

/// Judges many tasks while reading each checkpoint and each covered file once.
pub struct Judge<'a> {
    layout: &'a Layout,
    index: &'a Index,
    pub coverage: Coverage<'a>,
    pub closings: Closings<'a>,
    passes: OnceCell<Passes>,
    commits: OnceCell<Commits>,
}

/// What a task's evidence must hold for.
struct Claim<'a> {
    checkpoint: &'a Entry<CheckpointFile>,
    entry: &'a TaskEntry,
    gained_checks: Vec<&'a String>,
    gained_files: Vec<&'a String>,
}

impl<'a> Claim<'a> {
    fn recorded(checkpoint: &'a Entry<CheckpointFile>, entry: &'a TaskEntry) -> Self {
        Self { checkpoint, entry, gained_checks: Vec::new(), gained_files: Vec::new() }
    }

    fn of_task(closing: &'a Closing, task: &'a Record<Task>) -> Self {
        let entry = closing.entry();
        let is_recorded = |pattern: &&String| entry.files.iter().any(|set| set.pattern == **pattern);
        // Evidence of nothing claims nothing about a new check or file either.
        if Level::recorded(closing.content(), entry) == Level::Unverified {
            return Self::recorded(&closing.checkpoint, entry);
        }
        Self {
            gained_checks: task.detail.checks.iter().filter(|name| !entry.checks.contains(name)).collect(),
            gained_files: task.files.iter().filter(|pattern| !is_recorded(pattern)).collect(),
            ..Self::recorded(&closing.checkpoint, entry)
        }
    }

    fn content(&self) -> &Checkpoint {
        &self.checkpoint.detail.content
    }

    /// With no files declared, those that it changed are its coverage, if anything was shown of them.
    fn learned(&self) -> impl Iterator<Item = (&String, &String)> {
        let counts =
            self.entry.files.is_empty() && Level::recorded(self.content(), self.entry) != Level::Unverified;
        self.entry.changed.iter().filter(move |_| counts)
    }

    fn digests(&self) -> impl Iterator<Item = (&String, &String)> {
        self.entry.files.iter().map(|set| (&set.pattern, &set.digest)).chain(self.learned())
    }

    fn patterns(&self) -> impl Iterator<Item = &String> {
        self.digests().map(|(pattern, _)| pattern).chain(self.gained_files.iter().copied())
    }

    fn checks(&self) -> impl Iterator<Item = &String> {
        self.entry.checks.iter().chain(self.gained_checks.iter().copied())
    }
}

impl<'a> Judge<'a> {
    pub fn new(layout: &'a Arc<Layout>, index: &'a Index) -> Self {
        let (coverage, closings) = (Coverage::new(layout, index), Closings::new(layout, index));
        Self { layout, index, coverage, closings, passes: OnceCell::new(), commits: OnceCell::new() }
    }

    /// For a caller that has read all the checkpoints already.
    pub fn with_chain(self, chain: &Chain) -> Self {
        Self { closings: self.closings.with_chain(chain), ..self }
    }

    /// For a caller that says of one task, or a few, which of its files have changed.
    pub fn naming_files(self) -> Self {
        Self { coverage: self.coverage.naming_files(), ..self }
    }

    pub fn confirmation(&self, task: &Record<Task>) -> Result<Result<Closing, String>> {
        self.closings.confirmation(task)
    }

    /// Looks at the files of many tasks at once.
    pub fn prepare<'t>(&self, tasks: impl IntoIterator<Item = &'t Entry<Task>>) -> Result<()> {
        let mut patterns = BTreeSet::new();
        for task in tasks.into_iter().filter(|task| task.detail.status == Status::Done) {
            if let Ok(closing) = self.confirmation(task)? {
                patterns.extend(Claim::of_task(&closing, task).patterns().cloned());
            }
        }
        self.coverage.prepare(&patterns)
    }

    pub fn of_task(&self, task: &Record<Task>) -> Result<Evidence> {
        if task.detail.status != Status::Done {
            return Ok(Evidence::default());
        }
        match self.confirmation(task)? {
            Err(why) => Ok(Evidence::unconfirmed(&why)),
            Ok(closing) => self.weigh(&Claim::of_task(&closing, task), true),
        }
    }

    /// What `checkpoint` shows of one of its tasks. A failure there stays one, whatever came later.
    pub fn of_entry(&self, checkpoint: &Entry<CheckpointFile>, entry: &TaskEntry) -> Result<Evidence> {
        let has_failed = Level::recorded(&checkpoint.detail.content, entry) == Level::Failing;
        self.weigh(&Claim::recorded(checkpoint, entry), !has_failed)
    }

    fn weigh(&self, claim: &Claim<'_>, may_be_renewed: bool) -> Result<Evidence> {
        let (content, entry) = (claim.content(), claim.entry);
        let recorded = Evidence {
            level: Level::recorded(content, entry),
            summary: Level::describe_recorded(content, entry),
            checks: entry.checks.clone(),
            attestations: content.attestations.clone(),
            changed: entry.changed.keys().cloned().collect(),
            ..Evidence::default()
        };
        self.coverage.prepare(claim.patterns())?;
        if recorded.level != Level::Failing && self.is_as_recorded(claim)? {
            return Ok(recorded);
        }
        // Checks that pass without the work, its tests gone with it, show nothing of it.
        let is_undone = self.coverage.is_undone(entry)?;
        if may_be_renewed
            && !is_undone
            && let Some(later) = self.renewal(claim)?
        {
            let summary = format!("verified by {}, passed again in {later}", check_names(claim.checks()));
            let checks = claim.checks().cloned().collect();
            return Ok(Evidence {
                level: Level::Verified,
                summary,
                checks,
                renewed_by: Some(later),
                ..recorded
            });
        }
        if recorded.level == Level::Failing {
            return Ok(recorded);
        }
        let stale = Staleness { undone: is_undone, ..self.staleness(claim)? };
        let summary = format!("stale: {stale} (was {})", recorded.summary);
        Ok(Evidence { level: Level::Stale, summary, stale: Some(stale), ..recorded })
    }

    fn is_as_recorded(&self, claim: &Claim<'_>) -> Result<bool> {
        if !claim.gained_checks.is_empty()
            || !claim.gained_files.is_empty()
            || !self.changed_checks(claim).is_empty()
        {
            return Ok(false);
        }
        self.all_hold(claim.digests())
    }

    fn all_hold<'d>(&self, digests: impl IntoIterator<Item = (&'d String, &'d String)>) -> Result<bool> {
        for (pattern, then) in digests {
            if !self.coverage.holds(pattern, then)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A command from `--run` is its own name, so it can't have changed.
    fn is_same_command(&self, name: &str, configured: Option<&String>) -> bool {
        configured.is_none_or(|then| {
            self.layout.settings.checks.get(name).is_some_and(|check| digest(&check.run) == *then)
        })
    }

    fn changed_checks(&self, claim: &Claim<'_>) -> Vec<String> {
        let runs = claim.content().runs_for(claim.entry);
        runs.filter(|run| !self.is_same_command(&run.name, run.configured.as_ref()))
            .map(|run| run.name.clone())
            .collect()
    }

    fn staleness(&self, claim: &Claim<'_>) -> Result<Staleness> {
        let commit = claim.content().git.as_ref().and_then(|git| git.commit.as_deref());
        let mut files = self.coverage.changes(&claim.entry.files, commit)?;
        for (pattern, then) in claim.learned() {
            if !self.coverage.holds(pattern, then)? {
                files.push(pattern.clone());
            }
        }
        // What a later pass has seen is no longer the cause.
        if let Some(check) = claim.checks().next()
            && let Some(pass) = self.later_passes(claim, check)?.next()
        {
            let is_seen = |path: &String| {
                pass.files.get(path).is_some_and(|then| self.coverage.holds(path, then).unwrap_or(false))
            };
            if !files.iter().all(is_seen) {
                files.retain(|path| !is_seen(path));
            }
        }
        let files_total = files.len();
        files.truncate(MAX_NAMED_FILES);
        let gained =
            claim.gained_checks.iter().chain(&claim.gained_files).map(|name| (*name).clone()).collect();
        Ok(Staleness { files, files_total, checks: self.changed_checks(claim), gained, undone: false })
    }

    pub fn passes(&self) -> Result<&Passes> {
        if self.passes.get().is_none() {
            let _ = self.passes.set(Passes::load(self.index)?);
        }
        Ok(self.passes.get_or_init(Passes::default))
    }

    pub fn commits(&self) -> Result<&Commits> {
        if self.commits.get().is_none() {
            let _ = self.commits.set(Commits::load(self.layout, self.index)?);
        }
        Ok(self.commits.get_or_init(Commits::default))
    }

    fn later_passes(&self, claim: &Claim<'_>, check: &str) -> Result<impl Iterator<Item = &Pass>> {
        let later: Vec<&Pass> =
            self.passes()?.after(check, &claim.checkpoint.checkpoint_id(), claim.content().time).collect();
        Ok(later.into_iter().filter(move |pass| self.is_same_command(check, pass.configured.as_ref())))
    }

    /// A later checkpoint, if each of the checks has since passed on all the files as they are now.
    fn renewal(&self, claim: &Claim<'_>) -> Result<Option<CheckpointId>> {
        let mut renewed_by = None;
        for check in claim.checks() {
            renewed_by = None;
            for pass in self.later_passes(claim, check)? {
                let seen: Option<Vec<_>> =
                    claim.patterns().map(|pattern| pass.files.get_key_value(pattern)).collect();
                if let Some(seen) = seen
                    && self.all_hold(seen)?
                {
                    renewed_by = Some(pass.checkpoint.clone());
                    break;
                }
            }
            if renewed_by.is_none() {
                break;
            }
        }
        Ok(renewed_by)
    }
}
