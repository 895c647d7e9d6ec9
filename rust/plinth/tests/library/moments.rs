//! Positions, products, means and variances, alone and over batches: known answers, and a GPU against the CPU.

use arrow_buffer::i256;
use plinth::Reduction::*;
use plinth::Scalar::{Float, Integer, Null, Overflow};
use plinth::{Column, DataType, Decimal, ErrorKind, Reduction, Scalar, Stream, Totals};
use rand::prelude::*;

use crate::files::{every_type, snappy, write};
use crate::reduce::{assert_identical, reduce};
use crate::support::*;

pub const EVERY: [Reduction; 15] = [
    Count,
    Min,
    Max,
    Sum,
    Any,
    All,
    Mean,
    MinPosition,
    MaxPosition,
    Product,
    SumOfSquares,
    SampleVariance,
    PopulationVariance,
    SampleStdDev,
    PopulationStdDev,
];

/// Floats may differ by rounding, and all else must be equal.
pub fn assert_close(found: &[Scalar], wanted: &[Scalar], context: &str) {
    assert_eq!(found.len(), wanted.len(), "{context}");
    for (place, pair) in found.iter().zip(wanted).enumerate() {
        let is_close = match pair {
            (Float(a), Float(b)) => a == b || a.is_nan() && b.is_nan() || (a / b - 1.0).abs() < 1e-9,
            (a, b) => a == b,
        };
        assert!(is_close, "{context}: result {place} is {:?}, not {:?}", pair.0, pair.1);
    }
}

/// Whether the order of operations can change more than the last digits, for arbitrary values of this type.
pub fn is_ill_conditioned(reduction: Reduction, data_type: &DataType) -> bool {
    match data_type {
        DataType::Float16 | DataType::Float32 | DataType::Float64 => {
            ![Count, Min, Max, MinPosition, MaxPosition, Any, All].contains(&reduction)
        }
        DataType::Decimal { .. } => reduction == Product,
        _ => false,
    }
}

fn decimals(stream: &Stream, precision: u8, scale: i8, unscaled: &[i256]) -> Column {
    let data_type = DataType::Decimal { precision, scale };
    let width = data_type.byte_width().unwrap() as usize;
    let bytes: Vec<u8> = unscaled.iter().flat_map(|value| value.to_le_bytes()[..width].to_vec()).collect();
    Column::new(data_type, unscaled.len() as u64, stream.buffer_from(&bytes).unwrap(), None).unwrap()
}

#[test]
fn each_reduction_of_a_small_column() {
    for stream in streams() {
        let column = column(&stream, DataType::Int32, &[4, 99, -2, 4, -2, 6], Some(&[0b111101]));
        let found = reduce(&stream, &column, &EVERY[6..]);
        assert_eq!(found[..5], [Float(2.0), Integer(2), Integer(5), Integer(384), Integer(76)]);
        assert_close(&found[5..], &[14.0, 11.2, 14f64.sqrt(), 11.2f64.sqrt()].map(Float), "");
        let [one, none] = [0..1, 1..2].map(|rows| reduce(&stream, &column.slice(rows).unwrap(), &EVERY[6..]));
        assert_eq!(one[5..], [Null, Float(0.0), Null, Float(0.0)]);
        assert_eq!(none, vec![Null; 9]);
    }
}

#[test]
fn positions_are_the_first_on_ties_and_count_from_the_slice() {
    let mut values = vec![1.0; 20_000];
    [values[3], values[9000], values[8200], values[19_999]] = [-0.0; 4];
    [values[4100], values[17_000], values[7000]] = [0.0, f64::NAN, -f64::NAN];
    for stream in streams() {
        let column = column(&stream, DataType::Float64, &values, None).slice(5..20_000).unwrap();
        assert_eq!(reduce(&stream, &column, &[MinPosition, MaxPosition]), [Integer(8195), Integer(6995)]);
    }
}

#[test]
fn integer_products_and_squares_are_exact_or_overflow() {
    const LEAST: i64 = i64::MIN;
    for stream in streams() {
        let powers = |values: &[i64]| reduce(&stream, &column(&stream, DataType::Int64, values, None), &EVERY[9..11]);
        assert_eq!(powers(&[LEAST, -3]), [Integer(3 << 63), Integer((1 << 126) + 9)]);
        assert_eq!(powers(&[LEAST, LEAST, 2, -1]), [Integer(i128::MIN), Overflow]);
        assert_eq!(powers(&[LEAST, LEAST, 2]), [Overflow, Overflow]);
        assert_eq!(powers(&[LEAST; 8]), [Overflow, Overflow], "both would wrap to zero");
        assert_eq!(powers(&[LEAST, LEAST, LEAST, 0, LEAST])[0], Integer(0));
    }
}

#[test]
fn decimal_means_have_sparks_scale_and_rounding() {
    for stream in streams() {
        let mean = |precision, scale, values: &[i256]| {
            reduce(&stream, &decimals(&stream, precision, scale, values), &[Mean]).remove(0)
        };
        let exactly = |unscaled, scale| Scalar::Decimal(Decimal::new(unscaled, scale));
        for sign in [1, -1] {
            // 1/32 is 0.03125, which is half way.
            let values = [vec![i256::from_i128(sign)], vec![i256::ZERO; 31]].concat();
            assert_eq!(mean(5, 2, &values), exactly(sign * 313, 6));
            assert_eq!(mean(38, 36, &values), exactly(sign * 3, 38));
        }
        let power = |exponent| i256::from_i128(10).wrapping_pow(exponent);
        assert_eq!(mean(38, 0, &[power(33)]), exactly(10i128.pow(37), 4));
        assert_eq!(mean(38, 0, &[power(34)]), Overflow);
        // The sum is past 256 bits, and the mean is not.
        assert_eq!(
            mean(76, 76, &[-power(75); 90]),
            Scalar::Decimal(Decimal::from_le_bytes((-power(75)).to_le_bytes(), 76))
        );
    }
}

#[test]
fn decimals_multiply_and_spread_as_doubles() {
    for stream in streams() {
        for precision in [9, 18, 38, 76] {
            let column = decimals(&stream, precision, 2, &[150, -250, 400].map(i256::from_i128));
            let found = reduce(&stream, &column, &[Product, SumOfSquares, SampleVariance]);
            assert_close(&found, &[-15.0, 24.5, 10.75].map(Float), &format!("{precision} digits"));
        }
    }
}

#[test]
fn variance_keeps_its_digits_when_the_mean_is_large() {
    let steps = || (0..21_000).map(|row| row % 7);
    for stream in streams() {
        let doubles: Vec<_> = steps().map(|step| 1e15 + step as f64).collect();
        let longs: Vec<_> = steps().map(|step| i64::MAX - step).collect();
        for whole in
            [column(&stream, DataType::Float64, &doubles, None), column(&stream, DataType::Int64, &longs, None)]
        {
            assert_close(&reduce(&stream, &whole, &[PopulationVariance]), &[Float(4.0)], "at once");
            let mut totals = Totals::new(&[PopulationStdDev]);
            for rows in [0..3, 3..10_001, 10_001..21_000] {
                totals.add(&stream, &whole.slice(rows).unwrap()).unwrap();
            }
            assert_close(totals.results(), &[Float(2.0)], "in batches");
        }
        let infinite = column(&stream, DataType::Float32, &[f32::INFINITY], None);
        assert_identical(&reduce(&stream, &infinite, &[PopulationVariance]), &[Float(f64::NAN)], "as in Spark");
    }
}

#[test]
fn floats_agree_between_devices_and_repeat_to_the_last_bit() {
    let rng = &mut StdRng::seed_from_u64(2);
    let values: Vec<f32> = (0..20_000).map(|_| rng.random_range(0.99..1.01)).collect();
    let wanted = reduce(&cpu(), &column(&cpu(), DataType::Float32, &values, None), &EVERY);
    for stream in streams() {
        let column = column(&stream, DataType::Float32, &values, None);
        let first = reduce(&stream, &column, &EVERY);
        assert_close(&first, &wanted, "");
        assert_identical(&reduce(&stream, &column, &EVERY), &first, "");
    }
}

#[test]
fn totals_refuse_another_type_and_stay_as_they_were() {
    for stream in streams() {
        let mut totals = Totals::new(&[MaxPosition, Mean]);
        totals.add(&stream, &column(&stream, DataType::Int8, &[9i8, 9], Some(&[0]))).unwrap();
        let floats = column(&stream, DataType::Float32, &[1f32], None);
        assert_eq!(kind_of(totals.add(&stream, &floats)), ErrorKind::InvalidArgument);
        totals.add(&stream, &column(&stream, DataType::Int8, &[1i8, 2], None)).unwrap();
        assert_eq!(totals.results(), [Integer(3), Float(1.5)]);
    }
}

#[test]
fn totals_of_slices_on_any_device_are_the_reductions_of_the_whole() {
    for (seed, rows) in (0..).zip([2, 9, 70, 9000]) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let scan = whole(&host_file(&write(&every_type(rng, rows as usize), snappy())).unwrap());
        let reference = first_batch(&cpu(), &scan);
        for stream in streams() {
            let batch = first_batch(&stream, &scan);
            for (column, reference) in batch.columns().iter().zip(reference.columns()) {
                let data_type = column.data_type();
                let suits = |each: &Reduction| each.applies_to(data_type) && !is_ill_conditioned(*each, data_type);
                let reductions: Vec<_> = EVERY.into_iter().filter(suits).collect();
                let (mut totals, cut) = (Totals::new(&reductions), rng.random_range(0..rows.min(50)));
                for rows in [0..cut, cut..rows] {
                    totals.add(&stream, &column.slice(rows).unwrap()).unwrap();
                }
                let wanted = reduce(&cpu(), reference, &reductions);
                assert_close(totals.results(), &wanted, &format!("seed {seed}, {data_type}"));
            }
        }
    }
}

#[test]
fn every_ordered_pair_of_reductions_on_narrow_columns() {
    use DataType::{Float16, Int8, Int16, UInt8, UInt16};
    let narrow = |stream: &Stream, data_type: &DataType| {
        let width = data_type.byte_width().unwrap() as usize;
        let bytes: Vec<u8> = (0..37 * width).map(|at| (at * 5 % 7 + 57) as u8).collect();
        let validity = buffer_at(stream, 1, &[0xfe, 0xdf, 0xff, 0x7b, 0x1f]);
        let [plain, nulls] = [None, Some(validity)]
            .map(|validity| Column::new(data_type.clone(), 37, buffer_at(stream, width, &bytes), validity).unwrap());
        [plain.slice(1..3).unwrap(), nulls.slice(3..37).unwrap(), plain]
    };
    let stream = gpu().unwrap_or_else(cpu);
    for (turn, data_type) in [Int8, Int16, UInt8, UInt16, Float16].iter().enumerate() {
        let columns = narrow(&stream, data_type);
        let wanted = narrow(&cpu(), data_type).map(|column| reduce(&cpu(), &column, &EVERY));
        // Each pair meets every type, and the three shapes in turn. It runs as two calls, and then as one.
        let pairs = (0..EVERY.len()).flat_map(|first| (0..EVERY.len()).map(move |second| (first, second)));
        for (first, second) in thinned(pairs) {
            let (shape, pair) = ((turn + first + second) % 3, [EVERY[first], EVERY[second]]);
            let wanted = [first, second].map(|place| wanted[shape][place].clone());
            let queued = pair.map(|each| stream.reduce(&columns[shape], &[each]).unwrap());
            let context = format!("{pair:?} of {data_type}, shape {shape}");
            assert_close(&queued.map(|each| each.wait().unwrap().remove(0)), &wanted, &context);
            assert_close(&reduce(&stream, &columns[shape], &pair), &wanted, &context);
        }
    }
}
