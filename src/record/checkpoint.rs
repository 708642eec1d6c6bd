//! A checkpoint: what is confirmed finished, and on what evidence. Its file is named by its hash.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use super::id::SHORT_HASH;
use super::{ActorName, CheckpointId, Status, TaskId};

/// The version of the file format. A reader refuses a higher one.
pub const FORMAT: u32 = 2;
/// The exit code that is recorded for a check that timed out.
pub const TIMED_OUT: i32 = -1;

/// Patterns, each with the digest of its files.
pub type Digests = BTreeMap<String, String>;

/// The front matter. The body repeats it for readers, and adds the tasks' text and the output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub format: u32,
    pub message: String,
    pub author: ActorName,
    pub time: Timestamp,
    /// The full hashes of all heads at the time.
    #[serde(default)]
    pub parents: Vec<String>,
    #[serde(default)]
    pub git: Option<GitState>,
    #[serde(default)]
    pub tasks: Vec<TaskEntry>,
    #[serde(default)]
    pub checks: Vec<CheckRun>,
    #[serde(default)]
    pub attestations: Vec<String>,
    /// Earlier checkpoints that a person accepts as lost.
    #[serde(default)]
    pub losses: Vec<Loss>,
    /// What the checks passed on, for each earlier task's pattern that has changed since they last did.
    #[serde(default)]
    pub renews: Digests,
    /// Earlier checkpoints out of which a person took a secret.
    #[serde(default)]
    pub redactions: Vec<Redaction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    /// The hash under which it was written, and is still known.
    pub was: String,
    pub now: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    pub id: CheckpointId,
    /// For one that was changed, the hash that its file had then. A further change is a new defect.
    #[serde(default)]
    pub remains: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GitState {
    #[serde(default)]
    pub commit: Option<String>,
    pub dirty: bool,
    /// What differed from the commit, besides what the tasks had changed.
    #[serde(default)]
    pub uncommitted: Digests,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskEntry {
    pub id: TaskId,
    pub title: String,
    pub path: String,
    pub token: String,
    pub outcome: Status,
    pub goal: String,
    /// The names of the checks that count as this task's evidence.
    #[serde(default)]
    pub checks: Vec<String>,
    #[serde(default)]
    pub files: Vec<FileSet>,
    /// The files that it changed, or their folders if they are many.
    #[serde(default)]
    pub changed: Digests,
    /// How many those are. `None` where git couldn't tell.
    #[serde(default)]
    pub changed_total: Option<usize>,
    /// One digest of those files as they were before it, which tells when its work has been undone.
    #[serde(default)]
    pub before: Option<String>,
    /// The latest of the commits that were made for it.
    #[serde(default)]
    pub commits: Vec<String>,
}

impl TaskEntry {
    /// Every pattern that it records, declared or changed, with its digest.
    pub fn digests(&self) -> impl Iterator<Item = (&String, &String)> {
        self.files.iter().map(|set| (&set.pattern, &set.digest)).chain(&self.changed)
    }
}

/// The files that one pattern covered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSet {
    pub pattern: String,
    pub count: usize,
    pub digest: String,
    /// Each file's own digest, unless there are too many to list.
    #[serde(default)]
    pub each: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub name: String,
    pub command: String,
    pub exit_code: i32,
    pub duration_ms: u64,
    /// For a check from the settings: the digest of its command, which `command` may mask.
    #[serde(default)]
    pub configured: Option<String>,
}

/// A file under `checkpoints/`, as it is now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckpointFile {
    pub hash: String,
    /// Whether the file's name holds its hash, or a redaction accounts for it. Only then does it count as evidence.
    pub intact: bool,
    pub content: Checkpoint,
}

/// The parts of a checkpoint that are only in its body, in the order of `tasks` and `checks`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Attachments {
    pub snapshots: Vec<String>,
    pub outputs: Vec<String>,
}

impl Checkpoint {
    pub fn file_name(&self, hash: &str) -> String {
        format!("{}-{}.md", self.time.strftime("%Y%m%dT%H%M%SZ"), &hash[..SHORT_HASH])
    }

    pub fn entry(&self, task: &TaskId) -> Option<&TaskEntry> {
        self.tasks.iter().find(|entry| entry.id == *task)
    }

    /// The checks that count as a task's evidence.
    pub fn runs_for(&self, task: &TaskEntry) -> impl Iterator<Item = &CheckRun> {
        self.checks.iter().filter(|run| task.checks.contains(&run.name))
    }

    /// With `mask` applied to every text that someone typed or a program printed.
    pub fn masked(mut self, mask: impl Fn(&str) -> String) -> Self {
        // A configured check's name is public already, and evidence finds the check by it.
        let typed: Vec<String> =
            self.checks.iter().filter(|run| run.configured.is_none()).map(|run| run.name.clone()).collect();
        let mut texts = vec![&mut self.message];
        texts.extend(&mut self.attestations);
        for run in &mut self.checks {
            texts.extend(
                [&mut run.command].into_iter().chain(Some(&mut run.name).filter(|name| typed.contains(name))),
            );
        }
        for task in &mut self.tasks {
            texts.push(&mut task.title);
            texts.extend(task.checks.iter_mut().filter(|name| typed.contains(name)));
        }
        texts.into_iter().for_each(|text| *text = mask(text));
        self
    }
}

impl Attachments {
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Self {
        let [snapshots, outputs] =
            [&self.snapshots, &self.outputs].map(|texts| texts.iter().map(|text| mask(text)).collect());
        Self { snapshots, outputs }
    }
}

impl CheckpointFile {
    /// Takes the file for the checkpoint that it `was`, if its name says so too.
    pub fn accept_redaction(&mut self, id: &str, was: &str) {
        if CheckpointId::of_hash(was).as_str() == id {
            (self.hash, self.intact) = (was.to_owned(), true);
        }
    }
}
