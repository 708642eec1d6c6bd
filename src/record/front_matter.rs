//! Finding the front matter of a file, and the lines that each of its keys takes.

use std::ops::Range;

use super::text::{line_at, lines_with_offsets};
use super::yaml::{self, Node, same_key};
use super::{Problem, synonyms, toml_front};

const MAX_BYTES: usize = 1 << 20;
const TOML_FENCE: &str = "+++";

#[derive(Debug, Clone, Default)]
pub struct FrontMatter {
    /// The YAML between the two `---` lines, or the TOML between two `+++`, if there are any.
    pub span: Option<Range<usize>>,
    pub body_start: usize,
    pub entries: Vec<(String, Node)>,
}

/// The lines of one top-level key.
pub struct KeyLines<'a> {
    pub key: &'a str,
    pub span: Range<usize>,
    /// Just after the key's colon.
    pub value_start: usize,
}

/// Where the text between an opening and a closing fence lies, and where the body starts.
pub fn fences(text: &str) -> Option<(Range<usize>, usize)> {
    let start = opening_fence(text)?;
    let closing: &[&str] = if is_toml_from(text, start) { &[TOML_FENCE] } else { &["---", "..."] };
    let (offset, line) =
        lines_with_offsets(&text[start..]).find(|(_, line)| closing.contains(&line.trim_end()))?;
    Some((start..start + offset, start + offset + line.len()))
}

pub fn body_start(text: &str) -> usize {
    fences(text).map_or(0, |(_, start)| start)
}

/// The front matter while it is typed from the top: until it has a closing fence, an empty line ends it.
pub fn so_far(text: &str) -> Option<Range<usize>> {
    fences(text).map(|(span, _)| span).or_else(|| {
        let start = opening_fence(text)?;
        let empty = lines_with_offsets(&text[start..]).find(|(_, line)| line.trim().is_empty());
        Some(start..empty.map_or(text.len(), |(offset, _)| start + offset))
    })
}

fn opening_fence(text: &str) -> Option<usize> {
    let (offset, line) = lines_with_offsets(text).find(|(_, line)| !line.trim().is_empty())?;
    matches!(line.trim_end(), "---" | TOML_FENCE).then_some(offset + line.len())
}

/// `start` is just after the opening fence.
fn is_toml_from(text: &str, start: usize) -> bool {
    text[..start].trim_end().ends_with(TOML_FENCE)
}

impl FrontMatter {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let Some((span, body_start)) = fences(text) else {
            if opening_fence(text).is_some_and(|start| starts_with_known_key(&text[start..])) {
                return Err(Problem::new(
                    "INVALID_FRONT_MATTER",
                    1,
                    "the front matter is never closed",
                    "Add a line like its first, `---` or `+++`, after its last key.",
                ));
            }
            return Ok(Self::default());
        };
        let source = &text[span.clone()];
        let line_in_file = |line: usize| line_at(text, span.start) - 1 + line.min(source.lines().count());
        let parsed = if source.len() > MAX_BYTES {
            Err(yaml::SyntaxError::past_limit(1, "it is larger than 1 MiB"))
        } else if is_toml_from(text, span.start) {
            match toml_front::parse(source) {
                Ok(entries) => Ok(Node::Map(entries)),
                Err(_) if key_lines(text, span.clone()).is_empty() && !is_meant_as_keys(source) => {
                    return Ok(Self::default());
                }
                Err(error) => {
                    return Err(Problem::new(
                        "INVALID_FRONT_MATTER",
                        line_in_file(line_at(source, error.span().map_or(0, |place| place.start))),
                        format!("the front matter isn't valid TOML: {}", error.message()),
                        "Write each key as in `title = \"Rye\"`, with its text in quotes.",
                    ));
                }
            }
        } else {
            yaml::parse(source).or_else(|error| yaml::parse(&with_quotes_added(source)).map_err(|_| error))
        };
        let entries = match parsed {
            Ok(Node::Map(entries)) => entries,
            Ok(Node::Null) => Vec::new(),
            Ok(_) if starts_with_known_key(source) => {
                return Err(Problem::new(
                    "INVALID_FRONT_MATTER",
                    line_in_file(1),
                    "the front matter isn't a list of keys",
                    "Put a space after each key's colon, as in `status: todo`.",
                ));
            }
            Err(error) if error.is_past_limit && is_meant_as_keys(source) => {
                return Err(Problem::new(
                    "INVALID_FRONT_MATTER",
                    line_in_file(error.line),
                    format!("the front matter is past a limit: {}", error.message),
                    "Move that value to the body, or to a file of its own.",
                ));
            }
            Err(error) if is_meant_as_keys(source) => {
                return Err(Problem::new(
                    "INVALID_FRONT_MATTER",
                    line_in_file(error.line),
                    format!("the front matter isn't valid YAML: {}", error.message),
                    "Put the value in single quotes if it holds `: ` or a quote, or starts with `@`, `*` or `[`; indent with spaces.",
                ));
            }
            // A horizontal rule, followed by prose.
            _ => return Ok(Self::default()),
        };
        let front = Self { span: Some(span), body_start, entries };
        match front.duplicate_key() {
            None => Ok(front),
            Some(key) => {
                let line = front
                    .key_lines(text)
                    .iter()
                    .rfind(|lines| same_key(lines.key, key))
                    .map_or(1, |lines| line_at(text, lines.span.start));
                Err(Problem::new(
                    "DUPLICATE_KEY",
                    line,
                    format!("the key `{key}` appears twice"),
                    "Keep one of them.",
                ))
            }
        }
    }

    pub fn is_toml(&self, text: &str) -> bool {
        self.span.as_ref().is_some_and(|span| is_toml_from(text, span.start))
    }

    fn duplicate_key(&self) -> Option<&str> {
        let mut seen = foldhash::HashSet::default();
        let mut keys = self.entries.iter().map(|(key, _)| key.as_str());
        keys.find(|key| !seen.insert(super::keys::find(key).map_or(*key, |known| known.name)))
    }

    /// The position of `key`: as it is spelt, else as a person might have spelt one of galpi's.
    pub fn position(&self, key: &str) -> Option<usize> {
        let is_ours = super::keys::KEYS.iter().any(|known| known.name == key);
        self.entries.iter().position(|(name, _)| name == key || (is_ours && same_key(name, key)))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.position(key).map(|index| &self.entries[index].1)
    }

    /// Where `key` starts, under that name or else another, and where its value stands.
    pub fn place_of(&self, text: &str, key: &str) -> Option<(usize, Range<usize>)> {
        let all = self.key_lines(text);
        let named = |name: &str| all.iter().find(|lines| same_key(lines.key, name));
        let lines = named(key).or_else(|| synonyms::of(key).find_map(named))?;
        let value = text[lines.value_start..lines.span.end].trim_start();
        let start = lines.span.end - value.len();
        Some((lines.span.start, start..start + value.trim_end().len()))
    }

    /// Where the whole value of galpi's `key` stands, under `name`, if YAML takes some of it for a
    /// comment: `Fix issue #12`, or `#rye #wheat`. What follows `# ` is a comment here too.
    pub fn uncut(&self, text: &str, key: &str, name: &str) -> Option<Range<usize>> {
        let is_words = matches!(key, "title" | "blocked_reason" | "tags");
        let is_reference = matches!(key, "depends_on" | "parent");
        if !(is_words || is_reference) || !text[self.span.clone()?].contains('#') || self.is_toml(text) {
            return None;
        }
        let (_, place) = self.place_of(text, name)?;
        let written = &text[place.clone()];
        let whole = written.split(" # ").next().unwrap_or_default().trim_end_matches(" #").trim_end();
        let is_plain = !written.contains('\n') && !written.starts_with(['"', '\'', '[', '{', '|', '>']);
        let is_cut = match whole.strip_prefix('#') {
            Some(rest) if is_reference => rest.starts_with(|c: char| c.is_ascii_digit()),
            Some(rest) => rest.starts_with(|c: char| !c.is_whitespace()),
            None => is_words && (whole.contains(" #") || whole.contains("\t#")),
        };
        (is_plain && is_cut).then(|| place.start..place.start + whole.len())
    }

    pub fn key_lines<'a>(&self, text: &'a str) -> Vec<KeyLines<'a>> {
        self.span.clone().map_or_else(Vec::new, |span| key_lines(text, span))
    }
}

/// `source` with the quotes that people leave out of `[[A]], [[B]]` and `[#a, #b]`.
fn with_quotes_added(source: &str) -> String {
    let mended = |line: &str| {
        let content = line.trim_start();
        let after_mark = content.strip_prefix("- ").or_else(|| Some(&content[split_key(content)?.1..]))?;
        let (start, value) = (&line[..line.len() - after_mark.len()], after_mark.trim());
        let inside = value.strip_prefix('[').filter(|_| yaml::parse(value).is_err())?;
        let quoted = if (inside.starts_with('[') && inside.contains("]]")) || inside.contains("](") {
            Node::from(value)
        } else {
            let items = inside.strip_suffix(']').filter(|items| !items.contains(['"', '\'', '[', '{']))?;
            let items: Vec<&str> = items.split(',').map(str::trim).collect();
            items.iter().any(|item| item.starts_with('#')).then(|| Node::list(items))?
        };
        Some(format!("{start} {}", quoted.inline(false)))
    };
    source.lines().map(|line| mended(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

/// Hugo also takes a JSON object at the top of a file for front matter.
pub fn opens_with_json(text: &str) -> bool {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    text.trim_start().starts_with('{') && values.next().is_some_and(|first| first.is_ok())
}

pub fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// Goes by indentation alone, so that it also serves text that isn't valid YAML. Comments and
/// blank lines after a value belong to no key.
pub fn key_lines(text: &str, span: Range<usize>) -> Vec<KeyLines<'_>> {
    if is_toml_from(text, span.start) {
        return toml_front::key_lines(text, span);
    }
    let source = &text[span.clone()];
    let indent = source.lines().find(|line| is_content(line)).map_or(0, |line| indent_of(line).len());
    let mut keys: Vec<KeyLines<'_>> = Vec::new();
    let mut in_block_scalar = false;
    for (offset, line) in lines_with_offsets(source) {
        let (start, depth) = (span.start + offset, indent_of(line).len());
        if let Some((key, after_colon)) = split_key(&line[depth..]).filter(|_| depth == indent) {
            in_block_scalar = line[depth + after_colon..].trim_start().starts_with(['|', '>']);
            keys.push(KeyLines {
                key,
                span: start..start + line.len(),
                value_start: start + depth + after_colon,
            });
        } else if let Some(last) = keys.last_mut()
            && (is_content(line) || (in_block_scalar && depth > indent))
        {
            last.span.end = start + line.len();
        }
    }
    keys
}

/// The key that `line` starts with, and the offset after its colon.
fn split_key(line: &str) -> Option<(&str, usize)> {
    if line.starts_with(['#', '[', '{', ']', '}']) || line.starts_with("- ") {
        return None;
    }
    let quoted = line.chars().next().filter(|c| matches!(c, '"' | '\''));
    let from = quoted.and_then(|quote| line[1..].find(quote)).map_or(0, |end| end + 1);
    let colon = line
        .match_indices(':')
        .map(|(at, _)| at)
        .find(|&at| at >= from && line[at + 1..].chars().next().is_none_or(char::is_whitespace))?;
    Some((line[..colon].trim_end().trim_matches(['"', '\'']), colon + 1))
}

fn starts_with_known_key(source: &str) -> bool {
    let first = source.lines().find(|line| is_content(line)).unwrap_or_default();
    first.split_once([':', '=']).is_some_and(|(key, _)| {
        let is_gate = synonyms::meant(super::Kind::Task, key.trim())
            .is_some_and(|key| super::hidden_gates::is_gate(key.name));
        is_gate || super::keys::find(key.trim()).is_some()
    })
}

/// Tells front matter with a mistake in it from prose between two rules.
fn is_meant_as_keys(source: &str) -> bool {
    let first = source.lines().next().and_then(split_key);
    first.is_some_and(|(key, _)| !key.contains(' ')) || source.lines().any(starts_with_known_key)
}
