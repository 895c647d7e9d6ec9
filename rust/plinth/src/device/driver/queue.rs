//! CUDA streams.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::driver::sys::{self, CUstream_flags};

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
    is_spare: bool,
    pub(super) handle: Handle<sys::CUstream_st>,
    /// Ticks before and after each event is recorded.
    pub(super) clock: AtomicU64,
}

impl Queue {
    pub fn new(context: &'static Context) -> Result<Self> {
        let mut handle = ptr::null_mut();
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the call writes only to `handle`.
        context.call("create a stream", || unsafe { sys::cuStreamCreate(&mut handle, flags) })?;
        Ok(Self::from_handle(context, handle, true))
    }

    /// A stream for a moment's work, which is kept for the next such use. Earlier work may still be queued on it.
    pub fn spare(context: &'static Context) -> Result<Self> {
        let kept = context.spare_streams.lock().pop();
        let mut queue = kept.map_or_else(|| Self::new(context), |kept| Ok(Self::from_handle(context, kept.0, true)))?;
        queue.is_spare = true;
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
        Self { context, id, is_owned, is_spare: false, handle: Handle(handle), clock: AtomicU64::new(0) }
    }

    pub fn raw_handle(&self) -> u64 {
        self.handle.0 as u64
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.call("finish a stream's work", || unsafe { sys::cuStreamSynchronize(self.handle.0) })
    }

    /// An event that completes with the work queued so far.
    pub fn record(&self) -> Result<Event> {
        Event::record(self, false)
    }

    /// The same, for [`Event::since`]. Such an event is slower to record.
    pub fn record_time(&self) -> Result<Event> {
        Event::record(self, true)
    }

    /// Makes later work on this stream wait for `event`.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.queue_id == self.id {
            return Ok(());
        }
        // SAFETY: the event and the stream are alive.
        self.context.call("order two streams", || unsafe { sys::cuStreamWaitEvent(self.handle.0, event.handle.0, 0) })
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
        if self.is_spare {
            self.context.spare_streams.lock().push(self.handle);
        } else if self.is_owned {
            // SAFETY: nothing else holds the handle. The driver lets queued work finish.
            let _ = self.context.call("destroy a stream", || unsafe { sys::cuStreamDestroy_v2(self.handle.0) });
        }
    }
}
