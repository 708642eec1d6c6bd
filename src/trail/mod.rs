//! A small private record of each agent's session, so that one that is cut off can be continued.

pub mod command;
mod folder;
pub mod search;
mod stopped;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use folder::Trails;
pub use stopped::{Asker, State, Stopped, unfinished};

use crate::store::platform::Process;

/// One line of a session's file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// By the system's clock, which files' times go by too.
    pub clock: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "kebab-case")]
pub enum What {
    /// The client's process, where the system tells.
    Opened {
        process: Option<Process>,
    },
    Request {
        text: String,
    },
    /// `held` are the tasks that the agent had in hand.
    Edit {
        path: String,
        held: Vec<String>,
    },
    Command(command::Run),
    Words {
        text: String,
    },
    StartedTask {
        id: String,
    },
    /// A handoff or a checkpoint.
    Recorded,
    Compacted,
    Ended,
}

#[derive(Debug, Clone)]
pub struct Session {
    pub client: String,
    /// A digest of the client's own id for it.
    pub id: String,
    /// The oldest first, and never none.
    pub events: Vec<Event>,
}

impl Session {
    pub fn last(&self) -> &Event {
        &self.events[self.events.len() - 1]
    }

    /// Each edit's file and time, with the task that it was made for, if that is clear.
    pub fn edits(&self) -> Vec<(&str, Timestamp, Option<&str>)> {
        let (mut started, mut edits) = (foldhash::HashMap::default(), Vec::new());
        for event in &self.events {
            match &event.what {
                What::StartedTask { id } => _ = started.insert(&event.subagent, id),
                What::Edit { path, held } => {
                    let own = started.get(&event.subagent).copied().filter(|id| held.contains(id));
                    let task = own.or(held.first().filter(|_| held.len() == 1));
                    edits.push((path.as_str(), event.clock, task.map(String::as_str)));
                }
                _ => {}
            }
        }
        edits
    }
}

/// The files that were edited for other tasks and never for `task`, each with when that last was.
pub fn edited_for_others(sessions: &[Session], task: &str) -> foldhash::HashMap<String, Timestamp> {
    let mut edits: Vec<_> = sessions.iter().flat_map(Session::edits).collect();
    edits.sort_by_key(|(_, time, _)| *time);
    let may_be_own = |whose: Option<&str>| whose.is_none_or(|whose| whose == task);
    let own: foldhash::HashSet<&str> =
        edits.iter().filter(|edit| may_be_own(edit.2)).map(|edit| edit.0).collect();
    edits
        .iter()
        .filter(|(path, ..)| !own.contains(path))
        .map(|(path, time, _)| ((*path).to_owned(), *time))
        .collect()
}
