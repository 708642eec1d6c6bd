//! `inbox` and `send` beside `show`, among many handled messages.

use crate::Result;
use crate::bench::Bench;
use crate::files::Files;
use crate::report::{Report, Row};
use crate::space::Effect::{Reads, Writes};
use crate::space::Twins;

const HANDLED: usize = 50_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let message = |number: usize| {
        let handled = if number < HANDLED { "handled: 2027-01-01T10:00:00Z\n" } else { "" };
        let front = format!(
            "id: M-{number:08}\nfrom: agent:ann\nto: bob\npurpose: work\ncreated: 2027-01-01T09:00:00Z\n{handled}"
        );
        (format!("messages/M-{number:08}.md"), format!("---\n{front}---\n\nPlease look at item {number}.\n"))
    };
    let files: Files = (0..HANDLED + 5)
        .map(message)
        .chain([("tasks/one.md".to_owned(), "---\nid: T-1\n---\nOne task.\n".to_owned())])
        .collect();
    let twins = Twins::new(bench, "messages", &files)?;
    let mut rows = Vec::new();
    for (work, arguments, printed, effect) in [
        ("`show` of a task", &["show", "T-1"][..], "One task", Reads),
        ("`inbox`, five waiting", &["--agent", "bob", "inbox"], "Work is due", Reads),
        ("`send`", &["send", "--to", "ann", "Hello"], "Sent", Writes),
    ] {
        rows.push(Row::new(work).times(
            &twins.race(effect, |space, _| space.galpi.with(arguments).printing(printed).time()).run()?,
        ));
    }
    report.table("Messages", "Beside 50,000 handled messages.", rows);
    Ok(())
}
