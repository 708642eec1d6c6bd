//! What every command shares: the workspace, standard input, and how a result or an error is printed.

use std::cell::{Cell, OnceCell};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::Global;
use super::bar::Bar;
use super::screen::{Screen, bad, dim, line};
use crate::briefing::Medium;
use crate::record::text::{Text, json};
use crate::store::Environment;
use crate::workspace::{Options, Page, Reader};
use crate::{Class, Error, Result, Workspace};

const MAX_INPUT_BYTES: u64 = 128 << 20;

pub struct Context {
    pub options: Options,
    pub is_json: bool,
    pub bar: Arc<Bar>,
    workspace: OnceCell<Workspace>,
    found_defect: Cell<bool>,
}

// `LIMIT` is the default. clap would show a doc comment here as the summary of each command that pages.
#[derive(Args)]
pub struct Paging<const LIMIT: usize> {
    /// List at most N; 0 lists all
    #[arg(long, short = 'n', value_name = "N", default_value = LIMIT.to_string())]
    limit: usize,
    /// Skip the first N
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    offset: usize,
}

// An operation that gives a list, with the options that page it.
#[derive(Args)]
pub struct Paged<T: Args, const LIMIT: usize> {
    #[command(flatten)]
    pub request: T,
    #[command(flatten)]
    pub paging: Paging<LIMIT>,
}

// A command that a person may run across their projects. No tool has this option.
#[derive(Args)]
pub struct Everywhere<T: Args> {
    #[command(flatten)]
    pub command: T,
    /// In all the projects that you have worked in; for people only
    #[arg(long)]
    pub everywhere: bool,
}

/// Runs a command's operation, and prints what came of it.
pub trait Execute {
    fn execute(self, context: &Context) -> Result<()>;
}

impl<const LIMIT: usize> Paging<LIMIT> {
    pub fn page(&self) -> Page {
        Page { offset: self.offset, limit: self.limit }
    }

    /// Says how much was left out, and how to get it.
    pub fn footer(&self, screen: &mut Screen, shown: usize, total: usize) {
        let next = self.offset + shown;
        if next < total {
            line!(
                screen,
                dim(format!("… {} more of {total}: --offset {next}, or --limit 0 for all", total - next))
            );
        }
    }
}

impl Context {
    pub(super) fn new(global: Global) -> Self {
        let environment = Environment::of_process();
        let folder = global
            .directory
            .or_else(|| environment.get("GALPI_DIR").map(PathBuf::from))
            .unwrap_or_else(|| ".".into());
        let bar = Arc::new(Bar::default());
        let options = Options {
            agent: global.agent,
            medium: if global.json { Medium::Json } else { Medium::Text },
            progress: bar.clone(),
            ..Options::new(folder, environment)
        };
        Self {
            options,
            is_json: global.json,
            bar,
            workspace: OnceCell::new(),
            found_defect: Cell::new(false),
        }
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let workspace = Workspace::open(self.options.clone())?;
        workspace.remember();
        workspace.deliver_mail();
        Ok(self.workspace.get_or_init(|| workspace))
    }

    pub fn read(&self) -> Result<Reader<'_>> {
        Ok(self.workspace()?.read())
    }

    pub fn optional_text(&self, argument: Option<String>) -> Result<Option<String>> {
        argument.map(|argument| self.text(argument)).transpose()
    }

    /// An argument, or standard input if it is `-`.
    pub fn text(&self, argument: String) -> Result<String> {
        if argument == "-" { self.text_file(Path::new("-")) } else { Ok(argument) }
    }

    /// The text of a file that was named on the command line, or of standard input for `-`.
    pub fn text_file(&self, path: &Path) -> Result<String> {
        let text = Text::decode(&self.file(path)?);
        let Some(problem) = text.problem() else { return Ok(text.content) };
        let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
        let message = format!("{name}, line {}: {}", problem.line, problem.message);
        Err(Error::usage("INVALID_ENCODING", message).hint(problem.hint))
    }

    /// The bytes of a file that was named on the command line, or of standard input for `-`.
    pub fn file(&self, path: &Path) -> Result<Vec<u8>> {
        if path == "-" {
            return read_input("standard input", Ok(io::stdin()));
        }
        read_input(&path.to_string_lossy(), std::fs::File::open(self.options.folder.join(path)))
    }

    /// Prints `value` as JSON, or what `render` makes of it.
    pub fn reply<T: Serialize>(&self, value: &T, render: impl FnOnce(&mut Screen, &T)) -> Result<()> {
        let masking = self.workspace.get().filter(|workspace| workspace.has_masked());
        if self.is_json {
            let reported =
                masking.map(|workspace| json(&workspace.with_masking_reported(serde_json::json!(value))));
            return Self::print((reported.unwrap_or_else(|| json(value)) + "\n").as_bytes());
        }
        let mut screen = Screen::new(anstream::AutoStream::choice(&io::stdout()));
        render(&mut screen, value);
        screen.consequences(&[], masking.and_then(Workspace::masking_remark).as_slice());
        Self::print(screen.into_text().as_bytes())
    }

    pub fn print(bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // The reader has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.map_err(|cause| Error::io("write the output", &cause)),
        }
    }

    /// Writes to standard error for a person. With `--json`, the result holds the same facts.
    pub fn aside(&self, render: impl FnOnce(&mut Screen)) {
        if !self.is_json {
            let mut screen = Screen::new(anstream::AutoStream::choice(&io::stderr()));
            render(&mut screen);
            let _ = io::stderr().write_all(screen.into_text().as_bytes());
        }
    }

    /// Makes the exit status 3 although the command has a result to print.
    pub fn note_defects(&self, are_found: bool) {
        self.found_defect.set(are_found);
    }

    pub fn finish(self, result: Result<()>) -> ExitCode {
        let status = match &result {
            Ok(()) => 3 * u8::from(self.found_defect.get()),
            Err(error) => {
                self.report(error);
                match error.class {
                    Class::Failed => 1,
                    Class::Usage => 2,
                    Class::Refused => 3,
                }
            }
        };
        // Everything is on disk, and the system frees the rest faster than closing it would.
        std::mem::forget(self);
        ExitCode::from(status)
    }

    fn report(&self, error: &Error) {
        if self.is_json {
            let _ = Self::print((json(&serde_json::json!({ "error": error })) + "\n").as_bytes());
        }
        self.aside(|screen| {
            let checks =
                error.details.get("checks").and_then(|checks| checks.as_array()).into_iter().flatten();
            for check in checks.filter(|check| check["exitCode"] != 0 && check["output"] != "") {
                line!(screen, dim(format!("Output of `{}`:", check["command"].as_str().unwrap_or_default())));
                screen.block("", check["output"].as_str().unwrap_or_default());
            }
            let (first, rest) = error.message.split_once('\n').unwrap_or((&error.message, ""));
            line!(screen, bad("error: "), first);
            screen.block("", rest);
            for (at, hint) in error.hint.to_string().lines().enumerate() {
                line!(screen, dim(if at == 0 { "hint: " } else { "      " }), hint);
            }
        });
    }
}

fn read_input(name: &str, source: io::Result<impl Read>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io(format_args!("read {name}"), &cause))?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(Error::refused(
            "TOO_LARGE",
            format!("{name} is larger than the limit of {} MiB", MAX_INPUT_BYTES >> 20),
        )
        .hint("Split it."));
    }
    Ok(bytes)
}
