//! The one error type: a stable code, what happened, and what to do next.

use std::{fmt, io};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::hint::{Hint, Wording};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation didn't happen. The command line turns it into the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// It was tried and went wrong.
    Failed,
    /// The request itself is malformed.
    Usage,
    /// A rule forbids it.
    Refused,
}

#[derive(Debug, Clone, Serialize)]
pub struct Error {
    #[serde(skip)]
    pub class: Class,
    pub code: &'static str,
    pub message: String,
    pub hint: Hint,
    /// Further fields for programs, such as the candidates of an ambiguous name.
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Error {
    fn new(class: Class, code: &'static str, message: String) -> Self {
        Self { class, code, message, hint: Hint::default(), details: Box::default() }
    }

    pub fn failed(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Class::Failed, code, message.into())
    }

    pub fn usage(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Class::Usage, code, message.into())
    }

    pub fn refused(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Class::Refused, code, message.into())
    }

    /// A value that the caller typed is not acceptable.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::usage("INVALID_VALUE", message)
    }

    /// `activity` completes "couldn't …", as in `write tasks/a.md`.
    pub fn io(activity: impl fmt::Display, cause: &io::Error) -> Self {
        let hint = match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "Free some disk space and run the command again."
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "Check the permissions of the file and its folder."
            }
            _ => "Check the path, then run the command again.",
        };
        Self::failed("IO_ERROR", format!("couldn't {activity}: {cause}")).hint(hint)
    }

    pub fn hint(mut self, hint: impl Into<Hint>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Every value, or one error that has the code and hint of the first and tells of the others too.
    pub fn all_or_none<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        const MAX_TOLD: usize = 10;
        let (mut values, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => errors.push(error),
            }
        }
        let Some(mut first) = errors.first().cloned() else { return Ok(values) };
        let is_one_of_several = values.len() + errors.len() > 1;
        errors.dedup_by(|later, earlier| later.message == earlier.message);
        for other in errors.iter().take(MAX_TOLD).skip(1) {
            first.message += &format!("\n{other}");
        }
        if errors.len() > MAX_TOLD {
            first.message += &format!("\nand {} more", errors.len() - MAX_TOLD);
        }
        if is_one_of_several {
            first.message += "\nIt is all or none, so nothing was written.";
        }
        Err(first)
    }

    /// With its hint put into a front end's words.
    pub fn worded(self, wording: Wording) -> Self {
        Self { hint: wording(&self.hint).into(), ..self }
    }

    /// For trouble that stops nothing, and is only mentioned.
    pub fn to_remark(&self) -> String {
        format!("Note: {}. {}", self.message, self.hint)
    }

    pub fn detail(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
