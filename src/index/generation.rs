//! The disposable folder. Each build of the index is a generation with a folder of its own, so
//! that replacing it never pulls files from under another process's open database.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use super::{Attempt, Fault};
use crate::record::name::random;
use crate::store::{POINTER, platform, read_file};

/// Raised whenever the tables, the stored values or the analysis of text change.
pub(super) const FORMAT: u32 = 6;
const PREFIX: &str = "index-";
/// How long to wait for another process before indexing in memory instead.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Generation {
    pub epoch: String,
    pub folder: PathBuf,
}

impl Generation {
    fn new(cache: &Path, epoch: &str) -> Self {
        Self { epoch: epoch.to_owned(), folder: cache.join(format!("{PREFIX}{epoch}")) }
    }

    /// The generation in use, if it was built by this version for this workspace and its settings.
    pub fn current(cache: &Path, scope: &str) -> Option<Self> {
        let pointer = String::from_utf8(read_file(&cache.join(POINTER)).ok()?).ok()?;
        let epoch = pointer.strip_prefix(&label(scope))?;
        epoch.bytes().all(|byte| byte.is_ascii_alphanumeric()).then(|| Self::new(cache, epoch))
    }

    /// Starts a new generation, which `build` fills, unless another process has just replaced
    /// `rejected` with one.
    pub fn replace(
        cache: &Path,
        scope: &str,
        rejected: Option<&str>,
        build: impl FnOnce(&Path) -> Attempt<()>,
    ) -> Attempt<Self> {
        fs::create_dir_all(cache)?;
        hide_from_tools(cache)?;
        let _lock = lock(&cache.join("lock"))?;
        if let Some(current) =
            Self::current(cache, scope).filter(|current| Some(current.epoch.as_str()) != rejected)
        {
            return Ok(current);
        }
        let generation = Self::new(cache, &random(12));
        // The index holds the text of records that others may have no right to read.
        platform::create_private_folder(&generation.folder)?;
        build(&generation.folder)?;
        let draft = generation.folder.join(POINTER);
        fs::write(&draft, label(scope) + &generation.epoch)?;
        fs::rename(draft, cache.join(POINTER))?;
        for entry in fs::read_dir(cache)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.path() != generation.folder
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(generation)
    }
}

fn label(scope: &str) -> String {
    format!("galpi {} {FORMAT} {scope} ", env!("CARGO_PKG_VERSION"))
}

/// Prettier reads only the top `.gitignore`, but the nearest settings. These make it pass every file by.
const PRETTIER_SETTINGS: &str = "{ \"parser\": \"markdown\", \"requirePragma\": true }\n";

/// Makes git and Prettier ignore the folder, whatever happened to those files before.
pub fn hide_from_tools(cache: &Path) -> std::io::Result<()> {
    for (name, text) in [(".gitignore", "*\n"), (".prettierrc", PRETTIER_SETTINGS)] {
        let path = cache.join(name);
        if path.is_symlink() || fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            let _ = fs::remove_file(&path);
            fs::write(path, text)?;
        }
    }
    Ok(())
}

/// A clone can bring a `.galpi/` of its own, so a symlink there is never followed.
pub fn open_lock(path: &Path) -> std::io::Result<File> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    File::options().create(true).truncate(false).write(true).open(path)
}

/// Takes the lock at `path`, waiting for a limited time.
pub fn lock(path: &Path) -> Attempt<File> {
    let file = open_lock(path)?;
    match file.try_lock() {
        Ok(()) => return Ok(file),
        Err(TryLockError::WouldBlock) => {}
        Err(TryLockError::Error(error)) => return Err(error.into()),
    }
    if !super::MAY_WAIT.get() {
        return Err(Fault::Busy);
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
    Ok(receiver.recv_timeout(PATIENCE).map_err(|_| Fault::Busy)??)
}
