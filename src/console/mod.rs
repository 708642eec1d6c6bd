//! The console: the workspace in a browser, served on the loopback address from the one binary.

mod actions;
mod drawing;
mod guard;
mod hints;
mod markdown;
mod pages;
mod render;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Query, RawForm, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};

use crate::workspace::Options;
use crate::workspace::records::attachment;
use crate::workspace::upkeep::HostedWatcher;
use crate::{Error, Result, Workspace};
use guard::Guard;
use pages::{Arguments, Page};
use render::Renderer;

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
        let page = |page: Page| {
            get(move |State(shared): Served, uri: Uri, Query(arguments): Query<Arguments>| {
                show(shared, uri, page, arguments)
            })
        };
        let asset = |kind: &'static str, text: &'static str| {
            get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
        };
        let routes =
            pages::ALL.into_iter().fold(Router::new(), |routes, (path, one)| routes.route(path, page(one)));
        let routes = routes
            .route("/console.css", asset("text/css; charset=utf-8", include_str!("assets/console.css")))
            .route("/console.js", asset("text/javascript; charset=utf-8", include_str!("assets/console.js")))
            .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
            .route("/image/{*path}", get(image))
            .route(
                "/revision",
                get(|State(shared): Served| respond(shared, |_, workspace| workspace.read().revision())),
            )
            .route(
                "/decide",
                post(|State(shared): Served, RawForm(form): RawForm| {
                    respond(shared, move |_, workspace| actions::decide(workspace, &form).map(Redirect::to))
                }),
            )
            .route(
                "/send",
                post(|State(shared): Served, RawForm(form): RawForm| {
                    respond(shared, move |_, workspace| actions::send(workspace, &form).map(Redirect::to))
                }),
            )
            .fallback(|State(shared): Served| {
                respond(shared, |_, _| Err::<(), _>(Error::failed("NOT_FOUND", "there is no such page")))
            })
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .layer(axum::middleware::from_fn_with_state(Arc::clone(&shared), guard::admit))
            .with_state(shared);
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

/// Runs `work` on a workspace that is opened for this request, off the thread that serves.
async fn respond<T: IntoResponse>(
    shared: Arc<Shared>,
    work: impl FnOnce(&Shared, &Workspace) -> Result<T> + Send + 'static,
) -> Response {
    let answer = move || {
        shared.watcher.ensure_running();
        let result = Workspace::open(shared.options.clone()).and_then(|workspace| work(&shared, &workspace));
        result.map_or_else(|error| shared.renderer.error_page(&error), IntoResponse::into_response)
    };
    tokio::task::spawn_blocking(answer)
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn show(shared: Arc<Shared>, uri: Uri, page: Page, arguments: Arguments) -> Response {
    respond(shared, move |shared, workspace| shared.renderer.page(workspace, page, &uri, &arguments)).await
}

async fn image(State(shared): Served, Path(path): Path<String>) -> Response {
    respond(shared, move |_, workspace| {
        let kind = markdown::image_type(&path)
            .ok_or_else(|| Error::failed("NOT_FOUND", "only pictures are served"))?;
        // An SVG that is opened by itself is a document, and could hold a script.
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'; style-src 'unsafe-inline'"),
        ];
        Ok((headers, attachment(&workspace.read(), &path)?))
    })
    .await
}
