//! What a path holds before, during and after a write. No back end has a part in this, so it runs on the CPU.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::Path;

use plinth::{ErrorKind, ParquetFile, Scan, Source, Split};

use super::*;

/// A writer that has sent some row groups to the path.
fn under_way(path: &Path) -> Result<ParquetWriter> {
    let (stream, options) = (cpu(), WriteOptions::default().row_group_rows(10));
    let batch = int64s(&stream, 0..95);
    let mut writer = stream.write(Sink::path(path), batch.schema(), &options)?;
    writer.write(&batch).map(|()| writer)
}

fn rows_at(path: &Path) -> u64 {
    ParquetFile::open(Source::path(path).unwrap()).unwrap().rows()
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_path_holds_the_old_file_until_the_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n".repeat(255));
    drop(under_way(&path).unwrap());
    assert_eq!(entries(folder.path()), 0);

    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let (mut cancelled, mut committed) = (under_way(&path).unwrap(), under_way(&path).unwrap());
    cancelled.canceller().cancel();
    assert_eq!((kind_of(cancelled.commit()), fs::read(&path).unwrap()), (ErrorKind::Cancelled, b"old".into()));

    let size = committed.commit().unwrap();
    let found = fs::metadata(&path).unwrap();
    assert_eq!((found.len(), found.permissions().mode() & 0o777), (size, 0o640));
    assert_eq!((rows_at(&path), entries(folder.path())), (95, 1));
}

#[test]
fn links_are_followed_even_to_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner")).unwrap();
    symlink("inner/second", at("first")).unwrap();
    symlink("../real", at("inner/second")).unwrap();
    for _ in ["makes the file", "replaces it"] {
        under_way(&at("first")).unwrap().commit().unwrap();
        assert!(at("first").is_symlink() && at("inner/second").is_symlink());
        assert_eq!(rows_at(&at("real")), 95);
    }
}

#[test]
fn a_file_may_be_rewritten_onto_itself() {
    let (folder, stream) = (tempfile::tempdir().unwrap(), cpu());
    let path = folder.path().join("orders.parquet");
    fs::write(&path, ORDERS).unwrap();
    let file = ParquetFile::open(Source::path(&path).unwrap()).unwrap();
    let mut reader = stream.read(&Scan::builder().add(&file, Split::All).batch_bytes(1000).build().unwrap());
    let mut writer =
        stream.write(Sink::path(&path), file.schema(), &WriteOptions::default().row_group_rows(40)).unwrap();
    while let Some(batch) = reader.next_batch().unwrap() {
        writer.write(&batch).unwrap();
    }
    writer.commit().unwrap();
    let rewritten = fs::read(&path).unwrap();
    assert_eq!((group_rows(&rewritten).len(), file_contents(&rewritten)), (8, file_contents(ORDERS)));
}

#[test]
fn a_pipe_stays_a_pipe_and_gets_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let received = std::thread::scope(|scope| {
        let reader = scope.spawn(|| fs::read(&path).unwrap());
        under_way(&path).unwrap().commit().unwrap();
        reader.join().unwrap()
    });
    assert!(fs::metadata(&path).unwrap().file_type().is_fifo());
    assert_eq!(host_file(&received).unwrap().rows(), 95);
}

#[test]
fn a_path_that_cannot_be_written_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    symlink("loop", at("loop")).unwrap();
    for path in [at(""), at("missing/out.parquet"), at("missing/"), at("loop"), "".into()] {
        let error = under_way(&path).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.message().starts_with(path.to_str().unwrap()), "{error}");
    }
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn a_descriptor_is_written_from_its_position_and_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("log"), folder.path().join("link"));
    let mut log = fs::File::create(&path).unwrap();
    let descriptor = log.as_raw_fd();
    symlink(format!("/dev/fd/{descriptor}"), &link).unwrap();
    let tables = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd", &format!("/proc/{}/fd", std::process::id())];
    for name in tables.map(|table| Path::new(table).join(descriptor.to_string())).iter().chain([&link]) {
        log.write_all(b"<").unwrap();
        Sink::path(name).write_all(b"bytes").unwrap();
        log.write_all(b">").unwrap();
    }
    let earlier = "<bytes>".repeat(5);
    assert_eq!(fs::read_to_string(&path).unwrap(), earlier);

    under_way(&link).unwrap().commit().unwrap();
    let whole = fs::read(&path).unwrap();
    assert_eq!(host_file(whole.strip_prefix(earlier.as_bytes()).unwrap()).unwrap().rows(), 95);

    let for_reading = fs::File::open(&path).unwrap();
    assert_eq!(kind_of(Sink::path(format!("/dev/fd/{}", for_reading.as_raw_fd())).write_all(b"x")), ErrorKind::Io);
    assert_eq!(fs::read(&path).unwrap(), whole);
}
