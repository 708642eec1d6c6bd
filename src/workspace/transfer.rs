//! Bringing another tracker's content in, and taking every record out.
//!
//! An import writes its checkpoints first, then each task once, already naming its checkpoint.
//! Ids and tokens are derived from the source, so a second run finds both and adds what is missing.

use std::ops::ControlFlow;

use serde::Serialize;

use super::Workspace;
use super::session::{Blank, Session};
use crate::history::{Chain, Judge, Level};
use crate::import::{Arrival, Conversion, Finding, Format, Tracker, convert};
use crate::index::{Entry, Role};
use crate::plan::Board;
use crate::policy::require_person;
use crate::record::checkpoint::{Attachments, FORMAT, TaskEntry};
use crate::record::front_matter::FrontMatter;
use crate::record::name::{file_name, fold};
use crate::record::task_body::TaskBody;
use crate::record::text::{Text, count};
use crate::record::yaml::Node;
use crate::record::{Checkpoint, Kind, Problem, Ref, Status, When};
use crate::{Error, Result};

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
    pub checkpoints: Vec<String>,
    pub skipped: Vec<Finding>,
    pub problems: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    #[serde(flatten)]
    pub record: Ref,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Level>,
    pub front_matter: Node,
    /// The whole text, if the front matter can't be read.
    pub body: String,
    pub problems: Vec<Problem>,
}

impl Workspace {
    pub fn import(&self, tracker: &Tracker, dry_run: bool) -> Result<Imported> {
        let format = tracker.format;
        let session = if dry_run {
            self.read();
            None
        } else {
            require_person(self.agent(), "import", &format!("galpi import {} PATH", format.as_str()))?;
            Some(self.write()?)
        };
        let second = self.now().timestamp().as_second();
        let now = jiff::Timestamp::from_second(second).expect("it is the second of a valid time");
        self.index.catch_up_on(&[Kind::Task, Kind::Note, Kind::Checkpoint])?;
        let board = Board::new(self.index.all(Kind::Task)?);
        let is_here = |kind, id: &str| self.index.has_name(kind, Role::Id, &fold(id));
        let Conversion { arrivals, skipped, problems } =
            self.with_progress("Reading", tracker.rows(), || {
                convert(tracker, &board, self.caller(), When::Instant(now), is_here, &*self.options.progress)
            })?;
        let (tasks, notes): (Vec<Arrival>, Vec<Arrival>) =
            arrivals.into_iter().partition(|arrival| arrival.kind == Kind::Task);
        let mut report = Imported {
            format,
            dry_run,
            rows: tracker.rows(),
            tasks: tasks.len(),
            done: tasks.iter().filter(|task| task.is_done).count(),
            notes: notes.len(),
            checkpoints: Vec::new(),
            skipped,
            problems,
        };
        if let Some(session) = session {
            let mut import = Import { session, format, now, checkpoints: Vec::new() };
            import.write(tasks, notes)?;
            report.checkpoints = import.checkpoints;
        }
        Ok(report)
    }

    fn with_progress<T>(&self, label: &str, total: usize, work: impl FnOnce() -> T) -> T {
        self.options.progress.begin(label, Some(total));
        let result = work();
        self.options.progress.end();
        result
    }

    /// Hands over every record, by kind and then by path, until `take` has had enough.
    pub fn export(&self, mut take: impl FnMut(Exported) -> ControlFlow<()>) -> Result<()> {
        let judge = Judge::new(&self.layout, self.read());
        for kind in Kind::ALL {
            let mut entries = self.index.all(kind)?;
            entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            for entry in entries {
                if take(self.exported(&judge, entry)?).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn exported(&self, judge: &Judge<'_>, entry: Entry) -> Result<Exported> {
        let mut problems = entry.problems.clone();
        let bytes = self.layout.read(&entry.path).unwrap_or_else(|error| {
            problems.push(Problem::new(error.code, 1, error.message, error.hint).at(&entry.path));
            Vec::new()
        });
        let text = Text::decode(&bytes).content;
        let front = FrontMatter::parse(&text).unwrap_or_default();
        Ok(Exported {
            record: entry.to_ref(),
            kind: entry.kind(),
            status: entry.as_task().map(|task| task.status),
            evidence: entry.as_task().map(|_| judge.of_task(&entry)).transpose()?.map(|found| found.level),
            body: text[front.body_start..].to_owned(),
            front_matter: Node::Map(front.entries),
            problems,
        })
    }
}

struct Import<'a> {
    session: Session<'a>,
    format: Format,
    now: jiff::Timestamp,
    checkpoints: Vec<String>,
}

impl Import<'_> {
    fn write(&mut self, mut tasks: Vec<Arrival>, notes: Vec<Arrival>) -> Result<()> {
        let progress = std::sync::Arc::clone(&self.session.options.progress);
        let done = tasks.iter().filter(|task| task.is_done).count();
        progress.begin("Recording closed work", Some(done));
        let closed = self.close(&mut tasks);
        progress.end();
        closed?;

        let session = &self.session;
        let paths: Vec<String> = tasks.iter().map(|task| self.path(task)).collect();
        session.with_progress("Importing", tasks.len() + notes.len(), || {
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
            notes.into_iter().try_for_each(|Arrival { kind, id, title, document, .. }| {
                session.create(&Blank { kind, id, title }, &document).map(|_| progress.advance())
            })
        })?;
        session.index.absorb(&paths)
    }

    fn path(&self, task: &Arrival) -> String {
        format!("{}/{}", self.session.layout.home(Kind::Task), file_name(&task.id, &task.title))
    }

    /// Gives each done task its checkpoint: the one that an earlier run wrote for it, or a new one.
    fn close(&mut self, tasks: &mut [Arrival]) -> Result<()> {
        let mut recorded = foldhash::HashMap::default();
        for checkpoint in
            self.session.index.all(Kind::Checkpoint)?.iter().filter(|file| file.checkpoint().intact)
        {
            for task in &checkpoint.checkpoint().content.tasks {
                recorded.insert((task.id.clone(), task.token.clone()), checkpoint.id().to_owned());
            }
        }
        let mut unrecorded = Vec::new();
        for task in tasks.iter_mut().filter(|task| task.is_done) {
            let goal = TaskBody::new(task.document.body()).goal_digest(&task.title);
            let entry = TaskEntry {
                id: task.id.clone(),
                title: task.title.clone(),
                path: self.path(task),
                token: format!("import-{goal}"),
                outcome: Status::Done,
                goal,
                checks: Vec::new(),
                files: Vec::new(),
            };
            match recorded.get(&(entry.id.clone(), entry.token.clone())) {
                Some(id) => self.name_checkpoint(task, id)?,
                None => unrecorded.push((entry, task)),
            }
        }
        unrecorded.chunks_mut(BATCH).try_for_each(|batch| self.seal(batch))
    }

    fn seal(&mut self, batch: &mut [(TaskEntry, &mut Arrival)]) -> Result<()> {
        let content = Checkpoint {
            format: FORMAT,
            message: format!(
                "Imported from {}, unverified: {}",
                self.format,
                count(batch.len(), "closed task")
            ),
            author: self.session.caller().to_string(),
            time: self.now,
            parents: Chain::heads_of(&self.session.index)?,
            tasks: batch.iter().map(|(entry, _)| entry.clone()).collect(),
            ..Checkpoint::default()
        };
        let snapshots = batch.iter().map(|(_, task)| task.document.content().to_owned()).collect();
        match self.session.seal(&content, &Attachments { snapshots, outputs: Vec::new() }) {
            Ok(checkpoint) => {
                self.checkpoints.push(checkpoint.id().to_owned());
                batch.iter_mut().try_for_each(|(_, task)| self.name_checkpoint(task, checkpoint.id()))
            }
            // Together they pass a limit of one file.
            Err(error) if matches!(error.code, "TOO_LARGE" | "UNSAFE_EDIT") && batch.len() > 1 => {
                let half = batch.len().div_ceil(2);
                batch.chunks_mut(half).try_for_each(|half| self.seal(half))
            }
            Err(error) => Err(error),
        }
    }

    fn name_checkpoint(&self, task: &mut Arrival, id: &str) -> Result<()> {
        self.session.options.progress.advance();
        task.document.set("checkpoint", id).map_err(|problem| problem.at(&self.path(task)).into())
    }
}
