//! Looking after a workspace as a whole: starting one, moving in, indexing, and what it may do.

mod backlog;
mod changes;
mod ignored;
mod import;
mod init;
mod project_files;
mod sync;
mod trust;
mod watch;

pub use changes::follow_changes;
pub use import::{Imported, import};
pub use init::{Init, Initialized};
pub use project_files::{FileAction, FileChange, ProjectFiles};
pub use sync::{Sync, Synced};
pub use trust::{Trust, Trusted};
pub use watch::{HostedWatcher, WatchReport, watch};

pub(crate) use ignored::ignored_folders;
pub(super) use trust::{require_accepted, require_trusted};
