//! Showing where a record matched: the line, its heading, and the words around the match.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::index::SearchableText;
use crate::index::analyzer::{Analyzer, units};
use crate::record::markdown::headings;
use crate::record::text::{clip, line_at, lines_with_offsets, one_line};

const CHARACTERS_BEFORE: usize = 70;
const CHARACTERS_IN_ALL: usize = 200;

pub struct Snippet {
    pub line: usize,
    pub heading: Option<String>,
    pub text: String,
    pub highlights: Vec<Range<usize>>,
}

pub struct Marker<'a> {
    terms: &'a BTreeSet<String>,
    analyzer: Analyzer,
}

impl<'a> Marker<'a> {
    pub fn new(terms: &'a BTreeSet<String>) -> Self {
        Self { terms, analyzer: Analyzer::default() }
    }

    /// `position` is that of a word in the body. Without one, the match is in the front matter or
    /// in the file's name.
    pub fn snippet(&mut self, text: &SearchableText, position: Option<u32>) -> Snippet {
        let unit = position.and_then(|position| units(text.body()).nth(position as usize));
        self.snippet_at(text, unit.map(|unit| text.body_start + unit.span.start))
    }

    /// For the passage that starts at `offset` in the body: its first line that is no heading.
    pub fn snippet_from(&mut self, text: &SearchableText, offset: usize) -> Snippet {
        let passage = text.body().get(offset..).unwrap_or_default();
        let is_prose = |line: &str| !line.starts_with('#') && line.contains(char::is_alphanumeric);
        let first = lines_with_offsets(passage).take(8).find(|(_, line)| is_prose(line));
        let start = text.body_start + offset + first.map_or(0, |(at, _)| at);
        self.snippet_at(text, Some(start).filter(|_| !passage.is_empty()))
    }

    fn snippet_at(&mut self, text: &SearchableText, in_body: Option<usize>) -> Snippet {
        let content = &text.content;
        let in_front = || {
            self.matches(&content[..text.body_start])
                .iter()
                .map(|span| span.start)
                .max_by_key(|at| (is_title_line(content, *at), std::cmp::Reverse(*at)))
        };
        let body_start = content.len() - text.body().trim_start().len();
        let offset = in_body.or_else(in_front).unwrap_or(body_start);
        let heading = in_body.and_then(|offset| {
            headings(text.body()).take_while(|heading| text.body_start + heading.start <= offset).last()
        });
        // The title is shown anyway, so how the body begins says more.
        let is_only_title =
            offset < text.body_start && is_title_line(content, offset) && body_start < content.len();
        let shown = if is_only_title {
            excerpt(content, body_start, true)
        } else {
            excerpt(content, offset, offset >= text.body_start)
        };
        Snippet {
            line: line_at(content, offset.min(content.trim_end().len())),
            heading: heading.map(|heading| heading.text()),
            highlights: self.matches(&shown),
            text: shown,
        }
    }

    /// The words from `start`, a place in the body, to the end of its line.
    pub fn snippet_of_line(&mut self, text: &SearchableText, start: usize) -> Snippet {
        let shown = clip(text.body()[start..].lines().next().unwrap_or_default(), 600).into_owned();
        let heading = headings(text.body()).take_while(|heading| heading.start <= start).last();
        Snippet {
            line: line_at(&text.content, text.body_start + start),
            heading: heading.map(|heading| heading.text()),
            highlights: self.matches(&shown),
            text: shown,
        }
    }

    /// The places in `text` of the query's terms, joined where they touch.
    fn matches(&mut self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for unit in units(text) {
            self.analyzer.terms(text, &unit, |term, _, span| match spans.last_mut() {
                _ if !self.terms.contains(term) => {}
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => spans.push(span),
            });
        }
        spans
    }
}

fn is_title_line(content: &str, offset: usize) -> bool {
    content[..offset]
        .rsplit('\n')
        .next()
        .is_some_and(|line| line.get(..6).is_some_and(|key| key.eq_ignore_ascii_case("title:")))
}

/// The words around `offset`, from its line on. With `may_run_on`, to the end of the paragraph.
fn excerpt(content: &str, offset: usize, may_run_on: bool) -> String {
    let line_start = content[..offset].rfind('\n').map_or(0, |at| at + 1);
    let reach = content[line_start..offset]
        .char_indices()
        .rev()
        .nth(CHARACTERS_BEFORE)
        .map(|(at, _)| line_start + at);
    let start = reach
        .map_or(line_start, |from| content[from..offset].find(' ').map_or(from, |space| from + space + 1));
    let limit =
        content[start..].char_indices().nth(CHARACTERS_IN_ALL).map_or(content.len(), |(at, _)| start + at);
    let (end, is_cut) = match content[offset..limit].find(if may_run_on { "\n\n" } else { "\n" }) {
        Some(stop) => (offset + stop, false),
        None if limit == content.len() => (limit, false),
        None => (
            content[offset..limit]
                .rfind([' ', '\n'])
                .filter(|at| limit - offset - at < 24)
                .map_or(limit, |at| offset + at),
            true,
        ),
    };
    format!(
        "{}{}{}",
        if start > line_start { "…" } else { "" },
        one_line(&content[start..end]),
        if is_cut { "…" } else { "" }
    )
}
