//! The tools that only read.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Operation, page, reply};
use crate::record::{Kind, Status};
use crate::resume::{DEFAULT_BUDGET, Medium};
use crate::search::Filter;
use crate::workspace::{NoteQuery, Part, TaskQuery};
use crate::{Error, Result, Workspace};

const MAX_BODY_BYTES: usize = 24 << 10;

fn parsed<T>(typed: Option<String>, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>> {
    typed
        .iter()
        .map(|typed| parse(typed).map_err(|message| Error::invalid(message).hint("Or leave it out.")))
        .collect()
}

/// Where things stand: active tasks, last checkpoint, notes that matter, what needs attention, the
/// next step. Call it first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    budget: Option<usize>,
}

impl Operation for Resume {
    const NAME: &str = "resume";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        reply(workspace.resume(self.budget.unwrap_or(DEFAULT_BUDGET), Medium::Json)?)
    }
}

/// Search all records by words or a whole question, in English, Korean, Chinese or Japanese.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// May hold "a phrase", -word, prefix*, status: task: path: since: until:
    query: String,
    /// task, note, checkpoint or message
    kind: Option<String>,
    tag: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Operation for Search {
    const NAME: &str = "search";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let filter = Filter {
            kinds: parsed(self.kind, Kind::parse)?,
            tags: self.tag.into_iter().collect(),
            ..Filter::default()
        };
        reply(workspace.search(&self.query, &filter, page(self.limit, self.offset, 10))?)
    }
}

/// Read a record. ID#Heading or lines (20:40) gives a part; links adds its relations.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    id: String,
    lines: Option<String>,
    #[serde(default)]
    links: bool,
}

impl Operation for Show {
    const NAME: &str = "show";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let shown = workspace.show(
            &self.id,
            &Part {
                lines: parsed(self.lines, Part::parse_lines)?.pop(),
                max_bytes: MAX_BODY_BYTES,
                log_limit: 20,
            },
        )?;
        let mut value = reply(&shown)?;
        if self.links {
            value["links"] = reply(workspace.links(&shown.record.path, 1, page(None, None, 30))?)?;
        }
        Ok(value)
    }
}

/// What to know before touching a file or folder: its notes, open tasks and checkpoints.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Context {
    path: String,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Operation for Context {
    const NAME: &str = "context";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        reply(workspace.context(&self.path, page(self.limit, self.offset, 10))?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Listed {
    Tasks,
    Next,
    Notes,
    Staged,
    History,
    Approvals,
}

/// List open tasks (default), the best task to take next, notes, what is staged, checkpoints (of
/// one task with id), or proposals that wait for a person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    what: Option<Listed>,
    status: Option<String>,
    tag: Option<String>,
    #[serde(default)]
    ready: bool,
    id: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Operation for List {
    const NAME: &str = "list";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let (page, tags) = (page(self.limit, self.offset, 20), self.tag.into_iter().collect());
        match self.what.unwrap_or(Listed::Tasks) {
            Listed::Tasks => reply(workspace.list_tasks(
                &TaskQuery {
                    statuses: parsed(self.status, Status::parse_filter)?,
                    tags,
                    ready: self.ready,
                    ..TaskQuery::default()
                },
                page,
            )?),
            Listed::Next => reply(workspace.next(false)?),
            Listed::Notes => reply(workspace.list_notes(&NoteQuery { tags, ..NoteQuery::default() }, page)?),
            Listed::Staged => reply(workspace.status()?),
            Listed::History => reply(workspace.history(self.id.as_deref(), page)?),
            Listed::Approvals => reply(workspace.approvals(page)?),
        }
    }
}

/// Order the open tasks by dependencies, deadlines and importance, with times. With validate (ids
/// in your order), judge that order instead.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    validate: Option<Vec<String>>,
    workers: Option<usize>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Operation for Plan {
    const NAME: &str = "plan";
    const IS_READ_ONLY: bool = true;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let (planning, workers) = (workspace.planning(false)?, self.workers.unwrap_or(1));
        let (mut plan, is_valid) = match &self.validate {
            Some(order) => planning.validate(order, workers)?,
            None => (planning.plan(workers)?, true),
        };
        let (page, excluded, violations) =
            (page(self.limit, self.offset, 30), plan.excluded_tasks.len(), plan.violations.len());
        (plan.ordered_tasks, plan.excluded_tasks, plan.violations) = (
            page.of(plan.ordered_tasks).collect(),
            page.of(plan.excluded_tasks).collect(),
            page.of(plan.violations).collect(),
        );
        let mut value = reply(plan)?;
        (value["valid"], value["excludedTotal"], value["violationsTotal"]) =
            (is_valid.into(), excluded.into(), violations.into());
        Ok(value)
    }
}
