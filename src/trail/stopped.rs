//! Where a session stopped, and which sessions left something to continue.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::command::{self, Run};
use super::{Event, Session, What};
use crate::store::platform::{self, Process};

const MOST_SESSIONS: usize = 2;
const MOST_FILES: usize = 6;
/// A session that was heard from this lately may be running, where no process tells.
const LATELY: SignedDuration = SignedDuration::from_mins(5);
const WORTH_CONTINUING: SignedDuration = SignedDuration::from_hours(14 * 24);
/// Between a command's record and the hook that follows it.
const HOOK_DELAY: SignedDuration = SignedDuration::from_secs(10);
/// A prompt of only these words asks for nothing new.
const ASSENT: &str = "y yes yeah yep ok okay k sure fine good great right go on ahead continue proceed resume keep going \
    carry do it that please thanks thank you and next sounds looks lgtm now where left off we from the work \
    네 넵 예 응 ㅇㅇ ㅇㅋ ㄱㄱ 그래 좋아 좋아요 좋습니다 계속 계속해 계속해줘 계속하세요 진행 진행해 진행해줘 진행하세요 \
    이어서 해 해줘 줘 주세요 해주세요 고마워 감사합니다 오케이";
/// A request this short leans on the one before it.
const SHORT_REQUEST: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Running,
    /// It was heard from lately, and the system doesn't tell more.
    MaybeRunning,
    /// It is the reader's own.
    Compacted,
    Ended,
    CutOff,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stopped {
    pub client: String,
    pub state: State,
    pub time: Timestamp,
    pub request: Option<String>,
    /// The latest first.
    pub edited: Vec<String>,
    pub failure: Option<Failure>,
    pub last_words: Option<String>,
    /// Whether it went on working after those words.
    pub worked_since: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub command: String,
    pub exit: Option<i32>,
    pub error: String,
    pub edited_since: bool,
}

/// Who asks, and what the records say.
pub struct Asker<'a> {
    /// The id of the asker's own session, if a hook asks.
    pub session: Option<&'a str>,
    pub now: Timestamp,
    /// When handoffs and checkpoints were made: as written, and by their files' times.
    pub recorded: &'a [(Timestamp, Timestamp)],
    /// Whether there is a task in hand, or anything uncommitted.
    pub has_open_work: bool,
}

fn is_assent(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    (text.starts_with('/') && !text.contains(' '))
        || words.all(|word| ASSENT.split_whitespace().any(|known| known == word))
}

impl Event {
    fn is_work(&self) -> bool {
        match &self.what {
            What::Edit { .. } => true,
            What::Command(run) => run.error.is_some(),
            _ => false,
        }
    }

    /// In order with a record's time, which is to the second.
    fn moment(&self) -> (i64, Timestamp) {
        (self.time.as_second(), self.clock)
    }
}

impl Session {
    fn process(&self) -> Option<Process> {
        self.events
            .iter()
            .rev()
            .find_map(|event| if let What::Opened { process } = event.what { process } else { None })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.events[0].clock < other.last().clock && other.events[0].clock < self.last().clock
    }

    fn state(&self, all: &[Session], asker: &Asker<'_>) -> State {
        // One process begins a new session when it is cleared.
        let is_followed = |process| {
            all.iter()
                .any(|later| later.process() == Some(process) && later.events[0].clock > self.last().clock)
        };
        match self.process() {
            _ if matches!(self.last().what, What::Ended) => State::Ended,
            Some(process) if is_followed(process) => State::Ended,
            Some(process) if process.is_alive() => State::Running,
            None if asker.now.duration_since(self.last().time) < LATELY => State::MaybeRunning,
            _ => State::CutOff,
        }
    }

    /// What has happened since its last handoff or checkpoint. One that a parallel session made isn't its.
    fn unrecorded(&self, all: &[Session], asker: &Asker<'_>) -> &[Event] {
        let is_anothers = |clock: Timestamp| {
            let parallel = all.iter().filter(|other| other.id != self.id && other.overlaps(self));
            let mut records =
                parallel.flat_map(|other| &other.events).filter(|event| matches!(event.what, What::Recorded));
            records.any(|event| event.clock.duration_since(clock).abs() < HOOK_DELAY)
        };
        let recorded = asker.recorded.iter().filter(|(_, clock)| !is_anothers(*clock));
        // A file's time comes from a coarser clock.
        let latest =
            recorded.map(|(time, clock)| (time.as_second(), *clock + SignedDuration::from_millis(5))).max();
        let is_before =
            |event: &Event| matches!(event.what, What::Recorded) || Some(event.moment()) <= latest;
        &self.events[self.events.iter().rposition(is_before).map_or(0, |at| at + 1)..]
    }

    fn request(&self) -> Option<String> {
        let requests = self
            .events
            .iter()
            .rev()
            .filter_map(|event| if let What::Request { text } = &event.what { Some(text) } else { None });
        let mut real = requests.filter(|text| !is_assent(text));
        let latest = real.next()?;
        let earlier = real.next().filter(|_| latest.len() < SHORT_REQUEST);
        Some(earlier.map_or_else(|| latest.clone(), |earlier| format!("{earlier}\nThen: {latest}")))
    }
}

/// The last command that failed and hasn't passed since. An earlier one counts only if it is a check.
fn failure(events: &[Event]) -> Option<Failure> {
    let runs: Vec<(usize, &Run)> = events
        .iter()
        .enumerate()
        .filter_map(|(at, event)| if let What::Command(run) = &event.what { Some((at, run)) } else { None })
        .collect();
    let mut failed: Vec<(usize, &Run)> =
        runs.iter().rev().filter(|(_, run)| run.error.is_some()).take(20).copied().collect();
    let last = failed.first()?.0;
    failed.retain(|(at, run)| {
        let mut later = runs.iter().filter(|(other, _)| other > at).map(|(_, later)| later);
        (*at == last || command::is_check(&run.command))
            && !later.any(|later| later.clears(run) || later.repeats(run))
    });
    let (at, run) = failed.first()?;
    Some(Failure {
        command: run.command.clone(),
        exit: run.exit,
        error: run.error.clone().unwrap_or_default(),
        edited_since: events[*at..].iter().any(|event| matches!(event.what, What::Edit { .. })),
    })
}

fn describe(session: &Session, events: &[Event], state: State) -> Stopped {
    let mut edited: Vec<String> = Vec::new();
    for event in events.iter().rev() {
        if let What::Edit { path, .. } = &event.what
            && !edited.contains(path)
            && edited.len() < MOST_FILES
        {
            edited.push(path.clone());
        }
    }
    let words =
        events.iter().enumerate().rev().find_map(|(at, event)| {
            if let What::Words { text } = &event.what { Some((at, text)) } else { None }
        });
    Stopped {
        client: session.client.clone(),
        state,
        time: session.last().time,
        request: session.request(),
        edited,
        failure: failure(events),
        last_words: words.map(|(_, text)| text.clone()),
        worked_since: words.is_some_and(|(at, _)| events[at..].iter().any(Event::is_work)),
    }
}

/// Whether a request is still waiting for its answer.
fn is_mid_turn(events: &[Event]) -> bool {
    let turn = events.iter().rev().take_while(|event| !matches!(event.what, What::Words { .. }));
    turn.into_iter().any(|event| matches!(&event.what, What::Request { text } if !is_assent(text)))
}

/// Of `all`, the latest first: the latest that left work without a handoff, and one that ran beside it.
pub fn unfinished(all: &[Session], asker: &Asker<'_>) -> Vec<Stopped> {
    let ancestors: Vec<u32> =
        if all.is_empty() { Vec::new() } else { platform::ancestors().take(8).collect() };
    let (mut found, mut at_work) = (Vec::new(), Vec::<&Session>::new());
    for (place, session) in all.iter().enumerate() {
        let (mut state, events) = (session.state(all, asker), session.unrecorded(all, asker));
        let is_own = match asker.session {
            Some(id) => id == session.id,
            None => {
                state == State::Running
                    && session.process().is_some_and(|process| ancestors.contains(&process.id))
            }
        };
        let has_worked = events.iter().any(Event::is_work);
        // Whoever began later and changed things has taken its work over.
        let is_taken_over = state != State::Running && at_work.iter().any(|later| !later.overlaps(session));
        if session.events.iter().any(|event| matches!(event.what, What::Edit { .. })) {
            at_work.push(session);
        }
        if is_own {
            if !session.events.iter().any(|event| matches!(event.what, What::Compacted)) {
                continue;
            }
            state = State::Compacted;
        }
        let is_open =
            is_mid_turn(events) || (has_worked && asker.has_open_work) || (is_own && !events.is_empty());
        if !is_open
            || (is_taken_over && !is_own)
            || asker.now.duration_since(session.last().time) > WORTH_CONTINUING
        {
            continue;
        }
        let mut stopped = describe(session, events, state);
        // "Go on" means what the session before it was asked, and that one's failure stands until it passes.
        if let Some(earlier) = all[place + 1..]
            .iter()
            .find(|earlier| !earlier.overlaps(session))
            .filter(|_| stopped.request.is_none())
        {
            stopped.request = earlier.request();
            stopped.failure = failure(&[earlier.unrecorded(all, asker), events].concat());
        }
        found.push(stopped);
    }
    found.retain(|one| one.request.is_some() || !one.edited.is_empty() || one.failure.is_some());
    found.sort_by_key(|one| (one.state != State::Compacted, one.edited.is_empty()));
    found.truncate(MOST_SESSIONS);
    found
}
