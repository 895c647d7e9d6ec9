//! Allocating a buffer for each of many columns.
//!
//! Each allocation costs calls of the driver, to zero it, to mark it and to download it, which take longer than the
//! kernels do over a small column. So those of a wide table share allocations. A column that is kept then keeps its
//! neighbours' memory too, so others do not.

use super::arena::ALIGNMENT;
use super::{Buffer, Stream, Work};
use crate::Result;

/// Fewer buffers than this are each allocated alone.
const LEAST_SHARING: usize = 16;
const LARGEST_SHARER: u64 = 4 << 20;
const LARGEST_SHARED: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Zeros,
    Unspecified,
}

impl Work<'_> {
    /// A buffer of each of these lengths.
    pub fn allocate_many(&mut self, lengths: &[u64], content: Content) -> Result<Vec<Buffer>> {
        let mut small = Vec::from_iter((0..lengths.len()).filter(|&at| lengths[at] <= LARGEST_SHARER));
        if small.len() < LEAST_SHARING || self.is_checking() {
            small.clear();
        }
        let mut allocate = |len| match content {
            Content::Zeros => Ok(self.zeroed::<u8>(len)?.0),
            Content::Unspecified => self.allocate(len),
        };
        let (mut buffers, mut rest) = (vec![None; lengths.len()], small.as_slice());
        while !rest.is_empty() {
            let places = rest.iter().scan(0u64, |end, &at| {
                let start = end.next_multiple_of(ALIGNMENT);
                *end = start + lengths[at];
                Some(start..*end).filter(|place| place.end <= LARGEST_SHARED)
            });
            let (places, sharers) = (Vec::from_iter(places), rest);
            let shared = allocate(places[places.len() - 1].end)?;
            rest = &rest[places.len()..];
            for (&at, place) in sharers.iter().zip(places) {
                buffers[at] = Some(shared.slice(place)?);
            }
        }
        buffers.into_iter().zip(lengths).map(|(shared, &len)| shared.map_or_else(|| allocate(len), Ok)).collect()
    }
}

impl Stream {
    /// A buffer of zeros of each of these lengths.
    pub(crate) fn zeroed_many(&self, lengths: &[u64]) -> Result<Vec<Buffer>> {
        match self.device().is_gpu() {
            true => self.submit(|work| work.allocate_many(lengths, Content::Zeros)),
            false => lengths.iter().map(|&len| self.zeroed(len)).collect(),
        }
    }
}
