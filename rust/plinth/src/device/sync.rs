//! Ordering with other libraries' work, by CUDA events.

use super::driver::Event;
use super::{Buffer, Stream};
use crate::Result;

/// A `CUevent` for another library to wait for.
pub(crate) struct SyncEvent {
    handle: u64,
    _event: Event,
}

impl SyncEvent {
    /// Where the `CUevent` is stored, until this moves.
    pub fn address(&self) -> usize {
        &raw const self.handle as usize
    }
}

impl Stream {
    /// An event that follows every queued write to these buffers, on any stream. The CPU queues nothing, and has none.
    pub(crate) fn event_after(&self, buffers: &[&Buffer]) -> Result<Option<SyncEvent>> {
        buffers.iter().try_for_each(|buffer| buffer.check_on(Some(self.device())))?;
        let Some(queue) = &self.queue else { return Ok(None) };
        self.submit(|work| buffers.iter().try_for_each(|buffer| work.input::<u8>(buffer).map(drop)))?;
        queue.record().map(|event| Some(SyncEvent { handle: event.raw_handle(), _event: event }))
    }

    /// Holds back later work here until another library's event completes.
    ///
    /// # Safety
    ///
    /// `event` must be a `CUevent`.
    pub(crate) unsafe fn wait_for_event(&self, event: u64) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.queue.as_ref().map_or(Ok(()), |queue| unsafe { queue.wait_for_foreign(event) })
    }
}
