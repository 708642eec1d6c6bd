//! What a client tells a hook.

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(2);

/// The fields that galpi uses, of any client.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub(super) cwd: Option<PathBuf>,
    session_id: Option<String>,
    /// Some versions of VS Code give this instead, and some both.
    #[serde(rename = "sessionId")]
    camel_session_id: Option<String>,
    timestamp: Value,
    transcript_path: Option<PathBuf>,
    /// In a subagent.
    pub(super) agent_id: Option<String>,
    pub(super) source: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
    pub(super) tool_name: String,
    pub(super) tool_input: Value,
    #[serde(alias = "tool_output", alias = "tool_result")]
    pub(super) tool_response: Value,
    #[serde(alias = "error_message")]
    pub(super) error: Value,
    pub(super) is_interrupt: Option<bool>,
    #[serde(alias = "prompt_response", alias = "text")]
    pub(super) last_assistant_message: Option<String>,
    // The rest are Cursor's.
    pub(super) cursor_version: Option<String>,
    conversation_id: Option<String>,
    pub(super) workspace_roots: Vec<PathBuf>,
    loop_count: u64,
    status: Option<String>,
}

impl Input {
    /// The first JSON object of `source`, which may never close. `None` if none comes soon.
    pub fn read(source: impl Read + Send + 'static) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(Self::read_whole(source)?).ok());
        receiver.recv_timeout(PATIENCE).ok()
    }

    /// It may be megabytes, which parse many times faster from memory than from a reader.
    fn read_whole(mut source: impl Read) -> Option<Self> {
        let (mut bytes, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
        loop {
            let length = source.read(&mut chunk).ok()?;
            bytes.extend_from_slice(&chunk[..length]);
            if length > 0 && !bytes.trim_ascii_end().ends_with(b"}") {
                continue;
            }
            let object = &bytes[memchr::memchr(b'{', &bytes)?..];
            match Self::deserialize(&mut serde_json::Deserializer::from_slice(object)) {
                Err(error) if error.is_eof() && length > 0 => {}
                parsed => return parsed.ok(),
            }
        }
    }

    pub(super) fn session(&self) -> &str {
        [&self.conversation_id, &self.session_id, &self.camel_session_id]
            .into_iter()
            .flatten()
            .next()
            .map_or("", String::as_str)
    }

    /// For a hook from Claude Code's settings, which Copilot also runs. Only Copilot gives the time.
    pub(super) fn is_from_copilot(&self) -> bool {
        let is_claudes = |path: &PathBuf| path.iter().any(|part| part == ".claude");
        !self.timestamp.is_null() && !self.transcript_path.as_ref().is_some_and(is_claudes)
    }

    /// Gemini CLI puts what earlier hooks said before it, and clients send notices as prompts.
    pub(super) fn typed_prompt(&self) -> &str {
        let prompt = self.prompt.as_deref().unwrap_or_default();
        let typed = prompt.rsplit("</hook_context>").next().unwrap_or(prompt).trim();
        let is_notice =
            typed.starts_with("<task-notification>") || crate::workspace::summary::is_from_stop_hook(typed);
        if is_notice { "" } else { typed }
    }

    /// A shell's command or a patch. Codex may give the program and its arguments as a list.
    pub(super) fn command(&self) -> &str {
        match ["command", "cmd", "input", "patchText"].iter().find_map(|field| self.tool_input.get(field)) {
            Some(Value::Array(words)) => words.last().and_then(Value::as_str),
            other => other.and_then(Value::as_str),
        }
        .unwrap_or_default()
    }

    /// Whether the tool call was one of galpi's tools or commands.
    pub(super) fn is_own_call(&self) -> bool {
        self.tool_name.contains("galpi") || self.command().contains("galpi ")
    }

    /// Not if a hook caused this turn, nor if the person or an error ended it.
    pub(super) fn allows_another_turn(&self) -> bool {
        !self.stop_hook_active
            && self.loop_count == 0
            && self.status.as_deref().is_none_or(|status| status == "completed")
    }
}
