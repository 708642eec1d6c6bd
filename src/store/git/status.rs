//! What differs from a commit.

use std::path::Path;

use super::files::without_records;
use super::{in_repository, is_commit_id, output};
use crate::record::name::is_within;
use crate::store::{Layout, Repository};

/// Tasks, checkpoints and messages don't count: staging itself changes them.
#[derive(Debug, Clone, Default)]
pub struct Status {
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// Whether anything in the whole repository differs from the commit.
    pub is_dirty: bool,
    /// The tracked paths in the workspace that differ from it.
    pub modified: Vec<String>,
    /// A folder in which nothing is tracked is one path.
    pub untracked: Vec<String>,
}

pub fn status(layout: &Layout) -> Option<Status> {
    let prefix = Repository::find(&layout.root)?.path_of(&layout.root)?;
    let options =
        "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=normal -- :/";
    let left_out = without_records(layout);
    let arguments: Vec<&str> = options.split(' ').chain(left_out.iter().map(String::as_str)).collect();
    let in_workspace = |path: &str| {
        let path = path.trim_end_matches('/');
        let inner = is_within(path, &prefix).then(|| path[prefix.len()..].trim_start_matches('/'));
        inner.or(is_within(&prefix, path).then_some("")).map(str::to_owned)
    };
    let mut status = Status::default();
    for line in output(&layout.root, &arguments)?.split_terminator('\0') {
        let (list, fields) = match line.as_bytes()[0] {
            b'1' => (&mut status.modified, 8),
            b'u' => (&mut status.modified, 10),
            b'?' => (&mut status.untracked, 1),
            _ => {
                let commit = line.strip_prefix("# branch.oid ").filter(|commit| is_commit_id(commit));
                let branch = line.strip_prefix("# branch.head ").filter(|branch| *branch != "(detached)");
                status.branch = status.branch.or(branch.map(str::to_owned));
                status.commit = status.commit.or(commit.map(str::to_owned));
                continue;
            }
        };
        list.extend(line.splitn(fields + 1, ' ').last().and_then(in_workspace));
        status.is_dirty = true;
    }
    Some(status)
}

/// The files in `folder` that differ from `commit` or are new, records of work aside.
pub fn changed_since(layout: &Layout, commit: &str, folder: &str) -> Option<Vec<String>> {
    if !is_commit_id(commit) {
        return None;
    }
    // A name beyond ASCII may be in another normal form on disk.
    let folder = if folder.is_empty() || !folder.is_ascii() { "." } else { folder };
    let changed = numstat(layout, commit, &[folder])?;
    let untracked = output(
        &layout.root,
        &["--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "-z", "--", folder],
    )?;
    let mut paths: Vec<String> = changed
        .split('\0')
        .filter_map(|line| line.splitn(3, '\t').nth(2))
        .chain(untracked.split('\0'))
        .filter(|path| !path.is_empty() && !layout.is_bookkeeping(path))
        .map(str::to_owned)
        .collect();
    paths.sort_unstable();
    paths.dedup();
    Some(paths)
}

/// Counting lines makes git compare content, which it otherwise does only while refreshing its index.
fn numstat(layout: &Layout, commit: &str, paths: &[&str]) -> Option<String> {
    let options = "--literal-pathspecs -c diff.autoRefreshIndex=false diff --numstat --no-renames --no-ext-diff \
                   --no-textconv --relative -z";
    let arguments: Vec<&str> =
        options.split(' ').chain([commit, "--"]).chain(paths.iter().copied()).collect();
    in_repository(&layout.root, &arguments)
}

/// For each of these text files, the lines added and removed since the last commit.
pub fn changed_lines(layout: &Layout, paths: &[&str]) -> foldhash::HashMap<String, (usize, usize)> {
    let printed = if paths.is_empty() { None } else { numstat(layout, "HEAD", paths) }.unwrap_or_default();
    let parse = |line: &str| {
        let [added, removed, path] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some((path.to_owned(), (added.parse().ok()?, removed.parse().ok()?)))
    };
    printed.split('\0').filter_map(parse).collect()
}

/// The files under `folders` that differ from the last commit or are new.
pub fn uncommitted(root: &Path, folders: &[&str]) -> Option<Vec<String>> {
    let prefix = Repository::find(root)?.path_of(root)?;
    let inside = folders
        .iter()
        .filter(|folder| !crate::record::name::leaves_top(folder))
        .map(|folder| if folder.is_empty() { "." } else { folder });
    let arguments: Vec<&str> =
        ["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"]
            .into_iter()
            .chain(inside)
            .collect();
    let status = output(root, &arguments)?;
    Some(
        status
            .split('\0')
            .filter_map(|line| line.get(3..)?.strip_prefix(&prefix))
            .map(|path| path.trim_start_matches('/').to_owned())
            .collect(),
    )
}
