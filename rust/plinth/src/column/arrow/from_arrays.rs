//! Concatenates arrow-rs arrays into one column on the CPU device. Other libraries' arrays come in by `receive.rs`.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::bit_mask::set_bits;
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer as HostBytes, MutableBuffer};

use super::zeroed;
use crate::column::Parts;
use crate::{Buffer, Column, DataType, Device, Offsets, Result};

impl Column {
    /// The rows of all `pieces`, in order, copied once. Offsets take 64 bits only if the total needs them.
    ///
    /// Pieces are judged by layout alone. Fixed-width values may be any array of the right width, strings and binary
    /// must be `LargeBinary`, and lists and maps must be `List`.
    pub(crate) fn from_arrow(cpu: &Device, data_type: &DataType, pieces: &[ArrayRef]) -> Result<Self> {
        let len = pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let mut parts = Parts::default();
        match data_type {
            DataType::Null => return Self::from_parts(DataType::Null, len as u64, parts),
            DataType::Boolean => {
                let bits = pieces.iter().map(|piece| piece.as_boolean().values().clone());
                parts.values = Some(join_bits(cpu, len, bits)?);
            }
            DataType::Binary | DataType::String => parts = join_strings(cpu, pieces)?,
            DataType::List(element) | DataType::Map(element) => parts = join_lists(cpu, element.data_type(), pieces)?,
            DataType::Struct(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    let child: Vec<_> = pieces.iter().map(|piece| piece.as_struct().column(index).clone()).collect();
                    parts.children.push(Self::from_arrow(cpu, field.data_type(), &child)?);
                }
            }
            fixed => parts.values = Some(join_values(cpu, fixed, pieces)?),
        }
        if pieces.iter().any(|piece| piece.null_count() > 0) {
            parts.validity = Some(join_bits(cpu, len, pieces.iter().map(validity))?);
        }
        Self::from_parts(data_type.clone(), len as u64, parts)
    }
}

fn validity(piece: &ArrayRef) -> BooleanBuffer {
    piece.nulls().map_or_else(|| BooleanBuffer::new_set(piece.len()), |nulls| nulls.inner().clone())
}

fn join_values(cpu: &Device, data_type: &DataType, pieces: &[ArrayRef]) -> Result<Buffer> {
    let width = data_type.byte_width().expect("every other type has a fixed width") as usize;
    let arrays = pieces.iter().map(|piece| piece.to_data());
    join_bytes(cpu, arrays.map(|data| data.buffers()[0].slice_with_length(data.offset() * width, data.len() * width)))
}

fn join_strings(cpu: &Device, pieces: &[ArrayRef]) -> Result<Parts> {
    let strings = pieces.iter().map(|piece| piece.as_binary::<i64>());
    let offsets = join_offsets(cpu, strings.clone().map(|piece| piece.value_offsets()).collect())?;
    let bytes = strings.map(|piece| {
        let span = span(piece.value_offsets());
        piece.values().slice_with_length(span.start, span.len())
    });
    Ok(Parts { offsets: Some(offsets), values: Some(join_bytes(cpu, bytes)?), ..Parts::default() })
}

fn join_lists(cpu: &Device, element: &DataType, pieces: &[ArrayRef]) -> Result<Parts> {
    let lists = pieces.iter().map(|piece| piece.as_list::<i32>());
    let offsets = join_offsets(cpu, lists.clone().map(|piece| piece.value_offsets()).collect())?;
    let elements = lists.map(|piece| {
        let span = span(piece.value_offsets());
        piece.values().slice(span.start, span.len())
    });
    let children = vec![Column::from_arrow(cpu, element, &elements.collect::<Vec<_>>())?];
    Ok(Parts { offsets: Some(offsets), children, ..Parts::default() })
}

fn span<T: ArrowNativeType>(offsets: &[T]) -> Range<usize> {
    offsets[0].as_usize()..offsets[offsets.len() - 1].as_usize()
}

fn join_offsets<T: ArrowNativeType>(cpu: &Device, pieces: Vec<&[T]>) -> Result<Offsets> {
    let total = pieces.iter().map(|piece| span(piece).len()).sum::<usize>();
    Ok(match Offsets::must_be_wide(total as u64) {
        false => Offsets::Narrow(Buffer::adopt(cpu, running_offsets::<T, i32>(&pieces)?)?),
        true => Offsets::Wide(Buffer::adopt(cpu, running_offsets::<T, i64>(&pieces)?)?),
    })
}

fn running_offsets<From: ArrowNativeType, To: ArrowNativeType>(pieces: &[&[From]]) -> Result<MutableBuffer> {
    let rows = pieces.iter().map(|piece| piece.len() - 1).sum::<usize>();
    let mut joined = zeroed((rows + 1) * size_of::<To>())?;
    let (mut ends, mut total) = (joined.typed_data_mut::<To>()[1..].iter_mut(), 0);
    for piece in pieces {
        let span = span(piece);
        for (from, to) in piece[1..].iter().zip(&mut ends) {
            *to = To::usize_as(total + (from.as_usize() - span.start));
        }
        total += span.len();
    }
    Ok(joined)
}

fn join_bytes(cpu: &Device, pieces: impl Iterator<Item = HostBytes> + Clone) -> Result<Buffer> {
    let mut joined = zeroed(pieces.clone().map(|piece| piece.len()).sum())?;
    joined.clear();
    pieces.for_each(|piece| joined.extend_from_slice(&piece));
    Buffer::adopt(cpu, joined)
}

fn join_bits(cpu: &Device, len: usize, pieces: impl Iterator<Item = BooleanBuffer>) -> Result<Buffer> {
    let (mut joined, mut at) = (zeroed(len.div_ceil(8))?, 0);
    for piece in pieces {
        set_bits(&mut joined, piece.values(), at, piece.offset(), piece.len());
        at += piece.len();
    }
    Buffer::adopt(cpu, joined)
}
