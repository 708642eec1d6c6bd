//! `galpi task …`

use clap::{Args, Subcommand};

use super::context::{Context, Paging};
use super::records::report_change;
use super::screen::{self, Screen, dim, id, line, zone};
use crate::Result;
use crate::record::actor::bare_name;
use crate::record::text::{clip, some_of};
use crate::record::{Status, When};
use crate::workspace::{NewTask, TaskQuery, TaskSummary, Transition};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a task
    Add(Box<Add>),
    /// List tasks; the open ones unless told otherwise
    List(List),
    /// Take a task and make it active
    #[command(
        after_help = "Examples:\n  galpi task start T-7k3f\n  galpi task start 'Fix the login redirect'"
    )]
    Start {
        /// An id, a unique prefix of one, a path or a title
        id: String,
        /// Take it even if someone else holds it
        #[arg(long)]
        take: bool,
    },
    /// Give up an active task, so that another can take it
    Release(Target),
    /// Add a dated, signed entry to a task's log
    #[command(
        after_help = "Examples:\n  galpi task log T-7k3f 'The redirect loses the query string'\n  galpi task log T-7k3f --handoff 'Stopped at the test; the fixture needs a session'"
    )]
    Log {
        #[command(flatten)]
        task: Target,
        /// The entry; `-` reads standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Say where work stopped; resume shows the latest such entry
        #[arg(long)]
        handoff: bool,
    },
    /// Add an acceptance criterion
    Criterion {
        #[command(flatten)]
        task: Target,
        /// What must be true when the task is done
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Tick criteria, by their numbers
    Tick(Ticks),
    /// Untick criteria
    Untick(Ticks),
    /// Say that a task can't go on, and why
    Block {
        #[command(flatten)]
        task: Target,
        /// What it waits for
        reason: String,
    },
    /// Return a blocked task to todo
    Unblock(Target),
    /// Decide against a task; its file stays
    Drop {
        #[command(flatten)]
        task: Target,
        /// Why, for the log
        reason: Option<String>,
    },
    /// Return a done or dropped task to todo; its checkpoints stay
    Reopen(Target),
}

#[derive(Args)]
pub struct Target {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
}

#[derive(Args)]
pub struct Ticks {
    #[command(flatten)]
    task: Target,
    /// The numbers that `galpi show` gives the criteria
    #[arg(required = true, value_name = "N", value_delimiter = ',')]
    numbers: Vec<usize>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  galpi task add 'Fix the login redirect'
  galpi task add 'Rate limits' --criterion 'Returns 429' --check test --file src/limit.rs
  galpi task add '배포' --depends-on T-7k3f --deadline 내일 --estimate 90m")]
pub struct Add {
    /// What must be finished
    title: String,
    /// Use this id instead of a random one
    #[arg(long)]
    id: Option<String>,
    /// The description; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// An acceptance criterion; repeat for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,
    /// A task that must be done first; repeat for more
    #[arg(long, value_name = "ID")]
    depends_on: Vec<String>,
    /// The task that this is a part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// A label; repeat for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Who is to do it
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Such as 2027-03-01, '2027-03-01 18:00', tomorrow, 내일, friday or +3d
    #[arg(long, value_name = "DATE")]
    deadline: Option<String>,
    /// From 1 to 5 [default: 3]
    #[arg(long, value_name = "N")]
    importance: Option<String>,
    /// Such as 90m or 2h
    #[arg(long, value_name = "DURATION")]
    estimate: Option<String>,
    /// Who decides: 1 docs and typos, 2 routine work, 3 structure, 4 direction; an agent needs approval from 3
    #[arg(long, value_name = "N")]
    tier: Option<String>,
    /// How many other problems vanish with this one, from 1 to 5; an agent must give it
    #[arg(long, value_name = "N")]
    leverage: Option<String>,
    /// Why that leverage
    #[arg(long = "reason", visible_alias = "because", value_name = "TEXT")]
    leverage_reason: Option<String>,
    /// Another problem that vanishes with this one; repeat for more
    #[arg(long, value_name = "TEXT")]
    resolves: Vec<String>,
    /// A check from galpi.toml that must pass; repeat for more
    #[arg(long = "check", value_name = "NAME")]
    checks: Vec<String>,
    /// A file, folder or glob that the work concerns; repeat for more
    #[arg(long = "file", value_name = "PATTERN")]
    files: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "Examples:\n  galpi task list --ready\n  galpi task list --status done --tag api")]
pub struct List {
    /// Only tasks with this status; repeat for more
    #[arg(long = "status", value_name = "STATUS", value_delimiter = ',', value_parser = Status::parse_filter)]
    statuses: Vec<Status>,
    /// Only tasks with this tag; repeat to require more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only tasks that NAME holds
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Only tasks that can be started now, the best first
    #[arg(long)]
    ready: bool,
    /// Only tasks with a deadline, the earliest first
    #[arg(long)]
    due: bool,
    /// Done and dropped tasks too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    paging: Paging<50>,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = context.workspace()?;
        let changed = match self {
            Self::List(list) => return list.run(context),
            Self::Add(add) => workspace.add_task(&add.into_task(context)?),
            Self::Start { id, take } => workspace.transition(&id, &Transition::Start { take }),
            Self::Release(task) => workspace.transition(&task.id, &Transition::Release),
            Self::Log { task, text, handoff } => workspace.log(&task.id, &context.text(text)?, handoff),
            Self::Criterion { task, text } => workspace.add_criterion(&task.id, &context.text(text)?),
            Self::Tick(Ticks { task, numbers }) => workspace.tick(&task.id, &numbers, true),
            Self::Untick(Ticks { task, numbers }) => workspace.tick(&task.id, &numbers, false),
            Self::Block { task, reason } => {
                workspace.transition(&task.id, &Transition::Block { reason: context.text(reason)? })
            }
            Self::Unblock(task) => workspace.transition(&task.id, &Transition::Unblock),
            Self::Drop { task, reason } => {
                let reason = reason.map(|reason| context.text(reason)).transpose()?;
                workspace.transition(&task.id, &Transition::Drop { reason })
            }
            Self::Reopen(task) => workspace.transition(&task.id, &Transition::Reopen),
        };
        context.reply(&changed?, report_change)
    }
}

impl Add {
    fn into_task(self, context: &Context) -> Result<NewTask> {
        let Self {
            title,
            id,
            body,
            criteria,
            depends_on,
            parent,
            tags,
            assignee,
            deadline,
            importance,
            estimate,
            tier,
            leverage,
            leverage_reason,
            resolves,
            checks,
            files,
        } = self;
        let body = context.text(body.unwrap_or_default())?;
        Ok(NewTask {
            title,
            id,
            body,
            criteria,
            depends_on,
            parent,
            tags,
            assignee,
            deadline,
            importance,
            estimate,
            tier,
            leverage,
            leverage_reason,
            resolves,
            checks,
            files,
        })
    }
}

impl List {
    fn run(self, context: &Context) -> Result<()> {
        let Self { statuses, tags, assignee, ready, due, all, paging } = self;
        let list = context
            .workspace()?
            .list_tasks(&TaskQuery { statuses, tags, assignee, ready, due, all }, paging.page())?;
        context.reply(&list, |screen, list| {
            if list.total == 0 {
                line!(
                    screen,
                    if ready {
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
            task.assignee
                .as_deref()
                .filter(|_| task.status.is_open())
                .map(|name| format!("@{}", bare_name(name))),
            task.deadline
                .as_deref()
                .and_then(|written| When::parse(written).ok())
                .filter(|_| task.status.is_open())
                .map(|when| format!("due {}", when.brief(zone()))),
            (task.importance != crate::record::task::DEFAULT_IMPORTANCE)
                .then(|| format!("importance {}", task.importance)),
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
