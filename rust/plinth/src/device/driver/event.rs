//! CUDA events.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use super::queue::Clock;
use super::sys::{self, CUevent_flags, CUresult};

use super::{Context, Handle, Queue};
use crate::Result;

/// A point in a stream's work.
pub(in crate::device) struct Event {
    context: &'static Context,
    pub(super) handle: Handle<sys::CUevent_st>,
    is_timed: bool,
    pub queue_id: u64,
    clock: Arc<Clock>,
    /// When it was being recorded, by that.
    recorded: Range<u64>,
    /// Saves asking the driver again.
    was_done: AtomicBool,
    /// The id of the last stream whose later work was put after it.
    pub(super) last_waiter: AtomicU64,
}

impl Event {
    pub(super) fn record(queue: &Queue, is_timed: bool) -> Result<Self> {
        let (context, clock) = (queue.context, queue.clock.clone());
        let flags = if is_timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let handle = context.spare_events[usize::from(is_timed)].take_or_make(|handle| {
            // SAFETY: the call writes only to `handle`.
            context.call("create an event", || unsafe { sys::cuEventCreate(handle, flags as u32) })
        })?;
        let mut event = Self {
            context,
            handle,
            is_timed,
            queue_id: queue.id,
            recorded: clock.tick()..0,
            clock,
            was_done: false.into(),
            last_waiter: queue.id.into(),
        };
        // SAFETY: the event and the stream are alive.
        context.call("record an event", || unsafe { sys::cuEventRecord(handle.0, queue.handle.0) })?;
        event.recorded.end = event.clock.tick();
        Ok(event)
    }

    /// Whether this is known to come after `other` on one stream, or to be the same. Of two events that two threads
    /// recorded at once, neither is.
    pub fn follows(&self, other: &Self) -> bool {
        self.queue_id == other.queue_id && (self.recorded.start > other.recorded.end || self.recorded == other.recorded)
    }

    pub fn raw_handle(&self) -> u64 {
        self.handle.0 as u64
    }

    /// Whether it is known to be done without asking the driver.
    pub fn was_done(&self) -> bool {
        self.was_done.load(Ordering::Acquire) || self.clock.has_reached(self.recorded.end)
    }

    /// Whether waiting would return at once, as it does after a fault too.
    pub fn is_done(&self) -> bool {
        if self.was_done() {
            return true;
        }
        let mut is_pending = false;
        // SAFETY: the event is alive.
        let _ = self.context.call("query an event", || match unsafe { sys::cuEventQuery(self.handle.0) } {
            CUresult::CUDA_ERROR_NOT_READY => {
                is_pending = true;
                CUresult::CUDA_SUCCESS
            }
            status => status,
        });
        if !is_pending {
            self.note_done();
        }
        !is_pending
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.call("finish queued work", || unsafe { sys::cuEventSynchronize(self.handle.0) })?;
        self.note_done();
        Ok(())
    }

    fn note_done(&self) {
        self.was_done.store(true, Ordering::Release);
        self.clock.reach(self.recorded.start);
    }

    /// Waits for this event, and gives the device's time between `earlier` and it.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        self.wait()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the call writes only to `milliseconds`.
        self.context.call("time queued work", || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, earlier.handle.0, self.handle.0)
        })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

/// Waits that are already queued still wait for the old point when the event is recorded again.
impl Drop for Event {
    fn drop(&mut self) {
        self.context.spare_events[usize::from(self.is_timed)].keep(self.handle);
    }
}
