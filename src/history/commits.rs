//! A task's commits: those that name it, and the one that brought its checkpoint.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::index::{Index, Role, Stored};
use crate::record::name::fold;
use crate::record::text::clip;
use crate::record::{CheckpointId, Kind};
use crate::store::{Layout, Repository, git};

const KEPT_AS: &str = "commits";
const MAX_READ: usize = 10_000;
const MAX_FOR_ONE_TASK: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub time: Timestamp,
    pub subject: String,
}

impl From<&git::Commit> for Commit {
    fn from(commit: &git::Commit) -> Self {
        let subject = clip(commit.message.lines().next().unwrap_or_default(), 120).into_owned();
        Self { id: commit.id[..12].to_owned(), time: commit.time, subject }
    }
}

/// It is kept in the index, and git is asked only for what was committed since.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commits {
    head_stamp: String,
    head: Option<String>,
    /// By folded id, the oldest first.
    naming: BTreeMap<String, Vec<Commit>>,
    bringing: BTreeMap<CheckpointId, Commit>,
}

impl Stored for Commits {}

impl Commits {
    pub fn load(layout: &Layout, index: &Index) -> Result<Self> {
        let Some(repository) = Repository::find(&layout.root) else { return Ok(Self::default()) };
        let (head_stamp, mut known) =
            (repository.head_stamp(), index.kept::<Self>(KEPT_AS)?.unwrap_or_default());
        if known.head_stamp != head_stamp {
            if !known.head.as_ref().is_some_and(|head| git::is_ancestor(&layout.root, head)) {
                known = Self::default();
            }
            known.read_new(layout, index)?;
            known.head_stamp = head_stamp;
            index.keep(KEPT_AS, &known);
        }
        Ok(known)
    }

    fn read_new(&mut self, layout: &Layout, index: &Index) -> Result<()> {
        let range = self.head.as_ref().map_or("HEAD".to_owned(), |head| format!("{head}..HEAD"));
        let commits =
            git::commits(&layout.root, &[&format!("-{MAX_READ}"), &range, "--"]).unwrap_or_default();
        let (Some(newest), Some(oldest)) = (commits.first(), commits.last()) else { return Ok(()) };
        let ids: foldhash::HashSet<String> =
            index.names_starting(Kind::Task, Role::Id, "")?.into_iter().collect();
        for commit in commits.iter().rev() {
            for id in names_in(&commit.message).filter(|name| ids.contains(name)) {
                let naming = self.naming.entry(id).or_default();
                naming.push(commit.into());
                naming.dedup();
                naming.drain(..naming.len().saturating_sub(MAX_FOR_ONE_TASK));
            }
        }
        let range = if commits.len() < MAX_READ { range } else { format!("{}..HEAD", oldest.id) };
        for commit in git::commits_adding(&layout.root, &[&range], layout.home(Kind::Checkpoint)) {
            for id in commit.files.iter().filter_map(|path| CheckpointId::in_file_name(path)) {
                self.bringing.insert(id, (&commit).into());
            }
        }
        self.head = Some(newest.id.clone());
        Ok(())
    }

    pub fn naming(&self, task: &str) -> &[Commit] {
        self.naming.get(&fold(task)).map_or(&[], Vec::as_slice)
    }

    pub fn bringing(&self, checkpoint: &CheckpointId) -> Option<&Commit> {
        self.bringing.get(checkpoint)
    }

    /// The oldest first.
    pub fn of_task(&self, task: &str, checkpoint: Option<&CheckpointId>) -> Vec<Commit> {
        let mut commits = self.naming(task).to_vec();
        commits.extend(
            checkpoint.and_then(|id| self.bringing(id)).filter(|one| !commits.contains(one)).cloned(),
        );
        commits.sort_by_key(|commit| commit.time);
        commits
    }
}

/// The folded words of a message that may be ids. One of letters alone counts only where it is set
/// apart, as in `login: …`, since it may be a plain word.
pub fn names_in(message: &str) -> impl Iterator<Item = String> {
    let is_part = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    message.split_inclusive(move |c| !is_part(c)).flat_map(move |piece| {
        let word = piece.trim_end_matches(|c| !is_part(c)).trim_end_matches('.');
        let is_plain_word = word.chars().all(char::is_alphabetic) && piece.ends_with(' ');
        // Korean puts a particle right after it: `T-7k3f를`.
        let bare = word.trim_end_matches(|c: char| !c.is_ascii());
        [word, if bare == word { "" } else { bare }]
            .into_iter()
            .filter(move |word| !word.is_empty() && !is_plain_word)
            .map(fold)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_a_whole_word_and_a_plain_word_is_none() {
        let names: Vec<String> = super::names_in("A fix (T-12). login: T-7k3f를 see T-9.").collect();
        assert_eq!(names, ["t-12", "login", "t-7k3f를", "t-7k3f", "t-9"]);
    }
}
