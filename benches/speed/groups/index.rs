//! The first index of mdn-en beside qmd's: time, peak memory and disk.

use crate::bench::Bench;
use crate::race::median;
use crate::report::Target::{AtLeast, AtMost};
use crate::report::{Report, Row, duration, megabytes};
use crate::space::Space;
use crate::{Result, files, qmd};

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let space = Space::new(bench, "mdn-en", &bench.corpus("mdn-en")?)?;
    let first_index = || {
        space.forget_index()?;
        bench.time_and_memory(&space.galpi.with(["sync"]))
    };
    let home = bench.work.join("copies/qmd");
    files::remove(&home)?;

    // qmd's one run comes between galpi's.
    let mut runs = vec![first_index()?];
    let qmd = qmd::at_home(bench, &space, &home);
    let qmd = qmd.map(|qmd| bench.time_and_memory(&qmd.with(qmd::INDEX))).transpose()?;
    for _ in 1..bench.runs.min(3) {
        runs.push(first_index()?);
    }

    let time = median(&Vec::from_iter(runs.iter().map(|(seconds, _)| *seconds)));
    let memory = runs.iter().filter_map(|(_, bytes)| *bytes).reduce(f64::max);
    let disk = Some(files::size(&space.root.join(".galpi"))?);
    let (qmd_time, qmd_memory) = (qmd.map(|(seconds, _)| seconds), qmd.and_then(|(_, bytes)| bytes));
    let qmd_disk = qmd.map(|_| files::size(&home)).transpose()?;
    let row = |work: &str, show: fn(Option<f64>) -> String, ours, theirs| {
        Row::new(work).cell("galpi", show(ours)).cell("qmd", show(theirs))
    };
    let rows = vec![
        row("time", duration, time, qmd_time).ratio("qmd ÷ galpi", qmd_time, time, AtLeast(6.0)),
        Row::new("peak memory")
            .judge("galpi", memory.map(|bytes| bytes / 1e6), " MB", AtMost(250.0))
            .cell("qmd", megabytes(qmd_memory)),
        row("disk", megabytes, disk, qmd_disk).ratio("qmd ÷ galpi", qmd_disk, disk, AtLeast(2.0)),
    ];
    let remark = format!(
        "`galpi sync` (runs: {}; the median time and the highest peak) beside one `qmd collection add`.",
        runs.len()
    );
    report.table("First index of mdn-en", &remark, rows);
    Ok(())
}
