//! Spark's Bloom filter of longs, bit for bit. A Parquet file's is another kind.

use std::f64::consts::LN_2;

use arrow_buffer::bit_util::get_bit;
use rayon::prelude::*;

use super::abi::{BloomArgs, BloomShape, HASH_THREADS};
use super::cpu::Hash;
use crate::compute::host::{LEAST_TASK, bitmap, set_bits};
use crate::device::{Input, kernels};
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    BLOOM = "compute/hash/bloom" {
        ADD: BloomArgs = "add_to_bloom_filter", HASH_THREADS;
        PROBE: BloomArgs = "probe_bloom_filter", HASH_THREADS;
    }
}

/// Spark's own filters have about 6. This bounds the time that a row takes.
const MOST_HASHES: u32 = 4096;

/// Which of Spark's formats a [`BloomFilter`] has.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum BloomVersion {
    /// What Spark writes before 4.1, and what every version reads.
    V1 = 1,
    /// What Spark writes from 4.1.
    V2 = 2,
}

/// A set of `int64`s on a device, which may seem to hold others too. Spark's runtime filters hold the `xxhash64` of a
/// join's keys. Any of the device's streams may use it, and clones share it.
#[derive(Clone, Debug)]
pub struct BloomFilter {
    shape: BloomShape,
    bits: Buffer,
}

impl Stream {
    /// An empty filter of at least `bits` bits, which suits this many `items`, as Spark's `BloomFilter.create` makes
    /// it.
    pub fn bloom_filter(&self, items: u64, bits: u64, version: BloomVersion) -> Result<BloomFilter> {
        let words = i32::try_from(bits.div_ceil(64)).ok().filter(|_| items > 0 && bits > 0);
        let words =
            words.ok_or_else(|| error!(InvalidArgument, "no Bloom filter has {bits} bits for {items} items"))?;
        let hashes = ((bits as f64 / items as f64 * LN_2).round() as u32).max(1);
        let shape = BloomShape { version: version as u32, hashes, seed: 0, words: words.cast_unsigned() };
        Ok(BloomFilter { shape: shape.checked()?, bits: self.zeroed(8 * u64::from(shape.words))? })
    }

    /// The filter that Spark's `BloomFilter.writeTo`, or [`BloomFilter::to_bytes`], has written.
    pub fn read_bloom_filter(&self, mut bytes: &[u8]) -> Result<BloomFilter> {
        let corrupt = || error!(CorruptInput, "the bytes are not a Bloom filter of Spark's");
        let mut number = || {
            let (number, rest) = bytes.split_first_chunk().ok_or_else(corrupt)?;
            bytes = rest;
            Ok(u32::from_be_bytes(*number))
        };
        let (version, hashes) = (number()?, number()?);
        let shape = BloomShape { version, hashes, seed: if version == 2 { number()? } else { 0 }, words: number()? };
        if !(1..=2).contains(&version) || hashes == 0 || bytes.is_empty() || bytes.len() != 8 * shape.words as usize {
            return Err(corrupt());
        }
        Ok(BloomFilter { shape: shape.checked()?, bits: self.buffer_from(&swapped(bytes))? })
    }
}

impl BloomFilter {
    /// Adds the values that are not null.
    pub fn add(&self, stream: &Stream, items: &Column) -> Result<()> {
        check_type(items)?;
        if stream.device().is_gpu() {
            return stream.submit(|work| {
                let (view, written) = (work.column(items)?, work.output(&self.bits)?);
                let args = BloomArgs { items: view, filter: Input::EMPTY, written, shape: self.shape };
                work.launch(&ADD, items.len().div_ceil(HASH_THREADS.into()), args)
            });
        }
        let held = items.hold()?;
        let (view, rows) = (held.view(), (0..items.len() as usize).into_par_iter().with_min_len(LEAST_TASK));
        set_bits(
            &self.bits,
            rows.filter(|&row| view.is_valid(row)).flat_map_iter(|row| self.shape.bits(view.bytes(row))),
        )
    }

    /// For each value, whether it may have been added. That of a null is false.
    pub fn might_contain(&self, stream: &Stream, items: &Column) -> Result<Column> {
        check_type(items)?;
        let found = if stream.device().is_gpu() {
            stream.submit(|work| {
                let (view, filter) = (work.column(items)?, work.input(&self.bits)?);
                let (found, written) = work.array(items.len().div_ceil(32))?;
                let args = BloomArgs { items: view, filter, written, shape: self.shape };
                work.launch(&PROBE, items.len().div_ceil(HASH_THREADS.into()), args).map(|()| found)
            })?
        } else {
            let (held, bits) = (items.hold()?, self.bits.cpu_bytes()?);
            let (view, bits) = (held.view(), &*bits);
            let is_there = |row| view.is_valid(row) && self.shape.bits(view.bytes(row)).all(|bit| get_bit(bits, bit));
            bitmap(stream, items.len(), is_there)?
        };
        Column::new(DataType::Boolean, items.len(), found, None)
    }

    /// Waits for the bytes that Spark's `BloomFilter.readFrom` takes.
    pub fn to_bytes(&self, stream: &Stream) -> Result<Vec<u8>> {
        let BloomShape { version, hashes, seed, words } = self.shape;
        let header = [Some(version), Some(hashes), (version == 2).then_some(seed), Some(words)];
        Ok(header
            .into_iter()
            .flatten()
            .flat_map(u32::to_be_bytes)
            .chain(swapped(&stream.to_vec(&self.bits)?))
            .collect())
    }
}

impl BloomShape {
    fn checked(self) -> Result<Self> {
        match self.hashes {
            ..=MOST_HASHES => Ok(self),
            hashes => Err(error!(Unsupported, "a Bloom filter cannot have {hashes} bits for each item")),
        }
    }

    fn bits(self, item: &[u8]) -> impl Iterator<Item = usize> {
        let first = u32::of(item, self.seed).cast_signed();
        let step = u32::of(item, first.cast_unsigned()).cast_signed();
        (1..=self.hashes.cast_signed()).map(move |count| {
            let combined = match self.version {
                1 => first.wrapping_add(count.wrapping_mul(step)).into(),
                _ => i64::from(first) * i64::from(i32::MAX) + i64::from(count) * i64::from(step),
            };
            combined.max(!combined) as usize % (64 * self.words as usize)
        })
    }
}

fn check_type(items: &Column) -> Result<()> {
    match items.data_type() {
        DataType::Int64 => Ok(()),
        other => Err(error!(InvalidArgument, "a Bloom filter holds int64, not {other}")),
    }
}

/// Spark stores its words with the highest byte first.
fn swapped(words: &[u8]) -> Vec<u8> {
    words.chunks(8).flat_map(|word| word.iter().rev().copied()).collect()
}
