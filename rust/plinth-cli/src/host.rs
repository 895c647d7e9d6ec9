//! Plinth's batches as arrow-rs's, by way of the Arrow C Data interface.

use std::mem::transmute;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{RecordBatch, StructArray};
use plinth::{ArrowArray, ArrowSchema, Batch, DataType, ExportOptions, Field, Schema, Stream};

use crate::failure::Result;

/// The schema of every batch that [`copy`] gives.
pub fn schema(schema: &Schema) -> Result<arrow_schema::Schema> {
    Ok((&ffi_schema(schema.export(&options())?)).try_into()?)
}

/// The type that such a column has in those batches.
pub fn data_type(data_type: &DataType) -> Result<arrow_schema::DataType> {
    Ok(schema(&Schema::new([Field::new("", data_type.clone(), true)]))?.field(0).data_type().clone())
}

/// Its strings may not be UTF-8, so take them as bytes, as `cell` and the IPC writer do.
pub fn copy(stream: &Stream, batch: &Batch) -> Result<RecordBatch> {
    let (schema, array) = stream.export(batch, &options())?;
    // SAFETY: both types are C's `struct ArrowArray`, and the schema describes it.
    let rows = unsafe { from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &ffi_schema(schema))? };
    Ok(StructArray::from(rows).into())
}

/// An IPC stream has one schema for all of its batches.
fn options() -> ExportOptions {
    ExportOptions::default().wide_offsets(true)
}

fn ffi_schema(schema: ArrowSchema) -> FFI_ArrowSchema {
    // SAFETY: both types are C's `struct ArrowSchema`.
    unsafe { transmute(schema) }
}
