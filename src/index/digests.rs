//! The digests of project files, remembered by stamp so that unchanged files aren't read again.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::cursor::Dir;

use super::Index;
use super::database::{collect, execute};
use crate::record::digest::{Hasher, digest};
use crate::store::{Stamp, Stat};
use crate::{Error, Result};

impl Index {
    /// The digest of each of the sorted `paths`, or `None` for one that has gone.
    pub fn file_digests(&self, paths: &[String]) -> Result<Vec<Option<String>>> {
        let (Some(first), Some(last)) = (paths.first(), paths.last()) else { return Ok(Vec::new()) };
        let kept: foldhash::HashMap<String, (i64, String)> = self.run(&[], |database| {
            let read = |first: &str, last: &str| {
                collect(
                    &database.connection,
                    "SELECT path, stamp, digest FROM digests WHERE path BETWEEN ? AND ?",
                    [first, last],
                    |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))),
                )
            };
            let rows = if paths.len() > 500 {
                vec![read(first, last)?]
            } else {
                paths.iter().map(|path| read(path, path)).collect::<Result<_, _>>()?
            };
            Ok(rows.into_iter().flatten().collect())
        })?;
        let root = &self.layout().root;
        let top = Dir::open(root).map_err(|cause| Error::io("open the workspace", &cause))?;
        let started = SystemTime::now();
        let look = |path: &String| -> Result<Option<(String, Option<Stamp>)>> {
            let found = top.symlink_metadata(path).and_then(|metadata| {
                let stat = Stat::of(&metadata);
                match kept.get(path).filter(|(stamp, _)| *stamp == stat.stamp().0) {
                    Some((_, digest)) => Ok((digest.clone(), None)),
                    None => Ok((
                        digest_file(&root.join(path), metadata.is_symlink())?,
                        Some(stat.trusted_stamp(started)),
                    )),
                }
            });
            match found {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                found => found.map(Some).map_err(|cause| Error::io(format_args!("read {path}"), &cause)),
            }
        };
        let found: Vec<_> = if paths.len() < 256 {
            paths.iter().map(look).collect::<Result<_>>()
        } else {
            paths.par_iter().map(look).collect()
        }?;
        let news: Vec<(&String, i64, &String)> = paths
            .iter()
            .zip(&found)
            .filter_map(|(path, found)| {
                found.as_ref().and_then(|(digest, stamp)| {
                    Some((path, stamp.filter(|stamp| *stamp != Stamp::DOUBTFUL)?.0, digest))
                })
            })
            .collect();
        if !news.is_empty() {
            // Not keeping them costs only time.
            let _ = self.database().write(|connection| {
                news.iter().try_for_each(|row| {
                    execute(connection, "INSERT OR REPLACE INTO digests VALUES(?, ?, ?)", *row).map(drop)
                })
            });
        }
        Ok(found.into_iter().map(|found| found.map(|(digest, _)| digest)).collect())
    }
}

/// A symlink stands for the path that it holds, as in git.
fn digest_file(path: &Path, is_symlink: bool) -> io::Result<String> {
    if is_symlink {
        return Ok(digest(fs::read_link(path)?.as_os_str().as_encoded_bytes()));
    }
    let mut hasher = Hasher::default();
    io::copy(&mut io::BufReader::with_capacity(64 << 10, File::open(path)?), &mut hasher)?;
    Ok(hasher.digest())
}
