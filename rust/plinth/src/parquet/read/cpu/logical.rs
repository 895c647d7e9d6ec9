//! From the physical values that Parquet stores to the layout of the type that they mean.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Decimal256Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, ListArray, PrimitiveArray, StructArray};
use arrow_buffer::{OffsetBuffer, i256};
use arrow_schema::{ArrowError, DataType as ArrowType, Field as ArrowField};

use crate::error::error;
use crate::parquet::format::encodings::big_endian;
use crate::{DataType, Error, Field, Result};

/// `stored`, laid out as [`Column::from_arrow`](crate::Column::from_arrow) takes a `meant`.
pub(super) fn convert(stored: &ArrayRef, meant: &DataType) -> Result<ArrayRef> {
    Ok(match meant {
        DataType::Int8 | DataType::UInt8 => low_bits::<Int8Type>(stored, |value| value as i8),
        DataType::Int16 | DataType::UInt16 => low_bits::<Int16Type>(stored, |value| value as i16),
        DataType::Decimal { .. } => decimals(stored, meant)?,
        DataType::List(element) => {
            let list = stored.as_list::<i32>();
            list_like(stored, list.offsets(), convert(list.values(), element.data_type())?)?
        }
        DataType::Map(entry) => {
            let map = stored.as_map();
            if map.keys().null_count() > 0 {
                return Err(error!(CorruptInput, "a map has a null key"));
            }
            list_like(stored, map.offsets(), records(map.entries(), entry.data_type().children())?)?
        }
        DataType::Struct(fields) => records(stored.as_struct(), fields)?,
        _ => stored.clone(),
    })
}

fn low_bits<T: ArrowPrimitiveType>(stored: &ArrayRef, cut: impl Fn(i32) -> T::Native) -> ArrayRef {
    Arc::new(stored.as_primitive::<Int32Type>().unary::<_, T>(cut))
}

fn list_like(stored: &ArrayRef, offsets: &OffsetBuffer<i32>, elements: ArrayRef) -> Result<ArrayRef> {
    let list = ListArray::try_new(unnamed(&elements).into(), offsets.clone(), elements, stored.nulls().cloned());
    Ok(Arc::new(list.map_err(corrupt)?))
}

fn records(stored: &StructArray, meant: &[Field]) -> Result<ArrayRef> {
    let children = stored.columns().iter().zip(meant).map(|(child, field)| convert(child, field.data_type()));
    let children = children.collect::<Result<Vec<_>>>()?;
    let records = StructArray::try_new(children.iter().map(unnamed).collect(), children, stored.nulls().cloned());
    Ok(Arc::new(records.map_err(corrupt)?))
}

fn unnamed(child: &ArrayRef) -> ArrowField {
    ArrowField::new("", child.data_type().clone(), true)
}

fn decimals(stored: &ArrayRef, meant: &DataType) -> Result<ArrayRef> {
    let converted = match (stored.data_type(), meant.byte_width()) {
        (ArrowType::Int32, Some(4)) | (ArrowType::Int64, Some(8)) => Some(stored.clone()),
        (_, Some(4)) => fitted::<Int32Type>(stored, |value| value.to_i128()?.try_into().ok()),
        (_, Some(8)) => fitted::<Int64Type>(stored, |value| value.to_i128()?.try_into().ok()),
        (_, Some(16)) => fitted::<Decimal128Type>(stored, i256::to_i128),
        _ => fitted::<Decimal256Type>(stored, Some),
    };
    converted.ok_or_else(|| error!(CorruptInput, "a value is too large for {meant}"))
}

/// Each decimal in the width that `fit` gives, or nothing if one is too large for it.
fn fitted<T: ArrowPrimitiveType>(stored: &ArrayRef, fit: impl Fn(i256) -> Option<T::Native>) -> Option<ArrayRef> {
    let unscaled: &dyn Fn(usize) -> Option<i256> = match stored.data_type() {
        ArrowType::Int32 => &|row| Some(stored.as_primitive::<Int32Type>().value(row).into()),
        ArrowType::Int64 => &|row| Some(stored.as_primitive::<Int64Type>().value(row).into()),
        ArrowType::LargeBinary => &|row| big_endian(stored.as_binary::<i64>().value(row)),
        _ => &|row| big_endian(stored.as_fixed_size_binary().value(row)),
    };
    let nulls = stored.nulls();
    let values = (0..stored.len()).map(|row| match nulls {
        Some(nulls) if nulls.is_null(row) => Some(T::default_value()),
        _ => fit(unscaled(row)?),
    });
    Some(Arc::new(PrimitiveArray::<T>::new(values.collect::<Option<Vec<_>>>()?.into(), nulls.cloned())))
}

fn corrupt(cause: ArrowError) -> Error {
    error!(CorruptInput, "{cause}")
}
