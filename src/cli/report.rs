//! `galpi report`

use super::context::Context;
use super::screen::{Screen, dim, id, line, warn};
use crate::Result;
use crate::inbox::Traffic;
use crate::plan::Estimates;
use crate::policy::{AutonomyReport, Share};
use crate::record::text::count;
use crate::record::time::format_minutes;
use crate::workspace::summary::deliveries::Delivered;

pub fn run(context: &Context) -> Result<()> {
    context.reply(&crate::workspace::tasks::report(&context.read()?)?, |screen, report| {
        estimates(screen, &report.estimates);
        autonomy(screen, &report.autonomy);
        traffic(screen, &report.traffic);
        delivered(screen, &report.delivered);
    })
}

fn delivered(screen: &mut Screen, delivered: &Delivered) {
    if delivered.by_moment.is_empty() {
        return;
    }
    screen.heading("Delivered by hooks");
    let moments = delivered.by_moment.iter();
    screen.table(
        "  ",
        moments.map(|(moment, tally)| {
            vec![moment.into(), count(tally.times, "time").into(), count(tally.bytes, "byte").into()]
        }),
    );
    let records: Vec<String> =
        delivered.records.iter().map(|(record, times)| format!("{record} ×{times}")).collect();
    if !records.is_empty() {
        line!(screen, format!("  Most often: {}", records.join(", ")));
    }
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

/// Says nothing where no task has anything to do with agents, tiers or leverage.
fn autonomy(screen: &mut Screen, report: &AutonomyReport) {
    let proposals = &report.proposals;
    let verdicts = proposals.approved + proposals.revised + proposals.rejected + proposals.waiting;
    if report.by_tier.len() < 2
        && report.by_leverage.iter().all(|share| share.level.is_none())
        && verdicts + report.done_by_agents + report.done_without_approval_total == 0
    {
        return;
    }
    for (title, shares) in [("By tier", &report.by_tier), ("By leverage", &report.by_leverage)] {
        screen.heading(title);
        let row = |share: &Share| {
            let level = share.level.map_or("none".to_owned(), |level| level.to_string());
            vec![
                level.into(),
                format!("{:>3.0}%", share.share * 100.0).into(),
                "█".repeat((share.share * 20.0).ceil() as usize).into(),
                dim(format!("{}, {} done", count(share.tasks, "task"), share.done)),
            ]
        };
        screen.table("  ", shares.iter().map(row));
    }
    screen.heading("Asking");
    line!(
        screen,
        format!(
            "  Agents finished {}, {} without asking.",
            count(report.done_by_agents, "task"),
            report.done_without_asking
        )
    );
    line!(
        screen,
        format!(
            "  Proposals: {} approved, {} sent back, {} rejected, {} waiting.",
            proposals.approved, proposals.revised, proposals.rejected, proposals.waiting
        )
    );
    for author in &report.leverage_by_author {
        screen.heading(&format!("Leverage expected by {}", author.author));
        line!(
            screen,
            format!(
                "  {:.1} on average, against {:.1} as it turned out, over {}.",
                author.mean_leverage,
                author.mean_impact,
                count(author.tasks, "task")
            )
        );
        screen.table(
            "  ",
            author.misses.iter().map(|miss| {
                vec![
                    id(&miss.id),
                    format!("{} → {}", miss.leverage, miss.impact).into(),
                    miss.reason.clone().unwrap_or_default().into(),
                ]
            }),
        );
        if author.misses_total > author.misses.len() {
            line!(screen, dim(format!("  … and {} smaller ones", author.misses_total - author.misses.len())));
        }
    }
    if report.done_without_approval_total > 0 {
        screen.heading(&format!(
            "Marked done by hand, with no approval: {}",
            report.done_without_approval_total
        ));
        screen.table(
            "  ",
            report.done_without_approval.iter().map(|task| vec![id(&task.id), warn(&task.title)]),
        );
    }
}

fn traffic(screen: &mut Screen, traffic: &Traffic) {
    if traffic.runs + traffic.work_sent + traffic.reference_sent == 0 {
        return;
    }
    screen.heading("Messages and runs");
    let causes: String = traffic
        .runs_by_cause
        .iter()
        .map(|(cause, runs)| format!(", {runs} for {cause:?}").to_lowercase())
        .collect();
    line!(
        screen,
        format!(
            "  {}{causes}; {} failed; {} in all.",
            count(traffic.runs, "run"),
            traffic.runs_failed,
            format_minutes(traffic.run_seconds.div_ceil(60))
        )
    );
    line!(screen, format!("  Sent: {} work and {} reference.", traffic.work_sent, traffic.reference_sent));
    line!(
        screen,
        format!(
            "  Reference read without a run of its own: {}, of which {} along with another run.",
            traffic.reference_read, traffic.reference_read_in_runs
        )
    );
}
