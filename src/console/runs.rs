//! The checks that are running, for every page to show.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Progress;
use crate::record::name::random;

/// Masking the output takes time, and no page asks more often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// The progress of one action. It is listed for as long as that lasts.
pub struct Run {
    id: String,
    check: Mutex<Option<Check>>,
    is_cancelled: AtomicBool,
}

struct Check {
    label: String,
    output: String,
    looked_at: Instant,
}

impl Run {
    fn check(&self) -> MutexGuard<'_, Option<Check>> {
        self.check.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for Run {
    fn begin(&self, label: &str, _: Option<usize>) {
        *self.check() =
            Some(Check { label: label.to_owned(), output: String::new(), looked_at: Instant::now() });
    }

    fn output(&self, tail: &dyn Fn() -> String) {
        if let Some(check) = self.check().as_mut().filter(|check| check.looked_at.elapsed() > BETWEEN_LOOKS) {
            (check.output, check.looked_at) = (tail(), Instant::now());
        }
    }

    fn end(&self) {
        *self.check() = None;
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Runs(Mutex<Vec<Weak<Run>>>);

impl Runs {
    pub fn begin(&self) -> Arc<Run> {
        let run =
            Arc::new(Run { id: random(8), check: Mutex::default(), is_cancelled: AtomicBool::default() });
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|run| run.strong_count() > 0);
        all.push(Arc::downgrade(&run));
        run
    }

    fn current(&self) -> Vec<Arc<Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade).collect()
    }

    pub fn cancel(&self, id: &str) {
        for run in self.current().iter().filter(|run| run.id == id) {
            run.is_cancelled.store(true, Ordering::Relaxed);
        }
    }

    pub fn facts(&self) -> Vec<Value> {
        let facts = |run: &Arc<Run>| {
            let check = run.check();
            check.as_ref().map(|check| json!({"id": run.id,  "label": check.label, "output": check.output}))
        };
        self.current().iter().filter_map(facts).collect()
    }
}
