//! `galpi set`, `edit` and `move`, which change a record of any kind.

use clap::Args;

use super::context::Context;
use super::screen::{Screen, capitalised, dim, id, line};
use super::tasks::Target;
use crate::Result;
use crate::record::text::{clip, count};
use crate::workspace::{Changed, Edit};

pub fn report_change(screen: &mut Screen, changed: &Changed) {
    let record = &changed.record;
    line!(
        screen,
        format!("{} ", capitalised(&changed.summary)),
        id(&record.id),
        format!("  {}", clip(&record.title, 160))
    );
    if changed.summary == "added" {
        line!(screen, dim(format!("  {}", record.path)));
    }
    screen.consequences(&changed.now_ready, &changed.remarks);
}

#[derive(Args)]
#[command(after_help = "Examples:
  galpi set T-7k3f importance=5 deadline=friday estimate=2h
  galpi set T-7k3f tags+=api depends_on-=T-9a2m
  galpi set N-4c8d pinned=true
  galpi set T-7k3f deadline=            Remove a key")]
pub struct Set {
    #[command(flatten)]
    record: Target,
    /// KEY=VALUE sets, KEY+=VALUE adds to a list, KEY-=VALUE takes from one
    #[arg(required = true, value_name = "ASSIGNMENT")]
    assignments: Vec<String>,
}

impl Set {
    pub fn run(self, context: &Context) -> Result<()> {
        context.bar.cancel_checks_on_signal();
        context.reply(&context.workspace()?.set(&self.record.id, &self.assignments)?, report_change)
    }
}

#[derive(Args)]
#[command(
    after_help = "With neither option, the file opens in $VISUAL or $EDITOR. Both options keep a task's log.

Examples:
  galpi edit T-7k3f
  galpi edit N-4c8d --replace 'port 8080' 'port 9090'"
)]
pub struct EditText {
    #[command(flatten)]
    record: Target,
    /// Replace the one place in the body where OLD stands
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true, conflicts_with = "body", action = clap::ArgAction::Set)]
    replace: Option<Vec<String>>,
    /// Replace the whole body; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
}

impl EditText {
    pub fn run(self, context: &Context) -> Result<()> {
        let (workspace, name) = (context.workspace()?, &self.record.id);
        let changed = match (self.replace.as_deref(), self.body) {
            (Some([old, new]), _) => {
                workspace.edit(name, &Edit::Replace { old: old.clone(), new: new.clone() })
            }
            (_, Some(body)) => workspace.edit(name, &Edit::Body(context.text(body)?)),
            _ => workspace.edit_in_editor(name),
        };
        context.reply(&changed?, report_change)
    }
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  galpi move N-4c8d notes/ops/deploy.md\n  galpi move 'Old name' notes/archive/"
)]
pub struct Move {
    #[command(flatten)]
    record: Target,
    /// The new path, a folder, or a new name in the same folder
    path: String,
}

impl Move {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.move_record(&self.record.id, &self.path)?, |screen, moved| {
            line!(screen, format!("Moved {} to ", moved.from), id(&moved.record.path));
            if !moved.rewritten.is_empty() {
                line!(
                    screen,
                    format!(
                        "Rewrote links in {}: {}",
                        count(moved.rewritten.len(), "record"),
                        crate::record::text::some_of(&moved.rewritten, 10)
                    )
                );
            }
        })
    }
}
