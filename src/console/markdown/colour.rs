//! Colouring code. It is slow, so a page spends a bounded time on it and the results are kept.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use two_face::re_exports::syntect::easy::ScopeRegionIterator;
use two_face::re_exports::syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::format::escaped;
use crate::record::digest::digest;

const TIME_FOR_A_PAGE: Duration = Duration::from_millis(8);
/// A larger block, or one with a longer line, stays plain.
const MAX_BYTES: usize = 32 << 10;
const MAX_LINE_BYTES: usize = 2000;
const KEPT_BLOCKS: usize = 4000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static COLOURED: LazyLock<Mutex<foldhash::HashMap<String, String>>> = LazyLock::new(Mutex::default);
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("string", "string"),
        ("markup.inserted", "string"),
        ("markup.deleted", "keyword"),
        ("constant", "constant"),
        ("keyword.operator", ""),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("entity", "name"),
        ("variable.function", "name"),
        ("support", "constant"),
    ];
    classes.into_iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class))).collect()
});

#[derive(Default)]
pub struct Palette {
    spent: Cell<Duration>,
    has_run_out: Cell<bool>,
}

impl Palette {
    /// `info` is what follows the opening fence.
    pub fn html(&self, info: &str, code: &str) -> String {
        let language =
            info.split(|c: char| !c.is_alphanumeric() && !"+#".contains(c)).next().unwrap_or_default();
        let html = self.coloured(language, code).unwrap_or_else(|| escaped(code));
        format!("<pre><code>{html}</code></pre>\n")
    }

    pub fn has_run_out(&self) -> bool {
        self.has_run_out.get()
    }

    fn coloured(&self, language: &str, code: &str) -> Option<String> {
        if language.is_empty()
            || code.len() > MAX_BYTES
            || code.lines().any(|line| line.len() > MAX_LINE_BYTES)
        {
            return None;
        }
        let (key, kept) = (digest(format!("{language} {code}")), || {
            COLOURED.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(html) = kept().get(&key) {
            return Some(html.clone());
        }
        if self.spent.get() > TIME_FOR_A_PAGE {
            self.has_run_out.set(true);
            return None;
        }
        let started = Instant::now();
        let html = colour(language, code).unwrap_or_else(|| escaped(code));
        self.spent.set(self.spent.get() + started.elapsed());
        let mut kept = kept();
        if kept.len() == KEPT_BLOCKS {
            kept.clear();
        }
        kept.insert(key, html.clone());
        Some(html)
    }
}

fn colour(language: &str, code: &str) -> Option<String> {
    let language = if matches!(language, "shell" | "console") { "sh" } else { language };
    let mut parser = ParseState::new(SYNTAXES.find_syntax_by_token(language)?);
    let (mut scopes, mut runs) = (ScopeStack::new(), Vec::<(&str, String)>::new());
    for line in code.split_inclusive('\n') {
        for (text, change) in ScopeRegionIterator::new(&parser.parse_line(line, &SYNTAXES).ok()?, line) {
            scopes.apply(change).ok()?;
            match (runs.last_mut(), class_of(&scopes)) {
                (Some((last, run)), class) if *last == class || text.is_empty() => *run += text,
                (_, class) => runs.push((class, text.to_owned())),
            }
        }
    }
    let span = |(class, text): &(&str, String)| match *class {
        "" => escaped(text),
        class => format!("<span class=\"md-{class}\">{}</span>", escaped(text)),
    };
    Some(runs.iter().map(span).collect())
}

/// That of the innermost scope that has one.
fn class_of(scopes: &ScopeStack) -> &'static str {
    let class =
        |scope: &Scope| CLASSES.iter().find(|(known, _)| known.is_prefix_of(*scope)).map(|(_, class)| *class);
    scopes.as_slice().iter().rev().find_map(class).unwrap_or_default()
}
