//! Gather and filter on the host's cores.

use std::ops::Range;

use arrow_buffer::bit_iterator::BitIndexIterator;
use arrow_buffer::bit_util::get_bit;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::{Pick, out_of_range};
use crate::column::View;
use crate::{Buffer, Column, Offsets, Result, Stream};

const NULL_PICK: u64 = u64::MAX;
/// Less than this is not worth another thread's waking.
const LEAST_TASK: usize = 1 << 14;

pub(super) struct Picks {
    stream: Stream,
    /// A `u64` for each.
    rows: Buffer,
}

impl Pick for Picks {
    fn of_indices(stream: &Stream, indices: &Column, rows: u64) -> Result<Self> {
        let held = indices.hold()?;
        let view = held.view();
        Self::new(stream, indices.len(), |picks| {
            for (position, pick) in picks.iter_mut().enumerate() {
                *pick = match view.integer(position).as_i128() {
                    _ if !view.is_valid(position) => NULL_PICK,
                    index if (0..rows.into()).contains(&index) => index as u64,
                    index => return Err(out_of_range(index, position as u64, rows)),
                };
            }
            Ok(())
        })
    }

    fn of_mask(stream: &Stream, mask: &Column) -> Result<Self> {
        let bits = mask.values().expect("a mask is boolean").cpu_bytes()?;
        let is_valid = bit_reader(mask, mask.validity())?;
        let trues = || BitIndexIterator::new(&bits, mask.offset() as usize, mask.len() as usize);
        let kept = || trues().map(|row| row as u64).filter(|&row| is_valid(row));
        Self::new(stream, kept().count() as u64, |picks| fill(picks, kept()))
    }

    fn of_rows(stream: &Stream, rows: &Buffer) -> Result<Self> {
        let rows = rows.cpu_bytes()?;
        let wide = words::<u32>(&rows).iter().map(|&row| if row == u32::MAX { NULL_PICK } else { row.into() });
        Self::new(stream, wide.len() as u64, |picks| fill(picks, wide))
    }

    fn len(&self) -> u64 {
        self.rows.len() / size_of::<u64>() as u64
    }

    fn bits(&self, column: &Column, bitmap: Option<&Buffer>) -> Result<Buffer> {
        let (picks, bit) = (self.rows.cpu_bytes()?, bit_reader(column, bitmap)?);
        let pack =
            |eight: &[u64]| eight.iter().rfold(0, |bits, &row| bits << 1 | u8::from(row != NULL_PICK && bit(row)));
        filled(&self.stream, self.len().div_ceil(8), |bytes| fill(bytes, words(&picks).chunks(8).map(pack)))
    }

    fn values(&self, values: &Buffer, width: u64) -> Result<Buffer> {
        let (picks, from) = (self.rows.cpu_bytes()?, values.cpu_bytes()?);
        let (picks, from, size) = (words::<u64>(&picks), &*from, width as usize);
        filled(&self.stream, self.len().saturating_mul(width), |to: &mut [u8]| {
            let rows = to.par_chunks_mut(size.max(1)).zip(picks).with_min_len(LEAST_TASK);
            rows.filter(|(_, row)| **row != NULL_PICK)
                .for_each(|(to, &row)| to.copy_from_slice(&from[row as usize * size..][..size]));
            Ok(())
        })
    }

    fn strings(&self, column: &Column) -> Result<(Offsets, Buffer)> {
        let (picks, held) = (self.rows.cpu_bytes()?, column.hold()?);
        let (picks, view) = (words(&picks), held.view());
        let (offsets, total) = self.offsets(extents(picks, view))?;
        let joined = filled(&self.stream, total, |mut rest: &mut [u8]| {
            for string in picks.iter().filter(|&&row| has_value(view, row)).map(|&row| view.bytes(row as usize)) {
                rest.split_off_mut(..string.len()).expect("the strings were measured").copy_from_slice(string);
            }
            Ok(())
        })?;
        Ok((offsets, joined))
    }

    fn lists(&self, column: &Column) -> Result<(Offsets, Self)> {
        let (picks, held) = (self.rows.cpu_bytes()?, column.hold()?);
        let extents = extents(words(&picks), held.view());
        let (offsets, total) = self.offsets(extents.clone())?;
        Ok((offsets, Self::new(&self.stream, total, |picks| fill(picks, extents.flatten()))?))
    }
}

impl Picks {
    fn new(stream: &Stream, len: u64, write: impl FnOnce(&mut [u64]) -> Result<()>) -> Result<Self> {
        Ok(Self { stream: stream.clone(), rows: filled(stream, len, write)? })
    }

    /// The offsets of the picked rows' extents when they are laid end to end, and the last of those.
    fn offsets(&self, extents: impl Iterator<Item = Range<u64>> + Clone) -> Result<(Offsets, u64)> {
        let ends = extents.scan(0u64, |end, extent| {
            *end = end.saturating_add(extent.end - extent.start);
            Some(*end)
        });
        let (total, count) = (ends.clone().last().unwrap_or(0), self.len() + 1);
        let offsets = match Offsets::must_be_wide(total) {
            true => Offsets::Wide(filled(&self.stream, count, |to| fill(&mut to[1..], ends))?),
            false => Offsets::Narrow(filled(&self.stream, count, |to| fill(&mut to[1..], ends.map(|end| end as u32)))?),
        };
        Ok((offsets, total))
    }
}

/// Reads a row's bit in one of the column's bitmaps. A missing bitmap is all ones.
fn bit_reader(column: &Column, bitmap: Option<&Buffer>) -> Result<impl Fn(u64) -> bool> {
    let (bits, first) = (bitmap.map(Buffer::cpu_bytes).transpose()?, column.offset());
    Ok(move |row| bits.as_ref().is_none_or(|bits| get_bit(bits, (first + row) as usize)))
}

fn has_value(view: View<'_>, pick: u64) -> bool {
    pick != NULL_PICK && view.is_valid(pick as usize)
}

/// The bytes or elements of each picked row.
fn extents(picks: &[u64], view: View<'_>) -> impl Iterator<Item = Range<u64>> + Clone {
    picks.iter().map(move |&row| {
        let extent = if has_value(view, row) { view.extent(row as usize) } else { 0..0 };
        extent.start as u64..extent.end as u64
    })
}

/// An empty buffer may lie at any address, which `cast_slice` refuses.
fn words<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { cast_slice(bytes) }
}

/// A new buffer of `count` values, which are zero unless `write` sets them.
fn filled<T: Pod>(stream: &Stream, count: u64, write: impl FnOnce(&mut [T]) -> Result<()>) -> Result<Buffer> {
    let buffer = stream.zeroed(count.saturating_mul(size_of::<T>() as u64))?;
    if count > 0 {
        write(cast_slice_mut(&mut buffer.cpu_bytes_mut()?))?;
    }
    Ok(buffer)
}

fn fill<T>(places: &mut [T], values: impl Iterator<Item = T>) -> Result<()> {
    places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
    Ok(())
}
