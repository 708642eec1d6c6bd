//! `[plan]` and `[calendar]` in `galpi.toml`: when work happens.

use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, de};

use super::settings::{Period, one_or_many};
use crate::record::time::{When, parse_weekday};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSettings {
    /// What is assumed of a task without an estimate.
    pub default_estimate: Period,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self { default_estimate: Period(Duration::from_secs(3600)) }
    }
}

/// With nothing set, time is continuous.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CalendarSettings {
    #[serde(deserialize_with = "time_zone")]
    pub time_zone: Option<TimeZone>,
    /// Monday to Friday, if `hours` are set.
    #[serde(deserialize_with = "list_of")]
    pub days: Vec<Days>,
    #[serde(deserialize_with = "list_of")]
    pub hours: Vec<Slot>,
    #[serde(deserialize_with = "list_of")]
    pub breaks: Vec<Slot>,
    #[serde(deserialize_with = "list_of")]
    pub meetings: Vec<Slot>,
    #[serde(deserialize_with = "list_of")]
    pub days_off: Vec<Days>,
}

/// `mon`, `mon-fri`, `2027-03-01` or `2027-08-02..2027-08-06`.
#[derive(Debug, Clone, PartialEq)]
pub enum Days {
    Weekly(Weekday, Weekday),
    Dates(RangeInclusive<Date>),
}

/// `10:00-11:00`, every day or after [`Days`]. An end that isn't after the start is on the next day.
#[derive(Debug, Clone, PartialEq)]
pub struct Slot {
    pub days: Option<Days>,
    pub start: Time,
    pub end: Time,
}

impl Days {
    pub fn contains(&self, date: Date) -> bool {
        match self {
            Self::Weekly(first, last) => date.weekday().since(*first) <= last.since(*first),
            Self::Dates(dates) => dates.contains(&date),
        }
    }
}

impl std::str::FromStr for Days {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let ends = |separators: &[&str]| {
            separators.iter().find_map(|separator| typed.split_once(separator)).unwrap_or((typed, typed))
        };
        let (first, last) = ends(&["..", "~", "–", "-"]);
        if let Some((first, last)) = parse_weekday(first).zip(parse_weekday(last)) {
            return Ok(Self::Weekly(first, last));
        }
        let (first, last) = ends(&["..", "~", "–"]);
        match (When::parse(first)?, When::parse(last)?) {
            (When::Day(first), When::Day(last)) if first <= last => Ok(Self::Dates(first..=last)),
            _ => Err(format!(
                "`{typed}` isn't a day or a range of days; write it like mon-fri, 2027-03-01 or 2027-08-02..2027-08-06"
            )),
        }
    }
}

impl std::str::FromStr for Slot {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let invalid = || {
            format!(
                "`{typed}` isn't a span of time; write it like 09:00-18:00, mon 10:00-10:30 or 2027-03-02 14:00-15:00"
            )
        };
        let clock_start = typed
            .find(':')
            .map(|colon| typed[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len())
            .ok_or_else(invalid)?;
        let (days, clocks) = typed.split_at(clock_start);
        let (start, end) = clocks.split_once(['-', '~', '–']).ok_or_else(invalid)?;
        let time = |clock: &str| match When::parse(&format!(
            "2000-01-01 {}",
            clock.trim().replace("24:00", "00:00")
        )) {
            Ok(When::Local(moment)) => Ok(moment.time()),
            _ => Err(invalid()),
        };
        let (from, to) = (time(start)?, time(end)?);
        // As a 24-hour clock, `9:00-5:00` is twenty hours, which is seldom what was meant.
        let hour = |clock: &str| clock.trim().split(':').next()?.parse::<u8>().ok();
        let is_bare = |clock: &str| !clock.trim().starts_with('0') && !clock.contains(char::is_alphabetic);
        if (to.duration_since(from).as_mins() - 1).rem_euclid(24 * 60) >= 12 * 60
            && [start, end].iter().all(|clock| hour(clock).is_some_and(|hour| hour <= 12))
            && (is_bare(start) || is_bare(end))
        {
            return Err(format!(
                "`{typed}` would last more than 12 hours; write it on the 24-hour clock, like 09:00-17:00, or with am and pm on both times"
            ));
        }
        Ok(Self {
            days: Some(days.trim()).filter(|days| !days.is_empty()).map(str::parse).transpose()?,
            start: from,
            end: to,
        })
    }
}

fn list_of<'de, D: Deserializer<'de>, T: std::str::FromStr<Err = String>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    one_or_many(deserializer)?.iter().map(|typed| typed.trim().parse().map_err(de::Error::custom)).collect()
}

fn time_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TimeZone>, D::Error> {
    let name = String::deserialize(deserializer)?;
    let zone = super::environment::zone_from_file(
        &std::path::Path::new(super::environment::ZONE_FOLDER).join(&name),
    )
    .or_else(|| TimeZone::get(&name).ok());
    zone.map(Some)
        .ok_or_else(|| de::Error::custom(format!("`{name}` isn't a time zone; write it like Asia/Seoul")))
}
