//! The one rule for whether a task can be started or closed.

use jiff::{Timestamp, ZonedDateTime};
use serde::Serialize;

use crate::Result;
use crate::index::{Entry, Index};
use crate::lifecycle::{Claim, Claims};
use crate::record::{Head, Record, Relation, Status, Task};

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

/// No command acts on a task whose id is another's too, so while it is open it counts as broken.
/// One that was archived while open still holds others back, and is never offered.
pub fn usable_status(task: &Record<Task>, is_id_shared: bool) -> Status {
    match task.detail.status {
        status if status.is_open() && is_id_shared => Status::Broken,
        Status::Todo | Status::Active if task.archived => Status::Blocked,
        status => status,
    }
}

/// Whether nothing among this workspace's own tasks stands in the way of starting one.
pub fn is_unhindered(usable_status: Status, mut waits: impl Iterator<Item = (Tie, Option<Status>)>) -> bool {
    usable_status == Status::Todo && !waits.any(|(tie, status)| tie.holds(status))
}

/// The time before which a task that hasn't been started isn't ready, if that is still to come.
pub fn put_off_until(task: &Task, now: &ZonedDateTime) -> Option<Timestamp> {
    let start = task.not_before.filter(|_| task.status == Status::Todo)?.start(now.time_zone());
    (start > now.timestamp()).then_some(start)
}

/// What every list and report says of a task.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub ready: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_elsewhere: Option<Claim>,
}

impl Readiness {
    pub fn new(task: &Head, is_unhindered: bool, claims: &Claims) -> Self {
        let held_elsewhere = claims.on(task).cloned();
        Self { ready: is_unhindered && held_elsewhere.is_none(), held_elsewhere }
    }

    /// `waits` are the task's, as [`waits`] gives them.
    pub fn of(
        index: &Index,
        claims: &Claims,
        task: &Record<Task>,
        waits: &[Wait],
        now: &ZonedDateTime,
    ) -> Result<Self> {
        let status = usable_status(task, index.is_id_shared(task)?);
        let is_free = is_unhindered(status, waits.iter().map(|wait| (wait.tie, wait.status)));
        Ok(Self::new(task, is_free && put_off_until(&task.detail, now).is_none(), claims))
    }
}

/// Something that a task waits for.
#[derive(Debug, Clone, Serialize)]
pub struct Wait {
    pub id: String,
    pub title: Option<String>,
    pub status: Option<Status>,
    pub tie: Tie,
    #[serde(skip)]
    pub task: Option<Entry<Task>>,
}

impl Wait {
    fn on(task: Entry<Task>, tie: Tie) -> Self {
        Self {
            id: task.id().to_owned(),
            title: Some(task.title.clone()),
            status: Some(task.detail.status),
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

/// A task's dependencies and children, met or not. It reads only those.
pub fn waits(index: &Index, task: &Record<Task>) -> Result<Vec<Wait>> {
    let mut waits = Vec::new();
    for reference in &task.detail.depends_on {
        let unknown =
            || Wait { id: reference.clone(), title: None, status: None, tie: Tie::Dependency, task: None };
        waits.push(
            index.referenced(reference)?.map_or_else(unknown, |found| Wait::on(found, Tie::Dependency)),
        );
    }
    waits.extend(
        index.pointing_at(Relation::Parent, task)?.into_iter().map(|child| Wait::on(child, Tie::Child)),
    );
    Ok(waits)
}

/// The open tasks among its [`waiters`]. The tie is what `task` is to each.
pub fn holds_up(index: &Index, task: &Record<Task>) -> Result<Vec<Wait>> {
    let parent =
        task.detail.parent.as_ref().map(|parent| index.referenced::<Task>(parent)).transpose()?.flatten();
    let tie = |waiter: &Entry<Task>| {
        if parent.as_ref().is_some_and(|parent| parent.key == waiter.key) {
            Tie::Child
        } else {
            Tie::Dependency
        }
    };
    let open = waiters(index, task)?.into_iter().filter(|waiter| waiter.detail.status.is_open());
    Ok(open.map(|waiter| (tie(&waiter), waiter)).map(|(tie, waiter)| Wait::on(waiter, tie)).collect())
}

/// The tasks that wait for `task`: those that depend on it, and its parent.
pub fn waiters(index: &Index, task: &Record<Task>) -> Result<Vec<Entry<Task>>> {
    let mut waiters = index.pointing_at(Relation::DependsOn, task)?;
    if let Some(parent) = &task.detail.parent {
        waiters.extend(
            index.referenced(parent)?.filter(|parent| waiters.iter().all(|other| other.key != parent.key)),
        );
    }
    Ok(waiters)
}
