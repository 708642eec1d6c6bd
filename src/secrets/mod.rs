//! Keeping secrets out of what is committed.

mod document;
mod shapes;
mod values;

use std::ops::Range;

use crate::record::text::{printable, with_lf};
use crate::store::process::Finished;
use values::Value;
pub use values::{Depth, MIN_SECRET_BYTES, env_files, env_files_in};

const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 40;
const MASK: &str = "***";
/// In a record's own text, where stars would be Markdown.
pub const MASK_IN_RECORDS: &str = "[masked]";

pub struct Masker {
    values: Vec<Value>,
    knows_shapes: bool,
}

#[derive(Debug, Clone)]
pub struct Found {
    pub span: Range<usize>,
    /// For people: `the value of API_TOKEN`, `a private key`.
    pub what: String,
}

impl Masker {
    /// Finds this text and nothing else. Each of its lines counts alone, since records indent them.
    pub fn of_text(secret: &str) -> Self {
        Self { values: Value::each_line(secret, "the secret", None).collect(), knows_shapes: false }
    }

    /// In order, and none overlaps another.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut all = if self.knows_shapes { shapes::find(text) } else { Vec::new() };
        for value in &self.values {
            all.extend(value.find(text));
        }
        all.sort_by_key(|found| found.span.start);
        all.dedup_by(|later, earlier| {
            let overlaps = later.span.start < earlier.span.end;
            if overlaps {
                earlier.span.end = earlier.span.end.max(later.span.end);
            }
            overlaps
        });
        all
    }

    pub fn mask(&self, text: &str) -> String {
        replaced(text, &self.find(text), MASK)
    }

    /// The end of a program's output, fit to be kept. It is masked before it is cut, so that no cut
    /// leaves half a secret unrecognised.
    pub fn tail(&self, finished: &Finished) -> String {
        let decoded = String::from_utf8_lossy(&finished.output);
        let masked = self.mask(&anstream::adapter::strip_str(&self.mask(&decoded)).to_string());
        let longest = self.values.iter().map(Value::len).max();
        let unsafe_start = longest.filter(|_| finished.is_output_cut).unwrap_or(0);
        let text = with_lf(masked[masked.ceil_char_boundary(unsafe_start)..].trim_end());
        let by_lines = text.rmatch_indices('\n').nth(KEPT_LINES - 1).map_or(0, |(at, _)| at + 1);
        let start = by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
        let notice = if start > 0 { "[earlier output left out]\n" } else { "" };
        // A hook that trims lines would otherwise stop the commit.
        let lines: Vec<&str> = text[start..].lines().map(str::trim_end).collect();
        format!("{notice}{}", printable(&lines.join("\n")))
    }
}

pub fn replaced(text: &str, found: &[Found], mask: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for Found { span, .. } in found {
        masked = masked + &text[copied..span.start] + mask;
        copied = span.end;
    }
    masked + &text[copied..]
}

/// Whether `masked` is `original` with nothing changed but some parts masked.
pub fn is_masked_form(masked: &str, original: &str) -> bool {
    let mut parts = Vec::from_iter(masked.split(MASK)).into_iter();
    let Some(mut rest) = parts.next().and_then(|first| original.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some(at) = rest.find(part) else { return false };
        rest = &rest[at + part.len()..];
    }
    rest.ends_with(last)
}
