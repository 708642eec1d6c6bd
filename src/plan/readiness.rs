//! The one rule for whether a task can be started or closed.

use serde::Serialize;

use crate::Result;
use crate::index::{Entry, Index};
use crate::record::{Kind, Record, Relation, Status};

/// Why one task waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Tie {
    Dependency,
    Child,
}

impl Tie {
    /// Whether a task with `status` holds back the one that waits for it. `None` is the status of
    /// a reference that leads to no task, or to several.
    pub fn holds(self, status: Option<Status>) -> bool {
        match status {
            Some(Status::Done) => false,
            Some(Status::Dropped) => self == Self::Dependency,
            _ => true,
        }
    }
}

pub fn is_ready(status: Status, mut waits: impl Iterator<Item = (Tie, Option<Status>)>) -> bool {
    status == Status::Todo && !waits.any(|(tie, status)| tie.holds(status))
}

/// Something that a task waits for.
#[derive(Debug, Clone, Serialize)]
pub struct Wait {
    pub id: String,
    pub title: Option<String>,
    pub status: Option<Status>,
    pub tie: Tie,
    #[serde(skip)]
    pub task: Option<Entry>,
}

impl Wait {
    fn on(task: Entry, tie: Tie) -> Self {
        Self {
            id: task.id().to_owned(),
            title: Some(task.title.clone()),
            status: Some(task.task().status),
            tie,
            task: Some(task),
        }
    }

    pub fn holds(&self) -> bool {
        self.tie.holds(self.status)
    }

    /// "its dependency T-1 is blocked".
    pub fn describe(&self) -> String {
        let role = if self.tie == Tie::Child { "child" } else { "dependency" };
        format!("its {role} {} is {}", self.id, self.status.map_or("unknown", Status::as_str))
    }
}

/// The task that a reference leads to, if it leads to exactly one.
pub fn referenced_task(index: &Index, reference: &str) -> Result<Option<Entry>> {
    let mut found = index.referenced(Kind::Task, reference)?;
    Ok(found.pop().filter(|_| found.is_empty()))
}

/// The records of `kind` whose front matter points at `target` by `relation`.
pub fn pointing_at(index: &Index, kind: Kind, relation: Relation, target: &Record) -> Result<Vec<Entry>> {
    let mut sources: Vec<Entry> = Vec::new();
    for (source, edge) in index.edges_towards(&[kind], relation, target)? {
        let is_target = edge.target == target.id()
            || index.referenced(target.kind(), &edge.target)?.iter().any(|found| found.path == target.path);
        if is_target && sources.last().is_none_or(|last| last.key != source.key) {
            sources.push(source);
        }
    }
    Ok(sources)
}

/// A task's dependencies and children, met or not. It reads only those.
pub fn waits(index: &Index, task: &Record) -> Result<Vec<Wait>> {
    let mut waits = Vec::new();
    for reference in &task.task().depends_on {
        let unknown =
            || Wait { id: reference.clone(), title: None, status: None, tie: Tie::Dependency, task: None };
        waits.push(
            referenced_task(index, reference)?.map_or_else(unknown, |found| Wait::on(found, Tie::Dependency)),
        );
    }
    waits.extend(
        pointing_at(index, Kind::Task, Relation::Parent, task)?
            .into_iter()
            .map(|child| Wait::on(child, Tie::Child)),
    );
    Ok(waits)
}

pub fn is_ready_now(index: &Index, task: &Record) -> Result<bool> {
    let status = task.task().status;
    Ok(status == Status::Todo
        && is_ready(status, waits(index, task)?.iter().map(|wait| (wait.tie, wait.status))))
}

/// The tasks that wait for `task`: those that depend on it, and its parent.
pub fn waiters(index: &Index, task: &Record) -> Result<Vec<Entry>> {
    let mut waiters = pointing_at(index, Kind::Task, Relation::DependsOn, task)?;
    if let Some(parent) = &task.task().parent {
        waiters.extend(
            referenced_task(index, parent)?
                .filter(|parent| waiters.iter().all(|other| other.key != parent.key)),
        );
    }
    Ok(waiters)
}
