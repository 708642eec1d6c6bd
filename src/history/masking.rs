//! Keeping secrets out of checkpoints, which are committed and can never be repaired.

use crate::record::text::{printable, with_lf};
use crate::store::Environment;
use crate::store::process::Finished;

const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 40;
const MASK: &str = "***";
/// Shorter values, such as `1` or `true`, would mask ordinary words.
const MIN_SECRET_BYTES: usize = 6;
const SECRET_FRAGMENTS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "WEBHOOK"];
const SECRET_WORDS: [&str; 12] = [
    "KEY",
    "KEYS",
    "PASS",
    "PW",
    "PAT",
    "AUTH",
    "AUTHORIZATION",
    "BEARER",
    "JWT",
    "DSN",
    "COOKIE",
    "PRIVATE",
];

pub struct Masker {
    secrets: Vec<String>,
}

impl Masker {
    pub fn new(environment: &Environment) -> Self {
        let mut secrets: Vec<String> = Vec::new();
        for (name, value) in environment.iter() {
            if looks_secret(name) {
                // Line by line, since a key's lines may be printed with other ends or indented.
                secrets.extend(value.lines().map(|line| line.trim().to_owned()));
            }
            secrets.extend(password_in_url(value).map(str::to_owned));
        }
        secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
        Self { secrets }
    }

    /// The end of a program's output, fit to be kept. It is masked before it is cut, so that no cut
    /// leaves half a secret unrecognised.
    pub fn tail(&self, finished: &Finished) -> String {
        let decoded = String::from_utf8_lossy(&finished.output);
        let masked = self.mask(&anstream::adapter::strip_str(&self.mask(&decoded)).to_string());
        let unsafe_start =
            self.secrets.iter().map(String::len).max().filter(|_| finished.is_output_cut).unwrap_or(0);
        let text = with_lf(masked[masked.ceil_char_boundary(unsafe_start)..].trim_end());
        let by_lines = text.rmatch_indices('\n').nth(KEPT_LINES - 1).map_or(0, |(at, _)| at + 1);
        let start = by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
        let notice = if start > 0 { "[earlier output left out]\n" } else { "" };
        format!("{notice}{}", printable(&text[start..]))
    }

    pub fn mask(&self, text: &str) -> String {
        let mut places: Vec<(usize, usize)> = self
            .secrets
            .iter()
            .flat_map(|secret| text.match_indices(secret.as_str()).map(|(at, found)| (at, at + found.len())))
            .collect();
        places.sort_unstable();
        let (mut masked, mut copied) = (String::new(), 0);
        for (start, end) in places {
            if start >= copied {
                masked = masked + &text[copied..start] + MASK;
            }
            copied = copied.max(end);
        }
        masked + &text[copied..]
    }
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    SECRET_FRAGMENTS.iter().any(|fragment| name.contains(fragment))
        || name.split(['_', '-', '.']).any(|word| SECRET_WORDS.contains(&word))
        || name.ends_with("_PWD")
}

/// The password of `postgres://user:password@host`, whatever its variable is called.
fn password_in_url(value: &str) -> Option<&str> {
    let (_, rest) = value.split_once("://")?;
    Some(rest.rsplit_once('@')?.0.split_once(':')?.1)
}
