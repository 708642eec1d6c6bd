//! Working through git: the merge driver, and what git knows of history that the files don't.

use std::path::Path;

use serde::Serialize;

use super::{Checkpointed, Workspace};
use crate::history::{Chain, Defect};
use crate::policy::require_person;
use crate::record::checkpoint::{Attachments, FORMAT, hash_in_name, id_of_hash};
use crate::record::digest::Hasher;
use crate::record::name::shell_word;
use crate::record::text::Text;
use crate::record::{Checkpoint, Kind, Problem};
use crate::store::{git, read_file};
use crate::{Error, Result};

const ATTRIBUTES: &str = ".gitattributes";
const DRIVER: &str = "merge.galpi.driver";
/// Asking git about each missing checkpoint searches all of its history.
const MAX_EXPLAINED: usize = 10;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GitSetup {
    /// What was, or would be, changed.
    pub changed: Vec<String>,
    pub dry_run: bool,
}

impl Workspace {
    /// Installs or removes the merge driver. This is the only change that galpi makes to git's state.
    pub fn set_up_git(&self, remove: bool, dry_run: bool) -> Result<GitSetup> {
        let root = &self.layout.root;
        let not_a_repository = || {
            Error::failed("NO_REPOSITORY", "this workspace isn't in a git repository, or git can't be run")
                .hint("Run `git init` first.")
        };
        git::output(root, &["rev-parse", "--git-dir"]).ok_or_else(not_a_repository)?;
        let session = self.write()?;
        let old = if self.layout.absolute(ATTRIBUTES).exists() {
            self.layout.confine(ATTRIBUTES).and_then(|_| self.layout.read(ATTRIBUTES))?
        } else {
            Vec::new()
        };
        let mut text = Text::decode(&old);
        text.problem().map_or(Ok(()), |problem| Err(Error::from(problem.at(ATTRIBUTES))))?;
        let rules = [Kind::Task, Kind::Note, Kind::Message].map(|kind| {
            let pattern = format!("{}/**/*.md", self.layout.home(kind));
            format!("{} merge=galpi", if pattern.contains(' ') { format!("\"{pattern}\"") } else { pattern })
        });
        if remove {
            text.content = text
                .content
                .split_inclusive('\n')
                .filter(|line| !line.trim_end().ends_with(" merge=galpi"))
                .collect();
        }
        for rule in rules.iter().filter(|_| !remove) {
            if text.content.lines().all(|line| line.trim() != rule) {
                text.content += &format!(
                    "{}{rule}\n",
                    if text.content.is_empty() || text.content.ends_with('\n') { "" } else { "\n" }
                );
            }
        }
        let driver = (!remove).then(driver_command);
        let mut changed = Vec::new();
        if text.encode() != old {
            changed.push(ATTRIBUTES.to_owned());
            (!dry_run).then(|| session.writer.put(ATTRIBUTES, &text.encode())).transpose()?;
        }
        if git::output(root, &["config", "--local", DRIVER]).map(|set| set.trim_end().to_owned()) != driver {
            changed.push(format!("git config {DRIVER}"));
            let arguments = driver
                .as_deref()
                .map_or(["config", "--local", "--remove-section", "merge.galpi"], |command| {
                    ["config", "--local", DRIVER, command]
                });
            (!dry_run).then(|| git::output(root, &arguments).ok_or_else(not_a_repository)).transpose()?;
        }
        Ok(GitSetup { changed, dry_run })
    }

    /// Git's merge driver: merges into `ours`, and says whether the result is free of conflicts.
    pub fn merge_files(base: &Path, ours: &Path, theirs: &Path) -> Result<bool> {
        let failed = |cause: std::io::Error| Error::io("merge the record", &cause);
        let read = [base, ours, theirs].map(read_file);
        let merged = match &read {
            [Ok(base), Ok(ours), Ok(theirs)] => {
                crate::record::merge::merge([base, ours, theirs], &git::merge_text)
            }
            _ => None,
        };
        match merged {
            Some((bytes, is_clean)) => std::fs::write(ours, bytes).map(|()| is_clean).map_err(failed),
            None => git::merge_files([base, ours, theirs]).map_err(failed),
        }
    }

    /// The records that git hasn't committed.
    pub(super) fn uncommitted_records(&self) -> Vec<String> {
        let folders: Vec<&str> =
            Kind::ALL.iter().flat_map(|kind| self.layout.folders(*kind)).map(String::as_str).collect();
        let mut paths = git::uncommitted(&self.layout.root, &folders).unwrap_or_default();
        paths
            .retain(|path| crate::store::Layout::is_record_name(path) && self.layout.kind_at(path).is_some());
        paths
    }

    /// The checkpoints that `reference` has and that are gone or changed here.
    pub(super) fn lost_since(&self, reference: &str, chain: &Chain) -> Result<Vec<Problem>> {
        let (root, home) = (&self.layout.root, self.layout.home(Kind::Checkpoint));
        let unknown = || {
            Error::failed("UNKNOWN_REF", format!("git knows no commit `{reference}` here"))
                .hint("Fetch it first; a shallow CI checkout may not have it.")
        };
        let commit = git::output(
            root,
            &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")],
        )
        .ok_or_else(unknown)?;
        let listed = git::output(root, &["ls-tree", "-r", "-z", "--name-only", commit.trim(), "--", home])
            .ok_or_else(unknown)?;
        let hashes: foldhash::HashSet<&str> =
            chain.checkpoints.iter().map(|entry| entry.checkpoint().hash.as_str()).collect();
        let intact: foldhash::HashSet<&str> = chain.intact().map(|entry| entry.id()).collect();
        let is_as_it_was = |path: &str| {
            git::output(root, &["show", &format!("{}:./{path}", commit.trim())]).is_some_and(|text| {
                hashes.contains(Hasher::default().update(text.as_bytes()).full_hash().as_str())
            })
        };
        let named = listed.split('\0').filter_map(|path| Some((path, id_of_hash(hash_in_name(path)?))));
        let lost = named.filter(|(path, id)| !intact.contains(id.as_str()) && !is_as_it_was(path)).map(
            |(path, id)| {
                let (code, what) = if self.layout.absolute(path).exists() {
                    ("CHECKPOINT_CHANGED", "differs from")
                } else {
                    ("CHECKPOINT_MISSING", "is gone, and is in")
                };
                Problem::new(
                    code,
                    1,
                    format!("checkpoint {id} {what} {reference}"),
                    format!("Restore it: git checkout {} -- {}", shell_word(reference), shell_word(path)),
                )
                .at(path)
            },
        );
        Ok(lost.collect())
    }

    /// Adds where git last saw each missing checkpoint, which tells a cherry-pick from a deletion.
    pub(super) fn explain(&self, defects: Vec<Defect>) -> Vec<Problem> {
        let explain = |(at, Defect { problem, loss }): (usize, Defect)| {
            let Some(id) = loss.map(|loss| loss.id) else { return problem };
            let pattern =
                format!("{}/*-{}.md", self.layout.home(Kind::Checkpoint), id.trim_start_matches("C-"));
            let Some(origin) =
                (at < MAX_EXPLAINED).then(|| git::origin_of(&self.layout.root, &pattern)).flatten()
            else {
                return problem;
            };
            let left_behind = if origin.is_ancestor || problem.code != "CHECKPOINT_MISSING" {
                String::new()
            } else {
                format!("; a cherry-pick or a partial merge left it behind, in commit {}", origin.commit)
            };
            let hint = format!(
                "Restore it: git checkout {} -- {}\n{}",
                origin.commit,
                shell_word(&origin.path),
                crate::history::mend_advice(&id)
            );
            Problem { message: problem.message + &left_behind, hint, ..problem }
        };
        defects.into_iter().enumerate().map(explain).collect()
    }

    /// Records, as a new checkpoint, that these checkpoints are lost or changed for good. History
    /// then verifies again; what they had confirmed stays unconfirmed.
    pub fn mend(&self, ids: &[String], message: &str) -> Result<Checkpointed> {
        require_person(self.agent(), "accept a loss in history", "galpi mend")?;
        super::tasks::required_text(message, "the reason")?;
        let session = self.write()?;
        let (chain, tasks) = (self.reread_chain()?, self.index.all(Kind::Task)?);
        let defects = chain.defects(tasks.iter().map(|task| &task.record));
        let loss = |typed: &String| {
            let found = defects
                .iter()
                .filter_map(|defect| defect.loss.as_ref())
                .find(|loss| loss.id.eq_ignore_ascii_case(typed));
            found.cloned().ok_or_else(|| {
                Error::refused("NOT_LOST", format!("`{typed}` isn't a checkpoint that is missing or changed"))
                    .hint("`galpi verify` names those that are.")
            })
        };
        let content = Checkpoint {
            format: FORMAT,
            message: crate::record::text::with_lf(message).trim().to_owned(),
            author: self.caller().to_string(),
            time: self.whole_second(),
            parents: chain.heads(),
            git: git::state(&self.layout),
            losses: ids.iter().map(loss).collect::<Result<_>>()?,
            ..Checkpoint::default()
        };
        let record = session.seal(&content, &Attachments::default())?;
        let remark = format!(
            "It accepts the loss of {}. Tasks that were closed there stay unconfirmed until `galpi done`.",
            ids.join(", ")
        );
        Ok(Checkpointed {
            id: record.own_id,
            path: Some(record.path),
            message: content.message,
            remarks: vec![remark],
            ..Checkpointed::default()
        })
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
