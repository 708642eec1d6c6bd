//! Bringing the rows up to date with the files: a scan finds the suspects, and they are examined.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::SystemTime;

use rusqlite::Connection;
use walkdir::Metadata;
use walkdir::cursor::{Dir, ReadDirBuffer};

use super::Attempt;
use super::database::{Database, collect, execute};
use super::rows::{Form, PathRow, Rows, Unread, may_pass};
use super::snapshot::{Snapshot, join, stamp_at};
use crate::Progress;
use crate::record::name::split_path;
use crate::record::{Kind, Problem};
use crate::store::{Layout, Stamp, Stat, platform};

/// How far to look inside a folder that is examined.
#[derive(Clone, Copy)]
pub enum Depth<'a> {
    /// Only at what has appeared in it or left it. A scan has compared the rest already.
    Changed,
    /// At everything below it: another folder may have been moved into its place. The function is
    /// called with each folder before it is listed.
    Whole(&'a dyn Fn(&str)),
}

/// Compares every path of `kinds` with the disk. Returns how many records had changed.
pub fn scan(database: &Database, layout: &Layout, progress: &dyn Progress, kinds: &[Kind]) -> Attempt<usize> {
    let top = Dir::open(&layout.root)?;
    let mut suspects = Vec::new();
    let mut to_pack = Vec::new();
    for &kind in kinds {
        database.read(|connection| {
            let (differences, packed) = Snapshot::load(connection, kind)?.differences(&layout.root)?;
            let sql =
                "SELECT folder, name FROM paths INDEXED BY paths_unpacked WHERE kind = ? AND packed = 0";
            let unpacked = collect(connection, sql, [kind as i64], |row| {
                Ok(join(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?))
            })?;
            if differences.len() + unpacked.len() > tolerated_drift(packed) {
                to_pack.push(kind);
            }
            let others = unpacked
                .into_iter()
                .chain(layout.folders(kind).iter().cloned())
                .map(|path| (stamp_at(&top, &path), path));
            for (stamp, path) in differences.into_iter().map(|(path, stamp)| (stamp, path)).chain(others) {
                if PathRow::load(connection, kind, &path)?.map_or(Stamp::MISSING, |row| row.stamp) != stamp {
                    suspects.push((kind, path));
                }
            }
            Ok(())
        })?;
    }
    if suspects.is_empty() && to_pack.is_empty() {
        return Ok(0);
    }
    database.write(|connection| {
        Examination::run(connection, layout, progress, &suspects, Depth::Changed, to_pack)
    })
}

/// Updates the rows for these paths, whether they are files, folders or gone.
pub fn examine(
    database: &Database,
    layout: &Layout,
    progress: &dyn Progress,
    places: &[(Kind, String)],
    depth: Depth<'_>,
) -> Attempt<usize> {
    database.write(|connection| Examination::run(connection, layout, progress, places, depth, Vec::new()))
}

/// The symlinks and hard links whose stamp has changed.
pub fn changed_links(database: &Database, layout: &Layout) -> Attempt<Vec<String>> {
    let sql = "SELECT folder, name, stamp FROM paths INDEXED BY paths_unusual WHERE (form > 1 OR problem IS NOT NULL) AND form > 1";
    let links = collect(&database.connection, sql, [], |row| {
        Ok((join(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?), Stamp(row.get(2)?)))
    })?;
    let has_changed =
        |(path, stamp): &(String, Stamp)| Stamp::of(&walkdir::metadata(&layout.absolute(path))) != *stamp;
    Ok(links.into_iter().filter(has_changed).map(|(path, _)| path).collect())
}

/// How many paths may differ from the snapshot before packing it again is the cheaper way.
fn tolerated_drift(packed: usize) -> usize {
    24 + packed / 200
}

struct Examination<'a> {
    connection: &'a Connection,
    layout: &'a Layout,
    top: Dir,
    rows: Rows<'a>,
    /// Taken before any stat, to judge which timestamps are too recent to trust.
    started: SystemTime,
    depth: Depth<'a>,
    visited: foldhash::HashSet<String>,
    unread: Vec<Unread>,
    buffer: ReadDirBuffer,
}

impl<'a> Examination<'a> {
    fn run(
        connection: &'a Connection,
        layout: &'a Layout,
        progress: &dyn Progress,
        places: &[(Kind, String)],
        depth: Depth<'a>,
        mut to_pack: Vec<Kind>,
    ) -> Attempt<usize> {
        let mut this = Self {
            connection,
            layout,
            top: Dir::open(&layout.root)?,
            rows: Rows::new(connection)?,
            started: SystemTime::now(),
            depth,
            visited: foldhash::HashSet::default(),
            unread: Vec::new(),
            buffer: ReadDirBuffer::new(),
        };
        // Folders come before what is in them.
        let mut places: Vec<&(Kind, String)> = places.iter().collect();
        places.sort_unstable();
        for (kind, path) in places {
            let path = this.nearest_known(*kind, path)?;
            if !this.visited.contains(path) {
                this.visit(*kind, path, PathRow::load(connection, *kind, path)?)?;
            }
        }
        if this.unread.len() > 256 {
            // The default cache would spill the same pages again and again.
            execute(connection, "PRAGMA cache_size = -48000", [])?;
            to_pack.extend(
                Kind::ALL
                    .into_iter()
                    .filter(|kind| this.unread.iter().filter(|file| file.kind == *kind).count() > 256),
            );
        }
        let changed = this.rows.store(layout, progress, &this.unread)?;
        to_pack.sort_unstable();
        to_pack.dedup();
        to_pack.into_iter().try_for_each(|kind| Snapshot::pack(connection, kind))?;
        Ok(changed)
    }

    /// `path`, or the folder above it that must be examined first. Nothing is read through a
    /// folder that hasn't been accepted.
    fn nearest_known<'p>(&self, kind: Kind, mut path: &'p str) -> Attempt<&'p str> {
        while !self.is_top_folder(kind, path) && !path.is_empty() {
            let folder = split_path(path).0;
            if PathRow::load(self.connection, kind, folder)?.is_some_and(|row| row.form.is_folder()) {
                break;
            }
            path = folder;
        }
        Ok(path)
    }

    fn is_top_folder(&self, kind: Kind, path: &str) -> bool {
        self.layout.folders(kind).iter().any(|folder| folder == path)
    }

    fn visit(&mut self, kind: Kind, path: &str, known: Option<PathRow>) -> Attempt<()> {
        self.visited.insert(path.to_owned());
        let Some((form, metadata, problem)) = self.inspect(kind, path) else {
            return known.map_or(Ok(()), |known| self.rows.remove(kind, path, known.form));
        };
        let mut known = known;
        if let Some(old) = known.take_if(|old| old.form != form) {
            self.rows.remove(kind, path, old.form)?;
        }
        let stat = metadata.as_ref().ok().map(Stat::of);
        let is_unchanged = known.is_some_and(|known| known.stamp == Stamp::of(&metadata));
        let row =
            PathRow { stamp: stat.map_or(Stamp::MISSING, |stat| stat.trusted_stamp(self.started)), form };
        match stat {
            _ if form.is_folder() && (!is_unchanged || matches!(self.depth, Depth::Whole(_))) => {
                let (problem, needs_retry) = self.list(kind, path, known.is_some())?;
                let stamp = if needs_retry { Stamp::DOUBTFUL } else { row.stamp };
                PathRow { stamp, form }.save(self.connection, kind, path, known, problem)
            }
            _ if is_unchanged => Ok(()),
            Some(stat) if form != Form::Unfollowed => {
                self.unread.push(Unread {
                    kind,
                    path: path.to_owned(),
                    modified: stat.modified,
                    is_known: known.is_some(),
                });
                row.save(self.connection, kind, path, known, None)
            }
            _ => row.save(self.connection, kind, path, known, problem),
        }
    }

    /// What is at `path`, if it is anything that galpi keeps an eye on.
    fn inspect(&self, kind: Kind, path: &str) -> Option<(Form, io::Result<Metadata>, Option<Problem>)> {
        if self.layout.kind_at(path) != Some(kind) {
            return None;
        }
        let on_disk = if path.is_empty() { "." } else { path };
        let own = self.top.symlink_metadata(on_disk).ok()?;
        let is_record = |metadata: &Metadata| metadata.is_file() && Layout::is_record_name(path);
        // A top folder can be reached through symlinks higher up, or lie outside by its setting.
        let is_in_place =
            |target: PathBuf| target == self.layout.absolute(path) && self.layout.permits(&target);
        let is_indirect = own.is_symlink()
            || (self.is_top_folder(kind, path) && !self.resolve(path).is_some_and(is_in_place));
        if !is_indirect {
            let form = if own.is_dir() {
                Form::Folder
            } else if platform::identity(&own).is_hard_linked {
                Form::LinkedFile
            } else {
                Form::File
            };
            return (own.is_dir() || is_record(&own)).then_some((form, Ok(own), None));
        }
        let metadata = self.top.metadata(on_disk);
        let (form, problem) = match (&metadata, self.resolve(path)) {
            (Ok(found), Some(target)) if found.is_dir() || is_record(found) => {
                let place = self.layout.relative(&target);
                if let Err(refusal) = self.layout.confine(path) {
                    (Form::Unfollowed, Some(Problem::from_error(refusal).at(path)))
                } else if place.is_some_and(|place| self.layout.kind_at(&place) == Some(kind))
                    || self.is_loop(path, &target)
                {
                    // It is indexed where it really is.
                    (Form::Unfollowed, None)
                } else if found.is_dir() {
                    (Form::LinkedFolder, None)
                } else if target.to_str().is_some_and(Layout::is_record_name) {
                    (Form::LinkedFile, None)
                } else {
                    // `notes/x.md` pointing at `.env` must not publish it.
                    (Form::Unfollowed, None)
                }
            }
            _ => (Form::Unfollowed, None),
        };
        Some((form, metadata, problem))
    }

    fn resolve(&self, path: &str) -> Option<PathBuf> {
        platform::resolve(&self.layout.absolute(path)).ok()
    }

    /// Whether following `path` to `target` would lead back to a folder on the way to it.
    fn is_loop(&self, path: &str, target: &std::path::Path) -> bool {
        let mut above = path
            .rmatch_indices('/')
            .map(|(at, _)| &path[..at])
            .chain([""])
            .take_while(|folder| self.layout.kind_at(folder).is_some());
        above.any(|folder| self.resolve(folder).is_some_and(|folder| folder.starts_with(target)))
    }

    /// Visits what is new in a folder and removes what has left it. Says too whether to try again.
    fn list(&mut self, kind: Kind, folder: &str, is_known: bool) -> Attempt<(Option<Problem>, bool)> {
        // By the hash of the name: copying ten thousand names would cost more than listing them.
        let mut known = foldhash::HashMap::default();
        let key = |name: &str| xxhash_rust::xxh3::xxh3_128(name.as_bytes());
        if is_known {
            PathRow::children(self.connection, kind, folder, |name, row| _ = known.insert(key(name), row))?;
        }
        if let Depth::Whole(before_listing) = self.depth {
            before_listing(folder);
        }
        let mut to_visit = Vec::new();
        let mut problem = None;
        let listed = self.top.open_dir(if folder.is_empty() { "." } else { folder }).and_then(|dir| {
            let mut entries = dir.read_dir(&mut self.buffer)?;
            while let Some(entry) = entries.next().transpose()? {
                let may_matter = |name: &str| {
                    !name.starts_with('.') && (!entry.file_type().is_file() || Layout::is_record_name(name))
                };
                match entry.file_name().to_str() {
                    Some(name) if may_matter(name) => match known.remove(&key(name)) {
                        Some(_) if matches!(self.depth, Depth::Changed) => {}
                        row => to_visit.push((join(folder, name), row)),
                    },
                    None if may_matter(&entry.file_name().to_string_lossy()) => {
                        let message = format!(
                            "the name `{}` isn't valid UTF-8, so it is passed over",
                            entry.file_name().display()
                        );
                        problem = Some(
                            Problem::new(
                                "INVALID_NAME",
                                1,
                                message,
                                "Rename it; `convmv` converts names from CP949.",
                            )
                            .at(folder),
                        );
                    }
                    _ => {}
                }
            }
            Ok(())
        });
        let failure = listed.err().filter(|error| error.kind() != ErrorKind::NotFound);
        if let Some(error) = &failure {
            problem = Some(
                Problem::new(
                    "UNREADABLE",
                    1,
                    format!("the folder can't be listed: {error}"),
                    "Check its permissions.",
                )
                .at(folder),
            );
        }
        if !known.is_empty() {
            self.rows.remove_children(kind, folder, |name| known.contains_key(&key(name)))?;
        }
        to_visit.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (path, row) in to_visit {
            if !self.visited.contains(&path) {
                self.visit(kind, &path, row)?;
            }
        }
        Ok((problem, failure.as_ref().is_some_and(may_pass)))
    }
}
