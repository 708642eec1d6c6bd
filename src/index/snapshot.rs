//! The paths of one kind and their stamps, packed into one value. Reading them row by row would
//! take longer than the stats themselves.

use std::path::Path;

use rayon::prelude::*;
use rusqlite::Connection;
use walkdir::cursor::Dir;

use super::Attempt;
use super::database::{collect, encode, execute, get_bytes, put_bytes};
use crate::record::Kind;
use crate::store::Stamp;

/// Paths in one block, which is the unit of work for a thread.
const BLOCK: usize = 128;
/// Below this many blocks, starting threads costs more than it saves.
const PARALLEL_BLOCKS: usize = 6;

/// Within a block: the bytes shared with the path before, the rest of the path, and the stamp.
type Item<'a> = (usize, &'a [u8], [u8; 8]);

pub struct Snapshot(Vec<u8>);

fn key(kind: Kind) -> String {
    format!("snapshot {kind}")
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

impl Snapshot {
    pub fn load(connection: &Connection, kind: Kind) -> Attempt<Self> {
        Ok(Self(get_bytes(connection, &key(kind))?.unwrap_or_else(|| vec![0])))
    }

    /// Packs the rows of `kind` as they are now.
    pub fn pack(connection: &Connection, kind: Kind) -> Attempt<()> {
        let rows = collect(
            connection,
            "SELECT folder, name, stamp FROM paths WHERE kind = ?",
            [kind as i64],
            |row| Ok((join(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?), row.get::<_, i64>(2)?)),
        )?;
        let pack_block = |block: &[(String, i64)]| {
            let mut previous: &[u8] = &[];
            let items: Vec<Item<'_>> = block
                .iter()
                .map(|(path, stamp)| {
                    let path = path.as_bytes();
                    let shared = std::mem::replace(&mut previous, path)
                        .iter()
                        .zip(path)
                        .take_while(|(a, b)| a == b)
                        .count();
                    (shared, &path[shared..], stamp.to_le_bytes())
                })
                .collect();
            encode(&items)
        };
        let blocks: Vec<Vec<u8>> = rows.chunks(BLOCK).map(pack_block).collect::<Attempt<_>>()?;
        put_bytes(connection, &key(kind), &encode(&blocks)?)?;
        execute(
            connection,
            "UPDATE paths INDEXED BY paths_unpacked SET packed = 1 WHERE kind = ? AND packed = 0",
            [kind as i64],
        )
        .map(drop)
    }

    /// The paths whose stamp is no longer the packed one, each with its present stamp; and about
    /// how many paths there are.
    pub fn differences(&self, root: &Path) -> Attempt<(Vec<(String, Stamp)>, usize)> {
        let blocks: Vec<&[u8]> = postcard::from_bytes(&self.0)?;
        // Each thread has its own handle, or they would contend for its reference count.
        let compare_all = |blocks: &[&[u8]]| -> Attempt<Vec<(String, Stamp)>> {
            let (top, mut found) = (Dir::open(root)?, Vec::new());
            blocks.iter().try_for_each(|block| compare(&top, block, &mut found))?;
            Ok(found)
        };
        let found = match blocks.len() {
            0 => Vec::new(),
            1..PARALLEL_BLOCKS => compare_all(&blocks)?,
            _ => blocks
                .par_chunks(1 + blocks.len() / 64)
                .map(compare_all)
                .collect::<Attempt<Vec<_>>>()?
                .concat(),
        };
        Ok((found, blocks.len() * BLOCK))
    }
}

fn compare(top: &Dir, block: &[u8], found: &mut Vec<(String, Stamp)>) -> Attempt<()> {
    let mut bytes = Vec::new();
    for (shared, rest, packed) in postcard::from_bytes::<Vec<Item<'_>>>(block)? {
        bytes.truncate(shared);
        bytes.extend_from_slice(rest);
        let path = std::str::from_utf8(&bytes)?;
        let stamp = stamp_at(top, path);
        if stamp.0 != i64::from_le_bytes(packed) {
            found.push((path.to_owned(), stamp));
        }
    }
    Ok(())
}

/// Follows symlinks, so that a change to a link's target is a change to the link.
pub fn stamp_at(top: &Dir, path: &str) -> Stamp {
    Stamp::of(&top.metadata(if path.is_empty() { "." } else { path }))
}
