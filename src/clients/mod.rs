//! Agent clients: the hooks that they run, and the project files that connect them to galpi.

mod client;
pub mod hook;
mod input;
mod instructions;
mod json_text;
mod outcome;
mod recording;
mod settings;
mod setup;
mod touched;
pub(crate) mod whereabouts;

pub use client::{Client, Event};
pub use setup::{SetUp, SetupRequest, problems, set_up};
