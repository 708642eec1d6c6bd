//! What is written in front matter for a value as it was typed.

use crate::record::fields::{bare_reference, parse_flag, parse_scale, split_commas};
use crate::record::keys::{self, Form, Key};
use crate::record::repeat::Repeat;
use crate::record::synonyms::parse_importance;
use crate::record::task::Override;
use crate::record::text::one_line;
use crate::record::time::{parse_minutes, rfc3339};
use crate::record::yaml::Node;
use crate::record::{Kind, Status, When};
use crate::search::lookup::Precision;
use crate::workspace::Reader;
use crate::{Error, Result};

/// What is written for `typed` under the key `name`, or null if nothing was typed.
pub fn optional(reader: &Reader<'_>, name: &str, typed: Option<&str>) -> Result<Node> {
    typed.zip(keys::find(name)).map_or(Ok(Node::Null), |(typed, key)| value(reader, key, typed))
}

pub fn list(reader: &Reader<'_>, name: &str, typed: &[String]) -> Result<Node> {
    let Some(key) = keys::find(name) else { return Ok(Node::Null) };
    items(reader, key, &split_items(Some(key), typed), Precision::Loose).map(Node::list)
}

pub(super) fn value(reader: &Reader<'_>, key: &Key, typed: &str) -> Result<Node> {
    let parsed = match key.form {
        Form::Text | Form::Managed(_) => Ok(one_line(typed).into()),
        Form::Flag => parse_flag(typed).map(Node::bare),
        Form::Repeat => {
            Repeat::parse(typed).map(|found| found.map_or("never".into(), |rule| rule.to_string().into()))
        }
        Form::Minutes => parse_minutes(typed).map(Node::bare),
        Form::Scale(_) if key.name == "importance" => parse_importance(typed).map(Node::bare),
        Form::Scale(top) => parse_scale(typed, top).map(Node::bare),
        Form::Status => Status::parse(typed).map(|status| status.as_str().into()),
        Form::Time => time(typed, &reader.workspace.now()).map(Node::from),
        Form::Override => parse_override(typed).map(|found| {
            let direction = format!("{:?}", found.direction).to_lowercase();
            Node::map([("direction", direction.into()), ("reason", found.reason.into())])
        }),
        Form::Reference(kind) => {
            return reference(reader, key, kind, typed, Precision::Loose).map(Node::from);
        }
        Form::List | Form::Sentences | Form::Patterns | Form::References(_) => {
            let inner = typed.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            let inner = inner.filter(|inner| !inner.starts_with('['));
            return list(reader, key.name, &[inner.unwrap_or(typed).to_owned()]);
        }
    };
    parsed.map_err(|message| Error::invalid(format!("{}: {message}", key.name)).hint(key.meaning))
}

fn time(typed: &str, now: &jiff::ZonedDateTime) -> Result<String, String> {
    let zone = now.time_zone();
    Ok(match When::parse_from(typed, now)? {
        When::Day(date) => date.to_string(),
        // With its offset, it means the same to a teammate in another zone.
        timed => rfc3339(&timed.start(zone).to_zoned_datetime(zone.clone())),
    })
}

/// Each once.
pub(super) fn items(
    reader: &Reader<'_>,
    key: &Key,
    typed: &[String],
    precision: Precision,
) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for typed in typed {
        let item = match (key.form, key.name) {
            (Form::References(kind), _) => reference(reader, key, kind, typed, precision)?,
            (Form::Patterns, _) => reader.pattern(typed)?,
            (_, "tags") => one_line(typed.trim_start_matches('#')),
            _ => one_line(typed),
        };
        if !items.contains(&item) {
            items.push(item);
        }
    }
    Ok(items)
}

fn reference(
    reader: &Reader<'_>,
    key: &Key,
    kind: Kind,
    typed: &str,
    precision: Precision,
) -> Result<String> {
    match reader.find_any(&[kind], &bare_reference(typed), precision) {
        Ok(entry) => Ok(entry.id().to_owned()),
        Err(error) if error.code == "NOT_FOUND" && key.only == Some(Kind::Task) => {
            let code = if key.name == "parent" { "UNKNOWN_PARENT" } else { "UNKNOWN_DEPENDENCY" };
            Err(Error::refused(code, format!("{}: {}", key.name, error.message)).hint(error.hint))
        }
        Err(error) => Err(error),
    }
}

pub(super) fn split_items(key: Option<&Key>, typed: &[String]) -> Vec<String> {
    if key.is_some_and(|key| key.form == Form::Sentences) {
        typed.to_vec()
    } else {
        typed.iter().flat_map(|item| split_commas(item)).map(str::to_owned).collect()
    }
}

/// `boost: REASON`, or the map as it stands in a file.
fn parse_override(typed: &str) -> Result<Override, String> {
    let as_map = crate::record::yaml::parse(typed).ok().filter(|node| node.get("direction").is_some());
    let (direction, reason) = match &as_map {
        Some(map) => {
            (map.text_at("direction").unwrap_or_default(), map.text_at("reason").unwrap_or_default())
        }
        None => typed.split_once([':', ' ', ',']).unwrap_or((typed, "")),
    };
    Override::new(direction, reason)
        .map_err(|message| format!("{message}, as in 'override=boost: the date is agreed'"))
}
