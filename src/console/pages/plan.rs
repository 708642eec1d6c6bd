//! The plan as a timeline, and the dependencies around one task.

use serde_json::{Value, json};

use super::{Arguments, PAGE};
use crate::Result;
use crate::console::graph::laid_out;
use crate::plan::reason::explain;
use crate::plan::{ExcludedTask, OrderedTask};
use crate::record::time::format_delay;
use crate::workspace::tasks::{GraphRequest, PlanRequest};
use crate::workspace::{Page, Reader};

const FIRST_VIOLATIONS: usize = 8;
const BOXES: usize = 40;
const MOST_BOXES: usize = 150;

/// `status` chooses one of its three lists, to page through.
pub fn plan(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let plan = match PlanRequest::default().planning(reader)?.plan_the_rest(None) {
        Ok(plan) => plan,
        Err(refusal) => return Ok(json!({"refusal": refusal})),
    };
    let page = |list: &str, first: usize| {
        if arguments.status == list { arguments.page(PAGE) } else { Page::first(first) }
    };
    let offset = reader
        .layout
        .settings
        .calendar
        .time_zone
        .as_ref()
        .map(|_| &plan.generated_at[plan.generated_at.len() - "+09:00".len()..]);
    Ok(json!({
        "rows": timeline(&Vec::from_iter(page("", PAGE).of(&plan.ordered_tasks))),
        "total": plan.total,
        "violations": Vec::from_iter(page("warnings", FIRST_VIOLATIONS).of(&plan.violations)),
        "violationsTotal": plan.violations.len(),
        "excluded": Vec::from_iter(page("left-out", PAGE / 2).of(&plan.excluded_tasks).map(exclusion)),
        "excludedTotal": plan.excluded_tasks.len(),
        "workers": plan.workers,
        "offset": offset,
        "size": PAGE,
    }))
}

/// Each task with its bar and its deadline's mark, in percent of the working time that is shown.
fn timeline(tasks: &[&OrderedTask]) -> Vec<Value> {
    let first = tasks.iter().map(|task| task.span.start).min().unwrap_or(0);
    let length = (tasks.iter().map(|task| task.span.end).max().unwrap_or(0) - first).max(1);
    let percent = |work: i64| ((work - first) as f64 / length as f64 * 1000.0).round() / 10.0;
    let row = |task: &&OrderedTask| {
        let reasons = task.reason_codes.iter().copied().filter(|reason| reason.is_worth_saying());
        json!({
            "task": task,
            "why": explain(reasons, task.override_reason.as_deref()),
            "left": percent(task.span.start),
            "width": (percent(task.span.end) - percent(task.span.start)).max(0.6),
            "mark": task.due_after.map(|work| percent(work).max(0.0)).filter(|place| *place <= 100.0),
            "due": task.due,
            "late": task.minutes_late.map(format_delay),
        })
    };
    tasks.iter().map(row).collect()
}

fn exclusion(task: &ExcludedTask) -> Value {
    json!({"task": task, "due": task.due, "why": explain(task.reason_codes.iter().copied(), task.blocked_reason.as_deref())})
}

pub fn graph(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let request = GraphRequest { id: Some(arguments.id.clone()), depth: 2, all: false };
    let diagram =
        request.run(reader, Page::first(if arguments.all.is_empty() { BOXES } else { MOST_BOXES }))?;
    Ok(json!({"graph": laid_out(&diagram), "centre": diagram.nodes.first()}))
}
