//! Whose happenings are wanted, and those of which tasks.

use crate::Result;
use crate::index::{Dated, Entry, Index, references};
use crate::index::{OnlyKind, Role};
use crate::record::name::fold;
use crate::record::name::reference_key;
use crate::record::{ActorName, Relation, Task};
use crate::record::{Kind, round};
use crate::workspace::Reader;

pub(super) struct Selection {
    by: Option<ActorName>,
    family: Option<Family>,
}

/// A task, and all below it.
#[derive(Default)]
struct Family {
    /// Of the tasks, and of the checkpoints that hold one.
    keys: foldhash::HashSet<i64>,
    /// All that a reference may call the tasks.
    names: foldhash::HashSet<String>,
}

impl Selection {
    pub fn new(reader: &Reader<'_>, by: Option<&str>, task: Option<&str>) -> Result<Self> {
        let family = task.map(|name| Family::of(&reader.index, reader.find(name)?)).transpose()?;
        Ok(Self { by: by.map(ActorName::new), family })
    }

    /// An agent's name stands for it in every worktree.
    pub fn admits_actor(&self, actor: Option<&ActorName>) -> bool {
        let Some(wanted) = &self.by else { return true };
        actor.is_some_and(|actor| {
            let without_worktree = actor.split_once('@').filter(|_| actor.is_agent());
            actor.may_be(wanted)
                || without_worktree.is_some_and(|(name, _)| ActorName::new(name).may_be(wanted))
        })
    }

    pub fn admits_task(&self, task: &Entry<Task>) -> bool {
        self.family.as_ref().is_none_or(|family| family.keys.contains(&task.key))
    }

    /// For a happening of a task, a note or a checkpoint.
    pub fn admits(&self, one: &Dated) -> bool {
        let is_about = |family: &Family| match &one.happening.task {
            Some(reference) => family.names.contains(&reference_key(reference)),
            None => family.keys.contains(&one.source),
        };
        self.admits_actor(one.happening.by.as_ref()) && self.family.as_ref().is_none_or(is_about)
    }

    /// A message's key may be another worktree's, and so says nothing.
    pub fn admits_message(&self, one: &Dated) -> bool {
        (self.family.is_none() || one.happening.task.is_some()) && self.admits(one)
    }
}

/// The rounds of a chore share a title, and each one's id follows from that of the one before.
fn with_earlier_rounds(index: &Index, last: Entry<Task>) -> Result<Vec<Entry<Task>>> {
    let namesakes = index.with_name(&[Kind::Task], Role::Title, &fold(&last.title))?.only::<Task>();
    let mut by_next_id: foldhash::HashMap<String, Entry<Task>> =
        namesakes.into_iter().map(|task| (round::next_id(task.id()), task)).collect();
    Ok(std::iter::successors(Some(last), |later| by_next_id.remove(later.id())).collect())
}

impl Family {
    fn of(index: &Index, top: Entry<Task>) -> Result<Self> {
        let (mut family, mut pending) = (Self::default(), with_earlier_rounds(index, top)?);
        while let Some(task) = pending.pop() {
            if family.keys.insert(task.key) {
                family.keys.extend(index.holder_keys(&task)?);
                family.names.extend(references::ROLES.iter().filter_map(|role| role.name_of(&task)));
                pending.extend(index.pointing_at::<Task>(Relation::Parent, &task)?);
            }
        }
        Ok(family)
    }
}
