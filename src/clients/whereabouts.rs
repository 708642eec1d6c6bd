//! Where an agent works. Its client tells each hook, and never the MCP server, so a hook leaves word.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::record::digest::digest;
use crate::store::{Environment, Repository, platform};

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// Every worktree of a repository has the same one. `None` if there is no other to be in.
fn folder(environment: &Environment, inside: &Path) -> Option<PathBuf> {
    let common_dir = platform::resolve(&Repository::find(inside)?.common_dir)
        .ok()
        .filter(|dir| dir.join("worktrees").is_dir())?;
    let key = digest(common_dir.as_os_str().as_encoded_bytes());
    Some(environment.user_cache()?.join("whereabouts").join(key))
}

fn call_name(arguments: &Value) -> String {
    let mut arguments = arguments.clone();
    arguments.sort_all_objects();
    format!("call-{}", digest(arguments.to_string()))
}

/// Under the client's process, and under the tool call that is about to be made, since subagents
/// in several worktrees share one server. A failure only leaves the server to ask.
pub fn leave_word(environment: &Environment, cwd: &Path, call: Option<&Value>) {
    let (Some(folder), Some(text)) = (folder(environment, cwd), cwd.to_str()) else { return };
    let _ = fs::create_dir_all(&folder);
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if entry
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    // The client may have started the hook through a shell or two.
    let processes = platform::ancestors().take(3).map(|process| process.to_string());
    for name in processes.chain(call.map(call_name)) {
        let _ = fs::write(folder.join(name), text);
    }
}

/// For a server that has run `since` then: an older word may be of another process with that number.
pub fn last_word(environment: &Environment, home: &Path, call: &Value, since: SystemTime) -> Option<PathBuf> {
    let folder = folder(environment, home)?;
    let read = |name: &str| {
        let is_new = fs::metadata(folder.join(name)).ok()?.modified().ok()? >= since;
        fs::read_to_string(folder.join(name)).ok().filter(|_| is_new).map(PathBuf::from)
    };
    let for_this_call =
        read(&call_name(call)).inspect(|_| drop(fs::remove_file(folder.join(call_name(call)))));
    for_this_call.or_else(|| read(&platform::ancestors().next()?.to_string()))
}
