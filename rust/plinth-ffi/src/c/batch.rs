//! Batches.

use std::mem::MaybeUninit;

use plinth::Batch;

use super::column::PlinthColumn;
use super::compose::named;
use super::pointers::{PlinthBytes, array, open, store};
use super::types::PlinthType;
use super::{PlinthHandle, boundary};
use crate::arguments::{nth, range};
use crate::handles::{self, get};
use crate::status::PlinthStatus;
use crate::types::{as_schema, as_struct};

/// Some rows of a table, column by column.
pub type PlinthBatch = PlinthHandle;

/// Makes a batch from `count` names, at least one, and as many columns of one length. Every field is nullable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_batch_new(
    names: *const PlinthBytes,
    columns: *const PlinthColumn,
    count: usize,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    // SAFETY: the header's rules.
    boundary(|| open(batch, "batch", || Batch::from_columns(unsafe { named(names, columns, count)? })))
}

/// Makes a batch from a struct type, and a column of `rows` rows for each of its `count` fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_batch_with_schema(
    schema: PlinthType,
    rows: u64,
    columns: *const PlinthColumn,
    count: usize,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let columns = handles::all(unsafe { array(columns, count, "columns")? })?;
        open(batch, "batch", || Batch::new(as_schema(&*get(schema)?)?, rows, columns))
    })
}

/// Makes a batch with a column for each field of a struct column that has no validity.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_from_struct(
    records: PlinthColumn,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(batch, "batch", || Batch::from_struct(&*get(records)?)))
}

/// Counts a batch's rows.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_rows(batch: PlinthBatch, rows: Option<&mut MaybeUninit<u64>>) -> PlinthStatus {
    boundary(|| store(rows, "rows", || Ok(get::<Batch>(batch)?.rows())))
}

/// Counts the bytes of a batch's buffers, which a scan's `batch_bytes` limits.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_bytes(batch: PlinthBatch, bytes: Option<&mut MaybeUninit<u64>>) -> PlinthStatus {
    boundary(|| store(bytes, "bytes", || Ok(get::<Batch>(batch)?.bytes())))
}

/// Gives a batch's fields, as a struct type.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_schema(
    batch: PlinthBatch,
    schema: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(schema, "schema", || Ok(as_struct(get::<Batch>(batch)?.schema()))))
}

/// Gives the column at a position of the batch's schema.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_column(
    batch: PlinthBatch,
    index: usize,
    column: Option<&mut MaybeUninit<PlinthColumn>>,
) -> PlinthStatus {
    boundary(|| open(column, "column", || nth(get::<Batch>(batch)?.columns(), index, "column").cloned()))
}

/// Gives some of the rows, not copied.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_slice(
    batch: PlinthBatch,
    first_row: u64,
    rows: u64,
    slice: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(slice, "slice", || get::<Batch>(batch)?.slice(range(first_row, rows))))
}
