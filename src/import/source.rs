//! From a path to a tracker: finding the export, telling its format, and splitting it into rows.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::row::{Row, node};
use super::{Format, Tracker, backlog, beads, taskmaster, taskwarrior};
use crate::hint::shell_word;
use crate::record::text::Text;
use crate::{Error, Result};

/// A JSON value, or why there is none, with its place in the file.
type Piece = (String, serde_json::Result<Value>);

impl Format {
    /// Where its export lies in a folder.
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Beads => &[".beads/issues.jsonl", "issues.jsonl"],
            Self::Backlog => &[],
            Self::Taskmaster => &[".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"],
            Self::Taskwarrior => &["export.json", "tasks.json"],
        }
    }

    fn file_in(self, folder: &Path) -> Option<PathBuf> {
        self.files().iter().map(|name| folder.join(name)).find(|file| file.is_file())
    }

    fn recognises(self, value: &Value) -> bool {
        match self {
            Self::Beads => beads::recognises(value),
            Self::Backlog => false,
            Self::Taskmaster => taskmaster::recognises(value),
            Self::Taskwarrior => taskwarrior::recognises(value),
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Beads => "Give .beads/issues.jsonl, or a file that `bd export --include-memories` wrote.",
            Self::Backlog => "Give the backlog folder, which holds tasks/ and config.yml.",
            Self::Taskmaster => "Give .taskmaster/tasks/tasks.json.",
            Self::Taskwarrior => "Give the file that `task export > export.json` writes.",
        }
    }
}

impl Tracker {
    /// `typed` is the export or a folder that holds it, seen from `here`. `load` gives the bytes
    /// of a file, also seen from there.
    pub fn read(
        format: Format,
        here: &Path,
        typed: &Path,
        load: impl Fn(&Path) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let mut tracker = Self { format, items: Vec::new(), skipped: Vec::new() };
        let path = std::path::absolute(here.join(typed))
            .map_err(|cause| Error::io(format_args!("read {}", typed.display()), &cause))?;
        let backlog = backlog::locate(&path);
        if let (Format::Backlog, Some(project)) = (format, &backlog) {
            backlog::read(&mut tracker, project);
            return Ok(tracker);
        }
        let file = if path.is_dir() { format.file_in(&path) } else { Some(typed.to_owned()) };
        let Some(file) = file else {
            let other = Format::ALL.into_iter().find(|other| other.file_in(&path).is_some());
            return Err(wrong_format(format, typed, backlog.map(|_| Format::Backlog).or(other), ""));
        };
        let text = Text::decode(&load(&file)?);
        if let Some(problem) = text.problem() {
            let message = format!("{}, line {}: {}", file.display(), problem.line, problem.message);
            return Err(Error::failed("INVALID_ENCODING", message).hint(format!(
                "{} {}",
                format.advice(),
                problem.hint
            )));
        }
        if text.content.trim().is_empty() {
            return Err(wrong_format(format, &file, None, ": it is empty"));
        }
        let (pieces, fault) = split(&text.content);
        let holds = |format: &Format| {
            pieces.iter().any(|(_, value)| value.as_ref().is_ok_and(|value| format.recognises(value)))
        };
        let is_empty = pieces.is_empty() && fault.is_none() && format != Format::Backlog;
        if !is_empty && !holds(&format) {
            let other = Format::ALL.into_iter().find(holds).or(backlog.map(|_| Format::Backlog));
            let fault = fault.filter(|_| format != Format::Backlog && other.is_none());
            let why = fault.map(|fault| format!(": it isn't valid JSON ({fault})")).unwrap_or_default();
            return Err(wrong_format(format, typed, other, &why));
        }
        for (place, value) in pieces {
            match value.map(node) {
                Err(fault) => tracker.skip("UNREADABLE", place, format!("it isn't valid JSON: {fault}")),
                Ok(node) if format == Format::Taskmaster => taskmaster::read(&mut tracker, &place, node),
                Ok(node) => match Row::new(node) {
                    None => tracker.skip("UNREADABLE", place, "it isn't a JSON object"),
                    Some(row) if format == Format::Beads => beads::read(&mut tracker, &place, row),
                    Some(row) => taskwarrior::read(&mut tracker, &place, row),
                },
            }
        }
        if format == Format::Beads {
            super::beads_waits::spell_out(&mut tracker.items);
        } else if format == Format::Taskwarrior {
            super::taskwarrior_chores::gather(&mut tracker);
        }
        Ok(tracker)
    }
}

/// The values in a JSON file or its top-level array. If it isn't valid as a whole, each line is
/// taken by itself, so that a bad one costs only its own row.
fn split(text: &str) -> (Vec<Piece>, Option<serde_json::Error>) {
    match serde_json::Deserializer::from_str(text).into_iter().collect::<serde_json::Result<Vec<Value>>>() {
        Ok(values) => {
            let rows = values
                .into_iter()
                .flat_map(|value| if let Value::Array(rows) = value { rows } else { vec![value] });
            (rows.zip(1..).map(|(row, number)| (format!("row {number}"), Ok(row))).collect(), None)
        }
        Err(fault) => {
            let lines = text.lines().map(|line| line.trim().trim_end_matches(',')).zip(1..);
            let rows = lines.filter(|(line, _)| !matches!(*line, "" | "[" | "]"));
            let piece = |(line, number)| (format!("line {number}"), serde_json::from_str(line));
            (rows.map(piece).collect(), Some(fault))
        }
    }
}

fn wrong_format(wanted: Format, typed: &Path, other: Option<Format>, why: &str) -> Error {
    let path = typed.to_string_lossy();
    match other {
        Some(other) => Error::failed("WRONG_FORMAT", format!("{path} looks like {other} data, not {wanted}"))
            .hint(format!("Run `galpi import {} {}`.", other.as_str(), shell_word(&path))),
        None => {
            Error::failed("WRONG_FORMAT", format!("{path} holds no {wanted} data{why}")).hint(wanted.advice())
        }
    }
}
