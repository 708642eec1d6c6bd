//! Who is let in, and what a page may do once it is loaded.

use std::sync::{Mutex, PoisonError};

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::Served;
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
    fn intercept(&self, request: &Request) -> Option<Response> {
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
        let token = request
            .uri()
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .find_map(|pair| pair.strip_prefix("token="));
        let is_single_use = |token: &str| {
            self.single_use
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take_if(|once| is_same(token, once))
                .is_some()
        };
        if token.is_some_and(|token| reads && (is_same(token, &self.token) || is_single_use(token))) {
            let cookie = format!("{}{}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name(), self.session);
            return Some(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response());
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
        (!is_admitted).then(|| {
            (
                StatusCode::UNAUTHORIZED,
                "Open the address that `galpi serve` printed, or paste it into the address bar.\n",
            )
                .into_response()
        })
    }
}

pub async fn admit(State(shared): Served, request: Request, next: Next) -> Response {
    let mut response = match shared.guard.intercept(&request) {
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
