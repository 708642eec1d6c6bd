//! Messages: sending them, reading them, and marking them handled.

mod inbox;
mod send;

pub use inbox::{Ack, Acknowledged, Conversations, Inbox, InboxRequest, conversations};
pub use send::{NewMessage, Sent};

pub(crate) use inbox::mark_handled;
