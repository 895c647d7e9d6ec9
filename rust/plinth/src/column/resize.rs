//! Gives decimals and offsets the widths that another library uses, on either back end.

use std::ops::Range;

use super::abi::{RESIZE_THREADS, RebaseOffsetsArgs, Resize, ResizeDecimalsArgs};
use super::numbers;
use crate::device::{Work, kernels};
use crate::error::error;
use crate::{Buffer, Offsets, Result, Stream};

kernels! {
    RESIZE = "column/resize" {
        RESIZE_DECIMALS: ResizeDecimalsArgs = "resize_decimals", RESIZE_THREADS;
        REBASE_OFFSETS: RebaseOffsetsArgs = "rebase_offsets", RESIZE_THREADS;
    }
}

/// Signed integers of 4, 8, 16 or 32 bytes.
pub(super) struct Decimals<'a> {
    pub values: &'a Buffer,
    pub width: u64,
    pub validity: Option<&'a Buffer>,
    /// Rows before this one may hold anything, as null rows may.
    pub first_row: u64,
}

impl Decimals<'_> {
    /// The same values in `width` bytes each. Where that is fewer, this waits to learn whether they fit.
    pub fn resize(&self, stream: &Stream, width: u64) -> Result<Buffer> {
        if width == self.width {
            return Ok(self.values.clone());
        }
        let resized = stream.allocate(self.values.len() / self.width * width)?;
        let fit = match stream.device().is_gpu() {
            true => self.resize_on_gpu(stream, &resized, width)?,
            false => self.resize_on_cpu(&resized, width as usize)?,
        };
        fit.then_some(resized).ok_or_else(|| error!(InvalidArgument, "a decimal has more digits than its type"))
    }

    fn resize_on_gpu(&self, stream: &Stream, resized: &Buffer, width: u64) -> Result<bool> {
        let flag = stream.submit(|work| {
            let (values, blocks) = resizing(work, (self.values, self.width), (resized, width))?;
            let validity = work.optional_input(self.validity)?;
            let (flag, overflow) = work.zeroed(1)?;
            let args = ResizeDecimalsArgs { values, validity, first_row: self.first_row, overflow };
            work.launch(&RESIZE_DECIMALS, blocks, args).map(|()| flag)
        })?;
        Ok(width > self.width || stream.download_table::<u32>(&flag)?[0] == 0)
    }

    fn resize_on_cpu(&self, resized: &Buffer, width: usize) -> Result<bool> {
        let (values, validity) = (self.values.cpu_bytes()?, self.validity.map(Buffer::cpu_bytes).transpose()?);
        let is_valid = |row: usize| validity.as_ref().is_none_or(|bits| bits[row / 8] >> (row % 8) & 1 != 0);
        let (kept, mut resized) = (width.min(self.width as usize), resized.cpu_bytes_mut()?);
        let mut rows = values.chunks(self.width as usize).zip(resized.chunks_mut(width)).enumerate();
        Ok(rows.all(|(row, (from, to))| {
            let sign = if from[kept - 1] >= 0x80 { 0xff } else { 0 };
            to[..kept].copy_from_slice(&from[..kept]);
            to[kept..].fill(sign);
            from[kept..].iter().all(|&byte| byte == sign) || (row as u64) < self.first_row || !is_valid(row)
        }))
    }
}

impl Offsets {
    /// A copy that is clamped to `span` and counts from its start.
    pub(super) fn rebase(&self, stream: &Stream, span: &Range<u64>, wide: bool) -> Result<Self> {
        let (from_width, width) = (self.byte_width(), Self::bytes_each(wide));
        let rebased = stream.allocate(self.buffer().len() / from_width * width)?;
        if stream.device().is_gpu() {
            stream.submit(|work| {
                let (offsets, blocks) = resizing(work, (self.buffer(), from_width), (&rebased, width))?;
                work.launch(&REBASE_OFFSETS, blocks, RebaseOffsetsArgs { offsets, start: span.start, end: span.end })
            })?;
        } else {
            let (stored, mut rebased) = (self.buffer().cpu_bytes()?, rebased.cpu_bytes_mut()?);
            for (from, to) in stored.chunks(from_width as usize).zip(rebased.chunks_mut(width as usize)) {
                let offset = numbers::unsigned(from).clamp(span.start, span.end) - span.start;
                to.copy_from_slice(&offset.to_le_bytes()[..width as usize]);
            }
        }
        Ok(Self::of_width(rebased, wide))
    }
}

/// The kernels' view of two buffers with their values' widths, and the blocks that cover them.
fn resizing(work: &mut Work<'_>, from: (&Buffer, u64), to: (&Buffer, u64)) -> Result<(Resize, u64)> {
    let (from_words, to_words) = (from.1 as u32 / 4, to.1 as u32 / 4);
    let resize = Resize { from: work.input(from.0)?, to: work.output(to.0)?, from_words, to_words };
    Ok((resize, (to.0.len() / to.1).div_ceil(RESIZE_THREADS.into())))
}
