//! Batched compression and decompression.

use std::mem::MaybeUninit;

use plinth::{ChunkResults, Codec, Pending, Result, Stream};

use super::chunks::PlinthChunks;
use super::device::PlinthStream;
use super::pointers::{null, open, store};
use super::{PlinthHandle, boundary, sized};
use crate::codec::{ChunkJob, PlinthChunkStatus, chunk_status};
use crate::handles::get;
use crate::status::{PlinthStatus, invalid};

/// A queued batch, and then its results. Closing it does not stop the work.
pub type PlinthChunkJob = PlinthHandle;

/// A format of compressed chunks, and how to write it.
#[derive(Default)]
#[repr(C)]
pub struct PlinthCodec {
    pub size: usize,
    /// A PlinthCodecKind.
    pub kind: u32,
    /// For compression with Cascaded: the PlinthTypeKind of the integers that the plain bytes hold. 0 is int32.
    pub value_type: u32,
    /// For compression with Cascaded: some PlinthLayers.
    pub layers: u64,
}

/// # Safety
///
/// The header's rules.
pub unsafe fn read_codec(codec: *const PlinthCodec) -> Result<Codec> {
    // SAFETY: the caller vouches for it.
    let PlinthCodec { kind, value_type, layers, .. } = unsafe { sized::read(codec, "codec")? };
    crate::codec::codec(kind, value_type, layers)
}

/// Gives an output size that is enough to compress any `plain_size` bytes, on any device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_compress_bound(
    codec: *const PlinthCodec,
    plain_size: u64,
    bound: Option<&mut MaybeUninit<u64>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| store(bound, "bound", || unsafe { read_codec(codec)? }.compress_bound(plain_size)))
}

/// Queues the compression of each input into the output of the same index, by the rules of plinth_decompress().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_compress(
    stream: PlinthStream,
    codec: *const PlinthCodec,
    inputs: PlinthChunks,
    outputs: PlinthChunks,
    job: Option<&mut MaybeUninit<PlinthChunkJob>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    unsafe { queue(stream, codec, job, |stream, codec| stream.compress(codec, &*get(inputs)?, &*get(outputs)?)) }
}

/// Queues the decompression of each input into the output of the same index.
///
/// An input has at most 2^31 - 1 bytes. An output may be larger than it needs to be, and may not overlap another or an
/// input. A chunk that fails gets a status and leaves the others alone. Nothing outside the outputs is written, but
/// their bytes past each result's size are unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_decompress(
    stream: PlinthStream,
    codec: *const PlinthCodec,
    inputs: PlinthChunks,
    outputs: PlinthChunks,
    job: Option<&mut MaybeUninit<PlinthChunkJob>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    unsafe { queue(stream, codec, job, |stream, codec| stream.decompress(codec, &*get(inputs)?, &*get(outputs)?)) }
}

/// Queues a look at the plain size that each compressed chunk states. Only decompression shows that it is true.
///
/// The call is unsupported for LZ4 and Deflate, and so is a chunk with a Zstd frame that leaves its size out. GZIP
/// gives the size of the last member, which is too small where there are several.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_plain_sizes(
    stream: PlinthStream,
    codec: *const PlinthCodec,
    inputs: PlinthChunks,
    job: Option<&mut MaybeUninit<PlinthChunkJob>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    unsafe { queue(stream, codec, job, |stream, codec| stream.plain_sizes(codec, &*get(inputs)?)) }
}

/// # Safety
///
/// The header's rules.
unsafe fn queue(
    stream: PlinthStream,
    codec: *const PlinthCodec,
    job: Option<&mut MaybeUninit<PlinthChunkJob>>,
    start: impl FnOnce(&Stream, Codec) -> Result<Pending<ChunkResults>>,
) -> PlinthStatus {
    // SAFETY: the caller vouches for it.
    boundary(|| open(job, "job", || start(&*get(stream)?, unsafe { read_codec(codec)? }).map(ChunkJob::new)))
}

/// Waits for a batch of `count` chunks, and gives each one's status and size. The size of one that failed is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_chunk_job_wait(
    job: PlinthChunkJob,
    count: usize,
    statuses: *mut PlinthChunkStatus,
    sizes: *mut u64,
) -> PlinthStatus {
    boundary(|| {
        let results = get::<ChunkJob>(job)?.wait()?;
        if count != results.len() {
            return Err(invalid(format_args!("the batch has {} chunks, not {count}", results.len())));
        }
        if count > 0 && (statuses.is_null() || sizes.is_null()) {
            return Err(null(if statuses.is_null() { "statuses" } else { "sizes" }));
        }
        for (index, (&status, &size)) in results.statuses().iter().zip(results.sizes()).enumerate() {
            // SAFETY: the header's rules give each array room for `count` values.
            unsafe {
                statuses.add(index).write(chunk_status(status)?);
                sizes.add(index).write(size);
            }
        }
        Ok(())
    })
}

/// Waits for a batch, and fails with the error of its first chunk that failed. An output that is too small is an
/// invalid argument.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_chunk_job_check(job: PlinthChunkJob) -> PlinthStatus {
    boundary(|| get::<ChunkJob>(job)?.wait()?.check().map(drop))
}
