//! What search needs to know of characters: which make words, and which differences don't count.

use icu_casemap::CaseMapper;
use icu_properties::props::{
    DefaultIgnorableCodePoint, EmojiModifier, ExtendedPictographic, GeneralCategory, LineBreak,
    RegionalIndicator, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use tantivy::tokenizer::{AsciiFoldingFilter, RawTokenizer, TokenFilter, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, is_combining_mark};

/// The combining class of the dot that adapts an Indic letter to a foreign sound.
const NUKTA: u8 = 7;
const TATWEEL: char = '\u{640}';
const ZERO_WIDTH_SPACE: char = '\u{200b}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A letter or digit of a script that is written with spaces.
    Spaced,
    /// A letter of a script that isn't, or of Korean, whose particles join their words.
    Unspaced,
    /// It belongs to the character before it: an accent, a vowel sign or a soft hyphen.
    Mark,
    /// A word by itself: an emoji, or a sign such as ㎏.
    Sign,
    Separator,
}

#[inline]
pub fn class(c: char) -> Class {
    match c {
        _ if c.is_ascii_alphanumeric() => Class::Spaced,
        _ if c.is_ascii() || c == ZERO_WIDTH_SPACE => Class::Separator,
        _ if is_plain_cjk(c) => Class::Unspaced,
        _ => class_by_table(c),
    }
}

#[inline(never)]
fn class_by_table(c: char) -> Class {
    match c {
        // Half-width katakana has its voicing as characters of their own.
        'ﾞ' | 'ﾟ' => Class::Mark,
        _ if is_combining_mark(c) || is_invisible(c) || is_skin_tone(c) => Class::Mark,
        // Text from a PDF often has a radical in place of the character that looks like it.
        '\u{2f00}'..='\u{2fd5}' => Class::Unspaced,
        _ if c.is_alphabetic() && is_unspaced(c) => Class::Unspaced,
        _ if c.is_alphanumeric() => Class::Spaced,
        _ if is_emoji(c) || stands_for_letters(c) => Class::Sign,
        _ => Class::Separator,
    }
}

/// The bulk of Korean, Chinese and Japanese text, which needs no folding and no table.
#[inline]
pub fn is_plain_cjk(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7a3}' | '\u{4e00}'..='\u{9fff}' | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30fa}' | 'ー')
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7a3}' | '\u{3131}'..='\u{318e}')
}

#[inline]
pub fn is_han(c: char) -> bool {
    !is_hangul(c) && script(c) == Script::Han
}

/// Thai, Khmer and their like: no spaces, and a letter is a sound, not a syllable or a word.
#[inline]
pub fn is_unspaced_alphabet(c: char) -> bool {
    !is_plain_cjk(c)
        && matches!(
            CodePointMapData::<LineBreak>::new().get(c),
            LineBreak::ComplexContext | LineBreak::Aksara | LineBreak::AksaraPrebase | LineBreak::AksaraStart
        )
}

/// Two of these make a flag.
pub fn is_flag_half(c: char) -> bool {
    CodePointSetData::new::<RegionalIndicator>().contains(c)
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

fn is_unspaced(c: char) -> bool {
    use Script as S;
    let by_syllable = [S::Han, S::Hangul, S::Hiragana, S::Katakana, S::Bopomofo, S::Yi, S::Nushu, S::Tangut];
    c == 'ｰ' || by_syllable.contains(&script(c)) || is_unspaced_alphabet(c)
}

fn is_emoji(c: char) -> bool {
    CodePointSetData::new::<ExtendedPictographic>().contains(c) || is_flag_half(c)
}

fn is_skin_tone(c: char) -> bool {
    CodePointSetData::new::<EmojiModifier>().contains(c)
}

fn is_invisible(c: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

fn stands_for_letters(c: char) -> bool {
    CodePointMapData::<GeneralCategory>::new().get(c) == GeneralCategory::OtherSymbol
        && c.nfkd().any(char::is_alphanumeric)
}

/// Whether writers leave the mark out at will. The vowel signs of Indic scripts and of Thai, and
/// the voicing of kana, make another word.
fn is_optional(c: char) -> bool {
    use Script as S;
    if !is_combining_mark(c) {
        return c == TATWEEL || is_invisible(c) || is_skin_tone(c);
    }
    let with_optional_marks = [S::Inherited, S::Cyrillic, S::Greek, S::Hebrew, S::Arabic, S::Syriac];
    let is_voicing = matches!(c, '\u{3099}' | '\u{309a}');
    !is_voicing && (with_optional_marks.contains(&script(c)) || canonical_combining_class(c) == NUKTA)
}

/// `word` without case, width, compatibility forms, accents and optional marks.
pub fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let decomposed: String = word.nfkd().filter(|c| !is_optional(*c)).collect();
    // The compatibility form of ㈜ has brackets.
    let caseless = CaseMapper::new().fold_string(decomposed.trim_matches(['(', ')']));
    let composed: String = caseless.nfc().collect();
    if composed.chars().any(|c| !c.is_ascii() && script(c) == Script::Latin) {
        without_strokes(&composed)
    } else {
        composed
    }
}

/// Unicode doesn't take ø, ł, đ or the Turkish ı apart.
fn without_strokes(word: &str) -> String {
    let mut tokenizer = AsciiFoldingFilter.transform(RawTokenizer::default());
    let mut stream = tokenizer.token_stream(word);
    stream.next().map_or_else(|| word.to_owned(), |token| token.text.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::folded;

    #[test]
    fn spellings_of_one_word_fold_alike() {
        for (one, other) in [
            ("Işık", "IŞIK"),
            ("İzmir", "izmir"),
            ("Straße", "STRASSE"),
            ("Łódź", "lodz"),
            ("Søren", "soren"),
            ("Đường", "duong"),
            ("ΟΔΟΣ", "οδός"),
            ("ёлка", "Елка"),
            ("שָׁלוֹם", "שלום"),
            ("كَتَبَ", "كتـب"),
            ("ﬁle", "ＦＩＬＥ"),
            ("ﾊﾞ", "バ"),
            ("co\u{ad}operate", "cooperate"),
            ("👍🏽", "👍"),
            ("❤\u{fe0f}", "❤"),
        ] {
            assert_eq!(folded(one), folded(other));
        }
    }

    #[test]
    fn marks_that_make_another_word_stay() {
        for (one, other) in [("バ", "ハ"), ("काम", "कम"), ("कुल", "कल"), ("ป่า", "ปา")]
        {
            assert_ne!(folded(one), folded(other));
        }
    }
}
