//! `galpi send`, `inbox`, `ack` and `dispatch`.

use std::time::Duration;

use clap::Args;

use super::context::{Context, Execute, Paging};
use super::screen::{Screen, bad, dim, good, id, line, warn, zone};
use crate::Result;
use crate::dispatch::{Dispatch, DispatchEvent};
use crate::inbox::FullMessage;
use crate::inbox::runs::Outcome;
use crate::record::When;
use crate::record::message::Purpose;
use crate::record::text::count;
use crate::record::time::parse_duration;
use crate::workspace::messages::{Ack, InboxRequest, NewMessage};

pub const SEND: &str =
    "Work wakes its reader. Reference wakes nobody, and is read with the next run. The wording never decides.

Examples:
  galpi send --to reviewer 'Please review T-7k3f' --task T-7k3f
  galpi send --to planner --purpose reference 'The tests pass on main'";

impl Execute for NewMessage {
    fn execute(self, context: &Context) -> Result<()> {
        let message = Self { text: context.text(self.text)?, ..self };
        context.reply(&message.run(context.workspace()?)?, |screen, sent| {
            line!(
                screen,
                "Sent ",
                id(&sent.changed.record.id),
                format!(" to {} as {}.", sent.to, sent.purpose)
            );
            screen.consequences(&[], &sent.changed.remarks);
        })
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
    #[command(flatten)]
    request: InboxRequest,
    #[command(flatten)]
    paging: Paging<250>,
}

impl Execute for Inbox {
    fn execute(self, context: &Context) -> Result<()> {
        let (workspace, page) = (context.workspace()?, self.paging.page());
        let inbox = if self.wait {
            self.request.wait(workspace, self.timeout.unwrap_or(Duration::MAX), page)
        } else {
            self.request.receive(&workspace.read(), page)
        };
        context.reply(&inbox?, |screen, inbox| {
            if !inbox.answers.is_empty() {
                screen.heading("New on your tasks");
                inbox.answers.iter().for_each(|item| screen.block("  ", &item.to_line()));
            }
            inbox.messages.iter().for_each(|one| message(screen, one));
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

fn message(screen: &mut Screen, message: &FullMessage) {
    let facts = [
        Some(When::Instant(message.time).brief(zone())),
        message.task.as_ref().map(|task| format!("about {task}")),
        message.reply_to.as_ref().map(|earlier| format!("in reply to {earlier}")),
    ];
    let purpose = if message.purpose == Purpose::Work { warn("work") } else { dim("reference") };
    screen.gap();
    line!(
        screen,
        id(&message.id),
        "  ",
        purpose,
        format!(" from {}  ", message.from),
        dim(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    );
    screen.block("  ", &message.body);
}

impl Execute for Ack {
    fn execute(self, context: &Context) -> Result<()> {
        context.reply(&self.run(context.workspace()?)?, |screen, done| {
            line!(
                screen,
                format!(
                    "Handled {}. {} still waiting.",
                    count(done.handled.len(), "message"),
                    done.remaining
                )
            )
        })
    }
}

pub const DISPATCH: &str = "It runs the commands under [agents.NAME] in galpi.toml, with each agent's summary and messages on standard input. Stopping it stops them, and their messages stay unhandled.";

impl Execute for Dispatch {
    fn execute(self, context: &Context) -> Result<()> {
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
        let dispatched = self.run(&context.options, &listener)?;
        context.reply(&dispatched, |screen, dispatched| {
            dispatched.held.iter().for_each(|(agent, why)| line!(screen, id(agent), " ", warn(why)));
            if dispatched.runs.is_empty() && dispatched.held.is_empty() {
                line!(screen, "Nothing is due.");
            }
        })
    }
}
