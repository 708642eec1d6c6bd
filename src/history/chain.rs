//! All checkpoints, linked by their hashes: their order, their heads and their defects.

use std::collections::{BTreeSet, BinaryHeap};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::hint::call;
use crate::index::{Entry, Index, Mark, Stored};
use crate::record::checkpoint::{Loss, Redaction};
use crate::record::name::split_path;
use crate::record::{CheckpointFile, CheckpointId, Kind, Problem, Record, Task};

const RESTORE: &str = "Restore it from a backup or another clone.";

pub struct Defect {
    pub problem: Problem,
    /// What a person would accept, if the checkpoint can't be restored.
    pub loss: Option<Loss>,
}

pub fn mend_advice(id: &CheckpointId) -> String {
    format!("If it is lost for good, record that: {}", call!("mend {} -m REASON", id))
}

pub struct Chain {
    /// Newest first, and never before a checkpoint that follows it.
    pub checkpoints: Vec<Rc<Entry<CheckpointFile>>>,
}

#[derive(Serialize, Deserialize)]
struct Order(Vec<i64>);

impl Stored for Order {}

impl Chain {
    pub fn new(checkpoints: Vec<Entry<CheckpointFile>>) -> Self {
        // By id, so that a changed checkpoint keeps its place.
        let places: foldhash::HashMap<&str, usize> =
            checkpoints.iter().map(|entry| entry.id()).zip(0..).collect();
        let parents = |at: usize| {
            checkpoints[at]
                .detail
                .content
                .parents
                .iter()
                .filter_map(|hash| places.get(CheckpointId::of_hash(hash).as_str()).copied())
        };
        let mut followers = vec![0_usize; checkpoints.len()];
        (0..checkpoints.len()).flat_map(parents).for_each(|parent| followers[parent] += 1);
        let by_time = |at: usize| (checkpoints[at].detail.content.time, &checkpoints[at].path, at);
        let mut free: BinaryHeap<_> =
            (0..checkpoints.len()).filter(|at| followers[*at] == 0).map(by_time).collect();
        // Only a forged cycle leaves a rank unset.
        let mut ranks = vec![usize::MAX; checkpoints.len()];
        for rank in 0.. {
            let Some((.., at)) = free.pop() else { break };
            ranks[at] = rank;
            for parent in parents(at) {
                followers[parent] -= 1;
                if followers[parent] == 0 {
                    free.push(by_time(parent));
                }
            }
        }
        let mut ranked: Vec<(usize, Entry<CheckpointFile>)> = ranks.into_iter().zip(checkpoints).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        Self { checkpoints: ranked.into_iter().map(|(_, entry)| Rc::new(entry)).collect() }
    }

    /// The checkpoints' keys in the index, in this order. It is kept until a checkpoint changes.
    pub fn order(index: &Index) -> Result<Vec<i64>> {
        let work_out =
            || Ok(Order(Self::new(index.checkpoints()?).checkpoints.iter().map(|entry| entry.key).collect()));
        index.memo("history", &[Kind::Checkpoint], |_| true, work_out).map(|Order(keys)| keys)
    }

    pub fn intact(&self) -> impl Iterator<Item = &Rc<Entry<CheckpointFile>>> {
        self.checkpoints.iter().filter(|entry| entry.detail.intact)
    }

    pub fn redactions(&self) -> impl Iterator<Item = &Redaction> {
        self.intact().flat_map(|entry| &entry.detail.content.redactions)
    }

    /// Whether `file` would be sound at `path`.
    pub fn would_accept(&self, path: &str, file: &CheckpointFile) -> bool {
        let named = CheckpointId::in_file_name(path);
        file.intact
            || self
                .redactions()
                .any(|one| one.now == file.hash && named == Some(CheckpointId::of_hash(&one.was)))
    }

    pub fn last(&self) -> Option<&Entry<CheckpointFile>> {
        self.intact().next().map(Rc::as_ref)
    }

    /// The hashes of the intact checkpoints that no intact one follows.
    pub fn heads(&self) -> Vec<String> {
        let followed: foldhash::HashSet<&String> =
            self.intact().flat_map(|entry| &entry.detail.content.parents).collect();
        let heads: BTreeSet<&String> =
            self.intact().map(|entry| &entry.detail.hash).filter(|hash| !followed.contains(hash)).collect();
        heads.into_iter().cloned().collect()
    }

    /// [`Self::heads`], without reading every checkpoint where the index can tell.
    pub fn heads_of(index: &Index) -> Result<Vec<String>> {
        let unfollowed = index.unfollowed_checkpoints()?;
        // A damaged checkpoint's word on its parents doesn't count.
        let is_sound = index
            .marked(Kind::Checkpoint, Mark::Damaged)?
            .iter()
            .filter_map(|entry| entry.as_checkpoint())
            .all(|file| file.intact);
        Ok(Self::new(if is_sound { unfollowed } else { index.checkpoints()? }).heads())
    }

    /// Every checkpoint that is changed, renamed or missing, unless a later one accepts that.
    /// `tasks` are those whose `checkpoint`
    /// key is checked, which is what shows that the newest one has gone.
    pub fn defects<'a>(&self, tasks: impl IntoIterator<Item = &'a Record<Task>>) -> Vec<Defect> {
        let hashes: foldhash::HashSet<&str> =
            self.checkpoints.iter().map(|entry| entry.detail.hash.as_str()).collect();
        let ids: foldhash::HashSet<CheckpointId> = self
            .checkpoints
            .iter()
            .flat_map(|entry| [entry.checkpoint_id(), CheckpointId::of_hash(&entry.detail.hash)])
            .collect();
        let damaged: foldhash::HashSet<&str> =
            self.checkpoints.iter().filter(|entry| !entry.detail.intact).map(|entry| entry.id()).collect();
        let closers: Vec<(&Record<Task>, &CheckpointId)> =
            tasks.into_iter().filter_map(|task| Some((task, task.detail.checkpoint.as_ref()?))).collect();
        let parents = || {
            self.intact().flat_map(|entry| entry.detail.content.parents.iter().map(move |hash| (entry, hash)))
        };
        let is_known = |hash: &str| {
            parents().any(|(_, parent)| parent == hash)
                || closers.iter().any(|(_, id)| **id == CheckpointId::of_hash(hash))
        };

        let mut defects: Vec<Defect> =
            self.checkpoints.iter().filter_map(|entry| file_problem(entry, is_known)).collect();
        let mut reported = foldhash::HashSet::default();
        for (follower, hash) in parents().filter(|(_, hash)| !hashes.contains(hash.as_str())) {
            let id = CheckpointId::of_hash(hash);
            if !damaged.contains(id.as_str()) && reported.insert(id.clone()) {
                defects.push(Defect::missing(&id, &format!("{} follows it", follower.id()), &follower.path));
            }
        }
        for (task, id) in closers {
            if !ids.contains(id) && reported.insert(id.clone()) {
                defects.push(Defect::missing(id, &format!("it closed {}", task.id()), &task.path));
            }
        }
        let accepted: Vec<&Loss> = self.intact().flat_map(|entry| &entry.detail.content.losses).collect();
        // Deleting what remained of a lost checkpoint loses nothing more.
        defects.retain(|defect| {
            !defect.loss.as_ref().is_some_and(|loss| {
                accepted.iter().any(|known| known.id == loss.id && (loss.remains.is_none() || *known == loss))
            })
        });
        defects
    }

    /// The defect, if the checkpoint with this id or hash is not among the intact ones.
    pub fn expect(&self, id_or_hash: &str) -> Option<Problem> {
        let hash = id_or_hash.to_lowercase();
        let hash = hash.trim_start_matches("c-");
        (!self.intact().any(|entry| entry.detail.hash.starts_with(hash)))
            .then(|| missing(&CheckpointId::of_hash(hash), "it was expected"))
    }
}

impl Defect {
    fn new(problem: Problem, id: &CheckpointId, remains: Option<String>) -> Self {
        Self {
            problem: Problem { hint: format!("{} {}", problem.hint, mend_advice(id)), ..problem },
            loss: Some(Loss { id: id.clone(), remains }),
        }
    }

    fn missing(id: &CheckpointId, how_known: &str, path: &str) -> Self {
        Self::new(missing(id, how_known).at(path), id, None)
    }
}

fn missing(id: &CheckpointId, how_known: &str) -> Problem {
    Problem::new("CHECKPOINT_MISSING", 1, format!("checkpoint {id} is missing: {how_known}"), RESTORE)
}

/// `is_known` says whether another record vouches for a hash.
fn file_problem(entry: &Entry<CheckpointFile>, is_known: impl Fn(&str) -> bool) -> Option<Defect> {
    let (file, named) = (&entry.detail, CheckpointId::in_file_name(&entry.path));
    let right_name = file.content.file_name(&file.hash);
    let is_readable = entry.problems.is_empty();
    let problem = if is_readable && split_path(&entry.path).1 == right_name {
        return None;
    } else if is_readable && (file.intact || named.is_none() || is_known(&file.hash)) {
        Problem::new(
            "CHECKPOINT_RENAMED",
            1,
            format!("checkpoint {} was renamed", CheckpointId::of_hash(&file.hash)),
            format!("Rename it to {right_name}."),
        )
    } else if named.is_some_and(|named| named != CheckpointId::of_hash(&file.hash)) {
        Problem::new(
            "CHECKPOINT_CHANGED",
            1,
            format!("checkpoint {} was changed: its content no longer has the hash in its name", entry.id()),
            RESTORE,
        )
    } else {
        entry.problems.first()?.clone()
    };
    let problem = problem.at(&entry.path);
    Some(if problem.code == "CHECKPOINT_CHANGED" {
        Defect::new(problem, &entry.checkpoint_id(), Some(file.hash.clone()))
    } else {
        Defect { problem, loss: None }
    })
}
