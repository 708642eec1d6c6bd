//! One record, whole or in part.

use std::ops::{Range, RangeInclusive};

use serde::Serialize;

use super::{CheckpointSummary, Workspace};
use crate::history::{Evidence, Judge, Level};
use crate::index::Entry;
use crate::plan::readiness::{Wait, is_ready, waits};
use crate::policy::{Standing, State};
use crate::record::approval::{Approval, Proposal};
use crate::record::front_matter::{FrontMatter, fences};
use crate::record::markdown::{anchor, headings};
use crate::record::name::fold;
use crate::record::task::Override;
use crate::record::task_body::{Criterion, LogEntry, TaskBody};
use crate::record::text::{Text, line_at, lines_with_offsets, some_of};
use crate::record::yaml::Node;
use crate::record::{Kind, Problem, Ref, Status, keys};
use crate::search::Freshness;
use crate::{Error, Result};

const MAX_BODY_BYTES: usize = 256 << 10;
const MAX_LISTED: usize = 200;

/// Which part of a record is wanted, and how much.
#[derive(Debug, Clone)]
pub struct Part {
    /// Lines of the file, counted from 1.
    pub lines: Option<RangeInclusive<usize>>,
    pub max_bytes: usize,
    /// How many of the latest log entries. Zero lifts the limits on the other lists too.
    pub log_limit: usize,
}

impl Part {
    /// `20:40`, `20:` or `20`.
    pub fn parse_lines(typed: &str) -> Result<RangeInclusive<usize>, String> {
        let (first, last) =
            typed.split_once("..").or_else(|| typed.split_once([':', '-', ','])).unwrap_or((typed, typed));
        let number = |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
        number(first, 1)
            .zip(number(last, usize::MAX))
            .filter(|(first, last)| (1..=*last).contains(first))
            .map(|(first, last)| first..=last)
            .ok_or_else(|| "write it like 20:40, counting from 1".to_owned())
    }
}

impl Default for Part {
    fn default() -> Self {
        Self { lines: None, max_bytes: MAX_BODY_BYTES, log_limit: 50 }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownTask {
    pub status: Status,
    pub ready: bool,
    pub evidence: Level,
    pub evidence_detail: Evidence,
    pub checkpoint: Option<String>,
    pub assignee: Option<String>,
    pub staged_by: Option<String>,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    /// Its dependencies and children, with their statuses.
    pub waits: Vec<Wait>,
    pub waits_total: usize,
    pub deadline: Option<String>,
    pub importance: u8,
    pub estimate_minutes: Option<u32>,
    pub actual_minutes: Option<u32>,
    pub r#override: Option<Override>,
    pub blocked_reason: Option<String>,
    pub tier: Option<u8>,
    pub leverage: Option<u8>,
    pub impact: Option<u8>,
    pub effective_tier: u8,
    pub tier_reason: String,
    pub approval_state: State,
    /// Where the approval stands, for people.
    #[serde(skip)]
    pub approval_summary: String,
    pub proposal: Option<Proposal>,
    pub approval: Option<Approval>,
    pub resolves: Vec<String>,
    pub leverage_reason: Option<String>,
    pub impact_reason: Option<String>,
    pub provenance: Option<String>,
    pub checks: Vec<String>,
    pub criteria: Vec<Criterion>,
    pub criteria_total: usize,
    pub log: Vec<LogEntry>,
    pub log_total: usize,
    /// The body without the log and the criteria, for front ends that set those apart.
    #[serde(skip)]
    pub description: String,
    /// How many lines of the description were left out for their size.
    #[serde(skip)]
    pub omitted_description_lines: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownNote {
    pub note_kind: Option<String>,
    pub pinned: bool,
    pub origin: Option<String>,
    pub applies_to: Vec<String>,
    pub supersedes: Vec<String>,
    #[serde(flatten)]
    pub freshness: Freshness,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownMessage {
    pub from: Option<String>,
    pub to: Option<String>,
    pub purpose: crate::record::message::Purpose,
    pub task: Option<String>,
    pub reply_to: Option<String>,
    pub handled: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    #[serde(flatten)]
    pub record: Ref,
    pub kind: Kind,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub files: Vec<String>,
    pub created: Option<String>,
    pub created_by: Option<String>,
    #[serde(flatten)]
    pub task: Option<ShownTask>,
    #[serde(flatten)]
    pub note: Option<ShownNote>,
    #[serde(flatten)]
    pub message: Option<ShownMessage>,
    #[serde(rename = "recorded", skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<CheckpointSummary>,
    /// The front matter that isn't galpi's, as it was typed.
    pub properties: Node,
    pub problems: Vec<Problem>,
    pub body: String,
    /// The line of the file on which `body` starts.
    pub line: usize,
    /// How many lines after `body` were left out for their size.
    pub omitted_lines: usize,
    /// Whether a heading or a range of lines was asked for.
    #[serde(skip)]
    pub is_part: bool,
}

impl Workspace {
    /// `name` may end in `#Heading`, for that section alone.
    pub fn show(&self, name: &str, part: &Part) -> Result<Shown> {
        self.read();
        let (entry, heading) = match (self.find_section(name), name.starts_with(['M', 'm'])) {
            (Err(error), true) if !std::ptr::eq(self.post_office()?, self) => {
                return self
                    .post_office()?
                    .show(name, part)
                    .ok()
                    .filter(|shown| shown.kind == Kind::Message)
                    .ok_or(error);
            }
            (found, _) => found?,
        };
        let bytes = if entry.problems.iter().any(|problem| problem.code == "TOO_LARGE") {
            Vec::new()
        } else {
            self.layout.read(&entry.path)?
        };
        let text = Text::decode(&bytes).content;
        let front = match entry.kind() {
            Kind::Checkpoint => FrontMatter {
                body_start: fences(&text).map_or(0, |(_, start)| start),
                ..FrontMatter::default()
            },
            _ => FrontMatter::parse(&text).unwrap_or_default(),
        };
        let body = &text[front.body_start..];
        let span = match (&part.lines, heading) {
            (Some(lines), _) => span_of_lines(&entry, &text, lines)?,
            (None, Some(heading)) => span_of_section(&entry, body, heading)
                .map(|span| front.body_start + span.start..front.body_start + span.end)?,
            (None, None) => text.len() - body.trim_start_matches(['\n', '\r']).len()..text.len(),
        };
        let (shown, omitted) = cut(&text[span.clone()], part.max_bytes);
        let judge = Judge::new(&self.layout, &self.index);
        let is_foreign = |key: &str| {
            keys::find(key).is_none_or(|known| known.only.is_some_and(|only| only != entry.kind()))
        };
        let note = entry.as_note().map(|note| {
            Freshness::of(&self.index, &judge.coverage, &entry).map(|freshness| ShownNote {
                note_kind: note.kind.clone(),
                pinned: note.pinned,
                origin: note.origin.clone(),
                applies_to: note.applies_to.clone(),
                supersedes: note.supersedes.clone(),
                freshness,
            })
        });
        Ok(Shown {
            record: entry.to_ref(),
            kind: entry.kind(),
            task: entry.as_task().map(|_| self.show_task(&judge, &entry, body, part)).transpose()?,
            note: note.transpose()?,
            message: entry.as_message().cloned().map(|message| ShownMessage {
                from: message.from,
                to: message.to,
                purpose: message.purpose,
                task: message.task,
                reply_to: message.reply_to,
                handled: message.is_handled,
            }),
            checkpoint: entry
                .as_checkpoint()
                .map(|_| CheckpointSummary::of(&judge, &entry, None))
                .transpose()?,
            properties: Node::Map(front.entries.iter().filter(|(key, _)| is_foreign(key)).cloned().collect()),
            body: shown.to_owned(),
            line: line_at(&text, span.start),
            omitted_lines: omitted,
            is_part: heading.is_some() || part.lines.is_some(),
            created: entry.created.map(|when| when.to_string()),
            tags: entry.record.tags,
            aliases: entry.record.aliases,
            files: entry.record.files,
            created_by: entry.record.created_by,
            problems: entry.record.problems,
        })
    }

    /// A title can hold a `#` itself, so the whole name is tried first.
    fn find_section<'n>(&self, name: &'n str) -> Result<(Entry, Option<&'n str>)> {
        let whole = self.find(&Kind::ALL, name).map(|entry| (entry, None));
        let parts = name.match_indices('#').map(|(at, _)| (&name[..at], &name[at + 1..]));
        parts.fold(whole, |found, (record, heading)| {
            found.or_else(|error| {
                self.find(&Kind::ALL, record).map(|entry| (entry, Some(heading))).map_err(|_| error)
            })
        })
    }

    fn show_task(&self, judge: &Judge<'_>, entry: &Entry, body: &str, part: &Part) -> Result<ShownTask> {
        let (task, body) = (entry.task().clone(), TaskBody::new(body));
        let mut waits = waits(&self.index, entry)?;
        let ready = is_ready(task.status, waits.iter().map(|wait| (wait.tie, wait.status)));
        let depends_on = waits.iter().take(task.depends_on.len()).map(|wait| wait.id.clone()).collect();
        let (mut criteria, mut log, prose) = (body.criteria(), body.log(), body.prose());
        let (waits_total, criteria_total, log_total) = (waits.len(), criteria.len(), log.len());
        if part.log_limit > 0 {
            waits.truncate(MAX_LISTED);
            criteria.truncate(MAX_LISTED);
            log.drain(..log_total.saturating_sub(part.log_limit));
        }
        keep_latest(&mut log, part.max_bytes);
        let (description, omitted_description_lines) = cut(prose.trim_start_matches('\n'), part.max_bytes);
        let evidence = judge.of_task(entry)?;
        let (standing, mandate) = (Standing::of(&self.layout, entry)?, task.mandate().clone());
        Ok(ShownTask {
            status: task.status,
            ready,
            evidence: evidence.level,
            evidence_detail: evidence,
            importance: task.importance(),
            checkpoint: task.checkpoint,
            assignee: task.assignee,
            staged_by: task.staged_by,
            parent: task.parent,
            depends_on,
            waits,
            waits_total,
            deadline: task.deadline.map(|when| when.to_string()),
            estimate_minutes: task.estimate_minutes,
            actual_minutes: task.actual_minutes,
            r#override: task.manual_override,
            blocked_reason: task.blocked_reason,
            tier: task.tier,
            leverage: task.leverage,
            impact: task.impact,
            effective_tier: standing.tier.level,
            approval_state: standing.state,
            approval_summary: standing.describe(entry),
            tier_reason: standing.tier.reason,
            proposal: mandate.proposal,
            approval: mandate.approval,
            resolves: mandate.resolves,
            leverage_reason: mandate.leverage_reason,
            impact_reason: mandate.impact_reason,
            provenance: mandate.provenance,
            checks: task.checks,
            criteria,
            criteria_total,
            log,
            log_total,
            description: description.to_owned(),
            omitted_description_lines,
        })
    }
}

/// Drops the earliest entries until the rest fit in `max_bytes`.
fn keep_latest(log: &mut Vec<LogEntry>, max_bytes: usize) {
    let mut bytes = 0;
    let too_early = log.iter().rposition(|entry| {
        bytes += entry.text.len();
        bytes > max_bytes
    });
    log.drain(..too_early.map_or(0, |at| at + 1));
}

/// The whole lines that fit in `max_bytes`, and how many don't.
fn cut(text: &str, max_bytes: usize) -> (&str, usize) {
    if text.len() <= max_bytes {
        return (text, 0);
    }
    let limit = text.floor_char_boundary(max_bytes);
    let end = text[..limit].rfind('\n').map_or(limit, |at| at + 1);
    (&text[..end], text[end..].lines().count())
}

fn span_of_lines(entry: &Entry, text: &str, lines: &RangeInclusive<usize>) -> Result<Range<usize>> {
    let start_of = |line: usize| lines_with_offsets(text).nth(line).map(|(offset, _)| offset);
    let start = start_of(lines.start().saturating_sub(1)).ok_or_else(|| {
        Error::invalid(format!("{} has no line {}", entry.path, lines.start()))
            .hint(format!("It has {}.", crate::record::text::count(text.lines().count(), "line")))
    })?;
    Ok(start..start_of(*lines.end()).unwrap_or(text.len()).max(start))
}

/// From a heading to the next one of its level or above. It may be given as its anchor.
fn span_of_section(entry: &Entry, body: &str, wanted: &str) -> Result<Range<usize>> {
    let all: Vec<_> = headings(body).map(|heading| (heading.text(), heading)).collect();
    let found = all
        .iter()
        .position(|(text, _)| fold(text) == fold(wanted.trim()))
        .or_else(|| all.iter().position(|(text, _)| anchor(text) == anchor(wanted)));
    let at = found.ok_or_else(|| {
        let names: Vec<&String> = all.iter().map(|(text, _)| text).collect();
        Error::failed("NOT_FOUND", format!("{} has no heading `{wanted}`", entry.id())).hint(
            if names.is_empty() {
                "It has no headings.".to_owned()
            } else {
                format!("It has: {}.", some_of(&names, 20))
            },
        )
    })?;
    let next = all[at + 1..].iter().find(|(_, heading)| heading.level <= all[at].1.level);
    Ok(all[at].1.start..next.map_or(body.len(), |(_, heading)| heading.start))
}
