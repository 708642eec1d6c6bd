//! The order of the open tasks, and their graph.

use clap::Args;
use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::hint::{call, hint};
use crate::plan::{Board, Diagram, Estimates, Input, MAX_WORKERS, Plan, Planner, around};
use crate::store::Settings;
use crate::workspace::{Options, Page, Reader};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlanRequest {
    /// Plan for N workers; by default, one for each assignee
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_WORKERS as i64))]
    pub workers: Option<u16>,
    /// Scale the estimates by how they have turned out so far
    #[arg(long)]
    pub calibrated: bool,
}

impl PlanRequest {
    pub fn workers(&self) -> Option<usize> {
        self.workers.map(usize::from)
    }
    pub fn planning(&self, reader: &Reader<'_>) -> Result<Planning> {
        let board = Board::new(reader.index.tasks()?);
        let calibration = if self.calibrated { Some(calibration(&board)?) } else { None };
        Ok(Planning {
            board,
            settings: reader.layout.settings.clone(),
            now: reader.workspace.now(),
            calibration,
        })
    }
}

fn calibration(board: &Board) -> Result<f64> {
    Estimates::of(board.tasks.iter().map(|task| &task.detail)).ratio.ok_or_else(|| {
        let message = "no task has both an estimate and an actual time, so there is nothing to calibrate by";
        Error::refused("NO_ACTUALS", message)
            .hint(hint!("Record one as you stage: {}", call!("stage ID --actual 2h")))
    })
}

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

    pub fn plan(&self, workers: Option<usize>) -> Result<Plan> {
        self.planner().plan(workers)
    }

    /// The same, going round a cycle or an unknown dependency.
    pub fn plan_the_rest(&self, workers: Option<usize>) -> Result<Plan> {
        self.planner().plan_the_rest(workers)
    }

    /// The verdict on an order of ids, and whether that order can be carried out.
    pub fn validate(&self, proposed: &[String], workers: Option<usize>) -> Result<(Plan, bool)> {
        self.planner().validate(proposed, workers)
    }

    pub fn prompt(&self) -> Result<String> {
        self.planner().prompt()
    }
}

#[derive(Debug, Clone, Args)]
pub struct GraphRequest {
    /// Only the tasks around this one
    pub id: Option<String>,
    /// How many steps from that task
    #[arg(long, value_name = "N", default_value_t = 2, requires = "id")]
    pub depth: usize,
    /// Done and dropped tasks too
    #[arg(long)]
    pub all: bool,
}

impl GraphRequest {
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Diagram> {
        let tasks = if let Some(name) = &self.id {
            around(&reader.index, reader.find(name)?, self.depth)?
        } else {
            let mut tasks = reader.index.tasks()?;
            tasks.retain(|task| self.all || task.detail.status.is_open());
            tasks.sort_unstable_by(|a, b| a.id().cmp(b.id()));
            tasks
        };
        let total = tasks.len();
        Ok(Board::new(page.of(tasks).collect()).diagram(total))
    }
}
