//! What several suites need to make their inputs, time their work and check it.

use std::time::{Duration, Instant};

use plinth::{
    Batch, BatchReader, Buffer, Device, DeviceChoice, ParquetFile, Result, Scan, ScanBuilder, Source, Split, Stream,
};

/// Multiplying by it scatters neighbouring numbers over all 64 bits.
pub(super) const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn cpu_stream() -> Result<Stream> {
    Device::builder().choice(DeviceChoice::Cpu).open()?.new_stream()
}

/// A buffer of `len` bytes, in which `block` repeats.
pub(super) fn repeated(stream: &Stream, block: &[u8], len: u64) -> Result<Buffer> {
    let (whole, mut filled) = (stream.allocate(len)?, len.min(block.len() as u64));
    stream.copy(&stream.buffer_from(&block[..filled as usize])?, &whole.slice(0..filled)?)?;
    while filled < len {
        let more = filled.min(len - filled);
        stream.copy(&whole.slice(0..more)?, &whole.slice(filled..filled + more)?)?;
        filled += more;
    }
    Ok(whole)
}

pub(super) fn whole_file(source: Source) -> Result<ScanBuilder> {
    Ok(Scan::builder().add(&ParquetFile::open(source)?, Split::All))
}

pub(super) fn batches_of(reader: &mut BatchReader) -> impl Iterator<Item = Result<Batch>> {
    std::iter::from_fn(|| reader.next_batch().transpose())
}

pub(super) fn read_all(stream: &Stream, scan: &Scan) -> Result<Vec<Batch>> {
    batches_of(&mut stream.read(scan)).collect()
}

/// By the clock, until the stream has finished.
pub(super) fn timed<T>(stream: &Stream, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    let result = work()?;
    stream.synchronize()?;
    Ok((result, start.elapsed()))
}
