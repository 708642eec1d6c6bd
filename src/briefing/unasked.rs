//! What is worth saying though nobody asked: about a file, about a prompt, and what people have answered.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::gather::{body_of, persons_message};
use super::item::{Item, Part};
use super::lineage::ancestors;
use super::notes::{RankedNote, Shortlist, closeness, first_current};
use super::{Sources, personal};
use crate::Result;
use crate::history::closings::Closings;
use crate::history::commits::names_in;
use crate::index::{Entry, Mark, OnlyKind, Role, Stored};
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::{Actor, Kind, Message, Status, Task, When};
use crate::search::{Topic, recall};
use crate::store::patterns::Pattern;

const MOST_RECORDS: usize = 3;
/// An answer that has waited longer is history, which a briefing tells.
const NEWS_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Whether an item's key is yet to be heard.
pub type IsNew<'a> = &'a dyn Fn(&str) -> bool;

/// The notes about a file or a folder, as they bear on `topic`, the best first.
pub fn notes_about(
    sources: &Sources<'_>,
    path: &str,
    topic: impl FnOnce() -> Result<Topic>,
) -> Result<Vec<RankedNote>> {
    let mut shortlist = Shortlist::new(sources);
    shortlist.add_about(&[path.to_owned()])?;
    shortlist.add_naming(path)?;
    if shortlist.is_empty() { Ok(Vec::new()) } else { shortlist.ranked(&topic()?, None) }
}

/// The first few of `notes`, and the verdicts on the tasks that the file is part of. What comes after
/// those isn't kept for the next time that the file is read.
pub fn about_file(
    sources: &Sources<'_>,
    path: &str,
    notes: Vec<RankedNote>,
    is_new: IsNew<'_>,
) -> Result<Vec<Item>> {
    let mut items = verdicts_about(sources, path, MOST_RECORDS - 1)?;
    items.retain(|item| is_new(&item.key));
    let (notes, _) = first_current(sources.index, notes, MOST_RECORDS, |_| true)?;
    for (place, note) in notes.iter().filter(|one| is_new(&Item::key_of(&one.note))).enumerate() {
        // They take turns, so that neither crowds out the other.
        items.insert(items.len().min(2 * place + 1), note.to_item(sources)?);
    }
    Ok(items)
}

/// The last verdict on each of the latest tasks that a file is part of.
pub fn verdicts_about(sources: &Sources<'_>, path: &str, most: usize) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for task in decided_about(sources, &Pattern::new(path)?, most)?.iter().take(most) {
        let log = TaskBody::new(&body_of(sources.index, task)).log();
        items.extend(
            log.iter()
                .rposition(LogEntry::is_verdict)
                .map(|at| Item::of_entry(Part::Decision, task, &log, at)),
        );
    }
    Ok(items)
}

/// The paths of the closed tasks that had a verdict, the latest first, each with its files.
#[derive(Default, Serialize, Deserialize)]
struct Decided(Vec<(String, Vec<String>)>);

impl Stored for Decided {}

fn decided_about(sources: &Sources<'_>, file: &Pattern, most: usize) -> Result<Vec<Entry<Task>>> {
    let index = sources.index;
    if !index.has_marked(Kind::Task, Mark::HasVerdict)? {
        return Ok(Vec::new());
    }
    let closed = || {
        let (closings, mut all) = (Closings::new(sources.coverage.layout, index), Vec::new());
        for task in index.marked(Kind::Task, Mark::HasVerdict)?.only::<Task>() {
            if let Some(last) = closings.of(&task)?.first() {
                let files = last.entry().digests().map(|(pattern, _)| pattern.clone()).collect();
                all.push((last.content().time, (task.path.clone(), files)));
            }
        }
        all.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        Ok(Decided(all.into_iter().map(|(_, task)| task).collect()))
    };
    let is_about =
        |files: &[String]| files.iter().any(|typed| closeness(typed, file).is_some_and(|close| close >= 0.5));
    let mut tasks = index.marked(Kind::Task, Mark::OpenWithProposal)?.only::<Task>();
    tasks.retain(|task| task.detail.voices.has_verdict && !task.archived && is_about(&task.files));
    let Decided(closed) = index.memo("decided files", &[Kind::Checkpoint], |_| true, closed)?;
    for (path, _) in closed.iter().filter(|(_, files)| is_about(files)) {
        if tasks.len() >= most {
            break;
        }
        tasks.extend(
            index.at::<Task>(path)?.filter(|task| task.detail.status == Status::Done && !task.archived),
        );
    }
    Ok(tasks)
}

/// The records that a prompt names by id, or that clearly bear on it.
pub fn about_prompt(
    sources: &Sources<'_>,
    prompt: &str,
    topic: &Topic,
    is_new: IsNew<'_>,
) -> Result<Vec<Item>> {
    const KINDS: [Kind; 2] = [Kind::Note, Kind::Task];
    let (index, mut records) = (sources.index, named_in(sources, &KINDS, prompt)?);
    records.extend(recall::clearly_about(index, &KINDS, topic, MOST_RECORDS)?);
    let found = records.into_iter().map(|record| RankedNote::found(record, "")).collect();
    let (mut items, (current, _)) = (Vec::new(), first_current(index, found, MOST_RECORDS, |_| true)?);
    for one in current {
        items.push(match one.note.clone().only::<Task>() {
            Some(task) => of_task(sources, &task, topic),
            None => one.to_item(sources)?,
        });
    }
    personal::mingle(&mut items, personal::for_prompt(sources, topic).into_iter().map(|note| note.item));
    items.retain(|item| is_new(&item.key));
    Ok(items)
}

pub fn named_in(sources: &Sources<'_>, kinds: &[Kind], text: &str) -> Result<Vec<Entry>> {
    let mut records = Vec::new();
    for name in names_in(text).filter(|name| name.contains('-')).take(20) {
        records.extend(sources.index.with_name(kinds, Role::Id, &name)?);
    }
    Ok(records)
}

/// What a person decided there about the topic, or else the task's own words.
fn of_task(sources: &Sources<'_>, task: &Entry<Task>, topic: &Topic) -> Item {
    let text = body_of(sources.index, task);
    let (body, log) = (TaskBody::new(&text), TaskBody::new(&text).log());
    if let Some(at) = crate::search::deciding_entry(&log, topic) {
        return Item::of_entry(Part::Decision, task, &log, at);
    }
    let learned = log.iter().filter(|entry| entry.kind.is_none() && topic.shared_with(&entry.text) > 1);
    let words = learned.fold(body.description(), |words, entry| format!("{words}\n\n{}", entry.text));
    Item::new(Part::Goal, task, format!("task, {}", task.detail.status), &words)
}

/// What people have written on the tasks of `agent` since it began on them, the oldest first.
pub fn answers(sources: &Sources<'_>, agent: &Actor, is_new: IsNew<'_>) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for task in sources.index.marked(Kind::Task, Mark::Answered)?.only::<Task>() {
        if task.detail.voices.agent.as_ref().is_some_and(|name| agent.is(name)) {
            items.extend(news_on(sources, &task, is_new));
        }
    }
    Ok(items)
}

/// The same on a task's ancestors, where a change of plan is written.
pub fn news_above(sources: &Sources<'_>, task: &Entry<Task>, is_new: IsNew<'_>) -> Result<Vec<Item>> {
    Ok(ancestors(sources.index, task)?
        .iter()
        .flat_map(|ancestor| news_on(sources, ancestor, is_new))
        .collect())
}

fn news_on(sources: &Sources<'_>, task: &Entry<Task>, is_new: IsNew<'_>) -> Vec<Item> {
    let has_news =
        task.detail.voices.latest_news.as_ref().is_some_and(|key| is_new(&Item::key_of_entry(task, key)));
    if !has_news || task.archived || Timestamp::now().duration_since(task.modified) > NEWS_FOR {
        return Vec::new();
    }
    let log = TaskBody::new(&body_of(sources.index, task)).log();
    // What came before its latest question, it knew when it asked.
    let is_question =
        |entry: &LogEntry| !entry.is_persons() && (entry.is_kind("proposed") || entry.is_kind("blocked"));
    let since = log.iter().rposition(is_question).unwrap_or(0);
    // A clone makes every file new.
    let is_old = |entry: &LogEntry| {
        let time = entry.time.as_ref().and_then(|time| When::parse(time).ok());
        time.is_some_and(|time| sources.now.duration_since(time.end(&TimeZone::UTC)) > NEWS_FOR)
    };
    let news = (since..log.len()).filter(|at| log[*at].is_news() && !is_old(&log[*at]));
    news.map(|at| Item::of_entry(Part::Decision, task, &log, at)).filter(|item| is_new(&item.key)).collect()
}

/// Those of an agent's waiting messages in which a person speaks of a task.
pub fn answers_by_message<'a>(
    sources: &Sources<'_>,
    waiting: impl Iterator<Item = &'a Entry<Message>>,
    is_new: IsNew<'_>,
) -> Vec<Item> {
    let new = waiting.filter(|message| is_new(&Item::key_of(message)));
    new.filter_map(|message| persons_message(sources.mail, message)).collect()
}
