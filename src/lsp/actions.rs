//! What can be done at a place: quick fixes, commands for its record, and opening what concerns a source file.

use std::ops::Range as Span;

use serde_json::{Value, json};

use super::commands::{self, Command};
use super::diagnostics::{IMMUTABLE, diagnostic, problems};
use super::files::{File, Params};
use super::lines::Range;
use super::navigation::{mention_at, subject};
use crate::Result;
use crate::editing::{Fix, fixes, other_targets};
use crate::history::Level;
use crate::index::Entry;
use crate::record::front_matter::body_start;
use crate::record::link::is_attachment;
use crate::record::name::{join_path, markdown_stem, split_path};
use crate::record::task_body::TaskBody;
use crate::record::text::clip;
use crate::record::{Kind, Problem, Relation, Status, Task};

use crate::workspace::records::about_file;

const MOST_LENSES: usize = 6;

pub fn code_actions(file: &File<'_>, params: &Params) -> Result<Value> {
    let span = file.lines.span(params.range.unwrap_or_default());
    let mut actions = if file.buffer().kind().is_some() { quick_fixes(file, &span)? } else { Vec::new() };
    let mut commands = Vec::from_iter(missing_note(file, span.start)?);
    // A link to a note that isn't written yet is no problem, but it may be a slip.
    if let Some(link) = mention_at(file, span.start).filter(|_| actions.is_empty() && !commands.is_empty()) {
        actions.extend(other_targets(file.buffer(), &link)?.iter().map(|fix| quick_fix(file, fix, &[])));
    }
    if let Some((entry, _)) = subject(file, span.start)? {
        commands.extend(for_record(file, &entry)?);
    }
    commands.extend(promotion(file, span.start));
    // For editors that show no lenses.
    if span.start == 0 {
        commands.extend(concerning(file)?);
    }
    actions
        .extend(commands.into_iter().map(|command| json!({"title": command["title"], "command": command})));
    if params.context["only"].as_array().is_some_and(|kinds| !kinds.is_empty()) {
        actions.retain(|action| {
            params.context["only"].as_array().is_some_and(|kinds| kinds.contains(&action["kind"]))
        });
    }
    Ok(actions.into())
}

pub fn code_lenses(file: &File<'_>, _: &Params) -> Result<Value> {
    Ok(concerning(file)?
        .into_iter()
        .map(|command| json!({"range": Range::default(), "command": command}))
        .collect())
}

/// For the problems on the lines of `span`.
fn quick_fixes(file: &File<'_>, span: &Span<usize>) -> Result<Vec<Value>> {
    let (asked, mut actions) = (file.lines.range(span), Vec::new());
    let mut problems = problems(file)?;
    // Of several on a line, the one at the cursor.
    let is_at_cursor = |problem: &Problem| {
        problem.span.as_ref().is_some_and(|own| own.start <= span.end && span.start <= own.end)
    };
    if problems.iter().any(is_at_cursor) {
        problems.retain(is_at_cursor);
    }
    for problem in problems {
        let own = file.lines.range(&problem.span.clone().unwrap_or_default());
        let saved = file.folder.document(&file.path).and_then(|document| document.saved.clone());
        let found = match saved.filter(|_| problem.code == IMMUTABLE) {
            Some(text) => {
                vec![Fix { title: "Undo all changes".to_owned(), span: 0..file.lines.text.len(), text }]
            }
            None if own.start.line <= asked.end.line && asked.start.line <= own.end.line => {
                fixes(file.buffer(), &problem)?
            }
            None => continue,
        };
        actions.extend(found.iter().map(|fix| quick_fix(file, fix, &[diagnostic(&file.lines, &problem)])));
    }
    Ok(actions)
}

fn quick_fix(file: &File<'_>, fix: &Fix, diagnostics: &[Value]) -> Value {
    let edit = json!({"changes": {file.uri(): [file.edit(&fix.span, &fix.text)]}});
    json!({"title": fix.title, "kind": "quickfix", "diagnostics": diagnostics, "edit": edit})
}

fn for_record(file: &File<'_>, entry: &Entry) -> Result<Vec<Value>> {
    let reader = file.folder.reader;
    let mut offered = Vec::new();
    if let Some(task) = entry.clone().only::<Task>() {
        offered = match task.detail.status {
            Status::Todo => vec![
                (Command::Start, "Start"),
                (Command::Stage, "Stage"),
                (Command::Close, "Run its checks and close"),
            ],
            Status::Active => vec![(Command::Stage, "Stage"), (Command::Close, "Run its checks and close")],
            Status::Staged => vec![(Command::Close, "Run its checks and close")],
            Status::Done if reader.judge().of_task(&task)?.level == Level::Unconfirmed => {
                vec![(Command::Close, "Run its checks and close")]
            }
            _ => Vec::new(),
        };
    } else if entry.kind == Kind::Note && !reader.judge().coverage.outdated(entry)?.is_empty() {
        offered.push((Command::Confirm, "It still holds for its files: confirm"));
    }
    let uri = file.folder.uri(&entry.path);
    Ok(offered
        .into_iter()
        .map(|(command, verb)| commands::call(command, &format!("{verb} {}", entry.id()), &uri, 0))
        .collect())
}

/// For a link to a note that isn't there, under the name that other tools would find too.
fn missing_note(file: &File<'_>, at: usize) -> Result<Option<Value>> {
    let Some(mention) = mention_at(file, at) else { return Ok(None) };
    let Some(edge) =
        mention.edge.as_ref().filter(|edge| edge.relation == Relation::Link && !is_attachment(&edge.target))
    else {
        return Ok(None);
    };
    let layout = file.folder.reader.layout;
    let name = if markdown_stem(&edge.target).is_some() {
        edge.target.clone()
    } else {
        format!("{}.md", edge.target)
    };
    let beside = join_path(split_path(&file.path).0, &name);
    let places = if edge.is_relative_path {
        vec![beside]
    } else {
        vec![join_path("", &name), beside, join_path(layout.home(Kind::Note), &name)]
    };
    let is_free =
        |path: &String| layout.kind_of_record(path) == Some(Kind::Note) && !layout.absolute(path).exists();
    let Some(path) = places.into_iter().find(is_free) else { return Ok(None) };
    let is_missing = mention.follow(file.buffer())?.0.is_empty();
    Ok(is_missing.then(|| {
        commands::call(Command::Create, &format!("Create the note {path}"), &file.folder.uri(&path), 0)
    }))
}

/// For the log entry at `at`.
fn promotion(file: &File<'_>, at: usize) -> Option<Value> {
    let text = &file.lines.text;
    let start = body_start(text);
    let [above, log, _] = TaskBody::new(&text[start..]).sections();
    let inside = at
        .checked_sub(start + above.len())
        .filter(|inside| *inside < log.len() && file.buffer().kind() == Some(Kind::Task))?;
    let line_end = log[inside..].find('\n').map_or(log.len(), |length| inside + length);
    let number = TaskBody::new(&log[..line_end]).log().last()?.number;
    Some(commands::call(
        Command::Promote,
        &format!("Promote log entry {number} to a note"),
        &file.uri(),
        number,
    ))
}

/// The notes and open tasks about a source file.
fn concerning(file: &File<'_>) -> Result<Vec<Value>> {
    if file.buffer().kind().is_some() {
        return Ok(Vec::new());
    }
    let (notes, tasks) = about_file(file.folder.reader, &file.path)?;
    let notes = notes.iter().take(MOST_LENSES - tasks.len().min(MOST_LENSES / 2));
    let open = |label: &str, entry: &Entry| {
        commands::call(
            Command::Open,
            &format!("{label}: {}", clip(&entry.title, 60)),
            &file.folder.uri(&entry.path),
            0,
        )
    };
    let mut calls = Vec::new();
    for note in notes {
        let is_outdated = !file.folder.reader.judge().coverage.outdated(note)?.is_empty();
        calls.push(open(if is_outdated { "Note, possibly outdated" } else { "Note" }, note));
    }
    calls.extend(
        tasks
            .iter()
            .take(MOST_LENSES - calls.len())
            .map(|task| open(&format!("Task, {}", task.detail.status), &task.to_any())),
    );
    Ok(calls)
}
