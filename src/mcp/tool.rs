//! A tool: one or more actions under one name, with one schema for them all.

use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use super::action::{Action, Arguments, Failure};
use crate::{Error, Result, Workspace};

/// Clients cut a result at about 25,000 tokens, without saying what was lost.
const MAX_RESULT_BYTES: usize = 80 << 10;
/// Gemini CLI adds this to every tool's schema, for its own use, and passes it on.
const CLIENTS_OWN: &str = "wait_for_previous";

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub is_read_only: bool,
    pub choice: Choice,
    /// Of two with one name, the first whose required arguments are given is meant.
    pub actions: Vec<Action>,
    /// What a model needs to be told of an argument. Every session pays for these words.
    pub notes: &'static [(&'static str, &'static str)],
}

/// How a call says which action it means.
#[derive(Clone, Copy)]
pub enum Choice {
    /// There is only one.
    None,
    Required(&'static str),
    /// Without this argument, the first is meant.
    Optional(&'static str),
}

impl Choice {
    pub fn argument(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Required(name) | Self::Optional(name) => Some(name),
        }
    }
}

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        let annotations = if self.is_read_only {
            ToolAnnotations::new().read_only(true)
        } else {
            // Nothing is ever deleted: a checkpoint only adds, and a dropped task keeps its file.
            ToolAnnotations::new().destructive(false)
        };
        rmcp::model::Tool::new(self.name, self.description, self.schema())
            .with_annotations(annotations.open_world(false))
    }

    fn schema(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        if let Some(name) = self.choice.argument() {
            properties.insert(name.to_owned(), json!({"type": "string", "enum": self.action_names()}));
        }
        for (name, schema) in self.actions.iter().flat_map(Action::parameters) {
            properties.entry(name).or_insert_with(|| shape(schema));
        }
        // A note may also announce an argument that every tool takes.
        for (name, note) in self.notes {
            properties.entry(*name).or_insert_with(|| json!({"type": "string"}))["description"] =
                (*note).into();
        }
        let required: Vec<&str> = match self.choice {
            Choice::None => self.actions[0].required().collect(),
            Choice::Required(name) => vec![name],
            Choice::Optional(_) => Vec::new(),
        };
        let mut schema =
            Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    fn action_names(&self) -> Vec<&'static str> {
        let mut names: Vec<&str> = self.actions.iter().map(|action| action.name).collect();
        names.dedup();
        names
    }

    pub fn call(&self, workspace: &Workspace, mut arguments: Arguments) -> Result<Value> {
        arguments.retain(|name, value| name != CLIENTS_OWN && !is_blank(value));
        if self.actions.iter().any(|action| action.parameter("id").and(action.parameter("ids")).is_some()) {
            put_first_in_id(&mut arguments);
        }
        let action = self.choose(&mut arguments)?;
        let result = action.call(workspace, arguments).map_err(|failure| match failure {
            Failure::Arguments(why) => Error::usage("USAGE", why).hint(self.usage(action)),
            Failure::Operation(error) => error,
        })?;
        if self.is_read_only && result.to_string().len() > MAX_RESULT_BYTES {
            let message = format!("the result is larger than {} KiB", MAX_RESULT_BYTES >> 10);
            return Err(
                Error::refused("TOO_LARGE", message).hint("Ask for less, with `limit`, `lines` or `budget`.")
            );
        }
        Ok(result)
    }

    /// Takes the argument that names the action out of `arguments`.
    fn choose(&self, arguments: &mut Arguments) -> Result<&Action> {
        let Some(choice) = self.choice.argument() else { return Ok(&self.actions[0]) };
        let given = match (arguments.shift_remove(choice), self.choice) {
            (None, Choice::Optional(_)) => return Ok(&self.actions[0]),
            (given, _) => given.unwrap_or_default(),
        };
        let named = || self.actions.iter().filter(|action| given == action.name);
        let is_complete = |action: &&Action| action.required().all(|name| arguments.contains_key(name));
        named().find(is_complete).or_else(|| named().next()).ok_or_else(|| {
            let message = if given.is_null() {
                format!("`{choice}` is missing")
            } else {
                format!("there is no {choice} {given}")
            };
            Error::usage("USAGE", message).hint(format!("Use one of: {}.", self.action_names().join(", ")))
        })
    }

    fn usage(&self, action: &Action) -> String {
        let takes = |form: &Action| match Vec::from_iter(form.parameters().map(|(name, _)| name.as_str()))
            .join(", ")
        {
            names if names.is_empty() => "nothing else".to_owned(),
            names => names,
        };
        let mut forms: Vec<String> =
            self.actions.iter().filter(|other| other.name == action.name).map(takes).collect();
        forms.dedup();
        format!(
            "`{}` takes {}. Nothing was done.",
            format!("{} {}", self.name, action.name).trim_end(),
            forms.join("; or ")
        )
    }
}

/// Several records may be given in `id`, in `ids` or in both. An operation has the first in `id`.
fn put_first_in_id(arguments: &mut Arguments) {
    let mut all = Vec::new();
    for given in ["id", "ids"].iter().filter_map(|name| arguments.shift_remove(*name)) {
        match given {
            Value::Array(several) => all.extend(several),
            one => all.push(one),
        }
    }
    if !all.is_empty() {
        arguments.insert("id".to_owned(), all.remove(0));
    }
    if !all.is_empty() {
        arguments.insert("ids".to_owned(), all.into());
    }
}

/// Some models fill every argument in, and give these for the ones that they don't mean.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// An argument's type and nothing else. An optional argument is left out, not null.
pub fn shape(schema: &Value) -> Value {
    let mut shape = json!({"type": schema["type"].get(0).unwrap_or(&schema["type"])});
    if let Some(values) = schema.get("enum") {
        shape["enum"] = values.clone();
    }
    if let Some(items) = schema.get("items") {
        shape["items"] = self::shape(items);
    }
    shape
}
