//! `galpi setup` and `galpi hook`

use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::{Args, ValueEnum};

use super::context::Context;
use super::screen::{bold, dim, line, warn};
use crate::clients::{self, Client, Event, SetupRequest, hook};
use crate::record::text::json;
use crate::{Error, Result};

#[derive(Args)]
#[command(
    after_help = "It adds the MCP server, the hooks, a skill and a section in AGENTS.md, beside galpi.toml. Everything else in those files stays, and no permission is granted. `setup git` installs the merge driver instead, once in each clone.

Examples:
  galpi setup claude
  galpi setup codex --dry-run
  galpi setup cursor --remove
  galpi setup git"
)]
pub struct Setup {
    /// What to connect
    target: Target,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Git,
}

impl Setup {
    pub fn run(self, context: &Context) -> Result<()> {
        let client = match self.target {
            Target::Claude => Client::Claude,
            Target::Codex => Client::Codex,
            Target::Gemini => Client::Gemini,
            Target::Cursor => Client::Cursor,
            Target::Git => return self.set_up_git(context),
        };
        let request = SetupRequest { remove: self.remove, dry_run: self.dry_run };
        context.reply(&clients::set_up(context.workspace()?, client, request)?, |screen, done| {
            for change in &done.changes {
                if done.dry_run {
                    line!(screen, format!("Would {} ", change.action), bold(&change.path));
                    screen.block("  ", &change.diff);
                } else {
                    line!(screen, super::screen::capitalised(change.action), "d ", bold(&change.path));
                }
            }
            if done.changes.is_empty() {
                line!(screen, "Nothing to change.");
            }
            done.remarks.iter().for_each(|remark| line!(screen, dim(remark)));
        })
    }

    fn set_up_git(&self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.set_up_git(self.remove, self.dry_run)?, |screen, done| {
            for place in &done.changed {
                line!(screen, if done.dry_run { "Would change " } else { "Changed " }, bold(place));
            }
            if done.changed.is_empty() {
                line!(screen, "Nothing to change.");
            }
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
    /// session-start or stop
    event: Option<String>,
    /// claude, codex, gemini or cursor
    #[arg(long, value_name = "NAME", default_value = "claude")]
    client: String,
    #[arg(hide = true, allow_hyphen_values = true)]
    unknown: Vec<String>,
}

impl Hook {
    pub fn run(self, context: &Context) -> Result<()> {
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(context))).ok().and_then(|answer| {
            answer.map_err(|error| context.aside(|screen| line!(screen, warn("galpi: "), error.message))).ok()
        });
        let _ = Context::print((json(&answer.unwrap_or_else(hook::silence)) + "\n").as_bytes());
        Ok(())
    }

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
