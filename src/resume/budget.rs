//! Making the summary fit. Whichever section is furthest over its share gives something up.

use super::{ActiveTask, Resume};
use crate::briefing::Medium;
use crate::record::text::clip;
use crate::{Error, Result};

/// Fits the hook output limit of every agent client.
pub const DEFAULT_BUDGET: usize = 6000;
const MIN_BUDGET: usize = 200;

/// Scales how much is gathered, so that a larger budget gives more and not only the same.
#[derive(Debug, Clone, Copy)]
pub struct Room(usize);

impl Room {
    pub fn new(budget: usize) -> Result<Self> {
        if budget < MIN_BUDGET {
            return Err(Error::invalid(format!("a budget of {budget} bytes can't hold a summary"))
                .hint(format!("Give at least {MIN_BUDGET}.")));
        }
        Ok(Self(budget.clamp(DEFAULT_BUDGET, 20 * DEFAULT_BUDGET)))
    }

    /// `usual` is for the default budget.
    pub fn scale(self, usual: usize) -> usize {
        usual * self.0 / DEFAULT_BUDGET
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Active,
    Sessions,
    Checkout,
    Briefing,
    Checkpoint,
    Notes,
    Attention,
    Next,
}

/// In the order in which they are read, each with its share in percent.
pub(super) const SECTIONS: [(Section, usize); 8] = [
    (Section::Active, 21),
    (Section::Sessions, 22),
    (Section::Checkout, 6),
    (Section::Briefing, 20),
    (Section::Checkpoint, 5),
    (Section::Notes, 12),
    (Section::Attention, 8),
    (Section::Next, 6),
];

fn json_size(value: &impl serde::Serialize) -> usize {
    crate::record::text::json(value).len()
}

impl Resume {
    pub(super) fn fit(&mut self, budget: usize, medium: Medium) {
        let mut sections: Vec<(Section, usize, usize)> =
            SECTIONS.iter().map(|(section, share)| (*section, *share, self.size(*section, medium))).collect();
        let mut excess = 0;
        while !sections.is_empty() {
            if excess == 0 {
                // The line end that follows it counts too.
                excess = (1 + if medium == Medium::Text { self.to_text().len() } else { json_size(self) })
                    .saturating_sub(budget);
            }
            let Some(at) = (0..sections.len())
                .max_by_key(|at| sections[*at].2 * 100 / sections[*at].1)
                .filter(|_| excess > 0)
            else {
                return;
            };
            let (section, _, before) = sections[at];
            if self.shrink(section) {
                sections[at].2 = self.size(section, medium);
                excess = (excess + sections[at].2).saturating_sub(before);
            } else {
                sections.remove(at);
            }
        }
    }

    fn size(&self, section: Section, medium: Medium) -> usize {
        match (medium, section) {
            (Medium::Text, _) => self.section_text(section).len(),
            (_, Section::Active) => json_size(&self.active),
            (_, Section::Sessions) => json_size(&self.sessions),
            (_, Section::Checkout) => json_size(&self.checkout),
            (_, Section::Briefing) => json_size(&self.briefing),
            (_, Section::Checkpoint) => json_size(&(&self.last_checkpoint, self.counts)),
            (_, Section::Notes) => json_size(&self.notes),
            (_, Section::Attention) => json_size(&self.attention),
            (_, Section::Next) => json_size(&self.next),
        }
    }

    /// Gives up the least useful thing in a section. `false` means that nothing is left.
    fn shrink(&mut self, section: Section) -> bool {
        fn drop_last<T>(items: &mut Vec<T>, omitted: &mut usize) -> bool {
            items.pop().map(|_| *omitted += 1).is_some()
        }
        match section {
            Section::Active => {
                let (first, others) = self
                    .active
                    .split_first_mut()
                    .map_or((None, &mut [][..]), |(first, others)| (Some(first), others));
                others.iter_mut().rev().any(ActiveTask::shrink)
                    || (others.len() <= 2 && first.is_some_and(ActiveTask::shrink))
                    || drop_last(&mut self.active, &mut self.omitted.active)
            }
            Section::Sessions => {
                self.sessions.iter_mut().rev().any(super::sessions::shrink) || self.sessions.pop().is_some()
            }
            Section::Checkout => {
                self.checkout.as_mut().is_some_and(|checkout| checkout.shrink())
                    || self.checkout.take().is_some()
            }
            Section::Briefing => {
                self.briefing.as_mut().is_some_and(|briefing| briefing.shrink())
                    || self.briefing.take().is_some()
            }
            Section::Checkpoint => {
                let last = self.last_checkpoint.as_mut();
                last.is_some_and(|last| {
                    (last.tasks.len() > 1 && last.tasks.pop().is_some()) || halve(&mut last.message, 60)
                }) || self.counts.take().is_some()
                    || self.last_checkpoint.as_mut().is_some_and(|last| last.tasks.pop().is_some())
                    || self.last_checkpoint.take().is_some()
            }
            Section::Notes => {
                self.notes.iter_mut().rev().any(|note| {
                    halve(&mut note.excerpt, 100) || !std::mem::take(&mut note.excerpt).is_empty()
                }) || drop_last(&mut self.notes, &mut self.omitted.notes)
            }
            Section::Attention => {
                self.attention.iter_mut().rev().any(|item| halve(&mut item.message, 200))
                    || drop_last(&mut self.attention, &mut self.omitted.attention)
            }
            Section::Next => {
                let next = self.next.as_mut();
                next.is_some_and(|next| {
                    next.then.take().is_some()
                        || halve(&mut next.title, 30)
                        || !std::mem::take(&mut next.reason).is_empty()
                }) || self.next.take().is_some()
            }
        }
    }
}

impl ActiveTask {
    fn shrink(&mut self) -> bool {
        let drop_oldest =
            |task: &mut Self, keep: usize| task.log.len() > keep && !task.log.remove(0).text.is_empty();
        let halve_handoff = |task: &mut Self, floor: usize| {
            task.handoff.as_mut().is_some_and(|handoff| halve(&mut handoff.text, floor))
        };
        halve(&mut self.goal, 400)
            || drop_oldest(self, 1)
            || (self.open_criteria.len() > 4 && self.open_criteria.pop().is_some())
            || halve_handoff(self, 500)
            || halve(&mut self.goal, 140)
            || drop_oldest(self, usize::from(self.handoff.is_none()))
            || (self.open_criteria.len() > 1 && self.open_criteria.pop().is_some())
            || halve_handoff(self, 140)
            || self.abridge()
            || halve(&mut self.title, 40)
    }

    pub(super) fn abridge(&mut self) -> bool {
        (self.goal, self.approval, self.handoff, self.log, self.open_criteria) = Default::default();
        !std::mem::replace(&mut self.abridged, true)
    }
}

/// Cuts `text` towards `floor` bytes. `false` means that it is there already.
pub(super) fn halve(text: &mut String, floor: usize) -> bool {
    let is_longer = text.len() > floor;
    if is_longer {
        *text = clip(text, (text.len() * 2 / 3).max(floor)).into_owned();
    }
    is_longer
}
