//! Running one process in a cleared environment, and checking that it did its work.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fmt};

use crate::Result;

/// The last three keep peers from reaching for the network.
const VARIABLES: [(&str, &str); 4] = [
    ("LANG", "C.UTF-8"),
    ("DO_NOT_TRACK", "1"),
    ("QMD_FORCE_CPU", "1"),
    ("NODE_LLAMA_CPP_SKIP_DOWNLOAD", "true"),
];

#[derive(Clone)]
pub struct Call {
    /// The program and its arguments.
    words: Vec<OsString>,
    folder: PathBuf,
    home: PathBuf,
    variables: Vec<(&'static str, String)>,
    /// A file for its standard input.
    input: Option<PathBuf>,
    /// Text that the output must hold, and how often if that matters.
    expected: Option<(String, Option<usize>)>,
}

impl Call {
    pub fn new(program: &Path, folder: &Path, home: &Path) -> Self {
        Self {
            words: vec![program.into()],
            folder: folder.into(),
            home: home.into(),
            variables: Vec::new(),
            input: None,
            expected: None,
        }
    }

    pub fn with(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut call = self.clone();
        call.words.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        call
    }

    pub fn at(&self, folder: &Path, home: &Path) -> Self {
        Self { folder: folder.into(), home: home.into(), ..self.clone() }
    }

    pub fn under(&self, wrapper: &Self) -> Self {
        Self { words: wrapper.with(&self.words).words, ..self.clone() }
    }

    pub fn given(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.to_owned()));
        self
    }

    pub fn reading(self, file: PathBuf) -> Self {
        Self { input: Some(file), ..self }
    }

    pub fn printing(self, text: &str) -> Self {
        Self { expected: Some((text.to_owned(), None)), ..self }
    }

    pub fn printing_times(self, text: &str, times: usize) -> Self {
        Self { expected: Some((text.to_owned(), Some(times))), ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.folder).stdin(Stdio::null());
        command.env_clear().envs(VARIABLES).env("HOME", &self.home).env("PWD", &self.folder);
        command.envs(env::var_os("PATH").map(|path| ("PATH", path))).envs(self.variables.clone());
        command
    }

    /// The seconds from its start to its exit.
    pub fn time(&self) -> Result<f64> {
        Ok(self.finish()?.0)
    }

    pub fn run(&self) -> Result<()> {
        self.finish().map(drop)
    }

    pub fn version(&self) -> Result<String> {
        Ok(self.with(["--version"]).finish()?.1.lines().next().unwrap_or_default().to_owned())
    }

    fn finish(&self) -> Result<(f64, String)> {
        let mut command = self.command();
        if let Some(file) = &self.input {
            command.stdin(std::fs::File::open(file)?);
        }
        let started = Instant::now();
        let output = command.output().map_err(|why| format!("{self}: {why}"))?;
        let seconds = started.elapsed().as_secs_f64();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{self}: {}\n{complaint:.2000}{printed:.2000}", output.status).into());
        }
        if let Some((text, times)) = &self.expected {
            let found = printed.matches(text).count();
            if times.map_or(found == 0, |times| found != times) {
                let wanted = times.map_or("at least 1".to_owned(), |times| times.to_string());
                let message =
                    format!("{self} printed `{text}` {found} times, not {wanted}:\n{printed:.2000}");
                return Err(message.into());
            }
        }
        Ok((seconds, printed))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` in {}", self.words.join(OsStr::new(" ")).display(), self.folder.display())
    }
}
