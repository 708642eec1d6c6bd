//! Assignments to front matter as they are typed: `KEY=VALUE`, `KEY+=VALUE` and `KEY-=VALUE`.

use super::values;
use crate::record::fields::bare_reference;
use crate::record::keys::{self, Form, Key};
use crate::record::name::{fold, reference_key};
use crate::record::yaml::{Node, same_key};
use crate::record::{Editable, Kind, synonyms};
use crate::search::lookup::Precision;
use crate::workspace::Reader;
use crate::workspace::access::Draft;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Set,
    Add,
    Remove,
}

#[derive(Debug, Clone)]
pub(super) struct Assignment {
    pub key: String,
    /// The key as it was typed, which may be another tool's name for it.
    spelling: String,
    pub known: Option<&'static Key>,
    pub operator: Operator,
    pub value: String,
}

impl Assignment {
    pub fn parse(kind: Kind, typed: &str) -> Result<Self> {
        let malformed = || {
            Error::invalid(format!("`{typed}` isn't an assignment"))
                .hint("Write KEY=VALUE, KEY+=VALUE or KEY-=VALUE. KEY= removes the key.")
        };
        let (left, value) = typed.split_once('=').ok_or_else(malformed)?;
        let (key, operator) = match (left.strip_suffix('+'), left.strip_suffix('-')) {
            (Some(key), _) => (key.trim(), Operator::Add),
            (_, Some(key)) => (key.trim(), Operator::Remove),
            _ => (left.trim(), Operator::Set),
        };
        if key.is_empty() || key.contains(|c: char| !c.is_alphanumeric() && !"_-. ".contains(c)) {
            return Err(malformed());
        }
        // `--file` is the flag's name. `estimate=90` is typed for galpi, and so means minutes.
        let is_unclear = same_key(key, "priority") && synonyms::why_unclear(key, &value.into()).is_some();
        let known = synonyms::meant(kind, if key == "file" { "files" } else { key }).filter(|_| !is_unclear);
        Ok(Self {
            key: known.map_or(key, |known| known.name).to_owned(),
            spelling: key.to_owned(),
            known,
            operator,
            value: value.trim().to_owned(),
        })
    }

    /// Whether it gives galpi's own key `name` a new value.
    pub fn sets(&self, name: &str) -> bool {
        self.operator == Operator::Set && self.known.is_some_and(|key| key.name == name)
    }

    /// Whether it writes over words, which can't be had back.
    pub fn replaces_text(&self) -> bool {
        let is_words = self.known.is_none_or(|key| matches!(key.form, Form::Text | Form::Sentences));
        self.operator == Operator::Set && is_words && !self.sets("assignee")
    }

    /// Says that galpi won't read what this writes, if it won't.
    pub fn remark(&self, kind: Kind) -> Option<String> {
        if self.known.is_some() || self.operator == Operator::Remove || self.value.is_empty() {
            return None;
        }
        let key = &self.key;
        let owner = Kind::ALL.into_iter().find(|other| synonyms::meant(*other, key).is_some());
        let why = match (owner, synonyms::why_unclear(key, &self.value.as_str().into())) {
            (Some(owner), _) if owner != kind => format!("it is a {owner}'s key, and this is a {kind}"),
            (_, Some(why)) => why.to_owned(),
            _ => "it isn't one of its keys".to_owned(),
        };
        Some(format!("galpi keeps `{key}` but doesn't read it: {why}."))
    }

    pub fn apply<D: Editable>(&self, reader: &Reader<'_>, draft: &mut Draft<D>) -> Result<()> {
        let Self { key, spelling, known, operator, value } = self;
        let (front, kind) = (draft.document.front(), draft.before.kind);
        // A file may have `date` beside `created`. Whoever types `date` means that one.
        let unread = front.entries.iter().find(|(name, _)| {
            name != key
                && same_key(name, spelling)
                && name != "file"
                && synonyms::read_as(front, kind, name).is_none()
        });
        if let Some((name, _)) = unread.filter(|_| known.is_some()) {
            return Self { key: name.clone(), known: None, ..self.clone() }.apply(reader, draft);
        }
        self.require_settable(draft)?;
        let typed = values::split_items(*known, std::slice::from_ref(value));
        match (operator, known) {
            (Operator::Set, _) if value.is_empty() => draft.remove(&[key]),
            (Operator::Set, Some(known)) => draft.set(key, values::value(reader, known, value)?),
            (Operator::Set, None) => draft.set(key, own_value(value)),
            (Operator::Add, Some(known)) => {
                draft.extend(key, &values::items(reader, known, &typed, Precision::Loose)?)
            }
            (Operator::Add, None) => draft.extend(key, &typed),
            (Operator::Remove, _) => self.remove_items(reader, draft, &typed),
        }
    }

    fn require_settable<D: Editable>(&self, draft: &Draft<D>) -> Result<()> {
        let (key, form) = (&self.key, self.known.map(|known| known.form));
        let present = draft.document.front().get(key);
        if let Some(Form::Managed(command)) = form {
            return Err(Error::refused("MANAGED_KEY", format!("`{key}` is written by galpi itself"))
                .hint(format!("It is set by {command}.")));
        }
        if let Some(near) =
            keys::slip_for(draft.before.kind, key).filter(|_| form.is_none() && present.is_none())
        {
            return Err(Error::invalid(format!("`{key}` isn't a key that galpi knows")).hint(format!(
                "Did you mean `{}`? A key of your own with that name can be added in an editor.",
                near.name
            )));
        }
        if self.operator == Operator::Set {
            return Ok(());
        }
        if !self.known.is_none_or(Key::is_list) {
            return Err(Error::invalid(format!("`{key}` holds one value, not a list"))
                .hint(format!("Write {key}=VALUE.")));
        }
        let entries = synonyms::entries(draft.document.front(), draft.before.kind, key);
        if entries.iter().any(|(_, node)| !is_plain_list(node, self.known.is_some())) {
            return Err(Error::invalid(format!("`{key}` isn't a list of plain values"))
                .hint("Change it in an editor."));
        }
        Ok(())
    }

    fn remove_items<D: Editable>(
        &self,
        reader: &Reader<'_>,
        draft: &mut Draft<D>,
        typed: &[String],
    ) -> Result<()> {
        let key = &self.key;
        let meaning = |item: &str, precision: Precision| {
            let stored = |known| {
                values::items(reader, known, &[bare_reference(item).into_owned()], precision).ok()?.pop()
            };
            self.known.and_then(stored).map_or_else(|| reference_key(item), |item| fold(&item))
        };
        let mut list = draft.list(key);
        for item in typed {
            // An item that stands there as typed is the one meant, whatever title it may also start.
            let is_listed = list.iter().any(|kept| fold(kept) == fold(item));
            let unwanted = meaning(item, if is_listed { Precision::Exact } else { Precision::Loose });
            let length = list.len();
            list.retain(|kept| fold(kept) != fold(item) && meaning(kept, Precision::Exact) != unwanted);
            if list.len() == length {
                let held = if list.is_empty() { "nothing".to_owned() } else { list.join(", ") };
                let is_inline = key == "tags" && draft.before.has_tag(item);
                let more =
                    if is_inline { " A #tag in the body is taken out by editing the body." } else { "" };
                return Err(Error::failed("NOT_FOUND", format!("`{item}` isn't in {key}"))
                    .hint(format!("It holds: {held}.{more}")));
            }
        }
        if list.is_empty() { draft.remove(&[key]) } else { draft.set(key, Node::list(list)) }
    }
}

/// For a key that isn't galpi's: numbers and flags are written without quotes.
fn own_value(typed: &str) -> Node {
    let is_bare = typed.parse::<f64>().is_ok_and(f64::is_finite) || typed == "true" || typed == "false";
    if is_bare { Node::bare(typed) } else { typed.into() }
}

/// In one of galpi's lists, TaskNotes' form of a dependency counts as plain.
fn is_plain_list(node: &Node, is_known: bool) -> bool {
    let is_plain = |item: &Node| !matches!(item, Node::Map(_)) || (is_known && item.get("uid").is_some());
    match node {
        Node::List(items) => items.iter().all(is_plain),
        one => is_plain(one),
    }
}
