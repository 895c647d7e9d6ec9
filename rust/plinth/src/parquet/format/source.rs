//! Where a file's bytes are.

use std::fmt::{self, Debug};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::device::zeroed_vec;
use crate::error::error;
use crate::{Buffer, Error, HostBuffer, Result};

/// Fewer bytes than this are read sooner than other threads wake.
const PARALLEL_BYTES: usize = 1 << 20;

/// The bytes of a Parquet file: on disk, in host or device memory, or wherever the caller gets them. Clones share them.
#[derive(Clone)]
pub struct Source {
    name: Arc<str>,
    len: u64,
    place: Place,
}

#[derive(Clone)]
pub(in crate::parquet) enum Place {
    File(Arc<File>),
    Host(HostBuffer),
    Device(Buffer),
    Caller(Arc<ReadRanges>),
}

pub(in crate::parquet) type ReadRanges = dyn Fn(&[RangeRequest]) -> Result<()> + Send + Sync;

/// Bytes that a [`Source::custom`] is asked for.
#[derive(Debug)]
pub struct RangeRequest {
    pub(in crate::parquet) offset: u64,
    pub(in crate::parquet) buffer: HostBuffer,
}

impl RangeRequest {
    /// Where the bytes start in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The memory to fill, all of it. It is pinned where the bytes are on their way to a GPU.
    pub fn buffer(&self) -> &HostBuffer {
        &self.buffer
    }
}

impl Source {
    /// Opens a file, and keeps it open.
    pub fn path(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let open = || {
            // Asking first keeps a named pipe from blocking the open.
            if !path.as_ref().metadata()?.is_file() {
                return Err(io::Error::other("not a regular file"));
            }
            let file = File::open(&path)?;
            Ok((file.metadata()?.len(), file))
        };
        let (len, file) = open().map_err(|cause| error!(Io, "{name}: {cause}"))?;
        Ok(Self { name: name.into(), len, place: Place::File(Arc::new(file)) })
    }

    /// A whole file in host memory.
    pub fn host(bytes: HostBuffer) -> Self {
        Self { name: "host buffer".into(), len: bytes.len(), place: Place::Host(bytes) }
    }

    /// A whole file in device memory, at any address. Its pages are decoded where they lie.
    pub fn device(bytes: Buffer) -> Self {
        Self { name: "device buffer".into(), len: bytes.len(), place: Place::Device(bytes) }
    }

    /// A file of `len` bytes that the caller reads, such as an object in a store.
    ///
    /// `read` fills every request before it returns, and may share them among its own threads. It runs only on the
    /// thread that is opening the file or asking for a batch, and its error ends that call.
    pub fn custom(name: &str, len: u64, read: impl Fn(&[RangeRequest]) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { name: name.into(), len, place: Place::Caller(Arc::new(read)) }
    }

    /// Sets what error messages call the file.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(in crate::parquet) fn name(&self) -> &str {
        &self.name
    }

    pub(in crate::parquet) fn len(&self) -> u64 {
        self.len
    }

    pub(in crate::parquet) fn place(&self) -> &Place {
        &self.place
    }

    /// Whether a small read costs little.
    pub(in crate::parquet) fn is_local(&self) -> bool {
        matches!(self.place, Place::File(_) | Place::Host(_))
    }

    /// Copies of some bytes in host memory.
    pub(in crate::parquet) fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let mut copies = ranges.iter().map(|range| self.room_for(range)).collect::<Result<Vec<_>>>()?;
        let wanted = ranges.iter().map(|range| range.start).zip(&mut copies).filter(|(_, copy)| !copy.is_empty());
        let wanted: Vec<_> = wanted.collect();
        let is_little = wanted.iter().map(|(_, copy)| copy.len()).sum::<usize>() < PARALLEL_BYTES;
        match &self.place {
            Place::Caller(read) => ask_caller(&**read, wanted)?,
            _ if is_little => wanted.into_iter().try_for_each(|(start, copy)| self.read_into(start, copy))?,
            _ => wanted.into_par_iter().try_for_each(|(start, copy)| self.read_into(start, copy))?,
        }
        Ok(copies)
    }

    pub(in crate::parquet) fn read_one(&self, range: Range<u64>) -> Result<Vec<u8>> {
        Ok(self.read(&[range])?.remove(0))
    }

    fn room_for(&self, range: &Range<u64>) -> Result<Vec<u8>> {
        if range.start > range.end || range.end > self.len {
            return Err(error!(CorruptInput, "bytes {range:?} are not inside a file of {}", self.len));
        }
        zeroed_vec(range.end - range.start)
    }

    /// Fills `to` with the bytes from `start` on, on any thread.
    pub(in crate::parquet) fn read_into(&self, start: u64, to: &mut [u8]) -> Result<()> {
        let range = start..start + to.len() as u64;
        match &self.place {
            Place::File(file) => file.read_exact_at(to, start).map_err(|cause| read_failure(&range, &cause)),
            Place::Host(bytes) => bytes.slice(range)?.bytes().map(|from| to.copy_from_slice(&from)),
            Place::Device(bytes) => bytes.device().new_stream()?.download_bytes(&bytes.slice(range)?, to),
            Place::Caller(_) => Err(error!(Internal, "the caller's source was read on another thread")),
        }
    }
}

impl Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Source({})", self.name)
    }
}

/// The caller may keep a share of its buffers, so what it wrote is copied out of them.
fn ask_caller(read: &ReadRanges, mut wanted: Vec<(u64, &mut Vec<u8>)>) -> Result<()> {
    let request = |(offset, copy): &mut (u64, &mut Vec<u8>)| RangeRequest {
        offset: *offset,
        buffer: std::mem::take(*copy).into(),
    };
    let requests: Vec<_> = wanted.iter_mut().map(request).collect();
    if !requests.is_empty() {
        read(&requests)?;
    }
    for (request, (_, copy)) in requests.into_iter().zip(wanted) {
        copy.extend_from_slice(&request.buffer.bytes()?);
    }
    Ok(())
}

fn read_failure(range: &Range<u64>, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => {
            error!(Io, "bytes {range:?} are gone: the file was truncated while it was open")
        }
        _ => error!(Io, "bytes {range:?}: {cause}"),
    }
}
