//! Where a workspace's index lives. It is one machine's own, so it stays out of folders that others share.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::layout::key_of;
use super::{Environment, platform, read_file};
use crate::record::digest::digest;

pub(super) const CACHE_FOLDER: &str = ".galpi";
/// The index's file that holds the scope for which it was built.
pub const POINTER: &str = "current";
const MACHINE_PREFIX: &str = "@";

/// What Dropbox, Syncthing and Resilio keep at the top of a folder that they copy.
const SYNC_MARKS: [&str; 3] = [".dropbox.cache", ".stfolder", ".sync/ID"];
/// Where macOS keeps iCloud Drive and the other services, and where Windows keeps iCloud Drive.
const SYNCED_FOLDERS: [&str; 3] = ["Library/Mobile Documents", "Library/CloudStorage", "iCloudDrive"];
const ONE_DRIVE_VARIABLES: [&str; 3] = ["OneDrive", "OneDriveConsumer", "OneDriveCommercial"];
const ICLOUD_DRIVE: &str = "Library/Mobile Documents/com~apple~CloudDocs";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CachePlace {
    /// `.galpi/` beside the settings.
    Workspace,
    /// The user's cache folder.
    User,
}

/// In order of preference.
pub(super) fn folders(root: &Path, chosen: Option<CachePlace>, environment: &Environment) -> Vec<PathBuf> {
    let (key, beside) = (key_of(root), root.join(CACHE_FOLDER));
    let preferred = match (environment.get("GALPI_CACHE"), chosen) {
        (Some(folder), _) => Some(root.join(folder).join(format!("{CACHE_FOLDER}-{key}"))),
        (None, Some(CachePlace::User)) => None,
        (None, None) if is_shared(root, environment) || is_of_another_machine(&beside) => None,
        (None, _) => Some(beside).filter(|folder| !folder.is_symlink()),
    };
    // The machines that mount one home folder would otherwise meet in its cache.
    let has_shared_home = environment.home().is_some_and(|home| platform::is_remote(&home));
    let name = if has_shared_home { key + &machine_mark() } else { key };
    preferred.into_iter().chain(environment.user_cache().map(|folder| folder.join(name))).collect()
}

/// Ends the scope of whatever this machine builds.
pub(super) fn machine_mark() -> String {
    format!("{MACHINE_PREFIX}{}", digest(platform::machine_name()))
}

/// This finds out any service that [`is_shared`] doesn't know, once it has brought an index here.
fn is_of_another_machine(cache: &Path) -> bool {
    let pointer = read_file(&cache.join(POINTER)).unwrap_or_default();
    str::from_utf8(&pointer)
        .is_ok_and(|text| text.contains(MACHINE_PREFIX) && !text.contains(&machine_mark()))
}

fn is_shared(root: &Path, environment: &Environment) -> bool {
    let is_top = |folder: &Path| {
        SYNCED_FOLDERS.iter().any(|name| folder.ends_with(name))
            || SYNC_MARKS.iter().any(|mark| folder.join(mark).exists())
            // As a folder, this holds Dropbox's own settings.
            || folder.join(".dropbox").is_file()
    };
    let is_in_one_drive =
        ONE_DRIVE_VARIABLES.iter().filter_map(|name| environment.get(name)).any(|top| root.starts_with(top));
    // iCloud can also copy these two from where they are.
    let is_in_icloud = environment.home().is_some_and(|home| {
        let is_copied = |name: &&str| home.join(ICLOUD_DRIVE).join(name).symlink_metadata().is_ok();
        ["Desktop", "Documents"].iter().filter(|name| root.starts_with(home.join(name))).any(is_copied)
    });
    root.ancestors().any(is_top) || is_in_one_drive || is_in_icloud || platform::is_remote(root)
}
