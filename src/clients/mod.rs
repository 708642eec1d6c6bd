//! Agent clients: the hooks that they run, and the project files that connect them to galpi.

mod client;
pub mod hook;
mod hook_settings;
mod input;
mod instructions;
mod json_settings;
mod other;
mod outcome;
mod recording;
mod server_settings;
mod setup;
mod touched;
pub(crate) mod whereabouts;

pub use client::{Client, Event};
pub use other::ToPaste;
pub use setup::{SetUp, SetupRequest, problems, set_up};
