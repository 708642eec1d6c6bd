//! Adding a chore's next round, once a checkpoint has closed this one.
//!
//! It is added before the closed task's own file says `done`, and under an id that follows from
//! that task's. So the writer after a crash adds it if it is missing, and never twice.

use crate::Result;
use crate::index::{Entry, OnlyKind, Role};
use crate::record::name::{file_name, fold, is_in_archive_folder, join_path, split_path};
use crate::record::{CheckpointFile, Document, Kind, Record, Status, Task, round};
use crate::workspace::{Reader, Session};

/// `task` is one that a checkpoint has taken, and whose file doesn't say so yet.
pub fn add_next_round(session: &Session<'_>, task: &Entry<Task>) -> Result<()> {
    let reader = &session.reader;
    let (Some(_), Some(checkpoint)) = (task.detail.repeat, &task.detail.checkpoint) else { return Ok(()) };
    if next_round(reader, task)?.is_some() {
        return Ok(());
    }
    let bytes = reader.layout.read(&task.path)?;
    let document = Document::from_bytes(Kind::Task, &bytes).map_err(|problem| problem.at(&task.path))?;
    let written = Record::<Task>::from_document(Kind::Task, &task.path, &document);
    let closing =
        reader.index.with_name(&[Kind::Checkpoint], Role::Id, &fold(checkpoint))?.only::<CheckpointFile>();
    // A recheck takes a task that was done before. Its next round may have been deleted on purpose.
    let Some(closing) = closing.first().filter(|_| written.detail.status != Status::Done) else {
        return Ok(());
    };
    let closed = closing.detail.content.time.to_zoned_datetime(reader.workspace.options.environment.zone());
    let Some(next) = round::next(&written, &document, &closed).map_err(|problem| problem.at(&task.path))?
    else {
        return Ok(());
    };
    // Beside this one, so that its relative links hold.
    let folder = if is_in_archive_folder(&task.path) {
        reader.layout.home(Kind::Task)
    } else {
        split_path(&task.path).0
    };
    let path = join_path(folder, &file_name(&round::next_id(task.id()), &task.title));
    session.writer.create(&path, &next.to_bytes())?;
    reader.index.absorb(&[path])
}

pub fn next_round(reader: &Reader<'_>, task: &Record<Task>) -> Result<Option<Entry<Task>>> {
    let id = fold(&round::next_id(task.id()));
    Ok(reader.index.with_name(&[Kind::Task], Role::Id, &id)?.only().pop())
}

/// What whoever closed the round before is told.
pub fn announce(reader: &Reader<'_>, next: &Entry<Task>) -> String {
    let zone = reader.workspace.options.environment.zone();
    let mut text = format!("It comes back as {}", next.to_ref());
    for (word, time) in [("from", next.detail.not_before), ("due", next.detail.deadline)] {
        if let Some(time) = time {
            text += &format!(", {word} {}", time.brief(&zone));
        }
    }
    text + "."
}
