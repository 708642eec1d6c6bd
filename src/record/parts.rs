//! A record: what every kind has, and the detail of its own kind.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{
    ActorName, CheckpointFile, CheckpointId, Edge, Kind, Message, MessageId, Note, Problem, Relation, Task,
    TaskId, When, name, text,
};

/// What is known of a file without its body. This is what the index keeps.
///
/// A `Record<Task>` is known to be a task. A plain `Record` may be of any kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record<D = Detail> {
    pub head: Head,
    pub detail: D,
}

/// What records of every kind have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub kind: Kind,
    /// From the workspace's folder, with `/`, spelt as on disk.
    pub path: String,
    pub own_id: Option<String>,
    pub title: String,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub files: Vec<String>,
    pub created: Option<When>,
    pub created_by: Option<ActorName>,
    /// Whether it is put away, by its key or by its folder. Only a task or a note can be.
    pub archived: bool,
    pub problems: Vec<Problem>,
    /// What `doctor` names, though it stops nothing: a key that isn't read because it is unclear.
    pub doubts: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(
    clippy::large_enum_variant,
    reason = "tasks are read by the thousand, and a box would cost each an allocation"
)]
pub enum Detail {
    Task(Task),
    Note(Note),
    Checkpoint(CheckpointFile),
    Message(Message),
}

/// The detail of one kind of record.
pub trait OneKind: Sized + Into<Detail> {
    const KIND: Kind;

    fn from_detail(detail: Detail) -> Option<Self>;
}

macro_rules! one_kind {
    ($($kind:ident($detail:ty) $as_kind:ident;)*) => {$(
        impl OneKind for $detail {
            const KIND: Kind = Kind::$kind;

            fn from_detail(detail: Detail) -> Option<Self> {
                if let Detail::$kind(detail) = detail { Some(detail) } else { None }
            }
        }

        impl From<$detail> for Detail {
            fn from(detail: $detail) -> Self {
                Self::$kind(detail)
            }
        }

        impl Record {
            pub fn $as_kind(&self) -> Option<&$detail> {
                if let Detail::$kind(detail) = &self.detail { Some(detail) } else { None }
            }
        }
    )*};
}

one_kind! {
    Task(Task) as_task;
    Note(Note) as_note;
    Checkpoint(CheckpointFile) as_checkpoint;
    Message(Message) as_message;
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

impl<D> Deref for Record<D> {
    type Target = Head;

    fn deref(&self) -> &Head {
        &self.head
    }
}

impl Head {
    pub fn to_ref(&self) -> Ref {
        Ref { id: self.id().to_owned(), title: self.title.clone(), path: self.path.clone() }
    }

    /// Its own id, or else its path.
    pub fn id(&self) -> &str {
        self.own_id.as_deref().unwrap_or(&self.path)
    }

    pub fn is_by_agent(&self) -> bool {
        self.created_by.as_ref().is_some_and(ActorName::is_agent)
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        let wanted = name::fold(tag.trim_start_matches('#'));
        self.tags.iter().any(|own| name::is_within(&name::fold(own), &wanted))
    }
}

impl Record<Task> {
    pub fn task_id(&self) -> TaskId {
        TaskId::new(self.id())
    }
}

impl Record<CheckpointFile> {
    pub fn checkpoint_id(&self) -> CheckpointId {
        CheckpointId::new(self.id())
    }
}

impl Record<Message> {
    pub fn message_id(&self) -> MessageId {
        MessageId::new(self.id())
    }
}

impl<D: Into<Detail>> Record<D> {
    pub fn into_any(self) -> Record {
        Record { head: self.head, detail: self.detail.into() }
    }
}

impl Record {
    /// The record, if it is of the kind `D`.
    pub fn only<D: OneKind>(self) -> Option<Record<D>> {
        Some(Record { head: self.head, detail: D::from_detail(self.detail)? })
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
                    &file
                        .content
                        .parents
                        .iter()
                        .map(|hash| CheckpointId::of_hash(hash).to_string())
                        .collect::<Vec<_>>(),
                );
                add(
                    Relation::CheckpointedIn,
                    &file.content.tasks.iter().map(|task| task.id.to_string()).collect::<Vec<_>>(),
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
