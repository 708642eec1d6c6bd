//! The codes in which the planner explains itself. Sentences for people are made from them.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    ManualOverride,
    InheritedBoost,
    OthersDeferred,
    EarliestDeadline,
    InheritedDeadline,
    HigherImportance,
    InheritedImportance,
    DeadlinesHaveSlack,
    HigherLeverage,
    ShorterEstimate,
    IdOrder,
    OnlyCandidate,
    ProposedOrder,
    AfterDependencies,
    NotBefore,
    AwaitsCheckpoint,
    EstimateAssumed,
    EstimateCalibrated,
    Blocked,
    DependsOnBlocked,
    DependsOnDropped,
    BrokenFile,
    DependsOnBroken,
    UnknownDependency,
    Cycle,
}

impl Reason {
    /// Whether it tells a reader more than the order itself does.
    pub fn is_worth_saying(self) -> bool {
        !matches!(self, Self::AfterDependencies | Self::IdOrder | Self::OnlyCandidate | Self::ProposedOrder)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::ManualOverride => "a person's override",
            Self::InheritedBoost => "a boosted task waits for it",
            Self::OthersDeferred => "the others are deferred",
            Self::EarliestDeadline => "it has the earliest deadline",
            Self::InheritedDeadline => "a task with the earliest deadline waits for it",
            Self::HigherImportance => "it is the most important",
            Self::InheritedImportance => "a more important task waits for it",
            Self::DeadlinesHaveSlack => "every deadline still has a week to spare",
            Self::HigherLeverage => "it has the most leverage among equals",
            Self::ShorterEstimate => "it is the shortest among equals",
            Self::IdOrder => "it is as good as any other",
            Self::OnlyCandidate => "nothing else can be started",
            Self::ProposedOrder => "as proposed",
            Self::AfterDependencies => "after what it waits for",
            Self::NotBefore => "it is put off",
            Self::AwaitsCheckpoint => "only its checkpoint remains",
            Self::EstimateAssumed => "estimate assumed",
            Self::EstimateCalibrated => "estimate calibrated",
            Self::Blocked => "it is blocked",
            Self::DependsOnBlocked => "it waits for a blocked task",
            Self::DependsOnDropped => "it waits for a dropped task",
            Self::BrokenFile => "its file is broken, or its id is another's too",
            Self::DependsOnBroken => "it waits for a task whose file is broken",
            Self::UnknownDependency => "it waits for a task that isn't known",
            Self::Cycle => "it waits in a cycle",
        }
    }
}

/// `written` is the reason that a person gave, for an override or for blocking.
pub fn explain(reasons: impl IntoIterator<Item = Reason>, written: Option<&str>) -> String {
    let sentence = |reason: Reason| match (reason, written) {
        (Reason::ManualOverride | Reason::Blocked, Some(written)) => {
            format!("{} ({})", reason.sentence(), crate::record::text::clip(written, 200))
        }
        _ => reason.sentence().to_owned(),
    };
    reasons.into_iter().map(sentence).collect::<Vec<_>>().join("; ")
}
