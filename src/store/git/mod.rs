//! Asking git. Without git or a repository every answer is `None`.

mod files;
mod log;
mod merge;
mod status;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub use files::{Listed, blobs, ignore_rules, ignored, is_tracked, listed};
pub use log::{
    Commit, Origin, blame, brought_by_rebases, commits, commits_adding, is_ancestor, origins_of, text_at,
    unpushed,
};
pub use merge::{merge_files, merge_text};
pub use status::{Status, changed_lines, changed_since, status, uncommitted};

use super::{Environment, Repository};
use crate::Error;
use crate::record::text::one_line;

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder);
    // A partial clone would use the network.
    command.env("GIT_NO_LAZY_FETCH", "1");
    command
}

fn run(folder: &Path, arguments: &[&str]) -> Option<Output> {
    command(folder, arguments).stdin(Stdio::null()).output().ok()
}

/// What git prints for `input`, whatever its exit status.
fn answer(folder: &Path, arguments: &[&str], input: &str) -> Option<Vec<u8>> {
    let mut command = command(folder, arguments);
    let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut stdin = git.stdin.take()?;
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        git.wait_with_output().ok().map(|output| output.stdout)
    })
}

/// A commit's id that comes from a record must not be taken for an option.
pub fn is_commit_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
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
