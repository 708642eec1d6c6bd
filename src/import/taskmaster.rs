//! Task Master: lists of tasks under tags, each task with its subtasks. Ids count within a tag.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::Tracker;
use super::item::{Item, Reference, ReferenceKind};
use super::row::Row;
use crate::record::yaml::Node;

const DEFAULT_TAG: &str = "master";

pub fn recognises(value: &Value) -> bool {
    let is_list = |list: &Value| list["tasks"].is_array();
    is_list(value) || value.as_object().is_some_and(|tags| tags.values().any(is_list))
}

pub fn read(tracker: &mut Tracker, place: &str, file: Node) {
    let is_list = |list: &Node| matches!(list.get("tasks"), Some(Node::List(_)));
    let tags = match file {
        untagged if is_list(&untagged) => vec![(DEFAULT_TAG.to_owned(), untagged)],
        Node::Map(tags) => tags,
        _ => return tracker.skip("UNREADABLE", place, "it isn't a JSON object"),
    };
    for (tag, list) in tags {
        if !is_list(&list) {
            tracker.skip("NOT_A_TASK", tag, "it holds no list of tasks");
        } else if let Some(list) = Row::new(list) {
            read_tag(tracker, &tag, list);
        }
    }
    // An id without its tag means the default tag's task, or else the only one that has it.
    let mut uses: HashMap<String, usize> = HashMap::default();
    for id in tracker.items.iter().filter_map(|item| item.aliases.get(1)) {
        *uses.entry(id.clone()).or_default() += 1;
    }
    for item in &mut tracker.items {
        if item.aliases.get(1).is_some_and(|id| uses[id] > 1 && item.key != key(DEFAULT_TAG, id)) {
            item.aliases.pop();
        }
    }
}

fn key(tag: &str, id: &str) -> String {
    format!("{tag}:{id}")
}

/// Takes the list under `field`. What is no object there is reported.
fn rows(tracker: &mut Tracker, holder: &mut Row, field: &str, place: &str) -> Vec<(String, Row)> {
    if !matches!(holder.get(field), Some(Node::List(_))) {
        return Vec::new();
    }
    let Some(Node::List(nodes)) = holder.take(field) else { return Vec::new() };
    let mut rows = Vec::new();
    for (node, number) in nodes.into_iter().zip(1..) {
        let place = format!("{place}, row {number}");
        match Row::new(node) {
            Some(row) => rows.push((place, row)),
            None => tracker.skip("UNREADABLE", place, "it isn't a JSON object"),
        }
    }
    rows
}

fn read_tag(tracker: &mut Tracker, tag: &str, mut list: Row) {
    let born = list.get("metadata").and_then(|facts| facts.text_at("created")).unwrap_or_default().to_owned();
    let first = tracker.items.len();
    for (place, mut row) in rows(tracker, &mut list, "tasks", tag) {
        let id = row.word("id");
        let subtasks =
            rows(tracker, &mut row, "subtasks", &id.as_ref().map_or(place.clone(), |id| key(tag, id)));
        let at = tracker.items.len();
        tracker.items.push(task(tag, &born, id.clone(), &place, row, str::to_owned));

        let id = id.unwrap_or(place);
        let whole = |part: &str| if part.contains('.') { part.to_owned() } else { format!("{id}.{part}") };
        let siblings: HashSet<String> =
            subtasks.iter().filter_map(|(_, row)| row.peek("id")).map(whole).collect();
        for (place, mut row) in subtasks {
            let own = row.word("id").map(|own| whole(&own));
            // A bare number is a sibling's if one has it, and otherwise a task's.
            let meant = |written: &str| {
                Some(whole(written)).filter(|id| siblings.contains(id)).unwrap_or_else(|| written.to_owned())
            };
            let parent = &tracker.items[at];
            let mut item =
                task(tag, parent.fingerprint.as_deref().unwrap_or_default(), own, &place, row, meant);
            item.importance = item.importance.or(parent.importance);
            if parent.deferral.is_some() || !parent.status.is_open() {
                item.defer(if parent.status.is_open() {
                    "its parent was deferred"
                } else {
                    "its parent was closed"
                });
            }
            let (written, key) = (parent.name.clone(), parent.key.clone());
            item.references.push(Reference {
                kind: ReferenceKind::Parent,
                written,
                key,
                item: Some(at),
                is_implied: false,
            });
            tracker.items.push(item);
        }
    }
    if let Some(item) = tracker.items.get_mut(first).filter(|_| !list.fields.is_empty()) {
        item.rest.push(("tag".to_owned(), Node::Map(list.fields)));
    }
    pass_dependencies_down(&mut tracker.items, first);
}

/// Task Master starts no subtask while its task waits. In galpi a child waits only for what it names.
fn pass_dependencies_down(items: &mut [Item], first: usize) {
    let parent_of = |item: &Item| item.references.iter().find_map(|reference| reference.item);
    let open: HashMap<String, Option<usize>> = items[first..]
        .iter()
        .filter(|item| item.status.is_open())
        .map(|item| (item.key.clone(), parent_of(item)))
        .collect();
    for at in first..items.len() {
        let Some(parent) = parent_of(&items[at]).filter(|_| items[at].status.is_open()) else { continue };
        let is_sibling = |reference: &Reference| open.get(&reference.key) == Some(&Some(parent));
        if !items[at].references.iter().any(is_sibling) {
            let unmet = |reference: &&Reference| open.contains_key(&reference.key) && !is_sibling(reference);
            let inherited: Vec<Reference> = items[parent].references.iter().filter(unmet).cloned().collect();
            items[at].references.extend(inherited);
        }
    }
}

/// `meant` gives the whole id that a dependency stands for.
fn task(
    tag: &str,
    born: &str,
    id: Option<String>,
    place: &str,
    mut row: Row,
    meant: impl Fn(&str) -> String,
) -> Item {
    let mut item = Item::new(id.as_ref().map(|id| key(tag, id)), place);
    item.aliases.extend(id);
    item.title = row.word("title").unwrap_or_default();
    // A task has no date of its own, and its number is given again once it is removed.
    item.fingerprint = Some(format!("{born} {}", item.title));
    item.add_section(None, row.prose("description"));
    item.add_section(Some("Details"), row.prose("details"));
    item.add_section(Some("Test strategy"), row.prose("testStrategy"));
    item.add_criteria(row.prose("acceptanceCriteria"));
    item.read_status(&mut row);
    item.read_priority(&mut row);
    item.created = row.time("createdAt");
    item.assignee = row.word("assignee");
    item.tags = row.list("tags");
    item.tags.push(tag.to_owned());
    for written in row.list("dependencies") {
        let key = key(tag, &meant(&written));
        item.refer(ReferenceKind::Dependency, &key, &key);
    }
    item.with_rest(row)
}
