//! Running a check: in its own process group, with no input, keeping the end of its output.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::gate::PlannedCheck;

use crate::record::text::one_line;
use crate::secrets::Masker;
use crate::store::{process, script};
use crate::{Error, Progress, Result};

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
    let mut command = script::command(&check.command);
    command.current_dir(folder);
    let finished = process::run(command, None, check.timeout, &|so_far| {
        progress.output(&|| masker.tail(&so_far()));
        progress.is_cancelled()
    });
    progress.end();
    let finished =
        finished.map_err(|cause| Error::io(format_args!("run check `{}`", planned.name), &cause))?;
    if progress.is_cancelled() {
        return Err(Error::failed("CANCELLED", format!("check `{}` was cancelled", planned.name))
            .hint("No checkpoint was made."));
    }
    Ok(CheckResult {
        exit_code: finished.exit_code,
        timed_out: finished.exit_code.is_none(),
        duration_ms: finished.duration.as_millis() as u64,
        output: masker.tail(&finished),
        ..planned
    })
}
