//! Staging, checkpoints and reading history.

use std::path::PathBuf;

use clap::Args;

use super::context::{Context, Paging};
use super::screen::{self, Screen, bad, bold, dim, good, id, line, warn, zone};
use super::tasks::Target;
use crate::record::text::{clip, count};
use crate::record::{Status, When};
use crate::workspace::{
    CheckpointRequest, CheckpointSummary, Checkpointed, Selection, StageRequest, Staging,
};
use crate::{Result, Workspace};

#[derive(Args)]
pub struct Declared {
    /// Add a file, folder or glob to the tasks' files; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    files: Vec<String>,
    /// How long the work took, such as 2h
    #[arg(long, value_name = "DURATION")]
    actual: Option<String>,
    /// The rule, note or request that was followed; an agent needs it from tier 2
    #[arg(long, value_name = "TEXT")]
    provenance: Option<String>,
    /// The leverage as it turned out, from 1 to 5; an agent gives it for a task with a leverage
    #[arg(long, value_name = "N")]
    impact: Option<String>,
    /// Why the impact differs from the leverage
    #[arg(long, value_name = "TEXT")]
    because: Option<String>,
}

impl From<Declared> for StageRequest {
    fn from(Declared { files, actual, provenance, impact, because }: Declared) -> Self {
        Self { files, actual, provenance, impact, because }
    }
}

#[derive(Args)]
#[command(
    after_help = "Staging runs nothing and closes nothing.\n\nExample:\n  galpi stage T-7k3f --file src/limit.rs --actual 2h"
)]
pub struct Stage {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    declared: Declared,
}

impl Stage {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.stage(&self.ids, &self.declared.into())?, |screen, staging| {
            for task in &staging.staged[..staging.changed.len().min(staging.staged.len())] {
                line!(screen, "Staged ", id(&task.record.id), format!("  {}", task.record.title));
                task.obstacle.iter().for_each(|obstacle| {
                    line!(screen, "  ", warn(format!("A checkpoint would refuse it: {}", obstacle.message)))
                });
            }
            screen.consequences(&[], &staging.remarks);
            line!(
                screen,
                dim(format!("{} staged. Next: galpi checkpoint -m MESSAGE", count(staging.total, "task")))
            );
        })
    }
}

#[derive(Args)]
pub struct Unstage {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Unstage {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.unstage(&self.ids)?, |screen, staging| {
            staging
                .changed
                .iter()
                .for_each(|task| line!(screen, "Unstaged ", id(&task.id), format!("  {}", task.title)));
        })
    }
}

pub fn status(context: &Context) -> Result<()> {
    context.reply(&context.workspace()?.status()?, |screen, staging: &Staging| {
        if staging.total == 0 {
            line!(screen, "Nothing is staged. Mark finished work with `galpi stage ID`.");
        } else {
            screen.heading("Staged");
        }
        for task in &staging.staged {
            let checks = if task.checks.is_empty() {
                String::new()
            } else {
                format!(" · checks: {}", task.checks.join(", "))
            };
            line!(
                screen,
                "  ",
                id(&task.record.id),
                format!("  {}  ", task.record.title),
                dim(format!("by {}{checks}", task.staged_by.as_deref().unwrap_or("hand")))
            );
            task.obstacle.iter().for_each(|obstacle| line!(screen, "    ", warn(&obstacle.message)));
        }
        if staging.total > staging.staged.len() {
            line!(
                screen,
                dim(format!(
                    "  … {} more: galpi task list --status staged --limit 0",
                    staging.total - staging.staged.len()
                ))
            );
        }
        if staging.uncommitted_total > 0 {
            screen.heading("Not committed to git");
            staging.uncommitted.iter().take(20).for_each(|path| line!(screen, "  ", path));
        }
        if staging.uncommitted_total > 20 {
            line!(screen, dim(format!("  … {} more: git status", staging.uncommitted_total - 20)));
        }
        screen.consequences(&[], &staging.remarks);
    })
}

#[derive(Args)]
pub struct Proof {
    /// What was finished; for `done` and `recheck`, the titles unless given
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Run this command as one more check; repeat for more
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
    /// Record a statement, which is always shown as one and never as a check
    #[arg(long, value_name = "TEXT")]
    attest: Vec<String>,
    /// Say what would be taken and run, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Proof {
    fn submit(self, context: &Context, request: CheckpointRequest) -> Result<()> {
        let message = self.message.map(|message| context.text(message)).transpose()?;
        let request = CheckpointRequest {
            message,
            run: self.run,
            attest: self.attest,
            dry_run: self.dry_run,
            ..request
        };
        context.bar.cancel_checks_on_signal();
        context.reply(&context.workspace()?.checkpoint(&request)?, report_checkpoint)
    }
}

#[derive(Args)]
#[command(
    after_help = "It is refused, with the tasks still staged, if a check fails, a criterion is unticked, a dependency or child is open, or a task or its files change while the checks run.

Examples:
  galpi checkpoint -m 'Rate limits on login'
  galpi checkpoint T-7k3f -m 'Half of the migration' --keep-open
  galpi checkpoint -m 'New logo' --attest 'Looked at it on a phone'"
)]
pub struct Checkpoint {
    /// Only these staged tasks
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    proof: Proof,
    /// Record progress: the tasks return to active, and criteria may be open
    #[arg(long)]
    keep_open: bool,
}

impl Checkpoint {
    pub fn run(self, context: &Context) -> Result<()> {
        self.proof.submit(
            context,
            CheckpointRequest {
                selection: Selection::Staged(self.ids),
                keep_open: self.keep_open,
                ..CheckpointRequest::default()
            },
        )
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  galpi done T-7k3f\n  galpi done T-7k3f --run 'cargo test login'")]
pub struct Done {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    proof: Proof,
    /// Record progress: the tasks return to active, and criteria may be open
    #[arg(long)]
    keep_open: bool,
    #[command(flatten)]
    declared: Declared,
}

impl Done {
    pub fn run(self, context: &Context) -> Result<()> {
        self.proof.submit(
            context,
            CheckpointRequest {
                selection: Selection::Finish(self.ids),
                keep_open: self.keep_open,
                stage: self.declared.into(),
                ..CheckpointRequest::default()
            },
        )
    }
}

#[derive(Args)]
#[command(
    after_help = "The tasks stay done whatever the result.\n\nExamples:\n  galpi recheck T-7k3f\n  galpi recheck --stale"
)]
pub struct Recheck {
    /// The done tasks
    #[arg(value_name = "ID", required_unless_present = "stale", conflicts_with = "stale")]
    ids: Vec<String>,
    /// Every done task whose evidence is stale
    #[arg(long)]
    stale: bool,
    #[command(flatten)]
    proof: Proof,
}

impl Recheck {
    pub fn run(self, context: &Context) -> Result<()> {
        let selection = if self.stale { Selection::Stale } else { Selection::Recheck(self.ids) };
        self.proof.submit(context, CheckpointRequest { selection, ..CheckpointRequest::default() })
    }
}

fn report_checkpoint(screen: &mut Screen, made: &Checkpointed) {
    match &made.id {
        Some(checkpoint) => line!(
            screen,
            "Checkpoint ",
            id(checkpoint),
            "  ",
            bold(made.message.lines().next().unwrap_or_default())
        ),
        None if made.tasks.is_empty() => {}
        None => line!(screen, "Nothing was run or written. A checkpoint would take:"),
    }
    screen.table(
        "  ",
        made.checks.iter().map(|check| match made.dry_run {
            true => vec![dim("run"), (&check.name).into(), dim(&check.command)],
            false => vec![
                good("passed"),
                (&check.name).into(),
                dim(format!("{:.1} s", check.duration_ms as f64 / 1000.0)),
            ],
        }),
    );
    let summary = |task: &crate::workspace::TakenTask| {
        if made.dry_run { "".into() } else { screen::evidence(task.evidence, &task.summary) }
    };
    screen.table(
        "  ",
        made.tasks.iter().map(|task| {
            vec![
                screen::status(task.status),
                id(&task.record.id),
                clip(&task.record.title, 120).into(),
                summary(task),
            ]
        }),
    );
    screen.consequences(&made.now_ready, &made.remarks);
}

#[derive(Args)]
pub struct History {
    /// Only the checkpoints that hold this task
    task: Option<String>,
    #[command(flatten)]
    paging: Paging<20>,
}

impl History {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(
            &context.workspace()?.history(self.task.as_deref(), self.paging.page())?,
            |screen, history| {
                if history.total == 0 {
                    line!(screen, "No checkpoint yet. Close a task with `galpi done ID`.");
                }
                for checkpoint in &history.checkpoints {
                    screen.gap();
                    describe(screen, checkpoint);
                }
                self.paging.footer(screen, history.checkpoints.len(), history.total);
            },
        )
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
        [Some(When::Instant(checkpoint.time).brief(zone())), Some(checkpoint.author.clone()), git, joins];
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

impl Diff {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.diff(&self.task.id)?, |screen, diff| {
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

#[derive(Args)]
#[command(
    after_help = "This makes tampering evident. Someone who rewrites the whole chain is caught only by --expect, with an id kept elsewhere, or by --against.

Example:
  galpi verify --against origin/main"
)]
pub struct Verify {
    /// Also fail unless this checkpoint is there and intact; repeat for more
    #[arg(long, value_name = "CHECKPOINT")]
    expect: Vec<String>,
    /// Also fail if a checkpoint that this git commit has is gone or changed
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    #[command(flatten)]
    paging: Paging<100>,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<()> {
        let findings =
            context.workspace()?.verify(&self.expect, self.against.as_deref())?.paged(self.paging.page());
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

#[derive(Args)]
#[command(
    after_help = "Restore the checkpoint from git if you can; `galpi verify` says how. Otherwise this records the loss as a new checkpoint, and history verifies again.

Example:
  galpi mend C-3f9a2b7c1d4e -m 'Only the fix was cherry-picked'"
)]
pub struct Mend {
    /// The checkpoints that are missing or changed
    #[arg(required = true, value_name = "CHECKPOINT")]
    ids: Vec<String>,
    /// What happened
    #[arg(long, short, value_name = "TEXT")]
    message: String,
}

impl Mend {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.mend(&self.ids, &self.message)?, report_checkpoint)
    }
}

/// Git calls this, with the ancestor, our version and theirs.
#[derive(Args)]
pub struct MergeDriver {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
}

impl MergeDriver {
    pub fn run(self, context: &Context) -> Result<()> {
        Workspace::merge_files(&self.base, &self.ours, &self.theirs)
            .map(|is_clean| context.note_defects(!is_clean))
    }
}
