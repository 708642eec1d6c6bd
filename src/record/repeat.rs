//! How often a chore comes back, and on which day it next does.

use std::fmt;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};
use serde::{Deserialize, Serialize};

use super::name::fold;
use super::time::parse_weekday;

const MAX_DAYS: u16 = 3660;
const MAX_MONTHS: u16 = 120;
const MONDAY_TO_FRIDAY: u8 = 0b001_1111;
const WEEKDAY_NAMES: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// The spellings of each unit, and how many days or else months it is.
const UNITS: [(&str, u16, u16); 5] = [
    ("d day days daily 일 매일", 1, 0),
    ("w wk wks week weeks weekly 주 매주", 7, 0),
    ("m mo mos mth mths month months monthly 개월 달 매달 매월", 0, 1),
    ("q qtr qtrs quarter quarters quarterly 분기", 0, 3),
    ("y yr yrs year years yearly annual annually 년 매년", 0, 12),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Repeat {
    Days(u16),
    /// On the day `on`, or the last of a shorter month. Without it, on the day of the round before.
    Months {
        every: u16,
        on: Option<i8>,
    },
    /// One bit for each day, from Monday.
    Weekdays(u8),
}

impl Repeat {
    /// `None` for the words that say that it doesn't repeat.
    pub fn parse(typed: &str) -> Result<Option<Self>, String> {
        let folded = fold(typed.trim());
        let text = folded.strip_prefix("every ").unwrap_or(&folded).trim_end_matches("마다").trim();
        if ["never", "none", "no", "false"].contains(&text) {
            return Ok(None);
        }
        let found = match text.split_once(" on ") {
            Some((period, day)) => Self::period(period).and_then(|period| period.on(day)),
            None => Self::period(text).or_else(|| Self::weekdays(text)),
        };
        found.map(Some).ok_or_else(|| {
            format!("`{typed}` isn't a way to repeat; write daily, weekly, monthly, yearly, 3d, 2w, 6mo or mon,thu")
        })
    }

    fn period(text: &str) -> Option<Self> {
        if ["biweekly", "fortnight", "fortnightly", "격주"].contains(&text) {
            return Some(Self::Days(14));
        }
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &text[..text.len() - unit.len()];
        // Alone, 일 is Sunday, and a letter is no period.
        if number.is_empty() && unit.chars().count() < 2 {
            return None;
        }
        let times: u16 = if number.is_empty() { 1 } else { number.parse().ok()? };
        let (_, days, months) =
            UNITS.iter().find(|(names, ..)| names.split(' ').any(|name| name == unit.trim()))?;
        match (times.checked_mul(*days)?, times.checked_mul(*months)?) {
            (days @ 1..=MAX_DAYS, _) => Some(Self::Days(days)),
            (_, every @ 1..=MAX_MONTHS) => Some(Self::Months { every, on: None }),
            _ => None,
        }
    }

    fn on(self, day: &str) -> Option<Self> {
        match self {
            Self::Months { every, .. } => {
                let on = day.trim().parse().ok().filter(|day| (1..=31).contains(day))?;
                Some(Self::Months { every, on: Some(on) })
            }
            Self::Days(7) => Self::weekdays(day),
            _ => None,
        }
    }

    fn weekdays(text: &str) -> Option<Self> {
        if ["weekdays", "weekday", "평일"].contains(&text) {
            return Some(Self::Weekdays(MONDAY_TO_FRIDAY));
        }
        let mut days = 0;
        for word in text.split([',', ' ']).filter(|word| !word.is_empty() && *word != "and") {
            days |= bit(parse_weekday(word)?);
        }
        (days != 0).then_some(Self::Weekdays(days))
    }

    /// The first day of its schedule after both `last`, a day of that schedule, and `today`.
    pub fn next(self, last: Date, today: Date) -> Option<Date> {
        let passed = last.max(today);
        match self {
            Self::Days(days) => {
                let (days, late) = (i32::from(days), (passed - last).get_days());
                last.checked_add(Span::new().try_days((late / days + 1) * days).ok()?).ok()
            }
            Self::Months { every, on } => {
                let mut month = last.first_of_month();
                loop {
                    month = month.checked_add(every.cast_signed().months()).ok()?;
                    let day = on.unwrap_or(last.day()).min(month.days_in_month());
                    let date = month.with().day(day).build().ok()?;
                    if date > passed {
                        return Some(date);
                    }
                }
            }
            Self::Weekdays(days) => passed.series(1.day()).skip(1).find(|day| days & bit(day.weekday()) != 0),
        }
    }

    /// The last day of its schedule before `next`, counting from `last`.
    pub fn previous(self, last: Date, next: Date) -> Date {
        let rounds = std::iter::successors(Some(last), |day| self.next(last, *day));
        rounds.take_while(|day| *day < next).last().unwrap_or(last)
    }

    /// The rule for the round on `next`. It names its day once a short month would make it forget that.
    pub fn carried_on(self, last: Date, next: Date) -> Self {
        match self {
            Self::Months { every, on: None } if next.day() != last.day() => {
                Self::Months { every, on: Some(last.day()) }
            }
            same => same,
        }
    }
}

fn bit(day: Weekday) -> u8 {
    1 << day.to_monday_zero_offset()
}

impl fmt::Display for Repeat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match *self {
            Self::Days(1) => "daily".to_owned(),
            Self::Days(7) => "weekly".to_owned(),
            Self::Days(days) if days % 7 == 0 => format!("{}w", days / 7),
            Self::Days(days) => format!("{days}d"),
            Self::Months { every, on: Some(day) } => format!("{} on {day}", Self::Months { every, on: None }),
            Self::Months { every: 1, .. } => "monthly".to_owned(),
            Self::Months { every: 12, .. } => "yearly".to_owned(),
            Self::Months { every, .. } if every % 12 == 0 => format!("{}y", every / 12),
            Self::Months { every, .. } => format!("{every}mo"),
            Self::Weekdays(MONDAY_TO_FRIDAY) => "weekdays".to_owned(),
            Self::Weekdays(days) => {
                Vec::from_iter((0..7).filter(|at| days & (1 << at) != 0).map(|at| WEEKDAY_NAMES[at]))
                    .join(",")
            }
        };
        formatter.pad(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(typed: &str) -> Repeat {
        Repeat::parse(typed).unwrap().unwrap()
    }

    #[test]
    fn a_rule_is_written_in_one_way_that_reads_back() {
        for (typed, written) in [
            ("Weekly", "weekly"),
            ("every 2 weeks", "2w"),
            ("3d", "3d"),
            ("2m", "2mo"),
            ("quarterly", "3mo"),
            ("24 months", "2y"),
            ("every month on 31", "monthly on 31"),
            ("Thursday, mon", "mon,thu"),
            ("weekly on fri", "fri"),
            ("mon tue wed thu fri", "weekdays"),
            ("매주", "weekly"),
            ("3일마다", "3d"),
            ("월,일", "mon,sun"),
        ] {
            assert_eq!((rule(typed).to_string().as_str(), rule(written)), (written, rule(typed)));
        }
        for wrong in ["0d", "2h", "7", "w", "-1w", "mon,funday", "99999y", "monthly on 32", "2w on mon", ","]
        {
            assert!(Repeat::parse(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn the_next_round_keeps_to_the_schedule_and_skips_those_that_were_missed() {
        for (typed, last, today, next) in [
            ("weekly", "2027-03-05", "2027-03-01", "2027-03-12"),
            ("weekly", "2027-03-05", "2027-03-12", "2027-03-19"),
            ("2w", "2027-03-05", "2027-05-01", "2027-05-14"),
            ("mon,thu", "2027-03-01", "2027-03-01", "2027-03-04"),
            ("mon,thu", "2027-03-01", "2027-03-12", "2027-03-15"),
            ("monthly", "2027-01-31", "2027-01-31", "2027-02-28"),
            ("monthly", "2027-01-31", "2027-03-02", "2027-03-31"),
            ("monthly on 31", "2027-02-28", "2027-02-28", "2027-03-31"),
            ("yearly", "2028-02-29", "2028-02-01", "2029-02-28"),
        ] {
            let found = rule(typed).next(last.parse().unwrap(), today.parse().unwrap());
            assert_eq!(found, next.parse().ok(), "{typed} from {last} on {today}");
        }
        assert_eq!(rule("yearly").next(Date::MAX, Date::MAX), None);
    }
}
