//! The command line. It translates arguments into operations, and results into text or JSON.

mod approvals;
mod bar;
mod checkpoints;
mod clients;
mod commands;
mod context;
mod help;
mod history;
mod log;
mod manual;
mod messages;
mod notes;
mod plan;
mod projects;
mod records;
mod report;
mod screen;
mod search;
mod serve;
mod setup;
mod show;
mod tasks;
mod transfer;
mod watch;
mod words;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::workspace::summary::ResumeRequest;
use crate::{Error, Result};
use commands::Command;
use context::{Context, Execute};

#[derive(Parser)]
#[command(
    name = "galpi",
    version,
    about = "A working memory for people and AI agents",
    long_about = "A working memory for people and AI agents.\n\nTasks, notes and checkpoints are Markdown files that any editor can change. In a workspace, `galpi` alone is `galpi resume`.",
    after_help = "Examples:
  galpi init --example demo          Make a worked workspace to look around in
  galpi task add 'Fix the login'     Add a task
  galpi done 'Fix the login'         Run its checks and close it with a checkpoint
  galpi search 'why sqlite?'         Find a note
  galpi                              Where things stand

Exit status: 0 done, 1 failed, 2 usage, 3 refused by a rule or found a defect.",
    max_term_width = 100
)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Run as if started in DIR [env: GALPI_DIR]
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Act as the agent NAME [env: GALPI_AGENT]
    #[arg(long, value_name = "NAME", global = true, value_parser = parse_name)]
    agent: Option<String>,
}

fn parse_name(typed: &str) -> Result<String, &'static str> {
    if typed.contains(char::is_alphanumeric) {
        Ok(typed.to_owned())
    } else {
        Err("a name needs a letter or a digit")
    }
}

/// The definitions from which help, completions, manual pages and the reference are made.
pub fn definition() -> clap::Command {
    help::with_groups(Cli::command())
}

pub fn main() -> ExitCode {
    let arguments = search::protect_excluded_words(std::env::args_os().collect());
    let matches = definition().try_get_matches_from(&arguments);
    let cli = match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => cli,
        Err(error) => return misuse(&error, &arguments),
    };
    let context = Context::new(cli.global);
    let result = match cli.command {
        Some(command) => command.execute(&context),
        None => match ResumeRequest::default().execute(&context) {
            Err(error) if error.code == "NO_WORKSPACE" && !context.is_json => {
                eprintln!("{}", definition().render_help());
                Err(error)
            }
            result => result,
        },
    };
    context.finish(result)
}

fn misuse(error: &clap::Error, arguments: &[OsString]) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let rendered = error.render().to_string();
    if !arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json") {
        // It quotes the arguments, which may hold anything.
        let is_plain =
            arguments.iter().all(|argument| !argument.to_string_lossy().contains(char::is_control));
        if is_plain {
            drop(error.print())
        } else {
            eprint!("{}", crate::record::text::printable(&rendered))
        }
        return ExitCode::from(2);
    }
    let (message, hint) =
        rendered.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&rendered, ""));
    let error = Error::usage("USAGE", crate::record::text::one_line(message))
        .hint(crate::record::text::one_line(hint));
    Context::new(Global { directory: None, json: true, agent: None }).finish(Err(error))
}
