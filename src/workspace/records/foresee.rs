//! What a move would do, for an editor to do in its place.

use std::collections::BTreeMap;

use super::relink::Relinker;
use super::relocate::{Left, Move, destination, path_taken, plan, text_of, tied_links};
use crate::Result;
use crate::record::name::fold;
use crate::record::{Document, Kind};
use crate::search::lookup::Precision;
use crate::store::Layout;
use crate::workspace::Reader;
use crate::workspace::access::Draft;

pub struct Foreseen {
    pub to: String,
    /// The new text of each record that changes, by its path before the move.
    pub texts: BTreeMap<String, String>,
    pub left: Vec<Left>,
}

impl Move {
    /// It writes nothing. `open` has the texts that stand in for files, by their paths.
    pub fn foresee(&self, reader: &Reader<'_>, open: &BTreeMap<String, &str>) -> Result<Foreseen> {
        let reader = &reader.detached()?;
        for (path, text) in open.iter().filter(|(path, _)| Layout::is_record_name(path)) {
            reader.index.suppose(path, Some(text))?;
        }
        let text_at =
            |path: &str| open.get(path).map_or_else(|| text_of(reader, path), |text| Ok((*text).to_owned()));
        let entry = reader.find_any(&Kind::ALL, &self.id, Precision::Exact)?;
        let to = destination(reader, &entry, &self.path)?;
        // Where names ignore case, the file itself has the new name already.
        let is_itself = fold(&to) == fold(&entry.path) && reader.index.at_path(&to)?.is_none();
        if !is_itself && (open.contains_key(&to) || reader.layout.confine(&to)?.symlink_metadata().is_ok()) {
            return Err(path_taken(&to));
        }
        let (intent, mut left) = (plan(reader, &entry, &to, &text_at)?, tied_links(reader, &entry, &to)?);
        reader.index.suppose(&entry.path, None)?;
        reader.index.suppose(&to, Some(&text_at(&entry.path)?))?;

        let mut texts = BTreeMap::new();
        for source in &intent.sources {
            let path = if source.path == to { &entry.path } else { &source.path };
            let Some(kind) = reader.layout.kind_at(path) else { continue };
            let (relinker, text) = (Relinker { reader, intent: &intent, source }, text_at(path)?);
            let Ok(document) = Document::from_bytes(kind, text.as_bytes()) else {
                left.extend(relinker.outdated(kind, &text)?);
                continue;
            };
            let mut draft = Draft::new(kind, &source.path, document);
            left.extend(relinker.apply(&mut draft)?.1);
            if draft.document.content() != text {
                texts.insert(path.clone(), draft.document.content().to_owned());
            }
        }
        Ok(Foreseen { to, texts, left })
    }
}
