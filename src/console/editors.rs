//! Opening a record's file in an editor.

use serde_json::{Value, json};

use super::address::encoded;
use crate::hint::call;
use crate::policy::require_person;
use crate::record::Ref;
use crate::store::platform;
use crate::workspace::Reader;
use crate::workspace::records::{Extent, Show};
use crate::{Error, Result, Workspace};

/// The editors that open `SCHEME://file/PATH`, by their commands. The first is offered by default.
const SCHEMES: [(&str, &str, &str); 4] = [
    ("code", "VS Code", "vscode"),
    ("codium", "VSCodium", "vscodium"),
    ("cursor", "Cursor", "cursor"),
    ("zed", "Zed", "zed"),
];

/// Links for the browser to hand to an editor: the one in VISUAL or EDITOR, and Obsidian in a vault.
pub fn links(reader: &Reader<'_>, path: &str) -> Vec<Value> {
    let environment = &reader.workspace.options().environment;
    let chosen = environment.get("VISUAL").or_else(|| environment.get("EDITOR")).unwrap_or_default();
    let is_chosen = |command: &str| chosen.split(['/', '\\', ' ', '.']).any(|word| word == command);
    let (_, name, scheme) = SCHEMES.iter().find(|(command, ..)| is_chosen(command)).unwrap_or(&SCHEMES[0]);
    let file = reader.layout.absolute(path);
    let written = encoded(&file.to_string_lossy().replace('\\', "/"));
    let mut links = vec![
        json!({"name": name, "address": format!("{scheme}://file/{}", written.trim_start_matches('/'))}),
    ];
    if reader.layout.is_vault() {
        links.insert(0, json!({"name": "Obsidian", "address": format!("obsidian://open?path={}", written.replace('/', "%2F"))}));
    }
    links
}

/// In the program that the system has for Markdown.
pub fn open(workspace: &Workspace, name: &str) -> Result<Ref> {
    require_person(workspace.agent(), "open an editor", call!("edit {}", name))?;
    let record = Show::new(name).run(&workspace.read(), Extent::default())?.record;
    let file = workspace.layout().absolute(&record.path);
    platform::open(file.as_os_str()).map_err(|cause| {
        Error::io("start the system's program for Markdown", &cause).hint("Use a link beside the button.")
    })?;
    Ok(record)
}
