//! How errors and panics leave Rust.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use plinth::{Error, ErrorKind, Result};

/// Whether a call worked, and if not, what kind of failure it was.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum PlinthStatus {
    /// The call worked.
    Ok = 0,
    /// The call itself is wrong.
    InvalidArgument = 1,
    /// The data breaks the rules of its format.
    CorruptInput = 2,
    /// The data is valid, but this device cannot process it.
    Unsupported = 3,
    /// Device or pinned memory ran out. Nothing changed, and the call may be tried again.
    OutOfMemory = 4,
    /// A file could not be read or written.
    Io = 5,
    /// The caller cancelled the work.
    Cancelled = 6,
    /// The device asked for does not exist or cannot be used.
    NoDevice = 7,
    /// The GPU faulted. It stays unusable until the process ends.
    DeviceLost = 8,
    /// A bug in Plinth.
    Internal = 9,
}

impl From<ErrorKind> for PlinthStatus {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidArgument => Self::InvalidArgument,
            ErrorKind::CorruptInput => Self::CorruptInput,
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::OutOfMemory => Self::OutOfMemory,
            ErrorKind::Io => Self::Io,
            ErrorKind::Cancelled => Self::Cancelled,
            ErrorKind::NoDevice => Self::NoDevice,
            ErrorKind::DeviceLost => Self::DeviceLost,
            _ => Self::Internal,
        }
    }
}

pub fn invalid(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

pub fn internal(message: impl Display) -> Error {
    Error::new(ErrorKind::Internal, message)
}

/// A noun with its indefinite article, for messages.
pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

/// Runs `body`, and makes a panic in it an internal error with the panic's message.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        Err(internal(formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message")))
    })
}
