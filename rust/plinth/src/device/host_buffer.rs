//! Bytes in the host's memory.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut, Range};

use super::allocation::{Access, Region};
use super::mapping::Mapping;
use crate::Result;
use crate::error::error;

/// Bytes in the host's memory. Clones and slices share them, and queued copies keep them alive.
#[derive(Clone)]
pub struct HostBuffer {
    pub(super) region: Region,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Kind {
    Pinned,
    Pageable,
    ReadOnly,
}

impl HostBuffer {
    /// Uses the caller's memory. `owner` is dropped when Plinth is done with it.
    ///
    /// # Safety
    ///
    /// `len` bytes at `address` must stay valid until then, and nothing else may use them during a call that does.
    pub unsafe fn wrap(address: *mut u8, len: u64, owner: impl Send + Sync + 'static) -> Self {
        // SAFETY: the caller vouches for it.
        Self { region: unsafe { Region::owned_by(address as u64, len, owner) }, kind: Kind::Pageable }
    }

    /// As [`Self::wrap`], for memory that Plinth must not write to, such as a mapped file.
    ///
    /// # Safety
    ///
    /// As for [`Self::wrap`], except that others may read the bytes at any time.
    pub unsafe fn wrap_read_only(address: *const u8, len: u64, owner: impl Send + Sync + 'static) -> Self {
        // SAFETY: the caller vouches for it.
        Self { region: unsafe { Region::owned_by(address as u64, len, owner) }, kind: Kind::ReadOnly }
    }

    pub(super) fn pinned(region: Region) -> Self {
        Self { region, kind: Kind::Pinned }
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.region.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first byte's address. Use through it does not wait for queued copies, as [`Self::bytes`] does.
    pub fn address(&self) -> u64 {
        self.region.address
    }

    /// Whether a GPU copies to and from it directly, without blocking the caller.
    pub fn is_pinned(&self) -> bool {
        self.kind == Kind::Pinned
    }

    /// Whether Plinth must not write to it.
    pub fn is_read_only(&self) -> bool {
        self.kind == Kind::ReadOnly
    }

    /// Waits for the queued copies to and from it, so that its bytes may be used through [`Self::address`].
    pub fn wait(&self) -> Result<()> {
        self.region.marks().wait(Access::Write)
    }

    /// A guard that keeps the address from being unmapped, for a language whose views of memory cannot be revoked.
    /// Unlike a clone, it lets the pool lend pinned memory again.
    pub fn keep_mapped(&self) -> impl Send + Sync + use<> {
        self.region.mapping().ok_or_else(|| self.clone())
    }

    /// The same, but no other owner ever gets the memory, so the bytes stay as they are. Unlike a clone, it takes
    /// nothing from the pool: once the last buffer is gone, what
    /// [`Device::allocate_host`](crate::Device::allocate_host) pinned becomes ordinary memory.
    pub fn keep_contents(&self) -> impl Send + Sync + use<> {
        self.region.mapping().map(Mapping::keep_contents).ok_or_else(|| self.clone())
    }

    /// Some of the bytes, not copied.
    pub fn slice(&self, bytes: Range<u64>) -> Result<Self> {
        Ok(Self { region: self.region.slice(bytes)?, kind: self.kind })
    }

    /// Waits for queued copies into the buffer, and borrows its bytes. Writers to any slice of it wait meanwhile.
    pub fn bytes(&self) -> Result<impl Deref<Target = [u8]>> {
        // SAFETY: this is host memory.
        unsafe { self.region.read() }
    }

    /// Waits for all queued copies, and borrows the bytes to change them. Users of any slice of it wait meanwhile.
    pub fn bytes_mut(&self) -> Result<impl DerefMut<Target = [u8]>> {
        self.check_writable()?;
        // SAFETY: this is writable host memory.
        unsafe { self.region.write() }
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        match self.kind {
            Kind::ReadOnly => Err(error!(InvalidArgument, "the host buffer is read-only")),
            Kind::Pinned | Kind::Pageable => Ok(()),
        }
    }
}

impl From<Vec<u8>> for HostBuffer {
    fn from(mut bytes: Vec<u8>) -> Self {
        // SAFETY: the vector is the only owner of its allocation, which does not move with it.
        unsafe { Self::wrap(bytes.as_mut_ptr(), bytes.len() as u64, bytes) }
    }
}

impl Debug for HostBuffer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "HostBuffer({} bytes, {:?})", self.len(), self.kind)
    }
}
