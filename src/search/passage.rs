//! The stretch of a body in which most of the query comes together.

use super::query::Clause;

/// The length of a passage in words: a long sentence or two.
const WINDOW: u32 = 40;
const ADJACENCY_WEIGHT: f32 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub position: u32,
    pub clause: usize,
}

pub struct Passage {
    pub score: f32,
    /// The position around which its matches are densest.
    pub heart: u32,
}

/// Scores the window with the most weight of distinct clauses, and adds to that for each pair of
/// the query's neighbours that are neighbours in the text too. `found` is in order of position.
pub fn best(found: &[Occurrence], clauses: &[(Clause, f32)]) -> Option<Passage> {
    let (coverage, window) = densest(found, clauses, WINDOW)?;
    let (_, core) = densest(window, clauses, WINDOW / 4)?;
    let heart =
        core.iter().rev().max_by(|a, b| clauses[a.clause].1.total_cmp(&clauses[b.clause].1))?.position;

    // One word alone is no sign of proximity, and the first stage has counted it.
    let rarest = window.iter().map(|found| clauses[found.clause].1).fold(0.0, f32::max);
    let mut pair_weights = vec![0.0_f32; clauses.len()];
    for (at, second) in found.iter().enumerate() {
        let (clause, weight) = &clauses[second.clause];
        for first in found[..at].iter().rev().take_while(|first| second.position - first.position <= 3) {
            let (before, other_weight) = &clauses[first.clause];
            if first.position < second.position
                && clause.position.checked_sub(before.position) == Some(second.position - first.position)
            {
                pair_weights[second.clause] = pair_weights[second.clause].max(weight.min(*other_weight));
            }
        }
    }
    Some(Passage { score: coverage - rarest + ADJACENCY_WEIGHT * pair_weights.iter().sum::<f32>(), heart })
}

/// The first stretch of `width` positions with the most weight of distinct clauses.
fn densest<'a>(
    found: &'a [Occurrence],
    clauses: &[(Clause, f32)],
    width: u32,
) -> Option<(f32, &'a [Occurrence])> {
    let mut counts = vec![0_u32; clauses.len()];
    let (mut start, mut weight) = (0, 0.0_f64);
    let mut best: Option<(f64, &[Occurrence])> = None;
    for (end, last) in found.iter().enumerate() {
        counts[last.clause] += 1;
        weight += if counts[last.clause] == 1 { f64::from(clauses[last.clause].1) } else { 0.0 };
        while last.position - found[start].position >= width {
            let leaving = found[start].clause;
            counts[leaving] -= 1;
            weight -= if counts[leaving] == 0 { f64::from(clauses[leaving].1) } else { 0.0 };
            start += 1;
        }
        if best.is_none_or(|(most, _)| weight > most + 1e-6) {
            best = Some((weight, &found[start..=end]));
        }
    }
    best.map(|(weight, stretch)| (weight as f32, stretch))
}
