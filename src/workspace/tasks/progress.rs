//! Recording progress on a task: its log and its criteria.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::report_change;
use crate::hint::{call, hint};
use crate::record::hidden_gates::HIDDEN_GATE;
use crate::record::text::{count, some_of};
use crate::record::{Record, Task};
use crate::workspace::access::Draft;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Log {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// The entry; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Say where work stopped; resume shows the latest such entry
    #[arg(long)]
    #[serde(default)]
    pub handoff: bool,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

impl Log {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        require_text(&self.text, "a log entry")?;
        let session = workspace.write()?;
        let kind = self.handoff.then_some("handoff");
        let tasks = session.reader.named_tasks(&self.id, &self.ids)?;
        let tasks = session.update_all(&tasks, |draft| draft.log(workspace, kind, &self.text))?;
        let summary = if self.handoff { "logged a handoff on" } else { "logged on" };
        Changed::of_each(tasks.iter().map(|task| Ok(Changed::of_task(task, summary))))
    }
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct NewCriterion {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// What must be true when the task is done
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Further records, after `id`
    #[arg(hide = true)]
    #[serde(default)]
    pub ids: Vec<String>,
}

impl NewCriterion {
    pub fn run(&self, workspace: &Workspace) -> Result<Changed> {
        require_text(&self.text, "a criterion")?;
        let session = workspace.write()?;
        let (before, mut numbers) =
            (session.reader.named_tasks(&self.id, &self.ids)?, foldhash::HashMap::default());
        let after = session.update_all(&before, |draft| {
            // Making room for it would close the block, over the boxes that it hides.
            if let Some(hidden) = draft.before.problems.iter().find(|problem| problem.code == HIDDEN_GATE) {
                return Err(hidden.clone().into());
            }
            draft.set_body(&draft.task_body().with_criterion(&self.text))?;
            numbers.insert(draft.before.path.clone(), draft.task_body().criteria().len());
            Ok(())
        })?;
        Changed::of_each(before.iter().zip(&after).map(|(before, task)| {
            report_change(
                &session.reader,
                before,
                task,
                &format!("added criterion {} to", numbers[&task.path]),
            )
        }))
    }
}

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
pub struct Ticks {
    /// An id, a unique prefix of one, a path or a title; or several
    pub id: String,
    /// The numbers that `galpi show` gives the criteria
    #[arg(required = true, value_name = "N", value_delimiter = ',')]
    pub numbers: Vec<usize>,
    /// Further records, after `id`
    #[arg(skip)]
    #[serde(default)]
    pub ids: Vec<String>,
}

impl Ticks {
    pub fn tick(&self, workspace: &Workspace) -> Result<Changed> {
        self.mark(workspace, true)
    }

    pub fn untick(&self, workspace: &Workspace) -> Result<Changed> {
        self.mark(workspace, false)
    }

    fn mark(&self, workspace: &Workspace, ticked: bool) -> Result<Changed> {
        let session = workspace.write()?;
        let tasks = session.reader.named_tasks(&self.id, &self.ids)?;
        let tasks = session.update_all(&tasks, |draft| mark_criteria(draft, &self.numbers, ticked))?;
        Changed::of_each(tasks.iter().map(|task| Ok(self.report(workspace, task, ticked))))
    }

    fn report(&self, workspace: &Workspace, task: &Record<Task>, ticked: bool) -> Changed {
        let numbers: Vec<String> = self.numbers.iter().map(usize::to_string).collect();
        let verb = if ticked { "ticked" } else { "unticked" };
        let mut changed = Changed::of_task(task, format!("{verb} {} of", numbers.join(", ")));
        if task.detail.open_criteria > 0 {
            changed.remarks.push(format!("{} still open.", count(task.detail.open_criteria, "criterion")));
        } else if task.detail.status.is_open() {
            let close = hint!("Every criterion is ticked. Close it: {}", call!("done {}", task.id()));
            changed.remarks.push(workspace.say(close));
        }
        changed
    }
}

pub fn mark_criteria(draft: &mut Draft<Task>, numbers: &[usize], ticked: bool) -> Result<()> {
    for &number in numbers {
        let body = draft.task_body().with_tick(number, ticked);
        draft.set_body(&body.ok_or_else(|| no_such_criterion(draft, number))?)?;
    }
    Ok(())
}

fn no_such_criterion(draft: &Draft<Task>, number: usize) -> Error {
    let (id, criteria) = (draft.before.id(), draft.task_body().criteria());
    let all: Vec<String> =
        criteria.iter().map(|criterion| format!("{}. {}", criterion.number, criterion.text)).collect();
    let hint = if all.is_empty() {
        hint!("It has none. Add one with `{}`.", call!("task criterion {} TEXT", id))
    } else {
        hint!("It has: {}", some_of(&all, 10))
    };
    Error::usage("NO_SUCH_CRITERION", format!("{id} has no criterion {number}")).hint(hint)
}
