//! Reading typed values from front matter, forgivingly, and reporting those that make no sense.

use super::front_matter::FrontMatter;
use super::keys::{self, Form};
use super::yaml::Node;
use super::{ActorName, Problem};

pub struct Fields<'a> {
    front: &'a FrontMatter,
    text: &'a str,
    pub problems: Vec<Problem>,
}

impl<'a> Fields<'a> {
    pub fn new(front: &'a FrontMatter, text: &'a str) -> Self {
        Self { front, text, problems: Vec::new() }
    }

    pub fn node(&self, key: &str) -> Option<&'a Node> {
        self.front.get(key).filter(|node| {
            !matches!(node, Node::Null) && node.text().is_none_or(|text| !text.trim().is_empty())
        })
    }

    pub fn report(&mut self, code: &str, key: &str, message: &str) {
        let hint = "Correct the value in an editor or with `galpi set`.";
        let problem = Problem::new(code, 1, format!("{key}: {message}"), hint).about_key(key);
        self.problems.push(problem.placed_in(self.text, self.front));
    }

    pub fn actor(&mut self, key: &str) -> Option<ActorName> {
        self.text(key).map(ActorName::new)
    }

    /// One value. A list of one, as property editors write it, counts as that value.
    pub fn text(&mut self, key: &str) -> Option<String> {
        let node = self.node(key)?;
        match node.leaves()[..] {
            [] if !matches!(node, Node::Map(_)) => None,
            [one] if !matches!(node, Node::Map(_)) => Some(one.trim().to_owned()),
            _ => {
                self.report("INVALID_VALUE", key, "expected one value");
                None
            }
        }
    }

    pub fn parsed<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        parse(&self.text(key)?).map_err(|message| self.report("INVALID_VALUE", key, &message)).ok()
    }

    pub fn scale(&mut self, key: &str) -> Option<u8> {
        let Form::Scale(top) = keys::find(key)?.form else { return None };
        self.parsed(key, |typed| parse_scale(typed, top))
    }

    pub fn list(&mut self, key: &str) -> Vec<String> {
        let Some(node) = self.node(key) else { return Vec::new() };
        let is_map = |node: &Node| matches!(node, Node::Map(_));
        if is_map(node) || matches!(node, Node::List(items) if items.iter().any(is_map)) {
            self.report("INVALID_VALUE", key, "expected a value or a list of values");
            return Vec::new();
        }
        list_items(node).into_iter().map(str::to_owned).collect()
    }

    pub fn references(&mut self, key: &str) -> Vec<String> {
        self.list(key).iter().map(|item| bare_reference(item).to_owned()).collect()
    }

    pub fn reference(&mut self, key: &str) -> Option<String> {
        self.text(key).map(|text| bare_reference(&text).to_owned())
    }
}

/// The items of a list, which may be typed as one value with commas.
pub fn list_items(node: &Node) -> Vec<&str> {
    match node.text() {
        Some(text) => split_commas(text),
        None => node.leaves().into_iter().map(str::trim).filter(|item| !item.is_empty()).collect(),
    }
}

/// Commas inside braces and brackets belong to a pattern or a wikilink.
pub fn split_commas(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut separates = |c: char| {
        depth += i32::from(c == '{' || c == '[') - i32::from(c == '}' || c == ']');
        c == ',' && depth == 0
    };
    let mut items = Vec::new();
    let mut start = 0;
    for (at, c) in text.char_indices() {
        if separates(c) {
            items.push(&text[start..at]);
            start = at + 1;
        }
    }
    items.push(&text[start..]);
    items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// Obsidian's property editor wraps references in `[[…]]`.
pub fn bare_reference(written: &str) -> &str {
    let inner = written.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]"));
    inner.map_or(written, |inner| inner.split('|').next().unwrap_or(inner).trim())
}

pub fn parse_scale(typed: &str, top: u8) -> Result<u8, String> {
    let number = typed
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.fract() == 0.0 && (1.0..=f64::from(top)).contains(number));
    number.map(|number| number as u8).ok_or_else(|| format!("`{typed}` isn't a whole number from 1 to {top}"))
}

pub fn parse_flag(typed: &str) -> Result<bool, String> {
    match typed.to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" | "예" | "네" => Ok(true),
        "false" | "no" | "n" | "off" | "0" | "아니오" | "아니요" => Ok(false),
        _ => Err(format!("`{typed}` is neither true nor false")),
    }
}
