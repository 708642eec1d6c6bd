//! What surrounds a record, and what is known about a project file.

use std::cmp::Reverse;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::why::{Why, why};
use crate::Result;
use crate::briefing::{Item, unasked, wording};
use crate::history::Chain;
use crate::history::touched::Touched;
use crate::index::{Entry, Mark, OnlyKind};
use crate::record::{Kind, Ref, Task};
use crate::search::links::{self, Link};
use crate::search::lookup::Precision;
use crate::search::{NoteSummary, Topic};
use crate::store::patterns::Pattern;
use crate::workspace::checkpoints::CheckpointSummary;
use crate::workspace::summary::Heard;
use crate::workspace::tasks::TaskSummary;
use crate::workspace::{Page, Reader};

const GIST_BYTES: usize = 240;
const MAX_DECISIONS: usize = 5;
/// No hook would give a later note anyway.
const MAX_TOLD: usize = 10;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Links {
    #[serde(flatten)]
    pub record: Ref,
    pub outgoing: Vec<Link>,
    pub incoming: Vec<Link>,
    pub outgoing_total: usize,
    pub incoming_total: usize,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    pub notes: Vec<NoteSummary>,
    /// People's verdicts on the latest tasks that it is part of.
    pub decisions: Vec<Item>,
    pub tasks: Vec<TaskSummary>,
    pub checkpoints: Vec<CheckpointSummary>,
    pub total: usize,
}

#[derive(Debug, Clone, Args)]
pub struct LinksRequest {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// Follow links this many steps
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    pub depth: u16,
}

impl LinksRequest {
    /// What a record points at and what points at it.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Links> {
        let (index, depth) = (&reader.index, usize::from(self.depth));
        let entry = reader.find_any(&Kind::ALL, &self.id, Precision::Loose)?;
        let outgoing = links::walk(&entry, depth, |from| links::outgoing(index, from))?;
        let incoming = links::walk(&entry, depth, |to| links::incoming(index, to))?;
        let (outgoing_total, incoming_total) = (outgoing.len(), incoming.len());
        Ok(Links {
            record: entry.to_ref(),
            outgoing: page.of(outgoing).collect(),
            incoming: page.of(incoming).collect(),
            outgoing_total,
            incoming_total,
            total: outgoing_total + incoming_total,
        })
    }
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct ContextRequest {
    /// A file or folder of the project; with :LINE, also why that line is as it is
    pub path: String,
}

impl ContextRequest {
    /// What to know before touching a file or a folder: its notes, its open tasks and its checkpoints.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Context> {
        let (index, judge) = (&reader.index, reader.judge());
        let (typed, line) = self.path_and_line(reader)?;
        let path = Pattern::new(&reader.project_path(typed))?.as_str().to_owned();

        let tasks = open_tasks_about(reader, &path)?;
        let work = reader.task_in_hand()?.or_else(|| tasks.first().cloned());
        let words = format!("{path}\n{}", work.map(|task| wording(index, &task)).unwrap_or_default());
        let (notes, decisions) = reader.with_memory(|sources| {
            let notes = unasked::notes_about(sources, &path, || Ok(Topic::of(&words)))?;
            Ok((notes, unasked::verdicts_about(sources, &path, MAX_DECISIONS)?))
        })?;
        let topic = Topic::of(&words);
        let decisions: Vec<Item> = decisions.iter().map(|item| item.cut(2 * GIST_BYTES, &topic)).collect();
        let items: Vec<Item> =
            page.of(&notes).map(|one| one.to_bare_item(index).cut(GIST_BYTES, &topic)).collect();
        Heard::told(reader, items.iter().take(MAX_TOLD).chain(&decisions));
        let why = line.map(|line| why(reader, &path, line, &Chain::new(index.checkpoints()?))).transpose()?;
        let checkpoints = Touched::load(index)?.concerning(&path);
        Ok(Context {
            total: notes.len() + decisions.len() + tasks.len() + checkpoints.len(),
            notes: page
                .of(&notes)
                .zip(items)
                .map(|(one, item)| {
                    Ok(NoteSummary {
                        gist: Some(item.text),
                        ..NoteSummary::of(index, &judge.coverage, &one.note)?
                    })
                })
                .collect::<Result<_>>()?,
            decisions,
            tasks: page.of(&tasks).map(|task| TaskSummary::of(reader, task)).collect::<Result<_>>()?,
            checkpoints: CheckpointSummary::page(reader, &judge, page.of(checkpoints), None)?,
            path: if path.is_empty() { ".".to_owned() } else { path },
            why,
        })
    }

    /// A file's own name may end like a line number.
    fn path_and_line(&self, reader: &Reader<'_>) -> Result<(&str, Option<usize>)> {
        let file = |typed: &str| reader.layout.absolute(&reader.project_path(typed));
        let split =
            self.path.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?)));
        let Some((path, line)) = split.filter(|_| !file(&self.path).exists()) else {
            return Ok((&self.path, None));
        };
        let bytes = reader
            .layout
            .confine(&reader.project_path(path))
            .and_then(|_| reader.layout.read(&reader.project_path(path)))?;
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').count();
        if !(1..=lines).contains(&line) {
            return Err(
                crate::Error::invalid(format!("{path} has no line {line}")).hint(format!("It has {lines}."))
            );
        }
        Ok((path, Some(line)))
    }
}

/// The notes about a file, the best first, and its open tasks. Nobody is taken to have been told.
pub fn about_file(reader: &Reader<'_>, path: &str) -> Result<(Vec<Entry>, Vec<Entry<Task>>)> {
    let notes = reader.with_memory(|sources| unasked::notes_about(sources, path, || Ok(Topic::of(path))))?;
    Ok((notes.into_iter().map(|one| one.note).collect(), open_tasks_about(reader, path)?))
}

fn open_tasks_about(reader: &Reader<'_>, path: &str) -> Result<Vec<Entry<Task>>> {
    let mut tasks = concerning(path, reader.index.marked(Kind::Task, Mark::HasFiles)?).only::<Task>();
    tasks.retain(|task| task.detail.status.is_open());
    tasks.sort_by_key(|task| task.detail.status);
    Ok(tasks)
}

/// The closer a pattern is to the path, the more its record has to say about it.
fn closeness(pattern: &str, path: &str) -> Option<usize> {
    Pattern::new(pattern).ok().filter(|pattern| pattern.concerns(path)).map(|pattern| pattern.base().len())
}

/// The closest first.
fn concerning(path: &str, records: Vec<Entry>) -> Vec<Entry> {
    let closest = |entry: &Entry| entry.files.iter().filter_map(|pattern| closeness(pattern, path)).max();
    let mut found: Vec<(usize, Entry)> =
        records.into_iter().filter_map(|entry| Some((closest(&entry)?, entry))).collect();
    found.sort_by_key(|(closeness, _)| Reverse(*closeness));
    found.into_iter().map(|(_, entry)| entry).collect()
}
