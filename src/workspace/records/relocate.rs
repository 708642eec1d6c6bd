//! Moving a record, and finding the pointers that the move would break.

use std::collections::BTreeMap;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::relink::Relinker;
use crate::index::{Entry, Role};
use crate::record::digest::digest;
use crate::record::goal::Goal;
use crate::record::name::{file_stem, fold, join_path, markdown_stem, split_path};
use crate::record::text::Text;
use crate::record::{Edge, Kind, Ref, Relation, link};
use crate::search::links;
use crate::search::lookup::Precision;
use crate::store::Layout;
use crate::workspace::access::immutable;
use crate::workspace::{Reader, Session};
use crate::{Error, Result, Workspace};

/// The file in which a move notes what it has begun.
const INTENT: &str = "intent";

/// What would end a wikilink's target. A wikilink has no escapes.
const BARRED_IN_WIKILINKS: [char; 4] = ['#', '|', '[', ']'];

#[derive(Debug, Clone, Args)]
pub struct Move {
    /// An id, a unique prefix of one, a path or a title
    pub id: String,
    /// The new path, a folder, or a new name in the same folder
    pub path: String,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    #[serde(flatten)]
    pub record: Ref,
    pub from: String,
    /// The paths of the records whose links were rewritten.
    pub rewritten: Vec<String>,
    pub left: Vec<Left>,
}

/// A link that the move may have broken and couldn't rewrite.
#[derive(Debug, Clone, Serialize)]
pub struct Left {
    pub path: String,
    pub line: usize,
    pub target: String,
    pub reason: &'static str,
}

/// What the links and references that lead to one place have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Pointer {
    relation: Relation,
    is_relative_path: bool,
    written: String,
}

impl Pointer {
    pub fn of(edge: &Edge) -> Self {
        let written = edge.whole_name.as_ref().unwrap_or(&edge.target).clone();
        Self { relation: edge.relation, is_relative_path: edge.is_relative_path, written }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    pub path: String,
    /// The part of the pointer that names it.
    pub name: String,
}

/// For one record, what each of its pointers led to before the move.
type Targets = BTreeMap<Pointer, Target>;

/// A move, as it is noted before it begins.
#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    /// Tells it from one that came with another workspace's cache.
    scope: String,
    pub from: String,
    pub former_id: String,
    pub to: String,
    pub sources: Vec<Source>,
}

/// A record that a move may have to rewrite. The paths are those after the move.
#[derive(Serialize, Deserialize)]
pub(super) struct Source {
    pub path: String,
    pub text_digest: String,
    /// Of a task, its goal before the move.
    pub goal: Option<Goal>,
    pub targets: Targets,
}

impl Move {
    pub fn run(&self, workspace: &Workspace) -> Result<Moved> {
        let session = workspace.write()?;
        let reader = &session.reader;
        let entry = reader.find_any(&Kind::ALL, &self.id, Precision::Loose)?;
        let to = destination(reader, &entry, &self.path)?;
        let intent = plan(reader, &entry, &to, &|path| text_of(reader, path))?;
        let tied = tied_links(reader, &entry, &to)?;
        if !intent.sources.is_empty() {
            session.writer.record_intent(INTENT, &postcard::to_stdvec(&intent).expect("it is plain data"))?;
        }
        if !session.writer.rename(&entry.path, &to)? {
            session.writer.clear_intent(INTENT);
            return Err(path_taken(&to));
        }
        let (rewritten, mut left) = relink_all(&session, &intent).map_err(|error| {
            let state =
                format!(" {} is at {to} now, and the next write rewrites the remaining links.", entry.path);
            Error { hint: error.hint.followed_by(state), ..error }
        })?;
        let moved =
            reader.index.at_path(&to)?.map_or(Ref { path: to, ..entry.to_ref() }, |moved| moved.to_ref());
        left.extend(tied);
        left.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        Ok(Moved { record: moved, from: entry.path.clone(), rewritten, left })
    }
}

pub(super) fn path_taken(to: &str) -> Error {
    Error::refused("PATH_TAKEN", format!("{to} exists already"))
        .hint("Choose another path. Nothing was changed.")
}

/// Rewrites the pointers that an interrupted move didn't reach. A file that has changed since is
/// left alone, and `doctor` reports a link in it that leads nowhere.
pub fn finish_interrupted_move(session: &Session<'_>) {
    let Some(bytes) = session.writer.intent(INTENT) else { return };
    let layout = session.reader.layout;
    let has_moved = |intent: &Intent| {
        intent.scope == layout.scope()
            && !layout.absolute(&intent.from).exists()
            && layout.absolute(&intent.to).exists()
    };
    let Some(mut intent) = postcard::from_bytes(&bytes).ok().filter(has_moved) else {
        return session.writer.clear_intent(INTENT);
    };
    intent.sources.retain(|source| {
        layout.read(&source.path).is_ok_and(|now| digest(Text::decode(&now).content) == source.text_digest)
    });
    // A failure isn't this writer's concern, and the next one tries again.
    let _ = relink_all(session, &intent);
}

/// Gives the paths that were rewritten, and the links that were left.
fn relink_all(session: &Session<'_>, intent: &Intent) -> Result<(Vec<String>, Vec<Left>)> {
    let reader = &session.reader;
    reader.index.absorb(&[intent.from.clone(), intent.to.clone()])?;
    let (mut rewritten, mut left) = (Vec::new(), Vec::new());
    for source in &intent.sources {
        let Some(entry) = reader.index.at_path(&source.path)? else { continue };
        let relinker = Relinker { reader, intent, source };
        let mut outcome = (false, Vec::new());
        let edit = session.rewrite(&entry, |draft| relinker.apply(draft).map(|applied| outcome = applied));
        match edit {
            Ok(_) if outcome.0 => rewritten.push(source.path.clone()),
            Ok(_) => {}
            Err(error) if matches!(error.code, "BROKEN_FILE" | "MERGE_CONFLICT") => {
                outcome.1 = relinker.outdated(entry.kind, &text_of(reader, &source.path)?)?;
            }
            Err(error) => return Err(error),
        }
        left.extend(outcome.1);
    }
    session.writer.clear_intent(INTENT);
    Ok((rewritten, left))
}

pub(super) fn text_of(reader: &Reader<'_>, path: &str) -> Result<String> {
    Ok(Text::decode(&reader.layout.read(path)?).content)
}

/// The links that could mean the record or another. Nobody can tell whether they should follow it.
pub(super) fn tied_links(reader: &Reader<'_>, entry: &Entry, to: &str) -> Result<Vec<Left>> {
    let mut left = Vec::new();
    for (source, edge) in reader.index.edges_towards(&Kind::ALL, Relation::Link, entry)? {
        let (edge, found) = links::follow(&reader.index, &source.path, edge)?;
        if found.len() > 1 && found.iter().any(|one| one.key == entry.key) {
            let path = if source.key == entry.key { to.to_owned() } else { source.path.clone() };
            left.push(Left {
                path,
                line: edge.line,
                target: edge.target,
                reason: "it could mean several records",
            });
        }
    }
    Ok(left)
}

pub(super) fn destination(reader: &Reader<'_>, entry: &Entry, typed: &str) -> Result<String> {
    if entry.kind == Kind::Checkpoint {
        return Err(immutable(entry));
    }
    let (layout, (folder, name)) = (reader.layout, split_path(&entry.path));
    let is_folder = typed.ends_with('/') || layout.absolute(typed).is_dir();
    let path =
        if typed.contains('/') || is_folder { reader.project_path(typed) } else { join_path(folder, typed) };
    let path = match markdown_stem(&path) {
        _ if is_folder => join_path(&path, name),
        Some(_) => path,
        None => format!("{path}.md"),
    };
    if layout.kind_at(&path) != Some(entry.kind)
        || !Layout::is_record_name(&path)
        || path.contains(char::is_control)
    {
        return Err(Error::invalid(format!("{path} would not be read as a {}", entry.kind))
            .hint(format!("Choose a path under {}/.", layout.home(entry.kind))));
    }
    if layout.absolute(&entry.path).is_symlink() && split_path(&path).0 != folder {
        let message = format!("{} is a symlink, and could break in another folder", entry.path);
        return Err(Error::refused("SYMLINK", message).hint("Move it by hand."));
    }
    Ok(path)
}

/// Whatever would stop the move does so here, before anything has changed.
pub(super) fn plan(
    reader: &Reader<'_>,
    entry: &Entry,
    to: &str,
    text_of: &dyn Fn(&str) -> Result<String>,
) -> Result<Intent> {
    let after_move = |path: &str| if path == entry.path { to.to_owned() } else { path.to_owned() };
    let mut sources = Vec::new();
    for source in records_at_risk(reader, entry, to)? {
        let mut targets = targets_of(reader, &source)?;
        if source.path == entry.path && split_path(to).0 != split_path(&entry.path).0 {
            targets.extend(attachments_of(reader, entry, &text_of(&entry.path)?));
        }
        require_nameable(&targets, entry, to)?;
        // A task may have its title, and so its goal, from its file's name.
        let may_be_retitled =
            source.path == entry.path && source.as_task().is_some() && source.problems.is_empty();
        if targets.is_empty() && !may_be_retitled {
            continue;
        }
        targets.values_mut().for_each(|target| target.path = after_move(&target.path));
        sources.push(Source {
            path: after_move(&source.path),
            text_digest: digest(text_of(&source.path)?),
            goal: source.as_task().map(|task| task.goal.clone()),
            targets,
        });
    }
    let (from, former_id) = (entry.path.clone(), entry.id().to_owned());
    Ok(Intent { scope: reader.layout.scope(), from, former_id, to: to.to_owned(), sources })
}

fn require_nameable(targets: &Targets, entry: &Entry, to: &str) -> Result<()> {
    let is_wikilink_to_it = |(pointer, target): (&Pointer, &Target)| {
        pointer.relation == Relation::Link && !pointer.is_relative_path && target.path == entry.path
    };
    let is_barred = file_stem(to).contains(BARRED_IN_WIKILINKS) && file_stem(to) != file_stem(&entry.path);
    if is_barred && targets.iter().any(is_wikilink_to_it) {
        return Err(Error::invalid(format!("the wikilinks to {} could not name {to}", entry.path))
            .hint("Choose a name without # | [ or ]. Nothing was changed."));
    }
    Ok(())
}

/// The records with a pointer that may lead elsewhere after the move: those that point at the
/// record or at one with its new name, and the record itself.
fn records_at_risk(reader: &Reader<'_>, entry: &Entry, to: &str) -> Result<Vec<Entry>> {
    let mut targets = vec![entry.clone()];
    for role in [Role::FileStem, Role::Title, Role::Alias] {
        targets.extend(reader.index.with_name(&Kind::ALL, role, &fold(file_stem(to)))?);
    }
    let mut sources = BTreeMap::from([(entry.path.clone(), entry.clone())]);
    for target in &targets {
        for source in links::incoming(&reader.index, target)?.into_iter().filter_map(|link| link.entry) {
            if source.kind != Kind::Checkpoint {
                sources.insert(source.path.clone(), source);
            }
        }
    }
    Ok(sources.into_values().collect())
}

fn targets_of(reader: &Reader<'_>, source: &Entry) -> Result<Targets> {
    let mut targets = Targets::new();
    for edge in reader.index.edges_from(source)? {
        let beside = join_path(split_path(&source.path).0, &edge.target);
        let (edge, found) = links::follow(&reader.index, &source.path, edge)?;
        let path = match &found[..] {
            [only] => only.path.clone(),
            // A file that is no record, such as the README, must stay reachable too.
            _ if edge.is_relative_path && reader.layout.absolute(&beside).exists() => beside,
            _ => continue,
        };
        targets.insert(Pointer::of(&edge), Target { path, name: edge.target });
    }
    Ok(targets)
}

/// The pictures and other files that the record reaches by a relative path.
fn attachments_of(reader: &Reader<'_>, entry: &Entry, text: &str) -> Targets {
    let mut targets = Targets::new();
    for link in link::to_any_file(text) {
        let path = join_path(split_path(&entry.path).0, &link.target);
        let is_relative = !link.is_wikilink && !link.target.starts_with('/');
        if is_relative && !link.may_lead_to_record(&entry.path) && reader.layout.absolute(&path).exists() {
            targets.insert(Pointer::of(&link.to_edge()), Target { path, name: link.target });
        }
    }
    targets
}
