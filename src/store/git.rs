//! Asking git. Without git or a repository every answer is `None`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

use super::{Environment, Layout, Repository};
use crate::Error;
use crate::record::Kind;
use crate::record::checkpoint::GitState;
use crate::record::text::one_line;

fn run(folder: &Path, arguments: &[&str]) -> Option<Output> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
    command.stdin(Stdio::null()).output().ok()
}

/// What git prints when it succeeds in `folder`.
pub fn output(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = run(folder, arguments)?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Git's own words, if there is a repository here and git won't use it, as when another user owns it.
pub fn refusal(folder: &Path) -> Option<Error> {
    Repository::find(folder)?;
    let refused = run(folder, &["rev-parse", "--git-dir"]).filter(|output| !output.status.success())?;
    let said = String::from_utf8_lossy(&refused.stderr);
    let (reason, advice) =
        said.trim().split_once('\n').unwrap_or((said.trim(), "Run `git status` to see more."));
    let message = format!("git refuses this repository, so no commit is recorded: {reason}");
    Some(Error::failed("GIT_REFUSED", message).hint(one_line(advice)))
}

fn in_repository(folder: &Path, arguments: &[&str]) -> Option<String> {
    Repository::find(folder).and_then(|_| output(folder, arguments))
}

pub fn head(folder: &Path) -> Option<String> {
    in_repository(folder, &["rev-parse", "--verify", "--quiet", "HEAD"])
        .map(|commit| commit.trim().to_owned())
}

/// The commit, and whether anything differs from it. Tasks, checkpoints and messages don't count:
/// staging itself changes them.
pub fn state(layout: &Layout) -> Option<GitState> {
    let left_out = [Kind::Task, Kind::Checkpoint, Kind::Message]
        .map(|kind| format!(":(exclude,literal){}", layout.home(kind)));
    let mut arguments = vec![
        "status",
        "--porcelain=v2",
        "--branch",
        "--no-ahead-behind",
        "--untracked-files=normal",
        "--",
        ":/",
    ];
    arguments.extend(left_out.iter().map(String::as_str).filter(|spec| !spec.contains("../")));
    let status = in_repository(&layout.root, &arguments)?;
    let commit = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))
        .filter(|commit| *commit != "(initial)");
    Some(GitState {
        commit: commit.map(str::to_owned),
        dirty: status.lines().any(|line| !line.starts_with('#')),
    })
}

/// The files under the workspace that differ from `commit` or are new, records of work aside.
pub fn changed_since(layout: &Layout, commit: &str) -> Option<Vec<String>> {
    // It comes from a record, so it must not be taken for an option.
    if commit.is_empty() || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    // Counting lines makes git compare content, which it otherwise does only while refreshing its index.
    let changed = in_repository(
        &layout.root,
        &[
            "-c",
            "diff.autoRefreshIndex=false",
            "diff",
            "--numstat",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--relative",
            "-z",
            commit,
            "--",
        ],
    )?;
    let untracked = output(&layout.root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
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

/// `user.name`, and the file that sets it.
pub fn user_name(folder: &Path) -> Option<(String, Option<PathBuf>)> {
    let answer = output(folder, &["config", "--show-origin", "-z", "user.name"])?;
    let mut parts = answer.split('\0');
    let origin = parts.next()?.strip_prefix("file:").map(|file| folder.join(file));
    Some((parts.next().filter(|name| !name.trim().is_empty())?.to_owned(), origin))
}

/// The files in which git looks for its settings.
pub fn config_files(folder: &Path, environment: &Environment) -> Vec<PathBuf> {
    let repository = Repository::find(folder);
    let files = [
        Some(environment.get("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig").into()),
        environment.get("GIT_CONFIG_GLOBAL").map(PathBuf::from),
        environment.home().map(|home| home.join(".gitconfig")),
        environment.xdg_folder("XDG_CONFIG_HOME", ".config").map(|config| config.join("git/config")),
        repository.as_ref().map(|repository| repository.common_dir.join("config")),
        repository.as_ref().map(|repository| repository.git_dir.join("config.worktree")),
    ];
    files.into_iter().flatten().collect()
}

/// The files under `folders` that differ from the last commit or are new.
pub fn uncommitted(root: &Path, folders: &[&str]) -> Option<Vec<String>> {
    let prefix = Repository::find(root).and_then(|repository| {
        Some(root.strip_prefix(repository.top).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    })?;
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

/// The commit that added a file.
pub struct Origin {
    pub commit: String,
    pub path: String,
    /// Whether that commit is part of what is checked out.
    pub is_ancestor: bool,
}

/// Looks in the history of what is checked out, then in that of every other branch.
pub fn origin_of(root: &Path, pattern: &str) -> Option<Origin> {
    [("HEAD", true), ("--all", false)].into_iter().find_map(|(revisions, is_ancestor)| {
        let found = in_repository(
            root,
            &[
                "log",
                revisions,
                "-1",
                "--full-history",
                "--no-renames",
                "--diff-filter=A",
                "--format=%h",
                "--name-only",
                "--relative",
                "-z",
                "--",
                pattern,
            ],
        )?;
        let (commit, path) = found.split_once('\0')?;
        Some(Origin {
            commit: commit.to_owned(),
            path: path.trim_matches(['\n', '\0']).to_owned(),
            is_ancestor,
        })
    })
}

/// Git's own merge of the ancestor, ours and theirs, into ours. Says whether it is free of conflicts.
pub fn merge_files([base, ours, theirs]: [&Path; 3]) -> io::Result<bool> {
    let merged = Command::new("git")
        .args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"])
        .args([ours, base, theirs])
        .output()?;
    match merged.status.code() {
        // It exits with the number of conflicts.
        Some(conflicts @ 0..=127) => Ok(conflicts == 0),
        _ => Err(io::Error::other(String::from_utf8_lossy(&merged.stderr).trim().to_owned())),
    }
}

/// The same for texts. If git can't do it, the whole of both is one conflict.
pub fn merge_text(texts: [&str; 3]) -> (String, bool) {
    let by_git = || -> io::Result<(String, bool)> {
        let folder = tempfile::tempdir()?;
        let paths = ["base", "ours", "theirs"].map(|name| folder.path().join(name));
        paths.iter().zip(texts).try_for_each(|(path, text)| fs::write(path, text))?;
        let is_clean = merge_files(paths.each_ref().map(PathBuf::as_path))?;
        Ok((fs::read_to_string(&paths[1])?, is_clean))
    };
    by_git().unwrap_or_else(|_| {
        (format!("<<<<<<< ours\n{}\n=======\n{}\n>>>>>>> theirs\n", texts[1], texts[2]), false)
    })
}
