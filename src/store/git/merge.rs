//! Git's own merge of three texts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Git's own merge of the ancestor, ours and theirs, into ours. Says whether it is free of conflicts.
pub fn merge_files([base, ours, theirs]: [&Path; 3]) -> io::Result<bool> {
    let merged = Command::new("git")
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"])
        .args([ours, base, theirs])
        .output()?;
    match merged.status.code() {
        // It exits with the number of conflicts.
        Some(conflicts @ 0..=127) => Ok(conflicts == 0),
        _ => Err(io::Error::other(String::from_utf8_lossy(&merged.stderr).trim().to_owned())),
    }
}

/// The same for texts. If git can't do it, the whole of both is one conflict.
pub fn merge_text(texts: [&str; 3]) -> (String, bool) {
    let by_git = || -> io::Result<(String, bool)> {
        let folder = tempfile::tempdir()?;
        let paths = ["base", "ours", "theirs"].map(|name| folder.path().join(name));
        paths.iter().zip(texts).try_for_each(|(path, text)| fs::write(path, text))?;
        let is_clean = merge_files(paths.each_ref().map(PathBuf::as_path))?;
        Ok((fs::read_to_string(&paths[1])?, is_clean))
    };
    by_git().unwrap_or_else(|_| {
        (format!("<<<<<<< ours\n{}\n=======\n{}\n>>>>>>> theirs\n", texts[1], texts[2]), false)
    })
}
