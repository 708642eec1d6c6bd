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
use crate::record::file_digest::FileDigest;
use crate::store::{Stamp, Stat, git, platform};
use crate::{Error, Result};

/// A larger file is hashed as it streams by, and so exactly.
const MAX_TIDIED_BYTES: u64 = 8 << 20;

/// A file's digest, and whether it is a symlink.
type Seen = (FileDigest, bool);

impl Index {
    /// The digests of the files that git holds as these blobs, each given with its path.
    pub fn blob_digests(&self, files: &[(&str, &str)]) -> Result<Vec<Option<FileDigest>>> {
        // No path starts with a slash.
        let keys: Vec<String> = files.iter().map(|(path, blob)| format!("/{blob}/{path}")).collect();
        let kept = self.kept_digests(&keys)?;
        let mut digests: Vec<Option<FileDigest>> =
            keys.iter().map(|key| Some(kept.get(key)?.1.clone())).collect();
        let unknown: Vec<usize> = (0..files.len()).filter(|at| digests[*at].is_none()).collect();
        for batch in unknown.chunks(2000) {
            let contents =
                git::blobs(&self.layout().root, &Vec::from_iter(batch.iter().map(|at| files[*at].1)));
            for (&at, bytes) in batch.iter().zip(contents) {
                digests[at] = bytes.map(|bytes| digest_bytes(files[at].0, &bytes, || true));
            }
        }
        self.keep_digests(
            unknown.iter().filter_map(|at| Some((&keys[*at], Stamp::MISSING, digests[*at].as_ref()?))),
        );
        Ok(digests)
    }

    fn kept_digests(&self, paths: &[String]) -> Result<foldhash::HashMap<String, (Stamp, FileDigest)>> {
        let (Some(first), Some(last)) = (paths.iter().min(), paths.iter().max()) else {
            return Ok(Default::default());
        };
        self.run(&[], |database| {
            let read = |first: &str, last: &str| {
                let sql = "SELECT path, stamp, tidied, exact FROM digests WHERE path BETWEEN ? AND ?";
                collect(&database.connection, sql, [first, last], |row| {
                    Ok((
                        row.get(0)?,
                        (Stamp(row.get(1)?), FileDigest { tidied: row.get(2)?, exact: row.get(3)? }),
                    ))
                })
            };
            let rows = if paths.len() > 500 {
                vec![read(first, last)?]
            } else {
                paths.iter().map(|path| read(path, path)).collect::<Result<_, _>>()?
            };
            Ok(rows.into_iter().flatten().collect())
        })
    }

    /// Not keeping them costs only time.
    fn keep_digests<'a>(&self, rows: impl Iterator<Item = (&'a String, Stamp, &'a FileDigest)>) {
        let rows: Vec<_> = rows.filter(|(_, stamp, _)| *stamp != Stamp::DOUBTFUL).collect();
        if rows.is_empty() {
            return;
        }
        let _ = self.database().write(|connection| {
            rows.iter().try_for_each(|(path, stamp, digest)| {
                let sql = "INSERT OR REPLACE INTO digests VALUES(?, ?, ?, ?)";
                execute(connection, sql, (path, stamp.0, &digest.tidied, &digest.exact)).map(drop)
            })
        });
    }

    /// `None` for what has gone, or is no file.
    pub fn file_digests(&self, paths: &[String]) -> Result<Vec<Option<Seen>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (root, kept, started) = (&self.layout().root, self.kept_digests(paths)?, SystemTime::now());
        let top = Dir::open(root).map_err(|cause| Error::io("open the workspace", &cause))?;
        let read = |path: &String| -> io::Result<Option<(Seen, Option<Stamp>)>> {
            let metadata = top.symlink_metadata(path)?;
            let (stat, is_symlink) = (Stat::of(&metadata), metadata.is_symlink());
            Ok(match kept.get(path).filter(|(stamp, _)| *stamp == stat.stamp()) {
                _ if !metadata.is_file() && !is_symlink => None,
                Some((_, digest)) => Some(((digest.clone(), is_symlink), None)),
                None => Some((
                    (digest_file(root, path, stat.size, is_symlink)?, is_symlink),
                    Some(stat.trusted_stamp(started)),
                )),
            })
        };
        let look = |path: &String| match read(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            found => found.map_err(|cause| Error::io(format_args!("read {path}"), &cause)),
        };
        let found: Vec<_> = if paths.len() < 256 {
            paths.iter().map(look).collect::<Result<_>>()
        } else {
            paths.par_iter().map(look).collect()
        }?;
        self.keep_digests(paths.iter().zip(&found).filter_map(|(path, found)| {
            let ((digest, _), stamp) = found.as_ref()?;
            Some((path, (*stamp)?, digest))
        }));
        Ok(found.into_iter().map(|found| found.map(|(seen, _)| seen)).collect())
    }
}

fn digest_bytes(path: &str, bytes: &[u8], is_executable: impl FnOnce() -> bool) -> FileDigest {
    if bytes.len() as u64 > MAX_TIDIED_BYTES {
        return FileDigest::exactly(Hasher::default().update(bytes).digest());
    }
    FileDigest::of(path, bytes, is_executable)
}

/// A symlink stands for the path that it holds, as in git.
fn digest_file(root: &Path, path: &str, size: u64, is_symlink: bool) -> io::Result<FileDigest> {
    let file = root.join(path);
    if is_symlink {
        return Ok(FileDigest::exactly(digest(fs::read_link(file)?.as_os_str().as_encoded_bytes())));
    } else if size <= MAX_TIDIED_BYTES {
        return Ok(digest_bytes(path, &fs::read(&file)?, || platform::is_executable(&file)));
    }
    let mut hasher = Hasher::default();
    io::copy(&mut io::BufReader::with_capacity(64 << 10, File::open(file)?), &mut hasher)?;
    Ok(FileDigest::exactly(hasher.digest()))
}
