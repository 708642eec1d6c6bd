//! What can be said only after reading every task and checkpoint. It is kept in the index, so that
//! `resume` costs the same at any size until one of them changes.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::history::{Chain, Judge, Level};
use crate::index::{Entry, Index, Stored};
use crate::lifecycle::holder;
use crate::plan::{Board, LazyBoard, ReadyOrder, Validity};
use crate::policy::Tier;

use crate::record::text::clip;
use crate::record::{ActorName, Kind, Problem, Ref, Status, Task};
use crate::store::Layout;

/// The most items of one sort that are kept by name.
const KEPT: usize = 12;
pub const DUE_SOON: SignedDuration = SignedDuration::from_hours(48);
/// Work that was closed longer ago than this isn't raised again when its files change.
pub const RECENT: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub todo: usize,
    pub ready: usize,
    pub active: usize,
    pub staged: usize,
    pub blocked: usize,
    pub done: usize,
}

/// The first few of a list, and its length.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Few<T> {
    pub first: Vec<T>,
    pub total: usize,
}

impl<T> Few<T> {
    pub fn without(&self, is_said: impl Fn(&T) -> bool) -> Self
    where
        T: Clone,
    {
        let first = Vec::from_iter(self.first.iter().filter(|item| !is_said(item)).cloned());
        Self { total: self.total - (self.first.len() - first.len()), first }
    }
    pub fn map<U>(&self, change: impl FnMut(&T) -> U) -> Few<U> {
        Few { first: self.first.iter().map(change).collect(), total: self.total }
    }
}

impl<T> FromIterator<T> for Few<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter();
        let first: Vec<T> = items.by_ref().take(KEPT).collect();
        Self { total: first.len() + items.count(), first }
    }
}

/// Tasks, each with the reason why it is listed.
pub type Explained = Few<(Ref, String)>;

/// What is known of the closed tasks without looking at their files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closed {
    /// Those that should have been confirmed and weren't.
    pub unconfirmed: Explained,
    /// The paths of those whose last check failed, unless a later pass has renewed them.
    pub failed: Vec<String>,
    /// The paths of the latest whose evidence a command can renew, each with when it was closed.
    pub latest: Vec<(Timestamp, String)>,
    /// Those that an old copy has opened again.
    pub undone: Few<(String, Problem)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Overview {
    validity: Validity,
    pub counts: Counts,
    /// The paths of active and staged tasks with who holds them: each holder's latest few.
    pub in_hand: Vec<(String, Option<ActorName>)>,
    /// Each with the end of a sentence on what holds it up, if anything does.
    pub overdue: Few<(Ref, Timestamp, Option<String>)>,
    pub due_soon: Few<(Ref, Timestamp)>,
    pub blocked: Explained,
    pub closed: Closed,
    pub broken_history: Few<Problem>,
    pub last_checkpoint: Option<String>,
    pub tasks_added_since: usize,
}

impl Stored for Overview {}

impl Overview {
    /// With the ready order, since both are worked out from the same reading of the tasks.
    pub fn load(index: &Index, layout: &Arc<Layout>, now: &ZonedDateTime) -> Result<(Self, ReadyOrder)> {
        let board = LazyBoard::default();
        let load_order = || ReadyOrder::load(index, &layout.settings, now, &board);
        let mut ready_order = None;
        let holds = |kept: &Self| kept.validity.holds(&layout.settings, now);
        let overview = index.memo("overview", &[Kind::Task, Kind::Checkpoint], holds, || {
            // Both memos note their revision before the tasks are read. Otherwise another process's
            // write in between would leave old tasks kept under its new revision.
            ready_order = Some(load_order()?);
            Self::compute(index, layout, now, board.get(index)?)
        })?;
        Ok((overview, ready_order.map_or_else(load_order, Ok)?))
    }

    fn compute(index: &Index, layout: &Arc<Layout>, now: &ZonedDateTime, board: &Board) -> Result<Self> {
        let (zone, instant) = (now.time_zone(), now.timestamp());
        let chain = Chain::new(index.checkpoints()?);
        let in_sight = || board.tasks.iter().filter(|task| !task.archived);
        let with = |status: Status| in_sight().filter(move |task| task.detail.status == status);

        let is_open =
            |node: &usize| board.tasks[*node].detail.status.is_open() && !board.tasks[*node].archived;
        let mut deadlines: Vec<(Timestamp, usize)> = (0..board.tasks.len())
            .filter(is_open)
            .filter_map(|node| Some((board.tasks[node].detail.deadline?.end(zone), node)))
            .collect();
        deadlines.sort_by_key(|(at, node)| (*at, board.tasks[*node].id()));
        let soon_from = |deadline: Timestamp| deadline.checked_sub(DUE_SOON).unwrap_or(Timestamp::MIN);
        let due = |is_overdue: bool| {
            deadlines
                .iter()
                .filter(move |(at, _)| (*at <= instant) == is_overdue && soon_from(*at) <= instant)
                .collect::<Few<_>>()
        };
        let turning_points = deadlines.iter().flat_map(|(at, _)| [soon_from(*at), *at]);

        let closed = Closed::of(layout, &Judge::new(layout, index).with_chain(&chain), &board.tasks)?;
        let last = chain.last();
        let is_new = |task: &&Entry<Task>| {
            task.created
                .zip(last)
                .is_some_and(|(created, last)| created.start(zone) > last.detail.content.time)
        };
        let mut blocked: Vec<&Entry<Task>> = with(Status::Blocked).collect();
        blocked.sort_by_key(|task| (std::cmp::Reverse(task.detail.importance()), task.id()));
        Ok(Self {
            validity: Validity::new(
                &layout.settings,
                now,
                turning_points.filter(|point| *point > instant).min().unwrap_or(Timestamp::MAX),
            ),
            counts: Counts {
                todo: with(Status::Todo).count(),
                // It depends on the other worktrees, so it isn't kept.
                ready: 0,
                active: with(Status::Active).count(),
                staged: with(Status::Staged).count(),
                blocked: blocked.len(),
                done: with(Status::Done).count(),
            },
            in_hand: latest_of_each_holder(with(Status::Active).chain(with(Status::Staged)).collect()),
            overdue: due(true).map(|(at, node)| (board.tasks[*node].to_ref(), *at, held_up(board, *node))),
            due_soon: due(false).map(|(at, node)| (board.tasks[*node].to_ref(), *at)),
            blocked: blocked.into_iter().map(with_blocked_reason).collect(),
            closed,
            broken_history: chain
                .defects(board.tasks.iter().map(|task| &task.record))
                .into_iter()
                .map(|defect| defect.problem)
                .collect(),
            last_checkpoint: last.map(|last| last.path.clone()),
            tasks_added_since: in_sight().filter(is_new).count(),
        })
    }
}

fn is_stopped_chore(task: &Entry<Task>) -> bool {
    task.detail.repeat.is_some() && task.detail.checkpoint.is_none()
}

fn held_up(board: &Board, node: usize) -> Option<String> {
    if board.tasks[node].detail.status == Status::Blocked {
        return Some(format!(", and is blocked: {}", with_blocked_reason(&board.tasks[node]).1));
    }
    let first = &board.tasks[board.graph.holders(node).flatten().next()?];
    Some(format!(", and waits for {}, which is {}", first.to_ref(), first.detail.status))
}

fn with_blocked_reason(task: &Entry<Task>) -> (Ref, String) {
    let reason = task.detail.blocked_reason.as_deref().unwrap_or("no reason was given");
    (task.to_ref(), clip(reason, 160).into_owned())
}

fn latest_of_each_holder(mut tasks: Vec<&Entry<Task>>) -> Vec<(String, Option<ActorName>)> {
    tasks.sort_by(|a, b| (b.modified, &a.path).cmp(&(a.modified, &b.path)));
    let mut held: foldhash::HashMap<Option<String>, usize> = foldhash::HashMap::default();

    let is_among_latest = |task: &&Entry<Task>| {
        let count = held.entry(holder(&task.detail).map(ActorName::key)).or_default();
        *count += 1;
        *count <= 4 * KEPT
    };
    tasks
        .into_iter()
        .filter(is_among_latest)
        .map(|task| (task.path.clone(), holder(&task.detail).cloned()))
        .collect()
}

impl Closed {
    fn of(layout: &Arc<Layout>, judge: &Judge<'_>, tasks: &[Entry<Task>]) -> Result<Self> {
        let (mut unconfirmed, mut failed, mut latest, mut undone) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for task in tasks.iter().filter(|task| !task.archived) {
            if task.detail.status != Status::Done {
                undone.extend(
                    judge
                        .closings
                        .undone(task)?
                        .map(|closing| (task.id().to_owned(), closing.reopened_problem(task))),
                );
                continue;
            }
            match judge.confirmation(task)? {
                // Someone who ticks off a plain list is never nagged. But only a checkpoint brings a chore back.
                Err(why)
                    if !task.detail.checks.is_empty()
                        || is_stopped_chore(task)
                        || Tier::effective(layout, task)?.is_gated() =>
                {
                    unconfirmed.push((task.to_ref(), why));
                }
                Ok(closing) if Level::recorded(closing.content(), closing.entry()) == Level::Failing => {
                    failed.push(task.path.clone())
                }
                Ok(closing) if !closing.entry().files.is_empty() || !closing.entry().checks.is_empty() => {
                    latest.push((closing.content().time, task.path.clone()));
                }
                _ => {}
            }
        }
        unconfirmed.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        latest.sort_unstable_by(|a, b| b.cmp(a));
        latest.truncate(KEPT);
        Ok(Self {
            unconfirmed: unconfirmed.into_iter().collect(),
            failed,
            latest,
            undone: undone.into_iter().collect(),
        })
    }
}
