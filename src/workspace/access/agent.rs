//! Telling from the environment that the caller is an agent, and which.

use crate::store::Environment;

/// Variables that these clients alone set. They come before `AI_AGENT`, which a client may have
/// inherited from the editor around it. Of two, the likelier to be the inner one comes first.
const OWN_VARIABLES: [(&str, &str); 6] = [
    ("CODEX_THREAD_ID", "codex"),
    ("CODEX_SANDBOX", "codex"),
    ("CODEX_SANDBOX_NETWORK_DISABLED", "codex"),
    ("GEMINI_CLI", "gemini"),
    ("CLAUDE_CODE_CHILD_SESSION", "claude"),
    ("CURSOR_AGENT", "cursor"),
];

/// These name a client when `AI_AGENT` doesn't.
const FURTHER_VARIABLES: [(&str, &str); 7] = [
    ("COPILOT_AGENT", "copilot"),
    ("COPILOT_CLI", "copilot"),
    ("OPENCODE", "opencode"),
    ("OPENCODE_CLIENT", "opencode"),
    ("ANTIGRAVITY_AGENT", "antigravity"),
    ("AMP_CURRENT_THREAD_ID", "amp"),
    ("AUGMENT_AGENT", "augment"),
];

/// What an agent is called when nothing names its client.
const UNNAMED: &str = "agent";

/// The client whose agent runs this process, if one does.
pub fn detected_client(environment: &Environment) -> Option<String> {
    let is_set = |variable: &str| environment.get(variable).is_some();
    let first_of = |table: &[(&str, &str)]| {
        table.iter().find(|(variable, _)| is_set(variable)).map(|(_, client)| (*client).to_owned())
    };
    let announced = environment.get("AI_AGENT");
    let named = first_of(&OWN_VARIABLES)
        .or_else(|| announced.and_then(client_name))
        .or_else(|| first_of(&FURTHER_VARIABLES));
    if named.is_some() {
        return named;
    }
    // Claude Code's editor extensions set this in the person's own terminal too, with their port.
    if is_set("CLAUDECODE") && (announced.is_some() || !is_set("CLAUDE_CODE_SSE_PORT")) {
        return Some("claude".to_owned());
    }
    announced.map(|_| UNNAMED.to_owned())
}

/// The one name of a client that announces itself with more, such as `claude-code_2-1-302_agent`.
/// A version is left out, so that the agent keeps its tasks through an upgrade.
pub fn client_name(announced: &str) -> Option<String> {
    let announced = announced.trim().to_lowercase();
    if ["github-copilot", "github_copilot", "visual studio code"]
        .iter()
        .any(|start| announced.starts_with(start))
    {
        return Some("copilot".to_owned());
    }
    let mut known = OWN_VARIABLES.iter().chain(&FURTHER_VARIABLES).map(|(_, client)| *client);
    let first_word = announced.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    if known.any(|client| client == first_word) {
        return Some(first_word.to_owned());
    }
    let starts_version = |at: &usize| announced[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let version = announced.match_indices(['@', '_', '/']).map(|(at, _)| at).find(starts_version);
    let name = &announced[..version.unwrap_or(announced.len())];
    let is_flag = crate::record::fields::parse_flag(name).is_ok();
    (name.contains(char::is_alphanumeric) && !is_flag).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_is_known_by_its_variables() {
        for (variables, client) in [
            ("", None),
            ("AI_AGENT=", None),
            ("CLAUDECODE=1 CLAUDE_CODE_SSE_PORT=1", None),
            ("CLAUDECODE=1", Some("claude")),
            ("AI_AGENT=claude-code_2-1-302_agent", Some("claude")),
            ("AI_AGENT=goose@1.4 CLAUDECODE=1", Some("goose")),
            ("AI_AGENT=github_copilot_vscode_agent COPILOT_AGENT=1", Some("copilot")),
            ("AI_AGENT=github_copilot_vscode_agent CODEX_THREAD_ID=7", Some("codex")),
            ("AI_AGENT=amplify", Some("amplify")),
            ("AI_AGENT=1", Some("agent")),
            ("AI_AGENT=true OPENCODE=1", Some("opencode")),
            ("COPILOT_AGENT=1", Some("copilot")),
            ("COPILOT_CLI=1", Some("copilot")),
            ("ANTIGRAVITY_AGENT=1", Some("antigravity")),
            ("AMP_CURRENT_THREAD_ID=T-1 CLAUDECODE=1", Some("amp")),
            ("AUGMENT_AGENT=1", Some("augment")),
        ] {
            let environment = variables.split(' ').filter_map(|pair| pair.split_once('=')).collect();
            assert_eq!(detected_client(&environment).as_deref(), client, "{variables}");
        }
    }
}
