//! When a task's work was last recorded, for telling which changes came after that.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::Result;
use crate::index::{Entry, Index, SearchableText};
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::voices::HANDOFF;
use crate::record::{Task, When};
use crate::search::links::checkpoints_of;
use crate::store::Layout;

fn log_of(layout: &Layout, task: &Entry<Task>) -> Vec<LogEntry> {
    TaskBody::new(SearchableText::read(layout, &task.path).body()).log()
}

fn time_of(entry: &LogEntry, zone: &TimeZone) -> Option<Timestamp> {
    Some(When::parse(entry.time.as_ref()?).ok()?.end(zone))
}

/// Times are written to the second. The file's own time says more.
fn sharpened(time: Timestamp, modified: Timestamp) -> Timestamp {
    time.checked_add(SignedDuration::from_secs(1)).map_or(modified, |end| end.min(modified))
}

/// How many log entries and checkpoints a task has, and when the latest was made, else the task.
pub fn last_recorded(
    layout: &Layout,
    index: &Index,
    task: &Entry<Task>,
    zone: &TimeZone,
) -> Result<(usize, Option<Timestamp>)> {
    let (log, checkpoints) = (log_of(layout, task), checkpoints_of(index, task)?);
    let logged = log
        .last()
        .map(|entry| time_of(entry, zone).map_or(task.modified, |time| sharpened(time, task.modified)));
    let created = task.created.map(|when| when.start(zone).min(task.modified));
    let checkpointed = checkpoints.iter().map(|file| sharpened(file.detail.content.time, file.modified));
    Ok((log.len() + checkpoints.len(), checkpointed.chain(logged).chain(created).max()))
}

/// When each of its handoffs was made: as it is written, and as nearly as the file tells.
pub fn handoffs(layout: &Layout, task: &Entry<Task>, zone: &TimeZone) -> Vec<(Timestamp, Timestamp)> {
    let log = log_of(layout, task);
    let times = log.iter().filter(|entry| entry.is_kind(HANDOFF)).filter_map(|entry| time_of(entry, zone));
    times.map(|time| (time, sharpened(time, task.modified))).collect()
}

/// For a deleted file, when its folder last changed.
pub fn changed_at(layout: &Layout, path: &str) -> Option<Timestamp> {
    let whole = layout.absolute(path);
    whole.ancestors().find_map(|path| path.symlink_metadata().ok())?.modified().ok()?.try_into().ok()
}
