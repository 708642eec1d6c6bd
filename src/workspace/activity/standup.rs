//! The stand-up: what was finished lately, what is in progress, and what is blocked.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use serde::Serialize;

use super::Event;
use super::selection::Selection;
use crate::Result;
use crate::index::{Dated, Entry};
use crate::lifecycle::holder;
use crate::record::text::{clip, one_line};
use crate::record::timeline::{What, log_in};
use crate::record::{ActorName, Ref, Status, Task, voices};
use crate::workspace::Reader;

/// Of each of its three lists.
const MAX_LISTED: usize = 20;
const MAX_TEXT_BYTES: usize = 160;

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standup {
    pub done: Vec<StandupTask>,
    pub done_total: usize,
    pub in_progress: Vec<StandupTask>,
    pub in_progress_total: usize,
    pub blocked: Vec<StandupTask>,
    pub blocked_total: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct StandupTask {
    #[serde(flatten)]
    pub record: Ref,
    /// Who closed it, or holds it.
    pub by: Option<ActorName>,
    /// Its evidence, the last word on it, or what it waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The folder of its workspace, in a stand-up of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

/// Yesterday, or Friday after a weekend.
pub(super) fn last_working_day(today: Date) -> Date {
    let back = match today.weekday() {
        Weekday::Monday => 3,
        Weekday::Sunday => 2,
        _ => 1,
    };
    today.saturating_sub(back.days())
}

impl Standup {
    /// `period` is what has happened, the latest first.
    pub(super) fn of<'a>(
        reader: &Reader<'_>,
        selection: &Selection,
        period: impl Iterator<Item = &'a Dated>,
    ) -> Result<Self> {
        let with_status = |statuses: &[Status]| -> Result<Vec<Entry<Task>>> {
            let mut tasks = Vec::new();
            for status in statuses {
                tasks.extend(reader.index.tasks_with_status(*status)?);
            }
            tasks.retain(|task| !task.archived && selection.admits_task(task));
            Ok(tasks)
        };
        let mut in_progress = with_status(&[Status::Active, Status::Staged])?;
        in_progress.retain(|task| selection.admits_actor(holder(&task.detail)));
        let mut blocked = with_status(&[Status::Blocked])?;
        blocked.retain(|task| selection.admits_actor(holder_or_blocker(reader, task).as_ref()));
        let (done, done_total) = done(reader, period)?;
        let line = |task: &Entry<Task>, by: Option<ActorName>, text: Option<String>| StandupTask {
            record: task.to_ref(),
            by,
            text: text.map(|text| clip(&one_line(&text), MAX_TEXT_BYTES).into_owned()),
            project: None,
        };
        let going = |task| line(task, holder(&task.detail).cloned(), last_word(reader, task));
        let stuck = |task| line(task, holder_or_blocker(reader, task), task.detail.blocked_reason.clone());
        Ok(Self {
            done,
            done_total,
            in_progress_total: in_progress.len(),
            in_progress: in_progress.iter().take(MAX_LISTED).map(going).collect(),
            blocked_total: blocked.len(),
            blocked: blocked.iter().take(MAX_LISTED).map(stuck).collect(),
        })
    }

    /// Adds that of the workspace in the folder `project`.
    pub(super) fn join(&mut self, other: Self, project: &str) {
        let marked = |task: StandupTask| StandupTask { project: Some(project.to_owned()), ..task };
        self.done.extend(other.done.into_iter().map(marked));
        self.in_progress.extend(other.in_progress.into_iter().map(marked));
        self.blocked.extend(other.blocked.into_iter().map(marked));
        self.done_total += other.done_total;
        self.in_progress_total += other.in_progress_total;
        self.blocked_total += other.blocked_total;
    }
}

/// The first few of the tasks that were closed and still are, and how many there are.
fn done<'a>(
    reader: &Reader<'_>,
    period: impl Iterator<Item = &'a Dated>,
) -> Result<(Vec<StandupTask>, usize)> {
    let (mut first, mut total, mut seen) = (Vec::new(), 0, foldhash::HashSet::default());
    for closing in period.filter(|one| one.happening.what == What::Closed) {
        let Some(id) = closing.happening.task.as_ref().filter(|id| seen.insert(*id)) else { continue };
        if reader.index.referenced::<Task>(id)?.is_some_and(|task| task.detail.status.is_open()) {
            continue;
        }
        total += 1;
        if first.len() < MAX_LISTED
            && let Some(Event { record, by, text, .. }) = Event::read(&reader.index, closing)?
        {
            first.push(StandupTask { record, by, text, project: None });
        }
    }
    Ok((first, total))
}

fn last_word(reader: &Reader<'_>, task: &Entry<Task>) -> Option<String> {
    let log = log_in(&reader.layout.read(&task.path).ok()?);
    log.into_iter()
        .rfind(|entry| entry.kind.is_none() || entry.is_kind(voices::HANDOFF))
        .map(|entry| entry.text)
}

fn holder_or_blocker(reader: &Reader<'_>, task: &Entry<Task>) -> Option<ActorName> {
    holder(&task.detail).cloned().or_else(|| {
        let log = log_in(&reader.layout.read(&task.path).ok()?);
        log.into_iter().rfind(|entry| entry.is_kind(voices::BLOCKED))?.author
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    #[test]
    fn a_stand_up_reaches_back_over_the_weekend() {
        let first_days = [5, 6, 7, 8, 9].map(|day| super::last_working_day(date(2027, 3, day)).day());
        assert_eq!(first_days, [4, 5, 5, 5, 8]);
    }
}
