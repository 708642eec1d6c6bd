//! Why a use of the index failed, which decides what is tried next.

use std::any::Any;
use std::io::{self, ErrorKind};

use rusqlite::ErrorCode;
use tantivy::TantivyError;
use tantivy::directory::error::{LockError, OpenDirectoryError, OpenReadError, OpenWriteError};

#[derive(Debug)]
pub enum Fault {
    /// Another process has held its lock for too long; it may be stopped.
    Busy,
    /// The system failed, as with a full disk or too many open files. The index may be sound, and
    /// other processes may be using it, so it is kept.
    Unavailable(String),
    /// It isn't what was written, and is rebuilt.
    Damaged(String),
}

pub type Attempt<T> = Result<T, Fault>;

impl<E: std::error::Error + 'static> From<E> for Fault {
    fn from(error: E) -> Self {
        if is_the_systems(&error) {
            Self::Unavailable(error.to_string())
        } else {
            Self::Damaged(error.to_string())
        }
    }
}

fn is_the_systems(error: &dyn Any) -> bool {
    if let Some(error) = error.downcast_ref::<rusqlite::Error>() {
        return is_the_systems_in_sqlite(error);
    }
    let cause = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(error), _) => cause_in_tantivy(error),
        (_, Some(OpenDirectoryError::IoError { io_error, .. })) => Some(&**io_error),
        _ => error.downcast_ref::<io::Error>(),
    };
    // Damage is a file that is missing, is of the wrong sort, or doesn't decode. The system never
    // gives `Other`; libraries do.
    let is_about_content = |cause: &io::Error| {
        use ErrorKind::*;
        matches!(cause.kind(), NotFound | AlreadyExists | IsADirectory | NotADirectory)
            || matches!(cause.kind(), InvalidData | InvalidInput | UnexpectedEof | Other)
    };
    cause.is_some_and(|cause| !is_about_content(cause))
}

fn is_the_systems_in_sqlite(error: &rusqlite::Error) -> bool {
    let Some(error) = error.sqlite_error() else { return false };
    match error.code {
        ErrorCode::SystemIoFailure => error.extended_code.get() != rusqlite::ffi::SQLITE_IOERR_SHORT_READ,
        ErrorCode::DiskFull
        | ErrorCode::CannotOpen
        | ErrorCode::PermissionDenied
        | ErrorCode::ReadOnly
        | ErrorCode::OutOfMemory
        | ErrorCode::DatabaseBusy
        | ErrorCode::DatabaseLocked => true,
        _ => false,
    }
}

fn cause_in_tantivy(error: &TantivyError) -> Option<&io::Error> {
    match error {
        TantivyError::IoError(io_error)
        | TantivyError::LockFailure(LockError::IoError(io_error), _)
        | TantivyError::OpenDirectoryError(OpenDirectoryError::IoError { io_error, .. })
        | TantivyError::OpenReadError(OpenReadError::IoError { io_error, .. })
        | TantivyError::OpenWriteError(OpenWriteError::IoError { io_error, .. }) => Some(io_error),
        _ => None,
    }
}
