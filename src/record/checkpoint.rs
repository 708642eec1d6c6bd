//! A checkpoint: what is confirmed finished, and on what evidence. Its file is named by its hash.

use std::collections::BTreeMap;
use std::fmt::Write;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

use super::digest::Hasher;
use super::id::SHORT_HASH;
use super::markdown::{code_blocks, escaped, fenced};
use super::text::{Text, with_lf};
use super::{ActorName, CheckpointId, Problem, Status, TaskId, front_matter, yaml};

/// The version of the file format. A reader refuses a higher one.
pub const FORMAT: u32 = 1;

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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// Whether the file's name holds its hash. Only then does it count as evidence.
    pub intact: bool,
    pub content: Checkpoint,
}

/// The parts of a checkpoint that are only in its body, in the order of `tasks` and `checks`.
#[derive(Debug, Clone, Default, Serialize)]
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

    /// The file's text. It holds no CR, so its hash is the same in a CRLF checkout.
    pub fn render(&self, attachments: &Attachments) -> String {
        let mut front = serde_yaml::to_value(self).expect("a checkpoint is plain data");
        drop_empty_values(&mut front);
        let front = serde_yaml::to_string(&front).expect("a checkpoint is plain data");
        let mut text =
            format!("---\n{front}---\n\n# {}\n", escaped(self.message.lines().next().unwrap_or_default()));
        for statement in &self.attestations {
            let _ = write!(text, "\nAttested, not checked: {}\n", escaped(statement));
        }
        for loss in &self.losses {
            let _ = write!(text, "\nAccepted as lost: {}\n", escaped(&loss.id));
        }
        for (task, snapshot) in self.tasks.iter().zip(&attachments.snapshots) {
            let outcome = if task.outcome == Status::Done { "Done" } else { "In progress" };
            let _ = write!(
                text,
                "\n## {outcome}: {} {}\n\n{}",
                escaped(&task.id),
                escaped(&task.title),
                fenced("markdown", &with_lf(snapshot))
            );
        }
        for (check, output) in self.checks.iter().zip(&attachments.outputs) {
            let _ = write!(
                text,
                "\n## Check: {}\n\nExit status {} after {} ms.\n\n{}",
                escaped(&check.name),
                check.exit_code,
                check.duration_ms,
                fenced("text", &with_lf(output))
            );
        }
        text
    }

    pub fn attachments(&self, text: &str) -> Attachments {
        let body = front_matter::fences(text).map_or("", |(_, start)| &text[start..]);
        let mut blocks = code_blocks(body).into_iter().map(|(_, code)| code);
        Attachments { snapshots: blocks.by_ref().take(self.tasks.len()).collect(), outputs: blocks.collect() }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (span, _) = front_matter::fences(text).ok_or("it has no front matter")?;
        yaml::check_limits(&text[span.clone()]).map_err(|error| error.message)?;
        let checkpoint: Self = serde_yaml::from_str(&text[span]).map_err(|error| error.to_string())?;
        if checkpoint.format > FORMAT {
            return Err(format!("it is in format {}, from a newer galpi", checkpoint.format));
        }
        Ok(checkpoint)
    }
}

fn drop_empty_values(value: &mut Value) {
    match value {
        Value::Mapping(entries) => entries.retain(|_, value| {
            drop_empty_values(value);
            !(value.is_null()
                || value.as_sequence().is_some_and(Vec::is_empty)
                || value.as_mapping().is_some_and(|map| map.is_empty()))
        }),
        Value::Sequence(items) => items.iter_mut().for_each(drop_empty_values),
        _ => {}
    }
}

impl CheckpointFile {
    /// The problem is that the content can't be read. Whether it was changed is for `verify` to say.
    pub fn read(path: &str, bytes: &[u8]) -> (Self, Option<Problem>) {
        let hash = Hasher::default().update(bytes).full_hash();
        let parsed = Checkpoint::parse(&Text::decode(bytes).content);
        let problem = parsed.as_ref().err().map(|why| {
            Problem::new("CHECKPOINT_UNREADABLE", 1, format!("this can't be read as a checkpoint: {why}"), "Restore it from git, upgrade galpi if it is newer, or move it out of the checkpoints folder.")
        });
        let intact = parsed.is_ok() && CheckpointId::in_file_name(path) == Some(CheckpointId::of_hash(&hash));
        (Self { hash, intact, content: parsed.unwrap_or_default() }, problem)
    }
}
