//! The one error type, and the kinds that callers tell apart.

use std::fmt::{self, Display};

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the terms that decide what a caller does next.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call itself is wrong.
    InvalidArgument,
    /// The data breaks the rules of its format.
    CorruptInput,
    /// The data is valid, but this device cannot process it.
    Unsupported,
    /// Device or pinned memory ran out. Nothing changed, and the call may be tried again.
    OutOfMemory,
    /// A file could not be read or written.
    Io,
    /// The caller cancelled the work.
    Cancelled,
    /// The device asked for does not exist or cannot be used.
    NoDevice,
    /// A GPU faulted. Once one call has said so, so does every call that gives a GPU work, until the process ends.
    DeviceLost,
    /// A bug in Plinth.
    Internal,
}

impl Display for ErrorKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::InvalidArgument => "invalid argument",
            Self::CorruptInput => "corrupt input",
            Self::Unsupported => "unsupported",
            Self::OutOfMemory => "out of memory",
            Self::Io => "I/O error",
            Self::Cancelled => "cancelled",
            Self::NoDevice => "no device",
            Self::DeviceLost => "device lost",
            Self::Internal => "internal error",
        })
    }
}

/// A kind and a message. It displays as `kind: place: cause`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}: {message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The row of its batch at which an expression overflowed.
    row: Option<u64>,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), row: None }
    }

    /// An *invalid argument* that belongs to one row, so that an operator can still give the rows before it.
    pub(crate) fn in_row(what: &str, row: u64, cause: impl Display) -> Self {
        Self { kind: ErrorKind::InvalidArgument, message: format!("{what} in row {row}: {cause}"), row: Some(row) }
    }

    pub(crate) fn overflowed_row(&self) -> Option<u64> {
        self.row
    }

    /// The same error without its row, whose number means nothing to a caller who never saw the batch.
    pub(crate) fn without_row(self) -> Self {
        let Some(row) = self.row else { return self };
        Self::new(self.kind, self.message.replacen(&format!(" in row {row}"), "", 1))
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where it happened and why, without the kind.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Puts a place, such as a file or a column, in front of the message.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }

    pub(crate) fn in_column(self, name: &str) -> Self {
        self.at(format_args!("column {name:?}"))
    }
}

/// Makes an [`Error`] from a kind and a format string: `error!(CorruptInput, "{count} rows")`.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;
