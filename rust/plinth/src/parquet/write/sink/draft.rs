//! A file that takes a path's place in one step, once it is complete.

use std::ffi::CString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};

/// A new file in its target's folder. Dropping it removes it.
pub(in crate::parquet::write) struct Draft {
    file: File,
    target: PathBuf,
    /// Where the file system allows, it has no name until it is complete, so that a killed process leaves nothing.
    name: Option<PathBuf>,
}

impl Draft {
    /// A draft of the file at `target`, which is absolute and no link. There is none for a device or a pipe, which must
    /// stay what it is.
    pub fn of(target: PathBuf) -> io::Result<Option<Self>> {
        let old = match fs::metadata(&target) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if target.as_os_str().as_bytes().ends_with(b"/") {
            return Err(ErrorKind::IsADirectory.into());
        }
        if let Some(old) = &old {
            if !old.is_file() {
                return Ok(None);
            }
            // Renaming would get round the protection of a read-only file.
            OpenOptions::new().write(true).open(&target)?;
        }
        let draft = Self::create(target, if old.is_some() { 0o600 } else { 0o666 })?;
        old.map_or(Ok(()), |old| draft.resemble(&old)).map(|()| Some(draft))
    }

    fn create(target: PathBuf, mode: u32) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options.write(true).mode(mode);
        let nameless = options.clone().custom_flags(libc::O_TMPFILE).open(folder(&target));
        if let Some(file) = nameless.ok().filter(|file| descriptor_path(file).exists()) {
            return Ok(Self { file, target, name: None });
        }
        let (file, name) = with_new_name(&target, |name| options.create_new(true).open(name))?;
        Ok(Self { file, target, name: Some(name) })
    }

    fn resemble(&self, old: &Metadata) -> io::Result<()> {
        // Only root may give a file away, and only a member may choose its group.
        let _ =
            fchown(&self.file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&self.file, None, Some(old.gid())));
        match self.file.metadata()?.permissions() == old.permissions() {
            true => Ok(()),
            false => self.file.set_permissions(old.permissions()),
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the first `len` bytes on the disk, and then in the target's place.
    pub fn publish(&mut self, len: u64) -> io::Result<()> {
        if self.file.metadata()?.len() > len {
            self.file.set_len(len)?;
        }
        self.file.sync_data()?;
        let name = match &self.name {
            Some(name) => name,
            None => self.name.insert(with_new_name(&self.target, |name| link(&self.file, name))?.1),
        };
        fs::rename(name, &self.target)?;
        self.name = None;
        // The path is replaced by now, so a folder that cannot be synchronised must not fail the call.
        let _ = File::open(folder(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = fs::remove_file(name);
        }
    }
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Calls `make` with names beside `target` until one is free. The dot hides them from engines that read whole folders.
fn with_new_name<T>(target: &Path, mut make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, PathBuf)> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    loop {
        let name =
            folder(target).join(format!(".plinth-{}-{}.tmp", process::id(), NEXT.fetch_add(1, Ordering::Relaxed)));
        match make(&name) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            made => return Ok((made?, name)),
        }
    }
}

fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
    let (from, to) = (text(&descriptor_path(file))?, text(name)?);
    // SAFETY: both are C strings that outlive the call.
    match unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
