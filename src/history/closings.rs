//! Which checkpoint has the last word on a task, and whether the task still reads as it did there.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::Chain;
use crate::Result;
use crate::hint::call;
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::checkpoint::TaskEntry;
use crate::record::name::fold;
use crate::record::text::Text;
use crate::record::{Checkpoint, CheckpointFile, CheckpointId, Kind, Problem, Record, Status, Task, TaskId};
use crate::store::Layout;

type Shared = Rc<Entry<CheckpointFile>>;

/// One task in one intact checkpoint.
#[derive(Clone)]
pub struct Closing {
    pub checkpoint: Shared,
    position: usize,
}

impl Closing {
    pub fn of(checkpoint: &Shared, task: &TaskId) -> Option<Self> {
        let position = checkpoint.detail.content.tasks.iter().position(|entry| entry.id == *task)?;
        checkpoint.detail.intact.then(|| Self { checkpoint: Rc::clone(checkpoint), position })
    }

    pub fn id(&self) -> CheckpointId {
        self.checkpoint.checkpoint_id()
    }

    pub fn content(&self) -> &Checkpoint {
        &self.checkpoint.detail.content
    }

    pub fn entry(&self) -> &TaskEntry {
        &self.content().tasks[self.position]
    }

    /// The task's text as it was then.
    pub fn snapshot(&self, layout: &Layout) -> Result<String> {
        let text = Text::decode(&layout.read(&self.checkpoint.path)?).content;
        Ok(self.content().attachments(&text).snapshots.into_iter().nth(self.position).unwrap_or_default())
    }

    /// Format 1's digest doesn't survive a formatter, so its snapshot is compared too.
    pub fn has_goal_of(&self, layout: &Layout, task: &Record<Task>) -> bool {
        let (entry, goal) = (self.entry(), &task.detail.goal);
        let is_as_snapshot = |text: String| {
            Record::read(Kind::Task, &entry.path, text.as_bytes())
                .0
                .as_task()
                .is_some_and(|then| goal.is(&then.goal.digest))
        };
        goal.is(&entry.goal)
            || (self.content().format == 1 && self.snapshot(layout).is_ok_and(is_as_snapshot))
    }

    /// For a task that is open although this closed it.
    pub fn reopened_problem(&self, task: &Record<Task>) -> Problem {
        let message = format!(
            "{} was closed by {}, and reads {} again, as an old copy would",
            task.id(),
            self.id(),
            task.detail.status
        );
        let hint =
            format!("`{}` brings back its status, ticks and log.", call!("task restore {}", task.id()));
        Problem::new("REOPENED", 1, message, hint).about_key("status").at(&task.path)
    }
}

/// Reads each checkpoint once, however many tasks it holds.
pub struct Closings<'a> {
    layout: &'a Layout,
    index: &'a Index,
    by_key: RefCell<foldhash::HashMap<i64, Option<Shared>>>,
    ranks: OnceCell<foldhash::HashMap<i64, usize>>,
    /// If all checkpoints have been read: those that hold each task, the newest first.
    all: Option<foldhash::HashMap<TaskId, Vec<Closing>>>,
}

impl<'a> Closings<'a> {
    pub fn new(layout: &'a Layout, index: &'a Index) -> Self {
        Self { layout, index, by_key: RefCell::default(), ranks: OnceCell::new(), all: None }
    }

    pub fn with_chain(self, chain: &Chain) -> Self {
        let mut all: foldhash::HashMap<TaskId, Vec<Closing>> = foldhash::HashMap::default();
        for checkpoint in chain.intact() {
            for (position, entry) in checkpoint.detail.content.tasks.iter().enumerate() {
                all.entry(entry.id.clone())
                    .or_default()
                    .push(Closing { checkpoint: Rc::clone(checkpoint), position });
            }
        }
        Self { all: Some(all), ..self }
    }

    /// The intact checkpoints that hold a task, the newest first.
    pub fn of(&self, task: &Record<Task>) -> Result<Vec<Closing>> {
        let id = task.task_id();
        if let Some(all) = &self.all {
            return Ok(all.get(&id).cloned().unwrap_or_default());
        }
        let mut keys = self.index.holder_keys(task)?;
        if keys.len() > 1 {
            if self.ranks.get().is_none() {
                let _ = self.ranks.set(Chain::order(self.index)?.into_iter().zip(0..).collect());
            }
            keys.sort_by_key(|key| self.ranks.get().and_then(|ranks| ranks.get(key)));
        }
        let mut found = Vec::new();
        for key in keys {
            if !self.by_key.borrow().contains_key(&key) {
                self.by_key.borrow_mut().insert(key, self.index.checkpoint(key)?);
            }
            found.extend(
                self.by_key.borrow()[&key].as_ref().and_then(|checkpoint| Closing::of(checkpoint, &id)),
            );
        }
        Ok(found)
    }

    /// The closing that confirms a done task as it now reads, or why there is none.
    pub fn confirmation(&self, task: &Record<Task>) -> Result<Result<Closing, String>> {
        let Some(id) = &task.detail.checkpoint else {
            return Ok(Err("it was marked done by hand".to_owned()));
        };
        let mut closings = self.of(task)?;
        closings.retain(|closing| closing.entry().outcome == Status::Done);
        let Some(named) = closings.iter().position(|closing| closing.checkpoint.id() == id.as_str()) else {
            let known =
                self.index.with_name(&[Kind::Checkpoint], Role::Id, &fold(id))?.only::<CheckpointFile>();
            let is_intact = known.iter().any(|checkpoint| checkpoint.detail.intact);
            return Ok(Err(if is_intact {
                format!("checkpoint {id} didn't close it")
            } else {
                format!("its checkpoint {id} is missing or damaged")
            }));
        };
        // A merge or an old copy of the file may name an earlier one than the latest recheck.
        let Some(closing) = closings.drain(..=named).find(|closing| closing.has_goal_of(self.layout, task))
        else {
            return Ok(Err(format!("its goal has changed since {id}")));
        };
        let has_open_box = task.detail.open_criteria > 0 || task.detail.has_open_box_in_log;
        // An import records closed work as it finds it, and claims nothing for it.
        let claims_something =
            !closing.entry().checks.is_empty() || !closing.content().attestations.is_empty();
        Ok(if has_open_box && claims_something { Err("a criterion is open".to_owned()) } else { Ok(closing) })
    }

    /// The closing of a task that is open again though nobody reopened it. Format 1 left no trace
    /// of a reopening, so there is no telling for its checkpoints.
    pub fn undone(&self, task: &Record<Task>) -> Result<Option<Closing>> {
        let detail = &task.detail;
        if !detail.status.is_open() || detail.status == Status::Broken || detail.checkpoint.is_some() {
            return Ok(None);
        }
        let is_final =
            |latest: &Closing| latest.entry().outcome == Status::Done && latest.content().format > 1;
        Ok(self
            .of(task)?
            .into_iter()
            .next()
            .filter(|latest| is_final(latest) && detail.reopened_after != Some(latest.id())))
    }
}
