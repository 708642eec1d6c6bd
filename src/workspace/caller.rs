//! Who is calling: a person or an agent, and by what name.

use std::path::{Path, PathBuf};

use super::{Options, Workspace};
use crate::record::Actor;
use crate::store::git::{self, Repository};
use crate::store::{Environment, Stamp};

pub(super) fn agent(options: &Options, root: &Path) -> Option<Actor> {
    let environment = &options.environment;
    if let Some(name) = options.agent.as_deref().or_else(|| environment.get("GALPI_AGENT")) {
        return Some(Actor::agent(name));
    }
    let client = options.client.clone().or_else(|| super::agent::detected_client(environment))?;
    let repository = Repository::find(root);
    Some(Actor::agent(
        &repository
            .as_ref()
            .and_then(Repository::worktree_name)
            .map_or_else(|| client.to_owned(), |worktree| format!("{client}@{worktree}")),
    ))
}

impl Workspace {
    pub fn caller(&self) -> &Actor {
        self.agent().unwrap_or_else(|| self.person.get_or_init(|| self.person()))
    }

    /// The caller, if it is an agent. Unlike [`Self::caller`], this never has to ask git for a name.
    pub fn agent(&self) -> Option<&Actor> {
        self.agent.as_ref()
    }

    pub fn is_agent(&self) -> bool {
        self.agent.is_some()
    }

    fn person(&self) -> Actor {
        let environment = &self.options.environment;
        let system = || {
            ["USER", "USERNAME", "LOGNAME"]
                .iter()
                .find_map(|variable| environment.get(variable))
                .unwrap_or("someone")
                .to_owned()
        };
        Actor::human(
            &environment
                .get("GALPI_USER")
                .map(str::to_owned)
                .or_else(|| self.git_name(environment))
                .unwrap_or_else(system),
        )
    }

    /// Starting git takes as long as a whole command, so its answer is kept until its settings change.
    fn git_name(&self, environment: &Environment) -> Option<String> {
        type Kept = (Option<String>, Option<PathBuf>, String);
        let inputs = |origin: &Option<PathBuf>| {
            let files = git::config_files(&self.layout.root, environment).into_iter().chain(origin.clone());
            let stamps: Vec<(Stamp, PathBuf)> =
                files.map(|file| (Stamp::of(&walkdir::metadata(&file)), file)).collect();
            let variables: Vec<(&str, &str)> =
                environment.iter().filter(|(name, _)| name.starts_with("GIT_CONFIG")).collect();
            crate::record::digest::digest(format!("{stamps:?}{variables:?}"))
        };
        let ask = || {
            let (name, origin) =
                git::user_name(&self.layout.root).map_or((None, None), |(name, origin)| (Some(name), origin));
            let digest = inputs(&origin);
            Ok((name, origin, digest))
        };
        self.index.memo("git user", &[], |(_, origin, digest): &Kept| *digest == inputs(origin), ask).ok()?.0
    }
}
