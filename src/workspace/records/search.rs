//! Searching all records.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::record::{Kind, Status, When};
use crate::search::{self, Filter, Results};
use crate::workspace::arguments::{kinds, one_or_many};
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
    /// Only task, note, checkpoint or message; repeat for more
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = Kind::parse)]
    #[serde(default, deserialize_with = "kinds")]
    #[schemars(with = "String")]
    pub kind: Vec<Kind>,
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

impl Search {
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: vec![query.into()], ..Self::default() }
    }

    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Results> {
        let now = reader.workspace.now();
        let date = |typed: &String| {
            When::parse_past(typed, &now)
                .map_err(|message| Error::invalid(message).hint("yesterday and -7d work too."))
        };
        let filter = Filter {
            kinds: self.kind.clone(),
            tags: self.tag.clone(),
            statuses: self.status.clone(),
            task: self.task.clone(),
            paths: self.path.clone(),
            since: self.since.as_ref().map(date).transpose()?,
            until: self.until.as_ref().map(date).transpose()?,
        };
        search::search(reader.layout, &reader.index, &now, &self.query.join(" "), &filter, page.range())
    }
}
