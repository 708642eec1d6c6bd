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
    /// Before a call of one of galpi's own tools.
    BeforeTool,
    Stop,
}

impl Event {
    pub const ALL: [Self; 3] = [Self::SessionStart, Self::BeforeTool, Self::Stop];

    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::BeforeTool => "before-tool",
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

    /// The hooks that `setup` installs. Only Claude Code moves to a worktree within a session.
    pub(super) fn events(self) -> impl Iterator<Item = Event> {
        Event::ALL.into_iter().filter(move |event| *event != Event::BeforeTool || self == Self::Claude)
    }

    pub(super) fn event_name(self, event: Event) -> &'static str {
        match (self, event) {
            (_, Event::BeforeTool) => "PreToolUse",
            (Self::Cursor, Event::SessionStart) => "sessionStart",
            (_, Event::SessionStart) => "SessionStart",
            (Self::Cursor, Event::Stop) => "stop",
            (Self::Gemini, Event::Stop) => "AfterAgent",
            (_, Event::Stop) => "Stop",
        }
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
            Self::Codex => "Start Codex here, trust the project, and accept the two hooks in /hooks.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder if it asks.",
            Self::Cursor => "Open this folder in Cursor, and enable the galpi server in its settings.",
        }
    }
}
