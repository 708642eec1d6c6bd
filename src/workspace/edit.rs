//! Changing a record's front matter and its text.

use super::assignment::{Assignment, Operator};
use super::session::{Changed, Draft, Session};
use super::{CheckpointRequest, Selection, StageRequest, Transition, Workspace};
use crate::index::Entry;
use crate::record::text::{line_at, with_lf};
use crate::record::{Kind, Record, Status};
use crate::store::platform;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Edit {
    /// Replaces the one place where `old` stands.
    Replace {
        old: String,
        new: String,
    },
    Body(String),
}

impl Workspace {
    /// Applies assignments such as `importance=4` and `tags+=api`, all or none.
    pub fn set(&self, name: &str, typed: &[String]) -> Result<Changed> {
        let session = self.write()?;
        let entry = session.find(&Kind::ALL, name)?;
        let assignments: Vec<Assignment> =
            typed.iter().map(|typed| Assignment::parse(entry.kind(), typed)).collect::<Result<_>>()?;
        let (statuses, others): (Vec<&Assignment>, Vec<&Assignment>) = assignments.iter().partition(|one| {
            one.known.is_some_and(|key| key.name == "status") && one.operator == Operator::Set
        });
        let status = statuses
            .last()
            .map(|one| {
                Status::parse(&one.value)
                    .map_err(|message| Error::invalid(message).hint("Nothing was changed."))
            })
            .transpose()?;
        if let Some(status @ (Status::Done | Status::Staged)) = status {
            if !others.is_empty() {
                return Err(Error::invalid(format!(
                    "status={status} goes through the checkpoint's gate, so it must be set on its own"
                ))
                .hint("Set the other keys first."));
            }
            drop(session);
            return self.pass_gate(&entry, status);
        }
        let updated = session.update(&entry, |draft| {
            others.iter().try_for_each(|assignment| session.assign(draft, assignment))?;
            status.map_or(Ok(()), |status| session.set_open_status(draft, status))?;
            let after = draft.after();
            match (draft.before.as_task(), after.as_task()) {
                (Some(old), Some(new))
                    if old.parent != new.parent
                        || new.depends_on.iter().any(|one| !old.depends_on.contains(one)) =>
                {
                    session.refuse_cycle(&after)
                }
                (None, _) if after.as_note().is_some() && after.files != draft.before.files => {
                    session.remember_files(draft, false)
                }
                _ => Ok(()),
            }
        })?;
        let keys: Vec<&str> = assignments.iter().map(|assignment| assignment.key.as_str()).collect();
        session.report(&entry, &updated, &format!("set {} of", keys.join(", ")))
    }

    fn pass_gate(&self, task: &Record, status: Status) -> Result<Changed> {
        let names = vec![task.path.clone()];
        let (summary, now_ready, remarks) = if status == Status::Done {
            let made = self.checkpoint(&CheckpointRequest {
                selection: Selection::Finish(names),
                ..CheckpointRequest::default()
            })?;
            let evidence = made
                .tasks
                .iter()
                .map(|task| {
                    format!("Checkpoint {}: {}.", made.id.as_deref().unwrap_or_default(), task.summary)
                })
                .chain(made.remarks)
                .collect();
            ("closed", made.now_ready, evidence)
        } else {
            ("staged", Vec::new(), self.stage(&names, &StageRequest::default())?.remarks)
        };
        Ok(Changed { now_ready, remarks, ..Changed::new(&*self.find(&[Kind::Task], &task.path)?, summary) })
    }

    /// Changes a record's body. A task's log is kept as it is.
    pub fn edit(&self, name: &str, edit: &Edit) -> Result<Changed> {
        let session = self.write()?;
        let entry = session.find(&Kind::ALL, name)?;
        if entry.kind() == Kind::Message {
            return Err(Error::refused(
                "IMMUTABLE",
                format!("{} is a message, and stays as it was sent", entry.id()),
            )
            .hint("Send another with --reply-to."));
        }
        let updated = session.update(&entry, |draft| {
            let is_task = draft.before.kind() == Kind::Task;
            let body = match edit {
                Edit::Body(body) if is_task => draft.task_body().with_description(body),
                Edit::Body(body) => format!(
                    "{}{}\n",
                    if draft.document.front().span.is_some() { "\n" } else { "" },
                    with_lf(body).trim_matches('\n')
                ),
                Edit::Replace { old, new } => replaced(draft, &with_lf(old), &with_lf(new))?,
            };
            let log = is_task.then(|| draft.task_body().log());
            draft.set_body(&body)?;
            if log.is_some_and(|log| log != draft.task_body().log()) {
                return Err(Error::refused(
                    "UNSAFE_EDIT",
                    "that edit would change what the task's log holds",
                )
                .hint("Add to the log with `galpi task log`."));
            }
            Ok(())
        })?;
        session.report(&entry, &updated, "edited")
    }

    /// Opens a record in the person's editor, and reports on it when the editor has closed.
    pub fn edit_in_editor(&self, name: &str) -> Result<Changed> {
        self.read();
        // A file whose id is another's too must be editable, since that is how it is mended.
        let entry = self.index.at_path(name)?.map_or_else(|| self.find(&Kind::ALL, name), Ok)?;
        if entry.kind() == Kind::Checkpoint {
            return Err(super::session::immutable(&entry));
        } else if self.is_agent() {
            return Err(Error::usage("NO_EDITOR", "an agent has no editor to open")
                .hint("Use --replace OLD NEW, or --body TEXT."));
        }
        let environment = &self.options.environment;
        let editor = environment
            .get("VISUAL")
            .or_else(|| environment.get("EDITOR"))
            .unwrap_or(platform::DEFAULT_EDITOR);
        let status = platform::editor(editor, &self.layout.absolute(&entry.path))
            .status()
            .map_err(|cause| Error::io(format_args!("start `{editor}`"), &cause))?;
        if !status.success() {
            return Err(Error::failed("EDITOR_FAILED", format!("`{editor}` ended with {status}"))
                .hint("Set VISUAL or EDITOR to an editor that waits until the file is closed."));
        }
        let after = self.read().at_path(&entry.path)?.unwrap_or(entry);
        let remarks = after
            .problems
            .iter()
            .map(|problem| {
                format!("{}:{}: {}. {}", problem.path, problem.line, problem.message, problem.hint)
            })
            .collect();
        Ok(Changed { remarks, ..Changed::new(&after, "edited") })
    }
}

impl Session<'_> {
    fn report(&self, before: &Record, after: &Entry, summary: &str) -> Result<Changed> {
        if after.kind() == Kind::Task {
            self.report_on_task(before, after, summary)
        } else {
            Ok(Changed::new(after, summary))
        }
    }

    /// `set status=…` is the command of that name, except that it starts from any status.
    fn set_open_status(&self, draft: &mut Draft, status: Status) -> Result<()> {
        let transition = match (status, draft.before.task().status) {
            (Status::Active, _) => Transition::Start { take: false },
            (Status::Blocked, _) => return draft.set_status(status),
            (Status::Dropped, _) => Transition::Drop { reason: None },
            (_, Status::Active) => Transition::Release,
            (_, Status::Done | Status::Dropped) => Transition::Reopen,
            _ => Transition::Unblock,
        };
        self.apply_transition(draft, &transition)
    }
}

fn replaced(draft: &Draft, old: &str, new: &str) -> Result<String> {
    let body = draft.document.body();
    let places = if draft.before.kind() == Kind::Task {
        draft.task_body().find_in_description(old)
    } else {
        body.match_indices(old).map(|(at, _)| at).collect()
    };
    let path = &draft.before.path;
    match places[..] {
        _ if old.is_empty() => Err(Error::invalid("the text to replace can't be empty").hint("To add text, use `galpi note append` or `galpi task log`.")),
        [at] => Ok(format!("{}{new}{}", &body[..at], &body[at + old.len()..])),
        [] => Err(Error::failed("NOT_FOUND", format!("that text isn't in the body of {path}")).hint("Copy it exactly from `galpi show`. Front matter is changed with `galpi set`, and a log is only added to.")),
        _ => {
            let lines: Vec<String> = places.iter().take(5).map(|at| (draft.document.body_line() - 1 + line_at(body, *at)).to_string()).collect();
            Err(Error::failed("AMBIGUOUS", format!("that text stands {} times in {path}, first on lines {}", places.len(), lines.join(", "))).hint("Include enough around it to leave one."))
        }
    }
}
