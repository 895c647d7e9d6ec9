//! An index on a GPU of keys whose varying bits fit one word, as most do. Finding one takes a single access to memory,
//! where the key index takes one for the table and more for the key. A key's id is one of the rows that have it.

use super::abi::{EnterArgs, FindArgs, JOIN_THREADS, PackedKeys};
use super::blocks_for;
use crate::compute::keys::{Fields, Key, KeyField, table_of};
use crate::device::{Work, kernels};
use crate::{Buffer, Column, Result, Stream};

kernels! {
    WORDS = "compute/join/words" {
        ENTER_IN_ARRAY: EnterArgs = "enter_in_array", JOIN_THREADS;
        ENTER_IN_TABLE: EnterArgs = "enter_in_table", JOIN_THREADS;
        FIND_IN_ARRAY: FindArgs = "find_in_array", JOIN_THREADS;
        FIND_IN_TABLE: FindArgs = "find_in_table", JOIN_THREADS;
    }
}

const SLOT_BYTES: u64 = 16;
/// A hash table of up to this many rows has a Bloom filter, with two bytes for each, which stays in the cache. A key
/// that is missing has the longest way through a table, and holds up its warp.
const MOST_FILTERED_ROWS: u64 = 1 << 22;

#[derive(Clone)]
pub(super) struct WordIndex {
    fields: Vec<KeyField>,
    /// Whether it is an array with a place for every word, or a hash table. It is whichever is smaller.
    is_array: bool,
    /// The array or the hash table, and after these bytes any filter.
    pub table: Buffer,
    table_bytes: u64,
}

impl WordIndex {
    /// The index of the selected rows of some flat keys, if they fit, and whether any two are equal.
    pub fn new(stream: &Stream, keys: &[Key], selection: Option<&Column>) -> Result<Option<(Self, bool)>> {
        let Some(fields) = Fields::measure(stream, keys, selection)?.as_one_word() else { return Ok(None) };
        let (rows, bits) = (keys[0].column.len(), fields.iter().map(|field| field.bits).sum());
        let (array_bytes, table_bytes) = (2u64.saturating_pow(bits).saturating_mul(4), (2 * rows + 1) * SLOT_BYTES);
        let (is_array, table_bytes) = (array_bytes <= table_bytes, array_bytes.min(table_bytes));
        let bytes = table_bytes + if is_array || rows > MOST_FILTERED_ROWS { 0 } else { 4 * rows.div_ceil(2) };
        let (table, flag) = stream.submit(|work| {
            let ((buffer, both), (flag, has_duplicates)) = (work.zeroed(bytes)?, work.zeroed(1)?);
            let (table, filter) = (both.slice(0..table_bytes), work.output(&buffer.slice(table_bytes..bytes)?)?);
            let (packed, selection) = (packed(work, keys, &fields)?, work.optional_column(selection)?);
            let args = EnterArgs { packed, selection, table, filter, has_duplicates, rows: rows as u32 };
            work.launch(if is_array { &ENTER_IN_ARRAY } else { &ENTER_IN_TABLE }, blocks_for(rows), args)?;
            Ok((buffer, flag))
        })?;
        Ok(Some((Self { fields, is_array, table, table_bytes }, stream.download_table::<u32>(&flag)?[0] != 0)))
    }

    /// The id of each row's key, or `NO_ROW`.
    pub fn find(&self, stream: &Stream, keys: &[Key]) -> Result<Buffer> {
        stream.submit(|work| {
            let (buffer, ids) = work.array(keys[0].column.len())?;
            let table = work.input(&self.table.slice(0..self.table_bytes)?)?;
            let filter = work.input(&self.table.slice(self.table_bytes..self.table.len())?)?;
            let args = FindArgs { packed: packed(work, keys, &self.fields)?, table, filter, ids };
            let kernel = if self.is_array { &FIND_IN_ARRAY } else { &FIND_IN_TABLE };
            work.launch(kernel, blocks_for(ids.len()), args).map(|()| buffer)
        })
    }
}

fn packed(work: &mut Work<'_>, keys: &[Key], fields: &[KeyField]) -> Result<PackedKeys> {
    Ok(PackedKeys { keys: table_of(work, keys)?, fields: work.table(fields)? })
}
