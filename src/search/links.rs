//! Where links and references lead, and what leads to a record.

use serde::Serialize;

use crate::Result;
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::name::{file_stem, fold, join_path, markdown_stem, split_path};
use crate::record::{CheckpointFile, Edge, Head, Kind, Relation};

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
    /// Of a link in a body: its line in the record that holds it.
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
    if let Some((_, _, kind)) = TYPED.iter().find(|(relation, ..)| *relation == edge.relation) {
        return index.candidates(*kind, &edge.target);
    }
    let folder = split_path(source).0;
    let target = edge.target.replace('\\', "/");
    let named = |role: Role, name: &str| index.with_name(&Kind::ALL, role, &fold(name));
    if !edge.is_relative_path {
        let found = named(Role::Id, &target)?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let file = if markdown_stem(&target).is_some() { target.clone() } else { format!("{target}.md") };
    // A bare name in a wikilink is no path: the nearest file of that name is meant.
    for path in [join_path(folder, &file), join_path("", file.trim_start_matches('/'))]
        .iter()
        .filter(|_| edge.is_relative_path || target.contains('/'))
    {
        let found = index.at_path(path)?.map_or_else(|| named(Role::Path, path), |exact| Ok(vec![exact]))?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    // Obsidian writes the shortest end of a path that tells it from the others.
    let ending = format!("/{}", fold(markdown_stem(&file).unwrap_or(&file).trim_start_matches('/')));
    let mut found =
        if target.starts_with('.') { Vec::new() } else { named(Role::FileStem, file_stem(&file))? };
    found.retain(|entry| {
        format!("/{}", fold(markdown_stem(&entry.path).unwrap_or_default())).ends_with(&ending)
    });
    for role in [Role::Title, Role::Alias] {
        if found.is_empty() && !edge.is_relative_path {
            found =
                named(role, &target)?.into_iter().filter(|entry| entry.kind != Kind::Checkpoint).collect();
        }
    }
    let distance =
        |entry: &Entry| crate::record::name::relative_path(folder, &entry.path).matches('/').count();
    let nearest = found.iter().map(distance).min();
    found.retain(|entry| Some(distance(entry)) == nearest);
    Ok(found)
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
        let found = resolve(index, &entry.path, &edge)?;
        // A wikilink to a picture or a PDF is no link between records.
        if !found.is_empty() || !is_attachment(&edge) {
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

pub fn is_attachment(edge: &Edge) -> bool {
    let extension = edge.target.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let known = [
        "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "bmp", "pdf", "mp3", "mp4", "wav", "webm", "mov",
        "canvas", "base",
    ];
    edge.relation == Relation::Link && extension.is_some_and(|extension| known.contains(&extension.as_str()))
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
            if matches!(&resolve(index, &source.path, &edge)?[..], [only] if only.key == entry.key) {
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
