//! What each session of an agent has heard, so that it hears it once. An empty file stands for each
//! thing, which takes no lock, and which only one of two hooks can make.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::briefing::Item;
use crate::record::digest::digest;
use crate::workspace::Reader;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// The hook after a command comes within this time.
const JUST_NOW: Duration = Duration::from_secs(120);

/// A set of keys.
pub struct Heard(Option<PathBuf>);

/// The folder for what galpi knows of sessions. `None` where nothing can be kept.
pub fn sessions_folder(reader: &Reader<'_>) -> Option<PathBuf> {
    Some(reader.index.cache_folder()?.join("sessions")).filter(|folder| !folder.is_symlink())
}

fn age(path: &Path) -> Duration {
    fs::metadata(path)
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default()
}

impl Heard {
    fn named(reader: &Reader<'_>, name: &str) -> Self {
        let name = digest(format!("{} {name}", reader.workspace.caller()));
        Self(sessions_folder(reader).map(|folder| folder.join(name)).filter(|folder| !folder.is_symlink()))
    }

    /// What is in one context window of the caller's.
    pub fn in_session(reader: &Reader<'_>, session: &str) -> Self {
        Self::named(reader, &format!("session {session}"))
    }

    /// The answers that have reached the caller, in whichever session.
    pub fn answers(reader: &Reader<'_>) -> Self {
        Self::named(reader, "answers")
    }

    /// The tasks that a session has just handed to subagents.
    pub fn delegated(reader: &Reader<'_>, session: &str) -> Self {
        Self::named(reader, &format!("delegated {session}"))
    }

    /// What commands have told the caller. They don't know its session, and the next hook does.
    pub fn from_commands(reader: &Reader<'_>) -> Self {
        Self::named(reader, "commands")
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.as_ref().is_some_and(|folder| folder.join(key).exists())
    }

    /// Whether the key is new. If it can't be kept it isn't, since silence is better than repeating.
    pub fn add(&self, key: &str) -> bool {
        self.0.as_ref().is_some_and(|folder| {
            fs::create_dir_all(folder).and_then(|()| File::create_new(folder.join(key))).is_ok()
        })
    }

    pub fn remove(&self, key: &str) -> bool {
        self.0.as_ref().is_some_and(|folder| fs::remove_file(folder.join(key)).is_ok())
    }

    /// The keys that were added just now, the oldest first. The others are forgotten.
    pub fn latest(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for entry in self.0.iter().flat_map(fs::read_dir).flatten().flatten() {
            let (age, key) = (age(&entry.path()), entry.file_name().to_string_lossy().into_owned());
            if age < JUST_NOW {
                keys.push((std::cmp::Reverse(age), key))
            } else {
                self.remove(&key);
            }
        }
        keys.sort();
        keys.into_iter().map(|(_, key)| key).collect()
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    }

    fn renew(&self, key: &str) {
        self.remove(key);
        self.add(key);
    }

    /// The same for records that it has given in other words, or that the caller wrote.
    pub fn told_records<'a>(reader: &Reader<'_>, ids: impl IntoIterator<Item = &'a str>) {
        if reader.workspace.is_agent() {
            let commands = Self::from_commands(reader);
            ids.into_iter().for_each(|id| commands.renew(&Item::key_of_id(id)));
        }
    }

    /// Notes that a command has given `items` to the caller.
    pub fn told<'a>(reader: &Reader<'_>, items: impl IntoIterator<Item = &'a Item>) {
        if !reader.workspace.is_agent() {
            return;
        }
        let (answers, commands) = (Self::answers(reader), Self::from_commands(reader));
        for item in items {
            commands.renew(&item.key);
            if item.part == crate::briefing::Part::Decision {
                answers.add(&item.key);
            }
        }
    }
}

pub fn forget_old_sessions(reader: &Reader<'_>) {
    for entry in sessions_folder(reader).iter().flat_map(fs::read_dir).flatten().flatten() {
        if age(&entry.path()) > KEPT_FOR {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
