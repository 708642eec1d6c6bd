//! Path patterns, as in a task's `files`: a file, a folder with all below it, or a glob.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Layout;
use crate::record::name::{composed, is_within, join_path, leaves_top};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    glob: Option<GlobSet>,
}

/// A pattern as it is stored and compared.
pub fn tidy(typed: &str) -> String {
    join_path("", composed(&typed.trim().replace('\\', "/")).as_ref())
}

/// Matches each pattern and everything below what it matches. `*` stays within one folder.
pub fn glob_set(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.iter().map(|typed| tidy(typed)) {
        for glob in [format!("{pattern}/**"), pattern] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
    }
    set.build()
}

impl Pattern {
    pub fn new(typed: &str) -> Result<Self> {
        let text = tidy(typed);
        if leaves_top(&text) {
            return Err(Error::invalid(format!("the pattern `{typed}` leads outside the workspace"))
                .hint("Write it from the folder that holds galpi.toml, like src/store.rs or src/**/*.rs."));
        }
        // A name such as `pages/[id` is no glob, but it can still be a file's.
        let glob =
            text.contains(['*', '?', '[', '{']).then(|| glob_set(std::slice::from_ref(&text)).ok()).flatten();
        Ok(Self { text, glob })
    }

    /// `None` if it can cover nothing at, above or below `path`, which spares compiling its glob.
    pub fn if_near(typed: &str, path: &str) -> Option<Self> {
        let plain = Self { text: tidy(typed), glob: None };
        let is_near = is_within(path, plain.base()) || is_within(plain.base(), path);
        is_near.then(|| Self::new(typed).ok()).flatten()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, path: &str) -> bool {
        let path = composed(path);
        is_within(&path, &self.text) || self.glob.as_ref().is_some_and(|glob| glob.is_match(&*path))
    }

    /// The folder or file below which every match lies.
    pub fn base(&self) -> &str {
        match self.text.find(['*', '?', '[', '{']) {
            Some(wildcard) => self.text[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder),
            None => &self.text,
        }
    }

    /// Whether the two are likely to cover a file in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.matches(&other.text) || other.matches(&self.text)
    }

    /// Whether it covers `path` or, if that is a folder, names something in it.
    pub fn concerns(&self, path: &str) -> bool {
        self.matches(path) || is_within(self.base(), &composed(path))
    }
}

/// The files that any of `patterns` covers, sorted, without asking git. What a `.gitignore` names
/// is left out, as are tasks, checkpoints and messages. Symlinks are listed and not followed.
pub fn covered_files(layout: &Arc<Layout>, patterns: &[Pattern]) -> Result<Vec<String>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_base: foldhash::HashMap<String, Vec<Pattern>> = foldhash::HashMap::default();
    for pattern in patterns {
        by_base.entry(pattern.base().to_owned()).or_default().push(pattern.clone());
    }
    let on_the_way: foldhash::HashSet<String> =
        by_base.keys().flat_map(|base| lineage(base)).map(str::to_owned).collect();
    let shared = Arc::clone(layout);
    let is_wanted = move |entry: &ignore::DirEntry| {
        let Some(path) = shared.relative(entry.path()) else { return false };
        let path = composed(&path);
        let mut reaching = lineage(&path).filter_map(|above| by_base.get(above)).flatten();
        let is_folder = entry.file_type().is_some_and(|form| form.is_dir());
        let is_ours = entry.file_name() == ".git" || shared.is_bookkeeping(&path);
        !is_ours
            && if is_folder {
                on_the_way.contains(path.as_ref()) || reaching.next().is_some()
            } else {
                reaching.any(|pattern| pattern.matches(&path))
            }
    };
    let in_repository = super::Repository::find(&layout.root).is_some();
    let mut walker = ignore::WalkBuilder::new(&layout.root);
    walker
        .hidden(false)
        .ignore(false)
        .parents(in_repository)
        .require_git(in_repository)
        .filter_entry(is_wanted);
    let mut files = Vec::new();
    for entry in walker.build() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => match error.io_error().filter(|cause| cause.kind() != std::io::ErrorKind::NotFound)
            {
                Some(cause) => return Err(Error::io("list the files that are covered", cause)),
                None => continue,
            },
        };
        let is_file = entry.file_type().is_some_and(|form| form.is_file() || form.is_symlink());
        files.extend(layout.relative(entry.path()).filter(|_| is_file));
    }
    files.sort_unstable();
    Ok(files)
}

/// `path` and each folder above it, up to the empty path.
fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        (!path.is_empty()).then(|| crate::record::name::split_path(path).0)
    })
}
