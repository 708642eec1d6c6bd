//! Who is calling: a person or an agent, and by what name.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Options, Reader};
use crate::index::Stored;
use crate::record::Actor;
use crate::record::digest::digest;
use crate::store::{Environment, Stamp, git};

/// An agent that is named after its client is another one in each linked `worktree`.
pub fn calling_agent(options: &Options, worktree: Option<&str>) -> Option<Actor> {
    let environment = &options.environment;
    if let Some(name) = options.agent.as_deref().or_else(|| environment.get("GALPI_AGENT")) {
        return Some(Actor::agent(name));
    }
    let client = options.client.clone().or_else(|| super::agent::detected_client(environment))?;
    Some(match worktree {
        Some(worktree) => Actor::agent(&format!("{client}@{worktree}")),
        None => Actor::agent(&client),
    })
}

pub fn calling_person(reader: &Reader<'_>) -> Actor {
    let environment = &reader.workspace.options.environment;
    if let Some(name) = environment.get("GALPI_USER") {
        return Actor::human(name);
    }
    let login = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|variable| environment.get(variable));
    Actor::human(git_name(reader, environment).as_deref().or(login).unwrap_or("someone"))
}

#[derive(Serialize, Deserialize)]
struct GitUser {
    name: Option<String>,
    /// The file that sets it.
    origin: Option<PathBuf>,
    settings_digest: String,
}

impl Stored for GitUser {}

/// Starting git takes as long as a whole command, so its answer is kept until its settings change.
fn git_name(reader: &Reader<'_>, environment: &Environment) -> Option<String> {
    let root = &reader.layout.root;
    let holds = |kept: &GitUser| kept.settings_digest == settings_digest(root, environment, &kept.origin);
    let ask = || {
        let (name, origin) = git::user_name(root).map_or((None, None), |(name, origin)| (Some(name), origin));
        Ok(GitUser { settings_digest: settings_digest(root, environment, &origin), name, origin })
    };
    reader.index.memo("git user", &[], holds, ask).ok()?.name
}

fn settings_digest(root: &Path, environment: &Environment, origin: &Option<PathBuf>) -> String {
    let files = git::config_files(root, environment).into_iter().chain(origin.clone());
    let stamps: Vec<(Stamp, PathBuf)> =
        files.map(|file| (Stamp::of(&walkdir::metadata(&file)), file)).collect();
    let variables: Vec<(&str, &str)> =
        environment.iter().filter(|(name, _)| name.starts_with("GIT_CONFIG")).collect();
    digest(format!("{stamps:?}{variables:?}"))
}
