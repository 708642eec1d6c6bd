//! The structure of a Markdown body: its headings and its blocks of code.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Problem;
use super::name::fold;
use super::text::{clip, line_at, lines_with_offsets, one_line};

pub const OPTIONS: Options = Options::ENABLE_WIKILINKS
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_TABLES)
    .union(Options::ENABLE_STRIKETHROUGH);

#[derive(Debug, Clone)]
pub struct Heading<'a> {
    pub level: usize,
    pub start: usize,
    /// Its lines, marks included.
    pub source: &'a str,
}

/// The headings outside code. Search needs them for every file and every hit, so this goes by
/// lines, which is many times faster than the parser.
pub fn headings(body: &str) -> impl Iterator<Item = Heading<'_>> {
    let mut open_fence: Option<&str> = None;
    let mut lone_line: Option<usize> = None;
    let mut after_break = true;
    lines_with_offsets(body).filter_map(move |(start, line)| {
        let text = line.trim_ascii();
        let (mark, after_marks) = text
            .bytes()
            .next()
            .map_or((b' ', ""), |mark| (mark, text.trim_start_matches(char::from(mark & 0x7f))));
        let marks = &text[..text.len() - after_marks.len()];
        let above = lone_line.take();
        let starts_block = std::mem::replace(&mut after_break, text.is_empty());
        if let Some(fence) = open_fence {
            open_fence = Some(fence).filter(|fence| !(marks.starts_with(fence) && after_marks.is_empty()));
            return None;
        }
        let (level, start, end) = match (mark, above) {
            (b'`' | b'~', _) if marks.len() >= 3 && !after_marks.contains('`') => {
                open_fence = Some(marks);
                return None;
            }
            _ if line.starts_with("    ") || line.starts_with('\t') => return None,
            (b'#', _) if marks.len() <= 6 && after_marks.starts_with([' ', '\t']) => {
                (marks.len(), start, start + line.len())
            }
            (b'=' | b'-', Some(above)) if after_marks.is_empty() => {
                (1 + usize::from(mark == b'-'), above, start + line.len())
            }
            _ => {
                lone_line = (starts_block && !b" -*+>|<".contains(&mark)).then_some(start);
                return None;
            }
        };
        after_break = true;
        Some(Heading { level, start, source: &body[start..end] })
    })
}

impl Heading<'_> {
    /// What a reader sees, without markup.
    pub fn text(&self) -> String {
        let words = Parser::new_ext(self.source, OPTIONS).filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            _ => None,
        });
        one_line(&words.collect::<String>())
    }
}

/// The contents of the code blocks, in order, each with its place.
pub fn code_blocks(body: &str) -> Vec<(Range<usize>, String)> {
    let mut found: Vec<(Range<usize>, String)> = Vec::new();
    for (event, span) in Parser::new(body).into_offset_iter() {
        match (event, found.last_mut()) {
            (Event::Start(Tag::CodeBlock(_)), _) => found.push((span, String::new())),
            (Event::Text(text), Some((block, code))) if span.end <= block.end => *code += &text,
            _ => {}
        }
    }
    found
}

/// The line that would end the code fence or raw HTML block that `body` leaves open.
pub fn unclosed_block(body: &str) -> Option<String> {
    if !body.contains("```") && !body.contains("~~~") && !body.contains('<') {
        return None;
    }
    let probe = format!("{body}\n\n# after");
    let (last, span) = Parser::new(&probe).into_offset_iter().last()?;
    let opening = probe[span].trim_start().to_lowercase();
    match last {
        Event::End(TagEnd::CodeBlock) => {
            let mark = opening.chars().next()?;
            Some(opening.chars().take_while(|c| *c == mark).collect())
        }
        Event::End(TagEnd::HtmlBlock) => {
            let ends = [
                ("<!--", "-->"),
                ("<?", "?>"),
                ("<![cdata[", "]]>"),
                ("<!", ">"),
                ("<pre", "</pre>"),
                ("<script", "</script>"),
                ("<style", "</style>"),
                ("<textarea", "</textarea>"),
            ];
            ends.iter().find(|(start, _)| opening.starts_with(start)).map(|(_, end)| (*end).to_owned())
        }
        _ => None,
    }
}

/// `body`, ready for a new block: anything left open is closed, and a blank line follows.
pub fn ready_for_block(body: &str) -> String {
    let mut ready = body.to_owned();
    if !ready.is_empty() && !ready.ends_with('\n') {
        ready.push('\n');
    }
    if let Some(closing) = unclosed_block(body) {
        ready = ready + &closing + "\n";
    }
    if ready != "\n" && !ready.ends_with("\n\n") {
        ready.push('\n');
    }
    ready
}

/// `text` in a fence that nothing in it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

/// One line of `text` as code, in marks that nothing in it can close.
pub fn code_span(text: &str) -> String {
    let marks = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let gap = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{marks}{gap}{text}{gap}{marks}")
}

/// `text` on one line, with nothing left in it that Markdown would act on.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if "\\`*_[]<>#|~&".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Finds git's conflict marker. One inside a code block is taken for an example.
pub fn merge_conflict(text: &str) -> Option<Problem> {
    let mut markers = memchr::memmem::find_iter(text.as_bytes(), b"<<<<<<<")
        .filter(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n')
        .peekable();
    markers.peek()?;
    let code = code_blocks(text);
    let in_code = |at: usize| {
        code.get(code.partition_point(|(span, _)| span.end <= at)).is_some_and(|(span, _)| span.contains(&at))
    };
    let at = markers.find(|&at| !in_code(at))?;
    Some(Problem::new(
        "MERGE_CONFLICT",
        line_at(text, at),
        "the file has an unresolved merge conflict",
        "Keep the right side of each conflict and remove the `<<<<<<<`, `=======` and `>>>>>>>` lines.",
    ))
}

/// The level-one heading that opens `body`. One further down, or a lesser one, names only its section.
pub fn title(body: &str) -> Option<String> {
    let start = after_comments(body);
    let first = headings(start).next().filter(|heading| heading.level == 1 && heading.start == 0)?;
    Some(first.text()).filter(|title| !title.is_empty())
}

/// `new` below the heading that gives `old` its title, unless it has one of its own.
pub fn keeping_title(old: &str, new: &str) -> String {
    match headings(after_comments(old)).next() {
        Some(heading) if title(old).is_some() && title(new).is_none() => {
            format!("{}\n\n{}", heading.source.trim_end(), new.trim_start_matches(['\r', '\n']))
        }
        _ => new.to_owned(),
    }
}

/// `text` from its first line that a reader sees.
pub fn after_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        rest = after.trim_start();
    }
    rest
}

/// `body` without an opening heading that only repeats `title`.
pub fn without_title<'a>(body: &'a str, title: &str) -> &'a str {
    let first = headings(body)
        .next()
        .filter(|heading| body[..heading.start].trim().is_empty() && heading.text() == title);
    first.map_or(body, |heading| &body[heading.start + heading.source.len()..])
}

/// The start of `body` on one line of at most `bytes`, without headings and comments.
pub fn gist(body: &str, bytes: usize) -> String {
    let start = &body[..body.floor_char_boundary(bytes.saturating_mul(8))];
    let is_structure = |line: &str| {
        (line.starts_with('#') && line.trim_start_matches('#').starts_with(' '))
            || line.starts_with("```")
            || (line.starts_with("<!--") && line.ends_with("-->"))
    };
    let lines: Vec<&str> = start.lines().map(str::trim).filter(|line| !is_structure(line)).collect();
    clip(&one_line(&if lines.is_empty() { start.to_owned() } else { lines.join(" ") }), bytes).into_owned()
}

/// A heading as a link may spell it: without case, spaces or punctuation.
pub fn anchor(heading: &str) -> String {
    fold(heading).chars().filter(|c| c.is_alphanumeric()).collect()
}
