//! Changing a record's text.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Changed;
use crate::hint::{call, hint};
use crate::record::text::{line_at, with_lf};
use crate::record::{Editable, Kind, Task, markdown};
use crate::search::lookup::Precision;
use crate::store::platform;
use crate::workspace::access::{Draft, immutable};
use crate::workspace::tasks::report_change;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct EditText {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// Replace the one place in the body where OLD stands
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true)]
    #[arg(conflicts_with = "body", action = clap::ArgAction::Set)]
    pub replace: Option<Vec<String>>,
    /// Replace the whole body; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub body: Option<String>,
}

enum Change<'a> {
    Replace { old: &'a str, new: &'a str },
    Body(&'a str),
}

impl EditText {
    /// A task's log is kept as it is. With no change given, a person's editor is opened.
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        let change = match (self.replace.as_deref(), &self.body) {
            (None, None) => return self.open_editor(workspace),
            (Some([old, new]), None) => Change::Replace { old, new },
            (None, Some(body)) => Change::Body(body),
            (Some(_), _) => {
                return Err(Error::usage(
                    "USAGE",
                    "an edit takes either the old and the new text, or a whole body",
                )
                .hint("Nothing was changed."));
            }
        };
        let session = workspace.write()?;
        let entry = session.reader.find_any(&Kind::ALL, &self.id, Precision::Exact)?;
        if entry.kind == Kind::Message {
            let reply = call!("send --to NAME --reply-to {} TEXT", entry.id());
            return Err(Error::refused(
                "IMMUTABLE",
                format!("{} is a message, and stays as it was sent", entry.id()),
            )
            .hint(hint!("Send another: {}", reply)));
        }
        match entry.clone().only::<Task>() {
            Some(task) => {
                let edited = session.update(&task, |draft| edit_task(draft, &change))?;
                report_change(&session.reader, &task, &edited, "edited")
            }
            None => Ok(Changed::new(&*session.update(&entry, |draft| edit_note(draft, &change))?, "edited")),
        }
    }

    /// Reports on the record when the editor has closed.
    fn open_editor(&self, workspace: &Workspace) -> Result<Changed> {
        let reader = workspace.read();
        // A file whose id is another's too must be editable, since that is how it is mended.
        let entry = match reader.index.at_path(&self.id)? {
            Some(entry) => entry,
            None => reader.find_any(&Kind::ALL, &self.id, Precision::Loose)?,
        };
        if entry.kind == Kind::Checkpoint {
            return Err(immutable(&entry));
        }
        if workspace.is_agent() {
            let (replace, body) =
                (call!("edit {} --replace OLD NEW", self.id), call!("edit {} --body TEXT", self.id));
            return Err(Error::usage("NO_EDITOR", "an agent has no editor to open").hint(hint!(
                "Use `{}` or `{}`.",
                replace,
                body
            )));
        }
        let environment = &workspace.options.environment;
        let editor = environment
            .get("VISUAL")
            .or_else(|| environment.get("EDITOR"))
            .unwrap_or(platform::DEFAULT_EDITOR);
        let status = platform::editor(editor, &reader.layout.absolute(&entry.path)).status();
        let status = status.map_err(|cause| Error::io(format_args!("start `{editor}`"), &cause))?;
        if !status.success() {
            return Err(Error::failed("EDITOR_FAILED", format!("`{editor}` ended with {status}"))
                .hint("Set VISUAL or EDITOR to an editor that waits until the file is closed."));
        }
        let after = workspace.read().index.at_path(&entry.path)?.unwrap_or(entry);
        let remarks = after.problems.iter().map(ToString::to_string).collect();
        Ok(Changed {
            remarks,
            status: after.as_task().map(|task| task.status),
            ..Changed::new(&after, "edited")
        })
    }
}

fn edit_task(draft: &mut Draft<Task>, change: &Change<'_>) -> Result<()> {
    let (body, log) = (draft.task_body(), draft.task_body().log());
    let edited = match change {
        Change::Body(text) => body.with_description(&with_title_kept(draft, text)),
        Change::Replace { old, new } => replaced(draft, &body.find_in_description(&with_lf(old)), old, new)?,
    };
    draft.set_body(&edited)?;
    if draft.task_body().log() != log {
        return Err(Error::refused("UNSAFE_EDIT", "that edit would change what the task's log holds")
            .hint(hint!("Add to the log with `{}`.", call!("task log {} TEXT", draft.before.id()))));
    }
    Ok(())
}

fn edit_note(draft: &mut Draft, change: &Change<'_>) -> Result<()> {
    let edited = match change {
        Change::Body(text) => {
            let gap = if draft.document.front().span.is_some() { "\n" } else { "" };
            format!("{gap}{}\n", with_lf(&with_title_kept(draft, text)).trim_matches('\n'))
        }
        Change::Replace { old, new } => {
            let places: Vec<usize> =
                draft.document.body().match_indices(&*with_lf(old)).map(|(at, _)| at).collect();
            replaced(draft, &places, old, new)?
        }
    };
    draft.set_body(&edited)
}

/// A record that has its title from its opening heading would lose it with the old body.
fn with_title_kept<D: Editable>(draft: &Draft<D>, text: &str) -> String {
    if draft.document.front().get("title").is_some_and(|title| !title.is_blank()) {
        return text.to_owned();
    }
    markdown::keeping_title(draft.document.body(), text)
}

/// The body with `new` in place of `old`, which must stand at just one of `places`.
fn replaced<D: Editable>(draft: &Draft<D>, places: &[usize], old: &str, new: &str) -> Result<String> {
    let (body, path, id) = (draft.document.body(), &draft.before.path, draft.before.id());
    if old.is_empty() {
        let add = if draft.before.kind == Kind::Task {
            call!("task log {} TEXT", id)
        } else {
            call!("note append {} TEXT", id)
        };
        return Err(
            Error::invalid("the text to replace can't be empty").hint(hint!("To add text, use `{}`.", add))
        );
    }
    match places {
        [at] => Ok(format!("{}{}{}", &body[..*at], with_lf(new), &body[at + with_lf(old).len()..])),
        [] => Err(Error::failed("NOT_FOUND", format!("that text isn't in the body of {path}")).hint(hint!(
            "Copy it exactly from `{}`. Front matter is changed with `{}`, and a log is only added to.",
            call!("show {}", id),
            call!("set {} KEY=VALUE", id)
        ))),
        _ => {
            let line = |at: &usize| (draft.document.body_line() - 1 + line_at(body, *at)).to_string();
            let lines = Vec::from_iter(places.iter().take(5).map(line)).join(", ");
            let message =
                format!("that text stands {} times in {path}, first on lines {lines}", places.len());
            Err(Error::failed("AMBIGUOUS", message).hint("Include enough around it to leave one."))
        }
    }
}
