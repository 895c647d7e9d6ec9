//! The offsets of strings, lists and maps.

use std::mem;
use std::ops::Range;

use super::abi::{CHECK_OFFSETS_THREADS, CheckOffsetsArgs};
use super::numbers;
use crate::device::kernels;
use crate::error::error;
use crate::{Buffer, Result, Stream};

kernels! {
    OFFSETS = "column/offsets" {
        CHECK_OFFSETS: CheckOffsetsArgs = "check_offsets", CHECK_OFFSETS_THREADS;
    }
}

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
        Self::bytes_each(self.is_wide())
    }

    pub(crate) fn bytes_each(wide: bool) -> u64 {
        if wide { 8 } else { 4 }
    }

    /// Whether offsets that reach `last` need 64 bits.
    pub(crate) fn must_be_wide(last: u64) -> bool {
        i32::try_from(last).is_err()
    }

    pub(crate) fn of_width(buffer: Buffer, wide: bool) -> Self {
        if wide { Self::Wide(buffer) } else { Self::Narrow(buffer) }
    }

    /// Room for `count` offsets, in a buffer that `allocate` makes from its size in bytes.
    pub(crate) fn allocate(count: u64, wide: bool, allocate: impl FnOnce(u64) -> Result<Buffer>) -> Result<Self> {
        Ok(Self::of_width(allocate(count.saturating_mul(Self::bytes_each(wide)))?, wide))
    }

    pub(crate) fn is_wide(&self) -> bool {
        matches!(self, Self::Wide(_))
    }

    /// The offsets of some rows, not copied.
    pub(crate) fn of_rows(&self, rows: &Range<u64>) -> Result<Self> {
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

    /// Waits to learn that the offsets of some rows are not negative, never decrease, and reach at most `limit` bytes
    /// or elements. The error names the first that does not, counted from the first of those rows.
    pub(super) fn check(&self, stream: &Stream, rows: &Range<u64>, limit: u64) -> Result<()> {
        let offsets = self.of_rows(rows)?;
        // Read as unsigned, a negative offset is past this.
        let limit = limit.min(if self.is_wide() { i64::MAX as u64 } else { i32::MAX as u64 });
        let first_bad = match stream.device().is_gpu() {
            true => offsets.first_bad_on_gpu(stream, limit)?,
            false => offsets.first_bad_on_cpu(limit)?,
        };
        let Some(index) = first_bad else { return Ok(()) };
        let offset = offsets.fetch(stream, index)?;
        let cause = match numbers::integer(&offset.to_le_bytes()[..self.byte_width() as usize], true) {
            negative if negative.is_negative() => format!("{negative}, which is negative"),
            _ if offset > limit => format!("{offset}, which is past the end of its contents at {limit}"),
            _ => format!("{offset}, which is less than the {} before it", offsets.fetch(stream, index - 1)?),
        };
        Err(error!(InvalidArgument, "little-endian offset {index} is {cause}"))
    }

    fn first_bad_on_gpu(&self, stream: &Stream, limit: u64) -> Result<Option<u64>> {
        let blocks = (self.buffer().len() / self.byte_width()).div_ceil(CHECK_OFFSETS_THREADS.into());
        let found = stream.submit(|work| {
            let (offsets, (found, first_bad)) = (work.positions(Some(self))?, work.zeroed(1)?);
            work.launch(&CHECK_OFFSETS, blocks, CheckOffsetsArgs { offsets, limit, first_bad }).map(|()| found)
        })?;
        let complement = stream.download_table::<u64>(&found)?[0];
        Ok((complement != 0).then_some(!complement))
    }

    fn first_bad_on_cpu(&self, limit: u64) -> Result<Option<u64>> {
        let (stored, mut before) = (self.buffer().cpu_bytes()?, 0);
        let mut offsets = stored.chunks_exact(self.byte_width() as usize).map(numbers::unsigned);
        let is_bad = |offset| offset > limit || offset < mem::replace(&mut before, offset);
        Ok(offsets.position(is_bad).map(|index| index as u64))
    }
}
