//! Answering a client's hook, in that client's format.

use std::path::PathBuf;

use serde_json::{Value, json};

pub use super::input::Input;
use super::{Client, Event, recording, touched};
use crate::index::without_waiting;
use crate::record::text::printable;
use crate::resume::DEFAULT_BUDGET;
use crate::workspace::Options;
use crate::workspace::summary::{Listener, end_turn};
use crate::{Result, Workspace};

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
    if event == Event::Stop && input.is_none() {
        return Ok(silence());
    }
    let input = input.unwrap_or_default();
    // Cursor runs Claude Code's hooks as well as its own.
    if input.cursor_version.is_some() && client != Client::Cursor {
        return Ok(silence());
    }
    let is_borrowed = client == Client::Claude && input.is_from_copilot();
    let client = if is_borrowed { Client::Copilot } else { client };
    let speak = || match open(options, client, &input)? {
        Some(workspace) if !(is_borrowed && has_own_hooks(&workspace, client)) => {
            words(&workspace, client, event, &input)
        }
        _ => Ok(Vec::new()),
    };
    // These come hundreds of times an hour, and what they miss comes with the next.
    let words = if !matches!(event, Event::SessionStart | Event::SubagentStart | Event::Stop) {
        without_waiting(speak)
    } else {
        speak()
    }?;
    Ok(if words.is_empty() { silence() } else { output(client, event, &printable(&words.join("\n\n"))) })
}

fn has_own_hooks(workspace: &Workspace, client: Client) -> bool {
    client.hooks_file().is_some_and(|path| workspace.layout().absolute(path).exists())
}

fn words(workspace: &Workspace, client: Client, event: Event, input: &Input) -> Result<Vec<String>> {
    workspace.deliver_mail();
    let (reader, mut said) = (workspace.read(), Vec::new());
    // A trail that can't be written mustn't keep the agent from hearing.
    let _ = recording::record(&reader, client, event, input);
    if !client.can_hear(event) || (event == Event::Stop && !input.allows_another_turn()) {
        return Ok(said);
    }
    let listener = Listener::new(&reader, input.session(), input.agent_id.as_deref());
    if matches!(event, Event::Prompt | Event::AfterTool) {
        said.extend(listener.after_compaction()?);
    }
    if event == Event::AfterTool && input.is_own_call() {
        listener.after_own_command();
    }
    if event == Event::SessionStart {
        said.extend(listener.at_start(input.source.as_deref() == Some("resume"))?);
    }
    // A subagent would take an answer away from the agent that waits for it.
    if input.agent_id.is_none()
        && matches!(
            event,
            Event::SessionStart | Event::Prompt | Event::AfterTool | Event::ToolFailed | Event::Stop
        )
    {
        said.extend(listener.answers()?);
    }
    let more = match event {
        Event::SessionStart | Event::ToolFailed | Event::Response | Event::StopFailed | Event::SessionEnd => {
            Ok(None)
        }
        Event::Prompt => listener.on_prompt(input.typed_prompt()),
        Event::BeforeTool => {
            listener.before_delegating(input.tool_input["prompt"].as_str().unwrap_or_default()).map(|()| None)
        }
        Event::AfterTool => {
            let cwd = input.cwd.as_ref().unwrap_or(&workspace.layout().root);
            listener.after_files(&touched::read_or_edited(input, cwd))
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
    let name = client.event_name(event);
    match (client, event) {
        (Client::OpenCode, _) => json!({ "text": text }),
        (Client::Cursor, Event::Stop) => json!({ "followup_message": text }),
        (Client::Cursor, _) => json!({ "additional_context": text }),
        (Client::Gemini, Event::Stop) => json!({ "decision": "deny", "reason": text }),
        (Client::Codex, Event::Stop) => json!({ "decision": "block", "reason": text }),
        // The command line reads the outer fields, and VS Code the inner ones.
        (Client::Copilot, Event::Stop) => json!({
            "decision": "block", "reason": text,
            "hookSpecificOutput": { "hookEventName": name, "decision": "block", "reason": text }
        }),
        (Client::Copilot, _) => json!({
            "additionalContext": text,
            "hookSpecificOutput": { "hookEventName": name, "additionalContext": text }
        }),
        _ => json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": text } }),
    }
}
