//! The only way in which a record is written: under the workspace's lock, atomically and durably.
//!
//! A draft is written and synced, moved into place in one step, and then its folder is synced.
//! A crash at any point leaves the whole old file or the whole new one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Layout, MAX_FILE_BYTES, platform, read_file};
use crate::{Error, Result};

/// The lock admits one writer, so the name is reused, and crashes leave no growing pile.
pub const DRAFT_NAME: &str = ".galpi-draft";

/// Syncs that wait at the same time share a flush of the disk.
const SYNCED_TOGETHER: usize = 32;

/// Numbered drafts in the scratch folder. Those that weren't published go with it.
struct Drafts(Vec<PathBuf>);

impl Drop for Drafts {
    fn drop(&mut self) {
        self.0.iter().for_each(|draft| _ = fs::remove_file(draft));
    }
}

/// One change to the file system, announced just before it is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    CreateFolder,
    WriteDraft,
    SyncDraft,
    Publish,
    SyncFolder,
}

/// Lets a test watch each step, act between two of them, or fail one.
pub type StepHook = Arc<dyn Fn(Step, &Path) -> io::Result<()> + Send + Sync>;

pub struct Writer<'a> {
    layout: &'a Layout,
    /// A folder that git ignores, for drafts.
    scratch: Option<PathBuf>,
    hook: Option<StepHook>,
    _lock: File,
}

impl<'a> Writer<'a> {
    /// Waits for the workspace's lock, which is held until the writer is dropped.
    pub fn lock(layout: &'a Layout, scratch: Option<PathBuf>, hook: Option<StepHook>) -> Result<Self> {
        let lock = platform::open_folder_lock(&layout.root).and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            layout,
            scratch,
            hook,
            _lock: lock.map_err(|cause| Error::io("lock the workspace", &cause))?,
        })
    }

    /// Makes a new file. `false` means that one exists, and it is left alone.
    pub fn create(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        Ok(self.create_all([(path, bytes)])?.is_empty())
    }

    /// Makes new files, syncing each, and then each of their folders once. Gives the paths at
    /// which a file exists, and is left alone.
    pub fn create_all<'p>(
        &self,
        files: impl IntoIterator<Item = (&'p str, impl AsRef<[u8]>)>,
    ) -> Result<Vec<&'p str>> {
        let failed = |path: &str, cause: io::Error| Error::io(format_args!("write {path}"), &cause);
        let files = Vec::from_iter(files);
        let contents = Vec::from_iter(files.iter().map(|(_, bytes)| bytes.as_ref()));
        files.iter().try_for_each(|(path, bytes)| check_size(path, bytes.as_ref()))?;
        let drafts = self.draft_together(&contents).map_err(|cause| failed(files[0].0, cause))?;
        let (mut folders, mut taken) = (BTreeMap::new(), Vec::new());
        for (at, &(path, _)) in files.iter().enumerate() {
            let target = self.layout.confine(path)?;
            let publish = |draft: &Path| match platform::rename_new(draft, &target) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
                result => result.map(|()| true),
            };
            let create = || {
                self.create_folder(parent(&target))?;
                match drafts
                    .0
                    .get(at)
                    .map(|draft| self.announce(Step::Publish, &target).and_then(|()| publish(draft)))
                {
                    Some(result) if !result.as_ref().is_err_and(is_out_of_reach) => result,
                    _ => self.with_draft(&target, contents[at], None, publish),
                }
            };
            let created = create();
            if created.map_err(|cause| failed(path, cause))? {
                folders.insert(parent(&target).to_owned(), path);
            } else {
                taken.push(path);
            }
        }
        for (folder, path) in folders {
            self.sync_folder(&folder).map_err(|cause| failed(path, cause))?;
        }
        Ok(taken)
    }

    /// Replaces a file that holds `old`. `false` means that it held something else, because an
    /// editor saved it meanwhile; that save is kept. A symlink stays, and its target is replaced.
    pub fn replace(&self, path: &str, old: &[u8], new: &[u8]) -> Result<bool> {
        check_size(path, new)?;
        let target = self.layout.confine(path)?;
        let replaced = fs::metadata(&target).and_then(|access| {
            self.with_draft(&target, new, Some(&access), |draft| self.swap(draft, &target, old, new))
        });
        match replaced {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            result => result.map_err(|cause| Error::io(format_args!("write {path}"), &cause)),
        }
    }

    /// Makes a file hold `bytes`, whatever it held. Not for records, which an editor may be saving.
    pub fn put(&self, path: &str, bytes: &[u8]) -> Result<()> {
        while !self.create(path, bytes)? && !self.replace(path, &self.layout.read(path)?, bytes)? {}
        Ok(())
    }

    /// Gives where the folder really is.
    pub fn make_folder(&self, path: &str) -> Result<PathBuf> {
        let folder = self.layout.confine(path)?;
        self.create_folder(&folder)
            .map(|()| folder)
            .map_err(|cause| Error::io(format_args!("create {path}"), &cause))
    }

    /// Moves a file. `false` means that `to` exists, and nothing is changed.
    pub fn rename(&self, from: &str, to: &str) -> Result<bool> {
        let (source, target) = (self.layout.absolute(from), self.layout.confine(to)?);
        let moved = self.create_folder(parent(&target)).and_then(|()| {
            self.announce(Step::Publish, &target)?;
            platform::rename_new(&source, &target)?;
            self.sync_folder(parent(&target))?;
            self.sync_folder(parent(&source))
        });
        match moved {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            result => {
                result.map(|()| true).map_err(|cause| Error::io(format_args!("move {from} to {to}"), &cause))
            }
        }
    }

    /// Takes back a file that this writer has just created.
    pub fn remove(&self, path: &str) -> Result<()> {
        let target = self.layout.confine(path)?;
        platform::patiently(|| fs::remove_file(&target))
            .and_then(|()| self.sync_folder(parent(&target)))
            .map_err(|cause| Error::io(format_args!("remove {path}"), &cause))
    }

    /// Notes, in the scratch folder's file `name`, what is about to be done to several files, for the
    /// next writer to finish if this one can't. Without a scratch folder nothing is noted.
    pub fn record_intent(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let Some(folder) = &self.scratch else { return Ok(()) };
        let target = folder.join(name);
        let publish = |draft: &Path| platform::patiently(|| fs::rename(draft, &target)).map(|()| true);
        match self.with_draft(&target, bytes, None, publish).and_then(|_| self.sync_folder(folder)) {
            Err(error) if is_out_of_reach(&error) => Ok(()),
            result => result.map_err(|cause| Error::io(format_args!("write {}", target.display()), &cause)),
        }
    }

    pub fn intent(&self, name: &str) -> Option<Vec<u8>> {
        // A batch may be larger than a record.
        let file = self.scratch.as_ref()?.join(name);
        if file.is_file() { fs::read(file).ok() } else { None }
    }

    pub fn clear_intent(&self, name: &str) {
        let _ = self.scratch.as_ref().map(|folder| fs::remove_file(folder.join(name)));
    }

    fn swap(&self, draft: &Path, target: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
        let holds = |path: &Path, bytes: &[u8]| read_file(path).is_ok_and(|found| found == bytes);
        if !holds(target, old) {
            return Ok(false);
        }
        match platform::exchange(draft, target) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                // Whoever holds the file open may be saving it, so each try compares it again.
                let replace =
                    || if holds(target, old) { fs::rename(draft, target).map(|()| true) } else { Ok(false) };
                let is_replaced = platform::patiently(replace)?;
                return self.sync_folder(parent(target)).map(|()| is_replaced);
            }
            result => result?,
        }
        // The draft's name now holds what was replaced. It is compared again after the sync, by
        // when an editor that had the file open has finished writing.
        let synced = if holds(draft, old) { self.sync_folder(parent(target)) } else { Ok(()) };
        if synced.is_ok() && holds(draft, old) {
            return Ok(true);
        } else if !draft.exists() {
            // The scratch folder was deleted. The write stands, and must not be made a second time.
            return self.sync_folder(parent(target)).map(|()| true);
        }
        platform::exchange(draft, target)?;
        if !holds(draft, new) {
            // The editor saved once more in between, and its latest save wins.
            platform::exchange(draft, target)?;
        }
        synced.and_then(|()| self.sync_folder(parent(target))).map(|()| false)
    }

    /// Runs `publish` on a synced draft. Beside the target is the place of last resort, for when
    /// the scratch folder is out of reach.
    fn with_draft(
        &self,
        target: &Path,
        bytes: &[u8],
        access: Option<&fs::Metadata>,
        publish: impl Fn(&Path) -> io::Result<bool>,
    ) -> io::Result<bool> {
        let attempt = |folder: &Path| {
            let draft = folder.join(DRAFT_NAME);
            let result = self
                .write_draft(&draft, bytes, access)
                .and_then(|()| self.announce(Step::Publish, target))
                .and_then(|()| publish(&draft));
            let _ = fs::remove_file(&draft);
            result
        };
        match self.scratch.as_deref().map(attempt) {
            Some(Err(error)) if is_out_of_reach(&error) => attempt(parent(target)),
            Some(result) => result,
            None => attempt(parent(target)),
        }
    }

    /// A synced draft of each, or none if they are few or the scratch folder is out of reach.
    fn draft_together(&self, contents: &[&[u8]]) -> io::Result<Drafts> {
        let Some(folder) = self.scratch.as_ref().filter(|_| contents.len() >= SYNCED_TOGETHER) else {
            return Ok(Drafts(Vec::new()));
        };
        let drafts =
            Drafts((0..contents.len()).map(|at| folder.join(format!("{DRAFT_NAME}-{at}"))).collect());
        let write_share = |first: usize| {
            let mut share = drafts.0.iter().zip(contents).skip(first).step_by(SYNCED_TOGETHER);
            share.try_for_each(|(draft, bytes)| self.write_draft(draft, bytes, None))
        };
        let written = std::thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..SYNCED_TOGETHER).map(|first| scope.spawn(move || write_share(first))));
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        match written {
            Err(error) if is_out_of_reach(&error) => Ok(Drafts(Vec::new())),
            result => result.map(|()| drafts),
        }
    }

    fn write_draft(&self, draft: &Path, bytes: &[u8], access: Option<&fs::Metadata>) -> io::Result<()> {
        self.announce(Step::WriteDraft, draft)?;
        let _ = platform::patiently(|| fs::remove_file(draft));
        let mut file = File::create_new(draft)?;
        access.map_or(Ok(()), |access| platform::copy_access(access, &file))?;
        file.write_all(bytes)?;
        self.announce(Step::SyncDraft, draft)?;
        platform::sync_file(&file)
    }

    fn create_folder(&self, folder: &Path) -> io::Result<()> {
        if folder.is_dir() {
            return Ok(());
        }
        self.create_folder(parent(folder))?;
        self.announce(Step::CreateFolder, folder)?;
        fs::create_dir(folder).map_err(|error| {
            if error.kind() == ErrorKind::AlreadyExists { ErrorKind::NotADirectory.into() } else { error }
        })?;
        self.sync_folder(parent(folder))
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.announce(Step::SyncFolder, folder)?;
        platform::sync_folder(folder)
    }

    fn announce(&self, step: Step, path: &Path) -> io::Result<()> {
        self.hook.as_ref().map_or(Ok(()), |hook| hook(step, path))
    }
}

/// Whether the scratch folder may be gone, read-only or on another file system.
fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{CrossesDevices, NotFound, PermissionDenied, ReadOnlyFilesystem};
    matches!(error.kind(), NotFound | PermissionDenied | ReadOnlyFilesystem | CrossesDevices)
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A file that couldn't be read back is never written.
fn check_size(path: &str, bytes: &[u8]) -> Result<()> {
    if bytes.len() as u64 <= MAX_FILE_BYTES {
        return Ok(());
    }
    Err(Error::refused(
        "TOO_LARGE",
        format!("{path} would be larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
    )
    .hint("Split it into several records."))
}
