//! Where links and references lead, and what leads to a record.

use serde::Serialize;

use super::names::{self, named};
use crate::Result;
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::name::{join_path, markdown_stem, relative_path, split_path};
use crate::record::{CheckpointFile, Edge, Head, Kind, Relation, link};

const MAX_HASHES_IN_NAME: usize = 4;

/// One end of a relation, seen from the record at the other.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// For a link that leads to no single record, the target as it is written.
    pub id: String,
    pub path: Option<String>,
    pub title: Option<String>,
    pub kind: Option<Kind>,
    pub relation: Relation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// Of a link: its line in the record that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The paths of the records between which the link is tied.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// How many steps it is from the record that was asked about, and through which record.
    pub depth: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    #[serde(skip)]
    pub entry: Option<Entry>,
}

impl Link {
    fn new(edge: Edge, mut found: Vec<Entry>) -> Self {
        let entry = if found.len() == 1 { found.pop() } else { None };
        Self {
            id: entry.as_ref().map_or(edge.target, |entry| entry.id().to_owned()),
            path: entry.as_ref().map(|entry| entry.path.clone()),
            title: entry.as_ref().map(|entry| entry.title.clone()),
            kind: entry.as_ref().map(|entry| entry.kind),
            relation: edge.relation,
            heading: edge.heading,
            line: Some(edge.line).filter(|line| *line > 0),
            candidates: found.iter().take(10).map(|entry| entry.path.clone()).collect(),
            depth: 1,
            via: None,
            entry,
        }
    }
}

/// The kind of record that holds a relation in its front matter, and the kind that it points at.
const TYPED: [(Relation, Kind, Kind); 9] = [
    (Relation::DependsOn, Kind::Task, Kind::Task),
    (Relation::Parent, Kind::Task, Kind::Task),
    (Relation::Origin, Kind::Note, Kind::Task),
    (Relation::AppliesTo, Kind::Note, Kind::Task),
    (Relation::Supersedes, Kind::Note, Kind::Note),
    (Relation::CheckpointedIn, Kind::Checkpoint, Kind::Task),
    (Relation::About, Kind::Message, Kind::Task),
    (Relation::ReplyTo, Kind::Message, Kind::Message),
    (Relation::Follows, Kind::Checkpoint, Kind::Checkpoint),
];

/// What `edge` leads to from the record at `source`: nothing, one record, or several that are tied.
pub fn resolve(index: &Index, source: &str, edge: &Edge) -> Result<Vec<Entry>> {
    Ok(follow(index, source, edge.clone())?.1)
}

/// The same, with the edge as it was read: the longest name that some record has, then the heading.
pub fn follow(index: &Index, source: &str, edge: Edge) -> Result<(Edge, Vec<Entry>)> {
    if let Some((_, _, kind)) = TYPED.iter().find(|(relation, ..)| *relation == edge.relation) {
        let found = index.candidates(*kind, &edge.target)?;
        return Ok((edge, found));
    }
    let folder = split_path(source).0;
    if let Some(whole) = &edge.whole_name {
        let ends =
            whole.match_indices('#').map(|(at, _)| at).chain([whole.len()]).skip(1).take(MAX_HASHES_IN_NAME);
        for end in ends.collect::<Vec<usize>>().into_iter().rev() {
            let found = by_name(index, folder, whole[..end].trim_end())?;
            if !found.is_empty() {
                let (target, heading) =
                    (whole[..end].trim_end().to_owned(), whole.get(end + 1..).map(str::to_owned));
                return Ok((Edge { target, heading, ..edge }, found));
            }
        }
    }
    let found = if edge.is_relative_path {
        by_path(index, folder, &edge.target)?
    } else {
        by_name(index, folder, &edge.target)?
    };
    Ok((edge, found))
}

/// What a wikilink in `folder` leads to.
fn by_name(index: &Index, folder: &str, name: &str) -> Result<Vec<Entry>> {
    for role in names::ORDER {
        let mut found = match role {
            // A bare name is no path: the nearest file of that name is meant.
            Role::Path if !name.contains(['/', '\\']) => continue,
            Role::Path => at_path(index, folder, name)?,
            _ => named(index, &Kind::ALL, role, name)?,
        };
        if matches!(role, Role::Title | Role::Alias) {
            found.retain(|entry| entry.kind != Kind::Checkpoint);
        }
        if !found.is_empty() {
            return Ok(if role == Role::Id { found } else { nearest(folder, found) });
        }
    }
    Ok(Vec::new())
}

/// What a Markdown link in `folder` leads to. Obsidian may write only the end of a path.
fn by_path(index: &Index, folder: &str, path: &str) -> Result<Vec<Entry>> {
    let found = at_path(index, folder, path)?;
    let is_another_file =
        || markdown_stem(path).is_none() && index.layout().absolute(&join_path(folder, path)).exists();
    if !found.is_empty() || is_another_file() {
        return Ok(found);
    }
    Ok(nearest(folder, named(index, &Kind::ALL, Role::FileStem, path)?))
}

/// From `folder`, or else from the top.
fn at_path(index: &Index, folder: &str, path: &str) -> Result<Vec<Entry>> {
    let path = path.replace('\\', "/");
    let file = if markdown_stem(&path).is_some() { path } else { format!("{path}.md") };
    for path in [join_path(folder, &file), join_path("", file.trim_start_matches('/'))] {
        let found = match index.at_path(&path)? {
            Some(exact) => vec![exact],
            None => named(index, &Kind::ALL, Role::Path, &path)?,
        };
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

fn nearest(folder: &str, mut found: Vec<Entry>) -> Vec<Entry> {
    let distance = |entry: &Entry| relative_path(folder, &entry.path).matches('/').count();
    let least = found.iter().map(distance).min();
    found.retain(|entry| Some(distance(entry)) == least);
    found
}

/// The checkpoints that hold `task`.
pub fn checkpoints_of(index: &Index, task: &Head) -> Result<Vec<Entry<CheckpointFile>>> {
    let edges = index.edges_towards(&[Kind::Checkpoint], Relation::CheckpointedIn, task)?;
    Ok(edges
        .into_iter()
        .filter(|(_, edge)| edge.target == task.id())
        .map(|(checkpoint, _)| checkpoint)
        .collect::<Vec<_>>()
        .only())
}

pub fn outgoing(index: &Index, entry: &Entry) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    for edge in index.edges_from(entry)?.into_iter().filter(|edge| edge.relation != Relation::CheckpointedIn)
    {
        let (edge, found) = follow(index, &entry.path, edge)?;
        if !found.is_empty() || !may_mean_another_file(&edge) {
            links.push(Link::new(edge, found));
        }
    }
    if entry.kind == Kind::Task {
        links.extend(
            checkpoints_of(index, entry)?.into_iter().map(|checkpoint| {
                Link::new(Edge::to(Relation::CheckpointedIn, ""), vec![checkpoint.to_any()])
            }),
        );
    }
    Ok(links)
}

/// A link to a picture, a PDF or a source file is no link between records.
fn may_mean_another_file(edge: &Edge) -> bool {
    let is_other_path = edge.is_relative_path && markdown_stem(&edge.target).is_none();
    edge.relation == Relation::Link && (is_other_path || link::is_attachment(&edge.target))
}

pub fn incoming(index: &Index, entry: &Entry) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    let typed =
        TYPED.iter().filter(|(relation, _, to)| *to == entry.kind && *relation != Relation::CheckpointedIn);
    for (relation, kinds) in typed
        .map(|(relation, from, _)| (*relation, std::slice::from_ref(from)))
        .chain([(Relation::Link, &Kind::ALL[..])])
    {
        for (source, edge) in index.edges_towards(kinds, relation, entry)? {
            let (edge, found) = follow(index, &source.path, edge)?;
            if matches!(&found[..], [only] if only.key == entry.key) {
                links.push(Link::new(edge, vec![source]));
            }
        }
    }
    for edge in entry.references().into_iter().filter(|edge| edge.relation == Relation::CheckpointedIn) {
        let found = resolve(index, &entry.path, &edge)?;
        links.push(Link::new(edge, found));
    }
    Ok(links)
}

/// Follows `step` from `start` up to `depth` times, going on from each record once.
pub fn walk(start: &Entry, depth: usize, step: impl Fn(&Entry) -> Result<Vec<Link>>) -> Result<Vec<Link>> {
    let mut links = step(start)?;
    let mut seen: foldhash::HashSet<i64> =
        links.iter().filter_map(|link| Some(link.entry.as_ref()?.key)).chain([start.key]).collect();
    let mut expanded: foldhash::HashSet<i64> = [start.key].into_iter().collect();
    for at in 0.. {
        let Some(link) = links.get(at).filter(|link| link.depth < depth) else { break };
        if let Some(from) = link.entry.as_ref().filter(|from| expanded.insert(from.key)) {
            let further = step(from)?
                .into_iter()
                .filter(|next| next.entry.as_ref().is_some_and(|entry| seen.insert(entry.key)));
            let further: Vec<Link> = further
                .map(|next| Link { depth: link.depth + 1, via: Some(link.id.clone()), ..next })
                .collect();
            links.extend(further);
        }
    }
    Ok(links)
}
