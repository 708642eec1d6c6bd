//! A row's fields. Reading one takes it out, so what is left is what has no counterpart.

use jiff::Timestamp;
use serde_json::Value;

use crate::record::When;
use crate::record::fields::list_items;
use crate::record::text::clip;
use crate::record::yaml::Node;

#[derive(Debug, Default)]
pub struct Row {
    pub fields: Vec<(String, Node)>,
    /// What is wrong with the values that were asked for and left in place.
    pub unreadable: Vec<String>,
}

pub fn node(value: Value) -> Node {
    match value {
        Value::Null => Node::Null,
        Value::String(text) => Node::Text(text),
        Value::Array(items) => Node::List(items.into_iter().map(node).collect()),
        Value::Object(fields) => {
            Node::Map(fields.into_iter().map(|(key, value)| (key, node(value))).collect())
        }
        // Some tools write every number as a fraction: `2.0` is 2.
        scalar => Node::bare(scalar.to_string().trim_end_matches(".0")),
    }
}

impl Row {
    /// Fields that hold nothing are dropped. `None` for anything but a map.
    pub fn new(node: Node) -> Option<Self> {
        let Node::Map(mut fields) = node else { return None };
        fields.retain(|(_, value)| value.leaves().iter().any(|leaf| !leaf.trim().is_empty()));
        Some(Self { fields, unreadable: Vec::new() })
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn peek(&self, key: &str) -> Option<&str> {
        self.get(key)?.text().map(str::trim)
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        let at = self.fields.iter().position(|(name, _)| name == key)?;
        Some(self.fields.remove(at).1)
    }

    pub fn parsed<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let field = self.get(key)?;
        let value = field.text().and_then(parse);
        if value.is_some() {
            self.take(key);
        } else {
            let written = clip(&field.inline(false), 80).into_owned();
            self.unreadable
                .push(format!("{key} is {written}, which can't be read; it is kept under `imported`"));
        }
        value
    }

    /// Text of any length, as it is. A list of texts is one to a line.
    pub fn prose(&mut self, key: &str) -> Option<String> {
        self.scalars(key).map(|node| node.leaves().join("\n"))
    }

    pub fn word(&mut self, key: &str) -> Option<String> {
        self.parsed(key, |text| Some(text.trim().to_owned()))
    }

    pub fn list(&mut self, key: &str) -> Vec<String> {
        self.scalars(key).iter().flat_map(list_items).map(str::to_owned).collect()
    }

    fn scalars(&mut self, key: &str) -> Option<Node> {
        match self.get(key)? {
            Node::List(items) if items.iter().all(|item| item.text().is_some()) => self.take(key),
            _ => self.parsed(key, |text| Some(text.into())),
        }
    }

    pub fn time(&mut self, key: &str) -> Option<When> {
        self.parsed(key, parse_time)
    }

    /// Takes from a list the maps that `read` makes something of.
    pub fn each<T>(&mut self, key: &str, read: impl Fn(&Node) -> Option<T>) -> Vec<T> {
        let Some(field) = self.take(key) else { return Vec::new() };
        let mut items = if let Node::List(items) = field { items } else { vec![field] };
        let mut found = Vec::new();
        items.retain(|item| read(item).map(|value| found.push(value)).is_none());
        if !items.is_empty() {
            self.unreadable.push(format!("some of its {key} can't be read; they are kept under `imported`"));
            self.fields.push((key.to_owned(), Node::List(items)));
        }
        found
    }
}

/// To the second.
pub fn parse_time(text: &str) -> Option<When> {
    match When::parse(text).ok()? {
        When::Instant(instant) => Timestamp::from_second(instant.as_second()).ok().map(When::Instant),
        other => Some(other),
    }
}
