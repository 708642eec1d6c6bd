//! Where things go in the timeline and in the dependency graph. The templates draw them.

use serde_json::{Value, json};

use crate::plan::reason::explain;
use crate::plan::{Diagram, OrderedTask, Reason};

const BOX_WIDTH: usize = 190;
const BOX_HEIGHT: usize = 46;
const COLUMN: usize = BOX_WIDTH + 46;
const ROW: usize = BOX_HEIGHT + 12;
const TITLE_COLUMNS: usize = 25;

/// Each task with its bar and its deadline's mark, in percent of the working time that is shown.
pub fn timeline(tasks: &[OrderedTask]) -> Vec<Value> {
    let first = tasks.iter().map(|task| task.span.start).min().unwrap_or(0);
    let length = (tasks.iter().map(|task| task.span.end).max().unwrap_or(0) - first).max(1);
    let percent = |work: i64| ((work - first) as f64 / length as f64 * 1000.0).round() / 10.0;
    let row = |task: &OrderedTask| {
        let reasons = task.reason_codes.iter().copied().filter(|reason| reason.is_worth_saying());
        json!({
            "task": task,
            "why": explain(reasons, task.override_reason.as_deref()),
            "left": percent(task.span.start),
            "width": (percent(task.span.end) - percent(task.span.start)).max(0.6),
            "due": task.due_after.map(|work| percent(work).max(0.0)).filter(|place| *place <= 100.0),
            "minutesLate": task.minutes_late,
        })
    };
    tasks.iter().map(row).collect()
}

pub fn exclusion(task: &crate::plan::ExcludedTask) -> Value {
    json!({"task": task, "why": explain(task.reason_codes.iter().copied(), task.blocked_reason.as_deref()), "isBlocked": task.reason_codes.contains(&Reason::Blocked)})
}

/// Boxes in columns, each to the right of all that it waits for, and the curves between them.
pub fn graph(diagram: &Diagram) -> Value {
    let mut columns = vec![0; diagram.nodes.len()];
    // Bounded by the number of nodes, so that a cycle ends too.
    for _ in 0..columns.len() {
        diagram.edges.iter().for_each(|edge| {
            columns[edge.to] = columns[edge.to].max(columns[edge.from] + 1).min(diagram.nodes.len())
        });
    }
    let mut heights = vec![0; columns.iter().max().map_or(0, |last| last + 1)];
    let rows: Vec<usize> = columns.iter().map(|column| (heights[*column], heights[*column] += 1).0).collect();
    let tallest = heights.iter().copied().max().unwrap_or(0);
    let place = |node: usize| {
        (columns[node] * COLUMN + 1, rows[node] * ROW + (tallest - heights[columns[node]]) * ROW / 2 + 1)
    };
    let boxes = diagram.nodes.iter().enumerate().map(
        |(at, node)| json!({"node": node, "x": place(at).0, "y": place(at).1, "label": fitted(&node.title)}),
    );
    let curves = diagram.edges.iter().map(|edge| {
        let ((x1, y1), (x2, y2)) = (place(edge.from), place(edge.to));
        let (x1, y1, y2) = (x1 + BOX_WIDTH, y1 + BOX_HEIGHT / 2, y2 + BOX_HEIGHT / 2);
        json!({"path": format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + 24, x2 as i64 - 24), "tie": edge.tie})
    });
    json!({
        "boxes": boxes.collect::<Vec<_>>(),
        "curves": curves.collect::<Vec<_>>(),
        "width": (heights.len() * COLUMN + BOX_WIDTH + 2).saturating_sub(COLUMN),
        "height": (tallest * ROW + BOX_HEIGHT + 2).saturating_sub(ROW),
        "omitted": diagram.total - diagram.nodes.len(),
    })
}

/// SVG text doesn't wrap or clip by itself.
fn fitted(title: &str) -> String {
    let mut width = 0;
    let kept: String = title
        .chars()
        .take_while(|c| {
            (width += unicode_width::UnicodeWidthChar::width(*c).unwrap_or(0), width <= TITLE_COLUMNS).1
        })
        .collect();
    if kept.len() < title.len() { kept + "…" } else { kept }
}
