//! An agent's proposal for a task, and a person's verdict on it.

use serde::{Deserialize, Serialize};

use super::ActorName;
use super::digest::digest;
use super::fields::Fields;
use super::task_body::TaskBody;
use super::text::one_line;
use super::yaml::Node;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub options: Vec<String>,
    /// The number of an option, from 1.
    pub recommend: Option<usize>,
    pub summary: Option<String>,
    pub by: Option<ActorName>,
    pub time: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Approved,
    Revised,
    Rejected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub verdict: Verdict,
    pub option: Option<usize>,
    /// The decision, or the reason for sending the proposal back or rejecting it.
    pub text: Option<String>,
    pub by: Option<ActorName>,
    pub time: Option<String>,
    /// The digest of the proposal, the goal and the tier that were decided on.
    pub binds: Option<String>,
}

/// What a task says about who may decide it, and what it was worth.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Autonomy {
    pub resolves: Vec<String>,
    pub leverage_reason: Option<String>,
    pub impact_reason: Option<String>,
    pub provenance: Option<String>,
    /// The marks of the criteria that an agent wrote. Any other is a person's.
    pub agent_criteria: Vec<String>,
    pub proposal: Option<Proposal>,
    pub approval: Option<Approval>,
    /// How often the log shows each of [`Verdict::ALL`].
    pub verdicts: [usize; 3],
}

/// Identifies a criterion by its text.
pub fn criterion_mark(text: &str) -> String {
    digest(one_line(text))[..6].to_owned()
}

fn text(value: &Option<String>) -> Node {
    value.as_ref().map_or(Node::Null, Node::from)
}

impl Verdict {
    pub const ALL: [Self; 3] = [Self::Approved, Self::Revised, Self::Rejected];

    pub fn as_str(self) -> &'static str {
        ["approved", "revised", "rejected"][self as usize]
    }

    /// The key under which its text stands.
    fn text_key(self) -> &'static str {
        if self == Self::Approved { "decision" } else { "reason" }
    }
}

impl Proposal {
    fn read(node: &Node) -> Self {
        let field = |key: &str| node.text_at(key).map(str::to_owned);
        Self {
            options: node.get("options").map(Node::leaves).into_iter().flatten().map(str::to_owned).collect(),
            recommend: node.text_at("recommend").and_then(|number| number.parse().ok()),
            summary: field("summary").or_else(|| node.text().map(str::to_owned)),
            by: field("by").map(ActorName::new),
            time: field("time"),
        }
    }

    pub fn to_node(&self) -> Node {
        let options = if self.options.is_empty() { Node::Null } else { Node::list(&self.options) };
        Node::map([
            ("summary", text(&self.summary)),
            ("options", options),
            ("recommend", self.recommend.map_or(Node::Null, Node::bare)),
            ("by", self.by.as_ref().map_or(Node::Null, Node::from)),
            ("time", text(&self.time)),
        ])
    }

    /// The summary, then each option on a line of its own.
    pub fn lines(&self) -> Vec<String> {
        let options = self.options.iter().zip(1..).map(|(option, number)| {
            format!(
                "{number}. {option}{}",
                if self.recommend == Some(number) { " (recommended)" } else { "" }
            )
        });
        self.summary.iter().cloned().chain(options).collect()
    }
}

impl Approval {
    fn read(node: &Node) -> Option<Self> {
        let field = |key: &str| node.text_at(key).map(str::to_owned);
        let verdict =
            Verdict::ALL.into_iter().find(|verdict| node.text_at("verdict") == Some(verdict.as_str()))?;
        let option = node.text_at("option").and_then(|number| number.parse().ok());
        Some(Self {
            verdict,
            option,
            text: field(verdict.text_key()),
            by: field("by").map(ActorName::new),
            time: field("time"),
            binds: field("binds"),
        })
    }

    pub fn to_node(&self) -> Node {
        let option = self.option.map_or(Node::Null, Node::bare);
        Node::map([
            ("verdict", self.verdict.as_str().into()),
            ("option", option),
            (self.verdict.text_key(), text(&self.text)),
            ("by", self.by.as_ref().map_or(Node::Null, Node::from)),
            ("time", text(&self.time)),
            ("binds", text(&self.binds)),
        ])
    }

    /// The chosen option and the person's own words.
    pub fn describe(&self, proposal: Option<&Proposal>) -> String {
        let chosen = self.option.map(|number| {
            let option = proposal.and_then(|proposal| proposal.options.get(number.checked_sub(1)?));
            format!("option {number}{}", option.map(|option| format!(", {option}")).unwrap_or_default())
        });
        chosen.into_iter().chain(self.text.clone()).collect::<Vec<_>>().join("; ")
    }
}

impl Autonomy {
    /// `None` for a task that says nothing of this, as most don't.
    pub(super) fn read(fields: &mut Fields<'_>, body: &TaskBody<'_>) -> Option<Box<Self>> {
        let proposal = fields.node("proposal").map(Proposal::read);
        let approval = fields.node("approval").and_then(Approval::read);
        let log = if proposal.is_some() || approval.is_some() { body.log() } else { Vec::new() };
        let autonomy = Self {
            // These are sentences, so a comma separates nothing.
            resolves: fields
                .node("resolves")
                .map(Node::leaves)
                .into_iter()
                .flatten()
                .map(str::to_owned)
                .collect(),
            leverage_reason: fields.text("leverage_reason"),
            impact_reason: fields.text("impact_reason"),
            provenance: fields.text("provenance"),
            agent_criteria: fields.list("agent_criteria"),
            proposal,
            approval,
            verdicts: Verdict::ALL.map(|verdict| {
                log.iter().filter(|entry| entry.kind.as_deref() == Some(verdict.as_str())).count()
            }),
        };
        (autonomy != Self::default()).then(|| Box::new(autonomy))
    }
}
