//! The vectors of one kind of record, side by side in a file, so that a search reads them in one sweep.
//!
//! Rows are only appended. A list, which is replaced whole, says which rows are whose, so a reader
//! needs no lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Near;
use super::script::Script;
use crate::index::open_lock;
use crate::model::{Model, Vector};
use crate::record::Kind;
use crate::record::name::random;
use crate::store::{Mapped, map_file};

/// Rises when the files' layout changes, or the way in which records are cut into passages.
const FORMAT: u32 = 1;
/// A row is a vector, then where its passage starts.
const OFFSET_BYTES: usize = size_of::<u32>();
/// Fewer aren't worth another thread.
const ROWS_PER_TASK: usize = 8192;
/// Below this many, unused rows aren't worth a new file.
const MIN_WASTE: usize = 512;

/// A record as it was at one change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub change: i64,
    pub key: i64,
}

pub struct Embedded {
    pub version: Version,
    pub script: Script,
    /// Where each starts, and its vector.
    pub passages: Vec<(usize, Vector)>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    version: Version,
    script: Script,
    rows: Range<usize>,
}

#[derive(Default, Serialize, Deserialize)]
struct List {
    rows_file: String,
    /// A search has done what it can for the changes up to this one.
    tried: i64,
    /// The change at which it had every record as it was, and no other.
    complete_at: Option<i64>,
    /// In order.
    records: Vec<Listed>,
}

pub struct Table {
    list_file: PathBuf,
    stride: usize,
    list: List,
    rows: Mapped,
}

impl Table {
    /// One that is missing or damaged is empty, and is filled again from the cache.
    pub fn open(folder: &Path, kind: Kind, model: &Model) -> Self {
        let mut table = Self {
            list_file: folder.join(format!("{kind}-{FORMAT}-{}", model.id())),
            stride: Vector::size(model.dimensions()) + OFFSET_BYTES,
            list: List::default(),
            rows: Mapped::empty(),
        };
        table.reload();
        table
    }

    fn reload(&mut self) {
        // Between the list and its rows, a writer may have replaced both.
        (self.list, self.rows) =
            self.read().or_else(|| self.read()).unwrap_or((List::default(), Mapped::empty()));
    }

    fn read(&self) -> Option<(List, Mapped)> {
        let bytes = fs::read(&self.list_file).ok()?;
        let (checksum, bytes) = bytes.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64(bytes) {
            return None;
        }
        let list: List = postcard::from_bytes(bytes).ok()?;
        let rows = map_file(&self.rows_path(&list.rows_file)?).ok()?;
        let count = rows.len() / self.stride;
        list.records
            .iter()
            .all(|Listed { rows, .. }| rows.start < rows.end && rows.end <= count)
            .then_some((list, rows))
    }

    /// A clone can bring a `.galpi/` of its own, so neither a path nor a symlink in it is followed.
    fn rows_path(&self, name: &str) -> Option<PathBuf> {
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
        is_name.then(|| self.list_file.with_extension(name)).filter(|path| !path.is_symlink())
    }

    pub fn len(&self) -> usize {
        self.list.records.len()
    }

    pub fn passages(&self) -> usize {
        self.list.records.iter().map(|record| record.rows.len()).sum()
    }

    pub fn is_complete_at(&self, change: i64) -> bool {
        self.list.complete_at == Some(change)
    }

    pub fn tried(&self) -> i64 {
        self.list.tried
    }

    /// Leaves out what isn't among the sorted `current`, and gives those of them that have no rows.
    pub fn compare(&mut self, current: &[Version]) -> Vec<Version> {
        let (mut missing, mut rest) = (Vec::new(), current.iter().copied().peekable());
        self.list.records.retain(|Listed { version, .. }| {
            missing.extend(std::iter::from_fn(|| rest.next_if(|other| other < version)));
            rest.next_if_eq(version).is_some()
        });
        missing.extend(rest);
        missing
    }

    /// Each record's key, with its passage that is nearest to `question`, which is in `script`.
    pub fn nearest<'a>(
        &'a self,
        question: &Vector,
        script: Script,
    ) -> impl Iterator<Item = (i64, Near)> + use<'a> {
        let sweep = |rows: &[u8]| {
            let mut found = Vec::with_capacity(rows.len() / self.stride);
            let offset = |row: &[u8]| row.last_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
            question.compare(rows, self.stride, |row, cosine| found.push((cosine, offset(row))));
            found
        };
        let part = ROWS_PER_TASK * self.stride;
        let found = if self.rows.len() <= part {
            sweep(&self.rows)
        } else {
            self.rows.par_chunks(part).map(sweep).collect::<Vec<_>>().concat()
        };
        self.list.records.iter().filter_map(move |record| {
            let rows = found[record.rows.clone()].iter().copied();
            let (cosine, offset) = rows.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
            let near = Near::new(cosine, offset as usize, record.script != script);
            near.closeness.is_finite().then_some((record.version.key, near))
        })
    }

    /// Adds to what is on disk now. `current` is sorted, and what it has outdated is dropped.
    pub fn add(&mut self, new: &[Embedded], current: &[Version], tried: i64) -> io::Result<()> {
        let lock = open_lock(&self.list_file.with_extension("lock"))?;
        lock.lock()?;
        self.reload();
        // Another process may know of later changes.
        let latest = current.last().map_or(0, |last| last.change);
        let stays = |version: &Version| version.change > latest || current.binary_search(version).is_ok();
        self.list
            .records
            .retain(|old| stays(&old.version) && new.iter().all(|new| new.version != old.version));
        self.list.tried = self.list.tried.max(tried);

        let old_file = self.rows_path(&self.list.rows_file);
        let used = self.passages();
        let is_wasteful = self.rows.len() / self.stride > used + MIN_WASTE.max(used / 4);
        let is_torn = !self.rows.len().is_multiple_of(self.stride);
        let (path, mut bytes, first_row) = match &old_file {
            Some(path) if !is_wasteful && !is_torn => {
                (path.clone(), Vec::new(), self.rows.len() / self.stride)
            }
            _ => {
                self.list.rows_file = random(8);
                (self.list_file.with_extension(&self.list.rows_file), self.compacted(), 0)
            }
        };
        for Embedded { version, script, passages } in new {
            let start = first_row + bytes.len() / self.stride;
            self.list.records.push(Listed {
                version: *version,
                script: *script,
                rows: start..start + passages.len(),
            });
            for (offset, vector) in passages {
                bytes.extend(vector.as_bytes());
                bytes.extend((*offset as u32).to_le_bytes());
            }
        }
        self.list.records.sort_by_key(|record| record.version);
        let is_complete = self.list.records.iter().map(|record| &record.version).eq(current);
        self.list.complete_at = is_complete.then_some(latest);
        File::options().create(true).append(true).open(&path)?.write_all(&bytes)?;
        self.save_list()?;
        self.rows = map_file(&path)?;
        if let Some(old) = old_file.filter(|old| *old != path) {
            let _ = fs::remove_file(old);
        }
        Ok(())
    }

    /// The rows that are in use, which the list then counts from the start.
    fn compacted(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for Listed { rows, .. } in &mut self.list.records {
            let start = bytes.len() / self.stride;
            bytes.extend_from_slice(&self.rows[rows.start * self.stride..rows.end * self.stride]);
            *rows = start..start + rows.len();
        }
        bytes
    }

    fn save_list(&self) -> io::Result<()> {
        let bytes = postcard::to_stdvec(&self.list).map_err(io::Error::other)?;
        let mut draft = tempfile::NamedTempFile::new_in(self.list_file.with_file_name(""))?;
        draft.write_all(&[&xxh3_64(&bytes).to_le_bytes()[..], &bytes].concat())?;
        Ok(draft.persist(&self.list_file).map(drop)?)
    }
}
