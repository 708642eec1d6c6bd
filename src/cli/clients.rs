//! `galpi setup` and `galpi hook`

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::context::{Context, Execute};
use super::screen::{bold, dim, line, warn};
use crate::clients::{self, Client, Event, SetupRequest, hook};
use crate::model::SetUpModel;
use crate::record::text::{count, json};
use crate::workspace::Options;
use crate::workspace::summary::TrailRequest;
use crate::workspace::upkeep::FileAction;
use crate::{Error, Result, git_setup};

#[derive(Args)]
#[command(
    after_help = "It adds the MCP server, the hooks, a skill and a section in AGENTS.md, beside galpi.toml. Everything else in those files stays, and no permission is granted. `setup git` installs the merge driver instead, once in each clone. `setup meaning` downloads the model for search by meaning (223 MB), once for all your workspaces.

Examples:
  galpi setup claude
  galpi setup codex --dry-run
  galpi setup cursor --remove
  galpi setup git
  galpi setup meaning"
)]
pub struct Setup {
    /// What to connect
    target: Target,
    #[command(flatten)]
    request: SetupRequest,
    /// For `meaning`: take config.json, tokenizer.json and model.safetensors from DIR, and download nothing
    #[arg(long, value_name = "DIR", conflicts_with = "remove")]
    from: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Git,
    Meaning,
}

impl Execute for Setup {
    fn execute(self, context: &Context) -> Result<()> {
        if self.from.is_some() && !matches!(self.target, Target::Meaning) {
            return Err(Error::usage("USAGE", "--from names the folder of a model")
                .hint("Give it to `galpi setup meaning`, or leave it out."));
        }
        let client = match self.target {
            Target::Claude => Client::Claude,
            Target::Codex => Client::Codex,
            Target::Gemini => Client::Gemini,
            Target::Cursor => Client::Cursor,
            Target::Git => return set_up_git(context, self.request),
            Target::Meaning => return set_up_meaning(context, self),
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
    /// claude, codex, gemini or cursor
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
        let client = Client::ALL.into_iter().find(|client| client.name() == self.client);
        let (event, client) = event.zip(client).filter(|_| self.unknown.is_empty()).ok_or_else(|| {
            Error::invalid("this hook is unknown; `galpi hook --help` lists the events and clients")
        })?;
        hook::answer(&context.options, client, event, input)
    }
}
