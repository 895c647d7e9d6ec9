//! Where a written file goes.

use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::draft::Draft;
use crate::error::error;
use crate::{Error, Result};

/// Where a [`ParquetWriter`](crate::ParquetWriter) puts its file.
pub struct Sink {
    name: String,
    place: Place,
}

enum Place {
    Path(PathBuf),
    Caller(Box<dyn Write + Send>),
}

/// A sink that is open.
pub(super) enum Target {
    /// It takes bytes at any offset.
    Draft(Draft),
    /// It takes bytes in order, and cannot take them back.
    InOrder(Box<dyn Write + Send>),
}

impl Sink {
    /// A file, which holds what it held before until the commit, and the whole new file after it.
    ///
    /// Symbolic links are followed, and a file that is replaced keeps its permissions. It may be one that is being
    /// read. A device or a pipe, such as `/dev/null`, gets the bytes as they come.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { name: path.as_ref().display().to_string(), place: Place::Path(path.as_ref().to_owned()) }
    }

    /// The caller's own destination, which error messages call `name`.
    ///
    /// It gets the file's bytes in order, only on the thread that is calling the writer. It is flushed at the commit,
    /// and dropped when the writer commits, fails or is dropped. An error from it fails the write as *I/O*, unless it
    /// wraps one of Plinth's.
    pub fn custom(name: &str, bytes: impl Write + Send + 'static) -> Self {
        Self { name: name.to_owned(), place: Place::Caller(Box::new(bytes)) }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn open(self) -> Result<Target> {
        match self.place {
            Place::Caller(bytes) => Ok(Target::InOrder(bytes)),
            Place::Path(path) => match Draft::of(&path).map_err(failure)? {
                Some(draft) => Ok(Target::Draft(draft)),
                None => Ok(Target::InOrder(Box::new(File::create(path).map_err(failure)?))),
            },
        }
    }
}

/// A sink's failure. It is never *out of memory*, which promises that the call may be tried again.
pub(super) fn failure(cause: io::Error) -> Error {
    match cause.downcast::<Error>() {
        Ok(error) if error.kind() == crate::ErrorKind::OutOfMemory => error!(Io, "{error}"),
        Ok(error) => error,
        Err(cause) => error!(Io, "{cause}"),
    }
}

impl Debug for Sink {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Sink({})", self.name)
    }
}
