//! Files: finding the workspace, its settings, locks, durable writes, git and child processes.

pub mod batch;
mod cache_place;
pub mod calendar_settings;
mod environment;
pub mod git;
mod layout;
mod mapped;
pub mod message_settings;
pub mod patterns;
pub mod personal;
pub mod platform;
pub mod policy_settings;
pub mod process;
pub mod projects;
mod repository;
pub mod script;
pub mod settings;
pub mod socket;
mod stamp;
pub mod trust;
mod writer;

pub use cache_place::POINTER;
pub use environment::{Environment, UserFolder};
pub use layout::{Layout, MAX_FILE_BYTES, SETTINGS_FILE, is_visible, place, read_file, resolve_partly};
pub use mapped::{Mapped, map_file};
pub use repository::{Repository, Worktree};
pub use settings::Settings;
pub use stamp::{Stamp, Stat};
pub use writer::{DRAFT_NAME, Step, StepHook, Writer};
