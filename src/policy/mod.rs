//! What an agent may decide. People are never gated.
//!
//! This guards against mistakes: a process that can edit the files can get round it.

mod calibration;
mod edits;
mod gate;
mod standing;

pub use calibration::{Autonomy, Share};
pub use edits::{require_allowed_edit, require_leverage};
pub use gate::{Action, closing_command, next_task, permit, require_person};
pub use standing::{Standing, State, Tier};
