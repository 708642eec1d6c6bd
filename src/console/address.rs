//! The console's own addresses.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const UNSAFE_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, UNSAFE_IN_URLS).to_string()
}

pub fn of_record(name: &str) -> String {
    format!("/show?id={}", encoded(name))
}

/// `part` is what follows the `#` of a link.
pub fn of_part(name: &str, part: &str) -> String {
    format!("{}&at={}#here", of_record(name), encoded(part))
}

pub fn of_search(words: &str) -> String {
    format!("/search?q={}", encoded(words))
}
