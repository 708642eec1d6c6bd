//! Spelling a link to another path in the form in which it was written.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::record::link::Link;
use crate::record::name::{fold, join_path, markdown_stem, relative_path};

/// What would end or confuse a Markdown link's destination.
const ESCAPED_IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'%').add(b'#');

fn without_extension(path: &str) -> &str {
    markdown_stem(path).unwrap_or(path)
}

/// `path` with an extension only if `written` has one.
pub fn with_extension_of(written: &str, path: &str) -> String {
    if markdown_stem(written).is_some() { path } else { without_extension(path) }.to_owned()
}

/// Whether a tool that knows only paths gets from `folder` to `path` by `written`.
pub fn is_path_to(folder: &str, written: &str, path: &str) -> bool {
    let plain = |path: &str| fold(without_extension(path).trim_start_matches('/'));
    plain(&join_path(folder, written)) == plain(path)
}

/// The way from `folder` to `path`, with `./` if `written` has it.
pub fn from_folder(written: &str, folder: &str, path: &str) -> String {
    let relative = with_extension_of(written, &relative_path(folder, path));
    if written.starts_with("./") && !relative.starts_with("../") { format!("./{relative}") } else { relative }
}

/// `new` from the folder from which `written` names `old`, such as the top of a vault.
pub fn from_same_root(written: &str, old: &str, new: &str) -> Option<String> {
    let depth = written.trim_start_matches('/').split('/').count();
    let root = old.rmatch_indices('/').nth(depth - 1).map_or("", |(at, _)| &old[..=at]);
    let slash = if written.starts_with('/') { "/" } else { "" };
    Some(format!("{slash}{}", with_extension_of(written, new.strip_prefix(root)?)))
}

/// Where the `name` of a link stands in `text`, without its heading, and how to spell `target` there.
pub fn replacement(text: &str, link: &Link, name: &str, target: &str) -> Option<(Range<usize>, String)> {
    let place = link.place.clone()?;
    let written = &text[place.clone()];
    let length = if link.is_wikilink && name.contains('#') {
        written.starts_with(name).then_some(name.len())?
    } else {
        written.split('#').next().unwrap_or_default().trim_end().len()
    };
    let keeps_spaces = text[..place.start].ends_with('<');
    // Some editors escape every letter that isn't ASCII.
    let escapes_all = written[..length].is_ascii() && !name.is_ascii();
    let escape = |c: char| {
        if (c.is_ascii() || escapes_all) && !(keeps_spaces && c == ' ') {
            utf8_percent_encode(&c.to_string(), ESCAPED_IN_LINKS).to_string()
        } else {
            c.to_string()
        }
    };
    let spelt = if link.is_wikilink { target.to_owned() } else { target.chars().map(escape).collect() };
    Some((place.start..place.start + length, spelt))
}
