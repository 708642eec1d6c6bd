//! `galpi propose`, `approve`, `revise`, `reject` and `approvals`.

use clap::Args;

use super::context::{Context, Paging};
use super::records::report_change;
use super::screen::{bold, dim, id, line, warn};
use super::tasks::Target;
use crate::Result;
use crate::policy::State;
use crate::record::approval::{Proposal, Verdict};
use crate::record::name::shell_word;
use crate::workspace::Decision;

#[derive(Args)]
#[command(
    after_help = "Tier 3 takes two or three options and a recommendation. Tier 4 takes a summary alone.

Examples:
  galpi propose T-7k3f --option 'Split the table' --option 'Add a column' --recommend 1
  galpi propose T-9a2m --summary 'We need to choose between a monolith and services.'"
)]
pub struct Propose {
    #[command(flatten)]
    task: Target,
    /// One way to do it; give two or three
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// The number of the option that you recommend
    #[arg(long, value_name = "N")]
    recommend: Option<usize>,
    /// The question, in one sentence
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
}

impl Propose {
    pub fn run(self, context: &Context) -> Result<()> {
        let proposal = Proposal {
            options: self.options,
            recommend: self.recommend,
            summary: self.summary,
            ..Proposal::default()
        };
        context.reply(&context.workspace()?.propose(&self.task.id, &proposal)?, report_change)
    }
}

#[derive(Args)]
pub struct Seen {
    #[command(flatten)]
    task: Target,
    /// Refuse if the task no longer has this `binding`, from `galpi approvals --json`
    #[arg(long, value_name = "DIGEST")]
    expect: Option<String>,
}

impl Seen {
    fn decide(
        self,
        context: &Context,
        verdict: Verdict,
        option: Option<usize>,
        text: Option<String>,
    ) -> Result<()> {
        let decision = Decision {
            verdict,
            option,
            text: text.map(|text| context.text(text)).transpose()?,
            expect: self.expect,
        };
        context.reply(&context.workspace()?.decide(&self.task.id, &decision)?, report_change)
    }
}

#[derive(Args)]
#[command(after_help = "The approval holds until the proposal, the goal or the tier changes.

Examples:
  galpi approve T-7k3f --option 2
  galpi approve T-9a2m --decision 'Stay with the monolith this year.'")]
pub struct Approve {
    #[command(flatten)]
    seen: Seen,
    /// The option to follow [default: the recommended one, unless you write a decision]
    #[arg(long, value_name = "N")]
    option: Option<usize>,
    /// Your decision in your own words; tier 4 needs one
    #[arg(long, value_name = "TEXT")]
    decision: Option<String>,
}

impl Approve {
    pub fn run(self, context: &Context) -> Result<()> {
        self.seen.decide(context, Verdict::Approved, self.option, self.decision)
    }
}

#[derive(Args)]
pub struct Decline {
    #[command(flatten)]
    seen: Seen,
    /// Why; the agent reads this
    reason: String,
}

impl Decline {
    pub fn run(self, context: &Context, verdict: Verdict) -> Result<()> {
        self.seen.decide(context, verdict, None, Some(self.reason))
    }
}

#[derive(Args)]
pub struct Approvals {
    #[command(flatten)]
    paging: Paging<20>,
}

impl Approvals {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.approvals(self.paging.page())?, |screen, list| {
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
                if pending.state == State::Voided {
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
