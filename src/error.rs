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
