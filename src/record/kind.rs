//! The kinds of record.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Task,
    Note,
    Checkpoint,
    Message,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Task, Self::Note, Self::Checkpoint, Self::Message];

    pub fn parse(typed: &str) -> Result<Self, String> {
        let singular = typed.trim_end_matches('s');
        Self::ALL
            .into_iter()
            .find(|kind| kind.as_str().eq_ignore_ascii_case(singular))
            .ok_or_else(|| format!("`{typed}` isn't a kind of record; use task, note, checkpoint or message"))
    }

    pub fn as_str(self) -> &'static str {
        self.folder().trim_end_matches('s')
    }

    pub fn folder(self) -> &'static str {
        match self {
            Self::Task => "tasks",
            Self::Note => "notes",
            Self::Checkpoint => "checkpoints",
            Self::Message => "messages",
        }
    }

    /// What its ids start with.
    pub fn letter(self) -> char {
        char::from(self.folder().as_bytes()[0].to_ascii_uppercase())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
