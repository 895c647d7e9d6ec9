//! Spark's Bloom filter.

use std::mem::MaybeUninit;

use plinth::{BloomFilter, Stream};

use super::column::PlinthColumn;
use super::device::PlinthStream;
use super::pointers::{PlinthBytes, open, outputs, store};
use super::{PlinthHandle, boundary};
use crate::codes;
use crate::handles::get;
use crate::status::PlinthStatus;

/// A set of int64s on a device, which may seem to hold others too. Any of the device's streams may use it.
pub type PlinthBloomFilter = PlinthHandle;

/// Makes an empty filter of at least `bits` bits, which suits this many items, as Spark's `BloomFilter.create` does.
/// Spark writes version 1 before 4.1, and 2 from then on.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_bloom_filter_new(
    stream: PlinthStream,
    items: u64,
    bits: u64,
    version: u32,
    filter: Option<&mut MaybeUninit<PlinthBloomFilter>>,
) -> PlinthStatus {
    boundary(|| {
        open(filter, "filter", || get::<Stream>(stream)?.bloom_filter(items, bits, codes::bloom_version(version)?))
    })
}

/// Makes the filter that Spark's `BloomFilter.writeTo`, or plinth_bloom_filter_write(), has written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_bloom_filter_read(
    stream: PlinthStream,
    bytes: PlinthBytes,
    filter: Option<&mut MaybeUninit<PlinthBloomFilter>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| open(filter, "filter", || get::<Stream>(stream)?.read_bloom_filter(unsafe { bytes.bytes("bytes")? })))
}

/// Adds the values that are not null.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_bloom_filter_add(
    stream: PlinthStream,
    filter: PlinthBloomFilter,
    items: PlinthColumn,
) -> PlinthStatus {
    boundary(|| get::<BloomFilter>(filter)?.add(&*get(stream)?, &*get(items)?))
}

/// Makes booleans that say whether each value may have been added. That of a null is false.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_bloom_filter_might_contain(
    stream: PlinthStream,
    filter: PlinthBloomFilter,
    items: PlinthColumn,
    result: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<BloomFilter>(filter)?.might_contain(&*get(stream)?, &*get(items)?)))
}

/// Writes as many as fit of the bytes that Spark's `BloomFilter.readFrom` takes, and gives the length of them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_bloom_filter_write(
    stream: PlinthStream,
    filter: PlinthBloomFilter,
    bytes: *mut u8,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let room = unsafe { outputs(bytes, capacity, "bytes")? };
        store(length, "length", || {
            let all = get::<BloomFilter>(filter)?.to_bytes(&*get(stream)?)?;
            room.iter_mut().zip(&all).for_each(|(to, &byte)| _ = to.write(byte));
            Ok(all.len())
        })
    })
}
