//! What a front end says of its caller.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};

use crate::briefing::Medium;
use crate::hint::{Hint, Wording};
use crate::store::{Environment, StepHook};
use crate::{Error, Progress, Quiet, Result};

/// Who is calling, and from where.
#[derive(Clone)]
pub struct Options {
    /// Where to start looking for the workspace, and what typed paths are relative to.
    pub folder: PathBuf,
    pub environment: Environment,
    /// Makes the caller this agent, whatever the environment says.
    pub agent: Option<String>,
    /// Makes the caller an agent in any case, called after this client unless it has a name.
    pub client: Option<String>,
    /// Whether the caller may have no shell of its own, so that checks need a person's trust.
    pub needs_trust: bool,
    /// Whether the caller may work in another worktree than `folder`, as a server's may.
    pub may_be_elsewhere: bool,
    pub progress: Arc<dyn Progress>,
    pub wording: Wording,
    /// How results are given, for those that must fit a number of bytes.
    pub medium: Medium,
    pub step_hook: Option<StepHook>,
}

impl Options {
    pub fn new(folder: impl Into<PathBuf>, environment: Environment) -> Self {
        Self {
            folder: folder.into(),
            environment,
            agent: None,
            client: None,
            needs_trust: false,
            may_be_elsewhere: false,
            progress: Arc::new(Quiet),
            wording: Hint::to_string,
            medium: Medium::Json,
            step_hook: None,
        }
    }

    /// The time that `GALPI_NOW` fixes, if it does.
    pub(crate) fn fixed_time(&self) -> Result<Option<Timestamp>> {
        let invalid = |typed: &str| {
            Error::invalid(format!("GALPI_NOW is `{typed}`, which isn't an RFC 3339 time"))
                .hint("Write it like 2027-03-01T09:00:00+09:00.")
        };
        self.environment.get("GALPI_NOW").map(|typed| typed.parse().map_err(|_| invalid(typed))).transpose()
    }

    /// The time that is recorded and planned from, in the local zone.
    pub fn now(&self) -> Result<ZonedDateTime> {
        Ok(self.fixed_time()?.unwrap_or_else(Timestamp::now).to_zoned_datetime(self.environment.zone()))
    }
}
