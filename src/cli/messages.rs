//! `galpi send`, `inbox`, `ack` and `dispatch`.

use std::time::Duration;

use clap::Args;

use super::context::{Context, Paging};
use super::screen::{Screen, bad, dim, good, id, line, warn, zone};
use crate::inbox::Letter;
use crate::inbox::runs::Outcome;
use crate::record::When;
use crate::record::message::Purpose;
use crate::record::text::count;
use crate::record::time::parse_duration;
use crate::workspace::{DispatchEvent, DispatchRequest, NewMessage};
use crate::{Result, Workspace};

#[derive(Args)]
#[command(
    after_help = "Work wakes its reader. Reference wakes nobody, and is read with the next run. The wording never decides.

Examples:
  galpi send --to reviewer 'Please review T-7k3f' --task T-7k3f
  galpi send --to planner --purpose reference 'The tests pass on main'"
)]
pub struct Send {
    /// The agent or person
    #[arg(long, value_name = "NAME")]
    to: String,
    /// The message; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// work or reference
    #[arg(long, default_value = "work", value_parser = Purpose::parse)]
    purpose: Purpose,
    /// The task that it is about
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// The message that it answers
    #[arg(long, value_name = "ID")]
    reply_to: Option<String>,
}

impl Send {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { to, text, purpose, task, reply_to } = self;
        context.reply(
            &context.workspace()?.send(&NewMessage {
                to,
                text: context.text(text)?,
                purpose,
                task,
                reply_to,
            })?,
            |screen, sent| {
                line!(
                    screen,
                    "Sent ",
                    id(&sent.changed.record.id),
                    format!(" to {} as {}.", sent.to, sent.purpose)
                );
                screen.consequences(&[], &sent.changed.remarks);
            },
        )
    }
}

#[derive(Args)]
#[command(
    after_help = "Reading marks nothing as handled; `galpi ack` does.\n\nExample:\n  galpi inbox --wait --timeout 5m"
)]
pub struct Inbox {
    /// Sleep until work is due
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 30s or 5m
    #[arg(long, value_name = "DURATION", requires = "wait", value_parser = |typed: &str| parse_duration(typed).map(|duration| duration.unsigned_abs()))]
    timeout: Option<Duration>,
    /// Look at someone else's inbox
    #[arg(long = "for", value_name = "NAME")]
    of: Option<String>,
    #[command(flatten)]
    paging: Paging<250>,
}

impl Inbox {
    pub fn run(self, context: &Context) -> Result<()> {
        let (workspace, of, page) = (context.workspace()?, self.of.as_deref(), self.paging.page());
        let inbox = if self.wait {
            workspace.wait_for_work(of, self.timeout.unwrap_or(Duration::MAX), page)
        } else {
            workspace.inbox(of, page)
        };
        context.reply(&inbox?, |screen, inbox| {
            inbox.messages.iter().for_each(|one| letter(screen, one));
            self.paging.footer(screen, inbox.messages.len(), inbox.total);
            screen.gap();
            let state = match (inbox.total, inbox.due_in) {
                (0, _) => return line!(screen, "No message is waiting."),
                (_, None) => "Only reference is waiting.".to_owned(),
                _ if inbox.due => "Work is due.".to_owned(),
                (_, Some(wait)) => {
                    format!("Work is due in {}.", count(wait.as_secs_f64().ceil() as usize, "second"))
                }
            };
            line!(screen, state, dim(" Mark what is handled: galpi ack ID…"));
        })
    }
}

fn letter(screen: &mut Screen, letter: &Letter) {
    let facts = [
        Some(When::Instant(letter.time).brief(zone())),
        letter.task.as_ref().map(|task| format!("about {task}")),
        letter.reply_to.as_ref().map(|earlier| format!("in reply to {earlier}")),
    ];
    let purpose = if letter.purpose == Purpose::Work { warn("work") } else { dim("reference") };
    screen.gap();
    line!(
        screen,
        id(&letter.id),
        "  ",
        purpose,
        format!(" from {}  ", letter.from),
        dim(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    );
    screen.block("  ", &letter.body);
}

#[derive(Args)]
pub struct Ack {
    /// The messages
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Ack {
    pub fn run(self, context: &Context) -> Result<()> {
        context.reply(&context.workspace()?.acknowledge(&self.ids)?, |screen, acknowledged| {
            line!(screen, acknowledged.summary())
        })
    }
}

#[derive(Args)]
#[command(
    after_help = "It runs the commands under [agents.NAME] in galpi.toml, with each agent's summary and messages on standard input. Stopping it stops them, and their messages stay unhandled."
)]
pub struct Dispatch {
    /// Handle what is due now, wait for those runs, and exit
    #[arg(long)]
    once: bool,
    /// Run failing agents now, without their backoff
    #[arg(long)]
    retry: bool,
}

impl Dispatch {
    pub fn run(self, context: &Context) -> Result<()> {
        let is_quiet = context.is_json;
        let listener = |event: DispatchEvent<'_>| {
            let mut screen = Screen::new(anstream::AutoStream::choice(&std::io::stdout()));
            match event {
                _ if is_quiet => {}
                DispatchEvent::Started(run) => line!(
                    screen,
                    "Started ",
                    id(&run.agent),
                    format!(
                        " for {:?}, with {} work and {} reference.",
                        run.cause,
                        run.work.len(),
                        run.reference.len()
                    )
                    .to_lowercase()
                ),
                DispatchEvent::Finished(run) => {
                    let is_good = run.result == Outcome::Succeeded;
                    line!(
                        screen,
                        id(&run.agent),
                        " ",
                        if is_good { good } else { bad }(run.describe_result()),
                        dim(format!(" after {:.1} s", run.duration_ms as f64 / 1000.0))
                    );
                    screen.block("  ", if is_good { "" } else { &run.output });
                }
                DispatchEvent::Trouble(agent, why) => line!(screen, id(agent), " ", warn(why)),
            }
            let _ = Context::print(screen.into_text().as_bytes());
        };
        let dispatched = Workspace::dispatch(
            &context.options,
            DispatchRequest { once: self.once, retry: self.retry },
            &listener,
        )?;
        context.reply(&dispatched, |screen, dispatched| {
            dispatched.held.iter().for_each(|(agent, why)| line!(screen, id(agent), " ", warn(why)));
            if dispatched.runs.is_empty() && dispatched.held.is_empty() {
                line!(screen, "Nothing is due.");
            }
        })
    }
}
