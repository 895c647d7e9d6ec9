//! Bytes on their way from a device to a sink. They wait in device memory, and travel through pinned blocks.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Deref;
use std::os::unix::fs::FileExt;

use rayon::prelude::*;

use super::sink::{Target, failure};
use crate::device::transfer_threads;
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
        self.stream.pieces(bytes.len()).try_for_each(|piece| Ok(self.waiting.push_back(bytes.slice(piece)?)))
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
            let count = if self.stream.device().is_gpu() {
                let blocks = self.stream.lend_blocks(pieces.iter().map(Buffer::len))?;
                pieces.iter().zip(&blocks).try_for_each(|(piece, block)| self.stream.download(piece, block))?;
                self.write(&blocks.iter().map(|block| (block.len(), || block.bytes())).collect::<Vec<_>>())?
            } else {
                self.write(&pieces.iter().map(|piece| (piece.len(), || piece.cpu_bytes())).collect::<Vec<_>>())?
            };
            self.waiting.drain(..count);
        }
        Ok(())
    }

    /// Sends bytes from the host. None may be waiting.
    pub fn send_now(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(&[(bytes.len() as u64, || Ok(bytes))]).map(drop)
    }

    /// Writes pieces, each given by its length and a way to wait for its bytes. Gives their number.
    fn write<Bytes: Deref<Target = [u8]>>(
        &mut self,
        pieces: &[(u64, impl Fn() -> Result<Bytes> + Sync)],
    ) -> Result<usize> {
        match &mut self.target {
            Target::InOrder(sink) => {
                pieces.iter().try_for_each(|(_, bytes)| sink.write_all(&bytes()?).map_err(failure))
            }
            Target::Draft(draft) => {
                let start = |index| self.sent + pieces[..index].iter().map(|(len, _)| len).sum::<u64>();
                let write =
                    |index: usize| draft.file().write_all_at(&pieces[index].1()?, start(index)).map_err(failure);
                transfer_threads()?.install(|| (0..pieces.len()).into_par_iter().try_for_each(write))
            }
        }?;
        self.sent += pieces.iter().map(|(len, _)| len).sum::<u64>();
        Ok(pieces.len())
    }

    /// Completes the file. No bytes may be waiting.
    pub fn finish(&mut self) -> Result<()> {
        match &mut self.target {
            Target::InOrder(sink) => sink.flush(),
            Target::Draft(draft) => draft.publish(self.sent),
        }
        .map_err(failure)
    }
}
