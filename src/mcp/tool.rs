//! A tool is a type: its fields are the arguments, and its doc comment the description.

use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::workspace::Page;
use crate::{Error, Result, Workspace};

/// Clients cut a result at about 25,000 tokens, without saying what was lost.
const MAX_RESULT_BYTES: usize = 80 << 10;
const MAX_PAGE: usize = 100;

pub trait Operation: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const IS_READ_ONLY: bool;

    fn run(self, workspace: &Workspace) -> Result<Value>;
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    is_read_only: bool,
    schema: fn() -> Value,
    pub call: fn(&Workspace, Value) -> Result<Value>,
}

impl Tool {
    pub fn of<T: Operation>() -> Self {
        let schema = || {
            schemars::generate::SchemaSettings::draft2020_12()
                .with(|settings| settings.inline_subschemas = true)
                .into_generator()
                .into_root_schema_for::<T>()
                .to_value()
        };
        Self { name: T::NAME, is_read_only: T::IS_READ_ONLY, schema, call: call::<T> }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let Value::Object(mut schema) = compact((self.schema)()) else {
            unreachable!("arguments are a struct")
        };
        let description = schema
            .shift_remove("description")
            .and_then(|text| text.as_str().map(crate::record::text::one_line))
            .unwrap_or_default();
        let tool = rmcp::model::Tool::new(self.name, description, schema);
        // Nothing is ever deleted: a checkpoint only adds, and a dropped task keeps its file.
        tool.with_annotations(if self.is_read_only {
            ToolAnnotations::new().read_only(true)
        } else {
            ToolAnnotations::new().destructive(false)
        })
    }
}

fn call<T: Operation>(workspace: &Workspace, arguments: Value) -> Result<Value> {
    let operation: T = serde_path_to_error::deserialize(arguments).map_err(|error| {
        Error::usage("USAGE", error.to_string()).hint(format!("See the input schema of `{}`.", T::NAME))
    })?;
    let result = operation.run(workspace)?;
    if T::IS_READ_ONLY && result.to_string().len() > MAX_RESULT_BYTES {
        return Err(Error::refused(
            "TOO_LARGE",
            format!("the result is larger than {} KiB", MAX_RESULT_BYTES >> 10),
        )
        .hint("Ask for less, with `limit`, `lines` or `budget`."));
    }
    Ok(result)
}

/// Drops what costs every session tokens and tells a model nothing.
fn compact(mut schema: Value) -> Value {
    let Value::Object(fields) = &mut schema else { return schema };
    fields.retain(|key, _| {
        !["$schema", "title", "format", "default", "minimum", "maximum", "additionalProperties"]
            .contains(&key.as_str())
    });
    for (key, value) in fields.iter_mut() {
        match (key.as_str(), &mut *value) {
            // An optional argument is left out, not null.
            ("type", Value::Array(types)) => *value = types[0].take(),
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(|property| *property = compact(property.take()))
            }
            ("items", items) => *items = compact(items.take()),
            _ => {}
        }
    }
    schema
}

pub fn reply(value: impl Serialize) -> Result<Value> {
    Ok(serde_json::json!(value))
}

/// Every list is paged: `0`, which means all on the command line, is the largest page here.
pub fn page(limit: Option<usize>, offset: Option<usize>, usual: usize) -> Page {
    Page {
        offset: offset.unwrap_or(0),
        limit: limit.map_or(usual, |limit| if limit == 0 { MAX_PAGE } else { limit.min(MAX_PAGE) }),
    }
}

/// An argument that the chosen action needs.
pub fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| {
        Error::usage("USAGE", format!("this action needs `{name}`"))
            .hint("The tool's description lists each action's arguments.")
    })
}
