//! How a shell command ended. Each client says so in its own way, and some don't.

use std::borrow::Cow;

use serde_json::Value;

use super::hook::Input;
use super::{Client, Event};
use crate::record::text::last_bytes;

/// Twice what is kept of an output, so that a secret across that cut is still whole.
const TAIL_BYTES: usize = 8 << 10;
const EXIT_FIELDS: [&str; 2] = ["exitCode", "exit_code"];
const OUTPUT_FIELDS: [&str; 5] = ["llmContent", "text_result_for_llm", "output", "stdout", "stderr"];
const EXIT_LINES: [&str; 4] = ["Exit code ", "Exit code: ", "Exit Code: ", "Process exited with code "];
/// What Gemini CLI puts around the output.
const TRAILERS: [&str; 4] =
    ["<untrusted_context>", "Process Group PGID: ", "Background PIDs: ", "</untrusted_context>"];

pub struct Outcome {
    pub exit: Option<i32>,
    pub has_failed: bool,
    /// Its end.
    pub output: String,
    pub is_cut: bool,
}

fn end_of(text: &str) -> &str {
    last_bytes(text, TAIL_BYTES)
}

fn exit_in(line: &str) -> Option<i32> {
    // Copilot CLI's last line is like `<shellId: 0 completed with exit code 1>`.
    let bracketed =
        || line.strip_prefix('<')?.strip_suffix('>')?.rsplit_once(" with exit code ").map(|(_, code)| code);
    EXIT_LINES.iter().find_map(|start| line.strip_prefix(start)).or_else(bracketed)?.trim().parse().ok()
}

pub fn of(client: Client, event: Event, input: &Input) -> Outcome {
    // Cursor's response is JSON in a string.
    let inner = input
        .tool_response
        .as_str()
        .filter(|_| client == Client::Cursor)
        .and_then(|text| serde_json::from_str(text).ok());
    let response: Cow<'_, Value> = inner.map_or(Cow::Borrowed(&input.tool_response), Cow::Owned);
    let fields = OUTPUT_FIELDS.iter().map(|field| &response[field]);
    let texts: Vec<&str> =
        [&*response, &input.error].into_iter().chain(fields).filter_map(Value::as_str).collect();
    // The status stands among the client's own first or last lines.
    let told = |text: &&str| text.lines().take(5).chain(end_of(text).lines().rev().take(5)).find_map(exit_in);
    let given = EXIT_FIELDS.iter().find_map(|field| response[field].as_i64()?.try_into().ok());
    let is_failure = event == Event::ToolFailed;
    let is_told_in_words = client != Client::Claude || is_failure;
    let exit = given.or_else(|| texts.iter().filter(|_| is_told_in_words).find_map(told));
    let has_ended =
        ["run_in_background", "is_background"].iter().all(|field| input.tool_input[field] != true)
            && response["backgroundTaskId"].is_null()
            && response["interrupted"] != true;
    let is_silence_success = has_ended
        && !is_failure
        && !matches!(client, Client::Codex | Client::Copilot)
        && response["error"].is_null();
    let is_own =
        |line: &&str| exit_in(line).is_none() && !TRAILERS.iter().any(|start| line.starts_with(start));
    let lines: Vec<&str> = texts.iter().flat_map(|text| end_of(text).lines()).filter(is_own).collect();
    Outcome {
        exit: exit.or(is_silence_success.then_some(0)),
        has_failed: is_failure || exit.is_some_and(|exit| exit != 0) || !response["error"].is_null(),
        output: lines.join("\n").trim_start_matches("Output: ").to_owned(),
        is_cut: texts.iter().any(|text| text.len() > TAIL_BYTES),
    }
}
