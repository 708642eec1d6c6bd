//! What an agent may decide. People are never gated.
//!
//! This guards against mistakes: a process that can edit the files can get round it.

mod approval;
mod calibration;
mod edits;
mod gate;

pub use approval::{ApprovalState, ApprovalStatus, Tier};
pub use calibration::{AutonomyReport, Share};
pub use edits::{missing_leverage, require_allowed_edit};
pub use gate::{Action, Lack, closing_call, lacks, permit, require_person};
