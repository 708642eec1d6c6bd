//! Narrowing a search by kind, tag, status, task, path and date.

use jiff::{Timestamp, ZonedDateTime};

use super::{links, lookup};
use crate::Result;
use crate::index::{Index, Role};
use crate::record::name::fold;
use crate::record::{Kind, Status, When};
use crate::store::patterns::{self, Pattern};

/// Records must pass every part. Of several kinds, statuses or paths, one is enough.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub kinds: Vec<Kind>,
    pub tags: Vec<String>,
    pub statuses: Vec<Status>,
    /// A task, and the records that are related to it.
    pub task: Option<String>,
    pub paths: Vec<String>,
    /// By the date of creation, or of the last edit where the record states none.
    pub since: Option<When>,
    pub until: Option<When>,
}

type Keys = foldhash::HashSet<i64>;

impl Filter {
    /// Takes a `key:value` from a query. `false` means that it is no filter, but words.
    pub(super) fn accept(&mut self, key: &str, value: &str, now: &ZonedDateTime) -> bool {
        match key {
            "kind" => Kind::parse(value).map(|kind| self.kinds.push(kind)).is_ok(),
            "status" => Status::parse_filter(value).map(|status| self.statuses.push(status)).is_ok(),
            "since" => When::parse_past(value, now).map(|when| self.since = Some(when)).is_ok(),
            "until" => When::parse_past(value, now).map(|when| self.until = Some(when)).is_ok(),
            "tag" | "path" | "task" => {
                match key {
                    "tag" => self.tags.push(value.to_owned()),
                    "path" => self.paths.push(value.to_owned()),
                    _ => self.task = Some(value.to_owned()),
                }
                true
            }
            _ => false,
        }
    }

    pub(super) fn kinds(&self) -> Vec<Kind> {
        let is_wanted = |kind: &Kind| {
            (self.kinds.is_empty() || self.kinds.contains(kind))
                && (self.statuses.is_empty() || *kind == Kind::Task)
        };
        Kind::ALL.into_iter().filter(is_wanted).collect()
    }

    /// The keys of the records that pass, kinds aside. `None` means all.
    pub(super) fn keys(&self, index: &Index, now: &ZonedDateTime) -> Result<Option<Keys>> {
        let kinds = self.kinds();
        let mut sets: Vec<Keys> = Vec::new();
        for tag in &self.tags {
            sets.push(
                index
                    .keys_within(&kinds, Role::Tag, &fold(tag.trim_start_matches('#')))?
                    .into_iter()
                    .collect(),
            );
        }
        if !self.statuses.is_empty() {
            let tasks: Vec<_> =
                self.statuses.iter().map(|status| index.tasks_with_status(*status)).collect::<Result<_>>()?;
            sets.push(tasks.iter().flatten().map(|task| task.key).collect());
        }
        if let Some(name) = &self.task {
            let task = lookup::find(index, &[Kind::Task], name, &[], lookup::Precision::Loose)?;
            let related = links::incoming(index, &task)?.into_iter().chain(links::outgoing(index, &task)?);
            sets.push(
                related.filter_map(|link| link.entry.map(|entry| entry.key)).chain([task.key]).collect(),
            );
        }
        if !self.paths.is_empty() {
            let found: Vec<Vec<i64>> =
                self.paths.iter().map(|path| keys_at(index, &kinds, path)).collect::<Result<_>>()?;
            sets.push(found.into_iter().flatten().collect());
        }
        if self.since.is_some() || self.until.is_some() {
            let zone = now.time_zone();
            let span = self.since.map_or(Timestamp::MIN, |when| when.start(zone))
                ..self.until.map_or(Timestamp::MAX, |when| when.end(zone));
            let all: Vec<_> = kinds.iter().map(|kind| index.all(*kind)).collect::<Result<_>>()?;
            let within = all.iter().flatten().filter(|entry| {
                span.contains(&entry.created.map_or(entry.modified, |created| created.start(zone)))
            });
            sets.push(within.map(|entry| entry.key).collect());
        }
        Ok(sets.into_iter().reduce(|kept, next| &kept & &next))
    }
}

fn keys_at(index: &Index, kinds: &[Kind], path: &str) -> Result<Vec<i64>> {
    let path = fold(&patterns::tidy(path));
    match Pattern::new(&path) {
        Ok(pattern) if pattern.base() != path || path.is_empty() => {
            let below = index.with_name_prefix(kinds, Role::Path, pattern.base(), -1)?;
            Ok(below
                .iter()
                .filter(|entry| pattern.matches(&fold(&entry.path)))
                .map(|entry| entry.key)
                .collect())
        }
        _ => index.keys_within(kinds, Role::Path, &path),
    }
}
