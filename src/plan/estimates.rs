//! How estimates have compared with the time that work took.

use serde::Serialize;

use crate::record::Task;

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimates {
    /// How many tasks have both an estimate and an actual time.
    pub tasks: usize,
    pub estimated_minutes: u64,
    pub actual_minutes: u64,
    /// The median of actual over estimated, which one runaway task can't move.
    pub ratio: Option<f64>,
    /// The median of how far off an estimate was, either way, in percent of it.
    pub error_percent: Option<f64>,
    /// How many took longer than estimated.
    pub overran: usize,
}

impl Estimates {
    pub fn of<'a>(tasks: impl Iterator<Item = &'a Task>) -> Self {
        let pairs: Vec<(u32, u32)> = tasks
            .filter_map(|task| task.estimate_minutes.zip(task.actual_minutes))
            .filter(|(estimate, actual)| *estimate > 0 && *actual > 0)
            .collect();
        let ratios = || pairs.iter().map(|(estimate, actual)| f64::from(*actual) / f64::from(*estimate));
        Self {
            tasks: pairs.len(),
            estimated_minutes: pairs.iter().map(|(estimate, _)| u64::from(*estimate)).sum(),
            actual_minutes: pairs.iter().map(|(_, actual)| u64::from(*actual)).sum(),
            ratio: median(ratios().collect()),
            error_percent: median(ratios().map(|ratio| (ratio - 1.0).abs() * 100.0).collect()),
            overran: ratios().filter(|ratio| *ratio > 1.0).count(),
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let middle = (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0;
    Some((middle * 1000.0).round() / 1000.0)
}
