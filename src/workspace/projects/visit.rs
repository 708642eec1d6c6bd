//! Remembering a project, and doing one thing in each of them.

use std::path::{Path, PathBuf};

use crate::hint::Call;
use crate::policy::require_person;
use crate::search::Skipped;
use crate::store::{personal, platform, projects};
use crate::workspace::Options;
use crate::workspace::access::calling_agent;
use crate::{Error, Quiet, Result, Workspace};

const MAX_THREADS: usize = 8;

/// What people call the project in `folder`.
pub fn name_of(folder: &str) -> String {
    Path::new(folder).file_name().map_or(folder.into(), |name| name.to_string_lossy()).into_owned()
}

impl Workspace {
    /// Counts it among the caller's projects, if that is a person. Its worktrees are one project.
    pub fn remember(&self) {
        if !self.is_agent() {
            projects::remember(&self.options.environment, &self.worktrees.main_root());
        }
    }
}

/// The folders of the caller's projects. The one that they are in is first, as the worktree that they are in.
pub(super) fn roots(options: &Options, call: Call) -> Result<Vec<PathBuf>> {
    require_person(calling_agent(options, None).as_ref(), "see other projects", call)?;
    let here = Workspace::open(options.clone()).ok();
    here.iter().for_each(Workspace::remember);
    let mut roots = projects::present(&options.environment);
    if let Some(here) = here {
        roots.retain(|root| *root != here.worktrees.main_root());
        roots.insert(0, here.layout().root.clone());
    }
    let personal = personal::folder(&options.environment).ok().flatten();
    let personal = personal.and_then(|folder| platform::resolve(&folder).ok());
    roots.retain(|root| Some(root) != personal.as_ref());
    Ok(roots)
}

/// What `work` gives in each of `roots`, in their order. One that fails doesn't stop the others.
pub(super) fn visit<T: Send>(
    options: &Options,
    roots: &[PathBuf],
    work: impl Fn(&Workspace) -> Result<T> + Sync,
) -> Vec<(String, Result<T>)> {
    let one = |root: &PathBuf| {
        let options =
            Options { folder: root.clone(), progress: std::sync::Arc::new(Quiet), ..options.clone() };
        (root.display().to_string(), Workspace::open(options).and_then(|workspace| work(&workspace)))
    };
    // Not rayon's threads: indexing waits for those, and all of them might be waiting here.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    std::thread::scope(|scope| {
        let shares = roots.chunks(roots.len().div_ceil(threads).max(1));
        let running =
            Vec::from_iter(shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(one)))));
        running.into_iter().flat_map(|thread| thread.join().expect("no visit panics")).collect()
    })
}

/// What was found in each, by its folder.
pub(super) type Visited<T> = Vec<(String, T)>;

/// Parts what was found from what failed. A request that is wrong, or fails everywhere alike, is an error.
pub(super) fn sort_out<T>(results: Vec<(String, Result<T>)>) -> Result<(Visited<T>, Vec<Skipped>)> {
    let (mut found, mut failed): (Visited<T>, Visited<Error>) = Default::default();
    for (project, result) in results {
        match result {
            Ok(value) => found.push((project, value)),
            Err(error) if error.class == crate::Class::Usage => return Err(error),
            Err(error) => failed.push((project, error)),
        }
    }
    // A task that is named is in one of them at most.
    let unknown: Visited<Error> = failed.extract_if(.., |(_, error)| error.code == "NOT_FOUND").collect();
    if let Some((_, error)) = unknown.into_iter().next().filter(|_| found.is_empty()) {
        return Err(error);
    }
    Ok((
        found,
        failed.into_iter().map(|(project, error)| Skipped { project, reason: error.message }).collect(),
    ))
}
