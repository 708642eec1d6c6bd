//! Working time. The planner counts in seconds of work from now, and this turns them into times.

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::store::calendar_settings::{CalendarSettings, Days, Slot};

const WEEK: i64 = 7 * 24 * 3600;
/// Beyond this, time counts as continuous: no plan is about those years, but each must have an end.
const MAX_DAYS: usize = 200 * 366;

#[derive(Debug, Clone, Copy)]
struct Stretch {
    /// Seconds since 1970.
    start: i64,
    /// The work that lies before it.
    work: i64,
    length: i64,
}

pub struct Calendar {
    /// In order. The last has no end.
    stretches: Vec<Stretch>,
    now: i64,
    pub zone: TimeZone,
    /// The work in an ordinary week.
    pub week: i64,
    /// Whether the working time comes to an end before the work does.
    pub runs_out: bool,
}

impl Calendar {
    /// `work` is how many seconds of it the calendar must hold from the time `last_start` on.
    pub fn new(settings: &CalendarSettings, now: &ZonedDateTime, mut work: i64, last_start: i64) -> Self {
        let zone = settings.time_zone.clone().unwrap_or_else(|| now.time_zone().clone());
        let mut calendar = Self {
            stretches: Vec::new(),
            now: now.timestamp().as_second(),
            zone,
            week: WEEK,
            runs_out: false,
        };
        let (mut end, mut done) = (calendar.now, 0);
        if *settings
            != (CalendarSettings { time_zone: settings.time_zone.clone(), ..CalendarSettings::default() })
        {
            let days_from = |first: Date| std::iter::successors(Some(first), |day| day.tomorrow().ok());
            let ordinary_week = days_from(jiff::civil::date(2001, 1, 1))
                .take(7)
                .flat_map(|day| open_hours(settings, day, &TimeZone::UTC));
            calendar.week = ordinary_week.map(|(start, end)| end - start).sum::<i64>().clamp(1, WEEK);
            // Yesterday's night shift may still be going on.
            let today = calendar.zone.to_datetime(now.timestamp()).date();
            for (start, stop) in days_from(today.yesterday().unwrap_or(today))
                .take(MAX_DAYS)
                .flat_map(|day| open_hours(settings, day, &calendar.zone))
            {
                if done > work + 2 * calendar.week && end >= last_start {
                    break;
                } else if stop > end {
                    let start = start.max(end);
                    calendar.stretches.push(Stretch { start, work: done, length: stop - start });
                    // Until then, the working time may pass with nothing to do.
                    work += (last_start.min(stop) - start).max(0);
                    (end, done) = (stop, done + stop - start);
                }
            }
            // One that goes on until the last of these days is merely followed no further.
            calendar.runs_out = done < work && (end - calendar.now) / (24 * 3600) < MAX_DAYS as i64 - 366;
        }
        calendar.stretches.push(Stretch { start: end, work: done, length: i64::MAX / 4 });
        calendar
    }

    pub fn is_continuous(&self) -> bool {
        self.stretches.len() == 1
    }

    /// How much work fits before `time`, in seconds since 1970. For a past time it is negative.
    pub fn work_until(&self, time: i64) -> i64 {
        match self
            .stretches
            .partition_point(|stretch| stretch.start <= time)
            .checked_sub(1)
            .map(|at| self.stretches[at])
        {
            Some(stretch) => stretch.work + (time - stretch.start).min(stretch.length),
            None => (time - self.now).min(0),
        }
    }

    /// When the work after the first `work` seconds begins: after a break, not before it.
    pub fn start_of(&self, work: i64) -> i64 {
        let stretch =
            self.stretches[self.stretches.partition_point(|stretch| stretch.work <= work).max(1) - 1];
        stretch.start + work - stretch.work
    }

    /// When the first `work` seconds are over: before a break, not after it.
    pub fn end_of(&self, work: i64) -> i64 {
        if work == 0 { self.now } else { self.start_of(work - 1) + 1 }
    }

    pub fn timestamp(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
    }

    pub fn rfc3339(&self, seconds: i64) -> String {
        crate::record::time::rfc3339(&Self::timestamp(seconds).to_zoned_datetime(self.zone.clone()))
    }
}

/// The working spans that begin on `day`, in order, as seconds since 1970.
fn open_hours(settings: &CalendarSettings, day: Date, zone: &TimeZone) -> Vec<(i64, i64)> {
    let span = |slot: &Slot, day: Date| {
        let last_day = if slot.end > slot.start { day } else { day.tomorrow().ok()? };
        let second =
            |day: Date, time| zone.to_timestamp(day.to_datetime(time)).ok().map(Timestamp::as_second);
        slot.days
            .as_ref()
            .is_none_or(|days| days.contains(day))
            .then(|| second(day, slot.start).zip(second(last_day, slot.end)))?
    };
    let is_workday = match &settings.days[..] {
        [] => settings.hours.is_empty() || Days::Weekly(Weekday::Monday, Weekday::Friday).contains(day),
        days => days.iter().any(|days| days.contains(day)),
    };
    if settings.days_off.iter().any(|days| days.contains(day)) {
        return Vec::new();
    }
    let whole_day =
        [Slot { days: None, start: jiff::civil::Time::midnight(), end: jiff::civil::Time::midnight() }];
    let hours = if settings.hours.is_empty() { &whole_day } else { &settings.hours[..] };
    let mut open: Vec<(i64, i64)> = hours
        .iter()
        .filter(|slot| is_workday || slot.days.is_some())
        .filter_map(|slot| span(slot, day))
        .collect();
    let near = [day.yesterday().ok(), Some(day), day.tomorrow().ok()];
    for (from, to) in settings
        .breaks
        .iter()
        .chain(&settings.meetings)
        .flat_map(|slot| near.iter().filter_map(move |day| span(slot, (*day)?)))
    {
        open = open
            .into_iter()
            .flat_map(|(start, end)| [(start, end.min(from)), (start.max(to), end)])
            .filter(|(start, end)| start < end)
            .collect();
    }
    open.sort_unstable();
    open
}
