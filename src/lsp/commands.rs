//! The commands that an editor runs. Each is the operation of galpi's command of that name.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use lsp_server::RequestId;
use serde_json::{Value, json};

use super::client::{self, Client};
use super::files::{Files, path_of, root_of, uri_of};
use super::read;
use crate::record::name::file_stem;
use crate::record::text::last_lines;
use crate::workspace::Options;
use crate::workspace::checkpoints::{Done, Stage};
use crate::workspace::notes::{Confirm, NewNote, Promote};
use crate::workspace::records::Move;
use crate::workspace::tasks::Start;
use crate::{Error, Progress, Result, Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Open,
    Start,
    Stage,
    Close,
    Create,
    Promote,
    Confirm,
}

const ALL: [Command; 7] = [
    Command::Open,
    Command::Start,
    Command::Stage,
    Command::Close,
    Command::Create,
    Command::Promote,
    Command::Confirm,
];
pub const NAMES: [&str; ALL.len()] = [
    "galpi.open",
    "galpi.start",
    "galpi.stage",
    "galpi.done",
    "galpi.createNote",
    "galpi.promote",
    "galpi.confirm",
];

/// `uri` is the record's, and `number` a log entry's.
pub fn call(command: Command, title: &str, uri: &str, number: usize) -> Value {
    json!({"title": title, "command": NAMES[command as usize], "arguments": [uri, number]})
}

#[derive(Default)]
struct Reporter(AtomicBool);

impl Progress for Reporter {
    fn begin(&self, label: &str, total: Option<usize>) {
        if total.is_none() {
            client::say(&format!("{label}…"));
        }
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Each has a thread of its own, since checks take long and typing goes on.
#[derive(Default)]
pub struct Running(Vec<(RequestId, Weak<Reporter>)>);

impl Running {
    pub fn start(&mut self, files: &Files, id: RequestId, params: &Value) {
        let reporter = Arc::new(Reporter::default());
        self.0.retain(|(_, other)| other.strong_count() > 0);
        self.0.push((id.clone(), Arc::downgrade(&reporter)));
        match Job::new(files, params, reporter) {
            Ok(job) => drop(std::thread::spawn(move || answer(id, job))),
            Err(error) => client::reply(id, Err(error)),
        }
    }

    pub fn cancel(&self, id: &RequestId) {
        for reporter in
            self.0.iter().filter(|(other, _)| other == id).filter_map(|(_, reporter)| reporter.upgrade())
        {
            reporter.0.store(true, Ordering::Relaxed);
        }
    }
}

/// Editors give up on a request, Eglot after ten seconds. What takes longer ends with a message instead.
fn answer(id: RequestId, job: Job) {
    const PATIENCE: Duration = Duration::from_secs(5);
    let (sender, outcome) = mpsc::channel();
    std::thread::spawn(move || sender.send(job.run().map_err(with_output)));
    if let Ok(result) = outcome.recv_timeout(PATIENCE) {
        return client::reply(id, result);
    }
    client::reply(id, Ok(Value::Null));
    if let Ok(Err(error)) = outcome.recv() {
        client::complain(&error);
    }
}

struct Job {
    command: Command,
    client: Client,
    options: Options,
    path: String,
    number: usize,
}

impl Job {
    fn new(files: &Files, params: &Value, progress: Arc<Reporter>) -> Result<Self> {
        let command = ALL.into_iter().find(|command| params["command"] == NAMES[*command as usize]);
        let command = command.ok_or_else(|| Error::usage("USAGE", "galpi doesn't have this command"))?;
        let outside = || Error::failed("NO_WORKSPACE", "that file isn't in a workspace");
        let file = path_of(&read::<String>(&params["arguments"][0])?).ok_or_else(outside)?;
        let root = root_of(&file).ok_or_else(outside)?;
        let path = super::files::relative(root, &file).ok_or_else(outside)?;
        // The operation goes by the file, and the editor's next save would undo it.
        let is_reading = matches!(command, Command::Open | Command::Create);
        if !is_reading && files.documents.get(&file).is_some_and(|document| document.is_unsaved()) {
            return Err(
                Error::refused("UNSAVED", format!("{path} has unsaved changes")).hint("Save it first.")
            );
        }
        let number = params["arguments"][1].as_u64().unwrap_or(0) as usize;
        Ok(Self {
            command,
            client: files.client,
            options: Options { progress, ..files.options_in(root) },
            path,
            number,
        })
    }

    fn run(&self) -> Result<Value> {
        let (workspace, path) = (&Workspace::open(self.options.clone())?, self.path.clone());
        let result = match self.command {
            Command::Open => return Ok(self.show(&path)),
            Command::Start => json!(Start { id: path, ids: Vec::new(), take: false }.run(workspace)?),
            Command::Stage => {
                json!({"summary": "staged", "id": path, "remarks": Stage { ids: vec![path.clone()], ..Stage::default() }.run(workspace)?.remarks})
            }
            Command::Close => {
                let made = Done { ids: vec![path], ..Done::default() }.run(workspace)?;
                let closed = Vec::from_iter(
                    made.tasks.iter().map(|task| format!("{}: {}", task.record.id, task.summary)),
                );
                json!({"summary": "closed", "id": closed.concat(), "remarks": made.remarks})
            }
            Command::Confirm => json!(Confirm { id: vec![path], stale: false }.run(workspace)?),
            Command::Create => return self.create(workspace),
            Command::Promote => {
                let added =
                    Promote { origin: path, number: self.number, title: None, details: Default::default() }
                        .run(workspace)?;
                self.show(&added.changed.record.path);
                json!(added)
            }
        };
        let result = workspace.with_masking_reported(result);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let remarks = result["remarks"].as_array().into_iter().flatten().map(text);
        let summary = format!(
            "{} {}.",
            crate::record::text::capitalised(&text(&result["summary"])),
            text(&result["id"])
        );
        client::say(&Vec::from_iter([summary].into_iter().chain(remarks)).join(" "));
        Ok(Value::Null)
    }

    fn create(&self, workspace: &Workspace) -> Result<Value> {
        if workspace.layout().absolute(&self.path).exists() {
            return Ok(self.show(&self.path));
        }
        let added = NewNote { title: file_stem(&self.path).to_owned(), ..NewNote::default() }
            .run(workspace)?
            .changed
            .record;
        if added.path != self.path {
            Move { id: added.path, path: format!("./{}", self.path) }.run(workspace)?;
        }
        Ok(self.show(&self.path))
    }

    fn show(&self, path: &str) -> Value {
        self.client.show(&uri_of(&self.options.folder.join(path)), path);
        Value::Null
    }
}

/// An editor shows only an error's message, so the end of a failed check's output goes there.
fn with_output(error: Error) -> Error {
    let checks = error.details.get("checks").and_then(Value::as_array).into_iter().flatten();
    let output: String =
        checks.filter(|check| check["exitCode"] != 0).filter_map(|check| check["output"].as_str()).collect();
    let hint = error.hint.clone().followed_by(format!("\n{}", last_lines(&output, 600)));
    error.hint(hint)
}
