//! Editing several of the project's own files, which are not records, as one change.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use crate::Workspace;
use crate::record::Problem;
use crate::record::text::Text;
use crate::store::Writer;
use crate::{Error, Result};

/// Edits that are kept in memory until they are saved. A missing file and an empty text stand for each other.
pub struct ProjectFiles<'a> {
    workspace: &'a Workspace,
    edited: Vec<Edited>,
}

struct Edited {
    path: String,
    /// Where the path leads. Two names for one file share their edits.
    place: PathBuf,
    old: Option<Vec<u8>>,
    text: Text,
}

#[derive(Debug, Clone, Serialize)]
pub struct FileChange {
    pub path: String,
    pub action: FileAction,
    pub diff: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Create,
    Update,
    Delete,
}

impl<'a> ProjectFiles<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace, edited: Vec::new() }
    }
    /// Unlike records, these files stay inside the workspace even where a place outside is trusted.
    fn place(&self, path: &str) -> Result<PathBuf> {
        let layout = self.workspace.layout();
        let place = layout.confine(path).ok().filter(|place| place.starts_with(&layout.root));
        place.filter(|place| !place.ancestors().any(|above| above.is_symlink())).ok_or_else(|| {
            Error::refused(
                "UNTRUSTED_PATH",
                format!("a symlink leads {path} outside the workspace, or nowhere"),
            )
            .hint("Replace the symlink with a file or folder of the project's own.")
        })
    }

    /// Whether two paths lead to one file.
    pub fn are_one(&self, a: &str, b: &str) -> bool {
        self.place(a).is_ok_and(|a| self.place(b).is_ok_and(|b| a == b))
    }

    fn load(&self, path: &str) -> Result<Edited> {
        let place = self.place(path)?;
        let old = place.exists().then(|| self.workspace.layout().read(path)).transpose()?;
        let text = Text::decode(old.as_deref().unwrap_or_default());
        match text.problem() {
            Some(problem) => Err(problem.at(path).into()),
            None => Ok(Edited { path: path.to_owned(), place, old, text }),
        }
    }

    /// A file's text as it is on disk.
    pub fn read(&self, path: &str) -> Result<String> {
        self.load(path).map(|file| file.text.content)
    }

    /// `edit` is given the text with LF line ends. Encoding and line ends are kept.
    pub fn edit(&mut self, path: &str, edit: impl FnOnce(&str) -> Result<String, Problem>) -> Result<()> {
        let loaded = self.load(path).map_err(|error| error.detail("path", path))?;
        let at = self.edited.iter().position(|file| file.place == loaded.place).unwrap_or_else(|| {
            self.edited.push(loaded);
            self.edited.len() - 1
        });
        let text = &mut self.edited[at].text;
        text.content = edit(&text.content).map_err(|problem| problem.at(path))?;
        Ok(())
    }

    /// Each file that differs, with its old text and its new bytes. One that was emptied is deleted,
    /// unless that would break a symlink.
    fn differing(&self) -> impl Iterator<Item = (&Edited, String, Option<Vec<u8>>)> {
        self.edited.iter().filter_map(|file| {
            let before = Text::decode(file.old.as_deref().unwrap_or_default()).content;
            let stays = !file.text.content.is_empty() || self.is_linked(file);
            (before != file.text.content).then(|| (file, before, stays.then(|| file.text.encode())))
        })
    }

    /// Whether a symlink among the file's neighbours, or its own name, leads to it.
    fn is_linked(&self, file: &Edited) -> bool {
        let named = self.workspace.layout().absolute(&file.path);
        let mut beside = named.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
        beside.any(|entry| {
            entry.is_ok_and(|entry| {
                entry.path().is_symlink()
                    && crate::store::platform::resolve(&entry.path()).is_ok_and(|place| place == file.place)
            })
        })
    }

    pub fn changes(&self) -> Vec<FileChange> {
        let describe = |(file, before, new): (&Edited, String, Option<Vec<u8>>)| FileChange {
            path: file.path.clone(),
            action: match (&file.old, new) {
                (None, _) => FileAction::Create,
                (_, None) => FileAction::Delete,
                _ => FileAction::Update,
            },
            diff: similar::TextDiff::from_lines(&before, &file.text.content).unified_diff().to_string(),
        };
        self.differing().map(describe).collect()
    }

    /// If one file can't be written, those before it are put back.
    pub fn save(self) -> Result<()> {
        let scratch = self.workspace.read().index.cache_folder();
        let writer =
            Writer::lock(self.workspace.layout(), scratch, self.workspace.options.step_hook.clone())?;
        let changes: Vec<_> = self.differing().collect();
        for (done, (file, _, new)) in changes.iter().enumerate() {
            if let Err(error) = self.swap(&writer, file, file.old.as_deref(), new.as_deref()) {
                for (file, _, new) in &changes[..done] {
                    let _ = self.swap(&writer, file, new.as_deref(), file.old.as_deref());
                }
                return Err(error);
            }
        }
        Ok(())
    }

    fn swap(&self, writer: &Writer<'_>, file: &Edited, old: Option<&[u8]>, new: Option<&[u8]>) -> Result<()> {
        let path = &file.path;
        let was_as_read = match (old, new) {
            (None, new) => writer.create(path, new.unwrap_or_default())?,
            (Some(old), Some(new)) => writer.replace(path, old, new)?,
            (Some(old), None) => self.workspace.layout().read(path)? == old && self.delete(file)?,
        };
        was_as_read.then_some(()).ok_or_else(|| {
            Error::failed("FILE_CHANGED", format!("{path} was saved by another program meanwhile"))
                .hint("Run the command again.")
        })
    }

    /// The folders that this leaves empty go too.
    fn delete(&self, file: &Edited) -> Result<bool> {
        let layout = self.workspace.layout();
        fs::remove_file(&file.place)
            .map_err(|cause| Error::io(format_args!("delete {}", file.path), &cause))?;
        for folder in layout.absolute(&file.path).ancestors().skip(1) {
            if folder == layout.root || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(true)
    }
}
