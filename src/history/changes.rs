//! What a task really changed, as git tells it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::commits::names_in;
use super::coverage::{Coverage, MAX_LISTED};
use crate::Result;
use crate::record::checkpoint::{Digests, GitState, TaskEntry};
use crate::record::digest::digest;
use crate::record::name::{composed, fold, is_within, split_path};
use crate::record::{Checkpoint, Record, Task};
use crate::store::git::{self, Commit};
use crate::store::{Layout, Repository};

const MARK_LENGTH: usize = 8;
const MAX_MARKS: usize = 256;
/// What `start_changes` holds where there is nothing to mark and no commit yet.
const NO_MARKS: &str = "none";
const MAX_COMMITS_KEPT: usize = 10;
/// How far back commits are looked for that name a task which was never started.
const UNSTARTED_DEPTH: &str = "-200";

/// The checkout: its commit, and the work that differs from it.
pub struct Tree {
    status: git::Status,
    /// Files, and the new folders that hold too many to list.
    uncommitted: Digests,
    /// By task, as far as they were asked for.
    commits: RefCell<foldhash::HashMap<String, Vec<Commit>>>,
}

/// Each stands for a file with its content.
pub type Marks = foldhash::HashSet<String>;
pub type PendingStatus = JoinHandle<Option<git::Status>>;

/// The part of a task's entry that is learned and not declared.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub files: Digests,
    pub total: Option<usize>,
    pub before: Option<String>,
    /// Tracked files that were edited when it started, and that no checkpoint has seen so.
    pub found: Vec<String>,
    pub commits: Vec<String>,
}

impl Tree {
    pub fn read(coverage: &Coverage<'_>) -> Result<Option<Self>> {
        git::status(coverage.layout).map(|status| Self::of(status, coverage)).transpose()
    }

    /// For a caller that has other things to do meanwhile. `None` outside git.
    pub fn ask_git(layout: &Arc<Layout>) -> Option<PendingStatus> {
        Repository::find(&layout.root)?;
        let layout = Arc::clone(layout);
        Some(std::thread::spawn(move || git::status(&layout)))
    }

    pub fn of(status: git::Status, coverage: &Coverage<'_>) -> Result<Self> {
        let layout = coverage.layout;
        let changed = status.modified.iter().chain(&status.untracked).filter(|path| layout.is_work(path));
        let changed: Vec<String> = changed.map(|path| as_pattern(path)).collect();
        coverage.list(&changed)?;
        let mut patterns = BTreeSet::new();
        for pattern in changed {
            let files = &coverage.covered(&pattern)?.files;
            if files.len() > MAX_LISTED || !layout.absolute(&pattern).is_dir() {
                patterns.insert(pattern);
            } else {
                patterns.extend(files.keys().filter(|path| layout.is_work(path)).cloned());
            }
        }
        Ok(Self { uncommitted: coverage.digests(&patterns)?, status, commits: RefCell::default() })
    }

    pub fn commit(&self) -> Option<&String> {
        self.status.commit.as_ref()
    }

    pub fn branch(&self) -> Option<&String> {
        self.status.branch.as_ref()
    }

    pub fn uncommitted(&self) -> impl Iterator<Item = &String> {
        self.uncommitted.keys()
    }

    /// For `start_changes`. They are digests, so that they name no file that is never committed.
    pub fn marks(&self) -> Option<String> {
        let marks: String = self.uncommitted.iter().take(MAX_MARKS).map(mark).collect();
        match (marks.is_empty(), self.commit()) {
            (false, _) => Some(marks),
            (true, None) => Some(NO_MARKS.to_owned()),
            (true, Some(_)) => None,
        }
    }

    pub fn is_untracked(&self, path: &str) -> bool {
        self.status.untracked.iter().any(|new| is_within(path, &composed(new)))
    }

    /// What the checks ran on, leaving out what `accounted` for.
    pub fn state(&self, coverage: &Coverage<'_>, accounted: &[&Changes]) -> Result<GitState> {
        let is_named =
            |path: &String| accounted.iter().flat_map(|one| one.files.keys()).any(|own| is_within(path, own));
        let others = self.uncommitted.keys().filter(|path| !is_named(path)).cloned().collect();
        let uncommitted = coverage.digests(&few_enough(others))?;
        Ok(GitState { commit: self.commit().cloned(), dirty: self.status.is_dirty, uncommitted })
    }

    /// What differs from when the task was started. For one that never was: what its commits changed,
    /// and what is uncommitted and new since the last checkpoint.
    pub fn changes_of(
        &self,
        coverage: &Coverage<'_>,
        task: &Record<Task>,
        seen_last: &Marks,
        is_anothers: &dyn Fn(&str) -> bool,
    ) -> Result<Changes> {
        let commits = self.commits_of(coverage, task);
        let committed =
            commits.iter().flat_map(|commit| &commit.files).filter(|path| coverage.layout.is_work(path));
        let mut files = coverage.digests(&BTreeSet::from_iter(committed.map(|path| as_pattern(path))))?;
        files.extend(self.uncommitted.clone());
        files.retain(|path, _| !is_anothers(path));

        let at_start =
            task.detail.start_changes.iter().flat_map(|marks| marks.as_bytes().chunks(MARK_LENGTH));
        let at_start: Marks = at_start.map(|mark| String::from_utf8_lossy(mark).into_owned()).collect();
        let is_unstarted = task.detail.start_changes.is_none() && task.detail.start_commit.is_none();
        let earlier = if is_unstarted { seen_last } else { &at_start };
        let mut found: Digests =
            files.extract_if(.., |path, digest| earlier.contains(&mark((path, digest)))).collect();
        found.retain(|path, digest| !seen_last.contains(&mark((path, digest))) && !self.is_untracked(path));

        let mut total = 0;
        for pattern in files.keys() {
            total += coverage.covered(pattern)?.files.len().max(1);
        }
        Ok(Changes {
            files: coverage.digests(&few_enough(files.into_keys().collect()))?,
            total: Some(total),
            before: None,
            found: found.into_keys().collect(),
            commits: commits.iter().take(MAX_COMMITS_KEPT).map(|commit| commit.id[..12].to_owned()).collect(),
        })
    }

    /// `changes`, with the digest of its files before the task, unless they hold the same now.
    pub fn with_before(&self, coverage: &Coverage<'_>, changes: Changes) -> Result<Changes> {
        let paths = Vec::from_iter(changes.files.keys());
        if paths.is_empty() || changes.commits.len() == MAX_COMMITS_KEPT {
            return Ok(changes);
        }
        let base = changes.commits.last().map_or_else(|| "HEAD".to_owned(), |oldest| format!("{oldest}^"));
        let before = coverage.at_revision(&base, &paths);
        let differs = !coverage.all_together(paths)?.is(&before);
        Ok(Changes { before: differs.then_some(before), ..changes })
    }

    pub fn commits_of(&self, coverage: &Coverage<'_>, task: &Record<Task>) -> Vec<Commit> {
        self.commits
            .borrow_mut()
            .entry(task.id().to_owned())
            .or_insert_with(|| self.read_commits(coverage, task))
            .clone()
    }

    /// What a merge, a rebase or a pull brought in isn't the task's.
    fn read_commits(&self, coverage: &Coverage<'_>, task: &Record<Task>) -> Vec<Commit> {
        let (root, start) = (&coverage.layout.root, task.detail.start_commit.as_ref());
        if self.commit().is_none() || self.commit() == start {
            return Vec::new();
        }
        let names_it = |commit: &Commit| names_in(&commit.message).any(|name| name == fold(task.id()));
        let range = match start.filter(|start| git::is_commit_id(start)) {
            Some(start) => Some(format!("{start}..HEAD")),
            None => task.detail.start_changes.as_ref().map(|_| "HEAD".to_owned()),
        };
        let own = range.as_ref().and_then(|range| {
            // A rebase makes new copies of the commits from before the start too.
            let both_sides = range.replace("..", "...");
            let options = ["--first-parent", "--no-merges", "--right-only", "--cherry-pick", "--name-only"];
            git::commits(root, &[&options[..], &[&both_sides, "--"]].concat())
        });
        let (Some(range), Some(mut commits)) = (range, own) else {
            let mut recent = git::commits(root, &[UNSTARTED_DEPTH, "--no-merges", "--"]).unwrap_or_default();
            recent.retain(names_it);
            let ids = recent.iter().map(|commit| commit.id.as_str());
            let arguments: Vec<&str> =
                ["--no-walk", "--name-only"].into_iter().chain(ids).chain(["--"]).collect();
            return if recent.is_empty() {
                recent
            } else {
                git::commits(root, &arguments).unwrap_or_default()
            };
        };
        let rebased_onto: foldhash::HashSet<String> = git::brought_by_rebases(root).into_iter().collect();
        commits.retain(|commit| !rebased_onto.contains(&commit.id) || names_it(commit));
        let unpushed: foldhash::HashSet<String> = git::unpushed(root, &range).into_iter().collect();
        if commits.iter().any(|commit| !unpushed.contains(&commit.id))
            && let Some(email) = git::output(root, &["config", "user.email"])
        {
            commits.retain(|commit| {
                unpushed.contains(&commit.id)
                    || commit.email.eq_ignore_ascii_case(email.trim())
                    || names_it(commit)
            });
        }
        commits
    }
}

impl Changes {
    /// Those of an earlier entry, as the files are now.
    pub fn again(coverage: &Coverage<'_>, entry: &TaskEntry) -> Result<Self> {
        Ok(Self {
            files: coverage.digests(entry.changed.keys())?,
            total: entry.changed_total,
            before: entry.before.clone().filter(|_| !coverage.is_undone(entry).unwrap_or(false)),
            found: Vec::new(),
            commits: entry.commits.clone(),
        })
    }
}

fn as_pattern(path: &str) -> String {
    if path.is_empty() { ".".to_owned() } else { composed(path).into_owned() }
}

/// The uncommitted files that a checkpoint saw.
pub fn marks_in(checkpoint: &Checkpoint) -> Marks {
    let uncommitted = checkpoint.git.iter().flat_map(|git| &git.uncommitted);
    checkpoint.tasks.iter().flat_map(|entry| &entry.changed).chain(uncommitted).map(mark).collect()
}

fn mark((path, file_digest): (&String, &String)) -> String {
    digest(format!("{file_digest} {path}"))[..MARK_LENGTH].to_owned()
}

/// Puts folders in the place of their files, the fullest first, until few enough are left.
fn few_enough(mut paths: BTreeSet<String>) -> BTreeSet<String> {
    let depth = |path: &String| path.matches('/').count();
    for level in (0..=paths.iter().map(depth).max().unwrap_or(0)).rev() {
        let mut by_folder: std::collections::BTreeMap<String, Vec<String>> = Default::default();
        for path in paths.iter().filter(|path| depth(path) == level) {
            by_folder.entry(as_pattern(split_path(path).0)).or_default().push(path.clone());
        }
        let mut folders = Vec::from_iter(by_folder);
        folders.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
        for (folder, files) in folders {
            if paths.len() <= MAX_LISTED {
                return paths;
            }
            files.iter().for_each(|path| _ = paths.remove(path));
            paths.insert(folder);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_files_become_their_folder_and_the_others_keep_their_names() {
        let generated = (0..500).map(|number| format!("src/generated/{number}.rs"));
        let few = few_enough(generated.chain(["README.md".into(), "src/lib.rs".into()]).collect());
        assert_eq!(Vec::from_iter(few), ["README.md", "src/generated", "src/lib.rs"]);
        assert_eq!(Vec::from_iter(few_enough((0..100).map(|number| number.to_string()).collect())), ["."]);
    }
}
