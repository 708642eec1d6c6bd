//! Where a person's own notes are. Only their own settings say so, never a project's.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Environment, UserFolder, read_file};
use crate::record::text::Text;
use crate::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct UserSettings {
    personal: Option<PathBuf>,
}

/// The folder of their workspace, which need not exist yet. `None` without a home folder.
pub fn folder(environment: &Environment) -> Result<Option<PathBuf>> {
    let file = environment.user_folder(UserFolder::Config).map(|folder| folder.join("config.toml"));
    let settings = file.as_deref().map(read_settings).transpose()?.unwrap_or_default();
    let (Some(chosen), Some(file)) = (settings.personal, file) else {
        return Ok(environment.user_folder(UserFolder::Data).map(|folder| folder.join("personal")));
    };
    match (chosen.strip_prefix("~"), environment.home()) {
        (Ok(rest), Some(home)) => Ok(Some(home.join(rest))),
        _ if chosen.is_absolute() => Ok(Some(chosen)),
        _ => Err(invalid(&file, "`personal` must start with / or ~/")),
    }
}

fn read_settings(file: &Path) -> Result<UserSettings> {
    match read_file(file) {
        Ok(bytes) => {
            toml::from_str(&Text::decode(&bytes).content).map_err(|error| invalid(file, error.message()))
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(UserSettings::default())
        }
        Err(cause) => Err(Error::io(format_args!("read {}", file.display()), &cause)),
    }
}

fn invalid(file: &Path, message: &str) -> Error {
    Error::failed("INVALID_SETTINGS", format!("{}: {message}", file.display()))
        .hint("Its one setting is written like this: personal = \"~/notes\"")
}
