//! Running the watcher, for `galpi watch` and for servers that host it.

use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Synced;
use super::backlog::Backlog;
use crate::Workspace;
use crate::history::Chain;
use crate::history::touched::Touched;
use crate::resume::Overview;
use crate::store::{Layout, SETTINGS_FILE};
use crate::watch::{self, FolderWatch, Notice, WatcherLock};
use crate::workspace::Options;
use crate::workspace::tasks::task_order;
use crate::{Error, Result};

/// A pause before starting over, in which whatever removed the index or the settings can finish.
const RESTART_PAUSE: Duration = Duration::from_millis(250);
/// Starts in a row that may fail before the watcher gives up.
const MAX_FAILURES: usize = 4;

/// What a watcher has to report.
pub enum WatchReport {
    /// It is caught up, at the start or after the settings changed.
    Ready(Synced),
    /// Records have changed, and everything derived from them is current again.
    Changed,
    /// It goes on, but can't help for now.
    Trouble(String),
}

/// The watcher inside a server. It stands by while another process watches.
pub struct HostedWatcher {
    options: Options,
    thread: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl HostedWatcher {
    pub fn new(options: Options) -> Self {
        let watcher = Self { options, thread: Mutex::default() };
        watcher.ensure_running();
        watcher
    }

    /// Starts it again if it has ended, as it does while there is no workspace. Every operation is
    /// right without it, so its errors go unreported.
    pub fn ensure_running(&self) {
        let mut thread = self.thread.lock().unwrap_or_else(PoisonError::into_inner);
        if thread.as_ref().is_none_or(JoinHandle::is_finished) {
            let options = self.options.clone();
            *thread = Some(std::thread::spawn(move || watch(&options, true, &|_| {})));
        }
    }
}

/// Keeps the index current until the workspace is gone. If another process is doing that,
/// `stands_by` waits to take over; otherwise this is refused.
pub fn watch(options: &Options, stands_by: bool, report: &(dyn Fn(WatchReport) + Sync)) -> Result<()> {
    let options =
        Options { folder: Layout::discover(&options.folder, &options.environment)?.root, ..options.clone() };
    let open = || Workspace::open(options.clone());
    let backlog = Backlog::start(options.clone());
    let catch_up = || {
        let synced = warm_up(&open()?);
        backlog.wake();
        synced
    };
    let listener = |notice: Notice| match notice {
        Notice::Ready { changed } => match catch_up() {
            Ok(synced) => report(WatchReport::Ready(Synced { changed, ..synced })),
            Err(error) => report(WatchReport::Trouble(error.message)),
        },
        Notice::Settled => report(
            catch_up().map_or_else(|error| WatchReport::Trouble(error.message), |_| WatchReport::Changed),
        ),
        Notice::Blind(why) => {
            report(WatchReport::Trouble(format!("commands will scan for themselves, because {why}")))
        }
    };
    let settings = options.folder.join(SETTINGS_FILE);
    let mut failures = 0;
    while settings.is_file() {
        let served = open().and_then(|workspace| {
            let index = workspace.read().index;
            let lock = WatcherLock::take(&index, stands_by)?.ok_or_else(|| {
                Error::refused("WATCHER_RUNNING", "another process is watching this workspace")
                    .hint("One is enough: every command uses it.")
            })?;
            watch::serve(workspace.layout(), &index, &lock, &listener)
        });
        match served {
            Ok(()) => failures = 0,
            Err(error) if error.code == "INVALID_SETTINGS" => {
                report(WatchReport::Trouble(error.message));
                let mut folder_watch = FolderWatch::new()?;
                folder_watch.watch(&settings);
                if open().is_err_and(|again| again.code == error.code) {
                    folder_watch.sleep(Duration::MAX);
                }
            }
            Err(error) if error.code == "IO_ERROR" && failures < MAX_FAILURES => failures += 1,
            Err(error) => return Err(error),
        }
        std::thread::sleep(RESTART_PAUSE);
    }
    Ok(())
}

/// Does now what the next search, list or `resume` would have to.
fn warm_up(workspace: &Workspace) -> Result<Synced> {
    let reader = workspace.read();
    let synced = Synced::by_words(&reader.index)?;
    Overview::load(&reader.index, reader.layout, &workspace.now())?;
    task_order(&reader)?;
    Chain::order(&reader.index)?;
    Touched::load(&reader.index)?;
    reader.judge().passes()?;
    Ok(synced)
}
