//! Masking the text of a record, value by value, so that its front matter stays valid.

use super::{MASK_IN_RECORDS, Masker, replaced};
use crate::record::keys::{self, Form};
use crate::record::yaml::Node;
use crate::record::{Document, Problem};

impl Masker {
    /// Masks what `document` holds and its `earlier` text didn't, and says what each secret was.
    /// What someone wrote in the file themselves is theirs to change; `doctor` tells them.
    pub fn mask_new(&self, document: &mut Document, earlier: &str) -> Result<Vec<String>, Problem> {
        let mut masked = Vec::new();
        let mut mask = |text: &str| {
            let mut found = self.find(text);
            found.retain(|one| !earlier.contains(&text[one.span.clone()]));
            masked.extend(found.iter().map(|one| one.what.clone()));
            replaced(text, &found, MASK_IN_RECORDS)
        };
        for (key, value) in document.front().entries.clone() {
            if holds_words(&key) {
                document.set(&key, with_each_text(&value, &mut mask))?;
            }
        }
        let body = mask(document.body());
        if body != document.body() {
            document.set_body(&body)?;
        }
        Ok(masked)
    }
}

/// The other keys hold ids, names, times and digests.
fn holds_words(key: &str) -> bool {
    keys::find(key).is_none_or(|known| match known.form {
        Form::Text | Form::List | Form::Sentences | Form::Override => {
            !["checks", "assignee"].contains(&known.name)
        }
        _ => ["proposal", "approval"].contains(&known.name),
    })
}

fn with_each_text(node: &Node, change: &mut impl FnMut(&str) -> String) -> Node {
    match node {
        Node::Null => Node::Null,
        Node::Text(text) | Node::Bare(text) => match change(text) {
            same if same == *text => node.clone(),
            changed => Node::Text(changed),
        },
        Node::List(items) => Node::List(items.iter().map(|item| with_each_text(item, change)).collect()),
        Node::Map(entries) => Node::Map(
            entries.iter().map(|(key, value)| (key.clone(), with_each_text(value, change))).collect(),
        ),
    }
}
