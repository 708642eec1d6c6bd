//! beads: one issue or memory to a row.

use serde_json::Value;

use super::Tracker;
use super::item::{Comment, Item, ReferenceKind};
use super::row::{Row, parse_time};
use crate::record::time::parse_minutes;

/// The types of edge that hold nothing back in beads.
const HARMLESS_EDGES: &str = "related relates-to discovered-from replies-to duplicates supersedes authored-by \
    assigned-to approved-by attests tracks until caused-by validates delegated-from";

pub fn recognises(value: &Value) -> bool {
    // Other trackers' issues have an id and a title too, but call their text the body.
    value["_type"] == "memory"
        || (value["id"].is_string() && value["title"].is_string() && value.get("body").is_none())
}

pub fn read(tracker: &mut Tracker, place: &str, mut row: Row) {
    let row_type = row.word("_type");
    if row_type.as_deref() == Some("memory") {
        return tracker.items.push(memory(place, row));
    }
    let item = Item::new(row.word("id"), place);
    if let Some(other) = row_type.filter(|name| name != "issue") {
        tracker.skip("NOT_A_TASK", item.name, format!("its type is `{other}`, not issue or memory"));
    } else if row.peek("status") == Some("tombstone") {
        tracker.skip("DELETED", item.name, "it was deleted in beads");
    } else if item.key.is_empty() && row.get("title").is_none() {
        tracker.skip("NOT_A_TASK", item.name, "it has neither an id nor a title");
    } else {
        tracker.items.push(issue(item, row));
    }
}

fn memory(place: &str, mut row: Row) -> Item {
    let mut item = Item { note_kind: Some("memory"), ..Item::new(row.word("key"), place) };
    item.title = item.key.clone();
    item.add_section(None, row.prose("value"));
    // A memory has no date, and two projects may well use one key.
    item.fingerprint = Some(item.body.clone());
    item.with_rest(row)
}

fn add_edge(item: &mut Item, word: &str, id: &str) {
    let as_text = ReferenceKind::Other(word.replace('-', " "));
    match word {
        "parent-child" => item.refer(ReferenceKind::Parent, id, id),
        "blocks" => item.refer(ReferenceKind::Dependency, id, id),
        // These ask for more than a dependency does, which is settled once all rows are read.
        "conditional-blocks" | "waits-for" => {
            item.refer(ReferenceKind::Dependency, id, id);
            item.refer(as_text, id, id);
        }
        _ => {
            if !HARMLESS_EDGES.split(' ').any(|known| known == word) {
                let reason = format!(
                    "the type of “{word} {id}” is unknown, so it is kept as text and holds nothing back"
                );
                item.problems.push(("UNKNOWN_RELATION", reason));
            }
            item.refer(as_text, id, id);
        }
    }
}

fn issue(mut item: Item, mut row: Row) -> Item {
    item.title = row.word("title").unwrap_or_default();
    item.add_section(None, row.prose("description"));
    item.add_section(Some("Design"), row.prose("design"));
    item.add_criteria(row.prose("acceptance_criteria"));
    item.add_section(Some("Notes"), row.prose("notes"));
    item.read_status(&mut row);
    item.read_priority(&mut row);
    item.put_off_until(row.peek("defer_until").and_then(parse_time));
    item.estimate_minutes =
        row.parsed("estimated_minutes", |text| parse_minutes(text).ok()).filter(|minutes| *minutes > 0);
    item.deadline = row.time("due_at");
    item.created = row.time("created_at");
    item.fingerprint = item.created.map(|created| created.to_string());
    item.author = row.word("created_by");
    item.assignee = row.word("assignee");
    item.tags = row.list("labels");
    item.tags.extend(row.word("issue_type").filter(|name| name != "task"));

    let dependencies = row.each("dependencies", |edge| {
        let word = edge.text_at("type").unwrap_or("blocks").trim().to_lowercase().replace(['_', ' '], "-");
        Some((word, edge.text_at("depends_on_id")?.trim().to_owned()))
    });
    for (word, id) in dependencies {
        add_edge(&mut item, &word, &id);
    }
    item.comments = row.each("comments", |comment| {
        Some(Comment {
            time: comment.text_at("created_at").and_then(parse_time),
            author: comment.text_at("author").map(str::to_owned),
            kind: None,
            text: comment.text_at("text")?.to_owned(),
        })
    });
    // beads doesn't say who closed an issue.
    let (time, author) = (row.peek("closed_at").and_then(parse_time), Some("unknown".to_owned()));
    item.comments.extend(row.prose("close_reason").map(|text| Comment {
        time,
        author,
        kind: Some("closed"),
        text,
    }));
    item.with_rest(row)
}
