//! The names under which the index finds a record.

use jiff::tz::TimeZone;

use crate::record::name::{file_stem, fold};
use crate::record::{CheckpointFile, Detail, Head, Kind, Record, When};

/// The way in which a name finds a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Id,
    Path,
    FileStem,
    Title,
    Alias,
    Tag,
    Mark,
    /// `TOKEN ID OUTCOME`, of each task in an intact checkpoint.
    Outcome,
    /// An id that two files have had at once. Whether they still do is checked when asked.
    OnceShared,
    /// Whom an unhandled message is for.
    Recipient,
    /// Someone whom a record names as its author, holder, sender or recipient.
    Actor,
    /// When a note was created, in a form that sorts: see [`created_name`].
    Created,
    /// `NOW WAS`, the two hashes of each redaction in an intact checkpoint.
    Redaction,
}

impl Role {
    /// The name that `record` has in this role, for the roles in which it has at most one.
    pub fn name_of(self, record: &Head) -> Option<String> {
        match self {
            Self::Id => record.own_id.as_deref().map(fold),
            Self::Path => Some(fold(&record.path)),
            Self::FileStem => Some(fold(file_stem(&record.path))),
            Self::Title => Some(fold(&record.title)),
            _ => None,
        }
    }
}

/// Properties that few records have, and that are asked for without reading the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// A checkpoint that is not intact.
    Damaged,
    HasProblems,
    HasFiles,
    HasToken,
    /// An open task with a proposal or a verdict.
    OpenWithProposal,
    Pinned,
    /// A task in whose log a person has approved, sent back or rejected.
    HasVerdict,
    /// A task that isn't done, on which a person has written to an agent.
    Answered,
    Archived,
}

impl Mark {
    pub(super) fn name(self, kind: Kind) -> String {
        format!("{kind} {}", self as u8)
    }
}

pub(super) fn names_of(record: &Record) -> Vec<(Role, String)> {
    let mut names: Vec<(Role, String)> = [Role::Id, Role::Path, Role::FileStem, Role::Title]
        .into_iter()
        .filter_map(|role| Some((role, role.name_of(record)?)))
        .collect();
    names.extend(record.aliases.iter().map(|alias| (Role::Alias, fold(alias))));
    names.extend(record.tags.iter().map(|tag| (Role::Tag, fold(tag))));
    names.extend(marks_of(record).map(|mark| (Role::Mark, mark.name(record.kind))));
    let mut actors = vec![&record.created_by];
    match &record.detail {
        Detail::Task(task) => actors.push(&task.assignee),
        Detail::Note(_) => names.extend(record.created.map(|when| (Role::Created, created_name(when)))),
        Detail::Checkpoint(file) if file.intact => {
            for task in &file.content.tasks {
                names.push((Role::Outcome, format!("{} {} {}", task.token, fold(&task.id), task.outcome)));
            }
            for redaction in &file.content.redactions {
                names.push((Role::Redaction, format!("{} {}", redaction.now, redaction.was)));
            }
        }
        Detail::Checkpoint(_) => {}
        Detail::Message(message) => {
            actors.extend([&message.from, &message.to]);
            if let (Some(to), false) = (&message.to, message.is_handled) {
                names.push((Role::Recipient, to.key()));
            }
        }
    }
    names.extend(actors.into_iter().flatten().map(|actor| (Role::Actor, actor.key())));
    // Two spellings may fold to one name, which is one row.
    let mut seen = foldhash::HashSet::default();
    names.retain(|(role, name)| {
        !matches!(role, Role::Tag | Role::Alias | Role::Actor) || seen.insert((*role as u8, name.clone()))
    });
    names
}

fn marks_of(record: &Record) -> impl Iterator<Item = Mark> {
    let task = record.as_task();
    let open = task.filter(|task| task.status.is_open()).map(|task| task.autonomy());
    let is_closed = task.is_some() && open.is_none();
    let marks = [
        (Mark::Damaged, record.as_checkpoint().is_some_and(|file| !file.intact)),
        (Mark::HasProblems, !record.problems.is_empty()),
        (
            Mark::HasFiles,
            (!record.files.is_empty() && !is_closed) || record.as_checkpoint().is_some_and(records_files),
        ),
        (Mark::HasToken, task.is_some_and(|task| task.stage_token.is_some())),
        (Mark::OpenWithProposal, open.is_some_and(|task| task.proposal.is_some() || task.approval.is_some())),
        (Mark::HasVerdict, task.is_some_and(|task| task.voices.has_verdict)),
        (
            Mark::Answered,
            task.is_some_and(|task| {
                task.voices.agent.is_some()
                    && task.voices.latest_news.is_some()
                    && task.status != crate::record::Status::Done
            }),
        ),
        (Mark::Archived, record.archived),
        (Mark::Pinned, record.as_note().is_some_and(|note| note.pinned)),
    ];
    marks.into_iter().filter(|(_, applies)| *applies).map(|(mark, _)| mark)
}

fn records_files(checkpoint: &CheckpointFile) -> bool {
    checkpoint.content.tasks.iter().any(|task| task.digests().next().is_some())
}

/// Times with an offset sort among themselves in UTC, and those without one as they are written:
/// the index holds for any zone.
pub(super) fn created_name(when: When) -> String {
    let clock = TimeZone::UTC.to_datetime(when.start(&TimeZone::UTC));
    format!("{} {clock}", if matches!(when, When::Instant(_)) { "utc" } else { "local" })
}
