//! The deadlines that a plan misses or can't vouch for, and the cause of each.

use std::cmp::Reverse;

use super::reason::explain;
use super::workers::Roster;
use super::{Planner, Reason, Violation};
use crate::record::text::{count, some_of};
use crate::record::time::{format_delay, format_minutes};
use crate::record::{Ref, Status};

/// How many of the tasks ahead of a late one are named.
const NAMED: usize = 2;

pub struct Overrun {
    pub node: usize,
    /// In seconds since 1970.
    pub deadline: i64,
    /// `None` for a task that is left out, and could still be in time.
    pub minutes: Option<u64>,
    ahead: Ahead,
}

/// The tasks that lead up to one with no pause between them.
#[derive(Clone, Copy, Default)]
struct Ahead {
    tasks: usize,
    work: i64,
    /// The work and the node of the longest.
    longest: [Option<(i64, usize)>; NAMED],
    /// The first of them or the task itself, if a `not_before` held it up.
    put_off: Option<usize>,
}

impl Ahead {
    fn then(mut self, node: usize, work: i64) -> Self {
        (self.tasks, self.work) = (self.tasks + 1, self.work + work);
        let shortest = &mut self.longest[NAMED - 1];
        if work > shortest.map_or(0, |(work, _)| work) {
            *shortest = Some((work, node));
            self.longest.sort_by_key(|one| Reverse(one.map(|(work, _)| work)));
        }
        self
    }
}

pub struct Deadlines {
    /// The planned tasks in their order, then those that are left out.
    pub overruns: Vec<Overrun>,
    /// For how many seconds no other deadline will be among them.
    pub holds_for: i64,
}

impl Planner<'_> {
    /// When a task that starts after `start` seconds of work ends, in seconds since 1970.
    pub(super) fn end_time(&self, node: usize, start: i64) -> i64 {
        let job = self.jobs[node];
        self.calendar.end_of(start + job.work).max(job.not_before.unwrap_or(i64::MIN))
    }

    pub(super) fn minutes_late(&self, node: usize, start: i64) -> Option<u64> {
        let late = self.end_time(node, start) - self.jobs[node].deadline?;
        (late > 0).then(|| late.unsigned_abs().div_ceil(60))
    }

    pub(super) fn deadlines(&self, order: &[usize], roster: &Roster) -> Deadlines {
        let mut found = Deadlines { overruns: Vec::new(), holds_for: i64::MAX };
        // For each task, when it ends and what leads up to it.
        let mut placed: Vec<Option<(i64, Ahead)>> = vec![None; self.jobs.len()];
        let mut last_of_worker = vec![None; roster.names.len()];
        let booked = roster.bookings.iter().map(|booking| (order[booking.place], Some(booking)));
        for (node, booking) in booked.chain(self.scope.left_out.iter().map(|node| (*node, None))) {
            let previous = booking.and_then(|booking| last_of_worker[booking.worker].replace(node));
            let earlier = previous.into_iter().chain(self.board.graph.holders(node).flatten());
            let latest = earlier
                .filter_map(|other| Some((other, placed[other]?)))
                .max_by_key(|(other, (end, _))| (*end, self.ranks[*other]));
            let free_from = latest.map_or(0, |(_, (end, _))| end);
            let start = booking.map_or(free_from.max(self.release(node)), |booking| booking.start);
            let ahead = match latest {
                _ if self.release(node) > free_from => Ahead { put_off: Some(node), ..Ahead::default() },
                Some((other, (_, ahead))) => ahead.then(other, self.jobs[other].work),
                None => Ahead::default(),
            };
            placed[node] = Some((start + self.jobs[node].work, ahead));
            self.judge_deadline(node, start, ahead, &mut found);
        }
        let left_out = found.overruns.partition_point(|one| self.scope.exclusions[one.node].is_none());
        found.overruns[left_out..].sort_by_key(|one| (one.deadline, self.ranks[one.node]));
        found
    }

    fn judge_deadline(&self, node: usize, start: i64, ahead: Ahead, found: &mut Deadlines) {
        let Some(deadline) = self.jobs[node].deadline else { return };
        let spare = self.calendar.work_until(deadline) - start - self.jobs[node].work;
        // A block may lift any day, but what is dropped, broken or unknown stays so until someone acts.
        let is_only_blocked = |reason: &Reason| matches!(reason, Reason::Blocked | Reason::DependsOnBlocked);
        let needed = match &self.scope.exclusions[node] {
            None => 0,
            Some(exclusion) if exclusion.reasons.iter().all(is_only_blocked) => self.calendar.week,
            Some(_) => i64::MAX,
        };
        let minutes = self.minutes_late(node, start);
        if minutes.is_some() || (needed > 0 && spare < needed) {
            found.overruns.push(Overrun { node, deadline, minutes, ahead });
        } else {
            found.holds_for = found.holds_for.min((spare - needed).max(0) + 1);
        }
    }

    pub(super) fn violation(&self, overrun: &Overrun) -> Violation {
        let causes: Vec<usize> = match &self.scope.exclusions[overrun.node] {
            Some(exclusion) => exclusion.causes.clone(),
            None => overrun.ahead.longest.iter().flatten().map(|(_, node)| *node).collect(),
        };
        let code = if overrun.minutes.is_some() { "DEADLINE_MISSED" } else { "DEADLINE_AT_RISK" };
        Violation {
            minutes: overrun.minutes,
            caused_by: causes.iter().map(|cause| self.board.tasks[*cause].id().to_owned()).collect(),
            ..Violation::new(code, self.board.tasks[overrun.node].id(), self.describe(overrun))
        }
    }

    pub(super) fn describe(&self, overrun: &Overrun) -> String {
        let (task, due) = (self.name(overrun.node), self.due(overrun.node).unwrap_or_default());
        let late = overrun.minutes.map(format_delay);
        let is_past = overrun.deadline <= self.now;
        match (self.hindrance(overrun.node), late) {
            (Some(why), _) if is_past => format!("{task} was due {due}, and {why}"),
            (Some(why), None) => format!("{task} is due {due}, and {why}"),
            (Some(why), Some(late)) => {
                format!("{task} is due {due}, and {why}; freed now, it would still end {late} late")
            }
            (None, late) => {
                let tense = if is_past { "was" } else { "is" };
                let late = late.unwrap_or_default();
                format!("{task} {tense} due {due}, and would end {late} late: {}", self.workload(overrun))
            }
        }
    }

    /// The deadline as it was written.
    pub(super) fn due(&self, node: usize) -> Option<String> {
        self.board.tasks[node].detail.deadline.map(|when| when.brief(&self.calendar.zone))
    }

    fn name(&self, node: usize) -> Ref {
        self.board.tasks[node].to_ref()
    }

    /// Why a task is left out, if it is.
    fn hindrance(&self, node: usize) -> Option<String> {
        let (exclusion, tasks) = (self.scope.exclusions[node].as_ref()?, &self.board.tasks);
        let why = explain(exclusion.reasons.iter().copied(), tasks[node].detail.blocked_reason.as_deref());
        let cause = |cause: &usize| match &tasks[*cause].detail {
            task if task.status == Status::Blocked => {
                let block = explain([Reason::Blocked], task.blocked_reason.as_deref());
                format!("{}{}", self.name(*cause), block.trim_start_matches("it"))
            }
            _ => self.name(*cause).to_string(),
        };
        let causes: Vec<String> = exclusion.causes.iter().map(cause).collect();
        Some(if causes.is_empty() { why } else { format!("{why}: {}", some_of(&causes, NAMED)) })
    }

    fn workload(&self, Overrun { node, ahead, .. }: &Overrun) -> String {
        let hours = |work: i64| format_minutes(work.unsigned_abs() / 60);
        let mut words = format!("it takes {}", hours(self.jobs[*node].work));
        let longest: Vec<String> =
            ahead.longest.iter().flatten().map(|(_, node)| self.name(*node).to_string()).collect();
        if !longest.is_empty() {
            let others = match ahead.tasks > longest.len() {
                true => format!("{}, most of all ", count(ahead.tasks, "other task")),
                false => String::new(),
            };
            words += &format!(", after {} of work on {others}{}", hours(ahead.work), longest.join(" and "));
        }
        if let Some(first) = ahead.put_off {
            let who = if first == *node { "it" } else { self.board.tasks[first].id() };
            let until = self.board.tasks[first].detail.not_before.map(|when| when.brief(&self.calendar.zone));
            words += &format!(", and {who} is put off until {}", until.unwrap_or_default());
        }
        words
    }
}
