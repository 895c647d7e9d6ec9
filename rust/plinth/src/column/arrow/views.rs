//! Arrow's string views, as offsets and bytes. A view is four numbers of 32 bits:
//!
//! ```text
//! short = its length, and then up to 12 bytes
//! long  = its length, its first 4 bytes, its buffer, its start in that
//! ```

use std::array;

use super::zeroed;
use crate::error::error;
use crate::{Buffer, Offsets, Result, Stream};

const LONGEST_INLINE: usize = 12;

/// The strings of some views, end to end on a device. A row that is not wanted, such as a null, is empty.
pub(super) fn upload(
    stream: &Stream,
    views: &[u8],
    data: &[&[u8]],
    is_wanted: impl Fn(usize) -> bool,
) -> Result<(Offsets, Buffer)> {
    let views = views.as_chunks().0;
    let strings = || {
        views.iter().enumerate().map(|(row, view)| {
            let string = if is_wanted(row) { string_of(view, data) } else { Some(&[][..]) };
            string.ok_or_else(|| error!(InvalidArgument, "the view of row {row} is outside its buffers"))
        })
    };
    let total = strings().try_fold(0usize, |total, string| string.map(|it| total.saturating_add(it.len())))?;
    let is_wide = Offsets::must_be_wide(total as u64);
    let width = Offsets::bytes_each(is_wide) as usize;
    let (mut offsets, mut bytes) = (zeroed((views.len() + 1) * width)?, zeroed(total)?);
    bytes.clear();
    for (string, end) in strings().zip(offsets[width..].chunks_mut(width)) {
        bytes.extend_from_slice(string?);
        end.copy_from_slice(&bytes.len().to_le_bytes()[..width]);
    }
    Ok((Offsets::of_width(stream.buffer_from(&offsets)?, is_wide), stream.buffer_from(&bytes)?))
}

fn string_of<'a>(view: &'a [u8; 16], data: &[&'a [u8]]) -> Option<&'a [u8]> {
    let [len, _, buffer, start] = array::from_fn(|at| u32::from_le_bytes(view.as_chunks().0[at]) as usize);
    if len <= LONGEST_INLINE { Some(&view[4..4 + len]) } else { data.get(buffer)?.get(start..start + len) }
}
