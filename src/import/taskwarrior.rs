//! Taskwarrior: the rows of `task export`.

use serde_json::Value;

use super::Tracker;
use super::item::{Comment, Item, ReferenceKind};
use super::row::{Row, parse_time};
use crate::record::Status;

/// How much of a uuid Taskwarrior shows.
const SHORT_UUID: usize = 8;

pub fn recognises(value: &Value) -> bool {
    value["description"].is_string() && (value.get("uuid").is_some() || value.get("entry").is_some())
}

pub fn read(tracker: &mut Tracker, place: &str, mut row: Row) {
    let mut item = Item::new(row.word("uuid").map(|uuid| uuid.to_lowercase()), place);
    if item.key.is_empty() && row.get("description").is_none() {
        return tracker.skip("NOT_A_TASK", item.name, "it has neither a uuid nor a description");
    }
    item.fingerprint = Some(item.key.clone()).filter(|uuid| !uuid.is_empty());
    item.aliases.extend(item.key.get(..SHORT_UUID).map(str::to_owned));
    // Closed tasks all have the number 0.
    item.aliases.extend(row.word("id").filter(|number| number != "0"));
    row.take("urgency");
    item.title = row.word("description").unwrap_or_default();
    let [wait, scheduled] = ["wait", "scheduled"].map(|field| row.peek(field).and_then(parse_time));
    item.put_off_until(wait);
    item.put_off_until(scheduled);
    if row.peek("status") == Some("waiting") {
        if wait.is_none() {
            item.defer("waiting");
        }
    } else if row.peek("status") != Some("recurring") {
        item.read_status(&mut row);
    }
    if item.status == Status::Todo && row.get("start").is_some() {
        item.status = Status::Active;
    }
    item.read_priority(&mut row);
    item.deadline = row.time("due");
    item.created = row.time("entry");
    item.tags = row.list("tags");
    // A project's parts are nested, as a tag's are.
    item.tags.extend(row.word("project").map(|project| project.replace('.', "/")));
    row.list("depends")
        .iter()
        .for_each(|uuid| item.refer(ReferenceKind::Dependency, uuid, uuid.to_lowercase()));
    item.comments = row.each("annotations", |annotation| {
        Some(Comment {
            time: annotation.text_at("entry").and_then(parse_time),
            text: annotation.text_at("description")?.to_owned(),
            ..Comment::default()
        })
    });
    tracker.items.push(item.with_rest(row));
}
