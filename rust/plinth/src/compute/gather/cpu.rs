//! Gather and filter on the host's cores.

use arrow_buffer::bit_iterator::BitIndexIterator;
use arrow_buffer::bit_util::get_bit;
use bytemuck::Pod;
use rayon::prelude::*;

use super::{Pick, Room, out_of_range};
use crate::column::View;
use crate::compute::host::{LEAST_TASK, bitmap, computed, filled, words};
use crate::compute::rows::{self, NO_ROW};
use crate::device::zeroed_vec;
use crate::{Buffer, Column, Offsets, Result, Stream};

const NULL_PICK: u64 = u64::MAX;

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
        let validity = mask.validity().map(Buffer::cpu_bytes).transpose()?;
        let is_valid = bit_reader(mask, validity.as_deref());
        let trues = || BitIndexIterator::new(&bits, mask.offset() as usize, mask.len() as usize);
        let kept = || trues().map(|row| row as u64).filter(|&row| is_valid(row));
        Self::new(stream, kept().count() as u64, |picks| {
            fill(picks, kept());
            Ok(())
        })
    }

    fn len(&self) -> u64 {
        self.rows.len() / size_of::<u64>() as u64
    }

    fn bits(&self, column: &Column, bits: Option<&Buffer>) -> Result<Buffer> {
        let (picks, bits) = (self.rows.cpu_bytes()?, bits.map(Buffer::cpu_bytes).transpose()?);
        let (picks, bit) = (words::<u64>(&picks), bit_reader(column, bits.as_deref()));
        bitmap(&self.stream, self.len(), |place| picks[place] != NULL_PICK && bit(picks[place]))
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

    fn strings(&self, column: &Column, room: &Room) -> Result<(Offsets, Buffer)> {
        self.sequences(column, room, |view, row, to: &mut [u8]| to.copy_from_slice(view.bytes(row)))
    }

    fn lists(&self, column: &Column, room: &Room) -> Result<(Offsets, Self)> {
        let elements = |view: View<'_>, row, to: &mut [u64]| fill(to, view.extent(row).start as u64..);
        let (offsets, rows) = self.sequences(column, room, elements)?;
        Ok((offsets, Self { stream: self.stream.clone(), rows }))
    }
}

impl Picks {
    pub fn of_rows(stream: &Stream, list: &Buffer) -> Result<Self> {
        let bytes = list.cpu_bytes()?;
        let (count, list) = (rows::count(list), words::<u32>(&bytes));
        let rows = computed(stream, count, |place| if list[place] == NO_ROW { NULL_PICK } else { list[place].into() })?;
        Ok(Self { stream: stream.clone(), rows })
    }

    pub fn into_list(self) -> Result<Buffer> {
        let bytes = self.rows.cpu_bytes()?;
        let picks = words::<u64>(&bytes);
        computed(&self.stream, self.len(), |place| picks[place] as u32)
    }

    fn new(stream: &Stream, len: u64, write: impl FnOnce(&mut [u64]) -> Result<()>) -> Result<Self> {
        Ok(Self { stream: stream.clone(), rows: filled(stream, len, write)? })
    }

    /// Lays the picked strings or lists end to end. `write` fills the place of a row that is not empty.
    fn sequences<T: Pod + Send>(
        &self,
        column: &Column,
        room: &Room,
        write: impl Fn(View<'_>, usize, &mut [T]) + Sync,
    ) -> Result<(Offsets, Buffer)> {
        let (picks, held, mut ends) = (self.rows.cpu_bytes()?, column.hold()?, zeroed_vec::<u64>(self.len() + 1)?);
        let (picks, view) = (words::<u64>(&picks), held.view());
        ends[1..].par_iter_mut().zip(picks).with_min_len(LEAST_TASK).for_each(|(size, &row)| {
            *size = if row != NULL_PICK && view.is_valid(row as usize) {
                view.extent(row as usize).len() as u64
            } else {
                0
            };
        });
        (1..ends.len()).for_each(|place| ends[place] = ends[place].saturating_add(ends[place - 1]));
        let total = ends[picks.len()];
        room.spend(column, total)?;
        let contents = filled(&self.stream, total, |mut rest: &mut [T]| {
            let tasks = (0..picks.len()).step_by(LEAST_TASK).map(|first| {
                let places = first..picks.len().min(first + LEAST_TASK);
                (rest.split_off_mut(..(ends[places.end] - ends[first]) as usize).expect("they were measured"), places)
            });
            Vec::from_iter(tasks).into_par_iter().for_each(|(to, places)| {
                let at = |place: usize| (ends[place] - ends[places.start]) as usize;
                for place in places.clone().filter(|&place| ends[place] < ends[place + 1]) {
                    write(view, picks[place] as usize, &mut to[at(place)..at(place + 1)]);
                }
            });
            Ok(())
        })?;
        let offsets = match Offsets::must_be_wide(total) {
            true => Offsets::Wide(computed(&self.stream, self.len() + 1, |place| ends[place])?),
            false => Offsets::Narrow(computed(&self.stream, self.len() + 1, |place| ends[place] as u32)?),
        };
        Ok((offsets, contents))
    }
}

/// Reads a row's bit in one of the column's bitmaps. A missing bitmap is all ones.
fn bit_reader(column: &Column, bits: Option<&[u8]>) -> impl Fn(u64) -> bool {
    move |row| bits.is_none_or(|bits| get_bit(bits, (column.offset() + row) as usize))
}

fn fill<T>(places: &mut [T], values: impl Iterator<Item = T>) {
    places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
