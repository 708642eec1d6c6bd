//! Templates, which escape everything that they are given unless it was sanitised.

use std::sync::{Mutex, PoisonError};

use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use jiff::Timestamp;
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::markdown::url_encoded;
use super::pages::{Arguments, Page};

use crate::record::time::{format_minutes, relative};
use crate::record::{ActorName, When, markdown, text};
use crate::workspace::messages::InboxRequest;
use crate::workspace::tasks::approvals;
use crate::workspace::{self, Options};
use crate::{Class, Error, Result, Workspace};

const KEPT_PAGES: usize = 16;

macro_rules! templates {
    ($($name:literal),*) => { [$((concat!($name, ".html"), include_str!(concat!("templates/", $name, ".html")))),*] };
}

pub struct Renderer {
    templates: Environment<'static>,
    /// The facts of costly pages, each under its address, the records' revision and the minute.
    kept: Mutex<Vec<(String, Value)>>,
}

impl Renderer {
    pub fn new(options: &Options) -> Self {
        let mut templates = Environment::new();
        for (name, source) in templates!(
            "layout",
            "parts",
            "now",
            "tasks",
            "plan",
            "notes",
            "history",
            "approvals",
            "messages",
            "report",
            "show",
            "error"
        ) {
            templates.add_template(name, source).expect("the templates are valid");
        }
        let (zone, options) = (options.environment.zone(), options.clone());
        let read = |written: &str, show: &dyn Fn(When) -> String| {
            When::parse(written).map_or_else(|_| written.to_owned(), show)
        };
        let local = zone.clone();
        templates.add_filter("when", move |written: &str| read(written, &|when| when.brief(&local)));
        templates.add_filter("ago", move |written: &str| {
            read(written, &|when| {
                relative(when.end(&zone), options.now().map_or(Timestamp::now(), |now| now.timestamp()))
            })
        });
        templates.add_filter("url", |text: &str| url_encoded(text));
        templates.add_filter("anchor", |text: &str| markdown::anchor(text));
        templates.add_filter("name", |written: &str| ActorName::new(written).bare().to_owned());
        templates.add_filter("minutes", |minutes: u64| format_minutes(minutes));
        templates.add_filter("of", |number: usize, noun: &str| text::count(number, noun));
        templates.add_filter("relation", |written: &str, is_outgoing: bool| {
            serde_json::from_value::<crate::record::Relation>(written.into())
                .map_or("", |relation| relation.label(is_outgoing))
                .to_owned()
        });
        Self { templates, kept: Mutex::default() }
    }

    fn html(&self, template: &str, facts: &Value) -> Result<Html<String>> {
        let rendered = self
            .templates
            .get_template(&format!("{template}.html"))
            .and_then(|template| template.render(Serde(facts)));
        rendered
            .map(Html)
            .map_err(|error| Error::failed("CONSOLE_FAILED", format!("the page couldn't be made: {error:#}")))
    }

    pub fn page(
        &self,
        workspace: &Workspace,
        page: Page,
        uri: &Uri,
        arguments: &Arguments,
    ) -> Result<Html<String>> {
        // Taken first: if a record changes while the page is made, the browser fetches it again.
        let reader = workspace.read();
        let revision = reader.revision()?;
        let key = format!("{uri} {revision} {}", workspace.now().timestamp().as_second() / 60);
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().iter().find(|(other, _)| *other == key).map(|(_, facts)| facts.clone());
        let mut facts = known.clone().map_or_else(|| (page.gather)(&reader, arguments), Ok)?;
        if page.is_costly && known.is_none() {
            let mut kept = kept();
            kept.truncate(KEPT_PAGES - 1);
            kept.insert(0, (key, facts.clone()));
        }
        facts["arguments"] = json!(arguments);
        facts["site"] = json!({
            "name": workspace.layout().root.file_name().map(|name| name.to_string_lossy()),
            "page": page.template,
            "revision": revision,
            "caller": workspace.caller().to_string(),
            "isAgent": workspace.is_agent(),
            "approvals": approvals(&reader, workspace::Page::first(1))?.total,
            "messages": InboxRequest::default().run(&reader, workspace::Page::first(1))?.total,
        });
        self.html(page.template, &facts)
    }

    pub fn error_page(&self, error: &Error) -> Response {
        let status = match (error.class, error.code) {
            (_, "NOT_FOUND") => StatusCode::NOT_FOUND,
            (_, "PEOPLE_ONLY") => StatusCode::FORBIDDEN,
            (Class::Refused, _) | (_, "AMBIGUOUS") => StatusCode::CONFLICT,
            (Class::Usage, _) => StatusCode::BAD_REQUEST,
            (Class::Failed, _) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (
            status,
            self.html("error", &json!({"error": error, "hint": super::hints::pieces(&error.hint), "site": {"page": "error"}}))
                .map_err(|error| error.message),
        )
            .into_response()
    }
}
