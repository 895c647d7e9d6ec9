//! Where a device's buffers come from.

use std::sync::Arc;

use super::allocation::{Access, Mark, Marks, Region};
use super::arena::Arena;
use super::driver::{Context, Queue};
use super::meter::Meter;
use crate::Result;
use crate::error::error;

/// The arena does not grow ahead of need for fewer bytes than this.
const LEAST_EXPECTED: u64 = 64 << 20;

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
    context: &'static Context,
    /// None in checking mode, where every buffer has an allocation of its own.
    arena: Option<Arena>,
    meter: Arc<Meter>,
}

impl GpuMemory {
    pub fn new(context: &'static Context, meter: Arc<Meter>, checking: bool) -> Arc<Self> {
        Arc::new(Self { context, arena: (!checking).then(|| Arena::new(context, meter.clone())), meter })
    }

    pub fn is_checking(&self) -> bool {
        self.arena.is_none()
    }

    /// Makes ready for many buffers that come to about `len` bytes.
    pub fn expect(&self, len: u64) {
        self.arena.iter().filter(|_| len >= LEAST_EXPECTED).for_each(|arena| arena.expect(len));
    }

    pub fn trim(&self) {
        self.arena.iter().for_each(Arena::trim);
    }

    /// Memory for use on `queue`. The caller must mark it as written there, since earlier work there may still use it.
    pub fn allocate(self: &Arc<Self>, queue: &Queue, len: u64, account: Option<u64>) -> Result<Region> {
        if len == 0 {
            // SAFETY: there are no bytes, so dropping it need not wait for the work that names it.
            return Ok(unsafe { Region::new(0, 0, drop) });
        }
        let (address, charge) = self.meter.charge(len, account, || match &self.arena {
            Some(arena) => arena.allocate(queue, len),
            None => self.context.allocate(len),
        })?;
        let memory = self.clone();
        let release = move |marks| {
            // SAFETY: this runs once, with every mark. It fails only on a lost device, whose memory is gone anyway.
            let _ = unsafe { memory.free(address, len, marks) };
            drop(charge);
        };
        // SAFETY: only `release` frees the memory.
        Ok(unsafe { Region::new(address, len, release) })
    }

    /// # Safety
    ///
    /// The bytes must be a live allocation of this memory, and `marks` must cover Plinth's every use of them.
    unsafe fn free(&self, address: u64, len: u64, mut marks: Marks) -> Result<()> {
        // The caller's own kernels leave no marks, so the memory waits for all that is queued on their stream.
        if let Some(queue) = marks.last_queue().filter(|queue| queue.is_lent()) {
            marks.add(Mark { event: Arc::new(queue.record()?), queue: Arc::downgrade(&queue), access: Access::Write });
        }
        let Some(arena) = &self.arena else {
            marks.wait(Access::Write)?;
            // SAFETY: every use is over.
            return unsafe { self.context.free(address) };
        };
        arena.free(address, len, marks);
        Ok(())
    }
}
