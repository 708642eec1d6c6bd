//! Front matter in TOML, between `+++` lines, as Hugo and Zola write it.

use std::ops::Range;

use toml_edit::{Array, Document, DocumentMut, Item, RawString, Table, TableLike, TomlError, Value};

use super::front_matter::KeyLines;
use super::text::lines_with_offsets;
use super::yaml::Node;

pub fn parse(source: &str) -> Result<Vec<(String, Node)>, TomlError> {
    Ok(entries(source.parse::<DocumentMut>()?.as_table()))
}

/// `source` with `key` set, or without it. Comments and the other keys stay as they are.
pub fn edited(source: &str, key: &str, node: Option<&Node>) -> Option<String> {
    let mut document: DocumentMut = source.parse().ok()?;
    let Some(node) = node else {
        document.remove(key);
        return Some(document.to_string());
    };
    if let (Some(array), Node::List(items)) = (document.get_mut(key).and_then(Item::as_array_mut), node)
        && array.to_string().contains('\n')
    {
        edit_lines(array, items)?;
        return Some(document.to_string());
    }
    let mut new = to_value(node)?;
    if let Some(old) = document.get(key).and_then(Item::as_value) {
        if let (true, Some(time)) = (old.is_datetime(), node.text().and_then(|text| text.parse().ok())) {
            new = Value::Datetime(toml_edit::Formatted::new(time));
        }
        *new.decor_mut() = old.decor().clone();
    }
    document[key] = Item::Value(new);
    Some(document.to_string())
}

/// Edits an array of several lines. Each item that stays keeps its comment, which the library
/// counts to the gap before the next item.
fn edit_lines(array: &mut Array, wanted: &[Node]) -> Option<()> {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let mut gaps: Vec<String> = array.iter().map(|item| text(item.decor().prefix())).collect();
    let after_last = array.iter().last().and_then(|item| item.decor().suffix());
    gaps.push(text(after_last) + &text(Some(array.trailing())));
    let indent = gaps[0].rsplit_once('\n').map_or("", |(_, indent)| indent).to_owned();

    let mut wanted = wanted.iter().peekable();
    let mut items = Vec::new();
    let mut gap = gaps[0].clone();
    for (item, next_gap) in array.iter().zip(&gaps[1..]) {
        if wanted.next_if_eq(&&from_value(item)).is_some() {
            items.push(item.clone().decorated(std::mem::replace(&mut gap, next_gap.clone()), ""));
        } else if let Some(line_end) = next_gap.find('\n') {
            gap = format!("{}{}", &gap[..gap.rfind('\n').unwrap_or(0)], &next_gap[line_end..]);
        }
    }
    for node in wanted {
        let rest = gap.split_off(gap.rfind('\n').unwrap_or(0));
        items.push(to_value(node)?.decorated(format!("{gap}\n{indent}"), ""));
        gap = rest;
    }
    array.clear();
    items.into_iter().for_each(|item| array.push_formatted(item));
    array.set_trailing_comma(true);
    array.set_trailing(gap);
    Some(())
}

/// The keys that stand under a `[table]` line, each with its place.
pub fn keys_in_tables(source: &str) -> Vec<(String, usize)> {
    fn collect(table: &Table, found: &mut Vec<(String, usize)>) {
        for (name, item) in table {
            if !table.is_dotted() && table.position().is_some_and(|position| position > 0) && item.is_value()
            {
                found.push((name.to_owned(), item.span().map_or(0, |span| span.start)));
            }
            let tables = item.as_array_of_tables().into_iter().flatten();
            tables.chain(item.as_table()).for_each(|inner| collect(inner, found));
        }
    }
    let mut found = Vec::new();
    if let Ok(document) = Document::parse(source) {
        collect(document.as_table(), &mut found);
    }
    found
}

/// Goes by lines alone, so that it also serves text that isn't valid TOML. A table is one key.
pub fn key_lines(text: &str, span: Range<usize>) -> Vec<KeyLines<'_>> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let mut keys: Vec<KeyLines<'_>> = Vec::new();
    let mut in_table = false;
    for (offset, line) in lines_with_offsets(&text[span.clone()]) {
        let place = span.start + offset..span.start + offset + line.len();
        let table = line
            .starts_with('[')
            .then(|| line.trim_end().trim_matches(['[', ']']))
            .filter(|name| is_name(name));
        let key = line.split_once('=').map(|(key, _)| (key.trim().trim_matches(['"', '\'']), key.len() + 1));
        if let Some(key) = table {
            in_table = true;
            keys.push(KeyLines { key, value_start: place.end, span: place });
        } else if let Some((key, after)) = key.filter(|(key, _)| !in_table && is_name(key)) {
            keys.push(KeyLines { key, value_start: place.start + after, span: place });
        } else if let Some(last) =
            keys.last_mut().filter(|_| !line.trim().is_empty() && !line.starts_with('#'))
        {
            last.span.end = place.end;
        }
    }
    keys
}

fn entries(table: &dyn TableLike) -> Vec<(String, Node)> {
    table.iter().map(|(key, item)| (key.to_owned(), from_item(item))).collect()
}

fn from_item(item: &Item) -> Node {
    match item {
        Item::None => Node::Null,
        Item::Value(value) => from_value(value),
        Item::Table(table) => Node::Map(entries(table)),
        Item::ArrayOfTables(tables) => Node::list(tables.iter().map(|table| Node::Map(entries(table)))),
    }
}

fn from_value(value: &Value) -> Node {
    match value {
        Value::String(text) => text.value().into(),
        Value::Array(items) => Node::list(items.iter().map(from_value)),
        Value::InlineTable(table) => Node::Map(entries(table)),
        other => Node::bare(other.clone().decorated("", "")),
    }
}

/// TOML has no null.
fn to_value(node: &Node) -> Option<Value> {
    match node {
        Node::Null => None,
        Node::Text(text) => Some(text.into()),
        Node::Bare(text) => Some(text.parse().unwrap_or_else(|_| text.into())),
        Node::List(items) => items.iter().map(to_value).collect(),
        Node::Map(entries) => {
            entries.iter().map(|(key, node)| Some((key.as_str(), to_value(node)?))).collect()
        }
    }
}
