//! galpi: a working memory for people and AI agents.

pub mod cli;
pub mod clients;
pub mod console;
mod error;
pub mod history;
pub mod import;
pub mod inbox;
pub mod index;
pub mod mcp;
pub mod plan;
pub mod policy;
mod progress;
pub mod record;
pub mod resume;
pub mod search;
pub mod store;
pub mod watch;
pub mod workspace;

pub use error::{Class, Error, Result};
pub use progress::{Progress, Quiet};
pub use workspace::Workspace;
