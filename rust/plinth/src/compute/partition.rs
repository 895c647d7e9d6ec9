//! Dealing rows into partitions.

use super::Pieces;
use super::hash::partitions_of;
use super::radix::Buckets;
use crate::{Batch, Buffer, Column, Result, Stream};

impl Stream {
    /// A copy of a batch with its rows in the order of their `partitions`, each of which is a `u32` below `count`. The
    /// rows of one keep their order.
    pub(crate) fn deal(&self, batch: &Batch, partitions: &Buffer, count: u32) -> Result<Pieces> {
        let buckets = Buckets::of(self, partitions, count.into(), batch.columns())?;
        let batch = Batch::new(batch.schema().clone(), batch.rows(), self.take_buckets(batch.columns(), &buckets)?)?;
        Ok(Pieces { batch, ends: self.download_table::<u32>(&buckets.ends)?.into_iter().map(u64::from).collect() })
    }

    /// The same by the hash of some keys, from any seed.
    pub(crate) fn deal_by_hash(&self, batch: &Batch, keys: &[Column], seed: u32, count: u32) -> Result<Pieces> {
        super::rows::check_count(batch.rows(), "partition")?;
        self.deal(batch, &partitions_of(self, keys, batch.rows(), seed, count)?, count)
    }
}
