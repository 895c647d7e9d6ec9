//! Allocating a buffer for each of many columns.
//!
//! The driver takes longer to allocate a small column than the kernels take to decode it, so those of a wide table
//! share allocations. A column that is kept then keeps its neighbours' memory too, so others do not.

use crate::device::Work;
use crate::{Buffer, Result};

/// Fewer buffers than this are each allocated alone.
const LEAST_SHARING: usize = 16;
const LARGEST_SHARER: u64 = 4 << 20;
const LARGEST_SHARED: u64 = 32 << 20;
/// As the driver's own.
const ALIGNMENT: u64 = 256;

#[derive(Clone, Copy)]
pub(super) enum Content {
    Zeros,
    Unspecified,
}

/// A buffer for each (name, bytes), with its name, in any order.
pub(super) fn allocate(
    work: &mut Work<'_>,
    mut wanted: Vec<(usize, u64)>,
    content: Content,
) -> Result<Vec<(usize, Buffer)>> {
    wanted.sort_by_key(|&(_, bytes)| bytes > LARGEST_SHARER);
    let is_sharing = wanted.partition_point(|&(_, bytes)| bytes <= LARGEST_SHARER) >= LEAST_SHARING;
    let (mut buffers, mut rest) = (Vec::with_capacity(wanted.len()), wanted.as_slice());
    while let Some(&(first, bytes)) = rest.first() {
        let mut places = vec![(first, 0..bytes)];
        let mut end = bytes;
        for &(name, bytes) in rest[1..].iter().take_while(|(_, bytes)| is_sharing && *bytes <= LARGEST_SHARER) {
            let start = end.next_multiple_of(ALIGNMENT);
            if start + bytes > LARGEST_SHARED {
                break;
            }
            end = start + bytes;
            places.push((name, start..end));
        }
        rest = &rest[places.len()..];
        let whole = match content {
            Content::Zeros => work.zeroed::<u8>(end)?.0,
            Content::Unspecified => work.allocate(end)?,
        };
        for (name, place) in places {
            buffers.push((name, whole.slice(place)?));
        }
    }
    Ok(buffers)
}
