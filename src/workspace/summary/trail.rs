//! `galpi trail`: whether sessions are recorded, and erasing what was.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::hint::call;
use crate::history::recorded::changed_at;
use crate::policy::require_person;
use crate::record::{Record, Task};
use crate::trail::{self, Session, Trails};
use crate::workspace::Reader;
use crate::{Error, Result, Workspace};

const LATEST_SESSIONS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TrailAction {
    /// Record sessions
    On,
    /// Record no more, in any project
    Off,
    /// Delete what has been recorded, in every project
    Erase,
}

#[derive(Debug, Clone, Args)]
pub struct TrailRequest {
    pub action: Option<TrailAction>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TrailStatus {
    pub on: bool,
    pub folder: PathBuf,
    /// In all projects.
    pub sessions: usize,
}

impl Workspace {
    /// Those of the checkout in which the caller works.
    pub(crate) fn trails(&self) -> Option<Trails> {
        Trails::of(&self.options.environment, &self.work_layout().root)
    }

    /// The latest first.
    pub(crate) fn sessions(&self, most: usize) -> Vec<Session> {
        self.trails().map(|trails| trails.sessions(most)).unwrap_or_default()
    }
}

impl Reader<'_> {
    /// Whether the trail shows that a file's changes are other tasks' alone. In doubt they aren't,
    /// since evidence that covers too little can be wrong.
    pub(crate) fn edited_for_others(&self, task: &Record<Task>) -> impl Fn(&str) -> bool {
        let theirs = trail::edited_for_others(&self.workspace.sessions(LATEST_SESSIONS), task.id());
        // A later change came from a shell or an editor, and may be anyone's.
        move |path| {
            theirs
                .get(path)
                .is_some_and(|edited| changed_at(self.workspace.work_layout(), path) <= Some(*edited))
        }
    }
}

impl TrailRequest {
    pub fn run(&self, workspace: &Workspace) -> Result<TrailStatus> {
        require_person(workspace.agent(), "manage the trail", call!("trail"))?;
        let trails = workspace.trails().ok_or_else(|| {
            Error::failed("NO_HOME", "there is no home folder, so no trail is kept")
                .hint("Set HOME or XDG_STATE_HOME.")
        })?;
        let done = match self.action {
            Some(TrailAction::Erase) => trails.erase(),
            Some(action) => trails.turn(action == TrailAction::On),
            None => Ok(()),
        };
        done.map_err(|cause| Error::io(format_args!("change {}", trails.folder().display()), &cause))?;
        Ok(TrailStatus { on: trails.is_on(), folder: trails.folder().to_owned(), sessions: trails.count() })
    }
}
