//! Adding a whole plan: several tasks that may wait for each other, all or none.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::add::report_added;
use super::plan_file::{self, Planned};
use super::status::cycle_refusal;
use crate::index::Entry;
use crate::plan::Board;
use crate::record::name::{file_name, fold};
use crate::record::text::{clip, one_line};
use crate::record::{Kind, Record, Task};
use crate::store::batch::FileChange;
use crate::workspace::Reader;
use crate::workspace::access::NewRecord;
use crate::workspace::records::Changed;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct NewPlan {
    #[arg(skip)]
    #[schemars(with = "Vec<serde_json::Map<String, Value>>")]
    tasks: Vec<Value>,
}

#[derive(Debug, Clone, Serialize)]
pub struct AddedPlan {
    /// In the order in which they were given.
    pub tasks: Vec<AddedTask>,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct AddedTask {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(flatten)]
    pub changed: Changed,
}

impl NewPlan {
    /// `text` is YAML or JSON.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { tasks: plan_file::items(text)? })
    }

    pub fn run(&self, workspace: &Workspace) -> Result<AddedPlan> {
        let plan = plan_file::read(&self.tasks)?;
        let session = workspace.write()?;
        let reader = &session.reader;
        let mut new = for_each(&plan, |_, one| {
            one.task.require_leverage(workspace)?;
            NewRecord::new(reader, Kind::Task, one.task.id.as_deref(), &one.task.title)
        })?;
        keep_order(&plan, &mut new);
        let names = Names::of(&plan, &new)?;
        let drafts = for_each(&plan, |at, one| one.task.draft(reader, &new[at], &|name| names.id_for(name)))?;
        let (mut tasks, mut files) = (Vec::new(), Vec::new());
        for (new, draft) in new.iter().zip(&drafts) {
            let path = format!("{}/{}", reader.layout.home(Kind::Task), file_name(&new.id, &new.title));
            tasks.push(Record::<Task>::from_document(Kind::Task, &path, &draft.document));
            files.push(FileChange { path, old: None, new: draft.document.to_bytes() });
        }
        refuse_cycles(reader, &tasks)?;
        if !session.write_all(&files)? {
            return Err(Error::refused("PATH_TAKEN", "a file with the name of one of these tasks exists")
                .hint("Nothing was added. Choose other ids, or leave them out."));
        }
        let added = |(one, task): (&Planned, &Record<Task>)| {
            Ok(AddedTask { key: one.key.clone(), changed: report_added(reader, task)? })
        };
        Ok(AddedPlan {
            total: tasks.len(),
            tasks: plan.iter().zip(&tasks).map(added).collect::<Result<_>>()?,
        })
    }
}

/// A refusal says of which tasks it is.
fn for_each<T>(plan: &[Planned], work: impl Fn(usize, &Planned) -> Result<T>) -> Result<Vec<T>> {
    let placed = |(at, one): (usize, &Planned)| {
        work(at, one).map_err(|error| Error {
            message: format!("task {} ({}): {error}", at + 1, clip(&one_line(&one.task.title), 60)),
            ..error
        })
    };
    Error::all_or_none(plan.iter().enumerate().map(placed))
}

/// Equal tasks of one second are listed and planned by their ids, so the random ones are dealt out in order.
fn keep_order(plan: &[Planned], new: &mut [NewRecord]) {
    let random = plan.iter().zip(new).filter(|(one, _)| one.task.id.is_none());
    let mut places = Vec::from_iter(random.map(|(_, new)| &mut new.id));
    let mut ids = Vec::from_iter(places.iter().map(|id| id.to_string()));
    ids.sort_unstable();
    places.iter_mut().zip(ids).for_each(|(place, id)| **place = id);
}

/// The ids of the plan's tasks, by what the others may call them.
#[derive(Default)]
struct Names<'a> {
    by_key_or_id: foldhash::HashMap<String, &'a str>,
    by_title: foldhash::HashMap<String, Vec<&'a str>>,
}

impl<'a> Names<'a> {
    fn of(plan: &[Planned], new: &'a [NewRecord]) -> Result<Self> {
        let mut names = Self::default();
        for (one, new) in plan.iter().zip(new) {
            let mut own = Vec::from_iter(one.key.iter().chain([&new.id]).map(|name| fold(name.trim())));
            own.dedup();
            for name in own {
                if names.by_key_or_id.insert(name.clone(), &new.id).is_some() {
                    return Err(Error::refused(
                        "DUPLICATE_ID",
                        format!("two tasks of the plan are called `{name}`"),
                    )
                    .hint("Nothing was added. Give each its own key or id."));
                }
            }
            names.by_title.entry(fold(&one_line(&one.task.title))).or_default().push(&new.id);
        }
        Ok(names)
    }

    /// `None` if it is no task of the plan.
    fn id_for(&self, typed: &str) -> Result<Option<String>> {
        let name = fold(&one_line(typed));
        match (self.by_key_or_id.get(&name), self.by_title.get(&name).map(Vec::as_slice)) {
            (Some(id), _) | (_, Some([id])) => Ok(Some((*id).to_owned())),
            (None, None) => Ok(None),
            _ => {
                Err(Error::failed("AMBIGUOUS", format!("several tasks of the plan have the title `{typed}`"))
                    .hint("Give the one that is meant a `key`, and name it by that."))
            }
        }
    }
}

/// A cycle may pass through tasks that are here already.
fn refuse_cycles(reader: &Reader<'_>, new: &[Record<Task>]) -> Result<()> {
    let unsaved = |record: &Record<Task>| Entry {
        key: 0,
        modified: jiff::Timestamp::UNIX_EPOCH,
        is_unsettled: false,
        record: record.clone(),
    };
    let board = Board::new(reader.index.tasks()?.into_iter().chain(new.iter().map(unsaved)).collect());
    let title_of = |id: &String| new.iter().find(|task| task.id() == id).map(|task| task.title.clone());
    match board.cycles().into_iter().find(|ids| ids.iter().any(|id| title_of(id).is_some())) {
        // The new ids were never written, and so tell nobody anything.
        Some(ids) => Err(cycle_refusal(ids.into_iter().map(|id| title_of(&id).unwrap_or(id)).collect())),
        None => Ok(()),
    }
}
