//! `galpi setup` and `galpi hook`

use std::ffi::OsStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::context::{Context, Execute};
use super::screen::{bold, dim, line, warn};
use crate::clients::{self, Client, Event, SetupRequest, ToPaste, hook};
use crate::model::SetUpModel;
use crate::record::text::{count, json};
use crate::workspace::Options;
use crate::workspace::summary::TrailRequest;
use crate::workspace::upkeep::FileAction;
use crate::{Error, Result, git_setup};

#[derive(Args)]
#[command(
    after_help = "It adds the MCP server, the hooks, a skill and a section in AGENTS.md, beside galpi.toml. Everything else in those files stays, and no permission is granted. For any other client, give its name, and setup prints what to paste. `setup git` installs the merge driver instead, once in each clone. `setup meaning` downloads the model for search by meaning (223 MB), once for all your workspaces.

Examples:
  galpi setup claude
  galpi setup codex --dry-run
  galpi setup cursor --remove
  galpi setup git
  galpi setup meaning"
)]
pub struct Setup {
    /// What to connect
    #[arg(value_parser = TargetParser)]
    target: String,
    #[command(flatten)]
    request: SetupRequest,
    /// For `meaning`: take config.json, tokenizer.json and model.safetensors from DIR, and download nothing
    #[arg(long, value_name = "DIR", conflicts_with = "remove")]
    from: Option<PathBuf>,
}

/// Offers the known targets, and takes any other name that isn't a slip for one of them.
#[derive(Clone)]
struct TargetParser;

fn targets() -> impl Iterator<Item = &'static str> {
    Client::ALL.map(Client::name).into_iter().chain(["git", "meaning"])
}

impl TypedValueParser for TargetParser {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        let name = value.to_string_lossy().to_lowercase();
        let is_near =
            |known: &str| name.starts_with(&format!("{known}-")) || strsim::osa_distance(&name, known) <= 1;
        if targets().any(is_near) {
            PossibleValuesParser::new(targets()).parse_ref(command, arg, name.as_ref())
        } else {
            super::parse_name.parse_ref(command, arg, name.as_ref())
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(targets().map(PossibleValue::new)))
    }
}

impl Execute for Setup {
    fn execute(self, context: &Context) -> Result<()> {
        if self.from.is_some() && self.target != "meaning" {
            return Err(Error::usage("USAGE", "--from names the folder of a model")
                .hint("Give it to `galpi setup meaning`, or leave it out."));
        }
        let Some(client) = Client::named(&self.target) else {
            return match self.target.as_str() {
                "git" => set_up_git(context, self.request),
                "meaning" => set_up_meaning(context, self),
                name => show_what_to_paste(context, name, self.request),
            };
        };
        context.reply(&clients::set_up(context.workspace()?, client, self.request)?, |screen, done| {
            for change in &done.changes {
                let (would, did) = match change.action {
                    FileAction::Create => ("Would create ", "Created "),
                    FileAction::Update => ("Would update ", "Updated "),
                    FileAction::Delete => ("Would delete ", "Deleted "),
                };
                if done.dry_run {
                    line!(screen, would, bold(&change.path));
                    screen.block("  ", &change.diff);
                } else {
                    line!(screen, did, bold(&change.path));
                }
            }
            if done.changes.is_empty() {
                line!(screen, "Nothing to change.");
            }
            done.remarks.iter().for_each(|remark| line!(screen, dim(remark)));
        })
    }
}

fn show_what_to_paste(context: &Context, name: &str, request: SetupRequest) -> Result<()> {
    if request.remove {
        return Err(Error::usage(
            "USAGE",
            format!("setup writes nothing for {name}, so there is nothing to remove"),
        )
        .hint("Delete what you pasted into its settings."));
    }
    context.reply(&ToPaste::new(name, context.workspace()?), |screen, paste| {
        line!(
            screen,
            format!("galpi doesn't know {name}'s files, and changed none. Add this to its MCP settings:")
        );
        screen.block("  ", &format!("{:#}", paste.settings));
        line!(screen, "Add this to AGENTS.md, or wherever it reads instructions:");
        screen.block("  ", paste.instructions);
        line!(
            screen,
            dim(format!(
                "If it has a shell, set GALPI_AGENT={name} there, or its commands are signed as yours."
            ))
        );
    })
}

fn set_up_git(context: &Context, request: SetupRequest) -> Result<()> {
    context.reply(
        &git_setup::set_up(context.workspace()?, request.remove, request.dry_run)?,
        |screen, done| {
            for place in &done.changed {
                line!(screen, if done.dry_run { "Would change " } else { "Changed " }, bold(place));
            }
            if done.changed.is_empty() {
                line!(screen, "Nothing to change.");
            }
        },
    )
}

fn set_up_meaning(context: &Context, Setup { request, from, .. }: Setup) -> Result<()> {
    let Options { folder, environment, progress, .. } = &context.options;
    let SetupRequest { remove, dry_run } = request;
    let request = SetUpModel { from: from.map(|from| folder.join(from)), remove, dry_run };
    context.reply(&request.run(environment, &**progress)?, |screen, done| {
        let (model, folder) = (&done.model, bold(done.folder.display().to_string()));
        match (done.changed, remove, dry_run) {
            (false, ..) => line!(screen, "Nothing to change."),
            (true, true, true) => line!(screen, "Would remove ", folder),
            (true, true, false) => line!(screen, "Removed ", folder),
            (true, false, true) => line!(screen, format!("Would install {model} in "), folder),
            (true, false, false) => {
                line!(screen, format!("Installed {model} in "), folder);
                line!(screen, dim("Run `galpi sync` in each workspace to embed its records."));
            }
        }
        done.remarks.iter().for_each(|remark| line!(screen, warn(remark)));
    })
}

#[derive(Args)]
pub struct Mcp {
    /// Call the agent after this client, unless it has a name [default: as the client announces itself]
    #[arg(long, value_name = "NAME", value_parser = super::parse_name)]
    client: Option<String>,
}

impl Execute for Mcp {
    fn execute(self, context: &Context) -> Result<()> {
        crate::mcp::serve(Options { client: self.client, ..context.options.clone() })
    }
}

#[derive(Args)]
#[command(
    after_help = "An editor starts it. It serves each file's own workspace, and says nothing of other files."
)]
pub struct Lsp {
    /// Some editors add this, and it is the only way
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Execute for Lsp {
    fn execute(self, context: &Context) -> Result<()> {
        crate::lsp::serve(Options { progress: std::sync::Arc::new(crate::Quiet), ..context.options.clone() })
    }
}

impl Execute for TrailRequest {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, |screen, trail| {
            let state = if trail.on { "Sessions are recorded" } else { "Sessions aren't recorded" };
            line!(
                screen,
                format!("{state}. {} holds {}.", trail.folder.display(), count(trail.sessions, "session"))
            );
        })
    }
}

/// The arguments are plain text, since a usage error's exit status would tell a client to go on.
#[derive(Args)]
#[command(
    after_help = "It reads the client's JSON from standard input, prints JSON, and always exits 0. `galpi setup` installs it.

Example:
  galpi hook session-start --client claude < /dev/null"
)]
pub struct Hook {
    /// session-start, prompt, before-tool, after-tool, tool-failed, subagent-start, compact, response, stop, stop-failed or session-end
    event: Option<String>,
    /// claude, codex, gemini, cursor, copilot or opencode
    #[arg(long, value_name = "NAME", default_value = "claude")]
    client: String,
    #[arg(hide = true, allow_hyphen_values = true)]
    unknown: Vec<String>,
}

impl Execute for Hook {
    fn execute(self, context: &Context) -> Result<()> {
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(context))).ok().and_then(|answer| {
            answer.map_err(|error| context.aside(|screen| line!(screen, warn("galpi: "), error.message))).ok()
        });
        let _ = Context::print((json(&answer.unwrap_or_else(hook::silence)) + "\n").as_bytes());
        Ok(())
    }
}

impl Hook {
    fn answer(&self, context: &Context) -> Result<serde_json::Value> {
        let input = hook::Input::read(std::io::stdin());
        let event = Event::ALL.into_iter().find(|event| Some(event.name()) == self.event.as_deref());
        let client = Client::named(&self.client);
        let (event, client) = event.zip(client).filter(|_| self.unknown.is_empty()).ok_or_else(|| {
            Error::invalid("this hook is unknown; `galpi hook --help` lists the events and clients")
        })?;
        hook::answer(&context.options, client, event, input)
    }
}
