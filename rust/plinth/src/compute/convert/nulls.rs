//! Columns of nulls. Zeros serve as validity, offsets and values alike, so all of a column's buffers share one.

use crate::column::Parts;
use crate::{Buffer, Column, DataType, Field, Offsets, Result, Stream};

const OFFSET_BYTES: u64 = 4;

impl Column {
    /// `len` nulls of a nullable field.
    pub(crate) fn nulls(stream: &Stream, field: &Field, len: u64) -> Result<Self> {
        let bytes = Self::bytes_of_nulls(field.data_type(), len);
        let zeros = match stream.device().is_gpu() {
            true => stream.submit(|work| work.zeroed::<u8>(bytes))?.0,
            false => stream.allocate(bytes)?,
        };
        if !stream.device().is_gpu() {
            zeros.cpu_bytes_mut()?.fill(0);
        }
        over_zeros(&zeros, field, len)
    }

    /// The memory that they take, which is that of their largest buffer.
    pub(crate) fn bytes_of_nulls(data_type: &DataType, len: u64) -> u64 {
        let inside =
            data_type.children().iter().map(|child| Self::bytes_of_nulls(child.data_type(), inner(data_type, len)));
        let own = [offset_bytes(data_type, len), value_bytes(data_type, len)].into_iter().flatten();
        inside.chain(own).fold(len.div_ceil(8), u64::max)
    }
}

fn over_zeros(zeros: &Buffer, field: &Field, len: u64) -> Result<Column> {
    let data_type = field.data_type();
    let first = |bytes: Option<u64>| bytes.map(|bytes| zeros.slice(0..bytes)).transpose();
    let children = data_type.children().iter().map(|child| over_zeros(zeros, child, inner(data_type, len)));
    let parts = Parts {
        validity: first((field.is_nullable() && len > 0 && *data_type != DataType::Null).then_some(len.div_ceil(8)))?,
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
    let has_offsets = matches!(data_type, DataType::Binary | DataType::String | DataType::List(_) | DataType::Map(_));
    has_offsets.then(|| (len + 1).saturating_mul(OFFSET_BYTES))
}

fn value_bytes(data_type: &DataType, len: u64) -> Option<u64> {
    match data_type {
        DataType::Boolean => Some(len.div_ceil(8)),
        DataType::Binary | DataType::String => Some(0),
        _ => data_type.byte_width().map(|width| len.saturating_mul(width)),
    }
}
