//! The dispatcher: it starts the agents of the settings when their work or their schedule is due.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;

use super::{Options, Page, Workspace};
use crate::history::masking::Masker;
use crate::inbox::runs::{self, Cause, Outcome, Run};
use crate::inbox::{Letter, Prospect, prospect};
use crate::record::Kind;
use crate::record::message::Purpose;
use crate::resume::{DEFAULT_BUDGET, Medium};
use crate::store::message_settings::AgentSettings;
use crate::store::{platform, process};
use crate::watch::Doorbell;
use crate::{Error, Result};

/// How long to leave an agent alone after an error, or while another dispatcher runs it.
const PAUSE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, Default)]
pub struct DispatchRequest {
    /// Handle what is due now, wait for those runs, and return.
    pub once: bool,
    /// Run failing agents without their backoff, and those that were given up on.
    pub retry: bool,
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

/// What one look at an agent came to.
enum Turn {
    Ran(Run),
    /// Nothing is due before this long, if ever. The text says why something that is due must wait.
    Idle(Option<Duration>, Option<String>),
}

impl Workspace {
    /// Without `once`, this returns only when it is cancelled. Agents that are added to the
    /// settings meanwhile are not picked up: a person starts it for the commands that they have seen.
    pub fn dispatch(
        options: &Options,
        request: DispatchRequest,
        listener: Listener<'_>,
    ) -> Result<Dispatched> {
        let workspace = Workspace::open(options.clone())?;
        crate::policy::require_person(workspace.agent(), "start the dispatcher", "galpi dispatch")?;
        let layout = &workspace.post_office()?.layout;
        if layout.settings.agents.is_empty() {
            return Err(Error::failed("NO_AGENTS", "galpi.toml names no agent to run")
                .hint("Add one, as in:\n[agents.reviewer]\nrun = [\"claude\", \"-p\"]"));
        }
        let options = &Options { folder: layout.root.clone(), ..options.clone() };
        let served: Vec<Result<Dispatched>> = std::thread::scope(|scope| {
            let threads: Vec<_> = layout
                .settings
                .agents
                .iter()
                .map(|(name, agent)| scope.spawn(move || serve(options, name, agent, request, listener)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        served.into_iter().try_fold(Dispatched::default(), |mut all, one| {
            let Dispatched { runs, held } = one?;
            all.runs.extend(runs);
            all.held.extend(held);
            Ok(all)
        })
    }

    /// When the agent `name` is to be run next.
    pub(super) fn prospect(&self, name: &str, agent: &AgentSettings, forgives: bool) -> Result<Prospect> {
        let mailbox = crate::inbox::Mailbox::of(
            &self.index,
            &crate::record::Actor::agent(name),
            self.now().time_zone(),
        )?;
        Ok(prospect(
            &self.layout.settings,
            agent,
            &mailbox,
            runs::of_agent(&self.layout, name),
            &self.now(),
            forgives,
        ))
    }

    /// The caller is the agent itself, so that the summary and the inbox are its own.
    fn take_turn(
        &self,
        name: &str,
        agent: &AgentSettings,
        forgives: bool,
        listener: Listener<'_>,
    ) -> Result<Turn> {
        let due = || -> Result<std::result::Result<Cause, Turn>> {
            self.read();
            let (Prospect { next, hold }, now) =
                (self.prospect(name, agent, forgives)?, self.now().timestamp());
            let wait = next.map(|(time, _)| time.duration_since(now).try_into().unwrap_or_default());
            Ok(next
                .filter(|(time, _)| *time <= now)
                .map(|(_, cause)| cause)
                .ok_or(Turn::Idle(wait, hold.map(|hold| hold.describe(&self.layout.settings)))))
        };
        if let Err(idle) = due()? {
            return Ok(idle);
        }
        let Some(_lock) = self.lock_agent(name)? else {
            return Ok(Turn::Idle(Some(PAUSE), Some("is being run by another dispatcher".to_owned())));
        };
        // Whoever had the lock may have done this very work.
        let cause = match due()? {
            Ok(cause) => cause,
            Err(idle) => return Ok(idle),
        };
        let last = runs::of_agent(&self.layout, name).next();
        if let Some(last) = last.clone().filter(|last| last.result == Outcome::Running) {
            self.save_run(&Run { result: Outcome::Interrupted, ..last })?;
        }
        let letters = self.inbox(None, Page::default())?.messages;
        let ids = |purpose: Purpose| {
            letters
                .iter()
                .filter(|letter| letter.purpose == purpose)
                .map(|letter| letter.id.clone())
                .collect()
        };
        let run = Run {
            id: runs::next_id(last.as_ref()),
            agent: name.to_owned(),
            cause,
            work: ids(Purpose::Work),
            reference: ids(Purpose::Reference),
            started: self.now().timestamp(),
            duration_ms: 0,
            result: Outcome::Running,
            exit_code: None,
            output: String::new(),
        };
        let input = self.briefing(&run, &letters)?;
        self.save_run(&run)?;
        listener(DispatchEvent::Started(&run));
        let run = self.execute(agent, run, input);
        if run.result == Outcome::Succeeded {
            let session = self.write()?;
            for letter in &letters {
                self.index
                    .at_path(&letter.path)?
                    .map(|message| session.mark_handled(&message))
                    .transpose()?;
            }
        }
        self.save_run(&run)?;
        listener(DispatchEvent::Finished(&run));
        Ok(Turn::Ran(run))
    }

    /// Locks the folder of the agent's runs. `None` means that another dispatcher has.
    fn lock_agent(&self, name: &str) -> Result<Option<File>> {
        let folder = self.write()?.writer.make_folder(&runs::folder_of(&self.layout, name))?;
        let failed = |cause: std::io::Error| Error::io(format_args!("lock the agent {name}"), &cause);
        let file = platform::open_folder_lock(&folder).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }

    fn save_run(&self, run: &Run) -> Result<()> {
        self.write()?
            .writer
            .put(&run.path(&self.layout), format!("{:#}\n", serde_json::json!(run)).as_bytes())
    }

    /// What the agent reads on its standard input.
    fn briefing(&self, run: &Run, letters: &[Letter]) -> Result<String> {
        let why = if run.cause == Cause::Schedule { "on its schedule" } else { "because work is due" };
        let messages: Vec<String> = letters.iter().map(Letter::to_markdown).collect();
        Ok(format!(
            "galpi started the agent `{}` {why}. The messages below count as handled when this run exits with status 0. \
             Work asks for action; reference only informs. `galpi inbox` shows any that arrive meanwhile.\n\n\
             ## Where the project stands\n\n{}\n\n## Messages\n\n{}",
            run.agent,
            self.resume(DEFAULT_BUDGET, Medium::Text)?.to_text(),
            if messages.is_empty() { "None.\n".to_owned() } else { messages.join("\n") },
        ))
    }

    fn execute(&self, agent: &AgentSettings, run: Run, input: String) -> Run {
        let root = &self.layout.root;
        let program =
            if agent.run[0].contains('/') { root.join(&agent.run[0]) } else { agent.run[0].clone().into() };
        let mut command = Command::new(program);
        command
            .args(&agent.run[1..])
            .current_dir(root)
            .env("GALPI_AGENT", &run.agent)
            .env("GALPI_DIR", root)
            .env("GALPI_RUN", &run.id);
        let is_cancelled = || self.options.progress.is_cancelled();
        match process::run(command, Some(input), agent.timeout.0, &is_cancelled) {
            Err(cause) => {
                Run { result: Outcome::Failed, output: format!("{}: {cause}", agent.run[0]), ..run }
            }
            Ok(finished) => Run {
                result: match finished.exit_code {
                    Some(0) => Outcome::Succeeded,
                    Some(_) => Outcome::Failed,
                    None if is_cancelled() => Outcome::Interrupted,
                    None => Outcome::TimedOut,
                },
                exit_code: finished.exit_code,
                duration_ms: finished.duration.as_millis() as u64,
                output: Masker::new(&self.options.environment).tail(&finished),
                ..run
            },
        }
    }
}

/// Runs one agent whenever it is due. Work that arrives during a run is its next turn.
fn serve(
    options: &Options,
    name: &str,
    agent: &AgentSettings,
    request: DispatchRequest,
    listener: Listener<'_>,
) -> Result<Dispatched> {
    let (fixed, clock) = (options.fixed_time()?, Instant::now());
    let open = || {
        let mut options = Options { agent: Some(name.to_owned()), ..options.clone() };
        // Time must pass under a fixed clock too, or nothing would ever become due.
        if let Some(fixed) = fixed.filter(|_| !request.once) {
            options
                .environment
                .set("GALPI_NOW", &fixed.checked_add(clock.elapsed()).unwrap_or(Timestamp::MAX).to_string());
        }
        Workspace::open(options)
    };
    if request.once {
        return Ok(match open()?.take_turn(name, agent, request.retry, listener)? {
            Turn::Ran(run) => Dispatched { runs: vec![run], ..Dispatched::default() },
            Turn::Idle(_, why) => Dispatched {
                held: why.map(|why| (name.to_owned(), why)).into_iter().collect(),
                ..Dispatched::default()
            },
        });
    }
    let layout = open()?.layout;
    let (mut doorbell, mut forgives, mut reported) = (Doorbell::new()?, request.retry, None);
    while !options.progress.is_cancelled() {
        doorbell.arm(&layout.absolute(layout.home(Kind::Message)));
        let turn = open()
            .and_then(|workspace| workspace.take_turn(name, agent, std::mem::take(&mut forgives), listener));
        if let Turn::Idle(wait, why) =
            turn.unwrap_or_else(|error| Turn::Idle(Some(PAUSE), Some(format!("can't be run: {error}"))))
        {
            why.iter()
                .filter(|why| reported.as_ref() != Some(*why))
                .for_each(|why| listener(DispatchEvent::Trouble(name, why)));
            reported = why;
            // A laptop's sleep stops the timer but not the clock, so a long wait is taken in parts.
            doorbell.sleep(wait.map_or(Duration::MAX, |wait| wait.min(Duration::from_secs(300))));
        }
    }
    Ok(Dispatched::default())
}
