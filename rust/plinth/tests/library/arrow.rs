//! Arrow's Device and Stream interfaces, with arrow-rs on the other side.

use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, transmute};
use std::sync::Arc;

use arrow_array::builder::{Decimal128Builder, LargeStringBuilder, ListBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, ArrayRef, BooleanArray, LargeListArray, NullArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType as ArrowType, Field as ArrowField};
use plinth::{
    ArrowArrayStream, ArrowDeviceArray, ArrowDeviceArrayStream, ArrowSchema, Batch, Column, DataType, ErrorKind,
    ExportOptions, Result, Stream,
};

use crate::support::*;

fn import_device(stream: &Stream, schema: &ArrowSchema, array: &mut ArrowDeviceArray) -> Result<Batch> {
    // SAFETY: Plinth made both, for one batch.
    Batch::from_struct(&unsafe { stream.import_device(schema, array)? })
}

/// The only column of a batch, in its widest form.
fn on_host(stream: &Stream, batch: &Batch) -> ArrayRef {
    export(stream, batch, &wide()).unwrap().column(0).clone()
}

fn wide() -> ExportOptions {
    ExportOptions::default().wide_offsets(true)
}

fn batch_of(column: Column) -> Batch {
    Batch::from_columns([("x", column)]).unwrap()
}

/// Nulls at every level, and 64-bit offsets inside 32-bit ones.
fn records() -> StructArray {
    let mut words = ListBuilder::new(LargeStringBuilder::new());
    let mut costs = Decimal128Builder::new().with_precision_and_scale(9, 2).unwrap();
    for row in 0..300_usize {
        words.append_option((row % 7 != 0).then(|| (0..row % 4).map(|at| (at != 1).then(|| "w".repeat(row % 9)))));
        costs.append_option((row % 3 != 0).then_some(150 - row as i128));
    }
    let flags = BooleanArray::from_iter((0..300).map(|row| (row % 5 != 0).then_some(row % 2 == 1)));
    let children: [(_, ArrayRef); 3] =
        [("words", Arc::new(words.finish())), ("cost", Arc::new(costs.finish())), ("flag", Arc::new(flags))];
    let (fields, children, _) = StructArray::try_from(children.to_vec()).unwrap().into_parts();
    StructArray::new(fields, children, Some((0..300).map(|row| row % 11 != 3).collect()))
}

/// Every array of a device stream, which is then released.
fn drain(mut stream: ArrowDeviceArrayStream) -> Vec<ArrowDeviceArray> {
    #[repr(C)]
    struct Start {
        device_type: i32,
        get_schema: *const c_void,
        get_next: unsafe extern "C" fn(*mut ArrowDeviceArrayStream, *mut ArrowDeviceArray) -> c_int,
    }
    // SAFETY: this is how a consumer in C sees the stream and its arrays.
    let next = || unsafe {
        let mut array = MaybeUninit::uninit();
        assert_eq!(((*(&raw const stream).cast::<Start>()).get_next)(&mut stream, array.as_mut_ptr()), 0);
        (!(*array.as_ptr().cast::<FFI_ArrowArray>()).is_released()).then(|| array.assume_init())
    };
    std::iter::from_fn(next).collect()
}

fn once(batch: &Batch) -> impl FnMut() -> Result<Option<Batch>> + use<> {
    let mut batch = Some(batch.clone());
    move || Ok(batch.take())
}

#[test]
fn slices_cross_the_device_interface_in_every_width() {
    let (whole, cpu) = (records(), cpu());
    let wanted = on_host(&cpu, &batch_of(import(&cpu, &whole.slice(14, 270))));
    for stream in streams() {
        let batch = batch_of(import(&stream, &whole.slice(3, 290)).slice(11..281).unwrap());
        for options in [ExportOptions::default().wide_decimals(false), wide()] {
            let (schema, mut array) = stream.export_device(&batch, &options).unwrap();
            assert_eq!(&on_host(&stream, &import_device(&stream, &schema, &mut array).unwrap()), &wanted);

            let schema = batch.schema().export(&options).unwrap();
            let mut arrays = drain(stream.export_device_stream(batch.schema(), once(&batch), &options).unwrap());
            assert_eq!(&on_host(&stream, &import_device(&stream, &schema, &mut arrays[0]).unwrap()), &wanted);
        }
        drop(batch);
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn a_device_array_shares_its_memory_and_carries_its_writers_event() {
    let Some(writer) = gpu() else { return };
    let [exporter, importer] = [(); 2].map(|()| writer.device().new_stream().unwrap());
    let (from, values) = (writer.buffer_from(&[7; 4096]).unwrap(), writer.allocate(4096).unwrap());
    writer.copy(&from, &values).unwrap();
    let address = values.address();
    let batch = batch_of(Column::new(DataType::UInt8, 4096, values, None).unwrap());
    let (schema, mut array) = exporter.export_device(&batch, &ExportOptions::default()).unwrap();
    assert_eq!(kind_of(import_device(&cpu(), &schema, &mut array)), ErrorKind::InvalidArgument);

    let imported = import_device(&importer, &schema, &mut array).unwrap();
    drop(batch);
    let values = imported.columns()[0].values().unwrap();
    assert_eq!((values.address(), importer.to_vec(values).unwrap()), (address, vec![7; 4096]));
    drop((imported, from));
    assert_eq!(live_bytes(&writer), 0);
}

#[test]
fn the_deepest_column_of_a_file_comes_back_from_arrow() {
    let fields = (1..100).fold("repeated int32 leaf;".to_owned(), |inner, _| format!("repeated group g {{ {inner} }}"));
    let (file, cpu) = (crate::nested::file_of(&fields, 1, &[&[(0, 0)]]), cpu());
    let batch = first_batch(&cpu, &whole(&file));
    let (schema, mut array) = cpu.export_device(&batch, &ExportOptions::default()).unwrap();
    assert_eq!(import_device(&cpu, &schema, &mut array).unwrap().schema(), batch.schema());
}

/// Lists of nulls, which pass 2^31 elements in no memory.
fn long_lists(stream: &Stream, lengths: &[usize]) -> Batch {
    let (offsets, nulls) = (OffsetBuffer::from_lengths(lengths.iter().copied()), NullArray::new(lengths.iter().sum()));
    let lists =
        LargeListArray::new(ArrowField::new("item", ArrowType::Null, true).into(), offsets, Arc::new(nulls), None);
    batch_of(Column::structs(lengths.len() as u64, [("lists", import(stream, &lists))], None).unwrap())
}

fn host_stream(stream: &Stream, batch: &Batch, options: &ExportOptions) -> RecordBatchStreamReader {
    let exported = stream.export_stream(batch.schema(), once(batch), options).unwrap();
    // SAFETY: both types are C's `struct ArrowArrayStream`.
    RecordBatchStreamReader::try_new(unsafe { transmute::<ArrowArrayStream, FFI_ArrowArrayStream>(exported) }).unwrap()
}

#[test]
fn a_stream_cuts_a_batch_that_outgrows_its_offsets() {
    let lengths = [2_000_000_000, 5, 2_100_000_000, 1_900_000_000];
    let lengths_in = |records: &ArrayRef| match records.as_struct().column(0) {
        lists if matches!(lists.data_type(), ArrowType::List(_)) => {
            Vec::from_iter(lists.as_list::<i32>().offsets().lengths())
        }
        lists => Vec::from_iter(lists.as_list::<i64>().offsets().lengths()),
    };
    for stream in streams() {
        let (batch, narrow, wide) = (long_lists(&stream, &lengths), ExportOptions::default(), wide());
        let pieces = |options| {
            Vec::from_iter(host_stream(&stream, &batch, options).map(|piece| lengths_in(piece.unwrap().column(0))))
        };
        assert_eq!(pieces(&narrow), [&lengths[..2], &lengths[2..3], &lengths[3..]]);
        assert_eq!(pieces(&wide), [lengths]);

        let schema = batch.schema().export(&narrow).unwrap();
        let arrays = drain(stream.export_device_stream(batch.schema(), once(&batch), &narrow).unwrap());
        let pieces = arrays.into_iter().map(|mut array| import_device(&stream, &schema, &mut array).unwrap());
        assert_eq!(Vec::from_iter(pieces.flat_map(|piece| lengths_in(&on_host(&stream, &piece)))), lengths);

        let failure = host_stream(&stream, &long_lists(&stream, &[1 << 31]), &narrow).next().unwrap().unwrap_err();
        assert!(failure.to_string().contains("unsupported: one row is too large"), "{failure}");
    }
}
