//! Where things stand: at the start of a session, and at the end of an agent's turn.

mod briefing;
pub mod deliveries;
mod heard;
mod listener;
mod resume;
mod trail;
mod turn;

pub use heard::{Heard, sessions_folder};
pub use listener::Listener;
pub use resume::ResumeRequest;
pub use trail::TrailRequest;
pub use turn::{end_turn, is_from_stop_hook};

pub use crate::resume::Medium;
