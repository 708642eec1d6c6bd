//! galpi workspaces under the work folder. Each run restores their files and indexes them anew.

use std::path::PathBuf;

use crate::Result;
use crate::bench::Bench;
use crate::call::Call;
use crate::files::{self, Files};
use crate::race::Race;
use crate::watcher::Watcher;

pub const ALONE: &str = "no watcher";
pub const WATCHED: &str = "watcher";

/// Whether a run leaves the watcher work to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Writes,
}

pub struct Space {
    pub root: PathBuf,
    pub galpi: Call,
    pub watcher: Option<Watcher>,
}

impl Space {
    /// Lays out the files, without an index.
    pub fn new(bench: &Bench, name: &str, files: &Files) -> Result<Self> {
        let root = bench.work.join("galpi").join(name);
        files::remove(&root.join(".galpi"))?;
        files::mirror(&root, files)?;
        if !files.contains_key("galpi.toml") {
            files::write(&root.join("galpi.toml"), "")?;
        }
        Ok(Self::at(bench, root))
    }

    pub fn at(bench: &Bench, root: PathBuf) -> Self {
        Self { galpi: bench.call(&bench.galpi, &root), root, watcher: None }
    }

    pub fn forget_index(&self) -> Result<()> {
        files::remove(&self.root.join(".galpi"))?;
        files::flush();
        Ok(())
    }

    pub fn watch(&mut self) -> Result<()> {
        self.watcher = Some(Watcher::start(&self.galpi)?);
        self.await_idle()
    }

    pub fn await_idle(&self) -> Result<()> {
        self.watcher.as_ref().map_or(Ok(()), Watcher::await_idle)
    }

    /// Enters `step` here. If it writes, the race goes on only once the watcher has dealt with that.
    pub fn enter<'a>(
        &'a self,
        race: Race<'a>,
        name: &'static str,
        effect: Effect,
        step: impl Fn(&Self, usize) -> Result<f64> + 'a,
    ) -> Race<'a> {
        race.galpi(name, move |run| {
            let seconds = step(self, run)?;
            if effect == Effect::Writes {
                self.await_idle()?;
            }
            Ok(seconds)
        })
    }
}

/// Two indexed workspaces with the same files, one of them watched, so that both can be in one race.
pub struct Twins<'b> {
    bench: &'b Bench,
    pub alone: Space,
    pub watched: Space,
}

impl<'b> Twins<'b> {
    pub fn new(bench: &'b Bench, name: &str, files: &Files) -> Result<Self> {
        Self::made_by(bench, name, |name| Space::new(bench, name, files))
    }

    pub fn made_by(bench: &'b Bench, name: &str, make: impl Fn(&str) -> Result<Space>) -> Result<Self> {
        let (alone, mut watched) = (make(name)?, make(&format!("{name}-watched"))?);
        alone.galpi.with(["sync"]).run()?;
        watched.galpi.with(["sync"]).run()?;
        watched.watch()?;
        files::flush();
        Ok(Self { bench, alone, watched })
    }

    pub fn race<'a>(
        &'a self,
        effect: Effect,
        step: impl Fn(&Space, usize) -> Result<f64> + Copy + 'a,
    ) -> Race<'a> {
        self.watched.enter(self.alone.enter(self.bench.race(), ALONE, effect, step), WATCHED, effect, step)
    }
}
