//! Dealing rows into partitions by the hash of their keys, as Spark does.

mod abi;

use self::abi::{PARTITION_DIGIT_BITS, PARTITION_THREADS, PARTITION_TILE_ROWS, PartitionArgs};
use super::hash::{SPARK_SEED, hash_rows};
use super::{Pieces, prefix_sum};
use crate::device::{Input, Output, Work, kernels, zeroed_vec};
use crate::error::error;
use crate::{Batch, Buffer, Column, Result, Stream};

kernels! {
    PARTITION = "compute/partition/partition" {
        COUNT_DIGITS: PartitionArgs = "count_digits", PARTITION_THREADS;
        SCATTER_ROWS: PartitionArgs = "scatter_rows", PARTITION_THREADS;
        FIND_ENDS: PartitionArgs = "find_partition_ends", PARTITION_THREADS;
    }
}

/// Spark has no more, since it packs a partition's number into 24 bits.
const MOST_PARTITIONS: u32 = 1 << 24;

impl Stream {
    /// Deals a batch's rows into partitions by their `keys`, exactly as Spark's hash partitioning does. Each partition
    /// keeps its rows' order, and all are slices of one new batch.
    ///
    /// The keys may be of any type that is not nested. There may be up to 2^24 partitions, and under 2^32 rows.
    pub fn partition(&self, batch: &Batch, keys: &[Column], partitions: u32) -> Result<Vec<Batch>> {
        self.partition_from(SPARK_SEED, batch, keys, partitions)?.slices()
    }

    /// The same from any seed.
    pub(crate) fn partition_from(&self, seed: u32, batch: &Batch, keys: &[Column], partitions: u32) -> Result<Pieces> {
        let Dealt { order, ends } = deal(self, keys, batch.rows(), partitions, seed)?;
        let batch = Batch::new(batch.schema().clone(), batch.rows(), self.take_rows(batch.columns(), &order, false)?)?;
        Ok(Pieces { batch, ends: ends.into_iter().map(u64::from).collect() })
    }
}

/// The rows as `u32`s in the order of their partitions, and where each partition ends among them.
struct Dealt {
    order: Buffer,
    ends: Vec<u32>,
}

fn deal(stream: &Stream, keys: &[Column], rows: u64, partitions: u32, seed: u32) -> Result<Dealt> {
    stream.device().check_alive()?;
    if !(1..=MOST_PARTITIONS).contains(&partitions) {
        return Err(error!(InvalidArgument, "there must be from 1 to {MOST_PARTITIONS} partitions, not {partitions}"));
    } else if let Some(key) = keys.iter().find(|key| key.len() != rows) {
        return Err(error!(InvalidArgument, "a key of {} rows cannot partition {rows}", key.len()));
    } else if rows >= u32::MAX.into() {
        return Err(error!(Unsupported, "{rows} rows are too many to partition at once"));
    }
    let hashes = hash_rows(stream, keys, rows, None, seed)?;
    if !stream.device().is_gpu() {
        return sort_on_cpu(stream, &hashes.cpu_values()?, partitions);
    }
    let (order, ends) = stream.submit(|work| sort_on_gpu(work, &hashes, partitions))?;
    Ok(Dealt { order, ends: stream.download_table(&ends)? })
}

fn sort_on_cpu(stream: &Stream, hashes: &[i32], partitions: u32) -> Result<Dealt> {
    let partition_of = |hash: &i32| hash.rem_euclid(partitions as i32) as usize;
    let (mut next, mut order) =
        (zeroed_vec::<u32>(u64::from(partitions) + 1)?, zeroed_vec::<u32>(hashes.len() as u64)?);
    hashes.iter().for_each(|hash| next[partition_of(hash) + 1] += 1);
    (1..next.len()).for_each(|partition| next[partition] += next[partition - 1]);
    for (row, partition) in (0..).zip(hashes.iter().map(partition_of)) {
        order[next[partition] as usize] = row;
        next[partition] += 1;
    }
    next.pop();
    Ok(Dealt { order: stream.buffer_from(bytemuck::cast_slice(&order))?, ends: next })
}

/// Gives the buffers of the order and of the ends.
fn sort_on_gpu(work: &mut Work<'_>, hashes: &Buffer, partitions: u32) -> Result<(Buffer, Buffer)> {
    let (hashes, (ends_buffer, ends)) = (work.input::<u32>(hashes)?, work.array(partitions.into())?);
    let (tiles, counts, new_order) = (hashes.len().div_ceil(PARTITION_TILE_ROWS), Output::EMPTY, Output::EMPTY);
    let mut args =
        PartitionArgs { hashes, order: Input::EMPTY, counts, new_order, ends, partitions, shift: 0, digits: 0 };
    loop {
        let order;
        args.digits = partitions.div_ceil(1 << args.shift).min(1 << PARTITION_DIGIT_BITS);
        (args.counts, (order, args.new_order)) =
            (work.array(tiles * u64::from(args.digits))?.1, work.array(hashes.len())?);
        work.launch_warps(&COUNT_DIGITS, tiles, args)?;
        prefix_sum(work, args.counts, Output::EMPTY)?;
        work.launch_warps(&SCATTER_ROWS, tiles, args)?;
        (args.order, args.shift) = (args.new_order.read_only(), args.shift + PARTITION_DIGIT_BITS);
        if partitions <= 1 << args.shift {
            work.launch(&FIND_ENDS, partitions.div_ceil(PARTITION_THREADS).into(), args)?;
            return Ok((order, ends_buffer));
        }
    }
}
