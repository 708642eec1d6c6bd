//! Figures about the work, from the records alone.

use serde::Serialize;

use super::Workspace;
use crate::Result;
use crate::plan::Estimates;
use crate::record::Kind;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub estimates: Estimates,
}

impl Workspace {
    pub fn report(&self) -> Result<Report> {
        let tasks = self.read().all(Kind::Task)?;
        Ok(Report { estimates: Estimates::of(tasks.iter().map(|task| task.task())) })
    }
}
