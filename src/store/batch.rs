//! Writing several files as one: all of them, or none.
//!
//! The whole batch is noted first. A failure takes back what was written. After a crash, the next
//! writer finds the note and writes the rest.

use serde::{Deserialize, Serialize};

use super::{Layout, Writer};
use crate::Result;

const INTENT: &str = "batch";

#[derive(Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// What the file holds now. `None` for a new one.
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

/// `false` means that a file wasn't as expected, because an editor saved it meanwhile. Then, as
/// after an error, nothing is changed.
pub fn write_all(writer: &Writer<'_>, layout: &Layout, changes: &[FileChange]) -> Result<bool> {
    if let [only] = changes {
        return only.make(writer);
    } else if changes.is_empty() {
        return Ok(true);
    }
    let note = postcard::to_stdvec(&(layout.scope(), changes)).expect("it is plain data");
    let mut outcome = writer.record_intent(INTENT, &note).map(|()| true);
    let mut tried = 0;
    while matches!(outcome, Ok(true)) && tried < changes.len() {
        outcome = changes[tried].make(writer);
        tried += 1;
    }
    // If even this fails the note stays, and the next writer makes the batch whole.
    if !matches!(outcome, Ok(true)) {
        for change in changes[..tried].iter().filter(|change| change.is_made(layout)) {
            change.undo(writer)?;
        }
    }
    writer.clear_intent(INTENT);
    outcome
}

/// Writes what an interrupted batch didn't reach, and gives its paths. A file that has changed
/// since is left alone.
pub fn finish_interrupted(writer: &Writer<'_>, layout: &Layout) -> Vec<String> {
    let Some(note) = writer.intent(INTENT) else { return Vec::new() };
    // The note of a copied workspace isn't this one's.
    let noted = postcard::from_bytes::<(String, Vec<FileChange>)>(&note).ok();
    let changes = noted.filter(|(scope, _)| *scope == layout.scope()).map(|(_, changes)| changes);
    let changes = changes.unwrap_or_default();
    // A failure isn't this writer's concern, and the next one tries again.
    if changes.iter().try_for_each(|change| change.make(writer).map(drop)).is_ok() {
        writer.clear_intent(INTENT);
    }
    changes.into_iter().map(|change| change.path).collect()
}

impl FileChange {
    fn make(&self, writer: &Writer<'_>) -> Result<bool> {
        match &self.old {
            Some(old) => writer.replace(&self.path, old, &self.new),
            None => writer.create(&self.path, &self.new),
        }
    }

    fn is_made(&self, layout: &Layout) -> bool {
        layout.read(&self.path).is_ok_and(|now| now == self.new)
    }

    fn undo(&self, writer: &Writer<'_>) -> Result<()> {
        match &self.old {
            Some(old) => writer.replace(&self.path, &self.new, old).map(drop),
            None => writer.remove(&self.path),
        }
    }
}
