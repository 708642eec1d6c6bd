//! Reading typed values from front matter, forgivingly, and reporting those that make no sense.

use std::borrow::Cow;

use super::front_matter::FrontMatter;
use super::hidden_gates::{HIDDEN_GATE, is_gate};
use super::keys::{self, Form};
use super::name::file_stem;
use super::yaml::{Node, same_key};
use super::{ActorName, Document, Kind, Problem, link, synonyms, tags, template};

pub struct Fields<'a> {
    kind: Kind,
    pub(super) front: &'a FrontMatter,
    /// The whole file.
    pub(super) text: &'a str,
    pub problems: Vec<Problem>,
    /// What isn't read, though it holds nothing back.
    pub doubts: Vec<Problem>,
}

impl<'a> Fields<'a> {
    pub fn new(kind: Kind, document: &'a Document) -> Self {
        Self {
            kind,
            front: document.front(),
            text: document.content(),
            problems: Vec::new(),
            doubts: Vec::new(),
        }
    }

    fn entries(&self, key: &str) -> Vec<&'a (String, Node)> {
        synonyms::entries(self.front, self.kind, key)
    }

    pub fn node(&self, key: &str) -> Option<&'a Node> {
        self.entries(key).into_iter().map(|(_, node)| node).find(|node| !node.is_blank())
    }

    pub fn report(&mut self, code: &str, key: &str, message: &str) {
        let name = self.entries(key).first().map_or(key, |(name, _)| name);
        self.report_at(code, key, name, message);
    }

    /// `name` is what the file calls `key`. Another tool's key may hold what galpi's can't.
    fn report_at(&mut self, code: &str, key: &str, name: &str, message: &str) {
        let hint = "Correct the value in an editor or with `galpi set`.";
        let is_own = same_key(name, key);
        let problem = self.problem(code, if is_own { key } else { name }, message, hint).about_key(key);
        let is_harmless = matches!(key, "created" | "archived") || !(is_own || is_gate(key));
        let written = self.front.place_of(self.text, name).map_or("", |(_, value)| &self.text[value]);
        // A task's template, whose date is filled in when it is copied.
        if (is_harmless || key == "deadline") && template::has_placeholder(written) {
            return;
        }
        if is_harmless { self.doubts.push(problem) } else { self.problems.push(problem) }
    }

    fn problem(&self, code: &str, name: &str, message: &str, hint: &str) -> Problem {
        Problem::new(code, 1, format!("{name}: {message}"), hint)
            .about_key(name)
            .placed_in(self.text, self.front)
    }

    /// Reports the keys that look like galpi's and aren't read.
    pub(super) fn report_unread_keys(&mut self) {
        for (name, value) in self.front.entries.iter().filter(|(_, value)| !value.is_blank()) {
            match synonyms::meant(self.kind, name) {
                Some(key) if same_key(key.name, name) || key.is_list() || key.name == "created" => {}
                Some(key) => self.report_synonym(key.name, name, value),
                None => self.report_slip(name),
            }
        }
    }

    fn report_synonym(&mut self, key: &str, name: &str, value: &Node) {
        let used = self.entries(key).pop().filter(|(_, value)| !value.is_blank());
        let (message, hint) = match (used, synonyms::why_unclear(name, value)) {
            (None, Some(why)) => (why.to_owned(), format!("Write it so, or add `{key}`.")),
            (Some((other, read)), None)
                if other != name && synonyms::written_under(name, read.clone()) != *value =>
            {
                (format!("it isn't read, because `{other}` says otherwise"), "Keep one of them.".to_owned())
            }
            _ => return,
        };
        self.doubts.push(self.problem("UNCLEAR_KEY", name, &message, &hint));
    }

    fn report_slip(&mut self, name: &str) {
        let meant = if same_key(name, "file") {
            keys::find("files")
        } else {
            keys::slip_for(self.kind, &name.to_lowercase())
        };
        let Some(key) = meant.filter(|key| !matches!(key.form, Form::Managed(_))) else { return };
        let hint = format!("Write `{}`, or give it a name that is less like that.", key.name);
        let message = "galpi doesn't read this key";
        if matches!(key.name, "checks" | "depends_on") {
            self.problems.push(self.problem(HIDDEN_GATE, name, message, &hint));
        } else if self.node(key.name).is_none() {
            self.doubts.push(self.problem("UNCLEAR_KEY", name, message, &hint));
        }
    }

    pub fn actor(&mut self, key: &str) -> Option<ActorName> {
        self.text(key).map(ActorName::new)
    }

    /// One value. A list of one, as property editors write it, counts as that value.
    pub fn text(&mut self, key: &str) -> Option<String> {
        if let Some(whole) = self.front.uncut(self.text, key, key) {
            return Some(self.text[whole].to_owned());
        }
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
        let mut items = Vec::new();
        let entries = self.entries(key);
        for entry in &entries {
            match items_of(self.front, self.text, key, entry) {
                Some(more) => items.extend(more),
                None => {
                    self.report_at("INVALID_VALUE", key, &entry.0, "expected a value or a list of values")
                }
            }
        }
        if entries.len() > 1 {
            let mut seen = foldhash::HashSet::default();
            items.retain(|item| seen.insert(item.clone()));
        }
        items
    }

    pub fn references(&mut self, key: &str) -> Vec<String> {
        self.list(key).iter().map(|item| bare_reference(item).into_owned()).collect()
    }

    pub fn reference(&mut self, key: &str) -> Option<String> {
        self.text(key).map(|text| bare_reference(&text).into_owned())
    }
}

/// The items that one entry of `front` adds to galpi's list `key`. `None` if it holds no list.
pub(super) fn items_of(
    front: &FrontMatter,
    text: &str,
    key: &str,
    (name, node): &(String, Node),
) -> Option<Vec<String>> {
    let uncut = front.uncut(text, key, name).map(|whole| Node::from(&text[whole]));
    let owned = |items: Vec<&str>| items.into_iter().map(str::to_owned).collect::<Vec<String>>();
    let value = uncut.as_ref().unwrap_or(node);
    let mut items = match (value, value.text()) {
        (Node::List(nodes), _) => nodes.iter().map(name_in).collect::<Option<Vec<_>>>()?,
        (_, Some(typed)) if key == "tags" => owned(tags::in_string(typed)),
        (_, Some(typed)) => owned(split_commas(typed)),
        (one, None) => vec![name_in(one)?],
    };
    items.retain(|item| !item.is_empty());
    if key == "tags" && matches!(node, Node::List(nodes) if nodes.contains(&Node::Null)) {
        let written = front.place_of(text, name).map_or("", |(_, value)| &text[value]);
        items.extend(tags::in_unquoted_items(written).map(str::to_owned));
    }
    Some(items)
}

/// What one item of a list names. TaskNotes writes a dependency as a map, with the task under `uid`.
/// To YAML, a wikilink without quotes is a list, and a comma in its name parts that list.
pub(super) fn name_in(item: &Node) -> Option<String> {
    let named = if matches!(item, Node::Map(_)) { item.get("uid")? } else { item };
    Some(named.leaves().join(", ").trim().to_owned())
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

/// Editors write a reference as a link. YAML has taken the brackets off one that wasn't quoted.
pub fn bare_reference(written: &str) -> Cow<'_, str> {
    if written.starts_with('[')
        && written.ends_with(')')
        && let [link] = &link::to_any_file(written)[..]
    {
        return file_stem(&link.target).to_owned().into();
    }
    let inner = written.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).unwrap_or(written);
    inner.split('|').next().unwrap_or(inner).trim().into()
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
