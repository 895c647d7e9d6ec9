//! Gather and filter by the kernels of `kernels/compute/gather/gather.cu`.

use std::collections::HashMap;

use super::abi::{
    GATHER_THREADS, ITEMS_PER_THREAD, IndexArgs, MASK_TILE_ROWS, MaskArgs, RowBits, SEQUENCE_SLICE, SEQUENCE_TILE_ROWS,
    SequenceArgs, TakeBitsArgs, TakeValuesArgs,
};
use super::{Pick, Room, out_of_range};
use crate::column::{NewPositions, numbers};
use crate::compute::radix::{self, Buckets, DIGIT_BITS};
use crate::compute::{prefix_sum, rows};
use crate::device::{Kernel, Output, Work, kernels};
use crate::{Buffer, Column, Offsets, Result, Stream};

kernels! {
    GATHER = "compute/gather/gather" {
        PICK_INDICES: IndexArgs = "pick_indices", GATHER_THREADS;
        MEASURE_MASK: MaskArgs = "measure_mask", GATHER_THREADS;
        PICK_MASK: MaskArgs = "pick_mask", GATHER_THREADS;
        TAKE_BITS: TakeBitsArgs = "take_bits", GATHER_THREADS;
        TAKE_1: TakeValuesArgs = "take_1_byte_pieces", GATHER_THREADS;
        TAKE_2: TakeValuesArgs = "take_2_byte_pieces", GATHER_THREADS;
        TAKE_4: TakeValuesArgs = "take_4_byte_pieces", GATHER_THREADS;
        TAKE_8: TakeValuesArgs = "take_8_byte_pieces", GATHER_THREADS;
        TAKE_16: TakeValuesArgs = "take_16_byte_pieces", GATHER_THREADS;
        MEASURE_SEQUENCES: SequenceArgs = "measure_sequences", GATHER_THREADS;
        TAKE_NARROW_STRINGS: SequenceArgs = "take_narrow_strings", GATHER_THREADS;
        TAKE_WIDE_STRINGS: SequenceArgs = "take_wide_strings", GATHER_THREADS;
        TAKE_LISTS: SequenceArgs = "take_lists", GATHER_THREADS;
    }
}

pub(super) struct Picks {
    stream: Stream,
    /// Row numbers have the two widths of offsets.
    rows: Offsets,
    /// Values that have been taken already, by the address and length of their source.
    moved: HashMap<(u64, u64), Buffer>,
    /// The order in which to take tiles of strings and lists.
    schedule: Option<Buffer>,
}

impl Pick for Picks {
    fn of_indices(stream: &Stream, indices: &Column, rows: u64) -> Result<Self> {
        let (values, width) = indices.own_values().zip(indices.data_type().byte_width()).expect("indices are integers");
        let is_signed = !indices.data_type().is_unsigned();
        let (this, fault_buffer) = stream.submit(|work| {
            let ((this, picks), (fault_buffer, fault)) =
                (Self::new(stream, work, indices.len(), rows)?, work.zeroed(1)?);
            let args = IndexArgs { indices: work.column(indices)?, rows, picks, fault };
            work.launch(&PICK_INDICES, blocks_for(indices.len()), args).map(|()| (this, fault_buffer))
        })?;
        let position = indices.len() - last_word(stream, &fault_buffer)?;
        if position < indices.len() {
            let stored = stream.to_vec(&values.slice(position * width..(position + 1) * width)?)?;
            return Err(out_of_range(numbers::integer(&stored, is_signed).as_i128(), position, rows));
        }
        Ok(this)
    }

    fn of_mask(stream: &Stream, mask: &Column) -> Result<Self> {
        let count = mask.len().div_ceil(MASK_TILE_ROWS.into());
        let args = |work: &mut Work<'_>, tiles, picks| work.column(mask).map(|mask| MaskArgs { mask, tiles, picks });
        let (tiles, kept) = place_tiles(stream, count, |work, tiles| {
            let args = args(work, tiles, NewPositions::EMPTY)?;
            work.launch(&MEASURE_MASK, count, args)
        })?;
        stream.submit(|work| {
            let ((this, picks), tiles) = (Self::new(stream, work, kept, mask.len())?, work.output(&tiles)?);
            let args = args(work, tiles, picks)?;
            work.launch(&PICK_MASK, count, args).map(|()| this)
        })
    }

    fn len(&self) -> u64 {
        self.rows.buffer().len() / self.rows.byte_width()
    }

    fn bits(&self, column: &Column, bitmap: Option<&Buffer>) -> Result<Buffer> {
        self.stream.submit(|work| {
            let (bits, to) = work.array(self.len().div_ceil(32))?;
            let from = RowBits { bytes: work.optional_input(bitmap)?, first_row: column.offset(), rows: column.len() };
            let args = TakeBitsArgs { picks: work.positions(Some(&self.rows))?, from, to };
            work.launch(&TAKE_BITS, blocks_for(self.len()), args).map(|()| bits)
        })
    }

    fn values(&self, values: &Buffer, width: u64) -> Result<Buffer> {
        if let Some(moved) = self.moved.get(&(values.address(), values.len())) {
            return Ok(moved.clone());
        }
        // The widest piece that divides both the width and the address.
        let shift = (width | values.address() | 16).trailing_zeros();
        let kernel = [&TAKE_1, &TAKE_2, &TAKE_4, &TAKE_8, &TAKE_16][shift as usize];
        self.stream.submit(|work| {
            let (taken, to) = work.array(self.len().saturating_mul(width))?;
            let (picks, from) = (work.positions(Some(&self.rows))?, work.input(values)?);
            let args = TakeValuesArgs { picks, pieces_per_value: width >> shift, from, to };
            work.launch(kernel, blocks_for(to.len() >> shift), args).map(|()| taken)
        })
    }

    fn strings(&self, column: &Column, room: &Room) -> Result<(Offsets, Buffer)> {
        self.sequences(column, |work, args, total| {
            room.spend(column, total)?;
            let (joined, new_bytes) = work.array(total)?;
            args.new_bytes = new_bytes;
            let is_wide = Offsets::must_be_wide(total.max(args.limit));
            Ok((if is_wide { &TAKE_WIDE_STRINGS } else { &TAKE_NARROW_STRINGS }, joined))
        })
    }

    fn lists(&self, column: &Column, room: &Room) -> Result<(Offsets, Self)> {
        self.sequences(column, |work, args, total| {
            room.spend(column, total)?;
            let picks;
            (picks, args.elements) = Self::new(&self.stream, work, total, args.limit)?;
            Ok((&TAKE_LISTS, picks))
        })
    }
}

impl Picks {
    pub fn of_rows(stream: &Stream, rows: &Buffer) -> Self {
        Self { stream: stream.clone(), rows: Offsets::Narrow(rows.clone()), moved: HashMap::new(), schedule: None }
    }

    /// Each bucket has a few rows from every part of the columns. So tiles are taken in the order of their first rows,
    /// and those that share a part find it in the cache.
    pub fn of_buckets(stream: &Stream, order: &Buffer, buckets: &Buckets, columns: &[Column]) -> Result<Self> {
        let (rows, mut this) = (rows::count(order), Self::of_rows(stream, order));
        if rows > SEQUENCE_TILE_ROWS.into() && columns.iter().any(|column| column.offsets().is_some()) {
            let top_digit = (order, SEQUENCE_TILE_ROWS, rows.ilog2() + 1 - DIGIT_BITS);
            this.schedule =
                radix::pass(stream, rows.div_ceil(SEQUENCE_TILE_ROWS.into()), top_digit, &[(None, 4)], None)?.pop();
        }
        Ok(Self { moved: buckets.moved.clone(), ..this })
    }

    pub fn into_list(self) -> Buffer {
        self.rows.buffer().clone()
    }

    /// Room for `len` picks among `rows` rows.
    fn new(stream: &Stream, work: &mut Work<'_>, len: u64, rows: u64) -> Result<(Self, NewPositions)> {
        let (rows, span) = new_positions(work, len, rows > u32::MAX.into())?;
        Ok((Self { stream: stream.clone(), rows, moved: HashMap::new(), schedule: None }, span))
    }

    /// Measures the picked strings or lists, has `prepare` make room for their total and name a kernel, and runs that.
    fn sequences<T>(
        &self,
        column: &Column,
        prepare: impl FnOnce(&mut Work<'_>, &mut SequenceArgs, u64) -> Result<(&'static Kernel<SequenceArgs>, T)>,
    ) -> Result<(Offsets, T)> {
        // Even no rows have an offset, which a tile must write.
        let count = self.len().div_ceil(SEQUENCE_TILE_ROWS.into()).max(1);
        let args = |work: &mut Work<'_>, tiles, new_offsets| -> Result<SequenceArgs> {
            Ok(SequenceArgs {
                picks: work.positions(Some(&self.rows))?,
                column: work.column(column)?,
                limit: column.contents_len(),
                tiles,
                schedule: work.optional_input(self.schedule.as_ref())?,
                new_offsets,
                new_bytes: Output::EMPTY,
                elements: NewPositions::EMPTY,
            })
        };
        let (tiles, total) = place_tiles(&self.stream, count, |work, tiles| {
            let args = args(work, tiles, NewPositions::EMPTY)?;
            work.launch_warps(&MEASURE_SEQUENCES, count, args)
        })?;
        self.stream.submit(|work| {
            let (taken, new_offsets) = new_positions(work, self.len() + 1, Offsets::must_be_wide(total))?;
            let tiles = work.output(&tiles)?;
            let mut args = args(work, tiles, new_offsets)?;
            let (kernel, contents) = prepare(work, &mut args, total)?;
            work.launch_warps(kernel, count + total.div_ceil(SEQUENCE_SLICE), args).map(|()| (taken, contents))
        })
    }
}

/// Has `measure` queue the sizes of `count` tiles, and waits for where each starts and for their total.
fn place_tiles(
    stream: &Stream,
    count: u64,
    measure: impl FnOnce(&mut Work<'_>, Output<u64>) -> Result<()>,
) -> Result<(Buffer, u64)> {
    let starts = stream.submit(|work| {
        let (starts, tiles) = work.array(count + 1)?;
        measure(work, tiles)?;
        prefix_sum(work, tiles.slice(0..count), tiles.slice(count..count + 1)).map(|()| starts)
    })?;
    last_word(stream, &starts).map(|total| (starts, total))
}

fn last_word(stream: &Stream, words: &Buffer) -> Result<u64> {
    Ok(stream.download_table(&words.slice(words.len() - size_of::<u64>() as u64..words.len())?)?[0])
}

fn blocks_for(items: u64) -> u64 {
    items.div_ceil((GATHER_THREADS * ITEMS_PER_THREAD).into())
}

fn new_positions(work: &mut Work<'_>, len: u64, is_wide: bool) -> Result<(Offsets, NewPositions)> {
    let stored = Offsets::allocate(len, is_wide, |bytes| work.allocate(bytes))?;
    work.new_positions(&stored).map(|span| (stored, span))
}
