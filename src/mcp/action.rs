//! One operation as a tool offers it. Its arguments are the struct that the command line fills in.

use std::sync::OnceLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::workspace::Page;
use crate::{Error, Result, Workspace};

const MAX_PAGE: usize = 100;

pub type Arguments = Map<String, Value>;
type Run = Box<dyn Fn(&Workspace, Arguments) -> Result<Value, Failure> + Send + Sync>;

pub enum Failure {
    /// The arguments couldn't be read, for this reason.
    Arguments(String),
    Operation(Error),
}

pub trait Request: DeserializeOwned + JsonSchema + clap::Args + 'static {}

impl<T: DeserializeOwned + JsonSchema + clap::Args + 'static> Request for T {}

pub struct Action {
    /// Empty in a tool that does one thing.
    pub name: &'static str,
    /// The command that does the same.
    pub command: &'static str,
    /// Adds that command's arguments to a definition.
    pub define: fn(clap::Command) -> clap::Command,
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
    is_paged: bool,
    run: Run,
}

#[derive(Deserialize)]
struct Paging {
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Action {
    pub fn new<T: Request, R: Serialize + 'static>(
        name: &'static str,
        command: &'static str,
        run: fn(&T, &Workspace) -> Result<R>,
    ) -> Self {
        Self::of::<T>(
            name,
            command,
            Box::new(move |workspace, arguments| reply(run(&read(arguments)?, workspace))),
        )
    }

    /// For a list, of which `usual` items are given unless `limit` says otherwise.
    pub fn paged<T: Request, R: Serialize + 'static>(
        name: &'static str,
        command: &'static str,
        usual: usize,
        run: fn(&T, &Workspace, Page) -> Result<R>,
    ) -> Self {
        let run = move |workspace: &Workspace, arguments: Arguments| {
            let Paging { limit, offset } = read(arguments.clone())?;
            let page = Page { offset: offset.unwrap_or(0), limit: limit.unwrap_or(usual).min(MAX_PAGE) };
            reply(run(&read(arguments)?, workspace, page))
        };
        Self { is_paged: true, ..Self::of::<T>(name, command, Box::new(run)) }
    }

    fn of<T: Request>(name: &'static str, command: &'static str, run: Run) -> Self {
        let make_schema = || {
            let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
            settings.into_generator().into_root_schema_for::<T>().to_value()
        };
        Self {
            name,
            command,
            define: T::augment_args,
            make_schema,
            schema: OnceLock::new(),
            is_paged: false,
            run,
        }
    }

    fn schema(&self) -> &Value {
        self.schema.get_or_init(|| {
            let mut schema = (self.make_schema)();
            for name in ["limit", "offset"].into_iter().filter(|_| self.is_paged) {
                schema["properties"][name] = json!({"type": "integer"});
            }
            schema
        })
    }

    /// Each argument's name and schema.
    pub fn parameters(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema()["properties"].as_object().into_iter().flatten()
    }

    pub fn parameter(&self, name: &str) -> Option<&Value> {
        self.schema()["properties"].get(name)
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.schema()["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// An argument that it has no use for is refused, never dropped.
    pub fn call(&self, workspace: &Workspace, arguments: Arguments) -> Result<Value, Failure> {
        let unused: Vec<String> = arguments
            .keys()
            .filter(|name| self.parameter(name).is_none())
            .map(|name| format!("`{name}`"))
            .collect();
        if !unused.is_empty() {
            return Err(Failure::Arguments(format!("{} can't be given here", unused.join(", "))));
        }
        (self.run)(workspace, arguments)
    }
}

fn read<T: DeserializeOwned>(arguments: Arguments) -> Result<T, Failure> {
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|error| Failure::Arguments(error.to_string()))
}

fn reply(result: Result<impl Serialize>) -> Result<Value, Failure> {
    result.map(|value| json!(value)).map_err(Failure::Operation)
}
