//! The one order in which commands, links and search try the names of records.

use crate::Result;
use crate::index::{Entry, Index, Role};
use crate::record::Kind;
use crate::record::name::{file_stem, fold, markdown_stem, reference_key};
use crate::record::text::one_line;

/// A file's name goes before a title, as it does in the editors that know no titles.
pub const ORDER: [Role; 5] = [Role::Id, Role::Path, Role::FileStem, Role::Title, Role::Alias];

/// The records that have `name` in `role`. A path or a file's name may lack its extension.
pub fn named(index: &Index, kinds: &[Kind], role: Role, name: &str) -> Result<Vec<Entry>> {
    let name = name.trim();
    match role {
        Role::Path => {
            let path = reference_key(name);
            let found = index.with_name(kinds, role, &path)?;
            if found.is_empty() { index.with_name(kinds, role, &format!("{path}.md")) } else { Ok(found) }
        }
        Role::FileStem => with_path_ending(index, kinds, &name.replace('\\', "/")),
        _ => {
            let mut found = index.with_name(kinds, role, &fold(&one_line(name)))?;
            if role == Role::Title && found.iter().any(|entry| has_own_title(entry.kind)) {
                found.retain(|entry| has_own_title(entry.kind));
            }
            Ok(found)
        }
    }
}

/// Checkpoints and messages only borrow their titles, from tasks and from their text.
pub fn has_own_title(kind: Kind) -> bool {
    matches!(kind, Kind::Task | Kind::Note)
}

/// Obsidian writes the shortest end of a path that tells it from the others.
fn with_path_ending(index: &Index, kinds: &[Kind], name: &str) -> Result<Vec<Entry>> {
    let without_extension = |path: &str| fold(markdown_stem(path).unwrap_or(path).trim_start_matches('/'));
    let ending = format!("/{}", without_extension(name));
    let mut found = index.with_name(kinds, Role::FileStem, &fold(file_stem(name)))?;
    found.retain(|entry| format!("/{}", without_extension(&entry.path)).ends_with(&ending));
    Ok(found)
}
