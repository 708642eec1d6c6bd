//! What a rendered record needs besides its text: where its links lead, and its pictures.

use crate::record::Kind;
use crate::record::link::Link;
use crate::record::name::{join_path, split_path};
use crate::search::links;
use crate::workspace::Reader;
use crate::{Error, Result};

/// Where note tools keep pictures, from a note's folder or from one above it.
const PICTURE_FOLDERS: [&str; 4] = ["", "attachments", "assets", "images"];

/// The path of the one record to which a link in the record at `source` leads.
pub fn follow(reader: &Reader<'_>, source: &str, link: &Link) -> Result<Option<String>> {
    let found = links::resolve(&reader.index, source, &link.to_edge())?;
    Ok(crate::index::references::the_one(found).map(|entry| entry.record.head.path))
}

/// The file that `![[name]]` in the record at `source` means.
pub fn find_attachment(reader: &Reader<'_>, source: &str, name: &str) -> Option<String> {
    let folders = std::iter::successors(Some(split_path(source).0), |folder| {
        (!folder.is_empty()).then(|| split_path(folder).0)
    });
    folders
        .flat_map(|folder| PICTURE_FOLDERS.map(|inner| join_path(&join_path(folder, inner), name)))
        .find(|path| reader.layout.kind_at(path).is_some() && reader.layout.absolute(path).is_file())
}

/// The bytes of a file in a record folder. A symlink must lead to a file of the same type in
/// such a folder, or to a trusted place.
pub fn attachment(reader: &Reader<'_>, path: &str) -> Result<Vec<u8>> {
    let path = join_path("", path);
    let is_among_records =
        |path: &str| reader.layout.kind_at(path).is_some_and(|kind| kind != Kind::Checkpoint);
    let target = reader.layout.confine(&path).ok().filter(|target| {
        is_among_records(&path)
            && target.extension() == std::path::Path::new(&path).extension()
            && reader.layout.relative(target).is_none_or(|inside| is_among_records(&inside))
    });
    target.and_then(|target| crate::store::read_file(&target).ok()).ok_or_else(|| {
        Error::failed("NOT_FOUND", format!("{path} isn't a file among the records"))
            .hint("Keep pictures beside the notes.")
    })
}
