//! Where a device's buffers come from.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::allocation::{Access, Marks, Region};
use super::driver::{Context, Pool, Queue};
use super::meter::Meter;
use crate::Result;
use crate::error::error;

/// A pool grows by steps of tens of megabytes anyway.
const LEAST_GROWTH: u64 = 64 << 20;

/// A vector of zeros. Where `vec!` would end the process for want of memory, this is an error.
pub(crate) fn zeroed_vec<T: bytemuck::Zeroable>(count: u64) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>() as u64);
    bytemuck::try_zeroed_vec(count as usize)
        .map_err(|()| error!(OutOfMemory, "could not allocate {bytes} bytes of host memory"))
}

/// Zeroed pageable memory, aligned for any value, and its owner.
pub(super) fn allocate_pageable(len: u64) -> Result<(u64, impl Send + Sync + 'static)> {
    let mut words = zeroed_vec::<u128>(len.div_ceil(16))?;
    Ok((words.as_mut_ptr() as u64, words))
}

/// The memory of one GPU.
pub(super) struct GpuMemory {
    /// None in checking mode, where every buffer has an allocation of its own.
    pool: Option<Pool>,
    /// Frees what no stream of Plinth's used last: a caller's stream may be gone by then.
    free_queue: Arc<Queue>,
    meter: Arc<Meter>,
    /// The largest block that the pool has been grown by.
    grown: AtomicU64,
}

impl GpuMemory {
    pub fn new(context: &'static Context, meter: Arc<Meter>, checking: bool) -> Result<Arc<Self>> {
        let pool = (!checking).then(|| Pool::new(context, meter.limit)).transpose()?;
        Ok(Arc::new(Self { pool, free_queue: Arc::new(Queue::new(context)?), meter, grown: AtomicU64::new(0) }))
    }

    /// Has the pool hold one block of `len` bytes, from which a task's buffers are then cut. A pool that grew a buffer
    /// at a time must often map its memory anew to fit the next, which stops every thread in the driver for
    /// milliseconds. This is only an attempt.
    pub fn grow(&self, len: u64) {
        let Some(pool) = &self.pool else { return };
        if len < LEAST_GROWTH || self.grown.load(Ordering::Relaxed) >= len {
            return;
        }
        // Some room to spare keeps slightly larger tasks from doing this again.
        let len = (len + len / 8).min(self.meter.limit);
        self.grown.fetch_max(len, Ordering::Relaxed);
        // SAFETY: nothing uses the block.
        let _ = pool.allocate(&self.free_queue, len).and_then(|block| unsafe { pool.free(&self.free_queue, block) });
    }

    /// Memory for use on `queue`. The caller must mark it as written there, since the allocation is queued work too.
    pub fn allocate(self: &Arc<Self>, queue: &Queue, len: u64, account: Option<u64>) -> Result<Region> {
        if len == 0 {
            // SAFETY: there are no bytes.
            return Ok(unsafe { Region::owned_by(0, 0, ()) });
        }
        let (address, charge) = self.meter.charge(len, account, || match &self.pool {
            Some(pool) => pool.allocate(queue, len),
            None => queue.context.allocate_exact(len),
        })?;
        let memory = self.clone();
        let release = move |marks| {
            // SAFETY: this runs once, with every mark. It fails only on a lost device, whose memory is gone anyway.
            let _ = unsafe { memory.free(address, &marks) };
            drop(charge);
        };
        // SAFETY: only `release` frees the memory.
        Ok(unsafe { Region::new(address, len, release) })
    }

    /// # Safety
    ///
    /// `address` must be a live allocation of this memory, and `marks` must cover its every use.
    unsafe fn free(&self, address: u64, marks: &Marks) -> Result<()> {
        let Some(pool) = &self.pool else {
            marks.wait(Access::Write)?;
            // SAFETY: every use is over.
            return unsafe { self.free_queue.context.free_exact(address) };
        };
        // The stream that used the memory last can have it again at once.
        let queue = marks.last_queue().filter(|queue| queue.is_owned).unwrap_or_else(|| self.free_queue.clone());
        marks.order(&queue, Access::Write)?;
        // SAFETY: the stream is now ordered after every use.
        unsafe { pool.free(&queue, address) }
    }
}
