//! What git's history says.

use std::path::Path;

use jiff::Timestamp;

use super::{in_repository, output};

const MAX_REBASES: usize = 4;
const FORMAT: &str = "--format=%x01%H%x02%at%x02%ae%x02%B%x02";

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    /// When it was authored, which a rebase keeps.
    pub time: Timestamp,
    pub email: String,
    pub message: String,
    /// From the workspace's folder. Only with `--name-only`.
    pub files: Vec<String>,
}

/// What `git log` gives for `arguments`, the newest first.
pub fn commits(root: &Path, arguments: &[&str]) -> Option<Vec<Commit>> {
    let common = ["log", "-z", "--no-show-signature", "--no-renames", "--relative", FORMAT];
    let printed = in_repository(root, &[&common, arguments].concat())?;
    let parse = |text: &str| {
        let (facts, files) = text.rsplit_once('\u{2}')?;
        let [id, time, email, message] = facts.splitn(4, '\u{2}').collect::<Vec<_>>()[..] else {
            return None;
        };
        let files =
            files.split('\0').map(|path| path.trim_start_matches('\n')).filter(|path| !path.is_empty());
        Some(Commit {
            id: id.to_owned(),
            time: Timestamp::from_second(time.parse().ok()?).ok()?,
            email: email.to_owned(),
            message: message.to_owned(),
            files: files.map(str::to_owned).collect(),
        })
    };
    Some(printed.split('\u{1}').filter_map(parse).collect())
}

/// The commits among `revisions` that added a file at or below `pathspec`.
pub fn commits_adding(root: &Path, revisions: &[&str], pathspec: &str) -> Vec<Commit> {
    let options = ["--full-history", "--diff-filter=A", "--name-only"];
    commits(root, &[&options, revisions, &["--", pathspec]].concat()).unwrap_or_default()
}

/// The ids of the commits in `range` that no remote is known to have.
pub fn unpushed(root: &Path, range: &str) -> Vec<String> {
    let listed = output(root, &["rev-list", range, "--not", "--remotes", "--"]).unwrap_or_default();
    listed.lines().map(str::to_owned).collect()
}

/// The commits that this branch's latest rebases put under its own, as its reflog tells.
pub fn brought_by_rebases(root: &Path) -> Vec<String> {
    let printed =
        output(root, &["reflog", "show", "-200", "--format=%H %gs", "@{0}", "--"]).unwrap_or_default();
    let moves: Vec<&str> = printed.lines().collect();
    let range = |pair: &[&str]| {
        let onto = pair[0].split_once("(finish): ")?.1.rsplit_once(" onto ")?.1;
        Some(format!("{}..{onto}", pair[1].split(' ').next()?))
    };
    let mut brought = Vec::new();
    for range in moves.windows(2).filter_map(range).take(MAX_REBASES) {
        let ids = output(root, &["rev-list", &range, "--"]).unwrap_or_default();
        brought.extend(ids.lines().map(str::to_owned));
    }
    brought
}

pub fn is_ancestor(root: &Path, commit: &str) -> bool {
    output(root, &["merge-base", "--is-ancestor", commit, "HEAD"]).is_some()
}

/// A file as `revision` has it. `path` is from `root`.
pub fn text_at(root: &Path, revision: &str, path: &str) -> Option<String> {
    in_repository(root, &["cat-file", "blob", &format!("{revision}:./{path}")])
}

/// A commit that added or changed a file.
pub struct Origin {
    pub commit: String,
    pub path: String,
    /// Whether that commit is part of what is checked out.
    pub is_ancestor: bool,
}

/// Looks in the history of what is checked out, then in that of every branch. The latest come first.
pub fn origins_of(root: &Path, pattern: &str) -> impl Iterator<Item = Origin> {
    [("HEAD", true), ("--all", false)].into_iter().flat_map(move |(revisions, is_ancestor)| {
        let found =
            commits(root, &[revisions, "--full-history", "--diff-filter=AM", "--name-only", "--", pattern]);
        found.into_iter().flatten().filter_map(move |mut commit| {
            Some(Origin { path: commit.files.pop()?, commit: commit.id[..12].to_owned(), is_ancestor })
        })
    })
}

/// The commit that last changed the words of a line. `None` if that isn't committed.
pub fn blame(root: &Path, path: &str, line: usize) -> Option<Commit> {
    let printed =
        in_repository(root, &["blame", "--porcelain", "-w", "-L", &format!("{line},{line}"), "--", path])?;
    let id = printed.split(' ').next().filter(|id| id.bytes().any(|digit| digit != b'0'))?;
    commits(root, &["-1", id, "--"])?.pop()
}
