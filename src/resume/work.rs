//! The work itself: what is in hand, what was last confirmed, and the next step.

use super::budget::Room;
use super::checkout::Checkout;
use super::doubts::Doubts;
use super::overview::Overview;
use super::{Action, ActiveTask, CheckpointedTask, LastCheckpoint, Sources, Step};
use crate::Result;
use crate::briefing::{Briefing, DEFAULT_BUDGET, Medium, Part, Subject};
use crate::hint::{Call, call};
use crate::history::Level;
use crate::index::{Entry, OnlyKind};
use crate::lifecycle::{holder, is_held_by};
use crate::plan::Candidate;
use crate::policy::{ApprovalState, ApprovalStatus, closing_call};
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::text::clip;
use crate::record::{ActorName, CheckpointFile, Document, Kind, Status, Task, markdown};
use crate::trail::command::is_check;
use crate::trail::{State, Stopped};

pub struct InHand {
    pub entry: Entry<Task>,
    pub mine: bool,
}

/// The active and staged tasks: the caller's first, then those that nobody holds, the latest first.
pub fn in_hand(sources: &Sources<'_>, overview: &Overview, room: Room) -> Result<Vec<InHand>> {
    let most = room.scale(8);
    let rank = |holder: Option<&ActorName>| {
        (!holder.is_some_and(|holder| sources.caller.is(holder)), holder.is_some())
    };
    let mut held: Vec<_> = overview.in_hand.iter().collect();
    held.sort_by_key(|(_, holder)| rank(holder.as_ref()));
    // A log entry makes a task the latest without making the overview out of date.
    let mut tasks = sources.index.recent_with_status(Kind::Task, Status::Active, most)?.only::<Task>();
    for (path, _) in held.into_iter().take(2 * most) {
        tasks.extend(sources.index.at(path)?);
    }
    tasks.sort_by_cached_key(|task| {
        (rank(holder(&task.detail)), std::cmp::Reverse(task.modified), task.path.clone())
    });
    tasks.dedup_by_key(|task| task.key);
    tasks.retain(|task| matches!(task.detail.status, Status::Active | Status::Staged) && !task.archived);
    tasks.truncate(most);
    Ok(tasks
        .into_iter()
        .map(|entry| InHand { mine: is_held_by(&entry.detail, sources.caller), entry })
        .collect())
}

pub fn describe(sources: &Sources<'_>, InHand { entry, mine }: &InHand, room: Room) -> Result<ActiveTask> {
    let document =
        sources.layout.read(&entry.path).ok().and_then(|bytes| Document::from_bytes(Kind::Task, &bytes).ok());
    let body = TaskBody::new(document.as_ref().map_or("", Document::body));
    let criteria = body.criteria();
    let mut log = body.log();
    let log_total = log.len();
    let handoff =
        log.iter().rposition(|entry| entry.kind.as_deref() == Some("handoff")).map(|at| log.remove(at));
    let brief = |entry: LogEntry, bytes: usize| LogEntry {
        text: markdown::gist(&entry.text, room.scale(bytes)),
        ..entry
    };
    let open = criteria.iter().filter(|criterion| !criterion.done);
    let task = &entry.detail;
    let approval = ApprovalStatus::of(sources.layout, entry)?;
    let is_relevant = approval.state != ApprovalState::NotNeeded
        && (approval.state != ApprovalState::NeedsProposal || sources.caller.is_agent());
    Ok(ActiveTask {
        approval: is_relevant.then(|| format!("it {}", approval.describe(entry))),
        id: entry.id().to_owned(),
        title: clip(&entry.title, 200).into_owned(),
        status: task.status,
        assignee: holder(task).cloned(),
        mine: *mine,
        deadline: task.deadline.map(|when| when.end(sources.now.time_zone())),
        goal: markdown::gist(markdown::without_title(&body.prose(), &entry.title), room.scale(900)),
        open_criteria: open
            .clone()
            .take(room.scale(10))
            .map(|criterion| crate::record::task_body::Criterion {
                text: clip(&criterion.text, 240).into_owned(),
                ..criterion.clone()
            })
            .collect(),
        open_criteria_total: open.count(),
        criteria_total: criteria.len(),
        handoff: handoff.map(|entry| brief(entry, 1200)),
        log: log
            .split_off(log.len().saturating_sub(room.scale(3)))
            .into_iter()
            .map(|entry| brief(entry, 320))
            .collect(),
        log_total,
        abridged: false,
    })
}

/// Without what `describe` says of the task itself.
pub fn brief(sources: &Sources<'_>, subject: Subject, room: Room, medium: Medium) -> Result<Briefing> {
    let id = subject.task().id().to_owned();
    let mut briefing = Briefing::gather(sources.memory, subject, medium, 0, |item| {
        item.id != id || item.part == Part::Decision
    })?;
    if room.scale(DEFAULT_BUDGET) > DEFAULT_BUDGET {
        briefing.fit(room.scale(DEFAULT_BUDGET));
    }
    Ok(briefing)
}

pub fn last_checkpoint(
    sources: &Sources<'_>,
    doubts: &Doubts<'_>,
    overview: &Overview,
    entry: &Entry<CheckpointFile>,
) -> Result<LastCheckpoint> {
    let content = &entry.detail.content;
    let describe = |task: &crate::record::checkpoint::TaskEntry| {
        let mut evidence = doubts.judge.of_entry(entry, task)?;
        if let Some(changing) = doubts.in_hand_explaining(&evidence) {
            let whose =
                if changing.id() == task.id.as_str() { "it".to_owned() } else { changing.id().to_owned() };
            evidence.summary = format!(
                "{} then; {whose} is changing its files now",
                Level::describe_recorded(content, task)
            );
        }
        Ok(CheckpointedTask {
            id: task.id.clone(),
            title: clip(&task.title, 120).into_owned(),
            outcome: task.outcome,
            evidence: evidence.level,
            summary: evidence.summary,
        })
    };
    Ok(LastCheckpoint {
        id: entry.id().to_owned(),
        message: markdown::gist(&content.message, 300),
        author: content.author.clone(),
        time: content.time,
        tasks: content.tasks.iter().take(4).map(describe).collect::<Result<_>>()?,
        tasks_total: content.tasks.len(),
        tasks_added_since: overview.tasks_added_since,
        notes_added_since: sources.index.count_notes_created_after(content.time, sources.now.time_zone())?,
    })
}

/// Finishing what the caller has in hand comes before starting anything.
pub fn next_step(
    sources: &Sources<'_>,
    upcoming: Option<&Candidate>,
    in_hand: &[InHand],
    active: &[ActiveTask],
) -> Result<Option<Step>> {
    let then = upcoming.map(|next| first_step(sources, next)).transpose()?;
    for (held, task) in in_hand.iter().zip(active).filter(|(_, task)| task.mine || task.assignee.is_none()) {
        if let Some(step) = own_step(sources, &held.entry, task)? {
            return Ok(Some(Step { then: then.map(Box::new), ..step }));
        }
    }
    Ok(then)
}

/// For an agent with nothing in hand: the task of another's session that has stopped.
pub fn take_over(sources: &Sources<'_>, in_hand: &[InHand], sessions: &[Stopped]) -> Option<Step> {
    let session = sessions
        .iter()
        .find(|session| matches!(session.state, State::Ended | State::CutOff | State::MaybeRunning))?;
    let task = &in_hand.iter().find(|task| session.task.as_deref() == Some(task.entry.id()))?.entry;
    let state = if session.state == State::MaybeRunning { "may have" } else { "has" };
    let reason = format!("the session of {} {state} stopped in the middle of it", session.client);
    let is_free = sources.caller.is_agent() && !in_hand.iter().any(|task| task.mine);
    is_free.then(|| step(sources, task, Action::Start, reason, call!("task start {} --take", task.id())))
}

/// The first open criterion may well be met by now. A failure or unlogged work is surer ground.
pub fn start_from_what_was_left(step: &mut Step, session: Option<&Stopped>, checkout: Option<&Checkout>) {
    let session = session.filter(|session| session.state != State::Running);
    let failure = session.and_then(|session| session.failure.as_ref());
    let is_unlogged =
        checkout.is_some_and(|checkout| checkout.newer_than_log && checkout.task.as_ref() == Some(&step.id));
    let first = match failure {
        Some(failure) if is_check(&failure.command) => {
            format!("first make `{}` pass", clip(&failure.command, 120))
        }
        Some(failure) => format!("first see why `{}` failed", clip(&failure.command, 120)),
        None if is_unlogged || session.is_some_and(|session| !session.edited.is_empty()) => {
            "first read the changes that no log entry explains".to_owned()
        }
        None => return,
    };
    step.reason = match step.action {
        Action::Continue if !step.reason.is_empty() => {
            format!("{first}. Not ticked, though it may be met: {}", step.reason)
        }
        _ => first,
    };
    step.action = Action::Continue;
}

fn step(
    sources: &Sources<'_>,
    task: &Entry<Task>,
    action: Action,
    reason: impl Into<String>,
    call: Call,
) -> Step {
    Step {
        action,
        id: task.id().to_owned(),
        title: clip(&task.title, 120).into_owned(),
        reason: reason.into(),
        command: sources.say(call.into()),
        then: None,
    }
}

/// A person who is asked about the best ready task answers, and leaves the work to whoever asked.
fn first_step(sources: &Sources<'_>, next: &Candidate) -> Result<Step> {
    let task = &next.task;
    let autonomy = task.detail.autonomy();
    let was_asked =
        !sources.caller.is_agent() && (autonomy.proposal.is_some() || autonomy.approval.is_some());
    if was_asked && ApprovalStatus::of(sources.layout, task)?.awaits_person() {
        return Ok(step(sources, task, Action::Decide, "its proposal waits for you", call!("approvals")));
    }
    Ok(step(sources, task, Action::Start, &next.reason, call!("task start {}", task.id())))
}

/// What to do about a task in hand. `None` if it waits for a person.
fn own_step(sources: &Sources<'_>, entry: &Entry<Task>, task: &ActiveTask) -> Result<Option<Step>> {
    let mut close = call!("done {}", entry.id());
    if sources.caller.is_agent() {
        let approval = ApprovalStatus::of(sources.layout, entry)?;
        if !approval.is_cleared() {
            let reason = format!("it {}", approval.describe(entry));
            let propose = step(sources, entry, Action::Propose, reason, approval.proposal_call(entry));
            return Ok(Some(propose).filter(|_| !approval.awaits_person()));
        }
        let Some(call) = closing_call(&sources.layout.settings, entry, &approval, sources.has_shell) else {
            return Ok(None);
        };
        close = call;
    }
    Ok(Some(match (task.open_criteria.first(), task.status) {
        (Some(criterion), _) => {
            let reason = format!("criterion {}, {}", criterion.number, clip(&criterion.text, 120));
            step(
                sources,
                entry,
                Action::Continue,
                reason,
                call!("task tick {} {}", entry.id(), criterion.number),
            )
        }
        (None, Status::Staged) => step(sources, entry, Action::Close, "it is staged", close),
        (None, _) if task.criteria_total > 0 => {
            step(sources, entry, Action::Close, "every criterion is ticked", close)
        }
        (None, _) => step(sources, entry, Action::Continue, "", close),
    }))
}
