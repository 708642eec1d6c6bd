//! A text with LF line ends, and the editor's way of counting places in it.

use std::ops::Range as Span;

use serde::{Deserialize, Serialize};

use crate::record::text::with_lf;

#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone)]
pub struct Lines {
    pub text: String,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl Lines {
    /// Lines and columns are the same whatever the line ends were.
    pub fn new(text: &str, encoding: Encoding) -> Self {
        let text = with_lf(text.trim_start_matches('\u{feff}')).into_owned();
        let starts =
            [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect();
        Self { text, starts, encoding }
    }

    /// A place past the end of its line or of the text is that end, and one inside a character its start.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line) else { return self.text.len() };
        let mut units = 0;
        let mut is_past = |character: char| {
            units += self.encoding.width(character);
            character == '\n' || units > position.character
        };
        self.text[start..]
            .char_indices()
            .find(|(_, character)| is_past(*character))
            .map_or(self.text.len(), |(at, _)| start + at)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        Position {
            line,
            character: self.text[self.starts[line]..offset]
                .chars()
                .map(|character| self.encoding.width(character))
                .sum(),
        }
    }

    pub fn span(&self, range: Range) -> Span<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    pub fn range(&self, span: &Span<usize>) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    pub fn edited(&self, range: Option<Range>, new: &str) -> Self {
        let span = range.map_or(0..self.text.len(), |range| self.span(range));
        Self::new(&[&self.text[..span.start], &with_lf(new), &self.text[span.end..]].concat(), self.encoding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hangul_and_emoji_are_counted_as_the_editor_counts() {
        for (encoding, character) in [(Encoding::Utf8, 7), (Encoding::Utf16, 3)] {
            let lines = Lines::new("a\r\n한😀x\r\n", encoding);
            let (offset, position) = (lines.text.find('x').unwrap(), Position { line: 1, character });
            assert_eq!((lines.offset(position), lines.position(offset)), (offset, position));
            assert_eq!(lines.offset(Position { line: 1, character: character - 1 }), offset - 4);
            assert_eq!(lines.offset(Position { line: 0, character: 99 }), 1);
            assert_eq!(lines.offset(Position { line: 99, character: 0 }), lines.text.len());
        }
    }
}
