//! How the command fails: one message on standard error that starts with the error's kind, and status 1.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::str::FromStr;

use arrow_schema::ArrowError;
use plinth::{Error, ErrorKind};

use crate::print::printable;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    Error(Error),
    /// The reader has all that it wants, as `head` does. That is no fault.
    ClosedPipe,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let Self::Error(error) = self else { return ExitCode::SUCCESS };
        // With standard error gone too, the status is all that is left to say it.
        let _ = writeln!(io::stderr(), "{}", printable(&error.to_string()));
        ExitCode::FAILURE
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The library reports its own I/O, so this is always about standard output.
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Error::new(ErrorKind::Io, format_args!("standard output: {cause}")).into(),
        }
    }
}

impl From<ArrowError> for Failure {
    fn from(cause: ArrowError) -> Self {
        match cause {
            ArrowError::IoError(_, cause) => cause.into(),
            cause => Error::new(ErrorKind::Internal, cause).into(),
        }
    }
}

impl From<csv::Error> for Failure {
    fn from(cause: csv::Error) -> Self {
        match cause.into_kind() {
            csv::ErrorKind::Io(cause) => cause.into(),
            cause => Error::new(ErrorKind::Internal, format_args!("{cause:?}")).into(),
        }
    }
}

/// Clap's first paragraph says what is wrong, and the rest is usage.
impl From<clap::Error> for Failure {
    fn from(mistake: clap::Error) -> Self {
        let text = mistake.render().to_string();
        let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
        let cause = lines.map(str::trim).collect::<Vec<_>>().join(" ");
        invalid(format_args!("{cause}; see plinth --help")).into()
    }
}

/// A mistake of the user's.
pub fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause)
}

/// Parses one of the library's enums for clap, which adds the kind and the flag to a message itself.
pub fn parse_name<T: FromStr<Err = Error>>(name: &str) -> Result<T, String> {
    name.parse().map_err(|error: Error| error.message().to_owned())
}
