//! The dispatcher: it starts the agents of the settings when their work or their schedule is due.

mod turn;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use crate::hint::call;
use crate::inbox::runs::Run;
use crate::policy::require_person;
use crate::record::Kind;
use crate::store::message_settings::AgentSettings;
use crate::watch::FolderWatch;
use crate::workspace::Options;
use crate::{Error, Result, Workspace};
use turn::{Agent, Turn};

/// How long to leave an agent alone after an error, or while another dispatcher runs it.
const PAUSE: Duration = Duration::from_secs(5);
/// A laptop's sleep stops the timer but not the clock, so a longer wait is taken in parts.
const LONGEST_SLEEP: Duration = Duration::from_secs(300);
const EXAMPLE_RUN: &str =
    r#"["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash(galpi *)"]"#;

#[derive(Debug, Clone, Copy, Args)]
pub struct Dispatch {
    /// Handle what is due now, wait for those runs, and exit
    #[arg(long)]
    once: bool,
    /// Run failing agents now, without their backoff
    #[arg(long)]
    retry: bool,
}

pub enum DispatchEvent<'a> {
    Started(&'a Run),
    Finished(&'a Run),
    /// An agent, and why it isn't running.
    Trouble(&'a str, &'a str),
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Dispatched {
    pub runs: Vec<Run>,
    /// For each agent that has something due and wasn't run, why.
    pub held: BTreeMap<String, String>,
}

type Listener<'a> = &'a (dyn Fn(DispatchEvent<'_>) + Sync);

impl Dispatch {
    /// Without `once`, this returns only when it is cancelled. Agents that are added to the
    /// settings meanwhile are not picked up: a person starts it for the commands that they have seen.
    pub fn run(self, options: &Options, listener: Listener<'_>) -> Result<Dispatched> {
        let workspace = Workspace::open(options.clone())?;
        require_person(workspace.agent(), "start the dispatcher", call!("dispatch"))?;
        let home = std::sync::Arc::clone(workspace.read().mail()?.layout);
        if home.settings.agents.is_empty() {
            return Err(Error::failed("NO_AGENTS", "galpi.toml names no agent to run")
                .hint(format!("Add one, as in:\n[agents.reviewer]\nrun = {EXAMPLE_RUN}")));
        }
        let options = &Options { folder: home.root.clone(), ..options.clone() };
        std::thread::scope(|scope| {
            let serve = |(name, agent): (&String, _)| {
                let name = name.clone();
                scope.spawn(move || self.serve(options, &name, agent, listener))
            };
            let mut all = Dispatched::default();
            for thread in Vec::from_iter(home.settings.agents.iter().map(serve)) {
                let served = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                all.runs.extend(served.runs);
                all.held.extend(served.held);
            }
            Ok(all)
        })
    }

    /// Runs one agent whenever it is due. Work that arrives during a run is its next turn.
    fn serve(
        self,
        options: &Options,
        name: &str,
        settings: &AgentSettings,
        listener: Listener<'_>,
    ) -> Result<Dispatched> {
        let (fixed, clock) = (options.fixed_time()?, Instant::now());
        // The caller is the agent itself, so that the summary and the inbox are its own.
        let open = || {
            let mut options = Options { agent: Some(name.to_owned()), ..options.clone() };
            // Time must pass under a fixed clock too, or nothing would ever become due.
            if let Some(fixed) = fixed.filter(|_| !self.once) {
                let now = fixed.checked_add(clock.elapsed()).unwrap_or(Timestamp::MAX);
                options.environment.set("GALPI_NOW", &now.to_string());
            }
            // The end of a run's output is kept in the project, and may repeat its input.
            let workspace = Workspace::open(options)?.without_personal_notes();
            workspace.deliver_mail();
            Ok(Agent { workspace, name, settings })
        };
        let take_turn =
            |forgives: bool| open().and_then(|agent: Agent<'_>| agent.take_turn(forgives, listener));
        let mut dispatched = Dispatched::default();
        if self.once {
            match take_turn(self.retry)? {
                Turn::Ran(run) => dispatched.runs.push(run),
                Turn::Idle { why, .. } => dispatched.held.extend(why.map(|why| (name.to_owned(), why))),
            }
            return Ok(dispatched);
        }
        let home = Workspace::open(options.clone())?;
        let layout = home.layout();
        let (mut messages, mut forgives, mut reported) = (FolderWatch::new()?, self.retry, None);
        while !options.progress.is_cancelled() {
            home.outboxes().iter().for_each(|(_, outbox)| messages.watch(outbox));
            messages.watch(&layout.absolute(layout.home(Kind::Message)));
            let (wait, why) = match take_turn(std::mem::take(&mut forgives)) {
                Ok(Turn::Ran(_)) => continue,
                Ok(Turn::Idle { wait, why }) => (wait, why),
                Err(error) => (Some(PAUSE), Some(format!("can't be run: {error}"))),
            };
            if let Some(news) = why.as_ref().filter(|_| why != reported) {
                listener(DispatchEvent::Trouble(name, news));
            }
            reported = why;
            messages.sleep(wait.map_or(Duration::MAX, |wait| wait.min(LONGEST_SLEEP)));
        }
        Ok(dispatched)
    }
}
