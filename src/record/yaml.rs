//! YAML as a tree of the text that was typed: `012`, `no` and `1.10` stay what they are.

use std::cell::Cell;
use std::fmt::{self, Write};

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

/// What aliases may expand to, counted in bytes of text plus a fixed cost for each value.
const MAX_EXPANSION: usize = 16 << 20;
const TOO_EXPANDED: &str = "aliases expand to more than 16 MiB";
const MAX_NESTING: usize = 128;

#[derive(Debug, Clone)]
pub enum Node {
    Null,
    Text(String),
    /// A number or a boolean, which is written without quotes.
    Bare(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => self.text().is_some() && self.text() == other.text(),
        }
    }
}

impl<T: Into<String>> From<T> for Node {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Node {
    pub fn bare(value: impl ToString) -> Self {
        Self::Bare(value.to_string())
    }

    pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        Self::Map(
            entries
                .into_iter()
                .filter(|(_, value)| *value != Self::Null)
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        )
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Bare(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it says nothing, as the keys that a property editor has added and nobody has filled in.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || self.text().is_some_and(|text| text.trim().is_empty())
    }

    /// The text under `key` of a map.
    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| same_key(name, key)).map(|(_, value)| value)
    }

    /// Every scalar below this node, keys aside.
    pub fn leaves(&self) -> Vec<&str> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::leaves).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(_, value)| value.leaves()).collect(),
            scalar => scalar.text().into_iter().collect(),
        }
    }

    /// The node on one line. `nested` is for a place inside brackets, where more must be quoted.
    pub fn inline(&self, nested: bool) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bare(text) => text.clone(),
            Self::Text(text) => scalar(text, nested),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|item| item.inline(true)).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let pairs: Vec<String> = entries
                    .iter()
                    .map(|(key, value)| format!("{}: {}", scalar(key, true), value.inline(true)))
                    .collect();
                if pairs.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", pairs.join(", ")) }
            }
        }
    }
}

impl serde::Serialize for Node {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Text(text) | Self::Bare(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// Whether two keys are one to a person: `depends_on`, `Depends On` and `dependsOn` are.
pub fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as a scalar that every YAML reader takes for that string.
pub fn scalar(text: &str, nested: bool) -> String {
    let looks_typed = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
        || text.parse::<f64>().is_ok()
        || ["0x", "0o", "0b"].iter().any(|prefix| text.starts_with(prefix))
        || text.chars().all(|c| c.is_ascii_digit() || "_:".contains(c));
    let is_plain = text.starts_with(char::is_alphanumeric)
        && !looks_typed
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c| needs_escape(c) || (nested && ",[]{}?".contains(c)));
    if is_plain {
        return text.to_owned();
    }
    // As Prettier quotes it.
    if text.contains('"') && !text.contains(|c| c == '\\' || needs_escape(c)) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            '\n' => write!(quoted, "\\n"),
            c if needs_escape(c) => write!(quoted, "\\u{:04x}", u32::from(c)),
            c => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}

#[derive(Debug)]
pub struct SyntaxError {
    /// Counted from 1 within the YAML.
    pub line: usize,
    pub message: String,
    /// The YAML may be valid, but there is too much of it.
    pub is_past_limit: bool,
}

pub fn parse(source: &str) -> Result<Node, SyntaxError> {
    check_nesting(source)?;
    let met_typed_scalar = Cell::new(false);
    let read = |shape| {
        let reader = Reader { shape, room: &Cell::new(MAX_EXPANSION), met_typed_scalar: &met_typed_scalar };
        reader.deserialize(serde_yaml::Deserializer::from_str(source)).map_err(SyntaxError::from)
    };
    // The library gives a scalar's spelling only when asked for a string, and one can ask only
    // after learning that it is a scalar.
    let shape = read(None)?;
    if met_typed_scalar.get() { read(Some(&shape)) } else { Ok(shape) }
}

/// Refuses YAML that the library would take too long or too much memory to read.
pub fn check_limits(source: &str) -> Result<(), SyntaxError> {
    if source.contains('&') && source.contains('*') { parse(source).map(drop) } else { check_nesting(source) }
}

/// The scanner's time grows with the square of bracket depth, and its own limit comes after it.
/// A bracket in a string, comment or tag closes nothing. Only the scanner knows where those start,
/// so each place where one could is followed, and the deepest reading counts.
fn check_nesting(source: &str) -> Result<(), SyntaxError> {
    const SPANS: [(char, &str); 4] = [
        ('"', "\""),
        ('\'', "'"),
        ('#', "\n\r\u{85}\u{2028}\u{2029}"),
        ('!', ", \t\n\r\u{85}\u{2028}\u{2029}"),
    ];
    if memchr::memchr2_iter(b'[', b'{', source.as_bytes()).count() <= MAX_NESTING {
        return Ok(());
    }
    let (mut depth, mut previous) = (0_usize, ' ');
    let mut depths_at_start = [None; SPANS.len()];
    for (offset, c) in source.char_indices() {
        let before = depth;
        match c {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        for ((start, ends), at_start) in SPANS.iter().zip(&mut depths_at_start) {
            if at_start.is_some() && ends.contains(c) {
                depth = depth.max(at_start.unwrap_or(0));
                let may_go_on = c == ',' || (previous, c) == ('\\', '"');
                *at_start = at_start.filter(|_| may_go_on);
            }
            if c == *start && !previous.is_alphanumeric() {
                *at_start = (*at_start).max(Some(before));
            }
        }
        if depth > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            return Err(SyntaxError::past_limit(super::text::line_at(source, offset), message));
        }
        previous = c;
    }
    Ok(())
}

impl SyntaxError {
    pub fn past_limit(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), is_past_limit: true }
    }
}

impl From<serde_yaml::Error> for SyntaxError {
    fn from(error: serde_yaml::Error) -> Self {
        let text = error.to_string();
        // An unclosed quote is noticed at the end of the input; the place to look is where it opened.
        let opened_at = text
            .split_once(", while scanning")
            .and_then(|(_, context)| context.split_once(" at line ")?.1.split(' ').next()?.parse().ok());
        let line = opened_at.or(error.location().map(|place| place.line())).unwrap_or(1);
        match text.split(" at line ").next().unwrap_or_default() {
            "recursion limit exceeded" => {
                Self::past_limit(line, format!("values are nested more than {MAX_NESTING} deep"))
            }
            "repetition limit exceeded" => Self::past_limit(line, "aliases repeat too often"),
            message if message.ends_with(TOO_EXPANDED) => Self::past_limit(line, TOO_EXPANDED),
            message => Self { line, message: message.to_owned(), is_past_limit: false },
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    /// What an earlier reading found at this place.
    shape: Option<&'a Node>,
    room: &'a Cell<usize>,
    met_typed_scalar: &'a Cell<bool>,
}

impl Reader<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.room.get().checked_sub(bytes + 32);
        self.room.set(left.ok_or_else(|| E::custom(TOO_EXPANDED))?);
        Ok(())
    }

    fn child(self, index: usize) -> Self {
        let shape = match self.shape {
            Some(Node::List(items)) => items.get(index),
            Some(Node::Map(entries)) => entries.get(index).map(|(_, value)| value),
            _ => None,
        };
        Self { shape, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.spend(0)?;
        match self.shape {
            Some(Node::Bare(_)) => serde::Deserialize::deserialize(deserializer).map(Node::Bare),
            _ => deserializer.deserialize_any(self),
        }
    }
}

macro_rules! visit_typed_scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Node, E> {
            self.met_typed_scalar.set(true);
            Ok(Node::bare(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_typed_scalars!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len())?;
        Ok(text.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self.child(items.len()))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        // A key need not be a scalar: note templates hold `created: {{date}}`.
        while let Some(key) = map.next_key_seed(Self { shape: None, ..self })? {
            let key = key.text().map_or_else(|| key.inline(true), str::to_owned);
            entries.push((key, map.next_value_seed(self.child(entries.len()))?));
        }
        Ok(Node::Map(entries))
    }

    /// A `!tag` is passed over.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Node, A::Error> {
        tagged.variant::<de::IgnoredAny>()?.1.newtype_variant_seed(self)
    }
}
