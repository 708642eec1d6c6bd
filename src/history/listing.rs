//! Which files a pattern covers: what git tracks or would track, and what its symlinks lead to.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::Result;
use crate::index::Index;
use crate::record::file_digest::FileDigest;
use crate::record::name::{composed, is_within, split_path};
use crate::store::git::{self, Listed};
use crate::store::patterns::{Pattern, covered_files};
use crate::store::{Layout, platform};

/// After this many questions git is asked for everything, and never again.
const MAX_QUESTIONS: usize = 3;
/// How many symlinks in a row are followed.
const MAX_HOPS: usize = 4;

/// By path, composed.
pub type Files = BTreeMap<String, FileDigest>;

pub struct Listing<'a> {
    layout: &'a Arc<Layout>,
    index: &'a Index,
    questions: Cell<usize>,
    everything: OnceCell<Option<BTreeMap<String, Listed>>>,
}

impl<'a> Listing<'a> {
    pub fn new(layout: &'a Arc<Layout>, index: &'a Index) -> Self {
        Self { layout, index, questions: Cell::new(0), everything: OnceCell::new() }
    }

    /// For each pattern that names one plain file, that file, whether or not git ignores it.
    pub fn single_files(&self, patterns: &BTreeSet<&String>) -> Result<Vec<Option<Files>>> {
        let mut is_direct = foldhash::HashMap::default();
        let mut paths = Vec::new();
        for typed in patterns {
            let folder = split_path(typed).0;
            if Pattern::new(typed).is_ok_and(|pattern| pattern.base() == *typed)
                && !self.layout.is_bookkeeping(typed)
                && *is_direct
                    .entry(folder)
                    .or_insert_with(|| self.real_path(folder).as_deref() == Some(folder))
            {
                paths.push((*typed).clone());
            }
        }
        let digests = self.index.file_digests(&paths)?;
        let mut found: foldhash::HashMap<String, _> = paths.into_iter().zip(digests).collect();
        let mut single = |path: &String| match found.remove(path)?? {
            (digest, false) => Some(Files::from([(path.clone(), digest)])),
            (_, true) => None,
        };
        Ok(patterns.iter().map(|path| single(path)).collect())
    }

    /// A hand-written pattern that leads outside the workspace covers nothing.
    pub fn files_of(&self, patterns: &BTreeSet<&String>) -> Result<Vec<Files>> {
        let mut all = vec![Files::new(); patterns.len()];
        let mut wanted: Vec<(usize, Pattern)> = Vec::new();
        for (at, pattern) in
            patterns.iter().enumerate().filter_map(|(at, typed)| Some((at, Pattern::new(typed).ok()?)))
        {
            wanted.extend(self.past_symlinks(&pattern).map(|real| (at, real)));
            wanted.push((at, pattern));
        }
        for _ in 0..=MAX_HOPS {
            if wanted.is_empty() {
                break;
            }
            let found = self.digests(self.matching(&wanted)?)?;
            for (at, pattern) in std::mem::take(&mut wanted) {
                for (path, (digest, is_symlink)) in within(&found, &pattern) {
                    if all[at].insert(path.clone(), digest.clone()).is_none() && *is_symlink {
                        wanted.extend(
                            self.real_path(path)
                                .and_then(|real| Pattern::new(&real).ok())
                                .map(|real| (at, real)),
                        );
                    }
                }
            }
        }
        Ok(all)
    }

    /// Where `path` really leads, if that is in the workspace.
    fn real_path(&self, path: &str) -> Option<String> {
        self.layout.relative(&platform::resolve(&self.layout.absolute(path)).ok()?)
    }

    /// The same pattern as git would name it, if it starts in a folder that a symlink leads to.
    fn past_symlinks(&self, pattern: &Pattern) -> Option<Pattern> {
        let base = pattern.base();
        let folder = if base == pattern.as_str() { split_path(base).0 } else { base };
        let real = self.real_path(folder).filter(|real| real != folder)?;
        Pattern::new(&format!("./{real}{}", &pattern.as_str()[folder.len()..])).ok()
    }

    fn matching(&self, wanted: &[(usize, Pattern)]) -> Result<BTreeMap<String, Listed>> {
        let by_path = |files: Vec<Listed>| {
            files.into_iter().map(|file| (composed(&file.path).into_owned(), file)).collect()
        };
        let bases: BTreeSet<&str> = wanted.iter().map(|(_, pattern)| pattern.base()).collect();
        let some;
        let listed = if self.questions.replace(self.questions.get() + 1) < MAX_QUESTIONS {
            some = git::listed(self.layout, &Vec::from_iter(bases)).map(by_path);
            &some
        } else {
            self.everything.get_or_init(|| git::listed(self.layout, &[""]).map(by_path))
        };
        let Some(listed) = listed else {
            let patterns: Vec<Pattern> = wanted.iter().map(|(_, pattern)| pattern.clone()).collect();
            let paths = covered_files(self.layout, &patterns)?;
            return Ok(by_path(paths.into_iter().map(|path| Listed { path, blob: None }).collect()));
        };
        let matches = wanted.iter().flat_map(|(_, pattern)| within(listed, pattern));
        Ok(matches.map(|(path, file)| (path.clone(), file.clone())).collect())
    }

    /// Each with whether it is a symlink. What a sparse checkout left out is read from git.
    fn digests(&self, listed: BTreeMap<String, Listed>) -> Result<BTreeMap<String, (FileDigest, bool)>> {
        let paths: Vec<String> = listed.values().map(|file| file.path.clone()).collect();
        let (mut found, mut absent) = (BTreeMap::new(), Vec::new());
        for ((path, file), seen) in listed.iter().zip(self.index.file_digests(&paths)?) {
            match (seen, &file.blob) {
                (Some(seen), _) => drop(found.insert(path.clone(), seen)),
                (None, Some(blob)) => absent.push((path.as_str(), blob.as_str())),
                (None, None) => {}
            }
        }
        for ((path, _), digest) in absent.iter().zip(self.index.blob_digests(&absent)?) {
            found.extend(digest.map(|digest| ((*path).to_owned(), (digest, false))));
        }
        Ok(found)
    }
}

fn within<'a, T>(
    files: &'a BTreeMap<String, T>,
    pattern: &Pattern,
) -> impl Iterator<Item = (&'a String, &'a T)> {
    let base = pattern.base();
    let near = files.range(base.to_owned()..).take_while(move |(path, _)| path.starts_with(base));
    near.filter(move |(path, _)| is_within(path, base) && pattern.matches(path))
}
