//! The same workspace in the repository's other git worktrees: what they hold, and which of them
//! keeps the messages.
//!
//! A claim is nothing but the task's file in the worktree where it was started, so it can't
//! outlive that worktree or disagree with it.

use std::cell::OnceCell;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Options, Records};
use crate::index::references::the_one;
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::lifecycle::{Claim, Claims, holder};
use crate::record::name::fold;
use crate::record::{ActorName, CheckpointFile, Kind, Status, Task};
use crate::store::{Repository, SETTINGS_FILE};
use crate::{Error, Result};

pub struct Worktrees {
    root: PathBuf,
    repository: Option<Repository>,
    mail_home: OnceCell<Option<Records>>,
}

/// Where the workspace is in one worktree.
struct Place {
    worktree: Option<String>,
    root: PathBuf,
}

impl Worktrees {
    pub fn around(root: &Path) -> Self {
        Self { root: root.to_owned(), repository: Repository::find(root), mail_home: OnceCell::new() }
    }

    /// Git's name for this worktree, if it is a linked one.
    pub fn name(&self) -> Option<&str> {
        self.repository.as_ref()?.worktree_name()
    }

    pub fn lock(&self) -> Result<Option<File>> {
        let Some(repository) = &self.repository else { return Ok(None) };
        repository.lock_worktrees().map_err(|cause| Error::io("lock the repository's worktrees", &cause))
    }

    /// In the order of [`Repository::worktrees`], without those that lack the workspace.
    fn places(&self) -> Vec<Place> {
        let Some(repository) = &self.repository else { return Vec::new() };
        let Ok(inner) = self.root.strip_prefix(&repository.top) else { return Vec::new() };
        let places = repository.worktrees().into_iter().map(|worktree| Place {
            worktree: worktree.name,
            root: worktree.top.components().chain(inner.components()).collect(),
        });
        places.filter(|place| place.root.join(SETTINGS_FILE).is_file()).collect()
    }

    fn other_places(&self) -> impl Iterator<Item = Place> {
        self.places().into_iter().filter(|place| place.root != self.root)
    }

    /// Where the workspace is, or would be, in the worktree that holds `folder`.
    pub fn root_for(&self, folder: &Path) -> Option<PathBuf> {
        let Some(repository) = &self.repository else {
            return folder.starts_with(&self.root).then(|| self.root.clone());
        };
        let tops = self.other_tops().into_iter().chain([repository.top.clone()]);
        let top = tops.filter(|top| folder.starts_with(top)).max_by_key(|top| top.as_os_str().len())?;
        Some(top.components().chain(self.root.strip_prefix(&repository.top).ok()?.components()).collect())
    }

    pub fn other_tops(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else { return Vec::new() };
        repository
            .worktrees()
            .into_iter()
            .map(|worktree| worktree.top)
            .filter(|top| *top != repository.top)
            .collect()
    }

    pub fn other_roots(&self) -> Vec<PathBuf> {
        self.other_places().map(|place| place.root).collect()
    }

    /// Each with its worktree's name. One whose settings can't be read is passed over: it mustn't
    /// stop work in the others.
    pub fn others(&self, options: &Options) -> Vec<(Option<String>, Records)> {
        self.other_places()
            .filter_map(|place| Some((place.worktree, Records::open(&place.root, options).ok()?)))
            .collect()
    }

    /// The main worktree keeps the messages, so that they reach across worktrees. A bare repository
    /// has none, and its oldest worktree does. `None` if that is this one.
    pub fn mail_home(&self, options: &Options) -> Result<Option<&Records>> {
        if self.mail_home.get().is_none() {
            let other = Some(self.main_root()).filter(|root| *root != self.root);
            let _ = self.mail_home.set(other.map(|root| Records::open(&root, options)).transpose()?);
        }
        Ok(self.mail_home.get().and_then(Option::as_ref))
    }

    /// Where the workspace is in the worktree that keeps the messages, which outlasts the others.
    pub fn main_root(&self) -> PathBuf {
        let first = if self.name().is_some() { self.places().into_iter().next() } else { None };
        first.map_or_else(|| self.root.clone(), |place| place.root)
    }

    /// `here` is this worktree's index.
    pub fn claims(&self, here: &Index, options: &Options) -> Claims {
        let mut claims = Claims::default();
        for (worktree, there) in self.others(options) {
            // As with its settings, trouble with another worktree's index mustn't stop this one.
            let _ = add_claims(&mut claims, here, &worktree, &there);
        }
        claims
    }
}

fn add_claims(claims: &mut Claims, here: &Index, worktree: &Option<String>, records: &Records) -> Result<()> {
    let there = records.indexes.look();
    let mut in_hand = there.tasks_with_status(Status::Active)?;
    in_hand.extend(there.tasks_with_status(Status::Staged)?);
    let mut taken: Vec<_> = in_hand.into_iter().map(|task| (holder(&task.detail).cloned(), task)).collect();
    taken.extend(closed_and_unmerged(here, &there)?);
    // What a worktree merely inherited through git was claimed in another.
    for (by, theirs) in taken.iter().filter(|(_, task)| task.detail.worktree == *worktree) {
        if let Some(ours) = counterpart(here, theirs)? {
            let claim = Claim {
                by: by.clone(),
                worktree: records.layout.root.clone(),
                closed: theirs.detail.status == Status::Done,
            };
            claims.add(ours.key, &ours, claim);
        }
    }
    Ok(())
}

/// The tasks that are done `there` by a checkpoint that isn't `here` yet, each with its author.
fn closed_and_unmerged(here: &Index, there: &Index) -> Result<Vec<(Option<ActorName>, Entry<Task>)>> {
    let merged: foldhash::HashSet<String> = here.checkpoint_ids()?.into_iter().collect();
    let mut closed = Vec::new();
    for id in there.checkpoint_ids()?.iter().filter(|id| !merged.contains(*id)) {
        for checkpoint in there.with_name(&[Kind::Checkpoint], Role::Id, id)?.only::<CheckpointFile>() {
            let is_closer = |task: &Entry<Task>| {
                task.detail.status == Status::Done
                    && task.detail.checkpoint == Some(checkpoint.checkpoint_id())
            };
            let content = &checkpoint.detail.content;
            for entry in &content.tasks {
                closed.extend(
                    there
                        .referenced(&entry.id)?
                        .filter(is_closer)
                        .map(|task| (Some(content.author.clone()), task)),
                );
            }
        }
    }
    Ok(closed)
}

/// By id, or else by path: a hand-written task gets its id only where it is started.
fn counterpart(here: &Index, theirs: &Entry<Task>) -> Result<Option<Entry<Task>>> {
    match the_one(here.with_name(&[Kind::Task], Role::Id, &fold(theirs.id()))?.only()) {
        Some(ours) => Ok(Some(ours)),
        None => here.at(&theirs.path),
    }
}
