//! Offsets that a caller supplies, in its own buffers or in an Arrow array.

use std::mem::transmute;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_data::ArrayData;
use plinth::{ArrowArray, ArrowSchema, Batch, Column, DataType, ExportOptions, Offsets, Result, Stream};

use crate::rows::{narrow, wide, with_offsets_overwritten};
use crate::support::*;

/// Strings, lists and maps with these offsets into `contents` bytes or elements.
fn every_kind(stream: &Stream, offsets: &Offsets, contents: usize) -> [Result<Column>; 3] {
    let rows = offsets.buffer().len() / offsets.byte_width() - 1;
    let elements = || column(stream, DataType::UInt8, &vec![7u8; contents], None);
    [
        Column::strings(DataType::String, rows, offsets.clone(), elements().values().unwrap().clone(), None),
        Column::lists(rows, offsets.clone(), elements(), None),
        Column::maps(rows, offsets.clone(), elements(), elements(), None),
    ]
}

fn both_widths(stream: &Stream, offsets: &[i32]) -> [Offsets; 2] {
    [narrow(stream, offsets), wide(stream, &Vec::from_iter(offsets.iter().map(|&offset| offset.into())))]
}

#[test]
fn the_first_bad_offset_is_named() {
    let cases: [(&[i32], _); 5] = [
        (&[0, 3i32.swap_bytes(), 8i32.swap_bytes()], "1 is 50331648, which is past the end of its contents at 8"),
        (&[0, 3, 9], "2 is 9, which is past the end of its contents at 8"),
        (&[9], "0 is 9, which is past the end of its contents at 8"),
        (&[0, 5, 4, 3, 8], "2 is 4, which is less than the 5 before it"),
        (&[-1, 3, 8], "0 is -1, which is negative"),
    ];
    for stream in streams() {
        for (offsets, cause) in cases {
            for made in both_widths(&stream, offsets).iter().flat_map(|offsets| every_kind(&stream, offsets, 8)) {
                assert_eq!(refusal(made), format!("little-endian offset {cause}"), "{stream:?}");
            }
        }
    }
}

#[test]
fn every_offset_of_a_long_column_is_checked_and_none_after_it() {
    for stream in streams() {
        for place in [1, 255, 256, 257, 1000] {
            let mut offsets = Vec::from_iter(5..1006);
            offsets[place] -= 2;
            for offsets in both_widths(&stream, &offsets) {
                let bytes = buffer_at(&stream, 1, &[7; 1005]);
                let first = |rows| Column::strings(DataType::Binary, rows, offsets.clone(), bytes.clone(), None);
                assert!(refusal(first(1000)).contains(&format!("offset {place} is")), "{stream:?}: {place}");
                assert_eq!(first(place as u64 - 1).unwrap().len(), place as u64 - 1);
            }
        }
    }
}

#[test]
fn offsets_on_a_wrapped_stream_are_checked() {
    let Some(own) = gpu() else { return };
    // SAFETY: the stream that lends its handle is dropped last.
    let wrapped = unsafe { own.device().wrap_stream(own.cuda_handle().unwrap()) }.unwrap();
    assert!(every_kind(&wrapped, &narrow(&wrapped, &[0, 3, 8]), 8).iter().all(Result::is_ok));
    assert!(every_kind(&wrapped, &narrow(&wrapped, &[0, 9, 8]), 8).iter().all(Result::is_err));
}

/// Imports some rows of strings whose offsets are 0, 5, 2, 6 and 8.
fn import_strings(stream: &Stream, first: usize, rows: usize) -> Result<Column> {
    let buffers = vec![vec![0i32, 5, 2, 6, 8].into(), b"anteagle".to_vec().into()];
    let strings = ArrayData::builder(arrow_schema::DataType::Utf8).offset(first).len(rows).buffers(buffers);
    // SAFETY: only Plinth reads the array, and each pair of types is one C struct.
    unsafe {
        let strings = strings.build_unchecked();
        let schema = transmute::<FFI_ArrowSchema, ArrowSchema>(strings.data_type().try_into().unwrap());
        stream.import(&schema, &mut transmute::<FFI_ArrowArray, ArrowArray>(FFI_ArrowArray::new(&strings)))
    }
}

#[test]
fn an_import_from_the_host_checks_the_offsets_of_its_rows() {
    for stream in streams() {
        assert!(refusal(import_strings(&stream, 0, 4)).ends_with("offset 2 is 2, which is less than the 5 before it"));
        assert_eq!(import_strings(&stream, 2, 2).unwrap().len(), 2);
    }
}

#[test]
fn an_import_from_a_device_checks_its_offsets() {
    for stream in streams() {
        for offsets in both_widths(&stream, &[0, 5, 2, 8]) {
            let [strings, lists, _] = with_offsets_overwritten(&stream, &offsets, |it| every_kind(&stream, &it, 8));
            for column in [strings, lists] {
                let batch = Batch::from_columns([("x", column.unwrap())]).unwrap();
                let (schema, mut array) = stream.export_device(&batch, &ExportOptions::default()).unwrap();
                // SAFETY: Plinth made both, for one batch.
                let message = refusal(unsafe { stream.import_device(&schema, &mut array) });
                assert_eq!(message, "field \"x\": little-endian offset 2 is 2, which is less than the 5 before it");
            }
        }
    }
}
