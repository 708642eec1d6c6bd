//! Mail of an agent whose sandbox keeps it from writing where the messages are. It waits in the agent's
//! own worktree, until a process with the right passes it on: as a rule, that agent's next hook.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Ack, NewMessage};
use crate::record::Kind;
use crate::record::name::random;
use crate::record::text::json;
use crate::store::{Layout, read_file};
use crate::workspace::Options;
use crate::{Error, Result, Workspace};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Deed {
    Send { id: String, message: NewMessage },
    Ack(Vec<String>),
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    agent: String,
    time: Timestamp,
    deed: Deed,
}

fn folder(layout: &Layout) -> String {
    format!("{}/.outbox", layout.home(Kind::Message))
}

/// Whether the outbox is the answer to `error`, which came of writing to the messages.
pub(super) fn stands_in(workspace: &Workspace, error: &Error) -> bool {
    error.code == "IO_ERROR" && workspace.is_agent() && workspace.mail_home().is_ok_and(|home| home.is_some())
}

/// Gives the path of the file that holds it.
pub(super) fn put(workspace: &Workspace, deed: Deed) -> Result<String> {
    let (agent, time) = (workspace.caller().name().bare().to_owned(), workspace.now().timestamp());
    let (session, folder) = (workspace.write()?, folder(workspace.layout()));
    session.writer.create(&format!("{folder}/.gitignore"), b"*\n")?;
    let path = format!("{folder}/{}.json", random(12));
    session.writer.create(&path, json(&Waiting { agent, time, deed }).as_bytes())?;
    Ok(path)
}

/// The oldest first, each with its file's name.
fn waiting_in(folder: &Path) -> Vec<(String, Waiting)> {
    let read = |entry: fs::DirEntry| {
        let waiting = serde_json::from_slice(&read_file(&entry.path()).ok()?).ok()?;
        Some((entry.file_name().into_string().ok()?, waiting))
    };
    let mut all: Vec<(String, Waiting)> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read).collect();
    all.sort_by_key(|(_, waiting)| waiting.time);
    all
}

/// The messages that were marked as handled in this worktree, though their files don't say so yet.
pub(in crate::workspace) fn acknowledged(layout: &Layout) -> Vec<String> {
    let deeds = waiting_in(&layout.absolute(&folder(layout))).into_iter().map(|(_, waiting)| waiting.deed);
    deeds.flat_map(|deed| if let Deed::Ack(ids) = deed { ids } else { Vec::new() }).collect()
}

impl Workspace {
    /// Each worktree's root and its outbox, which need not exist. None if there is only one worktree.
    pub(crate) fn outboxes(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut roots = self.worktrees.other_roots();
        if self.worktrees.name().is_some() {
            roots.push(self.layout().root.clone());
        }
        roots.into_iter().map(|root| (root.clone(), root.join(folder(self.layout())))).collect()
    }

    /// Passes on what waits in any outbox. What can't be passed on now stays for the next process.
    pub fn deliver_mail(&self) {
        for (root, outbox) in self.outboxes() {
            for (name, waiting) in waiting_in(&outbox) {
                if self.deliver(&root, &name, waiting).is_err_and(|error| error.code == "IO_ERROR") {
                    break;
                }
            }
        }
    }

    /// As the agent's own command, under the same rules. Doing it twice changes nothing.
    fn deliver(&self, root: &Path, name: &str, Waiting { agent, time, deed }: Waiting) -> Result<()> {
        let mut options = Options { folder: root.to_owned(), agent: Some(agent), ..self.options.clone() };
        options.environment.set("GALPI_NOW", &time.to_string());
        let theirs = Self::open(options)?;
        match deed {
            Deed::Send { id, message } => message.deliver(&theirs, &id).map(drop)?,
            Deed::Ack(ids) => {
                for id in ids {
                    // A message that has gone since needs no mark.
                    match (Ack { ack: vec![id] }).mark(&theirs) {
                        Err(error) if error.code != "NOT_FOUND" => return Err(error),
                        _ => {}
                    }
                }
            }
        }
        theirs.write()?.writer.remove(&format!("{}/{name}", folder(theirs.layout())))
    }
}
