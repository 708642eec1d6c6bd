//! The digests of the files that a task or a note covers, and how they have changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use crate::Result;
use crate::index::Index;
use crate::record::Record;
use crate::record::checkpoint::FileSet;
use crate::record::digest::Hasher;
use crate::record::name::composed;
use crate::store::patterns::{Pattern, covered_files};
use crate::store::{Layout, git};

/// A pattern that covers more files than this is recorded by one digest of them all.
const MAX_LISTED: usize = 64;

/// The files of one pattern, each with its digest, and the digest of them all.
struct Covered {
    files: BTreeMap<String, String>,
    digest: String,
}

impl Covered {
    fn new(files: BTreeMap<String, String>) -> Self {
        let mut hasher = Hasher::default();
        for (path, digest) in &files {
            hasher.update(format!("{digest} {path}\n").as_bytes());
        }
        Self { files, digest: hasher.digest() }
    }
}

/// The project's files as they are now. Each pattern is looked at once.
pub struct Coverage<'a> {
    layout: &'a Arc<Layout>,
    index: &'a Index,
    seen: RefCell<foldhash::HashMap<String, Rc<Covered>>>,
}

impl<'a> Coverage<'a> {
    pub fn new(layout: &'a Arc<Layout>, index: &'a Index) -> Self {
        Self { layout, index, seen: RefCell::default() }
    }

    /// Looks at several patterns in one walk, which is cheaper than asking for each in turn.
    pub fn prepare<'p>(&self, patterns: impl IntoIterator<Item = &'p String>) -> Result<()> {
        let new: BTreeSet<&String> =
            patterns.into_iter().filter(|typed| !self.seen.borrow().contains_key(*typed)).collect();
        // A hand-written pattern that leads outside the workspace covers nothing.
        let parsed: Vec<Option<Pattern>> = new.iter().map(|typed| Pattern::new(typed).ok()).collect();
        let paths = covered_files(self.layout, &parsed.iter().flatten().cloned().collect::<Vec<_>>())?;
        let digests = self.index.file_digests(&paths)?;
        let all: BTreeMap<String, String> = paths
            .iter()
            .zip(digests)
            .filter_map(|(path, digest)| Some((composed(path).into_owned(), digest?)))
            .collect();
        for (typed, pattern) in new.into_iter().zip(parsed) {
            let files = pattern.iter().flat_map(|pattern| {
                let near = all
                    .range(pattern.base().to_owned()..)
                    .take_while(|(path, _)| path.starts_with(pattern.base()));
                near.filter(|(path, _)| pattern.matches(path))
                    .map(|(path, digest)| (path.clone(), digest.clone()))
            });
            self.seen.borrow_mut().insert(typed.clone(), Rc::new(Covered::new(files.collect())));
        }
        Ok(())
    }

    /// `except` is a file to leave out: a note can't hold its own digest.
    fn covered(&self, pattern: &String, except: Option<&str>) -> Result<Rc<Covered>> {
        self.prepare([pattern])?;
        let covered = Rc::clone(&self.seen.borrow()[pattern]);
        let Some(own) = except.map(composed).filter(|own| covered.files.contains_key(own.as_ref())) else {
            return Ok(covered);
        };
        Ok(Rc::new(Covered::new(
            covered
                .files
                .iter()
                .filter(|(path, _)| **path != own)
                .map(|(path, digest)| (path.clone(), digest.clone()))
                .collect(),
        )))
    }

    pub fn file_sets(&self, patterns: &[String], except: Option<&str>) -> Result<Vec<FileSet>> {
        self.prepare(patterns)?;
        let file_set = |pattern: &String| {
            let covered = self.covered(pattern, except)?;
            let each =
                if covered.files.len() <= MAX_LISTED { covered.files.clone() } else { BTreeMap::new() };
            Ok(FileSet {
                pattern: pattern.clone(),
                count: covered.files.len(),
                digest: covered.digest.clone(),
                each,
            })
        };
        patterns.iter().map(file_set).collect()
    }

    /// Of these patterns, each with the digest that it once had, those that have another now.
    pub fn differing(&self, recorded: &[(String, String)], except: Option<&str>) -> Result<Vec<String>> {
        let mut differing = Vec::new();
        for (pattern, digest) in recorded {
            if self.covered(pattern, except)?.digest != *digest {
                differing.push(pattern.clone());
            }
        }
        Ok(differing)
    }

    /// The patterns of a note whose files have changed since it was written or confirmed.
    pub fn outdated(&self, note: &Record) -> Result<Vec<String>> {
        let seen = note
            .as_note()
            .into_iter()
            .flat_map(|note| &note.files_seen)
            .filter(|(pattern, _)| note.files.contains(pattern));
        self.differing(&seen.cloned().collect::<Vec<_>>(), Some(&note.path))
    }

    /// The files that have changed, appeared or gone since `recorded`. Where the files were too
    /// many to list, git names those that differ from `commit`; failing that, the pattern stands
    /// for them.
    pub fn changes(&self, recorded: &[FileSet], commit: Option<&str>) -> Result<Vec<String>> {
        self.prepare(recorded.iter().map(|set| &set.pattern))?;
        let mut changed = BTreeSet::new();
        for then in recorded {
            let now = self.covered(&then.pattern, None)?;
            if now.digest == then.digest {
                continue;
            }
            let named: Vec<String> = if then.each.len() == then.count {
                then.each
                    .keys()
                    .chain(now.files.keys())
                    .filter(|path| then.each.get(*path) != now.files.get(*path))
                    .cloned()
                    .collect()
            } else {
                let (pattern, by_git) = (
                    Pattern::new(&then.pattern)?,
                    commit.and_then(|commit| git::changed_since(self.layout, commit)),
                );
                by_git.into_iter().flatten().filter(|path| pattern.matches(path)).collect()
            };
            changed.extend(if named.is_empty() { vec![then.pattern.clone()] } else { named });
        }
        Ok(changed.into_iter().collect())
    }
}
