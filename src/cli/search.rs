//! `galpi search`, `links` and `context`: the ways of finding records.

use std::ffi::OsString;

use clap::Args;

use super::context::{Context, Paging};
use super::screen::{self, Screen, Span, bold, dim, highlight, id, line, warn};
use super::tasks::Target;
use crate::record::text::{clip, some_of};
use crate::record::{Kind, Status, When};
use crate::search::links::Link;
use crate::search::{Filter, Hit};
use crate::{Error, Result};

#[derive(Args)]
#[command(after_help = "Any word may match, and the best passage ranks first. In the query:
  \"exact phrase\"  must be there       -word  must not be       prefix*  starts a word
  kind:  tag:  status:  task:  path:  since:  until:  work as the options do

Examples:
  galpi search why did we choose sqlite?
  galpi search 배포 절차 --kind note
  galpi search '\"connection reset\" -draft src/net.rs'")]
pub struct Search {
    /// Words, or a whole question
    #[arg(required_unless_present_any = ["kinds", "tags", "statuses", "task", "paths", "since", "until"])]
    query: Vec<String>,
    /// Only task, note, checkpoint or message; repeat for more
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = Kind::parse)]
    kinds: Vec<Kind>,
    /// Only records with this tag; repeat to require more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only tasks with this status; repeat for more
    #[arg(long = "status", value_name = "STATUS", value_delimiter = ',', value_parser = Status::parse_filter)]
    statuses: Vec<Status>,
    /// Only this task and the records related to it
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Only records in this folder or matching this glob; repeat for more
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
    /// Only records created on or after DATE; without `created`, last edited
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    since: Option<String>,
    /// Only records created on or before DATE
    #[arg(long, value_name = "DATE", allow_hyphen_values = true)]
    until: Option<String>,
    #[command(flatten)]
    paging: Paging<10>,
}

/// Makes `-word` after `search` part of the query instead of an unknown option. A space does that,
/// and the query's parser passes over it.
pub fn protect_excluded_words(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let takes_value = |at: usize| arguments[at] == "-C" || arguments[at] == "--agent";
    let command = (1..arguments.len())
        .find(|at| !arguments[*at].as_encoded_bytes().starts_with(b"-") && !takes_value(at - 1));
    let is_option = |text: &str| {
        ["-C", "-h", "-n", "--"].contains(&text)
            || text.starts_with("-C/")
            || text.strip_prefix("-n").is_some_and(|rest| rest.parse::<usize>().is_ok())
    };
    if let Some(command) = command.filter(|at| arguments[*at] == "search") {
        for argument in &mut arguments[command + 1..] {
            let is_long_option = |text: &str| {
                text.strip_prefix("--").is_some_and(|rest| {
                    rest.starts_with(char::is_alphabetic)
                        && !rest.split('=').next().unwrap_or_default().contains(' ')
                })
            };
            if let Some(text) = argument
                .to_str()
                .filter(|text| text.starts_with('-') && !is_option(text) && !is_long_option(text))
            {
                *argument = format!(" {text}").into();
            }
        }
    }
    arguments
}

impl Search {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { query, kinds, tags, statuses, task, paths, since, until, paging } = self;
        let workspace = context.workspace()?;
        let date = |typed: Option<String>| {
            typed
                .map(|typed| {
                    When::parse_from(&typed, &workspace.now())
                        .map_err(|message| Error::invalid(message).hint("yesterday and -7d work too."))
                })
                .transpose()
        };
        let filter = Filter { kinds, tags, statuses, task, paths, since: date(since)?, until: date(until)? };
        context.reply(&workspace.search(&query.join(" "), &filter, paging.page())?, |screen, results| {
            for correction in &results.corrections {
                line!(
                    screen,
                    warn(format!(
                        "Nothing has `{}`; searched for `{}` instead.",
                        correction.typed, correction.used
                    ))
                );
            }
            if results.total == 0 {
                line!(screen, "No record matches.");
            }
            results.hits.iter().for_each(|found| hit(screen, found));
            paging.footer(screen, results.hits.len(), results.total);
        })
    }
}

fn hit(screen: &mut Screen, hit: &Hit) {
    let heading = hit
        .heading
        .as_ref()
        .filter(|heading| **heading != hit.title)
        .map(|heading| format!(" › {}", clip(heading, 100)))
        .unwrap_or_default();
    let own_id = if hit.id == hit.path { String::new() } else { format!("  {}", hit.id) };
    let status = hit.status.map(screen::status).unwrap_or_default();
    line!(
        screen,
        id(format!("{}:{}", hit.path, hit.line)),
        "  ",
        bold(clip(&hit.title, 160)),
        heading,
        dim(own_id),
        " ",
        status
    );
    let (mut spans, mut copied): (Vec<Span>, usize) = (vec!["  ".into()], 0);
    for span in &hit.highlights {
        spans.extend([hit.snippet[copied..span.start].into(), highlight(&hit.snippet[span.clone()])]);
        copied = span.end;
    }
    if !hit.snippet.is_empty() {
        screen.line(spans.into_iter().chain([hit.snippet[copied..].into()]));
    }
    hit.freshness.warnings().iter().for_each(|warning| line!(screen, "  ", warn(warning)));
}

#[derive(Args)]
#[command(after_help = "Example:\n  galpi links T-7k3f --depth 2")]
pub struct Links {
    #[command(flatten)]
    record: Target,
    /// Follow links this many steps
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    depth: u16,
    #[command(flatten)]
    paging: Paging<50>,
}

impl Links {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(
            &context.workspace()?.links(&self.record.id, self.depth.into(), self.paging.page())?,
            |screen, links| {
                line!(screen, id(&links.record.id), "  ", bold(&links.record.title));
                if links.total == 0 {
                    line!(
                        screen,
                        "Nothing is linked to it. Write [[its title]] in another record to link them."
                    );
                }
                for (is_outgoing, list, total) in [
                    (true, &links.outgoing, links.outgoing_total),
                    (false, &links.incoming, links.incoming_total),
                ] {
                    if total > 0 {
                        screen.heading(if is_outgoing { "Outgoing" } else { "Incoming" });
                        screen.table("  ", list.iter().map(|link| link_row(link, is_outgoing)));
                        self.paging.footer(screen, list.len(), total);
                    }
                }
            },
        )
    }
}

fn link_row(link: &Link, is_outgoing: bool) -> Vec<Span> {
    let title = match (&link.title, &link.candidates[..]) {
        (Some(title), _) => clip(title, 160).into(),
        (None, []) => dim("no such record yet"),
        (None, tied) => warn(format!("ambiguous: {}", some_of(tied, 3))),
    };
    let facts = [
        link.heading.as_ref().map(|heading| format!("#{heading}")),
        link.line.map(|line| format!("line {line}")),
        link.via.as_ref().map(|via| format!("via {via}")),
    ];
    vec![
        dim(link.relation.label(is_outgoing)),
        id(&link.id),
        title,
        dim(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
    ]
}

#[derive(Args)]
#[command(after_help = "Example:\n  galpi context src/store.rs")]
pub struct FileContext {
    /// A file or folder of the project
    path: String,
    #[command(flatten)]
    paging: Paging<10>,
}

impl FileContext {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.context(&self.path, self.paging.page())?, |screen, found| {
            if found.total == 0 {
                line!(
                    screen,
                    format!("No note, open task or checkpoint names {} among its files.", found.path)
                );
            }
            if !found.notes.is_empty() {
                screen.heading("Notes");
                super::notes::table(screen, "  ", &found.notes);
            }
            if !found.tasks.is_empty() {
                screen.heading("Open tasks");
                super::tasks::table(screen, "  ", &found.tasks);
            }
            if !found.checkpoints.is_empty() {
                screen.heading("Checkpoints");
                screen.gap();
                found.checkpoints.iter().for_each(|checkpoint| super::history::describe(screen, checkpoint));
            }
            let left_out = found.total - found.notes.len() - found.tasks.len() - found.checkpoints.len();
            if left_out > 0 {
                line!(screen, dim(format!("… {left_out} more: --limit 0 for all")));
            }
        })
    }
}
