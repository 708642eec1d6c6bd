//! A task's body: its description, its acceptance criteria and its log.

use std::ops::Range;

use serde::Serialize;

use super::boxes::{self, CheckBox, State};
use super::text::{lines_with_offsets, one_line, with_lf};
use super::time::When;
use super::{ActorName, hidden_gates, markdown};

const LOG_HEADING: &str = "## Log\n";

pub struct TaskBody<'a> {
    text: &'a str,
    /// From the `## Log` line to the next section. Empty, at the end, if there is no log.
    log: Range<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Criterion {
    pub number: usize,
    pub text: String,
    /// Whether nothing is left to do for it: it is ticked or cancelled.
    pub done: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cancelled: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct LogEntry {
    pub number: usize,
    pub time: Option<String>,
    pub author: Option<ActorName>,
    /// `handoff`, or the event that galpi logged, such as `failed`.
    pub kind: Option<String>,
    pub text: String,
}

impl<'a> TaskBody<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, log: find_log(text).unwrap_or(text.len()..text.len()) }
    }

    /// The text before the log and the text after it, each with its offset.
    fn around_log(&self) -> [(usize, &'a str); 2] {
        [(0, &self.text[..self.log.start]), (self.log.end, &self.text[self.log.end..])]
    }

    /// The text above the log, the log with its heading, and the text below it.
    pub fn sections(&self) -> [&'a str; 3] {
        [&self.text[..self.log.start], &self.text[self.log.clone()], &self.text[self.log.end..]]
    }

    /// The entries of a log section, each as it is written.
    pub fn written_entries(log: &str) -> Vec<&str> {
        let starts = lines_with_offsets(log)
            .skip(1)
            .enumerate()
            .filter(|(at, (_, line))| *at == 0 || item_text(line).is_some());
        let starts: Vec<usize> = starts.map(|(_, (offset, _))| offset).chain([log.len()]).collect();
        starts
            .windows(2)
            .map(|pair| log[pair[0]..pair[1]].trim_matches(['\n', '\r']))
            .filter(|entry| !entry.trim().is_empty())
            .collect()
    }

    /// Everything but the log.
    pub fn description(&self) -> String {
        self.around_log().map(|(_, part)| part).concat()
    }

    /// The description without its criteria, and without a heading that has nothing else under it.
    pub fn prose(&self) -> String {
        let description = self.description();
        let boxes = boxes::check_boxes(&description);
        let is_criterion = |offset: usize, line: &str| {
            boxes
                .get(boxes.partition_point(|found| found.text_end <= offset))
                .is_some_and(|found| found.mark.start < offset + line.len())
        };
        let mut prose: String = lines_with_offsets(&description)
            .filter(|(offset, line)| !is_criterion(*offset, line))
            .map(|(_, line)| line)
            .collect();
        let headings: Vec<_> = markdown::headings(&prose)
            .map(|heading| (heading.level, heading.start..heading.start + heading.source.len()))
            .collect();
        let mut next = (0, prose.len());
        for (level, span) in headings.into_iter().rev().filter(|_| !boxes.is_empty()) {
            if next.0 <= level && prose[span.end.min(next.1)..next.1].trim().is_empty() {
                prose.replace_range(span.start..next.1, "");
                next.1 = span.start;
            } else {
                next = (level, span.start);
            }
        }
        prose
    }

    fn check_boxes(&self) -> Vec<CheckBox> {
        let shifted = |(offset, part): (usize, &str)| {
            boxes::check_boxes(part)
                .into_iter()
                .map(move |found| CheckBox {
                    mark: found.mark.start + offset..found.mark.end + offset,
                    text_end: found.text_end + offset,
                    item_end: found.item_end + offset,
                    ..found
                })
                .collect::<Vec<_>>()
        };
        self.around_log().into_iter().flat_map(shifted).collect()
    }

    pub fn criteria(&self) -> Vec<Criterion> {
        self.check_boxes()
            .into_iter()
            .zip(1..)
            .map(|(found, number)| Criterion {
                number,
                text: one_line(&self.text[found.mark.end + 1..found.text_end]),
                done: found.state != State::Open,
                cancelled: found.state == State::Cancelled,
            })
            .collect()
    }

    /// Typed at the end of the file, a criterion lands in the log.
    pub fn open_box_in_log(&self) -> Option<LogEntry> {
        if !self.text[self.log.clone()].contains('[') {
            return None;
        }
        let is_open = |text: &str| {
            boxes::at_start(text)
                .or_else(|| boxes::after_list_mark(text))
                .is_some_and(|(state, _)| state == State::Open)
        };
        // Under an entry of galpi's, a line of its own text is indented, and one typed later isn't.
        let typed_after = || {
            let mut lines =
                self.text[self.log.clone()].lines().filter(|line| !line.starts_with(char::is_whitespace));
            let line = lines.find(|line| boxes::after_list_mark(line).is_some() && is_open(line))?;
            Some(LogEntry { text: line.to_owned(), ..LogEntry::default() })
        };
        self.log().into_iter().find(|entry| entry.time.is_none() && is_open(&entry.text)).or_else(typed_after)
    }

    pub fn log(&self) -> Vec<LogEntry> {
        let mut entries: Vec<LogEntry> = Vec::new();
        let mut after_blank = true;
        for line in self.text[self.log.clone()].lines().skip(1).map(|line| line.trim_end_matches('\r')) {
            let item = item_text(line);
            let is_blank = line.trim().is_empty();
            let continues = item.is_none() && (is_blank || line.starts_with([' ', '\t']) || !after_blank);
            match entries.last_mut() {
                Some(entry) if continues => {
                    entry.text.push('\n');
                    entry.text += line.strip_prefix("  ").unwrap_or(line);
                }
                _ if is_blank => {}
                _ => entries.push(LogEntry::parse(entries.len() + 1, item.unwrap_or(line))),
            }
            after_blank = is_blank;
        }
        for entry in &mut entries {
            entry.text.truncate(entry.text.trim_end().len());
        }
        entries
    }

    pub fn with_entry(&self, entry: &LogEntry) -> String {
        if self.log.is_empty() {
            // Closing a fence below the boxes that it hides would make them an example for good.
            let start = if hidden_gates::has_box_in_unclosed_block(self.text) {
                format!("{}\n\n", self.text.trim_end_matches('\n'))
            } else {
                markdown::ready_for_block(self.text)
            };
            return format!("{start}{LOG_HEADING}\n{}{}", entry.to_markdown(), final_line_end(self.text));
        }
        let section = self.text[self.log.clone()].trim_end();
        // Prettier puts a blank line after an entry that has one inside it.
        let follows_tight_entry =
            Self::written_entries(section).last().is_some_and(|last| !last.contains("\n\n"));
        let gap = if follows_tight_entry { "" } else { "\n" };
        insert_line(self.text, self.log.start + section.len(), &format!("{gap}{}", entry.to_markdown()))
    }

    pub fn with_criterion(&self, text: &str) -> String {
        let item = format!("- [ ] {}", one_line(text));
        let after = |head: &str| format!("{}{item}\n", markdown::ready_for_block(head));
        let above_log = || self.before_log(&after(&self.text[..self.log.start]), self.text.len());
        let Some(last) = self.check_boxes().pop() else { return above_log() };
        let end = self.text[..last.item_end].trim_end().len();
        // A line that follows directly would become part of the new item.
        let is_followed = self.text[end..]
            .lines()
            .nth(1)
            .is_some_and(|next| !next.trim_ascii().is_empty() && !next.starts_with("- "));
        let in_list = insert_line(self.text, end, &format!("{item}{}", if is_followed { "\n" } else { "" }));
        // The new item can also take in what follows the list, such as indented code.
        let texts = |body: &TaskBody<'_>| Vec::from_iter(body.criteria().into_iter().map(|found| found.text));
        if texts(&TaskBody::new(&in_list)) == [texts(self), vec![one_line(text)]].concat() {
            in_list
        } else if last.mark.start < self.log.start {
            above_log()
        } else {
            after(self.text)
        }
    }

    /// `None` if there is no such criterion.
    pub fn with_tick(&self, number: usize, ticked: bool) -> Option<String> {
        let found = self.check_boxes().into_iter().nth(number.checked_sub(1)?)?;
        let mut text = self.text.to_owned();
        if found.state != if ticked { State::Ticked } else { State::Open } {
            text.replace_range(found.mark, if ticked { "x" } else { " " });
        }
        Some(text)
    }

    /// The body with a new description and the same log.
    pub fn with_description(&self, description: &str) -> String {
        let description = with_lf(description);
        // A body that was read, changed and handed back still holds the log, or the start of it.
        let given = TaskBody::new(&description);
        let repeats_log = !self.log.is_empty() && self.log().starts_with(&given.log());
        let description = if repeats_log { given.description() } else { description.to_string() };
        let description = format!("\n{}\n", description.trim_matches('\n'));
        if self.log.is_empty() && find_log(&description).is_some() {
            // The last such heading is the log, so the description's own stays part of it.
            return markdown::ready_for_block(&description) + LOG_HEADING;
        }
        self.before_log(&description, self.log.end)
    }

    /// `head`, then the text from the log's start to `end`.
    fn before_log(&self, head: &str, end: usize) -> String {
        if self.log.is_empty() {
            head.to_owned()
        } else {
            markdown::ready_for_block(head) + &self.text[self.log.start..end]
        }
    }

    /// Where `text` stands outside the log.
    pub fn find_in_description(&self, text: &str) -> Vec<usize> {
        self.around_log()
            .into_iter()
            .flat_map(|(offset, part)| part.match_indices(text).map(move |(at, _)| offset + at))
            .collect()
    }
}

fn item_text(line: &str) -> Option<&str> {
    line.strip_prefix(['-', '*', '+'])?.strip_prefix(is_space)
}

/// Text that is pasted from a web page has no-break spaces.
fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}')
}

/// A missing final line end stays missing.
fn final_line_end(text: &str) -> &'static str {
    if text.is_empty() || text.ends_with('\n') { "\n" } else { "" }
}

/// Puts `line` after the line that holds `offset`. A missing final line end stays missing.
fn insert_line(text: &str, offset: usize, line: &str) -> String {
    match text[offset..].find('\n') {
        Some(end) => format!("{}{line}\n{}", &text[..=offset + end], &text[offset + end + 1..]),
        None => format!("{text}\n{line}"),
    }
}

/// The log starts at the last `## Log` line. Entries indent their further lines, so none of them
/// is taken for it. A fence that is left open above doesn't hide it; a closed one does.
fn find_log(text: &str) -> Option<Range<usize>> {
    let is_heading =
        |line: &str| line.strip_prefix("## ").is_some_and(|title| title.trim().eq_ignore_ascii_case("log"));
    let candidates: Vec<usize> =
        lines_with_offsets(text).filter(|(_, line)| is_heading(line)).map(|(offset, _)| offset).collect();
    let is_example = |start: usize| {
        markdown::unclosed_block(&text[..start])
            .is_some_and(|closing| text[start..].lines().any(|line| line.starts_with(&closing)))
    };
    let start = candidates.into_iter().rev().take(8).find(|start| !is_example(*start))?;
    let next_section = lines_with_offsets(&text[start..])
        .skip(1)
        .find(|(_, line)| line.starts_with("## ") || line.starts_with("# "));
    Some(start..next_section.map_or(text.len(), |(offset, _)| start + offset))
}

impl LogEntry {
    /// Reads `TIME AUTHOR (KIND): TEXT`. A hand-written entry may have only the text.
    fn parse(number: usize, line: &str) -> Self {
        let (first, rest) = line.split_once(is_space).unwrap_or((line, ""));
        let time = first.trim_end_matches(':');
        // A long number that opens an entry is more likely an order's than seconds since 1970.
        let is_number = time.len() > 8 && time.parse::<f64>().is_ok();
        if !time.starts_with(|c: char| c.is_ascii_digit()) || is_number || When::parse(time).is_err() {
            return Self { number, text: line.to_owned(), ..Self::default() };
        }
        let is_signed = ActorName::opens(rest);
        let signed = rest.match_indices(':').filter(|_| is_signed).find_map(|(at, _)| {
            let after = &rest[at + 1..];
            Some((&rest[..at], after.strip_prefix(is_space).or(after.is_empty().then_some(""))?))
        });
        let (signature, text) = signed.map_or((None, rest), |(signature, text)| (Some(signature), text));
        let marked = signature.and_then(|signature| signature.strip_suffix(')')?.rsplit_once('('));
        Self {
            number,
            time: Some(time.to_owned()),
            author: marked.map(|(author, _)| author.trim_end()).or(signature).map(ActorName::new),
            kind: marked.map(|(_, kind)| kind.to_owned()),
            text: text.to_owned(),
        }
    }

    /// The time of an entry as it is written, list mark and all.
    pub fn time_of(written: &str) -> Option<String> {
        Self::parse(0, item_text(written.lines().next()?)?).time
    }

    pub fn to_markdown(&self) -> String {
        let time = self.time.as_ref().map(|time| format!("{time} ")).unwrap_or_default();
        let kind = self.kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
        let signature = self.author.as_ref().map(|author| format!("{author}{kind}: ")).unwrap_or_default();
        let text = with_lf(&self.text);
        let mut lines = text.trim_end().trim_start_matches('\n').split('\n');
        let first = format!("- {time}{signature}{}", lines.next().unwrap_or_default());
        lines.fold(first, |entry, line| entry + if line.is_empty() { "\n" } else { "\n  " } + line)
    }
}
