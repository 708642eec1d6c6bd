//! Running a program to its end, keeping the end of its output and leaving nothing of it behind.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::platform::{self, Group};

const HELD_BYTES: usize = 256 << 10;

pub struct Finished {
    /// `None` if it was stopped, for its time or on request.
    pub exit_code: Option<i32>,
    /// The end of standard output and standard error, as they came.
    pub output: Vec<u8>,
    pub is_output_cut: bool,
    pub duration: Duration,
}

/// Without `input`, the program has no standard input. `should_stop` is asked often, and may look at
/// what has come of it so far.
pub fn run(
    mut command: Command,
    input: Option<String>,
    timeout: Duration,
    should_stop: &dyn Fn(&dyn Fn() -> Finished) -> bool,
) -> io::Result<Finished> {
    let (mut pipe, pipe_end) = io::pipe()?;
    command.stdout(pipe_end.try_clone()?).stderr(pipe_end).stdin(Stdio::null());
    if let Some(input) = input {
        let (reading, mut writing) = io::pipe()?;
        command.stdin(reading);
        // A program that doesn't read it all is no error, and mustn't hold this thread up.
        std::thread::spawn(move || writing.write_all(input.as_bytes()));
    }
    let started = Instant::now();
    let mut group = Group::spawn(command)?;

    let held = Arc::new(Mutex::new(VecDeque::<u8>::new()));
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

    let so_far = || {
        let output = Vec::from_iter(held.lock().unwrap_or_else(PoisonError::into_inner).iter().copied());
        Finished {
            exit_code: None,
            is_output_cut: output.len() >= HELD_BYTES,
            output,
            duration: started.elapsed(),
        }
    };
    let status = loop {
        if let Some(status) = group.try_wait()? {
            break Some(status);
        } else if started.elapsed() >= timeout || should_stop(&so_far) {
            break None;
        }
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(25)),
        );
    };
    let duration = started.elapsed();
    drop(group);
    // A process that left the group may keep the pipe open for ever.
    let _ = closed.recv_timeout(Duration::from_millis(500));
    Ok(Finished { exit_code: status.map(platform::exit_code), duration, ..so_far() })
}
