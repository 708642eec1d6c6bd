//! What each page shows. Every fact comes from an operation of the library.

mod approvals;
mod notes;
mod plan;
mod record;
mod tasks;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::workspace::activity::LogRequest;
use crate::workspace::checkpoints::{HistoryRequest, history_defects};
use crate::workspace::messages::{Whose, conversations};
use crate::workspace::tasks::report;
use crate::workspace::{self, Reader};

const PAGE: usize = 40;

type Gather = fn(&Reader<'_>, &Arguments) -> Result<Value>;

#[derive(Clone, Copy)]
pub struct Page {
    pub template: &'static str,
    /// Whether it takes every task to work out, and so is kept while nothing changes.
    pub is_costly: bool,
    pub gather: Gather,
}

const fn page(template: &'static str, gather: Gather) -> Page {
    Page { template, is_costly: false, gather }
}

const fn costly(template: &'static str, gather: Gather) -> Page {
    Page { template, is_costly: true, gather }
}

pub const ALL: [(&str, Page); 12] = [
    ("/", page("now", tasks::now)),
    ("/tasks", page("tasks", tasks::board)),
    ("/plan", costly("plan", plan::plan)),
    ("/graph", costly("graph", plan::graph)),
    ("/notes", page("notes", notes::list)),
    ("/search", page("search", notes::search)),
    ("/activity", page("activity", activity)),
    ("/history", page("history", history)),
    ("/approvals", page("approvals", approvals::cards)),
    ("/messages", page("messages", messages)),
    ("/report", costly("report", |reader, _| Ok(json!({"report": report(reader)?})))),
    ("/show", page("show", record::show)),
];

/// The query string. An empty value is none.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Arguments {
    id: String,
    q: String,
    offset: usize,
    // Filters.
    title: String,
    status: String,
    tag: String,
    assignee: String,
    overdue: String,
    stale: String,
    archived: String,
    whose: Whose,
    since: String,
    by: String,
    // The part of a record: where it starts, and the line or the heading to land on.
    line: usize,
    hit: usize,
    at: String,
    /// Lifts the limits on a record's lists.
    all: String,
    /// The proposals that the browser has on screen, one on each line.
    shown: String,
}

impl Arguments {
    fn page(&self, limit: usize) -> workspace::Page {
        workspace::Page { offset: self.offset, limit }
    }
}

fn given(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn activity(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let since = given(&arguments.since).or(Some("-7d".to_owned()));
    let request = LogRequest {
        since,
        by: given(&arguments.by),
        standup: arguments.offset == 0,
        ..LogRequest::default()
    };
    // A date that is half typed is none yet.
    Ok(match request.run(reader, arguments.page(PAGE)) {
        Ok(timeline) => json!({"timeline": timeline, "size": PAGE}),
        Err(error) => json!({"error": error}),
    })
}

fn history(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let history = HistoryRequest::default().run(reader, arguments.page(PAGE / 2))?;
    Ok(json!({"history": history, "defects": history_defects(reader)?, "size": PAGE / 2}))
}

fn messages(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    Ok(json!({"mail": conversations(reader, arguments.whose, arguments.page(PAGE / 2))?, "size": PAGE / 2}))
}
