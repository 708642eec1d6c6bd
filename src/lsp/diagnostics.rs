//! `doctor`'s problems for the text in the editor.

use serde_json::{Value, json};

use super::client;
use super::files::{Document, File, Files, is_same, on_disk};
use super::lines::{Lines, Range};
use crate::record::{Kind, Problem};
use crate::store::SETTINGS_FILE;
use crate::{Result, doctor};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
/// These stop no command.
const WARNINGS: [&str; 5] = ["BROKEN_LINK", "AMBIGUOUS_LINK", "UNCLEAR_KEY", "CREDENTIAL", CHANGED_ON_DISK];
const CHANGED_ON_DISK: &str = "CHANGED_ON_DISK";
pub const IMMUTABLE: &str = "IMMUTABLE";

pub fn publish(uri: &str, version: Option<i64>, diagnostics: &[Value]) {
    client::notify(
        "textDocument/publishDiagnostics",
        json!({"uri": uri, "version": version, "diagnostics": diagnostics}),
    );
}

pub fn publish_outstanding(files: &mut Files) {
    let mut outstanding = Vec::new();
    for (file, document) in files.documents.iter_mut().filter(|(_, document)| document.needs_diagnostics) {
        document.needs_diagnostics = false;
        // The editor may have loaded the file again.
        if let Some(text) = on_disk(file).filter(|text| is_same(text, &document.lines.text)) {
            document.saved = Some(text);
        }
        outstanding.push(file.clone());
    }
    for file in outstanding {
        let Some(diagnostics) = of(files, &files.documents[&file]) else { continue };
        let Some(document) = files.documents.get_mut(&file) else { continue };
        publish(&document.uri, document.version, &diagnostics);
        document.published = diagnostics;
    }
}

/// `None` for a file of which galpi has nothing to say, and has said nothing.
fn of(files: &Files, document: &Document) -> Option<Vec<Value>> {
    let in_file = |file: &File<'_>| {
        let problems = file.buffer().kind().map(|_| problems(file)).transpose()?;
        Ok(problems.map(|all| Vec::from_iter(all.iter().map(|problem| diagnostic(&file.lines, problem)))))
    };
    let found = match files.with_file(&document.uri, in_file) {
        Ok(found) => found.flatten(),
        Err(error) if document.uri.ends_with(".md") || document.uri.ends_with(SETTINGS_FILE) => {
            Some(vec![diagnostic(&document.lines, &Problem::from_error(error))])
        }
        Err(_) => None,
    };
    found.or_else(|| (!document.published.is_empty()).then(Vec::new))
}

pub fn problems(file: &File<'_>) -> Result<Vec<Problem>> {
    let (text, document) = (&file.lines.text, file.folder.document(&file.path));
    let saved = document.and_then(|document| document.saved.as_ref());
    if let Some(saved) =
        saved.filter(|saved| file.buffer().kind() == Some(Kind::Checkpoint) && !is_same(saved, text))
    {
        return Ok(vec![edited_checkpoint(saved, text)]);
    }
    let mut problems = doctor::check_text(file.folder.reader, &file.path, text)?;
    if saved.zip(on_disk(&file.folder.root.join(&file.path))).is_some_and(|(then, now)| !is_same(then, &now))
    {
        let problem = Problem::new(
            CHANGED_ON_DISK,
            1,
            "the file has changed since the editor read it",
            "Load it again, or saving will undo that change.",
        );
        problems.push(problem.placed_in(text, &Default::default()));
    }
    Ok(problems)
}

/// At the first line that differs.
fn edited_checkpoint(saved: &str, text: &str) -> Problem {
    let same = text.lines().zip(saved.lines()).take_while(|(now, then)| now == then).count();
    let hint = "Undo the change. Record new facts as a new task and a new checkpoint.";
    let problem = Problem::new(
        IMMUTABLE,
        (same + 1).min(text.lines().count()),
        "this is a checkpoint, and history must not be edited",
        hint,
    );
    problem.placed_in(text, &Default::default())
}

pub fn diagnostic(lines: &Lines, problem: &Problem) -> Value {
    json!({
        "range": problem.span.as_ref().map_or(Range::default(), |span| lines.range(span)),
        "severity": if WARNINGS.contains(&problem.code.as_str()) { WARNING } else { ERROR },
        "code": problem.code,
        "source": "galpi",
        "message": format!("{}. {}", problem.message, problem.hint).trim_end(),
    })
}
