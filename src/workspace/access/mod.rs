//! The ways into a workspace: who is calling, reading, writing, and the other git worktrees.

mod agent;
mod caller;
mod draft;
mod masking;
mod new_record;
mod options;
mod personal;
mod reader;
mod seen;
mod session;
mod working_folder;
mod worktrees;

pub use agent::client_name;
pub use caller::{calling_agent, calling_person};
pub use draft::Draft;
pub use new_record::NewRecord;
pub use options::Options;
pub use personal::Reported;
pub use reader::{Reader, Records};
pub use seen::Seen;
pub use session::{Session, immutable};
pub use worktrees::Worktrees;
