//! Reductions: known answers on every device, and a GPU against the CPU.

use arrow_buffer::i256;
use half::f16;
use plinth::Reduction::{All, Any, Count, Max, Min, Sum};
use plinth::Scalar::{Boolean, Bytes, Float, Integer, Null, Overflow};
use plinth::{Column, DataType, Decimal, ErrorKind, Reduction, Scalar, Stream};
use rand::prelude::*;

use crate::files::{every_type, snappy, write};
use crate::support::*;

const BASIC: [Reduction; 6] = [Count, Min, Max, Sum, Any, All];

pub fn reduce(stream: &Stream, column: &Column, reductions: &[Reduction]) -> Vec<Scalar> {
    stream.reduce(column, reductions).unwrap().wait().unwrap()
}

/// Text tells -0.0 from 0.0, and has NaN equal to itself.
pub fn assert_identical(found: &[Scalar], wanted: &[Scalar], context: &str) {
    assert_eq!(format!("{found:?}"), format!("{wanted:?}"), "{context}");
}

#[test]
fn narrow_reductions_follow_each_other_and_work_on_slices() {
    for stream in streams() {
        let whole = column(&stream, DataType::Int16, &[9i16, -4, 7], None);
        for column in [whole.slice(1..3).unwrap(), whole] {
            assert_eq!(reduce(&stream, &column, &[Min]), [Integer(-4)]);
            assert_eq!(reduce(&stream, &column, &[Any]), [Boolean(true)]);
        }
    }
}

#[test]
fn infinite_extremes_stay_infinite_and_no_values_give_null() {
    for stream in streams() {
        for empty in [
            column::<f32>(&stream, DataType::Float32, &[], None),
            column(&stream, DataType::Float32, &[1f32, 2.0], Some(&[0])),
        ] {
            assert_eq!(reduce(&stream, &empty, &BASIC), [Integer(0), Null, Null, Null, Null, Null]);
        }
        for (infinity, rows) in [(f32::INFINITY, 3), (f32::NEG_INFINITY, 2)] {
            let floats = column(&stream, DataType::Float32, &vec![infinity; rows], None);
            let halves = column(&stream, DataType::Float16, &vec![f16::from_f32(infinity).to_bits(); rows], None);
            for column in [floats, halves] {
                assert_eq!(reduce(&stream, &column, &[Min, Max, Sum]), vec![Float(infinity.into()); 3]);
            }
        }
    }
}

#[test]
fn nan_order_puts_nan_last_and_negative_zero_before_zero() {
    for stream in streams() {
        let extremes = |values: &[f64]| reduce(&stream, &column(&stream, DataType::Float64, values, None), &[Min, Max]);
        for nan in [f64::NAN, -f64::NAN] {
            for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
                assert_identical(
                    &extremes(&order.map(|at| [nan, 8.25, -3.5][at])),
                    &[Float(-3.5), Float(f64::NAN)],
                    "",
                );
            }
            assert_identical(&extremes(&[nan, nan]), &[Float(f64::NAN), Float(f64::NAN)], "");
        }
        assert_identical(&extremes(&[0.0, -0.0]), &[Float(-0.0), Float(0.0)], "");
        let zeros = column(&stream, DataType::Float64, &[-0.0, 0.0], None);
        assert_eq!(reduce(&stream, &zeros, &[Any]), [Boolean(false)]);
        assert_identical(&reduce(&stream, &zeros.slice(0..1).unwrap(), &[Sum]), &[Float(0.0)], "as in Spark");
    }
}

#[test]
fn integer_sums_are_exact_past_64_bits() {
    for stream in streams() {
        let least = column(&stream, DataType::Int64, &[i64::MIN; 9000], None);
        assert_eq!(reduce(&stream, &least, &[Sum]), [Integer(9000 * i128::from(i64::MIN))]);
        let greatest = column(&stream, DataType::UInt64, &[u64::MAX; 9000], None);
        assert_eq!(reduce(&stream, &greatest, &[Sum]), [Integer(9000 * i128::from(u64::MAX))]);
    }
}

#[test]
fn decimal_sums_overflow_only_when_the_total_does() {
    let most = i256::from_i128(10).wrapping_pow(76) - i256::ONE;
    for stream in streams() {
        let sum = |values: Vec<i256>| {
            let values: Vec<_> = values.into_iter().map(i256::to_le_bytes).collect();
            reduce(&stream, &column(&stream, DataType::Decimal { precision: 76, scale: 3 }, &values, None), &[Sum])
        };
        let total = Scalar::Decimal(Decimal::from_le_bytes(most.to_le_bytes(), 3));
        assert_eq!(sum([vec![most; 30], vec![-most; 29]].concat()), [total]);
        assert_eq!(sum(vec![most, i256::ONE]), [Overflow]);
        // Twelve of them wrap 256 bits to a number that would fit.
        assert_eq!(sum(vec![-most; 12]), [Overflow]);
    }
}

#[test]
fn binary_compares_as_unsigned_bytes_past_a_common_prefix() {
    let values = [*b"0123456789\x7f", *b"0123456789\x80", *b"0123456789\x00", [0xff; 11]];
    for stream in streams() {
        let column = column(&stream, DataType::FixedBinary(11), &values, Some(&[0b0111]));
        let wanted = [Integer(3), Bytes(values[2].to_vec()), Bytes(values[1].to_vec())];
        assert_eq!(reduce(&stream, &column, &[Count, Min, Max]), wanted);
        assert_eq!(kind_of(stream.reduce(&column, &[Sum])), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_column_over_short_or_misaligned_buffers_is_refused() {
    for stream in streams() {
        let (aligned, misaligned) = (buffer_at(&stream, 0, &[0; 36]), buffer_at(&stream, 2, &[0; 36]));
        let new = |len, values: &plinth::Buffer, validity| Column::new(DataType::Int32, len, values.clone(), validity);
        assert_eq!(kind_of(new(10, &aligned, None)), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(new(u64::MAX, &aligned, None)), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(new(9, &misaligned, None)), ErrorKind::InvalidArgument);
        assert_eq!(kind_of(new(9, &aligned, Some(buffer_at(&stream, 0, &[0])))), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_gpu_agrees_with_the_cpu_on_any_slice_of_any_type() {
    let (cpu, Some(gpu)) = (cpu(), gpu()) else { return };
    for (seed, rows) in (0..).zip([1, 5, 40, 300, 300, 3000, 40_000]) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let scan = whole(&host_file(&write(&every_type(rng, rows as usize), snappy())).unwrap());
        let [on_cpu, on_gpu] = [&cpu, &gpu].map(|stream| first_batch(stream, &scan));
        for (on_cpu, on_gpu) in on_cpu.columns().iter().zip(on_gpu.columns()) {
            let start = rng.random_range(0..rows.min(70));
            let slice = start..rows - rng.random_range(0..(rows - start).min(70));
            // Sums of arbitrary floats depend on their order.
            let is_float = matches!(on_cpu.data_type(), DataType::Float32 | DataType::Float64);
            let applies = |each: &Reduction| each.applies_to(on_cpu.data_type()) && !(is_float && *each == Sum);
            let reductions: Vec<_> = BASIC.into_iter().filter(applies).collect();
            for chosen in [&reductions[..], &[*reductions.choose(rng).unwrap()]] {
                let found = reduce(&gpu, &on_gpu.slice(slice.clone()).unwrap(), chosen);
                let wanted = reduce(&cpu, &on_cpu.slice(slice.clone()).unwrap(), chosen);
                assert_identical(&found, &wanted, &format!("seed {seed}, {}", on_cpu.data_type()));
            }
        }
    }
}

#[test]
fn nulls_are_left_out_at_every_bit_and_byte_offset() {
    let (cpu, Some(gpu)) = (cpu(), gpu()) else { return };
    let rng = &mut StdRng::seed_from_u64(1);
    use DataType::{Int8, Int16, Int32, Int64, UInt8};
    for data_type in [Int8, UInt8, Int16, Int32, Int64] {
        // Two whole tiles. Under the nulls lie the extremes of the type, so that a stray one shows in every result.
        let width = data_type.byte_width().unwrap() as usize;
        let rows = 34_000 / width / 8 * 8;
        let validity: Vec<u8> = (0..rows / 8).map(|_| rng.random::<u8>() | rng.random::<u8>()).collect();
        let byte = |at: usize| match validity[at / width / 8] >> (at / width % 8) & 1 {
            0 => *[0, 0x7f, 0x80, 0xff].choose(rng).unwrap(),
            _ => rng.random_range(1..0x7f) | rng.random::<u8>() & 0x80,
        };
        let values: Vec<u8> = (0..rows * width).map(byte).collect();
        for start in 0..9 {
            let [on_cpu, on_gpu] = [&cpu, &gpu].map(|stream| {
                let (values, validity) =
                    (buffer_at(stream, start / 2 * width, &values), buffer_at(stream, 3, &validity));
                let whole = Column::new(data_type.clone(), rows as u64, values, Some(validity)).unwrap();
                reduce(stream, &whole.slice(start as u64..rows as u64).unwrap(), &BASIC)
            });
            assert_eq!(on_gpu, on_cpu, "{data_type} from row {start}");
        }
    }
}
