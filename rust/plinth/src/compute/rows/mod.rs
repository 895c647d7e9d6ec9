//! Lists of rows, which are buffers of `u32`s, and bitmaps of rows.

mod abi;

use std::slice;

use rayon::prelude::*;

pub(crate) use self::abi::NO_ROW;
use self::abi::{LIST_THREADS, LISTED_PER_THREAD, ListArgs, NumberArgs, ValidArgs};
use super::host::{LEAST_TASK, bitmap, computed, set_bits, words};
use crate::column::Held;
use crate::device::{Kernel, kernels};
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    ROWS = "compute/rows/rows" {
        NUMBER_ROWS: NumberArgs = "number_rows", LIST_THREADS;
        FIND_VALID: ValidArgs = "find_valid_rows", LIST_THREADS;
        MARK_FILLED: ListArgs = "mark_filled_places", LIST_THREADS;
        MARK_LISTED: ListArgs = "mark_listed_rows", LIST_THREADS;
    }
}

/// Twice as many as this can still be numbered in 32 bits.
pub(crate) const MOST_ROWS: u64 = (1 << 31) - 1;

/// Refuses to `verb` more rows than a list can have.
pub(crate) fn check_count(rows: u64, verb: &str) -> Result<()> {
    if rows > MOST_ROWS { Err(error!(Unsupported, "{rows} rows are too many to {verb} at once")) } else { Ok(()) }
}

pub(crate) fn count(list: &Buffer) -> u64 {
    list.len() / size_of::<u32>() as u64
}

/// The rows of one column that a list names.
pub(crate) fn take(stream: &Stream, column: &Column, list: &Buffer) -> Result<Column> {
    Ok(stream.take_rows(slice::from_ref(column), list, false)?.remove(0))
}

/// The items of a list at the places that another lists.
pub(crate) fn pick(stream: &Stream, list: &Buffer, places: &Buffer) -> Result<Buffer> {
    Ok(list_of(&take(stream, &as_column(list.clone())?, places)?))
}

/// `count` numbers, which start from `first` and grow by `step`, modulo `modulus`.
pub(crate) fn numbers(stream: &Stream, count: u64, first: u64, step: u64, modulus: u64) -> Result<Buffer> {
    if !stream.device().is_gpu() {
        return computed(stream, count, |row| ((first + row as u64 * step) % modulus) as u32);
    }
    stream.submit(|work| {
        let (buffer, numbers) = work.array(count)?;
        work.launch(&NUMBER_ROWS, blocks_for(count), NumberArgs { numbers, first, step, modulus }).map(|()| buffer)
    })
}

/// The same with no modulus.
pub(crate) fn sequence(stream: &Stream, count: u64, first: u64, step: u64) -> Result<Buffer> {
    numbers(stream, count, first, step, u64::MAX)
}

/// The `u32`s from 0.
pub(crate) fn counting(stream: &Stream, count: u64) -> Result<Column> {
    as_column(sequence(stream, count, 0, 1)?)
}

pub(crate) fn as_column(list: Buffer) -> Result<Column> {
    Column::new(DataType::UInt32, count(&list), list, None)
}

/// The values of a column of integers, without its validity.
pub(crate) fn list_of(column: &Column) -> Buffer {
    column.own_values().expect("integers have values")
}

/// One field of some structs, which is null wherever they are.
pub(crate) fn field_of(stream: &Stream, records: &Column, place: usize) -> Result<Column> {
    let field = records.children()[place].slice(records.own_rows())?;
    if records.validity().is_none() || *field.data_type() == DataType::Null {
        return Ok(field);
    }
    all_valid(stream, &[records.clone(), field.clone()], field.offset()).map(|validity| field.with_validity(validity))
}

/// A bitmap of the rows in which none of one or more columns is null, from `first_bit` on.
pub(crate) fn all_valid(stream: &Stream, columns: &[Column], first_bit: u64) -> Result<Buffer> {
    let bits = first_bit + columns[0].len();
    check_count(bits, "use as keys")?;
    if !stream.device().is_gpu() {
        let held = columns.iter().map(Column::hold).collect::<Result<Vec<_>>>()?;
        let views = Vec::from_iter(held.iter().map(Held::view));
        let is_valid = |row| views.iter().all(|view| view.is_valid(row));
        return bitmap(stream, bits, |bit| bit.checked_sub(first_bit as usize).is_some_and(is_valid));
    }
    stream.submit(|work| {
        let (columns, (buffer, bitmap)) = (work.columns(columns)?, work.array(bits.div_ceil(32))?);
        let args = ValidArgs { columns, bitmap, first_bit: first_bit as u32 };
        work.launch(&FIND_VALID, blocks_for(bits), args).map(|()| buffer)
    })
}

/// Booleans that are all false, for [`mark_listed`] and [`mark_filled`] to change in place.
pub(crate) fn no_marks(stream: &Stream, rows: u64) -> Result<Column> {
    Column::new(DataType::Boolean, rows, stream.zeroed(4 * rows.div_ceil(32))?, None)
}

/// Marks each row that a list names.
pub(crate) fn mark_listed(stream: &Stream, marks: &Column, list: &Buffer) -> Result<()> {
    mark(stream, marks, list, &MARK_LISTED, |_, row| row as usize)
}

/// Marks each position at which a list does not have `NO_ROW`.
pub(crate) fn mark_filled(stream: &Stream, marks: &Column, list: &Buffer) -> Result<()> {
    mark(stream, marks, list, &MARK_FILLED, |place, _| place)
}

fn mark(
    stream: &Stream,
    marks: &Column,
    list: &Buffer,
    kernel: &Kernel<ListArgs>,
    bit_of: impl Fn(usize, u32) -> usize + Sync,
) -> Result<()> {
    let marks = marks.values().expect("booleans have values");
    if stream.device().is_gpu() {
        return stream.submit(|work| {
            let args = ListArgs { list: work.input(list)?, bitmap: work.output(marks)? };
            work.launch(kernel, blocks_for(count(list)), args)
        });
    }
    let list = list.cpu_bytes()?;
    let filled = words(&list).par_iter().with_min_len(LEAST_TASK).enumerate().filter(|(_, row)| **row != NO_ROW);
    set_bits(marks, filled.map(|(place, &row)| bit_of(place, row)))
}

fn blocks_for(rows: u64) -> u64 {
    rows.div_ceil((LIST_THREADS * LISTED_PER_THREAD).into())
}
