//! Adding to a note, and confirming that it still holds.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::hint::{call, hint};
use crate::record::Note;
use crate::record::markdown::ready_for_block;
use crate::record::text::with_lf;
use crate::record::yaml::Node;
use crate::workspace::access::Draft;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
use crate::workspace::{Reader, Target};
use crate::{Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Append {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// The text; `-` reads standard input
    #[arg(value_name = "TEXT", allow_hyphen_values = true)]
    pub body: String,
}

impl Append {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        require_text(&self.body, "the text")?;
        let session = workspace.write()?;
        let note = session.update(&session.reader.find::<Note>(&self.id)?, |draft| {
            let body = draft.document.body();
            let line_end = if body.is_empty() || body.ends_with('\n') { "\n" } else { "" };
            draft.set_body(&format!(
                "{}{}{line_end}",
                ready_for_block(body),
                with_lf(&self.body).trim_matches('\n')
            ))
        })?;
        Ok(Changed::new(&note, "appended to"))
    }
}

impl Target {
    /// Records that a note holds for its files as they are now.
    pub fn confirm_note(&self, workspace: &Workspace) -> Result<Changed> {
        let session = workspace.write()?;
        let reader = &session.reader;
        let note =
            session.update(&reader.find(&self.id)?, |draft| remember_files(reader, draft, Remember::All))?;
        let mut changed = Changed::new(&note, "confirmed");
        if note.files.is_empty() {
            let add = call!("set {} files+=PATH", note.id());
            changed.remarks.push(
                workspace.say(hint!("It names no files, so it can't become outdated. Add some: {}", add)),
            );
        }
        Ok(changed)
    }
}

/// Of which of a note's patterns the files are taken as they are now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remember {
    All,
    New,
}

pub fn remember_files(reader: &Reader<'_>, draft: &mut Draft<Note>, which: Remember) -> Result<()> {
    let note = draft.after();
    let kept = if which == Remember::New { &note.detail.files_seen[..] } else { &[] };
    let mut seen = Vec::new();
    for set in reader.judge().coverage.file_sets(&note.files, Some(&note.path))? {
        let earlier = kept.iter().find(|(pattern, _)| *pattern == set.pattern);
        seen.push((set.pattern, Node::from(earlier.map_or(&set.digest, |(_, digest)| digest))));
    }
    if seen.is_empty() { draft.remove(&["files_seen"]) } else { draft.set("files_seen", Node::Map(seen)) }
}
