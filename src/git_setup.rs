//! Teaching git to merge records: installing the merge driver, and being it.

use std::path::Path;

use serde::Serialize;

use crate::hint::shell_word;
use crate::record::text::Text;
use crate::record::{Kind, merge};
use crate::store::{Layout, git, read_file};
use crate::{Error, Result, Workspace};

const ATTRIBUTES: &str = ".gitattributes";
const RULE_END: &str = " merge=galpi";
const DRIVER: &str = "merge.galpi.driver";

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GitSetup {
    /// What was, or would be, changed.
    pub changed: Vec<String>,
    pub dry_run: bool,
}

/// Installs or removes the merge driver. This is the only change that galpi makes to git's state.
pub fn set_up(workspace: &Workspace, remove: bool, dry_run: bool) -> Result<GitSetup> {
    let layout = workspace.layout();
    let ask_git = |arguments: &[&str]| {
        git::output(&layout.root, arguments)
            .ok_or_else(|| git::refusal(&layout.root).unwrap_or_else(no_repository))
    };
    ask_git(&["rev-parse", "--git-dir"])?;
    let (session, mut changed) = (workspace.write()?, Vec::new());
    let old = read_attributes(layout)?;
    let mut new = old.clone();
    new.content = if remove { without_rules(&old.content) } else { with_rules(layout, &old.content) };
    if new.content != old.content {
        changed.push(ATTRIBUTES.to_owned());
        if !dry_run {
            session.writer.put(ATTRIBUTES, &new.encode())?;
        }
    }
    let wanted = (!remove).then(driver_command);
    let installed = git::output(&layout.root, &["config", "--local", DRIVER]);
    if installed.as_deref().map(str::trim_end) != wanted.as_deref() {
        changed.push(format!("git config {DRIVER}"));
        if !dry_run {
            ask_git(&match &wanted {
                Some(command) => ["config", "--local", DRIVER, command],
                None => ["config", "--local", "--remove-section", "merge.galpi"],
            })?;
        }
    }
    Ok(GitSetup { changed, dry_run })
}

fn no_repository() -> Error {
    Error::failed("NO_REPOSITORY", "this workspace isn't in a git repository, or git can't be run")
        .hint("Run `git init` first.")
}

fn read_attributes(layout: &Layout) -> Result<Text> {
    let bytes = if layout.confine(ATTRIBUTES)?.exists() { layout.read(ATTRIBUTES)? } else { Vec::new() };
    let text = Text::decode(&bytes);
    text.problem().map_or(Ok(text), |problem| Err(problem.at(ATTRIBUTES).into()))
}

fn with_rules(layout: &Layout, attributes: &str) -> String {
    let mut attributes = attributes.to_owned();
    for kind in [Kind::Task, Kind::Note, Kind::Message] {
        let pattern = format!("{}/**/*.md", layout.home(kind));
        let rule =
            if pattern.contains(' ') { format!("\"{pattern}\"{RULE_END}") } else { pattern + RULE_END };
        if attributes.lines().any(|line| line.trim() == rule) {
            continue;
        }
        if !attributes.is_empty() && !attributes.ends_with('\n') {
            attributes.push('\n');
        }
        attributes += &(rule + "\n");
    }
    attributes
}

fn without_rules(attributes: &str) -> String {
    attributes.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(RULE_END)).collect()
}

/// Git's merge driver: merges into `ours`, and says whether the result is free of conflicts.
pub fn merge_files(base: &Path, ours: &Path, theirs: &Path) -> Result<bool> {
    let failed = |cause: std::io::Error| Error::io("merge the record", &cause);
    let read = [base, ours, theirs].map(read_file);
    let merged = match &read {
        [Ok(base), Ok(ours), Ok(theirs)] => merge::merge([base, ours, theirs], &git::merge_text),
        _ => None,
    };
    match merged {
        Some((bytes, is_clean)) => std::fs::write(ours, bytes).map(|()| is_clean).map_err(failed),
        None => git::merge_files([base, ours, theirs]).map_err(failed),
    }
}

/// Editors and GUI clients often run git without the user's PATH, and a driver that can't start
/// would leave our side alone in the file. So git's own merge is the last resort.
fn driver_command() -> String {
    let program = std::env::current_exe()
        .map_or_else(|_| "galpi".to_owned(), |path| shell_word(&path.to_string_lossy()).replace('%', "%%"));
    format!(
        "for g in galpi {program}; do command -v \"$g\" >/dev/null && exec \"$g\" merge-driver %O %A %B; done; exec git merge-file %A %O %B"
    )
}
