//! A form's fields as an operation's arguments.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::record::text::with_lf;
use crate::{Error, Result};

/// The fields that are no plain text. A list has an item on each line.
const LISTS: [&str; 5] = ["ids", "criteria", "checks", "ack", "dependsOn"];
const FLAGS: [&str; 6] = ["take", "handoff", "keepOpen", "pinned", "undo", "personal"];
const TAGS: &str = "tags";
const OPTION: &str = "option";
const CRITERION: &str = "numbers";

pub struct Form(Map<String, Value>);

fn malformed(cause: impl ToString) -> Error {
    Error::usage("USAGE", format!("the form can't be read: {}", cause.to_string()))
        .hint("Load the page again.")
}

impl Form {
    pub fn read(body: &[u8]) -> Result<Self> {
        let mut fields = Map::new();
        for (name, typed) in serde_urlencoded::from_bytes::<Vec<(String, String)>>(body).map_err(malformed)? {
            // A browser sends a box even if nothing was typed in it, and every line end as CRLF.
            if !typed.trim().is_empty() {
                fields.insert(name.clone(), value(&name, &with_lf(&typed))?);
            }
        }
        Ok(Self(fields))
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// The operation itself says what is wrong with an empty text or title.
    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let mut fields = self.0.clone();
        fields.entry(name).or_insert("".into());
        Self(fields).arguments()
    }

    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(Value::Object(self.0.clone())).map_err(malformed)
    }
}

fn value(name: &str, typed: &str) -> Result<Value> {
    let items = |separators: &[char]| {
        typed.split(separators).map(str::trim).filter(|item| !item.is_empty()).collect()
    };
    let number = || typed.parse::<usize>().map_err(malformed);
    Ok(match name {
        _ if LISTS.contains(&name) => items(&['\n']),
        _ if FLAGS.contains(&name) => true.into(),
        TAGS => items(&[',', ' ', '#']),
        OPTION => number()?.into(),
        CRITERION => vec![number()?].into(),
        _ => typed.into(),
    })
}
