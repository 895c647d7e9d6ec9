//! Reductions of lists, and scans: known answers on every device, and a GPU against the CPU.

use arrow_buffer::bit_util::get_bit;
use plinth::Reduction::*;
use plinth::Scalar::{Boolean, Bytes, Float, Integer, Null};
use plinth::{
    Batch, Column, DataType, Decimal, Device, ErrorKind, Literal, Reduction, Result, Scalar, Schema, Stream, lit,
};
use rand::prelude::*;

use crate::files::{every_type, snappy, write};
use crate::moments::{EVERY, assert_close, is_ill_conditioned};
use crate::reduce::reduce;
use crate::rows::{narrow, with_offsets_overwritten};
use crate::support::*;

/// The offsets may be in any order.
fn lists(stream: &Stream, offsets: &[i32], elements: Column, validity: Option<&[u8]>) -> Column {
    let validity = validity.map(|bits| buffer_at(stream, 1, bits));
    let rows = offsets.len() as u64 - 1;
    with_offsets_overwritten(stream, &narrow(stream, offsets), |it| {
        Column::lists(rows, it, elements, validity).unwrap()
    })
}

/// Each row of a column of results, as the reduction of a whole column would give it.
fn rows(stream: &Stream, results: &Column) -> Vec<Scalar> {
    let [validity, values] =
        [results.validity(), results.values()].map(|bytes| bytes.map(|each| stream.to_vec(each).unwrap()));
    let width = results.data_type().byte_width().unwrap_or(0) as usize;
    let value = |row: usize| {
        let bytes = values.as_deref().unwrap_or_default();
        let stored = &bytes[row * width..][..width];
        match results.data_type() {
            _ if validity.as_ref().is_some_and(|bits| !get_bit(bits, row)) => Null,
            DataType::Boolean => Boolean(get_bit(bytes, row)),
            DataType::Int64 => Integer(bytemuck::pod_read_unaligned::<i64>(stored).into()),
            DataType::Float64 => Float(bytemuck::pod_read_unaligned(stored)),
            _ => reduce(stream, &results.slice(row as u64..row as u64 + 1).unwrap(), &[Min]).remove(0),
        }
    };
    (0..results.len() as usize).map(value).collect()
}

fn shown(stream: &Stream, results: Result<Column>) -> String {
    rows(stream, &results.unwrap()).iter().map(Scalar::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_list_gives_a_row() {
    for stream in streams() {
        // [3, null, -1, -1], [], null, [null], [0]
        let elements = column(&stream, DataType::Int16, &[3i16, 50, -1, -1, 60, 70, 0], Some(&[0b1011101]));
        let lists = lists(&stream, &[0, 4, 4, 5, 6, 7], elements, Some(&[0b11011]));
        for (reduction, data_type, wanted) in [
            (Count, DataType::Int64, "3 0 null 0 1"),
            (Min, DataType::Int16, "-1 null null null 0"),
            (MinPosition, DataType::Int64, "2 null null null 0"),
            (Sum, DataType::Int64, "1 null null null 0"),
            (Product, DataType::Int64, "3 null null null 0"),
            (SumOfSquares, DataType::Int64, "11 null null null 0"),
            (All, DataType::Boolean, "true null null null false"),
        ] {
            let results = stream.reduce_lists(&lists, reduction).unwrap();
            assert_eq!((results.data_type().clone(), shown(&stream, Ok(results))), (data_type, wanted.into()));
        }
        let variances = rows(&stream, &stream.reduce_lists(&lists, SampleVariance).unwrap());
        assert_close(&variances, &[Float(16.0 / 3.0), Null, Null, Null, Null], "");
        assert_eq!(shown(&stream, stream.reduce_lists(&lists.slice(3..5).unwrap(), Count)), "0 1");
        assert_eq!(shown(&stream, stream.reduce_lists(&lists.slice(2..2).unwrap(), Max)), "");
    }
}

#[test]
fn scans_run_past_nulls() {
    for stream in streams() {
        let column =
            column(&stream, DataType::Int8, &[9i8, 9, 100, 9, 120, -7], Some(&[0b110101])).slice(1..6).unwrap();
        assert_eq!(shown(&stream, stream.inclusive_scan(&column, Sum)), "null 100 100 220 213");
        assert_eq!(shown(&stream, stream.exclusive_scan(&column, Sum)), "null null 100 100 220");
        assert_eq!(shown(&stream, stream.inclusive_scan(&column, Min)), "null 100 100 100 -7");
        assert_eq!(shown(&stream, stream.exclusive_scan(&column, Max)), "null null 100 100 120");
        assert_eq!(shown(&stream, stream.exclusive_scan(&column, Count)), "0 0 1 1 2");
        let sums = stream.exclusive_scan(&column, Sum).unwrap();
        assert_eq!(stream.to_vec(sums.values().unwrap()).unwrap()[..16], [0; 16], "a null holds zero");
    }
}

#[test]
fn decimals_take_sparks_types_and_strings_keep_theirs() {
    for stream in streams() {
        let cents = column(&stream, DataType::Decimal { precision: 9, scale: 2 }, &[-100, -1, -1], None);
        let [sums, means] = [Sum, Mean].map(|each| stream.inclusive_scan(&cents, each).unwrap());
        assert_eq!(*sums.data_type(), DataType::Decimal { precision: 19, scale: 2 });
        assert_eq!(*means.data_type(), DataType::Decimal { precision: 13, scale: 6 });
        assert_eq!(rows(&stream, &sums)[2], Scalar::Decimal(Decimal::new(-102, 2)));
        assert_eq!(shown(&stream, Ok(means)), "-1.000000 -0.505000 -0.340000");

        let words = column(&stream, DataType::FixedBinary(2), &[*b"no", *b"ox", *b"ah"], None);
        let greatest = stream.reduce_lists(&lists(&stream, &[0, 2, 2, 3], words, None), Max).unwrap();
        assert_eq!(rows(&stream, &greatest), [Bytes(b"ox".into()), Null, Bytes(b"ah".into())]);
    }
}

#[test]
fn an_overflow_names_its_first_row_and_leaks_nothing() {
    let mut values = vec![0; 3000];
    [values[1], values[1500], values[2900]] = [i64::MAX, 1, -1];
    for stream in streams() {
        let column = column(&stream, DataType::Int64, &values, None);
        let lists = lists(&stream, &[0, 0, 2000], column.clone(), None);
        let before = live_bytes(&stream);
        for (outcome, row) in [
            (stream.inclusive_scan(&column, Sum), 1500),
            (stream.exclusive_scan(&column, Sum), 1501),
            (stream.inclusive_scan(&column, SumOfSquares), 1),
            (stream.reduce_lists(&lists, Sum), 1),
        ] {
            let error = outcome.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument);
            assert!(error.to_string().contains(&format!("overflow in row {row}:")), "{error}");
        }
        assert_eq!(live_bytes(&stream), before);
        let whole = self::lists(&stream, &[0, 3000], column, None);
        assert_eq!(rows(&stream, &stream.reduce_lists(&whole, Sum).unwrap()), [Integer(i64::MAX.into())]);
    }
}

#[test]
fn wrong_types_and_a_lack_of_memory_are_errors() {
    for stream in streams_with(Device::builder().memory_limit(1 << 20)) {
        let days = column(&stream, DataType::Date, &vec![1; 1 << 17], None);
        assert_eq!(kind_of(stream.reduce_lists(&days, Min)), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(stream.inclusive_scan(&days, Sum)), ErrorKind::InvalidArgument);
        let before = live_bytes(&stream);
        assert_eq!(kind_of(stream.inclusive_scan(&days, Count)), ErrorKind::OutOfMemory);
        assert_eq!(live_bytes(&stream), before);
    }
}

#[test]
fn lists_of_any_length_and_offsets_in_any_order_agree_with_the_cpu() {
    let (cpu, Some(gpu)) = (cpu(), gpu()) else { return };
    let rng = &mut StdRng::seed_from_u64(3);
    let values: Vec<i32> = (0..140_000).map(|_| rng.random_range(-9999..9999)).collect();
    let validity: Vec<u8> = (0..140_000 / 8).map(|_| rng.random()).collect();
    let lengths = [0, 1, 64, 65, 126, 256, 511, 134_000, 2, 700].into_iter().chain([3; 40]);
    let orderly: Vec<i32> = lengths.scan(0, |end, length| Some(*end + length).inspect(|next| *end = *next)).collect();
    let corrupt = vec![300, 9000, 5, i32::MAX, -1, 0, 700, 700, 8000];
    for (offsets, reduction) in [(&orderly, Sum), (&orderly, MaxPosition), (&orderly, SampleStdDev), (&corrupt, Sum)] {
        let [wanted, found] = [&cpu, &gpu].map(|stream| {
            let elements = column(stream, DataType::Int32, &values, Some(&validity)).slice(3..140_000).unwrap();
            rows(stream, &stream.reduce_lists(&lists(stream, offsets, elements, None), reduction).unwrap())
        });
        assert_close(&found, &wanted, &format!("{reduction:?}"));
    }
}

#[test]
fn a_long_scan_carries_every_level_of_its_tree() {
    let values: Vec<u8> = (0..67_000u32).map(|row| (row % 251) as u8).collect();
    let wanted: Vec<u64> = (0..67_000).map(|row| row / 251 * (251 * 125) + (row % 251) * (row % 251 + 1) / 2).collect();
    for stream in streams() {
        let sums = stream.inclusive_scan(&column(&stream, DataType::UInt8, &values, None), Sum).unwrap();
        assert!(stream.to_vec(sums.values().unwrap()).unwrap() == bytemuck::cast_slice::<u64, u8>(&wanted));
    }
}

#[test]
fn every_reduction_of_every_type_agrees_with_the_cpu() {
    let (cpu, Some(gpu)) = (cpu(), gpu()) else { return };
    let rng = &mut StdRng::seed_from_u64(4);
    let scan = whole(&host_file(&write(&every_type(rng, 600), snappy())).unwrap());
    let batches = [&cpu, &gpu].map(|stream| (stream, first_batch(stream, &scan)));
    for (place, field) in batches[0].1.schema().fields().iter().enumerate() {
        let suits =
            |each: &Reduction| each.applies_to(field.data_type()) && !is_ill_conditioned(*each, field.data_type());
        // Each type starts at another reduction, so that a thinned sweep still meets them all.
        for reduction in thinned(EVERY.into_iter().cycle().skip(place).take(EVERY.len()).filter(suits)) {
            let start = rng.random_range(0..40);
            let [wanted, found] = batches.each_ref().map(|(stream, batch)| {
                let column = batch.columns()[place].slice(start..600).unwrap();
                let [short, long] =
                    [&[0, 1, 3, 3][..], &[9, 550]].map(|ends| lists(stream, ends, column.clone(), None));
                let results = [short, long].map(|lists| stream.reduce_lists(&lists, reduction)).into_iter();
                let results = results.chain([stream.exclusive_scan(&column.slice(0..4).unwrap(), reduction)]);
                let read = |each: Result<Column>| {
                    each.map_or_else(|error| vec![Bytes(error.to_string().into())], |column| rows(stream, &column))
                };
                results.flat_map(read).collect::<Vec<_>>()
            });
            assert_close(&found, &wanted, &format!("{reduction:?} of {}", field.data_type()));
        }
    }
}

#[test]
fn results_for_vast_columns_that_take_no_memory_are_out_of_memory() {
    for stream in streams() {
        let batch = Batch::new(Schema::new([]), 1 << 62, Vec::new()).unwrap();
        let nulls = stream.evaluate(&batch, &lit(Literal::NULL)).unwrap();
        let records = Column::structs(1 << 62, Vec::<(&str, _)>::new(), None).unwrap();
        assert_eq!(kind_of(stream.inclusive_scan(&nulls, Count)), ErrorKind::OutOfMemory);
        assert_eq!(kind_of(stream.inclusive_scan(&records, Count)), ErrorKind::OutOfMemory);
        assert_eq!(kind_of(stream.evaluate(&batch, &lit(1i64))), ErrorKind::OutOfMemory);
    }
}
