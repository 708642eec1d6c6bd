//! The one ranking of notes: by relation, by relevance, by kind and by age.

use jiff::Timestamp;

use super::Sources;
use super::item::{Item, Part};
use super::lineage::{Kin, Relative};
use crate::Result;
use crate::index::references::the_one;
use crate::index::{Entry, Index, Mark, SearchableText};
use crate::record::name::fold;
use crate::record::text::{clip, some_of};
use crate::record::{Kind, Note, Relation};
use crate::search::{Freshness, Topic, links, recall};
use crate::store::patterns::Pattern;

/// What each relation is worth at its closest. Relevance adds up to [`RELEVANCE`].
const PINNED: f32 = 4.0;
const ADDRESSED: f32 = 4.0;
const ORIGIN: f32 = 2.5;
const FILE: f32 = 2.0;
const MENTION: f32 = 1.0;
const RELEVANCE: f32 = 3.0;
const BINDING_KIND: f32 = 1.0;
const NEW: f32 = 0.3;
const BINDING_KINDS: &str =
    "decision rule constraint convention trap pitfall gotcha warning adr 결정 규칙 제약 함정 주의";
/// A note that shares fewer rare words with the work isn't fully relevant, even if none shares more.
const RELEVANT: f32 = 3.0;
const MAX_RESEMBLING: usize = 3;
/// Of how many of the nearest tasks the notes are looked up.
const MAX_RELATIVES: usize = 40;
const MAX_SUCCESSORS: usize = 16;

#[derive(Clone)]
pub struct RankedNote {
    pub note: Entry,
    /// Its closest relation.
    pub reason: String,
    relation: f32,
    score: f32,
}

/// Notes as they are found, each once.
pub struct Shortlist<'a> {
    sources: &'a Sources<'a>,
    notes: foldhash::HashMap<i64, RankedNote>,
}

impl<'a> Shortlist<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, notes: foldhash::HashMap::default() }
    }

    fn add(&mut self, note: Entry, relation: f32, reason: String) {
        if note.archived {
            return;
        }
        let known = self.notes.entry(note.key).or_insert(RankedNote {
            note,
            reason: String::new(),
            relation: -1.0,
            score: 0.0,
        });
        // A second relation confirms the first, and is no second reason.
        known.score += relation / 4.0;
        if relation > known.relation {
            (known.relation, known.reason) = (relation, reason);
        }
    }

    pub fn add_pinned(&mut self) -> Result<()> {
        let pinned = self.sources.index.marked(Kind::Note, Mark::Pinned)?;
        // Where many are pinned, that mustn't crowd out those of the work.
        let worth = PINNED * (4.0 / pinned.len() as f32).clamp(0.4, 1.0);
        pinned.into_iter().for_each(|note| self.add(note, worth, "pinned".to_owned()));
        Ok(())
    }

    pub fn add_related_to(&mut self, lineage: &[Relative]) -> Result<()> {
        let index = self.sources.index;
        for Relative { task, kin } in lineage.iter().take(MAX_RELATIVES) {
            let is_near = matches!(kin, Kin::Own | Kin::Ancestor);
            let addressed = if is_near { ADDRESSED } else { ORIGIN };
            let mut add = |note: Entry, worth: f32, how: &str| {
                self.add(note, worth * kin.closeness(), format!("{how} {}", task.id()))
            };
            for (relation, worth, how) in
                [(Relation::Origin, ORIGIN, "found in"), (Relation::AppliesTo, addressed, "applies to")]
            {
                index
                    .pointing_at::<Note>(relation, task)?
                    .iter()
                    .for_each(|note| add(note.to_any(), worth, how));
            }
            if !is_near && *kin != Kin::Dependency(1) {
                continue;
            }
            let any = task.to_any();
            let leads_only_to = |source: &Entry, edge| {
                links::follow(index, &source.path, edge).map(|(_, found)| the_one(found))
            };
            for (note, edge) in index.edges_towards(&[Kind::Note], Relation::Link, &any)? {
                if leads_only_to(&note, edge)?.is_some_and(|found| found.key == task.key) {
                    add(note, ORIGIN, "links to");
                }
            }
            for edge in index.edges_from(&any)?.into_iter().filter(|edge| edge.relation == Relation::Link) {
                if let Some(note) = leads_only_to(&any, edge)?.filter(|found| found.kind == Kind::Note) {
                    add(note, addressed, "linked from");
                }
            }
        }
        Ok(())
    }

    /// Those whose `files` concern one of `patterns`.
    pub fn add_about(&mut self, patterns: &[String]) -> Result<()> {
        let ours: Vec<Pattern> = patterns.iter().filter_map(|typed| Pattern::new(typed).ok()).collect();
        for note in if ours.is_empty() {
            Vec::new()
        } else {
            self.sources.index.marked(Kind::Note, Mark::HasFiles)?
        } {
            let worth =
                |typed: &String| ours.iter().filter_map(|own| closeness(typed, own)).max_by(f32::total_cmp);
            let closest = note
                .files
                .iter()
                .filter_map(|typed| Some((worth(typed)?, typed)))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((closeness, reason)) =
                closest.map(|(closeness, typed)| (closeness, format!("about {typed}")))
            {
                self.add(note, FILE * closeness, reason);
            }
        }
        Ok(())
    }

    pub fn add_naming(&mut self, path: &str) -> Result<()> {
        let index = self.sources.index;
        for note in index.by_keys(&recall::notes_naming(index, path).unwrap_or_default())? {
            // The index has its words, and not the marks between them.
            if SearchableText::read(index.layout(), &note.path).body().contains(path) {
                self.add(note, MENTION, format!("names {path}"));
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.notes.is_empty()
    }

    /// The best first. With `resembling`, the id of a task, notes that only resemble it join them.
    pub fn ranked(mut self, topic: &Topic, resembling: Option<&str>) -> Result<Vec<RankedNote>> {
        let (index, now) = (self.sources.index, self.sources.now);
        let compare = if resembling.is_some() { recall::resemblance } else { recall::relevance };
        if let Some(id) = resembling {
            for note in recall::clearly_about(index, &[Kind::Note], topic, MAX_RESEMBLING)? {
                self.add(note, 0.0, format!("resembles {id}"));
            }
        }
        // The text may be locked while it is first indexed, and relations say enough meanwhile.
        let relevance =
            if self.notes.len() > 1 { compare(index, topic).unwrap_or_default() } else { Default::default() };
        let relevance_of = |key: &i64| relevance.get(key).copied().unwrap_or(0.0);
        let best = self.notes.keys().map(relevance_of).fold(RELEVANT, f32::max);
        let mut ranked = Vec::from_iter(self.notes.into_values());
        for one in &mut ranked {
            let kind = one.note.as_note().and_then(|note| note.kind.as_ref());
            let binds = kind
                .into_iter()
                .chain(&one.note.tags)
                .any(|kind| BINDING_KINDS.split(' ').any(|known| known == fold(kind)));
            one.score += one.relation * 0.75
                + RELEVANCE * relevance_of(&one.note.key) / best
                + BINDING_KIND * f32::from(binds)
                + NEW * newness(written(&one.note), now);
        }
        ranked.sort_by(|a, b| {
            let by_age = || written(&b.note).cmp(&written(&a.note));
            b.score.total_cmp(&a.score).then_with(by_age).then_with(|| a.note.title.cmp(&b.note.title))
        });
        Ok(ranked)
    }
}

/// How much a note's pattern has to say about ours: all if it is the same, less the wider it is.
pub fn closeness(typed: &str, ours: &Pattern) -> Option<f32> {
    let theirs = Pattern::if_near(typed, ours.base())?;
    let depth = |pattern: &Pattern| pattern.base().split_terminator('/').count() as f32;
    let is_related = theirs.overlaps(ours) || theirs.concerns(ours.as_str());
    is_related.then(|| 1.0 / (1.0 + (depth(&theirs) - depth(ours)).abs()))
}

/// A clone gives every file the same time, so what a note says of itself comes first.
fn written(note: &Entry) -> Timestamp {
    note.created.map_or(note.modified, |when| when.start(&jiff::tz::TimeZone::UTC))
}

/// 1 today, and half of that after a season.
fn newness(time: Timestamp, now: Timestamp) -> f32 {
    90.0 / (90.0 + now.duration_since(time).as_hours().max(0) as f32 / 24.0)
}

impl RankedNote {
    pub fn found(note: Entry, reason: &str) -> Self {
        Self { note, reason: reason.to_owned(), relation: 0.0, score: 0.0 }
    }

    /// Itself, or the latest note that replaces it.
    pub fn current(self, index: &Index) -> Result<Self> {
        let mut latest = self.note.clone();
        for _ in 0..MAX_SUCCESSORS {
            let successors = index.pointing_at::<Note>(Relation::Supersedes, &latest)?;
            let Some(next) = successors.into_iter().find(|next| next.key != latest.key) else { break };
            latest = next.to_any();
        }
        if latest.key == self.note.key {
            return Ok(self);
        }
        let reasons = [format!("replaces {}", self.note.id()), self.reason];
        Ok(Self { reason: reasons.join(", ").trim_end_matches(", ").to_owned(), note: latest, ..self })
    }

    pub fn to_item(&self, sources: &Sources<'_>) -> Result<Item> {
        let freshness = Freshness::of(sources.index, sources.coverage, &self.note)?;
        let kind = self.note.as_note().and_then(|note| note.kind.clone());
        let doubt = freshness
            .stale
            .then(|| format!("possibly outdated: {} changed", some_of(&freshness.stale_files, 1)));
        let facts: Vec<String> = [doubt, kind, Some(self.reason.clone())]
            .into_iter()
            .flatten()
            .filter(|fact| !fact.is_empty())
            .collect();
        Ok(Item { source: clip(&facts.join("; "), 160).into_owned(), ..self.to_bare_item(sources.index) })
    }

    /// With nothing said about it.
    pub fn to_bare_item(&self, index: &Index) -> Item {
        Item::new(Part::Note, &self.note, "", SearchableText::read(index.layout(), &self.note.path).body())
    }
}

/// The first `most` of `ranked` that are still current, aren't archived and that `is_wanted` accepts, and how many follow them.
pub fn first_current(
    index: &Index,
    ranked: Vec<RankedNote>,
    most: usize,
    is_wanted: impl Fn(&Entry) -> bool,
) -> Result<(Vec<RankedNote>, usize)> {
    let (mut first, mut seen) = (Vec::new(), foldhash::HashSet::default());
    let mut rest = ranked.into_iter();
    while first.len() < most
        && let Some(one) = rest.next()
    {
        let one = one.current(index)?;
        if seen.insert(one.note.key) && !one.note.archived && is_wanted(&one.note) {
            first.push(one);
        }
    }
    Ok((first, rest.filter(|one| !seen.contains(&one.note.key) && is_wanted(&one.note)).count()))
}
