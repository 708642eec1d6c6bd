//! The command line. It translates arguments into operations, and results into text or JSON.

mod approvals;
mod bar;
mod clients;
mod context;
mod history;
mod messages;
mod notes;
mod plan;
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

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::record::approval::Verdict;
use crate::{Error, Result};
use context::Context;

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

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Say where things stand and what to do next
    Resume(setup::Resume),
    /// Start a workspace
    Init(setup::Init),
    /// Add, list and work on tasks
    #[command(subcommand)]
    Task(tasks::Command),
    /// Add, list and extend notes
    #[command(subcommand)]
    Note(notes::Command),
    /// Give the best ready task that nobody else holds, and why
    Next(plan::Next),
    /// Order the open tasks and give them times, or judge a proposed order
    Plan(plan::Plan),
    /// Print the dependency graph for Mermaid or Graphviz
    Graph(plan::Graph),
    /// Print a record, or a part of it
    Show(show::Show),
    /// Search all records, in Korean, Chinese, Japanese or English
    Search(search::Search),
    /// List what a record points at and what points at it
    Links(search::Links),
    /// Say what to know before touching a file
    Context(search::FileContext),
    /// Change keys in a record's front matter
    Set(records::Set),
    /// Change a record's text
    Edit(records::EditText),
    /// Rename a record and rewrite the links to it
    Move(records::Move),
    /// Mark tasks for the next checkpoint
    Stage(history::Stage),
    /// Take tasks out of the next checkpoint
    Unstage(history::Unstage),
    /// List the staged tasks, and what would stop their checkpoint
    Status,
    /// Run the staged tasks' checks, and record the result for good
    Checkpoint(history::Checkpoint),
    /// Stage tasks and checkpoint them in one step
    Done(history::Done),
    /// Run done tasks' checks again, to renew their evidence
    Recheck(history::Recheck),
    /// Ask a person to decide how a task is to be done
    Propose(approvals::Propose),
    /// List the proposals that wait for a person
    Approvals(approvals::Approvals),
    /// Approve a proposal; for people only
    Approve(approvals::Approve),
    /// Send a proposal back for a new one; for people only
    Revise(approvals::Decline),
    /// Reject a proposal, which drops its task; for people only
    Reject(approvals::Decline),
    /// Send a message: work wakes its reader, reference doesn't
    Send(messages::Send),
    /// List your unhandled messages, or wait for work
    Inbox(messages::Inbox),
    /// Mark messages as handled
    Ack(messages::Ack),
    /// Run the agents in galpi.toml when their work or schedule is due; for people only
    Dispatch(messages::Dispatch),
    /// List checkpoints, newest first
    History(history::History),
    /// Compare a task with its last checkpoint
    Diff(history::Diff),
    /// Check that no checkpoint is changed, renamed or missing
    Verify(history::Verify),
    /// Record that a checkpoint is lost for good; for people only
    Mend(history::Mend),
    #[command(hide = true)]
    MergeDriver(history::MergeDriver),
    /// Give figures about the work
    Report,
    /// Bring in the tasks of beads, Backlog.md, Task Master or Taskwarrior; for people only
    Import(transfer::Import),
    /// Print every record as JSON Lines
    Export,
    /// List everything that is wrong, with remedies
    Doctor(setup::Doctor),
    /// Bring the index up to date; every command does this for what it needs
    Sync(setup::Sync),
    /// Show the workspace in a browser
    Serve(serve::Serve),
    /// Serve agents over MCP, on standard input and output
    Mcp {
        /// Call the agent after this client, unless it has a name [default: as the client announces itself]
        #[arg(long, value_name = "NAME", value_parser = parse_name)]
        client: Option<String>,
    },
    /// Keep the index current as files are saved, which makes commands faster
    #[command(after_help = watch::ABOUT)]
    Watch,
    /// Allow this workspace's checks over MCP, and its links to outside places
    Trust(setup::Trust),
    /// Connect an agent client to this project, or teach git to merge records
    Setup(clients::Setup),
    /// Answer an agent client's hook
    Hook(clients::Hook),
    /// Print a JSON Schema for plans or for front matter
    Schema(plan::Schema),
    /// Print a shell's completion script
    Completions(setup::Completions),
    /// Print the manual page, or write one for each command
    Man(setup::Man),
}

fn parse_name(typed: &str) -> Result<String, &'static str> {
    if typed.contains(char::is_alphanumeric) {
        Ok(typed.to_owned())
    } else {
        Err("a name needs a letter or a digit")
    }
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Resume(command) => command.run(context),
            Self::Init(command) => command.run(context),
            Self::Task(command) => command.run(context),
            Self::Note(command) => command.run(context),
            Self::Next(command) => command.run(context),
            Self::Plan(command) => command.run(context),
            Self::Graph(command) => command.run(context),
            Self::Mend(command) => command.run(context),
            Self::MergeDriver(command) => command.run(context),
            Self::Report => report::run(context),
            Self::Schema(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::Links(command) => command.run(context),
            Self::Context(command) => command.run(context),
            Self::Set(command) => command.run(context),
            Self::Edit(command) => command.run(context),
            Self::Move(command) => command.run(context),
            Self::Stage(command) => command.run(context),
            Self::Unstage(command) => command.run(context),
            Self::Status => history::status(context),
            Self::Checkpoint(command) => command.run(context),
            Self::Done(command) => command.run(context),
            Self::Recheck(command) => command.run(context),
            Self::Propose(command) => command.run(context),
            Self::Approvals(command) => command.run(context),
            Self::Approve(command) => command.run(context),
            Self::Revise(command) => command.run(context, Verdict::Revised),
            Self::Reject(command) => command.run(context, Verdict::Rejected),
            Self::Send(command) => command.run(context),
            Self::Inbox(command) => command.run(context),
            Self::Ack(command) => command.run(context),
            Self::Dispatch(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Diff(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Export => transfer::export(context),
            Self::Doctor(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Mcp { client } => {
                crate::mcp::serve(crate::workspace::Options { client, ..context.options.clone() })
            }
            Self::Serve(command) => command.run(context),
            Self::Watch => watch::run(context),
            Self::Trust(command) => command.run(context),
            Self::Setup(command) => command.run(context),
            Self::Hook(command) => command.run(context),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

/// The definitions from which help, completions, manual pages and the reference are made.
pub fn definition() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let arguments = search::protect_excluded_words(std::env::args_os().collect());
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return misuse(&error, &arguments),
    };
    let context = Context::new(cli.global);
    let result = match cli.command {
        Some(command) => command.run(&context),
        None => match setup::Resume::default().run(&context) {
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
