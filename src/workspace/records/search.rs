//! Searching all records.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::{Kind, Status};
use crate::search::{self, Filter, Results};
use crate::trail::{self, search::Turns};
use crate::workspace::arguments::{one_or_many, past_date};
use crate::workspace::{Page, Reader};
use crate::{Error, Result};

// A tool call gives the filters after `tag` inside its query, which keeps the tool's schema small.
#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Search {
    /// Words, or a whole question
    #[arg(required_unless_present_any = ["kind", "tag", "status", "task", "path", "since", "until"])]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub query: Vec<String>,
    /// Only task, note, checkpoint or message; repeat for more. Or session: what agents were asked, and said
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_name)]
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub kind: Vec<String>,
    /// Only records with this tag; repeat to require more
    #[arg(long, value_name = "TAG")]
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub tag: Vec<String>,
    /// Only tasks with this status; repeat for more
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = Status::parse_filter)]
    #[serde(skip)]
    pub status: Vec<Status>,
    /// Only this task and the records related to it
    #[arg(long, value_name = "ID")]
    #[serde(skip)]
    pub task: Option<String>,
    /// Only records in this folder or matching this glob; repeat for more
    #[arg(long, value_name = "PATTERN")]
    #[serde(skip)]
    pub path: Vec<String>,
    /// Only records created on or after DATE; without `created`, last edited
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    #[serde(skip)]
    pub since: Option<String>,
    /// Only records created on or before DATE
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    #[serde(skip)]
    pub until: Option<String>,
}

const SESSION: &str = "session";

fn is_session(kind: &str) -> bool {
    kind.trim_end_matches('s').eq_ignore_ascii_case(SESSION)
}

fn kind_name(typed: &str) -> Result<String, String> {
    if is_session(typed) { Ok(SESSION.to_owned()) } else { Kind::parse(typed).map(|_| typed.to_owned()) }
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Found {
    Records(Results),
    Sessions(Turns),
}

impl Search {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: vec![query.into()], ..Self::default() }
    }

    /// Among the records or, if it asks for them, the sessions.
    pub fn find(&self, reader: &Reader<'_>, page: Page) -> Result<Found> {
        let (query, marker) = (self.query.join(" "), format!("kind:{SESSION}"));
        if !self.kind.iter().any(|kind| is_session(kind)) && !query.split(' ').any(|word| word == marker) {
            return self.run(reader, page).map(Found::Records);
        }
        let kind = self.kind.iter().filter(|kind| !is_session(kind)).cloned().collect();
        let (filter, now) = (Self { kind, ..self.clone() }.filter(reader)?, reader.workspace.now());
        if filter != (Filter { since: filter.since, until: filter.until, ..Filter::default() }) {
            return Err(Error::invalid("sessions are searched apart from the records")
                .hint("Give only words and dates with it."));
        }
        let is_wanted = |time| {
            filter.since.is_none_or(|since| since.start(now.time_zone()) <= time)
                && filter.until.is_none_or(|until| time <= until.end(now.time_zone()))
        };
        let sessions = reader.workspace.sessions(usize::MAX);
        Ok(Found::Sessions(trail::search::search(
            &sessions,
            &query.replace(&marker, ""),
            is_wanted,
            page.range(),
        )))
    }

    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Results> {
        let (now, filter) = (reader.workspace.now(), self.filter(reader)?);
        search::search(reader.layout, &reader.index, &now, &self.query.join(" "), &filter, page.range())
    }

    fn filter(&self, reader: &Reader<'_>) -> Result<Filter> {
        let now = reader.workspace.now();
        let kinds = self.kind.iter().flat_map(|kinds| kinds.split(',')).map(|kind| Kind::parse(kind.trim()));

        Ok(Filter {
            kinds: kinds
                .collect::<Result<_, _>>()
                .map_err(|message| Error::invalid(message).hint("Leave it out to search them all."))?,
            tags: self.tag.clone(),
            statuses: self.status.clone(),
            task: self.task.clone(),
            paths: self.path.clone(),
            since: past_date(self.since.as_deref(), &now)?,
            until: past_date(self.until.as_deref(), &now)?,
        })
    }
}
