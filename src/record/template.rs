//! Note templates, whose placeholders a tool fills in before anyone reads them as YAML.

use std::ops::Range;

use super::front_matter::fences;

/// Those of Obsidian, zk and Hugo; of Templater; of Foam; and of Liquid.
const BRACKETS: [(&str, &str); 4] = [("{{", "}}"), ("<%", "%>"), ("${", "}"), ("{%", "%}")];

fn placeholders(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (open, close) in BRACKETS {
        let mut from = 0;
        while let Some(start) = text[from..].find(open).map(|at| from + at)
            && let Some(length) = text[start + open.len()..].find(close)
        {
            from = start + open.len() + length + close.len();
            found.push(start..from);
        }
    }
    // Foam's variables need no brackets.
    for (start, _) in text.match_indices("$FOAM_").chain(text.match_indices("$CURRENT_")) {
        let after = text[start + 1..].trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '_');
        found.push(start..text.len() - after.len());
    }
    found
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(['{', '<', '$']) && !placeholders(text).is_empty()
}

/// Whether nothing is left of `name` without its placeholders.
pub fn is_only_placeholders(name: &str) -> bool {
    has_placeholder(name) && !blanked(name, placeholders(name)).contains(char::is_alphanumeric)
}

/// `text` with blanks for the lines of its front matter that hold a placeholder, if any do.
pub fn without_placeholder_lines(text: &str) -> Option<String> {
    let (span, _) = fences(text)?;
    let whole_lines = |place: Range<usize>| {
        let (start, end) = (span.start + place.start, span.start + place.end);
        text[..start].rfind('\n').map_or(0, |at| at + 1)
            ..text[end..].find('\n').map_or(text.len(), |at| end + at)
    };
    let lines: Vec<Range<usize>> =
        placeholders(&text[span.clone()]).into_iter().take(1000).map(whole_lines).collect();
    (!lines.is_empty()).then(|| blanked(text, lines))
}

/// Every byte keeps its place and its line.
fn blanked(text: &str, spans: Vec<Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in spans {
        bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
