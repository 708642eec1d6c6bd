//! Where sessions stopped that left no handoff.

use jiff::Timestamp;

use super::Sources;
use super::budget::halve;
use super::work::InHand;
use crate::history::recorded::handoffs;
use crate::index::Entry;
use crate::record::CheckpointFile;
use crate::record::text::{last_lines, one_line};
use crate::record::time::relative;
use crate::trail::{self, Asker, State, Stopped};

pub fn unfinished(
    sources: &Sources<'_>,
    in_hand: &[InHand],
    last: Option<&Entry<CheckpointFile>>,
    has_changes: bool,
) -> Vec<Stopped> {
    if sources.sessions.is_empty() {
        return Vec::new();
    }
    let zone = sources.now.time_zone();
    let mut recorded: Vec<(Timestamp, Timestamp)> =
        in_hand.iter().flat_map(|task| handoffs(sources.layout, &task.entry, zone)).collect();
    recorded.extend(last.map(|last| (last.detail.content.time, last.modified)));
    let has_open_work = has_changes || !in_hand.is_empty();
    trail::unfinished(
        sources.sessions,
        &Asker { session: sources.session, now: sources.now.timestamp(), recorded: &recorded, has_open_work },
    )
}

pub fn lines(session: &Stopped, now: Timestamp) -> Vec<String> {
    let (client, when) = (&session.client, relative(session.time, now));
    let mut lines = vec![match session.state {
        State::Running => format!("A session of {client} is still running here; last heard {when}."),
        State::MaybeRunning => {
            format!("A session of {client} has left no handoff, and may still be running; last heard {when}.")
        }
        State::Compacted => "This session, before it was compacted.".to_owned(),
        State::Ended => format!("A session of {client} ended {when}, with no handoff."),
        State::CutOff => format!("A session of {client} was cut off {when}, with no handoff."),
    }];
    lines.extend(session.request.iter().map(|request| format!("  Asked: {}", one_line(request))));
    if !session.edited.is_empty() {
        lines.push(format!("  Edited, the latest first: {}", session.edited.join(", ")));
    }
    if let Some(failure) = &session.failure {
        let exit = failure.exit.map(|exit| format!(" (exit {exit})")).unwrap_or_default();
        let since = if failure.edited_since { ", and not run since the last edit" } else { "" };
        lines.push(format!("  Failed{exit}{since}: {}", failure.command));
        lines.extend(failure.error.lines().map(|line| format!("    {line}")));
    }
    let when = if session.worked_since { ", before its last steps" } else { "" };
    lines.extend(session.last_words.iter().map(|words| format!("  Last said{when}: {}", one_line(words))));
    lines
}

/// `false` means that nothing more can go.
pub fn shrink(session: &mut Stopped) -> bool {
    let cut = |text: &mut Option<String>, floor: usize| text.as_mut().is_some_and(|text| halve(text, floor));
    let cut_error = |session: &mut Stopped, floor: usize| {
        let Some(failure) = session.failure.as_mut().filter(|failure| failure.error.len() > floor) else {
            return false;
        };
        failure.error = last_lines(&failure.error, (failure.error.len() * 2 / 3).max(floor)).to_owned();
        true
    };
    cut(&mut session.last_words, 400)
        || cut(&mut session.request, 500)
        || cut_error(session, 600)
        || cut(&mut session.last_words, 120)
        || cut(&mut session.request, 160)
        || cut_error(session, 160)
        || (session.edited.len() > 2 && session.edited.pop().is_some())
}
