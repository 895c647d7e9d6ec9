//! What the footers say of each column of a batch, and whether the kernels can decode it.

use parquet::basic::Type as Physical;

use super::paths::{self, Step};
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::encodings::level_bits;
use crate::parquet::read::abi::Stored;
use crate::parquet::read::plan::{BatchPlan, ChunkPlan};
use crate::{DataType, Result};

/// One top-level column of a batch.
pub(super) struct ColumnPlan<'a> {
    /// Its place in the batch's schema.
    pub index: usize,
    pub data_type: &'a DataType,
    /// Leaf after leaf, one for each segment. A flat column whose type has no values has none.
    pub chunks: Vec<LeafChunk<'a>>,
}

impl<'a> ColumnPlan<'a> {
    pub fn new(plan: &'a BatchPlan, index: usize) -> Result<Self> {
        let data_type = plan.schema.fields()[index].data_type();
        let chunks = if data_type.children().is_empty() {
            let segments = plan.segments.iter().filter(|_| *data_type != DataType::Null);
            let chunks = segments.flat_map(|segment| segment.chunks(index));
            chunks.map(|chunk| Ok(LeafChunk::new(chunk?, data_type, Vec::new()))).collect::<Result<_>>()?
        } else {
            nested_chunks(plan, index, data_type)?
        };
        Ok(Self { index, data_type, chunks })
    }

    pub fn stored_bytes(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.plan.stored_bytes()).sum()
    }

    /// The scratch that the pages of its whole chunks are decompressed into.
    pub fn decompressed_bytes(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.plan.decompressed_bytes()).fold(0, u64::saturating_add)
    }

    /// An estimate, for whole chunks.
    pub fn decoded_bytes(&self) -> f64 {
        self.chunks.iter().map(|chunk| chunk.plan.decoded_bytes(self.data_type.byte_width())).sum()
    }
}

fn nested_chunks<'a>(plan: &'a BatchPlan, index: usize, data_type: &DataType) -> Result<Vec<LeafChunk<'a>>> {
    let types = paths::type_paths(data_type);
    let mut of_leaf: Vec<_> = types.iter().map(|_| Vec::new()).collect();
    for segment in &plan.segments {
        let chunks = segment.chunks(index).collect::<Result<Vec<_>>>()?;
        let steps = paths::steps(&chunks.iter().map(|chunk| chunk.place).collect::<Vec<_>>(), &types);
        for (leaf, (chunk, steps)) in chunks.into_iter().zip(steps).enumerate() {
            of_leaf[leaf].push(LeafChunk::new(chunk, types[leaf][steps.len() - 1], steps));
        }
    }
    Ok(of_leaf.into_iter().flatten().collect())
}

/// A column chunk, and how its levels and values are stored. That may differ from file to file within one column.
pub(super) struct LeafChunk<'a> {
    pub plan: ChunkPlan<'a>,
    pub packing: Option<Packing>,
    /// None for a flat column.
    pub steps: Vec<Step>,
    pub highest_repetition: u8,
    pub highest_definition: u8,
    /// `None` where only the levels are wanted.
    pub stored: Option<Stored>,
    /// The bytes of a plain value, or `None` where each has its own length.
    pub stored_width: Option<u32>,
}

impl<'a> LeafChunk<'a> {
    /// Only the levels of a leaf of [`DataType::Null`] are read.
    pub fn new(plan: ChunkPlan<'a>, data_type: &DataType, steps: Vec<Step>) -> Self {
        let (descriptor, packing) = (plan.place.descriptor(), Packing::of(plan.chunk.codec));
        let stored_width = match descriptor.physical_type() {
            Physical::BOOLEAN => Some(0),
            Physical::INT32 | Physical::FLOAT => Some(4),
            Physical::INT64 | Physical::DOUBLE => Some(8),
            Physical::INT96 => Some(12),
            Physical::FIXED_LEN_BYTE_ARRAY => Some(descriptor.type_length().unsigned_abs()),
            Physical::BYTE_ARRAY => None,
        };
        let is_decimal = matches!(data_type, DataType::Decimal { .. });
        let changes_width = data_type.byte_width() != stored_width.map(u64::from);
        let stored = match descriptor.physical_type() {
            Physical::BOOLEAN => Stored::Bit,
            Physical::INT96 => Stored::Int96,
            Physical::FIXED_LEN_BYTE_ARRAY | Physical::BYTE_ARRAY if is_decimal => Stored::BinaryDecimal,
            Physical::FIXED_LEN_BYTE_ARRAY | Physical::BYTE_ARRAY => Stored::Binary,
            _ if is_decimal && changes_width => Stored::Decimal,
            _ => Stored::Number,
        };
        let stored = Some(stored).filter(|_| *data_type != DataType::Null);
        // A schema's depth is limited, so levels have at most seven bits.
        let (highest_repetition, highest_definition) =
            (descriptor.max_rep_level() as u8, descriptor.max_def_level() as u8);
        Self { packing, steps, highest_repetition, highest_definition, stored, stored_width, plan }
    }

    /// Whether rows and entries differ, so that only the levels tell which rows a page has.
    pub fn repeats(&self) -> bool {
        self.highest_repetition > 0
    }

    /// Whether its levels are counted before its pages are cut.
    pub fn is_nested(&self) -> bool {
        self.repeats() || !self.steps.is_empty()
    }

    /// The bits of a repetition level, and of a definition level.
    pub fn level_widths(&self) -> [u8; 2] {
        [self.highest_repetition, self.highest_definition].map(level_bits)
    }
}
