//! Giving items their ids, and deciding which of their references can be kept as edges.

use foldhash::{HashMap, HashSet};

use super::Format;
use super::cycles::{Wait, Worth, cuts};
use super::item::{Item, Reference, ReferenceKind};
use crate::plan::Board;
use crate::record::name::{fold, id_from_path};
use crate::record::{Kind, Status};

/// Ids that depend on the source alone, so that every import of a row gives the same one.
pub fn ids(format: Format, items: &[Item]) -> Vec<String> {
    let mut taken = HashSet::default();
    let mut repeats: HashMap<String, usize> = HashMap::default();
    let id = |item: &Item| {
        let derive = |seed: &str| format!("{}{}", item.kind().letter(), &id_from_path(seed)[1..]);
        let fingerprint = item.fingerprint.as_ref().filter(|_| !item.key.is_empty()).unwrap_or(&item.title);
        let seed = format!("{}\n{}\n{fingerprint}", format.as_str(), item.key);
        let mut id = derive(&seed);
        while !taken.insert(id.clone()) {
            let seed = format!("{seed}\n{}", item.title);
            id = derive(&format!(
                "{seed}\n{}",
                repeats.entry(seed.clone()).and_modify(|n| *n += 1).or_default()
            ));
        }
        id
    };
    items.iter().map(id).collect()
}

/// What became of a reference.
pub struct Resolved<'a> {
    pub reference: &'a Reference,
    pub target: Option<usize>,
    /// The code and the reason, if it is kept only as text.
    pub fault: Option<(&'static str, &'static str)>,
}

/// The tasks that have each key.
pub type Holders<'a> = HashMap<&'a str, Vec<usize>>;

pub fn holders(items: &[Item]) -> Holders<'_> {
    let mut holders = Holders::default();
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.kind() == Kind::Task) {
        holders.entry(&item.key).or_default().push(at);
    }
    holders.remove("");
    holders
}

/// Each item's references. `board` holds the tasks that the workspace has already.
pub fn resolve<'a>(
    items: &'a [Item],
    ids: &[String],
    holders: &Holders<'_>,
    board: &Board,
) -> Vec<Vec<Resolved<'a>>> {
    let mut resolved: Vec<Vec<Resolved<'a>>> =
        (0..items.len()).map(|at| follow(items, holders, at)).collect();
    // The source is judged by itself first, so that an interrupted import ends as a whole one does.
    break_cycles(items, &mut resolved, items.len(), Vec::new(), |_| true);

    let here: Vec<Option<usize>> = ids.iter().map(|id| board.resolve(id)).collect();
    let mut nodes: Vec<usize> = (items.len()..items.len() + board.tasks.len()).collect();
    here.iter().enumerate().for_each(|(at, task)| task.iter().for_each(|task| nodes[*task] = at));
    let by_id: HashMap<String, usize> = ids.iter().map(|id| fold(id)).zip(0..).collect();
    let node = |name: &String| {
        board.resolve(name).map(|task| nodes[task]).or_else(|| by_id.get(&fold(name)).copied())
    };
    let mut existing = Vec::new();
    for (entry, &own) in board.tasks.iter().zip(&nodes) {
        let wait = |task, on| Wait { task, on, worth: Worth::Existing };
        existing.extend(entry.detail.depends_on.iter().filter_map(node).map(|on| wait(own, on)));
        existing.extend(entry.detail.parent.iter().filter_map(node).map(|parent| wait(parent, own)));
    }
    break_cycles(items, &mut resolved, items.len() + nodes.len(), existing, |at| here[at].is_none());
    resolved
}

fn follow<'a>(items: &'a [Item], holders: &Holders<'_>, at: usize) -> Vec<Resolved<'a>> {
    let is_dropped = |at: usize| items[at].status == Status::Dropped;
    let mut seen = HashSet::default();
    let mut has_parent = false;
    let follow = |reference: &'a Reference| {
        let named = holders.get(reference.key.as_str()).map_or(&[][..], Vec::as_slice);
        // An id is often given again once its first task is archived.
        let mut live = named.iter().filter(|other| named.len() == 1 || !is_dropped(**other));
        let target = reference.item.or(live.next().filter(|_| live.next().is_none()).copied());
        let fault = match (target, &reference.kind) {
            (None, _) if named.is_empty() => Some(("UNKNOWN_REFERENCE", "no imported task has that id")),
            (None, _) => Some(("AMBIGUOUS_REFERENCE", "several tasks have that id")),
            (Some(_), ReferenceKind::Parent) if std::mem::replace(&mut has_parent, true) => {
                Some(("SECOND_PARENT", "a task has only one parent"))
            }
            (Some(target), ReferenceKind::Dependency) if is_dropped(target) && items[at].status.is_open() => {
                Some(("DROPPED_DEPENDENCY", "that task is dropped, and would hold this one back for good"))
            }
            _ => None,
        };
        Resolved { reference, target, fault }
    };
    items[at]
        .references
        .iter()
        .filter(|reference| seen.insert((&reference.kind, &reference.key)))
        .map(follow)
        .collect()
}

/// Weighs the edges of the items that `is_judged` picks, beside `waits`.
fn break_cycles(
    items: &[Item],
    resolved: &mut [Vec<Resolved<'_>>],
    nodes: usize,
    mut waits: Vec<Wait>,
    is_judged: impl Fn(usize) -> bool,
) {
    let given = waits.len();
    let mut edges = Vec::new();
    for (at, references) in resolved.iter_mut().enumerate().filter(|(at, _)| is_judged(*at)) {
        for edge in references {
            let Some(target) = edge.target.filter(|_| edge.fault.is_none()) else { continue };
            let is_open = items[at].status.is_open() && items[target].status.is_open();
            let (task, on, worth) = match (&edge.reference.kind, is_open) {
                _ if edge.reference.is_implied => (at, target, Worth::Implied),
                (ReferenceKind::Dependency, false) => (at, target, Worth::ClosedDependency),
                (ReferenceKind::Dependency, true) => (at, target, Worth::Dependency),
                (ReferenceKind::Parent, false) => (target, at, Worth::ClosedChild),
                (ReferenceKind::Parent, true) => (target, at, Worth::Child),
                (ReferenceKind::Other(_), _) => continue,
            };
            waits.push(Wait { task, on, worth });
            edges.push(edge);
        }
    }
    for (edge, _) in edges.into_iter().zip(&cuts(nodes, &waits)[given..]).filter(|(_, is_cut)| **is_cut) {
        edge.fault = Some(("CYCLE", "the tasks would wait for each other"));
    }
}
