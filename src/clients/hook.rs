//! Answering a client's hook, in that client's format.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Client, Event, touched};
use crate::index::without_waiting;
use crate::record::text::printable;
use crate::resume::DEFAULT_BUDGET;
use crate::workspace::Options;
use crate::workspace::summary::{Listener, end_turn};
use crate::{Result, Workspace};

const INPUT_PATIENCE: Duration = Duration::from_secs(2);

/// The fields that galpi uses, of any client.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    cwd: Option<PathBuf>,
    session_id: Option<String>,
    /// In a subagent.
    agent_id: Option<String>,
    source: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
    tool_name: String,
    tool_input: Value,
    // The rest are Cursor's.
    cursor_version: Option<String>,
    conversation_id: Option<String>,
    workspace_roots: Vec<PathBuf>,
    loop_count: u64,
    status: Option<String>,
}

impl Input {
    /// The first JSON object of `source`, which may never close. `None` if none comes soon.
    pub fn read(source: impl Read + Send + 'static) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut source = BufReader::new(source);
            source.skip_until(b'{').ok()?;
            let mut parser = serde_json::Deserializer::from_reader(b"{".chain(source));
            sender.send(Self::deserialize(&mut parser).ok()?).ok()
        });
        receiver.recv_timeout(INPUT_PATIENCE).ok()
    }

    /// Gemini CLI puts what earlier hooks said before it, and Claude Code sends its own notices as prompts.
    fn typed_prompt(&self) -> &str {
        let prompt = self.prompt.as_deref().unwrap_or_default();
        let typed = prompt.rsplit("</hook_context>").next().unwrap_or(prompt).trim();
        if typed.starts_with("<task-notification>") { "" } else { typed }
    }

    /// Not if a hook caused this turn, nor if the person or an error ended it.
    fn allows_another_turn(&self) -> bool {
        !self.stop_hook_active
            && self.loop_count == 0
            && self.status.as_deref().is_none_or(|status| status == "completed")
    }
}

/// The answer that asks nothing of any client.
pub fn silence() -> Value {
    json!({})
}

pub fn answer(options: &Options, client: Client, event: Event, input: Option<Input>) -> Result<Value> {
    if let Some(Input { cwd: Some(cwd), tool_name, tool_input, .. }) = &input {
        let call = Some(tool_input).filter(|_| event == Event::BeforeTool && tool_name.contains("galpi"));
        super::whereabouts::leave_word(&options.environment, cwd, call);
    }
    if event == Event::BeforeTool
        && input.as_ref().is_none_or(|input| !input.tool_input["prompt"].is_string())
    {
        return Ok(silence());
    }
    // Without input there is no telling whether another turn would be a loop.
    if event == Event::Stop && !input.as_ref().is_some_and(Input::allows_another_turn) {
        return Ok(silence());
    }
    let input = input.unwrap_or_default();
    // Cursor runs Claude Code's hooks as well as its own.
    if input.cursor_version.is_some() && client != Client::Cursor {
        return Ok(silence());
    }
    let speak = || {
        open(options, client, &input)?.map_or(Ok(Vec::new()), |workspace| words(&workspace, event, &input))
    };
    // These come hundreds of times an hour, and what they miss comes with the next.
    let words = if matches!(event, Event::Prompt | Event::AfterTool | Event::BeforeTool) {
        without_waiting(speak)
    } else {
        speak()
    }?;
    Ok(if words.is_empty() { silence() } else { output(client, event, &printable(&words.join("\n\n"))) })
}

fn words(workspace: &Workspace, event: Event, input: &Input) -> Result<Vec<String>> {
    let (reader, session) = (workspace.read(), input.conversation_id.as_ref().or(input.session_id.as_ref()));
    let listener = Listener::new(&reader, session.map_or("", String::as_str), input.agent_id.as_deref());
    let is_own_command =
        input.tool_name.contains("galpi") || touched::command_in(&input.tool_input).contains("galpi ");
    let mut said = Vec::new();
    if matches!(event, Event::Prompt | Event::AfterTool) {
        said.extend(listener.after_compaction()?);
    }
    if event == Event::AfterTool && is_own_command {
        listener.after_own_command();
    }
    if event == Event::SessionStart {
        said.extend(listener.at_start(input.source.as_deref() == Some("resume"))?);
    }
    // A subagent would take an answer away from the agent that waits for it.
    if input.agent_id.is_none()
        && matches!(event, Event::SessionStart | Event::Prompt | Event::AfterTool | Event::Stop)
    {
        said.extend(listener.answers()?);
    }
    let more = match event {
        Event::SessionStart => Ok(None),
        Event::Prompt => listener.on_prompt(input.typed_prompt()),
        Event::BeforeTool => {
            listener.before_delegating(input.tool_input["prompt"].as_str().unwrap_or_default()).map(|()| None)
        }
        Event::AfterTool => {
            let cwd = input.cwd.as_ref().unwrap_or(&workspace.layout().root);
            listener.after_files(&touched::files(&input.tool_name, &input.tool_input, cwd))
        }
        Event::SubagentStart => listener.at_subagent_start(),
        Event::Compact => {
            listener.before_compaction();
            Ok(None)
        }
        Event::Stop => end_turn(&reader, DEFAULT_BUDGET),
    };
    // What counts as heard by now must be said, whatever else fails.
    said.extend(if said.is_empty() { more? } else { more.unwrap_or_default() });
    Ok(said)
}

/// The workspace in which the agent works, which may be a worktree far from where the hook is run.
fn open(options: &Options, client: Client, input: &Input) -> Result<Option<Workspace>> {
    let mut folders: Vec<PathBuf> = input.cwd.iter().chain(&input.workspace_roots).cloned().collect();
    // A folder that was named outright comes first, as it does for the agent's other commands.
    if folders.is_empty() || options.folder.as_os_str() != "." {
        folders = vec![options.folder.clone()];
    }
    let client = Some(client.name().to_owned());
    folders
        .into_iter()
        .map(|folder| Workspace::open(Options { folder, client: client.clone(), ..options.clone() }))
        .find(|opened| !opened.as_ref().is_err_and(|error| error.code == "NO_WORKSPACE"))
        .transpose()
}

fn output(client: Client, event: Event, text: &str) -> Value {
    match (client, event) {
        (Client::Cursor, Event::Stop) => json!({ "followup_message": text }),
        (Client::Gemini, Event::Stop) => json!({ "decision": "deny", "reason": text }),
        (_, Event::Stop) => json!({ "decision": "block", "reason": text }),
        (Client::Cursor, _) => json!({ "additional_context": text }),
        _ => {
            json!({ "hookSpecificOutput": { "hookEventName": client.event_name(event), "additionalContext": text } })
        }
    }
}
