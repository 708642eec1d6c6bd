//! `log`: the timeline, by day.

use std::cmp::Reverse;
use std::ops::Range;

use clap::Args;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selection::Selection;
use super::standup::last_working_day;
use super::{Event, Standup};
use crate::index::{Dated, Index};
use crate::record::{Kind, When};
use crate::search::Skipped;
use crate::workspace::arguments::past_date;
use crate::workspace::{Page, Reader};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogRequest {
    /// Only this task, the tasks below it, and their notes, checkpoints and messages
    #[arg(value_name = "TASK")]
    pub id: Option<String>,
    /// From this day or time, such as tuesday, yesterday or -7d
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Up to the end of this day, or to this time
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    pub until: Option<String>,
    /// Only what this person or agent did
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Open with the stand-up, though a date or a task is given
    #[arg(long)]
    #[serde(skip)]
    pub standup: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Timeline {
    /// Where it starts, unless at the very beginning.
    pub since: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standup: Option<Standup>,
    /// The latest first, as are each day's events.
    pub days: Vec<Day>,
    /// How many events there are on all pages.
    pub total: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Day {
    pub date: Date,
    pub events: Vec<Event>,
}

impl LogRequest {
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Timeline> {
        let now = reader.workspace.now();
        let (zone, (since, span)) = (now.time_zone(), self.period(&now)?);
        let selection = Selection::new(reader, self.by.as_deref(), self.id.as_deref())?;
        let (index, mail) = (&reader.index, reader.mail()?.index);
        let work = index.happenings(&[Kind::Task, Kind::Note, Kind::Checkpoint], &span, zone)?;
        let messages = mail.happenings(&[Kind::Message], &span, zone)?;

        let mut all: Vec<(&Index, &Dated)> = Vec::new();
        all.extend(work.iter().filter(|one| selection.admits(one)).map(|one| (index, one)));
        all.extend(messages.iter().filter(|one| selection.admits_message(one)).map(|one| (mail, one)));
        all.sort_unstable_by_key(|(_, one)| Reverse((one.time, one.happening.written, one.source)));
        let mut events = Vec::new();
        for (index, one) in page.of(&all) {
            events.extend(Event::read(index, one)?);
        }
        let standup = if self.standup || self.is_bare() {
            Some(Standup::of(reader, &selection, all.iter().map(|(_, one)| *one))?)
        } else {
            None
        };
        let since = since.map(|when| when.to_string());
        Ok(Timeline { since, standup, days: by_day(events, zone), total: all.len(), skipped: Vec::new() })
    }

    fn is_bare(&self) -> bool {
        self.id.is_none() && self.since.is_none() && self.until.is_none()
    }

    /// Its start as it was meant, and the moments that it covers.
    fn period(&self, now: &ZonedDateTime) -> Result<(Option<When>, Range<Timestamp>)> {
        let zone = now.time_zone();
        let (mut since, until) =
            (past_date(self.since.as_deref(), now)?, past_date(self.until.as_deref(), now)?);
        if self.is_bare() {
            since = Some(When::Day(last_working_day(now.date())));
        }
        let start = since.map_or(Timestamp::MIN, |when| when.start(zone));
        let end = match until {
            None => Timestamp::MAX,
            Some(day @ When::Day(_)) => day.end(zone),
            // What happened at that very second belongs to it.
            Some(time) => {
                time.end(zone).checked_add(jiff::SignedDuration::from_secs(1)).unwrap_or(Timestamp::MAX)
            }
        };
        if let Some(since) = since.filter(|_| start > now.timestamp() || start >= end) {
            let why = if start >= end { "is after the end" } else { "is still to come" };
            return Err(Error::invalid(format!("the start, {}, {why}", since.brief(zone)))
                .hint("A weekday is the last one before today, and -7d is a week ago."));
        }
        Ok((since, start..end))
    }
}

impl Timeline {
    /// Each of `timelines` is that of the workspace in a folder, and has the pages up to this one.
    pub(in crate::workspace) fn merged(timelines: Vec<(String, Self)>, page: Page, zone: &TimeZone) -> Self {
        let (mut merged, mut events) = (Self::default(), Vec::new());
        for (project, timeline) in timelines {
            (merged.since, merged.total) = (timeline.since, merged.total + timeline.total);
            if let Some(standup) = timeline.standup {
                merged.standup.get_or_insert_default().join(standup, &project);
            }
            let own = timeline.days.into_iter().flat_map(|day| day.events);
            events.extend(own.map(|event| Event { project: Some(project.clone()), ..event }));
        }
        events.sort_by_key(|event| Reverse(event.time));
        Self { days: by_day(page.of(events), zone), ..merged }
    }
}

/// `events` are in order of time.
fn by_day(events: impl IntoIterator<Item = Event>, zone: &TimeZone) -> Vec<Day> {
    let mut days: Vec<Day> = Vec::new();
    for event in events {
        let date = zone.to_datetime(event.time).date();
        match days.last_mut() {
            Some(day) if day.date == date => day.events.push(event),
            _ => days.push(Day { date, events: vec![event] }),
        }
    }
    days
}
