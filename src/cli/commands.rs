//! Every command, in the order of `galpi --help`.

use clap::Subcommand;

use super::context::{Context, Everywhere, Execute, Paged};
use super::{
    approvals, checkpoints, clients, history, log, manual, messages, notes, plan, projects, records, report,
    search, serve, setup, show, tasks, transfer, watch,
};
use crate::Result;
use crate::dispatch::Dispatch;
use crate::workspace::activity::LogRequest;
use crate::workspace::checkpoints::{
    Checkpoint, Done, HistoryRequest, Mend, Recheck, Stage, Unstage, Verify,
};
use crate::workspace::messages::{Ack, NewMessage};
use crate::workspace::projects::ProjectsRequest;
use crate::workspace::records::{Archive, ContextRequest, EditText, LinksRequest, Move, Search, Set};
use crate::workspace::summary::ResumeRequest;
use crate::workspace::tasks::{Approve, Decline, NextRequest, Propose};
use crate::workspace::upkeep::Sync;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say where things stand and what to do next
    Resume(ResumeRequest),
    /// Start a workspace
    Init(setup::Init),
    /// Add, list and work on tasks
    #[command(subcommand)]
    Task(tasks::Command),
    /// Give the best ready task that nobody else holds, and why
    #[command(after_help = plan::NEXT)]
    Next(NextRequest),
    /// Run tasks' checks, and close them with a checkpoint
    #[command(after_help = checkpoints::DONE)]
    Done(Done),
    /// Add, list and extend notes
    #[command(subcommand)]
    Note(notes::Command),
    /// Search all records, in Korean, Chinese, Japanese or English
    #[command(after_help = search::SEARCH)]
    Search(Everywhere<Paged<Search, 10>>),
    /// Print a record, or a part of it
    Show(show::Show),
    /// Say what to know before touching a file
    #[command(after_help = search::CONTEXT)]
    Context(Paged<ContextRequest, 10>),
    /// Say what has happened, by day
    #[command(after_help = log::ABOUT)]
    Log(Everywhere<Paged<LogRequest, 50>>),
    /// List your workspaces, with what is in progress, due and waiting; for people only
    #[command(after_help = projects::ABOUT)]
    Projects(ProjectsRequest),
    /// Change keys in a record's front matter
    #[command(after_help = records::SET, override_usage = "galpi set [OPTIONS] <ID>... <ASSIGNMENT>...")]
    Set(Set),
    /// Change a record's text
    #[command(after_help = records::EDIT)]
    Edit(EditText),
    /// Rename a record and rewrite the links to it
    #[command(after_help = records::MOVE)]
    Move(Move),
    /// Put notes and closed tasks away, or bring them back
    #[command(after_help = records::ARCHIVE)]
    Archive(Archive),
    /// List what a record points at and what points at it
    #[command(after_help = search::LINKS)]
    Links(Paged<LinksRequest, 50>),
    /// Order the open tasks and give them times, or judge a proposed order
    Plan(plan::Plan),
    /// Print the dependency graph for Mermaid or Graphviz
    Graph(plan::Graph),
    /// Give figures about the work
    Report,
    /// Mark tasks for the next checkpoint
    #[command(after_help = checkpoints::STAGE)]
    Stage(Stage),
    /// Take tasks out of the next checkpoint
    Unstage(Unstage),
    /// List the staged tasks, and what would stop their checkpoint
    Status,
    /// Run the staged tasks' checks, and record the result for good
    #[command(after_help = checkpoints::CHECKPOINT)]
    Checkpoint(Checkpoint),
    /// Run done tasks' checks again, to renew their evidence
    #[command(after_help = checkpoints::RECHECK)]
    Recheck(Recheck),
    /// List checkpoints, newest first
    History(Paged<HistoryRequest, 20>),
    /// Compare a task with its last checkpoint
    Diff(history::Diff),
    /// Check that no checkpoint is changed, renamed or missing
    #[command(after_help = history::VERIFY)]
    Verify(Paged<Verify, 100>),
    /// Record that a checkpoint is lost for good; for people only
    #[command(after_help = history::MEND)]
    Mend(Mend),
    /// Take a secret out of every record and checkpoint; for people only
    Redact(history::Redact),
    #[command(hide = true)]
    MergeDriver(history::MergeDriver),
    /// Ask a person to decide how a task is to be done
    #[command(after_help = approvals::PROPOSE)]
    Propose(Propose),
    /// List the proposals that wait for a person
    Approvals(approvals::Approvals),
    /// Approve a proposal; for people only
    #[command(after_help = approvals::APPROVE)]
    Approve(Approve),
    /// Send a proposal back for a new one; for people only
    Revise(Decline),
    /// Reject a proposal, which drops its task; for people only
    Reject(Decline),
    /// Send a message: work wakes its reader, reference doesn't
    #[command(after_help = messages::SEND)]
    Send(NewMessage),
    /// List your unhandled messages, or wait for work
    Inbox(messages::Inbox),
    /// Mark messages as handled
    Ack(Ack),
    /// Run the agents in galpi.toml when their work or schedule is due; for people only
    #[command(after_help = messages::DISPATCH)]
    Dispatch(Dispatch),
    /// Connect an agent client to this project, or teach git to merge records
    Setup(clients::Setup),
    /// Show the workspace in a browser
    Serve(serve::Serve),
    /// Serve agents over MCP, on standard input and output
    Mcp(clients::Mcp),
    /// Serve an editor as a language server, on standard input and output
    Lsp(clients::Lsp),
    /// Answer an agent client's hook
    Hook(clients::Hook),
    /// Turn the private record of agents' sessions off or on, or erase it; for people only
    #[command(after_help = "Examples:\n  galpi trail\n  galpi trail off\n  galpi trail erase")]
    Trail(crate::workspace::summary::TrailRequest),
    /// Allow this workspace's checks over MCP, and its links to outside places
    Trust(setup::Trust),
    /// Bring in the tasks of beads, Backlog.md, Task Master or Taskwarrior; for people only
    Import(transfer::Import),
    /// Print every record as JSON Lines
    Export,
    /// List everything that is wrong, with remedies
    Doctor(setup::Doctor),
    /// Bring the index up to date; every command does this for what it needs
    Sync(Sync),
    /// Keep the index current as files are saved, which makes commands faster
    #[command(after_help = watch::ABOUT)]
    Watch,
    /// Print a JSON Schema for plans or for front matter
    Schema(plan::Schema),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the manual page, or write one for each command
    Man(manual::Man),
}

impl Execute for Command {
    fn execute(self, context: &Context) -> Result<()> {
        match self {
            Self::Resume(command) => command.execute(context),
            Self::Init(command) => command.execute(context),
            Self::Task(command) => command.execute(context),
            Self::Next(command) => command.execute(context),
            Self::Done(command) => command.execute(context),
            Self::Note(command) => command.execute(context),
            Self::Search(command) => command.execute(context),
            Self::Show(command) => command.execute(context),
            Self::Context(command) => command.execute(context),
            Self::Log(command) => command.execute(context),
            Self::Projects(command) => command.execute(context),
            Self::Set(command) => command.execute(context),
            Self::Edit(command) => command.execute(context),
            Self::Move(command) => command.execute(context),
            Self::Archive(command) => command.execute(context),
            Self::Links(command) => command.execute(context),
            Self::Plan(command) => command.execute(context),
            Self::Graph(command) => command.execute(context),
            Self::Report => report::run(context),
            Self::Stage(command) => command.execute(context),
            Self::Unstage(command) => command.execute(context),
            Self::Status => checkpoints::status(context),
            Self::Checkpoint(command) => command.execute(context),
            Self::Recheck(command) => command.execute(context),
            Self::History(command) => command.execute(context),
            Self::Diff(command) => command.execute(context),
            Self::Verify(command) => command.execute(context),
            Self::Mend(command) => command.execute(context),
            Self::Redact(command) => command.execute(context),
            Self::MergeDriver(command) => command.execute(context),
            Self::Propose(command) => command.execute(context),
            Self::Approvals(command) => command.execute(context),
            Self::Approve(command) => command.execute(context),
            Self::Revise(command) => approvals::revise(context, command),
            Self::Reject(command) => approvals::reject(context, command),
            Self::Send(command) => command.execute(context),
            Self::Inbox(command) => command.execute(context),
            Self::Ack(command) => command.execute(context),
            Self::Dispatch(command) => command.execute(context),
            Self::Setup(command) => command.execute(context),
            Self::Serve(command) => command.execute(context),
            Self::Mcp(command) => command.execute(context),
            Self::Lsp(command) => command.execute(context),
            Self::Hook(command) => command.execute(context),
            Self::Trail(command) => command.execute(context),
            Self::Trust(command) => command.execute(context),
            Self::Import(command) => command.execute(context),
            Self::Export => transfer::export(context),
            Self::Doctor(command) => command.execute(context),
            Self::Sync(command) => command.execute(context),
            Self::Watch => watch::run(context),
            Self::Schema(command) => command.execute(context),
            Self::Completions(command) => command.execute(context),
            Self::Man(command) => command.execute(context),
        }
    }
}
