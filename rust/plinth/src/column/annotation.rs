//! What a Parquet file says of a field beyond its type.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::{DataType, TimeUnit};

/// What a Parquet file says of a field beyond its type. The reader reports it, the writer writes it back, and nothing
/// else depends on it.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Annotation {
    /// Timestamps in µs or ns that are stored as INT96, or the 12 bytes of such values.
    Int96,
    /// Times of day in UTC, and not on a local clock.
    UtcTime,
    /// 16 bytes that are a UUID.
    Uuid,
    /// 12 bytes that count months, days and milliseconds.
    Interval,
    /// Strings that are JSON.
    Json,
    /// Strings that name the members of an enum.
    Enum,
    /// Binary that is BSON.
    Bson,
    /// Any other member of the format's `LogicalType` union, such as VARIANT, GEOMETRY or one that is newer than
    /// Plinth. It holds the union in Thrift's compact protocol.
    Other(Arc<[u8]>),
}

impl Annotation {
    /// Whether a field of this type can have it.
    pub(crate) fn suits(&self, data_type: &DataType) -> bool {
        use DataType::*;
        match self {
            Self::Int96 => {
                matches!(
                    data_type,
                    FixedBinary(12) | Timestamp { unit: TimeUnit::Microsecond | TimeUnit::Nanosecond, .. }
                )
            }
            Self::UtcTime => matches!(data_type, Time(_)),
            Self::Uuid => *data_type == FixedBinary(16),
            Self::Interval => *data_type == FixedBinary(12),
            Self::Json | Self::Enum => *data_type == String,
            Self::Bson => *data_type == Binary,
            Self::Other(_) => !matches!(data_type, List(_) | Map(_)),
        }
    }
}

/// The format's own name for it.
impl Display for Annotation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Int96 => "INT96",
            Self::UtcTime => "TIME in UTC",
            Self::Uuid => "UUID",
            Self::Interval => "INTERVAL",
            Self::Json => "JSON",
            Self::Enum => "ENUM",
            Self::Bson => "BSON",
            Self::Other(_) => "another logical type",
        })
    }
}
