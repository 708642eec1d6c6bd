//! galpi: a working memory for people and AI agents.
//!
//! A module is public only if the tests or the benchmarks use it.

mod briefing;
pub mod cli;
pub mod clients;
mod console;
mod dispatch;
pub mod doctor;
mod editing;
mod error;
mod example;
mod git_setup;
mod hint;
mod history;
pub mod import;
mod inbox;
mod index;
mod lifecycle;
mod lsp;
mod mcp;
pub mod model;
pub mod plan;
mod policy;
mod progress;
pub mod record;
mod resume;
mod search;
mod secrets;
pub mod store;
mod trail;
mod watch;
pub mod workspace;

pub use error::{Class, Error, Result};
pub use progress::{Progress, Quiet};
pub use workspace::Workspace;
