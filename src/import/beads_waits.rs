//! What holds an issue back in beads without being one of its own plain dependencies.

use foldhash::{HashMap, HashSet};

use super::item::{Item, Reference, ReferenceKind};
use crate::record::Status;

/// beads takes an issue for failed if its reason for closing holds one of these.
const FAILURES: [&str; 11] = [
    "failed",
    "rejected",
    "wontfix",
    "won't fix",
    "canceled",
    "cancelled",
    "abandoned",
    "blocked",
    "error",
    "timeout",
    "aborted",
];
const MAX_ANCESTORS: usize = 64;

type Places = HashMap<String, usize>;

pub fn spell_out(items: &mut [Item]) {
    let places: Places = items
        .iter()
        .zip(0..)
        .filter(|(item, _)| item.note_kind.is_none())
        .map(|(item, at)| (item.key.clone(), at))
        .collect();
    let open: Vec<usize> = (0..items.len()).filter(|at| items[*at].status.is_open()).collect();
    let parents: Vec<Option<usize>> =
        items.iter().map(|item| targets(item, &places, &ReferenceKind::Parent).next()).collect();
    let mut children: HashMap<usize, Vec<usize>> = HashMap::default();
    for &at in &open {
        if let Some(parent) = parents[at] {
            children.entry(parent).or_default().push(at);
        }
    }
    for &at in &open {
        block_unless_failed(items, &places, at);
        // `waits-for` waits for the other's children, even once it is closed itself.
        let spawners: Vec<usize> =
            targets(&items[at], &places, &ReferenceKind::Other("waits for".to_owned())).collect();
        for &child in spawners
            .iter()
            .filter_map(|spawner| children.get(spawner))
            .flatten()
            .filter(|child| **child != at)
        {
            let reference = implied(&items[child]);
            items[at].references.push(reference);
        }
    }
    // All are worked out first, so that none is inherited twice.
    let inherited: Vec<Inherited> =
        open.iter().map(|at| Inherited::of(items, &places, &parents, *at)).collect();
    for (at, inherited) in open.into_iter().zip(inherited) {
        inherited.add_to(&mut items[at]);
    }
}

fn targets<'a>(
    item: &'a Item,
    places: &'a Places,
    kind: &'a ReferenceKind,
) -> impl Iterator<Item = usize> + 'a {
    item.references
        .iter()
        .filter(move |edge| edge.kind == *kind)
        .filter_map(|edge| places.get(&edge.key).copied())
}

fn implied(on: &Item) -> Reference {
    let (written, key) = (on.name.clone(), on.key.clone());
    Reference { kind: ReferenceKind::Dependency, written, key, item: None, is_implied: true }
}

fn has_failed(item: &Item) -> bool {
    let reason = item.comments.iter().rfind(|comment| comment.kind == Some("closed"));
    let reason = reason.map(|comment| comment.text.to_lowercase()).unwrap_or_default();
    item.status == Status::Dropped
        || (item.status == Status::Done && FAILURES.iter().any(|word| reason.contains(word)))
}

/// `conditional-blocks` runs an issue only if the other fails. galpi has no such tie, so a person decides.
fn block_unless_failed(items: &mut [Item], places: &Places, at: usize) {
    let kind = ReferenceKind::Other("conditional blocks".to_owned());
    let Some(other) =
        targets(&items[at], places, &kind).map(|other| &items[other]).find(|other| !has_failed(other))
    else {
        return;
    };
    let state = if other.status.is_open() { "which is still open" } else { "which was closed as a success" };
    let condition = format!("only if {} fails, {state}", other.name);
    let item = &mut items[at];
    if item.status == Status::Todo {
        item.status = Status::Blocked;
        item.blocked_reason = Some(format!("In beads it runs {condition}."));
    }
    item.problems
        .push(("CONDITIONAL_DEPENDENCY", format!("it runs {condition}; it is {} here", item.status)));
}

/// beads starts nothing below an issue that waits. In galpi a child waits only for what it names.
#[derive(Default)]
struct Inherited {
    dependencies: Vec<Reference>,
    not_before: Vec<crate::record::When>,
    condition: Option<String>,
}

impl Inherited {
    fn of(items: &[Item], places: &Places, parents: &[Option<usize>], at: usize) -> Self {
        let line = |from: usize| std::iter::successors(Some(from), |at| parents[*at]).take(MAX_ANCESTORS);
        let mut inherited = Self::default();
        let own_line: HashSet<usize> = line(at).collect();
        for ancestor in line(at).skip(1).take_while(|ancestor| items[*ancestor].status.is_open()) {
            let item = &items[ancestor];
            // An epic often depends on its own parts, which don't wait for each other for that.
            let is_outside =
                |other: &usize| !own_line.contains(other) && !line(*other).any(|above| above == ancestor);
            let unmet = targets(item, places, &ReferenceKind::Dependency)
                .filter(|other| items[*other].status.is_open());
            inherited.dependencies.extend(unmet.filter(is_outside).map(|other| implied(&items[other])));
            inherited.not_before.extend(item.not_before);
            if let Some(reason) = &item.blocked_reason {
                inherited.condition = Some(format!("It is a part of {}. {reason}", item.name));
            }
        }
        inherited
    }

    fn add_to(self, item: &mut Item) {
        item.references.extend(self.dependencies);
        self.not_before.into_iter().for_each(|time| item.put_off_until(Some(time)));
        if self.condition.is_some() && item.status == Status::Todo {
            (item.status, item.blocked_reason) = (Status::Blocked, self.condition);
        }
    }
}
