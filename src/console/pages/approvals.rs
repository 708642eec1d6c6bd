//! The proposals. One that is on screen keeps its place, and shows its verdict once it has one.

use serde_json::{Value, json};

use super::Arguments;
use crate::Result;
use crate::console::markdown::Prose;
use crate::record::markdown::without_title;
use crate::workspace::records::{Extent, Show};
use crate::workspace::tasks::{approvals, proposal_of};
use crate::workspace::{Page, Reader};

const CARDS: usize = 10;
const MOST_ON_SCREEN: usize = 100;

pub fn cards(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let all = approvals(reader, Page::default())?;
    // Decisions may have emptied the page that was asked for.
    let offset = if arguments.offset < all.total {
        arguments.offset
    } else {
        all.total.saturating_sub(1) / CARDS * CARDS
    };
    let mut names: Vec<&str> = arguments.shown.lines().take(MOST_ON_SCREEN).collect();
    for pending in (Page { offset, limit: CARDS }).of(&all.approvals) {
        if !names.contains(&pending.record.id.as_str()) {
            names.push(&pending.record.id);
        }
    }
    let prose = Prose::new(reader);
    let card = |name: &str| -> Result<Value> {
        let waiting = all.approvals.iter().find(|pending| pending.record.id == name);
        let pending = proposal_of(reader, waiting.map_or(name, |pending| &pending.record.path))?;
        // Read after the binding, so that a change in between makes the decision refused.
        let task = Show::new(&pending.record.path).run(reader, Extent::default())?.task;
        let html = task.as_ref().map(|task| {
            prose.html(&pending.record.path, without_title(&task.description, &pending.record.title), None)
        });
        let summary = task.as_ref().map(|task| &task.approval_summary);
        Ok(
            json!({"id": name, "waits": waiting.is_some(), "pending": pending, "html": html, "task": task, "summary": summary}),
        )
    };
    let cards: Vec<Value> = names
        .iter()
        .map(|name| card(name).unwrap_or_else(|error| json!({"id": name, "error": error})))
        .collect();
    Ok(
        json!({"cards": cards, "total": all.total, "offset": offset, "size": CARDS, "elsewhere": all.elsewhere, "unfinished": prose.is_unfinished()}),
    )
}
