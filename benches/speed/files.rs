//! Laying out folders, so that each run starts from the same files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use galpi::record::digest::Hasher;
use walkdir::WalkDir;

use crate::Result;

/// Texts by relative path.
pub type Files = BTreeMap<String, String>;

pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(path, text)?)
}

pub fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// The relative paths of the files below `folder`.
fn paths(folder: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            paths.push(entry.relative_path().to_str().ok_or("a file's name isn't UTF-8")?.to_owned());
        }
    }
    Ok(paths)
}

pub fn read_all(folder: &Path) -> Result<Files> {
    let read = |path: String| Ok((path.clone(), fs::read_to_string(folder.join(path))?));
    paths(folder)?.into_iter().map(read).collect()
}

pub fn size(folder: &Path) -> Result<f64> {
    paths(folder)?.iter().map(|path| Ok(fs::metadata(folder.join(path))?.len() as f64)).sum()
}

/// Makes `folder` hold exactly `files`, writing only what differs.
pub fn mirror(folder: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(folder)?;
    for extra in paths(folder)?.into_iter().filter(|path| !files.contains_key(path)) {
        fs::remove_file(folder.join(extra))?;
    }
    for (path, text) in files {
        let path = folder.join(path);
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            write(&path, text)?;
        }
    }
    Ok(())
}

/// Replaces `to` with a copy of `from`. Times are kept, or beads_rust would import its tasks again.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    remove(to)?;
    for path in paths(from)? {
        let (from, to) = (from.join(&path), to.join(&path));
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(&from, &to)?;
        File::open(to)?.set_modified(fs::metadata(from)?.modified()?)?;
    }
    Ok(())
}

/// Waits for what was written to reach the disk, or a timed command's sync would pay for it.
pub fn flush() {
    #[cfg(unix)]
    rustix::fs::sync();
}

/// Fills an empty `folder` with `build`, unless an earlier run did so with the same tool and input.
pub fn keep(folder: &Path, version: &str, input: &Files, build: impl FnOnce() -> Result<()>) -> Result<()> {
    let mut hasher = Hasher::default();
    for (path, text) in input {
        hasher.update(path.as_bytes()).update(text.as_bytes());
    }
    let recipe = format!("{version}\n{}\n", hasher.digest());
    let receipt = folder.join(".prepared");
    if fs::read_to_string(&receipt).is_ok_and(|kept| kept == recipe) {
        return Ok(());
    }
    eprintln!("preparing {}, which later runs reuse", folder.display());
    remove(folder)?;
    fs::create_dir_all(folder)?;
    build()?;
    write(&receipt, &recipe)
}
