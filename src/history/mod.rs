//! Checkpoints: the gate before one, running its checks, the chain, and what it is evidence of.

mod chain;
pub mod coverage;
mod evidence;
pub mod gate;
pub mod masking;
pub mod runner;

pub use chain::{Chain, Defect, mend_advice};
pub use evidence::{Basis, Evidence, Judge, Level};
