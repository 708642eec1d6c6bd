//! Confirming that notes still hold for their files.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NoteQuery;
use crate::hint::{call, hint};
use crate::history::coverage::Coverage;
use crate::index::Entry;
use crate::record::yaml::Node;
use crate::record::{Note, Relation, Task};
use crate::workspace::access::Draft;
use crate::workspace::arguments::one_or_many;
use crate::workspace::records::Changed;
use crate::workspace::{Page, Session};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Confirm {
    /// The notes
    #[arg(required_unless_present = "stale")]
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "String")]
    pub id: Vec<String>,
    /// Every note whose files have changed
    #[arg(long)]
    pub stale: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Confirmed {
    /// The first of them, which is the whole answer where one was named.
    #[serde(flatten)]
    first: Option<Changed>,
    pub notes: Vec<Changed>,
}

impl Confirm {
    /// Records that the notes hold for their files as they are now.
    pub fn run(&self, workspace: &Workspace) -> Result<Confirmed> {
        if self.id.is_empty() && !self.stale {
            return Err(Error::usage("USAGE", "no note was named")
                .hint("Give `id`, or `stale` for every outdated one."));
        }
        let session = workspace.write()?;
        let (reader, mut names) = (&session.reader, self.id.clone());
        if self.stale {
            let outdated = NoteQuery { stale: true, ..NoteQuery::default() }.run(reader, Page::default())?;
            names.extend(outdated.notes.into_iter().map(|note| note.record.path));
        }
        let found: Vec<Entry<Note>> = names.iter().map(|name| reader.find(name)).collect::<Result<_>>()?;
        let (coverage, mut notes) = (reader.judge().coverage, Vec::new());
        coverage.list(found.iter().flat_map(|note| &note.files))?;
        for note in &found {
            let note = session.update(note, |draft| remember_files(&coverage, draft, Remember::All))?;
            let mut changed = Changed::new(&note, "confirmed");
            if note.files.is_empty() {
                let add = call!("set {} files+=PATH", note.id());
                changed.remarks.push(
                    workspace.say(hint!("It names no files, so it can't become outdated. Add some: {}", add)),
                );
            }
            notes.push(changed);
        }
        Ok(Confirmed { first: notes.first().cloned(), notes })
    }
}

/// As a task closes: the notes that it wrote are about its files as it leaves them.
pub fn confirm_notes_of(session: &Session<'_>, task: &Entry<Task>) -> Result<()> {
    let work = session.reader.work();
    for note in session.reader.index.pointing_at::<Note>(Relation::Origin, task)? {
        if !note.detail.files_seen.is_empty() {
            session.rewrite(&note, |draft| remember_files(&work, draft, Remember::All))?;
        }
    }
    Ok(())
}

/// Of which of a note's patterns the files are taken as they are now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remember {
    All,
    New,
}

pub fn remember_files(coverage: &Coverage<'_>, draft: &mut Draft<Note>, which: Remember) -> Result<()> {
    let note = draft.after();
    let kept = if which == Remember::New { &note.detail.files_seen[..] } else { &[] };
    let mut seen = Vec::new();
    for set in coverage.file_sets(&note.files, Some(&note.path))? {
        let earlier = kept.iter().find(|(pattern, _)| *pattern == set.pattern);
        seen.push((set.pattern, Node::from(earlier.map_or(&set.digest, |(_, digest)| digest))));
    }
    if seen.is_empty() { draft.remove(&["files_seen"]) } else { draft.set("files_seen", Node::Map(seen)) }
}
