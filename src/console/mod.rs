//! The console: the workspace in a browser, served on the loopback address from the one binary.

mod actions;
mod address;
mod editors;
mod files;
mod form;
mod graph;
mod guard;
mod hints;
mod markdown;
mod pages;
mod receipts;
mod render;
mod runs;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, RawForm, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use crate::workspace::Options;
use crate::workspace::upkeep::HostedWatcher;
use crate::{Error, Result, Workspace};
use files::Files;
use form::Form;
use guard::Guard;
use pages::Page;
use receipts::Receipts;
use render::{Frame, Renderer};
use runs::Runs;

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
/// They hold nothing of the workspace, and the page that asks for the token needs them.
const ASSETS: [(&str, &str, &str); 10] = [
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/console.css", CSS, include_str!("assets/console.css")),
    ("/prose.css", CSS, include_str!("assets/prose.css")),
    ("/console.js", SCRIPT, include_str!("assets/console.js")),
    ("/board.js", SCRIPT, include_str!("assets/board.js")),
    ("/drafts.js", SCRIPT, include_str!("assets/drafts.js")),
    ("/forms.js", SCRIPT, include_str!("assets/forms.js")),
    ("/live.js", SCRIPT, include_str!("assets/live.js")),
    ("/patch.js", SCRIPT, include_str!("assets/patch.js")),
    ("/pointer.js", SCRIPT, include_str!("assets/pointer.js")),
];
/// The script sends this with a form: the name under which it is done once.
const ONCE: &str = "galpi-once";
const MAX_REQUEST_BYTES: usize = 1 << 20;

pub struct Console {
    listener: TcpListener,
    shared: Arc<Shared>,
}

struct Shared {
    options: Options,
    guard: Guard,
    renderer: Renderer,
    watcher: HostedWatcher,
    files: Files,
    receipts: Receipts,
    runs: Runs,
}

type Served = State<Arc<Shared>>;

impl Console {
    /// Port 0 lets the system choose.
    pub fn bind(options: Options, port: u16) -> Result<Self> {
        let options = Options {
            folder: Workspace::open(options.clone())?.layout().root.clone(),
            progress: Arc::new(crate::Quiet),
            wording: hints::wording,
            ..options
        };
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
        let (port, listener) = bound.map_err(|cause| {
            Error::io(format_args!("listen on port {port}"), &cause)
                .hint("Choose another port, or leave --port out.")
        })?;
        let shared = Shared {
            guard: Guard::new(port),
            renderer: Renderer::new(&options),
            watcher: HostedWatcher::new(options.clone()),
            files: Files::default(),
            receipts: Receipts::default(),
            runs: Runs::default(),
            options,
        };
        Ok(Self { listener, shared: Arc::new(shared) })
    }

    /// The address, with the token that admits a browser.
    pub fn address(&self) -> String {
        self.shared.guard.address()
    }

    /// An address that works once. A command line, such as a browser's, is visible to other users.
    pub fn single_use_address(&self) -> String {
        self.shared.guard.single_use_address()
    }

    /// Serves until the process is stopped.
    pub fn run(self) -> Result<()> {
        let Self { listener, shared } = self;
        let routes = routes(shared);
        let serve = async {
            listener.set_nonblocking(true)?;
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::io("serve the console", &cause))
    }
}

fn routes(shared: Arc<Shared>) -> Router {
    let mut routes = Router::new();
    for (path, page) in pages::ALL {
        routes = routes.route(path, get(move |State(shared): Served, uri: Uri| show(shared, uri, page)));
    }
    for (path, kind, text) in ASSETS {
        routes = routes.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }));
    }
    for prefix in [files::PICTURES, files::DOCUMENTS] {
        routes = routes.route(&format!("{prefix}{{*path}}"), get(file));
    }
    let nowhere = |State(shared): Served| {
        respond(shared, Frame::Page, |_| Err(Error::failed("NOT_FOUND", "there is no such page")))
    };
    routes
        .route("/do/{action}", post(act))
        .route("/cancel/{run}", post(cancel))
        .fallback(nowhere)
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&shared), guard::admit))
        .with_state(shared)
}

impl Shared {
    /// Each request opens its own, and so sees the settings as they are.
    fn workspace(&self) -> Result<Workspace> {
        Workspace::open(self.options.clone())
    }
}

/// Runs `work` off the thread that serves.
async fn respond(
    shared: Arc<Shared>,
    frame: Frame,
    work: impl FnOnce(&Shared) -> Result<Response> + Send + 'static,
) -> Response {
    let answer = move || {
        shared.watcher.ensure_running();
        work(&shared).unwrap_or_else(|error| shared.renderer.error(frame, &error))
    };
    tokio::task::spawn_blocking(answer)
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn show(shared: Arc<Shared>, uri: Uri, page: Page) -> Response {
    respond(shared, Frame::Page, move |shared| {
        shared.renderer.page(&shared.workspace()?, page, &uri, &shared.runs)
    })
    .await
}

async fn file(State(shared): Served, Path(path): Path<String>) -> Response {
    respond(shared, Frame::Page, move |shared| shared.files.serve(shared.workspace()?.layout(), &path)).await
}

/// The script is told what came of it. Without the script, the browser goes back to the page that it was on.
async fn act(
    State(shared): Served,
    Path(action): Path<String>,
    headers: HeaderMap,
    RawForm(body): RawForm,
) -> Response {
    let value = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::to_owned);
    let (once, back) = (value(ONCE), value("referer").and_then(|page| page.parse::<Uri>().ok()));
    let frame = if once.is_some() { Frame::Notice } else { Frame::Page };
    respond(shared, frame, move |shared| {
        let form = Form::read(&body)?;
        let result = shared.receipts.once(once.as_deref().unwrap_or_default(), || {
            let options = Options { progress: shared.runs.begin(), ..shared.options.clone() };
            actions::perform(&Workspace::open(options)?, &action, &form)
        })?;
        match frame {
            Frame::Notice => shared.renderer.outcome(&action, &result),
            Frame::Page => Ok(Redirect::to(
                back.as_ref().and_then(Uri::path_and_query).map_or("/", |page| page.as_str()),
            )
            .into_response()),
        }
    })
    .await
}

async fn cancel(State(shared): Served, Path(run): Path<String>) -> StatusCode {
    shared.runs.cancel(&run);
    StatusCode::NO_CONTENT
}
