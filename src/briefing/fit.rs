//! Sharing the room among the parts. Each has a share; what one leaves goes to the others.

use super::item::{Item, Part};
use crate::search::Topic;

/// In the order of their claim: each part's share in percent, and the bytes that an item gets at first.
const PARTS: [(Part, usize, usize); 4] =
    [(Part::Decision, 30, 400), (Part::Goal, 28, 340), (Part::Note, 26, 220), (Part::Learned, 16, 280)];
/// Nothing useful is shorter, so below it the search for what fits can stop.
const SMALLEST_ITEM: usize = 90;

struct Packing<'a> {
    all: &'a [Item],
    topic: &'a Topic,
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
            let item = self.all[at].cut(bytes.min(self.room / 2).max(40), self.topic);
            let size = item.size();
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
            if let Some(more) = longer.size().checked_sub(short.size()).filter(|more| *more <= limit) {
                (self.room, limit, self.taken[at]) = (self.room - more, limit - more, Some(longer));
            }
        }
    }
}

/// For each of `all`, which are in order of their claim, the form in which it fits, if any.
pub fn fit(all: &[Item], room: usize, topic: &Topic) -> Vec<Option<Item>> {
    let mut packing = Packing { all, topic, taken: vec![None; all.len()], room };
    for (part, share, bytes) in PARTS {
        packing.admit(part, room * share / 100, bytes);
    }
    // What binds the work comes before more of what informs it.
    packing.lengthen(Part::Goal, packing.room / 2);
    packing.lengthen(Part::Decision, packing.room);
    packing.admit(Part::Decision, packing.room, PARTS[0].2);
    packing.lengthen(Part::Goal, packing.room);
    for (part, _, bytes) in PARTS.into_iter().rev() {
        packing.admit(part, packing.room, bytes);
    }
    packing.lengthen(Part::Learned, packing.room);
    packing.lengthen(Part::Note, packing.room.min(room / 6));
    packing.taken
}
