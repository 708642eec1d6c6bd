//! Commands about the workspace as a whole.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::context::{Context, Execute, Paging};
use super::screen::{Screen, bad, bold, dim, good, line, warn};
use crate::hint::shell_word;
use crate::record::text::count;
use crate::workspace::Options;
use crate::workspace::summary::{Medium, ResumeRequest};
use crate::workspace::upkeep::{self, Initialized, Sync, Trusted};
use crate::{Error, Result, Workspace};

impl Execute for ResumeRequest {
    fn execute(self, context: &Context) -> Result<()> {
        let medium = if context.is_json { Medium::Json } else { Medium::Text };
        context.reply(&self.run(&context.read()?, medium)?, summary)
    }
}

fn summary(screen: &mut Screen, resume: &crate::resume::Resume) {
    resume
        .to_text()
        .lines()
        .for_each(|text| line!(screen, if text.starts_with(' ') { text.into() } else { bold(text) }));
}

#[derive(Args)]
#[command(after_help = "Nothing that exists is overwritten.

Examples:
  galpi init
  galpi init --store memory       When tasks/ or notes/ means something else here
  galpi init --example demo       A worked project to look around in")]
#[group(skip)]
pub struct Init {
    /// The folder, which is made if need be [default: the current one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    request: upkeep::Init,
    /// Add a small worked project, and print its summary
    #[arg(long)]
    example: bool,
}

#[derive(serde::Serialize)]
struct InitReply {
    #[serde(flatten)]
    initialized: Initialized,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<crate::resume::Resume>,
}

impl Execute for Init {
    fn execute(self, context: &Context) -> Result<()> {
        let folder = self
            .folder
            .as_ref()
            .map_or_else(|| context.options.folder.clone(), |folder| context.options.folder.join(folder));
        let options = Options { folder, ..context.options.clone() };
        let (mut initialized, mut resume) = (self.request.run(&options)?, None);
        Workspace::open(options.clone()).iter().for_each(Workspace::remember);
        if self.example {
            initialized.remarks.extend(crate::example::add(&options)?);
            resume = Some(ResumeRequest::default().run(&Workspace::open(options)?.read(), Medium::Text)?);
        }
        context.reply(&InitReply { initialized, resume }, |screen, InitReply { initialized, resume }| {
            line!(screen, "The workspace is ready in ", bold(initialized.root.display().to_string()));

            screen.consequences(&[], &initialized.remarks);
            let there = self
                .folder
                .as_ref()
                .map(|folder| format!(" -C {}", shell_word(&folder.to_string_lossy())))
                .unwrap_or_default();
            match resume {
                None => line!(screen, dim(format!("Add a first task: galpi{there} task add TITLE"))),
                Some(resume) => {
                    line!(screen, dim(format!("This is what `galpi{there} resume` says of it:")));
                    screen.gap();
                    summary(screen, resume);
                }
            }
        })
    }
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    paging: Paging<100>,
}

impl Execute for Doctor {
    fn execute(self, context: &Context) -> Result<()> {
        let findings = crate::doctor::examine(&context.read()?)?.paged(self.paging.page());
        context.note_defects(findings.total > 0);
        context.reply(&findings, |screen, findings| {
            screen.problems(&findings.problems);
            self.paging.footer(screen, findings.problems.len(), findings.total);
            let checked = count(findings.checked, "record");
            line!(
                screen,
                if findings.total == 0 {
                    good(format!("No problems in {checked}."))
                } else {
                    bad(format!("{} in {checked}.", count(findings.total, "problem")))
                }
            );
        })
    }
}

impl Execute for Sync {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(&context.read()?)?, |screen, synced| {
            let kinds = [
                (synced.tasks, "task"),
                (synced.notes, "note"),
                (synced.checkpoints, "checkpoint"),
                (synced.messages, "message"),
            ];
            line!(
                screen,
                format!(
                    "{} indexed, {} changed: {}.",
                    count(synced.records, "record"),
                    synced.changed,
                    kinds.map(|(number, noun)| count(number, noun)).join(", ")
                )
            );
            if let Some(embedded) = synced.embedded {
                line!(screen, format!("{} embedded.", count(embedded, "new passage")));
            }
            if synced.broken > 0 {
                line!(screen, warn(format!("{} in files: galpi doctor", count(synced.broken, "problem"))));
            }
        })
    }
}

#[derive(Args)]
#[command(
    after_help = "Until a person has seen them, galpi runs no check for an MCP caller, and follows no setting or symlink that leads outside the workspace. The answer is kept in your own state folder; a changed command needs it again."
)]
#[group(skip)]
pub struct Trust {
    #[command(flatten)]
    request: upkeep::Trust,
    /// Don't ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Execute for Trust {
    fn execute(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let describe = |screen: &mut Screen, trusted: &Trusted| {
            if !trusted.checks.is_empty() {
                screen.heading("Checks that an agent may run over MCP");
                for (name, command) in &trusted.checks {
                    line!(screen, "  ", bold(name));
                    screen.block("    ", command);
                }
                line!(screen, dim(format!("  For an unattended container: GALPI_TRUST={}", trusted.digest)));
            }
            if !trusted.paths.is_empty() {
                screen.heading("Places outside the workspace");
                trusted.paths.iter().for_each(|path| line!(screen, format!("  {}", path.display())));
            }
        };
        let grants = !self.request.dry_run && !self.request.revoke;
        let asks = grants && !self.yes && !context.is_json && std::io::stdin().is_terminal();
        if asks {
            let asked = upkeep::Trust { dry_run: true, revoke: false }.run(workspace)?;
            context.aside(|screen| {
                describe(screen, &asked);
                line!(screen, "Trust these? [y/N]");
            });
            let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
            if crate::record::fields::parse_flag(answer.trim()) != Ok(true) {
                return Err(Error::failed("CANCELLED", "nothing was trusted").hint("Answer y to trust them."));
            }
        }
        context.reply(&self.request.run(workspace)?, |screen, trusted| {
            if !asks {
                describe(screen, trusted);
            }
            line!(
                screen,
                if trusted.trusted {
                    good("This workspace is trusted.")
                } else {
                    warn("This workspace is not trusted.")
                }
            );
        })
    }
}
