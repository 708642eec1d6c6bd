//! What can be said only after reading every task and checkpoint. It is kept in the index, so that
//! `resume` costs the same at any size until one of them changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::Attention;
use crate::Result;
use crate::history::{Basis, Chain, Judge};
use crate::index::{Entry, Index};
use crate::plan::{Agenda, Board, LazyBoard, Validity};
use crate::policy::Tier;
use crate::record::actor::bare_name;
use crate::record::name::fold;
use crate::record::text::clip;
use crate::record::{Kind, Problem, Ref, Status};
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

/// Done tasks whose evidence rests on the same commands and the same state of the same files, so
/// that it goes stale for all of them at once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Perishable {
    pub basis: Basis,
    pub tasks: usize,
    /// The paths of the latest of them, each with when it was closed.
    pub latest: Vec<(Timestamp, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outlook {
    validity: Validity,
    pub counts: Counts,
    /// The paths of active and staged tasks with who holds them: each holder's latest few.
    pub in_hand: Vec<(String, Option<String>)>,
    pub overdue: Few<(Ref, Timestamp)>,
    pub due_soon: Few<(Ref, Timestamp)>,
    pub blocked: Few<Attention>,
    pub unconfirmed: Few<Attention>,
    pub broken_history: Few<Problem>,
    pub perishable: Vec<Perishable>,
    pub last_checkpoint: Option<String>,
    pub tasks_added_since: usize,
}

impl Outlook {
    /// With the agenda, since both are worked out from the same reading of the tasks.
    pub fn load(index: &Index, layout: &Arc<Layout>, now: &ZonedDateTime) -> Result<(Self, Agenda)> {
        let board = LazyBoard::default();
        let load_agenda = || Agenda::load(index, &layout.settings, now, &board);
        let mut agenda = None;
        let holds = |kept: &Self| kept.validity.holds(&layout.settings, now);
        let outlook = index.memo("outlook", &[Kind::Task, Kind::Checkpoint], holds, || {
            // Both memos note their revision before the tasks are read. Otherwise another process's
            // write in between would leave old tasks kept under its new revision.
            agenda = Some(load_agenda()?);
            Self::compute(index, layout, now, board.get(index)?)
        })?;
        Ok((outlook, agenda.map_or_else(load_agenda, Ok)?))
    }

    fn compute(index: &Index, layout: &Arc<Layout>, now: &ZonedDateTime, board: &Board) -> Result<Self> {
        let (zone, instant) = (now.time_zone(), now.timestamp());
        let chain = Chain::new(index.all(Kind::Checkpoint)?);
        let with = |status: Status| board.tasks.iter().filter(move |task| task.task().status == status);

        let mut deadlines: Vec<(Timestamp, &Entry)> = board
            .tasks
            .iter()
            .filter(|task| task.task().status.is_open())
            .filter_map(|task| Some((task.task().deadline?.end(zone), task)))
            .collect();
        deadlines.sort_by(|a, b| (a.0, a.1.id()).cmp(&(b.0, b.1.id())));
        let soon_from = |deadline: Timestamp| deadline.checked_sub(DUE_SOON).unwrap_or(Timestamp::MIN);
        let due = |is_overdue: bool| {
            deadlines
                .iter()
                .filter(move |(at, _)| (*at <= instant) == is_overdue && soon_from(*at) <= instant)
                .map(|(at, task)| (task.to_ref(), *at))
        };
        let turning_points = deadlines.iter().flat_map(|(at, _)| [soon_from(*at), *at]);

        let (unconfirmed, perishable) =
            examine_done(layout, &Judge::with_chain(layout, index, &chain), with(Status::Done))?;
        let last = chain.last();
        let is_new = |task: &&Entry| {
            task.created
                .zip(last)
                .is_some_and(|(created, last)| created.start(zone) > last.checkpoint().content.time)
        };
        let mut blocked: Vec<&Entry> = with(Status::Blocked).collect();
        blocked.sort_by_key(|task| (std::cmp::Reverse(task.task().importance()), task.id()));
        Ok(Self {
            validity: Validity::new(
                &layout.settings,
                now,
                turning_points.filter(|point| *point > instant).min().unwrap_or(Timestamp::MAX),
            ),
            counts: Counts {
                todo: with(Status::Todo).count(),
                ready: (0..board.tasks.len()).filter(|node| board.graph.is_ready(*node)).count(),
                active: with(Status::Active).count(),
                staged: with(Status::Staged).count(),
                blocked: blocked.len(),
                done: with(Status::Done).count(),
            },
            in_hand: latest_of_each_holder(with(Status::Active).chain(with(Status::Staged)).collect()),
            overdue: due(true).collect(),
            due_soon: due(false).collect(),
            blocked: blocked
                .iter()
                .map(|task| {
                    Attention::about(
                        "BLOCKED",
                        task.id(),
                        format!(
                            "{} is blocked: {}",
                            task.to_ref(),
                            clip(task.task().blocked_reason.as_deref().unwrap_or("no reason was given"), 160)
                        ),
                    )
                })
                .collect(),
            unconfirmed,
            broken_history: chain
                .defects(board.tasks.iter().map(|task| &task.record))
                .into_iter()
                .map(|defect| defect.problem)
                .collect(),
            perishable,
            last_checkpoint: last.map(|last| last.path.clone()),
            tasks_added_since: board.tasks.iter().filter(is_new).count(),
        })
    }
}

fn latest_of_each_holder(mut tasks: Vec<&Entry>) -> Vec<(String, Option<String>)> {
    tasks.sort_by(|a, b| (b.modified, &a.path).cmp(&(a.modified, &b.path)));
    let mut held: foldhash::HashMap<Option<String>, usize> = foldhash::HashMap::default();
    let holder = |task: &Entry| task.task().holder().cloned();
    let is_among_latest = |task: &&Entry| {
        let count = held.entry(holder(task).map(|name| fold(bare_name(&name)))).or_default();
        *count += 1;
        *count <= 4 * KEPT
    };
    tasks.into_iter().filter(is_among_latest).map(|task| (task.path.clone(), holder(task))).collect()
}

/// The done tasks that should have been confirmed and weren't, and those whose evidence can go stale.
fn examine_done<'a>(
    layout: &Arc<Layout>,
    judge: &Judge<'_>,
    done: impl Iterator<Item = &'a Entry>,
) -> Result<(Few<Attention>, Vec<Perishable>)> {
    let mut unconfirmed = Vec::new();
    let mut closed: BTreeMap<Basis, Vec<(Timestamp, String)>> = BTreeMap::new();
    for task in done {
        match judge.confirmation(task)? {
            // Someone who ticks off a plain list is never nagged.
            Err(why) if !task.task().checks.is_empty() || Tier::effective(layout, task)?.is_gated() => {
                let message = format!(
                    "{} is done but unconfirmed: {why}. Confirm it: galpi done {}",
                    task.to_ref(),
                    task.shell_id()
                );
                unconfirmed.push(Attention::about("UNCONFIRMED", task.id(), message));
            }
            Ok(checkpoint) => {
                let content = &checkpoint.checkpoint().content;
                if let Some(basis) = content
                    .entry(task.id())
                    .map(|entry| Basis::of(content, entry))
                    .filter(|basis| *basis != Basis::default())
                {
                    closed.entry(basis).or_default().push((content.time, task.path.clone()));
                }
            }
            Err(_) => {}
        }
    }
    unconfirmed.sort_by(|a, b| a.id.cmp(&b.id));
    let group = |(basis, mut tasks): (Basis, Vec<(Timestamp, String)>)| {
        tasks.sort_unstable_by(|a, b| b.cmp(a));
        Perishable { basis, tasks: tasks.len(), latest: tasks.into_iter().take(3).collect() }
    };
    Ok((unconfirmed.into_iter().collect(), closed.into_iter().map(group).collect()))
}
