//! A note: what will be needed again.

use serde::{Deserialize, Serialize};

use super::fields::{Fields, parse_flag};
use super::yaml::Node;
use super::{Editable, Head};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub kind: Option<String>,
    pub pinned: bool,
    pub supersedes: Vec<String>,
    pub origin: Option<String>,
    pub applies_to: Vec<String>,
    /// Patterns, each with the digest that its files had when the note was written or confirmed.
    pub files_seen: Vec<(String, String)>,
}

impl Editable for Note {
    fn read(_: &Head, fields: &mut Fields<'_>, _: &str) -> Self {
        Self {
            kind: fields.list("kind").into_iter().next(),
            pinned: fields.parsed("pinned", parse_flag).unwrap_or(false),
            supersedes: fields.references("supersedes"),
            origin: fields.reference("origin"),
            applies_to: fields.references("applies_to"),
            files_seen: match fields.node("files_seen") {
                Some(Node::Map(entries)) => entries
                    .iter()
                    .filter_map(|(pattern, digest)| Some((pattern.clone(), digest.text()?.to_owned())))
                    .collect(),
                _ => Vec::new(),
            },
        }
    }
}
