//! The folder in which the agent works, which need not be the one in which the server started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::action::Arguments;
use crate::clients::whereabouts;
use crate::workspace::Options;
use crate::{Result, Workspace};

pub struct Place {
    /// The `cwd` that a call last gave, and when. At first, when the server started.
    given: Mutex<(Option<PathBuf>, SystemTime)>,
    /// The folders in which the agent has worked on a task that it started here.
    guests: Mutex<BTreeSet<PathBuf>>,
}

impl Default for Place {
    fn default() -> Self {
        // A file's time comes from a coarser clock.
        Self {
            given: Mutex::new((None, SystemTime::now() - Duration::from_millis(20))),
            guests: Mutex::default(),
        }
    }
}

impl Place {
    /// Takes `cwd` out of the arguments. It holds for later calls too, until a hook says otherwise.
    pub fn open(&self, options: Options, arguments: &mut Arguments) -> Result<Workspace> {
        let mut given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
        let home = Workspace::open(options.clone())?;
        let call = Value::Object(arguments.clone());
        let heard = whereabouts::last_word(&options.environment, &home.layout().root, &call, given.1);
        if let Some(Value::String(cwd)) = arguments.shift_remove("cwd")
            && !cwd.is_empty()
        {
            let there = self.enter(home, cwd.as_ref())?;
            *given = (Some(cwd.into()), SystemTime::now());
            return Ok(there);
        }
        let Some(folder) = heard.or_else(|| given.0.clone()) else { return Ok(home) };
        // That worktree may have been removed since.
        self.enter(home, &folder).or_else(|_| Workspace::open(options))
    }

    fn enter(&self, home: Workspace, folder: &Path) -> Result<Workspace> {
        let mut guests = self.guests.lock().unwrap_or_else(PoisonError::into_inner);
        let there = home.working_in(folder, guests.iter().any(|guest| folder.starts_with(guest)))?;
        if there.works_elsewhere() {
            guests.extend([folder.to_owned(), there.work_layout().root.clone()]);
        }
        Ok(there)
    }
}
