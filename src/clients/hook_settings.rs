//! galpi's hooks in a client's settings. Each function turns a file's text into its new text.

use serde_json::{Value, json};

use super::json_settings::{self, object_at, remove_if_empty, unreadable};
use super::{Client, Event};
use crate::record::Problem;

const HOOK_SECONDS: u64 = 30;

fn hook_call(client: Client, event: Event) -> String {
    format!("galpi hook {} --client {}", event.name(), client.name())
}

/// It must succeed for a teammate without galpi, and be one command in whichever shell runs it.
fn for_unix(call: &str) -> String {
    format!("sh -c 'command -v galpi >/dev/null && {call} || echo {{}}'")
}

fn for_powershell(call: &str) -> String {
    format!("if (Get-Command galpi -ErrorAction Ignore) {{ {call} }} else {{ '{{}}' }}")
}

/// For the clients that have one command for all systems. What is written on Windows works on the others too.
fn for_this_system(client: Client, call: &str) -> String {
    match client {
        // Copilot also runs these, and denies a tool whose hook fails.
        Client::Claude if cfg!(windows) => format!("{call}; exit 0"),
        Client::Gemini | Client::Cursor if cfg!(windows) => call.to_owned(),
        _ => for_unix(call),
    }
}

fn hook_entry(client: Client, event: Event) -> Value {
    let call = hook_call(client, event);
    let command = for_this_system(client, &call);
    match client {
        Client::Copilot => {
            let windows = for_powershell(&call);
            // VS Code reads `windows`, and the command line `powershell`.
            json!({ "type": "command", "command": command, "powershell": windows, "windows": windows, "timeout": HOOK_SECONDS })
        }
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
            let mut hooks = json!([{ "type": "command", "command": command, "timeout": seconds }]);
            if client == Client::Codex {
                // Its shell may be PowerShell or cmd.
                hooks[0]["commandWindows"] = call.into();
            }
            match event {
                Event::BeforeTool => json!({ "matcher": "mcp__galpi__.*|^Agent$|^Task$", "hooks": hooks }),
                _ => json!({ "hooks": hooks }),
            }
        }
    }
}

/// Makes the hooks that setup wrote elsewhere, or earlier, work on Windows. One that was edited stays.
fn make_portable(list: &mut [Value], client: Client, call: &str) {
    for entry in list {
        if let Some(group) = entry.get_mut("hooks").and_then(Value::as_array_mut) {
            make_portable(group, client, call);
        } else if cfg!(windows) && entry["command"] == for_unix(call) {
            entry["command"] = for_this_system(client, call).into();
            if client == Client::Codex && entry["commandWindows"].is_null() {
                entry["commandWindows"] = call.into();
            }
        }
    }
}

fn has_version(client: Client) -> bool {
    matches!(client, Client::Cursor | Client::Copilot)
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
    json_settings::edit(text, |settings| {
        if has_version(client) && settings.is_empty() {
            settings.insert("version".to_owned(), 1.into());
        }
        let hooks = object_at(settings, "hooks")?;
        for (event, name) in client.events() {
            let list = hooks.entry(name).or_insert(json!([])).as_array_mut();
            let list = list.ok_or_else(|| unreadable(1, &format!("`hooks.{name}` isn't a list")))?;
            make_portable(list, client, &hook_call(client, event));
            if !take_hook(&mut list.clone(), &hook_call(client, event)) {
                list.push(hook_entry(client, event));
            }
        }
        Ok(())
    })
}

pub fn without_hooks(client: Client, text: &str) -> Result<String, Problem> {
    json_settings::edit(text, |settings| {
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
            if has_version(client) && settings.keys().eq(["version"]) {
                settings.clear();
            }
        }
        Ok(())
    })
}
