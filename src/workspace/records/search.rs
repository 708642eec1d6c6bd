//! Searching all records.

use std::ops::Range;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::{Kind, Status};
use crate::search::{self, Filter, Manner, Results, Skipped};
use crate::trail::{self, search::Turns};
use crate::workspace::arguments::{one_or_many, past_date};
use crate::workspace::{Page, Reader};
use crate::{Error, Result, Workspace};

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

const SESSION_FILTER: &str = "kind:session";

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
        if !self.asks_for_sessions() {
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
            &self.query.join(" ").replace(SESSION_FILTER, ""),
            is_wanted,
            page.range(),
        )))
    }

    pub(in crate::workspace) fn asks_for_sessions(&self) -> bool {
        self.kind.iter().any(|kind| is_session(kind))
            || self.query.join(" ").split(' ').any(|word| word == SESSION_FILTER)
    }

    /// Among the workspace's records and the person's own notes.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Results> {
        let personal = reader.workspace.personal();
        if matches!(personal, Ok(None)) {
            return self.search(reader, page.range(), Manner::USUAL);
        }
        let (mut own, mut skipped) = (self.within(reader, page, Manner::USUAL)?, Vec::new());
        let notes = self.among_personal(personal, page, [&own], &mut skipped);
        if own.has_needless_correction(&Vec::from_iter(&notes)) {
            own = self.within(reader, page, Manner { may_correct: false, ..Manner::USUAL })?;
        }
        Ok(Results { skipped, ..Results::merged([own].into_iter().chain(notes).collect(), page.range()) })
    }

    /// In one workspace of several: all the hits that `page` may take from it.
    pub(in crate::workspace) fn within(
        &self,
        reader: &Reader<'_>,
        page: Page,
        manner: Manner,
    ) -> Result<Results> {
        self.search(reader, page.with_earlier().range(), manner)
    }

    /// `others` are what the projects gave. Trouble with the personal notes stops no search.
    pub(in crate::workspace) fn among_personal<'a>(
        &self,
        personal: Result<Option<&Workspace>>,
        page: Page,
        others: impl IntoIterator<Item = &'a Results>,
        skipped: &mut Vec<Skipped>,
    ) -> Option<Results> {
        let search = |personal: &Workspace| {
            let (reader, manner) = (personal.read(), Manner { only_notes: true, ..Manner::USUAL });
            let mut results = self.within(&reader, page, manner)?;
            if results.has_needless_correction(&Vec::from_iter(others)) {
                results = self.within(&reader, page, Manner { may_correct: false, ..manner })?;
            }
            for hit in &mut results.hits {
                hit.place_in(&personal.layout().root);
                hit.personal = true;
            }
            Ok(results)
        };
        match personal.and_then(|personal| personal.map(search).transpose()) {
            Ok(results) => results,
            // The query names a task, which is the project's.
            Err(error) if error.code == "NOT_FOUND" => None,
            Err(error) => {
                skipped.push(Skipped { project: "personal notes".to_owned(), reason: error.message });
                None
            }
        }
    }

    fn search(&self, reader: &Reader<'_>, wanted: Range<usize>, manner: Manner) -> Result<Results> {
        let (now, filter) = (reader.workspace.now(), self.filter(reader)?);
        search::search(reader.layout, &reader.index, &now, &self.query.join(" "), &filter, wanted, manner)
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
