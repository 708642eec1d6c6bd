//! Turning a hook's input into events of the session's trail.

use std::cell::OnceCell;
use std::io;
use std::time::Duration;

use jiff::Timestamp;

use super::hook::Input;
use super::{Client, Event, outcome, touched};
use crate::record::text::{clip, last_bytes, printable};
use crate::secrets::{self, Depth, Masker};
use crate::store::platform::{self, Process};
use crate::store::process::Finished;
use crate::trail::command::{self, Run};
use crate::trail::{self, Trails, What};
use crate::workspace::Reader;

const TEXT_BYTES: usize = 1500;
const COMMAND_BYTES: usize = 300;
const ERROR_BYTES: usize = 1200;
/// How much more is masked than is kept, so that no cut leaves half a secret unrecognised.
const MARGIN: usize = 4 << 10;
const MOST_HELD: usize = 8;

struct Recorder<'a> {
    reader: &'a Reader<'a>,
    trails: Trails,
    client: Client,
    event: Event,
    input: &'a Input,
    masker: OnceCell<Masker>,
}

pub fn record(reader: &Reader<'_>, client: Client, event: Event, input: &Input) -> io::Result<()> {
    let Some(trails) = reader.workspace.trails().filter(Trails::is_on) else { return Ok(()) };
    let recorder = Recorder { reader, trails, client, event, input, masker: OnceCell::new() };
    let (mut happened, trails) = (recorder.happened(), &recorder.trails);
    if event == Event::SessionStart {
        trails.forget_old();
        // While there is time to find the `.env` files.
        recorder.masker();
    }
    if event == Event::SessionStart || (!happened.is_empty() && !trails.has(client.name(), input.session())) {
        happened.insert(0, What::Opened { process: Process::of_caller(client.name()) });
    }
    let (time, clock) = (reader.workspace.now().timestamp(), Timestamp::now());
    let events: Vec<trail::Event> = happened
        .into_iter()
        .map(|what| trail::Event { time, clock, subagent: input.agent_id.clone(), what })
        .collect();
    if events.is_empty() { Ok(()) } else { trails.append(client.name(), input.session(), &events) }
}

impl Recorder<'_> {
    fn happened(&self) -> Vec<What> {
        let input = self.input;
        let words = input.last_assistant_message.as_deref().unwrap_or_default();
        match self.event {
            Event::SessionStart if input.source.as_deref() == Some("compact") => vec![What::Compacted],
            Event::Compact => vec![What::Compacted],
            Event::SessionEnd | Event::StopFailed => vec![What::Ended],
            Event::Prompt => {
                Vec::from_iter(self.kept_of(input.typed_prompt()).map(|text| What::Request { text }))
            }
            Event::Stop | Event::Response => {
                Vec::from_iter(self.kept_of(words).map(|text| What::Words { text }))
            }
            Event::AfterTool => self.edits().into_iter().chain(self.run()).chain(self.own_step()).collect(),
            Event::ToolFailed if input.is_interrupt != Some(true) => Vec::from_iter(self.run()),
            _ => Vec::new(),
        }
    }

    fn masker(&self) -> &Masker {
        self.masker.get_or_init(|| {
            let (options, layout) = (self.reader.workspace.options(), self.reader.layout);
            let is_fresh_needed = matches!(self.event, Event::SessionStart | Event::Stop);
            let mut files = self.trails.env_files(is_fresh_needed, || {
                secrets::env_files(layout, &options.folder, Depth::Everywhere)
            });
            files.extend(secrets::env_files_in(&layout.root));
            Masker::with_env_files(&options.environment, files)
        })
    }

    /// Of a long text, its start and its end.
    fn kept_of(&self, text: &str) -> Option<String> {
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        let window = TEXT_BYTES + MARGIN;
        let start = self.masker().mask(&text[..text.floor_char_boundary(window)]);
        if text.len() <= window && start.len() <= TEXT_BYTES {
            return Some(printable(&start).into_owned());
        }
        let end = self.masker().mask(last_bytes(text, window));
        let end = last_bytes(&end, TEXT_BYTES / 3);
        Some(printable(&format!("{}\n{end}", clip(&start, TEXT_BYTES * 2 / 3))).into_owned())
    }

    fn held(&self) -> Vec<String> {
        let tasks = self.reader.tasks_in_hand().unwrap_or_default();
        tasks.iter().take(MOST_HELD).map(|task| task.id().to_owned()).collect()
    }

    fn edits(&self) -> Vec<What> {
        let layout = self.reader.layout;
        let files = touched::edited(self.input, self.input.cwd.as_ref().unwrap_or(&layout.root));
        // Its folder is still there when the file has been deleted.
        let inside = |file: &std::path::PathBuf| {
            layout.relative(&platform::resolve(file.parent()?).ok()?.join(file.file_name()?))
        };
        let paths: Vec<String> =
            files.iter().filter_map(inside).filter(|path| !layout.is_bookkeeping(path)).collect();
        if paths.is_empty() || !self.input.tool_response["error"].is_null() {
            return Vec::new();
        }
        let held = self.held();
        paths.into_iter().map(|path| What::Edit { path, held: held.clone() }).collect()
    }

    fn run(&self) -> Option<What> {
        let typed = Some(self.input.command())
            .filter(|typed| !typed.trim().is_empty() && !touched::is_patch(self.input))?;
        let command = self.masker().mask(&command::opening(&typed[..typed.floor_char_boundary(64 << 10)]));
        let command = printable(&clip(&command, COMMAND_BYTES)).into_owned();
        let outcome = outcome::of(self.client, self.event, self.input);
        let is_in_doubt = outcome.exit.is_none() || command::hides_status(&command);
        let reads_so = !outcome.has_failed && is_in_doubt && command::reads_as_failure(&outcome.output);
        if command::only_looks(&command) || !(outcome.has_failed || reads_so) {
            let passed =
                if is_in_doubt { command::reads_as_pass(&outcome.output) } else { outcome.exit == Some(0) };
            return Some(What::Command(Run { command, exit: outcome.exit, passed, error: None }));
        }
        let is_content = |line: &&str| command::prints_a_file(&command) && !command::reads_as_failure(line);
        let own: Vec<&str> = outcome.output.lines().skip_while(is_content).collect();
        let (output, is_output_cut) = (own.join("\n").into_bytes(), outcome.is_cut);
        let tail = self.masker().tail(&Finished {
            exit_code: None,
            output,
            is_output_cut,
            duration: Duration::ZERO,
        });
        let error = command::gist_of_failure(&tail, ERROR_BYTES);
        Some(What::Command(Run {
            command,
            exit: outcome.exit.filter(|_| !reads_so),
            passed: false,
            error: Some(error),
        }))
    }

    /// What a call of galpi that succeeded says of the session's work.
    fn own_step(&self) -> Option<What> {
        let input = Some(self.input).filter(|input| input.is_own_call())?;
        let outcome = outcome::of(self.client, self.event, input);
        let (command, action) = (input.command(), input.tool_input["action"].as_str().unwrap_or_default());
        let response =
            if outcome.output.is_empty() { input.tool_response.to_string() } else { outcome.output };
        if outcome.has_failed || response.contains("error: ") || response.contains("\"isError\":true") {
            return None;
        }
        if command.contains("task start") || command.contains("--start") || matches!(action, "start" | "next")
        {
            let call = format!("{command} {} {}", input.tool_input["id"], clip(&response, 200));
            let words: Vec<&str> = call.split(|c: char| c.is_whitespace() || "\"'\\,;".contains(c)).collect();
            // No id at all leaves its edits open, where the id of an earlier task would be wrong.
            let id = self.held().into_iter().find(|id| words.contains(&id.as_str())).unwrap_or_default();
            return Some(What::StartedTask { id });
        }
        let is_dry_run =
            command.contains("--dry-run") || command.contains("--help") || input.tool_input["dryRun"] == true;
        let by_command =
            ["--handoff", "galpi done", "galpi checkpoint"].iter().any(|words| command.contains(words));
        let by_tool = input.tool_input["handoff"] == true || matches!(action, "done" | "checkpoint");
        ((by_command || by_tool) && !is_dry_run).then_some(What::Recorded)
    }
}
