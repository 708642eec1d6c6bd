//! Lists of tasks.

use std::cmp::Reverse;

use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::next::ready_order;
use crate::Result;
use crate::history::Level;
use crate::index::{Entry, Index, OnlyKind, Role, Stored};
use crate::plan::readiness::{Readiness, waits};
use crate::plan::{Board, Validity};
use crate::record::name::fold;
use crate::record::{ActorName, Kind, Problem, Ref, Status, Task};
use crate::workspace::arguments::{one_or_many, statuses};
use crate::workspace::{Page, Reader};

const MAX_PROBLEMS: usize = 20;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskQuery {
    /// Only tasks with this status; repeat for more
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = Status::parse_filter)]
    #[serde(deserialize_with = "statuses")]
    #[schemars(with = "String")]
    pub status: Vec<Status>,
    /// Only tasks with this tag; repeat to require more
    #[arg(long, value_name = "TAG")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub tag: Vec<String>,
    /// Only tasks that NAME holds
    #[arg(long, value_name = "NAME")]
    pub assignee: Option<String>,
    /// Only tasks that can be started now, the best first
    #[arg(long)]
    pub ready: bool,
    /// Only tasks with a deadline, the earliest first
    #[arg(long)]
    pub due: bool,
    /// Only open tasks whose deadline has passed, the earliest first
    // A tool call has `due`, which starts with these.
    #[arg(long, conflicts_with = "ready")]
    #[serde(skip)]
    pub overdue: bool,
    /// Only tasks with this in their title or id
    #[arg(long, value_name = "TEXT")]
    #[serde(skip)]
    pub title: Option<String>,
    /// Done and dropped tasks too
    #[arg(long)]
    pub all: bool,
    /// Only archived tasks, which no other list has
    #[arg(long)]
    pub archived: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskList {
    pub tasks: Vec<TaskSummary>,
    pub total: usize,
    /// The first few broken files, cycles and unknown dependencies. `doctor` has them all.
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    #[serde(flatten)]
    pub record: Ref,
    pub status: Status,
    #[serde(flatten)]
    pub readiness: Readiness,
    pub importance: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<ActorName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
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
    fn new(entry: &Entry<Task>, readiness: Readiness, waiting_on: Vec<String>) -> Self {
        let task = &entry.detail;
        Self {
            record: entry.to_ref(),
            status: task.status,
            readiness,
            importance: task.importance(),
            assignee: task.assignee.clone(),
            deadline: task.deadline.map(|when| when.to_string()),
            not_before: task.not_before.map(|when| when.to_string()),
            repeat: task.repeat.map(|rule| rule.to_string()),
            tags: entry.tags.clone(),
            waiting_on,
            blocked_reason: task.blocked_reason.clone(),
            evidence: None,
        }
    }

    /// For a few open tasks. It reads what each waits for.
    pub(in crate::workspace) fn of(reader: &Reader<'_>, task: &Entry<Task>) -> Result<Self> {
        let waits = waits(&reader.index, task)?;
        let readiness = reader.readiness(task, &waits)?;
        Ok(Self::new(
            task,
            readiness,
            waits.into_iter().filter(|wait| wait.holds()).map(|wait| wait.id).collect(),
        ))
    }
}

impl TaskQuery {
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<TaskList> {
        let mut list =
            if self.ready { self.ready_tasks(reader, page)? } else { self.tasks_by_status(reader, page)? };
        list.problems.extend(reader.index.problems(&[Kind::Task])?);
        list.problems.truncate(MAX_PROBLEMS);
        Ok(list)
    }

    /// A list for each of its statuses.
    pub fn for_each_status(&self, reader: &Reader<'_>, page: Page) -> Result<Vec<TaskList>> {
        let mut places = self.places(reader, task_order(reader)?.places)?;
        let list = |status: &Status| {
            self.list(reader, places.extract_if(.., |place| place.status == *status).collect(), page)
        };
        self.status.iter().map(list).collect()
    }

    /// The keys of all tasks that may pass the filters, if the index can tell without reading them.
    fn candidates(&self, index: &Index) -> Result<Option<foldhash::HashSet<i64>>> {
        let keys = if let Some(title) = &self.title {
            index.keys_called(Kind::Task, &fold(title))?
        } else if let Some(tag) = self.tag.first() {
            index.keys_within(&[Kind::Task], Role::Tag, &fold(tag.trim_start_matches('#')))?
        } else if let Some(name) = &self.assignee {
            index.keys_within(&[Kind::Task], Role::Actor, &ActorName::new(name).key())?
        } else {
            return Ok(None);
        };
        Ok(Some(keys.into_iter().collect()))
    }

    fn places(&self, reader: &Reader<'_>, mut places: Vec<Place>) -> Result<Vec<Place>> {
        let (candidates, now) = (self.candidates(&reader.index)?, reader.workspace.now().timestamp());
        let is_overdue =
            |place: &Place| place.status.is_open() && place.deadline.is_some_and(|deadline| deadline <= now);
        places.retain(|place| {
            place.is_archived == self.archived
                && self.admits_status(place.status)
                && (!self.overdue || is_overdue(place))
                && candidates.as_ref().is_none_or(|keys| keys.contains(&place.key))
        });
        if self.overdue {
            places.sort_by_key(|place| place.deadline);
        }
        Ok(places)
    }

    fn admits_status(&self, status: Status) -> bool {
        if self.status.is_empty() {
            self.all || self.archived || status.is_open()
        } else {
            self.status.contains(&status)
        }
    }

    fn admits(&self, task: &Entry<Task>) -> bool {
        let is_assigned =
            |name: &String| task.detail.assignee.as_ref().is_some_and(|to| to.may_be(&ActorName::new(name)));
        self.tag.iter().all(|tag| task.has_tag(tag))
            && (!self.due || task.detail.deadline.is_some())
            && self.assignee.as_ref().is_none_or(is_assigned)
    }

    /// The tasks on the page, and how many there are in all. Without a filter, only those are read.
    fn page_of(&self, reader: &Reader<'_>, keys: Vec<i64>, page: Page) -> Result<(Vec<Entry<Task>>, usize)> {
        if !self.due && self.assignee.is_none() && self.tag.is_empty() {
            let total = keys.len();
            return Ok((reader.index.by_keys(&Vec::from_iter(page.of(keys)))?.only(), total));
        }
        let mut tasks = reader.index.by_keys(&keys)?.only();
        tasks.retain(|task| self.admits(task));
        if self.due {
            let zone = reader.workspace.options.environment.zone();
            tasks.sort_by_cached_key(|task| urgency(task, &zone));
        }
        let total = tasks.len();
        Ok((page.of(tasks).collect(), total))
    }

    /// In the plan's order.
    fn ready_tasks(&self, reader: &Reader<'_>, page: Page) -> Result<TaskList> {
        let (order, claims) = (ready_order(reader)?, reader.claims());
        let mut keys =
            if self.admits_status(Status::Todo) && !self.archived { order.ready(claims) } else { Vec::new() };
        if let Some(candidates) = self.candidates(&reader.index)? {
            keys.retain(|key| candidates.contains(key));
        }
        let (tasks, total) = self.page_of(reader, keys, page)?;
        let summarise =
            |task: &Entry<Task>| TaskSummary::new(task, Readiness::new(task, true, claims), Vec::new());
        Ok(TaskList { tasks: tasks.iter().map(summarise).collect(), total, problems: order.problems })
    }

    fn tasks_by_status(&self, reader: &Reader<'_>, page: Page) -> Result<TaskList> {
        let TaskOrder { places, problems, .. } = task_order(reader)?;
        Ok(TaskList { problems, ..self.list(reader, self.places(reader, places)?, page)? })
    }

    fn list(&self, reader: &Reader<'_>, places: Vec<Place>, page: Page) -> Result<TaskList> {
        let (tasks, total) = self.page_of(reader, places.iter().map(|place| place.key).collect(), page)?;
        let shown: foldhash::HashSet<i64> = tasks.iter().map(|task| task.key).collect();
        let mut places: foldhash::HashMap<i64, Place> = places
            .into_iter()
            .filter(|place| shown.contains(&place.key))
            .map(|place| (place.key, place))
            .collect();
        let is_done = |task: &&Entry<Task>| task.detail.status == Status::Done;
        let judge = reader.judge();
        judge.prepare(&tasks)?;
        let mut summaries = Vec::with_capacity(tasks.len());
        for task in &tasks {
            let place = places.remove(&task.key).unwrap_or_default();
            let readiness = Readiness::new(task, place.is_unhindered, reader.claims());
            let evidence = if is_done(&task) { Some(judge.of_task(task)?.level) } else { None };
            summaries.push(TaskSummary { evidence, ..TaskSummary::new(task, readiness, place.waiting_on) });
        }
        Ok(TaskList { tasks: summaries, total, problems: Vec::new() })
    }
}

#[derive(Serialize, Deserialize)]
pub struct TaskOrder {
    validity: Validity,
    places: Vec<Place>,
    problems: Vec<Problem>,
}

impl Stored for TaskOrder {}

#[derive(Default, Serialize, Deserialize)]
struct Place {
    key: i64,
    status: Status,
    is_archived: bool,
    deadline: Option<Timestamp>,
    is_unhindered: bool,
    waiting_on: Vec<String>,
}

/// Every task's place in a list. It is kept in the index until a task changes or its time comes.
pub fn task_order(reader: &Reader<'_>) -> Result<TaskOrder> {
    let (now, settings) = (reader.workspace.now(), &reader.layout.settings);
    let holds = |kept: &TaskOrder| kept.validity.holds(settings, &now);
    reader.index.memo("task order", &[Kind::Task, Kind::Checkpoint], holds, || {
        let board = Board::new(reader.index.tasks()?);
        let mut problems = board.problems();
        problems.truncate(MAX_PROBLEMS);
        let validity = Validity::new(settings, &now, board.next_release(&now));
        Ok(TaskOrder { validity, places: places(&board, &now), problems })
    })
}

fn places(board: &Board, now: &ZonedDateTime) -> Vec<Place> {
    let zone = now.time_zone();
    let mut nodes: Vec<usize> = (0..board.tasks.len()).collect();
    nodes.sort_by_cached_key(|node| {
        let task = &board.tasks[*node];
        // Of closed tasks, the newest matter most.
        let age = task.created.filter(|_| !task.detail.status.is_open()).map(|when| when.start(zone));
        (task.detail.status, !board.is_unhindered(*node, now), Reverse(age), urgency(task, zone))
    });
    let place = |node: usize| Place {
        key: board.tasks[node].key,
        status: board.tasks[node].detail.status,
        is_archived: board.tasks[node].archived,
        deadline: board.tasks[node].detail.deadline.map(|when| when.end(zone)),
        is_unhindered: board.is_unhindered(node, now),
        waiting_on: board.waiting_on(node),
    };
    nodes.into_iter().map(place).collect()
}

/// The order of tasks that stand alike.
fn urgency(task: &Entry<Task>, zone: &TimeZone) -> impl Ord + use<> {
    (
        task.detail.deadline.map_or(Timestamp::MAX, |when| when.end(zone)),
        Reverse(task.detail.importance()),
        task.created.map(|when| when.start(zone)),
        task.detail.source_order,
        task.id().to_owned(),
    )
}
