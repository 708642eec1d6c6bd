//! The tasks that a task stands on: its ancestors, and all that they and it depend on.

use std::collections::VecDeque;

use crate::Result;
use crate::index::{Entry, Index};
use crate::plan::readiness::waits;
use crate::record::{Relation, Task};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kin {
    Own,
    Ancestor,
    /// How many steps back; 1 for what it waits for itself.
    Dependency(usize),
    /// Another child of its parent, on which a person has decided something.
    Sibling,
}

pub struct Relative {
    pub task: Entry<Task>,
    pub kin: Kin,
}

impl Kin {
    /// From 1 down towards 0.
    pub fn closeness(self) -> f32 {
        match self {
            Self::Own => 1.0,
            Self::Ancestor => 0.8,
            Self::Sibling => 0.2,
            Self::Dependency(steps) => 0.3 + 0.4 / steps as f32,
        }
    }
}

/// Its parent first.
pub fn ancestors(index: &Index, task: &Entry<Task>) -> Result<Vec<Entry<Task>>> {
    let (mut all, mut seen) = (Vec::<Entry<Task>>::new(), foldhash::HashSet::from_iter([task.key]));
    while let Some(reference) = &all.last().unwrap_or(task).detail.parent
        && let Some(parent) = index.referenced::<Task>(reference)?.filter(|parent| seen.insert(parent.key))
    {
        all.push(parent);
    }
    Ok(all)
}

/// The task itself first, and then the nearest.
pub fn lineage(index: &Index, task: &Entry<Task>) -> Result<Vec<Relative>> {
    let mut all = vec![Relative { task: task.clone(), kin: Kin::Own }];
    all.extend(ancestors(index, task)?.into_iter().map(|task| Relative { task, kin: Kin::Ancestor }));
    let mut seen: foldhash::HashSet<i64> = all.iter().map(|one| one.task.key).collect();
    let mut siblings = all
        .get(1)
        .map(|parent| index.pointing_at::<Task>(Relation::Parent, &parent.task))
        .transpose()?
        .unwrap_or_default();
    let mut pending = VecDeque::from_iter(0..all.len());
    while let Some(at) = pending.pop_front() {
        let (from, kin) = (&all[at].task, all[at].kin);
        let steps = if let Kin::Dependency(steps) = kin { steps + 1 } else { 1 };
        let next: Vec<Option<Entry<Task>>> = if kin == Kin::Ancestor {
            from.detail.depends_on.iter().map(|name| index.referenced(name)).collect::<Result<_>>()?
        } else {
            waits(index, from)?.into_iter().map(|wait| wait.task).collect()
        };
        for task in next.into_iter().flatten().filter(|task| seen.insert(task.key)) {
            pending.push_back(all.len());
            all.push(Relative { task, kin: Kin::Dependency(steps) });
        }
    }
    siblings.retain(|sibling| sibling.detail.voices.has_decision && !seen.contains(&sibling.key));
    all.extend(siblings.into_iter().map(|task| Relative { task, kin: Kin::Sibling }));
    Ok(all)
}
