//! What differs from one client to the next.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
    /// Copilot CLI, and Copilot in VS Code.
    Copilot,
    OpenCode,
    Zed,
}

/// A settings file, and the key under which it lists MCP servers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ServerList {
    pub file: &'static str,
    pub key: &'static str,
}

pub(super) const VS_CODE_SERVERS: ServerList = ServerList { file: ".vscode/mcp.json", key: "servers" };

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
    /// A turn has ended in an error, such as a limit.
    StopFailed,
    SessionEnd,
}

impl Event {
    pub const ALL: [Self; 11] = [
        Self::SessionStart,
        Self::Prompt,
        Self::BeforeTool,
        Self::AfterTool,
        Self::ToolFailed,
        Self::SubagentStart,
        Self::Compact,
        Self::Response,
        Self::Stop,
        Self::StopFailed,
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
            Self::StopFailed => "stop-failed",
            Self::SessionEnd => "session-end",
            Self::Stop => "stop",
        }
    }
}

impl Client {
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot, Self::OpenCode, Self::Zed];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|client| client.name() == name)
    }

    /// Also the name of its agent.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
            Self::Copilot => "copilot",
            Self::OpenCode => "opencode",
            Self::Zed => "zed",
        }
    }

    /// The hooks that `setup` installs, each under the client's name for it.
    pub(super) fn events(self) -> impl Iterator<Item = (Event, &'static str)> {
        Event::ALL.into_iter().filter_map(move |event| Some((event, self.event_name(event)?)))
    }

    /// Whether it documents that a hook's words reach the model. Otherwise they would count as heard, and be lost.
    pub(super) fn can_hear(self, event: Event) -> bool {
        match self {
            Self::Cursor => !matches!(event, Event::Prompt | Event::ToolFailed),
            Self::Copilot => event != Event::ToolFailed,
            _ => true,
        }
    }

    /// `None` where its settings have no such hook, or none that is of use.
    pub(super) fn event_name(self, event: Event) -> Option<&'static str> {
        let [claude, codex, gemini, cursor, copilot] = match event {
            Event::SessionStart => {
                ["SessionStart", "SessionStart", "SessionStart", "sessionStart", "SessionStart"]
            }
            Event::Prompt => [
                "UserPromptSubmit",
                "UserPromptSubmit",
                "BeforeAgent",
                "beforeSubmitPrompt",
                "UserPromptSubmit",
            ],
            Event::ToolFailed => ["PostToolUseFailure", "", "", "postToolUseFailure", "PostToolUseFailure"],
            Event::StopFailed => ["StopFailure", "", "", "", ""],
            Event::Response => ["", "", "", "afterAgentResponse", ""],
            Event::SessionEnd => ["SessionEnd", "SessionEnd", "SessionEnd", "sessionEnd", "SessionEnd"],
            // Only Claude Code moves to a worktree within a session.
            Event::BeforeTool => ["PreToolUse", "", "", "", ""],
            Event::AfterTool => ["PostToolUse", "PostToolUse", "AfterTool", "postToolUse", "PostToolUse"],
            Event::SubagentStart => ["SubagentStart", "SubagentStart", "", "", "SubagentStart"],
            Event::Compact => ["", "", "PreCompress", "preCompact", "PreCompact"],
            Event::Stop => ["Stop", "Stop", "AfterAgent", "stop", "Stop"],
        };
        let name = match self {
            Self::Claude => claude,
            Self::Codex => codex,
            Self::Gemini => gemini,
            Self::Cursor => cursor,
            Self::Copilot => copilot,
            Self::OpenCode | Self::Zed => "",
        };
        Some(name).filter(|name| !name.is_empty())
    }

    pub(super) fn server_lists(self) -> Vec<ServerList> {
        let list = |file, key| ServerList { file, key };
        match self {
            Self::Claude => vec![list(".mcp.json", "mcpServers")],
            Self::Codex => vec![list(".codex/config.toml", "mcp_servers")],
            Self::Gemini => vec![list(".gemini/settings.json", "mcpServers")],
            Self::Cursor => vec![list(".cursor/mcp.json", "mcpServers")],
            Self::Copilot => vec![list(".github/mcp.json", "mcpServers"), VS_CODE_SERVERS],
            Self::OpenCode => vec![list("opencode.json", "mcp")],
            Self::Zed => vec![list(".zed/settings.json", "context_servers")],
        }
    }

    /// OpenCode has a plugin instead, and Zed has no hooks.
    pub(super) fn hooks_file(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some(".claude/settings.json"),
            Self::Codex => Some(".codex/hooks.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::Cursor => Some(".cursor/hooks.json"),
            Self::Copilot => Some(".github/hooks/galpi.json"),
            Self::OpenCode | Self::Zed => None,
        }
    }

    pub(super) fn plugin_file(self) -> Option<&'static str> {
        (self == Self::OpenCode).then_some(".opencode/plugins/galpi.js")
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
            _ => None,
        }
    }

    /// Setup grants no permission, so this is left to a person.
    pub(super) fn consent(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, and approve the galpi server when it asks.",
            Self::Codex => "Start Codex here, trust the project, and accept galpi's hooks in /hooks.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder if it asks.",
            Self::Cursor => "Open this folder in Cursor, and enable the galpi server in its settings.",
            Self::Copilot => {
                "Start Copilot CLI here or open this folder in VS Code, and trust the folder and the galpi server."
            }
            Self::OpenCode => "Start OpenCode here.",
            Self::Zed => {
                "Open this folder in Zed, and trust it. Zed has no hooks: AGENTS.md tells its agent to resume."
            }
        }
    }
}
