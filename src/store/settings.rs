//! `galpi.toml`. An unknown key is an error, since a misspelt `[checks]` would quietly check nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

use super::cache_place::CachePlace;
use super::calendar_settings::{CalendarSettings, PlanSettings};
use super::message_settings::{AgentSettings, DispatchSettings, MessageSettings};
use super::policy_settings::PolicySettings;
use crate::record::Problem;
use crate::record::fields::split_commas;
use crate::record::text::{Text, line_at};
use crate::record::time::parse_duration;
use crate::{Error, Result};

pub const DEFAULT_CHECK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The folder that holds the record folders.
    pub store: String,
    pub cache: Option<CachePlace>,
    pub notes: Notes,
    pub checks: BTreeMap<String, Check>,
    pub policy: PolicySettings,
    pub messages: MessageSettings,
    pub dispatch: DispatchSettings,
    pub agents: BTreeMap<String, AgentSettings>,
    pub plan: PlanSettings,
    pub calendar: CalendarSettings,
    /// Of the file, to tell whether what was worked out under it still holds.
    #[serde(skip)]
    pub digest: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notes {
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub exclude: Vec<String>,
    pub name_by_title: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub run: String,
    pub timeout: Duration,
    /// Whether every checkpoint runs it, whatever its tasks name.
    pub always: bool,
}

impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            run: String,
            timeout: Option<Period>,
            #[serde(default)]
            always: bool,
        }
        let table = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(run) => Table { run, timeout: None, always: false },
            table @ toml::Value::Table(_) => {
                table.try_into().map_err(|error: toml::de::Error| de::Error::custom(error.message()))?
            }
            _ => {
                return Err(de::Error::custom(
                    "a check is a command in quotes, or { run = \"…\", timeout = \"10m\", always = true }",
                ));
            }
        };
        if table.run.trim().is_empty() {
            return Err(de::Error::custom("a check's command can't be empty"));
        }
        Ok(Self {
            run: table.run,
            timeout: table.timeout.map_or(DEFAULT_CHECK_TIMEOUT, |period| period.0),
            always: table.always,
        })
    }
}

/// A duration with its unit, such as "10m". A bare number could mean seconds or minutes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period(pub Duration);

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(typed) if typed.parse::<f64>().is_err() => parse_duration(&typed)
                .map(|duration| Self(duration.unsigned_abs()))
                .map_err(de::Error::custom),
            _ => Err(de::Error::custom("write a duration in quotes with its unit, like \"30s\" or \"10m\"")),
        }
    }
}

pub(super) fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => Ok(split_commas(&text).into_iter().map(str::to_owned).collect()),
        toml::Value::Array(items) => {
            let text = |item: toml::Value| match item {
                toml::Value::String(text) => Ok(text),
                toml::Value::Datetime(date) => Ok(date.to_string()),
                _ => Err(de::Error::custom("expected a list of values in quotes")),
            };
            items.into_iter().map(text).collect()
        }
        _ => Err(de::Error::custom("expected a list of values in quotes")),
    }
}

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = Text::decode(bytes);
        if let Some(problem) =
            text.problem().or_else(|| crate::record::markdown::merge_conflict(&text.content))
        {
            return Err(invalid_settings(problem.line, &problem.message).hint(problem.hint));
        }
        let parsed = toml::from_str(&text.content);
        parsed.map(|settings| Self { digest: crate::record::digest::digest(bytes), ..settings }).map_err(
            |error| {
                let line =
                    error.span().map_or(1, |span| line_at(&text.content, span.start.min(text.content.len())));
                let key = error.span().and_then(|span| text.content.get(span));
                let error = match key.filter(|_| error.message() == "duplicate key") {
                    Some(key) => invalid_settings(line, &format!("`{key}` is there twice"))
                        .hint("Keep one of the two, and move what is under the other to it."),
                    None => invalid_settings(line, error.message()),
                };
                let problem = Problem::new(error.code, line, "", error.hint.to_string());
                error.hint(problem.with_odd_space_named(&text.content).hint)
            },
        )
    }
}

pub(super) fn invalid_settings(line: usize, message: &str) -> Error {
    Error::failed("INVALID_SETTINGS", format!("{}:{line}: {message}", super::SETTINGS_FILE))
        .hint("Correct that line. An empty galpi.toml is valid.")
        .detail("path", super::SETTINGS_FILE)
        .detail("line", line)
}
