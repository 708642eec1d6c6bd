//! Finding records: by name, by link and by their text.

mod blend;
mod correction;
mod decision;
mod english;
mod filter;
mod freshness;
pub mod links;
pub mod lookup;
mod merge;
mod names;
mod passage;
mod query;
mod ranking;
pub mod recall;
mod snippet;
mod topic;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use jiff::ZonedDateTime;
use serde::Serialize;

pub use blend::MeaningState;
pub use correction::Correction;
pub use decision::deciding_entry;
pub use filter::Filter;
pub use freshness::{Freshness, NoteSummary};
pub use topic::{Topic, sentences};

use crate::history::coverage::Coverage;
use crate::index::{Effort, Entry, Index, Role, SearchableText};
use crate::record::name::{file_stem, fold};
use crate::record::{Kind, Status};
use crate::store::Layout;
use crate::{Error, Result};
use freshness::successors;
use query::Query;
use ranking::{Ranked, Ranking};

const MAX_QUERY_BYTES: usize = 16 << 10;
/// How many files may share a name that puts them first.
const MAX_NAMESAKES: usize = 10;
/// What remains of a superseded note's score when its successor doesn't match.
const SUPERSEDED: f32 = 0.7;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub path: String,
    pub line: usize,
    pub heading: Option<String>,
    pub snippet: String,
    /// The matching words, as ranges of bytes in `snippet`.
    pub highlights: Vec<Range<usize>>,
    pub score: f64,
    /// Whether it has none of the query's words.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_meaning: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(flatten)]
    pub freshness: Freshness,
    /// Whether it is one of the person's own notes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
    /// The folder of its workspace, in a search of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip)]
    pub entry: Entry,
    /// Whether the query is one of its names.
    #[serde(skip)]
    is_exact: bool,
    /// Its score, in a measure that is the same in every workspace.
    #[serde(skip)]
    strength: f32,
}

impl Hit {
    /// For a hit from the workspace in `root`, whose paths mean nothing where the caller is.
    pub fn place_in(&mut self, root: &Path) {
        crate::store::place(root, &mut self.id, &mut self.path);
    }
}

/// A workspace that is there, but couldn't be read.
#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub project: String,
    pub reason: String,
}

/// How one workspace is searched, where it is one of several.
#[derive(Debug, Clone, Copy)]
pub struct Manner {
    pub may_correct: bool,
    pub only_notes: bool,
}

impl Manner {
    pub const USUAL: Self = Self { may_correct: true, only_notes: false };
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub total: usize,
    pub corrections: Vec<Correction>,
    /// `None` if the search had no use for a model, or there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<MeaningState>,
    /// Whether a model might have found more: there is none, and no record has most of the words.
    #[serde(skip)]
    pub lacks_model: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    #[serde(skip)]
    pub known_words: Vec<String>,
}

struct Candidate {
    entry: Entry,
    ranked: Ranked,
    superseded_by: Vec<Entry<crate::record::Note>>,
}

pub fn search(
    layout: &Arc<Layout>,
    index: &Index,
    now: &ZonedDateTime,
    typed: &str,
    filter: &Filter,
    wanted: Range<usize>,
    manner: Manner,
) -> Result<Results> {
    if typed.len() > MAX_QUERY_BYTES {
        return Err(Error::usage(
            "TOO_LARGE",
            format!("the query is longer than the limit of {} KiB", MAX_QUERY_BYTES >> 10),
        )
        .hint("Search for its most telling words."));
    }
    let mut filter = filter.clone();
    let mut query = Query::parse(typed, |key, value| filter.accept(key, value, now));
    if decision::asks_for_decision(&query.plain_text) {
        query.prefer("approved");
    }
    let mut kinds = filter.kinds();
    kinds.retain(|kind| !manner.only_notes || *kind == Kind::Note);
    let allowed = filter.keys(index, now)?;
    let exact = exactly_named(index, &kinds, &query.plain_text)?;
    let archived = index.archived_keys(&kinds)?;
    let is_filtered = filter != Filter::default();
    let question = query.question();
    let (nearness, meaning) = match &question {
        Some(question) => blend::nearness(index, &kinds, question, Effort::SEARCH),
        None => (None, None),
    };
    let ranking = index.with_text(&kinds, |text| {
        let admits = |key: i64, kind: Kind| {
            kinds.contains(&kind) && allowed.as_ref().is_none_or(|allowed| allowed.contains(&key))
        };
        Ranking::of(
            text,
            &query,
            &ranking::Scope {
                admits: &admits,
                is_filtered,
                exact: &exact,
                archived: &archived,
                depth: wanted.end,
                may_correct: manner.may_correct,
                nearness: nearness.as_ref(),
            },
        )
    })?;
    let candidates = ordered(index, &ranking, wanted.end)?;
    let coverage = &Coverage::new(layout, index);
    let mut marker = snippet::Marker::new(&ranking.terms);
    let corrections =
        ranking.corrections.iter().map(|guess| Correction::of(index, guess)).collect::<Result<_>>()?;
    let hit = |Candidate { entry, ranked, superseded_by }: Candidate| {
        let text = SearchableText::read(layout, &entry.path);
        let has_decision = entry.as_task().is_some_and(|task| task.voices.has_decision);
        let decided = has_decision.then(|| decision::passage(&text, &query.plain_text, ranked.passage));
        let snippet = match (decided.flatten(), blend::passage_to_show(&ranked)) {
            (Some(entry), _) => marker.snippet_of_line(&text, entry),
            (None, Some(offset)) => marker.snippet_from(&text, offset),
            (None, None) => marker.snippet(&text, ranked.passage),
        };
        Ok(Hit {
            id: entry.id().to_owned(),
            kind: entry.kind,
            title: entry.title.clone(),
            path: entry.path.clone(),
            line: snippet.line,
            heading: snippet.heading,
            snippet: snippet.text,
            highlights: snippet.highlights,
            score: rounded(ranked.score),
            personal: false,
            project: None,
            is_exact: ranked.exactness > 0,
            // With meaning, a score is in such a measure already.
            strength: if nearness.is_some() {
                ranked.score
            } else {
                ranked.share * ranked.score / ranking.query_weight.max(f32::MIN_POSITIVE)
            },
            by_meaning: !ranked.has_words,
            archived: entry.archived,
            status: entry.as_task().map(|task| task.status),
            freshness: Freshness::with_successors(coverage, &entry, &superseded_by)?,
            entry,
        })
    };
    let hits = candidates.into_iter().take(wanted.end).skip(wanted.start).map(hit).collect::<Result<_>>()?;
    let lacks_model =
        question.is_some() && meaning.is_none() && !ranking.best.iter().any(blend::is_explained);
    let (total, known_words) = (ranking.total, ranking.known_words.clone());
    Ok(Results { hits, total, corrections, meaning, lacks_model, skipped: Vec::new(), known_words })
}

fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}

/// The notes that share much with `text`, best first, each with how much, from 0 to 1: the share
/// of the text's weight that it matches, or of its meaning.
pub fn notes_like(index: &Index, text: &str, limit: usize) -> Result<Vec<(Entry, f32)>> {
    if index.count(Kind::Note)? == 0 {
        return Ok(Vec::new());
    }
    let text = &text[..text.floor_char_boundary(600)];
    let query = Query::of_words(text);
    let (nearness, _) = blend::nearness(index, &[Kind::Note], text, Effort::ASIDE);
    let archived = index.archived_keys(&[Kind::Note])?;
    let scope = ranking::Scope {
        admits: &|key, kind| kind == Kind::Note && !archived.contains(&key),
        archived: &archived,
        is_filtered: false,
        exact: &[],
        depth: limit,
        may_correct: false,
        nearness: nearness.as_ref(),
    };
    let ranking = index.with_text(&[Kind::Note], |text| Ranking::of(text, &query, &scope))?;
    let current =
        ordered(index, &ranking, limit)?.into_iter().filter(|candidate| candidate.superseded_by.is_empty());
    Ok(current.take(limit).map(|candidate| (candidate.entry, blend::likeness(&candidate.ranked))).collect())
}

/// For each way in which the whole query is a name, the keys of the records that have it.
fn exactly_named(index: &Index, kinds: &[Kind], text: &str) -> Result<Vec<Vec<i64>>> {
    let mut lists = Vec::new();
    for role in names::ORDER {
        // Where every page is an `index.md`, that is no name.
        let is_common = role == Role::FileStem
            && index.keys_within(kinds, role, &fold(file_stem(text)))?.len() > MAX_NAMESAKES;
        if is_common && !text.contains('/') {
            continue;
        }
        let mut found = names::named(index, kinds, role, text)?;
        // A checkpoint is often called after its task.
        found.retain(|entry| role == Role::Id || entry.kind != Kind::Checkpoint);
        if !found.is_empty() {
            lists.push(found.iter().map(|entry| entry.key).collect());
        }
    }
    Ok(lists)
}

/// The best records in their final order: what is superseded or copied ranks below the real thing,
/// and what is archived last.
fn ordered(index: &Index, ranking: &Ranking, wanted: usize) -> Result<Vec<Candidate>> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut unaffected = 0;
    for ranked in &ranking.best {
        // Scores only go down from here, so enough that stay as they are settle the top.
        if unaffected >= wanted
            && candidates.last().is_some_and(|last| last.ranked.score > ranked.score)
            && candidates.iter().all(|earlier| earlier.superseded_by.is_empty())
        {
            break;
        }
        if let Some(entry) = index.by_key(ranked.key)? {
            let superseded_by = successors(index, &entry)?;
            unaffected += usize::from(superseded_by.is_empty() && entry.kind != Kind::Checkpoint);
            candidates.push(Candidate { entry, ranked: ranked.clone(), superseded_by });
        }
    }
    let places: foldhash::HashMap<String, usize> =
        candidates.iter().map(|candidate| candidate.entry.id().to_owned()).zip(0..).collect();
    let mut beneath: Vec<(usize, usize)> = Vec::new();
    for (at, candidate) in candidates.iter_mut().enumerate() {
        let copied = candidate
            .entry
            .as_checkpoint()
            .into_iter()
            .flat_map(|file| file.content.tasks.iter().map(|task| task.id.as_str()));
        let betters = candidate
            .superseded_by
            .iter()
            .map(|note| note.id())
            .chain(copied.filter(|_| candidate.ranked.exactness == 0));
        beneath.extend(betters.filter_map(|id| Some((at, *places.get(id)?))));
        if !candidate.superseded_by.is_empty() {
            candidate.ranked.score *= SUPERSEDED;
        }
    }
    // Again and again, since a successor may be superseded in its turn.
    for _ in 0..beneath.len().min(32) {
        for &(at, better) in &beneath {
            candidates[at].ranked.score =
                candidates[at].ranked.score.min(candidates[better].ranked.score * 0.99);
        }
    }
    candidates.sort_by(|a, b| {
        let by_score = b.ranked.score.total_cmp(&a.ranked.score);
        a.ranked
            .is_archived
            .cmp(&b.ranked.is_archived)
            .then(by_score)
            .then_with(|| a.entry.path.cmp(&b.entry.path))
    });
    Ok(candidates)
}
