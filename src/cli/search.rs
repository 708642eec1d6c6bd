//! `galpi search`, `links` and `context`: the ways of finding records.

use std::ffi::OsString;

use super::context::{Context, Everywhere, Execute, Paged};
use super::screen::{self, Screen, Span, bold, dim, highlight, id, line, warn};
use crate::Result;
use crate::record::text::{clip, some_of};
use crate::search::links::Link;
use crate::search::{Hit, MeaningState};
use crate::workspace::records::{ContextRequest, Found, LinksRequest, Search, Why};

pub const SEARCH: &str = "Any word may match, and the best passage ranks first. In the query:
  \"exact phrase\"  must be there       -word  must not be       prefix*  starts a word
  kind:  tag:  status:  task:  path:  since:  until:  work as the options do

Examples:
  galpi search why did we choose sqlite?
  galpi search 배포 절차 --kind note
  galpi search '\"connection reset\" -draft src/net.rs'";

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

impl Execute for Everywhere<Paged<Search, 10>> {
    fn execute(self, context: &Context) -> Result<()> {
        let Paged { request, paging } = self.command;
        let is_person = self.everywhere || !context.workspace()?.is_agent();
        let found = if self.everywhere {
            request.run_everywhere(&context.options, paging.page())?
        } else {
            request.find(&context.read()?, paging.page())?
        };
        context.reply(&found, |screen, found| {
            let results = match found {
                Found::Records(results) => results,
                Found::Sessions(turns) => {
                    if turns.total == 0 {
                        line!(screen, "No session matches.");
                    }
                    for turn in &turns.hits {
                        let when = crate::record::When::Instant(turn.time).brief(screen::zone());
                        line!(screen, dim(format!("{when} {}  ", turn.client)), bold(&turn.title));
                        screen.block("  ", &turn.snippet);
                    }
                    return paging.footer(screen, turns.hits.len(), turns.total);
                }
            };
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
            screen.skipped(&results.skipped);
            if let Some(remark) = results.meaning.as_ref().and_then(MeaningState::remark) {
                line!(screen, warn(remark));
            }
            if results.lacks_model && is_person {
                line!(screen, dim("To search by meaning too, and across languages: galpi setup meaning"));
            }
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
        screen::marks(hit.personal, hit.archived),
        dim(if hit.by_meaning { "  by meaning" } else { "" }),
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

pub const LINKS: &str = "Example:\n  galpi links T-7k3f --depth 2";

impl Execute for Paged<LinksRequest, 50> {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.request.run(&context.read()?, self.paging.page())?, |screen, links| {
            line!(screen, id(&links.record.id), "  ", bold(&links.record.title));
            if links.total == 0 {
                line!(screen, "Nothing is linked to it. Write [[its title]] in another record to link them.");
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
        })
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

pub const CONTEXT: &str = "Examples:\n  galpi context src/store.rs\n  galpi context src/store.rs:120";

impl Execute for Paged<ContextRequest, 10> {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.request.run(&context.read()?, self.paging.page())?, |screen, found| {
            found.why.iter().for_each(|why| why_line(screen, &found.path, why));
            if found.total == 0 && found.why.is_none() {
                line!(
                    screen,
                    format!("No note, open task or checkpoint names {} among its files.", found.path)
                );
            }
            if !found.notes.is_empty() {
                screen.heading("Notes");
                for note in &found.notes {
                    super::notes::table(screen, "  ", std::slice::from_ref(note));
                    note.gist
                        .iter()
                        .filter(|gist| !gist.is_empty())
                        .for_each(|gist| screen.block("    ", gist));
                }
            }
            if !found.decisions.is_empty() {
                screen.heading("What people decided");
                found.decisions.iter().for_each(|item| screen.block("  ", &item.to_line()));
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
            let left_out = found.total
                - found.decisions.len()
                - found.notes.len()
                - found.tasks.len()
                - found.checkpoints.len();
            if left_out > 0 {
                line!(screen, dim(format!("… {left_out} more: --limit 0 for all")));
            }
        })
    }
}

fn why_line(screen: &mut Screen, path: &str, why: &Why) {
    screen.heading(&format!("Why {path}:{}", why.line));
    match &why.commit {
        Some(commit) => line!(screen, dim(format!("  commit {}  {}", &commit.id[..10], commit.subject))),
        None => line!(screen, dim("  It isn't committed.")),
    }
    if why.tasks.is_empty() {
        line!(screen, "  No task is known to have written it.");
    }
    for task in &why.tasks {
        line!(
            screen,
            "  ",
            id(&task.record.id),
            "  ",
            bold(&task.record.title),
            "  ",
            screen::status(task.status)
        );
        screen.block("    ", &task.goal);
        for entry in &task.decisions {
            let kind = entry.kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default();
            line!(
                screen,
                dim(format!("    {}{kind}: ", entry.author.as_ref().map_or("log", |author| author.bare()))),
                &entry.text
            );
        }
        task.provenance.iter().for_each(|provenance| line!(screen, dim("    followed: "), provenance));
        if !task.summary.is_empty() {
            line!(screen, "    ", screen::evidence(task.evidence, &task.summary));
        }
    }
}
