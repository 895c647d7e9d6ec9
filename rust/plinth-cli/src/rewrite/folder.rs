//! A folder that takes a path's place in one step, once it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};

use plinth::{Error, ErrorKind, ParquetFile, Result, Source};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::dataset::hive;
use crate::failure::invalid;
use crate::files;

/// A hidden folder beside its target. Dropping it removes what it holds: the draft, or at last the old folder.
pub struct DraftFolder {
    draft: TempDir,
    target: PathBuf,
    /// All that the target held at the start.
    old: Vec<PathBuf>,
}

impl DraftFolder {
    /// Only a table is ever replaced, so that a wrong path takes nothing else with it.
    pub fn of(path: &Path, overwrites: bool) -> Result<Self> {
        let failure = |cause: io::Error| files::error(path, &cause);
        if files::is_dash(path) || path.exists() && !path.is_dir() {
            return Err(invalid(format_args!("{} is no folder, which --partition-by needs", path.display())));
        }
        let target = if path.exists() { fs::canonicalize(path) } else { path::absolute(path) }.map_err(failure)?;
        let old = contents(&target)?;
        if !old.is_empty() && !overwrites {
            return Err(invalid(format_args!("{} is not empty: add --overwrite to replace it", path.display())));
        } else if let Some(other) = old.iter().find(|path| !belongs_in_a_table(path)) {
            return Err(invalid(format_args!(
                "{} is no part of a table, so its folder is not replaced",
                other.display()
            )));
        }
        let draft =
            tempfile::Builder::new().prefix(".plinth-").suffix(".tmp").tempdir_in(target.parent().unwrap_or(&target));
        let draft = draft.map_err(failure)?;
        if let Ok(found) = target.metadata() {
            fs::set_permissions(&draft, found.permissions()).map_err(failure)?;
        }
        Ok(Self { draft, target, old })
    }

    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    pub fn publish(self) -> Result<()> {
        if contents(&self.target)? != self.old {
            let cause = io::Error::other("it changed during the rewrite, so it was left as it is");
            return Err(files::error(&self.target, &cause));
        }
        self.swap(contents(self.path())?).map_err(|cause| files::error(&self.target, &cause))
    }

    /// The new folders reach the disk before the old ones go.
    fn swap(&self, made: Vec<PathBuf>) -> io::Result<()> {
        let sync = |folder: &Path| File::open(folder)?.sync_all();
        made.iter().map(PathBuf::as_path).chain([self.path()]).filter(|path| path.is_dir()).try_for_each(sync)?;
        let flags = if self.old.is_empty() { RenameFlags::empty() } else { RenameFlags::EXCHANGE };
        renameat_with(CWD, self.path(), CWD, &self.target, flags)?;
        // The path is replaced by now, so a folder that cannot be synchronised must not fail the command.
        let _ = self.target.parent().map(sync);
        Ok(())
    }
}

fn contents(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().take_while(|_| folder.exists());
    entries.map(|entry| entry.map(|it| it.into_path()).map_err(|cause| Error::new(ErrorKind::Io, cause))).collect()
}

fn belongs_in_a_table(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_marker = name == "_SUCCESS" || path.extension().is_some_and(|extension| extension == "crc");
    if path.is_dir() {
        hive::parse(name).is_some()
    } else {
        is_marker || Source::path(path).and_then(ParquetFile::open).is_ok()
    }
}
