//! Whether one task, as it is about to be written, would wait for itself.

use std::collections::VecDeque;

use super::readiness::{Tie, waits};
use crate::Result;
use crate::index::Index;
use crate::index::references::is_name_of;
use crate::record::{Record, Task};

/// The ids around a cycle, starting and ending with `task`. This reads only what the task waits for.
pub fn cycle_through(index: &Index, task: &Record<Task>) -> Result<Option<Vec<String>>> {
    let parent = match &task.detail.parent {
        Some(reference) => index.referenced::<Task>(reference)?,
        None => None,
    };
    // Each task that was reached, with the step that led to it.
    let mut steps: Vec<(String, usize)> = vec![(task.id().to_owned(), 0)];
    let mut queue = VecDeque::from([(task.clone(), 0)]);
    let mut seen = foldhash::HashSet::default();
    while let Some((record, step)) = queue.pop_front() {
        let mut closes = parent.as_ref().is_some_and(|parent| parent.path == record.path);
        for wait in waits(index, &record)? {
            let is_task = match &wait.task {
                Some(other) => other.path == task.path,
                None => is_name_of(task, &wait.id),
            };
            // The index still has the task's old parent, which the check above replaces.
            closes |= is_task && wait.tie == Tie::Dependency;
            if let Some(other) = wait.task.filter(|other| !is_task && seen.insert(other.key)) {
                steps.push((wait.id, step));
                queue.push_back((other.record, steps.len() - 1));
            }
        }
        if closes {
            let way_back = std::iter::successors(Some(step), |at| (*at > 0).then(|| steps[*at].1));
            let mut path: Vec<String> = way_back.map(|at| steps[at].0.clone()).collect();
            path.reverse();
            path.push(task.id().to_owned());
            return Ok(Some(path));
        }
    }
    Ok(None)
}
