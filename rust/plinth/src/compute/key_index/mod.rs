//! Gives each distinct key a number, its id, counting from 0.
//!
//! A key is a row of some columns that are not nested. Nulls equal each other, so do all NaNs, and -0.0 equals 0.0. To
//! leave out the keys that have a null, select the others.

mod abi;
mod cpu;
mod cuda;

use super::pack::{HoldsBuffers, Visitor};
use crate::error::error;
use crate::{Buffer, Column, DataType, Result, Stream};

/// Twice as many slots as this still have 32-bit indices.
const MOST_KEYS: u64 = (1 << 31) - 1;

#[derive(Clone)]
pub(crate) struct KeyIndex {
    /// One or more columns, with a row for each id.
    keys: Vec<Column>,
    /// The hash table of the keys. It can be made again from them, so a failure or a spill may lose it.
    table: Option<Buffer>,
}

/// Rows to insert or to look up: one or more columns, and perhaps booleans that select some. The others are not read.
#[derive(Clone, Copy)]
pub(crate) struct KeyRows<'a> {
    pub keys: &'a [Column],
    pub selection: Option<&'a Column>,
}

impl KeyRows<'_> {
    fn len(self) -> u64 {
        self.keys[0].len()
    }
}

/// What a back end has made of some rows. Both lists are of `u32`s.
struct Inserted {
    ids: Buffer,
    /// The row that brought each new key, in the order of their ids.
    new_rows: Buffer,
    table: Buffer,
}

impl KeyIndex {
    /// An index of keys that all differ.
    pub fn of_distinct(keys: Vec<Column>) -> Self {
        Self { keys, table: None }
    }

    pub fn empty(stream: &Stream, types: &[DataType]) -> Result<Self> {
        types.iter().map(|data_type| Column::nulls(stream, data_type, 0)).collect::<Result<_>>().map(Self::of_distinct)
    }

    /// The keys by their ids. Their floats have one NaN and no -0.0, if they were inserted.
    pub fn keys(&self) -> &[Column] {
        &self.keys
    }

    pub fn len(&self) -> u64 {
        self.keys[0].len()
    }

    pub fn table_bytes(&self) -> u64 {
        self.table.as_ref().map_or(0, Buffer::len)
    }

    /// An index that has the rows' keys too, and a `u32` for each row: its id, or `NO_ROW` if it is not selected.
    /// This one keeps its own keys, so it serves on if the caller's work fails.
    pub fn insert(&mut self, stream: &Stream, rows: KeyRows<'_>) -> Result<(Self, Buffer)> {
        self.check_room(rows)?;
        let insert = if stream.device().is_gpu() { cuda::insert } else { cpu::insert };
        let Inserted { ids, new_rows, table } = insert(stream, &self.keys, self.table.take(), rows)?;
        let keys = if new_rows.is_empty() { self.keys.clone() } else { self.with_keys_of(stream, rows, &new_rows)? };
        Ok((Self { keys, table: Some(table) }, ids))
    }

    /// A `u32` for each row: the id of its key, or `NO_ROW`. It changes nothing, so many threads may probe at once.
    pub fn probe(&self, stream: &Stream, rows: KeyRows<'_>) -> Result<Buffer> {
        self.check_room(rows)?;
        let probe = if stream.device().is_gpu() { cuda::probe } else { cpu::probe };
        probe(stream, &self.keys, self.table.as_ref(), rows)
    }

    fn check_room(&self, rows: KeyRows<'_>) -> Result<()> {
        match self.len().saturating_add(rows.len()) {
            ..=MOST_KEYS => Ok(()),
            _ => {
                Err(error!(Unsupported, "{} keys and {} more rows are too many for one index", self.len(), rows.len()))
            }
        }
    }

    fn with_keys_of(&self, stream: &Stream, rows: KeyRows<'_>, new_rows: &Buffer) -> Result<Vec<Column>> {
        let new_keys = stream.take_rows(rows.keys, new_rows, false)?;
        let normalize = if stream.device().is_gpu() { cuda::normalize } else { cpu::normalize };
        for floats in new_keys.iter().filter(|key| key.data_type().is_float()) {
            let (values, width) = floats.values().zip(floats.data_type().byte_width()).expect("floats have both");
            normalize(stream, values, width)?;
        }
        match self.len() {
            0 => Ok(new_keys),
            _ => stream
                .concat_each(self.keys.iter().zip(new_keys).map(|(known, new)| vec![known.clone(), new]).collect()),
        }
    }
}

impl HoldsBuffers for KeyIndex {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.keys.iter_mut().for_each(|key| key.visit(visitor));
        self.table.iter_mut().for_each(|table| visitor(table, None));
    }
}
