//! `galpi task …`

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::context::{Context, Execute, Paged};
use super::records::{report_added, report_change};
use super::screen::{self, Screen, dim, id, line, zone};
use super::words::{TickWords, Words};
use crate::Result;
use crate::record::task::DEFAULT_IMPORTANCE;
use crate::record::text::{clip, some_of};
use crate::record::{Status, When};
use crate::workspace::Target;
use crate::workspace::tasks::{
    Block, DropTask, Log, NewCriterion, NewPlan, NewTask, Start, TaskQuery, TaskSummary, Unblock,
};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a task, or a whole plan
    #[command(after_help = ADD)]
    Add(Box<Add>),
    /// List tasks; the open ones unless told otherwise
    #[command(after_help = LIST)]
    List(Paged<TaskQuery, 50>),
    /// Take a task and make it active
    #[command(after_help = START, override_usage = usage("start", ""))]
    Start(Start),
    /// Give up an active task, so that another can take it
    #[command(override_usage = usage("release", ""))]
    Release(Target),
    /// Add a dated, signed entry to a task's log
    #[command(after_help = LOG, override_usage = usage("log", " <TEXT>"))]
    Log(Log),
    /// Add an acceptance criterion
    #[command(override_usage = usage("criterion", " <TEXT>"))]
    Criterion(NewCriterion),
    /// Tick criteria, by their numbers
    #[command(override_usage = usage("tick", " <N>..."))]
    Tick(TickWords),
    /// Untick criteria
    #[command(override_usage = usage("untick", " <N>..."))]
    Untick(TickWords),
    /// Say that a task can't go on, and why
    #[command(override_usage = usage("block", " <REASON>"))]
    Block(Block),
    /// Return a blocked task to todo
    #[command(override_usage = usage("unblock", " [ANSWER]"))]
    Unblock(Unblock),
    /// Decide against a task; its file stays
    #[command(override_usage = usage("drop", " [REASON]"))]
    Drop(DropTask),
    /// Return a done or dropped task to todo; its checkpoints stay
    #[command(override_usage = usage("reopen", ""))]
    Reopen(Target),
    /// Bring back a closed task that an old copy was saved over, with its log
    #[command(override_usage = usage("restore", ""))]
    Restore(Target),
}

fn usage(verb: &str, after_ids: &str) -> String {
    format!("galpi task {verb} [OPTIONS] <ID>...{after_ids}")
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    task: Option<NewTask>,
    /// Add all the tasks that a YAML or JSON file lists, or none; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "NewTask")]
    from: Option<PathBuf>,
}

const START: &str = "Examples:\n  galpi task start T-7k3f\n  galpi task start 'Fix the login redirect'";

const LOG: &str = "Examples:
  galpi task log T-7k3f 'The redirect loses the query string'
  galpi task log T-7k3f --handoff 'Stopped at the test; the fixture needs a session'";

const ADD: &str = "Examples:
  galpi task add 'Fix the login redirect'
  galpi task add 'Rate limits' --criterion 'Returns 429' --check test --file src/limit.rs
  galpi task add '배포' --depends-on T-7k3f --deadline 내일 --estimate 90m
  galpi task add 'Water the plants' --repeat mon,thu
  galpi task add --from plan.yaml

A plan lists tasks with these options as keys. They name each other by `key`, id or title:
  - {title: Design the menu, key: design, estimate: 2h}
  - {title: Print the menu, depends_on: [design], criteria: [Fits on one page]}";

const LIST: &str = "Examples:\n  galpi task list --ready\n  galpi task list --status done --tag api";

impl Execute for Command {
    fn execute(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let mut words = Words::new(workspace);
        let changed = match self {
            Self::List(list) => return list.execute(context),
            Self::Add(add) => return add.execute(context),
            Self::Start(start) => {
                return context.reply(&start.run(workspace)?, |screen, started| {
                    report_change(screen, &started.changed);
                    screen.outset(&started.outset);
                });
            }
            Self::Release(task) => task.release(workspace),
            Self::Log(log) => {
                let (ids, text) = words.text_last(log.text, log.ids)?;
                Log { ids, text: context.text(text)?, ..log }.run(workspace)
            }
            Self::Criterion(new) => {
                let (ids, text) = words.text_last(new.text, new.ids)?;
                NewCriterion { ids, text: context.text(text)?, ..new }.run(workspace)
            }
            Self::Tick(words) => words.into_ticks()?.tick(workspace),
            Self::Untick(words) => words.into_ticks()?.untick(workspace),
            Self::Block(block) => {
                let (ids, text) = words.text_last(block.text, block.ids)?;
                Block { ids, text: context.text(text)?, ..block }.run(workspace)
            }
            Self::Unblock(task) => {
                let (ids, text) = words.optional_text_last(task.text, task.ids)?;
                Unblock { ids, text: context.optional_text(text)?, ..task }.run(workspace)
            }
            Self::Drop(drop) => {
                let (ids, text) = words.optional_text_last(drop.text, drop.ids)?;
                DropTask { ids, text: context.optional_text(text)?, ..drop }.run(workspace)
            }
            Self::Reopen(task) => task.reopen(workspace),
            Self::Restore(task) => task.restore(workspace),
        };
        let mut changed = changed?;
        changed.remarks.extend(words.doubt);
        context.reply(&changed, report_change)
    }
}

impl Execute for Add {
    fn execute(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let Some(file) = &self.from else {
            let task = self.task.unwrap_or_default();
            let new = NewTask { body: context.optional_text(task.body)?, ..task };
            return context.reply(&new.run(workspace)?, report_added);
        };
        context.reply(&NewPlan::parse(&context.text_file(file)?)?.run(workspace)?, |screen, plan| {
            plan.tasks.iter().for_each(|task| report_change(screen, &task.changed));
        })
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
            task.repeat.as_ref().filter(|_| task.status.is_open()).map(|rule| format!("repeats {rule}")),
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
