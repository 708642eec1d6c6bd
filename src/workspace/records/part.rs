//! Cutting out the part of a record that was asked for.

use std::ops::{Range, RangeInclusive};

use pulldown_cmark::{Event, Parser, TagEnd};

use crate::record::Head;
use crate::record::markdown::{OPTIONS, anchor, headings};
use crate::record::name::fold;
use crate::record::task_body::LogEntry;
use crate::record::text::{lines_with_offsets, some_of};
use crate::{Error, Result};

/// How much of a record a front end has room for.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub max_bytes: usize,
    /// How many of the latest log entries. Zero lifts the limits on the other lists too.
    pub log_limit: usize,
}

impl Extent {
    pub const WHOLE: Self = Self { max_bytes: usize::MAX, log_limit: 0 };
}

impl Default for Extent {
    fn default() -> Self {
        Self { max_bytes: 256 << 10, log_limit: 50 }
    }
}

/// `20:40`, `20:` or `20`.
pub fn parse_lines(typed: &str) -> Result<RangeInclusive<usize>, String> {
    let (first, last) =
        typed.split_once("..").or_else(|| typed.split_once([':', '-', ','])).unwrap_or((typed, typed));
    let number = |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
    number(first, 1)
        .zip(number(last, usize::MAX))
        .filter(|(first, last)| (1..=*last).contains(first))
        .map(|(first, last)| first..=last)
        .ok_or_else(|| "write it like 20:40, counting from 1".to_owned())
}

/// Drops the earliest entries until the rest fit in `max_bytes`.
pub fn keep_latest(log: &mut Vec<LogEntry>, max_bytes: usize) {
    let mut bytes = 0;
    let too_early = log.iter().rposition(|entry| {
        bytes += entry.text.len();
        bytes > max_bytes
    });
    log.drain(..too_early.map_or(0, |at| at + 1));
}

/// The whole lines that fit in `max_bytes`, and how many don't.
pub fn cut(text: &str, max_bytes: usize) -> (&str, usize) {
    if text.len() <= max_bytes {
        return (text, 0);
    }
    let limit = text.floor_char_boundary(max_bytes);
    let end = text[..limit].rfind('\n').map_or(limit, |at| at + 1);
    (&text[..end], text[end..].lines().count())
}

pub fn span_of_lines(entry: &Head, text: &str, lines: &RangeInclusive<usize>) -> Result<Range<usize>> {
    let start_of = |line: usize| lines_with_offsets(text).nth(line).map(|(offset, _)| offset);
    let start = start_of(lines.start().saturating_sub(1)).ok_or_else(|| {
        Error::invalid(format!("{} has no line {}", entry.path, lines.start()))
            .hint(format!("It has {}.", crate::record::text::count(text.lines().count(), "line")))
    })?;
    Ok(start..start_of(*lines.end()).unwrap_or(text.len()).max(start))
}

pub fn span_of_section(entry: &Head, body: &str, wanted: &str) -> Result<Range<usize>> {
    find_section(body, wanted).ok_or_else(|| {
        if let Some(id) = block_id(wanted) {
            return Error::failed("NOT_FOUND", format!("{} has no block `^{id}`", entry.id()))
                .hint(format!("A block is named by ` ^{id}` at its end."));
        }
        let names: Vec<String> = headings(body).map(|heading| heading.text()).collect();
        let hint = if names.is_empty() {
            "It has no headings.".to_owned()
        } else {
            format!("It has: {}.", some_of(&names, 20))
        };
        Error::failed("NOT_FOUND", format!("{} has no heading `{wanted}`", entry.id())).hint(hint)
    })
}

fn block_id(wanted: &str) -> Option<&str> {
    wanted.rsplit('#').next()?.trim().strip_prefix('^')
}

/// What follows the `#` of a link: a heading, headings within each other, or a block's `^id`. A
/// heading is also named by its own `{#id}`, and as on GitHub the second `Notes` is `notes-1`.
pub fn find_section(body: &str, wanted: &str) -> Option<Range<usize>> {
    if let Some(id) = block_id(wanted) {
        return span_of_block(body, id);
    }
    let all: Vec<_> = headings(body).map(|heading| (heading.text(), heading)).collect();
    let find = |within: Range<usize>, name: &str| {
        let inside = || all.iter().enumerate().filter(|(_, (_, heading))| within.contains(&heading.start));
        let alike = |name: &str| {
            let name = anchor(name);
            inside().filter(move |(_, (text, _))| anchor(text.split("{#").next().unwrap_or_default()) == name)
        };
        let (folded, own_id) = (fold(name.trim()), format!("{{#{name}}}"));
        let repeated =
            || name.rsplit_once('-').and_then(|(name, number)| alike(name).nth(number.parse().ok()?));
        let (at, (_, found)) = inside()
            .find(|(_, (text, _))| fold(text) == folded || text.ends_with(&own_id))
            .or_else(|| alike(name).next())
            .or_else(repeated)?;
        let next = all[at + 1..].iter().find(|(_, heading)| heading.level <= found.level);
        Some(found.start..next.map_or(body.len(), |(_, heading)| heading.start))
    };
    let nested = || {
        let mut names = wanted.split('#');
        let outermost = find(0..body.len(), names.next()?)?;
        names.try_fold(outermost, |outer, name| find(outer.start + 1..outer.end, name))
    };
    // A heading can hold a `#` itself.
    let is_one_heading = all.iter().any(|(text, _)| fold(text) == fold(wanted.trim()));
    let found = if is_one_heading { None } else { nested() };
    found.or_else(|| find(0..body.len(), wanted))
}

/// The paragraph or list item that ends with `^id`. A table, quote or list has its id alone after it.
fn span_of_block(body: &str, id: &str) -> Option<Range<usize>> {
    let mark = format!("^{}", fold(id));
    let is_mark = |line: &str| line.split_whitespace().next_back().is_some_and(|last| fold(last) == mark);
    let mut open: Vec<(TagEnd, Range<usize>)> = Vec::new();
    let mut last_closed = None;
    for (event, span) in Parser::new_ext(body, OPTIONS).into_offset_iter() {
        match event {
            Event::Start(tag) => open.push((tag.to_end(), span)),
            Event::End(_) => last_closed = open.pop().map(|(_, span)| span),
            Event::Text(text)
                if is_mark(&text)
                    && body[span.end..].lines().next().is_none_or(|rest| rest.trim().is_empty()) =>
            {
                let is_block = |tag: &TagEnd| {
                    matches!(tag, TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_) | TagEnd::Table)
                };
                let Some((_, block)) = open.iter().rfind(|(tag, _)| is_block(tag)) else { continue };
                let is_alone = fold(body[block.clone()].trim()) == mark;
                return Some(last_closed.filter(|_| is_alone).unwrap_or(block.clone()));
            }
            _ => {}
        }
    }
    None
}
