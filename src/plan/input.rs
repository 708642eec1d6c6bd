//! The planner's JSON input, and a proposed order. They need no workspace.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::Board;
use crate::index::Entry;
use crate::record::fields::parse_scale;
use crate::record::name::fold;
use crate::record::task::Override;
use crate::record::text::Text;
use crate::record::time::parse_minutes;
use crate::record::{ActorName, Head, Kind, Record, Status, Task, When};
use crate::{Error, Result};

const FIELDS: [&str; 12] = [
    "id",
    "title",
    "status",
    "deadline",
    "notBefore",
    "importance",
    "leverage",
    "estimatedMinutes",
    "dependencies",
    "parent",
    "assignee",
    "manualOverride",
];

/// What other trackers call these fields. Their values may mean something else, so they aren't read.
const SYNONYMS: [(&str, &[&str]); 3] = [
    ("deadline", &["due", "duedate", "dueat", "dueon"]),
    ("estimatedMinutes", &["estimate", "duration", "minutes"]),
    ("dependencies", &["depends", "deps", "blockedby"]),
];

/// Tasks to plan.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "galpi plan input")]
pub struct Input {
    /// The time to plan from. Times in the plan are given with its offset. Without it, the present.
    now: Option<Parsed<Now>>,
    tasks: Vec<InputTask>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InputTask {
    id: Parsed<Name>,
    title: Option<Parsed<String>>,
    /// todo unless given. Done and dropped tasks aren't planned.
    status: Option<Parsed<Status>>,
    /// A date alone means the end of that day.
    deadline: Option<Parsed<When>>,
    /// It can't start earlier. A date alone means the start of that day.
    #[serde(alias = "not_before")]
    not_before: Option<Parsed<When>>,
    /// 3 unless given.
    importance: Option<Parsed<Scale>>,
    leverage: Option<Parsed<Scale>>,
    /// 60 unless given.
    #[serde(alias = "estimateMinutes", alias = "estimate_minutes", alias = "estimated_minutes")]
    estimated_minutes: Option<Parsed<Minutes>>,
    /// The ids of the tasks that must be done first.
    #[serde(alias = "dependsOn", alias = "depends_on")]
    dependencies: Option<Vec<Parsed<Name>>>,
    /// The id of the task that waits for this one as its part.
    parent: Option<Parsed<Name>>,
    assignee: Option<String>,
    #[serde(alias = "override", alias = "manual_override")]
    manual_override: Option<InputOverride>,
    #[serde(flatten)]
    #[schemars(skip)]
    others: BTreeMap<String, IgnoredAny>,
}

/// A person's boost or deferral.
#[derive(Deserialize, JsonSchema)]
struct InputOverride {
    direction: Parsed<crate::record::task::Direction>,
    reason: Parsed<Name>,
}

/// An order for the tasks: the first is done first. A bare list of ids does as well.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "galpi proposed order")]
pub struct Proposal {
    #[serde(alias = "ordered_tasks")]
    ordered_tasks: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an id, or an object with an id")]
enum Proposed {
    Task { id: Parsed<Name> },
    Id(Parsed<Name>),
}

/// A value that is read from its text as in front matter, be it a JSON string or number. Failing
/// while the JSON is being read is what gives an error its field and position.
struct Parsed<T>(T);

trait Value: Sized {
    fn parse(typed: &str) -> Result<Self, String>;
    fn schema() -> Schema;
}

struct Name(String);
struct Scale(u8);
struct Minutes(u32);
struct Now(When, Option<TimeZone>);

macro_rules! values {
    ($($type:ty: $parse:expr, $schema:tt;)*) => {$(
        impl Value for $type {
            fn parse(typed: &str) -> Result<Self, String> {
                $parse(typed)
            }

            fn schema() -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

values! {
    String: |typed: &str| Ok(typed.to_owned()), {"type": "string"};
    Name: |typed: &str| if typed.trim().is_empty() { Err("it can't be empty".to_owned()) } else { Ok(Name(typed.trim().to_owned())) }, {"type": "string", "minLength": 1};
    Status: Status::parse, {"enum": ["todo", "active", "blocked", "staged", "done", "dropped"]};
    When: When::parse, {"type": "string", "examples": ["2027-03-01", "2027-03-01T18:00:00+09:00"]};
    Scale: |typed| parse_scale(typed, 5).map(Scale), {"type": "integer", "minimum": 1, "maximum": 5};
    Minutes: |typed| parse_minutes(typed).map(Minutes), {"type": "integer", "minimum": 0};
    crate::record::task::Direction: |typed| Override::new(typed, "given").map(|found| found.direction), {"enum": ["boost", "defer"]};
    Now: |typed| When::parse(typed).map(|when| Now(when, offset_of(typed))), {"type": "string", "format": "date-time"};
}

fn offset_of(typed: &str) -> Option<TimeZone> {
    Some(TimeZone::fixed(jiff::fmt::temporal::Pieces::parse(typed).ok()?.to_numeric_offset()?))
}

impl<'de, T: Value> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader(PhantomData))
    }
}

struct Reader<T>(PhantomData<T>);

impl<T: Value> de::Visitor<'_> for Reader<T> {
    type Value = Parsed<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a number")
    }

    fn visit_str<E: de::Error>(self, typed: &str) -> Result<Parsed<T>, E> {
        T::parse(typed).map(Parsed).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Parsed<T>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Parsed<T>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Parsed<T>, E> {
        self.visit_str(&number.to_string())
    }
}

impl<T: Value> JsonSchema for Parsed<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        T::schema()
    }
}

fn invalid(source: &str, field: &str, message: impl fmt::Display) -> Error {
    let place = if field.len() > 1 { format!("{source}: {field}") } else { source.to_owned() };
    Error::usage("INVALID_INPUT", format!("{place}: {message}"))
        .hint("`galpi schema plan-input` and `galpi schema plan-order` give the forms.")
        .detail("field", field)
}

/// Reads `Whole`, or the bare list that it would hold. `source` names the input in errors.
fn read<Whole: DeserializeOwned, Item: DeserializeOwned>(
    source: &str,
    bytes: &[u8],
    wrap: fn(Vec<Item>) -> Whole,
) -> Result<Whole> {
    fn parse<T: DeserializeOwned>(source: &str, json: &str) -> Result<T> {
        // Tracking the field slows reading, so it is done only to explain a failure.
        serde_json::from_str(json).map_err(|error| {
            let field =
                serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json))
                    .err()
                    .map(|located| located.path().to_string());
            invalid(source, &field.unwrap_or_default(), &error)
                .detail("line", error.line())
                .detail("column", error.column())
        })
    }
    let text = Text::decode(bytes);
    if let Some(problem) = text.problem() {
        return Err(Error::usage(
            "INVALID_ENCODING",
            format!("{source}:{}: {}", problem.line, problem.message),
        )
        .hint(problem.hint));
    }
    // A model often puts its answer in a code fence.
    let fenced = (!text.content.trim_start().starts_with(['{', '[']))
        .then(|| crate::record::markdown::code_blocks(&text.content).pop())
        .flatten();
    let json = fenced.as_ref().map_or(&text.content, |(_, code)| code);
    if json.trim_start().starts_with('[') { parse(source, json).map(wrap) } else { parse(source, json) }
}

impl Input {
    /// The tasks, and the time to plan from, which is `present` unless the input gives one.
    pub fn read(source: &str, bytes: &[u8], present: ZonedDateTime) -> Result<(Board, ZonedDateTime)> {
        let input: Self = read(source, bytes, |tasks| Self { now: None, tasks })?;
        let mut seen = foldhash::HashMap::default();
        for (at, task) in input.tasks.iter().enumerate() {
            if let Some(first) = seen.insert(fold(&task.id.0.0), at) {
                return Err(invalid(
                    source,
                    &format!("tasks[{at}].id"),
                    format_args!("`{}` is also the id of tasks[{first}]", task.id.0.0),
                ));
            }
            // Other fields are passed over, but a misspelt deadline mustn't be.
            let is_near = |typed: &str, field: &str| {
                strsim::osa_distance(&typed.to_lowercase(), &field.to_lowercase()) <= field.len() / 5
            };
            let is_given =
                [task.deadline.is_some(), task.estimated_minutes.is_some(), task.dependencies.is_some()];
            let meant = |typed: &str| {
                let plain = typed.to_lowercase().replace(['_', '-'], "");
                let mut missing = SYNONYMS.iter().zip(is_given).filter(|(_, is_given)| !is_given);
                FIELDS.into_iter().find(|field| is_near(typed, field)).or_else(|| {
                    missing.find_map(|((field, names), _)| names.contains(&plain.as_str()).then_some(*field))
                })
            };
            if let Some((typed, field)) = task.others.keys().find_map(|typed| Some((typed, meant(typed)?))) {
                return Err(invalid(
                    source,
                    &format!("tasks[{at}].{typed}"),
                    format_args!("there is no such field; did you mean `{field}`?"),
                ));
            }
        }
        let now = input.now.map_or(present.clone(), |Parsed(Now(when, zone))| {
            let zone = zone.unwrap_or_else(|| present.time_zone().clone());
            when.start(&zone).to_zoned_datetime(zone)
        });
        Ok((Board::new(input.tasks.into_iter().map(InputTask::into_entry).collect()), now))
    }
}

impl InputTask {
    fn into_entry(self) -> Entry<Task> {
        let id = self.id.0.0;
        let task = Task {
            status: self.status.map_or(Status::Todo, |status| status.0),
            assignee: self.assignee.filter(|name| !name.trim().is_empty()).map(ActorName::new),
            parent: self.parent.map(|parent| parent.0.0),
            depends_on: self.dependencies.into_iter().flatten().map(|id| id.0.0).collect(),
            deadline: self.deadline.map(|deadline| deadline.0),
            not_before: self.not_before.map(|time| time.0),
            importance: self.importance.map(|scale| scale.0.0),
            leverage: self.leverage.map(|scale| scale.0.0),
            estimate_minutes: self.estimated_minutes.map(|minutes| minutes.0.0),
            manual_override: self
                .manual_override
                .map(|found| Override { direction: found.direction.0, reason: found.reason.0.0 }),
            ..Task::default()
        };
        let title = self.title.map_or_else(|| id.clone(), |title| title.0);
        let record = Record {
            head: Head { own_id: Some(id), ..Head::titled(Kind::Task, "", Some(title)) },
            detail: task,
        };
        Entry { key: 0, modified: Timestamp::UNIX_EPOCH, is_unsettled: false, record }
    }
}

impl Proposal {
    pub fn read(source: &str, bytes: &[u8]) -> Result<Vec<String>> {
        let proposal: Self = read(source, bytes, |ordered_tasks| Self { ordered_tasks })?;
        Ok(proposal
            .ordered_tasks
            .into_iter()
            .map(|(Proposed::Task { id } | Proposed::Id(id))| id.0.0)
            .collect())
    }
}
