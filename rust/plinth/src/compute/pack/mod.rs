//! The format of a batch at rest: compressed on the device, and checksummed.
//!
//! ```text
//! batch  := block*                                       none if it has no rows
//! block  := crc  shape_words  chunks  plain_bytes  shape  (stored_size, crc)*  chunk*
//! shape  := rows  column*                                only in a batch's first block; level by level
//! column := kind  first_bit  start  end                  the last two are of its bytes or elements
//! ```
//!
//! All but the chunks are 64-bit words. A block's CRC is of its other words, and each chunk has its own. A column's
//! chunks are those of its validity, the offsets at which its rows end, and its values. The schema is not stored. Nor
//! does a packed batch outlive the application that packed it, so the format may change in any release.

mod batches;
mod blocks;
mod spills;

use std::ops::Range;

pub(crate) use self::blocks::unpacked_bytes;
pub(crate) use self::spills::{HoldsBuffers, Pieces, Visitor};
use crate::{Batch, Buffer, Result, Schema, Stream};

/// Some packed batches, end to end in device memory, so that they can leave in one copy.
#[derive(Clone, Debug)]
pub struct Packed {
    bytes: Buffer,
    ends: Vec<u64>,
}

impl Packed {
    /// The bytes of them all.
    pub fn bytes(&self) -> &Buffer {
        &self.bytes
    }

    /// Where each batch lies among those. One of no rows has no bytes.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<u64>> {
        ranges_between(&self.ends)
    }
}

impl Stream {
    /// Compresses some batches, such as the partitions of one, with as many launches as one would take. Only a slice's
    /// own rows are packed.
    ///
    /// The bytes are for a shuffle or a broadcast, and not for storing: only the same release can unpack them.
    pub fn pack(&self, batches: &[Batch]) -> Result<Packed> {
        self.device().check_alive()?;
        blocks::write(self, &batches::describe(self, batches)?)
    }

    /// One batch with the rows of all the packed batches that lie end to end in some bytes. They must be of this
    /// schema's types. Damaged bytes are *corrupt input*.
    pub fn unpack(&self, schema: &Schema, bytes: &[u8]) -> Result<Batch> {
        self.device().check_alive()?;
        schema.fields().iter().try_for_each(|field| field.data_type().validate())?;
        batches::restore(self, schema, &blocks::read(self, bytes)?)
    }
}

/// The ranges that end at these places, the first of which starts at 0.
fn ranges_between(ends: &[u64]) -> impl ExactSizeIterator<Item = Range<u64>> {
    (0..ends.len()).map(move |place| range_at(ends, place))
}

fn range_at(ends: &[u64], place: usize) -> Range<u64> {
    place.checked_sub(1).map_or(0, |before| ends[before])..ends[place]
}
