//! Planning: the order, the next task, the graph.

use jiff::ZonedDateTime;
use serde::Serialize;

use super::{Options, Page, Transition, Workspace};
use crate::plan::{Agenda, Board, Diagram, Estimates, Input, LazyBoard, Plan, Planner, Reason};
use crate::record::{Kind, Problem, Status};
use crate::store::Settings;
use crate::{Error, Result};

/// Tasks to plan, from a workspace or from plain JSON, and what they are planned with.
pub struct Planning {
    board: Board,
    settings: Settings,
    now: ZonedDateTime,
    calibration: Option<f64>,
}

impl Planning {
    /// `source` names the input in errors. No workspace is read.
    pub fn from_input(options: &Options, source: &str, bytes: &[u8]) -> Result<Self> {
        let (board, now) = Input::read(source, bytes, options.now()?)?;
        Ok(Self { board, settings: Settings::default(), now, calibration: None })
    }

    fn planner(&self) -> Planner<'_> {
        Planner::new(&self.board, &self.settings, &self.now, self.calibration)
    }

    pub fn plan(&self, workers: usize) -> Result<Plan> {
        self.planner().plan(workers)
    }

    /// The verdict on an order of ids, and whether that order can be carried out.
    pub fn validate(&self, proposed: &[String], workers: usize) -> Result<(Plan, bool)> {
        self.planner().validate(proposed, workers)
    }

    pub fn prompt(&self) -> Result<String> {
        self.planner().prompt()
    }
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
    /// The first few cycles and unknown dependencies. The tasks that they touch are passed over.
    pub problems: Vec<Problem>,
}

impl Workspace {
    /// With `calibrated`, estimates are scaled by how they have turned out so far.
    pub fn planning(&self, calibrated: bool) -> Result<Planning> {
        let board = Board::new(self.read().all(Kind::Task)?);
        let unknown = || {
            Error::refused(
                "NO_ACTUALS",
                "no task has both an estimate and an actual time, so there is nothing to calibrate by",
            )
            .hint("Record one as you stage: galpi stage ID --actual 2h")
        };
        let calibration = calibrated
            .then(|| Estimates::of(board.tasks.iter().map(|task| task.task())).ratio.ok_or_else(unknown))
            .transpose()?;
        Ok(Planning { board, settings: self.layout.settings.clone(), now: self.now(), calibration })
    }

    pub(super) fn agenda(&self) -> Result<Agenda> {
        Agenda::load(&self.index, &self.layout.settings, &self.now(), &LazyBoard::default())
    }

    /// The best ready task that nobody else holds. With `start` it is chosen and taken under one
    /// lock, so that callers who race get different tasks.
    pub fn next(&self, start: bool) -> Result<Next> {
        self.read();
        let session = start.then(|| self.write()).transpose()?;
        let agenda = self.agenda()?;
        let (problems, siblings) = (agenda.problems.clone(), self.siblings());
        let is_free = |task: &crate::index::Entry| matches!(self.claim_on(&siblings, task), Ok(None));
        let Some(candidate) =
            crate::policy::next_task(&self.layout, &self.index, &agenda, self.caller(), &is_free)?
        else {
            let reason = match (agenda.open, agenda.ready.len()) {
                (0, _) => "no task is open",
                (_, 1..) if self.is_agent() => {
                    "every ready task is someone else's, or needs a proposal and a person's approval"
                }
                _ => "every open task is held, blocked or waiting",
            };
            return Ok(Next { reason: reason.to_owned(), problems, ..Next::default() });
        };
        let started = session
            .map(|session| {
                session.transition(
                    &self.find(&[Kind::Task], &candidate.task.path)?,
                    &Transition::Start { take: false },
                )
            })
            .transpose()?;
        let task = started.as_ref().map_or_else(|| candidate.task.to_ref(), |started| started.record.clone());
        Ok(Next {
            id: Some(task.id),
            title: Some(task.title),
            path: Some(task.path),
            status: Some(if start { Status::Active } else { Status::Todo }),
            reason: candidate.reason.clone(),
            reason_codes: candidate.reason_codes.clone(),
            remarks: started.map(|started| started.remarks).unwrap_or_default(),
            problems,
        })
    }

    /// The open tasks, or with `all` every task; or those within some steps of one.
    pub fn diagram(&self, around: Option<(&str, usize)>, all: bool, page: Page) -> Result<Diagram> {
        let board = Board::new(self.read().all(Kind::Task)?);
        let nodes = if let Some((name, depth)) = around {
            let centre = self.find(&[Kind::Task], name)?;
            board.resolve(&centre.path).map_or_else(Vec::new, |centre| board.around(centre, depth))
        } else {
            let mut nodes: Vec<usize> =
                (0..board.tasks.len()).filter(|node| all || board.graph.statuses[*node].is_open()).collect();
            nodes.sort_unstable_by_key(|node| board.tasks[*node].id());
            nodes
        };
        Ok(board.diagram(&page.of(nodes.iter().copied()).collect::<Vec<_>>(), nodes.len()))
    }
}
