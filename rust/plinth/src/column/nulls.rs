//! Columns of nulls. Zeros serve as validity, offsets and values alike, so all of a column's buffers share one.

use super::{Column, DataType, Offsets, Parts};
use crate::{Buffer, Result, Stream};

const OFFSET_BYTES: u64 = 4;

impl Column {
    /// `len` nulls.
    pub(crate) fn nulls(stream: &Stream, data_type: &DataType, len: u64) -> Result<Self> {
        over_zeros(&stream.zeroed(Self::bytes_of_nulls(data_type, len))?, data_type, true, len)
    }

    /// The memory that they take, which is that of their largest buffer.
    pub(crate) fn bytes_of_nulls(data_type: &DataType, len: u64) -> u64 {
        let inside =
            data_type.children().iter().map(|child| Self::bytes_of_nulls(child.data_type(), inner(data_type, len)));
        let own = [offset_bytes(data_type, len), value_bytes(data_type, len)].into_iter().flatten();
        inside.chain(own).fold(len.div_ceil(8), u64::max)
    }
}

fn over_zeros(zeros: &Buffer, data_type: &DataType, is_nullable: bool, len: u64) -> Result<Column> {
    let first = |bytes: Option<u64>| bytes.map(|bytes| zeros.slice(0..bytes)).transpose();
    let children = data_type
        .children()
        .iter()
        .map(|child| over_zeros(zeros, child.data_type(), child.is_nullable(), inner(data_type, len)));
    let parts = Parts {
        validity: first((is_nullable && len > 0 && *data_type != DataType::Null).then_some(len.div_ceil(8)))?,
        offsets: first(offset_bytes(data_type, len))?.map(Offsets::Narrow),
        values: first(value_bytes(data_type, len))?,
        children: children.collect::<Result<_>>()?,
    };
    Column::from_parts(data_type.clone(), len, parts)
}

/// The rows of the children of `len` nulls.
fn inner(data_type: &DataType, len: u64) -> u64 {
    if matches!(data_type, DataType::Struct(_)) { len } else { 0 }
}

fn offset_bytes(data_type: &DataType, len: u64) -> Option<u64> {
    data_type.has_offsets().then(|| (len + 1).saturating_mul(OFFSET_BYTES))
}

fn value_bytes(data_type: &DataType, len: u64) -> Option<u64> {
    match data_type {
        DataType::Boolean => Some(len.div_ceil(8)),
        DataType::Binary | DataType::String => Some(0),
        _ => data_type.byte_width().map(|width| len.saturating_mul(width)),
    }
}
