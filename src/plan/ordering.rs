//! The order for one worker: constraints first, then deadlines, then importance.
//!
//! Taking the earliest inherited deadline first gives the least possible worst lateness (Lawler's
//! rule). Importance goes first only when that provably leaves every deadline a week to spare.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::slack::Slack;
use super::{Planner, Reason};
use crate::record::task::Direction;

const NEVER: i64 = i64::MAX / 2;

pub struct Ordering {
    pub nodes: Vec<usize>,
    /// For each of `nodes`, why it was taken before the runner-up.
    pub reasons: Vec<Vec<Reason>>,
    /// For how many seconds this order stays the same as time passes.
    pub holds_for: i64,
}

/// What a task counts for, once it has inherited from those that wait for it.
#[derive(Clone, Copy, Default)]
struct Claim {
    /// 0 if boosted, 2 if deferred.
    standing: u8,
    /// In seconds of work from now.
    deadline: i64,
    importance: u8,
}

/// In the order in which they are compared. The task itself is last.
type Rest = (Reverse<u8>, i64, u32, usize);
type ByDeadline = (u8, i64, Reverse<u8>, Rest);
type ByImportance = (u8, Reverse<u8>, i64, Rest);

impl Planner<'_> {
    /// `grace` is added to every deadline.
    fn claims(&self, grace: i64) -> Vec<Claim> {
        let mut claims = vec![Claim::default(); self.jobs.len()];
        for &node in self.scope.planned.iter().rev() {
            let mut claim = self.own_claim(node, grace);
            for waiter in self.planned_waiters(node) {
                let theirs = claims[waiter];
                claim.standing = if theirs.standing == 0 { 0 } else { claim.standing };
                claim.importance = claim.importance.max(theirs.importance);
                claim.deadline = if theirs.deadline == NEVER {
                    claim.deadline
                } else {
                    claim.deadline.min(theirs.deadline - self.jobs[waiter].work)
                };
            }
            claims[node] = claim;
        }
        claims
    }

    fn own_claim(&self, node: usize, grace: i64) -> Claim {
        let task = &self.board.tasks[node].detail;
        let standing = task
            .manual_override
            .as_ref()
            .map_or(1, |found| if found.direction == Direction::Boost { 0 } else { 2 });
        Claim {
            standing,
            deadline: self.jobs[node]
                .deadline
                .map_or(NEVER, |deadline| self.calendar.work_until(deadline + grace)),
            importance: task.importance(),
        }
    }

    /// The least worst lateness that any order has, in real seconds.
    ///
    /// Lateness in working time isn't lateness on the clock: a minute over on Friday is days. So
    /// where time has gaps, every deadline is moved by this much, and the order then meets them all.
    fn unavoidable_lateness(&self) -> i64 {
        let mut deadlines = vec![NEVER; self.jobs.len()];
        for &node in self.scope.planned.iter().rev() {
            deadlines[node] = self
                .planned_waiters(node)
                .map(|waiter| deadlines[waiter])
                .chain(self.jobs[node].deadline)
                .min()
                .unwrap_or(NEVER);
        }
        let mut due: Vec<(i64, i64)> =
            self.scope.planned.iter().map(|node| (deadlines[*node], self.jobs[*node].work)).collect();
        due.sort_unstable();
        let lateness = due.into_iter().scan(0, |done, (deadline, work)| {
            *done += work;
            Some(self.calendar.end_of(*done) - deadline)
        });
        lateness.fold(0, i64::max)
    }

    pub fn ordering(&self) -> Ordering {
        let grace = if self.calendar.is_continuous() { 0 } else { self.unavoidable_lateness() };
        let strict = self.claims(0);
        let claims = if grace == 0 { strict.clone() } else { self.claims(grace) };
        let keys = |node: usize| -> (ByDeadline, ByImportance) {
            let Claim { standing, deadline, importance } = claims[node];
            let rest = (
                Reverse(self.board.tasks[node].detail.leverage.unwrap_or(1)),
                self.jobs[node].work,
                self.ranks[node],
                node,
            );
            ((standing, deadline, Reverse(importance), rest), (standing, Reverse(importance), deadline, rest))
        };
        let mut due: Vec<usize> =
            self.scope.planned.iter().copied().filter(|node| strict[*node].deadline != NEVER).collect();
        due.sort_unstable_by_key(|node| (strict[*node].deadline, self.ranks[*node]));
        let mut places = vec![None; self.jobs.len()];
        due.iter().enumerate().for_each(|(place, node)| places[*node] = Some(place));
        let mut slack = Slack::new(due.iter().map(|node| (strict[*node].deadline, self.jobs[*node].work)));

        let mut pending = self.pending_counts();
        let (mut by_deadline, mut by_importance) =
            (BTreeSet::<ByDeadline>::new(), BTreeSet::<ByImportance>::new());
        // The tasks that wait for no other, by when they may start.
        let released = |node: usize| Reverse((self.release(node), node));
        let mut free: BinaryHeap<_> = self
            .scope
            .planned
            .iter()
            .filter(|node| pending[**node] == 0)
            .map(|node| released(*node))
            .collect();
        // With gaps in time, the passing of a weekend changes more than the margins below show.
        let mut ordering = Ordering {
            nodes: Vec::new(),
            reasons: Vec::new(),
            holds_for: if self.calendar.is_continuous() { NEVER } else { 60 },
        };
        let mut elapsed = 0;
        loop {
            while let Some(&Reverse((release, node))) = free.peek()
                && (release <= elapsed || by_deadline.is_empty())
            {
                free.pop();
                elapsed = elapsed.max(release);
                by_deadline.insert(keys(node).0);
                by_importance.insert(keys(node).1);
            }
            let (Some(&(.., (.., urgent))), Some(&(.., (.., important)))) =
                (by_deadline.first(), by_importance.first())
            else {
                break;
            };
            let margin = slack.latest_start_without(places[important])
                - elapsed
                - self.jobs[important].work
                - self.calendar.week;
            let jumps_ahead = important != urgent && margin >= 0;
            let node = if jumps_ahead { important } else { urgent };
            by_deadline.remove(&keys(node).0);
            by_importance.remove(&keys(node).1);
            let mut reasons =
                self.deciding_reasons(node, grace, keys(node).0, by_deadline.first(), jumps_ahead);
            if jumps_ahead {
                ordering.holds_for = ordering.holds_for.min(margin + 1);
                reasons.push(Reason::DeadlinesHaveSlack);
            }
            ordering.nodes.push(node);
            ordering.reasons.push(reasons);
            elapsed += self.jobs[node].work;
            places[node].into_iter().for_each(|place| slack.remove(place));
            for waiter in self.planned_waiters(node) {
                pending[waiter] -= 1;
                if pending[waiter] == 0 {
                    free.push(released(waiter));
                }
            }
        }
        ordering
    }

    /// The first thing in which a task differs from the runner-up.
    fn deciding_reasons(
        &self,
        node: usize,
        grace: i64,
        key: ByDeadline,
        runner_up: Option<&ByDeadline>,
        jumps_ahead: bool,
    ) -> Vec<Reason> {
        let (own, (standing, deadline, importance, (leverage, work, ..))) =
            (self.own_claim(node, grace), key);
        let by_override = if own.standing == standing {
            (standing != 1).then_some(Reason::ManualOverride)
        } else {
            Some(Reason::InheritedBoost)
        };
        let decided = match runner_up {
            None => Some(Reason::OnlyCandidate),
            Some((other, ..)) if *other != standing => (standing == 1).then_some(Reason::OthersDeferred),
            Some((_, other, ..)) if *other != deadline && !jumps_ahead => Some(if own.deadline == deadline {
                Reason::EarliestDeadline
            } else {
                Reason::InheritedDeadline
            }),
            Some((_, _, other, _)) if *other != importance => Some(if own.importance == importance.0 {
                Reason::HigherImportance
            } else {
                Reason::InheritedImportance
            }),
            Some((.., (other, ..))) if *other != leverage => Some(Reason::HigherLeverage),
            Some((.., (_, other, ..))) if *other != work => Some(Reason::ShorterEstimate),
            Some(_) => Some(Reason::IdOrder),
        };
        by_override.into_iter().chain(decided).collect()
    }
}
