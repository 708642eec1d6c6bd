//! The work itself: what is in hand, what was last confirmed, and the next step.

use super::budget::Room;
use super::outlook::Outlook;
use super::{ActiveTask, CheckpointedTask, LastCheckpoint, Sources, Step};
use crate::Result;
use crate::history::Judge;
use crate::index::Entry;
use crate::plan::Candidate;
use crate::policy::{Standing, State, closing_command};
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::text::clip;
use crate::record::{Document, Kind, Status, markdown};

/// Of the notes edited last, this many are looked at to count the new ones.
const NEW_NOTES_COUNTED: usize = 50;

pub struct InHand {
    pub entry: Entry,
    pub mine: bool,
}

/// The active and staged tasks: the caller's first, then those that nobody holds, the latest first.
pub fn in_hand(sources: &Sources<'_>, outlook: &Outlook, room: Room) -> Result<Vec<InHand>> {
    let most = room.scale(8);
    let standing =
        |holder: Option<&String>| (!holder.is_some_and(|holder| sources.caller.is(holder)), holder.is_some());
    let mut held: Vec<&(String, Option<String>)> = outlook.in_hand.iter().collect();
    held.sort_by_key(|(_, holder)| standing(holder.as_ref()));
    // A log entry makes a task the latest without making the outlook out of date.
    let mut tasks = sources.index.recent_with_status(Kind::Task, Status::Active, most)?;
    for (path, _) in held.into_iter().take(2 * most) {
        tasks.extend(sources.index.at_path(path)?);
    }
    tasks.sort_by(|a, b| {
        (standing(a.task().holder()), b.modified, &a.path).cmp(&(
            standing(b.task().holder()),
            a.modified,
            &b.path,
        ))
    });
    tasks.dedup_by_key(|task| task.key);
    let is_in_hand = |task: &Entry| matches!(task.task().status, Status::Active | Status::Staged);
    Ok(tasks
        .into_iter()
        .filter(is_in_hand)
        .take(most)
        .map(|entry| InHand { mine: !standing(entry.task().holder()).0, entry })
        .collect())
}

pub fn describe(sources: &Sources<'_>, InHand { entry, mine }: &InHand, room: Room) -> Result<ActiveTask> {
    let document = sources.layout.read(&entry.path).ok().and_then(|bytes| Document::from_bytes(&bytes).ok());
    let body = TaskBody::new(document.as_ref().map_or("", Document::body));
    let criteria = body.criteria();
    let mut log = body.log();
    let log_total = log.len();
    let handoff =
        log.iter().rposition(|entry| entry.kind.as_deref() == Some("handoff")).map(|at| log.remove(at));
    let brief = |entry: LogEntry, bytes: usize| LogEntry {
        text: markdown::gist(&entry.text, room.scale(bytes)),
        ..entry
    };
    let open = criteria.iter().filter(|criterion| !criterion.done);
    let task = entry.task();
    let standing = Standing::of(sources.layout, entry)?;
    let is_relevant = standing.state != State::NotNeeded
        && (standing.state != State::NeedsProposal || sources.caller.is_agent);
    Ok(ActiveTask {
        approval: is_relevant.then(|| format!("it {}", standing.describe(entry))),
        id: entry.id().to_owned(),
        title: clip(&entry.title, 200).into_owned(),
        status: task.status,
        assignee: task.holder().cloned(),
        mine: *mine,
        deadline: task.deadline.map(|when| when.end(sources.now.time_zone())),
        goal: markdown::gist(markdown::without_title(&body.prose(), &entry.title), room.scale(900)),
        open_criteria: open
            .clone()
            .take(room.scale(10))
            .map(|criterion| crate::record::task_body::Criterion {
                text: clip(&criterion.text, 240).into_owned(),
                ..criterion.clone()
            })
            .collect(),
        open_criteria_total: open.count(),
        criteria_total: criteria.len(),
        handoff: handoff.map(|entry| brief(entry, 1200)),
        log: log
            .split_off(log.len().saturating_sub(room.scale(3)))
            .into_iter()
            .map(|entry| brief(entry, 320))
            .collect(),
        log_total,
        abridged: false,
    })
}

pub fn last_checkpoint(
    sources: &Sources<'_>,
    judge: &Judge<'_>,
    outlook: &Outlook,
    entry: &Entry,
) -> Result<LastCheckpoint> {
    let content = &entry.checkpoint().content;
    let describe = |task: &crate::record::checkpoint::TaskEntry| {
        let evidence = judge.of_entry(content, task)?;
        Ok(CheckpointedTask {
            id: task.id.clone(),
            title: clip(&task.title, 120).into_owned(),
            outcome: task.outcome,
            evidence: evidence.level,
            summary: evidence.summary,
        })
    };
    let is_new = |note: &&Entry| {
        note.created.is_some_and(|created| created.start(sources.now.time_zone()) > content.time)
    };
    Ok(LastCheckpoint {
        id: entry.id().to_owned(),
        message: markdown::gist(&content.message, 300),
        author: content.author.clone(),
        time: content.time,
        tasks: content.tasks.iter().take(4).map(describe).collect::<Result<_>>()?,
        tasks_total: content.tasks.len(),
        tasks_added_since: outlook.tasks_added_since,
        notes_added_since: sources.index.recent(Kind::Note, NEW_NOTES_COUNTED)?.iter().filter(is_new).count(),
    })
}

/// Finishing what the caller has in hand comes before starting anything.
pub fn next_step(
    sources: &Sources<'_>,
    upcoming: Option<&Candidate>,
    in_hand: &[InHand],
    active: &[ActiveTask],
) -> Option<Step> {
    let step = |task: &Entry, (action, reason, command): (&'static str, String, String)| Step {
        action,
        id: task.id().to_owned(),
        title: clip(&task.title, 120).into_owned(),
        reason,
        command,
        then: None,
    };
    let start = upcoming.map(|next| {
        step(&next.task, ("start", next.reason.clone(), format!("galpi task start {}", next.task.shell_id())))
    });
    let mut own = in_hand.iter().zip(active).filter(|(_, task)| task.mine || task.assignee.is_none());
    match own.find_map(|(held, task)| Some(step(&held.entry, own_step(sources, &held.entry, task)?))) {
        Some(step) => Some(Step { then: start.map(Box::new), ..step }),
        None => start,
    }
}

/// What to do about a task in hand, why, and with which command. `None` if it waits for a person.
fn own_step(
    sources: &Sources<'_>,
    entry: &Entry,
    task: &ActiveTask,
) -> Option<(&'static str, String, String)> {
    let id = entry.shell_id();
    let mut close = format!("galpi done {id}");
    if sources.caller.is_agent {
        let standing = Standing::of(sources.layout, entry).ok()?;
        if !standing.is_cleared() {
            return (!standing.awaits_person()).then(|| {
                ("propose", format!("it {}", standing.describe(entry)), standing.proposal_command(entry))
            });
        }
        close = closing_command(sources.layout, entry, &standing)?;
    }
    Some(match (task.open_criteria.first(), task.status) {
        (Some(criterion), _) => (
            "continue",
            format!("criterion {}, {}", criterion.number, clip(&criterion.text, 120)),
            format!("galpi task tick {id} {}", criterion.number),
        ),
        (None, Status::Staged) => ("close", "it is staged".to_owned(), close),
        (None, _) if task.criteria_total > 0 => ("close", "every criterion is ticked".to_owned(), close),
        (None, _) => ("continue", String::new(), close),
    })
}
