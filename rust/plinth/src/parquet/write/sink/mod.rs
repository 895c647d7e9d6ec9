//! Where a written file goes.

mod destination;
mod draft;

use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use self::destination::Destination;
use self::draft::Draft;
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
    /// read. A device or a pipe, such as `/dev/null`, gets the bytes as they come. So does an open descriptor, such as
    /// `/dev/stdout` or `/dev/fd/3`, from its position on, whatever file is behind it.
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

    /// Makes `bytes` the whole file and commits it, as a writer would. This is for a file that is not Parquet.
    pub fn write_all(self, bytes: &[u8]) -> Result<()> {
        let name = self.name.clone();
        let written = self.open().and_then(|mut target| {
            target.write(bytes, 0)?;
            target.finish(bytes.len() as u64)
        });
        written.map_err(|error| error.at(name))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn open(self) -> Result<Target> {
        match self.place {
            Place::Caller(bytes) => Ok(Target::InOrder(bytes)),
            Place::Path(path) => Target::at(&path).map_err(failure),
        }
    }
}

impl Target {
    fn at(path: &Path) -> io::Result<Self> {
        let file = match Destination::of(path)? {
            Destination::Descriptor(file) => file,
            Destination::Name(name) => match Draft::of(name)? {
                Some(draft) => return Ok(Self::Draft(draft)),
                None => File::options().write(true).open(path)?,
            },
        };
        Ok(Self::InOrder(Box::new(file)))
    }

    /// Writes bytes at `offset`. Only a draft can go back over earlier ones.
    pub fn write(&mut self, bytes: &[u8], offset: u64) -> Result<()> {
        match self {
            Self::InOrder(sink) => sink.write_all(bytes),
            // File systems let one thread write to a file at a time, so more would only contend.
            Self::Draft(draft) => draft.file().write_all_at(bytes, offset),
        }
        .map_err(failure)
    }

    /// Completes a file of `len` bytes.
    pub fn finish(&mut self, len: u64) -> Result<()> {
        match self {
            Self::InOrder(sink) => sink.flush(),
            Self::Draft(draft) => draft.publish(len),
        }
        .map_err(failure)
    }
}

/// A sink's failure. It is never *out of memory*, which promises that the call may be tried again.
fn failure(cause: io::Error) -> Error {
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
