//! What each page shows. Every fact comes from an operation of the library.

use serde::Deserialize;
use serde_json::{Value, json};

use super::drawing;
use super::markdown::to_html;
use crate::record::markdown::without_title;
use crate::record::{Kind, Status};
use crate::search::{Hit, MeaningState};
use crate::workspace::checkpoints::{HistoryRequest, checkpoint_attachments, history_defects};
use crate::workspace::messages::conversations;
use crate::workspace::notes::NoteQuery;
use crate::workspace::records::{Extent, LinksRequest, Search, Show};
use crate::workspace::summary::{Medium, ResumeRequest};
use crate::workspace::tasks::{GraphRequest, Pending, PlanRequest, TaskQuery, report};
use crate::workspace::{self, Reader};
use crate::{Error, Result};

const PAGE: usize = 40;
const CARDS_IN_A_COLUMN: usize = 12;
const RESUME_BUDGET: usize = 9000;

#[derive(Clone, Copy)]
pub struct Page {
    pub template: &'static str,
    /// Whether it takes every task to work out, and so is kept while nothing changes.
    pub is_costly: bool,
    pub gather: fn(&Reader<'_>, &Arguments) -> Result<Value>,
}

const fn page(
    template: &'static str,
    is_costly: bool,
    gather: fn(&Reader<'_>, &Arguments) -> Result<Value>,
) -> Page {
    Page { template, is_costly, gather }
}

pub const ALL: [(&str, Page); 9] = [
    ("/", page("now", false, now)),
    ("/tasks", page("tasks", false, tasks)),
    ("/plan", page("plan", true, plan)),
    ("/notes", page("notes", false, notes)),
    ("/history", page("history", false, history)),
    ("/approvals", page("approvals", false, approvals)),
    ("/messages", page("messages", false, messages)),
    ("/report", page("report", true, |reader, _| Ok(json!({"report": report(reader)?})))),
    ("/show", page("show", false, show)),
];

/// The query string. An empty value is none.
#[derive(Debug, Default, Deserialize, serde::Serialize)]
#[serde(default)]
pub struct Arguments {
    id: String,
    q: String,
    status: String,
    tag: String,
    assignee: String,
    offset: usize,
    line: usize,
}

impl Arguments {
    fn page(&self, limit: usize) -> workspace::Page {
        workspace::Page { offset: self.offset, limit }
    }
}

fn given(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn now(reader: &Reader<'_>, _: &Arguments) -> Result<Value> {
    Ok(json!({"resume": ResumeRequest { budget: RESUME_BUDGET }.run(reader, Medium::Text)?}))
}

fn tasks(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let only = given(&arguments.status)
        .map(|typed| Status::parse_filter(&typed).map_err(Error::invalid))
        .transpose()?;
    let statuses = only.map_or(
        vec![Status::Todo, Status::Active, Status::Staged, Status::Blocked, Status::Broken, Status::Done],
        |only| vec![only],
    );
    let column = |status: Status| {
        let query = TaskQuery {
            status: vec![status],
            tag: given(&arguments.tag).into_iter().collect(),
            assignee: given(&arguments.assignee),
            ..TaskQuery::default()
        };
        let page = arguments.page(if only.is_some() { PAGE } else { CARDS_IN_A_COLUMN });
        Ok(json!({"status": status, "list": query.run(reader, page)?}))
    };
    Ok(json!({"columns": statuses.into_iter().map(column).collect::<Result<Vec<_>>>()?, "size": PAGE}))
}

fn plan(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let planned = PlanRequest::default().planning(reader)?.plan(1);
    let first = || planned.as_ref().ok()?.ordered_tasks.first().map(|task| task.id.clone());
    let centre = given(&arguments.id).or_else(first);
    let graph = centre
        .as_ref()
        .map(|id| {
            GraphRequest { id: Some(id.clone()), depth: 2, all: false }
                .run(reader, workspace::Page::first(24))
        })
        .transpose()?
        .as_ref()
        .map(drawing::graph);
    Ok(match planned {
        Err(refusal) => json!({"refusal": refusal, "graph": graph, "centre": centre}),
        Ok(plan) => json!({
            "rows": drawing::timeline(&arguments.page(PAGE).of(plan.ordered_tasks).collect::<Vec<_>>()),
            "total": plan.total,
            "size": PAGE,
            "violations": plan.violations[..plan.violations.len().min(8)],
            "violationsTotal": plan.violations.len(),
            "excluded": plan.excluded_tasks.iter().take(PAGE).map(drawing::exclusion).collect::<Vec<_>>(),
            "excludedTotal": plan.excluded_tasks.len(),
            "graph": graph,
            "centre": centre,
        }),
    })
}

fn notes(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let tag: Vec<String> = given(&arguments.tag).into_iter().collect();
    if arguments.q.trim().is_empty() {
        let list = NoteQuery { tag, ..NoteQuery::default() }.run(reader, arguments.page(PAGE))?;
        return Ok(json!({"list": list, "size": PAGE}));
    }
    let search =
        |query: &str| Search { tag: tag.clone(), ..Search::new(query) }.run(reader, arguments.page(PAGE / 2));
    let mut results = search(&arguments.q)?;
    // A last word that nothing has may just be half typed.
    if (results.hits.iter().all(|hit| hit.by_meaning) || !results.corrections.is_empty())
        && arguments.q.ends_with(|c: char| c.is_ascii_alphanumeric())
    {
        results =
            Some(search(&format!("{}*", arguments.q))?).filter(|longer| longer.total > 0).unwrap_or(results);
    }
    let hits: Vec<Value> =
        results.hits.iter().map(|hit| json!({"hit": hit, "pieces": pieces(hit)})).collect();
    let (total, corrections) = (results.total, results.corrections);
    let remark = results.meaning.as_ref().and_then(MeaningState::remark);
    Ok(json!({"hits": hits, "total": total, "corrections": corrections, "remark": remark, "size": PAGE / 2}))
}

/// The snippet cut at its highlights: every second piece is one.
fn pieces(hit: &Hit) -> Vec<&str> {
    let cuts: Vec<usize> = std::iter::once(0)
        .chain(hit.highlights.iter().flat_map(|span| [span.start, span.end]))
        .chain([hit.snippet.len()])
        .collect();
    cuts.windows(2).map(|pair| &hit.snippet[pair[0]..pair[1]]).collect()
}

fn history(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let history = HistoryRequest::default().run(reader, arguments.page(PAGE / 2))?;
    Ok(json!({"history": history, "defects": history_defects(reader)?, "size": PAGE / 2}))
}

fn approvals(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let approvals = workspace::tasks::approvals(reader, arguments.page(PAGE / 4))?;
    let card = |pending: &Pending| {
        // Read after the binding, so that a change in between makes the decision refused.
        let task = Show::new(&pending.record.path).run(reader, Extent::default())?.task;
        let (description, criteria) = task.map(|task| (task.description, task.criteria)).unwrap_or_default();
        Ok(
            json!({"pending": pending, "html": to_html(reader, &pending.record.path, &description), "criteria": criteria}),
        )
    };
    Ok(
        json!({"cards": approvals.approvals.iter().map(card).collect::<Result<Vec<_>>>()?, "total": approvals.total, "elsewhere": approvals.elsewhere, "size": PAGE / 4}),
    )
}

fn messages(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    Ok(json!({"mail": conversations(reader, arguments.page(PAGE))?, "size": PAGE}))
}

fn show(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let lines = (arguments.line > 0).then_some(arguments.line..=usize::MAX);
    let shown = Show { id: arguments.id.clone(), lines }.run(reader, Extent::default())?;
    let path = &shown.record.path;
    let text = shown.task.as_ref().filter(|_| !shown.is_part).map_or(&shown.body, |task| &task.description);
    let is_here = shown.kind != Kind::Message || reader.layout.absolute(path).exists();
    let links = || LinksRequest { id: path.clone(), depth: 1 }.run(reader, workspace::Page::first(PAGE));
    Ok(json!({
        "html": (shown.kind != Kind::Checkpoint).then(|| to_html(reader, path, without_title(text, &shown.record.title))),
        "attachments": (shown.kind == Kind::Checkpoint).then(|| checkpoint_attachments(reader, path)).transpose()?,
        "links": is_here.then(links).transpose()?,
        "approval": shown.task.as_ref().map(|task| &task.approval_summary),
        "nextLine": shown.line + shown.body.lines().count(),
        "record": shown,
    }))
}
