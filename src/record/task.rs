//! A task: what must be finished now.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::approval::Autonomy;
use super::fields::Fields;
use super::goal::Goal;
use super::repeat::Repeat;
use super::status_log::{self, StatusChange};
use super::synonyms::parse_importance;
use super::task_body::TaskBody;
use super::time::{When, parse_minutes};
use super::voices::Voices;
use super::{ActorName, CheckpointId, Editable, Head, hidden_gates};

pub const DEFAULT_IMPORTANCE: u8 = 3;
/// The key, under `imported`, of [`Task::source_order`].
pub const SOURCE_ORDER: &str = "nth";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Active,
    Staged,
    #[default]
    Todo,
    Blocked,
    /// The file or its status can't be read. It is never written.
    Broken,
    Done,
    Dropped,
}

impl Status {
    pub const ALL: [Self; 7] =
        [Self::Active, Self::Staged, Self::Todo, Self::Blocked, Self::Broken, Self::Done, Self::Dropped];

    pub fn parse(typed: &str) -> Result<Self, String> {
        let word: String =
            typed.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        Ok(match word.as_str() {
            "todo" | "none" | "open" | "new" | "pending" | "backlog" | "notstarted" | "할일" | "예정"
            | "대기" | "시작전" => Self::Todo,
            "active" | "inprogress" | "doing" | "started" | "wip" | "진행" | "진행중" | "작업중" => {
                Self::Active
            }
            "blocked" | "onhold" | "waiting" | "막힘" | "차단" | "차단됨" | "보류" => Self::Blocked,
            "staged" => Self::Staged,
            "done" | "complete" | "completed" | "finished" | "closed" | "완료" | "완료됨" | "끝" => {
                Self::Done
            }
            "dropped" | "cancelled" | "canceled" | "wontdo" | "wontfix" | "취소" | "취소됨" | "폐기" => {
                Self::Dropped
            }
            _ => {
                return Err(format!(
                    "`{typed}` isn't a status; use todo, active, blocked, staged, done or dropped"
                ));
            }
        })
    }

    /// Also reads `broken`, which can be asked for but not written.
    pub fn parse_filter(typed: &str) -> Result<Self, String> {
        if typed.eq_ignore_ascii_case("broken") { Ok(Self::Broken) } else { Self::parse(typed) }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::Active => "active",
            Self::Blocked => "blocked",
            Self::Staged => "staged",
            Self::Done => "done",
            Self::Dropped => "dropped",
            Self::Broken => "broken",
        }
    }

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Dropped)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Boost,
    Defer,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    pub direction: Direction,
    pub reason: String,
}

impl Override {
    pub fn new(direction: &str, reason: &str) -> Result<Self, String> {
        let direction = match direction.trim().to_lowercase().as_str() {
            "boost" => Direction::Boost,
            "defer" => Direction::Defer,
            _ => return Err("the direction must be boost or defer, with a reason".to_owned()),
        };
        if reason.trim().is_empty() {
            return Err("an override needs a reason".to_owned());
        }
        Ok(Self { direction, reason: reason.trim().to_owned() })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub status: Status,
    pub assignee: Option<ActorName>,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    pub deadline: Option<When>,
    pub not_before: Option<When>,
    pub repeat: Option<Repeat>,
    pub importance: Option<u8>,
    pub estimate_minutes: Option<u32>,
    pub actual_minutes: Option<u32>,
    pub manual_override: Option<Override>,
    pub blocked_reason: Option<String>,
    pub tier: Option<u8>,
    pub leverage: Option<u8>,
    pub impact: Option<u8>,
    pub checks: Vec<String>,
    pub start_commit: Option<String>,
    /// Marks of the changes that were already uncommitted then.
    pub start_changes: Option<String>,
    pub worktree: Option<String>,
    pub staged_by: Option<ActorName>,
    pub staged_from: Option<Status>,
    pub stage_token: Option<String>,
    pub checkpoint: Option<CheckpointId>,
    /// The checkpoint that had closed it, if it was reopened on purpose.
    pub reopened_after: Option<CheckpointId>,
    /// Its place among the rows of the tracker that it was imported from.
    pub source_order: Option<u32>,
    pub status_log: Vec<StatusChange>,
    pub goal: Goal,
    pub open_criteria: usize,
    pub has_open_box_in_log: bool,
    pub voices: Voices,
    pub autonomy: Option<Box<Autonomy>>,
}

impl Editable for Task {
    fn read(head: &Head, fields: &mut Fields<'_>, body: &str) -> Self {
        let body = &TaskBody::new(body);
        let reported = fields.problems.len();
        let status = match fields.text("status").map(|typed| Status::parse(&typed)) {
            Some(Ok(status)) => status,
            Some(Err(message)) => {
                fields.report("UNKNOWN_STATUS", "status", &message);
                Status::Broken
            }
            None if fields.problems.len() > reported => Status::Broken,
            None => Status::Todo,
        };
        // What is closed for good holds nothing back.
        let is_closed =
            status == Status::Dropped || (status == Status::Done && fields.node("checkpoint").is_some());
        if !is_closed {
            hidden_gates::report(fields, body);
            fields.report_unread_keys();
        }
        let manual_override = fields.node("override").and_then(|node| {
            let part = |key: &str| {
                node.text_at(key).or(node.text().filter(|_| key == "direction")).unwrap_or_default()
            };
            Override::new(part("direction"), part("reason"))
                .map_err(|message| fields.report("INVALID_VALUE", "override", &message))
                .ok()
        });
        let assignee = fields.list("assignee").into_iter().next().map(ActorName::new);
        Self {
            status,
            voices: Voices::of(&body.log(), assignee.as_ref()),
            assignee,
            parent: fields.reference("parent"),
            depends_on: fields.references("depends_on"),
            deadline: fields.parsed("deadline", When::parse),
            not_before: fields.parsed("not_before", When::parse),
            repeat: read_repeat(fields, is_closed),
            importance: fields.parsed("importance", parse_importance),
            estimate_minutes: fields.parsed("estimate_minutes", parse_minutes),
            actual_minutes: fields.parsed("actual_minutes", parse_minutes),
            manual_override,
            blocked_reason: fields.text("blocked_reason"),
            tier: fields.scale("tier"),
            leverage: fields.scale("leverage"),
            impact: fields.scale("impact"),
            checks: fields.list("checks"),
            start_commit: fields.text("start_commit"),
            start_changes: fields.text("start_changes"),
            worktree: fields.text("worktree"),
            staged_by: fields.actor("staged_by"),
            staged_from: fields.parsed("staged_from", Status::parse),
            stage_token: fields.text("stage_token"),
            checkpoint: fields.text("checkpoint").map(CheckpointId::new),
            autonomy: Autonomy::read(fields, body),
            reopened_after: fields.text("reopened_after").map(CheckpointId::new),
            source_order: fields.node("imported").and_then(|node| node.text_at(SOURCE_ORDER)?.parse().ok()),
            status_log: fields
                .node(status_log::KEY)
                .iter()
                .flat_map(|node| node.leaves())
                .filter_map(StatusChange::parse)
                .collect(),
            goal: Goal::read(head, fields, body),
            has_open_box_in_log: body.open_box_in_log().is_some(),
            open_criteria: body.criteria().iter().filter(|criterion| !criterion.done).count(),
        }
    }
}

/// Weekdays may be written as a list.
fn read_repeat(fields: &mut Fields<'_>, is_closed: bool) -> Option<Repeat> {
    let typed = fields.node("repeat")?.leaves().join(",");
    match Repeat::parse(&typed) {
        Ok(repeat) => repeat,
        Err(_) if is_closed || typed.is_empty() => None,
        Err(message) => {
            fields.report("INVALID_VALUE", "repeat", &message);
            None
        }
    }
}

impl Task {
    pub fn autonomy(&self) -> &Autonomy {
        static NONE: std::sync::LazyLock<Autonomy> = std::sync::LazyLock::new(Autonomy::default);
        self.autonomy.as_deref().unwrap_or(&NONE)
    }

    pub fn importance(&self) -> u8 {
        self.importance.unwrap_or(DEFAULT_IMPORTANCE)
    }
}
