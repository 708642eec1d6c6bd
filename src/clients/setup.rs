//! Connecting a client to a project, disconnecting it, and checking the connection.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::client::ServerList;
use super::instructions::{self, AGENTS_FILE, IMPORT, PLUGIN, SECTION, SKILL};
use super::{Client, hook_settings, server_settings};
use crate::record::Problem;
use crate::store::Environment;
use crate::workspace::upkeep::{FileChange, ProjectFiles};
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Copy, Default, Args)]
pub struct SetupRequest {
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
    /// Take out what setup added
    #[arg(long)]
    pub remove: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetUp {
    pub client: Client,
    pub dry_run: bool,
    pub changes: Vec<FileChange>,
    pub remarks: Vec<String>,
}

/// One thing that setup puts in one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Server(ServerList),
    Hooks,
    /// A file that is all galpi's, with its text.
    Whole(&'static str),
    Section,
    Import,
}

fn parts(client: Client) -> impl Iterator<Item = (Part, &'static str)> {
    let import = client.importing_file().map(|path| (Part::Import, path));
    settings_parts(client)
        .chain([(Part::Whole(SKILL), client.skill_file()), (Part::Section, AGENTS_FILE)])
        .chain(import)
}

/// The parts that no other client uses.
fn settings_parts(client: Client) -> impl Iterator<Item = (Part, &'static str)> {
    let servers = client.server_lists().into_iter().map(|list| (Part::Server(list), list.file));
    servers
        .chain(client.hooks_file().map(|path| (Part::Hooks, path)))
        .chain(client.plugin_file().map(|path| (Part::Whole(PLUGIN), path)))
}

/// Every file is worked out before any is written, so one that can't be read stops them all.
pub fn set_up(workspace: &Workspace, client: Client, request: SetupRequest) -> Result<SetUp> {
    let mut files = ProjectFiles::of(workspace);
    let planned = if request.remove {
        remove(workspace, &mut files, client)
    } else {
        add(workspace, &mut files, client)
    };
    let mut remarks = planned.map_err(|error| {
        let hint = format!("No file was changed. {}", error.hint);
        error.hint(hint)
    })?;
    let changes = files.changes();
    if !request.dry_run {
        files.save()?;
    }
    if !request.dry_run && !request.remove && !changes.is_empty() {
        remarks.push(client.consent().to_owned());
        if client != Client::Zed && workspace.trails().is_some_and(|trails| trails.is_on()) {
            remarks.push("A private trail of each session is kept for 30 days, outside the project: `galpi trail off`, `galpi trail erase`.".to_owned());
        }
        remarks.push("Checks run over MCP only once you have read them and run `galpi trust`.".to_owned());
    }
    Ok(SetUp { client, dry_run: request.dry_run, changes, remarks })
}

/// Time for every check in turn, with room for a few more before setup has to be run again.
fn tool_timeout(workspace: &Workspace) -> Duration {
    // A longer wait overflows a JavaScript timer.
    const MOST_HOURS: u64 = 24 * 24;
    let checks = workspace.layout().settings.checks.values();
    let all = checks.fold(Duration::ZERO, |sum, check| sum.saturating_add(check.timeout));
    Duration::from_secs((all.as_secs() / 3600 + 1).clamp(2, MOST_HOURS) * 3600)
}

/// Gives remarks on what it left as it was.
fn add(workspace: &Workspace, files: &mut ProjectFiles<'_>, client: Client) -> Result<Vec<String>> {
    let mut remarks = Vec::new();
    for (part, path) in parts(client) {
        let is_agents_file = files.are_one(path, AGENTS_FILE);
        files.edit(path, |text| match part {
            Part::Server(list) => {
                if server_settings::has_other_server(client, list, text)? {
                    remarks.push(format!(
                        "{path} has a galpi server of its own, which was kept. Give it `--client {}`, so that \
                         the agent has one name everywhere.",
                        client.name()
                    ));
                }
                server_settings::with_server(client, list, tool_timeout(workspace), text)
            }
            Part::Hooks => hook_settings::with_hooks(client, text),
            Part::Whole(_) if instructions::is_someone_elses(text) => {
                remarks.push(format!("{path} is your own, and was kept."));
                Ok(text.to_owned())
            }
            Part::Whole(ours) => Ok(ours.to_owned()),
            Part::Section => instructions::with_block(text, SECTION),
            Part::Import if is_agents_file || instructions::has_import(text) => Ok(text.to_owned()),
            Part::Import => instructions::with_block(text, IMPORT),
        })?;
    }
    Ok(remarks)
}

fn without(part: Part, client: Client, text: &str) -> Result<String, Problem> {
    match part {
        Part::Server(list) => server_settings::without_server(client, list, text),
        Part::Hooks => hook_settings::without_hooks(client, text),
        Part::Whole(_) if instructions::is_someone_elses(text) => Ok(text.to_owned()),
        Part::Whole(_) => Ok(String::new()),
        Part::Section | Part::Import => instructions::without_block(text),
    }
}

fn remove(workspace: &Workspace, files: &mut ProjectFiles<'_>, client: Client) -> Result<Vec<String>> {
    let others: Vec<Client> = installed(workspace).filter(|other| *other != client).collect();
    let mut remarks = Vec::new();
    for (part, path) in parts(client) {
        let user = others.iter().find(|other| parts(**other).any(|(_, theirs)| files.are_one(path, theirs)));
        match user.filter(|_| !matches!(part, Part::Server(_) | Part::Hooks)) {
            Some(other) => remarks.push(format!("{path} was kept, since {} uses it.", other.name())),
            None => files.edit(path, |text| without(part, client, text))?,
        }
    }
    Ok(remarks)
}

/// The clients whose settings hold galpi's server or one of its hooks.
fn installed(workspace: &Workspace) -> impl Iterator<Item = Client> {
    Client::ALL.into_iter().filter(|client| {
        settings_parts(*client).any(|(part, path)| {
            ProjectFiles::of(workspace).read(path).is_ok_and(|text| {
                without(part, *client, &text).map_or_else(|_| text.contains("galpi"), |rest| rest != text)
            })
        })
    })
}

/// What is wrong with the clients that are set up. A client that isn't is no problem.
pub fn problems(workspace: &Workspace) -> Vec<Problem> {
    let mut problems = Vec::new();
    for client in installed(workspace) {
        let (name, mut files) = (client.name(), ProjectFiles::of(workspace));
        match add(workspace, &mut files, client) {
            Err(error) => problems.push(as_problem(&error, client)),
            Ok(_) => problems.extend(files.changes().iter().map(|change| {
                let message = format!("what {name} needs here is missing or out of date");
                let hint = format!("Run `galpi setup {name}`; with --dry-run it shows the difference.");
                Problem::new("CLIENT_OUT_OF_DATE", 1, message, hint).at(&change.path)
            })),
        }
        if !is_on_path(&workspace.options().environment) {
            let message = format!("{name} is set up to run `galpi`, which isn't on PATH");
            let hint = "Add the folder that holds galpi to PATH.";
            problems.push(Problem::new("NOT_ON_PATH", 1, message, hint).at(client.server_lists()[0].file));
        }
    }
    problems
}

fn as_problem(error: &Error, client: Client) -> Problem {
    let path =
        error.details.get("path").and_then(|path| path.as_str()).unwrap_or(client.server_lists()[0].file);
    let line = error.details.get("line").and_then(|line| line.as_u64()).unwrap_or(1);
    let reason = error.details.get("reason").and_then(|reason| reason.as_str()).unwrap_or(&error.message);
    Problem::new(error.code, line as usize, reason, error.hint.to_string()).at(path)
}

fn is_on_path(environment: &Environment) -> bool {
    let program = Path::new("galpi").with_extension(std::env::consts::EXE_EXTENSION);
    std::env::split_paths(environment.get("PATH").unwrap_or_default())
        .any(|folder| folder.join(&program).is_file())
}
