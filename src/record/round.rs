//! The next round of a chore, made from the one that was closed.
//!
//! Nothing in it says who closed that one, or at what time. So two clones make the same file.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime};

use super::name::id_from_path;
use super::status_log::Verb;
use super::task_body::TaskBody;
use super::time::rfc3339;
use super::{ActorName, Document, Kind, Problem, Record, Task, When, key_edits};

/// What is true of one round only. All else comes back, the keys of other tools too.
const OF_ONE_ROUND: [&str; 23] = [
    "actual_minutes",
    "aliases",
    "approval",
    "archived",
    "blocked_reason",
    "checkpoint",
    "created",
    "depends_on",
    "impact",
    "impact_reason",
    "imported",
    "override",
    "proposal",
    "provenance",
    "reopened_after",
    "reworded",
    "stage_token",
    "staged_by",
    "staged_from",
    "start_changes",
    "start_commit",
    "status_log",
    "worktree",
];

/// The id of the round after the task `id`.
pub fn next_id(id: &str) -> String {
    id_from_path(&format!("round after {id}"))
}

/// `document` is the text of `task`, which was closed at `closed`. `None` if it doesn't repeat.
pub fn next(
    task: &Record<Task>,
    document: &Document,
    closed: &ZonedDateTime,
) -> Result<Option<Document>, Problem> {
    let Some(schedule) = schedule(&task.detail, closed, document.front().get("previous_round").is_some())
    else {
        return Ok(None);
    };
    let mut next = document.clone();
    next.set_body(&unticked(document.body()))?;
    let was_taken =
        |name: &ActorName| task.detail.status_log.iter().any(|one| one.verb == Verb::Took && one.by == *name);
    if task.detail.assignee.as_ref().is_some_and(was_taken) {
        key_edits::remove(&mut next, Kind::Task, "assignee")?;
    }
    let own = [
        ("id", next_id(task.id())),
        ("title", task.title.clone()),
        ("status", "todo".to_owned()),
        ("previous_round", task.id().to_owned()),
    ];
    for key in OF_ONE_ROUND {
        key_edits::remove(&mut next, Kind::Task, key)?;
    }
    for (key, value) in schedule.into_iter().chain(own) {
        key_edits::set(&mut next, Kind::Task, key, value.into())?;
    }
    Ok(Some(next))
}

/// The keys that say when the next round is.
fn schedule(
    task: &Task,
    closed: &ZonedDateTime,
    is_later_round: bool,
) -> Option<Vec<(&'static str, String)>> {
    let (rule, zone, today) = (task.repeat?, closed.time_zone(), closed.date());
    let last = task.deadline.or(task.not_before).map_or(today, |when| day_of(when, zone));
    let next = rule.next(last, today)?;
    let mut keys = Vec::new();
    if let Some(deadline) = task.deadline {
        keys.push(("deadline", moved(deadline, next - last, zone)?));
    }
    // Without one, the next round would be ready at once, and `next` would offer it again and again.
    let follows_a_deadline = |when: &When| match when {
        When::Day(day) => day.yesterday().is_ok_and(|eve| rule.next(eve, eve) == Some(last)),
        _ => false,
    };
    // One that was chosen here is chosen again, since the gaps of a schedule may differ.
    let own = task
        .not_before
        .filter(|when| !(is_later_round && task.deadline.is_some() && follows_a_deadline(when)));
    let not_before = match (own, task.deadline) {
        (Some(time), _) => moved(time, next - last, zone)?,
        (None, Some(_)) => rule.previous(last, next).tomorrow().ok()?.to_string(),
        (None, None) => next.to_string(),
    };
    keys.push(("not_before", not_before));
    if rule.carried_on(last, next) != rule {
        keys.push(("repeat", rule.carried_on(last, next).to_string()));
    }
    Some(keys)
}

fn day_of(when: When, zone: &TimeZone) -> Date {
    zone.to_datetime(when.start(zone)).date()
}

/// As it is written.
fn moved(when: When, days: Span, zone: &TimeZone) -> Option<String> {
    Some(match when.moved(days, zone)? {
        When::Instant(time) => rfc3339(&time.to_zoned_datetime(zone.clone())),
        other => other.to_string(),
    })
}

/// The description, without the log. What was cancelled stays so.
fn unticked(body: &str) -> String {
    let mut text = TaskBody::new(body).description();
    // A description may have a heading of that name itself, which the real log came after.
    if TaskBody::new(&text).description() != text {
        text += "\n## Log\n";
    }
    for met in TaskBody::new(&text).criteria().iter().filter(|one| one.done && !one.cancelled) {
        text = TaskBody::new(&text).with_tick(met.number, false).unwrap_or(text);
    }
    if text.trim().is_empty() { String::new() } else { format!("{}\n", text.trim_end()) }
}
