//! Check boxes, in all the forms in which people and their editors write them.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::markdown::OPTIONS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Empty, or with a mark that doesn't say that it is finished, such as `/` for work in progress.
    Open,
    Ticked,
    Cancelled,
}

#[derive(Debug, Clone)]
pub struct CheckBox {
    pub state: State,
    /// What stands between the brackets.
    pub mark: Range<usize>,
    /// Where the paragraph after the brackets ends.
    pub text_end: usize,
    /// Where the outermost list item around it ends.
    pub item_end: usize,
}

fn is_space(c: char) -> bool {
    (c.is_whitespace() && c != '\n') || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// The box that `text` starts with, and what stands between its brackets.
pub fn at_start(text: &str) -> Option<(State, Range<usize>)> {
    let inside = text.trim_start_matches(is_space).strip_prefix('[')?;
    let start = text.len() - inside.len();
    let from_mark = inside.trim_start_matches(is_space);
    let mark = from_mark.chars().next().filter(|mark| *mark != ']');
    let after = from_mark[mark.map_or(0, char::len_utf8)..].trim_start_matches(is_space).strip_prefix(']')?;
    let place = start..text.len() - after.len() - 1;
    let is_link = after.starts_with(['(', '[']) && !after.starts_with("[[");
    let stands_alone = after.chars().next().is_none_or(|next| next == '\n' || is_space(next));
    let state = match mark {
        None if is_link && place.is_empty() => return None,
        None => State::Open,
        Some(_) if is_link => return None,
        Some('x' | 'X') => State::Ticked,
        Some('-') => State::Cancelled,
        // `[1]` cites a source, and `[a]b` is no box either.
        Some(mark) if mark.is_ascii_digit() || (mark.is_alphabetic() && !stands_alone) => return None,
        Some(_) => State::Open,
    };
    Some((state, place))
}

/// The box after the list mark that `line` starts with, whatever space follows that mark, or none.
pub fn after_list_mark(line: &str) -> Option<(State, Range<usize>)> {
    let marked = line.trim_start_matches(is_space);
    let after_number = marked.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_number.len() < marked.len() { &['.', ')'] } else { &['-', '*', '+'] };
    let rest = after_number.strip_prefix(marks)?;
    let (state, mark) = at_start(rest)?;
    let offset = line.len() - rest.len();
    Some((state, offset + mark.start..offset + mark.end))
}

/// What the parser has just begun, and so what a box would follow.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Item,
    Line,
}

pub fn check_boxes(body: &str) -> Vec<CheckBox> {
    if !body.contains('[') {
        return Vec::new();
    }
    let mut found: Vec<CheckBox> = Vec::new();
    let mut item_ends = Vec::new();
    let (mut start, mut in_text) = (None, false);
    // The parser's own task lists know only `[ ]` and `[x]`.
    for (event, span) in
        Parser::new_ext(body, OPTIONS.difference(Options::ENABLE_TASKLISTS)).into_offset_iter()
    {
        if !is_inline(&event) {
            in_text = false;
            start = match event {
                Event::Start(Tag::Item) => {
                    item_ends.push(span.end);
                    Some(Start::Item)
                }
                Event::End(TagEnd::Item) => item_ends.pop().and(None),
                Event::Start(Tag::Paragraph) => start.or(Some(Start::Line)),
                Event::Start(Tag::Heading { .. } | Tag::Table(_) | Tag::TableHead | Tag::TableCell) => start,
                _ => None,
            };
            continue;
        }
        let is_escaped = body[..span.start].ends_with('\\');
        let opening = match start.take() {
            Some(Start::Item) if !is_escaped => at_start(&body[span.start..]),
            Some(Start::Line) if !is_escaped => after_list_mark(&body[span.start..]),
            _ => None,
        };
        if let Some((state, mark)) = opening {
            let mark = span.start + mark.start..span.start + mark.end;
            let text_end = mark.end + 1;
            found.push(CheckBox { state, mark, text_end, item_end: item_ends.first().copied().unwrap_or(0) });
            in_text = true;
        }
        if matches!(event, Event::SoftBreak | Event::HardBreak) {
            start = Some(Start::Line);
        } else if in_text && let Some(last) = found.last_mut() {
            last.text_end = last.text_end.max(span.end);
            last.item_end = last.item_end.max(last.text_end);
        }
    }
    found
}

/// `body` with every box empty that isn't cancelled.
pub fn emptied(body: &str) -> String {
    let (mut emptied, mut copied) = (String::new(), 0);
    for found in check_boxes(body).into_iter().filter(|found| found.state != State::Cancelled) {
        emptied = emptied + &body[copied..found.mark.start] + " ";
        copied = found.mark.end;
    }
    emptied + &body[copied..]
}

fn is_inline(event: &Event<'_>) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    let is_span = |tag: TagEnd| matches!(tag, Emphasis | Strong | Strikethrough | Link | Image);
    match event {
        Event::Start(tag) => is_span(tag.to_end()),
        Event::End(tag) => is_span(*tag),
        Event::Rule | Event::Html(_) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::State::{Cancelled, Open, Ticked};
    use super::*;

    fn read(body: &str) -> Vec<(State, &str)> {
        check_boxes(body)
            .iter()
            .map(|found| (found.state, body[found.mark.end + 1..found.text_end].trim()))
            .collect()
    }

    #[test]
    fn every_form_of_a_box_is_one() {
        for (line, state) in [
            ("- [/] Go", Open),
            ("- [] Go", Open),
            ("- [  ] Go", Open),
            ("- [\u{a0}] Go", Open),
            ("- [\u{3000}]\u{3000}Go", Open),
            ("- [\u{200b}] Go", Open),
            ("- [ ]Go", Open),
            ("-[ ] Go", Open),
            ("-\u{a0}[ ]\u{a0}Go", Open),
            ("1. [?] Go", Open),
            ("> * [>] Go", Open),
            ("- [X] Go", Ticked),
            ("- [x ] Go", Ticked),
            ("- [x] Go\n\n[x]: https://example.org", Ticked),
            ("- [-] Go", Cancelled),
        ] {
            assert_eq!(read(line), [(state, "Go")], "{line}");
        }
        assert_eq!(read("- [x] One\n  more\n-[ ] Two"), [(Ticked, "One\n  more"), (Open, "Two")]);
    }

    #[test]
    fn links_citations_and_code_are_none() {
        for line in [
            "- [x](a.md)",
            "- [](a.md)",
            "- [1] Kim",
            "- [[a]]",
            "- \\[ ] a",
            "[ ] a",
            "```\n- [ ] a\n```",
            "- `[ ]` a",
        ] {
            assert_eq!(read(line), [], "{line}");
        }
    }
}
