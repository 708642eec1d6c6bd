//! Reading, verifying and mending history.

use std::path::PathBuf;

use clap::Args;

use super::checkpoints::report_checkpoint;
use super::context::{Context, Execute, Paged};
use super::screen::{self, Screen, bad, bold, dim, good, id, line, warn, zone};
use crate::Result;
use crate::record::text::{clip, count};
use crate::record::{Status, When};
use crate::workspace::Target;
use crate::workspace::checkpoints::{CheckpointSummary, HistoryRequest, Mend, Verify, redact};

impl Execute for Paged<HistoryRequest, 20> {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.request.run(&context.read()?, self.paging.page())?, |screen, history| {
            if history.total == 0 {
                line!(screen, "No checkpoint yet. Close a task with `galpi done ID`.");
            }
            for checkpoint in &history.checkpoints {
                screen.gap();
                describe(screen, checkpoint);
            }
            self.paging.footer(screen, history.checkpoints.len(), history.total);
        })
    }
}

pub fn describe(screen: &mut Screen, checkpoint: &CheckpointSummary) {
    line!(
        screen,
        id(&checkpoint.id),
        "  ",
        bold(clip(checkpoint.message.lines().next().unwrap_or_default(), 200))
    );
    if !checkpoint.intact {
        line!(screen, "  ", bad("This file is not as it was written. Run `galpi verify`."));
    }
    let git = checkpoint.git.as_ref().map(|git| {
        let commit =
            git.commit.as_deref().map_or("no commit yet", |commit| commit.get(..10).unwrap_or(commit));
        format!("git {commit}{}", if git.dirty { " with uncommitted changes" } else { "" })
    });
    let joins =
        (checkpoint.parent_ids.len() > 1).then(|| format!("joins {}", checkpoint.parent_ids.join(" and ")));
    let facts =
        [Some(When::Instant(checkpoint.time).brief(zone())), Some(checkpoint.author.to_string()), git, joins];
    line!(screen, "  ", dim(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
    let outcome = |status: Status| if status == Status::Done { good("done") } else { dim("progress") };
    screen.table(
        "  ",
        checkpoint.tasks.iter().map(|task| {
            vec![
                outcome(task.outcome),
                id(&task.id),
                clip(&task.title, 120).into(),
                screen::evidence(task.evidence, &task.detail.summary),
            ]
        }),
    );
    let mut commits: Vec<_> = checkpoint.tasks.iter().flat_map(|task| &task.commits).collect();
    commits.sort_by_key(|commit| (commit.time, &commit.id));
    commits.dedup();
    for commit in &commits[commits.len().saturating_sub(5)..] {
        line!(screen, dim(format!("  commit {}  {}", &commit.id[..10], commit.subject)));
    }
    for redacted in &checkpoint.redactions {
        line!(screen, "  ", warn(format!("masks a secret in {redacted}")));
    }
    if checkpoint.tasks_total > checkpoint.tasks.len() {
        line!(
            screen,
            dim(format!(
                "  … and {}, in {}",
                count(checkpoint.tasks_total - checkpoint.tasks.len(), "other task"),
                checkpoint.path
            ))
        );
    }
    checkpoint
        .losses
        .iter()
        .for_each(|lost| line!(screen, "  ", warn(format!("accepts the loss of {lost}"))));
    for statement in checkpoint.attestations.iter().filter(|_| !checkpoint.checks.is_empty()) {
        line!(screen, dim("  attested, not checked: "), clip(statement, 200));
    }
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    task: Target,
}

impl Execute for Diff {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.task.diff(&context.read()?)?, |screen, diff| {
            if !diff.changed {
                line!(screen, id(&diff.record.id), format!(" is as {} recorded it.", diff.checkpoint));
            }
            for text in diff.diff.lines() {
                let paint = match text.as_bytes().first() {
                    Some(b'+') => good,
                    Some(b'-') => bad,
                    Some(b'@') => dim,
                    _ => screen::Span::from,
                };
                line!(screen, paint(text));
            }
            if diff.omitted_bytes > 0 {
                line!(
                    screen,
                    dim(format!(
                        "… {} more bytes. The whole snapshot is in {}.",
                        diff.omitted_bytes, diff.checkpoint
                    ))
                );
            }
            if !diff.files.is_empty() {
                line!(
                    screen,
                    warn(format!(
                        "Covered files that have changed: {}",
                        crate::record::text::some_of(&diff.files, 20)
                    ))
                );
            }
        })
    }
}

pub const VERIFY: &str = "This makes tampering evident. Someone who rewrites the whole chain is caught only by --expect, with an id kept elsewhere, or by --against.

Example:
  galpi verify --against origin/main";

impl Execute for Paged<Verify, 100> {
    fn execute(self, context: &Context) -> Result<()> {
        let findings = self.request.run(&context.read()?)?.paged(self.paging.page());
        context.note_defects(findings.total > 0);
        context.reply(&findings, |screen, findings| {
            screen.problems(&findings.problems);
            self.paging.footer(screen, findings.problems.len(), findings.total);
            let checked = count(findings.checked, "checkpoint");
            match (findings.total, findings.heads.join(", ")) {
                (0, heads) if heads.is_empty() => line!(screen, "There is no checkpoint yet."),
                (0, heads) => line!(
                    screen,
                    good(format!("History is intact: {checked}")),
                    format!(", ending in {heads}.")
                ),
                (total, _) => line!(screen, bad(format!("{} in {checked}.", count(total, "problem")))),
            }
        })
    }
}

pub const MEND: &str = "Restore the checkpoint from git if you can; `galpi verify` says how. Otherwise this records the loss as a new checkpoint, and history verifies again.

Example:
  galpi mend C-3f9a2b7c1d4e -m 'Only the fix was cherry-picked'";

impl Execute for Mend {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, report_checkpoint)
    }
}

#[derive(Args)]
#[command(
    after_help = "History records the redaction and still verifies. Git's own history keeps the secret, so revoke it too.

Example:
  pbpaste | galpi redact -"
)]
pub struct Redact {
    /// The secret is read from standard input, so that no shell's history keeps it
    #[arg(value_name = "-")]
    source: String,
}

impl Execute for Redact {
    fn execute(self, context: &Context) -> Result<()> {
        if self.source != "-" {
            return Err(crate::Error::usage("USAGE", "the secret is read from standard input")
                .hint("Run `galpi redact -`."));
        }
        context.reply(&redact(context.workspace()?, &context.text(self.source)?)?, |screen, done| {
            line!(screen, format!("Took it out of {}.", count(done.paths.len(), "file")));
            done.paths.iter().take(20).for_each(|path| line!(screen, "  ", path));
            if let Some(checkpoint) = &done.checkpoint {
                line!(screen, "Checkpoint ", id(checkpoint), " records that.");
            }
            screen.consequences(&[], &done.remarks);
        })
    }
}

/// Git calls this, with the ancestor, our version and theirs.
#[derive(Args)]
pub struct MergeDriver {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

impl Execute for MergeDriver {
    fn execute(self, context: &Context) -> Result<()> {
        crate::git_setup::merge_files(&self.base, &self.ours, &self.theirs)
            .map(|is_clean| context.note_defects(!is_clean))
    }
}
