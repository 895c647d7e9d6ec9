//! CUDA streams.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::sys::{self, CUstream_flags};

use super::{Context, Event, Function, Handle};
use crate::Result;

static QUEUES_MADE: AtomicU64 = AtomicU64::new(0);

/// A CUDA stream.
pub(in crate::device) struct Queue {
    pub context: &'static Context,
    /// Unlike a handle, never used again for another stream.
    pub id: u64,
    /// Whether Plinth made the stream, and so knows that it lives as long as this value.
    pub is_owned: bool,
    is_brief: bool,
    is_lent: AtomicBool,
    pub(super) handle: Handle<sys::CUstream_st>,
    pub(super) clock: Arc<Clock>,
}

/// How far a stream's work has come. Its events share this, so a wait for one tells of all before it.
#[derive(Default)]
pub(super) struct Clock {
    ticks: AtomicU64,
    reached: AtomicU64,
}

impl Clock {
    /// A time that is after all the work queued so far.
    pub fn tick(&self) -> u64 {
        self.ticks.fetch_add(1, Ordering::SeqCst)
    }

    /// Notes that the work queued before a time is over.
    pub fn reach(&self, time: u64) {
        self.reached.fetch_max(time, Ordering::Release);
    }

    pub fn has_reached(&self, time: u64) -> bool {
        self.reached.load(Ordering::Acquire) >= time
    }
}

impl Queue {
    /// A stream, on which an earlier owner's work may still be queued.
    pub fn new(context: &'static Context) -> Result<Self> {
        Self::owned(context, false)
    }

    /// The same, for a moment's work. Such streams take turns among themselves, so that one read after another meets
    /// the same few, which the driver has spread over the card's queues.
    pub fn brief(context: &'static Context) -> Result<Self> {
        Self::owned(context, true)
    }

    fn owned(context: &'static Context, is_brief: bool) -> Result<Self> {
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let handle = context.spare_streams[usize::from(is_brief)].take_or_make(|handle| {
            // SAFETY: the call writes only to `handle`.
            context.call("create a stream", || unsafe { sys::cuStreamCreate(handle, flags) })
        })?;
        let mut queue = Self::from_handle(context, handle.0, true);
        queue.is_brief = is_brief;
        Ok(queue)
    }

    /// # Safety
    ///
    /// `handle` must be a stream of `context` for as long as the result is used.
    pub unsafe fn borrowed(context: &'static Context, handle: u64) -> Self {
        Self::from_handle(context, handle as sys::CUstream, false)
    }

    fn from_handle(context: &'static Context, handle: sys::CUstream, is_owned: bool) -> Self {
        let id = QUEUES_MADE.fetch_add(1, Ordering::Relaxed);
        Self {
            context,
            id,
            is_owned,
            is_brief: false,
            is_lent: false.into(),
            handle: Handle(handle),
            clock: Arc::default(),
        }
    }

    /// The `CUstream`, on which the caller may then queue work of its own.
    pub fn lend(&self) -> u64 {
        self.is_lent.store(self.is_owned, Ordering::Relaxed);
        self.handle.0 as u64
    }

    /// Whether it is Plinth's stream, and may have a caller's work too.
    pub fn is_lent(&self) -> bool {
        self.is_lent.load(Ordering::Relaxed)
    }

    pub fn synchronize(&self) -> Result<()> {
        let now = self.clock.tick();
        // SAFETY: the stream is alive.
        self.context.call("finish a stream's work", || unsafe { sys::cuStreamSynchronize(self.handle.0) })?;
        self.clock.reach(now);
        Ok(())
    }

    /// An event that completes with the work queued so far.
    pub fn record(&self) -> Result<Event> {
        Event::record(self, false)
    }

    /// The same, for [`Event::since`]. Such an event is slower to record.
    pub fn record_time(&self) -> Result<Event> {
        Event::record(self, true)
    }

    /// Makes later work on this stream wait for `event`. Many buffers share one, and threads take turns in the driver,
    /// so it is told only of a wait that is new.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.queue_id == self.id || event.last_waiter.load(Ordering::Acquire) == self.id || event.is_done() {
            return Ok(());
        }
        // SAFETY: the event and the stream are alive.
        let wait = || unsafe { sys::cuStreamWaitEvent(self.handle.0, event.handle.0, 0) };
        self.context.call("order two streams", wait)?;
        event.last_waiter.store(self.id, Ordering::Release);
        Ok(())
    }

    /// # Safety
    ///
    /// `event` must be a `CUevent`.
    pub unsafe fn wait_for_foreign(&self, event: u64) -> Result<()> {
        // SAFETY: the stream is alive, and the caller vouches for the event.
        self.context.call("wait for an event", || unsafe { sys::cuStreamWaitEvent(self.handle.0, event as _, 0) })
    }

    /// # Safety
    ///
    /// `Args` must be the kernel's one parameter, and the memory that it names must outlive the launch.
    pub unsafe fn launch<Args>(&self, function: Function, blocks: u32, args: &Args) -> Result<()> {
        let mut parameters = [ptr::from_ref(args).cast_mut().cast::<c_void>()];
        let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the driver copies `args` before it returns, and the caller vouches for the rest.
        self.context.call("launch a kernel", || unsafe {
            sys::cuLaunchKernel(
                function.handle.0,
                blocks,
                1,
                1,
                function.threads,
                1,
                1,
                0,
                self.handle.0,
                parameters,
                extra,
            )
        })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.is_owned {
            self.context.spare_streams[usize::from(self.is_brief)].keep(self.handle);
        }
    }
}
