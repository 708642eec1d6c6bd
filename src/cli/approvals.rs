//! `galpi propose`, `approve`, `revise`, `reject` and `approvals`.

use clap::Args;

use super::context::{Context, Execute, Paging};
use super::records::report_change;
use super::screen::{bold, dim, id, line, warn};
use crate::Result;
use crate::hint::shell_word;
use crate::policy::ApprovalState;
use crate::workspace::tasks::{Approve, Decline, Propose, approvals};

pub const PROPOSE: &str =
    "Tier 3 takes two or three options and a recommendation. Tier 4 takes a summary alone.

Examples:
  galpi propose T-7k3f --option 'Split the table' --option 'Add a column' --recommend 1
  galpi propose T-9a2m --summary 'We need to choose between a monolith and services.'";

impl Execute for Propose {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, report_change)
    }
}

pub const APPROVE: &str = "The approval holds until the proposal, the goal or the tier changes.

Examples:
  galpi approve T-7k3f --option 2
  galpi approve T-9a2m --decision 'Stay with the monolith this year.'";

impl Execute for Approve {
    fn execute(self, context: &Context) -> Result<()> {
        let approve = Self { text: context.optional_text(self.text)?, ..self };
        context.reply(&approve.run(context.workspace()?)?, report_change)
    }
}

pub fn revise(context: &Context, decline: Decline) -> Result<()> {
    let decline = Decline { text: context.text(decline.text)?, ..decline };
    context.reply(&decline.revise(context.workspace()?)?, report_change)
}

pub fn reject(context: &Context, decline: Decline) -> Result<()> {
    let decline = Decline { text: context.text(decline.text)?, ..decline };
    context.reply(&decline.reject(context.workspace()?)?, report_change)
}

#[derive(Args)]
pub struct Approvals {
    #[command(flatten)]
    paging: Paging<20>,
}

impl Execute for Approvals {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&approvals(&context.read()?, self.paging.page())?, |screen, list| {
            if list.total == 0 {
                line!(screen, "No proposal waits for a decision here.");
            }
            for pending in &list.approvals {
                screen.gap();
                line!(screen, id(&pending.record.id), "  ", bold(&pending.record.title));
                line!(
                    screen,
                    dim(format!(
                        "  Tier {}: {}. Proposed by {}.",
                        pending.effective_tier,
                        pending.tier_reason,
                        pending.proposal.by.as_deref().unwrap_or("nobody")
                    ))
                );
                if pending.state == ApprovalState::Voided {
                    line!(
                        screen,
                        warn("  It was approved, but its proposal, goal or tier has changed since.")
                    );
                }
                screen.block("  ", &pending.proposal.lines().join("\n"));
                let how = if pending.effective_tier == 4 { "--decision TEXT" } else { "[--option N]" };
                line!(
                    screen,
                    dim(format!(
                        "  galpi approve {0} {how}, galpi revise {0} REASON or galpi reject {0} REASON",
                        shell_word(&pending.record.id)
                    ))
                );
            }
            self.paging.footer(screen, list.approvals.len(), list.total);
            for other in &list.elsewhere {
                line!(
                    screen,
                    warn(format!(
                        "{} in another worktree: ",
                        crate::record::text::count(other.tasks.len(), "proposal")
                    )),
                    &other.command
                );
            }
        })
    }
}
