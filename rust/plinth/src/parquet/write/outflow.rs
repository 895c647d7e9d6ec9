//! Bytes on their way from a device to a sink. They wait in device memory, and travel through pinned blocks.

use std::collections::VecDeque;

use super::sink::Target;
use crate::{Buffer, Canceller, Result, Stream};

/// Pieces are fetched this many at a time, so that the sink takes the first while the others arrive.
const PIECES_AT_ONCE: usize = 8;

pub(super) struct Outflow {
    /// Its own, so that copies do not wait behind the caller's work.
    stream: Stream,
    target: Target,
    /// How many bytes the target has.
    sent: u64,
    waiting: VecDeque<Buffer>,
}

impl Outflow {
    pub fn new(stream: &Stream, target: Target) -> Result<Self> {
        Ok(Self { stream: stream.device().new_stream()?, target, sent: 0, waiting: VecDeque::new() })
    }

    /// Where in the file the next bytes will lie.
    pub fn end(&self) -> u64 {
        self.sent + self.waiting.iter().map(Buffer::len).sum::<u64>()
    }

    pub fn push(&mut self, bytes: &Buffer) -> Result<()> {
        self.stream
            .pieces(bytes.len())
            .try_for_each(|piece| bytes.slice(piece).map(|piece| self.waiting.push_back(piece)))
    }

    /// Forgets what was pushed since [`Self::end`] gave `end`. What a target cannot take back stays in the file.
    pub fn rewind(&mut self, end: u64) {
        let mut excess = self.end() - end;
        while excess > 0
            && let Some(piece) = self.waiting.pop_back()
        {
            excess -= piece.len();
        }
        if let Target::Draft(_) = self.target {
            self.sent -= excess;
        }
    }

    /// Sends all that waits. If memory runs out, what is not sent still waits.
    pub fn send(&mut self, canceller: &Canceller) -> Result<()> {
        while !self.waiting.is_empty() {
            canceller.check()?;
            let pieces: Vec<_> = self.waiting.iter().take(PIECES_AT_ONCE).cloned().collect();
            if self.stream.device().is_gpu() {
                let blocks = self.stream.lend_blocks(pieces.iter().map(Buffer::len))?;
                pieces.iter().zip(&blocks).try_for_each(|(piece, block)| self.stream.download(piece, block))?;
                blocks.iter().try_for_each(|block| self.write(&block.bytes()?))?;
                self.waiting.drain(..blocks.len());
            } else {
                pieces.iter().try_for_each(|piece| self.write(&piece.cpu_bytes()?))?;
                self.waiting.drain(..pieces.len());
            }
        }
        Ok(())
    }

    /// Sends bytes from the host, ahead of any that wait.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.target.write(bytes, self.sent)?;
        self.sent += bytes.len() as u64;
        Ok(())
    }

    /// Completes the file. No bytes may be waiting.
    pub fn finish(&mut self) -> Result<()> {
        self.target.finish(self.sent)
    }
}
