//! What surrounds a record, and what is known about a project file.

use serde::Serialize;

use super::{CheckpointSummary, Page, TaskSummary, Workspace};
use crate::Result;
use crate::history::{Chain, Judge};
use crate::index::{Entry, Mark};
use crate::plan::readiness::waits;
use crate::record::{Kind, Ref};
use crate::search::NoteSummary;
use crate::search::links::{self, Link};
use crate::store::patterns::Pattern;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Links {
    #[serde(flatten)]
    pub record: Ref,
    pub outgoing: Vec<Link>,
    pub incoming: Vec<Link>,
    pub outgoing_total: usize,
    pub incoming_total: usize,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub path: String,
    pub notes: Vec<NoteSummary>,
    pub tasks: Vec<TaskSummary>,
    pub checkpoints: Vec<CheckpointSummary>,
    pub total: usize,
}

impl Workspace {
    /// What a record points at and what points at it, up to `depth` steps away.
    pub fn links(&self, name: &str, depth: usize, page: Page) -> Result<Links> {
        let index = self.read();
        let entry = self.find(&Kind::ALL, name)?;
        let outgoing = links::walk(&entry, depth, |from| links::outgoing(index, from))?;
        let incoming = links::walk(&entry, depth, |to| links::incoming(index, to))?;
        let (outgoing_total, incoming_total) = (outgoing.len(), incoming.len());
        Ok(Links {
            record: entry.to_ref(),
            outgoing: page.of(outgoing).collect(),
            incoming: page.of(incoming).collect(),
            outgoing_total,
            incoming_total,
            total: outgoing_total + incoming_total,
        })
    }

    /// What to know before touching a file or a folder: its notes, its open tasks and its checkpoints.
    pub fn context(&self, typed: &str, page: Page) -> Result<Context> {
        let index = self.read();
        let path = Pattern::new(&self.project_path(typed))?.as_str().to_owned();
        // The closer a pattern is to the path, the more its record has to say about it.
        let closeness = |pattern: &String| {
            Pattern::new(pattern)
                .ok()
                .filter(|pattern| pattern.concerns(&path))
                .map(|pattern| pattern.base().len())
        };
        let concerned = |kind: Kind| -> Result<Vec<Entry>> {
            let mut found: Vec<(usize, Entry)> = index
                .marked(kind, Mark::HasFiles)?
                .into_iter()
                .filter_map(|entry| Some((entry.files.iter().filter_map(closeness).max()?, entry)))
                .collect();
            found.sort_by_key(|(closeness, entry)| {
                (entry.as_task().map(|task| task.status), std::cmp::Reverse(*closeness))
            });
            Ok(found
                .into_iter()
                .map(|(_, entry)| entry)
                .filter(|entry| entry.as_task().is_none_or(|task| task.status.is_open()))
                .collect())
        };
        let (notes, tasks) = (concerned(Kind::Note)?, concerned(Kind::Task)?);
        let chain = Chain::new(index.all(Kind::Checkpoint)?);
        let covers = |entry: &Entry| {
            entry
                .checkpoint()
                .content
                .tasks
                .iter()
                .flat_map(|task| &task.files)
                .any(|set| set.count > 0 && closeness(&set.pattern).is_some())
        };
        let checkpoints: Vec<_> = chain.checkpoints.iter().filter(|entry| covers(entry)).collect();

        let judge = Judge::new(&self.layout, index);
        let summarise = |task: &Entry| {
            Ok(TaskSummary::of(
                task,
                waits(index, task)?.into_iter().filter(|wait| wait.holds()).map(|wait| wait.id).collect(),
            ))
        };
        Ok(Context {
            total: notes.len() + tasks.len() + checkpoints.len(),
            notes: page
                .of(&notes)
                .map(|note| NoteSummary::of(index, &judge.coverage, note))
                .collect::<Result<_>>()?,
            tasks: page.of(&tasks).map(summarise).collect::<Result<_>>()?,
            checkpoints: page
                .of(checkpoints)
                .map(|entry| CheckpointSummary::of(&judge, entry, None))
                .collect::<Result<_>>()?,
            path: if path.is_empty() { ".".to_owned() } else { path },
        })
    }
}
