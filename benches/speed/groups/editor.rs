//! The language server, beside iwe's.

use std::cell::RefCell;
use std::path::Path;
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::servers::{Server, await_hosted_watcher};
use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::race::median;
use crate::report::Target::{self, AtLeast};
use crate::report::{Report, Row, duration, megabytes};
use crate::space::Space;
use crate::watcher::peak_memory;

const TYPED: &str = "See [[abort";
const DRAFT: &str = "notes/draft.md";
const STARTS: usize = 3;

pub struct Editor {
    server: Server,
    uri: String,
}

impl Editor {
    /// With `text` open at `path`.
    pub fn start(call: &Call, root: &Path, path: &str, text: &str) -> Result<Self> {
        let uri =
            |path: &str| url::Url::from_file_path(root.join(path)).map(String::from).unwrap_or_default();
        let mut editor = Self { server: Server::start(call)?, uri: uri(path) };
        let capabilities = json!({"workspace": {"workspaceEdit": {"resourceOperations": ["rename"]}}});
        editor.request("initialize", json!({"rootUri": uri(""), "capabilities": capabilities}))?;
        editor.send(Notification::new("initialized".to_owned(), json!({})))?;
        let item = json!({"uri": editor.uri, "languageId": "markdown", "version": 1, "text": text});
        editor.send(Notification::new("textDocument/didOpen".to_owned(), json!({"textDocument": item})))?;
        Ok(editor)
    }

    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        Ok(message.into().write(self.server.process.stdin.as_mut().ok_or("no input")?)?)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(Request::new(fastrand::i32(1..).into(), method.to_owned(), params))?;
        loop {
            if let Message::Response(response) =
                Message::read(&mut self.server.output)?.ok_or("the server has gone")?
            {
                return Ok(response.response_result.map_err(|error| error.message)?);
            }
        }
    }

    /// The seconds until the answer for a place, which must hold `expected`.
    pub fn time(&mut self, method: &str, (line, character): (usize, usize), expected: &str) -> Result<f64> {
        let position = json!({"line": line, "character": character});
        let range = json!({"start": if method.ends_with("Hint") { json!({"line": 0, "character": 0}) } else { position.clone() }, "end": position});
        let params = json!({"textDocument": {"uri": self.uri}, "position": position, "range": range, "newName": "renamed", "query": expected});
        let started = Instant::now();
        let answer = self.request(method, params)?;
        let (seconds, answer) = (started.elapsed().as_secs_f64(), answer.to_string());
        if answer.contains(expected) { Ok(seconds) } else { Err(format!("{method}: {answer:.600}").into()) }
    }

    fn complete(&mut self) -> Result<f64> {
        self.time("textDocument/completion", (0, TYPED.len()), "abortcontroller")
    }
}

/// The median time from starting the process to its first completion, and the last of those processes.
fn first_answer(call: &Call, root: &Path, before: impl Fn() -> Result<()>) -> Result<(Option<f64>, Editor)> {
    let mut times = Vec::new();
    loop {
        before()?;
        let started = Instant::now();
        let mut editor = Editor::start(call, root, DRAFT, TYPED)?;
        editor.complete()?;
        times.push(started.elapsed().as_secs_f64());
        if times.len() == STARTS {
            return Ok((median(&times), editor));
        }
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut notes = bench.corpus("mdn-en")?;
    notes.insert(DRAFT.to_owned(), TYPED.to_owned());
    let space = Space::new(bench, "editor", &notes)?;
    let (root, galpi) = (&space.root, space.galpi.with(["lsp"]));
    let (without_index, _) = first_answer(&galpi, root, || space.forget_index())?;
    space.galpi.with(["sync"]).run()?;
    let (their_first, theirs) =
        bench.tool("iwes", root).map(|iwe| first_answer(&iwe, root, || Ok(()))).transpose()?.unzip();
    let (with_index, ours) = first_answer(&galpi, root, || Ok(()))?;
    await_hosted_watcher(&space)?;

    let (ours, theirs) = (RefCell::new(ours), theirs.map(RefCell::new));
    let their_completion = theirs.as_ref().map(|editor| move |_| editor.borrow_mut().complete());
    let times = bench
        .race()
        .galpi("galpi", |_| ours.borrow_mut().complete())
        .timed_peer("iwe", their_completion)
        .run()?;
    let row = |work: &str,
               show: fn(Option<f64>) -> String,
               ours: Option<f64>,
               theirs: Option<f64>,
               target: Target| {
        Row::new(work).cell("galpi", show(ours)).cell("iwe", show(theirs)).ratio(
            "iwe ÷ galpi",
            theirs,
            ours,
            target,
        )
    };
    let memory = |editor: &RefCell<Editor>| peak_memory(editor.borrow().server.process.id()).ok();
    let rows = vec![
        row("First answer, index present", duration, with_index, their_first.flatten(), AtLeast(50.0)),
        row("First answer, no index", duration, without_index, their_first.flatten(), AtLeast(2.0)),
        row("Completion", duration, times.of("galpi"), times.of("iwe"), AtLeast(20.0)),
        row(
            "Peak memory, index present",
            megabytes,
            memory(&ours),
            theirs.as_ref().and_then(memory),
            AtLeast(5.0),
        ),
    ];
    report.table(
        "The language server on mdn-en",
        &format!("Completing `{TYPED}`. A first answer is the median of {STARTS} starts."),
        rows,
    );
    Ok(())
}
