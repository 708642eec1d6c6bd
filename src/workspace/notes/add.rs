//! Adding a note, from nothing or from a task's log.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Remember, remember_files};
use crate::hint::{call, hint};
use crate::index::Role;
use crate::record::markdown::gist;
use crate::record::name::fold;
use crate::record::text::{count, with_lf};
use crate::record::yaml::Node;
use crate::record::{Kind, Note, Task};
use crate::search::{NoteSummary, notes_like};
use crate::workspace::access::NewRecord;
use crate::workspace::records::{Changed, values};
use crate::workspace::{Options, Reader};
use crate::{Error, Result, Workspace};

const MAX_SIMILAR: usize = 3;
/// An existing note is similar if it matches this much of the new one's title, or of its text.
const SIMILAR_TITLE: f32 = 0.6;
const SIMILAR_TEXT: f32 = 0.4;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct NewNote {
    /// What the note says, in a line
    pub title: String,
    /// The text; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub body: Option<String>,
    /// The task in which this was found
    #[arg(long, value_name = "TASK")]
    pub origin: Option<String>,
    /// Keep it among your own notes, which every project sees and none holds
    #[arg(long)]
    #[serde(default)]
    pub personal: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: NoteDetails,
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NoteDetails {
    /// Use this id instead of a random one
    #[arg(long)]
    pub id: Option<String>,
    /// A label; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Another name for links and search; repeat for more
    #[arg(long = "alias", value_name = "NAME")]
    pub aliases: Vec<String>,
    /// Free text, such as decision or rule
    #[arg(long)]
    pub kind: Option<String>,
    /// Show it in every resume
    #[arg(long = "pin", alias = "pinned")]
    pub pinned: bool,
    /// A task that uses this; repeat for more
    #[arg(long, value_name = "TASK")]
    pub applies_to: Vec<String>,
    /// A file, folder or glob that it is about; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    pub files: Vec<String>,
    /// A note that this replaces; repeat for more
    #[arg(long, value_name = "NOTE")]
    pub supersedes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct AddedNote {
    #[serde(flatten)]
    pub changed: Changed,
    /// Notes that may say the same. Nothing is merged: the caller can append or supersede.
    pub similar: Vec<NoteSummary>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
}

impl NewNote {
    pub fn run(&self, workspace: &Workspace) -> Result<AddedNote> {
        if !self.personal {
            return self.add(workspace);
        }
        // Commands look in the project first, so an edit that was meant for it would go there.
        if self.details.id.is_some() {
            NewRecord::new(&workspace.read(), Kind::Note, self.details.id.as_deref(), &self.title)?;
        }
        // The project knows secrets of its own, and the note will be told in other projects.
        let (title, body) =
            (workspace.mask_text(&self.title), self.body.as_ref().map(|body| workspace.mask_text(body)));
        Self { title, body, ..self.clone() }.add_personal(&workspace.options)
    }

    /// This needs no project.
    pub fn add_personal(&self, options: &Options) -> Result<AddedNote> {
        if self.origin.is_some() || !self.details.applies_to.is_empty() || !self.details.files.is_empty() {
            return Err(Error::invalid("a personal note can't name a project's tasks or files")
                .hint("Leave those out, or add it to the project."));
        }
        let personal = Workspace::make_personal(options)?;
        let mut added = AddedNote { personal: true, ..self.add(&personal)? };
        added.changed.summary = "added the personal note".to_owned();
        added.changed.remarks.extend(personal.masking_remark());
        let similar = added.similar.iter_mut().map(|note| &mut note.record);
        similar.chain([&mut added.changed.record]).for_each(|record| personal.layout().place(record));
        Ok(added)
    }

    fn add(&self, workspace: &Workspace) -> Result<AddedNote> {
        // Before the lock, since it may have to index text; and before the note, which would match itself.
        let mut similar = self.similar_notes(&workspace.read())?;
        let session = workspace.write()?;
        let (reader, details) = (&session.reader, &self.details);
        let new = NewRecord::new(reader, Kind::Note, details.id.as_deref(), &self.title)?;
        // Its files are still being changed by the task in hand, which mustn't make it outdated.
        let in_hand = if self.origin.is_none() && !details.files.is_empty() {
            only_task_in_hand(reader)?
        } else {
            None
        };
        let entries = vec![
            ("kind", values::optional(reader, "kind", details.kind.as_deref())?),
            ("pinned", if details.pinned { Node::bare(true) } else { Node::Null }),
            (
                "origin",
                values::optional(
                    reader,
                    "origin",
                    self.origin.as_ref().or(in_hand.as_ref()).map(String::as_str),
                )?,
            ),
            ("tags", values::list(reader, "tags", &details.tags)?),
            ("aliases", values::list(reader, "aliases", &details.aliases)?),
            ("applies_to", values::list(reader, "applies_to", &details.applies_to)?),
            ("supersedes", values::list(reader, "supersedes", &details.supersedes)?),
            ("files", values::list(reader, "files", &details.files)?),
        ];
        let mut draft = new.draft(workspace, entries, &with_lf(self.body.as_deref().unwrap_or_default()))?;
        remember_files(&reader.work(), &mut draft, Remember::All)?;
        let note = new.create::<Note>(&session, &draft.document)?;
        crate::workspace::summary::Heard::told_records(reader, [note.id()]);
        similar.retain(|other| !note.detail.supersedes.contains(&other.record.id));
        Ok(AddedNote { changed: Changed::new(&note, "added"), similar, personal: false })
    }

    fn similar_notes(&self, reader: &Reader<'_>) -> Result<Vec<NoteSummary>> {
        let index = &reader.index;
        let mut found = index.with_name(&[Kind::Note], Role::Title, &fold(self.title.trim()))?;
        let mut texts = vec![(self.title.clone(), SIMILAR_TITLE)];
        if let Some(body) = self.body.as_ref().filter(|body| !body.is_empty()) {
            texts.push((format!("{} {body}", self.title), SIMILAR_TEXT));
        }
        for (text, least) in texts {
            for (note, share) in notes_like(index, &text, MAX_SIMILAR)? {
                if share >= least && found.iter().all(|other| other.key != note.key) {
                    found.push(note);
                }
            }
        }
        let coverage = reader.judge().coverage;
        found.iter().take(MAX_SIMILAR).map(|note| NoteSummary::of(index, &coverage, note)).collect()
    }
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Promote {
    /// The task
    #[arg(value_name = "TASK")]
    pub origin: String,
    /// The entry's number in `galpi show`
    #[arg(value_name = "N")]
    pub number: usize,
    /// The note's title [default: the entry's first sentence]
    #[arg(long)]
    pub title: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: NoteDetails,
}

impl Promote {
    pub fn run(&self, workspace: &Workspace) -> Result<AddedNote> {
        let reader = workspace.read();
        let task = reader.find::<Task>(&self.origin)?;
        let log = reader.load(&task)?.1.task_body().log();
        let Some(entry) = log.iter().find(|entry| entry.number == self.number) else {
            return Err(Error::usage(
                "NO_SUCH_ENTRY",
                format!("{} has no log entry {}", task.id(), self.number),
            )
            .hint(hint!(
                "It has {}; `{}` numbers them.",
                count(log.len(), "entry"),
                call!("show {}", task.id())
            )));
        };
        let title = self
            .title
            .clone()
            .filter(|title| !title.is_empty())
            .unwrap_or_else(|| first_sentence(&entry.text));
        let (body, origin) = (Some(entry.text.clone()), Some(task.path.clone()));
        NewNote { title, body, origin, personal: false, details: self.details.clone() }.run(workspace)
    }
}

/// The path of the caller's active task, if they have just one.
fn only_task_in_hand(reader: &Reader<'_>) -> Result<Option<String>> {
    let mut active = reader.index.tasks_with_status(crate::record::Status::Active)?;
    active.retain(|task| crate::lifecycle::is_held_by(&task.detail, reader.workspace.caller()));
    Ok(active.pop().filter(|_| active.is_empty()).map(|task| task.record.head.path))
}

fn first_sentence(text: &str) -> String {
    let first_line = text.lines().next().unwrap_or_default();
    gist(first_line.split(". ").next().unwrap_or_default().trim_end_matches('.'), 120)
}
