//! Messages between agents: who has what waiting, and when that is worth waking anyone.

mod mailbox;
pub mod runs;
mod timetable;
mod traffic;

pub use mailbox::{Letter, Mailbox};
pub use timetable::{Hold, Prospect, prospect};
pub use traffic::Traffic;
