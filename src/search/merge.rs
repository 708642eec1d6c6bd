//! One list from the results of several workspaces.
//!
//! Scores from two indexes don't compare, since each weighs a word by how rare it is there. So each
//! list keeps its own order, and they take turns by how fully their next hit answers the query.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Hit, Results};

impl Results {
    /// Whether it has corrected a word that one of `all` has as it was typed.
    pub fn has_needless_correction(&self, all: &[&Self]) -> bool {
        let is_known = |word: &String| all.iter().any(|results| results.known_words.contains(word));
        self.corrections.iter().any(|correction| is_known(&correction.typed))
    }

    /// Each of `all` has its hits from the first up to the end of `wanted`.
    pub fn merged(all: Vec<Self>, wanted: Range<usize>) -> Self {
        let mut merged = Self { lacks_model: all.iter().all(|one| one.lacks_model), ..Self::default() };
        let mut lists: Vec<VecDeque<Hit>> = Vec::new();
        for results in all {
            merged.total += results.total;
            for correction in results.corrections {
                if merged.corrections.iter().all(|other| other.typed != correction.typed) {
                    merged.corrections.push(correction);
                }
            }
            if let Some(state) = results.meaning {
                let whole = merged.meaning.get_or_insert_default();
                whole.outstanding += state.outstanding;
                whole.trouble = whole.trouble.take().or(state.trouble);
            }
            lists.push(results.hits.into());
        }
        lists.retain(|list| !list.is_empty());
        let (is_mixed, mut least) = (lists.len() > 1, f64::MAX);
        let hits = std::iter::from_fn(|| take_best(&mut lists)).map(|mut hit| {
            if is_mixed {
                least = least.min(super::rounded(hit.strength));
                hit.score = least;
            }
            hit
        });
        merged.hits = hits.take(wanted.end).collect::<Vec<_>>().into_iter().skip(wanted.start).collect();
        merged
    }
}

/// Of equals, that of the earliest list.
fn take_best(lists: &mut [VecDeque<Hit>]) -> Option<Hit> {
    let is_better = |a: &Hit, b: &Hit| {
        (a.archived, !a.is_exact).cmp(&(b.archived, !b.is_exact)).then(b.strength.total_cmp(&a.strength))
    };
    let best = lists.iter_mut().filter(|list| !list.is_empty()).min_by(|a, b| is_better(&a[0], &b[0]));
    best?.pop_front()
}
