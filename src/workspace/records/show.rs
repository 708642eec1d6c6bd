//! One record, whole or in part.

use std::ops::RangeInclusive;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::part::{Extent, cut, keep_latest, parse_lines, span_of_lines, span_of_section};
use crate::Result;
use crate::briefing::{Briefing, Item, Part};
use crate::history::commits::Commit;
use crate::history::{Evidence, Judge, Level};
use crate::index::Entry;
use crate::plan::readiness::{Readiness, Wait, holds_up, waits};
use crate::policy::{ApprovalState, ApprovalStatus};
use crate::record::approval::{Approval, Proposal};
use crate::record::front_matter::{FrontMatter, body_start};
use crate::record::task::Override;
use crate::record::task_body::{Criterion, LogEntry, TaskBody};
use crate::record::text::{Text, line_at};
use crate::record::yaml::Node;
use crate::record::{ActorName, CheckpointId, Kind, Problem, Ref, Status, Task, synonyms};
use crate::search::Freshness;
use crate::search::lookup::Precision;
use crate::workspace::Reader;
use crate::workspace::checkpoints::CheckpointSummary;

const MAX_LISTED: usize = 200;

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Show {
    /// An id, a unique prefix of one, a path or a title; add #Heading or #^block for a part
    pub id: String,
    /// Only these lines of the file: 20:40, 20: or 20
    #[arg(long, value_name = "RANGE", value_parser = parse_lines)]
    #[serde(default, deserialize_with = "lines")]
    #[schemars(with = "Option<String>")]
    pub lines: Option<RangeInclusive<usize>>,
}

fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<RangeInclusive<usize>>, D::Error> {
    parse_lines(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownTask {
    pub status: Status,
    #[serde(flatten)]
    pub readiness: Readiness,
    pub evidence: Level,
    pub evidence_detail: Evidence,
    pub checkpoint: Option<CheckpointId>,
    /// Those that name it, and the one that brought its checkpoint.
    pub commits: Vec<Commit>,
    pub assignee: Option<ActorName>,
    pub staged_by: Option<ActorName>,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    /// Its dependencies and children, with their statuses.
    pub waits: Vec<Wait>,
    pub waits_total: usize,
    /// The open tasks that wait for it.
    #[serde(skip)]
    pub holds_up: Vec<Wait>,
    pub deadline: Option<String>,
    pub not_before: Option<String>,
    pub repeat: Option<String>,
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
    pub approval_state: ApprovalState,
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
    pub from: Option<ActorName>,
    pub to: Option<ActorName>,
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
    pub created_by: Option<ActorName>,
    pub archived: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
    #[serde(flatten)]
    pub task: Option<ShownTask>,
    #[serde(flatten)]
    pub note: Option<ShownNote>,
    #[serde(flatten)]
    pub message: Option<ShownMessage>,
    #[serde(rename = "recorded", skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<CheckpointSummary>,
    /// For an open task: what it doesn't say itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub briefing: Option<Briefing>,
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

impl Show {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), lines: None }
    }

    pub fn run(&self, reader: &Reader<'_>, extent: Extent) -> Result<Shown> {
        let error = match self.find_section(reader, &Kind::ALL) {
            Ok((entry, heading)) => return self.show(reader, entry, heading, extent),
            Err(error) => error,
        };
        // It may be a message, and those are kept in another worktree.
        if let Some(home) = reader.workspace.mail_home()? {
            let reader = Reader::new(reader.workspace, home);
            if let Ok((entry, heading)) = self.find_section(&reader, &[Kind::Message]) {
                return self.show(&reader, entry, heading, extent);
            }
        }
        let personal =
            if error.code == "NOT_FOUND" { reader.workspace.personal().unwrap_or_default() } else { None };
        let Some(reader) = personal.map(|personal| personal.read()) else { return Err(error) };
        let (entry, heading) = self.find_section(&reader, &[Kind::Note]).map_err(|_| error)?;
        let mut shown = Shown { personal: true, ..self.show(&reader, entry, heading, extent)? };
        reader.layout.place(&mut shown.record);
        Ok(shown)
    }

    /// A title can hold a `#` itself, so the whole name is tried first.
    fn find_section(&self, reader: &Reader<'_>, kinds: &[Kind]) -> Result<(Entry, Option<&str>)> {
        let name = self.id.as_str();
        let error = match reader.find_any(kinds, name, Precision::Loose) {
            Ok(entry) => return Ok((entry, None)),
            Err(error) => error,
        };
        for precision in [Precision::Exact, Precision::Loose] {
            for (at, _) in name.rmatch_indices('#') {
                if let Ok(entry) = reader.find_any(kinds, &name[..at], precision) {
                    return Ok((entry, Some(&name[at + 1..])));
                }
            }
        }
        Err(error)
    }

    fn show(
        &self,
        reader: &Reader<'_>,
        entry: Entry,
        heading: Option<&str>,
        extent: Extent,
    ) -> Result<Shown> {
        let is_too_large = entry.problems.iter().any(|problem| problem.code == "TOO_LARGE");
        let bytes = if is_too_large { Vec::new() } else { reader.layout.read(&entry.path)? };
        let text = Text::decode(&bytes).content;
        let front = match entry.kind {
            Kind::Checkpoint => FrontMatter { body_start: body_start(&text), ..FrontMatter::default() },
            _ => FrontMatter::parse(&text).unwrap_or_default(),
        };
        let body = &text[front.body_start..];
        let span = match (&self.lines, heading) {
            (Some(_), Some(_)) => {
                let error =
                    crate::Error::usage("USAGE", "a heading and a range of lines can't both be shown");
                return Err(error.hint("Leave one of them out."));
            }
            (Some(lines), None) => span_of_lines(&entry, &text, lines)?,
            (None, Some(heading)) => span_of_section(&entry, body, heading)
                .map(|span| front.body_start + span.start..front.body_start + span.end)?,
            (None, None) => text.len() - body.trim_start_matches(['\n', '\r']).len()..text.len(),
        };
        let (shown, omitted) = cut(&text[span.clone()], extent.max_bytes);
        let judge = reader.judge().naming_files();
        let is_foreign = |key: &str| synonyms::read_as(&front, entry.kind, key).is_none();
        let note = entry.as_note().map(|note| {
            Freshness::of(&reader.index, &judge.coverage, &entry).map(|freshness| ShownNote {
                note_kind: note.kind.clone(),
                pinned: note.pinned,
                origin: note.origin.clone(),
                applies_to: note.applies_to.clone(),
                supersedes: note.supersedes.clone(),
                freshness,
            })
        });
        let mut problems = entry.problems.clone();
        if let Some(task) = entry.clone().only::<Task>() {
            problems.extend(judge.closings.undone(&task)?.map(|closing| closing.reopened_problem(&task)));
        }
        let (own, is_part) = (entry.clone().only::<Task>(), heading.is_some() || self.lines.is_some());
        let task = own.as_ref().map(|task| show_task(reader, &judge, task, body, extent)).transpose()?;
        let briefing = match own.zip(task.as_ref()).filter(|(_, shown)| shown.status.is_open() && !is_part) {
            Some((own, shown)) => {
                let is_listed = |item: &Item| shown.log.iter().any(|entry| entry.number == item.number);
                reader.brief_caller(&own, |item| {
                    item.id != own.id() || (item.part == Part::Decision && !is_listed(item))
                })?
            }
            None => None,
        };
        Ok(Shown {
            record: entry.to_ref(),
            kind: entry.kind,
            task,
            briefing,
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
                .clone()
                .only()
                .map(|checkpoint| CheckpointSummary::of(&judge, &checkpoint, None))
                .transpose()?,
            properties: Node::Map(front.entries.iter().filter(|(key, _)| is_foreign(key)).cloned().collect()),
            body: shown.to_owned(),
            line: line_at(&text, span.start),
            omitted_lines: omitted,
            is_part,
            created: entry.created.map(|when| when.to_string()),
            archived: entry.archived,
            personal: false,
            tags: entry.record.head.tags,
            aliases: entry.record.head.aliases,
            files: entry.record.head.files,
            created_by: entry.record.head.created_by,
            problems,
        })
    }
}

fn show_task(
    reader: &Reader<'_>,
    judge: &Judge<'_>,
    entry: &Entry<Task>,
    body: &str,
    extent: Extent,
) -> Result<ShownTask> {
    let (task, body) = (entry.detail.clone(), TaskBody::new(body));
    let mut waits = waits(&reader.index, entry)?;
    let readiness = reader.readiness(entry, &waits)?;
    let depends_on = waits.iter().take(task.depends_on.len()).map(|wait| wait.id.clone()).collect();
    let (mut criteria, mut log, prose) = (body.criteria(), body.log(), body.prose());
    let (waits_total, criteria_total, log_total) = (waits.len(), criteria.len(), log.len());
    if extent.log_limit > 0 {
        waits.truncate(MAX_LISTED);
        criteria.truncate(MAX_LISTED);
        log.drain(..log_total.saturating_sub(extent.log_limit));
    }
    keep_latest(&mut log, extent.max_bytes);
    let (description, omitted_description_lines) = cut(prose.trim_start_matches('\n'), extent.max_bytes);
    let evidence = judge.of_task(entry)?;
    let (approval, autonomy) = (ApprovalStatus::of(reader.layout, entry)?, task.autonomy().clone());
    Ok(ShownTask {
        status: task.status,
        readiness,
        evidence: evidence.level,
        evidence_detail: evidence,
        importance: task.importance(),
        commits: judge.commits()?.of_task(entry.id(), task.checkpoint.as_ref()),
        checkpoint: task.checkpoint,
        assignee: task.assignee,
        staged_by: task.staged_by,
        parent: task.parent,
        depends_on,
        waits,
        waits_total,
        holds_up: holds_up(&reader.index, entry)?,
        deadline: task.deadline.map(|when| when.to_string()),
        not_before: task.not_before.map(|when| when.to_string()),
        repeat: task.repeat.map(|rule| rule.to_string()),
        estimate_minutes: task.estimate_minutes,
        actual_minutes: task.actual_minutes,
        r#override: task.manual_override,
        blocked_reason: task.blocked_reason,
        tier: task.tier,
        leverage: task.leverage,
        impact: task.impact,
        effective_tier: approval.tier.level,
        approval_state: approval.state,
        approval_summary: approval.describe(entry),
        tier_reason: approval.tier.reason,
        proposal: autonomy.proposal,
        approval: autonomy.approval,
        resolves: autonomy.resolves,
        leverage_reason: autonomy.leverage_reason,
        impact_reason: autonomy.impact_reason,
        provenance: autonomy.provenance,
        checks: task.checks,
        criteria,
        criteria_total,
        log,
        log_total,
        description: description.to_owned(),
        omitted_description_lines,
    })
}
