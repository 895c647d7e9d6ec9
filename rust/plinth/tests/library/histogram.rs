//! Histograms: known answers on every device, and a GPU against the CPU.

use arrow_buffer::i256;
use bytemuck::NoUninit;
use half::f16;
use plinth::Scalar::{Float, Integer};
use plinth::{Bins, Column, DataType, Decimal, Device, ErrorKind, Histogram, Scalar, Stream, TimeUnit};
use rand::prelude::*;

use crate::support::*;

fn without_nulls<T: NoUninit>(stream: &Stream, data_type: DataType, values: &[T]) -> Column {
    column(stream, data_type, values, None)
}
fn count(stream: &Stream, column: &Column, bins: &Bins) -> Vec<u64> {
    let mut histogram = Histogram::new(stream, column.data_type(), bins).unwrap();
    histogram.add(stream, column).unwrap();
    histogram.counts(stream).unwrap()
}

#[track_caller]
fn check<T: NoUninit>(data_type: DataType, values: &[T], bins: &Bins, expected: &[u64]) {
    for stream in streams() {
        let found = count(&stream, &without_nulls(&stream, data_type.clone(), values), bins);
        assert!(found == expected, "{stream:?} gave {:?}", &found[..found.len().min(20)]);
    }
}

fn even(count: u64, lower: i128, upper: i128) -> Bins {
    Bins::even(count, Integer(lower), Integer(upper))
}

fn exact(unscaled: i256) -> Scalar {
    Scalar::Decimal(Decimal::from_le_bytes(unscaled.to_le_bytes(), 0))
}

#[test]
fn uneven_integer_bins() {
    let values: Vec<i32> = (0..=10).collect();
    check(DataType::Int32, &values, &even(4, 0, 10), &[3, 2, 3, 2]);
    check(DataType::Date, &values, &even(4, 0, 10).including_upper(), &[3, 2, 3, 3]);
    check(DataType::Int32, &values, &even(5, 3, 5), &[1, 0, 1, 0, 0]);
}

#[test]
fn range_wider_than_type() {
    check(DataType::Int16, &[-32768i16, -20000, -1, 0, 20000, 32766], &even(4, -32768, 32767), &[2, 1, 1, 2]);
    check(DataType::Int32, &[-2_000_000_000, -1, 0, 1_999_999_999], &even(4, -2_000_000_000, 2_000_000_000), &[1; 4]);
    check(DataType::UInt64, &[0, (1 << 63) - 1, 1 << 63, u64::MAX], &even(4, -1 << 63, 3 << 63), &[0, 2, 2, 0]);
    check(DataType::Int8, &[-128i8, -1, 0, 127], &even(2, -i128::MAX, i128::MAX), &[2, 2]);
    check(DataType::UInt8, &[0u8, 44, 255], &even(2, 256, 1000), &[0, 0]);
}

#[test]
fn ten_million_bins() {
    let values: Vec<i32> = (0..10_000_000).collect();
    for stream in streams() {
        let counts =
            count(&stream, &without_nulls(&stream, DataType::Int32, &values), &even(10_000_000, 0, 10_000_000));
        assert!(counts.len() == values.len() && counts.iter().all(|count| *count == 1));
        let (input, output) = (4 * values.len() as u64, 8 * counts.len() as u64);
        assert!(stream.device().memory_use().peak_bytes <= input + output + (1 << 20));
    }
}

/// Two neighbours share a word of 16-bit counters. The first two runs fill both halves, so the next wraps the word.
#[test]
fn hot_bins_outgrow_narrow_counters() {
    let runs = [(7, 65_535), (6, 65_535), (6, 70_000), (7, 70_000), (99_999, 140_000)];
    let values: Vec<i32> = runs.iter().flat_map(|&(value, rows)| vec![value; rows]).collect();
    for bins in [100_000, 200_000] {
        let mut expected = vec![0; bins];
        runs.iter().for_each(|&(value, rows)| expected[value as usize] += rows as u64);
        check(DataType::Int32, &values, &even(bins as u64, 0, bins as i128), &expected);
    }
}

#[test]
fn floats_leave_out_nan_and_keep_negative_zero() {
    let values = [f64::NEG_INFINITY, -1.0, -0.0, 0.0, 0.5, 1.0, f64::INFINITY, f64::NAN];
    let halves = values.map(|value| f16::from_f64(value).to_bits());
    let edges = Bins::edges([f64::NEG_INFINITY, 0.0, 1.0, f64::INFINITY].map(Float));
    for (bins, expected) in [
        (even(4, -1, 1), &[1, 0, 2, 1][..]),
        (even(4, -1, 1).including_upper(), &[1, 0, 2, 2]),
        (edges.clone(), &[2, 3, 1]),
        (edges.including_upper(), &[2, 3, 2]),
    ] {
        check(DataType::Float64, &values, &bins, expected);
        check(DataType::Float32, &values.map(|value| value as f32), &bins, expected);
        check(DataType::Float16, &halves, &bins, expected);
    }
    let everything = Bins::even(4, Float(f64::MIN), Float(f64::MAX));
    check(DataType::Float64, &[f64::MIN, -1e307, 1e307, f64::MAX.next_down(), f64::MAX], &everything, &[1; 4]);
    check(DataType::Float64, &(0..49).map(f64::from).collect::<Vec<_>>(), &even(49, 0, 49), &[1; 49]);
}

#[test]
fn bounds_take_the_scale_of_a_decimal_column() {
    let edges = [Integer(-1), Float(0.1), Scalar::Decimal(Decimal::new(2500, 3)), Scalar::Decimal(Decimal::new(1, -1))];
    let cents = DataType::Decimal { precision: 9, scale: 2 };
    check(cents.clone(), &[-101, -100, 9, 10, 249, 250, 999, 1000], &Bins::edges(edges), &[2, 2, 2]);
    let thirds = Histogram::new(&cpu(), &cents, &even(3, 0, 1)).unwrap();
    let edges: Vec<_> = (0..).map_while(|index| thirds.edge(index)).map(|edge| edge.to_string()).collect();
    assert_eq!(edges, ["0.00", "0.34", "0.67", "1.00"]);
}

#[test]
fn counts_accumulate_over_batches_and_streams() {
    for stream in streams() {
        let (other, values) =
            (stream.device().new_stream().unwrap(), without_nulls(&stream, DataType::UInt8, &[0u8, 1, 1]));
        let mut histogram = Histogram::new(&stream, &DataType::UInt8, &even(2, 0, 2)).unwrap();
        histogram.add(&other, &values).unwrap();
        let before = histogram.to_column(&stream).unwrap();
        for rows in [1..3, 2..2] {
            histogram.add(&stream, &values.slice(rows).unwrap()).unwrap();
        }
        assert_eq!(histogram.counts(&other).unwrap(), [1, 4]);
        assert_eq!(stream.to_vec(before.values().unwrap()).unwrap(), bytemuck::bytes_of(&[1u64, 2]));
    }
}

#[test]
fn mistakes_say_which() {
    let mistakes = [
        (DataType::Int32, even(0, 0, 1), "zero bins"),
        (DataType::Int32, Bins::edges([Integer(1)]), "zero bins"),
        (DataType::Int32, even(1, 5, 5), "the lower bound, 5, is not below the upper, 5"),
        (DataType::Int32, Bins::edges([0, 2, 2].map(Integer)), "unordered: edge 2, 2, is not above 2"),
        (DataType::Int32, Bins::even(1, Float(0.5), Integer(2)), "0.5, has too many digits after the point"),
        (DataType::Int32, Bins::even(1, Integer(0), Float(1e80)), "too large"),
        (DataType::Int32, Bins::even(1, Scalar::Null, Integer(2)), "the lower bound, null, is not a number"),
        (DataType::Float32, Bins::even(1, Integer(0), Float(f64::NAN)), "the upper bound is NaN"),
        (DataType::Float32, Bins::edges([0.0, f64::NAN].map(Float)), "edge 1 is NaN"),
        (DataType::Float32, Bins::even(1, Integer(0), Float(f64::INFINITY)), "infinite"),
        (DataType::String, even(1, 0, 1), "does not apply to a string column"),
    ];
    for stream in streams() {
        for (data_type, bins, message) in &mistakes {
            let error = Histogram::new(&stream, data_type, bins).unwrap_err();
            assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(message), "{error}");
        }
        let mut histogram = Histogram::new(&stream, &DataType::Int32, &even(1, 0, 1)).unwrap();
        assert_eq!(
            kind_of(histogram.add(&stream, &without_nulls(&stream, DataType::Date, &[0]))),
            ErrorKind::InvalidArgument
        );
        assert_eq!(histogram.counts(&stream).unwrap(), [0]);
    }
}

#[test]
fn too_many_bins_are_out_of_memory() {
    for stream in streams_with(Device::builder().memory_limit(1 << 20)) {
        for bins in [even(u64::MAX, 0, 1), Bins::edges((0..100_000).map(Integer)), even(1 << 20, 0, 1)] {
            let _held = stream.allocate(300_000).unwrap();
            assert_eq!(kind_of(Histogram::new(&stream, &DataType::Int64, &bins)), ErrorKind::OutOfMemory);
        }
        assert_eq!(live_bytes(&stream), 0);
    }
}

/// A number of either sign with up to `bits` bits.
fn random_integer(random: &mut StdRng, bits: u64) -> i256 {
    i256::from_le_bytes(random.random()) >> (256 - bits.clamp(1, 252)) as u8
}

/// Bins over some of a type or far more than all of it, and values on both sides of their edges.
fn integer_case(random: &mut StdRng, data_type: &DataType, count: u64, rows: usize) -> (Bins, Vec<u8>) {
    let width = data_type.byte_width().unwrap();
    let bits = *[8 * width, 8 * width + 1, 8 * width + 70, random.random_range(1..8 * width)].choose(random).unwrap();
    let mut edges: Vec<_> = (0..count.min(300)).map(|_| random_integer(random, bits)).collect();
    edges.sort();
    edges.dedup();
    edges.push(edges[edges.len() - 1] + random_integer(random, bits).wrapping_abs() + i256::ONE);
    let bins = match count <= 300 && random.random_bool(0.4) {
        true => Bins::edges(edges.into_iter().map(exact)),
        false => Bins::even(count, exact(edges[0]), exact(edges[edges.len() - 1])),
    };
    let histogram = Histogram::new(&cpu(), data_type, &bins).unwrap();
    let values = (0..rows).flat_map(|_| {
        let edge = match histogram.edge(random.random_range(0..=histogram.bins())).unwrap() {
            Scalar::Decimal(edge) => i256::from_le_bytes(edge.to_le_bytes()),
            Integer(edge) => i256::from_i128(edge),
            other => panic!("an edge is {other:?}"),
        };
        (edge - i256::from_i128(random.random_range(0..2))).to_le_bytes().into_iter().take(width as usize)
    });
    let values = values.collect();
    (bins, values)
}

fn float_case(random: &mut StdRng, data_type: &DataType, count: u64, rows: usize) -> (Bins, Vec<u8>) {
    let bins = match count <= 300 && random.random_bool(0.4) {
        true => Bins::edges((0..=count).map(|index| Float(index as f64 / 4.0 - 3.0))),
        false => Bins::even(count, Float(random.random_range(-9.0..0.0)), Float(random.random_range(0.1..9.0))),
    };
    let values =
        (0..rows).map(|_| f64::from(random.random_range(-200..200)) / 20.0).flat_map(|value| match data_type {
            DataType::Float16 => f16::from_f64(value).to_le_bytes().to_vec(),
            DataType::Float32 => (value as f32).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        });
    (bins, values.collect())
}

#[test]
fn a_gpu_agrees_with_the_cpu() {
    use DataType::{Float16, Float32, Float64, Int8, Int16, Int32, Int64, Time, UInt8, UInt16, UInt32, UInt64};
    let Some(gpu) = gpu() else { return };
    let random = &mut StdRng::seed_from_u64(4);
    let plain = [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
    let decimals = [38, 76].map(|precision| DataType::Decimal { precision, scale: 0 });
    for data_type in plain.into_iter().chain(decimals).chain([Time(TimeUnit::Microsecond)]) {
        for bin_count in [1, 2, 3, 7, 10, 100, 255, 300, 12_287, 12_288, 65_537, 150_001] {
            let rows = if random.random_bool(0.15) { 17_000 } else { random.random_range(6..400) };
            let case = if matches!(data_type, Float16 | Float32 | Float64) { float_case } else { integer_case };
            let (bins, values) = case(random, &data_type, bin_count, rows);
            let bins = if random.random() { bins.including_upper() } else { bins };
            let validity = random.random::<bool>().then(|| (0..rows.div_ceil(8)).map(|_| random.random()).collect());
            let slice = random.random_range(0..6)..rows as u64;
            let [found, expected] = [&gpu, &cpu()].map(|stream| {
                let validity = validity.as_ref().map(|bits: &Vec<u8>| buffer_at(stream, 1, bits));
                let whole = Column::new(data_type.clone(), rows as u64, buffer_at(stream, 8, &values), validity);
                count(stream, &whole.unwrap().slice(slice.clone()).unwrap(), &bins)
            });
            assert!(found == expected, "rows {slice:?} of {data_type} in {bins:?}");
        }
    }
}
