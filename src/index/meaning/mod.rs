//! The vectors of the records' passages: keeping them level with the records, and finding the nearest.

mod cache;
mod passages;
mod script;
mod table;

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::database::{Counters, collect};
use super::{Index, SearchableText};
use crate::model::{Model, Priority, Vector, remote};
use crate::record::Kind;
use crate::{Error, Progress, Result};
use cache::Cache;
use passages::Passage;
use script::Script;
use table::{Embedded, Table, Version};

/// How many records are embedded before the table is written, and how many passages before the
/// cache is. No more than the second is lost to an interruption.
const RECORDS_AT_ONCE: usize = 64;
const PASSAGES_AT_ONCE: usize = 256;

/// The model puts a text about this much nearer to another in its own language than to a translation.
const LANGUAGE_GAP: f32 = 0.04;

/// What a question may spend, most of it on the records that have changed since the last one.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many it looks at, from the latest. Their vectors may be in the cache.
    records: usize,
    /// How many passages it embeds.
    passages: usize,
    /// Whether what it doesn't get to is left to `sync` and the watcher, and not to the next question.
    gives_up: bool,
    /// With more passages than this to compare, it goes without meaning.
    sweep: usize,
}

impl Effort {
    pub const SEARCH: Self = Self { records: 256, passages: 48, gives_up: true, sweep: usize::MAX };
    /// For what nobody asked for, such as a briefing's notes.
    pub const ASIDE: Self = Self { records: 4, passages: 6, gives_up: false, sweep: usize::MAX };
    /// Every prompt waits for its hook, which has 10 ms.
    pub const PROMPT: Self = Self { sweep: 20_000, ..Self::ASIDE };
}

/// A record's passage that is nearest to a question.
#[derive(Debug, Clone, Copy)]
pub struct Near {
    /// The cosine, made comparable across scripts.
    pub closeness: f32,
    /// Where it starts in the body.
    pub offset: usize,
    pub is_in_other_script: bool,
}

impl Near {
    fn new(cosine: f32, offset: usize, is_in_other_script: bool) -> Self {
        let gap = if is_in_other_script { LANGUAGE_GAP } else { 0.0 };
        Self { closeness: cosine + gap, offset, is_in_other_script }
    }
}

/// A record, cut for the model.
struct Cut {
    version: Version,
    script: Script,
    passages: Vec<Passage>,
}

#[derive(Default)]
pub struct Nearness {
    /// By the key of each record that has its vectors.
    pub records: foldhash::HashMap<i64, Near>,
    /// How many have none yet.
    pub outstanding: usize,
}

impl Nearness {
    /// The model finds texts in some languages near to everything. Where the records in another
    /// script are nearer on the whole, those in the question's own are raised to nearly their level.
    fn even_out(&mut self) {
        const FEWEST: usize = 5;
        const LEFT_OVER: f32 = 0.015;
        const MOST: f32 = 0.06;
        let mean = |is_other: bool| {
            let group = self.records.values().filter(|near| near.is_in_other_script == is_other);
            let (count, sum) =
                group.fold((0, 0.0), |(count, sum), near| (count + 1, sum + f64::from(near.closeness)));
            (count >= FEWEST).then(|| (sum / count as f64) as f32)
        };
        let Some((own, other)) = mean(false).zip(mean(true)) else { return };
        let rise = (other - own - LEFT_OVER).clamp(0.0, MOST);
        self.records
            .values_mut()
            .filter(|near| !near.is_in_other_script)
            .for_each(|near| near.closeness += rise);
    }
}

pub struct Meaning<'a> {
    index: &'a Index,
    model: Arc<Model>,
    model_folder: &'a Path,
    /// That of the index, which the tables go with.
    folder: PathBuf,
}

impl Index {
    /// `None` without a model, or with an index that is only in memory.
    pub fn meaning(&self) -> Result<Option<Meaning<'_>>> {
        let Some(model_folder) = &self.layout().model_folder else { return Ok(None) };
        let Some(model) = Model::open(model_folder).map_err(unusable)? else { return Ok(None) };
        let folder = self.database().folder.clone();
        Ok(folder.map(|folder| Meaning { index: self, model, model_folder, folder }))
    }

    /// Embeds all that is outstanding, and gives the number of passages that were new. `None` without a model.
    pub fn embed_backlog(&self, priority: Priority, progress: &dyn Progress) -> Result<Option<usize>> {
        let embed = || self.meaning()?.map(|meaning| meaning.embed_backlog(priority, progress)).transpose();
        // The index may have been replaced meanwhile, and the folder of the tables with it.
        embed().or_else(|_| embed())
    }

    /// Sorted.
    fn versions(&self, kind: Kind) -> Result<Vec<Version>> {
        let sql = "SELECT change, id FROM records WHERE kind = ? ORDER BY change, id";
        self.run(&[kind], |database| {
            collect(&database.connection, sql, [kind as i64], |row| {
                Ok(Version { change: row.get(0)?, key: row.get(1)? })
            })
        })
    }
}

impl Meaning<'_> {
    pub fn nearest(&self, kinds: &[Kind], question: &str, effort: Effort) -> Result<Nearness> {
        let (mut nearness, mut tables) = (Nearness::default(), Vec::new());
        for kind in kinds {
            let (table, outstanding) = self.caught_up(*kind, effort)?;
            nearness.outstanding += outstanding;
            tables.push(table);
        }
        if !(1..=effort.sweep).contains(&tables.iter().map(Table::passages).sum()) {
            return Ok(nearness);
        }
        let (vector, script) = (self.embed_question(question)?, Script::of(question));
        for table in &tables {
            nearness.records.reserve(table.len());
            nearness.records.extend(table.nearest(&vector, script));
        }
        nearness.even_out();
        Ok(nearness)
    }

    /// The table without what is outdated, and how many records it lacks.
    fn caught_up(&self, kind: Kind, effort: Effort) -> Result<(Table, usize)> {
        let counters = self.index.run(&[kind], |database| Counters::load(&database.connection))?;
        let mut table = self.table(kind);
        if table.is_complete_at(counters.changes[kind as usize])
            && table.len() == counters.records[kind as usize]
        {
            return Ok((table, 0));
        }
        let current = self.index.versions(kind)?;
        let mut missing = table.compare(&current);
        if self.embed_just_saved(&mut table, &missing, &current, effort)? {
            missing = table.compare(&current);
        }
        Ok((table, missing.len()))
    }

    /// Loads the model now, which the first question would have to.
    pub fn warm_up(&self) -> Result<()> {
        if self.model.is_loaded() { Ok(()) } else { self.model.embed("").map(drop).map_err(unusable) }
    }

    fn embed_backlog(&self, priority: Priority, progress: &dyn Progress) -> Result<usize> {
        let mut outstanding = 0;
        for kind in Kind::ALL {
            outstanding += self.table(kind).compare(&self.index.versions(kind)?).len();
        }
        progress.begin("Embedding", Some(outstanding));
        let embedded = Kind::ALL.into_iter().map(|kind| self.embed_kind(kind, priority, progress)).sum();
        progress.end();
        embedded
    }

    fn embed_kind(&self, kind: Kind, priority: Priority, progress: &dyn Progress) -> Result<usize> {
        let mut embedded = 0;
        while !progress.is_cancelled() {
            let (mut table, current) = (self.table(kind), self.index.versions(kind)?);
            let mut missing = table.compare(&current);
            if missing.is_empty() {
                break;
            }
            // The watcher starts from the latest and `sync` from the other end, so neither repeats the other.
            if priority == Priority::Low {
                missing.reverse();
            }
            missing.truncate(RECORDS_AT_ONCE);
            let (records, count) = self.embed(self.passages_of(&missing)?, usize::MAX, priority)?;
            if records.is_empty() {
                break;
            }
            self.add(&mut table, &records, &current, 0)?;
            missing.iter().for_each(|_| progress.advance());
            embedded += count;
        }
        Ok(embedded)
    }

    /// Says whether the table has changed.
    fn embed_just_saved(
        &self,
        table: &mut Table,
        missing: &[Version],
        current: &[Version],
        effort: Effort,
    ) -> Result<bool> {
        let mut fresh: Vec<Version> =
            missing.iter().copied().filter(|new| new.change > table.tried()).collect();
        let Some(latest) = fresh.last().map(|last| last.change) else { return Ok(false) };
        if fresh.len() > effort.records && !effort.gives_up {
            return Ok(false);
        }
        let modified = self.modified(&fresh)?;
        fresh.sort_by_key(|version| Reverse((modified.get(&version.key), version.change)));
        fresh.truncate(effort.records);
        let (records, _) = self.embed(self.passages_of(&fresh)?, effort.passages, Priority::Normal)?;
        if records.is_empty() && !effort.gives_up {
            return Ok(false);
        }
        self.add(table, &records, current, if effort.gives_up { latest } else { 0 })?;
        Ok(true)
    }

    fn modified(&self, versions: &[Version]) -> Result<foldhash::HashMap<i64, i64>> {
        let sql = "SELECT modified FROM records WHERE id = ?";
        self.index.run(&[], |database| {
            let mut times = foldhash::HashMap::default();
            for Version { key, .. } in versions {
                times.extend(collect(&database.connection, sql, [key], |row| {
                    Ok((*key, row.get::<_, i64>(0)?))
                })?);
            }
            Ok(times)
        })
    }

    fn passages_of(&self, versions: &[Version]) -> Result<Vec<Cut>> {
        let mut records = Vec::new();
        for version in versions {
            if let Some(entry) = self.index.by_key(version.key)? {
                let text = SearchableText::read(self.index.layout(), &entry.path);
                let script =
                    Script::of(if text.body().trim().is_empty() { &entry.title } else { text.body() });
                records.push(Cut { version: *version, script, passages: passages::of(&entry, &text) });
            }
        }
        Ok(records)
    }

    /// The records whose vectors can be had by embedding at most `limit` passages, and how many that took.
    fn embed(
        &self,
        mut records: Vec<Cut>,
        limit: usize,
        priority: Priority,
    ) -> Result<(Vec<Embedded>, usize)> {
        let cache = Cache::open(self.model_folder, &self.model);
        let mut known: foldhash::HashMap<String, Vector> = foldhash::HashMap::default();
        let mut new = std::collections::BTreeSet::new();
        records.retain(|Cut { passages, .. }| {
            let mut lacking = Vec::new();
            for Passage { text, .. } in passages {
                match cache.get(text) {
                    Some(vector) => drop(known.insert(text.clone(), vector)),
                    None => lacking.push(text.clone()),
                }
                if new.len() + lacking.len() > limit {
                    return false;
                }
            }
            new.extend(lacking);
            true
        });
        for texts in Vec::from_iter(new.iter().map(String::as_str)).chunks(PASSAGES_AT_ONCE) {
            let vectors = self.model.embed_all(texts, priority).map_err(unusable)?;
            cache.put(texts, &vectors);
            known.extend(texts.iter().map(|text| (*text).to_owned()).zip(vectors));
        }
        let with_vector = |passage: &Passage| (passage.offset, known[&passage.text].clone());
        let embedded = records.iter().map(|Cut { version, script, passages }| Embedded {
            version: *version,
            script: *script,
            passages: passages.iter().map(with_vector).collect(),
        });
        Ok((embedded.collect(), new.len()))
    }

    /// The last is kept, since the personal notes and other projects are asked the same.
    fn embed_question(&self, question: &str) -> Result<Vector> {
        static LAST: Mutex<Option<(String, Vector)>> = Mutex::new(None);
        let (key, mut last) =
            (format!("{} {question}", self.model.id()), LAST.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((_, vector)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Ok(vector.clone());
        }
        let watcher = self.index.watcher_folder().filter(|_| !self.model.is_loaded());
        let vector = match watcher.and_then(|folder| remote::ask(&folder, &self.model, question)) {
            Some(vector) => vector,
            None => self.model.embed(question).map_err(unusable)?,
        };
        Ok(last.insert((key, vector)).1.clone())
    }

    fn table(&self, kind: Kind) -> Table {
        Table::open(&self.folder, kind, &self.model)
    }

    fn add(&self, table: &mut Table, new: &[Embedded], current: &[Version], tried: i64) -> Result<()> {
        table.add(new, current, tried).map_err(|cause| Error::io("write the vectors", &cause))
    }
}

fn unusable(cause: io::Error) -> Error {
    Error::failed("INVALID_MODEL", format!("the model can't be used: {cause}"))
        .hint("Run `galpi setup meaning` again.")
}

#[cfg(test)]
mod tests {
    use super::{Near, Nearness};

    #[test]
    fn a_script_that_is_near_to_everything_buries_no_answer_in_the_questions_own() {
        let (own, other) = ([0.65, 0.53, 0.52, 0.54, 0.51], [0.62, 0.58, 0.57, 0.59, 0.56]);
        let all = own
            .map(|cosine| Near::new(cosine, 0, false))
            .into_iter()
            .chain(other.map(|cosine| Near::new(cosine, 0, true)));
        let mut nearness = Nearness { records: (0..).zip(all).collect(), outstanding: 0 };
        nearness.even_out();
        assert!(nearness.records[&0].closeness > nearness.records[&5].closeness);
    }
}
