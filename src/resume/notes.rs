//! The notes that matter now, each with the reason why.

use super::budget::Room;
use super::doubts::Doubts;
use super::work::InHand;
use super::{Reminder, Sources};
use crate::Result;
use crate::index::{Entry, Mark, SearchableText};
use crate::plan::Candidate;
use crate::record::text::clip;
use crate::record::{Kind, Relation, Task, markdown};
use crate::search::{Freshness, links, notes_like};
use crate::store::patterns::Pattern;

/// A note found by search must match this much of the task's title.
const MIN_SHARE: f32 = 0.4;

/// The notes in order of their claim on the reader, and how many more have one.
pub fn that_matter(
    sources: &Sources<'_>,
    doubts: &Doubts<'_>,
    upcoming: Option<&Candidate>,
    in_hand: &[InHand],
    room: Room,
) -> Result<(Vec<Reminder>, usize)> {
    let index = sources.index;
    // With nothing in hand, what matters is what the next task needs.
    let upcoming =
        upcoming.map(|candidate| &candidate.task).filter(|_| !in_hand.iter().any(|task| task.mine));
    let tasks: Vec<&Entry<Task>> = in_hand.iter().map(|task| &task.entry).take(3).chain(upcoming).collect();

    let mut pinned: Vec<(Entry, String)> =
        index.marked(Kind::Note, Mark::Pinned)?.into_iter().map(|note| (note, "pinned".to_owned())).collect();
    let most = room.scale(8);
    // Many pinned notes mustn't crowd out those of the task at hand.
    let other_pinned = pinned.split_off(pinned.len().min(most.div_ceil(2)));
    let mut chosen = Chosen {
        sources,
        doubts,
        most,
        seen: foldhash::HashSet::default(),
        reminders: Vec::new(),
        omitted: 0,
    };
    chosen.offer(pinned)?;
    for task in &tasks {
        chosen.offer(related(sources, task)?)?;
    }
    chosen.offer(other_pinned)?;
    if let Some(task) = tasks.first().filter(|_| chosen.reminders.len() < most / 2) {
        let alike = notes_like(index, &task.title, 2)?.into_iter().filter(|(_, share)| *share >= MIN_SHARE);
        chosen.offer(alike.map(|(note, _)| (note, format!("resembles {}", task.id()))).collect())?;
    }
    for note in index.recent(Kind::Note, 6)? {
        if chosen.reminders.len() < 3.min(most) {
            chosen.offer(vec![(note, "recently edited".to_owned())])?;
        }
    }
    Ok((chosen.reminders, chosen.omitted))
}

fn related(sources: &Sources<'_>, task: &Entry<Task>) -> Result<Vec<(Entry, String)>> {
    let (id, task) = (task.id(), &task.to_any());
    let incoming = links::incoming(sources.index, task)?.into_iter().map(|link| {
        let reason = match link.relation {
            Relation::Origin => format!("found in {id}"),
            Relation::AppliesTo => format!("applies to {id}"),
            _ => format!("links to {id}"),
        };
        (link.entry, reason)
    });
    let outgoing = links::outgoing(sources.index, task)?
        .into_iter()
        .map(|link| (link.entry, format!("linked from {id}")));
    let mut notes: Vec<(Entry, String)> = incoming
        .chain(outgoing)
        .filter_map(|(entry, reason)| Some((entry.filter(|entry| entry.kind == Kind::Note)?, reason)))
        .collect();
    let own: Vec<Pattern> = task.files.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
    for note in if own.is_empty() { Vec::new() } else { sources.index.marked(Kind::Note, Mark::HasFiles)? } {
        let shared = note.files.iter().find(|typed| {
            Pattern::new(typed).is_ok_and(|theirs| own.iter().any(|ours| ours.overlaps(&theirs)))
        });
        notes.extend(shared.map(|pattern| format!("about {pattern}")).map(|reason| (note.clone(), reason)));
    }
    Ok(notes)
}

struct Chosen<'a> {
    sources: &'a Sources<'a>,
    doubts: &'a Doubts<'a>,
    most: usize,
    seen: foldhash::HashSet<i64>,
    reminders: Vec<Reminder>,
    omitted: usize,
}

impl Chosen<'_> {
    fn offer(&mut self, notes: Vec<(Entry, String)>) -> Result<()> {
        for (note, reason) in notes {
            if !self.seen.insert(note.key) {
                continue;
            } else if self.reminders.len() == self.most {
                self.omitted += 1;
                continue;
            }
            let freshness = Freshness::of(self.sources.index, &self.doubts.judge.coverage, &note)?;
            if let Some(successor) = freshness.superseded_by.first() {
                let successor = self.sources.index.at_path(&successor.path)?;
                self.offer(
                    successor
                        .map(|successor| (successor, format!("replaces {}, {reason}", note.id())))
                        .into_iter()
                        .collect(),
                )?;
                continue;
            }
            let text = SearchableText::read(self.sources.layout, &note.path);
            self.reminders.push(Reminder {
                id: note.id().to_owned(),
                title: clip(&note.title, 160).into_owned(),
                path: note.path.clone(),
                reason: clip(&reason, 160).into_owned(),
                excerpt: markdown::gist(markdown::without_title(text.body(), &note.title), 280),
                stale: freshness.stale && self.doubts.in_hand_changing(&freshness.stale_files).is_none(),
            });
        }
        Ok(())
    }
}
