//! `archive`: putting notes and closed tasks away, and bringing them back.

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hint::{call, hint};
use crate::index::{Entry, OnlyKind, Role};
use crate::record::name::{fold, is_in_archive_folder};
use crate::record::timeline::What;
use crate::record::yaml::Node;
use crate::record::{CheckpointFile, Kind, Record, Ref, Status, Task};
use crate::workspace::Reader;
use crate::workspace::access::{Draft, Reported};
use crate::workspace::arguments::{one_or_many, past_date};
use crate::{Error, Result, Workspace};

const KINDS: [Kind; 2] = [Kind::Task, Kind::Note];

// A tool call names its records: what is put away in bulk, a person should look over first.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Archive {
    /// The notes and closed tasks
    #[arg(required_unless_present_any = ["done", "before"], conflicts_with = "done")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub id: Vec<String>,
    /// More of them, as a tool call gives them
    #[arg(skip)]
    pub ids: Vec<String>,
    /// Bring them back
    #[arg(long)]
    pub undo: bool,
    /// Every task that is done or dropped
    #[arg(long)]
    #[serde(skip)]
    pub done: bool,
    /// With --done: only those closed before this day, such as 2027-03-01, monday or -30d
    #[arg(long, value_name = "DATE", allow_hyphen_values = true, requires = "done", conflicts_with = "id")]
    #[serde(skip)]
    pub before: Option<String>,
    /// List them, and change nothing
    #[arg(long)]
    #[serde(skip)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Archived {
    /// Those that were put away or brought back, or would be.
    pub records: Vec<Ref>,
    pub total: usize,
    pub undo: bool,
    pub dry_run: bool,
    pub remarks: Vec<String>,
}

impl Reported for Archived {
    fn records(&mut self) -> Vec<&mut Ref> {
        self.records.iter_mut().collect()
    }
}

impl Archive {
    /// Changes all of them or none.
    pub fn run(&self, workspace: &Workspace) -> Result<Archived> {
        if self.id.is_empty() && self.ids.is_empty() && !self.done {
            return Err(Error::usage("USAGE", "no record was named").hint("Give `id`."));
        }
        let session = workspace.write()?;
        let reader = &session.reader;
        let mut entries = if self.done {
            self.closed_tasks(reader)?
        } else {
            reader.find_each(&KINDS, &[&self.id[..], &self.ids].concat())?
        };
        let state = if self.undo { "isn't archived" } else { "is archived already" };
        let as_wanted = entries.extract_if(.., |entry| entry.archived != self.undo);
        let remarks = as_wanted.map(|entry| format!("{} {state}.", entry.id())).collect();
        let change = |draft: &mut Draft| if self.undo { bring_back(draft) } else { put_away(draft) };
        if self.dry_run {
            session.try_all(&entries, change)?;
        } else {
            entries = session.update_all(&entries, change)?;
        }
        let records: Vec<Ref> = entries.iter().map(|entry| entry.to_ref()).collect();
        Ok(Archived { total: records.len(), records, undo: self.undo, dry_run: self.dry_run, remarks })
    }

    /// Those that `--done` changes, the earliest closed first.
    fn closed_tasks(&self, reader: &Reader<'_>) -> Result<Vec<Entry>> {
        let now = reader.workspace.now();
        let zone = now.time_zone();
        let limit = past_date(self.before.as_deref(), &now)?.map_or(Timestamp::MAX, |when| when.start(zone));
        let mut tasks = reader.index.tasks_with_status(Status::Done)?;
        tasks.extend(reader.index.tasks_with_status(Status::Dropped)?);
        tasks.retain(|task| task.archived == self.undo && !is_in_archive_folder(&task.path));
        let mut closed = Vec::from_iter(closing_times(reader, &tasks, zone)?.into_iter().zip(&tasks));
        closed.retain(|(time, _)| *time < limit);
        closed.sort_by_key(|(time, task)| (*time, &task.path));
        Ok(closed.into_iter().map(|(_, task)| task.to_any()).collect())
    }
}

/// For a task that was imported, it is the import. For one that was closed by hand, its last edit.
fn closing_times(reader: &Reader<'_>, tasks: &[Entry<Task>], zone: &TimeZone) -> Result<Vec<Timestamp>> {
    let (index, ever) = (&reader.index, Timestamp::MIN..Timestamp::MAX);
    let (mut by_id, mut by_key) = (foldhash::HashMap::default(), foldhash::HashMap::default());
    for one in index.happenings(&[Kind::Task, Kind::Checkpoint], &ever, zone)? {
        let latest = match (one.happening.what, one.happening.task) {
            (What::Closed, Some(id)) => by_id.entry(id).or_insert(one.time),
            (What::Dropped, _) => by_key.entry(one.source).or_insert(one.time),
            _ => continue,
        };
        *latest = one.time.max(*latest);
    }
    let mut times = Vec::new();
    for task in tasks {
        let mut time = by_id.get(task.id()).max(by_key.get(&task.key)).copied();
        if let (None, Some(id)) = (time, &task.detail.checkpoint) {
            let found = index.with_name(&[Kind::Checkpoint], Role::Id, &fold(id))?.only::<CheckpointFile>();
            time = found.first().map(|checkpoint| checkpoint.detail.content.time);
        }
        times.push(time.unwrap_or(task.modified));
    }
    Ok(times)
}

fn put_away(draft: &mut Draft) -> Result<()> {
    draft.set("archived", Node::bare(true))?;
    draft.as_task().map_or(Ok(()), |task| refuse_open(&task))
}

/// Work that is still to do must stay in sight.
pub(super) fn refuse_open(task: &Record<Task>) -> Result<()> {
    if !task.detail.status.is_open() {
        return Ok(());
    }
    let message = format!("{} is {}, and only a closed task is archived", task.id(), task.detail.status);
    let (close, drop) = (call!("done {}", task.id()), call!("task drop {}", task.id()));
    Err(Error::refused("WRONG_STATUS", message).hint(hint!("First `{}` or `{}`.", close, drop)))
}

fn bring_back(draft: &mut Draft) -> Result<()> {
    let record = &draft.before;
    if is_in_archive_folder(&record.path) {
        let message = format!("{} is archived by the folder that it is in", record.path);
        let way_out = hint!("Move it out: {}", call!("move {} FOLDER", record.id()));
        return Err(Error::refused("ARCHIVE_FOLDER", message).hint(way_out));
    }
    draft.remove(&["archived"])
}
