//! The watcher: it keeps the index current as files are saved, so that commands can skip their scan.
//!
//! A command asks it over a socket. The watcher then creates a cookie file and waits for that
//! file's event: every edit saved before the question has been reported by then. Whenever it can't
//! be sure, it says no or nothing, and the command scans.

mod events;
mod folder;
mod service;

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

pub use folder::FolderWatch;

use crate::index::Index;
use crate::store::Layout;
use crate::{Error, Result};

/// How long things must be quiet before the slower work is done, and the longest that it is put off.
const QUIET: Duration = Duration::from_millis(40);
const MAX_DELAY: Duration = Duration::from_secs(3);

/// What the watcher's owner hears of.
#[derive(Debug, Clone)]
pub enum Notice {
    /// It is caught up and answers questions. `changed` records had changed while nobody watched.
    Ready { changed: usize },
    /// Records have changed, and things have been quiet since.
    Settled,
    /// Some folders can't be watched, so commands go on scanning.
    Blind(String),
}

/// The right to watch a workspace, which one process has at a time.
pub struct WatcherLock {
    _lock: File,
}

impl WatcherLock {
    /// `None` means that another process has it. With `waits`, this takes over when that one ends.
    pub fn take(index: &Index, waits: bool) -> Result<Option<Self>> {
        let cache = index.cache_folder().ok_or_else(|| {
            Error::failed(
                "NO_CACHE",
                "there is no writable folder for the index, so there is nothing to keep current",
            )
            .hint("Set GALPI_CACHE to one.")
        })?;
        let failed = |cause: std::io::Error| Error::io("take the watcher's lock", &cause);
        let file = crate::index::open_lock(&cache.join("watch.lock")).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if waits => file.lock().map_err(failed)?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        Ok(Some(Self { _lock: file }))
    }
}

/// Watches until the settings change or the index is replaced; the caller then opens both again.
/// `listener` is called on another thread, so that questions are answered while it works.
pub fn serve(
    layout: &Arc<Layout>,
    index: &Index,
    _lock: &WatcherLock,
    listener: &(dyn Fn(Notice) + Sync),
) -> Result<()> {
    let (notices, heard) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || pass_on(&heard, listener));
        service::Service::start(layout, index, notices)?.run()
    })
}

/// Hands notices to the listener, gathering each burst of changes into one.
fn pass_on(heard: &mpsc::Receiver<Notice>, listener: &dyn Fn(Notice)) {
    while let Ok(notice) = heard.recv() {
        let began = Instant::now();
        while matches!(notice, Notice::Settled) && began.elapsed() < MAX_DELAY {
            match heard.recv_timeout(QUIET) {
                Ok(Notice::Settled) => {}
                Ok(other) => listener(other),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
        listener(notice);
    }
}
