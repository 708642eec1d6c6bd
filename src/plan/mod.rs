//! What waits for what, and so what can be done now.

mod board;
mod graph;
pub mod readiness;

pub use board::{Board, describe_cycle};
pub use graph::Graph;
