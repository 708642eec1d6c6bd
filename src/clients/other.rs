//! What to paste into a client for which there is no setup.

use serde::Serialize;
use serde_json::{Value, json};

use super::instructions::SECTION;

#[derive(Debug, Clone, Serialize)]
pub struct ToPaste {
    pub client: String,
    /// In the form that most clients' MCP settings have.
    pub settings: Value,
    pub instructions: &'static str,
}

impl ToPaste {
    /// Such a client may start its servers anywhere, so the workspace is named.
    pub fn new(client: &str, workspace: &crate::Workspace) -> Self {
        let root = workspace.layout().root.display().to_string();
        let server =
            json!({ "command": "galpi", "args": ["mcp", "--client", client], "env": { "GALPI_DIR": root } });
        Self {
            client: client.to_owned(),
            settings: json!({ "mcpServers": { "galpi": server } }),
            instructions: SECTION,
        }
    }
}
