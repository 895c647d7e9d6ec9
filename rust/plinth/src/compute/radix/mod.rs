//! The stable radix sort that partitions, sorts and joins share.

mod abi;

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

pub(super) use self::abi::DIGIT_BITS;
use self::abi::{BucketEndsArgs, Digits, Moved, RADIX_THREADS, RADIX_TILE, RadixArgs};
use super::host::{computed, words};
use super::{prefix_sum, rows};
use crate::device::{Output, kernels, zeroed_vec};
use crate::{Buffer, Column, Result, Stream};

kernels! {
    RADIX = "compute/radix/radix" {
        COUNT_DIGITS: RadixArgs = "count_digits", RADIX_THREADS;
        MOVE_BY_DIGITS: RadixArgs = "move_by_digits", RADIX_THREADS;
        FIND_ENDS: BucketEndsArgs = "find_bucket_ends", RADIX_THREADS;
    }
}

/// Some items on a GPU, each a number of `width` bytes and a row.
pub(super) struct Items {
    pub numbers: Buffer,
    pub width: u64,
    /// If there are none, each item's row is its own place.
    pub rows: Option<Buffer>,
}

impl Items {
    /// Their numbers and their rows, in the order of some bits of the numbers. Those start at a whole byte.
    pub fn sorted_by(mut self, stream: &Stream, bits: Range<u32>) -> Result<[Buffer; 2]> {
        let count = self.numbers.len() / self.width;
        for bit in bits.step_by(DIGIT_BITS as usize) {
            let words = self.numbers.slice((u64::from(bit / 32) * 4).min(self.numbers.len())..self.numbers.len())?;
            let arrays = [(Some(&self.numbers), self.width), (self.rows.as_ref(), 4)];
            let mut moved = pass(stream, count, (&words, self.width as u32 / 4, bit % 32), &arrays, None)?;
            (self.rows, self.numbers) = (moved.pop(), moved.remove(0));
        }
        Ok([self.numbers, self.rows.expect("there is at least one bit")])
    }
}

/// Moves `count` items of some arrays, each given with its width, into the order of their [`Digits`]. A missing array
/// has the items' own places. Any `ends` are filled with where each digit's items end, unless there are no items.
pub(super) fn pass(
    stream: &Stream,
    count: u64,
    (words, stride, shift): (&Buffer, u32, u32),
    arrays: &[(Option<&Buffer>, u64)],
    ends: Option<&Buffer>,
) -> Result<Vec<Buffer>> {
    stream.submit(|work| {
        let (mut buffers, mut moved) = (Vec::new(), Vec::new());
        for &(from, width) in arrays {
            let (buffer, to) = work.array(count * width)?;
            moved.push(Moved { from: work.optional_input(from)?, to, width });
            buffers.push(buffer);
        }
        let blocks = count.div_ceil(RADIX_TILE.into());
        let args = RadixArgs {
            digits: Digits { words: work.input(words)?, stride, shift },
            arrays: work.table(&moved)?,
            counts: work.array(blocks << DIGIT_BITS)?.1,
            ends: work.optional_output(ends)?,
            items: count as u32,
        };
        work.launch(&COUNT_DIGITS, blocks, args)?;
        prefix_sum(work, args.counts, Output::EMPTY)?;
        work.launch(&MOVE_BY_DIGITS, blocks, args).map(|()| buffers)
    })
}

/// Rows that are grouped by a number, their bucket, and are in order within each.
pub(super) struct Buckets {
    /// The rows in that order, with those in no bucket last. There are none if `moved` has all of every column.
    pub order: Option<Buffer>,
    /// Where each bucket ends among those.
    pub ends: Buffer,
    /// Some columns' values in that order, by the address and length of their own.
    pub moved: HashMap<(u64, u64), Buffer>,
}

impl Buckets {
    /// Each row has one of `count` buckets, or `NO_ROW` if no `columns` are given. Where a single pass does it,
    /// that moves those of the columns that it can, which is quicker than gathering them afterwards.
    pub fn of(stream: &Stream, buckets: &Buffer, count: u64, columns: &[Column]) -> Result<Self> {
        if !stream.device().is_gpu() {
            return Self::on_cpu(stream, words(&buckets.cpu_bytes()?), count);
        }
        if count > 1 << DIGIT_BITS || columns.is_empty() {
            let items = Items { numbers: buckets.clone(), width: 4, rows: None };
            let [sorted, order] = items.sorted_by(stream, 0..count.max(1).ilog2() + 1)?;
            return Ok(Self { ends: find_ends(stream, &sorted, count)?, order: Some(order), moved: HashMap::new() });
        }
        let fixed = columns.iter().filter_map(|column| column.own_values().zip(column.data_type().byte_width()));
        let can_move = |(values, width): &(Buffer, u64)| [1, 2, 4, 8].contains(width) && values.address() % width == 0;
        let fixed = Vec::from_iter(fixed.filter(can_move));
        let needs_order = fixed.len() < columns.len() || columns.iter().any(|column| column.validity().is_some());
        let arrays = fixed.iter().map(|(values, width)| (Some(values), *width)).chain(needs_order.then_some((None, 4)));
        let ends = stream.zeroed(4 * count)?;
        let mut moved = pass(stream, rows::count(buckets), (buckets, 1, 0), &Vec::from_iter(arrays), Some(&ends))?;
        let order = moved.pop_if(|_| needs_order);
        let moved = fixed.iter().map(|(values, _)| (values.address(), values.len())).zip(moved).collect();
        Ok(Self { ends, order, moved })
    }

    fn on_cpu(stream: &Stream, buckets: &[u32], count: u64) -> Result<Self> {
        let mut items = zeroed_vec::<[u32; 2]>(buckets.len() as u64)?;
        items.par_iter_mut().zip(buckets).enumerate().for_each(|(row, (item, &bucket))| *item = [bucket, row as u32]);
        items.par_sort_unstable();
        Ok(Self {
            order: Some(computed(stream, items.len() as u64, |place| items[place][1])?),
            ends: computed(stream, count, |bucket| items.partition_point(|item| item[0] as usize <= bucket) as u32)?,
            moved: HashMap::new(),
        })
    }
}

fn find_ends(stream: &Stream, buckets: &Buffer, count: u64) -> Result<Buffer> {
    stream.submit(|work| {
        let (buckets, (buffer, ends)) = (work.input(buckets)?, work.array(count)?);
        let args = BucketEndsArgs { buckets, ends };
        work.launch(&FIND_ENDS, count.div_ceil(RADIX_THREADS.into()), args).map(|()| buffer)
    })
}
