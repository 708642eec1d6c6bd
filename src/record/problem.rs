//! A defect in a file, with its place and its remedy.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::front_matter::FrontMatter;
use super::text::{line_at, lines_with_offsets};
use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub path: String,
    pub line: usize,
    /// Bytes of the file's text, as UTF-8 with LF line ends. A folder or a whole file has none.
    pub span: Option<Range<usize>>,
    /// The front matter key whose value is at fault.
    pub key: Option<String>,
    pub message: String,
    pub hint: String,
}

impl Problem {
    pub fn new(code: &str, line: usize, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            path: String::new(),
            line,
            span: None,
            key: None,
            message: message.into(),
            hint: hint.into(),
        }
    }

    /// An error that a command would give, as a finding about a file.
    pub fn from_error(error: Error) -> Self {
        Self::new(error.code, 1, error.message, error.hint.to_string())
    }

    pub fn about_key(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }

    /// Gives it a span in `text`, the whole file: that of its key's value, else of its line.
    pub fn placed_in(mut self, text: &str, front: &FrontMatter) -> Self {
        if let Some((key_start, value)) = self.key.as_ref().and_then(|key| front.place_of(text, key)) {
            self.line = line_at(text, key_start);
            self.span = Some(self.item_in(text, value));
        } else if self.span.is_none() {
            let line = lines_with_offsets(text).nth(self.line.saturating_sub(1));
            self.span = line.map(|(start, line)| start..start + line.trim_end().len());
        }
        self
    }

    /// Of a value that is a list, the item that the message quotes.
    fn item_in(&self, text: &str, value: Range<usize>) -> Range<usize> {
        let is_apart =
            |beside: Option<char>| beside.is_none_or(|c| c.is_whitespace() || "[],\"'".contains(c));
        let (written, quoted) = (&text[value.clone()], self.message.split('`').nth(1).unwrap_or_default());
        let is_whole = |at: &usize| {
            is_apart(written[..*at].chars().next_back())
                && is_apart(written[at + quoted.len()..].chars().next())
        };
        let found =
            written.match_indices(quoted).map(|(at, _)| at).find(is_whole).filter(|_| !quoted.is_empty());
        found.map_or(value.clone(), |at| value.start + at..value.start + at + quoted.len())
    }

    /// Names a cause that can't be seen: a wide or no-break space on the line, or on the one above,
    /// where a parser may have passed it. `text` is the whole file.
    pub fn with_odd_space_named(mut self, text: &str) -> Self {
        let near = text.lines().zip(1..).take(self.line).skip(self.line.saturating_sub(2));
        if let Some((_, line)) = near.filter(|(line, _)| line.contains(['\u{a0}', '\u{3000}'])).last() {
            self.hint =
                format!("Line {line} holds a no-break or full-width space: type a plain one. {}", self.hint);
        }
        self
    }

    pub fn at(mut self, path: &str) -> Self {
        path.clone_into(&mut self.path);
        self
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}. {}", self.path, self.line, self.message, self.hint)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let code = if problem.code == "MERGE_CONFLICT" { "MERGE_CONFLICT" } else { "BROKEN_FILE" };
        Error::refused(code, format!("{}:{}: {}", problem.path, problem.line, problem.message))
            .hint(&problem.hint)
            .detail("path", &problem.path)
            .detail("line", problem.line)
            .detail("reason", &problem.message)
    }
}
