//! Messages: sending them, reading them, and marking them handled.

mod conversations;
mod inbox;
pub(super) mod outbox;
mod send;

pub use conversations::{Conversations, Whose, conversations};
pub use inbox::{Ack, Acknowledged, Inbox, InboxRequest};
pub use send::{NewMessage, Sent};

pub(crate) use inbox::mark_handled;
