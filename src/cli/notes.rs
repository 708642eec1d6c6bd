//! `galpi note …`

use clap::{Args, Subcommand};

use super::context::{Context, Execute, Paged};
use super::records::{self, report_change};
use super::screen::{Screen, dim, id, line, warn};
use crate::Result;
use crate::record::text::clip;
use crate::search::NoteSummary;

use crate::workspace::notes::{AddedNote, Append, Confirm, NewNote, NoteQuery, Promote};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a note, and list the notes that resemble it
    #[command(after_help = ADD)]
    Add(NewNote),
    /// List notes, the most recently edited first
    List(List),
    /// Add a paragraph to the end of a note
    Append(Append),
    /// Make a note of a task's log entry
    #[command(after_help = PROMOTE)]
    Promote(Promote),
    /// Say that notes still hold for their files as they are now
    Confirm(Confirm),
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    paged: Paged<NoteQuery, 50>,
    /// Your personal notes instead
    #[arg(long)]
    personal: bool,
}

const ADD: &str = "Examples:
  galpi note add 'Sessions live in Redis' --body 'Chosen for the expiry.' --kind decision
  pbpaste | galpi note add '배포 절차' --body - --tag ops --file deploy/
  galpi note add --personal --pin 'Write commit subjects in the imperative'";

const PROMOTE: &str = "Example:\n  galpi note promote T-7k3f 2 --title 'The proxy drops query strings'";

impl Execute for Command {
    fn execute(self, context: &Context) -> Result<()> {
        match self {
            Self::Add(new) => {
                let new = NewNote { body: context.optional_text(new.body)?, ..new };
                let added = match context.workspace() {
                    Err(error) if new.personal && error.code == "NO_WORKSPACE" => {
                        new.add_personal(&context.options)
                    }
                    workspace => new.run(workspace?),
                };
                context.reply(&added?, report_added)
            }
            Self::List(list) => list.execute(context),
            Self::Append(append) => {
                let append = Append { body: context.text(append.body)?, ..append };
                context.reply(
                    &context.workspace()?.here_or_personal(&append.id, |there| append.run(there))?,
                    report_change,
                )
            }
            Self::Promote(promote) => context.reply(&promote.run(context.workspace()?)?, report_added),
            Self::Confirm(confirm) => {
                context.reply(&confirm.run(context.workspace()?)?, |screen, confirmed| {
                    if confirmed.notes.is_empty() {
                        line!(screen, "No note is outdated.");
                    }
                    confirmed.notes.iter().for_each(|note| report_change(screen, note));
                })
            }
        }
    }
}

impl Execute for List {
    fn execute(self, context: &Context) -> Result<()> {
        let none = "No note matches. `galpi note add TITLE` adds one, as does saving a Markdown file among the notes.";
        let Paged { request, paging } = self.paged;
        let list = if self.personal {
            request.among_personal(&context.options, paging.page())?
        } else {
            request.run(&context.read()?, paging.page())?
        };
        context.reply(&list, |screen, list| {
            if list.total == 0 {
                line!(screen, none);
            }
            table(screen, "", &list.notes);
            paging.footer(screen, list.notes.len(), list.total);
        })
    }
}

fn report_added(screen: &mut Screen, added: &AddedNote) {
    records::report_added(screen, &added.changed);
    if !added.similar.is_empty() {
        line!(
            screen,
            "It resembles these. If it replaces one: ",
            format!("galpi set {} supersedes+=ID", added.changed.record.id)
        );
        table(screen, "  ", &added.similar);
    }
}

pub fn table(screen: &mut Screen, indent: &str, notes: &[NoteSummary]) {
    let row = |note: &NoteSummary| {
        let facts = note
            .pinned
            .then(|| "pinned".to_owned())
            .into_iter()
            .chain(note.note_kind.clone())
            .chain(note.tags.iter().take(6).map(|tag| format!("#{tag}")));
        let warnings = note.broken.then(|| "broken".to_owned()).into_iter().chain(note.freshness.warnings());
        vec![
            id(&note.record.id),
            clip(&note.record.title, 160).into(),
            dim(facts.collect::<Vec<_>>().join(" ")),
            warn(warnings.collect::<Vec<_>>().join("; ")),
        ]
    };
    screen.table(indent, notes.iter().map(row));
}
