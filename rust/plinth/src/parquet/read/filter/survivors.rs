//! Where in a batch the rows that passed a filter are.
//!
//! ```text
//! mask     00000000 00100000 00000000 00000000 00000000 00000000 01000001 00000000 10000000   a word for 32 rows
//! flags    0        1        0        0        0        0        1        0        1          all that the host sees
//! rows              |------|                                     |------------------------|   short gaps are bridged
//! ```

use arrow_buffer::BooleanBufferBuilder;
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_buffer::bit_iterator::BitSliceIterator;

use crate::parquet::read::rows::RowRanges;
use crate::{Batch, Buffer, Column, DataType, Expr, Result, Stream, col, lit};

const WORD_ROWS: u64 = 32;
/// The work of planning a read grows with its ranges of rows, so gaps are bridged until there are at most this many.
const MOST_RANGES: u64 = 8192;

/// A condition that is false where it would be null. Its mask has no validity, and fills whole words.
pub(super) fn strictly(condition: &Expr) -> Expr {
    condition.clone().if_else(lit(true), lit(false))
}

pub(super) struct Survivors {
    words: Column,
    /// They hold every row that passed. Each starts at a word's first row.
    pub rows: RowRanges,
}

impl Survivors {
    /// Waits for a mask that was evaluated [`strictly`]. Gaps of fewer than `least_gap` rows are not worth leaving out.
    pub fn find(stream: &Stream, mask: &Column, least_gap: u64) -> Result<Self> {
        let words = Column::new(DataType::UInt32, mask.len().div_ceil(WORD_ROWS), bits(mask).clone(), None)?;
        let flags = stream.evaluate(&Batch::from_columns([("word", words.clone())])?, &col("word").ne(lit(0u32)))?;
        let (flags, gap) = (stream.to_vec(bits(&flags))?, least_gap.max(mask.len() / MOST_RANGES));
        let runs = runs(&flags, words.len() as usize, gap / WORD_ROWS);
        let bridged: RowRanges =
            runs.map(|(start, end)| start as u64 * WORD_ROWS..end as u64 * WORD_ROWS + gap).collect();
        let rows = bridged.ranges().iter().map(|rows| rows.start..mask.len().min(rows.end - gap)).collect();
        Ok(Self { words, rows })
    }

    /// The mask of just these rows.
    pub fn mask(&self, stream: &Stream) -> Result<Column> {
        let mut kept = BooleanBufferBuilder::new(self.words.len() as usize);
        for rows in self.rows.ranges() {
            kept.append_n((rows.start / WORD_ROWS) as usize - kept.len(), false);
            kept.append_n((rows.end - rows.start).div_ceil(WORD_ROWS) as usize, true);
        }
        kept.append_n(self.words.len() as usize - kept.len(), false);
        let kept = Column::new(DataType::Boolean, self.words.len(), stream.buffer_from(kept.as_slice())?, None)?;
        Column::new(DataType::Boolean, self.rows.count(), bits(&stream.filter(&self.words, &kept)?).clone(), None)
    }
}

/// The starts and ends of the runs of set flags. They may take in gaps of fewer than `least_gap` flags, so that a large
/// batch's scattered survivors are passed over 64 flags at a time.
fn runs(flags: &[u8], count: usize, least_gap: u64) -> Box<dyn Iterator<Item = (usize, usize)> + '_> {
    if least_gap < 64 {
        return Box::new(BitSliceIterator::new(flags, 0, count));
    }
    let groups = BitChunks::new(flags, 0, count).iter_padded().zip((0..).step_by(64)).filter(|&(group, _)| group != 0);
    Box::new(
        groups.map(|(group, first)| {
            (first + group.trailing_zeros() as usize, first + 64 - group.leading_zeros() as usize)
        }),
    )
}

pub(super) fn bits(column: &Column) -> &Buffer {
    column.values().expect("booleans and words have values")
}
