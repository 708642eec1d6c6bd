//! What needs attention. Each sort names its first few and counts the rest, so that none buries another.

use super::budget::Room;
use super::doubts::Doubts;
use super::overview::{Few, Overview};
use super::{Attention, Reminder, Sources};
use crate::Result;
use crate::hint::{Hint, call, hint};

use crate::index::{Entry, Mark, OnlyKind};
use crate::plan::ReadyOrder;

use crate::policy::{ApprovalState, ApprovalStatus};
use crate::record::message::Purpose;
use crate::record::text::{clip, count, one_line};
use crate::record::time::relative;
use crate::record::{Kind, Message, Problem, Ref, Status, Task};

impl Attention {
    pub fn about(code: &str, id: &str, message: String) -> Self {
        Self {
            code: code.to_owned(),
            id: Some(id.to_owned()),
            message: clip(&one_line(&message), 400).into_owned(),
        }
    }
}

/// One sort of thing to attend to.
struct Sort {
    code: &'static str,
    items: Few<Attention>,
    /// What is counted, what is said of them, and how to see them all.
    rest: (&'static str, &'static str, Hint),
}

/// The items, the most pressing sort first.
pub fn gather(
    sources: &Sources<'_>,
    doubts: &Doubts<'_>,
    (overview, ready_order): (&Overview, &ReadyOrder),
    notes: &[Reminder],
    room: Room,
) -> Result<Vec<Attention>> {
    let now = sources.now.timestamp();
    let located = |code: &str, problem: &Problem| Attention::about(code, &problem.path, problem.to_string());
    let broken_files = sources.index.problems(&[Kind::Task, Kind::Note, Kind::Message])?;
    let sort = |code, items, rest| Sort { code, items, rest };
    let unconfirmed = |(task, why): &(Ref, String)| {
        let advice = sources.say(hint!("Confirm it: {}", call!("done {}", task.id)));
        Attention::about("UNCONFIRMED", &task.id, format!("{task} is done but unconfirmed: {why}. {advice}"))
    };
    let blocked = |(task, why): &(Ref, String)| {
        Attention::about("BLOCKED", &task.id, format!("{task} is blocked: {why}"))
    };
    // A deadline at risk says both its date and its block.
    let is_at_risk = |task: &Ref| ready_order.overruns.iter().any(|(id, _)| *id == task.id);
    let due_soon = overview.due_soon.without(|(task, _)| is_at_risk(task));
    let sorts = [
        sort(
            "BROKEN_HISTORY",
            overview.broken_history.map(|problem| located("BROKEN_HISTORY", problem)),
            ("defect", "in history", call!("verify").into()),
        ),
        sort(
            "REOPENED",
            overview.closed.undone.map(|(id, problem)| {
                let advice =
                    sources.say(hint!("Bring back its status and log: {}", call!("task restore {}", id)));
                Attention::about("REOPENED", id, format!("{}. {advice}", problem.message))
            }),
            ("task", "reopened by an old copy", call!("doctor").into()),
        ),
        sort(
            "FAILING_EVIDENCE",
            doubts.failing(&overview.closed)?,
            ("done task", "failing", call!("recheck --stale --dry-run").into()),
        ),
        sort(
            "MESSAGE_WORK",
            messages(sources, Purpose::Work),
            ("work message", "waiting", call!("inbox").into()),
        ),
        sort(
            "ELSEWHERE",
            sources.elsewhere.iter().cloned().collect(),
            ("item", "elsewhere", "raise the budget".into()),
        ),
        sort("APPROVAL_WAITING", approvals(sources)?, ("proposal", "to look at", call!("approvals").into())),
        sort(
            "OVERDUE",
            overview.overdue.map(|(task, at, held_up)| {
                let (when, held_up) = (relative(*at, now), held_up.as_deref().unwrap_or_default());
                let stop = if held_up.ends_with(['.', '?', '!']) { "" } else { "." };
                Attention::about(
                    "OVERDUE",
                    &task.id,
                    format!("{task} is overdue: it was due {when}{held_up}{stop}"),
                )
            }),
            ("task", "overdue", call!("task list --overdue").into()),
        ),
        sort(
            "DEADLINE_AT_RISK",
            Few {
                first: ready_order
                    .overruns
                    .iter()
                    .map(|(id, why)| Attention::about("DEADLINE_AT_RISK", id, format!("{why}.")))
                    .collect(),
                total: ready_order.overruns_total,
            },
            ("deadline", "at risk", call!("plan").into()),
        ),
        sort(
            "BROKEN_FILE",
            broken_files.iter().map(|problem| located("BROKEN_FILE", problem)).collect(),
            ("problem", "in files", call!("doctor").into()),
        ),
        sort(
            "BROKEN_DEPENDENCY",
            Few {
                first: ready_order.problems.iter().map(|problem| located(&problem.code, problem)).collect(),
                total: ready_order.problems_total,
            },
            ("problem", "in dependencies", call!("doctor").into()),
        ),
        sort(
            "DUE_SOON",
            due_soon.map(|(task, at)| {
                Attention::about("DUE_SOON", &task.id, format!("{task} is due {}.", relative(*at, now)))
            }),
            ("task", "due within two days", call!("task list --due").into()),
        ),
        sort(
            "STALE_EVIDENCE",
            doubts.stale_evidence(&overview.closed)?,
            ("done task", "with stale evidence", call!("recheck --stale --dry-run").into()),
        ),
        sort(
            "UNCONFIRMED",
            overview.closed.unconfirmed.map(unconfirmed),
            ("done task", "unconfirmed", call!("task list --status done").into()),
        ),
        sort(
            "STALE_NOTE",
            doubts.outdated_notes(notes)?,
            ("note", "possibly outdated", call!("note list --stale").into()),
        ),
        sort(
            "MESSAGE_REFERENCE",
            messages(sources, Purpose::Reference),
            ("reference message", "unread", call!("inbox").into()),
        ),
        sort(
            "BLOCKED",
            overview
                .blocked
                .without(|(task, _)| {
                    is_at_risk(task) || overview.overdue.first.iter().any(|(late, ..)| late == task)
                })
                .map(blocked),
            ("task", "blocked", call!("task list --status blocked").into()),
        ),
    ];
    let in_use = sorts.iter().filter(|sort| sort.items.total > 0).count();
    let each = room.scale(if in_use > 3 { 1 } else { 3 });
    let mut items = Vec::new();
    for Sort { code, items: few, rest: (noun, predicate, way) } in sorts {
        // Counting a single one takes as much room as naming it.
        let named = few.first.len().min(if few.total == each + 1 { few.total } else { each });
        items.extend(few.first.into_iter().take(named));
        if few.total > named {
            let noun = format!("more {noun}");
            items.push(Attention {
                code: code.to_owned(),
                id: None,
                message: format!(
                    "{} {predicate}{}",
                    count(few.total - named, &noun),
                    sources.say(hint!(": ").followed_by(way))
                ),
            });
        }
    }
    Ok(items)
}

fn messages(sources: &Sources<'_>, purpose: Purpose) -> Few<Attention> {
    let (code, label) = if purpose == Purpose::Work {
        ("MESSAGE_WORK", "Work")
    } else {
        ("MESSAGE_REFERENCE", "For reference")
    };
    let way = sources.say(hint!(" ({})", call!("inbox")));
    let item = |(_, entry): &(_, Entry<Message>)| {
        let from = entry.detail.from.as_deref().unwrap_or("a person");
        Attention::about(
            code,
            entry.id(),
            format!("{label} from {from}, {}: “{}”{way}", entry.id(), entry.title),
        )
    };
    sources.mailbox.with_purpose(purpose).map(item).collect()
}

/// For a person, what waits for them. For an agent, also what a person has answered.
fn approvals(sources: &Sources<'_>) -> Result<Few<Attention>> {
    let mut items = Vec::new();
    for task in sources
        .index
        .marked(Kind::Task, Mark::OpenWithProposal)?
        .only::<Task>()
        .iter()
        .filter(|task| task.detail.status.is_open() && !task.archived)
    {
        let approval = ApprovalStatus::of(sources.layout, task)?;
        let (code, step) = match (approval.state, sources.caller.is_agent()) {
            (ApprovalState::Waiting | ApprovalState::Voided, false) => {
                ("APPROVAL_WAITING", hint!("Read it: {}", call!("approvals")))
            }
            (ApprovalState::Waiting | ApprovalState::Voided, true) => ("APPROVAL_WAITING", Hint::default()),
            (ApprovalState::Revised, true) => ("PROPOSAL_REVISED", approval.advice(task)),
            (ApprovalState::Approved, true) if task.detail.status == Status::Todo => {
                ("PROPOSAL_APPROVED", hint!("Start it: {}", call!("task start {}", task.id())))
            }
            _ => continue,
        };
        let step = sources.say(step);
        items.push(Attention::about(
            code,
            task.id(),
            format!("{} {}. {step}", task.to_ref(), approval.describe(task).trim_end_matches('.')),
        ));
    }
    // What the caller can act on comes first.
    items.sort_by_key(|item| item.code == "APPROVAL_WAITING");
    Ok(items.into_iter().collect())
}
