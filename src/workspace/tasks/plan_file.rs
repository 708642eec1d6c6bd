//! Reading a list of new tasks, from YAML, JSON or a tool call. Its keys are the options of `task add`.

use serde_json::{Map, Value};

use super::NewTask;
use crate::record::markdown::code_blocks;
use crate::record::text::clip;
use crate::record::yaml::{self, same_key};
use crate::{Error, Result};

const MAX_TASKS: usize = 1000;
const EXAMPLE: &str = "A plan is a list in YAML or JSON:
  - title: Design the menu
    key: design
  - title: Print the menu
    depends_on: [design]";

/// Each key, with what the command line and front matter call it.
const SINGLE_KEYS: [&[&str]; 14] = [
    &["key"],
    &["title"],
    &["id"],
    &["body", "description"],
    &["parent"],
    &["assignee"],
    &["deadline", "due"],
    &["notBefore"],
    &["repeat"],
    &["importance"],
    &["estimate", "estimate_minutes"],
    &["tier"],
    &["leverage"],
    &["because", "reason", "leverage_reason"],
];
const LIST_KEYS: [&[&str]; 6] = [
    &["criteria", "criterion"],
    &["dependsOn", "dependencies"],
    &["tags", "tag"],
    &["resolves"],
    &["checks", "check"],
    &["files", "file"],
];

pub struct Planned {
    /// What the others in the plan may call it. It isn't kept.
    pub key: Option<String>,
    pub task: NewTask,
}

/// The items of the list that `text` holds, bare or under `tasks`.
pub fn items(text: &str) -> Result<Vec<Value>> {
    // As it is copied from a chat with a model.
    let fenced = if text.trim_start().starts_with("```") { code_blocks(text) } else { Vec::new() };
    let text = if let [(_, only)] = &fenced[..] { only } else { text };
    if let Some(items) = from_markdown(text) {
        return Ok(items);
    }
    let whole = match serde_json::from_str(text) {
        Ok(value) => value,
        Err(_) => from_yaml(text)?,
    };
    match whole {
        Value::Array(items) => Ok(items),
        Value::Object(mut fields)
            if fields.len() == 1 && fields.get("tasks").is_some_and(Value::is_array) =>
        {
            Ok(serde_json::from_value(fields["tasks"].take()).unwrap_or_default())
        }
        _ => Err(Error::invalid("the plan isn't a list of tasks").hint(EXAMPLE)),
    }
}

/// A list of titles with boxes, stars or items within items, none of which YAML reads so.
fn from_markdown(text: &str) -> Option<Vec<Value>> {
    let (mut items, mut above, mut is_markdown) = (Vec::new(), Vec::<(usize, String)>::new(), false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (depth, item) = (
            line.len() - line.trim_start().len(),
            line.trim().strip_prefix(['-', '*'])?.strip_prefix(' ')?.trim(),
        );
        let (title, key) = (item.strip_prefix("[ ] ").unwrap_or(item), format!("item {}", items.len() + 1));
        above.retain(|(other, _)| *other < depth);
        if title.ends_with(':') || title.starts_with("title: ") {
            return None;
        }
        is_markdown |= title != item || !above.is_empty() || line.trim().starts_with('*');
        items.push(
            serde_json::json!({"title": title, "key": key, "parent": above.last().map(|(_, key)| key)}),
        );
        above.push((depth, key));
    }
    is_markdown.then_some(items)
}

fn from_yaml(text: &str) -> Result<Value> {
    let node = yaml::parse(text).map_err(|error| {
        Error::invalid(format!("the plan, line {}: {}", error.line, error.message)).hint(EXAMPLE)
    })?;
    // YAML takes the end of `Fix issue #12` for a comment. Here one starts with `# `, as in front matter.
    let values: foldhash::HashSet<&str> = node.leaves().into_iter().collect();
    for (line, number) in text.lines().zip(1..) {
        let Some((before, after)) = line.split_once(" #") else { continue };
        let before = before.trim().trim_start_matches("- ").trim_start();
        let value = before.split_once(": ").map_or(before, |(_, value)| value.trim_start());
        let is_cut = values.contains(value) || before.ends_with(':');
        if is_cut
            && after.starts_with(char::is_alphanumeric)
            && !values.iter().any(|kept| kept.contains(line.trim()))
        {
            return Err(Error::invalid(format!(
                "the plan, line {number}: `#{}` would be lost as a comment",
                clip(after, 40)
            ))
            .hint("Put the value in quotes. For a comment, put a space after the #."));
        }
    }
    Ok(serde_json::json!(node))
}

pub fn read(items: &[Value]) -> Result<Vec<Planned>> {
    if !(1..=MAX_TASKS).contains(&items.len()) {
        let message = format!("the plan has {} tasks, and may have from 1 to {MAX_TASKS}", items.len());
        return Err(Error::invalid(message).hint(EXAMPLE));
    }
    let read = |(item, number): (&Value, usize)| {
        planned(item).map_err(|why| Error::invalid(format!("task {number}: {why}")).hint(EXAMPLE))
    };
    Error::all_or_none(items.iter().zip(1..).map(read))
}

fn planned(item: &Value) -> Result<Planned, String> {
    let Value::Object(given) = item else {
        let title = text_of(item).ok_or("expected a title, or keys such as `title`")?;
        return Ok(Planned { key: None, task: NewTask { title, ..NewTask::default() } });
    };
    let mut fields = Map::new();
    // Some models fill every key in, and give these for the ones that they don't mean.
    for (name, value) in given.iter().filter(|(_, value)| !value.is_null() && *value != "" && *value != 0) {
        let (key, value) = field(name, value)?;
        if fields.insert(key.to_owned(), value).is_some() {
            return Err(format!("`{name}` is given twice, under two names"));
        }
    }
    let key = fields.remove("key").as_ref().and_then(text_of);
    Ok(Planned { key, task: serde_json::from_value(fields.into()).map_err(|error| error.to_string())? })
}

/// Under the name and in the form that [`NewTask`] reads.
fn field(name: &str, value: &Value) -> Result<(&'static str, Value), String> {
    let among = |keys: &[&[&'static str]]| {
        keys.iter().find(|names| names.iter().any(|known| same_key(known, name))).map(|names| names[0])
    };
    if let Some(key) = among(&LIST_KEYS) {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let texts: Option<Vec<String>> = items.iter().map(text_of).collect();
        let why = || format!("`{name}` must be a list of texts; put one with a colon in quotes");
        return Ok((key, texts.ok_or_else(why)?.into()));
    }
    let Some(key) = among(&SINGLE_KEYS) else {
        let known = Vec::from_iter(SINGLE_KEYS.iter().chain(&LIST_KEYS).map(|names| names[0]));
        return Err(format!(
            "`{}` isn't one of {}; put a title with a colon in quotes",
            clip(name, 60),
            known.join(", ")
        ));
    };
    let text = match value {
        Value::Array(days) if key == "repeat" => Vec::from_iter(days.iter().filter_map(text_of)).join(","),
        one => text_of(one).ok_or_else(|| format!("`{name}` must be one value"))?,
    };
    Ok((key, text.into()))
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
