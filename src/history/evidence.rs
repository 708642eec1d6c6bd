//! On what evidence a task is done, and whether that evidence still holds.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Chain;
use super::coverage::Coverage;
use crate::Result;
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::checkpoint::TaskEntry;
use crate::record::digest::digest;
use crate::record::name::fold;
use crate::record::text::{clip, one_line, some_of};
use crate::record::{Checkpoint, CheckpointFile, CheckpointId, Kind, Record, Status, Task};
use crate::store::Layout;

const MAX_NAMED_FILES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The task isn't done.
    #[default]
    None,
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
            (false, _) => Self::Verified,
            (true, false) => Self::Attested,
            (true, true) => Self::Unverified,
        }
    }

    pub fn describe_recorded(checkpoint: &Checkpoint, entry: &TaskEntry) -> String {
        let names: Vec<String> = entry.checks.iter().map(|name| format!("`{}`", clip(name, 80))).collect();
        match Self::recorded(checkpoint, entry) {
            Self::Verified => format!("verified by {}", some_of(&names, 4)),
            Self::Attested => format!(
                "attested, not checked: “{}”",
                clip(&one_line(&checkpoint.attestations.join("; ")), 160)
            ),
            _ => "unverified: no check was run".to_owned(),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a task's evidence rests on. It is stale once any of this differs.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Basis {
    /// Patterns, each with the digest of its files.
    pub files: Vec<(String, String)>,
    /// Configured checks, each with the digest of its command.
    checks: Vec<(String, String)>,
}

impl Basis {
    pub fn of(checkpoint: &Checkpoint, entry: &TaskEntry) -> Self {
        let runs = checkpoint.checks.iter().filter(|run| entry.checks.contains(&run.name));
        Self {
            files: entry.files.iter().map(|set| (set.pattern.clone(), set.digest.clone())).collect(),
            checks: runs.filter_map(|run| Some((run.name.clone(), run.configured.clone()?))).collect(),
        }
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
}

impl Staleness {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.checks.is_empty()
    }
}

impl fmt::Display for Staleness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut changed: Vec<String> =
            self.checks.iter().map(|name| format!("the command of check `{name}`")).collect();
        changed.extend(self.files.iter().take(4).cloned());
        let more = self.files_total.saturating_sub(4);
        write!(
            formatter,
            "{}{} changed",
            changed.join(", "),
            if more > 0 { format!(" and {more} more") } else { String::new() }
        )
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
}

/// Judges many tasks while reading each checkpoint and each covered file once.
pub struct Judge<'a> {
    layout: &'a Layout,
    index: &'a Index,
    pub coverage: Coverage<'a>,
    checkpoints: RefCell<foldhash::HashMap<CheckpointId, Option<Rc<Entry<CheckpointFile>>>>>,
}

impl<'a> Judge<'a> {
    pub fn new(layout: &'a Arc<Layout>, index: &'a Index) -> Self {
        Self { layout, index, coverage: Coverage::new(layout, index), checkpoints: RefCell::default() }
    }

    /// For a caller that has read all the checkpoints already.
    pub fn with_chain(layout: &'a Arc<Layout>, index: &'a Index, chain: &Chain) -> Self {
        let intact = chain.intact().map(|entry| (entry.checkpoint_id(), Some(Rc::clone(entry))));
        Self { checkpoints: RefCell::new(intact.collect()), ..Self::new(layout, index) }
    }

    pub fn is_stale(&self, basis: &Basis) -> Result<bool> {
        Ok(!self.changed_checks(basis).is_empty() || !self.coverage.differing(&basis.files, None)?.is_empty())
    }

    fn changed_checks(&self, basis: &Basis) -> Vec<String> {
        let is_same = |name: &str, then: &str| {
            self.layout.settings.checks.get(name).is_some_and(|check| digest(&check.run) == then)
        };
        basis
            .checks
            .iter()
            .filter(|(name, then)| !is_same(name, then))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn intact_checkpoint(&self, id: &CheckpointId) -> Result<Option<Rc<Entry<CheckpointFile>>>> {
        if let Some(known) = self.checkpoints.borrow().get(id) {
            return Ok(known.clone());
        }
        let found = self
            .index
            .with_name(&[Kind::Checkpoint], Role::Id, &fold(id))?
            .only::<CheckpointFile>()
            .into_iter()
            .find(|entry| entry.detail.intact)
            .map(Rc::new);
        self.checkpoints.borrow_mut().insert(id.clone(), found.clone());
        Ok(found)
    }

    /// The checkpoint that confirms a done task as it now reads, or why there is none.
    pub fn confirmation(&self, record: &Record<Task>) -> Result<Result<Rc<Entry<CheckpointFile>>, String>> {
        let Some(id) = &record.detail.checkpoint else {
            return Ok(Err("it was marked done by hand".to_owned()));
        };
        let Some(checkpoint) = self.intact_checkpoint(id)? else {
            return Ok(Err(format!("its checkpoint {id} is missing or damaged")));
        };
        Ok(
            match checkpoint
                .detail
                .content
                .entry(&record.task_id())
                .filter(|entry| entry.outcome == Status::Done)
            {
                None => Err(format!("checkpoint {id} didn't close it")),
                Some(entry) if !record.detail.goal.is(&entry.goal) => {
                    Err(format!("its goal has changed since {id}"))
                }
                Some(_) => Ok(Rc::clone(&checkpoint)),
            },
        )
    }

    pub fn of_task(&self, record: &Record<Task>) -> Result<Evidence> {
        if record.detail.status != Status::Done {
            return Ok(Evidence::default());
        }
        match self.confirmation(record)? {
            Err(why) => Ok(Evidence {
                level: Level::Unconfirmed,
                summary: format!("unconfirmed: {why}"),
                ..Evidence::default()
            }),
            Ok(checkpoint) => {
                let content = &checkpoint.detail.content;
                content
                    .entry(&record.task_id())
                    .map_or_else(|| Ok(Evidence::default()), |entry| self.of_entry(content, entry))
            }
        }
    }

    /// What `checkpoint` shows of one of its tasks, given the files and the settings as they are now.
    pub fn of_entry(&self, checkpoint: &Checkpoint, entry: &TaskEntry) -> Result<Evidence> {
        let commit = checkpoint.git.as_ref().and_then(|git| git.commit.as_deref());
        let mut files = self.coverage.changes(&entry.files, commit)?;
        let files_total = files.len();
        files.truncate(MAX_NAMED_FILES);
        let checks = self.changed_checks(&Basis::of(checkpoint, entry));
        let stale = Some(Staleness { files, files_total, checks }).filter(|stale| !stale.is_empty());

        let (recorded, basis) =
            (Level::recorded(checkpoint, entry), Level::describe_recorded(checkpoint, entry));
        Ok(Evidence {
            level: if stale.is_some() { Level::Stale } else { recorded },
            summary: stale
                .as_ref()
                .map_or_else(|| basis.clone(), |stale| format!("stale: {stale} (was {basis})")),
            checks: entry.checks.clone(),
            attestations: checkpoint.attestations.clone(),
            stale,
        })
    }
}
