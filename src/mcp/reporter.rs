//! Progress notifications and cancellation for one call.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::model::ProgressNotificationParam;
use rmcp::service::{RequestContext, RoleServer};
use tokio::runtime::Handle;
use tokio::sync::OwnedMutexGuard;

use crate::Progress;

/// Clients that reset their timeout on progress need to hear of it steadily.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Reporter {
    context: RequestContext<RoleServer>,
    runtime: Handle,
    state: Mutex<State>,
}

struct State {
    turn: Option<OwnedMutexGuard<()>>,
    label: String,
    sent: u32,
    last: Instant,
}

impl Reporter {
    pub fn new(context: RequestContext<RoleServer>, turn: OwnedMutexGuard<()>) -> Self {
        Self {
            context,
            runtime: Handle::current(),
            state: Mutex::new(State {
                turn: Some(turn),
                label: String::new(),
                sent: 0,
                last: Instant::now(),
            }),
        }
    }

    /// With `check`, the name of a check that has just begun.
    fn report(&self, check: Option<&str>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(label) = check {
            (state.turn, state.label) = (None, label.to_owned());
        } else if state.last.elapsed() < INTERVAL {
            return;
        }
        (state.sent, state.last) = (state.sent + 1, Instant::now());
        if let Some(token) = self.context.meta.get_progress_token() {
            let (peer, notice) = (
                self.context.peer.clone(),
                ProgressNotificationParam::new(token, state.sent.into()).with_message(&state.label),
            );
            self.runtime.spawn(async move { peer.notify_progress(notice).await });
        }
    }
}

impl Progress for Reporter {
    fn begin(&self, label: &str, total: Option<usize>) {
        match total {
            None => self.report(Some(label)),
            Some(_) => label.clone_into(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner).label),
        }
    }

    fn advance(&self) {
        self.report(None);
    }

    fn is_cancelled(&self) -> bool {
        self.report(None);
        self.context.ct.is_cancelled()
    }
}
