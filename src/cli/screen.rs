//! Text for a terminal. Everything goes through here, so nothing in a record can act as a control
//! sequence, and columns are measured as they are shown.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::history::Level;
use crate::record::text::printable;
use crate::record::{Problem, Ref, Status};

/// A column is never padded to more than this; a longer cell pushes its own row only.
const MAX_COLUMN: usize = 48;

#[derive(Clone, Default)]
pub struct Span {
    style: Style,
    text: String,
}

impl<T: Into<String>> From<T> for Span {
    fn from(text: T) -> Self {
        styled(Style::new(), text)
    }
}

fn styled(style: Style, text: impl Into<String>) -> Span {
    Span { style, text: printable(&text.into()).replace('\n', " ") }
}

pub fn id(text: impl Into<String>) -> Span {
    styled(AnsiColor::Cyan.on_default(), text)
}

pub fn bold(text: impl Into<String>) -> Span {
    styled(Style::new().bold(), text)
}

pub fn dim(text: impl Into<String>) -> Span {
    styled(Style::new().dimmed(), text)
}

pub fn good(text: impl Into<String>) -> Span {
    styled(AnsiColor::Green.on_default(), text)
}

pub fn warn(text: impl Into<String>) -> Span {
    styled(AnsiColor::Yellow.on_default(), text)
}

pub fn bad(text: impl Into<String>) -> Span {
    styled(AnsiColor::Red.on_default().bold(), text)
}

pub fn highlight(text: impl Into<String>) -> Span {
    styled(AnsiColor::Yellow.on_default().bold(), text)
}

pub fn status(status: Status) -> Span {
    let paint = match status {
        Status::Active | Status::Done => good,
        Status::Staged | Status::Blocked => warn,
        Status::Broken => bad,
        Status::Dropped => dim,
        Status::Todo => Span::from,
    };
    paint(status.as_str())
}

/// What follows the title of a record that isn't an ordinary one of the project.
pub fn marks(is_personal: bool, is_archived: bool) -> Span {
    let mark = |applies: bool, text| if applies { text } else { "" };
    warn([mark(is_personal, "  personal"), mark(is_archived, "  archived")].concat())
}

pub fn evidence(level: Level, text: impl Into<String>) -> Span {
    match level {
        Level::Verified => good(text),
        Level::Failing => bad(text),
        _ => warn(text),
    }
}

/// Writes one line of spans and strings.
macro_rules! print_line {
    ($screen:expr $(, $span:expr)* $(,)?) => {
        $screen.line([$($crate::cli::screen::Span::from($span)),*])
    };
}
pub(super) use print_line as line;

pub struct Screen {
    text: String,
    has_colour: bool,
}

impl Screen {
    pub fn new(choice: anstream::ColorChoice) -> Self {
        Self { text: String::new(), has_colour: choice != anstream::ColorChoice::Never }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span>) {
        for Span { style, text } in spans.into_iter().filter(|span| !span.text.is_empty()) {
            let style = if self.has_colour { style } else { Style::new() };
            let _ = write!(self.text, "{style}{text}{style:#}");
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// Text of several lines, each after `indent`.
    pub fn block(&mut self, indent: &str, text: &str) {
        for line in printable(text).lines() {
            let _ = writeln!(self.text, "{}{line}", if line.is_empty() { "" } else { indent });
        }
    }

    /// A blank line, unless there is one or nothing has been written.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.line([bold(title)]);
    }

    /// Rows whose columns line up. A column that is empty in every row takes no room.
    pub fn table(&mut self, indent: &str, rows: impl IntoIterator<Item = Vec<Span>>) {
        let rows: Vec<Vec<Span>> = rows.into_iter().collect();
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<usize> = (0..columns)
            .map(|column| {
                rows.iter()
                    .filter_map(|row| row.get(column))
                    .map(|cell| cell.text.width().min(MAX_COLUMN))
                    .max()
                    .unwrap_or(0)
            })
            .collect();
        for row in rows {
            let padded =
                row.into_iter().zip(&widths).filter(|(_, width)| **width > 0).flat_map(|(cell, width)| {
                    let padding = " ".repeat(width.saturating_sub(cell.text.width()) + 2);
                    [cell, padding.into()]
                });
            self.line(std::iter::once(indent.into()).chain(padded));
        }
    }

    pub fn problems(&mut self, problems: &[Problem]) {
        for problem in problems {
            self.line([
                bold(format!("{}:{}: ", problem.path, problem.line)),
                (&problem.message).into(),
                dim(format!(" [{}]", problem.code)),
            ]);
            problem.hint.lines().for_each(|hint| self.line([dim(format!("  {hint}"))]));
        }
    }

    pub fn skipped(&mut self, skipped: &[crate::search::Skipped]) {
        for one in skipped {
            self.line([warn(format!("Skipped {}: {}", one.project, one.reason))]);
        }
    }

    pub fn briefing(&mut self, briefing: Option<&crate::briefing::Briefing>) {
        let Some(briefing) = briefing else { return };
        self.gap();
        for line in briefing.to_text().lines() {
            self.line([if line.starts_with(' ') { line.into() } else { bold(line) }]);
        }
    }

    pub fn outset(&mut self, outset: &crate::workspace::tasks::Outset) {
        self.briefing(outset.briefing.as_ref());
        if let Some(close) = &outset.close {
            self.line([dim(format!("When it is finished: {close}"))]);
        }
    }

    /// What follows the report of a change.
    pub fn consequences(&mut self, now_ready: &[Ref], remarks: &[String]) {
        for task in now_ready {
            self.line([good("Now ready: "), id(&task.id), format!("  {}", task.title).into()]);
        }
        remarks.iter().for_each(|remark| self.line([remark.into()]));
    }
}

/// `text` with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The zone in which times are shown.
pub fn zone() -> &'static jiff::tz::TimeZone {
    static ZONE: std::sync::OnceLock<jiff::tz::TimeZone> = std::sync::OnceLock::new();
    ZONE.get_or_init(|| crate::store::Environment::of_process().zone())
}
