//! Whole writes of lineitem from device columns, and each codec's size and read time. All are timed by the clock.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use plinth::{Batch, Codec, Scan, Sink, Source, Stream, WriteOptions};

use super::Session;
use super::common::{read_all, timed, whole_file};
use super::parquet::equal_cpu_read;
use crate::failure::Result;
use crate::files;

/// The rows `write/CODEC/file` and `write/CODEC/discard`.
pub(super) fn time_writes(session: &mut Session<'_>) -> Result<()> {
    let (stream, table) = (session.stream.clone(), Table::lineitem(session)?);
    for codec in [Codec::Snappy, Codec::Zstd] {
        let time_write =
            |session: &Session<'_>, path| session.median(|| timed(&stream, || table.write(&stream, path, codec)));
        let file = Scratch::new();
        let (size, time) = time_write(session, file.0.as_path())?;
        let is_right =
            || equal_cpu_read(&stream, table.batches.iter().cloned().map(Ok), &scan(Source::path(&file.0)?)?);
        session.report_size(&format!("write/{codec}/file"), time, table.bytes(), size, is_right)?;
        let (discarded, time) = time_write(session, Path::new("/dev/null"))?;
        session.report(&format!("write/{codec}/discard"), time, table.bytes(), || Ok(discarded == size))?;
    }
    Ok(())
}

/// The rows `stored/CODEC/file` and `stored/CODEC/device`: reads of what Plinth wrote, with the file's size.
pub(super) fn compare_codecs(session: &mut Session<'_>) -> Result<()> {
    let (stream, table) = (session.stream.clone(), Table::lineitem(session)?);
    let codecs = [Codec::Snappy, Codec::Lz4, Codec::Gzip, Codec::Zstd, Codec::Cascaded(Default::default())];
    for codec in [None].into_iter().chain(codecs.map(Some)) {
        let (file, name) = (Scratch::new(), codec.map_or("none".to_owned(), |codec| codec.to_string()));
        let size = table.write(&stream, &file.0, codec)?;
        let on_device = Source::device(stream.buffer_from(&files::read(&file.0)?)?);
        for (place, source) in [("file", Source::path(&file.0)?), ("device", on_device)] {
            let (batches, time) = session.median(|| timed(&stream, || read_all(&stream, &scan(source.clone())?)))?;
            let is_right = || equal_cpu_read(&stream, batches.into_iter().map(Ok), &table.scan);
            session.report_size(&format!("stored/{name}/{place}"), time, table.bytes(), size, is_right)?;
        }
    }
    Ok(())
}

/// A whole file, in device memory.
struct Table {
    scan: Scan,
    batches: Vec<Batch>,
}

impl Table {
    fn lineitem(session: &Session<'_>) -> plinth::Result<Self> {
        let scan = scan(Source::path(session.options.parquet_file("snappy"))?)?;
        Ok(Self { batches: read_all(&session.stream, &scan)?, scan })
    }

    fn bytes(&self) -> u64 {
        self.batches.iter().map(Batch::bytes).sum()
    }

    /// Gives the file's size.
    fn write(&self, stream: &Stream, path: &Path, codec: impl Into<Option<Codec>>) -> plinth::Result<u64> {
        let mut writer = stream.write(Sink::path(path), self.scan.schema(), &WriteOptions::default().codec(codec))?;
        self.batches.iter().try_for_each(|batch| writer.write(batch))?;
        writer.commit()
    }
}

fn scan(source: Source) -> plinth::Result<Scan> {
    whole_file(source)?.build()
}

/// The path of a memory-backed file, which is removed with it.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> Self {
        let folder = Some(PathBuf::from("/dev/shm")).filter(|folder| folder.is_dir()).unwrap_or_else(env::temp_dir);
        Self(folder.join(format!("plinth-bench-{}.parquet", process::id())))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
