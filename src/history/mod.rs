//! Checkpoints: the gate before one, running its checks, the chain, and what it is evidence of.

mod chain;
pub mod changes;
pub mod closings;
pub mod commits;
pub mod coverage;
mod evidence;
pub mod gate;
mod judge;
mod listing;
pub mod passes;
pub mod recorded;
pub mod runner;
pub mod touched;

pub use chain::{Chain, Defect, mend_advice};
pub use closings::Closing;
pub use evidence::{Evidence, Level};
pub use judge::Judge;
