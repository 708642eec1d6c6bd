//! Lists of tasks and notes.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{Page, Workspace};
use crate::Result;
use crate::history::coverage::Coverage;
use crate::history::{Judge, Level};
use crate::index::{Entry, Mark, Role};
use crate::plan::{Agenda, Board, Validity};
use crate::record::actor::bare_name;
use crate::record::name::fold;
use crate::record::{Kind, Problem, Ref, Status};
use crate::search::NoteSummary;

const MAX_PROBLEMS: usize = 20;

#[derive(Debug, Clone, Default)]
pub struct TaskQuery {
    /// With none, the open tasks.
    pub statuses: Vec<Status>,
    pub tags: Vec<String>,
    pub assignee: Option<String>,
    pub ready: bool,
    /// Only tasks with a deadline, the earliest first.
    pub due: bool,
    pub all: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskOrder {
    validity: Validity,
    places: Vec<Place>,
    problems: Vec<Problem>,
}

#[derive(Serialize, Deserialize)]
struct Place {
    key: i64,
    status: Status,
    is_ready: bool,
    waiting_on: Vec<String>,
}

/// The order of tasks that stand alike.
fn urgency(entry: &Entry, zone: &TimeZone) -> impl Ord + use<> {
    let task = entry.task();
    (
        task.deadline.map_or(Timestamp::MAX, |when| when.end(zone)),
        Reverse(task.importance()),
        entry.created.map(|when| when.start(zone)),
        entry.id().to_owned(),
    )
}

impl TaskQuery {
    fn admits_status(&self, status: Status) -> bool {
        if self.statuses.is_empty() { self.all || status.is_open() } else { self.statuses.contains(&status) }
    }

    fn admits(&self, entry: &Entry) -> bool {
        let (task, name) = (entry.task(), |written: &String| fold(bare_name(written)));
        self.admits_status(task.status)
            && self.tags.iter().all(|tag| entry.has_tag(tag))
            && (!self.due || task.deadline.is_some())
            && self
                .assignee
                .as_ref()
                .is_none_or(|wanted| task.assignee.as_ref().map(name) == Some(name(wanted)))
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    #[serde(flatten)]
    pub record: Ref,
    pub status: Status,
    pub ready: bool,
    pub importance: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The ids of the dependencies and children that still hold it back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting_on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Level>,
}

impl TaskSummary {
    pub(super) fn of(entry: &Entry, waiting_on: Vec<String>) -> Self {
        let task = entry.task();
        Self {
            record: entry.to_ref(),
            status: task.status,
            ready: task.status == Status::Todo && waiting_on.is_empty(),
            importance: task.importance(),
            assignee: task.assignee.clone(),
            deadline: task.deadline.map(|when| when.to_string()),
            tags: entry.tags.clone(),
            waiting_on,
            blocked_reason: task.blocked_reason.clone(),
            evidence: None,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskList {
    pub tasks: Vec<TaskSummary>,
    pub total: usize,
    /// The first few broken files, cycles and unknown dependencies. `doctor` has them all.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default)]
pub struct NoteQuery {
    pub tags: Vec<String>,
    pub kind: Option<String>,
    pub pinned: bool,
    pub stale: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct NoteList {
    pub notes: Vec<NoteSummary>,
    pub total: usize,
}

impl Workspace {
    pub fn list_tasks(&self, query: &TaskQuery, page: Page) -> Result<TaskList> {
        let index = self.read();
        let mut list =
            if query.ready { self.ready_tasks(query, page)? } else { self.tasks_by_status(query, page)? };
        list.problems.extend(index.problems(&[Kind::Task])?);
        list.problems.truncate(MAX_PROBLEMS);
        Ok(list)
    }

    /// In the plan's order. Without a filter, only the tasks on the page are read.
    fn ready_tasks(&self, query: &TaskQuery, page: Page) -> Result<TaskList> {
        let Agenda { ready, problems, .. } = self.agenda()?;
        let is_filtered =
            query.due || query.assignee.is_some() || !query.tags.is_empty() || !query.statuses.is_empty();
        let mut tasks = self.index.by_keys(&if is_filtered {
            ready.clone()
        } else {
            page.of(ready.iter().copied()).collect()
        })?;
        tasks.retain(|task| query.admits(task));
        let (total, page) = if is_filtered { (tasks.len(), page) } else { (ready.len(), Page::default()) };
        Ok(TaskList {
            tasks: page.of(&tasks).map(|task| TaskSummary::of(task, Vec::new())).collect(),
            total,
            problems,
        })
    }

    /// Every task's place in a list. It is kept in the index until a task changes.
    pub(super) fn task_order(&self) -> Result<TaskOrder> {
        let now = self.now();
        let (zone, settings) = (now.time_zone(), &self.layout.settings);
        self.index.memo(
            "task order",
            &[Kind::Task, Kind::Checkpoint],
            |kept: &TaskOrder| kept.validity.holds(settings, &now),
            || {
                let board = Board::new(self.index.all(Kind::Task)?);
                let mut nodes: Vec<usize> = (0..board.tasks.len()).collect();
                nodes.sort_by_cached_key(|node| {
                    {
                        let (entry, status) = (&board.tasks[*node], board.tasks[*node].task().status);
                        // Of closed tasks, the newest matter most.
                        let age = entry.created.filter(|_| !status.is_open()).map(|when| when.start(zone));
                        (status, !board.graph.is_ready(*node), Reverse(age), urgency(entry, zone))
                    }
                });
                let place = |node: usize| Place {
                    key: board.tasks[node].key,
                    status: board.tasks[node].task().status,
                    is_ready: board.graph.is_ready(node),
                    waiting_on: board.waiting_on(node),
                };
                let mut problems = board.problems();
                problems.truncate(MAX_PROBLEMS);
                Ok(TaskOrder {
                    validity: Validity::new(settings, &now, Timestamp::MAX),
                    places: nodes.into_iter().map(place).collect(),
                    problems,
                })
            },
        )
    }

    /// Unless a filter needs more than the status, only the tasks on the page are read.
    fn tasks_by_status(&self, query: &TaskQuery, page: Page) -> Result<TaskList> {
        let TaskOrder { mut places, problems, .. } = self.task_order()?;
        places.retain(|place| query.admits_status(place.status));
        let is_filtered = query.due || query.assignee.is_some() || !query.tags.is_empty();
        let (count, (before, after)) =
            (places.len(), if is_filtered { (Page::default(), page) } else { (page, Page::default()) });
        let keys: Vec<i64> = before.of(&places).map(|place| place.key).collect();
        let mut places: HashMap<i64, Place> = before.of(places).map(|place| (place.key, place)).collect();
        let mut tasks = self.index.by_keys(&keys)?;
        tasks.retain(|task| query.admits(task));
        if query.due {
            let zone = self.options.environment.zone();
            tasks.sort_by_cached_key(|task| urgency(task, &zone));
        }
        let total = if is_filtered { tasks.len() } else { count };
        let shown: Vec<Entry> = after.of(tasks).collect();
        let is_done = |task: &&Entry| task.task().status == Status::Done;
        let judge = Judge::new(&self.layout, &self.index);
        judge.coverage.prepare(shown.iter().filter(is_done).flat_map(|task| &task.files))?;
        let summarise = |entry: &Entry| {
            let evidence =
                is_done(&entry).then(|| judge.of_task(entry)).transpose()?.map(|evidence| evidence.level);
            let (ready, waiting_on) =
                places.remove(&entry.key).map(|place| (place.is_ready, place.waiting_on)).unwrap_or_default();
            Ok(TaskSummary { evidence, ready, ..TaskSummary::of(entry, waiting_on) })
        };
        Ok(TaskList { tasks: shown.iter().map(summarise).collect::<Result<_>>()?, total, problems })
    }

    /// The most recently edited first.
    pub fn list_notes(&self, query: &NoteQuery, page: Page) -> Result<NoteList> {
        let index = self.read();
        let coverage = Coverage::new(&self.layout, index);
        let (notes, total) = if query.tags.is_empty() && query.kind.is_none() && !query.pinned && !query.stale
        {
            (index.recent(Kind::Note, page.range().end)?, index.count(Kind::Note)?)
        } else {
            let mut notes = match (query.pinned, query.stale, query.tags.first()) {
                (true, ..) => index.marked(Kind::Note, Mark::Pinned)?,
                (_, true, _) => index.marked(Kind::Note, Mark::HasFiles)?,
                (.., Some(tag)) => index.with_name_prefix(
                    &[Kind::Note],
                    Role::Tag,
                    &fold(tag.trim_start_matches('#')),
                    -1,
                )?,
                _ => index.all(Kind::Note)?,
            };
            let kind_of = |note: &Entry| note.as_note().and_then(|note| note.kind.as_deref()).map(fold);
            notes.retain(|note| {
                query.tags.iter().all(|tag| note.has_tag(tag))
                    && query.kind.as_deref().is_none_or(|kind| kind_of(note) == Some(fold(kind)))
            });
            if query.stale {
                coverage.prepare(notes.iter().flat_map(|note| &note.files))?;
                notes = notes
                    .into_iter()
                    .filter_map(|note| {
                        coverage.outdated(&note).map(|files| (!files.is_empty()).then_some(note)).transpose()
                    })
                    .collect::<Result<_>>()?;
            }
            notes.sort_by_key(|note| Reverse((note.modified, note.key)));
            let total = notes.len();
            (notes, total)
        };
        let shown: Vec<Entry> = page.of(notes).collect();
        coverage.prepare(shown.iter().flat_map(|note| &note.files))?;
        Ok(NoteList {
            notes: shown.iter().map(|note| NoteSummary::of(index, &coverage, note)).collect::<Result<_>>()?,
            total,
        })
    }
}
