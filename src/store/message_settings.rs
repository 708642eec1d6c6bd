//! `[messages]`, `[dispatch]` and `[agents.NAME]` in `galpi.toml`.

use std::time::Duration;

use jiff::civil::Time;
use serde::{Deserialize, Deserializer, de};

use super::calendar_settings::{Days, Slot};
use super::settings::{Period, one_or_many};
use crate::record::time::parse_duration;

const fn seconds(count: u64) -> Period {
    Period(Duration::from_secs(count))
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MessageSettings {
    /// How long work is gathered after each work message, and at most in all.
    pub gather: Period,
    pub max_wait: Period,
    /// How many unhandled messages of each purpose one recipient may have.
    pub max_work: usize,
    pub max_reference: usize,
    pub max_bytes: usize,
}

impl Default for MessageSettings {
    fn default() -> Self {
        Self {
            gather: seconds(10),
            max_wait: seconds(60),
            max_work: 100,
            max_reference: 100,
            max_bytes: 64 << 10,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DispatchSettings {
    /// For each agent.
    pub max_runs_per_hour: usize,
    /// How often a failing agent is run again, and the wait before the first time, which then doubles.
    pub retries: usize,
    pub backoff: Period,
}

impl Default for DispatchSettings {
    fn default() -> Self {
        Self { max_runs_per_hour: 20, retries: 3, backoff: seconds(30) }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentSettings {
    /// A program and its arguments. No shell reads them.
    #[serde(deserialize_with = "command")]
    pub run: Vec<String>,
    #[serde(default, deserialize_with = "schedule")]
    pub schedule: Vec<Recurrence>,
    #[serde(default = "half_an_hour")]
    pub timeout: Period,
}

/// `30m`, `09:00` or `mon-fri 09:00`.
#[derive(Debug, Clone, PartialEq)]
pub enum Recurrence {
    Every(Duration),
    At(Option<Days>, Time),
}

fn half_an_hour() -> Period {
    seconds(30 * 60)
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words = Vec::<String>::deserialize(deserializer)
        .ok()
        .filter(|words| words.first().is_some_and(|program| !program.is_empty()));
    words.ok_or_else(|| {
        de::Error::custom("`run` is a list of the program and its arguments, like [\"claude\", \"-p\"]")
    })
}

fn schedule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Recurrence>, D::Error> {
    let parse = |typed: &String| {
        let at = typed
            .contains(':')
            .then(|| format!("{typed}-00:00").parse::<Slot>().ok())
            .flatten()
            .map(|slot| Recurrence::At(slot.days, slot.start));
        let period = || {
            parse_duration(typed.trim_start_matches("every "))
                .ok()
                .filter(|period| period.as_secs() > 0 && typed.ends_with(char::is_alphabetic))
        };
        at.or_else(|| period().map(|period| Recurrence::Every(period.unsigned_abs()))).ok_or_else(|| {
            de::Error::custom(format!(
                "`{typed}` isn't a schedule; write it like 30m, 09:00 or mon-fri 09:00"
            ))
        })
    };
    one_or_many(deserializer)?.iter().map(parse).collect()
}
