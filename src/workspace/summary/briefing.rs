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
        let personal = &|| Some(self.workspace.personal().ok()??.read().index);
        work(&briefing::Sources { index: &self.index, mail: self.mail()?.index, personal, coverage, now })
    }

    /// `None` if there is nothing to say.
    pub(crate) fn briefing(
        &self,
        task: &Entry<Task>,
        is_wanted: impl Fn(&Item) -> bool,
    ) -> Result<Option<Briefing>> {
        let subject = Subject::of(&self.index, task)?;
        let briefing = self.with_memory(|sources| {
            Briefing::gather(sources, subject, self.workspace.options.medium, MAX_NOTES, is_wanted)
        })?;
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

    /// For a task that the caller has just begun. All that was decided by now is the briefing's to
    /// tell, so only what comes later is news.
    pub(crate) fn brief_at_start(&self, task: &Entry<Task>) -> Result<Option<Briefing>> {
        let briefing = self.brief_caller(task, |_| true)?;
        if self.workspace.is_agent() {
            let heard = Heard::answers(self);
            let above = self.with_memory(|sources| {
                briefing::unasked::news_above(sources, task, &|key| !heard.has(key))
            })?;
            above.iter().for_each(|item| _ = heard.add(&item.key));
        }
        Ok(briefing)
    }

    /// The caller's active tasks, the one that was touched last first.
    pub(crate) fn tasks_in_hand(&self) -> Result<Vec<Entry<Task>>> {
        let mut active = self.index.tasks_with_status(Status::Active)?;
        active.retain(|task| is_held_by(&task.detail, self.workspace.caller()));
        active.sort_by_key(|task| std::cmp::Reverse(task.modified));
        Ok(active)
    }

    pub(crate) fn task_in_hand(&self) -> Result<Option<Entry<Task>>> {
        Ok(self.tasks_in_hand()?.into_iter().next())
    }

    /// What people have answered the calling agent, and it hasn't heard.
    pub(crate) fn new_answers(&self) -> Result<Vec<Item>> {
        let heard = Heard::answers(self);
        self.with_memory(|sources| {
            let is_new = &|key: &str| !heard.has(key);
            let mut items = briefing::unasked::answers(sources, self.workspace.caller(), is_new)?;
            for task in self.tasks_in_hand()?.iter().take(3) {
                items.extend(briefing::unasked::news_above(sources, task, is_new)?);
            }
            let mut seen = foldhash::HashSet::default();
            items.retain(|item| seen.insert(item.key.clone()));
            Ok(items)
        })
    }
}
