//! The tools. None approves anything, and none takes a command line.

use std::sync::LazyLock;

use super::action::Action;
use super::combined::{InboxAfterAck, Nothing, PlanOrVerdict, ShowWithLinks};
use super::tool::{Choice, Tool};
use crate::workspace::Target;
use crate::workspace::activity::LogRequest;
use crate::workspace::checkpoints::{Checkpoint, Done, HistoryRequest, Recheck, Stage, Unstage, status};
use crate::workspace::messages::NewMessage;
use crate::workspace::notes::{Append, Confirm, NewNote, NoteQuery, Promote};
use crate::workspace::records::{Archive, ContextRequest, EditText, Search, Set};
use crate::workspace::summary::{Medium, ResumeRequest};
use crate::workspace::tasks::{
    Block, DropTask, Log, NewCriterion, NewPlan, NewTask, NextRequest, Propose, Start, TaskQuery, Ticks,
    Unblock, approvals,
};

/// In the order in which they are listed.
pub static TOOLS: LazyLock<[Tool; 12]> = LazyLock::new(|| {
    [
        resume(),
        search(),
        show(),
        context(),
        list(),
        plan(),
        task(),
        note(),
        checkpoint(),
        propose(),
        send(),
        inbox(),
    ]
});

fn reading(name: &'static str, description: &'static str, actions: Vec<Action>) -> Tool {
    Tool { name, description, is_read_only: true, choice: Choice::None, actions, notes: &[] }
}

fn writing(name: &'static str, description: &'static str, actions: Vec<Action>) -> Tool {
    let choice = if actions.len() > 1 { Choice::Required("action") } else { Choice::None };
    Tool { is_read_only: false, choice, ..reading(name, description, actions) }
}

fn resume() -> Tool {
    let action = Action::new("", "resume", |request: &ResumeRequest, workspace| {
        request.run(&workspace.read(), Medium::Json)
    });
    reading("resume", "Where things stand, and the next step. Call it first.", vec![action])
}

fn search() -> Tool {
    let action = Action::paged("", "search", 10, |search: &Search, workspace, page| {
        search.find(&workspace.read(), page)
    });
    let description = "Search all records by words or a question, in any language.";
    let notes = &[("query", "May hold \"a phrase\", -word, prefix*, status: task: path: since: until:")];
    Tool { notes, ..reading("search", description, vec![action]) }
}

fn show() -> Tool {
    let description = "Read a record. ID#Heading or lines (20:40) gives a part.";
    reading("show", description, vec![Action::new("", "show", ShowWithLinks::run)])
}

fn context() -> Tool {
    let action = Action::paged("", "context", 10, |request: &ContextRequest, workspace, page| {
        request.run(&workspace.read(), page)
    });
    reading(
        "context",
        "What to know before touching a file or folder. PATH:LINE says why a line is so.",
        vec![action],
    )
}

fn list() -> Tool {
    let actions = vec![
        Action::paged("tasks", "task list", 20, |query: &TaskQuery, workspace, page| {
            query.run(&workspace.read(), page)
        }),
        Action::new("next", "next", NextRequest::run),
        Action::paged("notes", "note list", 20, |query: &NoteQuery, workspace, page| {
            query.run(&workspace.read(), page)
        }),
        Action::new("staged", "status", |_: &Nothing, workspace| status(&workspace.read())),
        Action::paged("history", "history", 20, |request: &HistoryRequest, workspace, page| {
            request.run(&workspace.read(), page)
        }),
        Action::paged("log", "log", 30, |request: &LogRequest, workspace, page| {
            request.run(&workspace.read(), page)
        }),
        Action::paged("approvals", "approvals", 20, |_: &Nothing, workspace, page| {
            approvals(&workspace.read(), page)
        }),
    ];
    let description = "List open tasks (default), the best one to take, notes, what is staged, checkpoints, what \
                       happened (log; since: -7d) or waiting proposals.";
    Tool { choice: Choice::Optional("what"), ..reading("list", description, actions) }
}

fn plan() -> Tool {
    let description =
        "Order the open tasks, with times. With validate (ids in your order), judge that order.";
    reading("plan", description, vec![Action::paged("", "plan", 30, PlanOrVerdict::run)])
}

fn task() -> Tool {
    let actions = vec![
        Action::new("add", "task add", NewTask::run),
        Action::new("add", "task add --from", NewPlan::run),
        Action::new("start", "task start", Start::run),
        Action::new("start", "next --start", |_: &Nothing, workspace| {
            NextRequest { start: true }.run(workspace)
        }),
        Action::new("log", "task log", Log::run),
        Action::new("criterion", "task criterion", NewCriterion::run),
        Action::new("tick", "task tick", Ticks::tick),
        Action::new("untick", "task untick", Ticks::untick),
        Action::new("block", "task block", Block::run),
        Action::new("unblock", "task unblock", Unblock::run),
        Action::new("release", "task release", Target::release),
        Action::new("drop", "task drop", DropTask::run),
        Action::new("reopen", "task reopen", Target::reopen),
        Action::new("restore", "task restore", Target::restore),
        Action::new("set", "set", Set::run),
        Action::new("edit", "edit", EditText::run),
        Action::new("archive", "archive", Archive::run),
    ];
    let description = "Work on a task (id), or several (ids). add: title, leverage, tier. start: no id takes the \
                       best. log, criterion, block, drop: text. tick: numbers. edit: replace or body.";
    let notes = &[
        (
            "leverage",
            "Other problems that vanish with it: 1 surface, 2 local, 3 one or two, 4 several, 5 a class",
        ),
        ("tier", "1 docs, 2 existing pattern, 3 structure, 4 direction. 3, 4 or none needs approval"),
        ("estimate", "Such as 90m"),
        ("tasks", "A plan: each as for add. They may name each other's titles"),
        ("checks", "Names from galpi.toml"),
        ("handoff", "The log entry says where work stopped"),
        ("set", "KEY=VALUE, KEY+=VALUE, KEY-=VALUE"),
        ("replace", "[old, new]"),
    ];
    Tool { notes, ..writing("task", description, actions) }
}

fn note() -> Tool {
    let actions = vec![
        Action::new("add", "note add", NewNote::run),
        Action::new("append", "note append", Append::run),
        Action::new("promote", "note promote", Promote::run),
        Action::new("confirm", "note confirm", Confirm::run),
        Action::new("set", "set", Set::run),
        Action::new("edit", "edit", EditText::run),
        Action::new("archive", "archive", Archive::run),
    ];
    let description = "Keep what will be needed again. add: title, body. append: id, body. promote: origin (a task), \
                       number (its log entry). confirm: id, if it holds after its files changed. set, edit: as \
                       for a task.";
    let notes = &[("personal", "Only if asked: for all their projects")];
    Tool { notes, ..writing("note", description, actions) }
}

fn checkpoint() -> Tool {
    let actions = vec![
        Action::new("done", "done", Done::run),
        Action::new("stage", "stage", Stage::run),
        Action::new("unstage", "unstage", Unstage::run),
        Action::new("checkpoint", "checkpoint", Checkpoint::run),
        Action::new("recheck", "recheck --stale", Recheck::run),
        Action::new("recheck", "recheck", Recheck::run),
    ];
    let description = "Close tasks on evidence. done: run the checks of ids and record it. Or stage, then \
                       checkpoint with a message. recheck renews stale evidence. keepOpen records progress.";
    let notes = &[
        ("provenance", "The rule, note or request followed"),
        ("impact", "The leverage as it turned out; say because if it differs"),
        ("attest", "What you saw, for a task with no check"),
        ("cwd", "Your folder, if you moved to a git worktree"),
    ];
    Tool { notes, ..writing("checkpoint", description, actions) }
}

fn propose() -> Tool {
    let description = "Ask a person to decide a task. Tier 3: two or three options, and recommend (from 1). \
                       Tier 4: a one-sentence summary alone.";
    writing("propose", description, vec![Action::new("", "propose", Propose::run)])
}

fn send() -> Tool {
    let description = "Message an agent or person. work (default) wakes them; send results as reference.";
    writing("send", description, vec![Action::new("", "send", NewMessage::run)])
}

fn inbox() -> Tool {
    let description = "Your unhandled messages, after marking those in ack as handled.";
    writing("inbox", description, vec![Action::paged("", "inbox", 20, InboxAfterAck::run)])
}
