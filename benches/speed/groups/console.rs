//! The console's pages in a large project, beside one of its static files.

use std::io::{BufRead, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use super::search::ENGLISH;
use super::servers::{Server, await_hosted_watcher};
use crate::bench::Bench;
use crate::call::Call;
use crate::report::Target::{self, AtMost};
use crate::report::{Report, Row};
use crate::space::Space;
use crate::task_set::TaskSet;
use crate::{Result, records};

const PAGE: &str = "page";
const ASSET: &str = "static file";
const AFTER_A_CHANGE: &str = "right after a change";

/// The reply, and the seconds that it took.
fn fetch(host: &str, cookie: &str, path: &str) -> Result<(String, f64)> {
    let (started, mut reply) = (Instant::now(), String::new());
    let mut stream = TcpStream::connect(host)?;
    stream.write_all(
        format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nCookie: {cookie}\r\nConnection: close\r\n\r\n")
            .as_bytes(),
    )?;
    stream.read_to_string(&mut reply)?;
    Ok((reply, started.elapsed().as_secs_f64()))
}

/// A console, and the cookie that it has given.
pub struct Browser {
    _server: Server,
    host: String,
    cookie: String,
}

impl Browser {
    pub fn start(galpi: &Call) -> Result<Self> {
        let (mut server, mut printed) = (Server::start(&galpi.with(["--json", "serve"]))?, String::new());
        server.output.read_line(&mut printed)?;
        let address = printed.split('"').find_map(|part| part.strip_prefix("http://"));
        let (host, entrance) = address.and_then(|address| address.split_once('/')).ok_or("no address")?;
        let (admission, _) = fetch(host, "", &format!("/{entrance}"))?;
        let cookie = admission.lines().find_map(|line| line.strip_prefix("set-cookie: ")?.split(';').next());
        Ok(Self { _server: server, host: host.to_owned(), cookie: cookie.ok_or("no cookie")?.to_owned() })
    }

    pub fn time(&self, path: &str) -> Result<f64> {
        match fetch(&self.host, &self.cookie, path)? {
            (reply, seconds) if reply.starts_with("HTTP/1.1 200") => Ok(seconds),
            (reply, _) => Err(format!("{path}: {reply:.600}").into()),
        }
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let set = TaskSet::new(10_000);
    let mut files = records::project(&set, 2_000)?;
    files.extend(bench.corpus("mdn-en")?);
    let space = Space::new(bench, "console", &files)?;
    space.galpi.with(["sync"]).run()?;
    let browser = Browser::start(&space.galpi)?;
    await_hosted_watcher(&space)?;
    let time = |path: &str| browser.time(path);
    let note = files.keys().filter(|path| path.starts_with("notes/")).nth(1_000).ok_or("too few notes")?;
    let task = &set.ready()[0].id;
    let own = [
        "/",
        "/tasks",
        "/tasks?status=todo&offset=400",
        "/tasks?title=invoice",
        "/plan",
        "/notes",
        "/activity",
        "/history",
        "/approvals",
        "/messages",
        "/report",
    ]
    .map(str::to_owned);
    let others = [
        format!("/search?q={}", ENGLISH[0].word),
        format!("/show?id={task}"),
        format!("/show?id={note}"),
        format!("/graph?id={task}"),
    ];
    let mut rows = Vec::new();
    for path in own.into_iter().chain(others) {
        let times = bench.race().galpi(PAGE, |_| time(&path)).galpi(ASSET, |_| time("/console.css")).run()?;
        let after_a_change = |run: usize| {
            space.galpi.with(["set", task, &format!("estimate={}m", 10 + run)]).run()?;
            time(&path)
        };
        let changed = bench.race().galpi(AFTER_A_CHANGE, after_a_change).run()?;
        let milliseconds = |seconds: Option<f64>| seconds.map(|seconds| seconds * 1e3);
        let row = Row::new(format!("`{path}`")).times(&times).judge(
            "page, in ms",
            milliseconds(times.of(PAGE)),
            "",
            AtMost(30.0),
        );
        rows.push(row.judge(AFTER_A_CHANGE, milliseconds(changed.of(AFTER_A_CHANGE)), " ms", Target::None));
    }
    let remark = "10,000 tasks, mdn-en and 2,000 checkpoints. From connecting to the reply's last byte. The change is a task's estimate, set just before the request.";
    report.table("Console", remark, rows);
    Ok(())
}
