//! The watcher's embedding. It can take minutes, so it has a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};

use crate::model::Priority;
use crate::workspace::Options;
use crate::{Progress, Quiet, Result, Workspace};

/// It works until it is dropped.
pub struct Backlog {
    wake: SyncSender<()>,
    stop: Arc<Stop>,
}

#[derive(Default)]
struct Stop(AtomicBool);

impl Progress for Stop {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Backlog {
    pub fn start(options: Options) -> Self {
        let ((wake, woken), stop) = (mpsc::sync_channel(1), Arc::new(Stop::default()));
        let (options, asked_to_stop) = (Options { progress: Arc::new(Quiet), ..options }, Arc::clone(&stop));
        std::thread::spawn(move || {
            for () in woken {
                // The next search says what is outstanding, and `sync` says why.
                let _ = embed(&options, &asked_to_stop);
            }
        });
        Self { wake, stop }
    }

    /// Makes it look for work once more, after any that it is doing.
    pub fn wake(&self) {
        let _ = self.wake.try_send(());
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.stop.0.store(true, Ordering::Relaxed);
    }
}

fn embed(options: &Options, stop: &Stop) -> Result<()> {
    if !options.environment.model_folder().is_some_and(|folder| folder.exists()) {
        return Ok(());
    }
    let workspace = Workspace::open(options.clone())?;
    let index = workspace.read().index;
    if let Some(meaning) = index.meaning()? {
        meaning.warm_up()?;
    }
    index.embed_backlog(Priority::Low, stop).map(drop)
}
