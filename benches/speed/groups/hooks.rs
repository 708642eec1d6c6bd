//! The hooks that run at every prompt and tool call, and the briefing.

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::report::Target::AtMost;
use crate::report::{Report, Row};
use crate::space::Effect::Reads;
use crate::space::{ALONE, Space, Twins, WATCHED};
use crate::task_set::TaskSet;
use crate::{Result, files, floor, records};

const STATS: &str = "stat floor";
const NOTES_WITH_FILES: usize = 500;
const REQUEST: &str = "How does the Cache-Control header's stale-while-revalidate directive work?";
const CHAT: &str = "Good morning! I read through what you did yesterday on the train, and most of it looks fine to me. \
    The customer called again about the invoice export, which times out for large accounts, and our designer wants \
    the sidebar to collapse on narrow screens before the release. Neither is urgent. What I would like first is \
    something else, since the support team keeps asking, and I promised them an answer by lunch.";

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let set = TaskSet::new(10_000);
    let mut all = records::tasks(&set);
    all.extend(bench.corpus("mdn-en")?);
    for number in 0..NOTES_WITH_FILES {
        let text = format!("---\nfiles: [src/{}.rs]\n---\nRemark {number} on this file.\n", number % 100);
        all.insert(format!("notes/remarks/{number}.md"), text);
    }
    let recorded = Vec::from_iter(all.keys().cloned());
    all.extend(["src/1.rs", "src/plain.rs"].map(|path| (path.to_owned(), String::new())));
    let twins = Twins::new(bench, "hooks", &all)?;
    let stats = floor::call(bench, "hooks", &twins.alone.root, &recorded, 0)?;

    let reading = |path: &str| json!({"tool_name": "Read", "tool_input": {"file_path": path}});
    let cases: [(&str, &str, Value, &str); 6] = [
        (
            "After a shell command",
            "after-tool",
            json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}),
            "{}",
        ),
        ("After reading a file without notes", "after-tool", reading("src/plain.rs"), "{}"),
        ("After reading a file with five", "after-tool", reading("src/1.rs"), "Remark"),
        ("The prompt \"yes\"", "prompt", json!({"prompt": "yes"}), "{}"),
        ("A request of one sentence", "prompt", json!({"prompt": REQUEST}), "Cache-Control"),
        (
            "The same after 70 words of chat",
            "prompt",
            json!({"prompt": format!("{CHAT} {REQUEST}")}),
            "Cache-Control",
        ),
    ];
    let mut rows = Vec::new();
    for (case, (work, event, input, expected)) in cases.iter().enumerate() {
        let step = |space: &Space, run: usize| {
            // A session of its own each time, so that nothing has been heard.
            let mut input = input.clone();
            input["session_id"] = format!("{case} {run}").into();
            input["cwd"] = space.root.to_string_lossy().into();
            let file = bench.work.join("hook-input.json");
            files::write(&file, &input.to_string())?;
            space.galpi.with(["hook", event]).reading(file).printing(expected).time()
        };
        let times = twins.race(Reads, step).peer(STATS, Some(stats.clone())).run()?;
        let row = Row::new(*work).times(&times).ratio(
            "no watcher ÷ 60 ms",
            times.of(ALONE),
            Some(0.06),
            AtMost(1.0),
        );
        rows.push(row.ratio("watcher ÷ 10 ms", times.of(WATCHED), Some(0.01), AtMost(1.0)));
    }
    let last = &set.numbered(10_000).id;
    let show = |space: &Space, _| space.galpi.with(["show", last]).printing(last).time();
    rows.push(Row::new("`show`, with its briefing").times(&twins.race(Reads, show).run()?));
    report.table("Hooks", "10,000 tasks, mdn-en, and 500 notes with `files`.", rows);
    Ok(())
}
