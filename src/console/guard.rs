//! Who is let in, and what a page may do once it is loaded.

use std::sync::{Mutex, PoisonError};

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::render::Renderer;
use super::{ASSETS, Served, pages};
use crate::record::digest::digest;
use crate::record::name::random;

/// 160 bits.
const TOKEN_LENGTH: usize = 32;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Guard {
    port: u16,
    token: String,
    single_use: Mutex<Option<String>>,
    session: String,
}

/// Digests are compared, so that the time taken says nothing of how much was right.
fn is_same(given: &str, secret: &str) -> bool {
    digest(given) == digest(secret)
}

impl Guard {
    pub fn new(port: u16) -> Self {
        Self {
            port,
            token: random(TOKEN_LENGTH),
            single_use: Mutex::default(),
            session: random(TOKEN_LENGTH),
        }
    }

    fn address_with(&self, token: &str) -> String {
        format!("http://127.0.0.1:{}/?token={token}", self.port)
    }

    pub fn address(&self) -> String {
        self.address_with(&self.token)
    }

    pub fn single_use_address(&self) -> String {
        self.address_with(
            self.single_use.lock().unwrap_or_else(PoisonError::into_inner).insert(random(TOKEN_LENGTH)),
        )
    }

    /// Browsers don't keep cookies apart by port, so the name holds it.
    fn cookie_name(&self) -> String {
        format!("galpi-{}=", self.port)
    }

    /// The answer to a request that goes no further.
    fn intercept(&self, request: &Request, renderer: &Renderer) -> Option<Response> {
        let value = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        // Any other name is a site that has pointed its DNS here.
        let host = value("host").filter(|host| {
            ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port))
        });
        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        // Another port of this machine is the same site to a browser, and would be sent the cookie.
        let is_own = value("origin").map_or(reads, |origin| origin.strip_prefix("http://") == host);
        let is_embedded = value("sec-fetch-site").is_some_and(|site| site.ends_with("-site"))
            && value("sec-fetch-dest") != Some("document");
        if host.is_none() || !is_own || is_embedded {
            return Some((StatusCode::FORBIDDEN, "This request comes from another site.\n").into_response());
        }
        let query: Vec<(String, String)> =
            serde_urlencoded::from_str(request.uri().query().unwrap_or_default()).unwrap_or_default();
        let given =
            |wanted: &str| query.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.trim());
        // The whole address may have been pasted.
        let token = given("token").and_then(|token| token.rsplit("token=").next());
        let is_single_use = |token: &str| {
            self.single_use
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take_if(|once| is_same(token, once))
                .is_some()
        };
        if token.is_some_and(|token| reads && (is_same(token, &self.token) || is_single_use(token))) {
            let cookie = format!("{}{}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name(), self.session);
            let page = given("then").filter(|page| is_own_page(page)).unwrap_or("/");
            return Some(([(header::SET_COOKIE, cookie)], Redirect::to(page)).into_response());
        }
        let mut cookies = request
            .headers()
            .get_all(header::COOKIE)
            .iter()
            .flat_map(|value| value.to_str().unwrap_or_default().split(';'));
        let is_admitted = cookies.any(|cookie| {
            cookie
                .trim()
                .strip_prefix(&self.cookie_name())
                .is_some_and(|session| is_same(session, &self.session))
        });
        if is_admitted || ASSETS.iter().any(|(path, ..)| *path == request.uri().path()) {
            return None;
        }
        let wanted = request.uri().path_and_query().map(|page| page.as_str()).filter(|_| token.is_none());
        Some(renderer.entrance(given("then").or(wanted).unwrap_or("/")))
    }
}

fn is_own_page(address: &str) -> bool {
    address
        .parse::<Uri>()
        .is_ok_and(|uri| uri.authority().is_none() && pages::ALL.iter().any(|(path, _)| *path == uri.path()))
}

pub async fn admit(State(shared): Served, request: Request, next: Next) -> Response {
    let mut response = match shared.guard.intercept(&request, &shared.renderer) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(HeaderName::from_static(name))
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
