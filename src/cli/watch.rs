//! `galpi watch`

use super::context::Context;
use super::screen::{Screen, dim, line, warn};
use crate::Result;
use crate::record::text::{count, json};
use crate::workspace::upkeep::{WatchReport, watch};

pub const ABOUT: &str = "Every command sees every saved edit without it; with it, they skip their scan of the files. It runs until it is stopped, and galpi never starts it unasked.\n\nExample:\n  galpi watch &";

pub fn run(context: &Context) -> Result<()> {
    let is_json = context.is_json;
    let has_started = std::sync::atomic::AtomicBool::new(false);
    watch(&context.options, false, &|report| {
        let mut screen = Screen::new(anstream::AutoStream::choice(&std::io::stderr()));
        match report {
            // Standard output holds one object, however often the watcher starts over.
            WatchReport::Ready(_) if has_started.swap(true, std::sync::atomic::Ordering::Relaxed) => {}
            WatchReport::Ready(synced) if is_json => drop(Context::print((json(&synced) + "\n").as_bytes())),
            WatchReport::Ready(synced) => line!(
                screen,
                format!("Watching {}. ", count(synced.records, "record")),
                dim("Ctrl-C stops it.")
            ),
            WatchReport::Changed => {}
            WatchReport::Trouble(message) => line!(screen, warn("warning: "), message),
        }
        let _ = std::io::Write::write_all(&mut std::io::stderr(), screen.into_text().as_bytes());
    })
}
