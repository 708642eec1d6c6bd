//! The files that a tool call read or edited, whichever client made it.

use std::path::{Path, PathBuf};

use super::hook::Input;

const MOST_READ: usize = 5;
const MOST_EDITED: usize = 50;
const PATH_FIELDS: [&str; 5] = ["file_path", "filePath", "absolute_path", "notebook_path", "path"];
const EDITING_TOOLS: [&str; 6] = ["edit", "write", "replace", "patch", "create", "delete"];
const PATCH_LINES: [&str; 4] = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
/// Codex has no tool for reading, and the others don't always use theirs.
const READERS: [&str; 9] = ["cat", "sed", "head", "tail", "nl", "less", "bat", "type", "Get-Content"];

fn tool_is(input: &Input, words: &[&str]) -> bool {
    let tool = input.tool_name.to_lowercase();
    words.iter().any(|word| tool.contains(word))
}

fn named(input: &Input, cwd: &Path) -> Vec<PathBuf> {
    PATH_FIELDS
        .iter()
        .filter_map(|field| input.tool_input[field].as_str())
        .map(|path| cwd.join(path))
        .collect()
}

pub fn is_patch(input: &Input) -> bool {
    tool_is(input, &["patch"]) || input.command().trim_start().starts_with("apply_patch")
}

pub fn edited(input: &Input, cwd: &Path) -> Vec<PathBuf> {
    let mut paths = if tool_is(input, &EDITING_TOOLS) { named(input, cwd) } else { Vec::new() };
    if is_patch(input) {
        let patched = input
            .command()
            .lines()
            .filter_map(|line| PATCH_LINES.iter().find_map(|start| line.strip_prefix(start)));
        paths.extend(patched.take(MOST_EDITED).map(|path| cwd.join(path.trim())));
    }
    paths
}

pub fn read_or_edited(input: &Input, cwd: &Path) -> Vec<PathBuf> {
    if tool_is(input, &["grep", "glob", "search", "galpi"]) {
        return Vec::new();
    }
    let (mut paths, mut folder) = ([named(input, cwd), edited(input, cwd)].concat(), cwd.to_owned());
    for step in input.command().split(['|', ';', '&', '\n']).take(50) {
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
    paths.into_iter().filter(|path| path.is_file()).take(MOST_READ).collect()
}
