//! Where things stand, and the board.

use serde_json::{Value, json};

use super::{Arguments, PAGE, given};
use crate::record::Status;
use crate::workspace::summary::{Medium, ResumeRequest};
use crate::workspace::tasks::TaskQuery;
use crate::workspace::{Page, Reader};
use crate::{Error, Result};

const CARDS_IN_A_COLUMN: usize = 12;
const BLOCKS: usize = 5;
const RESUME_BUDGET: usize = 9000;
const COLUMNS: [Status; 7] = [
    Status::Todo,
    Status::Active,
    Status::Staged,
    Status::Blocked,
    Status::Broken,
    Status::Done,
    Status::Dropped,
];

pub fn now(reader: &Reader<'_>, _: &Arguments) -> Result<Value> {
    let resume = ResumeRequest { budget: RESUME_BUDGET }.run(reader, Medium::Text)?;
    // The summary has the moment at which each deadline passes, and a person knows the date that they typed.
    let mut deadlines = serde_json::Map::new();
    for task in resume.active.iter().filter(|task| task.deadline.is_some()) {
        let written = reader.find::<crate::record::Task>(&task.id).ok().and_then(|task| task.detail.deadline);
        deadlines.insert(task.id.clone(), json!(written.map(|when| when.to_string())));
    }
    let blocked = TaskQuery { status: vec![Status::Blocked], ..TaskQuery::default() }
        .run(reader, Page::first(BLOCKS))?;
    Ok(json!({"resume": resume, "deadlines": deadlines, "blocked": blocked}))
}

pub fn board(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let only = given(&arguments.status)
        .map(|typed| Status::parse_filter(&typed).map_err(Error::invalid))
        .transpose()?;
    let query = TaskQuery {
        status: only.map_or(COLUMNS.to_vec(), |only| vec![only]),
        tag: Vec::from_iter(given(&arguments.tag)),
        assignee: given(&arguments.assignee),
        title: given(&arguments.title),
        overdue: !arguments.overdue.is_empty(),
        archived: !arguments.archived.is_empty(),
        ..TaskQuery::default()
    };
    let lists = query.for_each_status(
        reader,
        if only.is_some() { arguments.page(PAGE) } else { Page::first(CARDS_IN_A_COLUMN) },
    )?;
    let columns =
        query.status.iter().zip(lists).map(|(status, list)| json!({"status": status, "list": list}));
    Ok(
        json!({"columns": Vec::from_iter(columns), "size": PAGE, "checks": Vec::from_iter(reader.layout.settings.checks.keys())}),
    )
}
