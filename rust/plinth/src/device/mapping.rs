//! The address range of a pinned block, which views of it can keep after the pool has let it go.

use std::ptr;
use std::sync::Arc;

use super::driver::Context;
use crate::Result;
use crate::error::error;

/// Host memory that starts pinned. It is unmapped when the pool and every guard from a `HostBuffer` have let it go.
pub(super) struct Mapping {
    context: &'static Context,
    pub address: u64,
    origin: Origin,
    /// Each guard from [`Self::keep_contents`] holds a share.
    keepers: Arc<()>,
}

enum Origin {
    /// The driver's own memory, which is pinned for as long as it is mapped.
    Driver,
    /// Ordinary pages that are registered with the driver.
    Pages { len: u64 },
}

impl Mapping {
    pub fn from_driver(context: &'static Context, len: u64) -> Result<Self> {
        Ok(Self { context, address: context.allocate_pinned(len)?, origin: Origin::Driver, keepers: Arc::default() })
    }

    /// Memory that [`Self::unpin`] can unpin while it is still mapped. `len` must be a whole number of pages.
    pub fn registered(context: &'static Context, len: u64) -> Result<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the system chooses an address that is not in use.
        let start = unsafe { libc::mmap(ptr::null_mut(), len as usize, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(error!(OutOfMemory, "could not allocate {len} bytes of host memory"));
        }
        let mapping = Self { context, address: start as u64, origin: Origin::Pages { len }, keepers: Arc::default() };
        // SAFETY: the pool unpins every block before it lets it go.
        unsafe { context.register(mapping.address, len) }.map(|()| mapping)
    }

    /// # Safety
    ///
    /// It must be called once, when no copy uses the memory or ever will.
    pub unsafe fn unpin(&self) {
        if let Origin::Pages { .. } = self.origin {
            // SAFETY: the caller vouches for it. This fails only on a lost device.
            let _ = unsafe { self.context.unregister(self.address) };
        }
    }

    /// A guard that keeps the memory mapped, and keeps the pool from lending it again.
    pub fn keep_contents(self: Arc<Self>) -> impl Send + Sync {
        (self.keepers.clone(), self)
    }

    pub fn has_keepers(&self) -> bool {
        Arc::strong_count(&self.keepers) > 1
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: no buffer owns the block, and its copies are over. This fails only on a lost device.
        unsafe {
            match self.origin {
                Origin::Driver => _ = self.context.free_pinned(self.address),
                Origin::Pages { len } => _ = libc::munmap(self.address as *mut _, len as usize),
            }
        }
    }
}
