//! The tasks that a task stands on: its ancestors, and all that they and it depend on.

use std::collections::VecDeque;

use crate::Result;
use crate::index::{Entry, Index};
use crate::plan::readiness::waits;
use crate::record::Task;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kin {
    Own,
    Ancestor,
    /// How many steps back; 1 for what it waits for itself.
    Dependency(usize),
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
            Self::Dependency(steps) => 0.3 + 0.4 / steps as f32,
        }
    }
}

/// The task itself first, and then the nearest. Its siblings aren't among them.
pub fn lineage(index: &Index, task: &Entry<Task>) -> Result<Vec<Relative>> {
    let mut seen = foldhash::HashSet::from_iter([task.key]);
    let mut all = vec![Relative { task: task.clone(), kin: Kin::Own }];
    while let Some(reference) = &all[all.len() - 1].task.detail.parent
        && let Some(parent) = index.referenced::<Task>(reference)?.filter(|parent| seen.insert(parent.key))
    {
        all.push(Relative { task: parent, kin: Kin::Ancestor });
    }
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
    Ok(all)
}
