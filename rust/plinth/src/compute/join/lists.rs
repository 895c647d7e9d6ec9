//! The built rows of each key, where some have more than one, and the pairs that probing rows make with them.

use std::ops::Range;

use rayon::prelude::*;

use super::abi::{CountPairsArgs, JOIN_THREADS, ListPairsArgs};
use super::blocks_for;
use crate::compute::host::{LEAST_TASK, computed, filled, words};
use crate::compute::prefix_sum;
use crate::compute::radix::Buckets;
use crate::compute::rows::{self, NO_ROW};
use crate::device::kernels;
use crate::{Buffer, Result, Stream};

kernels! {
    LISTS = "compute/join/lists" {
        COUNT_PAIRS: CountPairsArgs = "count_pairs", JOIN_THREADS;
        LIST_PAIRS: ListPairsArgs = "list_pairs", JOIN_THREADS;
    }
}

#[derive(Clone)]
pub(super) struct Lists {
    /// The id of each built row's key.
    pub ids: Buffer,
    /// The built rows sorted by their ids, and where the rows of each id end among them.
    pub order: Buffer,
    pub ends: Buffer,
}

impl Lists {
    pub fn new(stream: &Stream, ids: Buffer, id_count: u64) -> Result<Self> {
        let Buckets { order, ends, .. } = Buckets::of(stream, &ids, id_count, &[])?;
        let order = order.expect("no columns were moved");
        Ok(Self { ids, order, ends })
    }

    /// A `u64` for each of the rows whose keys have these ids: the number of its first pair. Their count follows.
    pub fn count_pairs(&self, stream: &Stream, ids: &Buffer) -> Result<Buffer> {
        let count = rows::count(ids);
        if stream.device().is_gpu() {
            return stream.submit(|work| {
                let (ids, ends, (buffer, starts)) = (work.input(ids)?, work.input(&self.ends)?, work.array(count + 1)?);
                let counts = starts.slice(0..count);
                work.launch(&COUNT_PAIRS, blocks_for(count), CountPairsArgs { ids, ends, counts })?;
                prefix_sum(work, counts, starts.slice(count..count + 1)).map(|()| buffer)
            });
        }
        let (ids, ends) = (ids.cpu_bytes()?, self.ends.cpu_bytes()?);
        let (ids, ends) = (words(&ids), words(&ends));
        filled(stream, count + 1, |starts: &mut [u64]| {
            let sizes = starts[1..].par_iter_mut().zip(ids).with_min_len(LEAST_TASK);
            sizes.for_each(|(size, &id)| *size = places_of(ends, id).len() as u64);
            (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
            Ok(())
        })
    }

    /// The probing rows and the built rows of some of those pairs.
    pub fn list_pairs(&self, stream: &Stream, ids: &Buffer, starts: &Buffer, pairs: Range<u64>) -> Result<[Buffer; 2]> {
        let (first_pair, count) = (pairs.start, pairs.end - pairs.start);
        if stream.device().is_gpu() {
            return stream.submit(|work| {
                let ((probe, probe_rows), (built, built_rows)) = (work.array(count)?, work.array(count)?);
                let (ids, starts) = (work.input(ids)?, work.input(starts)?);
                let (order, ends) = (work.input(&self.order)?, work.input(&self.ends)?);
                let args = ListPairsArgs { ids, starts, order, ends, first_pair, probe_rows, built_rows };
                work.launch(&LIST_PAIRS, blocks_for(count), args).map(|()| [probe, built])
            });
        }
        let held = (ids.cpu_bytes()?, starts.cpu_bytes()?, self.order.cpu_bytes()?, self.ends.cpu_bytes()?);
        let (ids, starts, order, ends) = (words(&held.0), words::<u64>(&held.1), words::<u32>(&held.2), words(&held.3));
        let row_of = |pair: usize| starts.partition_point(|&start| start <= first_pair + pair as u64) as u32 - 1;
        let probe = computed(stream, count, row_of)?;
        let bytes = probe.cpu_bytes()?;
        let rows = words::<u32>(&bytes);
        let built = computed(stream, count, |pair| {
            let row = rows[pair] as usize;
            order[places_of(ends, ids[row])][(first_pair + pair as u64 - starts[row]) as usize]
        })?;
        Ok([probe.clone(), built])
    }
}

fn places_of(ends: &[u32], id: u32) -> Range<usize> {
    match id {
        NO_ROW => 0..0,
        0 => 0..ends[0] as usize,
        _ => ends[id as usize - 1] as usize..ends[id as usize] as usize,
    }
}
