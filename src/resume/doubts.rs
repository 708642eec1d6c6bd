//! The evidence and the notes that are in doubt, as far as the reader should act on that.
//!
//! What a task in hand is changing is left alone: its own checkpoint will renew it.

use std::cell::{Cell, OnceCell};

use super::overview::{Closed, Few, RECENT};
use super::work::InHand;
use super::{Attention, Reminder, Sources};
use crate::Result;
use crate::hint::{call, hint};
use crate::history::changes::{PendingStatus, Tree};
use crate::history::{Evidence, Judge, Level};
use crate::index::{Entry, Mark};
use crate::plan::readiness::waits;
use crate::record::text::some_of;
use crate::record::{Kind, Task};
use crate::search::Freshness;
use crate::store::patterns::Pattern;

/// For how many tasks in hand git is asked what they have changed.
const MAX_ASKED: usize = 3;
const MAX_NAMED: usize = 3;

pub struct Doubts<'a> {
    sources: &'a Sources<'a>,
    pub judge: &'a Judge<'a>,
    in_hand: &'a [InHand],
    /// What each task in hand declares or has changed.
    changing: OnceCell<Vec<Vec<Pattern>>>,
    status: Cell<Option<PendingStatus>>,
    tree: OnceCell<Option<Tree>>,
}

impl<'a> Doubts<'a> {
    pub fn new(
        sources: &'a Sources<'a>,
        judge: &'a Judge<'a>,
        in_hand: &'a [InHand],
        status: Option<PendingStatus>,
    ) -> Self {
        Self {
            sources,
            judge,
            in_hand,
            changing: OnceCell::new(),
            status: Cell::new(status),
            tree: OnceCell::new(),
        }
    }

    pub fn tree(&self) -> Option<&Tree> {
        let read = || Tree::of(self.status.take()?.join().ok()??, &self.judge.coverage).ok();
        self.tree.get_or_init(read).as_ref()
    }

    /// A task in hand, if such tasks account for the change to each of these files or patterns.
    pub fn in_hand_changing(&self, changed: &[String]) -> Option<&Entry<Task>> {
        if self.in_hand.is_empty() {
            return None;
        }
        let changing = self.changing.get_or_init(|| {
            let coverage = &self.judge.coverage;

            let patterns_of = |(at, InHand { entry, .. }): (usize, &InHand)| {
                let changes = self
                    .tree()
                    .filter(|_| at < MAX_ASKED)
                    .and_then(|tree| tree.changes_of(coverage, entry, &Default::default(), &|_| false).ok());
                let learned = changes.into_iter().flat_map(|changes| changes.files.into_keys());
                learned.chain(entry.files.clone()).filter_map(|typed| Pattern::new(&typed).ok()).collect()
            };
            self.in_hand.iter().enumerate().map(patterns_of).collect()
        });
        let whose = |typed: &String| {
            let pattern = Pattern::new(typed).ok()?;
            changing.iter().position(|own| own.iter().any(|own| own.overlaps(&pattern)))
        };
        let places: Vec<usize> = changed.iter().map(whose).collect::<Option<_>>()?;
        Some(&self.in_hand[*places.first()?].entry)
    }

    /// The task in hand whose edits are all that has made this evidence stale.
    pub fn in_hand_explaining(&self, evidence: &Evidence) -> Option<&Entry<Task>> {
        let stale =
            evidence.stale.as_ref().filter(|stale| stale.checks.is_empty() && stale.gained.is_empty())?;
        self.in_hand_changing(&stale.files)
    }

    pub fn failing(&self, closed: &Closed) -> Result<Few<Attention>> {
        let mut items = Vec::new();
        for path in &closed.failed {
            let Some(task) = self.sources.index.at::<Task>(path)? else { continue };
            let evidence = self.judge.of_task(&task)?;
            if evidence.level == Level::Failing {
                let advice = self.sources.say(hint!("Once it is mended: {}", call!("recheck {}", task.id())));
                let message =
                    format!("{} is done, and its evidence is {}. {advice}", task.to_ref(), evidence.summary);
                items.push(Attention::about("FAILING_EVIDENCE", task.id(), message));
            }
        }
        Ok(items.into_iter().collect())
    }

    /// Only of recent work, and of what the tasks in hand build on. An old project mustn't nag.
    pub fn stale_evidence(&self, closed: &Closed) -> Result<Few<Attention>> {
        let (index, now) = (self.sources.index, self.sources.now.timestamp());
        let mut suspects: Vec<Entry<Task>> = Vec::new();
        for task in self.in_hand {
            suspects.extend(waits(index, &task.entry)?.into_iter().filter_map(|wait| wait.task).take(20));
        }
        for (_, path) in closed.latest.iter().filter(|(time, _)| now.duration_since(*time) <= RECENT) {
            suspects.extend(index.at(path)?);
        }
        let mut seen = foldhash::HashSet::default();
        suspects.retain(|task| !task.archived && seen.insert(task.key));
        self.judge.prepare(&suspects)?;
        let mut stale_tasks = Vec::new();
        for task in &suspects {
            let evidence = self.judge.of_task(task)?;
            if let Some(stale) =
                evidence.stale.as_ref().filter(|_| self.in_hand_explaining(&evidence).is_none())
            {
                stale_tasks.push((task, (stale.to_string(), stale.undone)));
            }
        }
        // One change that makes several stale is one thing to do.
        let mut items = Vec::new();
        while let Some((first, cause)) = stale_tasks.first().cloned().filter(|_| items.len() < MAX_NAMED) {
            let alike: Vec<&str> =
                stale_tasks.extract_if(.., |(_, other)| *other == cause).map(|(task, _)| task.id()).collect();
            let whose = if alike.len() == 1 { first.to_ref().to_string() } else { some_of(&alike, 4) };
            let recheck = alike.iter().take(4).fold(call!("recheck"), |call, id| call.with(call!("{}", id)));
            let (cause, is_undone) = cause;
            let advice = self.sources.say(if is_undone {
                hint!("Merge its branch, or if it was reverted: {}", call!("task reopen {}", first.id()))
            } else {
                hint!("Renew it: {}", recheck)
            });
            items.push(Attention::about(
                "STALE_EVIDENCE",
                first.id(),
                format!("The evidence for {whose} is stale: {cause}. {advice}"),
            ));
        }
        Ok(items.into_iter().collect())
    }

    /// Those that the summary shows, and then those that were lately written or confirmed.
    pub fn outdated_notes(&self, shown: &[Reminder]) -> Result<Few<Attention>> {
        let (sources, coverage) = (self.sources, &self.judge.coverage);
        let is_shown = |note: &Entry| shown.iter().any(|reminder| reminder.path == note.path);
        let mut notes = sources.index.marked(Kind::Note, Mark::HasFiles)?;
        let is_recent = |note: &Entry| {
            let written =
                note.created.map(|when| when.start(sources.now.time_zone())).max(Some(note.modified));
            written.is_some_and(|time| sources.now.timestamp().duration_since(time) <= RECENT)
        };
        notes.retain(|note| !note.archived && (is_shown(note) || is_recent(note)));
        notes.sort_by_key(|note| (!is_shown(note), std::cmp::Reverse(note.modified)));
        notes.truncate(20);
        coverage.prepare(notes.iter().flat_map(|note| &note.files))?;
        let mut items = Vec::new();
        for note in &notes {
            let Freshness { stale, stale_files, superseded_by } =
                Freshness::of(sources.index, coverage, note)?;
            if stale
                && superseded_by.is_empty()
                && items.len() < MAX_NAMED
                && self.in_hand_changing(&stale_files).is_none()
            {
                let advice = sources.say(hint!("If it still holds: {}", call!("note confirm {}", note.id())));
                let message = format!(
                    "{} may be outdated: {} changed. {advice}",
                    note.to_ref(),
                    some_of(&stale_files, 2)
                );
                items.push(Attention::about("STALE_NOTE", note.id(), message));
            }
        }
        Ok(items.into_iter().collect())
    }
}
