//! Scoring: BM25 over weighted fields for every match, then the best passage for the leaders.

use std::collections::BTreeSet;
use std::io;

use super::blend;
use super::passage::{self, Occurrence, Passage};
use super::query::{Clause, Demand, Query, Sequence};
use crate::index::analyzer::stem;
use crate::index::{Field, Near, Nearness, TextReader};
use crate::record::Kind;

const K1: f32 = 1.5;
const B: f32 = 0.75;
/// How many leaders get their passages looked at.
const LEADERS: usize = 30;
/// A checkpoint repeats its tasks' text, so its matches count for less.
const CHECKPOINT_WEIGHT: f32 = 0.5;
/// A corrected word is a guess.
const CORRECTION_WEIGHT: f32 = 0.5;
const MAX_PREFIX_TERMS: usize = 512;

/// What one occurrence in a field counts for, against one in a body of average length.
fn weight(field: Field) -> f32 {
    match field {
        Field::Body => 1.0,
        Field::Title => 3.0,
        Field::Heading | Field::Property => 0.7,
    }
}

pub struct Scope<'a> {
    pub admits: &'a dyn Fn(i64, Kind) -> bool,
    /// With filters, a query without words lists what passes them.
    pub is_filtered: bool,
    /// The records that the query names exactly. They come first, those of each list before the next.
    pub exact: &'a [Vec<i64>],
    /// The records that come last, however well they match.
    pub archived: &'a foldhash::HashSet<i64>,
    /// How many results are wanted.
    pub depth: usize,
    pub may_correct: bool,
    /// With it, meaning counts beside the words.
    pub nearness: Option<&'a Nearness>,
}

#[derive(Debug, Clone)]
pub struct Ranked {
    pub key: i64,
    pub score: f32,
    /// How much of the query's weight the record matches, from 0 to 1.
    pub share: f32,
    /// Above zero if the query names it exactly, and higher for the better name.
    pub exactness: usize,
    pub is_archived: bool,
    /// The position, in the body, of the heart of the best passage.
    pub passage: Option<u32>,
    /// Whether the query's words or its name found it. If not, its meaning did.
    pub has_words: bool,
    pub near: Option<Near>,
    /// Only the leaders' passages count, so that the order is the same on every page.
    is_leader: bool,
    document: u32,
    pub kind_weight: f32,
}

pub struct Ranking {
    pub best: Vec<Ranked>,
    pub total: usize,
    /// The terms to highlight.
    pub terms: BTreeSet<String>,
    pub corrections: Vec<Guess>,
    /// The query's words that could have been corrected, and that some record has.
    pub known_words: Vec<String>,
    /// What all of the query's words weigh here.
    pub query_weight: f32,
}

/// A word that matched nothing, the term that was taken for it, and the key of a record that has that term.
pub struct Guess {
    pub typed: String,
    pub term: String,
    pub holder: i64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    matched_weight: f32,
    required: u16,
    is_hit: bool,
    is_forbidden: bool,
}

pub(super) struct Scorer<'a> {
    text: &'a TextReader,
    average_length: f32,
    /// The weighted frequency of the clause at hand, and the documents in which it isn't zero.
    frequencies: Vec<f32>,
    touched: Vec<u32>,
}

impl Ranking {
    pub fn of(text: &TextReader, query: &Query, scope: &Scope<'_>) -> io::Result<Self> {
        let mut scorer = Scorer::new(text);
        let mut tallies = vec![Tally::default(); text.document_limit()];
        let (mut weighted, mut corrections, mut known_words) = (Vec::new(), Vec::new(), Vec::new());
        let mut query_weight = 0.0;
        for mut clause in query.clauses.iter().cloned() {
            expand_prefix(text, &mut clause)?;
            expand_compound(text, &mut clause)?;
            scorer.gather(&clause)?;
            if !scorer.touched.is_empty() {
                known_words.extend(clause.word.clone());
            }
            let mut confidence = 1.0;
            if scorer.touched.is_empty()
                && scope.may_correct
                && let Some(typed) = clause.word.clone()
                && let Some((term, holder)) = nearest_term(text, &typed)?
            {
                clause.add_spelling(term.clone());
                confidence = CORRECTION_WEIGHT;
                corrections.push(Guess { typed, term, holder });
                scorer.gather(&clause)?;
            }
            let idf = scorer.add_to(&mut tallies, clause.demand, confidence);
            query_weight += if clause.demand.is_weighed() { idf } else { 0.0 };
            if clause.demand != Demand::Forbidden {
                weighted.push((clause, idf));
            }
        }

        let required = weighted.iter().filter(|(clause, _)| clause.demand == Demand::Required).count();
        let lists_all = weighted.is_empty() && (scope.is_filtered || !query.clauses.is_empty());
        let mut best = Vec::new();
        for (tally, document) in tallies.iter().zip(0..) {
            let is_allowed = usize::from(tally.required) == required && !tally.is_forbidden;
            let is_match = (tally.is_hit || lists_all) && is_allowed;
            // An exact title may hold no word at all, or one that reads as an operator.
            if (!is_match && scope.exact.is_empty() && scope.nearness.is_none()) || !text.is_alive(document) {
                continue;
            }
            let (key, kind) = text.record_of(document);
            let exactness =
                scope.exact.iter().rev().rposition(|keys| keys.contains(&key)).map_or(0, |at| at + 1);
            let near = scope.nearness.and_then(|nearness| nearness.records.get(&key).copied());
            let has_words = is_match || exactness > 0;
            if (has_words || (is_allowed && near.is_some_and(blend::is_near))) && (scope.admits)(key, kind) {
                let kind_weight = if kind == Kind::Checkpoint { CHECKPOINT_WEIGHT } else { 1.0 };
                let share = tally.matched_weight / query_weight.max(f32::MIN_POSITIVE);
                best.push(Ranked {
                    key,
                    score: tally.score * kind_weight,
                    share,
                    exactness,
                    is_archived: scope.archived.contains(&key),
                    passage: None,
                    has_words,
                    near,
                    is_leader: false,
                    document,
                    kind_weight,
                });
            }
        }
        let by_score = |a: &Ranked, b: &Ranked| {
            let by_standing = a.is_archived.cmp(&b.is_archived).then(b.exactness.cmp(&a.exactness));
            by_standing.then(b.score.total_cmp(&a.score)).then(a.key.cmp(&b.key))
        };
        let bring_forward = |all: &mut [Ranked], count: usize| {
            if all.len() > count {
                all.select_nth_unstable_by(count, by_score);
            }
            count.min(all.len())
        };
        let leaders = bring_forward(&mut best, LEADERS);
        best[..leaders].iter_mut().for_each(|ranked| ranked.is_leader = true);
        add_passages(text, &weighted, &mut best[..leaders])?;
        if scope.nearness.is_some() {
            blend::blend(&mut best);
        }
        let total = best.len();
        let kept = bring_forward(&mut best, scope.depth.max(LEADERS));
        best.truncate(kept);
        best.sort_unstable_by_key(|ranked| ranked.is_leader);
        let followers = best.partition_point(|ranked| !ranked.is_leader);
        add_passages(text, &weighted, &mut best[..followers])?;
        let top = best.iter().map(|ranked| ranked.score).fold(1.0, f32::max);
        best.iter_mut().for_each(|ranked| ranked.score += top * ranked.exactness as f32);
        best.sort_unstable_by(by_score);

        let shown = weighted.into_iter().filter(|(clause, _)| clause.demand != Demand::Bonus);
        let terms = shown.flat_map(|(clause, _)| clause.spellings).flatten().map(|(_, term)| term).collect();
        Ok(Self { best, total, terms, corrections, known_words, query_weight })
    }
}

impl<'a> Scorer<'a> {
    pub fn new(text: &'a TextReader) -> Self {
        let frequencies = vec![0.0; text.document_limit()];
        Self { text, average_length: text.average_body_length(), frequencies, touched: Vec::new() }
    }

    /// The documents that match a clause, each with its weighted frequency.
    pub fn frequencies(&mut self, clause: &Clause) -> io::Result<Vec<(u32, f32)>> {
        self.gather(clause)?;
        let taken = |document: u32| (document, std::mem::take(&mut self.frequencies[document as usize]));
        Ok(self.touched.drain(..).map(taken).collect())
    }
    fn gather(&mut self, clause: &Clause) -> io::Result<()> {
        let Self { text, average_length, frequencies, touched } = self;
        for (sequence, field) in
            clause.spellings.iter().flat_map(|sequence| Field::ALL.map(|field| (sequence, field)))
        {
            let mut add = |document: u32, frequency: u32| {
                let length = if field == Field::Body {
                    1.0 - B + B * text.body_length(document) as f32 / *average_length
                } else {
                    1.0
                };
                let sum = &mut frequencies[document as usize];
                if *sum == 0.0 {
                    touched.push(document);
                }
                *sum += weight(field) * frequency as f32 / length;
            };
            if let [(_, term)] = &sequence[..] {
                text.frequencies(field, term, add)?;
            } else {
                let documents = holding_all(text, field, sequence)?;
                let starts = starts_of(text, field, sequence, &documents)?;
                documents
                    .iter()
                    .zip(starts)
                    .filter(|(_, starts)| !starts.is_empty())
                    .for_each(|(document, starts)| add(*document, starts.len() as u32));
            }
        }
        Ok(())
    }

    /// Moves what was gathered into the tallies, and gives the clause's weight.
    fn add_to(&mut self, tallies: &mut [Tally], demand: Demand, confidence: f32) -> f32 {
        let (all, holding) = (self.text.document_count() as f32, self.touched.len() as f32);
        // A word that no record holds weighs as much as the rarest that one does.
        let idf = confidence * (1.0 + (all - holding.max(1.0) + 0.5) / (holding.max(1.0) + 0.5)).ln();
        for document in self.touched.drain(..) {
            let frequency = std::mem::take(&mut self.frequencies[document as usize]);
            let tally = &mut tallies[document as usize];
            tally.score += idf * frequency * (K1 + 1.0) / (frequency + K1);
            tally.matched_weight += if demand.is_weighed() { idf } else { 0.0 };
            tally.required += u16::from(demand == Demand::Required);
            tally.is_hit |= demand != Demand::Bonus;
            tally.is_forbidden |= demand == Demand::Forbidden;
        }
        idf
    }
}

/// The documents that hold every term of `sequence`, wherever.
fn holding_all(text: &TextReader, field: Field, sequence: &Sequence) -> io::Result<Vec<u32>> {
    let mut common: Option<Vec<u32>> = None;
    for (_, term) in sequence {
        let mut kept = Vec::new();
        text.frequencies(field, term, |document, _| {
            if common.as_ref().is_none_or(|common| common.binary_search(&document).is_ok()) {
                kept.push(document);
            }
        })?;
        if common.insert(kept).is_empty() {
            break;
        }
    }
    Ok(common.unwrap_or_default())
}

/// For each of the sorted `documents`, the positions at which `sequence` starts.
pub(super) fn starts_of(
    text: &TextReader,
    field: Field,
    sequence: &Sequence,
    documents: &[u32],
) -> io::Result<Vec<Vec<u32>>> {
    let mut starts: Vec<Vec<u32>> = vec![Vec::new(); documents.len()];
    for (step, (distance, term)) in sequence.iter().enumerate() {
        let mut next = vec![Vec::new(); documents.len()];
        text.positions(field, term, documents, |at, positions| {
            let here = positions.iter().filter_map(|position| position.checked_sub(*distance));
            next[at] = here.filter(|start| step == 0 || starts[at].binary_search(start).is_ok()).collect();
        })?;
        starts = next;
    }
    Ok(starts)
}

fn add_passages(text: &TextReader, clauses: &[(Clause, f32)], leaders: &mut [Ranked]) -> io::Result<()> {
    if leaders.is_empty() {
        return Ok(());
    }
    leaders.sort_unstable_by_key(|ranked| ranked.document);
    let documents: Vec<u32> = leaders.iter().map(|ranked| ranked.document).collect();
    let best_in = |field: Field| -> io::Result<Vec<Option<Passage>>> {
        let mut occurrences: Vec<Vec<Occurrence>> = vec![Vec::new(); documents.len()];
        for (number, (clause, _)) in clauses.iter().enumerate() {
            for sequence in &clause.spellings {
                for (found, starts) in
                    occurrences.iter_mut().zip(starts_of(text, field, sequence, &documents)?)
                {
                    found.extend(starts.into_iter().map(|position| Occurrence { position, clause: number }));
                }
            }
        }
        occurrences.iter_mut().for_each(|found| found.sort_unstable());
        Ok(occurrences.iter().map(|found| passage::best(found, clauses)).collect())
    };
    // A title is a passage too.
    for ((ranked, body), title) in leaders.iter_mut().zip(best_in(Field::Body)?).zip(best_in(Field::Title)?) {
        ranked.score += f32::from(ranked.is_leader)
            * ranked.kind_weight
            * body.iter().chain(&title).map(|best| best.score).sum::<f32>();
        ranked.passage = body.map(|best| best.heart);
    }

    Ok(())
}

/// Adds the terms that a `prefix*` stands for: the commonest, where there are very many.
fn expand_prefix(text: &TextReader, clause: &mut Clause) -> io::Result<()> {
    let Some(prefix) = &clause.prefix else { return Ok(()) };
    let mut counts: foldhash::HashMap<String, u32> = foldhash::HashMap::default();
    text.terms_from(prefix, |term, documents| *counts.entry(term.to_owned()).or_default() += documents)?;
    let mut terms: Vec<(String, u32)> = counts.into_iter().collect();
    terms.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    terms.into_iter().take(MAX_PREFIX_TERMS).for_each(|(term, _)| clause.add_spelling(term));
    Ok(())
}

/// Adds the ways in which some record writes the word as two.
fn expand_compound(text: &TextReader, clause: &mut Clause) -> io::Result<()> {
    for split in clause.splits() {
        if !text.knows(&split[0].1)? || !text.knows(&split[1].1)? || clause.spellings.contains(&split) {
            continue;
        }
        for field in Field::ALL {
            let documents = holding_all(text, field, &split)?;
            if starts_of(text, field, &split, &documents)?.iter().any(|starts| !starts.is_empty()) {
                clause.spellings.push(split);
                break;
            }
        }
    }
    Ok(())
}

/// `word` with one of its last letters dropped, added, changed or swapped with the next.
fn one_slip_away(word: &str) -> Vec<String> {
    let mut words = Vec::new();
    for at in word.len().saturating_sub(8).max(4)..word.len() {
        let (start, letter, rest) = (&word[..at], &word[at..=at], &word[at + 1..]);
        words.push(format!("{start}{rest}"));
        if !rest.is_empty() {
            words.push(format!("{start}{}{letter}{}", &rest[..1], &rest[1..]));
        }
        for other in 'a'..='z' {
            words.extend([format!("{start}{other}{rest}"), format!("{start}{other}{letter}{rest}")]);
        }
    }
    words
}

/// The term that a misspelt word most likely meant: the nearest, then the commonest. People
/// seldom get the first letter wrong, except by swapping it with the second. With it comes the key
/// of a record that has it.
fn nearest_term(text: &TextReader, word: &str) -> io::Result<Option<(String, i64)>> {
    let allowed = if word.len() < 8 { 1 } else { 2 };
    let stemmed = stem(word);
    // A slip can keep the stemmer from seeing an ending, so slips are also undone before stemming.
    let repaired: foldhash::HashSet<String> = one_slip_away(word).iter().map(|word| stem(word)).collect();
    let mut near: Vec<(usize, std::cmp::Reverse<u32>, String)> = Vec::new();
    for start in [word[..1].to_owned(), format!("{}{}", &word[1..2], &word[..1])] {
        text.terms_from(&start, |term, documents| {
            let distances = [word, &stemmed]
                .into_iter()
                .filter(|form| form.len().abs_diff(term.len()) <= allowed)
                .map(|form| strsim::osa_distance(form, term));
            let distance = distances.chain(repaired.contains(term).then_some(1)).min();
            if let Some(distance) = distance.filter(|distance| {
                *distance <= allowed
                    && term.len() > 2 * distance + 1
                    && term.bytes().all(|byte| byte.is_ascii_lowercase())
            }) {
                near.push((distance, std::cmp::Reverse(documents), term.to_owned()));
            }
        })?;
    }
    near.sort_unstable();
    for (.., term) in near {
        // The dictionary keeps the terms of deleted documents until their segment is merged.
        let mut holder = None;
        for field in Field::ALL {
            text.frequencies(field, &term, |document, _| holder = holder.or(Some(document)))?;
        }
        if let Some(document) = holder {
            return Ok(Some((term, text.record_of(document).0)));
        }
    }
    Ok(None)
}
