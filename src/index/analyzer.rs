//! Turning text into search terms, the same way for records and for queries.
//!
//! English words are stemmed, and identifiers also give their parts. Korean and the scripts that
//! are written without spaces need no dictionary: they give each pair of neighbouring characters,
//! and single characters where one can be a word.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};

use super::letters::{Class, class, folded, is_flag_half, is_han, is_plain_cjk, is_unspaced_alphabet};

/// Longer words are data, such as base64, and are known by their start.
const MAX_TERM_BYTES: usize = 64;
const MAX_CACHED_STEMS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A word of a script that is written with spaces, or an emoji.
    Word,
    /// One character of another script, with its marks. The next of its run, if any, is `next_bytes` long.
    Character { starts_run: bool, next_bytes: usize },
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

/// The units of a text in composed form (NFC).
pub struct Units<'a> {
    text: &'a str,
    at: usize,
    in_run: bool,
}

pub fn units(text: &str) -> Units<'_> {
    Units { text, at: 0, in_run: false }
}

impl Units<'_> {
    fn char_at(&self, at: usize) -> Option<char> {
        self.text[at..].chars().next()
    }

    /// Where the marks that start at `at` end.
    fn after_marks(&self, at: usize) -> usize {
        self.text.len() - self.text[at..].trim_start_matches(|c| class(c) == Class::Mark).len()
    }

    fn word(&mut self, start: usize) -> Unit {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            if byte.is_ascii_alphanumeric() {
                self.at += 1;
            } else if byte.is_ascii() {
                break;
            } else if let Some(c) = self.char_at(self.at)
                && matches!(class(c), Class::Spaced | Class::Mark)
            {
                self.at += c.len_utf8();
            } else {
                break;
            }
        }
        if matches!(bytes.get(self.at), Some(b'#' | b'+' | 0xef)) {
            self.at += name_suffix(&self.text[start..self.at], &self.text[self.at..]);
        }
        Unit { span: start..self.at, shape: Shape::Word }
    }

    fn character(&mut self, start: usize) -> Unit {
        self.at = self.after_marks(self.at);
        let next = self.char_at(self.at).filter(|next| class(*next) == Class::Unspaced);
        let next_bytes = next.map_or(0, |next| self.after_marks(self.at + next.len_utf8()) - self.at);
        let starts_run = !std::mem::replace(&mut self.in_run, next_bytes > 0);
        Unit { span: start..self.at, shape: Shape::Character { starts_run, next_bytes } }
    }

    fn sign(&mut self, start: usize, sign: char) -> Unit {
        if let Some(next) = self.char_at(self.at).filter(|next| is_flag_half(sign) && is_flag_half(*next)) {
            self.at += next.len_utf8();
        }
        self.at = self.after_marks(self.at);
        Unit { span: start..self.at, shape: Shape::Word }
    }
}

impl Iterator for Units<'_> {
    type Item = Unit;

    fn next(&mut self) -> Option<Unit> {
        loop {
            let (start, byte) = (self.at, *self.text.as_bytes().get(self.at)?);
            if byte.is_ascii_alphanumeric() {
                return Some(self.word(start));
            } else if byte.is_ascii() {
                self.at += 1;
                continue;
            }
            let c = self.char_at(start)?;
            self.at += c.len_utf8();
            match class(c) {
                Class::Spaced => return Some(self.word(start)),
                Class::Unspaced => return Some(self.character(start)),
                Class::Sign => return Some(self.sign(start, c)),
                Class::Mark | Class::Separator => {}
            }
        }
    }
}

/// How many bytes of `rest` belong to the name, as in `C#` and `C++`.
fn name_suffix(word: &str, rest: &str) -> usize {
    let mut letters = word.chars();
    if !letters.next().is_some_and(char::is_alphabetic) || letters.next().is_some() {
        return 0;
    }
    let ends_name = |suffix: &&str| {
        rest.strip_prefix(*suffix).is_some_and(|after| !after.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    ["#", "++", "＃", "＋＋"].into_iter().find(ends_name).map_or(0, str::len)
}

/// A word as it is compared, before stemming.
pub fn plain_form(word: &str) -> String {
    let mut plain = folded(word);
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
            let mut emit_plain = |piece: Piece, place: Range<usize>| match &text[place.clone()] {
                written if written.chars().all(is_plain_cjk) => emit(written, piece, place),
                written => emit(&plain_form(written), piece, place),
            };
            if next_bytes > 0 {
                emit_plain(Piece::Pair, span.start..span.end + next_bytes);
            }
            // A Korean word of one syllable is followed by its particle. In Chinese and Thai, a word
            // of one character may stand anywhere.
            if starts_run || word.starts_with(|c| is_han(c) || is_unspaced_alphabet(c)) {
                emit_plain(Piece::Single, span);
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
