//! Calls to a running MCP server, beside qmd's.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use super::search::ENGLISH;
use crate::bench::Bench;
use crate::call::Call;
use crate::report::Target::AtLeast;
use crate::report::{Report, Row};
use crate::space::Space;
use crate::{Result, qmd};

pub struct Server {
    pub process: Child,
    pub output: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(call: &Call) -> Result<Self> {
        let mut process =
            call.command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        Ok(Self { output: BufReader::new(process.stdout.take().ok_or("no output")?), process })
    }

    pub fn mcp(call: &Call) -> Result<Self> {
        let mut server = Self::start(&call.with(["mcp"]))?;
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}), "serverInfo")?;
        server.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    fn write(&mut self, message: &Value) -> Result<()> {
        Ok(self.process.stdin.as_mut().ok_or("no input")?.write_all(format!("{message}\n").as_bytes())?)
    }

    /// The seconds until the reply, which must hold `expected`.
    fn ask(&mut self, method: &str, params: Value, expected: &str) -> Result<f64> {
        let (started, mut reply) = (Instant::now(), String::new());
        self.write(&json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}))?;
        self.output.read_line(&mut reply)?;
        let seconds = started.elapsed().as_secs_f64();
        if reply.contains(expected) && !reply.contains("\"isError\":true") {
            Ok(seconds)
        } else {
            Err(format!("{params}: {reply:.600}").into())
        }
    }

    pub fn call(&mut self, tool: &str, arguments: Value, expected: &str) -> Result<f64> {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}), expected)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// Waits until the watcher that a server hosts is answering, and has finished what it does at first.
pub fn await_hosted_watcher(space: &Space) -> Result<()> {
    let answers = || {
        std::fs::read_dir(space.root.join(".galpi")).is_ok_and(|entries| {
            entries.flatten().any(|entry| galpi::store::socket::is_current(&entry.path().join("watcher")))
        })
    };
    (0..600)
        .find(|_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            answers()
        })
        .ok_or("the server's watcher never answered")?;
    space.galpi.with(["resume"]).run()
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let notes = bench.corpus("mdn-en")?;
    let space = Space::new(bench, "mdn-en", &notes)?;
    space.galpi.with(["sync"]).run()?;
    let galpi = RefCell::new(Server::mcp(&space.galpi)?);
    await_hosted_watcher(&space)?;
    let qmd = qmd::indexed(bench, &space, "mdn-en", &notes)?
        .as_ref()
        .map(Server::mcp)
        .transpose()?
        .map(RefCell::new);
    let mut rows = Vec::new();
    for query in &ENGLISH {
        // Its keyword search needs every word, so a question may find nothing. That is not held against it.
        let lexical =
            json!({"searches": [{"type": "lex", "query": query.text}], "rerank": false, "limit": 10});
        let peer =
            qmd.as_ref().map(|qmd| move |_| qmd.borrow_mut().call("query", lexical.clone(), "results"));
        let times = bench
            .race()
            .galpi("galpi", |_| galpi.borrow_mut().call("search", json!({"query": query.text}), "notes/"))
            .timed_peer("qmd", peer)
            .run()?;
        rows.push(Row::new(query.kind).times(&times).compare(&times, "qmd", "galpi", AtLeast(5.0)));
    }
    report.table("Search mdn-en over MCP", "From writing the request to reading the reply, with both servers warm. qmd runs its keyword search, without a model.", rows);
    Ok(())
}
