//! Keeping secrets out of checkpoints, which are committed and can never be repaired.

use crate::store::Environment;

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

    /// How much of a cut text's start could be the end of a secret.
    pub fn longest(&self) -> usize {
        self.secrets.iter().map(String::len).max().unwrap_or(0)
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
