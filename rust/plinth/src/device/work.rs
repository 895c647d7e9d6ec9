//! One submission to a GPU: the only way to launch a kernel, and the only way to get an address for one.

use std::mem;
use std::sync::Arc;

use bytemuck::NoUninit;

use super::allocation::{Access, Mark, Region};
use super::driver::{Queue, Route};
use super::open::Gpu;
use super::{Buffer, Input, Kernel, Output, Stream};
use crate::Result;
use crate::error::error;

const WARP_SIZE: u64 = 32;

/// Work that is being queued on a stream. See [`Stream::submit`].
///
/// Naming a buffer makes the stream wait for conflicting work elsewhere, and keeps the buffer alive until this work is
/// over. A span is good only for the `Work` that gave it: one that sits in a table needs its buffer named again.
pub(crate) struct Work<'a> {
    stream: &'a Stream,
    gpu: &'a Gpu,
    queue: &'a Arc<Queue>,
    touched: Vec<(Region, Access)>,
}

impl<'a> Work<'a> {
    pub(super) fn new(stream: &'a Stream, gpu: &'a Gpu, queue: &'a Arc<Queue>) -> Self {
        Self { stream, gpu, queue, touched: Vec::new() }
    }

    /// Queues a part of this work, whose own buffers are let go when it ends. It may use this work's spans.
    pub fn scope<T>(&mut self, build: impl FnOnce(&mut Work<'_>) -> Result<T>) -> Result<T> {
        self.stream.submit(build)
    }

    /// A buffer of unspecified content.
    pub fn allocate(&mut self, len: u64) -> Result<Buffer> {
        let region = self.gpu.memory.allocate(self.queue, len, self.stream.device().account)?;
        self.touched.push((region.clone(), Access::Write));
        Ok(Buffer { region, device: self.stream.device().clone() })
    }

    /// A buffer of `count` values of unspecified content, and its span.
    pub fn array<T>(&mut self, count: u64) -> Result<(Buffer, Output<T>)> {
        let buffer = self.allocate(count.saturating_mul(size_of::<T>() as u64))?;
        let span = Output::over(&buffer.region);
        Ok((buffer, span))
    }

    /// A buffer of `count` zeroed values, and its span.
    pub fn zeroed<T>(&mut self, count: u64) -> Result<(Buffer, Output<T>)> {
        let (buffer, span) = self.array(count)?;
        if !buffer.is_empty() {
            // SAFETY: the buffer is device memory, and is touched.
            unsafe { self.queue.zero(buffer.address(), buffer.len())? };
        }
        Ok((buffer, span))
    }

    /// A copy on the device of a table for this work's kernels.
    pub fn table<T: NoUninit>(&mut self, table: &[T]) -> Result<Input<T>> {
        self.input(&self.stream.upload_table(table)?)
    }

    /// Names a buffer that kernels read.
    pub fn input<T>(&mut self, buffer: &Buffer) -> Result<Input<T>> {
        self.name(buffer, Access::Read).map(|()| Input::over(&buffer.region))
    }

    /// The same for one that may be missing, whose span is then empty.
    pub fn optional_input<T>(&mut self, buffer: Option<&Buffer>) -> Result<Input<T>> {
        buffer.map_or(Ok(Input::EMPTY), |buffer| self.input(buffer))
    }

    /// Names a buffer that kernels write, and may read.
    pub fn output<T>(&mut self, buffer: &Buffer) -> Result<Output<T>> {
        self.name(buffer, Access::Write).map(|()| Output::over(&buffer.region))
    }

    /// The same for one that may be missing, whose span is then empty.
    pub fn optional_output<T>(&mut self, buffer: Option<&Buffer>) -> Result<Output<T>> {
        buffer.map_or(Ok(Output::EMPTY), |buffer| self.output(buffer))
    }

    /// Launches `blocks` blocks, which may be none.
    pub fn launch<Args>(&mut self, kernel: &Kernel<Args>, blocks: u64, args: Args) -> Result<()> {
        if blocks == 0 {
            return Ok(());
        }
        let blocks =
            i32::try_from(blocks).map_err(|_| error!(Unsupported, "{blocks} blocks are too many to launch"))?;
        // SAFETY: `Args` is the kernel's parameter, and its spans come from buffers that this work keeps alive.
        unsafe { self.queue.launch(kernel.load(self.gpu.context)?, blocks as u32, &args) }
    }

    /// Launches enough blocks to give each of `warps` jobs a warp.
    pub fn launch_warps<Args>(&mut self, kernel: &Kernel<Args>, warps: u64, args: Args) -> Result<()> {
        self.launch(kernel, warps.div_ceil(u64::from(kernel.threads) / WARP_SIZE), args)
    }

    /// How many of a kernel's blocks fill the card.
    pub fn resident_blocks<Args>(&self, kernel: &Kernel<Args>) -> Result<u64> {
        Ok(kernel.load(self.gpu.context)?.resident_blocks)
    }

    /// Whether every buffer is to have an allocation of its own.
    pub(super) fn is_checking(&self) -> bool {
        self.gpu.memory.is_checking()
    }

    /// # Safety
    ///
    /// The two must have one length, and lie where `route` says.
    pub(super) unsafe fn copy(&mut self, route: Route, from: &Region, to: &Region) -> Result<()> {
        self.touch(from, Access::Read)?;
        self.touch(to, Access::Write)?;
        // SAFETY: both are touched, and the caller vouches for the rest.
        unsafe { self.queue.copy(route, from.address, to.address, from.len) }
    }

    fn name(&mut self, buffer: &Buffer, access: Access) -> Result<()> {
        buffer.check_on(Some(self.stream.device()))?;
        self.touch(&buffer.region, access)
    }

    pub(super) fn touch(&mut self, region: &Region, access: Access) -> Result<()> {
        // Thousands of a file's chunks may be slices of one allocation.
        if self.touched.last().is_some_and(|(last, how)| *how == access && last.shares_allocation(region)) {
            return Ok(());
        }
        self.touched.push((region.clone(), access));
        region.marks().order(self.queue, access)
    }

    /// Leaves the end of this work as a mark on every buffer that it touched.
    pub(super) fn mark_buffers(&mut self) -> Result<()> {
        let touched = mem::take(&mut self.touched);
        if touched.is_empty() {
            return Ok(());
        }
        // With no event to wait for later, only waiting now keeps the buffers safe.
        let event = Arc::new(self.queue.record().or_else(|error| self.queue.synchronize().and(Err(error)))?);
        for (region, access) in touched {
            region.mark(Mark { event: event.clone(), queue: Arc::downgrade(self.queue), access });
        }
        Ok(())
    }
}

impl Drop for Work<'_> {
    fn drop(&mut self) {
        // A panic may have come between a launch and its marks.
        let _ = self.mark_buffers();
    }
}
