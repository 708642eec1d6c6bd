//! The environment variables that galpi reads, as a value, so that callers and tests can supply them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

pub(super) const ZONE_FOLDER: &str = "/usr/share/zoneinfo";

#[derive(Debug, Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
}

/// The places in which galpi keeps things for a user.
#[derive(Debug, Clone, Copy)]
pub enum UserFolder {
    Cache,
    State,
    Data,
    Config,
}

/// Windows reads a name in any case, and itself writes `Path`.
fn key(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_uppercase().into() } else { name.into() }
}

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect()
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(&*key(name)).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(key(name).into_owned(), value.to_owned());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The local time zone. Its file is read directly where it can be: the library's own lookup
    /// first lists every zone there is, which takes as long as a whole command.
    pub fn zone(&self) -> TimeZone {
        let file = match self.variables.get("TZ").map(|name| name.trim_start_matches(':')) {
            None => PathBuf::from("/etc/localtime"),
            Some(name) => Path::new(self.get("TZDIR").unwrap_or(ZONE_FOLDER)).join(name),
        };
        zone_from_file(&file)
            .or_else(|| TimeZone::posix(self.get("TZ")?).ok())
            .unwrap_or_else(TimeZone::system)
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.get("HOME").or_else(|| self.get("USERPROFILE")).map(PathBuf::from)
    }

    pub fn user_cache(&self) -> Option<PathBuf> {
        self.user_folder(UserFolder::Cache)
    }

    /// An XDG variable decides on any system. Without it, Windows has places of its own.
    pub fn user_folder(&self, folder: UserFolder) -> Option<PathBuf> {
        let (variable, default, windows_variable, windows_name) = match folder {
            UserFolder::Cache => ("XDG_CACHE_HOME", ".cache", "LOCALAPPDATA", "cache"),
            UserFolder::State => ("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA", "state"),
            UserFolder::Data => ("XDG_DATA_HOME", ".local/share", "APPDATA", "data"),
            UserFolder::Config => ("XDG_CONFIG_HOME", ".config", "APPDATA", "config"),
        };
        match self.absolute(windows_variable) {
            Some(base) if cfg!(windows) && self.absolute(variable).is_none() => {
                Some(base.join("galpi").join(windows_name))
            }
            _ => Some(self.xdg_folder(variable, default)?.join("galpi")),
        }
    }

    /// Where the model is kept, with the vectors that it has made.
    pub fn model_folder(&self) -> Option<PathBuf> {
        Some(self.user_cache()?.join("meaning"))
    }

    /// The folder that an XDG variable names, or its default under the home folder.
    pub fn xdg_folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.absolute(variable).or_else(|| Some(self.home()?.join(default)))
    }

    fn absolute(&self, variable: &str) -> Option<PathBuf> {
        self.get(variable).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self {
            variables: pairs
                .into_iter()
                .map(|(name, value)| (key(&name.into()).into_owned(), value.into()))
                .collect(),
        }
    }
}

/// The zone is named by its content, so that two zones never compare as one.
pub(super) fn zone_from_file(file: &Path) -> Option<TimeZone> {
    let bytes = super::read_file(file).ok()?;
    TimeZone::tzif(&crate::record::digest::digest(&bytes), &bytes).ok()
}
