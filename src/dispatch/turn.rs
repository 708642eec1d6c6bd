//! One look at one agent, and its run if that is due.

use std::fs::{File, TryLockError};
use std::time::Duration;

use super::{DispatchEvent, Listener, PAUSE};
use crate::inbox::runs::{self, Cause, Outcome, Run};
use crate::inbox::{FullMessage, NextRun};
use crate::record::message::Purpose;
use crate::secrets::Depth;
use crate::store::message_settings::AgentSettings;
use crate::store::{platform, process};
use crate::workspace::Page;
use crate::workspace::messages::{InboxRequest, mark_handled};
use crate::workspace::summary::{Medium, ResumeRequest};
use crate::{Error, Result, Workspace};

const MAX_BRIEFINGS: usize = 3;

pub struct Agent<'a> {
    /// Where the messages are kept, with this agent as the caller.
    pub workspace: Workspace,
    pub name: &'a str,
    pub settings: &'a AgentSettings,
}

pub enum Turn {
    Ran(Run),
    /// Nothing is due before `wait`, if ever. `why` is for something that is due and must wait.
    Idle {
        wait: Option<Duration>,
        why: Option<String>,
    },
}

impl Agent<'_> {
    pub fn take_turn(&self, forgives: bool, listener: Listener<'_>) -> Result<Turn> {
        if let Err(idle) = self.due(forgives)? {
            return Ok(idle);
        }
        let Some(_lock) = self.lock()? else {
            return Ok(Turn::Idle {
                wait: Some(PAUSE),
                why: Some("is being run by another dispatcher".to_owned()),
            });
        };
        // Whoever had the lock may have done this very work.
        match self.due(forgives)? {
            Ok(cause) => self.run(cause, listener).map(Turn::Ran),
            Err(idle) => Ok(idle),
        }
    }

    /// Why it is to be run now, or else how long it rests.
    fn due(&self, forgives: bool) -> Result<Result<Cause, Turn>> {
        let now = self.workspace.now();
        let NextRun { next, hold } =
            self.workspace.read().mail()?.next_run(self.name, self.settings, &now, forgives)?;
        Ok(match next {
            Some((time, cause)) if time <= now.timestamp() => Ok(cause),
            _ => Err(Turn::Idle {
                wait: next.map(|(time, _)| time.duration_since(now.timestamp()).unsigned_abs()),
                why: hold.map(|hold| hold.describe(&self.workspace.layout().settings)),
            }),
        })
    }

    fn run(&self, cause: Cause, listener: Listener<'_>) -> Result<Run> {
        let last = runs::of_agent(self.workspace.layout(), self.name).next();
        if let Some(last) = last.clone().filter(|last| last.result == Outcome::Running) {
            self.save(&Run { result: Outcome::Interrupted, ..last })?;
        }
        let messages = InboxRequest::default().run(&self.workspace.read(), Page::default())?.messages;
        let ids = |purpose: Purpose| {
            messages
                .iter()
                .filter(|message| message.purpose == purpose)
                .map(|message| message.id.clone())
                .collect()
        };
        let run = Run {
            id: runs::next_id(last.as_ref()),
            agent: self.name.to_owned(),
            cause,
            work: ids(Purpose::Work),
            reference: ids(Purpose::Reference),
            started: self.workspace.now().timestamp(),
            duration_ms: 0,
            result: Outcome::Running,
            exit_code: None,
            output: String::new(),
        };
        let input = self.input(&run, &messages)?;
        self.save(&run)?;
        listener(DispatchEvent::Started(&run));
        let run = self.execute(run, input);
        if run.result == Outcome::Succeeded {
            let session = self.workspace.write()?;
            for message in &messages {
                if let Some(entry) = session.reader.index.at(&message.path)? {
                    mark_handled(&session, &entry)?;
                }
            }
        }
        self.save(&run)?;
        listener(DispatchEvent::Finished(&run));
        Ok(run)
    }

    /// Locks the folder of the agent's runs. `None` means that another dispatcher has.
    fn lock(&self) -> Result<Option<File>> {
        let folder = self
            .workspace
            .write()?
            .writer
            .make_folder(&runs::folder_of(self.workspace.layout(), self.name))?;
        let failed = |cause: std::io::Error| Error::io(format_args!("lock the agent {}", self.name), &cause);
        let file = platform::open_folder_lock(&folder).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }

    fn save(&self, run: &Run) -> Result<()> {
        let text = format!("{:#}\n", serde_json::json!(run));
        self.workspace.write()?.writer.put(&run.path(self.workspace.layout()), text.as_bytes())
    }

    /// What the agent reads on its standard input.
    fn input(&self, run: &Run, messages: &[FullMessage]) -> Result<String> {
        let why = if run.cause == Cause::Schedule { "on its schedule" } else { "because work is due" };
        let reader = self.workspace.read();
        let resume = ResumeRequest::default().run(&reader, Medium::Text)?;
        let mut known = resume.to_text();
        let mut tasks: Vec<&str> = messages.iter().filter_map(|message| message.task.as_deref()).collect();
        let mut seen =
            foldhash::HashSet::from_iter(resume.briefing.iter().map(|briefing| briefing.id.as_str()));
        tasks.retain(|task| seen.insert(task));
        for name in tasks.into_iter().take(MAX_BRIEFINGS) {
            let Some(task) = reader.index.referenced(name)? else { continue };
            if let Some(briefing) = reader.brief_caller(&task, |_| true)? {
                known += &format!("\n\n## Briefing for {}\n\n{}", task.id(), briefing.to_text());
            }
        }
        let messages: Vec<String> = messages.iter().map(FullMessage::to_markdown).collect();
        Ok(format!(
            "galpi started the agent `{}` {why}. The messages below count as handled when this run exits with status 0. \
             Work asks for action; reference only informs. `galpi inbox` shows any that arrive meanwhile.\n\n\
             ## Where the project stands\n\n{}\n\n## Messages\n\n{}",
            run.agent,
            known,
            if messages.is_empty() { "None.\n".to_owned() } else { messages.join("\n") },
        ))
    }

    fn execute(&self, run: Run, input: String) -> Run {
        let (root, agent) = (&self.workspace.layout().root, self.settings);
        let program = if agent.run[0].contains(std::path::is_separator) {
            root.join(&agent.run[0])
        } else {
            agent.run[0].clone().into()
        };
        let mut command = platform::program(&program);
        command
            .args(&agent.run[1..])
            .current_dir(root)
            .env("GALPI_AGENT", &run.agent)
            .env("GALPI_DIR", root)
            .env("GALPI_RUN", &run.id);
        let is_cancelled = || self.workspace.options().progress.is_cancelled();
        match process::run(command, Some(input), agent.timeout.0, &|_| is_cancelled()) {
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
                output: self.workspace.new_masker(Depth::Everywhere).tail(&finished),
                ..run
            },
        }
    }
}
