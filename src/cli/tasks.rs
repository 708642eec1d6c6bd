//! `galpi task …`

use clap::Subcommand;

use super::context::{Context, Execute, Paged};
use super::records::{report_added, report_change};
use super::screen::{self, Screen, dim, id, line, zone};
use crate::Result;
use crate::record::task::DEFAULT_IMPORTANCE;
use crate::record::text::{clip, some_of};
use crate::record::{Status, When};
use crate::workspace::Target;
use crate::workspace::tasks::{
    Block, DropTask, Log, NewCriterion, NewTask, Start, TaskQuery, TaskSummary, Ticks, Unblock,
};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a task
    #[command(after_help = ADD)]
    Add(Box<NewTask>),
    /// List tasks; the open ones unless told otherwise
    #[command(after_help = LIST)]
    List(Paged<TaskQuery, 50>),
    /// Take a task and make it active
    #[command(after_help = START)]
    Start(Start),
    /// Give up an active task, so that another can take it
    Release(Target),
    /// Add a dated, signed entry to a task's log
    #[command(after_help = LOG)]
    Log(Log),
    /// Add an acceptance criterion
    Criterion(NewCriterion),
    /// Tick criteria, by their numbers
    Tick(Ticks),
    /// Untick criteria
    Untick(Ticks),
    /// Say that a task can't go on, and why
    Block(Block),
    /// Return a blocked task to todo
    Unblock(Unblock),
    /// Decide against a task; its file stays
    Drop(DropTask),
    /// Return a done or dropped task to todo; its checkpoints stay
    Reopen(Target),
    /// Bring back a closed task that an old copy was saved over, with its log
    Restore(Target),
}

const START: &str = "Examples:\n  galpi task start T-7k3f\n  galpi task start 'Fix the login redirect'";

const LOG: &str = "Examples:
  galpi task log T-7k3f 'The redirect loses the query string'
  galpi task log T-7k3f --handoff 'Stopped at the test; the fixture needs a session'";

const ADD: &str = "Examples:
  galpi task add 'Fix the login redirect'
  galpi task add 'Rate limits' --criterion 'Returns 429' --check test --file src/limit.rs
  galpi task add '배포' --depends-on T-7k3f --deadline 내일 --estimate 90m";

const LIST: &str = "Examples:\n  galpi task list --ready\n  galpi task list --status done --tag api";

impl Execute for Command {
    fn execute(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let changed = match self {
            Self::List(list) => return list.execute(context),
            Self::Add(add) => {
                let new = NewTask { body: context.optional_text(add.body)?, ..*add };
                return context.reply(&new.run(workspace)?, report_added);
            }
            Self::Start(start) => {
                return context.reply(&start.run(workspace)?, |screen, started| {
                    report_change(screen, &started.changed);
                    screen.outset(&started.outset);
                });
            }
            Self::Release(task) => task.release(workspace),
            Self::Log(log) => Log { text: context.text(log.text)?, ..log }.run(workspace),
            Self::Criterion(new) => NewCriterion { text: context.text(new.text)?, ..new }.run(workspace),
            Self::Tick(ticks) => ticks.tick(workspace),
            Self::Untick(ticks) => ticks.untick(workspace),
            Self::Block(block) => Block { text: context.text(block.text)?, ..block }.run(workspace),
            Self::Unblock(task) => Unblock { text: context.optional_text(task.text)?, ..task }.run(workspace),
            Self::Drop(drop) => DropTask { text: context.optional_text(drop.text)?, ..drop }.run(workspace),
            Self::Reopen(task) => task.reopen(workspace),
            Self::Restore(task) => task.restore(workspace),
        };
        context.reply(&changed?, report_change)
    }
}

impl Execute for Paged<TaskQuery, 50> {
    fn execute(self, context: &Context) -> Result<()> {
        let Self { request, paging } = self;
        let list = request.run(&context.read()?, paging.page())?;
        context.reply(&list, |screen, list| {
            if list.total == 0 {
                line!(
                    screen,
                    if request.ready {
                        "No task is ready."
                    } else {
                        "No tasks to list. Add one with `galpi task add TITLE`; `--all` includes closed ones."
                    }
                );
            }
            table(screen, "", &list.tasks);
            paging.footer(screen, list.tasks.len(), list.total);
        })?;
        context.aside(|screen| screen.problems(&list.problems[..list.problems.len().min(5)]));
        Ok(())
    }
}

pub fn table(screen: &mut Screen, indent: &str, tasks: &[TaskSummary]) {
    let row = |task: &TaskSummary| {
        let facts = [
            task.assignee.as_ref().filter(|_| task.status.is_open()).map(|name| format!("@{}", name.bare())),
            task.readiness.held_elsewhere.as_ref().map(|claim| format!("it {claim}")),
            task.deadline
                .as_deref()
                .and_then(|written| When::parse(written).ok())
                .filter(|_| task.status.is_open())
                .map(|when| format!("due {}", when.brief(zone()))),
            task.not_before
                .as_deref()
                .and_then(|written| When::parse(written).ok())
                .filter(|_| task.status == Status::Todo && !task.readiness.ready)
                .map(|when| format!("not before {}", when.brief(zone()))),
            (task.importance != DEFAULT_IMPORTANCE).then(|| format!("importance {}", task.importance)),
            (!task.waiting_on.is_empty()).then(|| format!("waits for {}", some_of(&task.waiting_on, 2))),
            task.blocked_reason.as_deref().map(|reason| clip(reason, 80).into_owned()),
            task.evidence.map(|level| level.to_string()),
            (!task.tags.is_empty()).then(|| format!("#{}", task.tags.join(" #"))),
        ];
        vec![
            id(&task.record.id),
            screen::status(task.status),
            clip(&task.record.title, 160).into(),
            dim(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        ]
    };
    screen.table(indent, tasks.iter().map(row));
}
