//! Which records bear on a topic: how much, for a ranking, and whether clearly, for a prompt.

use std::collections::BTreeSet;
use std::io;

use super::blend;
use super::ranking::{Scorer, starts_of};
use super::topic::Topic;
use crate::Result;
use crate::index::letters::is_hangul;
use crate::index::{Effort, Entry, Field, Index, Nearness, TextReader};
use crate::record::Kind;

/// Words are weighed as if the workspace had this many more records, about other things. That makes
/// one threshold fit twenty notes and twenty thousand.
const UNRELATED_RECORDS: f32 = 2000.0;
/// A word in more than this share of them says nothing.
const EVERYWHERE: f32 = 0.15;
const EVERYDAY_WEIGHT: f32 = 0.4;
/// BM25's k1. It is lower than a search's, since a short note says each thing once.
const SATURATION: f32 = 0.8;
/// A request is looked for in each stretch of this many words, so that chat around it costs nothing.
const STRETCH: usize = 10;
/// A stretch counts as having this many more rare words, so that a few words must match the better.
const DOUBT: f32 = 3.0;
/// Each further stretch is another chance of an accident.
const DOUBT_OF_STRETCHES: f32 = 0.3;
/// The share of a stretch that a record must explain.
const CLEARLY: f32 = 0.5;
/// So many of the records that explain half of that get a closer look.
const LEADERS: usize = 16;
/// A word is rare if at most so many records have it.
const RARE: usize = 2;
/// The weight of the telling words of a terse prompt: two rare ones and a commoner.
const TERSE: f32 = 2.5;

/// At this closeness, meaning neither adds to a record's share nor takes from it.
const NEUTRAL: f32 = 0.62;
const MEANING_WEIGHT: f32 = 3.0;
/// No words can speak for a record in another script, so its meaning counts for more.
const MEANING_WEIGHT_ACROSS_SCRIPTS: f32 = 5.0;
/// How many rare words it is worth to say the same in other words.
const WORDS_FOR_SAMENESS: f32 = 15.0;

/// One word of a topic in the index.
struct Matches {
    /// From 0, for a word that is everywhere, to 1.
    weight: f32,
    is_telling: bool,
    /// The documents that have it, each with how strongly.
    documents: Vec<(u32, f32)>,
}

fn look_up(text: &TextReader, topic: &Topic) -> io::Result<Vec<Matches>> {
    let all = text.document_count() as f32 + UNRELATED_RECORDS;
    let rarity = |holding: usize| ((all + 1.0) / (holding.max(1) as f32 + 0.5)).ln();
    let (mut scorer, mut found) = (Scorer::new(text), Vec::new());
    for word in &topic.words {
        // It would weigh little, and cost the most to look up.
        if !word.is_identifier && text.bodies_with(&word.clause.spellings[0][0].1)? as f32 > all * EVERYWHERE
        {
            found.push(Matches { weight: 0.0, is_telling: false, documents: Vec::new() });
            continue;
        }
        let mut documents = scorer.frequencies(&word.clause)?;
        for (_, frequency) in &mut documents {
            *frequency *= (SATURATION + 1.0) / (*frequency + SATURATION);
        }
        let factor = match (word.is_everyday, word.is_tail && documents.is_empty()) {
            (_, true) => 0.0,
            (true, _) => EVERYDAY_WEIGHT,
            // A Korean verb has too many forms for a list of everyday ones.
            _ if documents.is_empty() && word.clause.spellings[0][0].1.starts_with(is_hangul) => {
                EVERYDAY_WEIGHT
            }
            _ => 1.0,
        };
        let weight = factor * rarity(documents.len()) / rarity(1);
        found.push(Matches { weight, is_telling: !word.is_everyday, documents });
    }
    Ok(found)
}

/// Sums of weights by document, which can be used again without being cleared whole.
struct Sums {
    /// Each document's sum, and how many telling words it has.
    all: Vec<(f32, u16)>,
    touched: Vec<u32>,
}

impl Sums {
    fn new(text: &TextReader) -> Self {
        Self { all: vec![(0.0, 0); text.document_limit()], touched: Vec::new() }
    }

    /// Each document that has two of the telling `words`, with its score.
    fn of<'a>(&mut self, words: impl Iterator<Item = &'a Matches>) -> Vec<(u32, f32)> {
        for word in words {
            for &(document, strength) in &word.documents {
                let (sum, telling) = &mut self.all[document as usize];
                if *sum == 0.0 {
                    self.touched.push(document);
                }
                *sum += word.weight * strength;
                *telling += u16::from(word.is_telling);
            }
        }
        let taken = |document: u32| {
            let (sum, telling) = std::mem::take(&mut self.all[document as usize]);
            (telling > 1).then_some((document, sum))
        };
        self.touched.drain(..).filter_map(taken).collect()
    }
}

/// For the keys of the notes that share words with `topic`, about how many rare words they share.
pub fn relevance(index: &Index, topic: &Topic) -> Result<foldhash::HashMap<i64, f32>> {
    if topic.words.is_empty() || index.count(Kind::Note)? == 0 {
        return Ok(foldhash::HashMap::default());
    }
    index.with_text(&[Kind::Note], |text| {
        let scores = Sums::new(text).of(look_up(text, topic)?.iter());
        let of_note = |(document, score): (u32, f32)| {
            let (key, kind) = text.record_of(document);
            (kind == Kind::Note).then_some((key, score))
        };
        Ok(scores.into_iter().filter_map(of_note).collect())
    })
}

/// The same, where a note that is near in meaning counts as if it shared words.
pub fn resemblance(index: &Index, topic: &Topic) -> Result<foldhash::HashMap<i64, f32>> {
    let mut scores = relevance(index, topic)?;
    for (key, near) in nearness(index, &[Kind::Note], topic, Effort::ASIDE).records {
        if blend::sameness(near) > 0.0 {
            let score = scores.entry(key).or_default();
            *score = score.max(WORDS_FOR_SAMENESS * blend::sameness(near));
        }
    }
    Ok(scores)
}

fn nearness(index: &Index, kinds: &[Kind], topic: &Topic, effort: Effort) -> Nearness {
    blend::nearness(index, kinds, &topic.opening, effort).0.unwrap_or_default()
}

/// Adds to each record's best share what its meaning says, or takes from it.
fn with_meaning(shares: Vec<(i64, f32)>, nearness: Nearness, topic: &Topic) -> foldhash::HashMap<i64, f32> {
    let mut best: foldhash::HashMap<i64, f32> = foldhash::HashMap::default();
    for (key, share) in shares {
        best.entry(key).and_modify(|best| *best = best.max(share)).or_insert(share);
    }
    // Chat around a request blurs its meaning, so that may speak against the words of one sentence only.
    let least = if topic.sentences.len() > 1 { 0.0 } else { f32::MIN };
    for (key, near) in nearness.records {
        let weight = if near.is_in_other_script { MEANING_WEIGHT_ACROSS_SCRIPTS } else { MEANING_WEIGHT };
        let gain = (weight * (near.closeness - NEUTRAL)).max(least);
        if gain >= CLEARLY || best.contains_key(&key) {
            *best.entry(key).or_default() += gain;
        }
    }
    best
}

/// The few records of `kinds` that clearly bear on `topic`, the best first. Usually there are none.
pub fn clearly_about(index: &Index, kinds: &[Kind], topic: &Topic, most: usize) -> Result<Vec<Entry>> {
    let stretches = stretches(topic);
    let mut records = 0;
    for kind in kinds.iter().filter(|_| topic.telling_words() > 0) {
        records += index.count(*kind)?;
    }
    if records == 0 {
        return Ok(Vec::new());
    }
    let archived = index.archived_keys(kinds)?;
    let (shares, named) = index.with_text(kinds, |text| {
        let (words, mut sums, mut found) = (look_up(text, topic)?, Sums::new(text), Vec::new());
        for stretch in &stretches {
            let own = stretch.iter().map(|place| &words[*place]);
            let doubt = DOUBT + DOUBT_OF_STRETCHES * (stretches.len() as f32).ln();
            let whole = own.clone().map(|word| word.weight).sum::<f32>() + doubt;
            let leading = sums.of(own).into_iter().filter(|(_, sum)| sum / whole >= CLEARLY / 2.0);
            found.extend(leading.map(|(document, sum)| Leader { document, stretch, sum, whole }));
        }
        found.retain(|leader| {
            let (key, kind) = text.record_of(leader.document);
            kinds.contains(&kind) && !archived.contains(&key)
        });
        found.sort_unstable_by(|a, b| b.share().total_cmp(&a.share()));
        found.truncate(LEADERS);
        add_neighbours(text, topic, &words, &mut found)?;
        let shares = found.iter().map(|leader| (text.record_of(leader.document).0, leader.share()));
        let named =
            named_by_one_word(text, topic, &words)?.into_iter().map(|document| text.record_of(document));
        let named = named.filter(|(_, kind)| kinds.contains(kind)).map(|(key, _)| key);
        Ok((Vec::from_iter(shares), Vec::from_iter(named)))
    })?;

    // One word is too little to have a meaning of its own.
    let nearness = if stretches.is_empty() {
        Nearness::default()
    } else {
        nearness(index, kinds, topic, Effort::PROMPT)
    };
    let mut found = with_meaning(shares, nearness, topic);
    for key in named {
        let share = found.entry(key).or_default();
        *share = share.max(CLEARLY);
    }
    let mut found = Vec::from_iter(found);
    found.retain(|(key, share)| *share >= CLEARLY && !archived.contains(key));
    found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    let best = found.into_iter();
    best.take(most).filter_map(|(key, _)| index.by_key(key).transpose()).collect()
}

/// One rare word is enough for a note if it is a name from code, or if the prompt has hardly another
/// and it is in the note's title.
fn named_by_one_word(text: &TextReader, topic: &Topic, words: &[Matches]) -> io::Result<Vec<u32>> {
    let is_terse = words.iter().filter(|word| word.is_telling).map(|word| word.weight).sum::<f32>() <= TERSE;
    let mut found = Vec::new();
    for (word, matches) in topic.words.iter().zip(words) {
        if word.is_everyday || word.is_tail || matches.documents.len() > RARE {
            continue;
        }
        if word.is_identifier {
            found.extend(matches.documents.iter().map(|(document, _)| *document));
        } else if is_terse {
            text.frequencies(Field::Title, &word.clause.spellings[0][0].1, |document, _| {
                found.push(document)
            })?;
        }
    }
    found.retain(|document| text.record_of(*document).1 == Kind::Note);
    Ok(found)
}

/// One document against one stretch.
struct Leader<'a> {
    document: u32,
    stretch: &'a [usize],
    sum: f32,
    whole: f32,
}

impl Leader<'_> {
    fn share(&self) -> f32 {
        self.sum / self.whole
    }
}

/// Two words that stand together both in the stretch and in the record count as a third.
fn add_neighbours(
    text: &TextReader,
    topic: &Topic,
    words: &[Matches],
    leaders: &mut [Leader<'_>],
) -> io::Result<()> {
    const FIELDS: [Field; 2] = [Field::Title, Field::Body];
    let documents = Vec::from_iter(BTreeSet::from_iter(leaders.iter().map(|leader| leader.document)));
    let mut positions = foldhash::HashMap::default();
    for place in BTreeSet::from_iter(leaders.iter().flat_map(|leader| leader.stretch))
        .into_iter()
        .filter(|place| words[**place].weight > 0.0)
    {
        for (number, field) in FIELDS.into_iter().enumerate() {
            positions.insert(
                (*place, number),
                starts_of(text, field, &topic.words[*place].clause.spellings[0], &documents)?,
            );
        }
    }
    for leader in leaders {
        let at = documents.partition_point(|document| *document < leader.document);
        for pair in
            leader.stretch.windows(2).filter(|pair| pair.iter().all(|place| words[*place].weight > 0.0))
        {
            // Each syllable of Korean has a position, its particles' too.
            let reach = if topic.words[pair[0]].clause.spellings[0][0].1.is_ascii() { 2 } else { 4 };
            let are_together = |field: usize| {
                let [first, second] = [pair[0], pair[1]].map(|place| &positions[&(place, field)][at]);
                let nearest =
                    |position: u32| second.get(second.partition_point(|other| other + reach < position));
                first
                    .iter()
                    .any(|position| nearest(*position).is_some_and(|other| *other <= position + reach))
            };
            if (0..FIELDS.len()).any(are_together) {
                leader.sum += words[pair[0]].weight.min(words[pair[1]].weight);
            }
        }
    }
    Ok(())
}

/// Each sentence, or the overlapping parts of a long one, if it has two telling words.
fn stretches(topic: &Topic) -> Vec<&[usize]> {
    let mut all = Vec::new();
    for sentence in &topic.sentences {
        let starts = (0..sentence.len().saturating_sub(STRETCH / 2).max(1)).step_by(STRETCH / 2);
        all.extend(starts.map(|start| &sentence[start..sentence.len().min(start + STRETCH)]));
    }
    all.retain(|stretch| stretch.iter().filter(|place| !topic.words[**place].is_everyday).count() > 1);
    all
}

/// The keys of the notes whose text names the file at `path`. If many do, it says nothing of any.
pub fn notes_naming(index: &Index, path: &str) -> Result<Vec<i64>> {
    const MOST: usize = 8;
    let query = super::Query::parse(&format!("\"{}\"", path.replace('"', " ")), |_, _| false);
    let is_distinct = |clause: &&super::query::Clause| clause.spellings[0].len() > 1;
    let Some(clause) = query.clauses.first().filter(is_distinct) else { return Ok(Vec::new()) };
    let keys: Vec<i64> = index.with_text(&[Kind::Note], |text| {
        let records =
            Scorer::new(text).frequencies(clause)?.into_iter().map(|(document, _)| text.record_of(document));
        Ok(records.filter(|(_, kind)| *kind == Kind::Note).map(|(key, _)| key).collect())
    })?;
    Ok(if keys.len() > MOST { Vec::new() } else { keys })
}
