//! The best task to take next.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outset, allows, status};
use crate::lifecycle::Event;
use crate::plan::{Candidate, LazyBoard, ReadyOrder, Reason};
use crate::record::{Problem, Status};
use crate::workspace::Reader;
use crate::{Result, Workspace};

const START: Event = Event::Start { take: false };

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct NextRequest {
    /// Take it in the same step, so that callers who race get different tasks
    #[arg(long)]
    #[serde(skip)]
    pub start: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Next {
    /// `None` when no task is ready for the caller.
    pub id: Option<String>,
    pub title: Option<String>,
    pub path: Option<String>,
    pub status: Option<Status>,
    pub reason: String,
    pub reason_codes: Vec<Reason>,
    pub remarks: Vec<String>,
    #[serde(flatten)]
    pub outset: Outset,
    /// The first few cycles and unknown dependencies. The tasks that they touch are passed over.
    pub problems: Vec<Problem>,
}

impl NextRequest {
    /// The best task that the caller may start. With `start` it is chosen and taken under one lock.
    pub fn run(&self, workspace: &Workspace) -> Result<Next> {
        if !self.start {
            return Ok(choose(&workspace.read())?.0);
        }
        let session = workspace.write()?;
        let (next, candidate) = choose(&session.reader)?;
        let Some(candidate) = candidate else { return Ok(next) };
        let started = status::change(&session, std::slice::from_ref(&candidate.task), &START)?;
        let outset = Outset::of(&session.into_reader(), &started.record.path)?;
        // A hand-written task has got its id just now.
        Ok(Next {
            id: Some(started.record.id),
            status: started.status,
            remarks: started.remarks,
            outset,
            ..next
        })
    }
}

pub(super) fn ready_order(reader: &Reader<'_>) -> Result<ReadyOrder> {
    ReadyOrder::load(&reader.index, &reader.layout.settings, &reader.workspace.now(), &LazyBoard::default())
}

fn choose(reader: &Reader<'_>) -> Result<(Next, Option<Candidate>)> {
    let order = ready_order(reader)?;
    let Some(candidate) = order.first(&reader.index, &|task| allows(reader, task, &START))? else {
        let reason = if order.open == 0 {
            "no task is open"
        } else if reader.workspace.is_agent() && !order.ready(reader.claims()).is_empty() {
            "every ready task is someone else's, or needs a proposal and a person's approval"
        } else {
            "every open task is held, blocked or waiting"
        };
        return Ok((Next { reason: reason.to_owned(), problems: order.problems, ..Next::default() }, None));
    };
    let task = &candidate.task;
    let next = Next {
        id: Some(task.id().to_owned()),
        title: Some(task.title.clone()),
        path: Some(task.path.clone()),
        status: Some(task.detail.status),
        reason: candidate.reason.clone(),
        reason_codes: candidate.reason_codes.clone(),
        remarks: Vec::new(),
        outset: Outset::default(),
        problems: order.problems,
    };
    Ok((next, Some(candidate)))
}
