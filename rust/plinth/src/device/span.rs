//! Bounded views of device memory, as kernels take them. `kernels/common/span.cuh` is their other half.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{NoUninit, Zeroable};

use super::allocation::Region;

/// The address and count of values on a device. It is aligned for `T`, and only a [`Work`](super::Work) makes one.
#[repr(C)]
pub(crate) struct Span<T, const WRITABLE: bool> {
    address: u64,
    count: u64,
    values: PhantomData<fn() -> T>,
}

/// Values that a kernel reads.
pub(crate) type Input<T> = Span<T, false>;
/// Values that a kernel writes, and may read.
pub(crate) type Output<T> = Span<T, true>;
/// Untrusted bytes at any address, which a kernel reads through its bounded cursor.
pub(crate) type Bytes = Input<u8>;

impl<T, const WRITABLE: bool> Span<T, WRITABLE> {
    /// A span of no values.
    pub const EMPTY: Self = Self { address: 0, count: 0, values: PhantomData };

    pub(super) fn over(region: &Region) -> Self {
        assert!(region.len == 0 || region.address.is_multiple_of(align_of::<T>() as u64), "misaligned span");
        Self { address: region.address, count: region.len / size_of::<T>() as u64, values: PhantomData }
    }

    pub fn len(self) -> u64 {
        self.count
    }

    /// Some of the values. The range must be inside the span.
    pub fn slice(self, range: Range<u64>) -> Self {
        assert!(range.start <= range.end && range.end <= self.count, "slice outside its span");
        Self { address: self.address + range.start * size_of::<T>() as u64, count: range.end - range.start, ..self }
    }

    /// Takes the first `count` values off this span.
    pub fn take(&mut self, count: u64) -> Self {
        let taken = self.slice(0..count);
        *self = self.slice(count..self.count);
        taken
    }

    /// The same values, for reading only.
    pub fn read_only(self) -> Input<T> {
        Span { address: self.address, count: self.count, values: PhantomData }
    }
}

impl<T, const WRITABLE: bool> Clone for Span<T, WRITABLE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const WRITABLE: bool> Copy for Span<T, WRITABLE> {}

// SAFETY: a span is two integers with no padding.
unsafe impl<T: 'static, const WRITABLE: bool> NoUninit for Span<T, WRITABLE> {}
// SAFETY: zeros are the empty span.
unsafe impl<T, const WRITABLE: bool> Zeroable for Span<T, WRITABLE> {}
