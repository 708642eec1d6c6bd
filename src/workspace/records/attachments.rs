//! What a rendered record needs besides its text: where its links lead, and the files that it shows.

use std::cmp::Reverse;

use crate::record::Kind;
use crate::record::link::Link;
use crate::record::name::{fold, join_path, markdown_stem, relative_path, split_path};
use crate::search::links;
use crate::store::{Layout, is_visible};
use crate::workspace::Reader;
use crate::{Error, Result};

/// The path of the one record to which a link in the record at `source` leads, and the part that it names.
pub fn follow(reader: &Reader<'_>, source: &str, link: &Link) -> Result<Option<(String, Option<String>)>> {
    let (edge, found) = links::follow(&reader.index, source, link.to_edge())?;
    Ok(crate::index::references::the_one(found).map(|entry| (entry.record.head.path, edge.heading)))
}

/// Obsidian keeps what is pasted at the top of its vault, or in a folder there.
const DEPTH_IN_A_VAULT: usize = 3;

fn is_vault_top(layout: &Layout) -> bool {
    layout.absolute(".obsidian").is_dir()
}

fn is_among_records(layout: &Layout, path: &str) -> bool {
    let is_near_top =
        || path.split('/').count() <= DEPTH_IN_A_VAULT && is_visible(path) && is_vault_top(layout);
    layout.kind_at(path).map_or_else(is_near_top, |kind| kind != Kind::Checkpoint)
}

/// The bytes of a file in a record folder. A symlink must lead to a file of the same type in
/// such a folder, or to a trusted place.
pub fn attachment(layout: &Layout, path: &str) -> Result<Vec<u8>> {
    let path = join_path("", path);
    let target = layout.confine(&path).ok().filter(|target| {
        is_among_records(layout, &path)
            && target.extension() == std::path::Path::new(&path).extension()
            && layout.relative(target).is_none_or(|inside| is_among_records(layout, &inside))
    });
    target.and_then(|target| crate::store::read_file(&target).ok()).ok_or_else(|| {
        Error::failed("NOT_FOUND", format!("{path} isn't a file among the records"))
            .hint("Keep pictures and documents in a folder of notes.")
    })
}

/// The files in the record folders that are no records. Note tools find one by its name, in any folder.
pub struct Attachments(foldhash::HashMap<String, Vec<String>>);

impl Attachments {
    pub fn list(layout: &Layout) -> Self {
        let mut by_name = foldhash::HashMap::<String, Vec<String>>::default();
        let folders =
            [Kind::Note, Kind::Task].into_iter().flat_map(|kind| layout.folders(kind)).map(String::as_str);
        for folder in folders.chain(is_vault_top(layout).then_some("")) {
            let is_inside = |entry: &walkdir::DirEntry| {
                layout.relative(entry.path()).is_some_and(|path| is_among_records(layout, &path))
            };
            let files = walkdir::WalkDir::new(layout.absolute(folder))
                .min_depth(1)
                .into_iter()
                .filter_entry(is_inside);
            let paths = files
                .flatten()
                .filter(|entry| !entry.file_type().is_dir())
                .filter_map(|entry| layout.relative(entry.path()));
            for path in paths.filter(|path| markdown_stem(path).is_none()) {
                by_name.entry(fold(split_path(&path).1)).or_default().push(path);
            }
        }
        Self(by_name)
    }

    /// Of the files with the name of `path`, the one whose path ends most like it, and then the nearest.
    pub fn meant_by(&self, path: &str) -> Option<&str> {
        let (folder, name) = split_path(path);
        let unlikeness = |other: &&String| {
            let shared =
                other.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| fold(a) == fold(b)).count();
            (Reverse(shared), relative_path(folder, other).matches('/').count(), (*other).clone())
        };
        self.0.get(&fold(name))?.iter().min_by_key(unlikeness).map(String::as_str)
    }
}
