//! Writing the rows of paths and of the records in them.

use std::io::ErrorKind;

use rayon::prelude::*;
use rusqlite::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

use super::database::{Counters, collect, decode_column, encode, execute};
use super::names::{Role, names_of};
use super::snapshot::join;
use super::{Attempt, Stored, timeline};
use crate::Progress;
use crate::record::name::split_path;
use crate::record::relation::edge_key;
use crate::record::timeline::{Happening, happenings};
use crate::record::{Edge, Kind, Problem, Record};
use crate::store::{Layout, Stamp, read_file};

/// Files that are parsed together, while the batch before them is being stored.
const BATCH: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    File,
    Folder,
    /// A symlink or hard link: it can change with no event in its own folder.
    LinkedFile,
    LinkedFolder,
    /// A symlink that isn't followed, for now.
    Unfollowed,
}

impl Form {
    const ALL: [Self; 5] = [Self::File, Self::Folder, Self::LinkedFile, Self::LinkedFolder, Self::Unfollowed];

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder | Self::LinkedFolder)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PathRow {
    pub stamp: Stamp,
    pub form: Form,
}

impl PathRow {
    fn from_row(row: &rusqlite::Row<'_>) -> Attempt<Self> {
        let form = Form::ALL.get(usize::from(row.get::<_, u8>(1)?)).ok_or(rusqlite::Error::InvalidQuery)?;
        Ok(Self { stamp: Stamp(row.get(0)?), form: *form })
    }

    pub fn load(connection: &Connection, kind: Kind, path: &str) -> Attempt<Option<Self>> {
        let (folder, name) = split_path(path);
        Ok(collect(
            connection,
            "SELECT stamp, form FROM paths WHERE kind = ? AND folder = ? AND name = ?",
            (kind as i64, folder, name),
            Self::from_row,
        )?
        .pop())
    }

    pub fn children(
        connection: &Connection,
        kind: Kind,
        folder: &str,
        mut each: impl FnMut(&str, Self),
    ) -> Attempt<()> {
        let sql = "SELECT stamp, form, name FROM paths WHERE kind = ? AND folder = ? AND name > ''";
        let visit = |row: &rusqlite::Row<'_>| {
            each(row.get_ref(2)?.as_str()?, Self::from_row(row)?);
            Ok(())
        };
        collect(connection, sql, (kind as i64, folder), visit).map(drop)
    }

    /// Makes the next scan look at it again.
    pub fn doubt(connection: &Connection, kind: Kind, path: &str) -> Attempt<()> {
        let ((folder, name), sql) =
            (split_path(path), "UPDATE paths SET stamp = ? WHERE kind = ? AND folder = ? AND name = ?");
        execute(connection, sql, (Stamp::DOUBTFUL.0, kind as i64, folder, name)).map(drop)
    }

    pub fn save(
        self,
        connection: &Connection,
        kind: Kind,
        path: &str,
        known: Option<Self>,
        problem: Option<Problem>,
    ) -> Attempt<()> {
        let (folder, name) = split_path(path);
        let problem = problem.as_ref().map(encode).transpose()?;
        let sql = match known {
            Some(_) => {
                "UPDATE paths SET stamp = ?4, form = ?5, problem = ?6 WHERE kind = ?1 AND folder = ?2 AND name = ?3 AND (stamp != ?4 OR problem IS NOT ?6)"
            }
            None => "INSERT OR REPLACE INTO paths VALUES(?1, ?2, ?3, ?4, ?5, 0, ?6)",
        };
        execute(connection, sql, (kind as i64, folder, name, self.stamp.0, self.form as i64, problem))
            .map(drop)
    }
}

impl Stored for Record {}
impl Stored for Edge {}
impl Stored for Problem {}

/// A file whose stamp has changed.
pub struct Unread {
    pub kind: Kind,
    pub path: String,
    pub modified: i64,
    pub is_known: bool,
}

struct Parsed {
    hash: i64,
    /// `None` when the content is what was indexed.
    content: Option<(Record, Vec<Edge>, Vec<Happening>)>,
    needs_retry: bool,
}

impl Parsed {
    fn of(kind: Kind, path: &str, bytes: &[u8], indexed_hash: Option<i64>) -> Self {
        let hash = content_hash(bytes);
        let content = (Some(hash) != indexed_hash).then(|| {
            let (record, links) = Record::read(kind, path, bytes);
            let happenings = happenings(&record, bytes);
            (record, links, happenings)
        });
        Self { hash, content, needs_retry: false }
    }
}

pub struct Rows<'a> {
    connection: &'a Connection,
    counters: Counters,
    changed: usize,
}

impl<'a> Rows<'a> {
    pub fn new(connection: &'a Connection) -> Attempt<Self> {
        Ok(Self { connection, counters: Counters::load(connection)?, changed: 0 })
    }

    pub fn remove_children(
        &mut self,
        kind: Kind,
        folder: &str,
        is_gone: impl Fn(&str) -> bool,
    ) -> Attempt<()> {
        let mut gone = Vec::new();
        PathRow::children(self.connection, kind, folder, |name, row| {
            if is_gone(name) {
                gone.push((join(folder, name), row.form));
            }
        })?;
        gone.into_iter().try_for_each(|(path, form)| self.remove(kind, &path, form))
    }

    /// Removes a path and all below it.
    pub fn remove(&mut self, kind: Kind, path: &str, form: Form) -> Attempt<()> {
        if form.is_folder() {
            self.remove_children(kind, path, |_| true)?;
        } else if let Some((id, record)) = self.stored(path)? {
            self.forget(kind, id, &names_of(&record))?;
            execute(self.connection, "DELETE FROM records WHERE id = ?", [id])?;
            execute(
                self.connection,
                "INSERT INTO removed VALUES(?, ?)",
                (self.counters.next_change(kind, true), id),
            )?;
            self.counters.records[kind as usize] -= 1;
            self.changed += 1;
        }
        let (folder, name) = split_path(path);
        execute(
            self.connection,
            "DELETE FROM paths WHERE kind = ? AND folder = ? AND name = ?",
            (kind as i64, folder, name),
        )
        .map(drop)
    }

    /// Reads and stores `files`, and finishes. Returns how many records have changed in all.
    pub fn store(mut self, layout: &Layout, progress: &dyn Progress, files: &[Unread]) -> Attempt<usize> {
        let hash_of = |file: &Unread| -> Attempt<Option<i64>> {
            let sql = "SELECT hash FROM records WHERE path = ?";
            Ok(if file.is_known {
                collect(self.connection, sql, [&file.path], |row| Ok(row.get(0)?))?.pop()
            } else {
                None
            })
        };
        let work: Vec<(&Unread, Option<i64>)> =
            files.iter().map(|file| Ok((file, hash_of(file)?))).collect::<Attempt<_>>()?;
        let parse = |(file, hash): &(&Unread, Option<i64>)| parse(layout, file, *hash);
        if files.len() < 16 {
            work.iter().try_for_each(|item| self.put(item.0, parse(item)))?;
        } else {
            progress.begin("Reading records", Some(files.len()));
            let (sender, batches) = std::sync::mpsc::sync_channel(2);
            let stored = std::thread::scope(|scope| {
                scope.spawn(|| {
                    let sender = sender;
                    work.chunks(BATCH).try_for_each(|batch| {
                        sender.send(batch.par_iter().map(parse).collect::<Vec<Parsed>>())
                    })
                });
                files.iter().zip(batches.into_iter().flatten()).try_for_each(|(file, parsed)| {
                    progress.advance();
                    self.put(file, parsed)
                })
            });
            progress.end();
            stored?;
        }
        if self.changed > 0 {
            self.counters.save(self.connection)?;
        }
        Ok(self.changed)
    }

    /// Stores `bytes` as the record at `path`, or removes it, whatever the file holds.
    pub fn replace(mut self, kind: Kind, path: &str, bytes: Option<&[u8]>) -> Attempt<()> {
        match bytes {
            Some(bytes) => self.put(
                &Unread { kind, path: path.to_owned(), modified: 0, is_known: true },
                Parsed::of(kind, path, bytes, None),
            )?,
            None => self.remove(kind, path, Form::File)?,
        }
        self.counters.save(self.connection)
    }

    fn put(&mut self, file: &Unread, parsed: Parsed) -> Attempt<()> {
        if parsed.needs_retry {
            PathRow::doubt(self.connection, file.kind, &file.path)?;
        }
        let Some((record, links, happenings)) = parsed.content else {
            return execute(
                self.connection,
                "UPDATE records SET modified = ?1 WHERE path = ?2 AND modified != ?1",
                (file.modified, &file.path),
            )
            .map(drop);
        };
        let known = if file.is_known { self.stored(&file.path)? } else { None };
        let change =
            self.counters.next_change(file.kind, known.as_ref().is_none_or(|(_, old)| *old != record));
        let known_id = known.as_ref().map(|(id, _)| *id);
        // Most edits change no name, and each row that is left alone is a page less to write.
        let (mut old_names, mut names) =
            (known.map(|(_, old)| names_of(&old)).unwrap_or_default(), names_of(&record));
        let kept = old_names.iter().zip(&names).take_while(|(old, new)| old == new).count();
        (old_names, names) = (old_names.split_off(kept), names.split_off(kept));
        if let Some(id) = known_id {
            self.forget(file.kind, id, &old_names)?;
        }
        let id = known_id.unwrap_or(change);
        let values = params![
            id,
            file.kind as i64,
            file.path,
            change,
            parsed.hash,
            file.modified,
            record.as_task().map_or(0, |task| task.status as i64),
            encode(&record)?
        ];
        if known_id.is_some() {
            execute(
                self.connection,
                "UPDATE records SET change = ?4, hash = ?5, modified = ?6, status = ?7, data = ?8 WHERE id = ?1",
                values,
            )?;
        } else {
            execute(self.connection, "INSERT INTO records VALUES(?, ?, ?, ?, ?, ?, ?, ?)", values)?;
            self.counters.records[file.kind as usize] += 1;
        }
        for (role, name) in names {
            execute(
                self.connection,
                "INSERT OR IGNORE INTO names VALUES(?, ?, ?, ?)",
                (role as i64, &name, file.kind as i64, id),
            )?;
            if role == Role::Id {
                let sql = "INSERT OR IGNORE INTO names SELECT ?1, ?2, 0, 0 FROM names WHERE role = ?3 AND name = ?2 AND record != ?4 LIMIT 1";
                execute(self.connection, sql, (Role::OnceShared as i64, &name, Role::Id as i64, id))?;
            }
        }
        for (edge, number) in record.references().iter().chain(&links).zip(0..) {
            execute(
                self.connection,
                "INSERT INTO edges VALUES(?, ?, ?, ?, ?, ?)",
                (id, number, edge_key(&edge.target), edge.relation as i64, file.kind as i64, encode(edge)?),
            )?;
        }
        timeline::store(self.connection, file.kind, id, &happenings)?;
        self.changed += 1;
        Ok(())
    }

    fn stored(&self, path: &str) -> Attempt<Option<(i64, Record)>> {
        Ok(collect(self.connection, "SELECT id, data FROM records WHERE path = ?", [path], |row| {
            Ok((row.get(0)?, decode_column(row, 1)?))
        })?
        .pop())
    }

    /// Removes a record's edges and happenings, and these of its names.
    fn forget(&self, kind: Kind, id: i64, names: &[(Role, String)]) -> Attempt<()> {
        for (role, name) in names {
            execute(
                self.connection,
                "DELETE FROM names WHERE role = ? AND name = ? AND kind = ? AND record = ?",
                (*role as i64, name, kind as i64, id),
            )?;
        }
        timeline::forget(self.connection, id)?;
        execute(self.connection, "DELETE FROM edges WHERE source = ?", [id]).map(drop)
    }
}

/// Whether it can end with no change to the file, as running out of descriptors does.
pub fn may_pass(error: &std::io::Error) -> bool {
    !matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::FileTooLarge)
}

pub fn content_hash(bytes: &[u8]) -> i64 {
    xxh3_64(bytes) as i64
}

fn parse(layout: &Layout, file: &Unread, indexed_hash: Option<i64>) -> Parsed {
    match read_file(&layout.absolute(&file.path)) {
        Ok(bytes) => Parsed::of(file.kind, &file.path, &bytes, indexed_hash),
        Err(error) => {
            let (code, hint) = if error.kind() == ErrorKind::FileTooLarge {
                ("TOO_LARGE", "Split it, or move it out of the record folders.")
            } else {
                ("UNREADABLE", "Check its permissions.")
            };
            let problem = Problem::new(code, 1, format!("the file can't be read: {error}"), hint);
            Parsed {
                hash: 0,
                content: Some((Record::unreadable(file.kind, &file.path, problem), Vec::new(), Vec::new())),
                needs_retry: may_pass(&error),
            }
        }
    }
}
