//! The files that a tool call read or edited, whichever client made it.

use std::path::{Path, PathBuf};

use serde_json::Value;

const MOST: usize = 5;
const PATH_FIELDS: [&str; 5] = ["file_path", "filePath", "absolute_path", "notebook_path", "path"];
const PATCH_LINES: [&str; 3] = ["*** Update File: ", "*** Add File: ", "*** Move to: "];
/// Codex has no tool for reading, and the others don't always use theirs.
const READERS: [&str; 9] = ["cat", "sed", "head", "tail", "nl", "less", "bat", "type", "Get-Content"];

/// A shell's command or a patch. Codex may give the program and its arguments as a list.
pub fn command_in(input: &Value) -> String {
    match ["command", "cmd", "input"].iter().find_map(|field| input.get(field)) {
        Some(Value::Array(words)) => words.last().and_then(Value::as_str).unwrap_or_default().to_owned(),
        other => other.and_then(Value::as_str).unwrap_or_default().to_owned(),
    }
}

pub fn files(tool: &str, input: &Value, cwd: &Path) -> Vec<PathBuf> {
    let (tool, command) = (tool.to_lowercase(), command_in(input));
    if ["grep", "glob", "search", "galpi"].iter().any(|word| tool.contains(word)) {
        return Vec::new();
    }
    let mut paths: Vec<PathBuf> =
        PATH_FIELDS.iter().filter_map(|field| input[field].as_str()).map(|path| cwd.join(path)).collect();
    let patched =
        command.lines().filter_map(|line| PATCH_LINES.iter().find_map(|start| line.strip_prefix(start)));
    paths.extend(patched.map(|path| cwd.join(path.trim())));
    let mut folder = cwd.to_owned();
    for step in command.split(['|', ';', '&', '\n']).take(50) {
        let mut words = step.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
        match words.next() {
            Some("cd") => folder.extend(words.next()),
            Some(program) if READERS.contains(&program) => {
                paths.extend(words.take(20).map(|word| folder.join(word)))
            }
            _ => {}
        }
    }
    paths.dedup();
    paths.into_iter().filter(|path| path.is_file()).take(MOST).collect()
}
