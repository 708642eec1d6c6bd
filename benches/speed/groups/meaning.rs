//! What meaning adds to a search and to a prompt. The first run downloads the model and embeds mdn-en.

use std::cell::RefCell;

use serde_json::json;

use super::search::ENGLISH;
use super::servers::Server;
use crate::bench::Bench;
use crate::call::Call;
use crate::race::Times;
use crate::report::Target::{self, AtMost};
use crate::report::{Report, Row};
use crate::space::Space;
use crate::{Result, files};

const WORDS: &str = "words";
const BOTH: &str = "with meaning";

fn row(work: String, times: &Times, target: Target) -> Row {
    let added = times.of(BOTH).zip(times.of(WORDS)).map(|(both, words)| (both - words) * 1e3);
    Row::new(work).times(times).judge("added", added, " ms", target)
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let notes = bench.corpus("mdn-en")?;
    let mut space = Space::new(bench, "mdn-en", &notes)?;
    // Both callers share the index, and only one has a model in its home.
    let words = space.galpi.clone();
    space.galpi = words.at(&space.root, &bench.work.join("home-with-model"));
    let both = space.galpi.clone();
    both.with(["setup", "meaning"]).run()?;
    both.with(["sync"]).run()?;
    both.with(["--json", "search", "deadlock"]).printing("\"outstanding\":0").run()?;
    files::flush();

    let race = |step: &dyn Fn(&Call) -> Result<f64>| {
        bench.race().galpi(WORDS, |_| step(&words)).galpi(BOTH, |_| step(&both)).run()
    };
    let prompt = |galpi: &Call| {
        let file = bench.work.join("hook-input.json");
        let input = json!({"session_id": fastrand::u64(..).to_string(), "prompt": ENGLISH[2].text});
        files::write(&file, &input.to_string())?;
        galpi.with(["hook", "prompt"]).reading(file).time()
    };
    let mut rows = Vec::new();
    for (is_watched, how, most) in [(false, "no watcher", 120.0), (true, "watcher", 15.0)] {
        if is_watched {
            space.watch()?;
        }
        for query in &ENGLISH {
            let times = race(&|galpi| galpi.with(["search", query.text]).printing("notes/").time())?;
            rows.push(row(format!("{}, {how}", query.kind), &times, AtMost(most)));
        }
        rows.push(row(format!("prompt hook, {how}"), &race(&prompt)?, Target::None));
        let times = race(&|galpi| galpi.with(["task", "list"]).time())?;
        rows.push(row(format!("`task list`, {how}"), &times, Target::None));
    }
    let (words, both) = (RefCell::new(Server::mcp(&words)?), RefCell::new(Server::mcp(&both)?));
    for query in &ENGLISH {
        let ask = |server: &RefCell<Server>| {
            server.borrow_mut().call("search", json!({"query": query.text}), "notes/")
        };
        let times = bench.race().galpi(WORDS, |_| ask(&words)).galpi(BOTH, |_| ask(&both)).run()?;
        rows.push(row(format!("{}, over MCP", query.kind), &times, AtMost(10.0)));
    }
    report.table("Search mdn-en by meaning", &format!("{} notes, all embedded.", notes.len()), rows);
    Ok(())
}
