//! The person's own notes that bear on the work. They are few, and always marked.

use super::Sources;
use super::item::Item;
use super::notes::{RankedNote, first_current};
use crate::Result;
use crate::index::{Index, Mark};
use crate::record::{Kind, Ref};
use crate::search::{Topic, recall};

/// The project's own notes need room too.
const MOST_OF_EACH: usize = 2;

/// A personal note, and where its file is.
pub struct PersonalNote {
    pub item: Item,
    pub path: String,
}

/// Those that are clearly about a task's topic, and those that are pinned.
pub fn for_work(sources: &Sources<'_>, topic: &Topic) -> Vec<PersonalNote> {
    gather(sources, |index| {
        let mut pinned = index.marked(Kind::Note, Mark::Pinned)?;
        pinned.retain(|note| !note.archived);
        pinned.sort_by_key(|note| std::cmp::Reverse(note.modified));
        let pinned = pinned.into_iter().take(MOST_OF_EACH).map(|note| RankedNote::found(note, "pinned"));
        Ok(clearly_about(index, topic)?.into_iter().chain(pinned).collect())
    })
}

pub fn for_prompt(sources: &Sources<'_>, topic: &Topic) -> Vec<PersonalNote> {
    gather(sources, |index| clearly_about(index, topic))
}

/// They come after the project's best, and before those that are the first to be cut.
pub fn mingle<T>(own: &mut Vec<T>, personal: impl IntoIterator<Item = T>) {
    let at = own.len().min(MOST_OF_EACH);
    own.splice(at..at, personal);
}

fn clearly_about(index: &Index, topic: &Topic) -> Result<Vec<RankedNote>> {
    let notes = recall::clearly_about(index, &[Kind::Note], topic, MOST_OF_EACH)?;
    Ok(notes.into_iter().map(|note| RankedNote::found(note, "")).collect())
}

/// Trouble with them mustn't keep the project's own memory from being told.
fn gather(sources: &Sources<'_>, find: impl FnOnce(&Index) -> Result<Vec<RankedNote>>) -> Vec<PersonalNote> {
    let Some(index) = (sources.personal)() else { return Vec::new() };
    let current = find(&index).and_then(|found| first_current(&index, found, 2 * MOST_OF_EACH, |_| true));
    let describe = |one: RankedNote| {
        let mut record = one.note.to_ref();
        index.layout().place(&mut record);
        let Ref { id, path, .. } = record;
        let source = format!("personal; {}", one.reason).trim_end_matches("; ").to_owned();
        let item = Item { key: Item::key_of_id(&id), id, source, personal: true, ..one.to_bare_item(&index) };
        PersonalNote { item, path }
    };
    current.map(|(notes, _)| notes.into_iter().map(describe).collect()).unwrap_or_default()
}
