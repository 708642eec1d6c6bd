//! What someone who is typing a record can be told: what its names lead to, what could come next, and
//! how to mend it. Places are bytes of the text, with LF line ends.

mod cursor;
mod describe;
mod fixes;
mod mentions;
mod suggest;

pub use describe::{beside, describe};
pub use fixes::{Fix, fixes, other_targets};
pub use mentions::{Mention, mentions};
pub use suggest::{Sort, Suggestions, suggestions};

use crate::record::Kind;

use crate::workspace::Reader;

/// A file as it stands in an editor, saved or not.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    pub reader: &'a Reader<'a>,
    /// From the workspace's folder.
    pub path: &'a str,
    pub text: &'a str,
}

impl Buffer<'_> {
    /// `None` for a file of the project that is no record.
    pub fn kind(&self) -> Option<Kind> {
        self.reader.layout.kind_of_record(self.path)
    }
}
