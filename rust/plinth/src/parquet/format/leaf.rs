//! How a file stores its values.

use std::fmt::{self, Display};

use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use super::ParquetFile;
use crate::{DataType, Field};

/// One of the format's few ways to store a value.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum PhysicalType {
    /// One bit.
    Boolean,
    /// 32-bit integers.
    Int32,
    /// 64-bit integers.
    Int64,
    /// Legacy timestamps: the nanoseconds since midnight, and a Julian day.
    Int96,
    /// IEEE 754 single precision.
    Float,
    /// IEEE 754 double precision.
    Double,
    /// Byte strings of any length.
    ByteArray,
    /// Byte strings of one length.
    FixedLenByteArray,
}

/// The format's own name for it.
impl Display for PhysicalType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Boolean => "BOOLEAN",
            Self::Int32 => "INT32",
            Self::Int64 => "INT64",
            Self::Int96 => "INT96",
            Self::Float => "FLOAT",
            Self::Double => "DOUBLE",
            Self::ByteArray => "BYTE_ARRAY",
            Self::FixedLenByteArray => "FIXED_LEN_BYTE_ARRAY",
        })
    }
}

/// A field with no fields inside it. Each has a column chunk in every row group.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Leaf {
    /// The stored names from its top-level field down, with those of the groups that only spell a list or a map.
    pub path: Vec<String>,
    /// How its values are stored.
    pub physical_type: PhysicalType,
    /// What they mean.
    pub data_type: DataType,
}

impl Leaf {
    pub(in crate::parquet) fn new(stored: &ColumnDescriptor, data_type: &DataType) -> Self {
        let physical_type = match stored.physical_type() {
            Physical::BOOLEAN => PhysicalType::Boolean,
            Physical::INT32 => PhysicalType::Int32,
            Physical::INT64 => PhysicalType::Int64,
            Physical::INT96 => PhysicalType::Int96,
            Physical::FLOAT => PhysicalType::Float,
            Physical::DOUBLE => PhysicalType::Double,
            Physical::BYTE_ARRAY => PhysicalType::ByteArray,
            Physical::FIXED_LEN_BYTE_ARRAY => PhysicalType::FixedLenByteArray,
        };
        Self { path: stored.path().parts().to_vec(), physical_type, data_type: data_type.clone() }
    }
}

/// How many column chunks a field has in each row group.
pub(in crate::parquet) fn leaf_count(field: &Field) -> usize {
    field.data_type().children().iter().map(leaf_count).sum::<usize>().max(1)
}

impl ParquetFile {
    /// The leaves of its schema, depth first, which is the order of their column chunks.
    pub fn leaves(&self) -> &[Leaf] {
        self.footer().leaves()
    }
}
