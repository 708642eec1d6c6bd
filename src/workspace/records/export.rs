//! Taking every record out.

use std::ops::ControlFlow;

use rayon::prelude::*;
use serde::Serialize;

use crate::Result;
use crate::history::Level;
use crate::index::Entry;
use crate::record::front_matter::FrontMatter;
use crate::record::text::Text;
use crate::record::yaml::Node;
use crate::record::{Kind, Problem, Ref, Status, Task};
use crate::store::Layout;
use crate::workspace::Reader;

const READ_TOGETHER: usize = 64;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    #[serde(flatten)]
    pub record: Ref,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Level>,
    pub front_matter: Node,
    /// The whole text, if the front matter can't be read.
    pub body: String,
    pub problems: Vec<Problem>,
}

/// Hands over every record, by kind and then by path, until `take` has had enough.
pub fn export(reader: &Reader<'_>, mut take: impl FnMut(Exported) -> ControlFlow<()>) -> Result<()> {
    let judge = reader.judge();
    for kind in Kind::ALL {
        let mut entries = reader.index.all(kind)?;
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        if kind == Kind::Task {
            judge.prepare(&reader.index.tasks_with_status(Status::Done)?)?;
        }
        let layout = reader.layout;
        for entries in entries.chunks(READ_TOGETHER) {
            let records: Vec<Exported> = entries.par_iter().map(|entry| read(layout, entry)).collect();
            for (entry, record) in entries.iter().zip(records) {
                let task = entry.clone().only::<Task>();
                let evidence = task.map(|task| judge.of_task(&task)).transpose()?.map(|found| found.level);
                if take(Exported { evidence, ..record }).is_break() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

/// All but the evidence.
fn read(layout: &Layout, entry: &Entry) -> Exported {
    let mut problems = entry.problems.clone();
    let bytes = layout.read(&entry.path).unwrap_or_else(|error| {
        problems.push(Problem::from_error(error).at(&entry.path));
        Vec::new()
    });
    let text = Text::decode(&bytes).content;
    let front = FrontMatter::parse(&text).unwrap_or_default();
    Exported {
        record: entry.to_ref(),
        kind: entry.kind,
        status: entry.as_task().map(|task| task.status),
        evidence: None,
        body: text[front.body_start..].to_owned(),
        front_matter: Node::Map(front.entries),
        problems,
    }
}
