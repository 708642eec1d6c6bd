//! Many processes writing at once, beside a watcher, an MCP server and an editor.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::mcp::Client;
use crate::support::scaled;
use crate::watch::Watcher;
use crate::workload::{Mark, Workload};

const PROCESSES: usize = 32;

#[test]
fn no_write_fails_or_is_lost_in_a_crowd() {
    let total = scaled(64, 10_000);
    let workload = &Workload::new(total);
    let sandbox = &workload.sandbox;
    let watcher = Watcher::start(sandbox);
    let taken = &AtomicUsize::new(0);
    let write = || -> Vec<Mark> {
        let numbers =
            std::iter::repeat_with(|| taken.fetch_add(1, SeqCst)).take_while(|number| *number < total);
        let run = |number: usize| {
            let (line, mark) = workload.command(&mut Rng::with_seed(number as u64), &format!("w{number}x"));
            sandbox.text(&line);
            mark
        };
        numbers.map(run).collect()
    };
    let (mut marks, mut saves, mut calls) = (Vec::new(), 0, 0);
    thread::scope(|scope| {
        let writers: Vec<_> = (0..PROCESSES).map(|_| scope.spawn(write)).collect();
        let (mut client, mut random) = (Client::start(sandbox, "mcp"), Rng::with_seed(11));
        let mut typed = String::new();
        while calls == 0 || writers.iter().any(|writer| !writer.is_finished()) {
            let (name, arguments, mark) = workload.tool_call(&mut random, &format!("wm{calls}x"));
            let result = client.call(name, arguments);
            assert!(result.get("error").is_none(), "{result}");
            marks.push(mark);
            calls += 1;

            // An editor saves in place or by renaming, and the very next call must see it.
            let word = format!("we{saves}x");
            typed = format!("{word}\n{typed}");
            if random.bool() {
                sandbox.write("notes/typed.md", &typed)
            } else {
                workload.save("notes/typed.md", &typed)
            }
            let shown = client.call("show", serde_json::json!({"id": "notes/typed.md"}));
            assert!(shown.to_string().contains(&word), "{shown}");
            marks.push(Mark::new("notes/typed.md", word));
            saves += 1;
            thread::sleep(Duration::from_millis(50));
        }
        marks.extend(writers.into_iter().flat_map(|writer| writer.join().unwrap()));
    });
    assert_eq!(marks.len(), total + calls + saves);
    workload.audit(&marks, &[]);
    drop(watcher);
    println!("{total} commands, {calls} writes over MCP and {saves} saves");
}
