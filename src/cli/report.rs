//! `galpi report`

use super::context::Context;
use super::screen::{Screen, line};
use crate::Result;
use crate::plan::Estimates;
use crate::record::text::count;
use crate::record::time::format_minutes;

pub fn run(context: &Context) -> Result<()> {
    context.reply(&context.workspace()?.report()?, |screen, report| estimates(screen, &report.estimates))
}

fn estimates(screen: &mut Screen, estimates: &Estimates) {
    screen.heading("Estimates");
    let Some((ratio, error)) = estimates.ratio.zip(estimates.error_percent) else {
        return line!(
            screen,
            "  No task has both an estimate and an actual time. Record one with `galpi stage ID --actual 2h`."
        );
    };
    let [estimated, actual] = [estimates.estimated_minutes, estimates.actual_minutes].map(format_minutes);
    line!(
        screen,
        format!(
            "  {} took {actual} against {estimated} estimated; {} overran.",
            count(estimates.tasks, "task"),
            estimates.overran
        )
    );
    line!(
        screen,
        format!(
            "  The median task took {ratio:.2}× its estimate, and the median estimate was {error:.0}% off. `galpi plan --calibrated` applies that ratio."
        )
    );
}
