use std::mem::transmute;
use std::sync::Arc;

use arrow_array::builder::{LargeBinaryBuilder, ListBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::types::{Decimal32Type, Decimal128Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Int32Array, LargeBinaryArray, StructArray};
use arrow_schema::DataType as ArrowType;

use super::*;
use crate::{Batch, Column, DataType, Device, DeviceChoice, Field, Offsets, Schema};

fn cpu() -> Device {
    Device::builder().choice(DeviceChoice::Cpu).open().unwrap()
}

fn exported_on(device: &Device, column: Column, options: &ExportOptions) -> ArrayRef {
    let schema = Schema::new([Field::new("x", column.data_type().clone(), true)]);
    let batch = Batch::new(schema, column.len(), vec![column]).unwrap();
    let (schema, array) = device.new_stream().unwrap().export(&batch, options).unwrap();
    // SAFETY: both pairs of types are the C Data interface's structs.
    let data = unsafe {
        from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &transmute::<ArrowSchema, FFI_ArrowSchema>(schema))
    };
    let data = data.unwrap();
    data.validate_full().unwrap();
    StructArray::from(data).column(0).clone()
}

fn exported(column: Column, options: &ExportOptions) -> ArrayRef {
    exported_on(&cpu(), column, options)
}

/// Rows `i` of `{flag: i is odd, words: i % 4 words}`, with nulls at every level.
fn records() -> (DataType, ArrayRef) {
    let flags = BooleanArray::from_iter((0..40).map(|row| (row % 5 != 0).then_some(row % 2 == 1)));
    let mut words = ListBuilder::new(LargeBinaryBuilder::new());
    for row in 0..40 {
        words.append_option((row % 7 != 0).then(|| (0..row % 4).map(|at| (at != 1).then(|| "w".repeat(row)))));
    }
    let words = words.finish();
    let fields = [("flag", flags.data_type()), ("words", words.data_type())];
    let fields = fields.map(|(name, data_type)| arrow_schema::Field::new(name, data_type.clone(), true));
    let nulls = (0..40).map(|row| row % 11 != 3).collect();
    let array = StructArray::new(fields.to_vec().into(), vec![Arc::new(flags), Arc::new(words)], Some(nulls));
    let words = DataType::List(Arc::new(Field::new("item", DataType::Binary, true)));
    let fields = [Field::new("flag", DataType::Boolean, true), Field::new("words", words, true)];
    (DataType::Struct(fields.into()), Arc::new(array))
}

#[test]
fn slices_of_joined_nested_pieces_keep_their_rows() {
    let (data_type, whole) = records();
    let pieces = [whole.slice(0, 13), whole.slice(13, 0), whole.slice(13, 27)];
    let column = Column::from_arrow(&cpu(), &data_type, &pieces).unwrap();
    for (start, len) in [(0, 40), (3, 0), (9, 22), (39, 1)] {
        let slice = column.slice(start as u64..(start + len) as u64).unwrap();
        let (found, wanted) = (exported(slice, &ExportOptions::default()), whole.slice(start, len));
        assert_eq!(found.nulls().map_or(0, |nulls| nulls.null_count()), wanted.null_count());
        assert_eq!(found.as_struct().column(0), wanted.as_struct().column(0));
        let [found, wanted] = [&found, &wanted].map(|array| array.as_struct().column(1).as_list::<i32>().iter());
        let found = found.map(|row| row.map(|words| LargeBinaryArray::from_iter(words.as_binary::<i32>())));
        assert!(found.eq(wanted.map(|row| row.map(|words| words.as_binary::<i64>().clone()))));
    }
}

#[test]
fn offsets_are_narrow_unless_asked_for() {
    let strings: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values(["a", "bc"]));
    let column = Column::from_arrow(&cpu(), &DataType::String, &[strings]).unwrap();
    assert!(matches!(column.offsets(), Some(Offsets::Narrow(_))));
    assert_eq!(exported(column.clone(), &ExportOptions::default()).data_type(), &ArrowType::Utf8);
    let wide = exported(column, &ExportOptions::default().wide_offsets(true));
    assert_eq!(wide.as_string::<i64>().iter().collect::<Vec<_>>(), [Some("a"), Some("bc")]);
}

#[test]
fn a_slice_on_the_default_device_widens_its_decimals() {
    let device = Device::builder().open().unwrap();
    let stream = device.new_stream().unwrap();
    let values = stream.buffer_from(Int32Array::from(vec![7, -8, 0, 9]).values().inner()).unwrap();
    let validity = stream.buffer_from(&[0b1011]).unwrap();
    let column = Column::new(DataType::Decimal { precision: 5, scale: 2 }, 4, values, Some(validity)).unwrap();
    let export = |options| exported_on(&device, column.slice(1..4).unwrap(), &options);
    let narrow = export(ExportOptions::default().wide_decimals(false));
    assert_eq!(Vec::from_iter(narrow.as_primitive::<Decimal32Type>()), [Some(-8), None, Some(9)]);
    let wide = export(ExportOptions::default());
    assert_eq!(Vec::from_iter(wide.as_primitive::<Decimal128Type>()), [Some(-8), None, Some(9)]);
}
