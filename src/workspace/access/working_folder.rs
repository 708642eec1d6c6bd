//! A server's caller may have moved to another git worktree since the server started.

use std::path::Path;
use std::sync::Arc;

use super::{Options, Records};
use crate::lifecycle::is_held_by;
use crate::record::Status;
use crate::record::text::some_of;
use crate::store::{Layout, SETTINGS_FILE, git, platform};
use crate::{Error, Result, Workspace};

impl Workspace {
    /// The workspace for a caller who works in `folder`. A task that they hold here stays here, since
    /// that worktree may not have it; its checks run there all the same.
    /// With `keeps_records`, so does all else: what they have closed here, that worktree still has open.
    pub fn working_in(mut self, folder: &Path, keeps_records: bool) -> Result<Self> {
        self.options.may_be_elsewhere = false;
        let home = &self.layout().root;
        let folder = platform::resolve(&home.join(folder)).unwrap_or_else(|_| folder.to_owned());
        let Some(root) = self.worktrees.root_for(&folder) else {
            return Err(Error::refused(
                "NOT_A_WORKTREE",
                format!("{} isn't in one of this repository's worktrees", folder.display()),
            )
            .hint("Give the folder in which you work, as `pwd` prints it."));
        };
        if root == *home {
            return Ok(self);
        }
        if !keeps_records && root.join(SETTINGS_FILE).is_file() {
            let there = Self::open(Options { folder: root.clone(), ..self.options.clone() })?;
            if there.holds_a_task()? || !self.holds_a_task()? {
                return Ok(there);
            }
        }
        let layout = Layout::new(root, self.layout().settings.clone(), &self.options.environment)?;
        self.work = Some(Records::of(layout, &self.options)?);
        Ok(self)
    }

    /// Whether the project's files are in another worktree than the records.
    pub(crate) fn works_elsewhere(&self) -> bool {
        self.work.is_some()
    }

    /// Where the project's files are, and where checks run.
    pub(crate) fn work_layout(&self) -> &Arc<Layout> {
        &self.work.as_ref().unwrap_or(&self.records).layout
    }

    fn holds_a_task(&self) -> Result<bool> {
        let index = self.read().index;
        let in_hand =
            [index.tasks_with_status(Status::Active)?, index.tasks_with_status(Status::Staged)?].concat();
        Ok(in_hand.iter().any(|task| is_held_by(&task.detail, self.caller())))
    }

    /// Refuses checks of work that can't be seen here, if it may be in another worktree.
    pub(crate) fn require_known_folder(&self, shows_no_work: impl FnOnce() -> Result<bool>) -> Result<()> {
        let others = if self.options.may_be_elsewhere { self.worktrees.other_tops() } else { Vec::new() };
        if others.is_empty() || !shows_no_work()? {
            return Ok(());
        }
        let head = |top: &Path| git::output(top, &["rev-parse", "HEAD"]);
        let here = head(&self.layout().root);
        let has_work = |top: &&std::path::PathBuf| {
            let layout =
                Layout::new((*top).clone(), self.layout().settings.clone(), &self.options.environment);
            head(top) != here
                || layout.ok().and_then(|layout| git::status(&layout)).is_some_and(|status| status.is_dirty)
        };
        let busy: Vec<String> = others.iter().filter(has_work).map(|top| top.display().to_string()).collect();
        if busy.is_empty() {
            return Ok(());
        }
        let message = format!(
            "nothing has changed in {}, but there is work in {}",
            self.layout().root.display(),
            some_of(&busy, 3)
        );
        Err(Error::refused("WHICH_WORKTREE", message)
            .hint("Call again with `cwd`, the folder in which you work, so that the checks run there."))
    }
}
