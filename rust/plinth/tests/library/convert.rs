//! Columns read as other types than their files have.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::i256;
use plinth::{DataType, ErrorKind, Field, Match, ParquetFile, Result, Scan, Schema, Split, TimeUnit};

use crate::files::{int96, one_column, snappy, write, write_physical};
use crate::support::*;

fn decimal(precision: u8, scale: i8) -> DataType {
    DataType::Decimal { precision, scale }
}

fn timestamp(unit: TimeUnit, utc: bool) -> DataType {
    DataType::Timestamp { unit, utc }
}

fn file_of(column: impl Array + 'static) -> ParquetFile {
    host_file(&write(&one_column(column), snappy().set_max_row_group_row_count(Some(2)))).unwrap()
}

fn scan_as(file: &ParquetFile, data_type: DataType) -> Result<Scan> {
    let wanted = Schema::new([Field::new("column", data_type, true)]);
    Scan::builder().add(file, Split::All).schema(&wanted, Match::Name).build()
}

/// Some values, with a null among them.
fn some<T: ArrowPrimitiveType>(values: impl IntoIterator<Item = T::Native>) -> PrimitiveArray<T> {
    let mut values: Vec<_> = values.into_iter().map(Some).collect();
    values.insert(1, None);
    values.into_iter().collect()
}

fn decimals(precision: u8, scale: i8, values: impl IntoIterator<Item = i128>) -> Decimal128Array {
    some(values).with_precision_and_scale(precision, scale).unwrap()
}

fn wide_decimals(precision: u8, scale: i8, values: [i256; 2]) -> Decimal256Array {
    some(values).with_precision_and_scale(precision, scale).unwrap()
}

#[track_caller]
fn assert_reads(stored: impl Array + 'static, data_type: DataType, wanted: impl Array + 'static) {
    let context = format!("{} as {data_type}", stored.data_type());
    let (scan, wanted) = (scan_as(&file_of(stored), data_type).unwrap(), one_column(wanted));
    streams().for_each(|stream| assert_same(&read(&stream, &scan).unwrap(), &wanted, &context));
}

/// The last value is the one that does not fit.
#[track_caller]
fn assert_overflows(stored: impl Array + 'static, data_type: DataType) {
    let group = (stored.len() - 1) / 2;
    let message = format!("test.parquet: column \"column\", row group {group}: a value does not fit {data_type}");
    let scan = scan_as(&file_of(stored), data_type).unwrap();
    for stream in streams() {
        let error = read(&stream, &scan).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidArgument, &*message));
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn integers_become_any_integers_that_hold_them() {
    assert_reads(some::<Int8Type>([-128, 127]), DataType::Int16, some::<Int16Type>([-128, 127]));
    assert_reads(some::<Int16Type>([-32768, 9]), DataType::Int32, some::<Int32Type>([-32768, 9]));
    assert_reads(some::<Int32Type>([i32::MIN, 7]), DataType::Int64, some::<Int64Type>([i32::MIN.into(), 7]));
    assert_reads(some::<UInt8Type>([255, 0]), DataType::Int16, some::<Int16Type>([255, 0]));
    assert_reads(some::<UInt16Type>([65535, 0]), DataType::Int32, some::<Int32Type>([65535, 0]));
    assert_reads(some::<UInt32Type>([u32::MAX, 1]), DataType::Int64, some::<Int64Type>([u32::MAX.into(), 1]));
    assert_reads(some::<Int32Type>([-128, 127]), DataType::Int8, some::<Int8Type>([-128, 127]));
    assert_reads(some::<Int64Type>([0, i64::MAX]), DataType::UInt64, some::<UInt64Type>([0, u64::MAX / 2]));

    assert_overflows(some::<Int32Type>([-128, 127, 128]), DataType::Int8);
    assert_overflows(some::<Int32Type>([1, -129]), DataType::Int8);
    assert_overflows(some::<Int64Type>([0, -1]), DataType::UInt64);
    assert_overflows(some::<UInt32Type>([0, 1 << 31]), DataType::Int32);
    assert_overflows(some::<UInt64Type>([u64::MAX / 2, 1 << 63]), DataType::Int64);
}

#[test]
fn numbers_become_the_floats_that_hold_them_all() {
    let floats = [0.1, -0.0, f32::MAX, f32::NEG_INFINITY, 1e-45];
    assert_reads(some::<Float32Type>(floats), DataType::Float64, some::<Float64Type>(floats.map(f64::from)));
    let halves = [0x3c01, 0x8001, 0x7c00].map(half::f16::from_bits);
    assert_reads(some::<Float16Type>(halves), DataType::Float32, some::<Float32Type>(halves.map(f32::from)));
    assert_reads(some::<Int32Type>([i32::MIN + 1, 3]), DataType::Float64, some::<Float64Type>([-2147483647.0, 3.0]));
    assert_reads(some::<UInt32Type>([u32::MAX, 3]), DataType::Float64, some::<Float64Type>([4294967295.0, 3.0]));
    assert_reads(some::<Int8Type>([-5, 3]), DataType::Float32, some::<Float32Type>([-5.0, 3.0]));
}

#[test]
fn decimals_gain_digits_on_either_side() {
    let nines = |digits| 10i128.pow(digits) - 1;
    let times = |value: i128, zeros| i256::from_i128(value) * i256::from(10).wrapping_pow(zeros);
    assert_reads(decimals(5, 2, [-99999, 1]), decimal(9, 2), decimals(9, 2, [-99999, 1]));
    assert_reads(decimals(9, 2, [-nines(9), 1]), decimal(12, 5), decimals(12, 5, [-nines(9) * 1000, 1000]));
    assert_reads(
        decimals(18, 0, [-nines(18), 1]),
        decimal(38, 20),
        decimals(38, 20, [-nines(18), 1].map(|v| v * (nines(20) + 1))),
    );
    assert_reads(
        decimals(38, 1, [-nines(38), 7]),
        decimal(76, 39),
        wide_decimals(76, 39, [times(-nines(38), 38), times(7, 38)]),
    );
    assert_reads(wide_decimals(50, 0, [times(-9, 0), times(3, 2)]), decimal(4, 1), decimals(4, 1, [-90, 3000]));
    assert_reads(some::<Int32Type>([i32::MIN, 5]), decimal(12, 2), decimals(12, 2, [-214748364800, 500]));
    assert_reads(some::<Int64Type>([i64::MIN, 5]), decimal(20, 0), decimals(20, 0, [i64::MIN.into(), 5]));
    assert_reads(some::<UInt64Type>([u64::MAX, 5]), decimal(20, 0), decimals(20, 0, [u64::MAX.into(), 5]));

    assert_overflows(decimals(9, 2, [999, -999, -1000]), decimal(3, 2));
    assert_overflows(decimals(38, 0, [nines(37), nines(37) + 1]), decimal(38, 1));
    assert_overflows(wide_decimals(76, 0, [times(1, 0), times(-1, 70)]), decimal(76, 70));
    assert_overflows(some::<Int32Type>([9, 10]), decimal(3, 2));
}

#[test]
fn times_become_finer() {
    use TimeUnit::*;
    let most = i64::MAX / 1000;
    let micros = |values: [i64; 2]| some::<TimestampMicrosecondType>(values);
    assert_reads(
        some::<TimestampMillisecondType>([-most, 5]),
        timestamp(Microsecond, false),
        micros([-most * 1000, 5000]),
    );
    assert_reads(micros([-1, 5]), timestamp(Microsecond, true), micros([-1, 5]).with_timezone("UTC"));
    assert_reads(
        some::<Date32Type>([-1, 2]),
        timestamp(Microsecond, false),
        micros([-86_400_000_000, 172_800_000_000]),
    );
    assert_reads(
        some::<Time32MillisecondType>([0, 7]),
        DataType::Time(Nanosecond),
        some::<Time64NanosecondType>([0, 7_000_000]),
    );
    assert_reads(some::<TimestampNanosecondType>([-1, 5]), DataType::Int64, some::<Int64Type>([-1, 5]));
    assert_reads(some::<Int32Type>([-1, 5]), DataType::Date, some::<Date32Type>([-1, 5]));

    assert_overflows(some::<TimestampMillisecondType>([most, most + 1]), timestamp(Microsecond, false));
    assert_overflows(some::<Date32Type>([106_751_991, i32::MIN]), timestamp(Microsecond, false));
}

#[test]
fn bytes_become_text_and_back() {
    let text = || StringArray::from(vec![Some("né"), None, Some("abc")]);
    let bytes = || BinaryArray::from(text());
    assert_reads(text(), DataType::Binary, bytes());
    assert_reads(bytes(), DataType::String, text());
    let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes().iter(), 3).unwrap();
    assert_reads(fixed, DataType::Binary, bytes());
    assert_reads(NullArray::new(3), DataType::String, StringArray::new_null(3));
}

#[test]
fn what_would_round_or_mean_something_else_is_refused_before_any_reading() {
    for (stored, data_type) in [
        (Arc::new(some::<Int64Type>([1])) as ArrayRef, DataType::Float64),
        (Arc::new(some::<Int32Type>([1])), DataType::Float32),
        (Arc::new(some::<Float64Type>([1.0])), DataType::Float32),
        (Arc::new(some::<Float32Type>([1.0])), DataType::Int64),
        (Arc::new(decimals(9, 2, [100])), decimal(9, 1)),
        (Arc::new(decimals(9, 2, [100])), DataType::Int32),
        (Arc::new(some::<TimestampNanosecondType>([1])), timestamp(TimeUnit::Microsecond, false)),
        (Arc::new(some::<Date32Type>([1])), timestamp(TimeUnit::Microsecond, true)),
        (Arc::new(some::<Int32Type>([1])), DataType::String),
        (Arc::new(some::<Int32Type>([1])), DataType::list(Field::new("element", DataType::Int32, true))),
    ] {
        let error = scan_as(&file_of(stored), data_type.clone()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.message().ends_with(&format!("cannot be read as {data_type}")), "{error}");
    }
    assert_eq!(kind_of(scan_as(&file_of(some::<Int32Type>([1])), decimal(77, 0))), ErrorKind::InvalidArgument);
}

#[test]
fn int96_as_nanoseconds_is_exact_or_an_error() {
    let (first, last) = (int96(2_333_836, 763_145_224_192), int96(2_547_339, 85_636_854_775_807));
    let scan = |values: &[_], dictionary| {
        let file = host_file(&write_physical::<parquet::data_type::Int96Type>("int96 column", values, dictionary));
        scan_as(&file.unwrap(), timestamp(TimeUnit::Nanosecond, false)).unwrap()
    };
    for stream in streams() {
        for dictionary in [false, true] {
            let table = read(&stream, &scan(&[first, int96(2_440_588, 1_999), last], dictionary)).unwrap();
            assert_eq!(
                table.column(0).as_primitive::<TimestampNanosecondType>().values(),
                &[i64::MIN, 1_999, i64::MAX]
            );
        }
        for beyond in [int96(2_333_836, 763_145_224_191), int96(2_547_339, 85_636_854_775_808)] {
            assert_eq!(kind_of(read(&stream, &scan(&[first, beyond], false))), ErrorKind::InvalidArgument);
        }
    }
}
