//! Running a check: in its own process group, with no input, keeping the end of its output.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::gate::PlannedCheck;
use super::masking::Masker;
use crate::record::text::{one_line, printable, with_lf};
use crate::store::platform;
use crate::{Error, Progress, Result};

/// What is held while the check runs, and what a checkpoint keeps of it.
const HELD_BYTES: usize = 256 << 10;
const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 40;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    /// `None` if it timed out, or was only planned.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration_ms: u64,
    pub output: String,
}

impl CheckResult {
    pub fn planned(check: &PlannedCheck, masker: &Masker) -> Self {
        Self {
            // A configured name is public already, and evidence finds its check by it.
            name: if check.is_configured { check.name.clone() } else { one_line(&masker.mask(&check.name)) },
            command: masker.mask(&check.command),
            exit_code: None,
            timed_out: false,
            duration_ms: 0,
            output: String::new(),
        }
    }

    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// "check `test` failed with exit status 1".
    pub fn describe_failure(&self) -> String {
        match self.exit_code {
            Some(code) => format!("check `{}` failed with exit status {code}", self.name),
            None => format!(
                "check `{}` timed out after {:.0?}",
                self.name,
                Duration::from_millis(self.duration_ms)
            ),
        }
    }
}

pub fn run(
    check: &PlannedCheck,
    folder: &Path,
    masker: &Masker,
    progress: &dyn Progress,
) -> Result<CheckResult> {
    let planned = CheckResult::planned(check, masker);
    progress.begin(&format!("Running {}", planned.name), None);
    let started = Instant::now();
    let finished = supervise(check, folder, progress);
    progress.end();
    let (exit_code, output) =
        finished.map_err(|cause| Error::io(format_args!("run check `{}`", planned.name), &cause))?;
    if progress.is_cancelled() {
        return Err(Error::failed("CANCELLED", format!("check `{}` was cancelled", planned.name))
            .hint("No checkpoint was made."));
    }
    Ok(CheckResult {
        exit_code,
        timed_out: exit_code.is_none(),
        duration_ms: started.elapsed().as_millis() as u64,
        output: tail(&output, masker),
        ..planned
    })
}

fn supervise(
    check: &PlannedCheck,
    folder: &Path,
    progress: &dyn Progress,
) -> io::Result<(Option<i32>, Vec<u8>)> {
    let (mut pipe, pipe_end) = io::pipe()?;
    let mut command = platform::shell(&check.command);
    command.current_dir(folder).stdin(Stdio::null()).stdout(pipe_end.try_clone()?).stderr(pipe_end);
    let mut child = platform::in_own_group(command).spawn()?;

    let held = Arc::new(Mutex::new(VecDeque::new()));
    let (closing, closed) = mpsc::channel::<()>();
    let shared = Arc::clone(&held);
    std::thread::spawn(move || {
        let _closing = closing;
        let mut chunk = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            let mut held = shared.lock().unwrap_or_else(PoisonError::into_inner);
            held.extend(&chunk[..length]);
            let excess = held.len().saturating_sub(HELD_BYTES);
            held.drain(..excess);
        }
    });

    let started = Instant::now();
    let status = loop {
        // The shell alone is waited for. What it leaves running is killed below.
        if let Some(status) = child.inner_mut().try_wait()? {
            break Some(status);
        }
        if started.elapsed() >= check.timeout || progress.is_cancelled() {
            break None;
        }
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(25)),
        );
    };
    let _ = child.start_kill();
    child.inner_mut().wait()?;
    // A process that left the group may keep the pipe open for ever.
    let _ = closed.recv_timeout(Duration::from_millis(500));
    let output = std::mem::take(&mut *held.lock().unwrap_or_else(PoisonError::into_inner));
    Ok((status.map(platform::exit_code), output.into()))
}

/// Masks before it cuts, so that no cut leaves half a secret unrecognised.
fn tail(output: &[u8], masker: &Masker) -> String {
    let decoded = String::from_utf8_lossy(output);
    let masked = masker.mask(&anstream::adapter::strip_str(&masker.mask(&decoded)).to_string());
    let unsafe_start = if output.len() >= HELD_BYTES { masker.longest() } else { 0 };
    let text = with_lf(masked[masked.ceil_char_boundary(unsafe_start)..].trim_end());
    let by_lines = text.rmatch_indices('\n').nth(KEPT_LINES - 1).map_or(0, |(at, _)| at + 1);
    let start = by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
    let notice = if start > 0 { "[earlier output left out]\n" } else { "" };
    format!("{notice}{}", printable(&text[start..]))
}
