//! Accepting that a checkpoint is lost.

use clap::Args;

use super::{Checkpointed, reread_chain, seal};
use crate::hint::call;
use crate::policy::require_person;
use crate::record::Checkpoint;
use crate::record::checkpoint::{Attachments, FORMAT};
use crate::record::text::with_lf;

use crate::workspace::arguments::require_text;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args)]
pub struct Mend {
    /// The checkpoints that are missing or changed
    #[arg(required = true, value_name = "CHECKPOINT")]
    pub ids: Vec<String>,
    /// What happened
    #[arg(long, short, value_name = "TEXT")]
    pub message: String,
}

impl Mend {
    /// Records, as a new checkpoint, that these checkpoints are lost or changed for good. History
    /// then verifies again; what they had confirmed stays unconfirmed.
    pub fn run(&self, workspace: &Workspace) -> Result<Checkpointed> {
        require_person(workspace.agent(), "accept a loss in history", call!("mend"))?;
        require_text(&self.message, "the reason")?;
        let session = workspace.write()?;
        let (chain, tasks) = (reread_chain(&session.reader)?, session.reader.index.tasks()?);
        let defects = chain.defects(tasks.iter().map(|task| &task.record));
        let loss = |typed: &String| {
            let mut losses = defects.iter().filter_map(|defect| defect.loss.as_ref());
            losses.find(|loss| loss.id.eq_ignore_ascii_case(typed)).cloned().ok_or_else(|| {
                Error::refused("NOT_LOST", format!("`{typed}` isn't a checkpoint that is missing or changed"))
                    .hint("`galpi verify` names those that are.")
            })
        };
        let content = Checkpoint {
            format: FORMAT,
            message: with_lf(&self.message).trim().to_owned(),
            author: workspace.caller().name().clone(),
            time: workspace.whole_second(),
            parents: chain.heads(),

            losses: self.ids.iter().map(loss).collect::<Result<_>>()?,
            ..Checkpoint::default()
        };
        let record = seal(&session, &content, &Attachments::default())?;
        let remark = format!(
            "It accepts the loss of {}. Tasks that were closed there stay unconfirmed until `galpi done`.",
            self.ids.join(", ")
        );
        Ok(Checkpointed {
            id: Some(record.checkpoint_id()),
            path: Some(record.head.path),
            message: content.message,
            remarks: vec![remark],
            ..Checkpointed::default()
        })
    }
}
