//! Hearing of changes to the records, whichever process watches them.

use std::path::Path;
use std::time::Duration;

use crate::store::{SETTINGS_FILE, Stamp, Stat};
use crate::watch::FolderWatch;
use crate::workspace::Options;
use crate::{Result, Workspace};

/// A save or a switch of branch is many writes.
const SETTLING: Duration = Duration::from_millis(50);

fn stamp(file: &Path) -> Option<Stamp> {
    walkdir::metadata(file).ok().map(|metadata| Stat::of(&metadata).content_stamp())
}

/// Calls `changed` after each change to a record or the settings, until the workspace is gone. It
/// watches the index, which the watcher writes, and so needs no watch on each folder.
pub fn follow_changes(options: &Options, changed: impl Fn()) -> Result<()> {
    let (settings, mut known) = (options.folder.join(SETTINGS_FILE), None);
    while settings.is_file() {
        let (mut watch, workspace) = (FolderWatch::new()?, Workspace::open(options.clone()).ok());
        let log = workspace.as_ref().and_then(|workspace| workspace.read().index.log_file());
        let files = Vec::from_iter(log.iter().chain([&settings]));
        files.iter().for_each(|file| watch.watch(file));
        let stamps = || Vec::from_iter(files.iter().map(|file| stamp(file)));
        let before = stamps();
        let revision = workspace.and_then(|workspace| workspace.read().revision().ok());
        if known.replace(revision.clone()).is_some_and(|known| known != revision) {
            changed();
        }
        while stamps() == before {
            watch.sleep(Duration::MAX);
        }
        std::thread::sleep(SETTLING);
    }
    Ok(())
}
