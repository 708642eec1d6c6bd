//! The ready tasks in the plan's order. It is kept in the index until a task changes or enough
//! time passes to change the order, so that asking what is next costs the same at any size.

use std::cell::OnceCell;

use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::calendar::Calendar;
use super::deadlines::{Deadlines, Overrun};
use super::reason::explain;
use super::{Board, Planner, Reason};
use crate::Result;
use crate::index::{Entry, Index, Stored};
use crate::lifecycle::Claims;
use crate::record::digest::digest;
use crate::record::{Kind, Problem, Task};
use crate::store::Settings;

const PROBLEMS_KEPT: usize = 20;
const OVERRUNS_KEPT: usize = 12;
/// How late a task would be is said to the hour.
const OVERRUNS_HOLD_FOR: i64 = 3600;

#[derive(Debug, Clone)]
pub struct Candidate {
    pub task: Entry<Task>,
    pub reason: String,
    pub reason_codes: Vec<Reason>,
}

/// The times, and the zone and settings, for which something that was worked out still holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Validity {
    times: std::ops::Range<Timestamp>,
    conditions: String,
}

impl Validity {
    pub fn new(settings: &Settings, now: &ZonedDateTime, until: Timestamp) -> Self {
        Self { times: now.timestamp()..until, conditions: Self::conditions(settings, now) }
    }

    fn conditions(settings: &Settings, now: &ZonedDateTime) -> String {
        digest(format!("{:?} {} {}", now.time_zone().iana_name(), now.offset(), settings.digest))
    }

    pub fn holds(&self, settings: &Settings, now: &ZonedDateTime) -> bool {
        self.times.contains(&now.timestamp()) && self.conditions == Self::conditions(settings, now)
    }
}

/// Reads the tasks when they are first needed, and only once.
#[derive(Default)]
pub struct LazyBoard(OnceCell<Board>);

impl LazyBoard {
    pub fn get(&self, index: &Index) -> Result<&Board> {
        match self.0.get() {
            Some(board) => Ok(board),
            None => index.tasks().map(|tasks| self.0.get_or_init(|| Board::new(tasks))),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadyOrder {
    validity: Validity,
    /// The keys of the tasks that are ready unless another worktree has them, the best first.
    keys: Vec<i64>,
    /// For each of `keys`, why it has its place. A task has at most three such reasons.
    reasons: Vec<[Option<Reason>; 3]>,
    pub open: usize,
    /// The first few cycles and unknown references. The tasks that they touch are passed over.
    pub problems: Vec<Problem>,
    pub problems_total: usize,
    /// The first few deadlines that are still to come and that the plan can't meet: the task's id, and why.
    pub overruns: Vec<(String, String)>,
    pub overruns_total: usize,
}

impl Stored for ReadyOrder {}

impl ReadyOrder {
    pub fn load(index: &Index, settings: &Settings, now: &ZonedDateTime, board: &LazyBoard) -> Result<Self> {
        let holds = |kept: &Self| kept.validity.holds(settings, now);
        index.memo("ready_order", &[Kind::Task, Kind::Checkpoint], holds, || {
            Ok(Self::of(board.get(index)?, settings, now))
        })
    }

    fn of(board: &Board, settings: &Settings, now: &ZonedDateTime) -> Self {
        let planner = Planner::new(board, settings, now, None);
        let ordering = planner.ordering();
        let Deadlines { mut overruns, mut holds_for } =
            planner.deadlines(&ordering.nodes, &planner.roster(&ordering.nodes, None));
        overruns.retain(|overrun| overrun.deadline > planner.now);
        overruns.sort_by_key(|overrun| overrun.deadline);
        if let Some(first) = overruns.first() {
            holds_for = holds_for.min(OVERRUNS_HOLD_FOR).min(first.deadline - planner.now);
        }
        let describe =
            |overrun: &Overrun| (board.tasks[overrun.node].id().to_owned(), planner.describe(overrun));
        let ready: Vec<(usize, Vec<Reason>)> = ordering
            .nodes
            .into_iter()
            .zip(ordering.reasons)
            .filter(|(node, _)| board.is_unhindered(*node, now))
            .collect();
        let mut problems = board.problems();
        Self {
            validity: Validity::new(
                settings,
                now,
                Calendar::timestamp(now.timestamp().as_second() + ordering.holds_for.min(holds_for))
                    .min(board.next_release(now)),
            ),
            reasons: ready.iter().map(|(_, reasons)| [0, 1, 2].map(|at| reasons.get(at).copied())).collect(),
            keys: ready.iter().map(|(node, _)| board.tasks[*node].key).collect(),
            open: board.graph.statuses.iter().filter(|status| status.is_open()).count(),
            overruns: overruns.iter().take(OVERRUNS_KEPT).map(describe).collect(),
            overruns_total: overruns.len(),
            problems_total: problems.len(),
            problems: problems.drain(..PROBLEMS_KEPT.min(problems.len())).collect(),
        }
    }

    /// The keys of the ready tasks, the best first.
    pub fn ready(&self, claims: &Claims) -> Vec<i64> {
        self.keys.iter().copied().filter(|key| !claims.has(*key)).collect()
    }

    /// The best task that the caller may start.
    pub fn first(
        &self,
        index: &Index,
        may_start: &dyn Fn(&Entry<Task>) -> bool,
    ) -> Result<Option<Candidate>> {
        for (key, reasons) in self.keys.iter().zip(&self.reasons) {
            if let Some(task) = index.by_key(*key)?.and_then(Entry::only)
                && may_start(&task)
            {
                let reason_codes: Vec<Reason> = reasons.iter().flatten().copied().collect();
                let reason = explain(
                    reason_codes.clone(),
                    task.detail.manual_override.as_ref().map(|found| found.reason.as_str()),
                );
                return Ok(Some(Candidate { task, reason, reason_codes }));
            }
        }
        Ok(None)
    }
}
