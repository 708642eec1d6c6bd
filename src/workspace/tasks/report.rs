//! Figures about the work, from the records alone.

use serde::Serialize;

use crate::Result;
use crate::inbox::{Traffic, runs};
use crate::index::OnlyKind;
use crate::plan::Estimates;
use crate::policy::AutonomyReport;
use crate::record::Kind;
use crate::workspace::Reader;
use crate::workspace::summary::deliveries::Delivered;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub estimates: Estimates,
    #[serde(flatten)]
    pub autonomy: AutonomyReport,
    #[serde(flatten)]
    pub traffic: Traffic,
    /// What hooks have said in this checkout.
    pub delivered: Delivered,
}

pub fn report(reader: &Reader<'_>) -> Result<Report> {
    let (tasks, mail) = (reader.index.tasks()?, reader.mail()?);
    Ok(Report {
        estimates: Estimates::of(tasks.iter().map(|task| &task.detail)),
        autonomy: AutonomyReport::of(reader.layout, &reader.judge(), &tasks)?,
        delivered: Delivered::load(reader),
        traffic: Traffic::of(&runs::all(mail.layout), &mail.index.all(Kind::Message)?.only()),
    })
}
