//! A board made ready for planning, and the plan that comes of it.

use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::Serialize;

use super::calendar::Calendar;
use super::readiness::put_off_until;
use super::scope::Scope;
use super::{Board, Reason, describe_cycle};

use crate::record::{Problem, Status};
use crate::store::Settings;
use crate::{Error, Result};

pub const MAX_WORKERS: usize = 256;

/// A plan, or the verdict on a proposed order.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub generated_at: String,
    /// Whether there is any violation.
    pub requires_human_review: bool,
    pub ordered_tasks: Vec<OrderedTask>,
    pub excluded_tasks: Vec<ExcludedTask>,
    pub violations: Vec<Violation>,
    /// How many tasks are ordered, however many are listed.
    pub total: usize,
    /// What the estimates were multiplied by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<f64>,
    #[serde(skip)]
    pub workers: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderedTask {
    pub id: String,
    pub title: String,
    /// From 1.
    pub rank: usize,
    /// An assignee's name, or a number from 1.
    pub worker: String,
    pub start_at: String,
    pub end_at: String,
    pub estimated_minutes: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<String>,
    /// The time before which it can't start, if that is still to come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<String>,
    pub reason_codes: Vec<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub override_reason: Option<String>,
    /// Where it lies in working time, in seconds from now, for drawing it.
    #[serde(skip)]
    pub span: std::ops::Range<i64>,
    /// The deadline, on the same scale.
    #[serde(skip)]
    pub due_after: Option<i64>,
    #[serde(skip)]
    pub minutes_late: Option<u64>,
    /// The deadline as it was written.
    #[serde(skip)]
    pub due: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExcludedTask {
    pub id: String,
    pub title: String,
    pub reason_codes: Vec<Reason>,
    /// The blocked, dropped or broken tasks that it waits for, directly or not: the first 16.
    pub caused_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<String>,
    /// The deadline as it was written.
    #[serde(skip)]
    pub due: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub code: &'static str,
    pub task_id: String,
    pub message: String,
    /// Of DEADLINE_MISSED: by how much.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minutes: Option<u64>,
    /// Of a deadline: the longest tasks ahead of it, or those that keep it out of the plan.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caused_by: Vec<String>,
    /// Of DEPENDENCY_ORDER and UNKNOWN_DEPENDENCY: what the task waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency_id: Option<String>,
    /// Of CYCLE: each task waits for the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Vec<String>>,
}

impl Violation {
    pub fn new(code: &'static str, task_id: &str, message: String) -> Self {
        Self { code, task_id: task_id.to_owned(), message, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    /// In seconds.
    pub work: i64,
    /// In seconds since 1970.
    pub deadline: Option<i64>,
    pub not_before: Option<i64>,
}

pub struct Planner<'a> {
    pub(super) board: &'a Board,
    pub(super) scope: Scope,
    pub(super) jobs: Vec<Job>,
    /// Each task's place among equals: in the order of the tracker that it came from, then by id.
    pub(super) ranks: Vec<u32>,
    pub(super) calendar: Calendar,
    pub(super) now: i64,
    calibration: Option<f64>,
}

impl<'a> Planner<'a> {
    /// `calibration` multiplies every estimate that was given.
    pub fn new(board: &'a Board, settings: &Settings, now: &ZonedDateTime, calibration: Option<f64>) -> Self {
        let mut in_order: Vec<usize> = (0..board.tasks.len()).collect();
        in_order.sort_by_cached_key(|node| {
            let task = &board.tasks[*node];
            (task.detail.source_order.unwrap_or(u32::MAX), task.id(), &task.path)
        });
        let mut ranks = vec![0; in_order.len()];
        in_order.iter().zip(0..).for_each(|(node, rank)| ranks[*node] = rank);
        let zone = settings.calendar.time_zone.as_ref().unwrap_or(now.time_zone());
        let assumed = settings.plan.default_estimate.0.as_secs().div_ceil(60) as i64;
        let job = |task: &crate::record::Task| {
            let minutes = task.estimate_minutes.map_or(assumed, |minutes| {
                (f64::from(minutes) * calibration.unwrap_or(1.0)).round().min(u32::MAX.into()) as i64
            });
            Job {
                work: if task.status == Status::Staged { 0 } else { minutes * 60 },
                deadline: task.deadline.map(|when| when.end(zone).as_second()),
                not_before: put_off_until(task, now).map(jiff::Timestamp::as_second),
            }
        };
        let jobs: Vec<Job> = board.tasks.iter().map(|entry| job(&entry.detail)).collect();
        let scope = Scope::new(&board.graph, &ranks);
        let planned = || scope.planned.iter().map(|node| jobs[*node]);
        let last_start = planned().filter_map(|job| job.not_before).max().unwrap_or(i64::MIN / 2);
        let calendar =
            Calendar::new(&settings.calendar, now, planned().map(|job| job.work).sum(), last_start);
        Self { board, scope, jobs, ranks, calendar, now: now.timestamp().as_second(), calibration }
    }

    /// The earliest start that a task's `not_before` allows, in seconds of work from now.
    pub(super) fn release(&self, node: usize) -> i64 {
        self.jobs[node].not_before.map_or(0, |time| self.calendar.work_until(time))
    }

    pub(super) fn planned_waiters(&self, node: usize) -> impl Iterator<Item = usize> {
        self.scope.waiters[node]
            .iter()
            .map(|waiter| *waiter as usize)
            .filter(|waiter| self.scope.exclusions[*waiter].is_none())
    }

    /// For each planned task, how many it waits for.
    pub(super) fn pending_counts(&self) -> Vec<u32> {
        let mut pending = vec![0; self.jobs.len()];
        self.scope
            .planned
            .iter()
            .flat_map(|node| self.planned_waiters(*node))
            .for_each(|waiter| pending[waiter] += 1);
        pending
    }

    fn cycles_and_unknown_dependencies(&self) -> Vec<Violation> {
        let cycles = self.board.cycles().into_iter().map(|path| Violation {
            path: Some(path.clone()),
            ..Violation::new("CYCLE", &path[0], describe_cycle(&path))
        });
        let unknown = self.board.unresolved.iter().filter(|(_, key, _)| *key != "parent").map(
            |(node, _, reference)| {
                let id = self.board.tasks[*node].id();
                Violation {
                    dependency_id: Some(reference.clone()),
                    ..Violation::new(
                        "UNKNOWN_DEPENDENCY",
                        id,
                        format!("{id} depends on `{reference}`, which isn't one known task"),
                    )
                }
            },
        );
        let mut violations: Vec<Violation> = cycles.chain(unknown).collect();
        violations.sort_by(|a, b| {
            (a.code, &a.task_id, &a.dependency_id).cmp(&(b.code, &b.task_id, &b.dependency_id))
        });
        violations
    }

    /// Refuses to plan around a cycle or an unknown dependency: any order would be a guess.
    pub fn require_sound(&self) -> Result<()> {
        let violations = self.cycles_and_unknown_dependencies();
        let Some(first) = violations.first() else { return Ok(()) };
        let more = if violations.len() > 1 {
            format!(" (and {} more)", violations.len() - 1)
        } else {
            String::new()
        };
        let error = Error::refused(first.code, format!("{}{more}", first.message))
            .hint("Correct or remove that relation. Nothing is ordered until then.")
            .detail("taskId", &first.task_id);
        Err(first
            .path
            .iter()
            .fold(error, |error, path| error.detail("path", path))
            .detail("violations", &violations[..violations.len().min(100)]))
    }

    /// Refuses to give times that the calendar doesn't have.
    pub(super) fn require_working_time(&self) -> Result<()> {
        if !self.calendar.runs_out {
            return Ok(());
        }
        Err(Error::refused("NO_WORKING_TIME", "the calendar's working time ends before the work would")
            .hint("Check days, hours, breaks and days_off under [calendar] in galpi.toml."))
    }

    pub fn plan(&self, workers: Option<usize>) -> Result<Plan> {
        self.require_sound()?;
        self.plan_with(Vec::new(), workers)
    }

    /// Leaves out what a cycle or an unknown dependency touches, and gives those as violations.
    pub fn plan_the_rest(&self, workers: Option<usize>) -> Result<Plan> {
        self.plan_with(self.cycles_and_unknown_dependencies(), workers)
    }

    fn plan_with(&self, violations: Vec<Violation>, workers: Option<usize>) -> Result<Plan> {
        self.require_working_time()?;
        let ordering = self.ordering();
        Ok(self.lay_out(&ordering.nodes, ordering.reasons, workers, violations))
    }

    /// Gives times to an order that can be carried out.
    pub(super) fn lay_out(
        &self,
        order: &[usize],
        mut reasons: Vec<Vec<Reason>>,
        workers: Option<usize>,
        mut violations: Vec<Violation>,
    ) -> Plan {
        let roster = self.roster(order, workers);
        let mut ordered_tasks = Vec::with_capacity(order.len());
        for (booking, rank) in roster.bookings.iter().zip(1..) {
            let node = order[booking.place];
            let (entry, task, job) =
                (&self.board.tasks[node], &self.board.tasks[node].detail, self.jobs[node]);
            let end = self.end_time(node, booking.start);
            let mut reason_codes = std::mem::take(&mut reasons[booking.place]);
            reason_codes.extend(self.board.graph.holders(node).next().map(|_| Reason::AfterDependencies));
            reason_codes.extend(job.not_before.map(|_| Reason::NotBefore));
            reason_codes.extend(match (task.status, task.estimate_minutes) {
                (Status::Staged, _) => Some(Reason::AwaitsCheckpoint),
                (_, None) => Some(Reason::EstimateAssumed),
                _ => self.calibration.map(|_| Reason::EstimateCalibrated),
            });
            ordered_tasks.push(OrderedTask {
                id: entry.id().to_owned(),
                title: entry.title.clone(),
                rank,
                worker: roster.names[booking.worker].clone(),
                start_at: self.calendar.rfc3339(self.calendar.start_of(booking.start).min(end)),
                end_at: self.calendar.rfc3339(end),
                estimated_minutes: job.work / 60,
                deadline: job.deadline.map(|deadline| self.calendar.rfc3339(deadline)),
                not_before: job.not_before.map(|time| self.calendar.rfc3339(time)),
                reason_codes,
                override_reason: task.manual_override.as_ref().map(|found| found.reason.clone()),
                span: booking.start..booking.start + job.work,
                due_after: job.deadline.map(|deadline| self.calendar.work_until(deadline)),
                minutes_late: self.minutes_late(node, booking.start),
                due: self.due(node),
            });
        }
        // A refused order has no times to judge by.
        if order.len() == self.scope.planned.len() {
            let overruns = self.deadlines(order, &roster).overruns;
            violations.extend(overruns.iter().map(|overrun| self.violation(overrun)));
        }
        violations.extend(self.unreadable_values());
        Plan {
            generated_at: self.calendar.rfc3339(self.now),
            requires_human_review: !violations.is_empty(),
            total: ordered_tasks.len(),
            ordered_tasks,
            excluded_tasks: self.excluded_tasks(),
            violations,
            calibration: self.calibration,
            workers: roster.names.len(),
        }
    }

    /// A deadline that can't be read is planned as none, so a person must hear of it.
    fn unreadable_values(&self) -> Vec<Violation> {
        let open = self.board.tasks.iter().filter(|task| task.detail.status.is_open());
        let values = open.flat_map(|task| {
            let is_planned_by =
                |doubt: &&Problem| doubt.code == "INVALID_VALUE" && doubt.key.as_deref() != Some("created");
            task.problems.iter().chain(task.doubts.iter().filter(is_planned_by)).map(|problem| {
                Violation::new(
                    "INVALID_VALUE",
                    task.id(),
                    format!("{}:{}: {}", problem.path, problem.line, problem.message),
                )
            })
        });
        let parents = self.board.unresolved.iter().filter(|(_, key, _)| *key == "parent").map(
            |(node, _, reference)| {
                let id = self.board.tasks[*node].id();
                Violation::new(
                    "UNKNOWN_PARENT",
                    id,
                    format!("the parent of {id} is `{reference}`, which isn't one known task"),
                )
            },
        );
        let mut violations: Vec<Violation> = values.chain(parents).collect();
        violations.sort_by(|a, b| (&a.task_id, &a.message).cmp(&(&b.task_id, &b.message)));
        violations
    }

    fn excluded_tasks(&self) -> Vec<ExcludedTask> {
        let mut nodes: Vec<usize> =
            (0..self.jobs.len()).filter(|node| self.scope.exclusions[*node].is_some()).collect();
        nodes.sort_unstable_by_key(|node| self.ranks[*node]);
        let describe = |node: usize| {
            let (entry, exclusion) = (&self.board.tasks[node], self.scope.exclusions[node].as_ref()?);
            let caused_by =
                exclusion.causes.iter().map(|cause| self.board.tasks[*cause].id().to_owned()).collect();
            Some(ExcludedTask {
                id: entry.id().to_owned(),
                title: entry.title.clone(),
                reason_codes: exclusion.reasons.clone(),
                caused_by,
                blocked_reason: entry.detail.blocked_reason.clone(),
                deadline: self.jobs[node].deadline.map(|deadline| self.calendar.rfc3339(deadline)),
                due: self.due(node),
            })
        };
        nodes.into_iter().filter_map(describe).collect()
    }
}
