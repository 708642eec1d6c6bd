//! Proposals, and a person's verdict on them.

use serde::Serialize;

use super::session::{Changed, Draft, Session};
use super::tasks::{required_text, wrong_status};
use super::{Page, Workspace};
use crate::index::Mark;
use crate::policy::{Standing, State, require_person};
use crate::record::approval::{Approval, Proposal, Verdict};
use crate::record::text::one_line;
use crate::record::time::rfc3339;
use crate::record::{Kind, Record, Ref, Status};
use crate::{Error, Result};

const MAX_SUMMARY_CHARACTERS: usize = 300;

#[derive(Debug, Clone)]
pub struct Decision {
    pub verdict: Verdict,
    /// Of an approval: the chosen option. The recommended one, unless given.
    pub option: Option<usize>,
    /// The decision, or the reason.
    pub text: Option<String>,
    /// The `binding` that the person saw. The verdict is refused if the task no longer has it.
    pub expect: Option<String>,
}

/// A proposal that waits for a person.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    #[serde(flatten)]
    pub record: Ref,
    pub effective_tier: u8,
    pub tier_reason: String,
    pub state: State,
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The digest of the proposal, the goal and the tier as they are now.
    pub binding: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Approvals {
    pub approvals: Vec<Pending>,
    pub total: usize,
    pub elsewhere: Vec<super::Elsewhere>,
}

impl Workspace {
    /// The proposals that wait for a person, the oldest first.
    pub fn approvals(&self, page: Page) -> Result<Approvals> {
        let here = self.pending_approvals(page)?;
        Ok(Approvals { elsewhere: self.approvals_elsewhere(&self.siblings())?, ..here })
    }

    pub(super) fn pending_approvals(&self, page: Page) -> Result<Approvals> {
        let mut pending = Vec::new();
        for task in self.read().marked(Kind::Task, Mark::OpenWithMandate)? {
            let standing = Standing::of(&self.layout, &task)?;
            if standing.awaits_person() && task.task().status.is_open() {
                let (Standing { tier, state, binding }, proposal) =
                    (standing, task.task().mandate().proposal.clone().unwrap_or_default());
                pending.push(Pending {
                    record: task.to_ref(),
                    effective_tier: tier.level,
                    tier_reason: tier.reason,
                    state,
                    proposal,
                    binding,
                });
            }
        }
        pending.sort_by_cached_key(|one| {
            one.proposal.time.as_ref().and_then(|time| time.parse::<jiff::Timestamp>().ok())
        });
        Ok(Approvals { total: pending.len(), approvals: page.of(pending).collect(), elsewhere: Vec::new() })
    }

    /// Replaces any earlier proposal, and with it any approval.
    pub fn propose(&self, name: &str, proposal: &Proposal) -> Result<Changed> {
        proposal
            .options
            .iter()
            .chain(&proposal.summary)
            .try_for_each(|text| required_text(text, "an option or a summary"))?;
        let session = self.write()?;
        let proposal = Proposal {
            options: proposal.options.iter().map(|option| one_line(option)).collect(),
            recommend: proposal.recommend,
            summary: proposal.summary.as_deref().map(one_line),
            by: Some(self.caller().to_string()),
            time: Some(rfc3339(&self.now())),
        };
        let task = session.update(&session.find(&[Kind::Task], name)?, |draft| {
            let standing = Standing::of(&self.layout, &draft.before)?;
            if standing.state == State::Rejected {
                return Err(Error::refused(
                    "REJECTED",
                    format!("{} {}", draft.before.id(), standing.describe(&draft.before)),
                )
                .hint(standing.advice(&draft.before)));
            } else if draft.before.task().status == Status::Dropped {
                return Err(wrong_status(&draft.before, "proposed"));
            }
            require_form(&proposal, standing.tier.level).map_err(|message| {
                Error::refused("INVALID_PROPOSAL", message)
                    .hint(Standing { state: State::NeedsProposal, ..standing }.advice(&draft.before))
            })?;
            draft.set("proposal", proposal.to_node())?;
            draft.remove(&["approval"])?;
            session.log(draft, Some("proposed"), &format!("\n{}", proposal.lines().join("\n")))
        })?;
        let remark = format!("It waits for a person: galpi approve {}", task.shell_id());
        Ok(Changed { remarks: vec![remark], ..Changed::new(&task, "proposed for") })
    }

    /// Approves a proposal, sends it back, or rejects it, which drops the task.
    pub fn decide(&self, name: &str, decision: &Decision) -> Result<Changed> {
        let [command, summary] =
            [["approve", "approved"], ["revise", "sent back"], ["reject", "rejected and dropped"]]
                [decision.verdict as usize];
        require_person(
            self.agent(),
            &format!("{command} a proposal"),
            &format!("galpi {command} {}", crate::record::name::shell_word(name)),
        )?;
        if decision.verdict != Verdict::Approved || decision.text.is_some() {
            required_text(decision.text.as_deref().unwrap_or_default(), "the reason or decision")?;
        }
        let session = self.write()?;
        let entry = session.find(&[Kind::Task], name)?;
        let task = session.update(&entry, |draft| session.record_verdict(draft, decision))?;
        session.report_on_task(&entry, &task, summary)
    }
}

fn require_form(proposal: &Proposal, tier: u8) -> Result<(), String> {
    let options = proposal.options.len();
    match &proposal.summary {
        Some(summary) if summary.chars().count() > MAX_SUMMARY_CHARACTERS => {
            Err(format!("a summary is one sentence, of at most {MAX_SUMMARY_CHARACTERS} characters"))
        }
        Some(_) if tier == 4 && options == 0 && proposal.recommend.is_none() => Ok(()),
        _ if tier == 4 => {
            Err("at tier 4 a person writes the decision, so a proposal is a summary alone".to_owned())
        }
        _ if !(2..=3).contains(&options) => {
            Err(format!("a proposal has two or three options, and this has {options}"))
        }
        _ if proposal.recommend.is_none_or(|number| !(1..=options).contains(&number)) => {
            Err(format!("a proposal recommends one of its options, from 1 to {options}"))
        }
        _ => Ok(()),
    }
}

impl Session<'_> {
    fn record_verdict(&self, draft: &mut Draft, decision: &Decision) -> Result<()> {
        let task = draft.before.clone();
        let (standing, proposal) =
            (Standing::of(&self.layout, &task)?, task.task().mandate().proposal.as_ref());
        if decision.expect.as_ref().is_some_and(|seen| *seen != standing.binding) {
            return Err(Error::refused(
                "PROPOSAL_CHANGED",
                format!("the proposal, goal or tier of {} has changed since it was shown", task.id()),
            )
            .hint("Read it again, then decide. Nothing was recorded."));
        } else if task.task().status == Status::Dropped
            || (task.task().status == Status::Done && decision.verdict != Verdict::Approved)
        {
            return Err(wrong_status(&task, decision.verdict.as_str()));
        } else if proposal.is_none() && (decision.verdict != Verdict::Approved || decision.text.is_none()) {
            return Err(Error::refused("NO_PROPOSAL", format!("nothing is proposed for {}", task.id())).hint(format!("See what waits with `galpi approvals`. To decide ahead of a proposal: galpi approve {} --decision TEXT", task.shell_id())));
        }
        let option = if decision.verdict == Verdict::Approved {
            chosen_option(&task, &standing, decision)?
        } else {
            None
        };
        let text = decision.text.as_deref().map(one_line);
        let approval = Approval {
            verdict: decision.verdict,
            option,
            text,
            by: Some(self.caller().to_string()),
            time: Some(rfc3339(&self.now())),
            binds: Some(standing.binding),
        };
        draft.set("approval", approval.to_node())?;
        if decision.verdict == Verdict::Rejected {
            draft.set_status(Status::Dropped)?;
        }
        self.log(draft, Some(decision.verdict.as_str()), &approval.describe(proposal))
    }
}

fn chosen_option(task: &Record, standing: &Standing, decision: &Decision) -> Result<Option<usize>> {
    let proposal = task.task().mandate().proposal.clone().unwrap_or_default();
    if standing.tier.level == 4 && decision.text.is_none() {
        return Err(Error::refused(
            "DECISION_REQUIRED",
            format!("{} is tier 4, so the decision is yours to write", task.id()),
        )
        .hint(format!("galpi approve {} --decision TEXT", task.shell_id())));
    } else if let Some(number) =
        decision.option.filter(|number| !(1..=proposal.options.len()).contains(number))
    {
        return Err(Error::invalid(format!("the proposal for {} has no option {number}", task.id()))
            .hint(proposal.lines().join("\n")));
    }
    // Words of the person's own, with no option named, are a decision in place of the options.
    Ok(decision.option.or(proposal.recommend.filter(|_| decision.text.is_none())))
}
