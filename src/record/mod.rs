//! Records: parsing and editing the text of tasks, notes, checkpoints and messages. No I/O.

pub mod actor;
pub mod approval;
pub mod checkpoint;
pub mod digest;
pub mod document;
pub mod fields;
pub mod front_matter;
pub mod keys;
pub mod markdown;
pub mod merge;
pub mod message;
pub mod name;
mod note;
mod problem;
mod read;
pub mod relation;
pub mod task;
pub mod task_body;
pub mod text;
pub mod time;
pub mod yaml;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use actor::Actor;
pub use checkpoint::{Checkpoint, CheckpointFile};
pub use document::Document;
pub use message::Message;
pub use note::Note;
pub use problem::Problem;
pub use relation::{Edge, Relation};
pub use task::{Status, Task};
pub use time::When;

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

/// What is known of a file without its body. This is what the index keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// From the workspace's folder, with `/`, spelt as on disk.
    pub path: String,
    pub own_id: Option<String>,
    pub title: String,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub files: Vec<String>,
    pub created: Option<When>,
    pub created_by: Option<String>,
    pub problems: Vec<Problem>,
    pub detail: Detail,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Detail {
    Task(Task),
    Note(Note),
    Checkpoint(CheckpointFile),
    Message(Message),
}

/// Enough of a record to name it and to find it again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ref {
    pub id: String,
    pub title: String,
    pub path: String,
}

impl fmt::Display for Ref {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.id, text::clip(&self.title, 80))
    }
}

impl Record {
    pub fn to_ref(&self) -> Ref {
        Ref { id: self.id().to_owned(), title: self.title.clone(), path: self.path.clone() }
    }

    /// Its own id, or else its path.
    pub fn id(&self) -> &str {
        self.own_id.as_deref().unwrap_or(&self.path)
    }

    /// Its id as it must be typed in a shell.
    pub fn shell_id(&self) -> String {
        name::shell_word(self.id())
    }

    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Task(_) => Kind::Task,
            Detail::Note(_) => Kind::Note,
            Detail::Checkpoint(_) => Kind::Checkpoint,
            Detail::Message(_) => Kind::Message,
        }
    }

    pub fn as_task(&self) -> Option<&Task> {
        if let Detail::Task(task) = &self.detail { Some(task) } else { None }
    }

    pub fn as_note(&self) -> Option<&Note> {
        if let Detail::Note(note) = &self.detail { Some(note) } else { None }
    }

    pub fn as_checkpoint(&self) -> Option<&CheckpointFile> {
        if let Detail::Checkpoint(file) = &self.detail { Some(file) } else { None }
    }

    pub fn as_message(&self) -> Option<&Message> {
        if let Detail::Message(message) = &self.detail { Some(message) } else { None }
    }

    /// For a record that was asked for as a message.
    pub fn message(&self) -> &Message {
        self.as_message().expect("the record was looked up as a message")
    }

    /// For a record that was asked for as a task.
    pub fn task(&self) -> &Task {
        self.as_task().expect("the record was looked up as a task")
    }

    /// For a record that was asked for as a checkpoint.
    pub fn checkpoint(&self) -> &CheckpointFile {
        self.as_checkpoint().expect("the record was looked up as a checkpoint")
    }

    pub fn is_by_agent(&self) -> bool {
        self.created_by.as_ref().is_some_and(|author| author.starts_with("agent:"))
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        let wanted = name::fold(tag.trim_start_matches('#'));
        self.tags.iter().any(|own| name::is_within(&name::fold(own), &wanted))
    }

    /// The pointers that its front matter holds.
    pub fn references(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        let mut add = |relation: Relation, targets: &[String]| {
            edges.extend(targets.iter().map(|target| Edge::to(relation, target)))
        };
        match &self.detail {
            Detail::Task(task) => {
                add(Relation::DependsOn, &task.depends_on);
                add(Relation::Parent, task.parent.as_slice());
            }
            Detail::Note(note) => {
                add(Relation::Origin, note.origin.as_slice());
                add(Relation::AppliesTo, &note.applies_to);
                add(Relation::Supersedes, &note.supersedes);
            }
            Detail::Checkpoint(file) => {
                add(
                    Relation::Follows,
                    &file.content.parents.iter().map(|hash| checkpoint::id_of_hash(hash)).collect::<Vec<_>>(),
                );
                add(
                    Relation::CheckpointedIn,
                    &file.content.tasks.iter().map(|task| task.id.clone()).collect::<Vec<_>>(),
                );
            }
            Detail::Message(message) => {
                add(Relation::About, message.task.as_slice());
                add(Relation::ReplyTo, message.reply_to.as_slice());
            }
        }
        edges
    }
}
