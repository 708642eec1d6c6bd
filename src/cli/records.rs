//! `galpi set`, `edit`, `move` and `archive`, which change a record of any kind.

use super::context::{Context, Execute};
use super::screen::{Screen, capitalised, dim, id, line};
use crate::Result;
use crate::record::text::{clip, count};
use crate::workspace::records::{Archive, Changed, EditText, Move, Set};

const MAX_LISTED: usize = 100;

pub fn report_change(screen: &mut Screen, changed: &Changed) {
    let each = if changed.records.is_empty() { std::slice::from_ref(changed) } else { &changed.records };
    for one in each {
        headline(screen, one);
        screen.consequences(&one.now_ready, &one.remarks);
    }
}

/// A new record's file is named too.
pub fn report_added(screen: &mut Screen, added: &Changed) {
    headline(screen, added);
    line!(screen, dim(format!("  {}", added.record.path)));
    screen.consequences(&added.now_ready, &added.remarks);
}

fn headline(screen: &mut Screen, Changed { summary, record, .. }: &Changed) {
    line!(screen, capitalised(summary), " ", id(&record.id), "  ", clip(&record.title, 160));
}

pub const SET: &str = "Examples:
  galpi set T-7k3f importance=5 deadline=friday estimate=2h
  galpi set T-7k3f tags+=api depends_on-=T-9a2m
  galpi set N-4c8d pinned=true
  galpi set T-7k3f T-9a2m tags+=api     Several records: all are changed, or none
  galpi set T-7k3f deadline=            Remove a key";

impl Execute for Set {
    fn execute(self, context: &Context) -> Result<()> {
        context.bar.cancel_checks_on_signal();
        let set = super::words::with_ids_apart(self);
        context.reply(&context.workspace()?.here_or_personal(&set.id, |there| set.run(there))?, report_change)
    }
}

pub const EDIT: &str =
    "With neither option, the file opens in $VISUAL or $EDITOR. Both options keep a task's log.

Examples:
  galpi edit T-7k3f
  galpi edit N-4c8d --replace 'port 8080' 'port 9090'";

impl Execute for EditText {
    fn execute(self, context: &Context) -> Result<()> {
        let edit = Self { body: context.optional_text(self.body)?, ..self };
        context
            .reply(&context.workspace()?.here_or_personal(&edit.id, |there| edit.run(there))?, report_change)
    }
}

pub const ARCHIVE: &str =
    "They leave lists, resume and briefings, and rank last in search. Links and evidence still hold.

Examples:
  galpi archive N-4c8d T-7k3f
  galpi archive --done --before -30d --dry-run
  galpi archive --undo N-4c8d";

impl Execute for Archive {
    fn execute(self, context: &Context) -> Result<()> {
        let first = self.id.first().map_or("", String::as_str);
        context.reply(
            &context.workspace()?.here_or_personal(first, |there| self.run(there))?,
            |screen, archived| {
                let verb = match (archived.dry_run, archived.undo) {
                    (false, false) => "Archived",
                    (false, true) => "Brought back",
                    (true, false) => "Would archive",
                    (true, true) => "Would bring back",
                };
                for record in archived.records.iter().take(MAX_LISTED) {
                    line!(screen, verb, " ", id(&record.id), "  ", clip(&record.title, 160));
                }
                if archived.total > MAX_LISTED {
                    line!(
                        screen,
                        dim(format!("… and {} more; --json lists all", archived.total - MAX_LISTED))
                    );
                } else if archived.total == 0 && archived.remarks.is_empty() {
                    line!(screen, "No closed task fits.");
                }
                screen.consequences(&[], &archived.remarks);
            },
        )
    }
}

pub const MOVE: &str =
    "Examples:\n  galpi move N-4c8d notes/ops/deploy.md\n  galpi move 'Old name' notes/archive/";

impl Execute for Move {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, |screen, moved| {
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
            if !moved.left.is_empty() {
                line!(screen, format!("Left {} to correct by hand:", count(moved.left.len(), "link")));
            }
            for left in moved.left.iter().take(MAX_LISTED) {
                line!(
                    screen,
                    format!("  {}:{}: `{}`: {}", left.path, left.line, clip(&left.target, 120), left.reason)
                );
            }
            if moved.left.len() > MAX_LISTED {
                line!(screen, dim(format!("  … and {} more", moved.left.len() - MAX_LISTED)));
            }
        })
    }
}
