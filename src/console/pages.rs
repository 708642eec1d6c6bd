//! What each page shows. Every fact comes from an operation of the library.

use serde::Deserialize;
use serde_json::{Value, json};

use super::drawing;
use super::markdown::to_html;
use crate::record::markdown::without_title;
use crate::record::{Kind, Status};
use crate::resume::Medium;
use crate::search::{Filter, Hit};
use crate::workspace::{self, NoteQuery, Part, TaskQuery};
use crate::{Error, Result, Workspace};

const PAGE: usize = 40;
const CARDS_IN_A_COLUMN: usize = 12;
const RESUME_BUDGET: usize = 9000;

#[derive(Clone, Copy)]
pub struct Page {
    pub template: &'static str,
    /// Whether it takes every task to work out, and so is kept while nothing changes.
    pub is_costly: bool,
    pub gather: fn(&Workspace, &Arguments) -> Result<Value>,
}

const fn page(
    template: &'static str,
    is_costly: bool,
    gather: fn(&Workspace, &Arguments) -> Result<Value>,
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
    ("/report", page("report", true, |workspace, _| Ok(json!({"report": workspace.report()?})))),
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

fn now(workspace: &Workspace, _: &Arguments) -> Result<Value> {
    Ok(json!({"resume": workspace.resume(RESUME_BUDGET, Medium::Text)?}))
}

fn tasks(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let only = given(&arguments.status)
        .map(|typed| Status::parse_filter(&typed).map_err(Error::invalid))
        .transpose()?;
    let statuses = only.map_or(
        vec![Status::Todo, Status::Active, Status::Staged, Status::Blocked, Status::Broken, Status::Done],
        |only| vec![only],
    );
    let column = |status: Status| {
        let query = TaskQuery {
            statuses: vec![status],
            tags: given(&arguments.tag).into_iter().collect(),
            assignee: given(&arguments.assignee),
            ..TaskQuery::default()
        };
        Ok(
            json!({"status": status, "list": workspace.list_tasks(&query, arguments.page(if only.is_some() { PAGE } else { CARDS_IN_A_COLUMN }))?}),
        )
    };
    Ok(json!({"columns": statuses.into_iter().map(column).collect::<Result<Vec<_>>>()?, "size": PAGE}))
}

fn plan(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let planned = workspace.planning(false)?.plan(1);
    let first = || planned.as_ref().ok()?.ordered_tasks.first().map(|task| task.id.clone());
    let centre = given(&arguments.id).or_else(first);
    let graph = centre
        .as_ref()
        .map(|id| workspace.diagram(Some((id, 2)), false, workspace::Page::first(24)))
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

fn notes(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let tags: Vec<String> = given(&arguments.tag).into_iter().collect();
    if arguments.q.trim().is_empty() {
        return Ok(
            json!({"list": workspace.list_notes(&NoteQuery { tags, ..NoteQuery::default() }, arguments.page(PAGE))?, "size": PAGE}),
        );
    }
    let search = |query: &str| {
        workspace.search(query, &Filter { tags: tags.clone(), ..Filter::default() }, arguments.page(PAGE / 2))
    };
    let mut results = search(&arguments.q)?;
    // A last word that nothing has may just be half typed.
    if (results.total == 0 || !results.corrections.is_empty())
        && arguments.q.ends_with(|c: char| c.is_ascii_alphanumeric())
    {
        results =
            Some(search(&format!("{}*", arguments.q))?).filter(|longer| longer.total > 0).unwrap_or(results);
    }
    let hits: Vec<Value> =
        results.hits.iter().map(|hit| json!({"hit": hit, "pieces": pieces(hit)})).collect();
    Ok(json!({"hits": hits, "total": results.total, "corrections": results.corrections, "size": PAGE / 2}))
}

/// The snippet cut at its highlights: every second piece is one.
fn pieces(hit: &Hit) -> Vec<&str> {
    let cuts: Vec<usize> = std::iter::once(0)
        .chain(hit.highlights.iter().flat_map(|span| [span.start, span.end]))
        .chain([hit.snippet.len()])
        .collect();
    cuts.windows(2).map(|pair| &hit.snippet[pair[0]..pair[1]]).collect()
}

fn history(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    Ok(
        json!({"history": workspace.history(None, arguments.page(PAGE / 2))?, "defects": workspace.history_defects()?, "size": PAGE / 2}),
    )
}

fn approvals(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let approvals = workspace.approvals(arguments.page(PAGE / 4))?;
    let card = |pending: &workspace::Pending| {
        // Read after the binding, so that a change in between makes the decision refused.
        let task = workspace.show(&pending.record.path, &Part::default())?.task;
        let (description, criteria) = task.map(|task| (task.description, task.criteria)).unwrap_or_default();
        Ok(
            json!({"pending": pending, "html": to_html(workspace, &pending.record.path, &description), "criteria": criteria}),
        )
    };
    Ok(
        json!({"cards": approvals.approvals.iter().map(card).collect::<Result<Vec<_>>>()?, "total": approvals.total, "elsewhere": approvals.elsewhere, "size": PAGE / 4}),
    )
}

fn messages(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let letters = workspace.messages(arguments.page(PAGE))?;
    let parent = |id: &str| letters.messages.iter().find(|letter| letter.id == id)?.reply_to.as_deref();
    let mut threads: Vec<(&str, Vec<&crate::inbox::Letter>)> = Vec::new();
    for letter in &letters.messages {
        let root = std::iter::successors(Some(letter.id.as_str()), |id| parent(id))
            .take(PAGE)
            .last()
            .unwrap_or_default();
        match threads.iter_mut().find(|(other, _)| *other == root) {
            Some((_, thread)) => {
                thread.insert(if letter.id == root { 0 } else { usize::from(thread[0].id == root) }, letter)
            }
            None => threads.push((root, vec![letter])),
        }
    }
    let senders = letters.messages.iter().filter_map(|letter| letter.from.strip_prefix("agent:"));
    let agents: std::collections::BTreeSet<&str> =
        workspace.layout().settings.agents.keys().map(String::as_str).chain(senders).collect();
    Ok(json!({"threads": threads, "total": letters.total, "agents": agents, "size": PAGE}))
}

fn show(workspace: &Workspace, arguments: &Arguments) -> Result<Value> {
    let shown = workspace.show(
        &arguments.id,
        &Part { lines: (arguments.line > 0).then_some(arguments.line..=usize::MAX), ..Part::default() },
    )?;
    let path = &shown.record.path;
    let text = shown.task.as_ref().filter(|_| !shown.is_part).map_or(&shown.body, |task| &task.description);
    let is_here = shown.kind != Kind::Message || workspace.layout().absolute(path).exists();
    Ok(json!({
        "html": (shown.kind != Kind::Checkpoint).then(|| to_html(workspace, path, without_title(text, &shown.record.title))),
        "attachments": (shown.kind == Kind::Checkpoint).then(|| workspace.checkpoint_attachments(path)).transpose()?,
        "links": is_here.then(|| workspace.links(path, 1, workspace::Page::first(PAGE))).transpose()?,
        "approval": shown.task.as_ref().map(|task| &task.approval_summary),
        "nextLine": shown.line + shown.body.lines().count(),
        "record": shown,
    }))
}
