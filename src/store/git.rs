//! Asking git. Without git or a repository every answer is `None`. Nothing here changes git's state.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Environment, Layout};
use crate::record::Kind;
use crate::record::checkpoint::GitState;

/// Found from the files alone: starting git costs more than most commands do in all.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of this checkout.
    pub top: PathBuf,
    /// Git's folder for this checkout.
    pub git_dir: PathBuf,
    /// Git's folder for all checkouts.
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn find(start: &Path) -> Option<Self> {
        let top = start.ancestors().find(|folder| folder.join(".git").exists())?.to_owned();
        let pointer = |file: PathBuf, prefix: &str| {
            Some(file.parent()?.join(fs::read_to_string(&file).ok()?.strip_prefix(prefix)?.trim()))
        };
        let git_dir = pointer(top.join(".git"), "gitdir:").unwrap_or_else(|| top.join(".git"));
        let common_dir = pointer(git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self { top, git_dir, common_dir })
    }

    /// The counterpart of `folder` in the main worktree, if this is a linked one and there is a main one.
    pub fn in_main_worktree(&self, folder: &Path) -> Option<PathBuf> {
        self.worktree_name()?;
        let common_dir =
            super::platform::resolve(&self.common_dir).ok().filter(|dir| dir.ends_with(".git"))?;
        Some(common_dir.parent()?.join(folder.strip_prefix(&self.top).ok()?))
    }

    /// Git's name for this checkout, if it is a linked worktree.
    pub fn worktree_name(&self) -> Option<&str> {
        self.git_dir.file_name()?.to_str().filter(|_| self.git_dir != self.common_dir)
    }
}

/// What git prints when it succeeds in `folder`.
pub fn output(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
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
