//! Messages between agents: who has what waiting, and when that is worth waking anyone.

mod mail;
mod mailbox;
pub mod runs;
mod timetable;
mod traffic;

pub use mail::Mail;
pub use mailbox::{FullMessage, Mailbox};
pub use timetable::{NextRun, next_run};
pub use traffic::Traffic;
