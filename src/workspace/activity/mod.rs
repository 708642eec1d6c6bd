//! What has happened in a workspace: the timeline, and the stand-up that sums it up.

mod event;
mod log;
mod selection;
mod standup;

pub use event::Event;
pub use log::{Day, LogRequest, Timeline};
pub use standup::{Standup, StandupTask};
