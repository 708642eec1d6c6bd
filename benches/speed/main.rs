//! Times whole galpi processes beside its peers, and prints Markdown tables. It needs Linux.

mod bench;
mod call;
mod files;
mod floor;
mod groups;
mod qmd;
mod race;
mod records;
mod report;
mod space;
mod task_set;
mod trackers;
mod two_years;
mod watcher;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use bench::Bench;
use report::Report;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times galpi beside the peers on PATH: rg, qmd, task, backlog, br and iwes. GNU time measures memory.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Arguments {
    /// The folder that holds mdn-en and mdn-ko
    corpora: PathBuf,
    /// Run only these groups
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(groups::ALL.map(|(name, _)| name)))]
    only: Vec<String>,
    /// A folder of the benchmark's own, on a real disk, where workspaces and loaded peers are kept
    #[arg(long, value_name = "DIR", default_value = "/var/tmp/galpi-speed")]
    work: PathBuf,
    /// The binary to time
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_galpi"))]
    galpi: PathBuf,
    /// Timed runs of each command; slow commands get fewer
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..=100))]
    runs: u32,
    /// `cargo bench` passes this
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> ExitCode {
    match floor::act_if_asked().unwrap_or_else(|| run(Arguments::parse())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let bench = Bench::new(&arguments.corpora, &arguments.work, &arguments.galpi, arguments.runs)?;
    println!("# Speed\n\n{}", bench.describe()?);
    let mut report = Report::default();
    for (name, group) in groups::ALL {
        if arguments.only.is_empty() || arguments.only.iter().any(|wanted| wanted == name) {
            let started = Instant::now();
            group(&bench, &mut report).map_err(|error| format!("{name}: {error}"))?;
            eprintln!("{name} took {:.0?}", started.elapsed());
        }
    }
    report.summarise();
    Ok(())
}
