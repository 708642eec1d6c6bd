//! What needs attention. Each sort names its first few and counts the rest, so that none buries another.

use super::budget::Room;
use super::outlook::{Few, Outlook, RECENT};
use super::work::InHand;
use super::{Attention, Reminder, Sources};
use crate::Result;
use crate::history::{Judge, Level};
use crate::index::{Entry, Mark};
use crate::plan::Agenda;
use crate::plan::readiness::waits;
use crate::policy::{Standing, State};
use crate::record::message::Purpose;
use crate::record::text::{clip, count, one_line, some_of};
use crate::record::time::relative;
use crate::record::{Kind, Problem, Status};
use crate::search::Freshness;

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
    /// What is counted, what is said of them, and the command that lists them all.
    rest: (&'static str, &'static str, &'static str),
}

/// The items, the most pressing sort first.
pub fn gather(
    sources: &Sources<'_>,
    judge: &Judge<'_>,
    (outlook, agenda): (&Outlook, &Agenda),
    in_hand: &[InHand],
    notes: &[Reminder],
    room: Room,
) -> Result<Vec<Attention>> {
    let now = sources.now.timestamp();
    let located = |code: &str, problem: &Problem| {
        Attention::about(
            code,
            &problem.path,
            format!("{}:{}: {}. {}", problem.path, problem.line, problem.message, problem.hint),
        )
    };
    let broken_files = sources.index.problems(&[Kind::Task, Kind::Note, Kind::Message])?;
    let sort = |code, items, rest| Sort { code, items, rest };
    let sorts = [
        sort(
            "BROKEN_HISTORY",
            outlook.broken_history.map(|problem| located("BROKEN_HISTORY", problem)),
            ("defect", "in history", "galpi verify"),
        ),
        sort("MESSAGE_WORK", messages(sources, Purpose::Work), ("work message", "waiting", "galpi inbox")),
        sort(
            "ELSEWHERE",
            sources.elsewhere.iter().cloned().collect(),
            ("item", "elsewhere", "raise --budget"),
        ),
        sort("APPROVAL_WAITING", approvals(sources)?, ("proposal", "to look at", "galpi approvals")),
        sort(
            "OVERDUE",
            outlook.overdue.map(|(task, at)| {
                Attention::about(
                    "OVERDUE",
                    &task.id,
                    format!("{task} is overdue: it was due {}.", relative(*at, now)),
                )
            }),
            ("task", "overdue", "galpi task list --due"),
        ),
        sort(
            "BROKEN_FILE",
            broken_files.iter().map(|problem| located("BROKEN_FILE", problem)).collect(),
            ("problem", "in files", "galpi doctor"),
        ),
        sort(
            "BROKEN_DEPENDENCY",
            Few {
                first: agenda.problems.iter().map(|problem| located(&problem.code, problem)).collect(),
                total: agenda.problems_total,
            },
            ("problem", "in dependencies", "galpi doctor"),
        ),
        sort(
            "DUE_SOON",
            outlook.due_soon.map(|(task, at)| {
                Attention::about("DUE_SOON", &task.id, format!("{task} is due {}.", relative(*at, now)))
            }),
            ("task", "due within two days", "galpi task list --due"),
        ),
        sort(
            "STALE_EVIDENCE",
            stale_evidence(sources, judge, outlook, in_hand)?,
            ("done task", "with stale evidence", "galpi recheck --stale --dry-run"),
        ),
        sort(
            "UNCONFIRMED",
            outlook.unconfirmed.clone(),
            ("done task", "unconfirmed", "galpi task list --status done"),
        ),
        sort(
            "STALE_NOTE",
            outdated_notes(sources, judge, notes)?,
            ("note", "possibly outdated", "galpi note list --stale"),
        ),
        sort(
            "MESSAGE_REFERENCE",
            messages(sources, Purpose::Reference),
            ("reference message", "unread", "galpi inbox"),
        ),
        sort("BLOCKED", outlook.blocked.clone(), ("task", "blocked", "galpi task list --status blocked")),
    ];
    let in_use = sorts.iter().filter(|sort| sort.items.total > 0).count();
    let each = room.scale(if in_use > 3 { 1 } else { 3 });
    let mut items = Vec::new();
    for Sort { code, items: few, rest: (noun, predicate, command) } in sorts {
        // Counting a single one takes as much room as naming it.
        let named = few.first.len().min(if few.total == each + 1 { few.total } else { each });
        items.extend(few.first.into_iter().take(named));
        if few.total > named {
            let noun = format!("{} {noun}", if named > 0 { "more" } else { "older" });
            items.push(Attention {
                code: code.to_owned(),
                id: None,
                message: format!("{} {predicate}: {command}", count(few.total - named, &noun)),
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
    let item = |(_, entry): &(_, Entry)| {
        let from = entry.message().from.as_deref().unwrap_or("a person");
        Attention::about(
            code,
            entry.id(),
            format!("{label} from {from}, {}: “{}” (galpi inbox)", entry.id(), entry.title),
        )
    };
    sources.mailbox.with_purpose(purpose).map(item).collect()
}

/// For a person, what waits for them. For an agent, also what a person has answered.
fn approvals(sources: &Sources<'_>) -> Result<Few<Attention>> {
    let mut items = Vec::new();
    for task in sources
        .index
        .marked(Kind::Task, Mark::OpenWithMandate)?
        .iter()
        .filter(|task| task.task().status.is_open())
    {
        let (standing, id) = (Standing::of(sources.layout, task)?, task.shell_id());
        let (code, step) = match (standing.state, sources.caller.is_agent) {
            (State::Waiting | State::Voided, false) => {
                ("APPROVAL_WAITING", "Read it: galpi approvals".to_owned())
            }
            (State::Waiting | State::Voided, true) => ("APPROVAL_WAITING", String::new()),
            (State::Revised, true) => ("PROPOSAL_REVISED", standing.advice(task)),
            (State::Approved, true) if task.task().status == Status::Todo => {
                ("PROPOSAL_APPROVED", format!("Start it: galpi task start {id}"))
            }
            _ => continue,
        };
        items.push(Attention::about(
            code,
            task.id(),
            format!("{} {}. {step}", task.to_ref(), standing.describe(task).trim_end_matches('.')),
        ));
    }
    // What the caller can act on comes first.
    items.sort_by_key(|item| item.code == "APPROVAL_WAITING");
    Ok(items.into_iter().collect())
}

/// The notes that the summary shows come first.
fn outdated_notes(sources: &Sources<'_>, judge: &Judge<'_>, shown: &[Reminder]) -> Result<Few<Attention>> {
    let mut notes = sources.index.marked(Kind::Note, Mark::HasFiles)?;
    notes.sort_by_key(|note| {
        (shown.iter().all(|reminder| reminder.path != note.path), std::cmp::Reverse(note.modified))
    });
    judge.coverage.prepare(
        notes
            .iter()
            .filter_map(|note| note.as_note())
            .flat_map(|note| &note.files_seen)
            .map(|(pattern, _)| pattern),
    )?;
    let mut items = Vec::new();
    for note in &notes {
        let files = judge.coverage.outdated(note)?;
        if !files.is_empty() && Freshness::of(sources.index, &judge.coverage, note)?.superseded_by.is_empty()
        {
            let message = format!(
                "{} may be outdated: {} changed. If it still holds: galpi note confirm {}",
                note.to_ref(),
                some_of(&files, 2),
                note.shell_id()
            );
            items.push(Attention::about("STALE_NOTE", note.id(), message));
        }
    }
    Ok(items.into_iter().collect())
}

/// Names only recent work and what the tasks in hand build on. An old project mustn't nag.
fn stale_evidence(
    sources: &Sources<'_>,
    judge: &Judge<'_>,
    outlook: &Outlook,
    in_hand: &[InHand],
) -> Result<Few<Attention>> {
    judge.coverage.prepare(
        outlook.perishable.iter().flat_map(|group| &group.basis.files).map(|(pattern, _)| pattern),
    )?;
    let (mut total, mut recent) = (0, Vec::new());
    for group in &outlook.perishable {
        if judge.is_stale(&group.basis)? {
            total += group.tasks;
            recent.extend(
                group
                    .latest
                    .iter()
                    .filter(|(closed, _)| sources.now.timestamp().duration_since(*closed) <= RECENT),
            );
        }
    }
    recent.sort_unstable_by(|a, b| b.cmp(a));
    let mut suspects: Vec<Entry> = Vec::new();
    for task in in_hand.iter().filter(|_| total > 0) {
        suspects.extend(waits(sources.index, &task.entry)?.into_iter().filter_map(|wait| wait.task));
    }
    for (_, path) in recent.into_iter().take(4) {
        suspects.extend(sources.index.at_path(path)?);
    }
    let mut first: Vec<Attention> = Vec::new();
    for task in suspects {
        if first.len() < 4 && first.iter().all(|item| item.id.as_deref() != Some(task.id())) {
            let evidence = judge.of_task(&task)?;
            first.extend(evidence.stale.filter(|_| evidence.level == Level::Stale).map(|stale| {
                Attention::about(
                    "STALE_EVIDENCE",
                    task.id(),
                    format!(
                        "The evidence for {} is stale: {stale}. Renew it: galpi recheck {}",
                        task.to_ref(),
                        task.shell_id()
                    ),
                )
            }));
        }
    }
    Ok(Few { total: total.max(first.len()), first })
}
