//! A defect in a file, with its place and its remedy.

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub path: String,
    pub line: usize,
    pub message: String,
    pub hint: String,
}

impl Problem {
    pub fn new(code: &str, line: usize, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.to_owned(), path: String::new(), line, message: message.into(), hint: hint.into() }
    }

    /// Names a cause that can't be seen: a wide or no-break space on the line, or on the one above,
    /// where a parser may have passed it. `text` is the whole file.
    pub fn with_odd_space_named(mut self, text: &str) -> Self {
        let near = text.lines().zip(1..).take(self.line).skip(self.line.saturating_sub(2));
        if let Some((_, line)) = near.filter(|(line, _)| line.contains(['\u{a0}', '\u{3000}'])).last() {
            self.hint =
                format!("Line {line} holds a no-break or full-width space: type a plain one. {}", self.hint);
        }
        self
    }

    pub fn at(mut self, path: &str) -> Self {
        path.clone_into(&mut self.path);
        self
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let code = if problem.code == "MERGE_CONFLICT" { "MERGE_CONFLICT" } else { "BROKEN_FILE" };
        Error::refused(code, format!("{}:{}: {}", problem.path, problem.line, problem.message))
            .hint(&problem.hint)
            .detail("path", &problem.path)
            .detail("line", problem.line)
    }
}
