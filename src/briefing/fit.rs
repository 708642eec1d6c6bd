//! Sharing the room among the parts. Each has a share; what one leaves goes to the others.

use super::Medium;
use super::excerpt::binding_bytes;
use super::item::{Item, Part};
use crate::search::Topic;

/// In the order of their claim: the most that each part takes at first, in percent, and the bytes that an item gets at first.
const PARTS: [(Part, usize, usize); 4] =
    [(Part::Decision, 25, 400), (Part::Goal, 60, 340), (Part::Learned, 18, 280), (Part::Note, 26, 220)];
/// Nothing useful is shorter, so below it the search for what fits can stop.
const SMALLEST_ITEM: usize = 90;

struct Packing<'a> {
    all: &'a [Item],
    topic: &'a Topic,
    medium: Medium,
    taken: Vec<Option<Item>>,
    room: usize,
}

impl Packing<'_> {
    fn places(&self, part: Part) -> Vec<usize> {
        (0..self.all.len()).filter(|at| self.all[*at].part == part).collect()
    }

    /// Takes a part's next items, the first of them in any case, while they stay within `limit`.
    fn admit(&mut self, part: Part, mut limit: usize, bytes: usize) {
        for (rank, at) in self.places(part).into_iter().enumerate() {
            if self.taken[at].is_some() {
                continue;
            }
            if self.room < SMALLEST_ITEM {
                return;
            }
            // Of a goal, all that binds comes before any note.
            let bytes = if part == Part::Goal { bytes.max(binding_bytes(&self.all[at].text)) } else { bytes };
            let most = if part == Part::Goal { self.room * 2 / 3 } else { self.room / 2 };
            let item = self.all[at].cut(bytes.min(most).max(40), self.topic);
            let size = item.size(self.medium);
            if size > self.room || (size > limit && rank > 0) {
                return;
            }
            (self.room, limit, self.taken[at]) = (self.room - size, limit.saturating_sub(size), Some(item));
        }
    }

    /// Gives a part's items more of their words, with at most `limit` more bytes in all.
    fn lengthen(&mut self, part: Part, limit: usize) {
        let mut limit = limit.min(self.room);
        for at in self.places(part) {
            let Some(short) = self.taken[at].as_ref().filter(|short| short.text.contains('…')) else {
                continue;
            };
            // JSON may spend some of it on escapes.
            let longer = self.all[at].cut(short.text.len() + limit * 9 / 10, self.topic);
            if let Some(more) =
                longer.size(self.medium).checked_sub(short.size(self.medium)).filter(|more| *more <= limit)
            {
                (self.room, limit, self.taken[at]) = (self.room - more, limit - more, Some(longer));
            }
        }
    }
}

/// For each of `all`, which are in order of their claim, the form in which it fits, if any.
pub fn fit(all: &[Item], room: usize, topic: &Topic, medium: Medium) -> Vec<Option<Item>> {
    let mut packing = Packing { all, topic, medium, taken: vec![None; all.len()], room };
    for (part, share, bytes) in PARTS {
        packing.admit(part, room * share / 100, bytes);
        if part == Part::Goal {
            packing.admit(Part::Decision, packing.room / 2, PARTS[0].2);
        }
    }
    // What binds the work comes before more of what informs it.

    packing.lengthen(Part::Decision, packing.room);
    packing.admit(Part::Decision, packing.room, PARTS[0].2);
    packing.admit(Part::Learned, packing.room / 2, PARTS[2].2);
    packing.lengthen(Part::Goal, packing.room);
    for (part, _, bytes) in PARTS {
        packing.admit(part, packing.room, bytes);
    }
    packing.lengthen(Part::Learned, packing.room);
    packing.lengthen(Part::Note, packing.room.min(room / 6));
    packing.taken
}
