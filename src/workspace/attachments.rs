//! What a rendered record needs besides its text: where its links lead, and its pictures.

use super::Workspace;
use crate::record::markdown::Link;
use crate::record::name::{join_path, split_path};
use crate::record::{Edge, Kind, Relation};
use crate::search::links;
use crate::{Error, Result};

/// Where note tools keep pictures, from a note's folder or from one above it.
const PICTURE_FOLDERS: [&str; 4] = ["", "attachments", "assets", "images"];

impl Workspace {
    /// The path of the one record to which a link in the record at `source` leads. This is part of
    /// showing that record, and sees what that saw.
    pub fn follow(&self, source: &str, link: &Link) -> Result<Option<String>> {
        let edge = Edge { is_relative_path: !link.is_wikilink, ..Edge::to(Relation::Link, &link.target) };
        let mut found = links::resolve(&self.index, source, &edge)?;
        Ok(found.pop().filter(|_| found.is_empty()).map(|entry| entry.record.path))
    }

    /// The file that `![[name]]` in the record at `source` means.
    pub fn find_attachment(&self, source: &str, name: &str) -> Option<String> {
        let folders = std::iter::successors(Some(split_path(source).0), |folder| {
            (!folder.is_empty()).then(|| split_path(folder).0)
        });
        folders
            .flat_map(|folder| PICTURE_FOLDERS.map(|inner| join_path(&join_path(folder, inner), name)))
            .find(|path| self.layout.kind_at(path).is_some() && self.layout.absolute(path).is_file())
    }

    /// The bytes of a file in a record folder. A symlink must lead to a file of the same type in
    /// such a folder, or to a trusted place.
    pub fn attachment(&self, path: &str) -> Result<Vec<u8>> {
        let path = join_path("", path);
        let is_among_records =
            |path: &str| self.layout.kind_at(path).is_some_and(|kind| kind != Kind::Checkpoint);
        let target = self.layout.confine(&path).ok().filter(|target| {
            is_among_records(&path)
                && target.extension() == std::path::Path::new(&path).extension()
                && self.layout.relative(target).is_none_or(|inside| is_among_records(&inside))
        });
        target.and_then(|target| crate::store::read_file(&target).ok()).ok_or_else(|| {
            Error::failed("NOT_FOUND", format!("{path} isn't a file among the records"))
                .hint("Keep pictures beside the notes.")
        })
    }
}
