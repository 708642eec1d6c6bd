//! How one record points at another.

use serde::{Deserialize, Serialize};

use super::name::{file_stem, fold};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    DependsOn,
    Parent,
    Origin,
    AppliesTo,
    Supersedes,
    /// From a task to a checkpoint that holds it. It is written in the checkpoint.
    CheckpointedIn,
    /// From a checkpoint to a parent.
    Follows,
    Link,
    /// From a message to its task.
    About,
    ReplyTo,
}

impl Relation {
    /// How it reads from the record that has it, or from the one that it leads to.
    pub fn label(self, is_outgoing: bool) -> &'static str {
        let (outgoing, incoming) = match self {
            Self::DependsOn => ("depends on", "needed by"),
            Self::Parent => ("parent", "child"),
            Self::Origin => ("origin", "origin of"),
            Self::AppliesTo => ("applies to", "uses"),
            Self::Supersedes => ("supersedes", "superseded by"),
            Self::CheckpointedIn => ("checkpointed in", "holds"),
            Self::Follows => ("follows", "followed by"),
            Self::About => ("about", "subject of"),
            Self::ReplyTo => ("replies to", "answered by"),
            Self::Link => ("links to", "linked from"),
        };
        if is_outgoing { outgoing } else { incoming }
    }

    pub fn held_by(key: &str) -> Option<Self> {
        use Relation as R;
        let in_keys = [R::DependsOn, R::Parent, R::Origin, R::AppliesTo, R::Supersedes, R::About, R::ReplyTo];
        in_keys.into_iter().find(|relation| relation.key() == Some(key))
    }

    /// The front matter key that holds it, where one does.
    pub fn key(self) -> Option<&'static str> {
        match self {
            Self::DependsOn => Some("depends_on"),
            Self::Parent => Some("parent"),
            Self::Origin => Some("origin"),
            Self::AppliesTo => Some("applies_to"),
            Self::About => Some("task"),
            Self::ReplyTo => Some("reply_to"),
            Self::Supersedes => Some("supersedes"),
            Self::CheckpointedIn | Self::Follows | Self::Link => None,
        }
    }
}

/// One pointer, as it is written. What it leads to depends on the other records.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub relation: Relation,
    pub target: String,
    pub heading: Option<String>,
    /// Of a wikilink with a `#`: all of it, since a name can hold that sign too.
    pub whole_name: Option<String>,
    /// A Markdown link is a path from the source's folder; anything else is a name.
    pub is_relative_path: bool,
    /// Zero for a reference in front matter.
    pub line: usize,
    /// Of a link: its bytes in the file's text, as in a problem.
    pub span: Option<std::ops::Range<usize>>,
}

impl Edge {
    pub fn to(relation: Relation, target: &str) -> Self {
        Self {
            relation,
            target: target.to_owned(),
            heading: None,
            whole_name: None,
            is_relative_path: false,
            line: 0,
            span: None,
        }
    }
}

/// What a name and every way of writing it have in common, to find who may point at a record.
pub fn edge_key(name: &str) -> String {
    fold(file_stem(name.rsplit('\\').next().unwrap_or(name)))
}

/// The keys of the edges that may lead to `name`. A wikilink's target ends at its first `#`.
pub fn edge_keys(name: &str) -> Vec<String> {
    let mut keys = vec![edge_key(name)];
    for name in [name, file_stem(name)] {
        keys.extend(name.split_once('#').map(|(start, _)| edge_key(start.trim_end())));
    }
    keys
}
