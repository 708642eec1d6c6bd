//! `galpi note …`

use clap::{Args, Subcommand};

use super::context::{Context, Paging};
use super::records::report_change;
use super::screen::{Screen, dim, id, line, warn};
use super::tasks::Target;
use crate::Result;
use crate::record::text::clip;
use crate::search::NoteSummary;
use crate::workspace::{AddedNote, NewNote, NoteQuery};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a note, and list the notes that resemble it
    #[command(after_help = "Examples:
  galpi note add 'Sessions live in Redis' --body 'Chosen for the expiry.' --kind decision
  pbpaste | galpi note add '배포 절차' --body - --tag ops --file deploy/")]
    Add {
        /// What the note says, in a line
        title: String,
        /// The text; `-` reads standard input
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        body: Option<String>,
        /// The task in which this was found
        #[arg(long, value_name = "TASK")]
        origin: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// List notes, the most recently edited first
    List {
        /// Only notes with this tag; repeat to require more
        #[arg(long = "tag", value_name = "TAG")]
        tags: Vec<String>,
        /// Only notes of this kind, such as decision
        #[arg(long)]
        kind: Option<String>,
        /// Only pinned notes
        #[arg(long)]
        pinned: bool,
        /// Only notes whose files have changed since they were written or confirmed
        #[arg(long)]
        stale: bool,
        #[command(flatten)]
        paging: Paging<50>,
    },
    /// Add a paragraph to the end of a note
    Append {
        #[command(flatten)]
        note: Target,
        /// The text; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Make a note of a task's log entry
    #[command(after_help = "Example:\n  galpi note promote T-7k3f 2 --title 'The proxy drops query strings'")]
    Promote {
        /// The task
        task: String,
        /// The entry's number in `galpi show`
        #[arg(value_name = "N")]
        number: usize,
        /// The note's title [default: the entry's first sentence]
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// Say that a note still holds for its files as they are now
    Confirm(Target),
}

#[derive(Args)]
pub struct Details {
    /// Use this id instead of a random one
    #[arg(long)]
    id: Option<String>,
    /// A label; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Another name for links and search; repeat for more
    #[arg(long = "alias", value_name = "NAME")]
    aliases: Vec<String>,
    /// Free text, such as decision or rule
    #[arg(long)]
    kind: Option<String>,
    /// Show it in every resume
    #[arg(long, alias = "pinned")]
    pin: bool,
    /// A task that uses this; repeat for more
    #[arg(long, value_name = "TASK")]
    applies_to: Vec<String>,
    /// A file, folder or glob that it is about; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    files: Vec<String>,
    /// A note that this replaces; repeat for more
    #[arg(long, value_name = "NOTE")]
    supersedes: Vec<String>,
}

impl Details {
    fn into_note(self, title: String) -> NewNote {
        let Self { id, tags, aliases, kind, pin, applies_to, files, supersedes } = self;
        NewNote {
            title,
            id,
            tags,
            aliases,
            kind,
            pinned: pin,
            applies_to,
            files,
            supersedes,
            ..NewNote::default()
        }
    }
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        match self {
            Self::Add { title, body, origin, details } => {
                let new = NewNote { body: context.text(body.unwrap_or_default())?, origin, ..details.into_note(title) };
                context.reply(&workspace.add_note(&new)?, report_added)
            }
            Self::Promote { task, number, title, details } => context.reply(&workspace.promote(&task, number, &details.into_note(title.unwrap_or_default()))?, report_added),
            Self::Append { note, text } => context.reply(&workspace.append_to_note(&note.id, &context.text(text)?)?, report_change),
            Self::Confirm(note) => context.reply(&workspace.confirm_note(&note.id)?, report_change),
            Self::List { tags, kind, pinned, stale, paging } => context.reply(&workspace.list_notes(&NoteQuery { tags, kind, pinned, stale }, paging.page())?, |screen, list| {
                if list.total == 0 {
                    line!(screen, "No note matches. `galpi note add TITLE` adds one, as does saving a Markdown file among the notes.");
                }
                table(screen, "", &list.notes);
                paging.footer(screen, list.notes.len(), list.total);
            }),
        }
    }
}

fn report_added(screen: &mut Screen, added: &AddedNote) {
    report_change(screen, &added.changed);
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
