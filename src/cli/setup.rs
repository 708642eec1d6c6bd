//! Commands about the workspace as a whole, and about galpi itself.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::context::{Context, Paging};
use super::screen::{Screen, bad, bold, dim, good, line, warn};
use crate::record::name::shell_word;
use crate::record::text::count;
use crate::resume::{DEFAULT_BUDGET, Medium};
use crate::workspace::{InitRequest, Initialized, Options};
use crate::{Error, Result, Workspace};

#[derive(Args)]
pub struct Resume {
    /// Print at most this many bytes
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
}

impl Default for Resume {
    fn default() -> Self {
        Self { budget: DEFAULT_BUDGET }
    }
}

impl Resume {
    pub fn run(self, context: &Context) -> Result<()> {
        let medium = if context.is_json { Medium::Json } else { Medium::Text };
        context.reply(&context.workspace()?.resume(self.budget, medium)?, summary)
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
pub struct Init {
    /// The folder, which is made if need be [default: the current one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Keep the record folders under this one
    #[arg(long, value_name = "FOLDER")]
    store: Option<String>,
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

impl Init {
    pub fn run(self, context: &Context) -> Result<()> {
        let folder = self
            .folder
            .as_ref()
            .map_or_else(|| context.options.folder.clone(), |folder| context.options.folder.join(folder));
        let options = Options { folder, ..context.options.clone() };
        let initialized =
            Workspace::init(&options, &InitRequest { store: self.store, example: self.example })?;
        let resume = self
            .example
            .then(|| Workspace::open(options)?.resume(DEFAULT_BUDGET, Medium::Text))
            .transpose()?;
        context.reply(&InitReply { initialized, resume }, |screen, InitReply { initialized, resume }| {
            line!(screen, "The workspace is ready in ", bold(initialized.root.display().to_string()));
            for path in initialized.created.iter().filter(|path| path.ends_with("ignore")) {
                line!(screen, format!("{path} now keeps that formatter away from the checkpoints."));
            }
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

impl Doctor {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let mut findings = workspace.doctor()?;
        findings.problems.extend(crate::clients::problems(workspace, &context.options.environment));
        findings.total = findings.problems.len();
        let findings = findings.paged(self.paging.page());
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

#[derive(Args)]
pub struct Sync {
    /// Throw the index away and build it from the files
    #[arg(long)]
    rebuild: bool,
}

impl Sync {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.sync(self.rebuild)?, |screen, synced| {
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
pub struct Trust {
    /// Only show what would be trusted
    #[arg(long, conflicts_with = "revoke")]
    dry_run: bool,
    /// Withdraw all trust from this workspace
    #[arg(long)]
    revoke: bool,
    /// Don't ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
}

impl Trust {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let describe = |screen: &mut Screen, trusted: &crate::workspace::Trusted| {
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
        let asks =
            !self.yes && !self.dry_run && !self.revoke && !context.is_json && std::io::stdin().is_terminal();
        if asks {
            let asked = workspace.trust(None)?;
            context.aside(|screen| {
                describe(screen, &asked);
                line!(screen, "Trust these? [y/N]");
            });
            let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
            if crate::record::fields::parse_flag(answer.trim()) != Ok(true) {
                return Err(Error::failed("CANCELLED", "nothing was trusted").hint("Answer y to trust them."));
            }
        }
        context.reply(&workspace.trust((!self.dry_run).then_some(!self.revoke))?, |screen, trusted| {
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

#[derive(Args)]
#[command(after_help = "Examples:
  galpi completions bash > ~/.local/share/bash-completion/completions/galpi
  galpi completions zsh > ~/.zfunc/_galpi
  galpi completions fish > ~/.config/fish/completions/galpi.fish")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::definition(), "galpi", &mut script);
        Context::print(&script)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  galpi man | man -l -\n  galpi man --to ~/.local/share/man/man1")]
pub struct Man {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let mut page = Vec::new();
        let written = match &self.to {
            Some(folder) => std::fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(super::definition(), folder)),
            None => clap_mangen::Man::new(super::definition()).render(&mut page),
        };
        written.map_err(|cause| Error::io("write the manual", &cause))?;
        Context::print(&page)
    }
}
