//! Bringing another tracker's content in.
//!
//! An import writes its checkpoints first, then each task once, already naming its checkpoint.
//! Ids and tokens are derived from the source, so a second run finds both and adds what is missing.

use serde::Serialize;

use crate::hint::call;
use crate::history::Chain;
use crate::import::{Conversion, Converted, Finding, Format, Tracker, convert};
use crate::index::Role;
use crate::plan::Board;
use crate::policy::require_person;
use crate::record::checkpoint::{Attachments, FORMAT, TaskEntry};
use crate::record::goal::Goal;
use crate::record::name::{file_name, fold};
use crate::record::task_body::TaskBody;
use crate::record::text::count;
use crate::record::{Checkpoint, CheckpointId, Kind, Note, Status, TaskId, When};
use crate::workspace::access::NewRecord;
use crate::workspace::checkpoints::seal;
use crate::workspace::{Reader, Session};
use crate::{Error, Progress, Result, Workspace};

/// How many tasks share a checkpoint, and how many share one sync of their folder.
const BATCH: usize = 250;

/// `tasks`, `notes` and the length of `skipped` add up to `rows`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub format: Format,
    pub dry_run: bool,
    pub rows: usize,
    pub tasks: usize,
    /// How many of the tasks arrive as done.
    pub done: usize,
    pub notes: usize,
    /// The ids of those that this run wrote.
    pub checkpoints: Vec<CheckpointId>,
    pub skipped: Vec<Finding>,
    pub problems: Vec<Finding>,
}

pub fn import(workspace: &Workspace, tracker: &Tracker, dry_run: bool) -> Result<Imported> {
    let (format, now) = (tracker.format, workspace.whole_second());
    if dry_run {
        return Ok(Imported { dry_run, ..read(&workspace.read(), tracker, now)?.0 });
    }
    require_person(workspace.agent(), "import", call!("import {} PATH", format.as_str()))?;
    let session = workspace.write()?;
    let (report, mut records) = read(&session.reader, tracker, now)?;
    for record in &mut records {
        record.title = workspace.mask_text(&record.title);
        workspace.mask_new(&mut record.document, "").map_err(|problem| problem.at(&record.id))?;
    }
    let (tasks, notes) = records.into_iter().partition(|record| record.kind == Kind::Task);
    let mut import =
        Import { session, progress: &*workspace.options.progress, format, now, checkpoints: Vec::new() };
    import.write(tasks, notes)?;
    Ok(Imported { checkpoints: import.checkpoints, ..report })
}

/// The records that the workspace doesn't have yet, and the report on them.
fn read(reader: &Reader<'_>, tracker: &Tracker, now: jiff::Timestamp) -> Result<(Imported, Vec<Converted>)> {
    let (index, caller, progress) =
        (&reader.index, reader.workspace.caller(), &*reader.workspace.options.progress);
    index.catch_up_on(&[Kind::Task, Kind::Note, Kind::Checkpoint])?;
    let board = Board::new(index.tasks()?);
    let is_here = |kind, id: &str| index.has_name(kind, Role::Id, &fold(id));
    let Conversion { records, skipped, problems } =
        with_progress(progress, "Reading", tracker.rows(), || {
            convert(tracker, &board, caller, When::Instant(now), is_here, progress)
        })?;
    let tasks = records.iter().filter(|record| record.kind == Kind::Task).count();
    let report = Imported {
        format: tracker.format,
        dry_run: false,
        rows: tracker.rows(),
        tasks,
        done: records.iter().filter(|record| record.kind == Kind::Task && record.is_done).count(),
        notes: records.len() - tasks,
        checkpoints: Vec::new(),
        skipped,
        problems,
    };
    Ok((report, records))
}

fn with_progress<T>(progress: &dyn Progress, label: &str, total: usize, work: impl FnOnce() -> T) -> T {
    progress.begin(label, Some(total));
    let result = work();
    progress.end();
    result
}

struct Import<'a> {
    progress: &'a dyn Progress,
    session: Session<'a>,
    format: Format,
    now: jiff::Timestamp,
    checkpoints: Vec<CheckpointId>,
}

impl Import<'_> {
    fn write(&mut self, mut tasks: Vec<Converted>, notes: Vec<Converted>) -> Result<()> {
        let (progress, done) = (self.progress, tasks.iter().filter(|task| task.is_done).count());
        with_progress(progress, "Recording closed work", done, || self.close(&mut tasks))?;

        let session = &self.session;
        let paths: Vec<String> = tasks.iter().map(|task| self.path(task)).collect();
        with_progress(progress, "Importing", tasks.len() + notes.len(), || {
            for (tasks, paths) in tasks.chunks(BATCH).zip(paths.chunks(BATCH)) {
                let files =
                    paths.iter().zip(tasks).map(|(path, task)| (path.as_str(), task.document.to_bytes()));
                if let Some(path) = session.writer.create_all(files.inspect(|_| progress.advance()))?.first()
                {
                    return Err(Error::refused(
                        "PATH_TAKEN",
                        format!("{path} exists, without the id in its name"),
                    )
                    .hint("Give it that id again, or move it away. Then run the import again."));
                }
            }
            notes.into_iter().try_for_each(|Converted { kind, id, title, document, .. }| {
                NewRecord { kind, id, title }.create::<Note>(session, &document).map(|_| progress.advance())
            })
        })?;
        session.reader.index.absorb(&paths)
    }

    fn path(&self, task: &Converted) -> String {
        format!("{}/{}", self.session.reader.layout.home(Kind::Task), file_name(&task.id, &task.title))
    }

    /// Gives each done task its checkpoint: the one that an earlier run wrote for it, or a new one.
    fn close(&mut self, tasks: &mut [Converted]) -> Result<()> {
        let mut recorded = foldhash::HashMap::default();
        for checkpoint in self.session.reader.index.checkpoints()?.iter().filter(|file| file.detail.intact) {
            for task in &checkpoint.detail.content.tasks {
                recorded.insert((task.id.clone(), task.token.clone()), checkpoint.checkpoint_id());
            }
        }
        let mut unrecorded = Vec::new();
        for task in tasks.iter_mut().filter(|task| task.is_done) {
            let goal = Goal::new(&task.title, &TaskBody::new(task.document.body())).digest;
            let entry = TaskEntry {
                id: TaskId::new(&task.id),
                title: task.title.clone(),
                path: self.path(task),
                token: format!("import-{goal}"),
                outcome: Status::Done,
                goal,
                ..TaskEntry::default()
            };
            match recorded.get(&(entry.id.clone(), entry.token.clone())) {
                Some(id) => self.name_checkpoint(task, id)?,
                None => unrecorded.push((entry, task)),
            }
        }
        unrecorded.chunks_mut(BATCH).try_for_each(|batch| self.seal(batch))
    }

    fn seal(&mut self, batch: &mut [(TaskEntry, &mut Converted)]) -> Result<()> {
        let content = Checkpoint {
            format: FORMAT,
            message: format!(
                "Imported from {}, unverified: {}",
                self.format,
                count(batch.len(), "closed task")
            ),
            author: self.session.reader.workspace.caller().name().clone(),
            time: self.now,
            parents: Chain::heads_of(&self.session.reader.index)?,
            tasks: batch.iter().map(|(entry, _)| entry.clone()).collect(),
            ..Checkpoint::default()
        };
        let snapshots = batch.iter().map(|(_, task)| task.document.content().to_owned()).collect();
        match seal(&self.session, &content, &Attachments { snapshots, outputs: Vec::new() }) {
            Ok(checkpoint) => {
                self.checkpoints.push(checkpoint.checkpoint_id());
                batch
                    .iter_mut()
                    .try_for_each(|(_, task)| self.name_checkpoint(task, &checkpoint.checkpoint_id()))
            }
            // Together they pass a limit of one file.
            Err(error) if matches!(error.code, "TOO_LARGE" | "UNSAFE_EDIT") && batch.len() > 1 => {
                let half = batch.len().div_ceil(2);
                batch.chunks_mut(half).try_for_each(|half| self.seal(half))
            }
            Err(error) => Err(error),
        }
    }

    fn name_checkpoint(&self, task: &mut Converted, id: &CheckpointId) -> Result<()> {
        self.progress.advance();
        task.document.set("checkpoint", id).map_err(|problem| problem.at(&self.path(task)).into())
    }
}
