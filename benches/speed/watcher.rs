//! A running `galpi watch`, which ends when this is dropped.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::Result;
use crate::call::Call;

/// Longer than the watcher waits before it does its slower work.
const QUIET: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Watcher(Child);

impl Watcher {
    /// Returns once it has caught up.
    pub fn start(galpi: &Call) -> Result<Self> {
        let call = galpi.with(["--json", "watch"]);
        let mut watcher = Self(call.command().stdout(Stdio::piped()).spawn()?);
        let mut output = BufReader::new(watcher.0.stdout.take().expect("it is piped"));
        let mut line = String::new();
        output.read_line(&mut line)?;
        if !serde_json::from_str::<serde_json::Value>(&line).is_ok_and(|ready| ready["records"].is_u64()) {
            return Err(format!("{call} didn't become ready: {line}").into());
        }
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        Ok(watcher)
    }

    /// Waits until it has used next to no processor time for a while.
    pub fn await_idle(&self) -> Result<()> {
        let started = Instant::now();
        let mut before = self.processor_time()?;
        while started.elapsed() < PATIENCE {
            thread::sleep(QUIET);
            let after = self.processor_time()?;
            if std::mem::replace(&mut before, after).abs_diff(after) < QUIET / 200 {
                return Ok(());
            }
        }
        Err(format!("the watcher was still busy after {PATIENCE:?}").into())
    }

    /// In bytes.
    pub fn peak_memory(&self) -> Result<f64> {
        peak_memory(self.0.id())
    }

    fn processor_time(&self) -> Result<Duration> {
        // A dead watcher would pass for an idle one.
        self.peak_memory()?;
        let mut nanoseconds = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.0.id()))? {
            // A thread may have ended since it was listed.
            let Ok(figures) = fs::read_to_string(thread?.path().join("schedstat")) else { continue };
            nanoseconds += figures.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanoseconds))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Of a running process, in bytes.
pub fn peak_memory(process: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    // An exited process has no such line.
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.ok_or("the process has exited")?.trim().parse::<f64>()? * 1024.0)
}
