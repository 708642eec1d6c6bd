//! File system events, reduced to what the watcher acts on. An event is only a hint to look.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Error, Result};

pub enum Event {
    Touched(PathBuf),
    /// Events were lost, so anything may have changed.
    Lost,
}

pub struct Watches {
    watcher: RecommendedWatcher,
    /// Why some folder has no watch.
    pub blindness: Option<String>,
}

impl Watches {
    pub fn new(mut handle: impl FnMut(Event) + Send + 'static) -> Result<Self> {
        let translate = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !event.need_rescan() => {
                event.paths.into_iter().for_each(|path| handle(Event::Touched(path)))
            }
            _ => handle(Event::Lost),
        };
        // Without the mask, the watcher's own reading would wake it. A write through `mmap` shows
        // only when the file is closed.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher = RecommendedWatcher::new(translate, Config::default().with_event_kinds(kinds));
        let watcher = watcher.map_err(|cause| {
            Error::failed("WATCH_FAILED", format!("couldn't start watching: {cause}"))
                .hint("Every command works without the watcher.")
        })?;
        Ok(Self { watcher, blindness: None })
    }

    /// Watches what is directly in `folder`.
    pub fn add(&mut self, folder: &Path) {
        self.watch(folder, RecursiveMode::NonRecursive);
    }

    pub fn add_tree(&mut self, folder: &Path) {
        self.watch(folder, RecursiveMode::Recursive);
    }

    fn watch(&mut self, folder: &Path, mode: RecursiveMode) {
        match self.watcher.watch(folder, mode).map_err(|error| error.kind) {
            // What can't be read can't be indexed either, and its parent reports when that changes.
            Ok(()) | Err(notify::ErrorKind::PathNotFound) => {}
            Err(notify::ErrorKind::Io(cause))
                if matches!(
                    cause.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::NotADirectory
                ) => {}
            Err(notify::ErrorKind::MaxFilesWatch) => {
                self.blindness = Some(
                    "the system's limit on watches is reached; raise fs.inotify.max_user_watches".to_owned(),
                )
            }
            Err(other) => {
                self.blindness =
                    Some(format!("{} can't be watched: {}", folder.display(), notify::Error::new(other)))
            }
        }
    }
}
