//! The environment variables that galpi reads, as a value, so that callers and tests can supply them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

pub(super) const ZONE_FOLDER: &str = "/usr/share/zoneinfo";

#[derive(Debug, Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect()
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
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
        Some(self.xdg_folder("XDG_CACHE_HOME", ".cache")?.join("galpi"))
    }

    /// Where the model is kept, with the vectors that it has made.
    pub fn model_folder(&self) -> Option<PathBuf> {
        Some(self.user_cache()?.join("meaning"))
    }

    /// The folder that an XDG variable names, or its default under the home folder.
    pub fn xdg_folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.get(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .or_else(|| Some(self.home()?.join(default)))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self { variables: pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect() }
    }
}

/// The zone is named by its content, so that two zones never compare as one.
pub(super) fn zone_from_file(file: &Path) -> Option<TimeZone> {
    let bytes = super::read_file(file).ok()?;
    TimeZone::tzif(&crate::record::digest::digest(&bytes), &bytes).ok()
}
