//! Adding to a note.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::record::Note;
use crate::record::markdown::ready_for_block;
use crate::record::text::with_lf;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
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
