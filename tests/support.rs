//! A scratch workspace, and the binary run in it with a clear environment and a fixed clock.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use galpi::Workspace;
use galpi::record::Problem;
use galpi::store::Environment;
use galpi::store::platform::resolve;
use galpi::workspace::Options;
use galpi::workspace::records::{Extent, Show};
use serde_json::Value;
use tempfile::TempDir;

pub const NOW: &str = "2027-03-01T09:00:00+09:00";

pub struct Sandbox {
    folder: TempDir,
    pub root: PathBuf,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    /// An empty folder that is no workspace yet.
    pub fn empty() -> Self {
        let folder = TempDir::new().unwrap();
        let [root, home] = ["project", "home"].map(|name| resolve(folder.path()).unwrap().join(name));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let variables = [
            ("PATH", std::env::var("PATH").unwrap().as_str()),
            ("HOME", home.to_str().unwrap()),
            ("GALPI_USER", "kim"),
            ("GALPI_NOW", NOW),
            ("TZ", "KST-9"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        // Without these, Windows finds no system library and no folder for locks.
        let of_windows =
            ["SystemRoot", "COMPUTERNAME", "PATHEXT", "TEMP", "TMP"].into_iter().filter(|_| cfg!(windows));
        let of_windows = of_windows.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        Self { folder, root, variables: variables.into_iter().chain(of_windows).collect() }
    }

    pub fn new() -> Self {
        Self::with_settings("")
    }

    pub fn with_settings(settings: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.write("galpi.toml", settings);
        sandbox
    }

    /// A place outside the workspace.
    pub fn outside(&self, path: &str) -> PathBuf {
        resolve(self.folder.path()).unwrap().join(path)
    }

    /// Sets a variable for every later command. An empty value counts as unset.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.retain(|(other, _)| other != name);
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// For what git and agent clients start by its name.
    pub fn with_galpi_on_path(mut self) -> Self {
        let folder = Path::new(env!("CARGO_BIN_EXE_galpi")).parent().unwrap();
        let separator = if cfg!(windows) { ';' } else { ':' };
        self.set_variable(
            "PATH",
            &format!("{}{separator}{}", folder.display(), std::env::var("PATH").unwrap()),
        );
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file but the index, with its bytes.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(&self.root).into_iter().map(|entry| entry.unwrap().into_path());
        entries
            .filter(|path| path.is_file() && !path.starts_with(self.path(".galpi")))
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect()
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(self.variables.iter().cloned()).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_galpi"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Runs a command with `input` as its standard input.
    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Output {
        fs::write(self.outside("input"), input).unwrap();
        self.command(line).stdin(fs::File::open(self.outside("input")).unwrap()).output().unwrap()
    }

    /// What a command that must succeed prints for people.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        succeeded(line, self.run(line))
    }

    /// Starts all the commands before waiting for any, and gives `field` of each reply that has it.
    pub fn race(&self, lines: impl Iterator<Item = String>, field: &str) -> Vec<String> {
        let start = |line| self.command(&format!("--json {line}")).stdout(Stdio::piped()).spawn().unwrap();
        let racers: Vec<_> = lines.map(start).collect();
        let replies = racers
            .into_iter()
            .map(|racer| serde_json::from_slice::<Value>(&racer.wait_with_output().unwrap().stdout).unwrap());
        replies.filter_map(|reply| Some(reply[field].as_str()?.to_owned())).collect()
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.json_with_status(line, 0)
    }

    #[track_caller]
    pub fn json_with_status(&self, line: &str, status: i32) -> Value {
        let output = self.run(&format!("--json {line}"));
        let printed = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            output.status.code(),
            Some(status),
            "{line}: {printed}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_str(&printed).unwrap()
    }

    /// The error of a command that must end with `status` and `code`.
    #[track_caller]
    pub fn error(&self, line: &str, status: i32, code: &str) -> Value {
        let error = self.json_with_status(line, status)["error"].clone();
        assert_eq!(error["code"], code, "{line}: {error}");
        error
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.program("git");
        git.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "init.defaultBranch=main",
        ]);
        succeeded(line, git.args(shlex::split(line).unwrap()).output().unwrap())
    }

    pub fn options(&self) -> Options {
        Options::new(&self.root, self.variables.iter().cloned().collect::<Environment>())
    }

    /// The library's view of the workspace, in this process.
    pub fn open(&self) -> Workspace {
        Workspace::open(self.options()).unwrap()
    }

    /// The JSON of `show`, without the cost of a process.
    #[track_caller]
    pub fn show(&self, name: &str) -> Value {
        serde_json::to_value(Show::new(name).run(&self.open().read(), Extent::default()).unwrap()).unwrap()
    }
}

/// An operation's arguments, as they are typed after its command. It is run in this process.
#[track_caller]
pub fn typed<T: clap::Args + clap::FromArgMatches>(line: &str) -> T {
    let command = T::augment_args(clap::Command::new("galpi").no_binary_name(true));
    T::from_arg_matches(&command.try_get_matches_from(shlex::split(line).unwrap()).unwrap()).unwrap()
}

/// What `doctor` finds.
#[track_caller]
pub fn problems(workspace: &Workspace) -> Vec<Problem> {
    galpi::doctor::examine(&workspace.read()).unwrap().problems
}

#[track_caller]
fn succeeded(line: &str, output: Output) -> String {
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// One text field of each object in a JSON list.
#[track_caller]
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < std::time::Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// `quick`, or `full` when `GALPI_TEST_SCALE=full` asks for the long run.
pub fn scaled<T>(quick: T, full: T) -> T {
    if std::env::var("GALPI_TEST_SCALE").is_ok_and(|scale| scale == "full") { full } else { quick }
}
