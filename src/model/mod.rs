//! The model that turns a text into a vector of its meaning: installing it, and running it.

mod convert;
mod download;
mod encoder;
mod file;
mod install;
mod math;
pub(crate) mod remote;
mod tokenizer;
mod vector;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub use install::{ModelSetUp, SetUpModel};
pub use vector::Vector;

use crate::store::{Stamp, Stat, platform};
use encoder::Encoder;
use file::ModelFile;
use tokenizer::Tokenizer;

const FILE: &str = "model.safetensors";

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    /// For work that nobody waits for.
    Low,
}

pub struct Model {
    file: ModelFile,
    tokenizer: OnceLock<Tokenizer>,
    encoder: OnceLock<Encoder>,
}

impl Model {
    /// The model in `folder`, if one is installed. A server gets the same one for every request.
    pub fn open(folder: &Path) -> io::Result<Option<Arc<Self>>> {
        static LAST: Mutex<Option<(Stamp, Arc<Model>)>> = Mutex::new(None);
        let path = folder.join(FILE);
        let Ok(metadata) = walkdir::metadata(&path) else { return Ok(None) };
        let stamp = Stat::of(&metadata).content_stamp();
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|(known, _)| *known != stamp) {
            *last = Some((stamp, Arc::new(Self::at(&path)?)));
        }
        Ok(last.as_ref().map(|(_, model)| Arc::clone(model)))
    }

    fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { file: ModelFile::open(path)?, tokenizer: OnceLock::new(), encoder: OnceLock::new() })
    }

    /// Vectors can be compared only if their models have the same id.
    pub fn id(&self) -> &str {
        &self.file.about.id
    }

    pub fn dimensions(&self) -> usize {
        self.file.about.shape.hidden_size
    }

    /// Whether this process has paid for laying out the weights already.
    pub fn is_loaded(&self) -> bool {
        self.encoder.get().is_some()
    }

    pub fn tokens(&self, text: &str) -> io::Result<Vec<u32>> {
        let tokenizer = loaded(&self.tokenizer, || Tokenizer::load(&self.file))?;
        Ok(tokenizer.encode(text, self.file.about.shape.max_tokens()))
    }

    /// On one core: a short text takes longer when it is spread over more.
    pub fn embed(&self, text: &str) -> io::Result<Vector> {
        static WORKER: OnceLock<ThreadPool> = OnceLock::new();
        loaded(&WORKER, worker)?.install(|| self.embed_here(text))
    }

    fn embed_here(&self, text: &str) -> io::Result<Vector> {
        let encoder = loaded(&self.encoder, || Encoder::load(&self.file))?;
        Ok(Vector::of(&encoder.encode(&self.tokens(text)?)))
    }

    /// One text on each core at a time, which is faster than all cores on one.
    pub fn embed_all(&self, texts: &[&str], priority: Priority) -> io::Result<Vec<Vector>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        loaded(&self.encoder, || Encoder::load(&self.file))?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if priority == Priority::Low { cores.div_ceil(2) } else { cores };
        let results: Vec<OnceLock<io::Result<Vector>>> = texts.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            if priority == Priority::Low {
                platform::lower_thread_priority();
            }
            loop {
                let at = next.fetch_add(1, Ordering::Relaxed);
                let Some(text) = texts.get(at) else { break };
                results[at].get_or_init(|| self.embed_here(text));
            }
        };
        let pools = (0..threads.min(texts.len())).map(|_| worker()).collect::<io::Result<Vec<_>>>()?;
        std::thread::scope(|scope| {
            for pool in &pools {
                scope.spawn(|| pool.install(work));
            }
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}

/// The matrix library spreads its work over the pool that it is called in, so each worker is a pool.
fn worker() -> io::Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(1).build().map_err(io::Error::other)
}

fn loaded<T>(cell: &OnceLock<T>, load: impl FnOnce() -> io::Result<T>) -> io::Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = load()?;
    Ok(cell.get_or_init(|| value))
}

fn invalid(message: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.to_string())
}
