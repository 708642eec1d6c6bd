//! galpi's server and hooks in a client's settings. Each function turns a file's text into its new text.

use std::time::Duration;

use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::{Client, Event, json_text};
use crate::record::Problem;
use crate::record::text::{line_at, one_line};

type Object = Map<String, Value>;

const SERVER: &str = "galpi";
const JSON_SERVERS: &str = "mcpServers";
const TOML_SERVERS: &str = "mcp_servers";
const HOOK_SECONDS: u64 = 30;

/// Codex hides its environment from a server, and these decide who calls, where, and what is trusted.
const FORWARDED: [&str; 6] =
    ["GALPI_AGENT", "GALPI_DIR", "GALPI_TRUST", "GALPI_CACHE", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

fn server_arguments(client: Client) -> Value {
    json!(["mcp", "--client", client.name()])
}

/// The keys that the server's entry lacks, or that give a tool less than `timeout`.
fn server_changes(client: Client, timeout: Duration, present: &Value) -> Object {
    let mut entry = json!({ "command": "galpi", "args": server_arguments(client) });
    match client {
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
fn server_entry(client: Client, text: &str) -> Result<Value, Problem> {
    let (settings, key) = if client == Client::Codex {
        (
            toml::from_str(text).map_err(|error| toml_problem(text, error.span(), error.message()))?,
            TOML_SERVERS,
        )
    } else {
        (Value::Object(parse_json(text)?), JSON_SERVERS)
    };
    Ok(settings[key][SERVER].clone())
}

/// Whether someone has registered a server called galpi in a way of their own.
pub fn has_other_server(client: Client, text: &str) -> Result<bool, Problem> {
    server_entry(client, text).map(|entry| !entry.is_null() && entry["args"] != server_arguments(client))
}

pub fn with_server(client: Client, timeout: Duration, text: &str) -> Result<String, Problem> {
    let changes = server_changes(client, timeout, &server_entry(client, text)?);
    if changes.is_empty() || has_other_server(client, text)? {
        return Ok(text.to_owned());
    } else if client != Client::Codex {
        return edit_json(text, |settings| {
            object_at(object_at(settings, JSON_SERVERS)?, SERVER).map(|entry| entry.extend(changes))
        });
    }
    edit_toml(text, |settings| {
        let mut implied = Table::new();
        implied.set_implicit(true);
        let servers = settings.entry(TOML_SERVERS).or_insert(Item::Table(implied)).as_table_like_mut()?;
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

pub fn without_server(client: Client, text: &str) -> Result<String, Problem> {
    if server_entry(client, text)?["args"] != server_arguments(client) {
        Ok(text.to_owned())
    } else if client == Client::Codex {
        edit_toml(text, |settings| {
            settings.get_mut(TOML_SERVERS)?.as_table_like_mut()?.remove(SERVER).map(drop)
        })
    } else {
        edit_json(text, |settings| {
            object_at(settings, JSON_SERVERS)?.shift_remove(SERVER);
            remove_if_empty(settings, JSON_SERVERS);
            Ok(())
        })
    }
}

fn hook_call(client: Client, event: Event) -> String {
    format!("galpi hook {} --client {}", event.name(), client.name())
}

fn hook_entry(client: Client, event: Event) -> Value {
    // It must succeed for a teammate without galpi, and be one command in whichever shell runs it.
    let command = format!("sh -c 'command -v galpi >/dev/null && {} || echo {{}}'", hook_call(client, event));
    match client {
        Client::Cursor => json!({ "command": command, "timeout": HOOK_SECONDS }),
        Client::Gemini => {
            let name = format!("galpi-{}", event.name());
            let hooks = json!([{ "name": name, "type": "command", "command": command, "timeout": HOOK_SECONDS * 1000 }]);
            // It fires `auto` before every turn, whether or not it then compresses.
            if event == Event::Compact {
                json!({ "matcher": "manual", "hooks": hooks })
            } else {
                json!({ "hooks": hooks })
            }
        }
        _ => {
            // Codex allows no longer, and neither client should be kept from exiting.
            let seconds = if event == Event::SessionEnd { 3 } else { HOOK_SECONDS };
            let hooks = json!([{ "type": "command", "command": command, "timeout": seconds }]);
            match event {
                Event::BeforeTool => json!({ "matcher": "mcp__galpi__.*|^Agent$|^Task$", "hooks": hooks }),
                _ => json!({ "hooks": hooks }),
            }
        }
    }
}

/// Takes the hooks that make `call` out of a list of hooks or of groups. Says whether there were any.
fn take_hook(list: &mut Vec<Value>, call: &str) -> bool {
    let mut found = false;
    list.retain_mut(|entry| {
        if let Some(group) = entry.get_mut("hooks").and_then(Value::as_array_mut) {
            let held_it = take_hook(group, call);
            found |= held_it;
            return !(held_it && group.is_empty());
        }
        let is_it = entry["command"].as_str().is_some_and(|command| command.contains(call));
        found |= is_it;
        !is_it
    });
    found
}

pub fn with_hooks(client: Client, text: &str) -> Result<String, Problem> {
    edit_json(text, |settings| {
        if client == Client::Cursor && settings.is_empty() {
            settings.insert("version".to_owned(), 1.into());
        }
        let hooks = object_at(settings, "hooks")?;
        for (event, name) in client.events() {
            let list = hooks.entry(name).or_insert(json!([])).as_array_mut();
            let list = list.ok_or_else(|| unreadable(1, &format!("`hooks.{name}` isn't a list")))?;
            if !take_hook(&mut list.clone(), &hook_call(client, event)) {
                list.push(hook_entry(client, event));
            }
        }
        Ok(())
    })
}

pub fn without_hooks(client: Client, text: &str) -> Result<String, Problem> {
    edit_json(text, |settings| {
        let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return Ok(()) };
        let mut found = false;
        for (event, name) in client.events() {
            let list = hooks.get_mut(name).and_then(Value::as_array_mut);
            if list.is_some_and(|list| take_hook(list, &hook_call(client, event))) {
                remove_if_empty(hooks, name);
                found = true;
            }
        }
        if found {
            remove_if_empty(settings, "hooks");
            if client == Client::Cursor && settings.keys().eq(["version"]) {
                settings.clear();
            }
        }
        Ok(())
    })
}

fn object_at<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Object, Problem> {
    let object = parent.entry(key).or_insert(json!({})).as_object_mut();
    object.ok_or_else(|| unreadable(1, &format!("`{key}` isn't an object")))
}

fn remove_if_empty(parent: &mut Object, key: &str) {
    if parent.get(key).is_some_and(|value| *value == json!({}) || *value == json!([])) {
        parent.shift_remove(key);
    }
}

fn parse_json(text: &str) -> Result<Object, Problem> {
    if text.trim().is_empty() {
        return Ok(Object::new());
    }
    serde_json::from_str(text).map_err(|error| {
        unreadable(error.line().max(1), &format!("this isn't a JSON object without comments: {error}"))
    })
}

/// Gives an empty text once no setting is left.
fn edit_json(text: &str, edit: impl FnOnce(&mut Object) -> Result<(), Problem>) -> Result<String, Problem> {
    let old = parse_json(text)?;
    let mut new = old.clone();
    edit(&mut new)?;
    if new == old {
        return Ok(text.to_owned());
    } else if new.is_empty() {
        return Ok(String::new());
    }
    let edited = json_text::rewrite(if text.trim().is_empty() { "{}\n" } else { text }, &new.clone().into());
    if parse_json(&edited)? == new { Ok(edited) } else { Err(unreadable(1, "it can't be edited safely")) }
}

/// `edit` gives `None` where it finds something other than a table.
fn edit_toml(text: &str, edit: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<String, Problem> {
    let mut settings =
        text.parse::<DocumentMut>().map_err(|error| toml_problem(text, error.span(), error.message()))?;
    edit(&mut settings).ok_or_else(|| unreadable(1, &format!("`{TOML_SERVERS}` isn't a table of tables")))?;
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

fn unreadable(line: usize, message: &str) -> Problem {
    Problem::new("BROKEN_FILE", line, message, "Correct it, then run `galpi setup` again.")
}
