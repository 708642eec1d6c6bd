//! The end of an agent's turn: what is worth one more.

use jiff::{SignedDuration, Timestamp};

use super::{Page, Workspace};
use crate::Result;
use crate::inbox::Letter;
use crate::index::Entry;
use crate::record::message::Purpose;
use crate::record::name::is_within;
use crate::record::task_body::TaskBody;
use crate::record::text::{clip, count, one_line, some_of};
use crate::record::time::When;
use crate::record::{Document, Kind, Status};
use crate::search::links::checkpoints_of;
use crate::store::git;
use crate::store::patterns::{Pattern, covered_files};

const MAIL_PREFACE: &str = "Work has arrived in your galpi inbox. Each text is its sender's. When one is dealt with, mark it: `galpi ack ID`.";
/// Kept back for the preface, and for saying what was left out.
const FRAME_BYTES: usize = 300;
const MOST_REMINDERS: usize = 3;

/// The key changes with each new record of the task, after which it may be given again.
struct Reminder {
    key: String,
    text: String,
}

impl Workspace {
    /// What the caller should hear before it stops, in at most `budget` bytes: the work that is due,
    /// and changes that its tasks don't record. Each is said once, as long as the index lasts.
    pub fn end_turn(&self, budget: usize) -> Result<Option<String>> {
        let (letters, unrecorded) = (self.due_work()?, self.unrecorded_work()?);
        let memo = format!("said to {}", self.caller());
        let mut said: Vec<String> = self.index.memo(&memo, &[], |_| true, || Ok(Vec::new()))?;
        said.retain(|key| {
            letters.iter().any(|letter| letter.id == *key)
                || unrecorded.iter().any(|reminder| reminder.key == *key)
        });
        let is_new = |key: &String| !said.contains(key);
        let reminders: Vec<Reminder> =
            unrecorded.into_iter().filter(|reminder| is_new(&reminder.key)).take(MOST_REMINDERS).collect();
        let letters: Vec<Letter> = letters.into_iter().filter(|letter| is_new(&letter.id)).collect();
        if letters.is_empty() && reminders.is_empty() {
            return Ok(None);
        }

        let taken = FRAME_BYTES + reminders.iter().map(|reminder| reminder.text.len() + 2).sum::<usize>();
        let mail = fitting(&letters, budget.saturating_sub(taken));
        let left_out = (mail.len() < letters.len()).then(|| {
            format!("Not shown: {}. See `galpi inbox`.", count(letters.len() - mail.len(), "message"))
        });
        let mut paragraphs: Vec<&str> = letters.first().map(|_| MAIL_PREFACE).into_iter().collect();
        paragraphs.extend(mail.iter().map(|text| text.trim_end()));
        paragraphs.extend(left_out.as_deref());
        paragraphs.extend(reminders.iter().map(|reminder| reminder.text.as_str()));

        // Messages that were only counted have been announced too, and wait in the inbox.
        said.extend(
            letters
                .iter()
                .map(|letter| &letter.id)
                .chain(reminders.iter().map(|reminder| &reminder.key))
                .cloned(),
        );
        self.index.memo(&memo, &[], |_| false, || Ok(said))?;
        Ok(Some(clip(&paragraphs.join("\n\n"), budget).into_owned()))
    }

    fn due_work(&self) -> Result<Vec<Letter>> {
        // The dispatcher has given this run its messages, and starts another for any that follow.
        if self.options.environment.get("GALPI_RUN").is_some() {
            return Ok(Vec::new());
        }
        let inbox = self.inbox(None, Page::default())?;
        Ok(inbox.messages.into_iter().filter(|letter| inbox.due && letter.purpose == Purpose::Work).collect())
    }

    /// A reminder for each of the caller's active tasks whose files changed after its last record.
    fn unrecorded_work(&self) -> Result<Vec<Reminder>> {
        let mut reminders = Vec::new();
        for task in self.read().tasks_with_status(Status::Active)? {
            if !task.task().holder().is_some_and(|holder| self.caller().is(holder)) {
                continue;
            }
            let (records, latest) = self.last_recorded(&task)?;
            let mut changed = self.files_of_work(&task)?;
            changed.retain(|path| self.changed_at(path) > latest);
            if !changed.is_empty() {
                let (id, files) = (task.shell_id(), one_line(&some_of(&changed, 3)));
                let text = format!(
                    "Your task {id} has no log entry or checkpoint since these files changed: {}. For whoever resumes it: `galpi task log {id} --handoff TEXT`, or a checkpoint if it is finished.",
                    clip(&files, 240)
                );
                reminders.push(Reminder { key: format!("{} {records}", task.id()), text });
            }
        }
        Ok(reminders)
    }

    /// How many log entries and checkpoints a task has, and when the latest was made, else the task.
    fn last_recorded(&self, task: &Entry) -> Result<(usize, Option<Timestamp>)> {
        let zone = self.options.environment.zone();
        let document =
            Document::from_bytes(&self.layout.read(&task.path)?).map_err(|problem| problem.at(&task.path))?;
        let (log, checkpoints) = (TaskBody::new(document.body()).log(), checkpoints_of(&self.index, task)?);
        // Times are written to the second, or by hand not at all. The file's own time says more.
        let sharpened = |time: Timestamp, file: &Entry| {
            time.checked_add(SignedDuration::from_secs(1)).map_or(file.modified, |end| end.min(file.modified))
        };
        let logged = log.last().map(|entry| {
            let written = entry.time.as_deref().and_then(|time| When::parse(time).ok());
            written.map_or(task.modified, |when| sharpened(when.end(&zone), task))
        });
        let created = task.created.map(|when| when.start(&zone).min(task.modified));
        let checkpointed = checkpoints.iter().map(|file| sharpened(file.checkpoint().content.time, file));
        Ok((log.len() + checkpoints.len(), checkpointed.chain(logged).chain(created).max()))
    }

    /// What git has seen change since the task began, within its `files` if it names any. Without git,
    /// those files.
    fn files_of_work(&self, task: &Entry) -> Result<Vec<String>> {
        let patterns: Vec<Pattern> = task.files.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
        let commit = task.task().start_commit.as_ref();
        let Some(mut changed) = commit.and_then(|commit| git::changed_since(&self.layout, commit)) else {
            return covered_files(&self.layout, &patterns);
        };
        changed.retain(|path| match &patterns[..] {
            [] => !is_within(path, self.layout.home(Kind::Note)),
            patterns => patterns.iter().any(|pattern| pattern.matches(path)),
        });
        Ok(changed)
    }

    /// For a deleted file, when its folder last changed.
    fn changed_at(&self, path: &str) -> Option<Timestamp> {
        let whole = self.layout.absolute(path);
        whole.ancestors().find_map(|path| path.symlink_metadata().ok())?.modified().ok()?.try_into().ok()
    }
}

/// The first letters that fit in `room` bytes. A long one is cut if it would leave nothing to show.
fn fitting(letters: &[Letter], mut room: usize) -> Vec<String> {
    let mut shown = Vec::new();
    for letter in letters {
        let mut text = letter.to_markdown();
        if shown.is_empty() && text.len() + 2 > room {
            let start = Letter { body: clip(&letter.body, room / 2).into_owned(), ..letter.clone() };
            text = format!("{}The rest of it is in `galpi inbox`.", start.to_markdown());
        }
        let Some(left) = room.checked_sub(text.len() + 2) else { break };
        room = left;
        shown.push(text);
    }
    shown
}
