//! What every group works with: the folders, the binary and the peers.

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use crate::Result;
use crate::call::Call;
use crate::files::{self, Files};
use crate::race::Race;

const TOOLS: [&str; 8] = ["rg", "qmd", "task", "backlog", "br", "iwes", "git", "time"];

pub struct Bench {
    corpora: PathBuf,
    pub work: PathBuf,
    pub galpi: PathBuf,
    pub runs: u32,
}

impl Bench {
    pub fn new(corpora: &Path, work: &Path, galpi: &Path, runs: u32) -> Result<Self> {
        let find = |path: &Path| fs::canonicalize(path).map_err(|why| format!("{}: {why}", path.display()));
        let (corpora, galpi) = (find(corpora)?, find(galpi)?);
        files::write(&work.join("home/.gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n")?;
        Ok(Self { corpora, galpi, work: find(work)?, runs })
    }

    pub fn call(&self, program: &Path, folder: &Path) -> Call {
        Call::new(program, folder, &self.work.join("home"))
    }

    /// `None` if it isn't on PATH.
    pub fn tool(&self, name: &str, folder: &Path) -> Option<Call> {
        let program = env::split_paths(&env::var_os("PATH")?).map(|at| at.join(name)).find(|at| at.is_file());
        Some(self.call(&std::path::absolute(program?).ok()?, folder))
    }

    /// Lists the notes that hold `word`.
    pub fn ripgrep(&self, workspace: &Path, word: &str) -> Option<Call> {
        Some(self.tool("rg", workspace)?.with(["-il", word, "notes"]))
    }

    pub fn race<'a>(&self) -> Race<'a> {
        Race::new(self.runs)
    }

    /// A corpus's files, as the notes of a workspace.
    pub fn corpus(&self, name: &str) -> Result<Files> {
        let files = files::read_all(&self.corpora.join(name))?;
        Ok(files.into_iter().map(|(path, text)| (format!("notes/{path}"), text)).collect())
    }

    /// Runs `call` under GNU time, for its seconds and its peak memory in bytes.
    pub fn time_and_memory(&self, call: &Call) -> Result<(f64, Option<f64>)> {
        let Some(time) = self.tool("time", &self.work) else { return Ok((call.time()?, None)) };
        let record = tempfile::NamedTempFile::new()?;
        let seconds = call.under(&time.with(["-f", "%M", "-o"]).with([record.path()])).time()?;
        Ok((seconds, Some(fs::read_to_string(record.path())?.trim().parse::<f64>()? * 1024.0)))
    }

    /// The machine, the versions and the method.
    pub fn describe(&self) -> Result<String> {
        let processors = fs::read_to_string("/proc/cpuinfo")?;
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let mut lines = vec![
            format!(
                "- Machine: {} cores, {}",
                thread::available_parallelism()?,
                model.map_or(env::consts::ARCH, |(_, model)| model)
            ),
            format!("- galpi: {}", self.call(&self.galpi, &self.work).version()?),
        ];
        for name in TOOLS {
            // This one starts serving whatever its arguments, and never exits.
            let version = |tool: Call| if name == "iwes" { Ok("found".to_owned()) } else { tool.version() };
            let version = self.tool(name, &self.work).map(version).transpose()?;
            lines.push(format!("- {name}: {}", version.as_deref().unwrap_or("**missing**")));
        }
        lines.push(format!(
            "\nTimes are medians of interleaved runs (up to {}) of whole processes, with a warm cache. \
             A slow command has fewer runs, given in brackets.",
            self.runs
        ));
        if cfg!(debug_assertions) {
            lines.push("\n**This is a debug build of the benchmark, so its floors are too high.**".into());
        }
        Ok(lines.join("\n"))
    }
}
