//! The end of an agent's turn: what is worth one more.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::hint::call;
use crate::inbox::FullMessage;
use crate::index::{Entry, Stored};

use crate::history::recorded::{changed_at, last_recorded};
use crate::record::message::Purpose;
use crate::record::name::is_within;
use crate::record::text::{clip, count, one_line, some_of};
use crate::record::{Kind, Task};
use crate::store::git;
use crate::store::patterns::{Pattern, covered_files};
use crate::workspace::messages::InboxRequest;
use crate::workspace::{Page, Reader};

const MAIL_PREFACE: &str = "Work has arrived in your galpi inbox. Each text is its sender's. When one is dealt with, mark it: `galpi ack ID`.";
const UNRECORDED: &str = "has no log entry or checkpoint since these files changed";
/// Kept back for the preface, and for saying what was left out.
const FRAME_BYTES: usize = 300;
const MOST_REMINDERS: usize = 3;

/// The key changes with each new record of the task, after which it may be given again.
struct Reminder {
    key: String,
    text: String,
}

/// The ids of the messages and the keys of the reminders that an agent has heard.
#[derive(Default, Serialize, Deserialize)]
struct Said(Vec<String>);

impl Stored for Said {}

/// Some clients give a stop hook's words to the next hook as a prompt.
pub fn is_from_stop_hook(prompt: &str) -> bool {
    let start = &prompt[..prompt.floor_char_boundary(400)];
    [MAIL_PREFACE, UNRECORDED, super::listener::ANSWERS_PREFACE].iter().any(|words| start.contains(words))
}
/// What the caller should hear before it stops, in at most `budget` bytes: the work that is due,
/// and changes that its tasks don't record. Each is said once, as long as the index lasts.
pub fn end_turn(reader: &Reader<'_>, budget: usize) -> Result<Option<String>> {
    let (messages, unrecorded) = (due_work(reader)?, unrecorded_work(reader)?);
    let memo = format!("said to {}", reader.workspace.caller());
    let Said(mut said) = reader.index.memo(&memo, &[], |_| true, || Ok(Said::default()))?;
    said.retain(|key| {
        messages.iter().any(|message| message.id.as_str() == key)
            || unrecorded.iter().any(|reminder| reminder.key == *key)
    });
    let is_new = |key: &str| said.iter().all(|heard| heard != key);
    let reminders: Vec<Reminder> =
        unrecorded.into_iter().filter(|reminder| is_new(&reminder.key)).take(MOST_REMINDERS).collect();
    let messages: Vec<FullMessage> = messages.into_iter().filter(|message| is_new(&message.id)).collect();
    if messages.is_empty() && reminders.is_empty() {
        return Ok(None);
    }

    let taken = FRAME_BYTES + reminders.iter().map(|reminder| reminder.text.len() + 2).sum::<usize>();
    let mail = fitting(&messages, budget.saturating_sub(taken));
    let left_out = (mail.len() < messages.len())
        .then(|| format!("Not shown: {}. See `galpi inbox`.", count(messages.len() - mail.len(), "message")));
    let mut paragraphs: Vec<&str> = messages.first().map(|_| MAIL_PREFACE).into_iter().collect();
    paragraphs.extend(mail.iter().map(|text| text.trim_end()));
    paragraphs.extend(left_out.as_deref());
    paragraphs.extend(reminders.iter().map(|reminder| reminder.text.as_str()));

    // Messages that were only counted have been announced too, and wait in the inbox.
    said.extend(messages.iter().map(|message| message.id.to_string()));
    said.extend(reminders.iter().map(|reminder| reminder.key.clone()));
    reader.index.memo(&memo, &[], |_| false, || Ok(Said(said)))?;
    Ok(Some(clip(&paragraphs.join("\n\n"), budget).into_owned()))
}

fn due_work(reader: &Reader<'_>) -> Result<Vec<FullMessage>> {
    // The dispatcher has given this run its messages, and starts another for any that follow.
    if reader.workspace.options.environment.get("GALPI_RUN").is_some() {
        return Ok(Vec::new());
    }
    let inbox = InboxRequest::default().run(reader, Page::default())?;
    Ok(inbox.messages.into_iter().filter(|message| inbox.due && message.purpose == Purpose::Work).collect())
}

/// A reminder for each of the caller's active tasks whose files changed after its last record.
fn unrecorded_work(reader: &Reader<'_>) -> Result<Vec<Reminder>> {
    let mut reminders = Vec::new();
    let (tasks, zone) = (reader.tasks_in_hand()?, reader.workspace.options.environment.zone());
    for task in &tasks {
        let (records, latest) = last_recorded(reader.layout, &reader.index, task, &zone)?;
        let (mut changed, is_anothers) =
            (files_of_work(reader, task, &tasks)?, reader.edited_for_others(task));
        changed.retain(|path| changed_at(reader.layout, path) > latest && !is_anothers(path));
        if !changed.is_empty() {
            let (id, files) = (task.id(), one_line(&some_of(&changed, 3)));
            let text = format!(
                "Your task {id} {UNRECORDED}: {}. \
                     For whoever resumes it: `{}`, or a checkpoint if it is finished.",
                clip(&files, 240),
                call!("task log {} --handoff TEXT", id)
            );
            reminders.push(Reminder { key: format!("{} {records}", task.id()), text });
        }
    }
    Ok(reminders)
}

/// What git has seen change since the task began, but for what only another of `all` declares.
/// Without git, its own `files`.
fn files_of_work(reader: &Reader<'_>, task: &Entry<Task>, all: &[Entry<Task>]) -> Result<Vec<String>> {
    let patterns =
        |task: &Entry<Task>| Vec::from_iter(task.files.iter().filter_map(|typed| Pattern::new(typed).ok()));
    let (own, declared) = (patterns(task), Vec::from_iter(all.iter().flat_map(patterns)));
    let commit = task.detail.start_commit.as_ref();
    let Some(mut changed) = commit.and_then(|commit| git::changed_since(reader.layout, commit, "")) else {
        return covered_files(reader.layout, &own);
    };
    changed.retain(|path| {
        let is_in = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(path));
        is_in(&own) || !(is_in(&declared) || is_within(path, reader.layout.home(Kind::Note)))
    });
    Ok(changed)
}

/// The first messages that fit in `room` bytes. A long one is cut if it would leave nothing to show.
fn fitting(messages: &[FullMessage], mut room: usize) -> Vec<String> {
    let mut shown = Vec::new();
    for message in messages {
        let mut text = message.to_markdown();
        if shown.is_empty() && text.len() + 2 > room {
            let start = FullMessage { body: clip(&message.body, room / 2).into_owned(), ..message.clone() };
            text = format!("{}The rest of it is in `galpi inbox`.", start.to_markdown());
        }
        let Some(left) = room.checked_sub(text.len() + 2) else { break };
        room = left;
        shown.push(text);
    }
    shown
}
