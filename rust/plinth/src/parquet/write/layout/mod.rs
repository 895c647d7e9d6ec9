//! How a schema is stored: its leaves, and the settings of each. Both back ends work from this, and it needs no device.

mod resolve;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Type as Physical;

use super::original::{Original, OriginalLeaf};
use super::{Encoding, PageVersion};
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::footer::SortingColumn;
use crate::{Annotation, Batch, Column, DataType, Result, Schema, Stream};

/// Everything that a back end needs to know, but the rows.
#[derive(Debug)]
pub(super) struct Layout {
    /// In the order of the file.
    pub leaves: Vec<Leaf>,
    pub schema: Schema,
    /// The rows at which a page ends.
    pub page_rows: u64,
    /// What a page's levels and values should take before compression. Pages hold whole rows, so one may take more.
    pub page_bytes: u64,
    /// What a dictionary's PLAIN values should take at most.
    pub dictionary_bytes: u64,
    pub has_crcs: bool,
    sorting: Vec<SortingColumn>,
    pub original: Option<Arc<Original>>,
    /// What each leaf keeps of the original.
    kept: Vec<OriginalLeaf>,
}

/// One stored column.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    /// The fields on the way to it, joined with dots.
    pub name: String,
    /// The batch's column that it lies in.
    pub column: usize,
    /// The way from that column down to the values; empty for a flat column.
    pub steps: Vec<Step>,
    /// Whether the values themselves may be null. Those of [`DataType::Null`] all are.
    pub nullable: bool,
    pub data_type: DataType,
    pub annotation: Option<Annotation>,
    /// Integers of 8 and 16 bits are extended to INT32. Decimals of over 18 digits are big-endian FIXED_LEN_BYTE_ARRAY.
    pub physical: Physical,
    /// The bytes of one PLAIN value. Booleans and byte arrays have 0.
    pub width: u32,
    /// It suits the type. Booleans and Cascaded columns have `Plain`.
    pub encoding: Encoding,
    /// Never Deflate or the older LZ4. Cascaded has the type of the stored integers.
    pub codec: Option<Packing>,
    pub page_version: PageVersion,
    /// The rate of false positives of its Bloom filters, if it has any.
    pub bloom_filter: Option<f64>,
}

/// A way into a nested column. A map is a list of structs that are not nullable.
///
/// Whatever lies under a null is ignored. Elsewhere, a null where the layout allows none is an invalid argument.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Step {
    /// Adds a definition level if it is nullable.
    Struct { nullable: bool, child: usize },
    /// Adds a definition level if it is nullable, another for having elements, and a repetition level.
    List { nullable: bool },
}

/// How a leaf's values compare, in statistics.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Order {
    /// Two's complement integers, which includes all decimals.
    Signed,
    /// Unsigned integers, and booleans.
    Unsigned,
    /// Floats of 16, 32 or 64 bits.
    Float,
    /// Byte by byte, unsigned; a prefix comes first.
    Bytes,
}

impl Layout {
    /// The layout for encoding several row groups as if they were one, which has all the leaves of each in turn.
    pub fn repeated(&self, groups: usize) -> Self {
        let leaves = (0..groups).flat_map(|_| &self.leaves).cloned().collect();
        Self { leaves, schema: self.schema.clone(), sorting: Vec::new(), original: None, kept: Vec::new(), ..*self }
    }

    /// The sorting columns of the row group that starts at this row of the file.
    pub fn sorting_columns(&self, first_row: u64) -> Vec<SortingColumn> {
        match &self.original {
            Some(original) if self.sorting.is_empty() => original.sorting_columns(first_row),
            _ => self.sorting.clone(),
        }
    }

    /// For each leaf that has any, the categories that the dictionary of these rows of the file must start with.
    pub fn categories(&self, stream: &Stream, rows: Range<u64>) -> Result<BTreeMap<usize, Vec<Batch>>> {
        let mut categories = BTreeMap::new();
        let Some(original) = &self.original else { return Ok(categories) };
        for (index, (leaf, kept)) in self.leaves.iter().zip(&self.kept).enumerate() {
            if let Some(place) = kept.categorical
                && leaf.encoding == Encoding::Dictionary
                && leaf.physical == Physical::BYTE_ARRAY
            {
                let entries = original.categories(stream, place, rows.clone())?;
                categories.extend((!entries.is_empty()).then_some((index, entries)));
            }
        }
        Ok(categories)
    }
}

impl Leaf {
    pub fn max_definition(&self) -> u8 {
        let levels = self.steps.iter().map(|step| match *step {
            Step::Struct { nullable, .. } => u8::from(nullable),
            Step::List { nullable } => u8::from(nullable) + 1,
        });
        levels.sum::<u8>() + u8::from(self.nullable)
    }

    pub fn max_repetition(&self) -> u8 {
        self.steps.iter().filter(|step| matches!(step, Step::List { .. })).count() as u8
    }

    /// Whether the column that is `depth` steps down may be null.
    pub fn is_nullable_at(&self, depth: usize) -> bool {
        match self.steps.get(depth) {
            Some(&(Step::Struct { nullable, .. } | Step::List { nullable })) => nullable,
            None => self.nullable,
        }
    }

    /// The same values as a batch's only column, with no nulls.
    pub fn flat(&self) -> Self {
        Self { column: 0, steps: Vec::new(), nullable: false, ..self.clone() }
    }

    /// Whether readers agree on the order of its values, so that it may have bounds.
    pub fn has_order(&self) -> bool {
        !matches!(self.annotation, Some(Annotation::Int96 | Annotation::Interval | Annotation::Other(_)))
    }

    pub fn order(&self) -> Order {
        use DataType::*;
        match self.data_type {
            _ if self.physical == Physical::INT96 => Order::Bytes,
            Boolean | UInt8 | UInt16 | UInt32 | UInt64 => Order::Unsigned,
            Float16 | Float32 | Float64 => Order::Float,
            FixedBinary(_) | Binary | String => Order::Bytes,
            _ => Order::Signed,
        }
    }

    /// The column of a batch that each step starts from, and last the one that holds the values.
    pub fn columns<'a>(&self, batch: &'a Batch) -> Vec<&'a Column> {
        let mut columns = vec![&batch.columns()[self.column]];
        for (depth, step) in self.steps.iter().enumerate() {
            let child = if let Step::Struct { child, .. } = step { *child } else { 0 };
            columns.push(&columns[depth].children()[child]);
        }
        columns
    }
}
