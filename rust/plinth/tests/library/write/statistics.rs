//! Statistics and page indexes, as the parquet crate reads them.

use arrow_array::*;
use arrow_buffer::i256;
use parquet::basic::{BoundaryOrder, ColumnOrder};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::statistics::Statistics;

use super::*;

/// A file of one column, with pages of two rows.
fn described(stream: &Stream, values: impl Array + 'static) -> ParquetMetaData {
    let options = WriteOptions::default().codec(None).page_rows(2);
    metadata(&written(stream, &[one_column(stream, Arc::new(values))], &options))
}

fn chunk(file: &ParquetMetaData) -> &Statistics {
    file.row_group(0).column(0).statistics().unwrap()
}

fn index(file: &ParquetMetaData) -> Option<&ColumnIndexMetaData> {
    file.page_index()?.column_index(0, 0)
}

fn bounds(stream: &Stream, values: impl Array + 'static) -> Option<(Vec<u8>, Vec<u8>)> {
    let file = described(stream, values);
    let bounds = chunk(&file).min_bytes_opt().zip(chunk(&file).max_bytes_opt());
    assert_eq!(index(&file).is_some(), bounds.is_some());
    bounds.map(|(min, max)| (min.to_vec(), max.to_vec()))
}

fn between(min: impl AsRef<[u8]>, max: impl AsRef<[u8]>) -> Option<(Vec<u8>, Vec<u8>)> {
    Some((min.as_ref().to_vec(), max.as_ref().to_vec()))
}

#[test]
fn integers_and_decimals_keep_their_own_order() {
    for stream in streams() {
        assert_eq!(
            bounds(&stream, Int8Array::from(vec![5, 1, -7, 2])),
            between((-7i32).to_le_bytes(), 5i32.to_le_bytes())
        );
        assert_eq!(
            bounds(&stream, UInt32Array::from(vec![u32::MAX, 256, 3, 9])),
            between(3u32.to_le_bytes(), [0xff; 4])
        );
        assert_eq!(
            bounds(&stream, UInt64Array::from(vec![3, 9, u64::MAX, 256])),
            between(3u64.to_le_bytes(), [0xff; 8])
        );
        assert_eq!(bounds(&stream, BooleanArray::from(vec![true, true, false])), between([0], [1]));

        let (low, high) = (-(1i128 << 100), 1i128 << 70);
        let decimals = Decimal128Array::from(vec![255, high, low, -1]).with_precision_and_scale(38, 0).unwrap();
        assert_eq!(bounds(&stream, decimals), between(low.to_be_bytes(), high.to_be_bytes()));
        let (low, high) = (i256::from_parts(1, -5), i256::from_parts(1, 5));
        let decimals = Decimal256Array::from(vec![i256::ONE, low, i256::MINUS_ONE, high]);
        assert_eq!(bounds(&stream, decimals), between(low.to_be_bytes(), high.to_be_bytes()));
    }
}

#[test]
fn a_nan_takes_the_bounds_away_and_zeros_cover_both_signs() {
    let doubles = |min: f64, max: f64| between(min.to_le_bytes(), max.to_le_bytes());
    let halves = |values: [f32; 3]| values.into_iter().map(half::f16::from_f32).collect::<Float16Array>();
    for stream in streams() {
        assert_eq!(bounds(&stream, Float64Array::from(vec![6.0, 6.0, 6.0, f64::NAN])), None);
        assert_eq!(bounds(&stream, Float32Array::from(vec![-f32::NAN, 6.0])), None);
        assert_eq!(bounds(&stream, halves([1.0, 2.0, f32::NAN])), None);
        assert_eq!(bounds(&stream, halves([-1.0, 0.5, -2.0])), between([0x00, 0xc0], [0x00, 0x38]));
        assert_eq!(bounds(&stream, Float64Array::from(vec![0.0, 2.0])), doubles(-0.0, 2.0));
        assert_eq!(bounds(&stream, Float64Array::from(vec![-1.0, -0.0, -3.0])), doubles(-3.0, 0.0));
        let infinities = Float64Array::from(vec![Some(f64::INFINITY), None, Some(f64::NEG_INFINITY)]);
        assert_eq!(bounds(&stream, infinities), doubles(f64::NEG_INFINITY, f64::INFINITY));

        let file = described(&stream, Float64Array::from(vec![1.0]));
        assert!(matches!(file.file_metadata().column_order(0), ColumnOrder::TYPE_DEFINED_ORDER(_)));
        assert_eq!(chunk(&file).nan_count_opt(), Some(0));
        let floats =
            || (0..45_000).map(|row| [Some(f32::NAN), Some(-f32::NAN), Some(f32::INFINITY), None, Some(1.0)][row % 5]);
        for file in [
            described(&stream, Float32Array::from_iter(floats())),
            described(&stream, Float64Array::from_iter(floats().map(|it| it.map(f64::from)))),
            described(&stream, Float16Array::from_iter(floats().map(|it| it.map(half::f16::from_f32)))),
        ] {
            assert_eq!(chunk(&file).nan_count_opt(), Some(18_000));
        }
    }
}

#[test]
fn long_strings_are_rounded_outwards() {
    for stream in streams() {
        let text = |value: String| bounds(&stream, StringArray::from(vec![value]));
        let (a, top) = (|count| "a".repeat(count), char::MAX.to_string());
        assert_eq!(bounds(&stream, StringArray::from(vec!["é", "z", "", "ab"])), between("", "é"));
        assert_eq!(text(a(64)), between(a(64), a(64)));
        assert_eq!(text(a(65)), between(a(64), a(63) + "b"));
        assert_eq!(text(a(63) + "語"), between(a(63), a(62) + "b"));
        assert_eq!(text(a(61) + "\u{d7ff}z"), between(a(61) + "\u{d7ff}", a(61) + "\u{e000}"));
        assert_eq!(text(a(1) + &top.repeat(20)), between(a(1) + &top.repeat(15), "b"));
        assert_eq!(text(top.repeat(20)), None);

        let binary = |value: &[u8]| bounds(&stream, BinaryArray::from(vec![value]));
        let nearly_top = [&[7][..], &[0xff; 99]].concat();
        assert_eq!((binary(&nearly_top), binary(&[0xff; 65])), (between(&nearly_top[..64], [8]), None));
        let fixed =
            |width| FixedSizeBinaryArray::try_from_iter([vec![0x80; width], vec![1; width]].into_iter()).unwrap();
        assert_eq!((bounds(&stream, fixed(64)), bounds(&stream, fixed(65))), (between([1; 64], [0x80; 64]), None));

        let file = described(&stream, StringArray::from(vec![a(1), a(99)]));
        assert!(chunk(&file).min_is_exact() && !chunk(&file).max_is_exact());
    }
}

#[test]
fn the_column_index_describes_each_page() {
    for stream in streams() {
        let file = described(&stream, Int32Array::from(vec![Some(9), Some(7), None, None, None, Some(-1)]));
        let Some(ColumnIndexMetaData::INT32(pages)) = index(&file) else { panic!("no index of INT32") };
        let page = |at| (pages.min_value(at).copied(), pages.max_value(at).copied(), pages.null_count(at).unwrap());
        assert_eq!([0, 1, 2].map(page), [(Some(7), Some(9), 0), (None, None, 2), (Some(-1), Some(-1), 1)]);
        assert_eq!(chunk(&file).null_count_opt(), Some(3));

        let order = |values: [u32; 4]| {
            index(&described(&stream, UInt32Array::from(values.to_vec()))).unwrap().get_boundary_order()
        };
        assert_eq!(order([1, 2, 2, u32::MAX]), Some(BoundaryOrder::ASCENDING));
        assert_eq!(order([5, u32::MAX, 5, 6]), Some(BoundaryOrder::DESCENDING));
        assert_eq!(order([1, 9, 2, 3]), Some(BoundaryOrder::UNORDERED));
    }
}
