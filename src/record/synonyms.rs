//! Other tools' names for galpi's keys, and which of a file's keys hold each of galpi's.

use super::Kind;
use super::fields::parse_scale;
use super::front_matter::FrontMatter;
use super::keys::{self, Key};
use super::task::DEFAULT_IMPORTANCE;
use super::time::format_minutes;
use super::yaml::{Node, same_key};

/// Each with the key that it means. Of two that a file has, the earlier counts first.
const SYNONYMS: [(&str, &str); 17] = [
    ("tag", "tags"),
    ("keywords", "tags"),
    ("alias", "aliases"),
    ("date_created", "created"),
    ("created_at", "created"),
    ("date", "created"),
    ("due", "deadline"),
    ("due_date", "deadline"),
    ("scheduled", "not_before"),
    ("check", "checks"),
    ("depends", "depends_on"),
    ("dependencies", "depends_on"),
    ("blocked_by", "depends_on"),
    ("priority", "importance"),
    ("estimate", "estimate_minutes"),
    ("time_estimate", "estimate_minutes"),
    ("actual", "actual_minutes"),
];

/// For each importance from 1, its words. The first is the one that is written.
const PRIORITIES: [&[&str]; 5] = [
    &["lowest", "trivial", "최저"],
    &["low", "minor", "낮음"],
    &["normal", "medium", "none", "보통", "중간"],
    &["high", "major", "높음"],
    &["highest", "urgent", "critical", "최고", "긴급"],
];

/// The key that `name` stands for in a record of `kind`, under its own name or another.
pub fn meant(kind: Kind, name: &str) -> Option<&'static Key> {
    let own = SYNONYMS.iter().find(|(synonym, _)| same_key(synonym, name)).map_or(name, |(_, key)| key);
    keys::find(own).filter(|key| key.only.is_none_or(|only| only == kind))
}

pub fn of(key: &str) -> impl Iterator<Item = &'static str> {
    SYNONYMS.iter().filter(move |(_, meant)| *meant == key).map(|(synonym, _)| *synonym)
}

/// The entries that hold galpi's `key`. A list may be spread over several; one value is in one.
pub fn entries<'a>(front: &'a FrontMatter, kind: Kind, key: &str) -> Vec<&'a (String, Node)> {
    let mut found = Vec::from_iter(front.position(key).map(|at| &front.entries[at]));
    for synonym in of(key) {
        let is_it = |(name, value): &&(String, Node)| {
            same_key(name, synonym) && meant(kind, name).is_some() && why_unclear(name, value).is_none()
        };
        found.extend(front.entries.iter().filter(is_it));
    }
    if found.len() > 1 && !keys::find(key).is_some_and(Key::is_list) {
        return vec![found.iter().find(|(_, value)| !value.is_blank()).unwrap_or(&found[0])];
    }
    found
}

/// The key of galpi's that this entry of `front` is read as.
pub fn read_as(front: &FrontMatter, kind: Kind, name: &str) -> Option<&'static Key> {
    meant(kind, name).filter(|key| entries(front, kind, key.name).iter().any(|(used, _)| used == name))
}

/// Why a synonym's value can't be taken for galpi's, if it can't.
pub fn why_unclear(name: &str, value: &Node) -> Option<&'static str> {
    let typed = *value.leaves().first().filter(|_| !value.is_blank())?;
    if same_key(name, "priority") && importance_of(typed).is_none() {
        Some(
            "1 is the highest priority in some tools and the lowest in others, so only words such as low, normal and high are read",
        )
    } else if (same_key(name, "estimate") || same_key(name, "actual")) && typed.parse::<f64>().is_ok() {
        Some("a number alone could be points, hours or minutes, so it needs a unit, as in 2h")
    } else {
        None
    }
}

fn importance_of(word: &str) -> Option<u8> {
    let word = super::name::fold(word.trim());
    PRIORITIES.iter().zip(1..).find(|(words, _)| words.contains(&word.as_str())).map(|(_, level)| level)
}

pub fn parse_importance(typed: &str) -> Result<u8, String> {
    importance_of(typed).map_or_else(|| parse_scale(typed, 5), Ok)
}

/// galpi's `value` as it is written under `name`, so that it is clear when it is read back.
pub fn written_under(name: &str, value: Node) -> Node {
    let Some(typed) = value.text() else { return value };
    if same_key(name, "priority") {
        PRIORITIES[usize::from(parse_importance(typed).unwrap_or(DEFAULT_IMPORTANCE)) - 1][0].into()
    } else if let (true, Ok(minutes)) =
        (same_key(name, "estimate") || same_key(name, "actual"), typed.parse())
    {
        format_minutes(minutes).into()
    } else {
        value
    }
}
