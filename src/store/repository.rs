//! A git repository and its worktrees, found from the files: starting git costs more than most
//! commands do in all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{git, platform};

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of this checkout.
    pub top: PathBuf,
    /// Git's folder for this checkout.
    pub git_dir: PathBuf,
    /// Git's folder for all checkouts.
    pub common_dir: PathBuf,
}

#[derive(Debug, Clone)]
pub struct Worktree {
    /// Git's name for it. The main one has none.
    pub name: Option<String>,
    pub top: PathBuf,
}

impl Repository {
    pub fn find(start: &Path) -> Option<Self> {
        let top = start.ancestors().find(|folder| folder.join(".git").exists())?.to_owned();
        let git_dir = pointer(&top.join(".git"), "gitdir:").unwrap_or_else(|| top.join(".git"));
        let common_dir = pointer(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self { top, git_dir, common_dir })
    }

    /// `folder` as git names it, from the top.
    pub fn path_of(&self, folder: &Path) -> Option<String> {
        Some(folder.strip_prefix(&self.top).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// A value that changes whenever the commit that is checked out does.
    pub fn head_stamp(&self) -> String {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        let branch = head
            .strip_prefix("ref:")
            .and_then(|name| fs::read_to_string(self.common_dir.join(name.trim())).ok());
        let tables =
            [&self.git_dir, &self.common_dir].map(|dir| fs::read(dir.join("reftable/tables.list")).ok());
        let packed = super::Stamp::of(&walkdir::metadata(&self.common_dir.join("packed-refs")));
        crate::record::digest::digest(format!("{head}{branch:?}{tables:?}{packed:?}"))
    }

    /// Git's name for this checkout, if it is a linked worktree.
    pub fn worktree_name(&self) -> Option<&str> {
        self.git_dir.file_name()?.to_str().filter(|_| self.git_dir != self.common_dir)
    }

    /// The worktrees that still exist, this one included: the main one, if there is one, and then
    /// the linked ones from the oldest. Empty if there are no linked ones.
    pub fn worktrees(&self) -> Vec<Worktree> {
        let Ok(entries) = fs::read_dir(self.common_dir.join("worktrees")) else { return Vec::new() };
        let linked = entries.flatten().filter_map(|entry| {
            let marker = platform::resolve(&pointer(&entry.path().join("gitdir"), "")?).ok()?;
            // Git writes this file once, as it adds the worktree.
            let added = fs::metadata(entry.path().join("commondir")).and_then(|file| file.modified()).ok();
            Some((added, entry.file_name().into_string().ok(), marker.parent()?.to_owned()))
        });
        let mut linked: Vec<_> = linked.collect();
        linked.sort();
        let main = self.main_top().map(|top| Worktree { name: None, top });
        main.into_iter().chain(linked.into_iter().map(|(_, name, top)| Worktree { name, top })).collect()
    }

    fn main_top(&self) -> Option<PathBuf> {
        if self.worktree_name().is_none() {
            return Some(self.top.clone());
        }
        let common_dir = platform::resolve(&self.common_dir).ok()?;
        if common_dir.ends_with(".git") {
            return common_dir.parent().map(Path::to_owned);
        }
        // A submodule's settings name its checkout, and a bare repository has none.
        let settings = fs::read_to_string(common_dir.join("config")).ok()?;
        if !settings.contains("worktree") {
            return None;
        }
        let named = git::output(&common_dir, &["config", "--file", "config", "core.worktree"])?;
        platform::resolve(&common_dir.join(named.trim_end_matches('\n'))).ok()
    }

    /// Waits for a lock that all worktrees share, if there are linked ones. It leaves no file.
    pub fn lock_worktrees(&self) -> io::Result<Option<fs::File>> {
        if !self.common_dir.join("worktrees").is_dir() {
            return Ok(None);
        }
        let file = platform::open_folder_lock(&platform::resolve(&self.common_dir)?)?;
        file.lock()?;
        Ok(Some(file))
    }
}

/// The path that one of git's small files holds after `prefix`, seen from that file's folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim()))
}
