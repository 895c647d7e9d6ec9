//! The offsets of strings, lists and maps.

use std::ops::Range;

use super::numbers;
use crate::error::error;
use crate::{Buffer, Result, Stream};

/// Where each string or list starts. They take 64 bits only when the total needs them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Offsets {
    /// Signed 32-bit offsets.
    Narrow(Buffer),
    /// Signed 64-bit offsets.
    Wide(Buffer),
}

impl Offsets {
    /// The buffer that holds them.
    pub fn buffer(&self) -> &Buffer {
        let (Self::Narrow(buffer) | Self::Wide(buffer)) = self;
        buffer
    }

    /// The bytes of one offset.
    pub fn byte_width(&self) -> u64 {
        match self {
            Self::Narrow(_) => 4,
            Self::Wide(_) => 8,
        }
    }

    /// Whether offsets that reach `last` need 64 bits.
    pub(crate) fn must_be_wide(last: u64) -> bool {
        i32::try_from(last).is_err()
    }

    pub(crate) fn of_width(buffer: Buffer, wide: bool) -> Self {
        if wide { Self::Wide(buffer) } else { Self::Narrow(buffer) }
    }

    pub(super) fn is_wide(&self) -> bool {
        matches!(self, Self::Wide(_))
    }

    /// The offsets of some rows, not copied.
    pub(super) fn of_rows(&self, rows: &Range<u64>) -> Result<Self> {
        let width = self.byte_width();
        Ok(Self::of_width(self.buffer().slice(rows.start * width..(rows.end + 1) * width)?, self.is_wide()))
    }

    /// Waits for one offset, which is read as unsigned.
    pub(crate) fn fetch(&self, stream: &Stream, row: u64) -> Result<u64> {
        Ok(numbers::unsigned(&stream.to_vec(self.of_rows(&(row..row))?.buffer())?))
    }

    /// Waits to learn which bytes or elements some rows hold.
    pub(super) fn span(&self, stream: &Stream, rows: &Range<u64>) -> Result<Range<u64>> {
        let span = self.fetch(stream, rows.start)?..self.fetch(stream, rows.end)?;
        if span.start > span.end || span.end >> (8 * self.byte_width() - 1) != 0 {
            return Err(error!(InvalidArgument, "its offsets are negative or out of order"));
        }
        Ok(span)
    }
}
