//! Dates and durations as people type them.

use std::fmt;

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [(&str, &str); 7] = [
    ("monday", "월요일"),
    ("tuesday", "화요일"),
    ("wednesday", "수요일"),
    ("thursday", "목요일"),
    ("friday", "금요일"),
    ("saturday", "토요일"),
    ("sunday", "일요일"),
];
/// Longer than any real estimate, and short enough that sums of them can't overflow.
const MAX_DURATION: SignedDuration = SignedDuration::from_hours(24 * 3660);

/// A time as it was written. The zone is applied when it is used, so the index holds for any zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum When {
    Day(Date),
    Local(DateTime),
    Instant(Timestamp),
}

impl When {
    /// Reads an absolute date, with or without a time and an offset.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        if let Ok(instant) = typed.parse() {
            return Ok(Self::Instant(instant));
        }
        if let Some(when) = Self::from_digits(typed) {
            return Ok(when);
        }
        let invalid = || format!("`{typed}` isn't a date; write it like 2027-03-01 or 2027-03-01 18:00");
        let lower = typed.to_lowercase();
        let clock_start =
            lower.find(':').map(|colon| lower[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let (day, clock) = lower.split_at(clock_start.unwrap_or(lower.len()));
        let date = parse_day(day).map_err(|ambiguous| match ambiguous {
            true => format!(
                "`{typed}` is ambiguous: the day or the month could come first; write it as year-month-day"
            ),
            false => invalid(),
        })?;
        if clock.is_empty() {
            return Ok(Self::Day(date));
        }
        let (time, offset) = parse_clock(clock, day).ok_or_else(invalid)?;
        if offset.is_empty() {
            return Ok(Self::Local(date.to_datetime(time)));
        }
        format!("{date}T{time}{offset}").parse().map(Self::Instant).map_err(|_| invalid())
    }

    /// Seconds or milliseconds since 1970, or a date and time that are packed as in a Zettelkasten.
    fn from_digits(typed: &str) -> Option<Self> {
        let (whole, fraction) = typed.split_once('.').unwrap_or((typed, ""));
        if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let packed = |format| DateTime::strptime(format, whole).ok().map(Self::Local);
        let number = whole.parse().ok()?;
        match whole.len() {
            9 | 10 => Timestamp::from_second(number).ok().map(Self::Instant),
            // As milliseconds, these would be from 1976.
            12 if whole.starts_with("20") => packed("%Y%m%d%H%M"),
            12 | 13 => Timestamp::from_millisecond(number).ok().map(Self::Instant),
            14 => packed("%Y%m%d%H%M%S"),
            _ => None,
        }
    }

    /// Also reads `today`, `tomorrow`, `내일`, a weekday and `+3d`, each with an optional time.
    /// A weekday is the next one after today.
    pub fn parse_from(typed: &str, now: &ZonedDateTime) -> Result<Self, String> {
        Self::parse_relative(typed, now, |today, weekday| (today.until(weekday) + 6) % 7 + 1)
    }

    /// The same for looking back: a weekday is the last one before today.
    pub fn parse_past(typed: &str, now: &ZonedDateTime) -> Result<Self, String> {
        let folded = super::name::fold(typed.trim());
        let typed = match ["last ", "지난"].iter().find_map(|word| folded.strip_prefix(word)).map(str::trim)
        {
            Some("week" | "주") => "-7d",
            Some(day) if parse_weekday(day).is_some() => day,
            _ => typed,
        };
        Self::parse_relative(typed, now, |today, weekday| today.until(weekday) - 7)
    }

    fn parse_relative(
        typed: &str,
        now: &ZonedDateTime,
        days_to: fn(Weekday, Weekday) -> i8,
    ) -> Result<Self, String> {
        let lower = super::name::fold(typed.trim());
        let (word, rest) = lower.split_once(' ').unwrap_or((&lower, ""));
        let today = now.date();

        let shift = match (word, parse_weekday(word)) {
            ("today" | "오늘", _) => 0.days(),
            ("tomorrow" | "내일", _) => 1.days(),
            ("모레", _) => 2.days(),
            ("yesterday" | "어제", _) => (-1).days(),
            (_, Some(weekday)) => i64::from(days_to(today.weekday(), weekday)).days(),
            _ => match word.parse::<Span>() {
                Ok(span) if word.ends_with(['d', 'w']) => span,
                _ => return Self::parse(typed),
            },
        };
        let day = today.checked_add(shift).map_err(|_| format!("`{typed}` is too far away"))?;
        Self::parse(&format!("{day} {rest}"))
            .map_err(|_| format!("`{typed}` isn't a date; write it like `tomorrow 18:00`"))
    }

    /// The first moment that it stands for.
    pub fn start(self, zone: &TimeZone) -> Timestamp {
        match self {
            Self::Day(date) => Self::Local(date.into()).start(zone),
            Self::Local(time) => zone.to_timestamp(time).unwrap_or(Timestamp::MAX),
            Self::Instant(instant) => instant,
        }
    }

    /// The last moment: a date as a deadline means the end of that day.
    pub fn end(self, zone: &TimeZone) -> Timestamp {
        match self {
            Self::Day(date) => date.tomorrow().map_or(Timestamp::MAX, |next| Self::Day(next).start(zone)),
            other => other.start(zone),
        }
    }

    /// So many days later. A time of day stays the same on the local clock.
    pub fn moved(self, days: Span, zone: &TimeZone) -> Option<Self> {
        Some(match self {
            Self::Day(date) => Self::Day(date.checked_add(days).ok()?),
            Self::Local(time) => Self::Local(time.checked_add(days).ok()?),
            Self::Instant(time) => {
                Self::Instant(time.to_zoned_datetime(zone.clone()).checked_add(days).ok()?.timestamp())
            }
        })
    }

    /// For people: in their zone, to the minute.
    pub fn brief(self, zone: &TimeZone) -> String {
        match self {
            Self::Day(date) => date.to_string(),
            other => zone.to_datetime(other.start(zone)).strftime("%F %R").to_string(),
        }
    }
}

impl fmt::Display for When {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(formatter),
            Self::Local(time) => time.fmt(formatter),
            Self::Instant(instant) => instant.fmt(formatter),
        }
    }
}

/// `mon`, `Monday`, `월` or `월요일`.
pub fn parse_weekday(typed: &str) -> Option<Weekday> {
    let word = super::name::fold(typed.trim());
    let index = WEEKDAYS.iter().position(|(english, korean)| {
        word.len() >= 3 && (english.starts_with(&word) || korean.starts_with(&word))
    })?;
    Weekday::from_monday_zero_offset(index as i8).ok()
}

/// The error says whether the text is a date whose order can't be told.
fn parse_day(text: &str) -> Result<Date, bool> {
    let mut month_by_name = None;
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        let abbreviates = |name: &str| word.len() >= 3 && name.starts_with(word);
        if let Some(index) = MONTHS.iter().position(|month| abbreviates(month)) {
            month_by_name = Some(index as i16 + 1);
        } else if parse_weekday(word).is_none()
            && !["t", "st", "nd", "rd", "th", "at", "년", "年", "月", "日", "오전", "오후"].contains(&word)
        {
            return Err(false);
        }
    }
    let digits: Vec<&str> = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let number = |run: &str| run.parse::<i16>().map_err(|_| false);
    let (year, month, day) = match (&digits[..], month_by_name) {
        ([packed], None) if packed.len() == 8 => {
            (number(&packed[..4])?, number(&packed[4..6])?, number(&packed[6..])?)
        }
        ([year, day] | [day, year], Some(month)) if year.len() == 4 => (number(year)?, month, number(day)?),
        ([year, month, day], None) if year.len() == 4 => (number(year)?, number(month)?, number(day)?),
        ([first, second, year], None) if year.len() == 4 => match (number(first)?, number(second)?) {
            (day @ 13.., month) | (month, day @ 13..) => (number(year)?, month, day),
            (month, day) if month == day => (number(year)?, month, day),
            _ => return Err(true),
        },
        _ => return Err(false),
    };
    Date::new(year, month.try_into().map_err(|_| false)?, day.try_into().map_err(|_| false)?)
        .map_err(|_| false)
}

/// A time of day and what follows it as an offset. Korean puts 오전 and 오후 in `before`.
fn parse_clock<'a>(text: &'a str, before: &str) -> Option<(Time, &'a str)> {
    let (clock, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.').unwrap_or(text.len()));
    let time: Time =
        if clock.find(':') == Some(1) { format!("0{clock}").parse() } else { clock.parse() }.ok()?;
    let rest = rest.trim();
    let hour = if rest.starts_with("pm") || before.contains("오후") {
        time.hour() % 12 + 12
    } else if rest.starts_with("am") || before.contains("오전") {
        time.hour() % 12
    } else {
        time.hour()
    };
    let offset = match rest.trim_start_matches("am").trim_start_matches("pm").trim() {
        "z" | "utc" | "gmt" => "Z",
        "kst" => "+09:00",
        other => other.trim_start_matches("utc").trim_start_matches("gmt"),
    };
    Some((time.with().hour(hour).build().ok()?, offset))
}

/// Reads `90m`, `2h`, `1h 30m`, `1.5h`, `2시간` and the like. A bare number is minutes.
pub fn parse_duration(typed: &str) -> Result<SignedDuration, String> {
    let mut text = super::name::fold(typed.trim());
    for (korean, unit) in [("시간", "h"), ("분", "m"), ("초", "s"), ("일", "d")] {
        text = text.replace(korean, unit);
    }
    if text.parse::<f64>().is_ok() {
        text.push('m');
    }
    text.parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .ok()
        .filter(|duration| !duration.is_negative() && *duration <= MAX_DURATION)
        .ok_or_else(|| {
            format!("`{typed}` isn't a duration of up to ten years; write it like 90m, 2h or 1h30m")
        })
}

pub fn parse_minutes(typed: &str) -> Result<u32, String> {
    parse_duration(typed).map(|duration| (duration.as_secs() as u32).div_ceil(60))
}

/// "45m", "2h", "1h30m".
pub fn format_minutes(minutes: u64) -> String {
    match (minutes / 60, minutes % 60) {
        (0, rest) => format!("{rest}m"),
        (hours, 0) => format!("{hours}h"),
        (hours, rest) => format!("{hours}h{rest}m"),
    }
}

/// "40 minutes", "5 hours", "2 days 3 hours", "12 days": rounded up, and the finer the shorter it is.
pub fn format_delay(minutes: u64) -> String {
    let count = |number: u64, unit: &str| super::text::count(number as usize, unit);
    let hours = minutes.div_ceil(60);
    match (hours / 24, hours % 24) {
        _ if minutes < 120 => count(minutes, "minute"),
        (0, hours) => count(hours, "hour"),
        (days @ ..7, hours @ 1..) => format!("{} {}", count(days, "day"), count(hours, "hour")),
        _ => count(hours.div_ceil(24), "day"),
    }
}

/// RFC 3339 to the second, with the local offset.
pub fn rfc3339(time: &ZonedDateTime) -> String {
    time.strftime("%FT%T%:z").to_string()
}

/// "3 hours ago", "in 2 days".
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    let minutes = (time.as_second() - now.as_second()).unsigned_abs() as usize / 60;
    let amount = match minutes {
        0 => return "just now".to_owned(),
        1..60 => super::text::count(minutes, "minute"),
        60..2880 => super::text::count(minutes / 60, "hour"),
        _ => super::text::count(minutes / 1440, "day"),
    };
    if time < now { format!("{amount} ago") } else { format!("in {amount}") }
}
