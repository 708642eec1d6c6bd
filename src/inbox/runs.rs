//! The record of each run of an agent: one JSON file, in a folder of that agent's.

use std::fs;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::record::name::{file_name, random};
use crate::record::{Kind, MessageId};
use crate::store::{Layout, read_file};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// An agent's work message.
    Work,
    /// A person's.
    Instruction,
    Schedule,
    Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Running,
    Succeeded,
    Failed,
    TimedOut,
    /// The dispatcher was stopped or killed. That isn't the agent's failure.
    Interrupted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Sorts in the order in which the agent's runs were made.
    pub id: String,
    pub agent: String,
    pub cause: Cause,
    /// The ids of the messages that it was given.
    pub work: Vec<MessageId>,
    pub reference: Vec<MessageId>,
    pub started: Timestamp,
    pub duration_ms: u64,
    pub result: Outcome,
    pub exit_code: Option<i32>,
    /// The end of what it printed, with secrets masked.
    pub output: String,
}

impl Run {
    pub fn has_failed(&self) -> bool {
        matches!(self.result, Outcome::Failed | Outcome::TimedOut)
    }

    pub fn ended(&self) -> Timestamp {
        self.started.checked_add(std::time::Duration::from_millis(self.duration_ms)).unwrap_or(self.started)
    }

    pub fn path(&self, layout: &Layout) -> String {
        format!("{}/{}.json", folder_of(layout, &self.agent), self.id)
    }

    /// "failed with exit status 1".
    pub fn describe_result(&self) -> String {
        match (self.result, self.exit_code) {
            (Outcome::Failed, Some(code)) => format!("failed with exit status {code}"),
            (Outcome::Failed, None) => "couldn't be started".to_owned(),
            (Outcome::TimedOut, _) => "timed out".to_owned(),
            (other, _) => format!("{other:?}").to_lowercase(),
        }
    }
}

/// The id of the run after `last`. Its random part keeps two clones' runs apart.
pub fn next_id(last: Option<&Run>) -> String {
    let number = last.and_then(|last| last.id.split('-').nth(1)?.parse::<u64>().ok()).unwrap_or(0);
    format!("R-{:08}-{}", number + 1, random(6))
}

/// Hidden, so that runs are neither records nor search results.
fn top_folder(layout: &Layout) -> String {
    format!("{}/.runs", layout.home(Kind::Message))
}

pub fn folder_of(layout: &Layout, agent: &str) -> String {
    let name = file_name(&crate::record::digest::digest(crate::record::name::fold(agent))[..6], agent);
    format!("{}/{}", top_folder(layout), name.trim_end_matches(".md"))
}

/// The runs in a folder, the latest first. Each is read when it is asked for.
fn read_folder(layout: &Layout, folder: &str) -> impl Iterator<Item = Run> + use<> {
    let entries = layout
        .confine(folder)
        .ok()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|form| form.is_file()))
        .map(|entry| entry.path())
        .collect();
    files.sort_unstable();
    files.into_iter().rev().filter_map(|file| {
        let run: Run = serde_json::from_slice(&read_file(&file).ok()?).ok()?;
        // The id names the file when the record is written again.
        (file.file_stem()? == run.id.as_str()).then_some(run)
    })
}

pub fn of_agent(layout: &Layout, agent: &str) -> impl Iterator<Item = Run> + use<> {
    let agent = agent.to_owned();
    read_folder(layout, &folder_of(layout, &agent)).map(move |run| Run { agent: agent.clone(), ..run })
}

pub fn all(layout: &Layout) -> Vec<Run> {
    let folders = fs::read_dir(layout.absolute(&top_folder(layout))).into_iter().flatten().flatten();
    folders
        .flat_map(|folder| {
            read_folder(layout, &format!("{}/{}", top_folder(layout), folder.file_name().display()))
        })
        .collect()
}
