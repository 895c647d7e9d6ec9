//! Bytes in a device's memory.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut, Range};

use super::Device;
use super::allocation::Region;
use crate::Result;
use crate::error::error;

/// Bytes in a device's memory. Clones and slices share them, and they are freed when the last of those is gone and
/// the last queued use is over.
#[derive(Clone)]
pub struct Buffer {
    pub(super) region: Region,
    pub(super) device: Device,
}

impl Buffer {
    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.region.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first byte's address: a device pointer on a GPU, a host pointer on the CPU.
    pub fn address(&self) -> u64 {
        self.region.address
    }

    /// The device that holds the bytes.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Some of the bytes, not copied.
    pub fn slice(&self, bytes: Range<u64>) -> Result<Self> {
        Ok(Self { region: self.region.slice(bytes)?, device: self.device.clone() })
    }

    /// The bytes that some buffers keep alive, which are those of all the allocations that they lie in.
    pub(crate) fn retained_bytes<'a>(buffers: impl Iterator<Item = &'a Self>) -> u64 {
        Region::one_of_each_allocation(buffers.map(|buffer| &buffer.region)).iter().map(Region::allocation_len).sum()
    }

    /// Makes host bytes a buffer of the CPU device, without a copy. Nothing else may share them.
    pub(crate) fn adopt(device: &Device, mut bytes: arrow_buffer::MutableBuffer) -> Result<Self> {
        assert!(!device.is_gpu());
        // SAFETY: `bytes` is the only owner of its allocation, which does not move with it.
        let region = unsafe { device.charge_cpu(bytes.len() as u64, || Ok((bytes.as_mut_ptr() as u64, bytes)))? };
        Ok(Self { region, device: device.clone() })
    }

    /// The bytes of a buffer on the CPU device.
    pub(crate) fn cpu_bytes(&self) -> Result<impl Deref<Target = [u8]>> {
        self.check_on(None)?;
        // SAFETY: the CPU device's memory is the host's.
        unsafe { self.region.read() }
    }

    /// The same, for writing.
    pub(crate) fn cpu_bytes_mut(&self) -> Result<impl DerefMut<Target = [u8]>> {
        self.check_on(None)?;
        // SAFETY: the CPU device's memory is the host's, and is writable.
        unsafe { self.region.write() }
    }

    /// A copy of the values in a buffer on the CPU device.
    pub(crate) fn cpu_values<T: bytemuck::Pod>(&self) -> Result<Vec<T>> {
        let mut values = super::zeroed_vec(self.len() / size_of::<T>() as u64)?;
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&self.cpu_bytes()?);
        Ok(values)
    }

    /// Checks that `device`, or the CPU if there is none, can use the buffer.
    pub(crate) fn check_on(&self, device: Option<&Device>) -> Result<()> {
        let (here, wanted) = (self.device.choice(), device.map_or(super::DeviceChoice::Cpu, Device::choice));
        if here != wanted {
            return Err(error!(InvalidArgument, "the buffer is on {here}, and the stream is on {wanted}"));
        }
        Ok(())
    }
}

impl Debug for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Buffer({} bytes at {:#x} on {})", self.len(), self.address(), self.device.choice())
    }
}
