//! Telling from a file's metadata alone whether it may have changed.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::Metadata;
use xxhash_rust::xxh3::xxh3_64;

use super::platform;

/// A hash of size, mtime, ctime and inode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp(pub i64);

impl Stamp {
    /// Recorded for a file that could still change without its times changing. No file has it.
    pub const DOUBTFUL: Self = Self(0);
    pub const MISSING: Self = Self(1);

    pub fn of(metadata: &io::Result<Metadata>) -> Self {
        metadata.as_ref().map_or(Self::MISSING, |metadata| Stat::of(metadata).stamp())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stat {
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
    changed: i64,
    inode: u64,
}

impl Stat {
    pub fn of(metadata: &Metadata) -> Self {
        let identity = platform::identity(metadata);
        Self {
            size: metadata.len(),
            modified: identity.modified,
            changed: identity.changed,
            inode: identity.inode,
        }
    }

    pub fn stamp(&self) -> Stamp {
        let parts = [self.size, self.modified as u64, self.changed as u64, self.inode];
        Stamp((xxh3_64(parts.map(u64::to_le_bytes).as_flattened()) | 2) as i64)
    }

    /// A stamp that a change of owner, mode or attributes leaves alone.
    pub fn content_stamp(&self) -> Stamp {
        Self { changed: 0, ..*self }.stamp()
    }

    /// The stamp to record for content that is read after this stat, and after `now`.
    ///
    /// A second write within the same tick of the file system's clock would leave the times as
    /// they are. So a file that changed within a tick of `now` is read again next time.
    pub fn trusted_stamp(&self, now: SystemTime) -> Stamp {
        let has_fine_clock = self.changed % 1_000_000_000 != 0;
        let tick = Duration::from_millis(if has_fine_clock { 20 } else { 2020 });
        let settled = UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64) + tick;
        if settled < now { self.stamp() } else { Stamp::DOUBTFUL }
    }
}
