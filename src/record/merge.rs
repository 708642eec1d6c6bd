//! Merging two versions of a record: front matter key by key, lists as sets, the log as a union.
//! A real disagreement stays a conflict.

use super::fields::list_items;
use super::front_matter::{FrontMatter, fences, key_lines};
use super::keys::{self, Form};
use super::task_body::{LogEntry, TaskBody};
use super::text::{Text, with_lf};
use super::yaml::Node;
use super::{Document, When};

/// The keys that starting and closing a task write.
const SAID_IN_CLOSING: [&str; 9] = [
    "checkpoint",
    "assignee",
    "worktree",
    "start_commit",
    "reworded",
    "actual_minutes",
    "provenance",
    "impact",
    "impact_reason",
];

/// The keys that say when a chore's round is.
const SCHEDULE: [&str; 5] = ["deadline", "due", "not_before", "scheduled", "repeat"];

/// The common ancestor, our version and theirs.
pub type Versions<T> = [T; 3];

/// Merges plain text as git does, and says whether it is free of conflicts.
pub type TextMerge<'a> = &'a dyn Fn(Versions<&str>) -> (String, bool);

/// The merged file, saved as ours is, and whether it is free of conflicts. `None` if a version
/// can't be parsed, or the result couldn't be: that is for git's own merge.
pub fn merge(files: Versions<&[u8]>, merge_text: TextMerge<'_>) -> Option<(Vec<u8>, bool)> {
    let [base, ours, theirs] = files.map(|bytes| Document::parse_any(Text::decode(bytes)));
    let documents = [base?, ours?, theirs?];
    if documents.iter().any(|document| document.front().is_toml(document.content())) {
        return None;
    }
    let fronts = documents
        .each_ref()
        .map(|document| document.front().span.clone().map(|span| &document.content()[span]));
    let (front, front_is_clean) = merge_front(fronts.map(Option::unwrap_or_default));
    let (body, body_is_clean) = merge_body(documents.each_ref().map(Document::body), merge_text);
    let mut text = Text::decode(files[1]);
    text.content = if fronts[1..] == [None, None] { body } else { format!("---\n{front}---\n{body}") };
    let is_clean = front_is_clean && body_is_clean;
    (!is_clean || Document::parse_any(text.clone()).is_some()).then(|| (text.encode(), is_clean))
}

/// The side that changed, unless both did and differ.
fn one_sided<T: PartialEq>([base, ours, theirs]: Versions<T>) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// Each key with its lines and the comments above it. What follows the last key has no name.
fn blocks(front: &str) -> Vec<(&str, &str)> {
    let mut from = 0;
    let keyed = key_lines(front, 0..front.len()).into_iter().map(|lines| {
        (
            keys::find(lines.key).map_or(lines.key, |known| known.name),
            &front[std::mem::replace(&mut from, lines.span.end)..lines.span.end],
        )
    });
    let mut blocks: Vec<(&str, &str)> = keyed.collect();
    blocks.push(("", &front[from..]));
    blocks
}

fn merge_front(fronts: Versions<&str>) -> (String, bool) {
    let sides = fronts.map(blocks);
    let by_key = sides.each_ref().map(|side| side.iter().copied().collect::<foldhash::HashMap<&str, &str>>());
    let added = sides[2].iter().filter(|(key, _)| !by_key[1].contains_key(key));
    let names = sides[1].iter().chain(added).map(|(key, _)| *key).filter(|key| !key.is_empty()).chain([""]);
    let (mut merged, mut is_clean) = (String::new(), true);
    // Both sides closed it, and each checkpoint keeps its own account. Either clone picks the same side.
    let closer = by_key.each_ref().map(|side| side.get("checkpoint").copied());
    let prevailing = (closer[1].is_some() && closer[2].is_some() && closer[1] != closer[2])
        .then(|| if closer[1] > closer[2] { 1 } else { 2 });
    // Both sides closed a chore, on different days, and so made its next round with different dates.
    let is_new_round =
        fronts[0].is_empty() && by_key[1..].iter().all(|side| side.contains_key("previous_round"));
    let dates = |side: usize| SCHEDULE.map(|key| by_key[side].get(key));
    let later = if dates(1) > dates(2) { 1 } else { 2 };
    for key in names {
        let versions = by_key.each_ref().map(|side| side.get(key).copied().unwrap_or_default());
        if is_new_round && SCHEDULE.contains(&key) {
            merged += versions[later];
            continue;
        }
        merged += &one_sided(versions)
            .map(str::to_owned)
            .or_else(|| merge_values(key, versions))
            .or_else(|| {
                prevailing.filter(|_| SAID_IN_CLOSING.contains(&key)).map(|side| versions[side].to_owned())
            })
            .unwrap_or_else(|| {
                is_clean = false;
                format!("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", versions[1], versions[2])
            });
    }
    (merged, is_clean)
}

/// For a key whose lines both sides changed.
fn merge_values(key: &str, blocks: Versions<&str>) -> Option<String> {
    let comments = blocks.map(|block| {
        block
            .lines()
            .filter_map(|line| {
                line.find(" #").or(line.starts_with('#').then_some(0)).map(|at| line[at..].trim())
            })
            .collect::<Vec<_>>()
    });
    // The result is written over one side's lines, so only that side's comments can be kept.
    let kept = if one_sided(comments.each_ref())? == &comments[1] && !blocks[1].is_empty() { 1 } else { 2 };
    let files = blocks.map(|block| format!("---\n{block}---\n"));
    let [base, ours, theirs] = files.each_ref().map(|file| {
        FrontMatter::parse(file)
            .ok()
            .map(|mut front| front.entries.pop().map_or(Node::Null, |(_, value)| value))
    });
    let values = [base?, ours?, theirs?];
    let form = keys::find(key).map(|known| known.form);
    let is_list = matches!(form, Some(Form::List | Form::Patterns | Form::References(_)))
        || values.iter().all(|value| matches!(value, Node::List(_) | Node::Null));
    let value = match one_sided(values.each_ref()) {
        Some(value) => value.clone(),
        // Both are done with the message. When is no disagreement.
        None if key == "handled" && values[0] == Node::Null => values[1].clone(),
        None if is_list => {
            let [base, ours, theirs] = values.each_ref().map(|value| {
                if let Node::List(items) = value {
                    items.clone()
                } else {
                    list_items(value).into_iter().map(Node::from).collect()
                }
            });
            let staying = ours.iter().filter(|item| theirs.contains(item) || !base.contains(item));
            Node::List(
                staying
                    .chain(theirs.iter().filter(|item| !ours.contains(item) && !base.contains(item)))
                    .cloned()
                    .collect(),
            )
        }
        None => return None,
    };
    let mut document = Document::parse_any(Text::new(files[kept].clone()))?;
    if value == Node::Null { document.remove(key) } else { document.set(key, value) }.ok()?;
    fences(document.content()).map(|(span, _)| document.content()[span].to_owned())
}

fn merge_body(bodies: Versions<&str>, merge_text: TextMerge<'_>) -> (String, bool) {
    let text = |versions: Versions<&str>| {
        one_sided(versions).map_or_else(|| merge_text(versions), |text| (text.to_owned(), true))
    };
    let parts = bodies.map(|body| TaskBody::new(body).sections());
    if one_sided(bodies).is_some() || parts.iter().all(|[_, log, _]| log.is_empty()) {
        return text(bodies);
    }
    // Starting a log adds a blank line above it, which is no change to the description.
    let above = parts.map(|[above, ..]| format!("{}\n", above.trim_end()));
    let (above, above_is_clean) = text(above.each_ref().map(String::as_str));
    let (below, below_is_clean) = text(parts.map(|[.., below]| below));
    let logs = parts.map(|[_, log, _]| log);
    let log = one_sided(logs).map_or_else(|| merge_logs(logs), str::to_owned);
    let sections = [&above, &log, &below]
        .map(|section| section.trim_end())
        .into_iter()
        .skip(1)
        .filter(|section| !section.is_empty());
    (
        sections.fold(above.clone(), |body, section| {
            format!("{body}{}{section}\n", if body == "\n" { "" } else { "\n" })
        }),
        above_is_clean && below_is_clean,
    )
}

/// A task's `body`, with the entries that the log of `other` has and its own lacks.
pub fn with_lost_entries(body: &str, other: &str) -> String {
    let ([above, log, below], [_, other_log, _]) =
        (TaskBody::new(body).sections(), TaskBody::new(other).sections());
    if other_log.is_empty() {
        return body.to_owned();
    }
    let (log, gap) = (merge_logs(["", &with_lf(log), other_log]), if below.is_empty() { "" } else { "\n" });
    format!("{}{log}\n{gap}{below}", super::markdown::ready_for_block(above))
}

/// Every entry that either side has and neither has removed, in order of time.
fn merge_logs(logs: Versions<&str>) -> String {
    let sides = logs.map(|log| {
        // The same words twice in one second are two entries, so each is known with its count.
        let mut counts: foldhash::HashMap<&str, usize> = foldhash::HashMap::default();
        let mut time = jiff::Timestamp::MIN;
        let entry = |text| {
            let written = LogEntry::time_of(text).and_then(|written| When::parse(&written).ok());
            // An entry without a time stays after the one above it.
            time = written.map_or(time, |when| when.start(&jiff::tz::TimeZone::UTC));
            (time, (text, *counts.entry(text).and_modify(|count| *count += 1).or_default()))
        };
        TaskBody::written_entries(log).into_iter().map(entry).collect::<Vec<_>>()
    });
    let [base, ours, theirs] =
        sides.each_ref().map(|side| side.iter().map(|(_, entry)| *entry).collect::<foldhash::HashSet<_>>());
    let staying = sides[1].iter().filter(|(_, entry)| theirs.contains(entry) || !base.contains(entry));
    let mut entries: Vec<_> = staying
        .chain(sides[2].iter().filter(|(_, entry)| !ours.contains(entry) && !base.contains(entry)))
        .collect();
    entries.sort_by_key(|(time, _)| *time);
    let heading = logs[1..].iter().find_map(|log| log.lines().next()).unwrap_or_default();
    entries.iter().fold(format!("{heading}\n"), |log, (_, (text, _))| format!("{log}\n{text}"))
}
