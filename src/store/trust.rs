//! What a person has allowed a workspace to do. It is kept outside the workspace, so that a clone
//! can't bring its own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Environment, UserFolder};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trust {
    /// Places outside the workspace that its settings and symlinks may lead to.
    pub paths: Vec<PathBuf>,
    /// The digests of the check commands that may run for a caller who has no shell.
    pub commands: Vec<String>,
    /// The same by name, and the digest of all that is said of the checks, as a person last saw them.
    pub checks: std::collections::BTreeMap<String, String>,
    pub check_settings: Option<String>,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Trust {
    /// A missing or damaged file trusts nothing.
    pub fn load(root: &Path, environment: &Environment) -> Self {
        let workspace_key = super::layout::key_of(root);
        let file = environment
            .user_folder(UserFolder::State)
            .map(|folder| folder.join(format!("trust/{workspace_key}.json")));
        let saved = file.as_ref().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
        Self { file, ..saved.unwrap_or_default() }
    }

    pub fn withdrawn(self) -> Self {
        Self { file: self.file, ..Self::default() }
    }

    pub fn save(&self) -> Result<()> {
        let file = self.file.as_ref().ok_or_else(|| {
            Error::failed("NO_HOME", "there is no home folder in which to record trust")
                .hint("Set HOME or XDG_STATE_HOME.")
        })?;
        let save = || -> std::io::Result<()> {
            let folder = file.parent().unwrap_or(file);
            fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(&draft, self)?;
            super::platform::sync_file(&draft.persist(file)?)
        };
        save().map_err(|cause| Error::io(format_args!("write {}", file.display()), &cause))
    }
}
