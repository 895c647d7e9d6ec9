//! Drives the parquet crate's decoders over one top-level field of one row group.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType as ArrowType, FieldRef, TimeUnit};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::SchemaDescPtr;

use super::chunk::ChunkPages;
use crate::Result;
use crate::error::error;
use crate::parquet::read::rows::RowRanges;

/// The crate reserves room for a step's values before it has seen them, so steps are kept to about this size.
const STEP_BYTES: usize = 1 << 20;

/// The pages of each wanted leaf, by its number.
type Leaves = HashMap<usize, ChunkPages>;

/// Decodes `rows` of the one field of `stored`, given the pages of some of its leaves, into arrays of physical values.
pub(super) fn decode(stored: SchemaDescPtr, leaves: Leaves, rows: &RowRanges) -> Result<Vec<ArrayRef>> {
    let wanted = rows.count() as usize;
    let arrays = run(stored, leaves, rows).map_err(|cause| match cause {
        ParquetError::NYI(what) => error!(Unsupported, "{what}"),
        cause => error!(CorruptInput, "{}", innermost(&cause.to_string())),
    })?;
    match arrays.iter().map(|array| array.len()).sum::<usize>() {
        found if found == wanted => Ok(arrays),
        found => Err(error!(CorruptInput, "the pages hold {found} of the {wanted} rows wanted")),
    }
}

fn run(stored: SchemaDescPtr, leaves: Leaves, rows: &RowRanges) -> Result<Vec<ArrayRef>, ParquetError> {
    let hint = parquet_to_arrow_schema(&stored, None)?.fields().iter().map(lossless).collect();
    let wanted = ProjectionMask::leaves(&stored, leaves.keys().copied());
    let levels = parquet_to_arrow_field_levels(&stored, wanted, Some(&hint))?;
    let widest =
        leaves.keys().map(|&leaf| stored.column(leaf).type_length() as usize).fold(size_of::<u64>(), usize::max);
    // Where ranges are short on average, the crate decodes the rows between them too, and those may not have been
    // fetched. An endless tail of unwanted rows, which it then drops, talks it out of that.
    let end = if leaves.values().any(ChunkPages::has_gaps) { usize::MAX / 2 } else { rows.end() as usize };
    let group = OneGroup {
        rows: rows.end() as usize,
        leaves: RefCell::new(leaves),
        metadata: ParquetMetaData::new(FileMetaData::new(1, 0, None, None, stored, None), Vec::new()),
    };
    let step = STEP_BYTES.div_ceil(widest).min(rows.count() as usize);
    let ranges = rows.ranges().iter().map(|range| range.start as usize..range.end as usize);
    let selection = RowSelection::from_consecutive_ranges(ranges, end);
    let reader = ParquetRecordBatchReader::try_new_with_row_groups(&levels, &group, step, Some(selection))?;
    reader.map(|batch| Ok(batch?.column(0).clone())).collect()
}

/// Asks for types that no stored value overflows: 64-bit offsets for bytes, and microseconds for INT96.
fn lossless(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        ArrowType::Binary => ArrowType::LargeBinary,
        ArrowType::Timestamp(..) => ArrowType::Timestamp(TimeUnit::Microsecond, None),
        ArrowType::List(element) => ArrowType::List(lossless(element)),
        ArrowType::Map(entry, sorted) => ArrowType::Map(lossless(entry), *sorted),
        ArrowType::Struct(fields) => ArrowType::Struct(fields.iter().map(lossless).collect()),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

/// Drops the "Parquet error: " that each layer of the crate puts in front of a cause.
fn innermost(message: &str) -> &str {
    message.rsplit_once("error: ").map_or(message, |(_, cause)| cause)
}

/// A file of one row group, as the crate wants to see it.
struct OneGroup {
    rows: usize,
    leaves: RefCell<Leaves>,
    metadata: ParquetMetaData,
}

impl RowGroups for OneGroup {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        Ok(Box::new(OneChunk(self.leaves.borrow_mut().remove(&leaf))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

struct OneChunk(Option<ChunkPages>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

impl PageIterator for OneChunk {}
