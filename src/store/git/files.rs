//! The files that git tracks or would track.

use std::path::Path;

use super::{answer, in_repository, output};
use crate::record::Kind;
use crate::record::name::{is_within, join_path, leaves_top};
use crate::store::Layout;

const SUBMODULE_MODE: &str = "160000";
/// More would near the limit on a command line's length, and cost git more than listing everything.
const MAX_PATHSPECS: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub path: String,
    /// Its content's id, if a sparse checkout may have left the file out.
    pub blob: Option<String>,
}

/// Pathspecs that leave out the tasks, checkpoints and messages, and nothing else in their folders.
pub(super) fn without_records(layout: &Layout) -> Vec<String> {
    let homes = [Kind::Task, Kind::Checkpoint, Kind::Message].map(|kind| layout.home(kind));
    let inside = homes.into_iter().filter(|home| !leaves_top(home));
    inside
        .flat_map(|home| {
            ["**/*.md", ".gitkeep", ".runs/**"].map(|rest| format!(":(exclude,glob){home}/{rest}"))
        })
        .collect()
}

/// The files at or below `bases`, and perhaps more. Submodules are entered; a nested worktree or
/// repository isn't.
pub fn listed(layout: &Layout, bases: &[&str]) -> Option<Vec<Listed>> {
    let mut files = Vec::new();
    list_into(&mut files, &layout.root, "", bases, &without_records(layout))?;
    files.retain(|file| !layout.is_bookkeeping(&file.path));
    Some(files)
}

fn list_into(
    files: &mut Vec<Listed>,
    root: &Path,
    folder: &str,
    bases: &[&str],
    left_out: &[String],
) -> Option<()> {
    // Git finds nothing for a path inside a submodule, so it is asked for the submodule.
    let outermost = |base: &&str| {
        let is_checkout = |end: &usize| root.join(folder).join(&base[..*end]).join(".git").exists();
        let end = base.match_indices('/').map(|(at, _)| at).find(is_checkout).unwrap_or(base.len());
        format!(":(literal){}", &base[..end])
    };
    let is_whole =
        bases.len() > MAX_PATHSPECS || bases.iter().any(|base| base.is_empty() || !base.is_ascii());
    let wanted: Vec<String> =
        if is_whole { vec![".".to_owned()] } else { bases.iter().map(outermost).collect() };
    let options = "ls-files -z -t --stage --cached --others --exclude-standard --".split(' ');
    let arguments: Vec<&str> = options.chain(wanted.iter().chain(left_out).map(String::as_str)).collect();
    for line in in_repository(&root.join(folder), &arguments)?.split_terminator('\0') {
        if let Some(path) = line.strip_prefix("? ") {
            if !path.ends_with('/') {
                files.push(Listed { path: join_path(folder, path), blob: None });
            }
            continue;
        }
        let (facts, inner) = line.split_once('\t')?;
        let [tag, mode, blob, ..] = facts.split(' ').collect::<Vec<_>>()[..] else { return None };
        let path = join_path(folder, inner);
        if mode != SUBMODULE_MODE {
            files.push(Listed { path, blob: (tag == "S").then(|| blob.to_owned()) });
        } else if root.join(&path).join(".git").exists()
            && bases.iter().any(|base| is_within(base, inner) || is_within(inner, base))
        {
            list_into(files, root, &path, &[""], &[])?;
        }
    }
    Some(())
}

/// The content of each, unless git doesn't have it.
pub fn blobs(folder: &Path, ids: &[&str]) -> Vec<Option<Vec<u8>>> {
    let printed = answer(folder, &["cat-file", "--batch"], &(ids.join("\n") + "\n")).unwrap_or_default();
    let mut rest = &printed[..];
    let mut next = || {
        let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        rest = after;
        let size: usize = str::from_utf8(header).ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
        rest = after.get(size + 1..)?;
        Some(after[..size].to_vec())
    };
    ids.iter().map(|_| next()).collect()
}

pub fn is_tracked(file: &Path) -> bool {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name().and_then(|name| name.to_str())) else {
        return false;
    };
    in_repository(folder, &["--literal-pathspecs", "ls-files", "--error-unmatch", "--", name]).is_some()
}

/// What git ignores, without what is inside an ignored folder.
pub fn ignored(root: &Path) -> Vec<String> {
    let listed = in_repository(
        root,
        &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
    );
    listed.unwrap_or_default().split_terminator('\0').map(str::to_owned).collect()
}

/// For each of `paths` that git would ignore, the rule that says so, as `FILE:LINE: PATTERN`.
pub fn ignore_rules(root: &Path, paths: &[String]) -> Vec<(String, String)> {
    if output(root, &["rev-parse", "--git-dir"]).is_none() {
        return Vec::new();
    }
    let arguments = ["check-ignore", "--verbose", "--no-index", "-z", "--stdin"];
    let printed = answer(root, &arguments, &(paths.join("\0") + "\0")).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let fields: Vec<&str> = printed.split('\0').collect();
    let ignoring = fields.as_chunks::<4>().0.iter().filter(|[_, _, pattern, _]| !pattern.starts_with('!'));
    ignoring
        .map(|[file, line, pattern, path]| ((*path).to_owned(), format!("{file}:{line}: {pattern}")))
        .collect()
}
