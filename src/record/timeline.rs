//! What one record says has happened, and when. Whatever it gives no time for is left out.

use serde::{Deserialize, Serialize};

use super::front_matter::{FrontMatter, body_start};
use super::name::fold;
use super::status_log::Verb;
use super::task_body::{LogEntry, TaskBody};
use super::text::Text;
use super::{ActorName, CheckpointFile, Detail, Note, Record, Status, Task, When, voices};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum What {
    Added,
    Started,
    Released,
    Blocked,
    Unblocked,
    Closed,
    Dropped,
    Reopened,
    Logged,
    Handoff,
    /// A checkpoint was refused.
    Failed,
    Proposed,
    Approved,
    Revised,
    Rejected,
    Note,
    /// A note of that kind.
    Decision,
    Checkpoint,
    Message,
}

/// Where in its record a happening is written. Within one second, they are taken to come in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Written {
    Created,
    StatusLog(usize),
    /// The place in the log, from 0.
    Log(usize),
    /// The place among a checkpoint's tasks.
    Closing(usize),
    Checkpoint,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Happening {
    pub time: When,
    pub what: What,
    pub by: Option<ActorName>,
    pub written: Written,
    /// The task that it is about, unless that is the record itself.
    pub task: Option<String>,
}

/// `bytes` are those that `record` was read from.
pub fn happenings(record: &Record, bytes: &[u8]) -> Vec<Happening> {
    let created = |what: What, by: &Option<ActorName>, task: &Option<String>| {
        let (by, task) = (by.clone(), task.clone());
        Vec::from_iter(record.created.map(|time| Happening {
            time,
            what,
            by,
            written: Written::Created,
            task,
        }))
    };
    match &record.detail {
        Detail::Task(task) => {
            [created(What::Added, &record.created_by, &None), of_task(task, bytes)].concat()
        }
        Detail::Note(note) => created(of_note(note), &record.created_by, &note.origin),
        Detail::Message(message) => created(What::Message, &message.from, &message.task),
        Detail::Checkpoint(file) if record.problems.is_empty() => of_checkpoint(file, bytes),
        Detail::Checkpoint(_) => Vec::new(),
    }
}

/// The log of the task whose file holds `bytes`.
pub fn log_in(bytes: &[u8]) -> Vec<LogEntry> {
    let text = Text::decode(bytes).content;
    TaskBody::new(&text[body_start(&text)..]).log()
}

fn of_note(note: &Note) -> What {
    let is_decision = |kind: &String| ["decision", "adr", "결정"].contains(&fold(kind).as_str());
    if note.kind.as_ref().is_some_and(is_decision) { What::Decision } else { What::Note }
}

fn of_task(task: &Task, bytes: &[u8]) -> Vec<Happening> {
    let mut all = Vec::new();
    for (at, change) in task.status_log.iter().enumerate() {
        let what = match change.verb {
            Verb::Took | Verb::Started => What::Started,
            Verb::Released => What::Released,
            Verb::Blocked => What::Blocked,
            Verb::Dropped => What::Dropped,
            Verb::Reopened => What::Reopened,
        };
        let by = Some(change.by.clone());
        all.push(Happening { time: change.time, what, by, written: Written::StatusLog(at), task: None });
    }
    for (at, entry) in log_in(bytes).into_iter().enumerate() {
        if let Some(time) = entry.time.as_ref().and_then(|time| When::parse(time).ok()) {
            let what = of_entry(&entry);
            all.push(Happening { time, what, by: entry.author, written: Written::Log(at), task: None });
        }
    }
    all
}

fn of_entry(entry: &LogEntry) -> What {
    match entry.kind.as_deref().unwrap_or_default() {
        voices::HANDOFF => What::Handoff,
        voices::BLOCKED => What::Blocked,
        voices::UNBLOCKED => What::Unblocked,
        "dropped" => What::Dropped,
        "failed" => What::Failed,
        "proposed" => What::Proposed,
        "approved" => What::Approved,
        "revised" => What::Revised,
        "rejected" => What::Rejected,
        _ => What::Logged,
    }
}

fn of_checkpoint(file: &CheckpointFile, bytes: &[u8]) -> Vec<Happening> {
    let content = &file.content;
    let happening = |what: What, written: Written, task: Option<String>| Happening {
        time: When::Instant(content.time),
        what,
        by: Some(content.author.clone()),
        written,
        task,
    };
    let snapshots = content.attachments(&Text::decode(bytes).content).snapshots;
    let mut all = vec![happening(What::Checkpoint, Written::Checkpoint, None)];
    for (at, task) in content.tasks.iter().enumerate() {
        // A recheck and an import hold tasks that were done already.
        if task.outcome == Status::Done && !snapshots.get(at).is_some_and(|text| says_done(text)) {
            all.push(happening(What::Closed, Written::Closing(at), Some(task.id.to_string())));
        }
    }
    all
}

fn says_done(task: &str) -> bool {
    let front = FrontMatter::parse(task).unwrap_or_default();
    front.get("status").and_then(|status| Status::parse(status.text()?).ok()) == Some(Status::Done)
}
