//! A file's text, remembering how it was saved so that it can be saved the same way.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Problem;

#[derive(Debug, Clone)]
pub struct Text {
    /// Lines end in LF, unless the file mixes line ends: those stay as they are.
    pub content: String,
    encoding: &'static Encoding,
    has_bom: bool,
    line_end: &'static str,
    lossy: bool,
}

impl Text {
    pub fn new(content: String) -> Self {
        Self { content, encoding: UTF_8, has_bom: false, line_end: "\n", lossy: false }
    }

    pub fn decode(bytes: &[u8]) -> Self {
        let (content, encoding, lossy) = UTF_8.decode(bytes);
        let line_end = uniform_line_end(&content);
        let content = if line_end == "\n" { content.into_owned() } else { content.replace(line_end, "\n") };
        Self { content, encoding, has_bom: Encoding::for_bom(bytes).is_some(), line_end, lossy }
    }

    /// Why the text doesn't stand for the file's bytes, if it doesn't.
    pub fn problem(&self) -> Option<Problem> {
        let (offset, message) = if self.lossy {
            let message = format!(
                "the file isn't valid {}; it may be saved as CP949 (EUC-KR) or another legacy encoding",
                self.encoding.name()
            );
            (self.content.find('\u{fffd}').unwrap_or(0), message)
        } else {
            (
                memchr::memchr(0, self.content.as_bytes())?,
                "the file holds NUL bytes; it is binary, or UTF-16 without a byte order mark".to_owned(),
            )
        };
        Some(Problem::new(
            "INVALID_ENCODING",
            line_at(&self.content, offset),
            message,
            "Save it again as UTF-8.",
        ))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut text = String::from(if self.has_bom { "\u{feff}" } else { "" });
        text += &self.content.replace('\n', self.line_end);
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

fn uniform_line_end(text: &str) -> &'static str {
    let bytes = text.as_bytes();
    if memchr::memchr(b'\r', bytes).is_none() {
        "\n"
    } else if memchr::memchr(b'\n', bytes).is_none() {
        "\r"
    } else if memchr::memchr_iter(b'\n', bytes).all(|at| at > 0 && bytes[at - 1] == b'\r') {
        "\r\n"
    } else {
        "\n"
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `text` with every kind of line end turned into LF.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The number, from 1, of the line that holds byte `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// Each line with its end, and the offset where it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `bytes` bytes of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let kept = &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))];
    let at_word = kept.rfind(' ').filter(|at| kept.len() - at < 16).map_or(kept, |at| &kept[..at]);
    format!("{}…", at_word.trim_end()).into()
}

/// Whether a terminal would act on `c` rather than show it. Line ends and tabs are harmless.
fn is_obeyed(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with nothing left that a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_obeyed) {
        text.replace("\r\n", "\n").replace(is_obeyed, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// "1 task", "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "criterion") => format!("{number} criteria"),
        (_, _) if noun.ends_with("ry") || noun.ends_with("cy") => {
            format!("{number} {}ies", &noun[..noun.len() - 1])
        }
        _ => format!("{number} {noun}s"),
    }
}

/// The end of `text` in at most `bytes`.
pub fn last_bytes(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The same, from the start of a line unless the last is longer.
pub fn last_lines(text: &str, bytes: usize) -> &str {
    let end = last_bytes(text, bytes);
    if end.len() == text.len() { text } else { end.split_once('\n').map_or(end, |(_, lines)| lines) }
}

/// The first `most` items, then how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

/// `value` as JSON that is safe to print: the controls that JSON lets through are escaped too.
pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).expect("results are plain data");
    if !json.contains(is_obeyed) {
        return json;
    }
    json.chars()
        .map(|c| if is_obeyed(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() })
        .collect()
}
