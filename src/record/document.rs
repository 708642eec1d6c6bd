//! A parsed file that can be edited in place. Each edit touches only its own lines, and is read
//! back and compared before it counts.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::front_matter::{FrontMatter, KeyLines, indent_of, opens_with_json};
use super::text::{Text, line_at, lines_with_offsets};
use super::yaml::{self, Node, scalar};
use super::{Kind, Problem, hidden_gates, toml_front};

#[derive(Debug, Clone)]
pub struct Document {
    text: Text,
    front: FrontMatter,
    /// Whether git's conflict markers in it are text like any other.
    allows_markers: bool,
}

impl Document {
    /// A message's text is never edited, so a conflict marker in it is one that was sent.
    pub fn parse(kind: Kind, text: Text) -> Result<Self, Box<(Text, Problem)>> {
        Self::parse_with(text, kind == Kind::Message)
    }

    /// For a file whose kind isn't known: whether it has a conflict is left to whoever reads it next.
    pub fn parse_any(text: Text) -> Option<Self> {
        Self::parse_with(text, true).ok()
    }

    fn parse_with(text: Text, allows_markers: bool) -> Result<Self, Box<(Text, Problem)>> {
        let mut problem = text.problem();
        if problem.is_none() && !allows_markers {
            problem = super::markdown::merge_conflict(&text.content);
        }
        let front = match problem {
            Some(problem) => Err(problem),
            None => FrontMatter::parse(&text.content)
                .map_err(|problem| problem.with_odd_space_named(&text.content)),
        };
        match front {
            Ok(front) => Ok(Self { text, front, allows_markers }),
            Err(problem) => {
                let problem = problem.placed_in(&text.content, &FrontMatter::default());
                Err(Box::new((text, problem)))
            }
        }
    }

    pub fn from_bytes(kind: Kind, bytes: &[u8]) -> Result<Self, Problem> {
        Self::parse(kind, Text::decode(bytes)).map_err(|failure| failure.1)
    }

    /// A new file. Keys whose value is null or an empty list are left out.
    pub fn compose(kind: Kind, entries: &[(&str, Node)], body: &str) -> Result<Self, Problem> {
        let is_given = |value: &Node| !matches!(value, Node::Null) && *value != Node::List(Vec::new());
        let front: String = entries
            .iter()
            .filter(|(_, value)| is_given(value))
            .map(|(key, value)| entry_lines("", key, value))
            .collect();
        let body =
            if body.is_empty() { String::new() } else { format!("\n{}\n", body.trim_end_matches('\n')) };
        Self::parse(kind, Text::new(format!("---\n{front}---\n{body}"))).map_err(|failure| failure.1)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.text.encode()
    }

    pub fn content(&self) -> &str {
        &self.text.content
    }

    pub fn front(&self) -> &FrontMatter {
        &self.front
    }

    pub fn body(&self) -> &str {
        &self.text.content[self.front.body_start..]
    }

    /// The line of the file on which the body starts.
    pub fn body_line(&self) -> usize {
        line_at(&self.text.content, self.front.body_start)
    }

    pub fn set(&mut self, key: &str, value: impl Into<Node>) -> Result<(), Problem> {
        let value = value.into();
        let mut expected = self.front.entries.clone();
        let (span, replacement) = match self.front.position(key) {
            Some(index) if expected[index].1 == value => return Ok(()),
            _ if self.front.is_toml(self.content()) => return self.edit_toml(key, Some(value)),
            None if self.front.span.is_none()
                && hidden_gates::has_front_matter_below_comment(self.content()) =>
            {
                let message = "a comment stands above the front matter, so its keys aren't read";
                return Err(Problem::new(
                    "INVALID_FRONT_MATTER",
                    1,
                    message,
                    "Move the comment to below it.",
                ));
            }
            None if self.front.span.is_none() && opens_with_json(self.content()) => {
                let message = "the front matter is JSON, which galpi neither reads nor edits";
                return Err(Problem::new("INVALID_FRONT_MATTER", 1, message, "Write it as YAML or TOML."));
            }
            Some(index) => {
                let lines = self.lines_of(index)?;
                let edit = (
                    lines.value_start..lines.span.end,
                    replaced_value(self.content(), &lines, &expected[index].1, &value),
                );
                expected[index].1 = value;
                edit
            }
            None => {
                let keys = self.front.key_lines(self.content());
                let lines = entry_lines(
                    keys.first().map_or("", |first| indent_of(&self.content()[first.span.clone()])),
                    key,
                    &value,
                );
                expected.push((key.to_owned(), value));
                match &self.front.span {
                    Some(span) => (span.end..span.end, lines),
                    None => (0..0, format!("---\n{lines}---\n")),
                }
            }
        };
        let body = self.body().to_owned();
        self.splice(span, &replacement, &expected, &body)
    }

    pub fn remove(&mut self, key: &str) -> Result<(), Problem> {
        let Some(index) = self.front.position(key) else { return Ok(()) };
        if self.front.is_toml(self.content()) {
            return self.edit_toml(key, None);
        }
        let mut expected = self.front.entries.clone();
        expected.remove(index);
        let (span, body) = (self.lines_of(index)?.span, self.body().to_owned());
        self.splice(span, "", &expected, &body)
    }

    /// Changes the text of one key's value, such as a link in it.
    pub fn replace_in_front(&mut self, span: Range<usize>, replacement: &str) -> Result<(), Problem> {
        self.splice_if(span, replacement, |old, new| {
            let pairs = || old.front.entries.iter().zip(&new.front.entries);
            old.front.entries.len() == new.front.entries.len()
                && pairs().all(|(old, new)| old.0 == new.0)
                && pairs().filter(|(old, new)| old != new).count() <= 1
                && old.body() == new.body()
        })
    }

    /// A new key goes above the tables, so the order of the entries isn't compared.
    fn edit_toml(&mut self, key: &str, value: Option<Node>) -> Result<(), Problem> {
        let span = self.front.span.clone().unwrap_or_default();
        let name = self.front.position(key).map_or(key, |index| &self.front.entries[index].0).to_owned();
        let source = toml_front::edited(&self.content()[span.clone()], &name, value.as_ref());
        self.splice_if(span, &source.ok_or_else(|| unsafe_edit(1))?, |old, new| {
            let is_other = |entry: &&(String, Node)| entry.0 != name;
            old.front.entries.iter().filter(is_other).eq(new.front.entries.iter().filter(is_other))
                && new.front.get(&name) == value.as_ref()
                && old.body() == new.body()
        })
    }

    pub fn set_body(&mut self, body: &str) -> Result<(), Problem> {
        let (start, end) = (self.front.body_start, self.content().len());
        let lead = match self.front.span {
            Some(_) if !self.content()[..start].ends_with('\n') => "\n",
            // Empty front matter keeps a body that opens with a rule from being read as keys.
            None if FrontMatter::parse(body).map_or(true, |front| front.span.is_some()) => "---\n---\n",
            _ => "",
        };
        let expected = self.front.entries.clone();
        self.splice(start..end, &format!("{lead}{body}"), &expected, body)
    }

    fn lines_of(&self, index: usize) -> Result<KeyLines<'_>, Problem> {
        let key = &self.front.entries[index].0;
        self.front
            .key_lines(self.content())
            .into_iter()
            .find(|lines| lines.key == key)
            .ok_or_else(|| unsafe_edit(1))
    }

    fn splice(
        &mut self,
        span: Range<usize>,
        replacement: &str,
        entries: &[(String, Node)],
        body: &str,
    ) -> Result<(), Problem> {
        self.splice_if(span, replacement, |_, edited| {
            edited.front.entries == entries && edited.body() == body
        })
    }

    /// `is_as_meant` is given the document before and after.
    fn splice_if(
        &mut self,
        span: Range<usize>,
        replacement: &str,
        is_as_meant: impl FnOnce(&Self, &Self) -> bool,
    ) -> Result<(), Problem> {
        let line = line_at(self.content(), span.start);
        let mut text = self.text.clone();
        text.content.replace_range(span, replacement);
        let edited = Self::parse_with(text, self.allows_markers).map_err(|failure| {
            if failure.1.code == "INVALID_FRONT_MATTER" { unsafe_edit(line) } else { failure.1 }
        })?;
        if !is_as_meant(self, &edited) {
            return Err(unsafe_edit(line));
        }
        *self = edited;
        Ok(())
    }
}

fn unsafe_edit(line: usize) -> Problem {
    Problem::new(
        "UNSAFE_EDIT",
        line,
        "this key can't be changed without changing something else",
        "Write the front matter with one key on each line and no anchors, or make the change in an editor.",
    )
}

pub(super) fn entry_lines(indent: &str, key: &str, value: &Node) -> String {
    let start = format!("{indent}{}:", scalar(key, false));
    format!("{start}{}\n", after_colon(&start, value))
}

/// What follows `start`, a line up to its key's colon: on that line if it fits, else one item to a line.
fn after_colon(start: &str, value: &Node) -> String {
    let inline = format!(" {}", value.inline(false));
    let deeper = format!("{}  ", indent_of(start));
    let lines_of = |indent: &str, entries: &[(String, Node)]| {
        entries
            .iter()
            .map(|(key, value)| entry_lines(indent, key, value))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    let item_lines = |item: &Node| match item {
        Node::Map(entries) if !entries.is_empty() => {
            format!("\n{deeper}- {}", lines_of(&format!("{deeper}  "), entries).trim_start())
        }
        _ => format!("\n{deeper}- {}", item.inline(false)),
    };
    match value {
        _ if fits(start, &inline) => inline,
        Node::List(items) if !items.is_empty() => items.iter().map(item_lines).collect(),
        Node::Map(entries) if !entries.is_empty() => format!("\n{}", lines_of(&deeper, entries)),
        _ => inline,
    }
}

/// Prettier breaks up brackets that pass its width.
fn fits(start: &str, rest: &str) -> bool {
    start.width() + rest.width() <= 80
}

/// The new text from the key's colon to the end of its lines, in the manner of the old.
fn replaced_value(text: &str, lines: &KeyLines<'_>, old: &Node, new: &Node) -> String {
    let (start, written) =
        (&text[lines.span.start..lines.value_start], &text[lines.value_start..lines.span.end]);
    let is_tidy = |edited: &String| fits(start, edited.trim_end()) || edited.contains(" #");
    if let (Node::List(old_items), Node::List(new_items)) = (old, new)
        && let Some(edited) = edited_block_list(written, old_items, new_items)
            .or_else(|| edited_flow_list(written, old_items, new_items).filter(is_tidy))
    {
        return edited;
    }
    let (value, rest) = split_comment(written.split_inclusive('\n').next().unwrap_or_default());
    let gap = if value.trim().is_empty() { " " } else { &value[..value.len() - value.trim_start().len()] };
    let simple = new.text().filter(|text| !text.contains(|c| yaml::needs_escape(c) || "\"'\\".contains(c)));
    let replacement = match (value.trim_start().chars().next(), simple) {
        (Some(quote @ ('"' | '\'')), Some(text)) => format!("{gap}{quote}{text}{quote}"),
        (_, Some(_)) => format!("{gap}{}", new.inline(false)),
        _ => after_colon(start, new),
    };
    replacement + rest
}

/// Parts a line into its value and what trails it: spaces, a comment and the line end.
fn split_comment(line: &str) -> (&str, &str) {
    let whole = yaml::parse(line).ok();
    // In `[#a, #b]`, the marks are those of tags.
    if whole.is_none() && line.trim_end().ends_with(']') {
        return line.split_at(line.trim_end().len());
    }
    let mut marks = line.match_indices(" #").map(|(at, _)| at).take(16);
    let comment = marks.find(|&at| yaml::parse(&line[..at]).ok() == whole).unwrap_or(line.len());
    line.split_at(line[..comment].trim_end().len())
}

/// Keeps the line of each item that stays, with its comment, and adds lines for new items.
fn edited_block_list(written: &str, old: &[Node], new: &[Node]) -> Option<String> {
    let is_item = |offset: usize, line: &str| offset > 0 && line.trim_start().starts_with("- ");
    let items: Vec<&str> = lines_with_offsets(written)
        .filter(|(offset, line)| is_item(*offset, line))
        .map(|(_, line)| line)
        .collect();
    let is_simple = old.iter().all(|item| item.text().is_some());
    if items.len() != old.len() || new.is_empty() || !is_simple {
        return None;
    }
    let indent = indent_of(items.first()?);
    let mut old = old.iter();
    let mut wanted = new.iter().peekable();
    let mut edited = String::new();
    for (offset, line) in lines_with_offsets(written) {
        let stays =
            !is_item(offset, line) || old.next().is_some_and(|item| wanted.next_if_eq(&item).is_some());
        if stays {
            edited += line;
        }
    }
    edited.extend(wanted.map(|item| format!("{indent}- {}\n", item.inline(false))));
    Some(edited)
}

/// Keeps the spelling of each item that stays in a one-line `[a, "b"]`.
fn edited_flow_list(written: &str, old: &[Node], new: &[Node]) -> Option<String> {
    let (value, rest) = split_comment(written.split_inclusive('\n').next()?);
    let (gap, inner) = value.strip_suffix(']')?.split_once('[')?;
    let spellings: Vec<&str> = inner.split(',').map(str::trim).collect();
    if spellings.len() != old.len() {
        return None;
    }
    let identity = |item: &Node| item.text().map_or_else(|| item.inline(true), |text| scalar(text, true));
    let kept: foldhash::HashMap<String, &str> = old.iter().map(identity).zip(spellings).rev().collect();
    let spell =
        |item: &Node| kept.get(&identity(item)).map_or_else(|| item.inline(true), |kept| (*kept).to_owned());
    Some(format!("{gap}[{}]{rest}", new.iter().map(spell).collect::<Vec<_>>().join(", ")))
}
