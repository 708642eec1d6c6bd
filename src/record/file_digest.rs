//! The digest of a project's file, which trimming its lines or formatting its Markdown leaves alone.

use super::digest::Hasher;
use super::front_matter::FrontMatter;
use super::meaning::{Ticks, meaning};
use super::name::markdown_stem;
use super::text::json;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDigest {
    pub tidied: String,
    /// Of the bytes as they are, which is what format 1 recorded.
    pub exact: String,
}

impl FileDigest {
    /// `is_executable` is asked only of a script, since some file systems say so of every file.
    pub fn of(path: &str, bytes: &[u8], is_executable: impl FnOnce() -> bool) -> Self {
        let hash = |bytes: &[u8]| Hasher::default().update(bytes).digest();
        let exact = hash(bytes);
        let tidied = match str::from_utf8(bytes) {
            Ok(text) if text.contains('\0') => None,
            Ok(text) if text.starts_with("#!") && is_executable() => Some(trimmed(text) + "\0executable"),
            Ok(text) if markdown_stem(path).is_some() => Some(markdown_meaning(text)),
            Ok(text) => Some(trimmed(text)).filter(|trimmed| trimmed != text),
            Err(_) => None,
        };
        Self { tidied: tidied.map_or_else(|| exact.clone(), |text| hash(text.as_bytes())), exact }
    }

    pub fn exactly(digest: String) -> Self {
        Self { tidied: digest.clone(), exact: digest }
    }

    pub fn is(&self, recorded: &str) -> bool {
        self.tidied == recorded || self.exact == recorded
    }
}

/// A space after a backslash stays, since it decides whether the line goes on.
fn trimmed(text: &str) -> String {
    let mut trimmed = String::with_capacity(text.len() + 1);
    for line in text.trim_ascii_end().lines() {
        trimmed += Some(line.trim_ascii_end()).filter(|rest| !rest.ends_with('\\')).unwrap_or(line);
        trimmed.push('\n');
    }
    trimmed
}

fn markdown_meaning(text: &str) -> String {
    let front = FrontMatter::parse(text).unwrap_or_default();
    format!("{}\n{}", json(&front.entries), meaning(&text[front.body_start..], Ticks::Count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_fixer_changes_is_passed_over() {
        let is_same = |path, one: &str, other: &str| {
            let [one, other] = [one, other].map(|text| FileDigest::of(path, text.as_bytes(), || false));
            one.tidied == other.tidied
        };
        assert!(is_same("a.py", "if a:  \r\n    b()", "if a:\n    b()\n\n"));
        assert!(is_same("a.md", "---\nt: 'a'\n---\n* *one*", "---\nt: a\n---\n\n- _one_\n"));
        assert!(!is_same("a.py", "if a:\n    b()\n", "if a:\nb()\n"));
        assert!(!is_same("a.sh", "a \\\nb\n", "a \\ \nb\n"));
        assert!(!is_same("a.bin", "\0 \n", "\0\n"));
    }
}
