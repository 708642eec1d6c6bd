//! Turning text into search terms, the same way for records and for queries.
//!
//! English words are stemmed, and identifiers also give their parts. Korean, Chinese and Japanese
//! need no dictionary: they give each pair of neighbouring characters, and single characters
//! where one can be a word.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are data, such as base64, and are known by their start.
const MAX_TERM_BYTES: usize = 64;
const MAX_CACHED_STEMS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A word of a script that is written with spaces.
    Word,
    /// One Korean, Chinese or Japanese character. The next of its run, if any, is `next_bytes` long.
    Character { starts_run: bool, next_bytes: u8 },
}

/// What takes one position in a text.
#[derive(Debug, Clone)]
pub struct Unit {
    pub span: Range<usize>,
    pub shape: Shape,
}

/// What a term is to its unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Whole,
    /// `open` and `index`, of `openIndex`.
    Part,
    Pair,
    Single,
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7a3}' | '\u{3131}'..='\u{318e}')
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}' | '\u{3400}'..='\u{4dbf}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' | '々')
}

fn is_cjk(c: char) -> bool {
    is_hangul(c) || is_han(c) || matches!(c, '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30fa}' | 'ー')
}

fn is_word_character(c: char) -> bool {
    !is_cjk(c)
        && (c.is_alphanumeric()
            || (is_combining_mark(c) && !matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}')))
}

/// The units of a text in composed form (NFC).
pub struct Units<'a> {
    text: &'a str,
    at: usize,
    in_run: bool,
}

pub fn units(text: &str) -> Units<'_> {
    Units { text, at: 0, in_run: false }
}

impl Iterator for Units<'_> {
    type Item = Unit;

    fn next(&mut self) -> Option<Unit> {
        let bytes = self.text.as_bytes();
        let start = loop {
            let byte = *bytes.get(self.at)?;
            if byte.is_ascii_alphanumeric() {
                break self.at;
            } else if byte.is_ascii() {
                self.at += 1;
                continue;
            }
            let mut rest = self.text[self.at..].chars();
            let (c, start) = (rest.next()?, self.at);
            if is_word_character(c) {
                break start;
            }
            self.at += c.len_utf8();
            if is_cjk(c) {
                let next_bytes =
                    rest.next().filter(|next| is_cjk(*next)).map_or(0, |next| next.len_utf8() as u8);
                let starts_run = !std::mem::replace(&mut self.in_run, next_bytes > 0);
                return Some(Unit {
                    span: start..self.at,
                    shape: Shape::Character { starts_run, next_bytes },
                });
            }
        };
        while let Some(&byte) = bytes.get(self.at) {
            if byte.is_ascii_alphanumeric() {
                self.at += 1;
            } else if let Some(c) = (!byte.is_ascii())
                .then(|| self.text[self.at..].chars().next())
                .flatten()
                .filter(|c| is_word_character(*c))
            {
                self.at += c.len_utf8();
            } else {
                break;
            }
        }
        Some(Unit { span: start..self.at, shape: Shape::Word })
    }
}

/// A word in lower case, without accents or full-width forms.
pub fn plain_form(word: &str) -> String {
    let mut plain = if word.is_ascii() {
        word.to_ascii_lowercase()
    } else {
        word.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc().collect::<String>().to_lowercase()
    };
    plain.truncate(plain.floor_char_boundary(MAX_TERM_BYTES));
    plain
}

pub fn stem(word: &str) -> String {
    let plain = plain_form(word);
    if plain.len() > 2 && plain.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::new(Algorithm::English).stem(&plain).into_owned()
    } else {
        plain
    }
}

/// The parts of `openIndex`, `HTTPServer` or `base64Encode`. None if the word is of one piece.
fn parts(word: &str) -> Vec<Range<usize>> {
    let bytes = word.as_bytes();
    let starts_part = |at: &usize| {
        let lower_follows = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase) && &bytes[at + 1..] != b"s";
        bytes[*at].is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase()
                || (lower_follows && bytes[at - 1].is_ascii_alphanumeric()))
    };
    let cuts: Vec<usize> = (1..bytes.len()).filter(starts_part).collect();
    if cuts.is_empty() || word.len() > MAX_TERM_BYTES {
        return Vec::new();
    }
    std::iter::once(0)
        .chain(cuts.iter().copied())
        .zip(cuts.iter().copied().chain([word.len()]))
        .map(|(start, end)| start..end)
        .collect()
}

/// A word's terms, each with its place in the word.
type WordTerms = Box<[(Box<str>, Range<usize>)]>;

/// Remembers the terms of each word, since stemming costs more than all the rest of indexing.
#[derive(Clone, Default)]
pub struct Analyzer {
    words: foldhash::HashMap<Box<str>, WordTerms>,
}

impl Analyzer {
    /// Calls `emit` with each term of `unit`, and the place in `text` that the term stands for.
    pub fn terms(&mut self, text: &str, unit: &Unit, mut emit: impl FnMut(&str, Piece, Range<usize>)) {
        let (span, word) = (unit.span.clone(), &text[unit.span.clone()]);
        if let Shape::Character { starts_run, next_bytes } = unit.shape {
            if next_bytes > 0 {
                let pair = span.start..span.end + usize::from(next_bytes);
                emit(&text[pair.clone()], Piece::Pair, pair);
            }
            // A Korean word of one syllable is followed by its particle; any Han character may be a word.
            if starts_run || word.starts_with(is_han) {
                emit(word, Piece::Single, span);
            }
            return;
        }
        let mut emit_all = |terms: &WordTerms| {
            for (index, (term, place)) in terms.iter().enumerate() {
                emit(
                    term,
                    if index == 0 { Piece::Whole } else { Piece::Part },
                    span.start + place.start..span.start + place.end,
                );
            }
        };
        if let Some(terms) = self.words.get(word) {
            return emit_all(terms);
        }
        let terms: WordTerms = std::iter::once(0..word.len())
            .chain(parts(word))
            .map(|place| (stem(&word[place.clone()]).into(), place))
            .collect();
        emit_all(&terms);
        if self.words.len() < MAX_CACHED_STEMS && word.len() <= MAX_TERM_BYTES {
            self.words.insert(word.into(), terms);
        }
    }
}
