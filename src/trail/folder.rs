//! Where trails are kept: a file of JSON lines for each session, in a folder for each checkout.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::Value;

use super::{Event, Session, What};
use crate::record::digest::digest;
use crate::record::text::json;
use crate::secrets::Masker;
use crate::store::{Environment, UserFolder, platform};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_SESSIONS: usize = 100;
/// Past this size, a session's file is cut to half of it.
const MAX_BYTES: u64 = 256 << 10;
/// So many of the latest events are kept whatever they are. Of older ones, requests go last.
const RECENT_EVENTS: usize = 40;
const OFF: &str = "trail-off";
const ENV_FILES: &str = "env-files.json";

pub struct Trails {
    /// Of all checkouts.
    top: PathBuf,
    own: PathBuf,
}

fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

fn is_expired(path: &Path) -> bool {
    modified(path).elapsed().is_ok_and(|age| age > KEPT_FOR)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The latest first.
fn session_files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        entries(folder).filter(|path| path.extension().is_some_and(|end| end == "jsonl")).collect();
    files.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
    files
}

/// A torn or damaged line is passed over.
fn events_in(file: &Path) -> Vec<Event> {
    let bytes = crate::store::read_file(file).unwrap_or_default();
    let is_kept =
        |event: &Event| Timestamp::now().duration_since(event.clock).as_secs() < KEPT_FOR.as_secs() as i64;
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .filter(is_kept)
        .collect()
}

/// Each starts with a line end, so that a torn line before it can't spoil it.
fn lines<'a>(events: impl IntoIterator<Item = &'a Event>) -> String {
    events.into_iter().map(|event| format!("\n{}", json(event))).collect()
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file).map(drop).map_err(|failure| failure.error)
}

impl Trails {
    /// `None` without a home folder.
    pub fn of(environment: &Environment, root: &Path) -> Option<Self> {
        let top = environment.user_folder(UserFolder::State)?.join("trails");
        Some(Self { own: top.join(digest(root.as_os_str().as_encoded_bytes())), top })
    }

    pub fn folder(&self) -> &Path {
        &self.top
    }

    pub fn is_on(&self) -> bool {
        !self.top.with_file_name(OFF).exists()
    }

    pub fn turn(&self, on: bool) -> io::Result<()> {
        let mark = self.top.with_file_name(OFF);
        platform::create_private_folder(&self.top)?;
        match (on, self.is_on()) {
            (true, false) => fs::remove_file(mark),
            (false, true) => fs::write(mark, ""),
            _ => Ok(()),
        }
    }

    /// Those of every checkout.
    pub fn erase(&self) -> io::Result<()> {
        if self.top.exists() { fs::remove_dir_all(&self.top) } else { Ok(()) }
    }

    pub fn count(&self) -> usize {
        entries(&self.top).map(|folder| session_files(&folder).len()).sum()
    }

    pub fn id_of(session: &str) -> String {
        digest(session)[..12].to_owned()
    }

    fn file(&self, client: &str, session: &str) -> PathBuf {
        self.own.join(format!("{client}-{}.jsonl", Self::id_of(session)))
    }

    pub fn has(&self, client: &str, session: &str) -> bool {
        self.file(client, session).exists()
    }

    fn make_folder(&self) -> io::Result<()> {
        if !self.own.is_dir() {
            platform::create_private_folder(&self.own)?;
            // Some people keep their home folder in git.
            fs::write(self.top.join(".gitignore"), "*\n")?;
        }
        Ok(())
    }

    /// One write, so that hooks that run side by side need no lock.
    pub fn append(&self, client: &str, session: &str, events: &[Event]) -> io::Result<()> {
        self.make_folder()?;
        let path = self.file(client, session);
        let mut file = platform::privately(fs::File::options().create(true).append(true)).open(&path)?;
        file.write_all(lines(events).as_bytes())?;
        if file.metadata()?.len() > MAX_BYTES {
            replace(&path, &shortened(&events_in(&path)))
        } else {
            Ok(())
        }
    }

    /// This checkout's latest sessions, the latest first.
    pub fn sessions(&self, most: usize) -> Vec<Session> {
        let read = |file: &PathBuf| {
            let (client, id) = file.file_stem()?.to_str()?.split_once('-')?;
            let events = Some(events_in(file)).filter(|events| !events.is_empty())?;
            Some(Session { client: client.to_owned(), id: id.to_owned(), events })
        };
        let mut sessions: Vec<Session> =
            session_files(&self.own).iter().take(most).filter_map(read).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last().clock));
        sessions
    }

    /// In every checkout, since nobody may work in some of them again.
    pub fn forget_old(&self) {
        for folder in entries(&self.top) {
            let files = session_files(&folder);
            let old = files.iter().enumerate().filter(|(at, file)| *at >= MAX_SESSIONS || is_expired(file));
            old.for_each(|(_, file)| drop(fs::remove_file(file)));
            if files.is_empty() && is_expired(&folder) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// Finding the `.env` files takes too long for every event, so their paths are kept.
    pub fn env_files(&self, is_fresh_needed: bool, find: impl FnOnce() -> Vec<PathBuf>) -> Vec<PathBuf> {
        let file = self.own.join(ENV_FILES);
        let kept = fs::read(&file)
            .ok()
            .filter(|_| !is_fresh_needed)
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        kept.unwrap_or_else(|| {
            let found = find();
            let _ = self.make_folder().and_then(|()| replace(&file, &serde_json::to_string(&found)?));
            found
        })
    }

    /// In every checkout. Gives the number of sessions that held it.
    pub fn redact(&self, masker: &Masker) -> io::Result<usize> {
        let mut held = 0;
        for file in entries(&self.top).flat_map(|folder| session_files(&folder)) {
            let mask = |event: &Event| {
                let mut fields = serde_json::to_value(event).ok()?;
                for text in fields.as_object_mut()?.values_mut().filter(|field| field.is_string()) {
                    *text = Value::from(masker.mask(text.as_str()?));
                }
                serde_json::from_value::<Event>(fields).ok()
            };
            let (events, before) = (events_in(&file), fs::read(&file)?);
            let masked = lines(&Vec::from_iter(events.iter().filter_map(mask)));
            held += usize::from(masked != lines(&events));
            // That drops torn lines too, which may hold it.
            if masked.as_bytes() != before {
                replace(&file, &masked)?;
            }
        }
        Ok(held)
    }
}

fn shortened(events: &[Event]) -> String {
    // The lower, the longer it is kept.
    let rank = |at: usize| match &events[at].what {
        What::Opened { .. } => 0,
        _ if at + RECENT_EVENTS >= events.len() => 1,
        What::Command(run) if run.error.is_none() && !super::command::is_check(&run.command) => 3,
        _ => 2,
    };
    let mut by_worth = Vec::from_iter((0..events.len()).rev());
    by_worth.sort_by_key(|at| match events[*at].what {
        What::Request { .. } => 1,
        _ => rank(*at),
    });
    let mut room = MAX_BYTES as usize / 2;
    by_worth
        .retain(|at| room.checked_sub(json(&events[*at]).len() + 1).inspect(|left| room = *left).is_some());
    by_worth.sort_unstable();
    lines(by_worth.into_iter().map(|at| &events[at]))
}
