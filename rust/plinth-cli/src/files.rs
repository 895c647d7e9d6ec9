//! Whole files, with errors that name them.

use std::path::Path;
use std::{fs, io};

use plinth::{Error, ErrorKind, Result, Sink};

pub fn error(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format_args!("{}: {cause}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| error(path, &cause))
}

/// Whether it stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn sink(path: &Path) -> Sink {
    Sink::path(if is_dash(path) { Path::new("/dev/stdout") } else { path })
}
