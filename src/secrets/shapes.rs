//! Secrets that are known by how they look. Nothing goes by randomness alone, so hashes and ids stay.

use std::sync::LazyLock;

use leakguard::{Kind, Redactor};
use memchr::memmem;

use super::Found;
use super::values::{is_placeholder, is_random, names_a_credential};

static WELL_KNOWN: LazyLock<Redactor> = LazyLock::new(|| {
    use Kind::*;
    let tokens = [Jwt, GitHubToken, SlackToken, TelegramToken, DiscordToken];
    let keys = [AwsAccessKey, StripeKey, GoogleApiKey, OpenAiKey, PrivateKey, AzureConnectionString];
    Redactor::only(&[&tokens[..], &keys[..]].concat())
});

/// The starts of tokens that the library doesn't know, in lower case.
const PREFIXES: [&str; 12] = [
    "glpat-",
    "npm_",
    "pypi-",
    "hf_",
    "sg.",
    "xapp-",
    "whsec_",
    "dop_v1_",
    "shpat_",
    "lin_api_",
    "age-secret-key-",
    "hooks.slack.com/services/",
];
const HEADERS: [&str; 3] = ["authorization", "api-key", "x-auth-token"];
const SCHEMES: [&str; 4] = ["bearer ", "basic ", "token ", "bot "];

pub fn find(text: &str) -> Vec<Found> {
    let lower = text.to_ascii_lowercase();
    let mut all = Vec::new();
    let mut add = |start: usize, secret: &str, what: &str| {
        if !is_placeholder(secret) {
            all.push(Found { span: start..start + secret.len(), what: what.to_owned() });
        }
    };
    for found in WELL_KNOWN.find(text) {
        // `sk-learn-is-what-we-use-for-this` has the shape of a key.
        if found.kind != Kind::OpenAiKey
            || found.text(text).contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        {
            add(
                found.start,
                found.text(text),
                if found.kind == Kind::PrivateKey { "a private key" } else { "a token" },
            );
        }
    }
    for prefix in PREFIXES {
        for at in starts_of_word(&lower, prefix) {
            let body = token_at(text, at + prefix.len());
            if body.len() >= 24 && body.split(['-', '_', '.', '/']).any(is_random) {
                add(at, &text[at..at + prefix.len() + body.len()], "a token");
            }
        }
    }
    for at in starts_of_word(&lower, "bearer ").map(|at| at + "bearer ".len()) {
        if is_random(token_at(text, at)) {
            add(at, token_at(text, at), "a bearer token");
        }
    }
    for (at, secret) in header_values(text, &lower) {
        add(at, secret, "an authorization header");
    }
    for (at, password) in url_passwords(text) {
        add(at, password, "a password in a URL");
    }
    for (at, value) in assigned_credentials(text) {
        add(at, value, "a credential");
    }
    for (at, body) in unfinished_keys(text) {
        add(at, body, "a private key");
    }
    all
}

fn starts_of_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    memmem::find_iter(text.as_bytes(), word)
        .filter(|at| !text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric()))
}

/// No token is longer, and looking further from each of many starts would be quadratic.
fn token_at(text: &str, start: usize) -> &str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.~+/=".contains(byte);
    let length = text.as_bytes()[start..].iter().take(4096).take_while(|byte| is_part(byte)).count();
    text[start..start + length].trim_end_matches('.')
}

fn header_values<'a>(text: &'a str, lower: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let ends =
        HEADERS.into_iter().flat_map(|name| starts_of_word(lower, name).map(move |at| at + name.len()));
    ends.filter_map(|end| {
        let value = lower[end..].trim_start_matches(['"', '\'']).strip_prefix([':', '='])?;
        let value = value.trim_start_matches([' ', '"', '\'']);
        let after_scheme = SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme));
        let start = text.len() - after_scheme.unwrap_or(value).len();
        let token = token_at(text, start);
        // "Authorization: Basic authentication is off" is prose.
        let is_no_word =
            token.len() >= 8 && token[1..].contains(|c: char| !c.is_ascii_lowercase() && c != '-');
        (is_random(token) || (after_scheme.is_some() && is_no_word)).then_some((start, token))
    })
}

/// The password of each `postgres://user:password@host`, with its place.
pub fn url_passwords(text: &str) -> impl Iterator<Item = (usize, &str)> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let authority = text[at + 3..].split(|c: char| c.is_whitespace() || "/\"'`".contains(c)).next()?;
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let is_port = password.split_once(['?', '#']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (!is_port).then_some((at + 3 + user.len() + 1, password))
    })
}

/// `API_TOKEN=…`, as `env` or a trace of the shell prints it.
fn assigned_credentials(text: &str) -> impl Iterator<Item = (usize, &str)> {
    memchr::memchr_iter(b'=', text.as_bytes()).filter_map(|at| {
        let before = text[..at].strip_suffix(' ').unwrap_or(&text[..at]);
        let name = &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len()..];
        let start = text.len() - text[at + 1..].trim_start_matches([' ', '"', '\'']).len();
        // `stage_token` is galpi's own key, and this is how TOML front matter holds it.
        let value =
            if names_a_credential(name) && name != "stage_token" { token_at(text, start) } else { "" };
        is_random(value).then_some((start, value))
    })
}

/// The lines of a key whose last line is missing, as `head` leaves it.
fn unfinished_keys(text: &str) -> impl Iterator<Item = (usize, &str)> {
    const HEADER_END: &str = "PRIVATE KEY-----";
    memmem::find_iter(text.as_bytes(), HEADER_END).filter_map(|at| {
        let start = at + HEADER_END.len();
        let is_base64 = |line: &&str| line.trim().len() >= 40 && token_at(line.trim(), 0) == line.trim();
        let mut lines = text[start..].split_inclusive('\n');
        let first = lines.next()?.len();
        let length: usize = lines.take_while(is_base64).map(str::len).sum();
        (length > 0).then(|| (start + first, text[start + first..start + first + length].trim_end()))
    })
}

#[cfg(test)]
mod tests {
    use crate::secrets::Masker;

    fn masked(text: &str) -> String {
        Masker { values: Vec::new(), knows_shapes: true }.mask(text)
    }

    #[test]
    fn each_shape_is_masked() {
        let random = "Zq8xT2mW9vLk4RbN7cYd1HsF6gJp3AeU5oXi";
        for (before, secret, after) in [
            ("postgres://app:", "s3cr@t!".to_owned(), "@db.invalid/app"),
            ("-H 'Authorization: Basic ", "a2ltOnNlc2FtZQ==".to_owned(), "' x"),
            ("{\"x-api-key\": \"", random.to_owned(), "\"}"),
            ("토큰은 Bearer ", random.to_owned(), "."),
            ("키는 ", format!("ghp_{random}"), "입니다"),
            ("", format!("sk-ant-api03-{random}"), ""),
            ("", format!("glpat-{random}"), ", then"),
            ("", format!("hf_{random}"), ""),
            ("id ", format!("AKIA{}", random[..16].to_uppercase()), ""),
            ("aws_secret_access_key = ", random.to_owned(), "\n"),
            (
                "",
                format!("-----BEGIN PRIVATE KEY-----\n  {random}{random}\n  -----END PRIVATE KEY-----"),
                "\nok",
            ),
        ] {
            assert_eq!(masked(&format!("{before}{secret}{after}")), format!("{before}***{after}"));
        }
        assert!(!masked(&format!("-----BEGIN RSA PRIVATE KEY-----\n{random}{random}\nok")).contains(random));
    }

    #[test]
    fn hashes_ids_and_examples_are_left_alone() {
        for text in [
            "commit 0ba9418c3f9a2b7c1d4e5f60718293a4b5c6d7e8, C-3f9a2b7c1d4e, T-7k3f9a2m",
            "stage_token: 7k3f9a2m7k3f9a2m and 550e8400-e29b-41d4-a716-446655440000",
            "sha512-Zq8xT2mW9vLk4RbN7cYd1HsF6gJp3AeU5oXi== CACHE_KEY=0ba9418c3f9a2b7c1d4e5f60",
            "postgres://app:${PASSWORD}@db, redis://:<password>@host, https://host:8080/a@b",
            "Authorization: Bearer $TOKEN, or Authorization: Basic authentication",
            "npm_config_registry_for_all_of_the_packages and sk-learn-is-what-we-use-for-this",
            "http://localhost:8080?mail=kim@x.invalid",
            "let token = parse_the_token_from_header(request)",
            "stage_token = \"7k3f9a2m7k3f9a2m\"",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
