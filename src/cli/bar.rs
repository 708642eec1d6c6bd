//! The progress bar, on a terminal and only once work has turned out to be long; and Ctrl-C.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use signal_hook::consts::TERM_SIGNALS;

use crate::Progress;
use crate::record::text::printable;

const DELAY: Duration = Duration::from_millis(250);

pub struct Bar {
    current: Mutex<Option<(ProgressBar, Instant)>>,
    /// While no check runs, a signal ends the process as usual.
    is_idle: Arc<AtomicBool>,
    is_cancelled: Arc<AtomicBool>,
}

impl Default for Bar {
    fn default() -> Self {
        Self {
            current: Mutex::default(),
            is_idle: Arc::new(AtomicBool::new(true)),
            is_cancelled: Arc::default(),
        }
    }
}

impl Bar {
    /// A check has its own process group, which Ctrl-C doesn't reach. So the signal is caught,
    /// and the check is stopped.
    pub fn cancel_checks_on_signal(&self) {
        #[cfg(unix)]
        let signals = TERM_SIGNALS.iter().chain(&[signal_hook::consts::SIGHUP]);
        #[cfg(not(unix))]
        let signals = TERM_SIGNALS.iter();
        for signal in signals {
            let _ = signal_hook::flag::register_conditional_default(*signal, Arc::clone(&self.is_idle));
            let _ = signal_hook::flag::register(*signal, Arc::clone(&self.is_cancelled));
        }
    }

    fn current(&self) -> MutexGuard<'_, Option<(ProgressBar, Instant)>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, steps: u64) {
        if let Some((bar, started)) = &*self.current() {
            if bar.is_hidden() && started.elapsed() > DELAY {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(steps);
        }
    }
}

impl Progress for Bar {
    fn begin(&self, label: &str, total: Option<usize>) {
        self.is_idle.store(total.is_some(), Ordering::SeqCst);
        if std::io::stderr().is_terminal() {
            let template = if total.is_some() {
                "{msg} {bar:30} {human_pos}/{human_len}"
            } else {
                "{spinner} {msg} {elapsed}"
            };
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let bar =
                ProgressBar::with_draw_target(total.map(|total| total as u64), ProgressDrawTarget::hidden());
            *self.current() =
                Some((bar.with_style(style).with_message(printable(label).into_owned()), Instant::now()));
        }
    }

    fn advance(&self) {
        self.update(1);
    }

    fn end(&self) {
        self.is_idle.store(true, Ordering::SeqCst);
        if let Some((bar, _)) = self.current().take() {
            bar.finish_and_clear();
        }
    }

    fn is_cancelled(&self) -> bool {
        self.update(0);
        self.is_cancelled.load(Ordering::SeqCst)
    }
}
