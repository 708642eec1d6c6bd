//! Where things stand: at the start of a session, and at the end of an agent's turn.

mod resume;
mod turn;

pub use resume::ResumeRequest;
pub use turn::end_turn;

pub use crate::resume::Medium;
