//! What a back end makes of one row group: its bytes, and what the footer must say about them.

use std::iter::Sum;

use super::Encoding;
use crate::Buffer;

/// Statistics keep this much of a byte string.
pub(super) const BOUND_BYTES: usize = 64;

/// A row group's pages, finished.
pub(super) struct EncodedGroup {
    /// Joined, these are the file's bytes: each leaf's chunk in turn, and in it each page's header and body; then
    /// the Bloom filters. They lie on the device that encoded them, and work that fills them may still be queued.
    pub bytes: Vec<Buffer>,
    /// One for each leaf.
    pub chunks: Vec<EncodedChunk>,
}

/// One leaf's pages.
#[derive(Debug, Default)]
pub(super) struct EncodedChunk {
    /// The dictionary page, which comes first.
    pub dictionary: Option<PageSize>,
    /// At least one. Each starts a row, and holds at least one.
    pub pages: Vec<DataPage>,
    /// The size of its Bloom filter, with the header.
    pub bloom_filter_bytes: Option<u64>,
}

impl EncodedChunk {
    /// That of all its pages.
    pub fn size(&self) -> PageSize {
        self.dictionary.into_iter().chain(self.pages.iter().map(|page| page.size)).sum()
    }
}

/// A page's bytes, with its header.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PageSize {
    /// In the file.
    pub stored: u64,
    /// With its body decompressed.
    pub plain: u64,
}

impl Sum for PageSize {
    fn sum<Sizes: Iterator<Item = Self>>(sizes: Sizes) -> Self {
        sizes
            .fold(Self::default(), |sum, size| Self { stored: sum.stored + size.stored, plain: sum.plain + size.plain })
    }
}

#[derive(Debug)]
pub(super) struct DataPage {
    pub size: PageSize,
    pub encoding: Encoding,
    pub rows: u64,
    /// Its levels: values, nulls and empty lists.
    pub entries: u64,
    /// The entries that are not values.
    pub nulls: u64,
    pub extremes: Extremes,
}

/// The least and the greatest of some values, in their leaf's [`Order`](super::layout::Order).
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Extremes {
    NoValues,
    /// This many of the values are NaN, so nothing is claimed about the others.
    Nans(u64),
    /// PLAIN values: a boolean is one byte, and a byte array has no length before it. Either zero of a float will do.
    ///
    /// Values that are ordered as bytes may be cut to their first `BOUND_BYTES + 1`, and compared by those alone.
    Between {
        min: Vec<u8>,
        max: Vec<u8>,
    },
}
