//! The digests of the files that a task or a note covers, and how they have changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::listing::{Files, Listing};
use crate::Result;
use crate::index::Index;
use crate::record::checkpoint::{Digests, FileSet, TaskEntry};
use crate::record::digest::Hasher;
use crate::record::file_digest::FileDigest;
use crate::record::name::composed;
use crate::record::{Record, Status, Task};
use crate::store::patterns::Pattern;
use crate::store::{Layout, git};

/// A pattern that covers more files than this is recorded by one digest of them all.
pub const MAX_LISTED: usize = 64;
/// How often git is asked to name the files that changed. Each time takes two processes.
const MAX_COMPARISONS: usize = 3;

/// The files of one pattern, and the digest of them all.
pub struct Covered {
    pub files: Files,
    pub digest: FileDigest,
}

impl Covered {
    fn new(files: Files) -> Self {
        let of_all = |digest: fn(&FileDigest) -> &String| {
            let mut hasher = Hasher::default();
            for (path, file) in &files {
                hasher.update(format!("{} {path}\n", digest(file)).as_bytes());
            }
            hasher.digest()
        };
        let digest = FileDigest { tidied: of_all(|file| &file.tidied), exact: of_all(|file| &file.exact) };
        Self { files, digest }
    }

    fn without(self: Rc<Self>, path: Option<&str>) -> Rc<Self> {
        let Some(path) = path.map(composed).filter(|path| self.files.contains_key(path.as_ref())) else {
            return self;
        };
        let mut files = self.files.clone();
        files.remove(path.as_ref());
        Rc::new(Self::new(files))
    }
}

type ByCommitAndFolder = RefCell<BTreeMap<(String, String), Vec<String>>>;
type ByPattern = RefCell<foldhash::HashMap<String, Rc<Covered>>>;

/// The project's files as they are now. Each pattern is looked at once.
pub struct Coverage<'a> {
    pub layout: &'a Arc<Layout>,
    index: &'a Index,
    listing: Listing<'a>,
    /// As git lists them.
    listed: ByPattern,
    /// Patterns that name one plain file. Comparing those needs no git.
    single: ByPattern,
    /// `None` unless git is to be asked.
    changed_since: Option<ByCommitAndFolder>,
}

impl<'a> Coverage<'a> {
    pub fn new(layout: &'a Arc<Layout>, index: &'a Index) -> Self {
        let (listed, single, changed_since) = Default::default();
        Self { layout, index, listing: Listing::new(layout, index), listed, single, changed_since }
    }

    /// Has git name the changed files of large patterns, which is too slow for a list.
    pub fn naming_files(self) -> Self {
        Self { changed_since: Some(RefCell::default()), ..self }
    }

    /// Looks at several patterns at once, which is cheaper than asking for each in turn.
    pub fn prepare<'p>(&self, patterns: impl IntoIterator<Item = &'p String>) -> Result<()> {
        let is_new = |typed: &&String| {
            !self.single.borrow().contains_key(*typed) && !self.listed.borrow().contains_key(*typed)
        };
        let new: BTreeSet<&String> = patterns.into_iter().filter(is_new).collect();
        let mut others = Vec::new();
        for (typed, file) in new.iter().zip(self.listing.single_files(&new)?) {
            match file {
                Some(file) => {
                    drop(self.single.borrow_mut().insert((*typed).clone(), Rc::new(Covered::new(file))))
                }
                None => others.push(*typed),
            }
        }
        self.list(others)
    }

    /// The same for patterns that are about to be recorded, where what git ignores must be left out.
    pub fn list<'p>(&self, patterns: impl IntoIterator<Item = &'p String>) -> Result<()> {
        let new: BTreeSet<&String> =
            patterns.into_iter().filter(|typed| !self.listed.borrow().contains_key(*typed)).collect();
        for (typed, files) in new.iter().zip(self.listing.files_of(&new)?) {
            self.listed.borrow_mut().insert((*typed).clone(), Rc::new(Covered::new(files)));
        }
        Ok(())
    }

    pub fn covered(&self, pattern: &String) -> Result<Rc<Covered>> {
        self.list([pattern])?;
        Ok(Rc::clone(&self.listed.borrow()[pattern]))
    }

    /// A pattern's files, for comparing with the digest that it once had.
    fn to_compare(&self, pattern: &String, then: &str) -> Result<Rc<Covered>> {
        self.prepare([pattern])?;
        // If nothing was covered then, the file may be one that git ignores.
        let single =
            self.single.borrow().get(pattern).cloned().filter(|_| Hasher::default().digest() != then);
        single.map_or_else(|| self.covered(pattern), Ok)
    }

    /// Whether a pattern still has the digest that it once had.
    pub fn holds(&self, pattern: &String, then: &str) -> Result<bool> {
        Ok(self.to_compare(pattern, then)?.digest.is(then))
    }

    pub fn digests<'p>(&self, patterns: impl IntoIterator<Item = &'p String> + Clone) -> Result<Digests> {
        self.list(patterns.clone())?;
        patterns
            .into_iter()
            .map(|pattern| Ok((pattern.clone(), self.covered(pattern)?.digest.tidied.clone())))
            .collect()
    }

    /// One digest of the files of several patterns.
    pub fn all_together<'p>(&self, patterns: impl IntoIterator<Item = &'p String>) -> Result<FileDigest> {
        let mut files = Files::new();
        for pattern in patterns {
            files.extend(self.to_compare(pattern, "")?.files.clone());
        }
        Ok(Covered::new(files).digest)
    }

    /// The same of plain files, as a commit has them.
    pub fn at_revision(&self, revision: &str, paths: &[&String]) -> String {
        let names: Vec<String> = paths.iter().map(|path| format!("{revision}:./{path}")).collect();
        let contents = git::blobs(&self.layout.root, &Vec::from_iter(names.iter().map(String::as_str)));
        let file = |(path, bytes): (&&String, Option<Vec<u8>>)| {
            Some(((*path).clone(), FileDigest::of(path, &bytes?, || true)))
        };
        Covered::new(paths.iter().zip(contents).filter_map(file).collect()).digest.tidied
    }

    /// Whether all that a task changed is as it was before: reverted, or on a branch that isn't merged.
    pub fn is_undone(&self, entry: &TaskEntry) -> Result<bool> {
        let Some(before) = &entry.before else { return Ok(false) };
        self.prepare(entry.changed.keys())?;
        Ok(self.all_together(entry.changed.keys())?.is(before))
    }

    /// `except` is a file to leave out: a note can't hold its own digest.
    pub fn file_sets(&self, patterns: &[String], except: Option<&str>) -> Result<Vec<FileSet>> {
        self.list(patterns)?;
        let file_set = |pattern: &String| {
            let Covered { files, digest } = &*self.covered(pattern)?.without(except);
            let each = files
                .iter()
                .filter(|_| files.len() <= MAX_LISTED)
                .map(|(path, file)| (path.clone(), file.tidied.clone()));
            Ok(FileSet {
                pattern: pattern.clone(),
                count: files.len(),
                digest: digest.tidied.clone(),
                each: each.collect(),
            })
        };
        patterns.iter().map(file_set).collect()
    }

    /// The patterns of a note whose files have changed since it was written or confirmed. The task
    /// that wrote it may go on changing them: its closing confirms the note.
    pub fn outdated(&self, record: &Record) -> Result<Vec<String>> {
        let Some(note) = record.as_note() else { return Ok(Vec::new()) };
        let mut differing = Vec::new();
        for (pattern, then) in note.files_seen.iter().filter(|(pattern, _)| record.files.contains(pattern)) {
            if !self.to_compare(pattern, then)?.without(Some(&record.path)).digest.is(then) {
                differing.push(pattern.clone());
            }
        }
        if let Some(origin) = note.origin.as_ref().filter(|_| !differing.is_empty())
            && let Some(task) = self.index.referenced::<Task>(origin)?
            && matches!(task.detail.status, Status::Active | Status::Staged)
        {
            differing.clear();
        }
        Ok(differing)
    }

    /// The files that have changed, appeared or gone since `recorded`. Where the files were too
    /// many to list, git may name those that differ from `commit`; otherwise the pattern stands
    /// for them.
    pub fn changes(&self, recorded: &[FileSet], commit: Option<&str>) -> Result<Vec<String>> {
        self.prepare(recorded.iter().map(|set| &set.pattern))?;
        let mut changed = BTreeSet::new();
        for then in recorded {
            let now = self.to_compare(&then.pattern, &then.digest)?;
            if now.digest.is(&then.digest) {
                continue;
            }
            let named: Vec<String> = if then.each.len() == then.count {
                let is_same = |path: &String| {
                    now.files.get(path).zip(then.each.get(path)).is_some_and(|(now, then)| now.is(then))
                };
                then.each.keys().chain(now.files.keys()).filter(|path| !is_same(path)).cloned().collect()
            } else {
                self.named_by_git(&Pattern::new(&then.pattern)?, commit)
            };
            changed.extend(if named.is_empty() { vec![then.pattern.clone()] } else { named });
        }
        Ok(changed.into_iter().collect())
    }

    fn named_by_git(&self, pattern: &Pattern, commit: Option<&str>) -> Vec<String> {
        let Some((known, commit)) = self.changed_since.as_ref().zip(commit) else { return Vec::new() };
        let (mut known, question) = (known.borrow_mut(), (commit.to_owned(), pattern.base().to_owned()));
        if known.len() == MAX_COMPARISONS && !known.contains_key(&question) {
            return Vec::new();
        }
        let changed = known
            .entry(question)
            .or_insert_with(|| git::changed_since(self.layout, commit, pattern.base()).unwrap_or_default());
        changed.iter().filter(|path| pattern.matches(path)).cloned().collect()
    }
}
