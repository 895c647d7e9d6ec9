//! Whole files, with errors that name them.

use std::path::Path;
use std::{fs, io};

use plinth::{Error, ErrorKind, Result};

pub fn error(path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format_args!("{}: {cause}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| error(path, &cause))
}
