//! The project's files as the checks found them.

use std::collections::BTreeSet;

use super::attempt::Candidate;
use crate::Result;
use crate::history::Chain;
use crate::history::changes::{Changes, Tree, marks_in};
use crate::history::coverage::Coverage;
use crate::history::gate::PlannedCheck;
use crate::history::passes::{UNKNOWN, passed_on};
use crate::index::{Entry, Index};
use crate::record::CheckpointFile;
use crate::record::checkpoint::{Digests, FileSet, GitState};
use crate::workspace::Reader;

#[derive(Default)]
pub struct Observed {
    /// In the order of the candidates.
    pub tasks: Vec<TaskFiles>,
    pub git: Option<GitState>,
    pub renews: Digests,
    /// The new files that a check wrote, which are no task's work.
    pub written_by_checks: BTreeSet<String>,
    /// Whether the files have been looked at again since the checks ran.
    pub is_concluded: bool,
    tree: Option<Tree>,
    /// The patterns that these checks have passed on before, and the heads of history then.
    passed_on: (BTreeSet<(String, String)>, Vec<String>),
    passed_on_now: Digests,
}

pub struct TaskFiles {
    pub declared: Vec<FileSet>,
    pub changes: Changes,
}

impl Observed {
    pub fn before_checks(
        reader: &Reader<'_>,
        candidates: &[Candidate],
        planned: &[PlannedCheck],
    ) -> Result<Self> {
        let (work, index) = (reader.work(), &reader.index);
        let passed_on = (
            passed_on(index, &names(planned))?,
            if planned.is_empty() { Vec::new() } else { Chain::heads_of(index)? },
        );
        let earlier = candidates
            .iter()
            .filter_map(|candidate| candidate.previous.as_ref())
            .flat_map(|one| one.entry().changed.keys());
        let declared = candidates.iter().flat_map(|candidate| &candidate.task.files);
        work.list(declared.chain(earlier).chain(passed_on.0.iter().map(|(pattern, _)| pattern)))?;
        let tree = Tree::read(&work)?;
        let last = if tree.is_some() { last_checkpoint(index)? } else { None };
        let seen_last = last.map(|last| marks_in(&last.detail.content)).unwrap_or_default();
        let mut tasks = Vec::new();
        for Candidate { task, previous, .. } in candidates {
            let changes = match (previous, &tree) {
                (Some(previous), _) => Changes::again(&work, previous.entry())?,
                (None, Some(tree)) => tree.with_before(
                    &work,
                    tree.changes_of(&work, task, &seen_last, &reader.edited_for_others(task))?,
                )?,
                (None, None) => Changes::default(),
            };
            tasks.push(TaskFiles { declared: work.file_sets(&task.files, None)?, changes });
        }
        let accounted: Vec<&Changes> = tasks.iter().map(|task| &task.changes).collect();
        let git = tree.as_ref().map(|tree| tree.state(&work, &accounted)).transpose()?;
        let passed_on_now = work.digests(passed_on.0.iter().map(|(pattern, _)| pattern))?;
        Ok(Self { tasks, git, tree, passed_on, passed_on_now, ..Self::default() })
    }

    pub fn shows_no_work(&self) -> bool {
        self.tasks.iter().all(|task| task.changes.total == Some(0))
    }

    /// Gives each task's covered files that have changed meanwhile.
    pub fn after_checks(
        &mut self,
        reader: &Reader<'_>,
        planned: &[PlannedCheck],
    ) -> Result<Vec<Vec<String>>> {
        let work = reader.work();
        if Chain::heads_of(&reader.index)? != self.passed_on.1 {
            self.passed_on.0 = passed_on(&reader.index, &names(planned))?;
        }
        let declared = self.tasks.iter().flat_map(|task| &task.declared).map(|set| &set.pattern);
        let learned = self.tasks.iter().flat_map(|task| task.changes.files.keys());
        work.prepare(declared.chain(learned).chain(self.passed_on.0.iter().map(|(pattern, _)| pattern)))?;
        let changed =
            (0..self.tasks.len()).map(|at| self.changed_meanwhile(&work, at)).collect::<Result<_>>()?;

        let is_recorded = |pattern: &String| {
            self.tasks.iter().any(|task| {
                task.changes.files.contains_key(pattern)
                    || task.declared.iter().any(|set| set.pattern == *pattern)
            })
        };
        for (pattern, then) in self.passed_on.0.iter().filter(|(pattern, _)| !is_recorded(pattern)) {
            match self.passed_on_now.get(pattern) {
                Some(before) if work.holds(pattern, before)? => {
                    if before != then {
                        self.renews.insert(pattern.clone(), before.clone());
                    }
                }
                _ => drop(self.renews.insert(pattern.clone(), UNKNOWN.to_owned())),
            }
        }
        self.is_concluded = true;
        Ok(changed)
    }

    fn changed_meanwhile(&mut self, work: &Coverage<'_>, at: usize) -> Result<Vec<String>> {
        let TaskFiles { declared, changes } = &mut self.tasks[at];
        let mut changed = work.changes(declared, None)?;
        for (path, then) in changes.files.clone() {
            if work.holds(&path, &then)? {
                continue;
            }
            if self.tree.as_ref().is_some_and(|tree| tree.is_untracked(&path)) {
                changes.files.remove(&path);
                changes.total = changes.total.map(|total| total.saturating_sub(1));
                self.written_by_checks.insert(path);
                continue;
            }
            changes.files.insert(path.clone(), UNKNOWN.to_owned());
            if declared.is_empty() {
                changed.push(path);
            }
        }
        Ok(changed)
    }
}

fn names(planned: &[PlannedCheck]) -> Vec<&str> {
    planned.iter().map(|check| check.name.as_str()).collect()
}

fn last_checkpoint(index: &Index) -> Result<Option<Entry<CheckpointFile>>> {
    Ok(index.unfollowed_checkpoints()?.into_iter().max_by_key(|entry| entry.detail.content.time))
}
