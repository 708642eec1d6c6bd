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
