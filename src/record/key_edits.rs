//! Changing one of galpi's keys under the name, and in the form, that the file already uses.

use super::fields::{items_of, name_in};
use super::keys::{self, Key};
use super::yaml::{Node, scalar};
use super::{Document, Kind, Problem, synonyms};

/// The items of the list `key`, from every entry that holds some.
pub fn list(document: &Document, kind: Kind, key: &str) -> Vec<String> {
    let (front, text) = (document.front(), document.content());
    let entries = synonyms::entries(front, kind, key).into_iter();
    entries.flat_map(|entry| items_of(front, text, key, entry).unwrap_or_default()).collect()
}

pub fn remove(document: &mut Document, kind: Kind, key: &str) -> Result<(), Problem> {
    names(document, kind, key).iter().try_for_each(|name| document.remove(name))
}

pub fn set(document: &mut Document, kind: Kind, key: &str, value: Node) -> Result<(), Problem> {
    let names = names(document, kind, key);
    for name in &names {
        // Otherwise what follows the `#` would stay, as a comment does.
        if let Some(whole) = document.front().uncut(document.content(), key, name) {
            let quoted = scalar(&document.content()[whole.clone()], false);
            document.replace_in_front(whole, &quoted)?;
        }
    }
    match (&names[..], &value) {
        ([], _) => document.set(key, value),
        (_, Node::List(items))
            if keys::find(key).is_some_and(Key::is_list) && !is_plain(document, &names) =>
        {
            spread(document, key, &names, items)
        }
        ([name, ..], _) => {
            let value = in_one_string(key, document.front().get(name), &value).unwrap_or(value);
            document.set(name, synonyms::written_under(name, value))
        }
    }
}

fn names(document: &Document, kind: Kind, key: &str) -> Vec<String> {
    synonyms::entries(document.front(), kind, key).into_iter().map(|(name, _)| name.clone()).collect()
}

/// Whether a list is in one entry, and its items are what they say.
fn is_plain(document: &Document, names: &[String]) -> bool {
    let is_nested = |item: &Node| matches!(item, Node::Map(_) | Node::List(_));
    names.len() == 1
        && !matches!(document.front().get(&names[0]), Some(Node::List(items)) if items.iter().any(is_nested))
}

/// Tags that were in one string, with spaces between them, stay so.
fn in_one_string(key: &str, old: Option<&Node>, new: &Node) -> Option<Node> {
    let old = old?.text().filter(|old| key == "tags" && old.contains(' ') && !old.contains([',', '#']))?;
    let tags = new.leaves();
    (!old.trim().is_empty() && !tags.iter().any(|tag| tag.contains([' ', ','])))
        .then(|| tags.join(" ").into())
}

/// Leaves each item that stays where it is and as it is, and adds the new ones to the first entry.
fn spread(document: &mut Document, key: &str, names: &[String], wanted: &[Node]) -> Result<(), Problem> {
    let wanted: Vec<&str> = wanted.iter().filter_map(Node::text).collect();
    let is_wanted: foldhash::HashSet<&str> = wanted.iter().copied().collect();
    let mut present = foldhash::HashSet::default();
    for (at, name) in names.iter().enumerate().rev() {
        let entry = (name.clone(), document.front().get(name).cloned().unwrap_or(Node::Null));
        let items = items_of(document.front(), document.content(), key, &entry).unwrap_or_default();
        let old: Vec<Node> = match entry.1 {
            Node::List(nodes) if !nodes.contains(&Node::Null) => nodes,
            _ => items.iter().map(Node::from).collect(),
        };
        present.extend(items);
        let stays = |node: &&Node| name_in(node).is_some_and(|item| is_wanted.contains(item.as_str()));
        let mut new: Vec<Node> = old.iter().filter(stays).map(as_link_if_nested).collect();
        let is_same = new.len() == old.len();
        let added: Vec<&str> =
            wanted.iter().copied().filter(|item| at == 0 && !present.contains(*item)).collect();
        if is_same && added.is_empty() {
            continue;
        }
        let has_maps = old.iter().any(|node| matches!(node, Node::Map(_)));
        new.extend(
            added.into_iter().map(|item| if has_maps { task_notes_dependency(item) } else { item.into() }),
        );
        if new.is_empty() { document.remove(name)? } else { document.set(name, Node::List(new))? }
    }
    Ok(())
}

/// To YAML, a wikilink without quotes is a list in a list.
fn as_link_if_nested(node: &Node) -> Node {
    match (node, name_in(node)) {
        (Node::List(_), Some(name)) => format!("[[{name}]]").into(),
        _ => node.clone(),
    }
}

fn task_notes_dependency(task: &str) -> Node {
    Node::map([("uid", format!("[[{task}]]").into()), ("reltype", "FINISHTOSTART".into())])
}
