//! Split-block Bloom filters.
//!
//! ```text
//! filter := header block*
//! header := 1: bytes of the blocks  2: algorithm  3: hash  4: compression   (each union has one known member)
//! block  := 8 little-endian 32-bit words
//! ```
//!
//! A value's hash is the XXH64 of its PLAIN bytes. Its high half picks a block, and its low half a bit of each word.

use std::ops::Range;

use half::f16;
use parquet::basic::Type as Physical;
use twox_hash::XxHash64;

use super::Footer;
use crate::Scalar;
use crate::parquet::format::thrift::Thrift;

const BLOCK_BYTES: u64 = 32;
const SALTS: [u32; 8] =
    [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

/// Where the blocks of a filter lie in its file.
pub(crate) struct BloomFilter {
    start: u64,
    blocks: u64,
}

impl BloomFilter {
    /// Today's headers take at most 19 bytes.
    pub const MOST_HEADER_BYTES: u64 = 64;

    /// Reads the first bytes of a filter that is at `offset`. There is none if it is damaged, or of an unknown kind.
    fn read(header: &[u8], offset: u64) -> Option<Self> {
        let (mut thrift, mut bytes, mut kinds) = (Thrift::new(header), None, [None; 3]);
        let read = thrift.fields(|value, id| {
            match id {
                1 => bytes = value.int()?,
                2..=4 => kinds[id as usize - 2] = value.member()?,
                _ => {}
            }
            Ok(())
        });
        read.ok()?;
        let bytes = u64::from(u32::try_from(bytes?).ok()?);
        let start = offset + (header.len() - thrift.rest().len()) as u64;
        let is_sound = kinds == [Some(1); 3] && bytes > 0 && bytes % BLOCK_BYTES == 0;
        is_sound.then_some(Self { start, blocks: bytes / BLOCK_BYTES })
    }

    fn end(&self) -> u64 {
        self.start + self.blocks * BLOCK_BYTES
    }

    /// Where in the file the block that this hash picks lies.
    pub fn block(&self, hash: u64) -> Range<u64> {
        let start = self.start + (((hash >> 32) * self.blocks) >> 32) * BLOCK_BYTES;
        start..start + BLOCK_BYTES
    }

    /// Whether no value has this hash, given bytes that start with its block.
    pub fn lacks(block: &[u8], hash: u64) -> bool {
        let bits = SALTS.map(|salt| ((hash as u32).wrapping_mul(salt) >> 27) as usize);
        bits.iter().enumerate().any(|(word, bit)| block[4 * word + bit / 8] >> (bit % 8) & 1 == 0)
    }
}

impl Footer {
    /// A chunk's filter, given its first bytes. The size in its header decides which block a hash picks, so a wrong
    /// one would deny values that are there. It must be the footer's size, or else fit before what comes next.
    pub fn bloom_filter(&self, row_group: usize, leaf: usize, header: &[u8]) -> Option<BloomFilter> {
        let details = self.details(row_group, leaf).ok()?;
        let room = details.bloom_filter()?;
        let filter = BloomFilter::read(header, room.start).filter(|filter| filter.end() <= room.end)?;
        let is_consistent = match details.bloom_filter_length {
            Some(length) => filter.end() - room.start == length,
            None => !self.neighbours(row_group, leaf).any(|start| (room.start + 1..filter.end()).contains(&start)),
        };
        is_consistent.then_some(filter)
    }

    /// The offsets of what writers put after a filter: the next filter, the next row group, or the page index.
    fn neighbours(&self, row_group: usize, leaf: usize) -> impl Iterator<Item = u64> {
        let (groups, leaves) = (self.row_groups.len(), self.leaf_elements.len());
        let later = (leaf + 1..=leaf + leaves).map(move |at| (row_group + at / leaves, at % leaves));
        let mut later = later.take_while(|&(group, _)| group < groups);
        let next_filter = later.find_map(|(group, leaf)| self.details(group, leaf).ok()?.bloom_filter());
        let page_index = self.details(0, 0).ok().and_then(|first| first.column_index());
        let next_group = (row_group + 1 < groups).then(|| Some(self.chunk(row_group + 1, 0).ok()?.bytes)).flatten();
        [next_filter, next_group, page_index].into_iter().flatten().map(|bytes| bytes.start)
    }

    /// The hash of a value of a leaf's type. There is none where equal values can be stored in several ways.
    pub fn bloom_hash(&self, leaf: usize, value: &Scalar) -> Option<u64> {
        let stored = self.ordered(leaf).ok()?;
        let plain = match (value, stored.physical) {
            (Scalar::Float(float), _) if *float == 0.0 || float.is_nan() => return None,
            (Scalar::Float(float), Physical::DOUBLE) => float.to_le_bytes().to_vec(),
            (Scalar::Float(float), Physical::FLOAT) => (*float as f32).to_le_bytes().to_vec(),
            (Scalar::Float(float), _) => f16::from_f64(*float).to_le_bytes().to_vec(),
            (Scalar::Integer(integer), Physical::INT32) => integer.to_le_bytes()[..4].to_vec(),
            (Scalar::Integer(integer), Physical::INT64) => integer.to_le_bytes()[..8].to_vec(),
            (Scalar::Decimal(decimal), Physical::INT32) => decimal.to_le_bytes()[..4].to_vec(),
            (Scalar::Decimal(decimal), Physical::INT64) => decimal.to_le_bytes()[..8].to_vec(),
            (Scalar::Decimal(decimal), Physical::FIXED_LEN_BYTE_ARRAY) => {
                decimal.to_le_bytes().get(..stored.length)?.iter().rev().copied().collect()
            }
            (Scalar::Bytes(bytes), _) => bytes.clone(),
            _ => return None,
        };
        Some(XxHash64::oneshot(0, &plain))
    }
}
