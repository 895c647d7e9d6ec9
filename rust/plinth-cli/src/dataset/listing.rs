//! The files that a command's arguments name: files, folders, globs, and `-` for standard input.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::{io, iter};

use plinth::{Error, ErrorKind, ParquetFile, Result, Source};
use walkdir::WalkDir;

use super::hive;
use crate::failure::invalid;
use crate::files;

/// A folder that has one of these is a table whose log says which files count.
const LOGS: [&str; 3] = ["_delta_log", "_spark_metadata", ".hoodie"];

/// A file of the input.
pub struct Member {
    pub path: PathBuf,
    /// The values of the folders that it lies in.
    pub partition: Vec<hive::Pair>,
    /// A footer comes last, so standard input is copied to a file first.
    spool: Option<File>,
}

impl Member {
    pub fn open(&self) -> Result<ParquetFile> {
        ParquetFile::open(match &self.spool {
            Some(spool) => Source::path(format!("/proc/self/fd/{}", spool.as_raw_fd()))?.named("standard input"),
            None => Source::path(&self.path)?,
        })
    }
}

/// The files in the order of the arguments, and under each by name. Partitions are the folders below the deepest that
/// holds all of the arguments.
pub fn list(arguments: &[PathBuf]) -> Result<Vec<Member>> {
    let bases = arguments.iter().filter(|it| !files::is_dash(it)).map(|argument| absolute(base_of(argument)));
    let root = bases.collect::<Result<Vec<_>>>()?.into_iter().reduce(common_start).unwrap_or_default();
    let mut members = Vec::new();
    for argument in arguments {
        if files::is_dash(argument) {
            members.push(Member { path: argument.clone(), partition: Vec::new(), spool: Some(spool()?) });
            continue;
        }
        // A glob may match both a folder and what is in it.
        let found = matches(argument)?.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?;
        let found = BTreeSet::from_iter(found.concat());
        if found.is_empty() {
            return Err(Error::new(ErrorKind::Io, format_args!("{}: there are no files there", argument.display())));
        }
        for path in found {
            let whole = absolute(&path)?;
            let folders = whole.parent().into_iter().flatten().skip(root.iter().count());
            members.push(Member { partition: folders.filter_map(hive::parse).collect(), path, spool: None });
        }
    }
    Ok(members)
}

/// A path that exists is no glob, whatever is in its name.
fn is_glob(path: &Path) -> bool {
    path.as_os_str().as_bytes().iter().any(|byte| b"*?[".contains(byte)) && !path.exists()
}

/// The folder in which the search for an argument's files starts.
fn base_of(argument: &Path) -> &Path {
    let base = argument.ancestors().find(|path| !is_glob(path) && path.is_dir());
    base.unwrap_or(Path::new("."))
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|cause| files::error(path, &cause))
}

fn common_start(a: PathBuf, b: PathBuf) -> PathBuf {
    iter::zip(&a, &b).take_while(|(a, b)| a == b).map(|(same, _)| same).collect()
}

fn matches(argument: &Path) -> Result<Vec<PathBuf>> {
    let Some(pattern) = argument.to_str().filter(|_| is_glob(argument)) else { return Ok(vec![argument.into()]) };
    let mut found = Vec::new();
    for path in glob::glob(pattern).map_err(|mistake| invalid(format_args!("{pattern}: {mistake}")))? {
        let path = path.map_err(|failure| files::error(failure.path(), failure.error()))?;
        let is_spelt_out = |step: &&Path| step.file_name().is_none_or(|name| argument.iter().any(|it| it == name));
        let by_wildcards = Vec::from_iter(path.ancestors().filter(|step| !is_spelt_out(step)));
        by_wildcards.iter().try_for_each(|step| check_is_no_log(step))?;
        if !by_wildcards.into_iter().any(is_hidden) {
            found.push(path);
        }
    }
    Ok(found)
}

/// A folder's files at any depth, but for those that are hidden or empty. Anything else is taken for a file.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let failure = |cause: walkdir::Error| Error::new(ErrorKind::Io, cause);
    let (mut entries, mut found) = (WalkDir::new(path).min_depth(1).follow_links(true).into_iter(), Vec::new());
    while let Some(entry) = entries.next().transpose().map_err(failure)? {
        check_is_no_log(entry.path())?;
        match (entry.file_type().is_dir(), is_hidden(entry.path())) {
            (true, true) => entries.skip_current_dir(),
            (false, false) if entry.metadata().map_err(failure)?.len() > 0 => found.push(entry.into_path()),
            _ => {}
        }
    }
    Ok(found)
}

/// By Spark's rule, which leaves out such as `_SUCCESS` and the files of a write that is under way.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    name.starts_with(b".") || name.starts_with(b"_") && !name.contains(&b'=')
}

fn check_is_no_log(path: &Path) -> Result<()> {
    if !LOGS.iter().any(|log| path.ends_with(log)) {
        return Ok(());
    }
    let cause = "only this log knows which files are in the table, so name the files that you want";
    Err(Error::new(ErrorKind::Unsupported, format_args!("{}: {cause}", path.display())))
}

fn spool() -> Result<File> {
    let copied = tempfile::tempfile().and_then(|mut spool| io::copy(&mut io::stdin(), &mut spool).map(|_| spool));
    copied.map_err(|cause| files::error(Path::new("standard input"), &cause))
}
