//! `galpi plan`, `next`, `graph` and `schema`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::context::{Context, Execute, Paging};
use super::screen::{Screen, Span, bad, bold, dim, good, id, line};
use crate::Result;
use crate::hint::shell_word;
use crate::plan::reason::explain;
use crate::plan::{OrderedTask, Proposal, Reason, SCHEMA_NAMES};
use crate::record::text::{clip, count, some_of};
use crate::workspace::tasks::{GraphRequest, NextRequest, PlanRequest, Planning};

/// The rows of each list that a person is shown unless they ask for more.
const SHOWN: usize = 40;
const TIMELINE_WIDTH: i64 = 24;

#[derive(Args)]
#[command(
    after_help = "Dependencies come first, then a person's override, deadlines, importance, leverage and the shorter estimate. A missed deadline is reported with status 0; a cycle, an unknown dependency or an impossible proposed order with status 3.

Examples:
  galpi plan --workers 3
  galpi plan --input tasks.json --json
  galpi plan --prompt | some-model | galpi plan --validate -"
)]
pub struct Plan {
    /// Plan the tasks in this JSON file, with no workspace; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "calibrated")]
    input: Option<PathBuf>,
    /// Judge the order in this JSON file instead of making one; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    validate: Option<PathBuf>,
    /// Print a prompt that asks a model for an order
    #[arg(long, conflicts_with_all = ["workers", "limit"])]
    prompt: bool,
    #[command(flatten)]
    request: PlanRequest,
    /// List the first N tasks; 0 lists all [default: 40, and all in JSON]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Execute for Plan {
    fn execute(self, context: &Context) -> Result<()> {
        let planning = match &self.input {
            Some(file) => {
                Planning::from_input(&context.options, &file.to_string_lossy(), &context.file(file)?)?
            }
            None => self.request.planning(&context.read()?)?,
        };
        let workers = self.request.workers();
        if self.prompt {
            return context.reply(&serde_json::json!({"prompt": planning.prompt()?}), |screen, reply| {
                screen.block("", reply["prompt"].as_str().unwrap_or_default())
            });
        }
        let (mut plan, is_valid) = match &self.validate {
            Some(file) => {
                planning.validate(&Proposal::read(&file.to_string_lossy(), &context.file(file)?)?, workers)?
            }
            None => (planning.plan(workers)?, true),
        };
        context.note_defects(!is_valid);
        let limit = Some(self.limit.unwrap_or(if context.is_json { 0 } else { SHOWN }))
            .filter(|limit| *limit > 0)
            .unwrap_or(usize::MAX);
        plan.ordered_tasks.truncate(limit);
        let replied = context.reply(&plan, |screen, plan| {
            match (&self.validate, is_valid) {
                (Some(_), true) => line!(screen, good("This order can be carried out.")),
                (Some(_), false) => line!(screen, bad("This order can't be carried out.")),
                (None, _) if plan.total == 0 => line!(screen, "There is nothing to plan."),
                (None, _) => {}
            }
            draw(screen, plan, limit);
        });
        // Freeing many thousands of tasks one by one takes a noticeable share of the time.
        std::mem::forget((planning, plan));
        replied
    }
}

fn draw(screen: &mut Screen, plan: &crate::plan::Plan, limit: usize) {
    let more = |screen: &mut Screen, total: usize| {
        (total > limit).then(|| line!(screen, dim(format!("  … {} more: --limit 0 for all", total - limit))))
    };
    let end = plan.ordered_tasks.iter().map(|task| task.span.end).max().unwrap_or(0).max(1);
    let mut day = "";
    let row = |task| {
        let task: &OrderedTask = task;
        let (date, time) = (&task.start_at[..10], &task.start_at[11..16]);
        let until = if task.end_at.starts_with(date) {
            task.end_at[11..16].to_owned()
        } else {
            format!("{} {}", &task.end_at[5..10], &task.end_at[11..16])
        };
        let first = (task.span.start * TIMELINE_WIDTH / end).min(TIMELINE_WIDTH - 1);
        let width = (task.span.end * TIMELINE_WIDTH / end - first).max(1);
        let bar = format!(
            "{}{}{}",
            "·".repeat(first as usize),
            "█".repeat(width as usize),
            "·".repeat((TIMELINE_WIDTH - first - width) as usize)
        );
        let reasons = task.reason_codes.iter().copied().filter(|reason| reason.is_worth_saying());
        let mut why = explain(reasons, task.override_reason.as_deref());
        if let Some(time) = &task.not_before {
            let put_off = Reason::NotBefore.sentence();
            why = why.replace(put_off, &format!("{put_off} until {} {}", &time[..10], &time[11..16]));
        }
        vec![
            dim(format!("{}.", task.rank)),
            if std::mem::replace(&mut day, date) == date { Span::default() } else { date.into() },
            format!("{time}–{until}").into(),
            if task.minutes_late.is_some() { bad(bar) } else { bar.into() },
            if plan.workers > 1 { (&task.worker).into() } else { Span::default() },
            id(&task.id),
            clip(&task.title, 100).into(),
            dim(why),
        ]
    };
    screen.table("", plan.ordered_tasks.iter().map(row));
    more(screen, plan.total);
    plan.calibration
        .iter()
        .for_each(|ratio| line!(screen, dim(format!("Estimates are multiplied by {ratio}."))));
    if !plan.excluded_tasks.is_empty() {
        screen.heading("Left out");
        screen.table(
            "  ",
            plan.excluded_tasks.iter().take(limit).map(|task| {
                let causes = if task.caused_by.is_empty() {
                    String::new()
                } else {
                    format!(": {}", some_of(&task.caused_by, 4))
                };
                vec![
                    id(&task.id),
                    clip(&task.title, 100).into(),
                    task.due.as_ref().map_or_else(Span::default, |due| format!("due {due}").into()),
                    dim(explain(task.reason_codes.iter().copied(), task.blocked_reason.as_deref()) + &causes),
                ]
            }),
        );
        more(screen, plan.excluded_tasks.len());
    }
    if plan.requires_human_review {
        screen.heading(&format!("Needs a person: {}", count(plan.violations.len(), "violation")));
        plan.violations.iter().take(limit).for_each(|violation| {
            line!(screen, "  ", &violation.message, dim(format!(" [{}]", violation.code)))
        });
        more(screen, plan.violations.len());
    }
}

pub const NEXT: &str = "Example:\n  galpi next --start";

impl Execute for NextRequest {
    fn execute(self, context: &Context) -> Result<()> {
        let next = self.run(context.workspace()?)?;
        context.reply(&next, |screen, next| {
            let Some((task, title)) = next.id.as_ref().zip(next.title.as_ref()) else {
                return line!(screen, format!("Nothing is ready: {}.", next.reason));
            };
            line!(screen, if self.start { "Started " } else { "" }, id(task), "  ", bold(title));
            line!(screen, format!("  Why: {}.", next.reason));
            screen.consequences(&[], &next.remarks);
            screen.outset(&next.outset);
            if !self.start {
                line!(screen, dim(format!("  Take it: galpi task start {}", shell_word(task))));
            }
        })?;
        context.aside(|screen| screen.problems(&next.problems));
        Ok(())
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

#[derive(Args)]
#[command(
    after_help = "An arrow leads from a task to one that waits for it; a dashed one from a child to its parent.

Examples:
  galpi graph
  galpi graph T-7k3f --format dot | dot -Tsvg > graph.svg"
)]
pub struct Graph {
    #[command(flatten)]
    request: GraphRequest,
    /// The language to print
    #[arg(long, value_enum, default_value_t = Format::Mermaid)]
    format: Format,
    #[command(flatten)]
    paging: Paging<200>,
}

#[derive(serde::Serialize)]
struct Drawn {
    text: String,
    #[serde(flatten)]
    diagram: crate::plan::Diagram,
}

impl Execute for Graph {
    fn execute(self, context: &Context) -> Result<()> {
        let diagram = self.request.run(&context.read()?, self.paging.page())?;
        let text = match self.format {
            Format::Mermaid => diagram.to_mermaid(),
            Format::Dot => diagram.to_dot(),
        };
        context.reply(&Drawn { text, diagram }, |screen, drawn| screen.block("", &drawn.text))
    }
}

#[derive(Args)]
pub struct Schema {
    #[arg(help = format!("One of: {}", SCHEMA_NAMES.join(", ")))]
    name: String,
}

impl Execute for Schema {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&crate::plan::schema(&self.name)?, |screen, schema| {
            screen.block("", &format!("{schema:#}"))
        })
    }
}
