//! `resume`: gathering what the summary is made from, the other worktrees included.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Heard;
use crate::Result;
use crate::lifecycle::Event;
use crate::resume::{Attention, DEFAULT_BUDGET, Medium, Resume, Sources};
use crate::workspace::Reader;
use crate::workspace::tasks::{Elsewhere, allows, approvals_elsewhere};

const LATEST_SESSIONS: usize = 8;

#[derive(Debug, Clone, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResumeRequest {
    /// Print at most this many bytes
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
    pub budget: usize,
}

impl Default for ResumeRequest {
    fn default() -> Self {
        Self { budget: DEFAULT_BUDGET }
    }
}

impl ResumeRequest {
    pub fn run(&self, reader: &Reader<'_>, medium: Medium) -> Result<Resume> {
        self.for_session(reader, medium, None)
    }

    /// `session` is the asker's own, which only a hook knows.
    pub(super) fn for_session(
        &self,
        reader: &Reader<'_>,
        medium: Medium,
        session: Option<&str>,
    ) -> Result<Resume> {
        let workspace = reader.workspace;
        let mailbox = reader.mail()?.mailbox(workspace.caller().name())?;
        let mut elsewhere = if workspace.is_agent() { Vec::new() } else { held_agents(reader)? };
        elsewhere.extend(approvals_elsewhere(reader)?.into_iter().map(waiting_elsewhere));
        let resume = reader.with_memory(|memory| {
            let sources = Sources {
                layout: reader.layout,
                memory,
                sessions: &workspace.sessions(LATEST_SESSIONS),
                session,
                index: &reader.index,
                caller: workspace.caller(),
                now: &workspace.now(),
                mailbox: &mailbox,
                claims: reader.claims(),
                may_start: &|task| allows(reader, task, &Event::Start { take: false }),
                wording: workspace.options.wording,
                has_shell: !workspace.options.needs_trust,
                elsewhere,
            };
            Resume::gather(&sources, self.budget, medium)
        })?;
        Heard::told(reader, resume.briefing.iter().flat_map(|briefing| &briefing.items));
        Heard::told_records(
            reader,
            resume.notes.iter().filter(|note| !note.excerpt.is_empty()).map(|note| note.id.as_str()),
        );
        Heard::told_records(
            reader,
            resume.active.iter().filter(|task| !task.abridged).map(|task| task.id.as_str()),
        );
        Ok(resume)
    }
}

/// The agents that have something due, and that the dispatcher won't run.
fn held_agents(reader: &Reader<'_>) -> Result<Vec<Attention>> {
    let (mail, mut held) = (reader.mail()?, Vec::new());
    let settings = &mail.layout.settings;
    for (name, agent) in &settings.agents {
        if let Some(hold) = mail.next_run(name, agent, &reader.workspace.now(), false)?.hold {
            held.push(Attention::about(
                "AGENT_HELD",
                name,
                format!("The agent {name} {}", hold.describe(settings)),
            ));
        }
    }
    Ok(held)
}

fn waiting_elsewhere(Elsewhere { tasks, command, .. }: Elsewhere) -> Attention {
    let what = match &tasks[..] {
        [one] => format!("{one} waits"),
        several => format!("{} proposals wait", several.len()),
    };
    Attention::about(
        "APPROVAL_ELSEWHERE",
        &tasks[0].id,
        format!("In another worktree, {what} for a person: {command}"),
    )
}
