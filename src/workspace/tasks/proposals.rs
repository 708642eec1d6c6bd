//! Making a proposal, and a person's verdict on it.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{apply_event, approved, report_change};
use crate::hint::{call, hint};
use crate::lifecycle::{Event, wrong_status};
use crate::policy::{ApprovalState, ApprovalStatus, require_person};
use crate::record::approval::{Approval, Proposal, Verdict};
use crate::record::text::one_line;
use crate::record::time::rfc3339;
use crate::record::{Record, Status, Task};
use crate::workspace::Reader;
use crate::workspace::access::Draft;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
use crate::{Error, Result, Workspace};

const MAX_SUMMARY_CHARACTERS: usize = 300;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Propose {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// One way to do it; give two or three
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    #[serde(default)]
    pub options: Vec<String>,
    /// The number of the option that you recommend
    #[arg(long, value_name = "N")]
    pub recommend: Option<usize>,
    /// The question, in one sentence
    #[arg(long, value_name = "TEXT")]
    pub summary: Option<String>,
}

impl Propose {
    /// Replaces any earlier proposal, and with it any approval.
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        for text in self.options.iter().chain(&self.summary) {
            require_text(text, "an option or a summary")?;
        }
        let session = workspace.write()?;
        let proposal = Proposal {
            options: self.options.iter().map(|option| one_line(option)).collect(),
            recommend: self.recommend,
            summary: self.summary.as_deref().map(one_line),
            by: Some(workspace.caller().name().clone()),
            time: Some(rfc3339(&workspace.now())),
        };
        let task = session.update(&session.reader.find(&self.id)?, |draft| {
            require_proposable(&session.reader, &draft.before, &proposal)?;
            draft.set("proposal", proposal.to_node())?;
            draft.remove(&["approval"])?;
            // A Markdown list starts on a line of its own.
            let opening = if proposal.summary.is_none() { "Options:\n" } else { "" };
            draft.log(workspace, Some("proposed"), &format!("{opening}{}", proposal.lines().join("\n")))
        })?;
        let remark = workspace.say(hint!("It waits for a person: {}", call!("approve {}", task.id())));
        Ok(Changed { remarks: vec![remark], ..Changed::of_task(&task, "proposed for") })
    }
}

fn require_proposable(reader: &Reader<'_>, task: &Record<Task>, proposal: &Proposal) -> Result<()> {
    let approval = ApprovalStatus::of(reader.layout, task)?;
    if approval.state == ApprovalState::Rejected {
        let message = format!("{} {}", task.id(), approval.describe(task));
        return Err(Error::refused("REJECTED", message).hint(approval.advice(task)));
    }
    if task.detail.status == Status::Dropped {
        return Err(wrong_status(task, "proposed"));
    }
    require_form(proposal, approval.tier.level).map_err(|message| {
        let unproposed = ApprovalStatus { state: ApprovalState::NeedsProposal, ..approval };
        Error::refused("INVALID_PROPOSAL", message).hint(unproposed.advice(task))
    })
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

#[derive(Debug, Clone, Default, Args, Deserialize)]
pub struct Approve {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// Refuse if it is decided, or no longer has this `binding`, from `galpi approvals --json`
    #[arg(long, value_name = "DIGEST")]
    pub expect: Option<String>,
    /// The option to follow [default: the recommended one, unless you write a decision]
    #[arg(long, value_name = "N")]
    pub option: Option<usize>,
    /// Your decision in your own words; tier 4 needs one
    #[arg(long = "decision", value_name = "TEXT")]
    pub text: Option<String>,
}

#[derive(Debug, Clone, Default, Args, Deserialize)]
pub struct Decline {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// Refuse if it is decided, or no longer has this `binding`, from `galpi approvals --json`
    #[arg(long, value_name = "DIGEST")]
    pub expect: Option<String>,
    /// Why; the agent reads this
    #[arg(value_name = "REASON")]
    #[serde(default)]
    pub text: String,
}

impl Approve {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        require_person(workspace.agent(), "approve a proposal", call!("approve {}", self.id))?;
        let (expect, text) = (self.expect.as_deref(), self.text.as_deref());
        Decision { verdict: Verdict::Approved, option: self.option, text, expect }
            .give(workspace, &self.id, "approved")
    }
}

impl Decline {
    /// Sends the proposal back for a new one.
    pub fn revise(&self, workspace: &Workspace) -> Result<Changed> {
        require_person(workspace.agent(), "revise a proposal", call!("revise {}", self.id))?;
        self.decision(Verdict::Revised).give(workspace, &self.id, "sent back")
    }

    /// Drops the task.
    pub fn reject(&self, workspace: &Workspace) -> Result<Changed> {
        require_person(workspace.agent(), "reject a proposal", call!("reject {}", self.id))?;
        self.decision(Verdict::Rejected).give(workspace, &self.id, "rejected and dropped")
    }

    fn decision(&self, verdict: Verdict) -> Decision<'_> {
        Decision { verdict, option: None, text: Some(&self.text), expect: self.expect.as_deref() }
    }
}

struct Decision<'a> {
    verdict: Verdict,
    option: Option<usize>,
    text: Option<&'a str>,
    expect: Option<&'a str>,
}

impl Decision<'_> {
    fn give(&self, workspace: &Workspace, name: &str, summary: &str) -> Result<Changed> {
        if let Some(text) = self.text {
            require_text(text, "the reason or decision")?;
        }
        let session = workspace.write()?;
        let before = session.reader.find(name)?;
        let task = session.update(&before, |draft| self.record(&session.reader, draft))?;
        report_change(&session.reader, &before, &task, summary)
    }

    fn record(&self, reader: &Reader<'_>, draft: &mut Draft<Task>) -> Result<()> {
        let (workspace, task) = (reader.workspace, draft.before.clone());
        let status = ApprovalStatus::of(reader.layout, &task)?;
        self.require_decidable(&task, &status)?;
        if self.verdict == Verdict::Approved {
            approved::remember(reader, &status.binding, &task, &draft.task_body(), status.tier.level);
        }
        let approval = Approval {
            verdict: self.verdict,
            option: self.chosen_option(&task, &status)?,
            text: self.text.map(one_line),
            by: Some(workspace.caller().name().clone()),
            time: Some(rfc3339(&workspace.now())),
            binds: Some(status.binding),
        };
        draft.set("approval", approval.to_node())?;
        if self.verdict == Verdict::Rejected {
            apply_event(reader, draft, &Event::Drop { reason: None })?;
        }
        let words = approval.describe(task.detail.autonomy().proposal.as_ref());
        draft.log(workspace, Some(self.verdict.as_str()), &words)
    }

    fn require_decidable(&self, task: &Record<Task>, approval: &ApprovalStatus) -> Result<()> {
        let (id, status, approves) = (task.id(), task.detail.status, self.verdict == Verdict::Approved);
        if self.expect.is_some_and(|seen| seen != approval.binding) {
            let message = format!("the proposal, goal or tier of {id} has changed since it was shown");
            return Err(Error::refused("PROPOSAL_CHANGED", message)
                .hint("Read it again, then decide. Nothing was recorded."));
        }
        let is_decided = matches!(
            approval.state,
            ApprovalState::Approved | ApprovalState::Revised | ApprovalState::Rejected
        );
        if self.expect.is_some() && is_decided {
            let message = format!("{id} is decided already: it {}", approval.describe(task));
            return Err(Error::refused("ALREADY_DECIDED", message).hint("Nothing was recorded."));
        }
        if status == Status::Dropped || (status == Status::Done && !approves) {
            return Err(wrong_status(task, self.verdict.as_str()));
        }
        if task.detail.autonomy().proposal.is_none() && (!approves || self.text.is_none()) {
            return Err(Error::refused("NO_PROPOSAL", format!("nothing is proposed for {id}")).hint(hint!(
                "See what waits with `{}`. To decide ahead of a proposal: {}",
                call!("approvals"),
                call!("approve {} --decision TEXT", id)
            )));
        }
        Ok(())
    }

    fn chosen_option(&self, task: &Record<Task>, approval: &ApprovalStatus) -> Result<Option<usize>> {
        let (id, proposal) = (task.id(), task.detail.autonomy().proposal.clone().unwrap_or_default());
        if approval.tier.level == 4 && self.text.is_none() {
            return Err(Error::refused(
                "DECISION_REQUIRED",
                format!("{id} is tier 4, so the decision is yours to write"),
            )
            .hint(call!("approve {} --decision TEXT", id)));
        }
        if let Some(number) = self.option.filter(|number| !(1..=proposal.options.len()).contains(number)) {
            return Err(Error::invalid(format!("the proposal for {id} has no option {number}"))
                .hint(proposal.lines().join("\n")));
        }
        // Words of the person's own, with no option named, are a decision in place of the options.
        Ok(self.option.or(proposal.recommend.filter(|_| self.text.is_none())))
    }
}
