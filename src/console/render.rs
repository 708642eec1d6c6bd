//! Templates, which escape everything that they are given unless it was sanitised.

use std::sync::{Mutex, PoisonError};

use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use jiff::Timestamp;
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::markdown::{Prose, plain_pieces};
use super::pages::{Arguments, Page};
use super::runs::Runs;
use super::{address, hints};
use crate::record::digest::digest;
use crate::record::time::{format_minutes, relative};
use crate::record::{ActorName, Relation, When, text};
use crate::workspace::messages::InboxRequest;
use crate::workspace::tasks::approvals;
use crate::workspace::{self, Options, Reader};
use crate::{Class, Error, Result, Workspace};

const KEPT_PAGES: usize = 16;

macro_rules! templates {
    ($($name:ident)*) => { [$((concat!(stringify!($name), ".html"), include_str!(concat!("templates/", stringify!($name), ".html")))),*] };
}

const TEMPLATES: &[(&str, &str)] = &templates!(
    layout parts forms now tasks plan graph notes search activity history approvals messages report
    show task checkpoint error refusal outcome entrance
);

/// Whether an answer is a page of its own, or goes into one.
#[derive(Clone, Copy)]
pub enum Frame {
    Page,
    Notice,
}

pub struct Renderer {
    templates: Environment<'static>,
    /// The facts of costly pages, each under its address, the records' revision and the minute.
    kept: Mutex<Vec<(String, Value)>>,
}

impl Renderer {
    pub fn new(options: &Options) -> Self {
        let mut templates = Environment::new();
        for (name, source) in TEMPLATES {
            templates.add_template(name, source).expect("the templates are valid");
        }
        add_time_filters(&mut templates, options);
        add_text_filters(&mut templates);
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

    /// Its tag tells the script whether anything has changed.
    pub fn page(&self, workspace: &Workspace, page: Page, uri: &Uri, runs: &Runs) -> Result<Response> {
        let arguments: Arguments = serde_urlencoded::from_str(uri.query().unwrap_or_default())
            .map_err(|cause| Error::usage("USAGE", format!("the address can't be read: {cause}")))?;
        let reader = workspace.read();
        let gather = || (page.gather)(&reader, &arguments);
        let mut facts = if page.is_costly { self.kept_facts(&reader, uri, gather)? } else { gather()? };
        facts["arguments"] = json!(arguments);
        facts["site"] = json!({
            "name": workspace.layout().root.file_name().map(|name| name.to_string_lossy()),
            "page": page.template,
            "caller": workspace.caller().to_string(),
            "isAgent": workspace.is_agent(),
            "approvals": approvals(&reader, workspace::Page::first(1))?.total,
            "messages": InboxRequest::default().run(&reader, workspace::Page::first(1))?.total,
            "runs": runs.facts(),
        });
        let html = self.html(page.template, &facts)?;
        Ok(([(header::ETAG, format!("\"{}\"", digest(&html.0)))], html).into_response())
    }

    fn kept_facts(
        &self,
        reader: &Reader<'_>,
        uri: &Uri,
        gather: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        // The revision is taken first, so that a change meanwhile isn't kept under it.
        let key =
            format!("{uri} {} {}", reader.revision()?, reader.workspace.now().timestamp().as_second() / 60);
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, facts)) = kept().iter().find(|(other, _)| *other == key) {
            return Ok(facts.clone());
        }
        let facts = gather()?;
        let mut kept = kept();
        kept.truncate(KEPT_PAGES - 1);
        kept.insert(0, (key, facts.clone()));
        Ok(facts)
    }

    pub fn outcome(&self, action: &str, result: &Value) -> Result<Response> {
        Ok(self.html("outcome", &json!({"action": action, "result": result}))?.into_response())
    }

    /// Asks for the token, and then leads on to `wanted`.
    pub fn entrance(&self, wanted: &str) -> Response {
        let page = self.html("entrance", &json!({"wanted": wanted}));
        (StatusCode::UNAUTHORIZED, page.map_err(|error| error.message)).into_response()
    }

    pub fn error(&self, frame: Frame, error: &Error) -> Response {
        let status = match (error.class, error.code) {
            (_, "NOT_FOUND") => StatusCode::NOT_FOUND,
            (_, "PEOPLE_ONLY") => StatusCode::FORBIDDEN,
            (Class::Refused, _) | (_, "AMBIGUOUS") => StatusCode::CONFLICT,
            (Class::Usage, _) => StatusCode::BAD_REQUEST,
            (Class::Failed, _) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let template = match frame {
            Frame::Page => "error",
            Frame::Notice => "refusal",
        };
        let facts = json!({"error": error, "hint": hints::pieces(&error.hint), "site": {"page": "error"}, "arguments": {}});
        (status, self.html(template, &facts).map_err(|error| error.message)).into_response()
    }
}

fn add_time_filters(templates: &mut Environment<'static>, options: &Options) {
    let read = |written: &str, show: &dyn Fn(When) -> String| {
        When::parse(written).map_or_else(|_| written.to_owned(), show)
    };
    let (zone, options) = (options.environment.zone(), options.clone());
    let local = zone.clone();
    templates.add_filter("when", move |written: &str| read(written, &|when| when.brief(&local)));
    templates.add_filter("ago", move |written: &str| {
        read(written, &|when| {
            relative(when.end(&zone), options.now().map_or(Timestamp::now(), |now| now.timestamp()))
        })
    });
    templates.add_filter("minutes", |minutes: u64| format_minutes(minutes));
}

fn add_text_filters(templates: &mut Environment<'static>) {
    let safe = minijinja::Value::from_safe_string;
    templates.add_filter("markdown", move |text: &str| safe(Prose::for_remarks().html("", text, None)));
    templates.add_filter("inline", move |text: &str| safe(Prose::for_remarks().inline_html(text)));
    templates.add_filter("plain", |text: &str| plain_pieces(text, &[]).concat());
    templates.add_filter("sentence", text::capitalised);
    templates.add_filter("url", |text: &str| address::encoded(text));
    templates.add_filter("name", |written: &str| ActorName::new(written).bare().to_owned());
    templates.add_filter("of", |number: usize, noun: &str| text::count(number, noun));
    templates.add_filter("relation", |written: &str, is_outgoing: bool| {
        serde_json::from_value::<Relation>(written.into())
            .map_or("", |relation| relation.label(is_outgoing))
            .to_owned()
    });
}
