//! `projects`: what is in progress, what is due and what waits for the person, in each project.

use std::path::PathBuf;

use clap::Args;
use jiff::ToSpan;
use serde::Serialize;

use super::visit::{name_of, roots, sort_out, visit};
use crate::hint::call;
use crate::index::Entry;
use crate::lifecycle::holder;
use crate::policy::require_person;
use crate::record::{ActorName, Ref, Status, Task};
use crate::search::Skipped;
use crate::store::projects;
use crate::workspace::access::calling_agent;
use crate::workspace::tasks::approvals;
use crate::workspace::{Options, Page, Reader};
use crate::{Error, Result};

/// Of each of a project's three lists.
const MAX_LISTED: usize = 5;
const DUE_WITHIN_DAYS: i32 = 7;

#[derive(Debug, Clone, Default, Args)]
pub struct ProjectsRequest {
    /// Leave this workspace out from now on, until you work in it again
    #[arg(long, value_name = "DIR")]
    pub forget: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Projects {
    pub projects: Vec<Project>,
    pub total: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub name: String,
    pub path: String,
    pub in_progress: Vec<ProjectTask>,
    pub in_progress_total: usize,
    /// Overdue, or due within a week: the earliest first.
    pub due: Vec<ProjectTask>,
    pub due_total: usize,
    /// Proposals, tasks that an agent has blocked, and messages to the person.
    pub waiting: Vec<ProjectTask>,
    pub waiting_total: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct ProjectTask {
    #[serde(flatten)]
    pub record: Ref,
    /// Who holds it, when it is due, or why it waits.
    pub text: String,
}

impl ProjectsRequest {
    pub fn run(&self, options: &Options) -> Result<Projects> {
        let forgotten = self.forget.as_ref().map(|folder| forget(options, folder)).transpose()?;
        let mut roots = roots(options, call!("projects"))?;
        if let Some(root) = forgotten {
            // It was remembered again just now, if the caller is in it.
            projects::forget(&options.environment, &root);
            roots.retain(|other| *other != root);
        }
        let (found, skipped) = sort_out(visit(options, &roots, |workspace| Project::of(&workspace.read())))?;
        let projects: Vec<Project> = found.into_iter().map(|(_, project)| project).collect();
        Ok(Projects { total: projects.len(), projects, skipped })
    }
}

fn forget(options: &Options, typed: &PathBuf) -> Result<PathBuf> {
    require_person(
        calling_agent(options, None).as_ref(),
        "forget a project",
        call!("projects --forget DIR"),
    )?;
    let folder = options.folder.join(typed);
    let root = crate::store::resolve_partly(&folder);
    if projects::forget(&options.environment, &root) {
        return Ok(root);
    }
    Err(Error::failed("NOT_FOUND", format!("{} isn't among your projects", root.display()))
        .hint("`galpi projects` gives the folder of each."))
}

impl Project {
    fn of(reader: &Reader<'_>) -> Result<Self> {
        let mut open = reader.index.tasks()?;
        open.retain(|task| task.detail.status.is_open() && !task.archived);
        open.sort_by_key(|task| std::cmp::Reverse((task.modified, task.key)));
        let first = |mut all: Vec<ProjectTask>| {
            let total = all.len();
            all.truncate(MAX_LISTED);
            (all, total)
        };
        let (in_progress, in_progress_total) = first(in_progress(reader, &open));
        let (due, due_total) = first(due(reader, &open));
        let (waiting, waiting_total) = first(waiting(reader, &open)?);
        let path = reader.layout.root.display().to_string();
        Ok(Self {
            name: name_of(&path),
            path,
            in_progress,
            in_progress_total,
            due,
            due_total,
            waiting,
            waiting_total,
        })
    }
}

fn line(record: Ref, text: impl Into<String>) -> ProjectTask {
    ProjectTask { record, text: text.into() }
}

/// Here, or in another of its worktrees.
fn in_progress(reader: &Reader<'_>, open: &[Entry<Task>]) -> Vec<ProjectTask> {
    let mut all = Vec::new();
    for task in open {
        let by = match (task.detail.status, reader.claims().on(task)) {
            (Status::Active | Status::Staged, _) => holder(&task.detail),
            (_, Some(claim)) if !claim.closed => claim.by.as_ref(),
            _ => continue,
        };
        all.push(line(task.to_ref(), by.map_or("", ActorName::bare)));
    }
    all
}

fn due(reader: &Reader<'_>, open: &[Entry<Task>]) -> Vec<ProjectTask> {
    let now = reader.workspace.now();
    let (zone, last_day) = (now.time_zone(), now.date().saturating_add(DUE_WITHIN_DAYS.days()));
    let mut all = Vec::from_iter(open.iter().filter_map(|task| Some((task.detail.deadline?, task))));
    all.retain(|(deadline, _)| zone.to_datetime(deadline.start(zone)).date() <= last_day);
    all.sort_by_key(|(deadline, task)| (deadline.end(zone), task.id()));
    let describe = |(deadline, task): (crate::record::When, &Entry<Task>)| {
        let state = if deadline.end(zone) <= now.timestamp() { "was due" } else { "due" };
        line(task.to_ref(), format!("{state} {}", deadline.brief(zone)))
    };
    all.into_iter().map(describe).collect()
}

fn waiting(reader: &Reader<'_>, open: &[Entry<Task>]) -> Result<Vec<ProjectTask>> {
    let proposals = approvals(reader, Page::default())?;
    let elsewhere = proposals.elsewhere.into_iter().flat_map(|there| there.tasks);
    let proposed = proposals.approvals.into_iter().map(|pending| pending.record).chain(elsewhere);
    let mut all = Vec::from_iter(proposed.map(|task| line(task, "a proposal")));
    for task in
        open.iter().filter(|task| task.detail.status == Status::Blocked && task.detail.voices.agent.is_some())
    {
        let reason = task.detail.blocked_reason.as_deref().unwrap_or("no reason was given");
        all.push(line(task.to_ref(), format!("blocked: {reason}")));
    }
    for (_, message) in reader.mail()?.mailbox(reader.workspace.caller().name())?.waiting {
        let from = message.detail.from.as_ref().map_or("a person", ActorName::bare);
        all.push(line(message.to_ref(), format!("a message from {from}")));
    }
    Ok(all)
}
