//! galpi's server in a client's settings. Each function turns a file's text into its new text.

use std::time::Duration;

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::Client;
use super::client::{ServerList, VS_CODE_SERVERS};
use super::json_settings::{self, Object, object_at, remove_if_empty, unreadable};
use crate::record::Problem;
use crate::record::text::{line_at, one_line};

const SERVER: &str = "galpi";

/// Codex hides its environment from a server, and these decide who calls, where, and what is trusted.
const FORWARDED: [&str; 6] =
    ["GALPI_AGENT", "GALPI_DIR", "GALPI_TRUST", "GALPI_CACHE", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

/// The key by which setup knows its own entry, and its value.
fn signature(client: Client) -> (&'static str, Value) {
    match client {
        Client::OpenCode => ("command", json!(["galpi", "mcp", "--client", client.name()])),
        _ => ("args", json!(["mcp", "--client", client.name()])),
    }
}

fn is_ours(client: Client, entry: &Value) -> bool {
    let (key, value) = signature(client);
    entry[key] == value
}

/// The keys that the server's entry lacks, or that give a tool less than `timeout`.
fn server_changes(client: Client, list: ServerList, timeout: Duration, present: &Value) -> Object {
    let (mut entry, (key, value)) = (json!({ "command": "galpi" }), signature(client));
    entry[key] = value;
    match client {
        Client::Copilot if list == VS_CODE_SERVERS => {
            entry["type"] = "stdio".into();
            entry["cwd"] = "${workspaceFolder}".into();
        }
        Client::Copilot | Client::OpenCode => {
            entry["type"] = "local".into();
            entry["timeout"] = (timeout.as_secs() * 1000).into();
        }
        Client::Zed => entry["timeout"] = timeout.as_secs().into(),
        Client::Claude | Client::Gemini => entry["timeout"] = (timeout.as_secs() * 1000).into(),
        Client::Codex => {
            entry["tool_timeout_sec"] = timeout.as_secs().into();
            entry["env_vars"] = json!(FORWARDED);
        }
        Client::Cursor => {
            entry["type"] = "stdio".into();
            // Cursor doesn't promise to start a server in the project.
            entry["env"] = json!({ "GALPI_DIR": "${workspaceFolder}" });
        }
    }
    let mut changes = entry.as_object().cloned().unwrap_or_default();
    changes.retain(|key, wanted| {
        present.get(key).is_none_or(|found| found.as_f64().zip(wanted.as_f64()).is_some_and(|(a, b)| a < b))
    });
    changes
}

/// The entry called galpi, or null.
fn server_entry(client: Client, list: ServerList, text: &str) -> Result<Value, Problem> {
    let settings = if client == Client::Codex {
        toml::from_str(text).map_err(|error| toml_problem(text, error.span(), error.message()))?
    } else {
        Value::Object(json_settings::parse(text)?)
    };
    Ok(settings[list.key][SERVER].clone())
}

/// Whether someone has registered a server called galpi in a way of their own.
pub fn has_other_server(client: Client, list: ServerList, text: &str) -> Result<bool, Problem> {
    server_entry(client, list, text).map(|entry| !entry.is_null() && !is_ours(client, &entry))
}

pub fn with_server(
    client: Client,
    list: ServerList,
    timeout: Duration,
    text: &str,
) -> Result<String, Problem> {
    let changes = server_changes(client, list, timeout, &server_entry(client, list, text)?);
    if changes.is_empty() || has_other_server(client, list, text)? {
        return Ok(text.to_owned());
    } else if client != Client::Codex {
        return json_settings::edit(text, |settings| {
            object_at(object_at(settings, list.key)?, SERVER).map(|entry| entry.extend(changes))
        });
    }
    edit_toml(text, |settings| {
        let mut implied = Table::new();
        implied.set_implicit(true);
        let servers = settings.entry(list.key).or_insert(Item::Table(implied)).as_table_like_mut()?;
        if !servers.contains_key(SERVER) {
            servers.insert(SERVER, toml_edit::table());
        }
        let entry = servers.get_mut(SERVER)?.as_table_like_mut()?;
        for (key, value) in changes {
            // These strings, numbers and lists are written alike in both languages.
            let mut value: toml_edit::Value = value.to_string().parse().ok()?;
            value.as_array_mut().into_iter().for_each(toml_edit::Array::fmt);
            entry.insert(&key, Item::Value(value));
        }
        Some(())
    })
}

pub fn without_server(client: Client, list: ServerList, text: &str) -> Result<String, Problem> {
    if !is_ours(client, &server_entry(client, list, text)?) {
        Ok(text.to_owned())
    } else if client == Client::Codex {
        edit_toml(text, |settings| settings.get_mut(list.key)?.as_table_like_mut()?.remove(SERVER).map(drop))
    } else {
        json_settings::edit(text, |settings| {
            object_at(settings, list.key)?.shift_remove(SERVER);
            remove_if_empty(settings, list.key);
            Ok(())
        })
    }
}

/// `edit` gives `None` where it finds something other than a table.
fn edit_toml(text: &str, edit: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<String, Problem> {
    let mut settings =
        text.parse::<DocumentMut>().map_err(|error| toml_problem(text, error.span(), error.message()))?;
    edit(&mut settings).ok_or_else(|| unreadable(1, "`mcp_servers` isn't a table of tables"))?;
    let mut edited = settings.to_string();
    if !text.is_empty() && !text.ends_with('\n') {
        edited.truncate(edited.trim_end_matches('\n').len());
    }
    Ok(edited)
}

fn toml_problem(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> Problem {
    let line = span.map_or(1, |span| line_at(text, span.start.min(text.len())));
    unreadable(line, &format!("this isn't valid TOML: {}", one_line(message)))
}
