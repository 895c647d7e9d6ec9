//! Streams, on which all work is ordered.

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::allocation::{Access, Region};
use super::driver::Queue;
use super::memory::allocate_pageable;
use super::{Buffer, Device, Reservation, Work};
use crate::Result;
use crate::error::error;

/// CUDA's names for the default stream, which Plinth never touches, are the handles up to this one.
const LAST_DEFAULT_STREAM: u64 = 2;

/// A device's queue of work. On the CPU each call does its work before it returns. Clones share the stream, and any
/// thread may use it.
#[derive(Clone)]
pub struct Stream {
    pub(super) queue: Option<Arc<Queue>>,
    device: Device,
}

impl Device {
    /// Makes a stream.
    pub fn new_stream(&self) -> Result<Stream> {
        self.check_alive()?;
        let queue = self.gpu().map(|gpu| Queue::new(gpu.context)).transpose()?;
        Ok(Stream { queue: queue.map(Arc::new), device: self.clone() })
    }

    /// Uses the caller's `CUstream` or `cudaStream_t`. It may not be a default stream.
    ///
    /// # Safety
    ///
    /// `handle` must be a stream of this GPU's primary context. It must outlive the result, its clones, and the readers
    /// and pending results made from them. Buffers may outlive it.
    pub unsafe fn wrap_stream(&self, handle: u64) -> Result<Stream> {
        self.check_alive()?;
        let gpu = self.gpu().ok_or_else(|| error!(InvalidArgument, "the CPU has no CUDA streams to wrap"))?;
        if handle <= LAST_DEFAULT_STREAM {
            return Err(error!(InvalidArgument, "a default CUDA stream cannot be wrapped"));
        }
        // SAFETY: the caller vouches for it.
        Ok(Stream { queue: Some(Arc::new(unsafe { Queue::borrowed(gpu.context, handle) })), device: self.clone() })
    }
}

impl Stream {
    /// The device that does the work.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The `CUstream`, for ordering the caller's own kernels with Plinth's. The CPU has none.
    pub fn cuda_handle(&self) -> Option<u64> {
        self.queue.as_deref().map(Queue::lend)
    }

    /// Waits for all the work queued so far.
    pub fn synchronize(&self) -> Result<()> {
        self.queue.as_deref().map_or(Ok(()), Queue::synchronize)
    }

    /// Runs `queue_work`, waits for what it queued here, and gives the time that took on the device.
    pub fn time<T>(&self, queue_work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
        let Some(queue) = &self.queue else {
            let start = Instant::now();
            return Ok((queue_work()?, start.elapsed()));
        };
        let start = queue.record_time()?;
        Ok((queue_work()?, queue.record_time()?.since(&start)?))
    }

    /// Device memory of unspecified content, aligned for any value.
    pub fn allocate(&self, len: u64) -> Result<Buffer> {
        if self.device.is_gpu() {
            return self.submit(|work| work.allocate(len));
        }
        // SAFETY: the owner holds `len` bytes.
        let region = unsafe { self.device.charge_cpu(len, || allocate_pageable(len))? };
        Ok(Buffer { region, device: self.device.clone() })
    }

    /// Device memory that is all zeros.
    pub(crate) fn zeroed(&self, len: u64) -> Result<Buffer> {
        match self.device.is_gpu() {
            true => Ok(self.submit(|work| work.zeroed::<u8>(len))?.0),
            // The CPU's memory starts so.
            false => self.allocate(len),
        }
    }

    /// Uses device memory that the caller already has; on the CPU that is host memory. Plinth's uses of it come after
    /// the work queued here so far. `owner` is dropped when Plinth is done with it, or if this fails.
    ///
    /// # Safety
    ///
    /// `len` bytes at `address` must stay valid until then. The caller must order its own later uses with Plinth's.
    pub unsafe fn wrap(&self, address: u64, len: u64, owner: impl Send + Sync + 'static) -> Result<Buffer> {
        if len > 0 && !self.may_hold(address, len)? {
            let device = self.device.choice();
            return Err(error!(InvalidArgument, "{len} bytes at {address:#x} are not in one allocation on {device}"));
        }
        // SAFETY: the caller vouches for it.
        let region = unsafe { Region::owned_by(address, len, owner) };
        if self.device.is_gpu() {
            self.submit(|work| work.touch(&region, Access::Write))?;
        }
        Ok(Buffer { region, device: self.device.clone() })
    }

    /// False where the bytes are known not to be this device's memory.
    fn may_hold(&self, address: u64, len: u64) -> Result<bool> {
        let Some(end) = address.checked_add(len).filter(|_| address != 0) else { return Ok(false) };
        let Some(gpu) = self.device.gpu() else { return Ok(true) };
        Ok(gpu.context.allocation_around(address)?.is_some_and(|allocation| end <= allocation.end))
    }

    /// The same stream, but it and its forks allocate from a reservation.
    pub(crate) fn drawing_on(&self, reservation: &Reservation) -> Self {
        let mut stream = self.clone();
        stream.device.account = Some(reservation.id);
        stream
    }

    /// Another stream, whose work comes after the work queued here so far.
    pub(crate) fn fork(&self) -> Result<Self> {
        let Some(parent) = &self.queue else { return Ok(self.clone()) };
        let child = Queue::brief(parent.context)?;
        child.wait_for(&parent.record()?)?;
        Ok(Self { queue: Some(Arc::new(child)), device: self.device.clone() })
    }

    /// Queues work on a GPU. The buffers that it names are marked as in use until all of it is over.
    pub(crate) fn submit<T>(&self, build: impl FnOnce(&mut Work<'_>) -> Result<T>) -> Result<T> {
        self.device.check_alive()?;
        let (Some(gpu), Some(queue)) = (self.device.gpu(), &self.queue) else {
            return Err(error!(Internal, "GPU work was queued on the CPU"));
        };
        let mut work = Work::new(self, gpu, queue);
        let built = build(&mut work);
        let marked = work.mark_buffers();
        built.and_then(|built| marked.map(|()| built))
    }
}

impl Buffer {
    /// A stream for a call that is given none. Its work also follows any kernels of the caller's own that are queued on
    /// the stream that last used the buffer.
    pub(crate) fn stream_after_last_use(&self) -> Result<Stream> {
        match self.region.marks().last_queue() {
            Some(queue) if queue.is_owned => Ok(Stream { queue: Some(queue), device: self.device.clone() }),
            // Another thread may destroy a wrapped stream at any time, so its handle must not be used.
            Some(queue) => queue.context.synchronize().and_then(|()| self.device.new_stream()),
            None => self.device.new_stream(),
        }
    }
}

impl Debug for Stream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stream({})", self.device.choice())
    }
}
