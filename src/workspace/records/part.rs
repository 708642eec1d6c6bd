//! Cutting out the part of a record that was asked for.

use std::ops::{Range, RangeInclusive};

use crate::record::Head;
use crate::record::markdown::{anchor, headings};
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

/// From a heading to the next one of its level or above. It may be given as its anchor.
pub fn span_of_section(entry: &Head, body: &str, wanted: &str) -> Result<Range<usize>> {
    let all: Vec<_> = headings(body).map(|heading| (heading.text(), heading)).collect();
    let found = all
        .iter()
        .position(|(text, _)| fold(text) == fold(wanted.trim()))
        .or_else(|| all.iter().position(|(text, _)| anchor(text) == anchor(wanted)));
    let at = found.ok_or_else(|| {
        let names: Vec<&String> = all.iter().map(|(text, _)| text).collect();
        Error::failed("NOT_FOUND", format!("{} has no heading `{wanted}`", entry.id())).hint(
            if names.is_empty() {
                "It has no headings.".to_owned()
            } else {
                format!("It has: {}.", some_of(&names, 20))
            },
        )
    })?;
    let next = all[at + 1..].iter().find(|(_, heading)| heading.level <= all[at].1.level);
    Ok(all[at].1.start..next.map_or(body.len(), |(_, heading)| heading.start))
}
