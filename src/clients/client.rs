//! What differs from one client to the next.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    SessionStart,
    Prompt,
    /// Before a call of one of galpi's own tools, or of the one that starts a subagent.
    BeforeTool,
    AfterTool,
    ToolFailed,
    SubagentStart,
    /// Before compaction, for a client that starts no session after it.
    Compact,
    /// The agent's last words, for a client that doesn't give them at `Stop`.
    Response,
    Stop,
    SessionEnd,
}

impl Event {
    pub const ALL: [Self; 10] = [
        Self::SessionStart,
        Self::Prompt,
        Self::BeforeTool,
        Self::AfterTool,
        Self::ToolFailed,
        Self::SubagentStart,
        Self::Compact,
        Self::Response,
        Self::Stop,
        Self::SessionEnd,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::Prompt => "prompt",
            Self::BeforeTool => "before-tool",
            Self::AfterTool => "after-tool",
            Self::SubagentStart => "subagent-start",
            Self::Compact => "compact",
            Self::ToolFailed => "tool-failed",
            Self::Response => "response",
            Self::SessionEnd => "session-end",
            Self::Stop => "stop",
        }
    }
}

impl Client {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor];

    /// Also the name of its agent.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    /// The hooks that `setup` installs, each under the client's name for it.
    pub(super) fn events(self) -> impl Iterator<Item = (Event, &'static str)> {
        Event::ALL.into_iter().filter_map(move |event| Some((event, self.event_name(event)?)))
    }

    /// Whether it documents that a hook's words reach the model. Otherwise they would count as heard, and be lost.
    pub(super) fn can_hear(self, event: Event) -> bool {
        self != Self::Cursor || !matches!(event, Event::Prompt | Event::ToolFailed)
    }

    /// `None` where it has no such hook, or none that is of use.
    pub(super) fn event_name(self, event: Event) -> Option<&'static str> {
        let [claude, codex, gemini, cursor] = match event {
            Event::SessionStart => ["SessionStart", "SessionStart", "SessionStart", "sessionStart"],
            Event::Prompt => ["UserPromptSubmit", "UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"],
            Event::ToolFailed => ["PostToolUseFailure", "", "", "postToolUseFailure"],
            Event::Response => ["", "", "", "afterAgentResponse"],
            Event::SessionEnd => ["SessionEnd", "SessionEnd", "SessionEnd", "sessionEnd"],
            // Only Claude Code moves to a worktree within a session.
            Event::BeforeTool => ["PreToolUse", "", "", ""],
            Event::AfterTool => ["PostToolUse", "PostToolUse", "AfterTool", "postToolUse"],
            Event::SubagentStart => ["SubagentStart", "SubagentStart", "", ""],
            Event::Compact => ["", "", "PreCompress", "preCompact"],
            Event::Stop => ["Stop", "Stop", "AfterAgent", "stop"],
        };
        let name = match self {
            Self::Claude => claude,
            Self::Codex => codex,
            Self::Gemini => gemini,
            Self::Cursor => cursor,
        };
        Some(name).filter(|name| !name.is_empty())
    }

    pub(super) fn server_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/mcp.json",
        }
    }

    pub(super) fn hooks_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/hooks.json",
        }
    }

    pub(super) fn skill_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/skills/galpi/SKILL.md",
            _ => ".agents/skills/galpi/SKILL.md",
        }
    }

    /// The file that it reads in place of AGENTS.md.
    pub(super) fn importing_file(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("CLAUDE.md"),
            Self::Gemini => Some("GEMINI.md"),
            Self::Codex | Self::Cursor => None,
        }
    }

    /// Setup grants no permission, so this is left to a person.
    pub(super) fn consent(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, and approve the galpi server when it asks.",
            Self::Codex => "Start Codex here, trust the project, and accept galpi's hooks in /hooks.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder if it asks.",
            Self::Cursor => "Open this folder in Cursor, and enable the galpi server in its settings.",
        }
    }
}
