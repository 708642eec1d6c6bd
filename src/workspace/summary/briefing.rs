//! A task's briefing, for whichever command gives it.

use super::heard::Heard;
use crate::Result;
use crate::briefing::{self, Briefing, Item, MAX_NOTES, Subject};
use crate::index::Entry;
use crate::lifecycle::is_held_by;
use crate::record::{Status, Task};
use crate::workspace::Reader;

impl Reader<'_> {
    pub(crate) fn with_memory<T>(&self, work: impl FnOnce(&briefing::Sources<'_>) -> Result<T>) -> Result<T> {
        let (coverage, now) = (&self.work(), self.workspace.now().timestamp());
        work(&briefing::Sources { index: &self.index, mail: self.mail()?.index, coverage, now })
    }

    /// `None` if there is nothing to say.
    pub(crate) fn briefing(
        &self,
        task: &Entry<Task>,
        is_wanted: impl Fn(&Item) -> bool,
    ) -> Result<Option<Briefing>> {
        let subject = Subject::of(&self.index, task)?;
        let briefing =
            self.with_memory(|sources| Briefing::gather(sources, subject, MAX_NOTES, is_wanted))?;
        Ok(Some(briefing).filter(|briefing| !briefing.is_empty()))
    }

    /// The same for the caller's own eyes, so that hooks don't repeat it.
    pub(crate) fn brief_caller(
        &self,
        task: &Entry<Task>,
        is_wanted: impl Fn(&Item) -> bool,
    ) -> Result<Option<Briefing>> {
        let briefing = self.briefing(task, is_wanted)?;
        Heard::told(self, briefing.iter().flat_map(|briefing| &briefing.items));
        Ok(briefing)
    }

    /// The active task that the caller touched last.
    pub(crate) fn task_in_hand(&self) -> Result<Option<Entry<Task>>> {
        let active = self.index.tasks_with_status(Status::Active)?.into_iter();
        Ok(active
            .filter(|task| is_held_by(&task.detail, self.workspace.caller()))
            .max_by_key(|task| task.modified))
    }

    /// What people have answered the calling agent, and it hasn't heard.
    pub(crate) fn new_answers(&self) -> Result<Vec<Item>> {
        let heard = Heard::answers(self);
        self.with_memory(|sources| {
            briefing::unasked::answers(sources, self.workspace.caller(), &|key| !heard.has(key))
        })
    }
}
