//! What the arguments of many operations have in common.

use std::borrow::Cow;
use std::ops::Range;

use clap::Args;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};

use crate::record::When;
use crate::{Error, Result};

// The arguments of an operation that needs nothing but its record.
#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Target {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

impl Target {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ids: Vec::new() }
    }
}

/// An operation that is mostly done to one record has `id`, and `ids` for any further ones.
pub(super) fn all_named(id: &str, ids: &[String]) -> Vec<String> {
    [&[id.to_owned()], ids].concat()
}

/// A number as it was typed. The key that it is for says which numbers are right.
#[derive(Debug, Clone)]
pub struct Number(String);

impl Number {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Number {
    fn from(typed: &str) -> Self {
        Self(typed.to_owned())
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(typed) => Ok(Self(typed)),
            other => Ok(Self(other.to_string())),
        }
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        u32::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        u32::json_schema(generator)
    }
}

/// Which part of a list is wanted. A limit of zero means all of it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    pub fn first(limit: usize) -> Self {
        Self { offset: 0, limit }
    }

    /// It and all before it: what each of several lists must give, for this page of them merged.
    pub(super) fn with_earlier(self) -> Self {
        Self::first(if self.limit == 0 { 0 } else { self.range().end })
    }

    pub(super) fn range(self) -> Range<usize> {
        self.offset..if self.limit == 0 { usize::MAX } else { self.offset.saturating_add(self.limit) }
    }

    pub fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().take(self.range().end).skip(self.offset)
    }
}

/// For an option that is repeated on the command line, and is mostly one value in a tool call.
pub(super) fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or a list of strings")]
    enum Given {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Given::deserialize(deserializer)? {
        Given::One(one) => vec![one],
        Given::Many(many) => many,
    })
}

fn each_parsed<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, D::Error> {
    let typed = one_or_many(deserializer)?;
    typed
        .iter()
        .flat_map(|list| list.split(','))
        .map(|one| parse(one.trim()).map_err(de::Error::custom))
        .collect()
}

pub(super) fn statuses<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<crate::record::Status>, D::Error> {
    each_parsed(deserializer, crate::record::Status::parse_filter)
}

/// A date that looks back, if one was typed.
pub(super) fn past_date(typed: Option<&str>, now: &jiff::ZonedDateTime) -> Result<Option<When>> {
    let parsed = typed.map(|typed| When::parse_past(typed, now)).transpose();
    parsed.map_err(|message| Error::invalid(message).hint("yesterday and -7d work too."))
}

pub(super) fn require_text(text: &str, what: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{what} can't be empty")).hint("Say it in a few words."));
    }
    Ok(())
}
