//! What the footers say of each column of a batch, and whether the kernels can decode it.

use parquet::basic::Type as Physical;

use crate::error::error;
use crate::parquet::abi::Stored;
use crate::parquet::bodies::Packing;
use crate::parquet::plan::{BatchPlan, ChunkPlan};
use crate::{DataType, Result};

/// One flat column of a batch.
pub(super) struct ColumnPlan<'a> {
    /// Its place in the batch's schema.
    pub index: usize,
    pub data_type: &'a DataType,
    /// One for each segment, or none if the type has no values.
    pub chunks: Vec<FlatChunk<'a>>,
}

impl<'a> ColumnPlan<'a> {
    pub fn new(plan: &'a BatchPlan, index: usize) -> Result<Self> {
        let field = &plan.schema.fields()[index];
        let data_type = field.data_type();
        if matches!(data_type, DataType::List(_) | DataType::Map(_) | DataType::Struct(_)) {
            let (file, name) = (plan.segments[0].file.name(), field.name());
            return Err(error!(Unsupported, "{file}: column {name:?} is nested, and the GPU reads only flat columns"));
        }
        let segments = plan.segments.iter().filter(|_| *data_type != DataType::Null);
        let chunks = segments.flat_map(|segment| segment.chunks(index)).map(|chunk| FlatChunk::new(chunk?, data_type));
        Ok(Self { index, data_type, chunks: chunks.collect::<Result<_>>()? })
    }

    pub fn is_string(&self) -> bool {
        matches!(self.data_type, DataType::Binary | DataType::String)
    }

    pub fn may_have_nulls(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.has_levels)
    }

    pub fn stored_bytes(&self) -> u64 {
        self.chunks.iter().map(FlatChunk::stored_bytes).sum()
    }

    /// An estimate, for whole chunks.
    pub fn decoded_bytes(&self) -> f64 {
        self.chunks.iter().map(|chunk| chunk.plan.decoded_bytes(self.data_type.byte_width())).sum()
    }
}

/// A column chunk, and how its values are stored. That may differ from file to file within one column.
pub(super) struct FlatChunk<'a> {
    pub plan: ChunkPlan<'a>,
    pub packing: Option<Packing>,
    pub has_levels: bool,
    pub stored: Stored,
    /// The bytes of a plain value, or `None` where each has its own length.
    pub stored_width: Option<u32>,
}

impl<'a> FlatChunk<'a> {
    fn new(plan: ChunkPlan<'a>, data_type: &DataType) -> Result<Self> {
        let descriptor = plan.place.descriptor();
        let packing = Packing::of(plan.chunk.codec);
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
        Ok(Self { packing, has_levels: descriptor.max_def_level() > 0, stored, stored_width, plan })
    }

    pub fn stored_bytes(&self) -> u64 {
        self.plan.stored_bytes()
    }
}
