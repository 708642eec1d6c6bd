//! `galpi import` and `export`

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::context::{Context, Execute};
use super::screen::{Screen, dim, id, line};
use crate::import::{ALREADY_IMPORTED, Finding, Format, Tracker};
use crate::record::text::{clip, count, json};
use crate::workspace::records;
use crate::workspace::upkeep::{Imported, import};
use crate::{Error, Result};

const MAX_LISTED: usize = 10;

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.as_str().into())
    }
}

#[derive(Args)]
#[command(after_help = "The source is never changed. Importing again adds only the rows that are new.

Examples:
  galpi import beads .beads/issues.jsonl --dry-run
  galpi import backlog .
  task export | galpi import taskwarrior -")]
pub struct Import {
    /// The tracker that it comes from
    format: Format,
    /// The export, or the folder that holds it; - reads standard input
    path: PathBuf,
    /// Report what would be imported, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Execute for Import {
    fn execute(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let tracker =
            Tracker::read(self.format, &context.options.folder, &self.path, |file| context.file(file))?;
        context.reply(&import(workspace, &tracker, self.dry_run)?, render)
    }
}

fn render(screen: &mut Screen, report: &Imported) {
    let verb = if report.dry_run { "Would import" } else { "Imported" };
    let (tasks, notes) = (count(report.tasks, "task"), count(report.notes, "note"));
    line!(
        screen,
        format!("{verb} {tasks} and {notes} from {} of {}.", count(report.rows, "row"), report.format)
    );
    if report.done > 0 {
        line!(screen, format!("Closed there, so done and unverified here: {}.", count(report.done, "task")));
    }
    let (known, skipped): (Vec<&Finding>, Vec<&Finding>) =
        report.skipped.iter().partition(|row| row.code == ALREADY_IMPORTED);
    if !known.is_empty() {
        line!(screen, format!("Imported before, and left alone: {}.", count(known.len(), "row")));
    }
    list(screen, "Skipped", &skipped);
    list(screen, "Imported with a problem", &Vec::from_iter(&report.problems));
}

fn list(screen: &mut Screen, heading: &str, findings: &[&Finding]) {
    if findings.is_empty() {
        return;
    }
    screen.heading(heading);
    let row = |finding: &&Finding| {
        let own = finding.id.as_deref().unwrap_or_default();
        vec![id(own), clip(&finding.source, 120).into(), clip(&finding.reason, 240).into()]
    };
    screen.table("  ", findings.iter().take(MAX_LISTED).map(row));
    if findings.len() > MAX_LISTED {
        line!(screen, dim(format!("  … {} more; --json lists them all", findings.len() - MAX_LISTED)));
    }
}

pub fn export(context: &Context) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let mut written = Ok(());
    records::export(&context.read()?, |record| {
        written = writeln!(output, "{}", json(&record));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    match written.and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("write the output", &cause)),
        _ => Ok(()),
    }
}
