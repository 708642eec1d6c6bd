//! What is being typed at a place in a record, going by the text alone. It is seldom valid just then.

use super::mentions::{is_in_id, kind_of_id};
use crate::record::Kind;
use crate::record::front_matter::{fences, key_lines, so_far};
use crate::record::markdown::code_blocks;

#[derive(Debug, PartialEq, Eq)]
pub enum Typing<'a> {
    Key,
    /// The key as it is written.
    Value(&'a str),
    Wikilink,
    /// The address of a Markdown link.
    Path,
    /// After the `#` of a link to `target`, which is empty for the record itself.
    Heading {
        target: &'a str,
        is_wikilink: bool,
    },
    Tag,
    Id(Kind),
}

/// With the part of it that is there already, which ends at `at`.
pub fn typing(text: &str, at: usize) -> Option<(Typing<'_>, &str)> {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
    let is_inside =
        |front: &std::ops::Range<usize>| front.contains(&at) || (front.end == at && fences(text).is_none());
    match so_far(text).filter(is_inside) {
        Some(front) => in_link(line).or_else(|| in_front_matter(&text[..at], front.start, line)),
        None => {
            let found = in_link(line).or_else(|| in_word(line))?;
            let is_code = line.matches('`').count() % 2 == 1
                || code_blocks(text).iter().any(|(block, _)| (block.start..=block.end).contains(&at));
            (!is_code).then_some(found)
        }
    }
}

fn in_link(line: &str) -> Option<(Typing<'_>, &str)> {
    let wikilink = line.rsplit_once("[[").map(|(_, name)| name).filter(|name| !name.contains([']', '|']));
    let address =
        || line.rsplit_once("](").map(|(_, path)| path).filter(|path| !path.contains([')', ' ', ':']));
    let typed = wikilink.or_else(address)?;
    Some(match typed.rsplit_once('#') {
        Some((before, heading)) => (
            Typing::Heading {
                target: before.split('#').next().unwrap_or_default(),
                is_wikilink: wikilink.is_some(),
            },
            heading,
        ),
        None if wikilink.is_some() => (Typing::Wikilink, typed),
        None => (Typing::Path, typed),
    })
}

fn in_word(line: &str) -> Option<(Typing<'_>, &str)> {
    let word = line.rsplit(char::is_whitespace).next()?;
    // A mark at the start of a line is mostly a heading's.
    if let Some(tag) = word.strip_prefix('#').filter(|tag| !tag.contains('#') && line != "#") {
        return Some((Typing::Tag, tag));
    }
    let id = word.trim_start_matches(|character| !is_in_id(character));
    kind_of_id(id).map(|kind| (Typing::Id(kind), id))
}

/// `before` is all of the text up to the place.
fn in_front_matter<'a>(before: &'a str, start: usize, line: &'a str) -> Option<(Typing<'a>, &'a str)> {
    if line.chars().all(|character| character.is_alphanumeric() || character == '_') {
        return Some((Typing::Key, line));
    }
    let lines = key_lines(before, start..before.len()).pop()?;
    let value = &before[lines.value_start.max(before.len() - line.len()).min(before.len())..];
    let item = value.rsplit(['[', ',']).next()?.trim_start();
    Some((
        Typing::Value(lines.key),
        item.strip_prefix("- ").unwrap_or(item).trim_start_matches([' ', '"', '\'']),
    ))
}

#[cfg(test)]
mod tests {
    use super::Typing::{self, *};
    use crate::record::Kind;

    #[test]
    fn it_is_told_from_the_text_before_the_cursor() {
        let cases: [(&str, Option<(Typing<'_>, &str)>); 16] = [
            ("---\nsta‸\n---\n", Some((Key, "sta"))),
            ("---\nstatus: ‸\n---\n", Some((Value("status"), ""))),
            ("---\ndepends_on: [T-a, 배송 비‸]\n---\n", Some((Value("depends_on"), "배송 비"))),
            ("---\ntitle: [\nfiles:\n  - a\n  - \"src/‸\n---\n", Some((Value("files"), "src/"))),
            ("+++\ntags = [\"a\", \"b‸\"]\n+++\n", Some((Value("tags"), "b"))),
            ("---\nsee: \"[[Ro‸\n---\n", Some((Wikilink, "Ro"))),
            ("See [[a]] and [[b c‸]]", Some((Wikilink, "b c"))),
            ("[[a|lab‸", None),
            ("[[a#One#Tw‸", Some((Heading { target: "a", is_wikilink: true }, "Tw"))),
            ("[x](#‸", Some((Heading { target: "", is_wikilink: false }, ""))),
            ("[x](https://a‸", None),
            ("Tagged #결‸", Some((Tag, "결"))),
            ("#‸", None),
            ("After (T-배‸", Some((Id(Kind::Task), "T-배"))),
            ("```\nif [[ -e ‸\n```\n", None),
            ("`a[[‸", None),
        ];
        for (marked, expected) in cases {
            let text = marked.replace('‸', "");
            assert_eq!(super::typing(&text, marked.find('‸').unwrap()), expected, "{marked}");
        }
    }
}
