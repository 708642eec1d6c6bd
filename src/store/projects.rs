//! The workspaces that a person has worked in. Each is a small file in their state folder, so
//! remembering one takes no lock, and a command that finds it there does no more than look.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::layout::key_of;
use super::{Environment, SETTINGS_FILE, UserFolder};

fn folder(environment: &Environment) -> Option<PathBuf> {
    Some(environment.user_folder(UserFolder::State)?.join("projects"))
}

/// Not remembering it stops no command.
pub fn remember(environment: &Environment, root: &Path) {
    let (Some(folder), Some(text)) = (folder(environment), root.to_str()) else { return };
    let file = folder.join(key_of(root));
    let write = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(text.as_bytes())?;
        Ok(draft.persist(&file).map(drop)?)
    };
    // A power cut may have left it empty.
    if !fs::metadata(&file).is_ok_and(|kept| kept.len() > 0) {
        let _ = write();
    }
}

/// Whether it was among them.
pub fn forget(environment: &Environment, root: &Path) -> bool {
    folder(environment).is_some_and(|folder| fs::remove_file(folder.join(key_of(root))).is_ok())
}

/// Those that are there now, in order. One that has gone isn't forgotten: its disk may come back.
pub fn present(environment: &Environment) -> Vec<PathBuf> {
    let files = folder(environment).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let written = files.filter_map(|file| fs::read_to_string(file.path()).ok()).map(PathBuf::from);
    let there = written.filter(|root| root.is_absolute() && root.join(SETTINGS_FILE).is_file());
    // A folder that was moved may have left a symlink behind.
    let mut roots: Vec<PathBuf> = there.filter_map(|root| super::platform::resolve(&root).ok()).collect();
    roots.sort();
    roots.dedup();
    roots
}
