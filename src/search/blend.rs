//! Weighing what a record means against the words that it matches.

use serde::Serialize;

use super::ranking::Ranked;
use crate::index::{Effort, Index, Near, Nearness};
use crate::record::Kind;
use crate::record::text::count;

/// Closeness, from that of unrelated texts upwards. A record without the query's words is a hit from
/// `FAINT`, and one of a whole page from `CLEAR`.
const UNRELATED: f32 = 0.5;
const FAINT: f32 = 0.66;
const CLEAR: f32 = 0.68;
/// From where two texts are on one subject, and from where they say the same.
const RELATED: f32 = 0.7;
const SAME: f32 = 0.92;
const MAX_FAINT: usize = 4;
const MAX_WITHOUT_WORDS: usize = 30;
/// The best match of words is worth half of the most that words can be, if it has this score.
const HALF_SCORE: f32 = 10.0;
const MEANING_WEIGHT: f32 = 2.0;
/// The share of a query's words from which they show why a record was found.
const EXPLAINED: f32 = 0.5;

/// How far a search could go by meaning.
#[derive(Debug, Clone, Default, Serialize)]
pub struct MeaningState {
    /// The records that are found only by their words so far.
    pub outstanding: usize,
    /// Why it went by words alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
}

impl MeaningState {
    /// What a reader should be told, if anything.
    pub fn remark(&self) -> Option<String> {
        if self.outstanding == 0 {
            return self.trouble.clone();
        }
        let records = count(self.outstanding, "record");
        Some(format!("Only words find {records} so far. `galpi sync` embeds them, as does the watcher."))
    }
}

/// `None` without a model. Trouble with it stops no search, since the words still serve.
pub fn nearness(
    index: &Index,
    kinds: &[Kind],
    question: &str,
    effort: Effort,
) -> (Option<Nearness>, Option<MeaningState>) {
    let find = || -> crate::Result<Option<Nearness>> {
        // Catching up may replace the index, and the folder of its vectors with it.
        index.catch_up_on(kinds)?;
        index.meaning()?.map(|meaning| meaning.nearest(kinds, question, effort)).transpose()
    };
    match find() {
        Ok(None) => (None, None),
        Ok(Some(nearness)) => {
            let state = MeaningState { outstanding: nearness.outstanding, trouble: None };
            (Some(nearness), Some(state))
        }
        Err(error) => (None, Some(MeaningState { outstanding: 0, trouble: Some(error.to_remark()) })),
    }
}

pub fn is_near(near: Near) -> bool {
    near.closeness >= FAINT
}

/// Turns each score by words into one by words and meaning, and drops the far neighbours.
pub fn blend(found: &mut Vec<Ranked>) {
    drop_far_neighbours(found);
    let Some(nearest) =
        found.iter().filter_map(|one| one.near).max_by(|a, b| a.closeness.total_cmp(&b.closeness))
    else {
        return;
    };
    let most = |value: fn(&Ranked) -> f32| found.iter().map(value).fold(0.0, f32::max);
    // If the answer is in another script, the words that match are stray ones, unless nearly all do.
    let trust = if nearest.is_in_other_script { most(|one| one.share).powi(3) } else { 1.0 };
    let word_weight = trust / (most(|one| one.score) + HALF_SCORE);
    for one in found {
        // One that isn't embedded yet is taken to be as near as its words suggest.
        let guess = UNRELATED + (nearest.closeness - UNRELATED).max(0.0) * (1.0 + one.share) / 2.0;
        let meaning = (one.near.map_or(guess, |near| near.closeness) - UNRELATED).max(0.0);
        one.score = word_weight * one.score * one.share.sqrt() + MEANING_WEIGHT * meaning * one.kind_weight;
    }
}

fn drop_far_neighbours(found: &mut Vec<Ranked>) {
    let closeness = |one: &Ranked| one.near.map_or(0.0, |near| near.closeness);
    let mut wordless: Vec<Ranked> = found.extract_if(.., |one| !one.has_words).collect();
    wordless.sort_unstable_by(|a, b| closeness(b).total_cmp(&closeness(a)).then(a.key.cmp(&b.key)));
    let clear = wordless.partition_point(|one| closeness(one) >= CLEAR);
    found.extend(wordless.into_iter().take((clear + MAX_FAINT).min(MAX_WITHOUT_WORDS)));
}

pub fn is_explained(one: &Ranked) -> bool {
    one.share >= EXPLAINED || one.exactness > 0
}

/// Where the nearest passage starts, if that shows better than the words why the record was found.
pub fn passage_to_show(one: &Ranked) -> Option<usize> {
    one.near.filter(|near| is_near(*near) && !is_explained(one)).map(|near| near.offset)
}

/// How much of a text the record says too, in the same words or in others, from 0 to 1.
pub fn likeness(one: &Ranked) -> f32 {
    one.share.max(one.near.map_or(0.0, sameness))
}

/// From 0, for a passage that is only on the same subject, to 1.
pub fn sameness(near: Near) -> f32 {
    ((near.closeness - RELATED) / (SAME - RELATED)).clamp(0.0, 1.0)
}
