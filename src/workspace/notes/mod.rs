//! Notes: adding them, adding to them, confirming that they still hold, and listing them.

mod add;
mod change;
mod list;

pub use add::{AddedNote, NewNote, NoteDetails, Promote};
pub use change::Append;
pub use list::{NoteList, NoteQuery};

pub(super) use change::{Remember, remember_files};
