//! Sleeping until something in a folder changes.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::events::Watches;
use crate::Result;

/// Without a watch there is nothing to wake a sleeper, so it looks again this often.
const BLIND_INTERVAL: Duration = Duration::from_secs(2);

pub struct FolderWatch {
    watches: Watches,
    changes: Receiver<()>,
}

impl FolderWatch {
    pub fn new() -> Result<Self> {
        let (sender, changes) = mpsc::channel();
        Ok(Self { watches: Watches::new(move |_| _ = sender.send(()))?, changes })
    }

    /// Wakes for a change at or below `path` from now on, or for a step towards its being made.
    /// Call it before each look, so that nothing falls between the look and the sleep.
    pub fn watch(&mut self, path: &Path) {
        self.changes.try_iter().for_each(drop);
        if let Some(above) = path.ancestors().skip(1).find(|folder| folder.is_dir()) {
            self.watches.add(above);
        }
        if path.is_dir() {
            self.watches.add_tree(path);
        }
    }

    pub fn sleep(&self, longest: Duration) {
        let _ = self.changes.recv_timeout(if self.watches.blindness.is_some() {
            longest.min(BLIND_INTERVAL)
        } else {
            longest
        });
    }
}
