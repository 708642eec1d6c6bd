//! Staging tasks, and making checkpoints.

use super::context::{Context, Execute};
use super::screen::{self, Screen, bold, dim, good, id, line, warn};
use crate::Result;
use crate::record::text::{clip, count};
use crate::workspace::checkpoints::{
    self, Checkpoint, Checkpointed, Done, Proof, Recheck, Stage, Staging, TakenTask, Unstage,
};

pub const STAGE: &str = "Staging runs nothing and closes nothing.\n\nExample:\n  galpi stage T-7k3f --file src/limit.rs --actual 2h";

impl Execute for Stage {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, |screen, staging| {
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

impl Execute for Unstage {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, |screen, staging| {
            staging
                .changed
                .iter()
                .for_each(|task| line!(screen, "Unstaged ", id(&task.id), format!("  {}", task.title)));
        })
    }
}

pub fn status(context: &Context) -> Result<()> {
    context.reply(&checkpoints::status(&context.read()?)?, |screen, staging: &Staging| {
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

/// Reads the message, and lets Ctrl-C stop the checks that follow.
fn ready_to_check(context: &Context, proof: Proof) -> Result<Proof> {
    let message = context.optional_text(proof.message)?;
    context.bar.cancel_checks_on_signal();
    Ok(Proof { message, ..proof })
}

pub const CHECKPOINT: &str = "It is refused, with the tasks still staged, if a check fails (--keep-open records that instead), a criterion is unticked, a dependency or child is open, or a task or its files change while the checks run.

Examples:
  galpi checkpoint -m 'Rate limits on login'
  galpi checkpoint T-7k3f -m 'Half of the migration' --keep-open
  galpi checkpoint -m 'New logo' --attest 'Looked at it on a phone'";

impl Execute for Checkpoint {
    fn execute(self, context: &Context) -> Result<()> {
        let request = Self { proof: ready_to_check(context, self.proof)?, ..self };
        context.reply(&request.run(context.workspace()?)?, report_checkpoint)
    }
}

pub const DONE: &str = "Examples:\n  galpi done T-7k3f\n  galpi done T-7k3f --run 'cargo test login'";

impl Execute for Done {
    fn execute(self, context: &Context) -> Result<()> {
        let request = Self { proof: ready_to_check(context, self.proof)?, ..self };
        context.reply(&request.run(context.workspace()?)?, report_checkpoint)
    }
}

pub const RECHECK: &str = "The tasks stay done whatever the result. If a check fails, their evidence is failing until it passes.\n\nExamples:\n  galpi recheck T-7k3f\n  galpi recheck --stale";

impl Execute for Recheck {
    fn execute(self, context: &Context) -> Result<()> {
        let request = Self { proof: ready_to_check(context, self.proof)?, ..self };
        context.reply(&request.run(context.workspace()?)?, report_checkpoint)
    }
}

pub fn report_checkpoint(screen: &mut Screen, made: &Checkpointed) {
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
                if check.passed() { good("passed") } else { screen::bad("failed") },
                (&check.name).into(),
                dim(format!("{:.1} s", check.duration_ms as f64 / 1000.0)),
            ],
        }),
    );
    let summary = |task: &TakenTask| {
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
