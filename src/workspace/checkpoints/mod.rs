//! Checkpoints: staging, closing tasks on evidence, and reading and verifying history.

mod admission;
mod attempt;
mod close;
mod content;
mod diff;
mod history;
mod mend;
mod missing;
mod observed;
mod redact;
mod restore;
mod stage;
mod verify;

pub use close::{Checkpoint, Done, Proof, Recheck};
pub use content::{Checkpointed, TakenTask};
pub use diff::Diff;
pub use history::{CheckpointSummary, History, HistoryRequest, checkpoint_attachments, history_defects};
pub use mend::Mend;
pub use redact::{Redacted, redact};
pub use stage::{Declared, Stage, Staging, Unstage, status};
pub use verify::{Findings, Verify};

pub(super) use content::seal;

pub(crate) use verify::{explained_defects, reread_chain};
