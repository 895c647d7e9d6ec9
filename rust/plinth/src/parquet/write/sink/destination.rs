//! What an output's path leads to.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::{FromRawFd, RawFd};
use std::path::{self, Path, PathBuf};

use super::draft::folder;

/// Linux follows no more.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// An absolute path with no symbolic link at its end. It need not exist.
    Name(PathBuf),
    /// A file that a process has open, such as `/dev/stdout`. Whoever opened it chose whether to empty it.
    Descriptor(File),
}

impl Destination {
    /// Follows symbolic links, but not those that stand for descriptors. The name behind one of those is the file that
    /// the shell opened for `>>`, which must not be replaced.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let Ok(link) = fs::read_link(&path) else { break };
            if let Some(file) = open_descriptor(&path) {
                return file.map(Self::Descriptor);
            }
            path = folder(&path).join(link);
        }
        Ok(Self::Name(path))
    }
}

/// There is none unless the link is `/proc/PID/fd/N` or `/proc/PID/task/TID/fd/N`, by any name of that folder.
fn open_descriptor(link: &Path) -> Option<io::Result<File>> {
    let table = fs::canonicalize(folder(link)).ok().filter(|it| it.starts_with("/proc") && it.ends_with("fd"))?;
    let number = link.file_name()?.to_str()?.parse().ok()?;
    Some(match fs::canonicalize("/proc/self").is_ok_and(|own| table.starts_with(own)) {
        true => duplicate(number),
        // Another process's position cannot be shared, and appending loses nothing.
        false => OpenOptions::new().append(true).open(link),
    })
}

/// Unlike the same file opened again, a duplicate shares its position with those who write before and after.
fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: the call touches no memory, and fails if the descriptor is not open.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: nothing else has the new descriptor.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}
