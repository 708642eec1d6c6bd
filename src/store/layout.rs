//! Where a workspace is, and which of its paths hold which kind of record.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::cache_place::{self, CACHE_FOLDER};
use super::settings::invalid_settings;
use super::trust::Trust;
use super::{Environment, Settings, patterns, platform};
use crate::record::digest::digest;
use crate::record::name::{composed, is_within, join_path, markdown_stem};
use crate::record::{Kind, Ref};
use crate::{Error, Result};

pub const SETTINGS_FILE: &str = "galpi.toml";
pub const MAX_FILE_BYTES: u64 = 32 << 20;

#[derive(Debug)]
pub struct Layout {
    /// The folder of `galpi.toml`, with symlinks resolved.
    pub root: PathBuf,
    pub settings: Settings,
    pub trust: Trust,
    /// Where the index may live, in order of preference.
    pub cache_folders: Vec<PathBuf>,
    pub model_folder: Option<PathBuf>,
    /// The folders of each kind, in the order of [`Kind::ALL`]. New records go in the first.
    homes: [String; 4],
    note_folders: Vec<String>,
    excluded: Option<GlobSet>,
}

impl Layout {
    /// The workspace that holds `start`.
    pub fn discover(start: &Path, environment: &Environment) -> Result<Self> {
        let start = platform::resolve(start)
            .map_err(|cause| Error::io(format_args!("open {}", start.display()), &cause))?;
        let root =
            start.ancestors().find(|folder| folder.join(SETTINGS_FILE).is_file()).ok_or_else(|| {
                Error::failed(
                    "NO_WORKSPACE",
                    format!("there is no {SETTINGS_FILE} in {} or above it", start.display()),
                )
                .hint("Run `galpi init` to start a workspace here, or name one with `-C DIR`.")
            })?;
        if !resolve_partly(&root.join(SETTINGS_FILE)).starts_with(root) {
            let message = format!("a symlink leads {SETTINGS_FILE} outside the workspace");
            return Err(
                Error::refused("UNTRUSTED_PATH", message).hint("Replace the symlink with the file itself.")
            );
        }
        let bytes = read_file(&root.join(SETTINGS_FILE))
            .map_err(|cause| Error::io(format_args!("read {SETTINGS_FILE}"), &cause))?;
        Self::new(root.to_owned(), Settings::parse(&bytes)?, environment)
    }

    pub fn new(root: PathBuf, settings: Settings, environment: &Environment) -> Result<Self> {
        let tidy = |folder: &str| {
            let folder = Path::new(folder).strip_prefix(&root).ok().and_then(Path::to_str).unwrap_or(folder);
            join_path("", &folder.replace('\\', "/"))
        };
        let homes = Kind::ALL.map(|kind| join_path(&tidy(&settings.store), kind.folder()));
        let mut folders: Vec<String> = settings.notes.include.iter().map(|folder| tidy(folder)).collect();
        folders.push(homes[Kind::Note as usize].clone());
        folders.sort();
        folders.dedup();
        let is_covered = |folder: &String| {
            folders.iter().any(|outer| outer != folder && below(folder, outer).is_some_and(is_visible))
        };
        let note_folders = folders.iter().filter(|folder| !is_covered(folder)).cloned().collect();
        let excluded = (!settings.notes.exclude.is_empty())
            .then(|| patterns::glob_set(&settings.notes.exclude))
            .transpose();
        let excluded = excluded.map_err(|error| invalid_settings(1, &format!("notes.exclude: {error}")))?;

        let cache_folders = cache_place::folders(&root, settings.cache, environment);
        Ok(Self {
            trust: Trust::load(&root, environment),
            root,
            settings,
            cache_folders,
            model_folder: environment.model_folder(),
            homes,
            note_folders,
            excluded,
        })
    }

    /// Whether the settings on disk are no longer these.
    pub fn has_changed(&self) -> bool {
        !read_file(&self.root.join(SETTINGS_FILE))
            .is_ok_and(|bytes| Settings::parse(&bytes).is_ok_and(|settings| settings == self.settings))
    }

    /// The folder in which new records of `kind` are made.
    pub fn home(&self, kind: Kind) -> &str {
        &self.homes[kind as usize]
    }

    /// The folders in which records of `kind` are looked for. None lies inside another.
    pub fn folders(&self, kind: Kind) -> &[String] {
        if kind == Kind::Note { &self.note_folders } else { std::slice::from_ref(&self.homes[kind as usize]) }
    }

    /// The kind of record that belongs at or below `path`, and the rest of the path from its folder.
    pub fn classify<'a>(&self, path: &'a str) -> Option<(Kind, &'a str)> {
        let place = |kind: Kind| {
            self.folders(kind)
                .iter()
                .filter_map(|folder| below(path, folder))
                .find(|rest| is_visible(rest))
                .map(|rest| (kind, rest))
        };
        let is_excluded =
            || self.excluded.as_ref().is_some_and(|excluded| excluded.is_match(&*composed(path)));
        [Kind::Task, Kind::Checkpoint, Kind::Message]
            .into_iter()
            .find_map(place)
            .filter(|(kind, rest)| *kind != Kind::Checkpoint || !is_foreign_to_history(rest))
            .or_else(|| place(Kind::Note).filter(|_| !is_excluded()))
    }

    pub fn kind_at(&self, path: &str) -> Option<Kind> {
        self.classify(path).map(|(kind, _)| kind)
    }

    /// Whether the file is a task, a checkpoint, a message or the like, which change as work is
    /// recorded. A project may keep files of its own in those folders too.
    pub fn is_bookkeeping(&self, path: &str) -> bool {
        let is_ours =
            |rest: &str| markdown_stem(rest).is_some() || rest == ".gitkeep" || is_within(rest, ".runs");
        [Kind::Task, Kind::Message].iter().filter_map(|kind| below(path, self.home(*kind))).any(is_ours)
            || below(path, self.home(Kind::Checkpoint))
                .is_some_and(|rest| is_ours(rest) && !is_foreign_to_history(rest))
            || path.split('/').any(|part| part.starts_with(CACHE_FOLDER))
    }

    /// Whether a change to the file is a task's work, and not the keeping of its memory.
    pub fn is_work(&self, path: &str) -> bool {
        let is_note = |rest: &str| markdown_stem(rest).is_some() || matches!(rest, "" | ".gitkeep");
        !self.is_bookkeeping(path)
            && path != SETTINGS_FILE
            && !below(path, self.home(Kind::Note)).is_some_and(is_note)
    }

    /// `None` for a file that is no record, wherever it lies.
    pub fn kind_of_record(&self, path: &str) -> Option<Kind> {
        self.kind_at(path).filter(|_| Self::is_record_name(path))
    }

    /// Whether Obsidian keeps the workspace, or one of its folders of notes.
    pub fn is_vault(&self) -> bool {
        self.folders(Kind::Note)
            .iter()
            .map(String::as_str)
            .chain([""])
            .any(|folder| self.absolute(folder).join(".obsidian").is_dir())
    }

    pub fn is_record_folder(&self, folder: &Path) -> bool {
        self.relative(folder).is_some_and(|path| self.homes.contains(&path))
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// For a caller in another workspace, to whom this one's paths mean nothing.
    pub fn place(&self, record: &mut Ref) {
        place(&self.root, &mut record.id, &mut record.path);
    }

    /// `path` from the workspace's folder, if it lies within it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        path.strip_prefix(&self.root).ok()?.to_str().map(|path| path.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// Whether galpi may read and write at `resolved`, a path without symlinks.
    pub fn permits(&self, resolved: &Path) -> bool {
        let in_workspace =
            resolved.strip_prefix(&self.root).is_ok_and(|rest| !rest.iter().any(|part| part == ".git"));
        in_workspace || self.trust.paths.iter().any(|trusted| resolved.starts_with(trusted))
    }

    /// Where `path` really leads, whether or not its last parts exist yet. Refuses a place that
    /// isn't permitted.
    pub fn confine(&self, path: &str) -> Result<PathBuf> {
        let resolved = resolve_partly(&self.absolute(path));
        if self.permits(&resolved) {
            return Ok(resolved);
        }
        Err(Error::refused(
            "UNTRUSTED_PATH",
            format!("{path} leads outside the workspace, to {}", resolved.display()),
        )
        .hint("If that is intended, a person can allow it with `galpi trust`."))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        read_file(&self.absolute(path)).map_err(|cause| Error::io(format_args!("read {path}"), &cause))
    }

    /// Identifies everything, the files aside, that decides what the index holds.
    pub fn scope(&self) -> String {
        let inode = walkdir::metadata(&self.root)
            .map(|metadata| platform::identity(&metadata).inode)
            .unwrap_or_default();
        digest(format!(
            "{:?}",
            (
                &self.root,
                inode,
                &self.homes,
                &self.note_folders,
                &self.settings.notes.exclude,
                &self.trust.paths
            )
        )) + &cache_place::machine_mark()
    }

    /// Whether a file's name is that of a record, and not of an editor's backup or lock.
    pub fn is_record_name(path: &str) -> bool {
        markdown_stem(path).is_some() && !crate::record::name::split_path(path).1.starts_with("~$")
    }
}

/// Makes a record's path absolute, and its id too if that is its path.
pub fn place(root: &Path, id: &mut String, path: &mut String) {
    let whole = root.join(&path).display().to_string();
    if id == path {
        id.clone_from(&whole);
    }
    *path = whole;
}

/// Training runs write their model cards to folders in `checkpoints/`.
fn is_foreign_to_history(rest: &str) -> bool {
    rest.contains('/')
        && markdown_stem(rest).is_some()
        && crate::record::CheckpointId::in_file_name(rest).is_none()
}

/// Names a workspace in the user's own folders.
pub(super) fn key_of(root: &Path) -> String {
    digest(root.as_os_str().as_encoded_bytes())
}

fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    is_within(path, folder).then(|| path[folder.len()..].trim_start_matches('/'))
}

pub fn is_visible(path: &str) -> bool {
    !path.split('/').any(|part| part.starts_with('.') || part == "node_modules")
}

/// As far as it exists.
pub fn resolve_partly(path: &Path) -> PathBuf {
    platform::resolve(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve_partly(parent).join(name),
        (Some(parent), None) => resolve_partly(parent).parent().map(Path::to_owned).unwrap_or_default(),
        _ => path.to_owned(),
    })
}

/// A regular file's bytes. Refuses one past the size limit before reading it.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let open = || platform::without_blocking(fs::OpenOptions::new().read(true)).open(path);
    // Windows refuses a folder as it does a file that is being replaced.
    let file: File =
        open().or_else(|error| if path.is_file() { platform::patiently(open) } else { Err(error) })?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it isn't a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
