//! Figures about the work, from the records alone.

use serde::Serialize;

use super::Workspace;
use crate::Result;
use crate::history::Judge;
use crate::inbox::{Traffic, runs};
use crate::plan::Estimates;
use crate::policy::Autonomy;
use crate::record::Kind;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub estimates: Estimates,
    #[serde(flatten)]
    pub autonomy: Autonomy,
    #[serde(flatten)]
    pub traffic: Traffic,
}

impl Workspace {
    pub fn report(&self) -> Result<Report> {
        let tasks = self.read().all(Kind::Task)?;
        let autonomy = Autonomy::of(&self.layout, &Judge::new(&self.layout, &self.index), &tasks)?;
        let office = self.post_office()?;
        let traffic = Traffic::of(&runs::all(&office.layout), &office.read().all(Kind::Message)?);
        Ok(Report { autonomy, traffic, estimates: Estimates::of(tasks.iter().map(|task| task.task())) })
    }
}
