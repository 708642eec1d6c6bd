//! Notes: adding them, adding to them, confirming that they still hold, and listing them.

mod add;
mod change;
mod confirm;
mod list;

pub use add::{AddedNote, NewNote, NoteDetails, Promote};
pub use change::Append;
pub use confirm::{Confirm, Confirmed};
pub use list::{NoteList, NoteQuery};

pub(super) use confirm::{Remember, confirm_notes_of, remember_files};
