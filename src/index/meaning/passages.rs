//! Cutting a record into the passages that get a vector each.

use std::cmp::Reverse;

use xxhash_rust::xxh3::xxh3_64;

use crate::index::SearchableText;
use crate::record::Head;
use crate::record::name::{composed, file_stem};

/// In tokens. They are estimated, so that a passage is known without the model.
const LONGEST: f32 = 200.0;
const SHORTEST: f32 = 120.0;
const MAX_TITLE_BYTES: usize = 300;

pub struct Passage {
    /// Where it starts in the record's body.
    pub offset: usize,
    /// What the model reads: the title, then the passage.
    pub text: String,
}

/// How good a place is for a passage to start, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    Anywhere,
    Word,
    Sentence,
    Line,
    Paragraph,
    Heading,
}

pub fn of(record: &Head, text: &SearchableText) -> Vec<Passage> {
    let title = &record.title[..record.title.floor_char_boundary(MAX_TITLE_BYTES)];
    // A file's name goes in the first passage alone, so that renaming it leaves the others as they are.
    let is_file_name = record.title == composed(file_stem(&record.path));
    let body = text.body();
    let (mut passages, mut start) = (Vec::new(), body.len() - body.trim_start().len());
    while start < body.len() || passages.is_empty() {
        let end = start + first_length(&body[start..]);
        let title = if is_file_name && !passages.is_empty() { "" } else { title };
        let text = format!("{title}\n{}", without_addresses(&body[start..end])).trim().to_owned();
        passages.push(Passage { offset: start, text });
        start = body.len() - body[end..].trim_start().len();
    }
    passages
}

/// A link's label says what it means. Its address takes many tokens, and changes with a move.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("](");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(')').filter(|(address, _)| !address.contains(char::is_whitespace)) {
            Some((_, rest)) => kept.extend(["]", rest]),
            None => kept.extend(["](", part]),
        }
    }
    kept
}

/// Of equally good breaks, the text after them chooses, and not their distance from the start. So
/// after an edit the passages soon end where they did before, and keep their vectors.
fn first_length(text: &str) -> usize {
    let (mut tokens, mut best) = (0.0, None);
    for (at, character) in text.char_indices() {
        if tokens >= SHORTEST && !character.is_whitespace() {
            let next = &text.as_bytes()[at..text.len().min(at + 24)];
            best = best.max(Some((break_at(text, at), Reverse(xxh3_64(next)), at)));
        }
        tokens += estimated_tokens(character);
        if let Some((.., end)) = best.filter(|_| tokens > LONGEST) {
            return end;
        }
    }
    text.len()
}

fn break_at(text: &str, at: usize) -> Break {
    let before = &text[..at];
    let last = before.trim_end();
    let line_ends = before[last.len()..].bytes().filter(|byte| *byte == b'\n').count();
    let is_after_space = last.len() < at;
    if line_ends > 0 && text[at..].starts_with('#') {
        Break::Heading
    } else if line_ends > 1 {
        Break::Paragraph
    } else if line_ends > 0 {
        Break::Line
    } else if last.ends_with(['。', '！', '？']) || (is_after_space && last.ends_with(['.', '!', '?'])) {
        Break::Sentence
    } else if is_after_space {
        Break::Word
    } else {
        Break::Anywhere
    }
}

fn estimated_tokens(character: char) -> f32 {
    match character {
        _ if character.is_whitespace() => 0.0,
        '!'..='@' | '['..='`' | '{'..='~' => 0.8,
        // Alphabets, from Latin to Thai.
        ..'\u{1100}' => 0.28,
        _ => 0.7,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(mut text: &str) -> Vec<&str> {
        let mut passages = Vec::new();
        while !text.is_empty() {
            let (passage, rest) = text.split_at(first_length(text));
            passages.push(passage);
            text = rest;
        }
        passages
    }

    #[test]
    fn a_link_is_read_without_its_address() {
        assert_eq!(
            without_addresses("See [rye](../a.md), f[0](a, b) and ]("),
            "See [rye], f[0](a, b) and ]("
        );
    }

    #[test]
    fn text_without_any_break_is_cut_too() {
        for text in ["가".repeat(3000), "x".repeat(9000), "word ".repeat(2000)] {
            let passages = cut(&text);
            let tokens = |passage: &str| passage.chars().map(estimated_tokens).sum::<f32>();
            assert!(passages.iter().all(|passage| tokens(passage) <= LONGEST + 1.0));
            assert_eq!(passages.concat(), text);
        }
    }

    #[test]
    fn a_line_added_at_the_top_leaves_most_passages_as_they_were() {
        let text: String =
            (0..400).map(|number| format!("Item {number} is on the list for today\n")).collect();
        let edited = format!("A new line, which is a good deal longer than any of the others are\n{text}");
        let (before, after) = (cut(&text), cut(&edited));
        assert!(before.len() > 20);
        assert!(after.iter().filter(|passage| !before.contains(passage)).count() <= 3);
    }
}
