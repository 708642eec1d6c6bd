//! When an agent is to be run next, and why. The program decides this, never a model.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::Mailbox;
use super::runs::{Cause, Outcome, Run};
use crate::record::message::Purpose;
use crate::store::Settings;
use crate::store::message_settings::{AgentSettings, Recurrence};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Why something that is due isn't started.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hold {
    /// It has failed this many times in a row, and waits for new work or for a person.
    GivenUp(usize),
    /// It has had its runs for this hour.
    Capped,
}

#[derive(Debug, Clone, Default)]
pub struct NextRun {
    pub next: Option<(Timestamp, Cause)>,
    pub hold: Option<Hold>,
}

/// `runs` are the agent's, the latest first; only as many are read as matter. With `forgives`,
/// earlier failures don't delay it.
pub fn next_run(
    settings: &Settings,
    agent: &AgentSettings,
    mailbox: &Mailbox,
    runs: impl Iterator<Item = Run>,
    now: &ZonedDateTime,
    forgives: bool,
) -> NextRun {
    let limits = &settings.dispatch;
    // A run from when the clock was ahead would delay the next until the clock had caught up.
    let mut runs = runs.filter(|run| run.started.duration_since(now.timestamp()) < HOUR).fuse();
    let recent: Vec<Run> = runs.by_ref().take(limits.max_runs_per_hour.max(limits.retries) + 1).collect();
    let mut next_run = NextRun::default();

    let by_work = mailbox.due_at(&settings.messages, now.timestamp()).and_then(|due| {
        let Some(last) = recent.first().filter(|last| last.result != Outcome::Succeeded) else {
            return Some((due, cause_of(mailbox)));
        };
        let mut new_work = mailbox
            .with_purpose(Purpose::Work)
            .filter(|(_, entry)| last.work.iter().all(|id| *id != entry.message_id()))
            .peekable();
        let cause = if new_work.peek().is_some() { cause_of(mailbox) } else { Cause::Retry };
        let failures = recent.iter().take_while(|run| run.has_failed()).count();
        if failures == 0 || forgives || new_work.any(|(_, entry)| entry.detail.is_from_person()) {
            return Some((due, cause));
        } else if failures > limits.retries && cause == Cause::Retry {
            next_run.hold = Some(Hold::GivenUp(failures));
            return None;
        }
        Some((
            due.max(later(last.ended(), limits.backoff.0.saturating_mul(1 << (failures - 1).min(10)))),
            cause,
        ))
    });
    let last_scheduled = (!agent.schedule.is_empty())
        .then(|| {
            recent
                .iter()
                .cloned()
                .chain(runs)
                .find(|run| run.cause == Cause::Schedule && run.result != Outcome::Interrupted)
        })
        .flatten();
    let by_schedule = agent
        .schedule
        .iter()
        .filter_map(|recurrence| next_time(recurrence, last_scheduled.as_ref().map(|run| run.started), now))
        .min();
    // When both are due, the one run serves both, and counts as the scheduled one.
    let causes = by_schedule.map(|time| (time, Cause::Schedule)).into_iter().chain(by_work);
    next_run.next = causes.min_by_key(|(time, _)| (*time).max(now.timestamp()));

    let oldest_counted = limits.max_runs_per_hour.checked_sub(1).map_or(Some(Timestamp::MAX), |place| {
        recent.get(place).map(|run| later(run.started, HOUR.unsigned_abs()))
    });
    if let (Some((time, cause)), Some(free)) = (&mut next_run.next, oldest_counted)
        && free > now.timestamp().max(*time)
        && *cause != Cause::Instruction
    {
        next_run.hold = next_run.hold.or((*time <= now.timestamp()).then_some(Hold::Capped));
        *time = free;
    }
    next_run
}

fn cause_of(mailbox: &Mailbox) -> Cause {
    if mailbox.has_instruction() { Cause::Instruction } else { Cause::Work }
}

fn later(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// A time that was missed is made up once. An agent that has never run on its schedule starts from today.
fn next_time(recurrence: &Recurrence, last: Option<Timestamp>, now: &ZonedDateTime) -> Option<Timestamp> {
    match recurrence {
        Recurrence::Every(period) => Some(last.map_or(now.timestamp(), |last| later(last, *period))),
        Recurrence::At(days, time) => {
            let zone = now.time_zone();
            let dates = std::iter::successors(
                Some(last.map_or(now.date(), |last| zone.to_datetime(last).date())),
                |date| date.tomorrow().ok(),
            );
            let times = dates
                .take(800)
                .filter(|date| days.as_ref().is_none_or(|days| days.contains(*date)))
                .filter_map(|date| zone.to_timestamp(date.to_datetime(*time)).ok());
            times.into_iter().find(|time| last.is_none_or(|last| *time > last))
        }
    }
}

impl Hold {
    /// To follow the agent's name.
    pub fn describe(&self, settings: &Settings) -> String {
        match self {
            Self::GivenUp(failures) => format!(
                "has failed {failures} times in a row, and its work waits. Mend it, then: galpi dispatch --once --retry"
            ),
            Self::Capped => format!(
                "has work, but has had its {} runs for this hour (dispatch.max_runs_per_hour)",
                settings.dispatch.max_runs_per_hour
            ),
        }
    }
}
